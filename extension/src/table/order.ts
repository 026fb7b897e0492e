// Sorts values by their text, without rounding a long, a decimal or a time.

import { type Column, plainText, type Row, textOf } from "./data.ts";

/** `digits` × 10 ^ `power`. */
interface Exact {
  digits: bigint;
  power: number;
}

/** Numbers come before text, which only a dynamic column mixes. */
type Key = Exact | string;

function exact(text: string): Exact | undefined {
  if (/^-?Infinity$/.test(text)) return { digits: text.startsWith("-") ? -1n : 1n, power: 400 };
  const [, whole, fraction = "", power = "0"] = /^(-?\d+)(?:\.(\d+))?(?:E([+-]?\d{1,4}))?$/i.exec(text) ?? [];
  return whole ? { digits: BigInt(whole + fraction), power: Number(power) - fraction.length } : undefined;
}

function duration(text: string): Exact | undefined {
  const match = /^(-?)(?:(\d+)\.)?(\d+):(\d+):(\d+)(\.\d+)?$/.exec(text);
  if (!match) return undefined;
  const [, sign, days = 0, hours, minutes, seconds, fraction = ""] = match;
  const whole = ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds);
  return exact(`${sign}${whole}${fraction}`);
}

/** Undefined for what has no place in the order: null and NaN. */
function keyOf(row: Row, index: number, column: Column): Key | undefined {
  const cell = row[index] ?? null;
  if (cell === null) return undefined;
  const text = textOf(cell);
  switch (column.type) {
    case "int":
    case "long":
    case "real":
    case "decimal":
      return exact(text);
    case "timespan":
      return duration(text);
    case "datetime":
      // Fractions have no trailing zeros, so `:00` must come before `:00.5`.
      return text.replace("Z", "");
    case "dynamic":
      return exact(text) ?? plainText(cell, column);
    default:
      return text;
  }
}

function compare(a: Key, b: Key): number {
  if (typeof a === "string") return typeof b === "string" ? Number(a > b) - Number(a < b) : 1;
  if (typeof b === "string") return -1;
  const scaled = ({ digits, power }: Exact) => digits * 10n ** BigInt(power - Math.min(a.power, b.power));
  return Math.sign(Number(scaled(a) - scaled(b)));
}

/** Stable, with nulls last in either direction. */
export function sorted(rows: Row[], index: number, column: Column, isDescending: boolean): Row[] {
  const keyed = rows.map((row) => ({ row, key: keyOf(row, index, column) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
    return isDescending ? compare(b, a) : compare(a, b);
  });
  return keyed.map(({ row }) => row);
}
