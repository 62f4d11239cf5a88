// OpenAPI has two ways to write inheritance. In both, a subtype lists its parent in `allOf`. The parent has a
// `discriminator`, or a `oneOf` of its subtypes, or both. JSON Schema reads the first as the bare parent, and the
// second as an endless recursion. `resolveInheritance` rewrites both to ordinary unions:
//
//   Pet = { kind: string } @discriminator      PetBase = { kind: string }
//   Cat = Pet & { lives: int }            =>   Pet = Cat | Dog
//   Dog = Pet & { barks: boolean }             Cat = PetBase & { lives: int } & { kind: "Cat" }
import { getOrInsert } from "../collections.js";
import type { Model, NamedType } from "../model.js";
import type { Json } from "../schema/json.js";
import { ANY_KIND, KINDS } from "../schema/kinds.js";
import { createTypeReference, getReferencedName } from "../schema/references.js";
import type { Schema, SchemaObject } from "../schema/schema.js";
import { createTagSchema } from "./discriminator.js";
import { getBranchName, getInlineParts, type Hierarchy, TypeHierarchies } from "./hierarchies.js";
import type { GraphNode } from "./node.js";

type Types = Model["types"];
/** The tags of one type, by discriminator property. */
type Tags = Map<string, readonly Json[]>;

/** The keywords that stay on a parent when its other keywords move to its base type. */
const PARENT_KEYWORDS: readonly string[] = ["title", "description", "deprecated", "externalDocs"];

/**
 * Returns `types` with each parent replaced by the union of its subtypes, or `types` itself if there is no parent.
 * @param scope - `cyclic` rewrites only the parents that list their subtypes, which no validator can use as they are.
 */
export function resolveInheritance(types: Types, scope: "all" | "cyclic" = "all"): Types {
  const index = new TypeHierarchies(types);
  const hierarchies = index.findAll().filter(({ branches }) => scope === "all" || branches !== undefined);
  return hierarchies.length === 0 ? types : new InheritanceResolver(types, index, hierarchies).resolve();
}

class InheritanceResolver {
  private readonly hierarchies = new Map<string, Hierarchy>();
  private readonly members = new Set<string>();
  /** For each type that is split into a base and a union, the types that extend its base directly. */
  private readonly subtypes = new Map<string, Set<string>>();
  private readonly ownTags = new Map<string, Tags>();
  private readonly baseNames = new Map<string, string>();

  constructor(
    private readonly types: Types,
    private readonly index: TypeHierarchies,
    hierarchies: readonly Hierarchy[],
  ) {
    for (const hierarchy of hierarchies) this.addHierarchy(hierarchy);
    const usedNames = new Set(types.keys());
    for (const name of this.subtypes.keys()) {
      let baseName = `${name}Base`;
      for (let suffix = 2; usedNames.has(baseName); suffix++) baseName = `${name}Base${suffix}`;
      usedNames.add(baseName);
      this.baseNames.set(name, baseName);
    }
  }

  resolve(): Types {
    const resolved = new Map<string, NamedType>();
    for (const [name, type] of this.types) {
      const baseName = this.baseNames.get(name);
      const node = this.index.getNode(name);
      if (baseName === undefined && !this.members.has(name)) {
        resolved.set(name, type);
        continue;
      }
      const schema = this.redirectToBases(node, (parent) => this.subtypes.get(parent)?.has(name) === true);
      if (baseName === undefined) {
        resolved.set(name, { ...type, schema: addTags(schema, this.getTags(name), node) });
        continue;
      }
      const { discriminator: _, ...base } = schema;
      if (this.hierarchies.get(name)?.branches !== undefined) delete base[base.anyOf ? "anyOf" : "oneOf"];
      const union: SchemaObject = {};
      for (const keyword of PARENT_KEYWORDS) if (keyword in base) union[keyword] = base[keyword];
      base.description = `The properties that all subtypes of \`${name}\` have.`;
      // Not `oneOf`: a subtype may be reached through two parents, or have no tag.
      union.anyOf = this.createBranches(name, { $ref: createTypeReference(baseName) });
      resolved.set(name, { ...type, schema: union });
      resolved.set(baseName, { ...type, name: baseName, schema: base, syntax: undefined });
    }
    return resolved;
  }

  private addHierarchy(hierarchy: Hierarchy): void {
    const { root, propertyName, descendants, members } = hierarchy;
    this.hierarchies.set(root, hierarchy);
    getOrInsert(this.subtypes, root, () => new Set());
    for (const [name, { tags, isMapped }] of members) {
      if (name !== root && !descendants.has(name)) continue;
      this.members.add(name);
      const ownTags = getOrInsert(this.ownTags, name, (): Tags => new Map());
      if (tags.length > 0 && (isMapped || !ownTags.has(propertyName as string)))
        ownTags.set(propertyName as string, tags);
    }
    const pending = new Set([...members.keys()].filter((name) => descendants.has(name)));
    for (const name of pending) {
      for (const parent of this.index.getParents(name)) {
        if (parent !== root && !descendants.has(parent)) continue;
        getOrInsert(this.subtypes, parent, () => new Set()).add(name);
        if (parent !== root) pending.add(parent);
      }
    }
  }

  /** Returns the tags of `name`, and for other properties those of its nearest ancestors. */
  private getTags(name: string): Tags {
    const owners = [name, ...this.index.getAncestors(name)].reverse();
    return new Map(owners.flatMap((owner) => [...(this.ownTags.get(owner) ?? [])]));
  }

  private createBranches(name: string, base: SchemaObject): Schema[] {
    const { graph } = this.index;
    const { branches, members, propertyName } = this.hierarchies.get(name) ?? {};
    const descendants = this.index.getDescendants(name);
    const branchNames = new Set(branches?.map(getBranchName));
    const schemas = this.createOwnBranch(name, base, descendants);
    const addUnrelatedBranch = (branch: GraphNode, bases: readonly Schema[]): void => {
      const tags = members?.get(getBranchName(branch) ?? "")?.tags ?? [];
      const schema = { allOf: [...bases, this.redirectToBases(branch, (parent) => parent === name)] };
      schemas.push(addTags(schema, new Map(tags.length === 0 ? [] : [[propertyName as string, tags]]), branch));
    };
    for (const branch of branches ?? []) {
      const branchName = getBranchName(branch) ?? "";
      if (descendants.has(branchName) || branch.kinds === KINDS.null) schemas.push(branch.source);
      else if (branchName !== name) addUnrelatedBranch(branch, [base]);
    }
    for (const member of members?.keys() ?? []) {
      if (member === name || branchNames.has(member)) continue;
      const reference = { $ref: createTypeReference(member) };
      if (!descendants.has(member)) addUnrelatedBranch(graph.getNode(reference), []);
      else if (branches !== undefined) schemas.push(reference);
    }
    if (branches === undefined)
      for (const subtype of this.subtypes.get(name) ?? []) schemas.push({ $ref: createTypeReference(subtype) });
    const { kinds } = this.index.getNode(name);
    return kinds !== ANY_KIND && kinds & KINDS.null ? [...schemas, { type: "null" }] : schemas;
  }

  /** Returns the branch for values of `name` that belong to no subtype, unless `name` is abstract. */
  private createOwnBranch(name: string, base: SchemaObject, descendants: ReadonlySet<string>): Schema[] {
    const hierarchy = this.hierarchies.get(name);
    if (hierarchy?.branches !== undefined ? !hierarchy.members.has(name) : !this.members.has(name)) return [];
    const tags = this.getTags(name);
    for (const [propertyName, values] of [...descendants].flatMap((other) => [...(this.ownTags.get(other) ?? [])])) {
      const remaining = tags.get(propertyName)?.filter((tag) => !values.includes(tag));
      // A type without a tag is abstract, unless it is the `defaultMapping` of its own discriminator.
      if (remaining === undefined ? !hierarchy?.members.has(name) : remaining.length === 0) return [];
      if (remaining !== undefined) tags.set(propertyName, remaining);
    }
    return [addTags(base, tags, this.index.getNode(name))];
  }

  /** Returns the keywords of `node`, in which each parent that `isRedirected` accepts is replaced by its base type. */
  private redirectToBases(node: GraphNode, isRedirected: (parent: string) => boolean): SchemaObject {
    const parts = new Set(getInlineParts(node));
    const rewrite = (part: GraphNode): Schema => {
      if (!parts.has(part) || typeof part.source === "boolean") return part.source;
      const schema = { ...part.source };
      const parent = getReferencedName(part.reference ?? "");
      if (parent !== undefined && isRedirected(parent))
        schema.$ref = createTypeReference(this.baseNames.get(parent) as string);
      if (part.allOf.length > 0) schema.allOf = part.allOf.map(rewrite);
      for (const { isExclusive, branches } of part.unions)
        schema[isExclusive ? "oneOf" : "anyOf"] = branches.map(rewrite);
      return schema;
    };
    return Object(rewrite(node));
  }
}

function addTags(schema: SchemaObject, tags: Tags, node: GraphNode): SchemaObject {
  if (tags.size === 0) return schema;
  const constraints = Array.from(tags, ([propertyName, values]) => createTagSchema(node, propertyName, values));
  return { ...schema, allOf: [...(Array.isArray(schema.allOf) ? schema.allOf : []), ...constraints] };
}
