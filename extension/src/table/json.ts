// JSON as a tree. `JSON.parse` would round numbers, reorder keys such as "10", and refuse text that was cut.

export interface Json {
  /** As it was written. */
  text: string;
  isCut: boolean;
  /** An object's or an array's. */
  entries?: [key: string | number, value: Json][];
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{}]|[^\s"[\]{},:]+/g;

/** `source` is JSON, or the start of some, and then whatever reaches its end is cut. */
export function parseJson(source: string, isCut: boolean): Json {
  const end = isCut ? source.replace(/…$/, "").length : Number.POSITIVE_INFINITY;
  const top: Json = { text: "", isCut, entries: [] };
  const open: { node: Json; start: number }[] = [];
  let key: string | undefined;
  for (const { 0: text, index: start } of source.slice(0, end).matchAll(TOKEN)) {
    const inside = open.at(-1);
    const entries = (inside?.node ?? top).entries ?? [];
    const reachesEnd = start + text.length >= end;
    if (inside && (text === "]" || text === "}")) {
      Object.assign(inside.node, { text: source.slice(inside.start, start + 1), isCut: false });
      open.pop();
    } else if (inside && source[inside.start] === "{" && key === undefined) {
      key = unquote(text);
    } else {
      const node: Json = { text, isCut: reachesEnd };
      if (text === "[" || text === "{") {
        Object.assign(node, { text: source.slice(start), isCut: true, entries: [] });
        open.push({ node, start });
      }
      entries.push([key ?? entries.length, node]);
      key = undefined;
    }
  }
  return top.entries?.[0]?.[1] ?? { text: source, isCut };
}

/** A JSON string's text. One that was cut may lack its end, and keeps its escapes. */
export function unquote(literal: string): string {
  try {
    return JSON.parse(literal);
  } catch {
    return literal.slice(1);
  }
}

/** Logs often hold an object or an array as text. */
export function isJsonText(text: string): boolean {
  try {
    return /^\s*[[{]/.test(text) && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}
