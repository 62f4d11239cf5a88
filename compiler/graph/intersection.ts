import { appendToList, getUnion } from "../collections.js";
import type { Json } from "../schema/json.js";
import type { SchemaObject } from "../schema/schema.js";
import { ANY_NODE, type GraphNode, type UntestablePatternPolicy } from "./node.js";

/** With this many parts, an intersection indexes them by property name. */
const MIN_INDEXED_PARTS = 16;

/**
 * Returns `nodes` and every node that they reach through `$ref` and `allOf`, breadth first. A value matches all of them.
 * @param limit - The search stops once it has reached more than this many nodes.
 */
export function getConjuncts(nodes: Iterable<GraphNode>, limit = Number.POSITIVE_INFINITY): GraphNode[] {
  const reached = new Set(nodes);
  const conjuncts: GraphNode[] = [];
  for (const node of reached) {
    if (reached.size > limit) break;
    conjuncts.push(node);
    if (node.target !== undefined) reached.add(node.target);
    for (const operand of node.allOf) reached.add(operand);
  }
  return conjuncts;
}

/** Returns `nodes` and every node that may apply to the same value: conjuncts, union branches and conditional types. */
export function getApplicableNodes(nodes: readonly GraphNode[]): GraphNode[] {
  const reached = new Set(nodes);
  for (const { target, allOf, unions, consequent, alternate, dependencies } of reached) {
    const branches = unions.flatMap((union) => union.branches);
    for (const node of [target, consequent, alternate, ...allOf, ...branches, ...dependencies.map(({ node }) => node)])
      if (node !== undefined) reached.add(node);
  }
  return [...reached];
}

/** Returns the shortest `enum` or `const` among the conjuncts of `nodes`, if any has one. */
export function findShortestValueList(nodes: Iterable<GraphNode>): readonly Json[] | undefined {
  const lists = getConjuncts(nodes).flatMap(({ values }) => (values === undefined ? [] : [values]));
  return lists.sort((a, b) => a.length - b.length)[0];
}

/** Merges `node` with everything that it reaches through `$ref` and `allOf`. */
export function mergeConjuncts(node: GraphNode): Intersection {
  return new Intersection(getConjuncts([node]));
}

/** The property names of an intersection. */
export interface PropertyKeys {
  /** The declared names, then those that are only required. */
  readonly names: ReadonlySet<string>;
  readonly required: ReadonlySet<string>;
  /** The keys of `patternProperties`. */
  readonly patterns: ReadonlySet<string>;
}

/** The own keywords of several nodes, merged into one type. The references and unions of the parts are not followed. */
export class Intersection {
  private cachedKeys: PropertyKeys | undefined;
  private partIndex: { readonly byName: Map<string, number[]>; readonly wildcards: number[] } | undefined;

  constructor(private readonly ownParts: readonly GraphNode[]) {}

  get parts(): readonly GraphNode[] {
    return this.ownParts;
  }

  get keys(): PropertyKeys {
    if (this.cachedKeys !== undefined) return this.cachedKeys;
    const keys = { names: new Set<string>(), required: new Set<string>(), patterns: new Set<string>() };
    for (const { properties, patternProperties, required } of this.parts) {
      for (const name of properties?.keys() ?? []) keys.names.add(name);
      for (const [pattern] of patternProperties) keys.patterns.add(pattern);
      for (const name of required) keys.required.add(name);
    }
    for (const name of keys.required) keys.names.add(name);
    this.cachedKeys = keys;
    return keys;
  }

  /** The length of the longest `prefixItems`. */
  get tupleLength(): number {
    return this.parts.reduce((length, { prefixItems }) => Math.max(length, prefixItems.length), 0);
  }

  /** Returns the nodes that `properties` has for `name` in each part. */
  getDeclaredProperty(name: string): GraphNode[] {
    return this.findPartsForProperty(name).flatMap((part) => part.getProperty(name) ?? []);
  }

  /** Returns every node that the value of the property `name` must match, whether or not it is declared. */
  getProperty(name: string, policy: UntestablePatternPolicy): GraphNode[] {
    const nodes: GraphNode[] = [];
    for (const part of this.findPartsForProperty(name)) {
      const matches = part.matchProperty(name, policy);
      for (const node of matches) nodes.push(node);
      if (matches.length === 0 && part.additionalProperties !== undefined) nodes.push(part.additionalProperties);
    }
    return nodes;
  }

  /** Returns the nodes for undeclared properties that match `pattern`, or without it for those that match none. */
  getUndeclaredProperty(pattern?: string): GraphNode[] {
    return this.parts.map(({ patternProperties, additionalProperties = ANY_NODE }) =>
      pattern === undefined || patternProperties.length === 0
        ? additionalProperties
        : (patternProperties.find(([key]) => key === pattern)?.[1] ?? ANY_NODE),
    );
  }

  /** Returns every node that the array item at `index` must match. */
  getItem(index: number): GraphNode[] {
    return this.parts.map((part) => part.getItem(index));
  }

  /** Returns the value of `keyword` in each part that has it. */
  getKeywordValues<Keyword extends string>(keyword: Keyword): Exclude<SchemaObject[Keyword], undefined>[] {
    const values: unknown[] = [];
    for (const { keywords } of this.parts) if (keywords[keyword] !== undefined) values.push(keywords[keyword]);
    return values as never;
  }

  /** Returns, in order, at least the parts that constrain the property `name`. */
  private findPartsForProperty(name: string): readonly GraphNode[] {
    const { parts } = this;
    if (parts.length < MIN_INDEXED_PARTS) return parts;
    if (this.partIndex === undefined) {
      this.partIndex = { byName: new Map(), wildcards: [] };
      const { byName, wildcards } = this.partIndex;
      parts.forEach(({ properties, patternProperties, additionalProperties = ANY_NODE }, index) => {
        for (const key of properties?.keys() ?? []) appendToList(byName, key, index);
        if (patternProperties.length > 0 || additionalProperties !== ANY_NODE) wildcards.push(index);
      });
    }
    const indexes = getUnion(this.partIndex.byName.get(name) ?? [], this.partIndex.wildcards);
    return indexes.sort((a, b) => a - b).map((index) => parts[index] as GraphNode);
  }
}
