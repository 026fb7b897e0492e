// One row as a vertical list of its fields, with JSON as an ARIA tree.

import { counted, element, inert, inertLines, setTabStop } from "../dom.ts";
import type { Field } from "./field.ts";

/** An array of a million numbers is listed this many at a time. */
const ITEMS_AT_ONCE = 200;

interface Item {
  field?: Field;
  level: number;
  /** Opens or closes a field, or lists more of them. */
  activate?(): void;
}

export class Tree {
  readonly node = element("div", { role: "tree", "aria-label": "Fields of the row" });
  readonly #items = new WeakMap<Element, Item>();
  /** By path, so that what is open stays open from row to row. */
  readonly #expanded = new Set<string>();

  constructor(onSelect: (field: Field | undefined) => void) {
    this.node.addEventListener("keydown", (event) => this.#onKey(event));
    this.node.addEventListener("focusin", ({ target }) => {
      if (!(target instanceof HTMLElement && this.#items.has(target))) return;
      setTabStop(this.node, target);
      onSelect(this.#items.get(target)?.field);
    });
  }

  render(fields: Field[]): void {
    this.node.replaceChildren(this.#list(fields, 1));
    if (this.node.firstElementChild instanceof HTMLElement)
      setTabStop(this.node, this.node.firstElementChild);
  }

  /** Goes to a column's field, and opens it. */
  reveal(path: string | undefined): void {
    const nodes = [...this.node.children];
    const node = nodes.find((node) => this.#items.get(node)?.field?.path === path) ?? nodes[0];
    if (node?.ariaExpanded === "false") this.#items.get(node)?.activate?.();
    focus(node);
  }

  #list(fields: Field[], level: number): DocumentFragment {
    const list = document.createDocumentFragment();
    for (const field of fields.slice(0, ITEMS_AT_ONCE)) {
      list.append(this.#fieldNode(field, level));
      if (field.parts && this.#expanded.has(field.path))
        list.append(this.#list(field.parts.list(), level + 1));
    }
    const rest = fields.slice(ITEMS_AT_ONCE);
    if (rest.length > 0) {
      const activate = () => {
        more.after(this.#list(rest, level));
        focus(more.nextElementSibling);
        more.remove();
      };
      const more = this.#itemNode(
        { level, activate },
        element("i", {}, `Show more of ${counted(rest.length, "other")}`),
      );
      list.append(more);
    }
    return list;
  }

  #fieldNode(field: Field, level: number): HTMLElement {
    const { name, path, text, parts } = field;
    const activate = () => {
      const isOpening = node.ariaExpanded === "false";
      node.ariaExpanded = String(isOpening);
      this.#expanded[isOpening ? "add" : "delete"](path);
      if (isOpening) node.after(this.#list(parts?.list() ?? [], level + 1));
      else while (this.#levelOf(node.nextElementSibling) > level) node.nextElementSibling?.remove();
    };
    const value = parts || text === null ? element("i", {}, parts?.summary ?? "null") : inertLines(text);
    const content = [element("b", {}, inert(name)), element("span", {}, value)];
    const node = this.#itemNode({ field, level, activate: parts && activate }, ...content);
    node.classList.add("kqlite-value");
    if (parts) node.ariaExpanded = String(this.#expanded.has(path));
    return node;
  }

  #itemNode(item: Item, ...content: Node[]): HTMLElement {
    const node = element("div", { role: "treeitem", tabindex: -1, "aria-level": item.level }, ...content);
    node.style.setProperty("--kqlite-depth", String(item.level - 1));
    node.addEventListener("click", () => item.activate?.());
    this.#items.set(node, item);
    return node;
  }

  #levelOf(node: Element | null): number {
    return (node && this.#items.get(node)?.level) ?? 0;
  }

  #onKey(event: KeyboardEvent): void {
    const node = event.target;
    if (!(node instanceof HTMLElement) || event.shiftKey || event.ctrlKey || event.metaKey || event.altKey)
      return;
    const activate = () => this.#items.get(node)?.activate?.();
    const toParent = () => {
      let parent = node.previousElementSibling;
      while (this.#levelOf(parent) >= this.#levelOf(node)) parent = parent?.previousElementSibling ?? null;
      focus(parent);
    };
    const actions: Record<string, () => void> = {
      ArrowDown: () => focus(node.nextElementSibling),
      ArrowUp: () => focus(node.previousElementSibling),
      ArrowRight: () => (node.ariaExpanded === "true" ? focus(node.nextElementSibling) : activate()),
      ArrowLeft: node.ariaExpanded === "true" ? activate : toParent,
      Home: () => focus(this.node.firstElementChild),
      End: () => focus(this.node.lastElementChild),
      Enter: activate,
      " ": activate,
    };
    actions[event.key]?.();
    if (event.key in actions) event.preventDefault();
  }
}

function focus(node: Element | null | undefined): void {
  if (node instanceof HTMLElement) node.focus();
}
