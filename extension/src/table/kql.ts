// Names and values as a query must spell them.

const RESERVED = new Set(
  `and asc between by contains datatable desc dynamic evaluate externaldata false find has in let not on or
  print search set step to true union where with`.split(/\s+/),
);
const ESCAPES: Record<string, string> = { "'": "\\'", "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export function quoteString(text: string): string {
  const escaped = (c: string) => ESCAPES[c] ?? `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `'${text.replace(/['\\\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, escaped)}'`;
}

function isPlain(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name) && !RESERVED.has(name.toLowerCase());
}

export function quoteName(name: string): string {
  return isPlain(name) ? name : `[${quoteString(name)}]`;
}

export function member(path: string, key: string | number): string {
  if (typeof key === "number") return `${path}[${key}]`;
  return isPlain(key) ? `${path}.${key}` : `${path}[${quoteString(key)}]`;
}

/** Whether this could be a number, a time or the like. In a notebook from elsewhere, a cell may hold anything. */
export function isBare(text: string): boolean {
  return /^-?(?:Infinity|\d[\d.:]*(?:E[+-]\d+)?)$|^\w[\w.:-]*$/i.test(text);
}

/** The condition that `path`, of a type other than dynamic, has the value that `text` shows. */
export function equals(path: string, type: string, text: string): string {
  if (type === "string" || !isBare(text)) return `${path} == ${quoteString(text)}`;
  if (type === "real" && text === "NaN") return `isnan(${path})`;
  if (type === "real") return `${path} == ${text.replace(/^(-?)Infinity$/, "real($1inf)")}`;
  return `${path} == ${["bool", "int", "long"].includes(type) ? text : `${type}(${text})`}`;
}
