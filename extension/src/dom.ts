// Builds elements. Strings only ever become text nodes or attribute values, so users' text stays text.

type Attributes = Record<string, string | number | boolean | undefined>;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, String(value));
  }
  node.append(...children);
  return node;
}

export function button(label: string, action: () => void, attributes: Attributes = {}): HTMLButtonElement {
  const node = element("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", action);
  return node;
}

/** Makes `node` the one element of `group` that Tab stops at. */
export function setTabStop(group: Element, node: HTMLElement): void {
  group.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
  node.tabIndex = 0;
}

/** Spells out the characters that cannot be seen or that reorder their neighbours, as the kernel does. */
export function inert(text: string): string {
  const named: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
  return text.replace(
    /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (c) => named[c] ?? `\\u{${c.charCodeAt(0).toString(16)}}`,
  );
}

/** As `inert`, but keeps lines and tabs. */
export function inertLines(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, inert);
}

export function grouped(count: number): string {
  return count.toLocaleString("en-US");
}

/** `1 row`, `2,000 rows`. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** One of our own sentences, in which backticks mark code. */
export function sentence(text: string, className: string): HTMLElement {
  const parts = text
    .split("`")
    .map((part, index) => (index % 2 ? element("code", {}, inert(part)) : inert(part)));
  return element("div", { class: className }, ...parts);
}
