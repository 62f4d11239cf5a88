import { getOwnProperty, hasOwn, isContainer, isObject, type Json } from "./json.js";
import { getConjunctNodes, memoizePerNode, type NodeUnion, type SchemaNode } from "./node.js";

/** The branches of a union, indexed by the value of the required property that distinguishes the most of them. */
interface TagIndex {
  readonly name: string;
  readonly byValue: ReadonlyMap<Json | undefined, readonly SchemaNode[]>;
  readonly untagged: readonly SchemaNode[];
}

const getRequiredNames = memoizePerNode((node) => getConjunctNodes(node).flatMap(({ required }) => required));

const indexes = new WeakMap<NodeUnion, TagIndex>();

/** Returns the branches, in order, that the tag of `value` or a missing required property does not exclude. */
export function getCandidateBranches(union: NodeUnion, value: Json): readonly SchemaNode[] {
  if (!isObject(value)) return union.branches;
  const index = getTagIndex(union);
  const branches = index.byValue.get(getOwnProperty(value, index.name)) ?? index.untagged;
  if (branches.length < 2) return branches;
  return branches.filter((branch) => getRequiredNames(branch).every((name) => hasOwn(value, name)));
}

/** Returns whether one object or array may be a candidate for several branches of `union`. */
export function isAmbiguousUnion(union: NodeUnion): boolean {
  const hasSeveral = (branches: readonly SchemaNode[], type: string): boolean =>
    branches.filter((branch) => allowsType(branch, type)).length > 1;
  if (hasSeveral(union.branches, "array")) return true;
  if (!hasSeveral(union.branches, "object")) return false;
  const { byValue, untagged } = getTagIndex(union);
  return [untagged, ...byValue.values()].some((branches) => hasSeveral(branches, "object"));
}

function allowsType(node: SchemaNode, type: string): boolean {
  return getConjunctNodes(node).every(({ assertions }) => [assertions.type ?? type].flat().includes(type));
}

function getTagIndex(union: NodeUnion): TagIndex {
  let index = indexes.get(union);
  if (index === undefined) {
    index = buildTagIndex(union.branches);
    indexes.set(union, index);
  }
  return index;
}

function buildTagIndex(branches: readonly SchemaNode[]): TagIndex {
  const tags = branches.map(getTags);
  const valuesByName = new Map<string, Set<Json>>();
  for (const [name, value] of tags.flatMap((branchTags) => [...branchTags])) {
    valuesByName.set(name, (valuesByName.get(name) ?? new Set<Json>()).add(value));
  }
  const [name = "", values = []] = [...valuesByName].sort(([, a], [, b]) => b.size - a.size)[0] ?? [];
  const findBranchesAllowing = (value: Json | undefined): SchemaNode[] =>
    branches.filter((_branch, index) => !tags[index]?.has(name) || tags[index].get(name) === value);
  return {
    name,
    byValue: new Map([...values].map((value) => [value, findBranchesAllowing(value)])),
    untagged: findBranchesAllowing(undefined),
  };
}

/** Returns the required properties of `branch` that allow exactly one value. */
function getTags(branch: SchemaNode): Map<string, Json> {
  const tags = new Map<string, Json>();
  for (const { required, properties } of getConjunctNodes(branch)) {
    for (const name of required) {
      const assertions = properties.get(name)?.assertions ?? {};
      const [firstValue, ...otherValues] = (assertions.enum ?? [assertions.const]) as Json[];
      if (firstValue !== undefined && otherValues.length === 0 && !isContainer(firstValue)) tags.set(name, firstValue);
    }
  }
  return tags;
}
