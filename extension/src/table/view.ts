// Which rows and columns are on show, and in what order.

import { type Column, plainText, type Row, type Table } from "./data.ts";
import { sorted } from "./order.ts";

export const PAGE_SIZES = [20, 50, 100] as const;

export class View {
  /** Those that pass the filter, in order. */
  rows: Row[];
  sort?: { column: number; isDescending: boolean };
  hidesEmpty = false;
  pageSize: number = PAGE_SIZES[0];
  /** The position in `rows` of the page's first row. */
  start = 0;
  /** The columns with no value in any row that was sent. */
  readonly empty: Set<number>;
  #filter = "";

  constructor(readonly table: Table) {
    const { columns, rows } = table;
    this.rows = rows;
    const isEmpty = ({ type }: Column, index: number) =>
      rows.every(
        (row) => !row[index] || (type === "dynamic" && ['""', "[]", "{}"].includes(String(row[index]))),
      );
    this.empty = new Set(
      columns.flatMap((column, index) => (rows.length && isEmpty(column, index) ? [index] : [])),
    );
  }

  /** Each with its position in a row. */
  get columns(): [number, Column][] {
    return [...this.table.columns.entries()].filter(([index]) => !(this.hidesEmpty && this.empty.has(index)));
  }

  get page(): Row[] {
    return this.rows.slice(this.start, this.start + this.pageSize);
  }

  turnTo(position: number): void {
    this.start = position - (position % this.pageSize);
  }

  filterBy(text: string): void {
    this.#filter = text.toLowerCase();
    this.#select();
  }

  /** Ascending, then descending, then the query's order again. */
  toggleSort(column: number): void {
    if (this.sort?.column !== column) this.sort = { column, isDescending: false };
    else this.sort = this.sort.isDescending ? undefined : { column, isDescending: true };
    this.#select();
  }

  #select(): void {
    const { columns, rows } = this.table;
    const matches = (row: Row) =>
      columns.some((column, index) =>
        plainText(row[index] ?? null, column)
          .toLowerCase()
          .includes(this.#filter),
      );
    this.rows = rows.filter(matches);
    const column = this.sort && columns[this.sort.column];
    if (this.sort && column) this.rows = sorted(this.rows, this.sort.column, column, this.sort.isDescending);
    this.start = 0;
  }
}
