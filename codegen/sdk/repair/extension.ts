// Generators write "extends" as `allOf`, but `allOf` is an intersection: a closed part rejects the properties of the
// others, and a redeclared property must match both declarations. Where that matters, the parts are merged.
import { findShortestValueList, getConjuncts } from "../../../compiler/graph/intersection.js";
import { type GraphNode, NEVER_NODE } from "../../../compiler/graph/node.js";
import { isJsonEqual } from "../../../compiler/schema/json.js";
import { KEYWORDS } from "../../../compiler/schema/keywords.js";
import { KINDS } from "../../../compiler/schema/kinds.js";
import type { Schema, SchemaObject } from "../../../compiler/schema/schema.js";
import { getAllowedKinds, MAX_CONJUNCTS } from "./contradictions.js";
import type { RepairReporter } from "./notes.js";

const MERGED_KEYWORDS: ReadonlySet<string> = new Set(["$ref", "allOf", "type", "properties", "required"]);

/** Returns one object for the parts of `node` if their intersection is not what they mean, and otherwise undefined. */
export function mergeExtension(node: GraphNode, report: RepairReporter): SchemaObject | undefined {
  if (getConjuncts([node], MAX_CONJUNCTS + 1).length > MAX_CONJUNCTS) return undefined;
  const parts = listPartsInOrder(node, new Set());
  const objects = parts.filter((part) => part.hasStructure());
  if (objects.length < 2 || parts.some(({ kinds }) => !(kinds & KINDS.object))) return undefined;

  const declarations = new Map<string, GraphNode[]>();
  let hasOverride = false;
  for (const [name, property] of objects.flatMap(({ properties }) => [...(properties ?? [])])) {
    const earlier = declarations.get(name) ?? [];
    const compatible = earlier.filter((other) => !areDisjoint(other, property));
    hasOverride ||= compatible.length < earlier.length;
    declarations.set(name, [...compatible, property]);
  }
  const closedParts = objects.filter(isClosed);
  const rejectsProperty = closedParts.some(({ properties }) => (properties?.size ?? 0) < declarations.size);
  if (!hasOverride && !rejectsProperty) return undefined;
  if (hasOverride) report("overriddenProperty");
  if (rejectsProperty) report("closedPart");

  const allOf = parts.map((part) => pickKeywords(part, true)).filter((part) => Object.keys(part).length > 0);
  const isNullable = getAllowedKinds(node) === (KINDS.object | KINDS.null);
  return {
    ...pickKeywords(node, false),
    type: isNullable ? ["object", "null"] : "object",
    properties: Object.fromEntries(Array.from(declarations, ([name, nodes]) => [name, mergeDeclarations(nodes)])),
    required: [...new Set(parts.flatMap(({ required }) => required))],
    // The branches of a union may declare further properties.
    ...(closedParts.length > 0 && parts.every(({ unions }) => unions.length === 0) && { additionalProperties: false }),
    ...(allOf.length > 0 && { allOf }),
  };
}

/** Returns the conjuncts of `node`, each after those that it extends. */
function listPartsInOrder(node: GraphNode, visited: Set<GraphNode>): GraphNode[] {
  if (visited.has(node)) return [];
  visited.add(node);
  const operands = node.target === undefined ? node.allOf : [node.target, ...node.allOf];
  return [...operands.flatMap((operand) => listPartsInOrder(operand, visited)), node];
}

function isClosed({ additionalProperties, patternProperties }: GraphNode): boolean {
  return additionalProperties === NEVER_NODE && patternProperties.length === 0;
}

/** Returns the assertions of `part` that the merged object does not cover, or else its annotations. */
function pickKeywords(part: GraphNode, isAssertion: boolean): SchemaObject {
  return Object.fromEntries(
    Object.entries(part.keywords).filter(([keyword]) => {
      const isMerged = MERGED_KEYWORDS.has(keyword) || (keyword === "additionalProperties" && isClosed(part));
      const asserts = keyword === "discriminator" ? part.unions.length > 0 : KEYWORDS.get(keyword)?.asserts === true;
      return !isMerged && keyword !== "$bsig" && asserts === isAssertion;
    }),
  );
}

/** Whether no value but `null` matches both `left` and `right`, or both are arrays of such items. */
function areDisjoint(left: GraphNode, right: GraphNode): boolean {
  if (left === NEVER_NODE || right === NEVER_NODE) return false;
  if (left.items !== undefined && right.items !== undefined) return areDisjoint(left.items, right.items);
  const [leftKinds, rightKinds] = [getAllowedKinds(left), getAllowedKinds(right)];
  const commonKinds = leftKinds & rightKinds;
  if (!(commonKinds & ~KINDS.null))
    return commonKinds === 0 || (commonKinds !== leftKinds && commonKinds !== rightKinds);
  const [leftValues, rightValues] = [left, right].map((node) => findShortestValueList([node]));
  return leftValues?.every((value) => rightValues?.every((other) => !isJsonEqual(value, other))) === true;
}

function mergeDeclarations(nodes: readonly GraphNode[]): Schema {
  const schemas = nodes.map(({ source }) => source);
  if (schemas.length === 1) return schemas[0] as Schema;
  const isScalar = ({ keywords, kinds, source }: GraphNode): boolean =>
    source !== false &&
    (keywords.type === undefined || !(kinds & (KINDS.object | KINDS.array))) &&
    !["$ref", "allOf", "anyOf", "oneOf", "properties", "items"].some((keyword) => keyword in keywords);
  if (nodes.every(isScalar)) return Object.assign({}, ...schemas);
  const description = nodes.findLast((node) => node.description !== "")?.description;
  return { ...(description && { description }), allOf: schemas };
}
