import { BUILT_INS, DECIMAL_PATTERN } from "../../compiler/check/built-ins.js";
import { RANGE_KEYWORDS } from "../../compiler/check/lower/bounds.js";
import { compareNumbers } from "../../compiler/schema/json.js";
import { findPatternSyntaxError } from "../../compiler/schema/patterns.js";
import type { JsonType } from "../../compiler/schema/schema.js";
import type { RangeNode, TypeNode } from "../../grammar/syntax.js";
import { compareDecimals, DECIMAL_BOUND_KEYWORDS, isDecimal } from "../../runtime/validation/decimal.js";
import * as ast from "../builders.js";
import type { PendingKeywords } from "./context.js";

/** By type, the built-ins that add one keyword to it: `datetime` is `format: "date-time"` on a string. */
const REFINEMENTS = new Map<unknown, { name: string; keyword: string; value: unknown }[]>();
for (const [name, schema] of BUILT_INS) {
  if (typeof schema === "boolean") continue;
  const refinements = REFINEMENTS.get(schema.type) ?? [];
  for (const [keyword, value] of Object.entries(schema))
    if (keyword !== "type") refinements.push({ name, keyword, value });
  REFINEMENTS.set(schema.type, refinements);
}

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u;

export function createPrimitiveNode(type: JsonType): TypeNode {
  return type === "null" ? ast.createValueNode(null) : ast.createBuiltInNode(type === "integer" ? "int" : type);
}

export function convertScalar(type: JsonType, pending: PendingKeywords): TypeNode {
  const range = type === "boolean" ? undefined : convertRange(pending, type === "string" ? "length" : "value");
  const decimalRange = type === "string" && range === undefined ? convertDecimalRange(pending) : undefined;
  if (decimalRange !== undefined)
    return { kind: "bounded", type: ast.createBuiltInNode("decimal"), range: decimalRange, start: 0, end: 0 };
  let typeNode = convertRefinement(type, pending, range !== undefined) ?? createPrimitiveNode(type);
  if (range !== undefined) typeNode = { kind: "bounded", type: typeNode, range, start: 0, end: 0 };
  const pattern = type === "string" ? pending.get("pattern") : undefined;
  if (pattern === undefined || !pending.isPending("pattern") || !isValidPatternLiteral(pattern)) return typeNode;
  pending.consume("pattern");
  return { kind: "pattern", type: typeNode, pattern, patternSpan: { start: 0, end: 0 }, start: 0, end: 0 };
}

/** Returns the built-in for the schema's format, pattern or encoding, such as `datetime`, and consumes that keyword. */
function convertRefinement(type: JsonType, pending: PendingKeywords, isBounded: boolean): TypeNode | undefined {
  const { schema } = pending;
  if ((schema.format ?? schema.pattern ?? schema.contentEncoding ?? schema.contentMediaType) === undefined) return;
  const refinement = REFINEMENTS.get(type)?.find(({ keyword, value }) => schema[keyword] === value);
  if (refinement === undefined || (isBounded && refinement.value === DECIMAL_PATTERN)) return undefined;
  pending.consume(refinement.keyword);
  return ast.createBuiltInNode(refinement.name);
}

/** Consumes the pattern and the bounds of a `decimal(min..max)`, if each bound can be written as a number. */
function convertDecimalRange(pending: PendingKeywords): RangeNode | undefined {
  if (pending.schema.pattern !== DECIMAL_PATTERN) return undefined;
  const [min, max] = DECIMAL_BOUND_KEYWORDS.map((keyword) => pending.schema[keyword]);
  const bounds = [min, max].filter((bound) => bound !== undefined);
  if (bounds.length === 0 || !bounds.every((bound) => isDecimal(bound) && !/^-?0\d/.test(bound))) return undefined;
  if (isDecimal(min) && isDecimal(max) && compareDecimals(min, max) > 0) return undefined;
  for (const keyword of ["pattern", ...DECIMAL_BOUND_KEYWORDS]) pending.consume(keyword);
  const [minNode, maxNode] = [min, max].map((bound) => (isDecimal(bound) ? ast.createNumberNode(bound) : undefined));
  return { kind: "range", min: minNode, max: maxNode, start: 0, end: 0 };
}

function isValidPatternLiteral(pattern: string): boolean {
  if (pattern === "" || INVISIBLE.test(pattern) || findPatternSyntaxError(pattern) !== undefined) return false;
  // In a pattern literal, `\/` would be unescaped to `/`.
  return !pattern.match(/\\./g)?.includes("\\/");
}

/** Consumes the minimum and maximum keywords as a range. Returns undefined if there are none or the range is empty. */
export function convertRange(pending: PendingKeywords, rangeKind: keyof typeof RANGE_KEYWORDS): RangeNode | undefined {
  const [minKeyword, maxKeyword] = RANGE_KEYWORDS[rangeKind];
  const min = pending.get(minKeyword);
  const max = pending.get(maxKeyword);
  if (min === undefined && max === undefined) return undefined;
  if (min !== undefined && max !== undefined) {
    const containsNoInteger = pending.schema.type === "integer" && Math.ceil(Number(min)) > Number(max);
    if (containsNoInteger || compareNumbers(min, max) > 0) return undefined;
  }
  if (min !== undefined) pending.consume(minKeyword);
  if (max !== undefined) pending.consume(maxKeyword);
  const toBoundNode = (bound: typeof min): RangeNode["min"] =>
    bound === undefined ? undefined : ast.createNumberNode(String(bound));
  return { kind: "range", min: toBoundNode(min), max: toBoundNode(max), start: 0, end: 0 };
}
