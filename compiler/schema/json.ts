import { parseJsonExactly, roundTripsAsDouble } from "../../runtime/protocol/json-numbers.js";

import { getOwnProperty } from "../../runtime/validation/json.js";

export { getOwnProperty, setOwnProperty } from "../../runtime/validation/json.js";

/** A JSON value in which no number is rounded: one that a double cannot hold is an `ExactNumber`. */
export type Json = null | boolean | number | string | ExactNumber | Json[] | JsonObject;
/** A JSON object in which no number is rounded. */
export interface JsonObject {
  [key: string]: Json;
}

let exactNumbersSerialized = 0;

/**
 * A JSON number with more digits than a double holds. `stringifyJson` writes all of them.
 *
 * @example
 * const maximum = new ExactNumber("9223372036854775807");
 * Number(maximum); // the nearest double
 */
export class ExactNumber {
  /** @param text - The number in JSON syntax. */
  constructor(readonly text: string) {}

  valueOf(): number {
    return Number(this.text);
  }

  toString(): string {
    return this.text;
  }

  /** `JSON.stringify` can only write the nearest double; `stringifyJson` writes every digit. */
  toJSON(): number {
    exactNumbersSerialized++;
    return this.valueOf();
  }
}

/** Parses a JSON number. The result is a plain number unless that would lose digits. */
export function parseNumber(text: string): number | ExactNumber {
  return roundTripsAsDouble(text) ? Number(text) : new ExactNumber(text);
}

/** `JSON.parse` that returns an `ExactNumber` for each number that a double would round. */
export function parseExactJson(text: string): unknown {
  return parseJsonExactly(
    text,
    (literal) => !roundTripsAsDouble(literal),
    (literal) => new ExactNumber(literal),
  );
}

export function isNumber(value: unknown): value is number | ExactNumber {
  return typeof value === "number" || value instanceof ExactNumber;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

/** A comparator for JSON numbers that is exact for integers of any length. */
export function compareNumbers(a: number | ExactNumber, b: number | ExactNumber): number {
  if (Number(a) !== Number(b)) return Number(a) < Number(b) ? -1 : 1;
  return /^-?\d+$/.test(`${a}`) && /^-?\d+$/.test(`${b}`) ? Number(BigInt(`${a}`) - BigInt(`${b}`)) : 0;
}

/** Deep equality of JSON values. The order of properties is ignored. */
export function isJsonEqual(a: unknown, b: unknown): boolean {
  if (isNumber(a) && isNumber(b)) return compareNumbers(a, b) === 0;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, index) => isJsonEqual(item, b[index]));
  if (!isJsonObject(a) || !isJsonObject(b)) return a === b;
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((name) => isJsonEqual(a[name], getOwnProperty(b, name)));
}

/**
 * Serializes like `JSON.stringify`, but keeps every digit of an `ExactNumber`.
 *
 * @param value - The value to serialize.
 * @param indent - The number of spaces per level. Without it, the output is one line.
 * @returns The JSON text.
 * @example
 * stringifyJson({ max: new ExactNumber("9223372036854775807") }); // {"max":9223372036854775807}
 */
export function stringifyJson(value: unknown, indent?: number): string {
  const serializedBefore = exactNumbersSerialized;
  const rounded = JSON.stringify(value, undefined, indent);
  if (exactNumbersSerialized === serializedBefore) return rounded;

  let marker = "exact:";
  while (rounded.includes(marker)) marker = `_${marker}`;
  function markExactNumber(this: Record<string, unknown>, key: string, serialized: unknown): unknown {
    const original = this[key];
    return original instanceof ExactNumber ? marker + original.text : serialized;
  }
  return JSON.stringify(value, markExactNumber, indent).replace(new RegExp(`"${marker}([^"]+)"`, "g"), "$1");
}

/** Returns the value at a path of own properties and array indexes, or undefined. */
export function getNestedValue(root: Json | undefined, segments: readonly string[]): Json | undefined {
  let value = root;
  for (const segment of segments) {
    if (Array.isArray(value)) value = /^\d+$/.test(segment) ? value[Number(segment)] : undefined;
    else value = isJsonObject(value) ? getOwnProperty(value, segment) : undefined;
  }
  return value;
}
