import { DECIMAL_BOUND_KEYWORDS } from "../../runtime/validation/decimal.js";
import { DECIMAL_PATTERN } from "../check/built-ins.js";
import type { Intersection } from "../graph/intersection.js";
import { findPatternSyntaxError, testPattern } from "../schema/patterns.js";
import { findNumberViolation, findStringViolation } from "../schema/validate-scalars.js";
import { generateMatchingText, MAX_TEXT_LENGTH } from "./pattern.js";
import { getSampleNumber, getSampleStrings, SAMPLES_BY_FORMAT, sampleBase64, sampleDecimal } from "./samples.js";

const DEFAULT_LENGTH = 6;
const PATTERN_VARIANT_COUNT = 4;

/** Returns the greatest value of `keyword` in the parts of `type`, and at least `floor`. */
export function getLowerBound(type: Intersection, keyword: string, floor = Number.NEGATIVE_INFINITY): number {
  return Math.max(floor, ...type.getKeywordValues(keyword).map(Number));
}

/** Returns the least value of `keyword` in the parts of `type`, or infinity. */
export function getUpperBound(type: Intersection, keyword: string): number {
  return Math.min(...type.getKeywordValues(keyword).map(Number));
}

/** Generates a string for the property `name`, from samples if one is valid and otherwise from a pattern. */
export function mockString(type: Intersection, name: string, variant: number): string {
  const min = Math.min(getLowerBound(type, "minLength", 0), MAX_TEXT_LENGTH);
  const max = getUpperBound(type, "maxLength");
  const patterns = type.getKeywordValues("pattern");
  const isValid = (text: string): boolean =>
    type.parts.every(({ keywords }) => findStringViolation(text, keywords) === undefined) &&
    !exceedsPatternBudget(text, type);
  const resizeText = (text: string): string => [...text].slice(0, max).join("").padEnd(min, "x");

  const samples = [
    ...type.getKeywordValues("format").flatMap((format) => SAMPLES_BY_FORMAT.get(format)?.(variant, []) ?? []),
    ...(patterns.includes(DECIMAL_PATTERN) ? [sampleDecimal(variant)] : []),
    ...DECIMAL_BOUND_KEYWORDS.flatMap((keyword) => type.getKeywordValues(keyword).map(String)),
    ...(type.getKeywordValues("contentEncoding").includes("base64") ? [sampleBase64(variant)] : []),
    ...getSampleStrings(name, variant),
  ];
  const isMatch = (text: string): boolean => patterns.every((pattern) => testPattern(pattern, text)) && isValid(text);
  const sample =
    samples.find(isMatch) ?? [...(variant > 0 ? [String(variant)] : []), ...samples].map(resizeText).find(isMatch);
  if (sample !== undefined) return sample;

  for (const pattern of patterns) {
    for (let offset = 0; offset < PATTERN_VARIANT_COUNT; offset++) {
      for (const length of [Math.min(Math.max(min, DEFAULT_LENGTH), max), min, min + 2 * DEFAULT_LENGTH]) {
        const text = generateMatchingText(pattern, length, variant + offset);
        if (text === undefined) continue;
        // A pattern without `$` determines only a prefix, so a suffix can make the variants differ.
        const match = [pattern.endsWith("$") ? text : `${text}${variant + 1}`, text].map(resizeText).find(isValid);
        if (match !== undefined) return match;
      }
    }
  }
  return resizeText(samples[0] as string);
}

/** Whether a valid pattern of `type` is too slow to test on `text`, which then does not count as a match. */
export function exceedsPatternBudget(text: string, type: Intersection): boolean {
  return type
    .getKeywordValues("pattern")
    .some((pattern) => testPattern(pattern, text) === undefined && findPatternSyntaxError(pattern) === undefined);
}

/** Generates a number for the property `name`, as close to its sample as the bounds and `multipleOf` allow. */
export function mockNumber(type: Intersection, name: string, variant: number, isInteger: boolean): number {
  const min = Math.max(
    getLowerBound(type, "minimum"),
    getLowerBound(type, "exclusiveMinimum"),
    Number.MIN_SAFE_INTEGER,
  );
  const max = Math.min(
    getUpperBound(type, "maximum"),
    getUpperBound(type, "exclusiveMaximum"),
    Number.MAX_SAFE_INTEGER,
  );
  const divisors = [...new Set(type.getKeywordValues("multipleOf").map(Number))];
  const step = divisors.length === 0 ? (isInteger ? 1 : undefined) : divisors.reduce((a, b) => a * b);
  const sample = getSampleNumber(name, type.getKeywordValues("format")[0], variant);
  const clamped = sample < min ? min + variant : sample > max ? max - variant : sample;

  const getNearbyMultiples = (value: number): number[] =>
    step === undefined
      ? [value]
      : [0, 1, -1, 2, -2, 3, -3].map((offset) => Number(((Math.round(value / step) + offset) * step).toFixed(10)));
  const seeds = [sample, clamped, clamped + 1, clamped - 1, min + (max - min) / (variant + 2), 0];
  const isValid = (value: number): boolean =>
    (!isInteger || Number.isInteger(value)) &&
    type.parts.every(({ keywords }) => findNumberViolation(value, keywords) === undefined);
  for (const seed of seeds) {
    const value = getNearbyMultiples(seed).find(isValid);
    if (value !== undefined) return value;
  }
  return clamped;
}
