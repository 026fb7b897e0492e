// One page of rows, as an ARIA grid: one tab stop, and arrow keys within.

import { element, inert, setTabStop } from "../dom.ts";
import { type Cell, type Column, isRightAligned, plainText, type Row } from "./data.ts";
import { cellField, type Field } from "./field.ts";
import type { View } from "./view.ts";

/** More than a cell has room for. */
const CELL_CHARS = 300;
const HEADER = -1;

interface Listener {
  select(): void;
  open(): void;
  /** The view has another order or page. */
  change(): void;
}

export class Grid {
  readonly node = element("table", { role: "grid", "aria-label": "Query result" });
  /** The cursor, among the view's rows and columns. */
  #row = 0;
  #column = 0;

  constructor(
    readonly view: View,
    readonly listener: Listener,
  ) {
    this.node.addEventListener("keydown", (event) => this.#onKey(event));
    this.node.addEventListener("focusin", ({ target }) => this.#onFocus(target));
    this.node.addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest("th")) this.#activate();
    });
    this.node.addEventListener("dblclick", () => {
      // Or Ctrl+C would copy the word that the click selected.
      getSelection()?.removeAllRanges();
      if (this.row) listener.open();
    });
  }

  /** The cursor's row. On the header there is none. */
  get row(): Row | undefined {
    return this.view.rows[this.#row];
  }

  get position(): number {
    return this.#row;
  }

  get field(): Field | undefined {
    const [index, column] = this.view.columns[this.#column] ?? [];
    return column && this.row && cellField(this.row[index ?? 0] ?? null, column);
  }

  /** Draws the view's page, and keeps the cursor on it. */
  render(): void {
    const { columns, sort, page: rows, start } = this.view;
    const hadFocus = this.node.contains(document.activeElement);
    const header = columns.map(([index, column]) => {
      const order = sort?.isDescending ? "descending" : "ascending";
      return element(
        "th",
        {
          ...cellAttributes(column),
          role: "columnheader",
          "aria-sort": sort?.column === index ? order : undefined,
        },
        element("span", {}, inert(column.name)),
        element("small", {}, column.type),
      );
    });
    const body = element("tbody");
    for (const [offset, row] of rows.entries()) {
      const cells = columns.map(([index, column]) => cellNode(row[index] ?? null, column));
      body.append(element("tr", { "aria-rowindex": start + offset + 2 }, ...cells));
    }
    this.node.setAttribute("aria-rowcount", String(this.view.rows.length + 1));
    this.node.replaceChildren(element("thead", {}, element("tr", { "aria-rowindex": 1 }, ...header)), body);

    if (rows.length === 0) this.#row = HEADER;
    else if (this.#row !== HEADER && !rows[this.#row - start]) this.#row = start;
    this.#column = Math.max(0, Math.min(this.#column, columns.length - 1));
    this.#markCursor();
    if (hadFocus) this.focus();
  }

  focus(): void {
    this.#cursor()?.focus();
  }

  /** Takes the cursor off the header. */
  enterRows(): void {
    if (this.#row === HEADER) this.#moveTo(this.view.start, this.#column);
  }

  #cursor(): HTMLElement | undefined {
    return this.node.rows[this.#row === HEADER ? 0 : this.#row - this.view.start + 1]?.cells[this.#column];
  }

  #markCursor(): void {
    const cell = this.#cursor();
    this.node.querySelector(".kqlite-current")?.classList.remove("kqlite-current");
    cell?.parentElement?.classList.add("kqlite-current");
    if (cell) setTabStop(this.node, cell);
  }

  #onFocus(cell: EventTarget | null): void {
    if (!(cell instanceof HTMLTableCellElement && cell.parentElement instanceof HTMLTableRowElement)) return;
    const { rowIndex } = cell.parentElement;
    this.#row = rowIndex === 0 ? HEADER : this.view.start + rowIndex - 1;
    this.#column = cell.cellIndex;
    this.#markCursor();
    this.listener.select();
  }

  #activate(): void {
    const [index] = this.view.columns[this.#column] ?? [];
    if (this.row) this.listener.open();
    else if (index !== undefined) {
      this.view.toggleSort(index);
      this.listener.change();
    }
  }

  #moveTo(row: number, column: number): void {
    const { view } = this;
    this.#row = Math.max(HEADER, Math.min(row, view.rows.length - 1));
    this.#column = Math.max(0, Math.min(column, view.columns.length - 1));
    if (this.#row !== HEADER && !view.page[this.#row - view.start]) {
      view.turnTo(this.#row);
      this.listener.change();
    }
    this.focus();
    this.#cursor()?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #onKey(event: KeyboardEvent): void {
    const [row, column, { start, pageSize }] = [this.#row, this.#column, this.view];
    const [isWhole, last] = [event.ctrlKey || event.metaKey, Number.POSITIVE_INFINITY];
    const moves: Record<string, [number, number]> = {
      // Each page's header is above its first row.
      ArrowUp: [row === start ? HEADER : row - 1, column],
      ArrowDown: [row === HEADER ? start : row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [Math.max(0, Math.max(row, start) - pageSize), column],
      PageDown: [Math.max(row, start) + pageSize, column],
      Home: [isWhole ? 0 : row, 0],
      End: [isWhole ? last : row, last],
    };
    const move = moves[event.key];
    if (event.shiftKey || event.altKey) return;
    if (move) this.#moveTo(...move);
    else if (!isWhole && (event.key === "Enter" || event.key === " ")) this.#activate();
    else return;
    event.preventDefault();
  }
}

function cellAttributes(column: Column) {
  return { tabindex: -1, "data-align": isRightAligned(column) ? "right" : undefined };
}

function cellNode(cell: Cell, column: Column): HTMLElement {
  const text = plainText(cell, column);
  const start = text.length > CELL_CHARS ? `${text.slice(0, CELL_CHARS)}…` : text;
  const content = cell === null ? element("i", {}, "null") : inert(start);
  return element("td", { ...cellAttributes(column), class: "kqlite-value" }, content);
}
