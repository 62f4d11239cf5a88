import { getDiscriminatorTags } from "../../compiler/graph/discriminator.js";
import { findShortestValueList, getConjuncts, mergeConjuncts } from "../../compiler/graph/intersection.js";
import type { GraphNode } from "../../compiler/graph/node.js";
import { mergePropertyTraits } from "../../compiler/graph/traits.js";
import { BINARY, DATE_TRAITS } from "../../compiler/graph/views.js";
import { isJsonObject } from "../../compiler/schema/json.js";
import { ANY_KIND, KINDS } from "../../compiler/schema/kinds.js";
import { formatInlineLiteral, formatObjectKey } from "../text/literals.js";
import { getTsKinds } from "../types/convert.js";

/** A property with more possible values than this is not used as a tag. */
const MAX_TAG_VALUES = 32;
/** The runtime has the same bits as `KINDS`, except that it uses the bit of `integer` for all numbers. */
const RUNTIME_KINDS = (ANY_KIND & ~KINDS.number) | KINDS.integer;

interface Alternative {
  readonly node: GraphNode;
  /** The node whose union it is a branch of. */
  readonly parent: GraphNode | undefined;
}

/** Returns the branch `node` itself or, if it is nothing but a union, the alternatives of that union. */
export function flattenAlternatives(
  node: GraphNode,
  parent: GraphNode | undefined,
  visited: Set<GraphNode> = new Set(),
): Alternative[] {
  const parts = getConjuncts([node]);
  const [nested, secondNested] = parts.filter(({ unions }) => unions.length > 0);
  const hasConstraints =
    secondNested !== undefined || parts.some((part) => part.hasStructure() || part.scalarTraits !== 0);
  if (nested?.unions.length !== 1 || hasConstraints) return [{ node, parent }];
  if (visited.has(nested)) return [];
  visited.add(nested);
  return nested.unions
    .flatMap(({ branches }) => branches)
    .flatMap((branch) => flattenAlternatives(branch, nested, visited));
}

/** Formats the data by which the runtime recognizes a union branch, with the branch's conversion schema. */
export function formatBranch({ node, parent }: Alternative, conversionSchema: string | undefined): string {
  const merged = mergeConjuncts(node);
  const names = [
    ...new Set(merged.parts.flatMap(({ properties, required }) => [...(properties?.keys() ?? []), ...required])),
  ];
  const allowedByName = new Map(names.map((name) => [name, getAllowedValuesOrKinds(merged.getDeclaredProperty(name))]));
  const tags = parent && getDiscriminatorTags(parent, node);
  if (tags !== undefined) allowedByName.set(tags.propertyName, tags.values);
  const required = names.filter((name) => merged.keys.required.has(name) && mergePropertyTraits(merged, name) === 0);
  const entries = Array.from(
    allowedByName,
    ([name, allowed]) => `${formatObjectKey(name)}: ${formatInlineLiteral(allowed)}`,
  );
  const fields = [`has: { ${entries.join(", ")} }`];
  if (required.length > 0) fields.push(`needs: ${formatInlineLiteral(required)}`);
  if (conversionSchema !== undefined) fields.push(`guide: ${conversionSchema}`);
  return `{ ${fields.join(", ")} }`;
}

/** Whether `node` accepts strings that are not converted when those with `traits` are. */
export function acceptsUnconvertedString(node: GraphNode, traits: number): boolean {
  const isConverted = getConjuncts([node]).some(({ scalarTraits }) => scalarTraits & traits & (DATE_TRAITS | BINARY));
  return !isConverted && (getTsKinds(node) & KINDS.string) !== 0;
}

/** Returns the scalar values of a property with the types `nodes` if there are few, and otherwise its kinds. */
function getAllowedValuesOrKinds(nodes: readonly GraphNode[]): unknown {
  const values = findShortestValueList(nodes);
  const isTag =
    values && values.length <= MAX_TAG_VALUES && !values.some((value) => isJsonObject(value) || Array.isArray(value));
  return isTag ? values : nodes.reduce((kinds, node) => kinds & getTsKinds(node), RUNTIME_KINDS);
}
