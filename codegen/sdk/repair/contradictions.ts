// Repairs of a `type` that contradicts the keywords beside it. Left as it is, it would remove values, or all of them.
import { getConjuncts } from "../../../compiler/graph/intersection.js";
import type { GraphNode } from "../../../compiler/graph/node.js";
import { isNumber, type Json } from "../../../compiler/schema/json.js";
import { KEYWORDS } from "../../../compiler/schema/keywords.js";
import { ANY_KIND, CONTAINER_KINDS, getJsonType, KINDS, parseKinds } from "../../../compiler/schema/kinds.js";
import type { JsonType, SchemaObject } from "../../../compiler/schema/schema.js";
import type { RepairReporter } from "./notes.js";

/** Only this many conjuncts of a schema are examined. */
export const MAX_CONJUNCTS = 200;
const STRING_FORMAT = /^(date|date-time|time|uuid|email|uri)$/;
const COMPOSITION_KEYWORDS: readonly string[] = ["$ref", "allOf", "anyOf", "oneOf"];

function getValueKind(value: Json): number {
  const type = getJsonType(value);
  return type === "number" ? KINDS.number & ~KINDS.integer : KINDS[type];
}

function getValueKinds(values: readonly Json[]): number {
  return values.reduce((kinds: number, value) => kinds | getValueKind(value), 0);
}

/** Returns the kinds that `node` allows. If it allows none, it is repaired or reported itself, so any are assumed. */
export function getAllowedKinds(node: GraphNode): number {
  let kinds = node.getPossibleKinds();
  for (const { values } of getConjuncts([node], MAX_CONJUNCTS)) if (values) kinds &= getValueKinds(values);
  return kinds || ANY_KIND;
}

function withKinds(schema: SchemaObject, kinds: number): SchemaObject {
  const hasFractions = (kinds & KINDS.number & ~KINDS.integer) !== 0;
  const types = (Object.keys(KINDS) as JsonType[]).filter(
    (type) => kinds & KINDS[type] && type !== (hasFractions ? "integer" : "number"),
  );
  return { ...schema, type: types.length === 1 ? (types[0] as JsonType) : types };
}

/** Splits `schema` into the keywords that `isSelected` accepts and the others. */
function partitionKeywords(schema: SchemaObject, isSelected: (key: string) => boolean): [SchemaObject, SchemaObject] {
  const entries = Object.entries(schema);
  return [
    Object.fromEntries(entries.filter(([keyword]) => isSelected(keyword))),
    Object.fromEntries(entries.filter(([keyword]) => !isSelected(keyword))),
  ];
}

/** Returns `value` as one of `kinds` if only its quotes differ, as in `"1"` for `1`, and otherwise unchanged. */
function convertValue(value: Json, kinds: number): Json {
  if (kinds & getValueKind(value)) return value;
  if (kinds & KINDS.string && (isNumber(value) || typeof value === "boolean")) return String(value);
  if (typeof value !== "string") return value;
  const parsed = value === "true" || value === "false" ? value === "true" : Number(value);
  return String(parsed) === value && kinds & getValueKind(parsed) ? parsed : value;
}

/**
 * Repairs a schema whose `enum` or `const` disagrees with its `type`.
 * @param isNullAllowed - Whether `schema` is a union branch beside `null`, so that a disagreement on `null` is harmless.
 */
export function repairValues(schema: SchemaObject, isNullAllowed: boolean, report: RepairReporter): SchemaObject {
  const keyword = schema.const === undefined ? "enum" : "const";
  const values = keyword === "enum" ? (schema.enum as Json[]) : [schema.const as Json];
  const kinds = parseKinds(schema.type);
  const valueKinds = getValueKinds(values);
  const disagreesOnNull = !isNullAllowed && ((kinds ^ valueKinds) & KINDS.null) !== 0;
  if (kinds === ANY_KIND || (!(valueKinds & ~kinds & ~KINDS.null) && !disagreesOnNull)) return schema;
  const { [keyword]: _, ...others } = schema;
  if ((kinds & ~KINDS.null) === KINDS.array && !(valueKinds & KINDS.array)) {
    report("arrayKeyword");
    const items: SchemaObject = Object(schema.items);
    const hasItemValues = (items.enum ?? items.const ?? items.$ref) !== undefined;
    return hasItemValues ? others : { ...others, items: { ...items, enum: values.filter((value) => value !== null) } };
  }
  const converted = [...new Set(values.map((value) => convertValue(value, kinds)))];
  const convertedKinds = getValueKinds(converted);
  if (convertedKinds !== valueKinds) report("enumValue");
  if (convertedKinds & ~kinds & ~KINDS.null) report("contradictoryType");
  if ((convertedKinds ^ kinds) & KINDS.null) report("excludedNull");
  if (kinds & ~convertedKinds & KINDS.null) converted.push(null);
  return withKinds({ ...others, enum: converted }, getValueKinds(converted));
}

/** Repairs a schema whose `$ref`, `allOf`, `anyOf` or `oneOf` disagrees with its `type`. */
export function repairComposition(node: GraphNode, report: RepairReporter): SchemaObject {
  const schema = node.source as SchemaObject;
  const { kinds, target, allOf, unions } = node;
  const operands = target === undefined ? allOf : [target, ...allOf];
  const operandKinds = operands.reduce((mask, operand) => mask & getAllowedKinds(operand), ANY_KIND);
  if (operandKinds === 0) report("unsatisfiable");
  if (kinds === ANY_KIND || operandKinds === 0) return schema;
  const branchKinds = unions.map(({ branches }) => branches.map(getAllowedKinds));
  const composedKinds = branchKinds.reduce((mask, list) => mask & list.reduce((a, b) => a | b), operandKinds);
  const nonNullKinds = kinds & ~KINDS.null;
  if (nonNullKinds === 0 || composedKinds === 0) return schema;

  const isDisjoint = !(nonNullKinds & composedKinds);
  if (isDisjoint && nonNullKinds === KINDS.array && composedKinds !== KINDS.null) {
    report("arrayKeyword");
    const [items, array] = partitionKeywords(schema, (key) => [...COMPOSITION_KEYWORDS, "discriminator"].includes(key));
    return node.items === undefined || node.items.keywordCount === 0 ? { ...array, items } : array;
  }
  const excludedKinds = isDisjoint
    ? composedKinds
    : branchKinds.flat().reduce((mask, branch) => (branch & kinds ? mask : mask | branch), 0) & composedKinds;
  const excludesNull = (kinds & ~composedKinds & KINDS.null) !== 0;
  if (excludedKinds === 0 && !excludesNull) return schema;
  report(excludedKinds & ~KINDS.null ? "contradictoryType" : "excludedNull");
  const repaired = withKinds(schema, (kinds | excludedKinds) & composedKinds);
  if (!excludesNull) return repaired;
  const [constraints, annotations] = partitionKeywords(
    repaired,
    (key) => KEYWORDS.get(key)?.asserts === true || key === "discriminator",
  );
  return { ...annotations, anyOf: [constraints, { type: "null" }] };
}

/** Repairs `type: "object"` beside `items`, and `type: "array"` beside `properties`. */
export function repairContainer(schema: SchemaObject, report: RepairReporter): SchemaObject {
  const { type, items, properties, additionalProperties } = schema;
  const isEmpty = (value: unknown): boolean => Object.keys(Object(value)).length === 0;
  if (type === "object" && !isEmpty(items) && (properties ?? additionalProperties) === undefined) {
    report("contradictoryType");
    return { ...schema, type: "array" };
  }
  if (type !== "array" || !isEmpty(items) || isEmpty(properties)) return schema;
  report("arrayKeyword");
  const [item, array] = partitionKeywords(schema, (key) => KEYWORDS.get(key)?.appliesTo === "object");
  return { ...array, items: { type: "object", ...item } };
}

/**
 * Repairs an object without properties whose other keywords describe a scalar. NestJS writes `type: "object"` for any
 * union, such as `string | null`, because reflection gives `Object`.
 */
export function repairScalarObject(schema: SchemaObject, report: RepairReporter): SchemaObject {
  const kinds = parseKinds(schema.type);
  if ((kinds & ~KINDS.null) !== KINDS.object) return schema;
  const samples = [...(Array.isArray(schema.examples) ? schema.examples : []), schema.default ?? null];
  // A string may be the JSON text of an object.
  const sampleKinds =
    getValueKinds(samples.map((value) => (typeof value === "string" && /^\s*[{[]/.test(value) ? {} : value))) &
    ~KINDS.null;
  if (sampleKinds & CONTAINER_KINDS) return schema;
  const isString =
    (typeof schema.format === "string" && STRING_FORMAT.test(schema.format)) ||
    (schema.pattern ?? schema.maxLength) !== undefined;
  const scalarKinds = isString ? KINDS.string : kinds & KINDS.null ? sampleKinds : 0;
  if (scalarKinds === 0) return schema;
  report("contradictoryType");
  return withKinds(schema, scalarKinds | (scalarKinds & KINDS.number ? KINDS.number : 0) | (kinds & KINDS.null));
}
