// The kernel's picture, with a tooltip for the mark that the pointer or the arrow keys choose.

import { element, inert } from "../dom.ts";
import type { Chart, Mark, Series } from "./data.ts";
import { centre, distance, outline, type Point } from "./shapes.ts";

/** Farther than this from every mark, in the picture's pixels, the pointer chooses none. */
const REACH = 60;
const SVG = "http://www.w3.org/2000/svg";

interface Choice {
  series: Series;
  mark: Mark;
}

export function chartView(chart: Chart): HTMLElement {
  const { png, width, height, alt } = chart;
  const image = element("img", { src: `data:image/png;base64,${png}`, width, height, alt });
  const node = element("div", { class: "kqlite-chart tex2jax_ignore mathjax_ignore" }, image);
  if (chart.series.length === 0) return node;

  const overlay = document.createElementNS(SVG, "svg");
  const highlight = overlay.appendChild(document.createElementNS(SVG, "path"));
  overlay.setAttribute("viewBox", `0 0 ${width} ${height}`);
  overlay.ariaHidden = "true";
  const tooltip = element("div", { class: "kqlite-tooltip", role: "status" });
  node.append(overlay, tooltip);
  Object.assign(node, { tabIndex: 0, role: "group", ariaLabel: "Chart. The arrow keys read its values." });

  let chosen: Choice | undefined;
  function choose(choice: Choice | undefined): void {
    if (choice?.mark === chosen?.mark) return;
    chosen = choice;
    highlight.setAttribute("d", choice ? outline(choice.mark) : "");
    tooltip.replaceChildren(...(choice ? describe(chart, choice) : []));
    if (choice) place(tooltip, image, centre(choice.mark), width);
  }

  node.addEventListener("pointermove", ({ clientX, clientY }) => {
    const box = image.getBoundingClientRect();
    const scale = width / box.width;
    choose(nearest(chart.series, [(clientX - box.left) * scale, (clientY - box.top) * scale], REACH));
  });
  node.addEventListener("pointerleave", () => choose(undefined));
  node.addEventListener("blur", () => choose(undefined));
  node.addEventListener("keydown", (event) => {
    const next = step(chart.series, chosen, event.key);
    if (next) choose(next);
    else if (event.key === "Escape") node.closest<HTMLElement>(".jp-Cell")?.focus();
    else return;
    event.preventDefault();
  });
  return node;
}

function nearest(all: Series[], point: Point, reach: number): Choice | undefined {
  let [best, least]: [Choice | undefined, number] = [undefined, reach];
  for (const series of all) {
    for (const mark of series.marks) {
      const away = distance(mark, point);
      if (away < least) [best, least] = [{ series, mark }, away];
    }
  }
  return best;
}

/** Left and right go along a series, and up and down between series. */
function step(all: Series[], from: Choice | undefined, key: string): Choice | undefined {
  const far = Number.POSITIVE_INFINITY;
  const along = ({ ArrowLeft: -1, ArrowRight: 1, Home: -far, End: far } as Record<string, number>)[key];
  const across = ({ ArrowUp: -1, ArrowDown: 1 } as Record<string, number>)[key];
  const series = from?.series ?? all[0];
  if (!series || !(along || across)) return undefined;
  // Slices and cards are series of one mark, so there every arrow goes between series.
  const turn = across ?? (series.marks.length === 1 ? Math.sign(along ?? 0) : 0);
  if (from && turn) {
    const other = all.at((all.indexOf(series) + turn) % all.length) ?? series;
    const mark = other.marks.find(({ x }) => x === from.mark.x);
    return mark ? { series: other, mark } : nearest([other], centre(from.mark), far);
  }
  const position = (from ? series.marks.indexOf(from.mark) : -1) + (along ?? 0);
  const mark = series.marks[Math.max(0, Math.min(position, series.marks.length - 1))];
  return mark && { series, mark };
}

function describe(chart: Chart, { series, mark }: Choice): HTMLElement[] {
  const line = (...parts: (Node | string)[]) => element("div", {}, ...parts);
  // Each is isolated, so that a name in Arabic does not trade places with its value.
  const text = (content: string) => element("bdi", {}, inert(content));
  const swatch = element("span", { class: "kqlite-swatch" });
  swatch.style.backgroundColor = series.color ?? "";
  const lines = [line(swatch, text(series.name), ": ", element("b", {}, text(mark.value)))];
  if (mark.x !== undefined)
    lines.unshift(line(...(chart.x_title ? [text(chart.x_title), ": "] : []), text(mark.x)));
  if (mark.anomaly) lines.push(line("Anomaly"));
  if (chart.thinned) lines.push(line(element("i", {}, "One of the points that crowd here")));
  return lines;
}

/** Beside the mark, on whichever side has room, and within the picture. */
function place(tooltip: HTMLElement, image: HTMLElement, [x, y]: Point, width: number): void {
  const [gap, scale] = [12, image.offsetWidth / width];
  const beside = (at: number, size: number, room: number) =>
    `${at + gap + size <= room ? at + gap : Math.max(0, at - gap - size)}px`;
  tooltip.style.left = beside(x * scale, tooltip.offsetWidth, image.offsetWidth);
  tooltip.style.top = beside(y * scale, tooltip.offsetHeight, image.offsetHeight);
}
