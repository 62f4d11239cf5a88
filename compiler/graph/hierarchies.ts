import { appendToList } from "../collections.js";
import type { Model } from "../model.js";
import type { Json, JsonObject } from "../schema/json.js";
import { KINDS } from "../schema/kinds.js";
import { getReferencedName } from "../schema/references.js";
import type { SchemaObject } from "../schema/schema.js";
import { getDefaultTypeName, getDiscriminator, groupTagsByType } from "./discriminator.js";
import { findShortestValueList, mergeConjuncts } from "./intersection.js";
import { EMPTY, type GraphNode } from "./node.js";
import { TypeGraph } from "./type-graph.js";

/** A named type that stands for its subtypes. */
export interface Hierarchy {
  readonly root: string;
  /** Undefined if the root has a union of its subtypes and no discriminator. */
  readonly propertyName: string | undefined;
  /** The branches of the union in which the root lists its subtypes, if it has one. */
  readonly branches: readonly GraphNode[] | undefined;
  /** The types that extend the root, at any depth. */
  readonly descendants: ReadonlySet<string>;
  /** The types that a value of the root may have. `tags` is empty if the document does not determine them. */
  readonly members: ReadonlyMap<string, { readonly tags: readonly Json[]; readonly isMapped: boolean }>;
}

/** The extensions with which AutoRest and Swagger Codegen give a subtype its tag. */
const TAG_EXTENSIONS = ["x-ms-discriminator-value", "x-discriminator-value"];

/** Returns `node` and the schemas that are written inside it for the same value: `allOf` parts, and `T` of `T | null`. */
export function getInlineParts(node: GraphNode): GraphNode[] {
  const parts = [node];
  for (const part of parts) parts.push(...part.allOf, ...[part.getNonNullBranch() ?? []].flat());
  return parts;
}

/** Returns the name of the type that a union branch refers to, if any. */
export function getBranchName({ reference }: GraphNode): string | undefined {
  return reference === undefined ? undefined : getReferencedName(reference);
}

function getParentNames(node: GraphNode): string[] {
  return getInlineParts(node).flatMap((part) => getBranchName(part) ?? []);
}

/** Finds which named types extend which, and the hierarchies that they form. */
export class TypeHierarchies {
  readonly graph: TypeGraph;
  private readonly parents = new Map<string, string[]>();
  private readonly children = new Map<string, string[]>();
  private readonly discriminators = new Map<string, JsonObject>();
  /** The types that the `mapping` of another type names. */
  private readonly mappedTypes = new Set<string>();

  constructor(private readonly types: Model["types"]) {
    this.graph = new TypeGraph({ types, root: undefined });
    for (const [name, { schema }] of types) {
      const { $ref, allOf, anyOf, discriminator }: SchemaObject = Object(schema);
      if (($ref ?? allOf ?? anyOf ?? discriminator) === undefined) continue;
      const node = this.getNode(name);
      const parents = getParentNames(node).filter((parent) => parent !== name && types.has(parent));
      this.parents.set(name, parents);
      for (const parent of parents) appendToList(this.children, parent, name);
      const found = getInlineParts(node)
        .map(getDiscriminator)
        .find((candidate) => typeof candidate?.propertyName === "string");
      if (found === undefined) continue;
      this.discriminators.set(name, found);
      for (const mapped of groupTagsByType(found).keys()) if (mapped !== name) this.mappedTypes.add(mapped);
    }
  }

  getNode(name: string): GraphNode {
    return this.graph.getNode(this.types.get(name)?.schema ?? true);
  }

  getParents(name: string): readonly string[] {
    return this.parents.get(name) ?? EMPTY;
  }

  /** Returns the types that `name` extends, nearest first. */
  getAncestors(name: string): Set<string> {
    return getReachable(name, this.parents);
  }

  getDescendants(name: string): Set<string> {
    return getReachable(name, this.children);
  }

  findAll(): Hierarchy[] {
    return [...this.types.keys()].flatMap((name) => this.find(name) ?? []);
  }

  /** Returns the hierarchy whose root is the type `root`, or undefined if that type stands only for itself. */
  find(root: string): Hierarchy | undefined {
    const discriminator = this.discriminators.get(root);
    const node = this.getNode(root);
    if (discriminator === undefined && node.unions.length === 0) return undefined;
    const union = node.getNonNullBranch() === undefined ? node.unions[0]?.branches : undefined;
    const branches = union?.some((branch) => getParentNames(branch).length > 0) ? union : undefined;
    if (discriminator === undefined && branches === undefined) return undefined;

    const descendants = this.getDescendants(root);
    const mapping = discriminator === undefined ? new Map<string, string[]>() : groupTagsByType(discriminator);
    const isInHierarchy = (name: string): boolean => name === root || descendants.has(name);
    // A subtype may repeat the mapping of its parent, which then names its siblings.
    const mapped = [...mapping.keys()].filter(
      (name) => isInHierarchy(name) || (this.types.has(name) && !this.mappedTypes.has(root)),
    );
    if (branches !== undefined && ![...branches.flatMap(getParentNames), ...mapped].some(isInHierarchy))
      return undefined;
    const unmapped =
      branches?.flatMap((branch) => getBranchName(branch) ?? []) ?? this.findImplicitSubtypes(root, mapped);

    const propertyName = discriminator?.propertyName as string | undefined;
    const members = new Map<string, { tags: readonly Json[]; isMapped: boolean }>();
    for (const name of new Set([...mapped, ...unmapped])) {
      const tags = propertyName === undefined ? [] : this.findTags(name, root, propertyName, mapping.get(name));
      // If the discriminator's enum has no value for an unmapped type, that type only reuses the root.
      if (tags.length > 0 || branches !== undefined || mapped.length === 0 || mapping.has(name))
        members.set(name, { tags, isMapped: mapping.has(name) });
    }
    const defaultName = discriminator && getDefaultTypeName(discriminator);
    if (defaultName !== undefined && this.types.has(defaultName))
      members.set(defaultName, { tags: [], isMapped: true });
    if (branches === undefined) {
      if ([...members.keys()].every((name) => name === root)) return undefined;
      const tagLists = Array.from(members.values(), ({ tags }) => tags);
      const usedTags = new Set(tagLists.flat());
      const unusedTags = findAllowedValues(node, propertyName as string)?.filter((tag) => !usedTags.has(tag)) ?? [];
      if (unusedTags.length > 0 && tagLists.every((tags) => tags.length > 0))
        members.set(root, { tags: [...(members.get(root)?.tags ?? []), ...unusedTags], isMapped: false });
    }
    return { root, propertyName, branches, descendants, members };
  }

  /**
   * Returns the descendants of `root` whose tag is their name. That excludes aliases, the abstract types above a mapped
   * type, and the types below one, which inherit its tag.
   */
  private findImplicitSubtypes(root: string, mapped: readonly string[]): string[] {
    const excluded = new Set(
      mapped.flatMap((name) => (name === root ? [] : [...this.getAncestors(name), ...this.getDescendants(name)])),
    );
    return [...this.getDescendants(root)].filter((name) => {
      const node = this.getNode(name);
      const addsProperties = getInlineParts(node).some(({ properties }) => (properties?.size ?? 0) > 0);
      // Without a mapping, nothing tells an empty subtype from an alias in `allOf`.
      const isAlias = !addsProperties && (node.allOf.length === 0 || mapped.length > 0);
      return !isAlias && !excluded.has(name);
    });
  }

  /** Returns the values of the property `propertyName` that select the type `name`. */
  private findTags(name: string, root: string, propertyName: string, mapped: readonly string[] | undefined): Json[] {
    const node = this.getNode(name);
    const extension = TAG_EXTENSIONS.map((keyword) => node.keywords[keyword]).find((tag) => typeof tag === "string");
    const texts = mapped ?? [extension ?? name];
    const allowed = findAllowedValues(node, propertyName);
    if (allowed === undefined) {
      const declarations = mergeConjuncts(node).getDeclaredProperty(propertyName);
      if (declarations.every((declaration) => declaration.getPossibleKinds() & KINDS.string)) return [...texts];
      return texts.filter((text) => /^(-?(0|[1-9]\d*)|true|false)$/.test(text)).map((text) => JSON.parse(text));
    }
    for (const normalize of [String, (value: Json): string => String(value).toLowerCase()]) {
      const tags = allowed.filter((value) => texts.some((text) => normalize(text) === normalize(value)));
      if (tags.length > 0) return tags;
    }
    return allowed === findAllowedValues(this.getNode(root), propertyName) ? [] : [...allowed];
  }
}

/** Returns the shortest list of values that `node` or a type that it extends has for the property `name`. */
function findAllowedValues(node: GraphNode, name: string): readonly Json[] | undefined {
  return findShortestValueList(mergeConjuncts(node).getDeclaredProperty(name));
}

function getReachable(start: string, edges: ReadonlyMap<string, readonly string[]>): Set<string> {
  const reached = new Set([start]);
  for (const name of reached) for (const next of edges.get(name) ?? EMPTY) reached.add(next);
  reached.delete(start);
  return reached;
}
