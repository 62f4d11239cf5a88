import type { Capability } from "../model.js";
import { getOwnProperty } from "../schema/json.js";
import { KINDS } from "../schema/kinds.js";
import type { SchemaObject } from "../schema/schema.js";
import { getConjuncts } from "./intersection.js";
import type { AccessKeyword, GraphNode, Union } from "./node.js";
import type { TypeGraph } from "./type-graph.js";

/** The nodes from which a search reached no `writeOnly`. Later searches skip them, which keeps the total linear. */
const nodesWithoutWriteOnly = new WeakSet<GraphNode>();
const readOnlyByNode = new WeakMap<GraphNode, boolean>();

/**
 * Whether a property of type `node` is read-only or write-only, by the rule of the runtime's validator. Both keywords
 * apply through `$ref` and `allOf`. `writeOnly` also applies from any union branch or array item, as in `Secret | null`,
 * and `readOnly` from a union in which every branch but `null` has it.
 */
export function hasAccessKeyword(node: GraphNode, keyword: AccessKeyword): boolean {
  return keyword === "writeOnly" ? reachesWriteOnly(node) : !node.metadata.isParameter && isReadOnly(node);
}

/** Returns the input of a capability, in which each REST parameter of a read-only type has `isParameter`. */
export function markReadOnlyParameters({ input, rest }: Capability, graph: TypeGraph): SchemaObject {
  const marked = (rest?.parameters ?? []).flatMap(({ name, location }) => {
    const schema = getOwnProperty(input.properties ?? {}, name);
    if (location === "body" || typeof schema !== "object" || !isReadOnly(graph.getNode(schema))) return [];
    return [[name, { ...schema, $bsig: { ...schema.$bsig, isParameter: true } }]];
  });
  return marked.length === 0 ? input : { ...input, properties: { ...input.properties, ...Object.fromEntries(marked) } };
}

function isReadOnly(node: GraphNode): boolean {
  let result = readOnlyByNode.get(node);
  if (result !== undefined) return result;
  // Ends the recursion if a union contains itself.
  readOnlyByNode.set(node, false);
  result = getConjuncts([node]).some(({ readOnly, unions }) => readOnly || unions.some(isReadOnlyUnion));
  readOnlyByNode.set(node, result);
  return result;
}

function isReadOnlyUnion({ branches }: Union): boolean {
  return branches.every((branch) => branch.kinds === KINDS.null || isReadOnly(branch)) && branches.some(isReadOnly);
}

function reachesWriteOnly(start: GraphNode): boolean {
  if (nodesWithoutWriteOnly.has(start)) return false;
  const reached = new Set([start]);
  for (const node of reached) {
    if (nodesWithoutWriteOnly.has(node)) continue;
    if (node.writeOnly) return true;
    const branches = node.unions.flatMap((union) => union.branches);
    for (const inner of [node.target, ...node.allOf, ...branches, ...node.prefixItems, node.items])
      if (inner !== undefined) reached.add(inner);
  }
  for (const node of reached) nodesWithoutWriteOnly.add(node);
  return false;
}
