// The geometry of a mark: how far it is from the pointer, where its tooltip points, and its outline.

import type { Mark } from "./data.ts";

export type Point = [x: number, y: number];

const RING_RADIUS = 5;

function onCircle(x: number, y: number, radius: number, degrees: number): Point {
  const angle = (degrees * Math.PI) / 180;
  return [x + radius * Math.sin(angle), y - radius * Math.cos(angle)];
}

export function centre({ point, rect, wedge }: Mark): Point {
  if (rect) return [(rect[0] + rect[2]) / 2, (rect[1] + rect[3]) / 2];
  if (wedge) return onCircle(wedge[0], wedge[1], wedge[2] * 0.7, (wedge[3] + wedge[4]) / 2);
  return point ?? [0, 0];
}

/** Zero inside a bar or a slice. */
export function distance(mark: Mark, [x, y]: Point): number {
  if (mark.wedge) {
    const [cx, cy, radius, from, to] = mark.wedge;
    const degrees = ((Math.atan2(x - cx, cy - y) * 180) / Math.PI + 360) % 360;
    const isWithin = degrees >= from && degrees <= to;
    return isWithin ? Math.max(0, Math.hypot(x - cx, y - cy) - radius) : Number.POSITIVE_INFINITY;
  }
  const [left, top, right, bottom] = mark.rect ?? [...centre(mark), ...centre(mark)];
  return Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
}

/** As an SVG path. */
export function outline(mark: Mark): string {
  if (mark.rect) {
    const [left, top, right, bottom] = mark.rect;
    return `M${left},${top}H${right}V${bottom}H${left}Z`;
  }
  const [x, y, radius, from, to] = mark.wedge ?? [...centre(mark), RING_RADIUS, 0, 360];
  // In two halves, since one arc cannot be a whole circle.
  const arcs = [(from + to) / 2, to].map(
    (end) => `A${radius},${radius} 0 0 1 ${onCircle(x, y, radius, end)}`,
  );
  return `M${onCircle(x, y, radius, from)}${arcs.join("")}${to - from < 360 ? `L${x},${y}` : ""}Z`;
}
