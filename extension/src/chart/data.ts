// A chart's picture, and where its marks are: what `src/display/bundle.rs` and `draw/hover.rs` send.

import type { IRenderMime } from "@jupyterlab/rendermime";

export const CHART_TYPE = "application/vnd.kqlite.chart.v1+json";

/** Has one shape, in pixels from the picture's top left. */
export interface Mark {
  point?: [x: number, y: number];
  rect?: [left: number, top: number, right: number, bottom: number];
  /** The angles are degrees, clockwise from the top. */
  wedge?: [x: number, y: number, radius: number, from: number, to: number];
  x?: string;
  value: string;
  anomaly?: boolean;
}

export interface Series {
  name: string;
  color: string | null;
  marks: Mark[];
}

interface Hover {
  x_title: string | null;
  /** Whether crowded marks were left out. */
  thinned: boolean;
  series: Series[];
}

export interface Chart extends Hover {
  /** In base 64. */
  png: string;
  width: number;
  height: number;
  alt: string;
}

export function readChart({ data, metadata }: IRenderMime.IMimeModel): Chart {
  const { hover } = data[CHART_TYPE] as { hover?: string };
  const { width, height, alt } = metadata["image/png"] as Pick<Chart, "width" | "height" | "alt">;
  // A figure that was edited in Python has no marks.
  const { x_title = null, thinned = false, series = [] }: Partial<Hover> = JSON.parse(hover ?? "{}");
  const marked = series.filter(({ marks }) => marks.length > 0);
  return { png: String(data["image/png"]), width, height, alt, x_title, thinned, series: marked };
}
