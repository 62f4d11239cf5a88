import { FORMATS } from "../../runtime/protocol/formats.js";
import { compareDecimals, isDecimal } from "../../runtime/validation/decimal.js";
import { compareNumbers, type ExactNumber } from "./json.js";
import { testPattern } from "./patterns.js";
import type { SchemaObject } from "./schema.js";

type Numeric = number | ExactNumber;

/** A subset of the format `uri`, whose full pattern takes 6 ms to compile. Nearly every `server` block has a URL. */
const PLAIN_URL = /^https?:\/\/[\w.-]{1,255}(?::\d{1,5})?(?:\/[\w./~-]{0,2000})?$/;

/** Returns the constraint that `text` violates, such as "a valid date", or undefined. */
export function findStringViolation(text: string, schema: SchemaObject): string | undefined {
  const { minLength, maxLength, pattern, format, "x-decimal-minimum": min, "x-decimal-maximum": max } = schema;
  if (isDecimal(min) && !(isDecimal(text) && compareDecimals(text, min) >= 0)) return `at least ${min}`;
  if (isDecimal(max) && !(isDecimal(text) && compareDecimals(text, max) <= 0)) return `at most ${max}`;
  const length = minLength === undefined && maxLength === undefined ? 0 : [...text].length;
  return (
    findCountViolation(length, minLength, maxLength, "character") ??
    (pattern !== undefined && testPattern(pattern, text) === false
      ? `a match for /${pattern}/`
      : findFormatViolation(text, format))
  );
}

/** Returns the constraint that `number` violates, such as "at least 1", or undefined. */
export function findNumberViolation(number: Numeric, schema: SchemaObject): string | undefined {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf } = schema;
  if (minimum !== undefined && compareNumbers(number, minimum) < 0) return `at least ${minimum}`;
  if (maximum !== undefined && compareNumbers(number, maximum) > 0) return `at most ${maximum}`;
  if (exclusiveMinimum !== undefined && compareNumbers(number, exclusiveMinimum) <= 0)
    return `more than ${exclusiveMinimum}`;
  if (exclusiveMaximum !== undefined && compareNumbers(number, exclusiveMaximum) >= 0)
    return `less than ${exclusiveMaximum}`;
  if (multipleOf !== undefined) {
    const quotient = Number(number) / Number(multipleOf);
    if (Math.abs(quotient - Math.round(quotient)) > Math.abs(quotient) * 1e-15) return `a multiple of ${multipleOf}`;
  }
  return findFormatViolation(Number(number), schema.format);
}

/** Returns the bound that `count` violates, such as "at most 3 items", or undefined. */
export function findCountViolation(
  count: number,
  min: unknown,
  max: unknown,
  unit: string,
  plural = `${unit}s`,
): string | undefined {
  const formatCount = (limit: unknown): string => `${limit} ${limit === 1 ? unit : plural}`;
  if (min !== undefined && count < Number(min)) return `at least ${formatCount(min)}`;
  return max !== undefined && count > Number(max) ? `at most ${formatCount(max)}` : undefined;
}

/** Applies the same format tests as the runtime's validator. */
function findFormatViolation(value: string | number, name: string | undefined): string | undefined {
  if (name === "uri" && PLAIN_URL.test(String(value))) return undefined;
  return name === undefined || FORMATS.get(name)?.(value) !== false ? undefined : `a valid ${name}`;
}
