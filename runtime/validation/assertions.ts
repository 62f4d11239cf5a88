import type { SchemaObject } from "../contract.js";
import { FORMATS } from "../protocol/formats.js";
import { Checker, TYPE_BITS } from "./checker.js";
import { compareDecimals, isDecimal } from "./decimal.js";
import { createEnumPredicate, hasUniqueItems } from "./equality.js";
import { hasOwn, isObject, type Json } from "./json.js";
import type { ValuePredicate } from "./node.js";
import { parseSchemaPattern, type SchemaPattern } from "./patterns.js";

const TYPES: readonly unknown[] = Object.keys(TYPE_BITS);

const isNumber = (value: unknown): value is number => typeof value === "number";
export const isCount = (value: unknown): value is number => Number.isInteger(value) && (value as number) >= 0;

const ARGUMENT_CHECKS = {
  type: (value) => [value].flat().length > 0 && [value].flat().every((type) => TYPES.includes(type)),
  const: (value) => value !== undefined,
  enum: Array.isArray,
  format: (value) => typeof value === "string",
  pattern: (value) => typeof value === "string" && parseSchemaPattern(value) !== undefined,
  minLength: isCount,
  maxLength: isCount,
  minimum: isNumber,
  maximum: isNumber,
  exclusiveMinimum: isNumber,
  exclusiveMaximum: isNumber,
  multipleOf: (value) => isNumber(value) && value > 0,
  "x-decimal-minimum": isDecimal,
  "x-decimal-maximum": isDecimal,
  minItems: isCount,
  maxItems: isCount,
  uniqueItems: (value) => value === true,
  minProperties: isCount,
  maxProperties: isCount,
} satisfies Record<string, (value: unknown) => boolean>;

export type AssertionKeyword = keyof typeof ARGUMENT_CHECKS;

/** Returns the well-formed assertion keywords of `schema`. */
export function extractAssertions(schema: SchemaObject): SchemaObject {
  const assertions: Record<string, unknown> & { type?: unknown; minimum?: unknown; maximum?: unknown } = {};
  for (const keyword of Object.keys(schema)) {
    if (hasOwn(ARGUMENT_CHECKS, keyword) && ARGUMENT_CHECKS[keyword as AssertionKeyword](schema[keyword])) {
      assertions[keyword] = schema[keyword];
    }
  }
  const types = [assertions.type].flat();
  if (types.includes("integer") && !types.includes("number")) {
    assertions.minimum = Math.max(Number(assertions.minimum ?? -Infinity), Number.MIN_SAFE_INTEGER);
    assertions.maximum = Math.min(Number(assertions.maximum ?? Infinity), Number.MAX_SAFE_INTEGER);
  }
  return assertions;
}

type FieldKeyword = "minLength" | "maxLength" | "minimum" | "maximum";

const PREDICATE_FACTORIES: Record<
  Exclude<AssertionKeyword, FieldKeyword | "type">,
  (argument: never) => ValuePredicate
> = {
  const: (allowed: Json) => createEnumPredicate([allowed]),
  enum: createEnumPredicate,
  format: (name: string) => FORMATS.get(name) ?? (() => true),
  pattern: (source: string) => {
    const pattern = parseSchemaPattern(source) as SchemaPattern;
    return (value) => typeof value !== "string" || pattern.test(value);
  },
  exclusiveMinimum: (min: number) => (value) => typeof value !== "number" || value > min,
  exclusiveMaximum: (max: number) => (value) => typeof value !== "number" || value < max,
  multipleOf: (step: number) => (value) => typeof value !== "number" || isMultiple(value, step),
  "x-decimal-minimum": (min: string) => (value) =>
    typeof value !== "string" || (isDecimal(value) && compareDecimals(value, min) >= 0),
  "x-decimal-maximum": (max: string) => (value) =>
    typeof value !== "string" || (isDecimal(value) && compareDecimals(value, max) <= 0),
  minItems: (min: number) => (value) => !Array.isArray(value) || value.length >= min,
  maxItems: (max: number) => (value) => !Array.isArray(value) || value.length <= max,
  uniqueItems: () => (value) => !Array.isArray(value) || hasUniqueItems(value),
  minProperties: (min: number) => (value) => !isObject(value) || Object.keys(value).length >= min,
  maxProperties: (max: number) => (value) => !isObject(value) || Object.keys(value).length <= max,
};

/** Compiles the keywords that `extractAssertions` returned. */
export function compileAssertions(assertions: SchemaObject): Checker {
  const checker = new Checker();
  for (const [keyword, argument] of Object.entries(assertions)) {
    if (keyword === "type") {
      const types = [argument].flat() as (keyof typeof TYPE_BITS)[];
      checker.typeBits = types.reduce((bits, type) => bits | TYPE_BITS[type], 0);
    } else if (hasOwn(PREDICATE_FACTORIES, keyword))
      checker.tests.push(PREDICATE_FACTORIES[keyword as keyof typeof PREDICATE_FACTORIES](argument as never));
    else checker[keyword as FieldKeyword] = argument as number;
  }
  return checker;
}

/** Divides in decimal, since 0.07 / 0.01 is not an integer in binary. */
function isMultiple(value: number, step: number): boolean {
  if (Number.isSafeInteger(value) && Number.isSafeInteger(step)) return value % step === 0;
  const [digits, exponent] = toDecimal(value);
  const [stepDigits, stepExponent] = toDecimal(step);
  const shift = 10n ** BigInt(Math.abs(exponent - stepExponent));
  return (exponent >= stepExponent ? (digits * shift) % stepDigits : digits % (stepDigits * shift)) === 0n;
}

/** Splits `value` into decimal digits and an exponent: 0.07 gives 7 and -2. */
function toDecimal(value: number): [digits: bigint, exponent: number] {
  const [mantissa = "", exponent] = value.toExponential().split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return [BigInt(whole + fraction), Number(exponent) - fraction.length];
}
