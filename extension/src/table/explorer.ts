// A result's table with its controls: filter, pager, row detail, copying and download.

import { button, counted, element, grouped, inert, sentence } from "../dom.ts";
import { toCsv } from "./csv.ts";
import { isCut, type Row, type Table } from "./data.ts";
import { cellField, type Field } from "./field.ts";
import { Grid } from "./grid.ts";
import { Tree } from "./tree.ts";
import { PAGE_SIZES, View } from "./view.ts";

interface Copy {
  name: string;
  label: string;
  key: string;
  text(field: Field): string;
}

export const COPIES: Copy[] = [
  { name: "value", label: "Copy Value", key: "c", text: ({ text }) => text ?? "" },
  { name: "path", label: "Copy KQL Path", key: "p", text: ({ path }) => path },
  { name: "where", label: "Copy as where", key: "w", text: (field) => `| where ${field.condition()}` },
];

export class Explorer {
  readonly node = element("div", { class: "kqlite-table tex2jax_ignore mathjax_ignore" });
  readonly #view: View;
  readonly #grid: Grid;
  readonly #tree = new Tree((field) => this.#select(field));
  /** What copying acts on: the cell or the field that last had the focus. */
  #selected?: Field;
  #detailed?: Row;

  readonly #filter = element("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter rows",
    title: "Filter rows (/)",
  });
  readonly #details = button("Details", () => this.#toggleDetail(), {
    "aria-pressed": false,
    title: "Open the row (Enter)",
  });
  readonly #copies = COPIES.map((copy) =>
    button(copy.name, () => this.copy(copy), {
      "aria-label": copy.label,
      title: `${copy.label} (${copy.key})`,
    }),
  );
  readonly #previous = button("‹", () => this.#turn(-1), {
    "aria-label": "Previous page",
    title: "Previous page (Page Up)",
  });
  readonly #next = button("›", () => this.#turn(1), {
    "aria-label": "Next page",
    title: "Next page (Page Down)",
  });
  readonly #range = element("span", { class: "kqlite-range", role: "status" });
  readonly #message = element("span", { class: "kqlite-message", role: "status" });
  readonly #detailTitle = element("span");
  readonly #detail = element(
    "section",
    { class: "kqlite-detail", "aria-label": "Row details", hidden: "" },
    element(
      "header",
      {},
      this.#detailTitle,
      button("×", () => this.#toggleDetail(), { "aria-label": "Close row details" }),
    ),
    this.#tree.node,
  );

  constructor(
    readonly table: Table,
    readonly writeClipboard: (text: string) => void,
  ) {
    this.#view = new View(table);
    this.#grid = new Grid(this.#view, {
      select: () => this.#followGrid(),
      open: () => this.#openDetail(),
      change: () => this.#render(),
    });
    const isPartial = table.rows.length < table.row_count;
    const scope = isPartial
      ? `Sorting, filtering and downloading use only the first ${counted(table.rows.length, "row")}. `
      : "";
    const advice = scope + table.advice.join(" ");
    this.node.append(
      this.#toolbar(),
      element(
        "div",
        { class: "kqlite-body" },
        element("div", { class: "kqlite-rows" }, this.#grid.node),
        this.#detail,
      ),
      element(
        "div",
        { class: "kqlite-footer" },
        element("span", {}, table.summary),
        this.#message,
        this.#pageSizes(),
      ),
      advice && sentence(advice, "kqlite-advice"),
      ...table.notices.map((notice) => sentence(notice, "kqlite-notice")),
    );
    this.node.addEventListener("keydown", (event) => this.#onKey(event));
    // The notebook keeps a right click from moving the focus, and its menu copies what has the focus.
    this.node.addEventListener("contextmenu", ({ target }) => {
      if (target instanceof Element) target.closest<HTMLElement>(".kqlite-value")?.focus();
    });
    this.#render();
  }

  copy({ text }: Copy): void {
    if (!this.#selected) return;
    const [copied, focused] = [text(this.#selected), document.activeElement];
    this.writeClipboard(copied);
    if (focused instanceof HTMLElement) focused.focus();
    const isStart = this.#selected.isCut && copied !== this.#selected.path;
    this.#message.textContent = `Copied${isStart ? ", for the start of a cut value" : ""}: ${inert(copied.slice(0, 200))}`;
  }

  /** Shows every page at once, until the function that it returns is called. */
  showAll(): () => void {
    const { start, pageSize } = this.#view;
    Object.assign(this.#view, { start: 0, pageSize: Number.POSITIVE_INFINITY });
    this.#render();
    return () => {
      Object.assign(this.#view, { start, pageSize });
      this.#render();
    };
  }

  #toolbar(): HTMLElement {
    const view = this.#view;
    const rowCount = this.table.rows.length;
    this.#filter.addEventListener("input", () => {
      view.filterBy(this.#filter.value);
      this.#render();
    });
    const hide = button(
      `Hide ${counted(view.empty.size, "empty column")}`,
      () => {
        view.hidesEmpty = !view.hidesEmpty;
        hide.ariaPressed = String(view.hidesEmpty);
        this.#detailed = undefined;
        this.#render();
      },
      { "aria-pressed": false },
    );
    const pager = rowCount > view.pageSize ? [this.#previous, this.#next] : [];
    this.#filter.hidden = rowCount < 2;
    hide.hidden = view.empty.size === 0;
    return element(
      "div",
      { class: "kqlite-toolbar", hidden: rowCount === 0 ? "" : undefined },
      this.#filter,
      this.#details,
      hide,
      element("span", { role: "group", "aria-label": "Copy" }, "Copy", ...this.#copies),
      button("Download", () => this.#download(), { title: "Download these rows as CSV" }),
      element("span", { role: "group", "aria-label": "Pages" }, this.#range, ...pager),
    );
  }

  #pageSizes(): HTMLElement {
    const view = this.#view;
    const sizes = PAGE_SIZES.map((size) => element("option", { value: size }, `${size} a page`));
    const select = element("select", { "aria-label": "Rows per page" }, ...sizes);
    select.hidden = view.rows.length <= view.pageSize;
    select.addEventListener("change", () => {
      view.pageSize = Number(select.value);
      view.turnTo(view.start);
      this.#render();
    });
    return select;
  }

  #render(): void {
    const { rows, start, page } = this.#view;
    const sent = this.table.rows.length;
    const range =
      rows.length > page.length ? `${grouped(start + 1)}–${grouped(start + page.length)} of ` : "";
    if (this.#filter.value) this.#range.textContent = `${range}${grouped(rows.length)} matching`;
    else this.#range.textContent = range && range + grouped(sent);
    // `disabled` would drop the focus on reaching the last page.
    this.#previous.ariaDisabled = String(start === 0);
    this.#next.ariaDisabled = String(start + page.length === rows.length);
    this.#grid.render();
    this.#followGrid();
  }

  #turn(pages: number): void {
    const start = this.#view.start + pages * this.#view.pageSize;
    if (!this.#view.rows[start]) return;
    this.#view.turnTo(start);
    this.#render();
  }

  #select(field: Field | undefined): void {
    this.#selected = field;
    this.#message.textContent = "";
    for (const copy of this.#copies) copy.ariaDisabled = String(!field);
  }

  #followGrid(): void {
    const { row, field, position } = this.#grid;
    this.#select(field);
    if (this.#detail.hidden) return;
    this.#detailTitle.textContent = row ? `Row ${grouped(position + 1)}` : "No row is selected";
    if (row && row === this.#detailed) return;
    this.#detailed = row;
    this.#tree.render(
      row ? this.#view.columns.map(([index, column]) => cellField(row[index] ?? null, column)) : [],
    );
  }

  #openDetail(): void {
    this.#detail.hidden = false;
    this.#details.ariaPressed = "true";
    this.#grid.enterRows();
    this.#followGrid();
    this.#tree.reveal(this.#grid.field?.path);
  }

  #toggleDetail(): void {
    if (this.#detail.hidden) {
      this.#openDetail();
    } else {
      this.#grid.focus();
      this.#detail.hidden = true;
      this.#details.ariaPressed = "false";
    }
  }

  #download(): void {
    const { rows } = this.#view;
    const { columns, row_count } = this.table;
    const name = rows.length < row_count ? `result-${rows.length}-of-${row_count}-rows.csv` : "result.csv";
    const href = URL.createObjectURL(new Blob([toCsv(columns, rows)], { type: "text/csv" }));
    element("a", { href, download: name }).click();
    // The browser may read it only after asking where to save it.
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    const cut = rows.flat().filter(isCut).length;
    const loss = cut > 0 ? `, with ${counted(cut, "cut value")}` : "";
    this.#message.textContent = `Downloaded ${grouped(rows.length)} of ${counted(row_count, "row")}${loss}.`;
  }

  #onKey(event: KeyboardEvent): void {
    const { key, target } = event;
    const isCommand = event.ctrlKey || event.metaKey;
    const isTyping = target === this.#filter || target instanceof HTMLSelectElement;
    const copy = COPIES.find((copy) => copy.key === key);
    // Ctrl+C copies the selected text if there is any.
    const isCopy = !isCommand || (key === "c" && getSelection()?.isCollapsed);
    let action: (() => void) | undefined;
    if (key === "Escape" && !(target === this.#filter && this.#filter.value))
      action = () => this.#leave(target);
    else if (target === this.#filter && key === "ArrowDown") action = () => this.#grid.focus();
    else if (!isTyping && key === "/") action = () => this.#filter.focus();
    else if (!isTyping && copy && isCopy && !event.altKey) action = () => this.copy(copy);
    if (action) {
      event.preventDefault();
      action();
    }
  }

  /** One step out: from the row's details to the table, and from there to the notebook. */
  #leave(from: EventTarget | null): void {
    if (!this.#detail.hidden && from !== this.#filter) this.#toggleDetail();
    else this.node.closest<HTMLElement>(".jp-Cell")?.focus();
  }
}
