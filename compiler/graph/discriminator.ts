import { groupBy, memoize } from "../collections.js";
import type { Model } from "../model.js";
import { isJsonObject, type Json, type JsonObject } from "../schema/json.js";
import { KINDS } from "../schema/kinds.js";
import { getReferencedName, parsePointer } from "../schema/references.js";
import type { SchemaObject } from "../schema/schema.js";
import { getApplicableNodes, getConjuncts, mergeConjuncts } from "./intersection.js";
import type { GraphNode, NodeScope, Union } from "./node.js";

/** The values of the discriminator property that select one branch of a union. */
export interface DiscriminatorTags {
  readonly propertyName: string;
  readonly values: string[];
}

/**
 * Returns the tags that the OpenAPI `discriminator` of `parent` gives to one of its union branches. Returns undefined
 * if the branch is no reference to a named type, or if its own property type already allows only those values.
 */
export function getDiscriminatorTags(parent: GraphNode, branch: GraphNode): DiscriminatorTags | undefined {
  const discriminator = branch.reference === undefined ? undefined : getDiscriminator(parent);
  if (discriminator === undefined) return undefined;
  const { propertyName } = discriminator;
  const typeName = getReferencedName(branch.reference as string);
  if (typeof propertyName !== "string" || typeName === undefined) return undefined;
  if (typeName === getDefaultTypeName(discriminator)) return undefined;
  const mapped = groupTagsByType(discriminator).get(typeName);
  if (mapped === undefined && hasNestedTags(branch, propertyName)) return undefined;
  let values = mapped ?? [typeName];
  for (const part of getConjuncts(mergeConjuncts(branch).getDeclaredProperty(propertyName))) {
    if (part.kinds !== 0 && !(part.kinds & KINDS.string)) return undefined;
    const allowed = part.values;
    if (allowed === undefined) continue;
    values = values.filter((tag) => allowed.includes(tag));
    if (values.length === 0 || values.length === allowed.length) return undefined;
  }
  return { propertyName, values };
}

/** Whether `branch` is itself a union whose branches have tags, so that its own name is not one. */
function hasNestedTags(branch: GraphNode, propertyName: string): boolean {
  const unions = getConjuncts([branch]).filter((part) => part.unions.length > 0);
  if (unions.some((part) => getDiscriminator(part)?.propertyName === propertyName)) return true;
  const nested = getApplicableNodes(unions.flatMap((part) => part.unions.flatMap(({ branches }) => branches)));
  const declarations = nested.flatMap((part) => part.getProperty(propertyName) ?? []);
  return getConjuncts(declarations).some(({ values }) => values !== undefined);
}

/** Returns a schema that limits the property `propertyName` to `tags`, and requires it if `node` does. */
export function createTagSchema(node: GraphNode, propertyName: string, tags: readonly Json[]): SchemaObject {
  const isRequired = mergeConjuncts(node).keys.required.has(propertyName);
  return { properties: { [propertyName]: { enum: [...tags] } }, ...(isRequired && { required: [propertyName] }) };
}

/** Returns the unions of `node`, with each branch narrowed to its discriminator tags. */
export function getTaggedUnions(node: GraphNode): readonly Union[] {
  return node.unions.length === 0 || getDiscriminator(node) === undefined ? node.unions : narrowBranches(node);
}

/** Returns the keywords of `node`, with its discriminator tags written into the branches for any validator to enforce. */
export function expandDiscriminator(node: GraphNode): SchemaObject {
  const schema = { ...node.keywords };
  for (const { isExclusive, branches } of getTaggedUnions(node))
    schema[isExclusive ? "oneOf" : "anyOf"] = branches.map(({ source }) => source);
  return schema;
}

/**
 * In OpenAPI, a type with a `discriminator` and no union stands for the types that extend it, although nothing refers
 * to those. Returns these subtypes by the name of the base type, and then by their tag.
 */
export function findSubtypes(types: Model["types"], scope: NodeScope): Map<string, Map<string, GraphNode>> {
  const nodes = new Map(Array.from(types, ([name, { schema }]) => [name, scope.getNode(schema)]));
  const extensions = [...nodes].flatMap(([name, node]) =>
    [node, ...node.allOf].map(({ reference = "" }) => ({ name, baseName: parseTypeName(reference) })),
  );
  const extensionsByBase = groupBy(extensions, ({ baseName }) => baseName);
  const subtypesByBase = new Map<string, Map<string, GraphNode>>();
  for (const [baseName, node] of nodes) {
    const discriminator = getDiscriminator(node);
    if (discriminator === undefined || node.unions.length > 0) continue;
    const descendants = new Set([baseName]);
    for (const parent of descendants) for (const { name } of extensionsByBase.get(parent) ?? []) descendants.add(name);
    const mapping = parseMapping(discriminator);
    // A type that the mapping does not list has its own name as its tag.
    for (const name of [baseName, ...mapping.map(([, typeName]) => typeName)]) descendants.delete(name);
    const subtypes = new Map<string, GraphNode>();
    for (const [tag, typeName] of [...descendants.entries(), ...mapping]) {
      const subtype = nodes.get(typeName);
      if (subtype !== undefined) subtypes.set(tag, subtype);
    }
    subtypesByBase.set(baseName, subtypes);
  }
  return subtypesByBase;
}

export function getDiscriminator({ keywords }: GraphNode): JsonObject | undefined {
  return keywords.discriminator as JsonObject | undefined;
}

const narrowBranches = memoize((node: GraphNode): Union[] =>
  node.unions.map(({ isExclusive, branches }) => ({
    isExclusive,
    branches: branches.map((branch) => {
      const tags = getDiscriminatorTags(node, branch);
      if (tags === undefined) return branch;
      const { allOf = [], ...keywords } = branch.keywords;
      const tagConstraint = { properties: { [tags.propertyName]: { enum: tags.values } } };
      return branch.scope.getNode({ ...keywords, allOf: [...allOf, tagConstraint] });
    }),
  })),
);

/** Returns the tags in the `mapping` of a discriminator, by type name. */
export const groupTagsByType: (discriminator: JsonObject) => Map<string, string[]> = memoize(
  (discriminator: JsonObject): Map<string, string[]> => {
    const groups = groupBy(parseMapping(discriminator), ([, typeName]) => typeName);
    return new Map(Array.from(groups, ([typeName, entries]) => [typeName, entries.map(([tag]) => tag)]));
  },
);

function parseMapping({ mapping }: JsonObject): [tag: string, typeName: string][] {
  return Object.entries(isJsonObject(mapping) ? mapping : {}).flatMap(([tag, target]) =>
    typeof target === "string" ? [[tag, parseTypeName(target)] as [string, string]] : [],
  );
}

/** Returns the type that OpenAPI 3.2's `defaultMapping` selects for an absent or unmapped tag. */
export function getDefaultTypeName({ defaultMapping }: JsonObject): string | undefined {
  return typeof defaultMapping === "string" ? parseTypeName(defaultMapping) : undefined;
}

/** A mapping gives a type either by its name or by a reference. */
function parseTypeName(nameOrReference: string): string {
  const segments = parsePointer(nameOrReference);
  // Some generators do not escape a slash in a name.
  return (segments?.[0] === "components" ? segments.slice(2).join("/") : segments?.at(-1)) ?? nameOrReference;
}

/**
 * Derives the `mapping` that the discriminator of `node` lacks from the constants of its branches, as type names by
 * tag. Returns undefined if OpenAPI's implicit mapping by type name is the same, or if two branches share a tag.
 */
export function deriveMapping(node: GraphNode): Map<string, string> | undefined {
  const { propertyName, mapping } = getDiscriminator(node) ?? {};
  if (typeof propertyName !== "string" || mapping !== undefined) return undefined;
  const typeNames = new Map<string, string>();
  for (const branch of node.unions.flatMap(({ branches }) => branches)) {
    const typeName = branch.reference === undefined ? undefined : getReferencedName(branch.reference);
    if (typeName === undefined) continue;
    const valueLists = getConjuncts(mergeConjuncts(branch).getDeclaredProperty(propertyName)).flatMap(({ values }) =>
      values === undefined ? [] : [values],
    );
    const allowed = valueLists[0]?.filter((tag) => valueLists.every((values) => values.includes(tag))) ?? [typeName];
    // If the branch allows its own name, that is its only tag.
    for (const tag of allowed.includes(typeName) ? [typeName] : allowed) {
      if (typeof tag !== "string" || (typeNames.get(tag) ?? typeName) !== typeName) return undefined;
      typeNames.set(tag, typeName);
    }
  }
  return [...typeNames].some(([tag, typeName]) => tag !== typeName) ? typeNames : undefined;
}
