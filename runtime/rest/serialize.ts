import { isBinary } from "../client/base64.js";
import { isRecord } from "../client/conversion-schema.js";
import { assertNestingLimit, createValueError } from "../client/errors.js";
import { generateUniqueMarker } from "../protocol/json-numbers.js";
import type { JsonPath } from "../validation/json.js";

/** JSON prints a number of this size or more with an exponent, so it is not mistaken for an exact integer. */
const MIN_NUMBER_WITH_EXPONENT = 1e21;

export function isJsonMediaType(mediaType: string): boolean {
  return /^[^;]*[/+]json\s*(;|$)/i.test(mediaType);
}

export function isTextMediaType(mediaType: string): boolean {
  return /^text\/|[/+-](xml|yaml|ndjson|jsonl|jwt|javascript|graphql|urlencoded)\s*(;|$)/i.test(mediaType);
}

/** Returns whether `schema` is a file in a multipart body, as OpenAPI 3.1 declares one: by `contentMediaType` alone. */
export function isImplicitFileSchema({
  type,
  format,
  contentEncoding,
  contentMediaType,
}: Readonly<Record<string, unknown>>): boolean {
  if (type === undefined || (format ?? contentEncoding) !== undefined || typeof contentMediaType !== "string")
    return false;
  return !isJsonMediaType(contentMediaType) && !isTextMediaType(contentMediaType);
}

/** `JSON.stringify` that supports `bigint`, and throws for a value that JSON would silently change. */
export function stringifyWithBigInts(value: unknown, path: JsonPath): string {
  if (!assertSerializable(value, [...path])) return JSON.stringify(value);
  const marker = generateUniqueMarker();
  // `this[key]` is the original value, even if the program has defined `BigInt.prototype.toJSON`.
  function markBigInt(this: Record<string, unknown>, key: string, serialized: unknown): unknown {
    const integer = typeof this[key] === "bigint" ? this[key] : serialized;
    return typeof integer === "bigint" ? `${marker}${integer}` : serialized;
  }
  return JSON.stringify(value, markBigInt).replace(new RegExp(`"${marker}(-?\\d+)"`, "g"), "$1");
}

/** Throws for the first value that JSON cannot represent. Returns whether `value` contains a `bigint`. */
function assertSerializable(value: unknown, path: (string | number)[]): boolean {
  if (typeof value !== "object" || value === null || !(Array.isArray(value) || isRecord(value))) {
    const reason = getUnserializableReason(value);
    if (reason !== undefined) throw createValueError(path, reason);
    return typeof value === "object" && value !== null
      ? assertSerializable((value as Date).toJSON(), path)
      : typeof value === "bigint";
  }
  assertNestingLimit(path);
  let hasBigInt = false;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    const child = (value as Record<string, unknown>)[key];
    if (typeof child === "string") continue;
    path.push(key);
    if (assertSerializable(child, path)) hasBigInt = true;
    path.pop();
  }
  return hasBigInt;
}

/** Converts `value` to the text of a parameter or form field. An object or an array becomes JSON. */
export function toParameterText(value: unknown, path: JsonPath): string {
  if (typeof value === "string") return value;
  const text = stringifyWithBigInts(value, path);
  return text.startsWith('"') ? JSON.parse(text) : text;
}

/** Like `toParameterText` for a parameter whose type is a string, a number or a boolean. It links no JSON serializer. */
export function toScalarText(value: unknown, path: JsonPath): string {
  const reason = Object(value) === value ? "must be a scalar" : getUnserializableNumberReason(value);
  if (reason) throw createValueError(path, reason);
  return `${value}`;
}

function getUnserializableNumberReason(value: unknown): string | undefined {
  if (typeof value !== "number") return undefined;
  if (!Number.isFinite(value)) return `is ${value}`;
  const mayBeRounded = Math.abs(value) >= 2 ** 53 && Math.abs(value) < MIN_NUMBER_WITH_EXPONENT;
  return mayBeRounded ? "is beyond 2^53; pass a bigint" : undefined;
}

function getUnserializableReason(value: unknown): string | undefined {
  if (typeof value === "number") return getUnserializableNumberReason(value);
  if (typeof value === "function" || typeof value === "symbol") return `is a ${typeof value}, which cannot be sent`;
  if (typeof value !== "object" || value === null) return undefined;
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "is an invalid Date" : undefined;
  if (isBinary(value)) return "is binary, but must be a string here";
  if (typeof (value as Date).toJSON === "function") return undefined;
  return `is of class ${value.constructor?.name}, whose contents cannot be sent`;
}
