// A cell, or a part of one: what can be shown, opened and copied.

import { counted } from "../dom.ts";
import { type Cell, type Column, isCut, plainText, textOf } from "./data.ts";
import { isJsonText, type Json, parseJson, unquote } from "./json.ts";
import { equals, member, quoteName, quoteString } from "./kql.ts";

export interface Field {
  name: string;
  /** The KQL expression that reads it. */
  path: string;
  /** Null for a null. */
  text: string | null;
  isCut: boolean;
  /** The KQL condition that finds its value. */
  condition(): string;
  /** Absent unless it holds an object or an array with something in it. */
  parts?: { summary: string; list(): Field[] };
}

export function cellField(cell: Cell, column: Column): Field {
  const { name, type } = column;
  const path = quoteName(name);
  if (cell === null) return { name, path, text: null, isCut: false, condition: () => `isnull(${path})` };
  if (type === "string") return textField(name, path, path, textOf(cell), isCut(cell));
  if (type !== "dynamic") {
    const text = textOf(cell);
    return { name, path, text, isCut: false, condition: () => equals(path, type, text) };
  }
  if (textOf(cell).startsWith('"')) {
    return textField(name, path, `tostring(${path})`, plainText(cell, column), isCut(cell));
  }
  return jsonField(name, path, parseJson(textOf(cell), isCut(cell)), false);
}

/** `asString` is the expression that gives `text`, of which a cut one has only the start. */
function textField(name: string, path: string, asString: string, text: string, isCut: boolean): Field {
  const condition = () =>
    isCut
      ? `${asString} startswith_cs ${quoteString(text.replace(/…$/, ""))}`
      : equals(asString, "string", text);
  const parts = isJsonText(text)
    ? partsOf(`parse_json(${asString})`, parseJson(text, false), true)
    : undefined;
  return { name, path, text, isCut, condition, parts };
}

/** JSON that `wasText` has its writer's spacing and digits, which `tostring` would not give back. */
function jsonField(name: string, path: string, json: Json, wasText: boolean): Field {
  const { text, isCut, entries } = json;
  const asString = `tostring(${path})`;
  if (entries) {
    const asWritten = () => textField(name, path, asString, text, isCut).condition();
    const condition = wasText ? () => `${asString} == tostring(parse_json(${quoteString(text)}))` : asWritten;
    return { name, path, text, isCut, condition, parts: partsOf(path, json, wasText) };
  }
  if (isCut) {
    // Half an escape stands for nothing yet.
    const start = text.startsWith('"') ? unquote(`${wholeCharacters(text)}"`) : text;
    return textField(name, path, asString, `${start}…`, true);
  }
  if (text.startsWith('"')) return textField(name, path, asString, unquote(text), false);
  if (text === "null") return { name, path, text: null, isCut, condition: () => `isnull(${path})` };
  const isBeyondLong = /^-?\d+$/.test(text) && BigInt.asIntN(64, BigInt(text)) !== BigInt(text);
  return {
    name,
    path,
    text,
    isCut,
    condition: () => equals(path, "long", isBeyondLong ? `${text}.0` : text),
  };
}

function wholeCharacters(start: string): string {
  return /^"[^"\\]*(?:\\(?:u\w{4}|[^u])[^"\\]*)*/.exec(start)?.[0] ?? '"';
}

function partsOf(path: string, { text, isCut, entries = [] }: Json, wasText: boolean): Field["parts"] {
  if (entries.length === 0) return undefined;
  const count = counted(entries.length, text.startsWith("{") ? "key" : "item");
  return {
    summary: isCut ? `${count}, and the rest is cut` : count,
    list: () => entries.map(([key, json]) => jsonField(String(key), member(path, key), json, wasText)),
  };
}
