// The rows that `src/display/table/explorer.rs` sends.

export const TABLE_TYPE = "application/vnd.kqlite.table.v1+json";

export interface Column {
  name: string;
  type: string;
}

/** A value's exact text, which is JSON in a dynamic column, or only its start and `…`. */
export type Cell = string | { cut: string } | null;
export type Row = Cell[];

export interface Table {
  columns: Column[];
  rows: Row[];
  /** Of the whole result, which `rows` may be only the start of. */
  row_count: number;
  summary: string;
  advice: string[];
  notices: string[];
}

export function readTable(data: unknown): Table {
  const table = data as Table;
  const isCell = (cell: Cell) => cell === null || typeof textOf(cell) === "string";
  const isValid =
    table.columns.every(({ name, type }) => typeof name === "string" && /^[a-z]+$/.test(type)) &&
    table.rows.every((row) => row.length === table.columns.length && row.every(isCell));
  if (!isValid) throw new TypeError("the rows do not fit the columns");
  return table;
}

export function textOf(cell: NonNullable<Cell>): string {
  return typeof cell === "string" ? cell : cell.cut;
}

export function isCut(cell: Cell): boolean {
  return cell !== null && typeof cell !== "string";
}

/** As the table shows it: null is empty, and a dynamic value that is a string has no quotes. */
export function plainText(cell: Cell, { type }: Column): string {
  const text = cell === null ? "" : textOf(cell);
  return type === "dynamic" && text.startsWith('"') ? JSON.parse(text) : text;
}

export function isRightAligned({ type }: Column): boolean {
  return ["int", "long", "real", "decimal", "timespan"].includes(type);
}
