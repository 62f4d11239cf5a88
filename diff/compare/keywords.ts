import { getDifference } from "../../compiler/collections.js";
import { parseNumber } from "../../compiler/schema/json.js";
import { findNumberViolation } from "../../compiler/schema/validate-scalars.js";
import { DECIMAL_BOUND_KEYWORDS } from "../../runtime/validation/decimal.js";
import type { ChangeKind } from "../change.js";
import { formatTransition } from "../format.js";
import {
  type Bound,
  type BoundSign,
  compareStrictness,
  getBound,
  getKeywordTexts,
  isIntegerShape,
  LOWER,
  UPPER,
} from "../normal-form/bounds.js";
import type { TypeShape } from "../normal-form/type.js";
import { type ComparisonPair, classifyEffect } from "./pair.js";

const BOUND_LABELS: Readonly<Record<string, string>> = {
  string: " length",
  array: " number of items",
  object: " number of members",
};

/** For each format, the format that accepts all of its values. */
const WIDER_FORMATS: ReadonlyMap<string, string> = new Map([
  ["int32", "int64"],
  ["float", "double"],
  ["uri", "uri-reference"],
]);
const INTEGER_FORMAT_LIMITS: ReadonlyMap<string, number> = new Map([
  ["int32", 2 ** 31],
  ["int64", 2 ** 53],
]);

/** Compares the keywords that have no subschemas, such as bounds, formats and patterns. */
export function compareScalarKeywords(before: TypeShape, after: TypeShape, pair: ComparisonPair): void {
  const { kind } = before;
  /** `implies` tests whether a shape guarantees a value of the keyword that it does not list. */
  const compareKeyword = (
    changeKind: ChangeKind,
    keyword: string,
    implies?: (shape: TypeShape, text: string) => boolean,
  ): void => {
    const [oldTexts, newTexts] = [getKeywordTexts(before, keyword), getKeywordTexts(after, keyword)];
    if (oldTexts.length + newTexts.length === 0) return;
    const [removed, added] = [getDifference(oldTexts, newTexts), getDifference(newTexts, oldTexts)];
    const widens = removed.some((text) => !implies?.(after, text));
    const narrows = added.some((text) => !implies?.(before, text));
    if (!widens && !narrows) return;
    // After a change of encoding, a value that is valid in both versions may mean something else.
    const isEncoding =
      keyword.startsWith("content") || (keyword === "format" && [...removed, ...added].includes("binary"));
    const formatTexts = (texts: string[]): string | undefined =>
      texts.map((text) => (keyword === "pattern" ? `/${text}/` : text)).join(" and ") || undefined;
    const message = formatTransition(keyword, formatTexts(removed), formatTexts(added));
    pair.report(changeKind, isEncoding ? "both" : classifyEffect(narrows, widens), message);
  };

  if (kind === "number") {
    const [wasInteger, isInteger] = [isIntegerShape(before), isIntegerShape(after)];
    const message = `type changed from ${wasInteger ? "int to number" : "number to int"}`;
    if (wasInteger !== isInteger) pair.report("type-changed", classifyEffect(isInteger, wasInteger), message);
    compareKeyword("bound-changed", "multipleOf", isDivisibleBy);
  }
  compareBounds(before, after, LOWER, pair);
  compareBounds(before, after, UPPER, pair);
  if (kind === "number" || kind === "string") compareKeyword("format-changed", "format", impliesFormat);
  if (kind === "string") {
    compareKeyword("pattern-changed", "pattern");
    compareDecimalBounds(before, after, LOWER, pair);
    compareDecimalBounds(before, after, UPPER, pair);
    compareKeyword("format-changed", "contentEncoding");
    compareKeyword("format-changed", "contentMediaType");
  }
  if (kind === "array") {
    const [wasUnique, isUnique] = [hasUniqueItems(before), hasUniqueItems(after)];
    const message = isUnique ? "items must now be unique" : "items may now repeat";
    if (wasUnique !== isUnique) pair.report("keyword-changed", classifyEffect(isUnique, wasUnique), message);
  }
}

function compareBounds(before: TypeShape, after: TypeShape, sign: BoundSign, pair: ComparisonPair): void {
  reportBoundChange(getBound(before, sign), getBound(after, sign), sign, BOUND_LABELS[before.kind] ?? "", pair);
}

function compareDecimalBounds(before: TypeShape, after: TypeShape, sign: BoundSign, pair: ComparisonPair): void {
  const getStrictest = (shape: TypeShape): Bound | undefined =>
    getKeywordTexts(shape, DECIMAL_BOUND_KEYWORDS[sign === LOWER ? 0 : 1])
      .map((text) => ({ value: parseNumber(text), isExclusive: false }))
      .sort((a, b) => compareStrictness(b, a, sign))[0];
  reportBoundChange(getStrictest(before), getStrictest(after), sign, "", pair);
}

function reportBoundChange(
  oldBound: Bound | undefined,
  newBound: Bound | undefined,
  sign: BoundSign,
  unit: string,
  pair: ComparisonPair,
): void {
  const order = compareStrictness(newBound, oldBound, sign);
  if (order === 0) return;
  const label = (sign === LOWER ? "minimum" : "maximum") + unit;
  const formatBound = (bound: Bound | undefined): string | undefined =>
    bound && `${bound.value}${bound.isExclusive ? " (exclusive)" : ""}`;
  const message =
    oldBound === undefined || newBound === undefined
      ? formatTransition(label, formatBound(oldBound), formatBound(newBound))
      : `${label} ${order * sign > 0 ? "raised" : "lowered"} from ${formatBound(oldBound)} to ${formatBound(newBound)}`;
  const values = { before: oldBound?.value, after: newBound?.value };
  pair.report("bound-changed", order > 0 ? "narrows" : "widens", message, "", values);
}

function hasUniqueItems({ parts }: TypeShape): boolean {
  return parts.some(({ keywords }) => keywords.uniqueItems === true);
}

function isDivisibleBy(shape: TypeShape, divisor: string): boolean {
  const divisors = [...getKeywordTexts(shape, "multipleOf"), ...(isIntegerShape(shape) ? ["1"] : [])];
  return divisors.some(
    (text) => findNumberViolation(parseNumber(text), { multipleOf: parseNumber(divisor) }) === undefined,
  );
}

function impliesFormat(shape: TypeShape, format: string): boolean {
  if (getKeywordTexts(shape, "format").some((text) => WIDER_FORMATS.get(text) === format)) return true;
  const limit = INTEGER_FORMAT_LIMITS.get(format);
  if (limit === undefined || shape.kind !== "number" || !isIntegerShape(shape)) return false;
  return Number(getBound(shape, LOWER)?.value) >= -limit && Number(getBound(shape, UPPER)?.value) < limit;
}
