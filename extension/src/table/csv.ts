// Rows as CSV for a spreadsheet, by the rules of `.export to csv`.

import { type Column, plainText, type Row } from "./data.ts";
import { isBare } from "./kql.ts";

/** Whether a spreadsheet would run the text. A lone sign or a signed number is harmless. */
function isFormula(text: string): boolean {
  return /^[\t\r]|^\s*(?:[=@]|[+-].)/s.test(text) && !/^[+-]\d+(?:\.\d+)?(?:E[+-]?\d+)?$/i.test(text);
}

function field(text: string, type: string): string {
  const isText = type === "string" || type === "dynamic" || !isBare(text);
  const guarded = isText && isFormula(text) ? `'${text}` : text;
  // Any usual delimiter is quoted, since a spreadsheet splits by that of its own locale.
  return /[,;\t"\r\n]|^ /.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

export function toCsv(columns: Column[], rows: Row[]): string {
  const header = columns.map(({ name }) => field(name, "string"));
  const records = rows.map((row) =>
    columns.map((column, at) => field(plainText(row[at] ?? null, column), column.type)),
  );
  // Readers skip a blank record, and Excel needs the byte order mark to read UTF-8.
  const line = (fields: string[]) => `${fields.some(Boolean) ? "" : '""'}${fields.join(",")}\r\n`;
  return `\ufeff${[header, ...records].map(line).join("")}`;
}
