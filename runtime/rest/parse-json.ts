import { type ConversionSchema, convertValue, type ScalarKind } from "../client/conversion-schema.js";
import { createValueError, InvalidValueError } from "../client/errors.js";
import type { JsonPath } from "../validation/json.js";

type JsonRecord = Record<string, unknown>;

/** Matches the start of every integer of 16 or more digits, and few such digits in strings and fractions. */
const LONG_INTEGER_START = /(^|[^".\d])\d{16}/;
/** An escape, a quote, or a whole number literal of 16 or more characters. */
const QUOTE_OR_LONG_NUMBER = /\\.|"|[\d.eE+-]{16,}/g;

/**
 * `JSON.parse` in which an integer beyond 2^53 is a `bigint`. It is separate from `parseJsonExactly`, which is faster
 * on such text but would add a tenth to the smallest bundle.
 * @param integerNames - The names of the properties in which such an integer is an error.
 */
export function parseLosslessJson(text: string, integerNames?: readonly string[]): unknown {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    throw new InvalidValueError("", "The body is not JSON.");
  }
  let isInString = false;
  const quoteLongInteger = (token: string): string => {
    if (token === '"') isInString = !isInString;
    return isInString ? token : token.replace(/^(-?\d+)(\.0+)?$/, '"$1"');
  };
  /** `quoted` is a copy of `value` that has each long integer as a string. */
  const restoreBigInts = (value: unknown, quoted: unknown, field: string, name?: string): unknown => {
    if (value === quoted) return value;
    if (typeof quoted === "string") {
      if (Math.abs(value as number) < 2 ** 53) return value;
      if (integerNames?.includes(name as string)) throw new InvalidValueError(field, `${field} is too large.`);
      return BigInt(quoted);
    }
    for (const key in value as JsonRecord)
      (value as JsonRecord)[key] = restoreBigInts(
        (value as JsonRecord)[key],
        (quoted as JsonRecord)[key],
        `${field}/${key}`,
        key,
      );
    return value;
  };
  return LONG_INTEGER_START.test(text)
    ? restoreBigInts(parsed, JSON.parse(text.replace(QUOTE_OR_LONG_NUMBER, quoteLongInteger)), "")
    : parsed;
}

/** Like `parseLosslessJson`, but throws for a long integer that `schema` types as `number` and a double would round. */
export function parseJsonWithBigInts(text: string, schema?: ConversionSchema): unknown {
  const value = parseLosslessJson(text);
  return schema && LONG_INTEGER_START.test(text) ? convertValue(schema, value, { visit: narrowBigInt }) : value;
}

/** Converts a `bigint` to a double where its declared type is `number`, and throws if that would round it. */
function narrowBigInt(value: unknown, kinds: readonly ScalarKind[], path: JsonPath): unknown {
  if (typeof value !== "bigint") return value;
  if (kinds.includes("number")) {
    // Servers print a large double as an integer, either with all its digits or with the shortest unique ones.
    const double = Number(value);
    const shortest = double.toLocaleString("en", { useGrouping: false });
    if (shortest === `${value}` || (Number.isFinite(double) && BigInt(double) === value)) return double;
  } else if (!kinds.includes("integer")) return value;
  throw createValueError(path, `is ${value}, which its type \`number\` cannot hold exactly`);
}
