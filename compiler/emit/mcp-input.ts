// A model API rejects a whole request if one tool breaks its limits, so input schemas are adapted to the strictest.
// An adapted schema only guides the model: the server validates the restored input against the original.

import { computeDigest } from "../../runtime/protocol/digest.js";
import { getOrInsert, groupBy } from "../collections.js";
import { getApplicableNodes } from "../graph/intersection.js";
import type { GraphNode } from "../graph/node.js";
import { TypeGraph } from "../graph/type-graph.js";
import { getOwnProperty, isJsonEqual, isJsonObject } from "../schema/json.js";
import { getReferencedName } from "../schema/references.js";
import type { Schema, SchemaObject } from "../schema/schema.js";
import { forEachSubschema, getSubschemaLayout, mapSubschemas } from "../schema/walk.js";

const VALID_KEY = /^[\w.-]{1,64}$/;
const MAX_KEY_LENGTH = 64;
const OPERATOR_WORDS: Readonly<Record<string, string>> = { "<": " lt ", ">": " gt ", "<=": " lte ", ">=": " gte " };
const REJECTED_ROOT_KEYWORDS = ["$ref", "allOf", "anyOf", "oneOf", "not", "enum", "const"];
const DEPENDENCY_KEYWORDS = ["dependentRequired", "dependentSchemas", "dependencies"];
/** The keywords whose value hosts accept as a boolean. */
const BOOLEAN_KEYWORDS = ["additionalProperties", "unevaluatedProperties", "additionalItems", "unevaluatedItems"];

/** A tool's input schema within the limits of hosts, and the mapping of arguments back to the original schema. */
export class McpInput {
  private readonly graph: TypeGraph;
  /** By original key, for the keys that hosts reject. */
  private readonly aliases: ReadonlyMap<string, string>;
  private readonly originalKeys: ReadonlyMap<string, string>;

  /** @param original - A standard JSON Schema whose references point into its own `$defs`. */
  constructor(private readonly original: SchemaObject) {
    const definitions = original.$defs as Record<string, Schema> | undefined;
    this.graph = new TypeGraph(
      { types: new Map(), root: undefined },
      { resolve: (reference) => getOwnProperty(definitions, getReferencedName(reference) ?? "") },
    );
    this.aliases = assignAliases(collectKeys(original, new Set()));
    this.originalKeys = new Map(Array.from(this.aliases, ([key, alias]) => [alias, key]));
  }

  buildSchema(): SchemaObject {
    const root = this.graph.getNode(this.original);
    const { properties, required, notes } = flattenNode(root, new Map(), (key) => this.aliases.get(key) ?? key);
    const schema: SchemaObject = { ...this.original, type: "object", properties: Object.fromEntries(properties) };
    for (const keyword of REJECTED_ROOT_KEYWORDS) delete schema[keyword];
    if (required.length > 0) schema.required = required;
    if (notes.length > 0) schema.description = [root.description, ...notes].filter(Boolean).join("\n\n");
    return expandBooleanSchemas(this.adaptSchema(schema));
  }

  /** Replaces each alias in `toolArguments` with its original key, wherever the schema declares that key. */
  restoreKeys(toolArguments: unknown): unknown {
    return this.aliases.size === 0
      ? toolArguments
      : renameKeys(toolArguments, [this.graph.getNode(this.original)], this.originalKeys);
  }

  private adaptSchema(schema: SchemaObject): SchemaObject {
    const copy = mapSubschemas(schema, (subschema) => this.adaptSchema(subschema));
    if ([copy.type].flat().includes("array") && !isJsonObject(copy.items)) {
      if (copy.items === false) copy.maxItems ??= copy.prefixItems?.length ?? 0;
      copy.items = {};
    }
    if (this.aliases.size > 0) this.applyAliases(copy, this.graph.getNode(schema));
    return copy;
  }

  private applyAliases(schema: SchemaObject, node: GraphNode): void {
    const { aliases } = this;
    const toAlias = (key: string): string => aliases.get(key) ?? key;
    if (isJsonObject(schema.properties)) {
      schema.properties = Object.fromEntries(
        Object.entries(schema.properties).map(([key, property]) => [
          toAlias(key),
          aliases.has(key) ? describeAlias(property as Schema, key) : property,
        ]),
      );
    }
    if (Array.isArray(schema.required)) schema.required = schema.required.map(toAlias);
    for (const keyword of DEPENDENCY_KEYWORDS) {
      const byTrigger = schema[keyword];
      if (!isJsonObject(byTrigger)) continue;
      schema[keyword] = Object.fromEntries(
        Object.entries(byTrigger).map(([key, value]) => [
          toAlias(key),
          Array.isArray(value) ? (value as string[]).map(toAlias) : value,
        ]),
      );
    }
    // An alias may not match the rule that its original key matches.
    if (schema.propertyNames && getDeclaredKeys(schema).some((key) => this.originalKeys.has(key)))
      delete schema.propertyNames;
    const renameValue = (value: unknown): unknown => renameKeys(value, [node], aliases);
    for (const keyword of ["default", "const", "enum", "examples"]) {
      const value = schema[keyword];
      if (value === undefined) continue;
      const isList = (keyword === "enum" || keyword === "examples") && Array.isArray(value);
      schema[keyword] = isList ? value.map(renameValue) : renameValue(value);
    }
  }
}

/** Replaces the schemas `true` and `false`, which the MCP inspector reports as errors, with equivalent objects. */
export function expandBooleanSchemas(schema: SchemaObject): SchemaObject {
  const expand = (value: unknown): unknown => (value === true ? {} : value === false ? { not: {} } : value);
  const copy = mapSubschemas(schema, expandBooleanSchemas);
  for (const [keyword, value] of Object.entries(copy)) {
    const layout = BOOLEAN_KEYWORDS.includes(keyword) ? undefined : getSubschemaLayout(keyword);
    if (layout === undefined) continue;
    if (Array.isArray(value)) copy[keyword] = value.map(expand);
    else if (layout === "map" && isJsonObject(value))
      copy[keyword] = Object.fromEntries(Object.entries(value).map(([name, child]) => [name, expand(child)]));
    else copy[keyword] = expand(value);
  }
  return copy;
}

/** Shortens `name` to `maxLength` characters by replacing its middle with a digest: both ends tell names apart. */
export function shortenName(name: string, maxLength: number): string {
  if (name.length <= maxLength) return name;
  const headLength = Math.floor((maxLength - 10) / 2);
  return `${name.slice(0, headLength)}_${computeDigest(name).slice(-8)}_${name.slice(headLength + 10 - maxLength)}`;
}

function getDeclaredKeys({ properties, required }: SchemaObject): string[] {
  return [...(isJsonObject(properties) ? Object.keys(properties) : []), ...(Array.isArray(required) ? required : [])];
}

function collectKeys(schema: SchemaObject, keys: Set<string>): Set<string> {
  for (const key of getDeclaredKeys(schema)) keys.add(key);
  forEachSubschema(schema, (subschema) => collectKeys(subschema, keys));
  return keys;
}

/** Colliding aliases get a digest and not a counter, so that reordering properties cannot swap their meanings. */
function assignAliases(keys: ReadonlySet<string>): Map<string, string> {
  const aliases = new Map<string, string>();
  const invalidKeys = [...keys].filter((key) => !VALID_KEY.test(key));
  for (const [base, group] of groupBy(invalidKeys, sanitizeKey)) {
    const isUnique = group.length === 1 && base !== "" && !keys.has(base);
    for (const key of group)
      aliases.set(key, shortenName(isUnique ? base : `${base}_${computeDigest(key).slice(-8)}`, MAX_KEY_LENGTH));
  }
  return aliases;
}

function sanitizeKey(key: string): string {
  const words = key.replace(/[<>]=?/g, (operator) => OPERATOR_WORDS[operator] as string).match(/[\w.-]+/g);
  return words?.join("_") ?? "";
}

/** Names the original key, which the API's documentation and error messages use. */
function describeAlias(schema: Schema, key: string): Schema {
  if (schema === false) return schema;
  const keywords = schema === true ? {} : schema;
  const note = `The API calls this ${JSON.stringify(key)}.`;
  return { ...keywords, description: keywords.description ? `${keywords.description}\n\n${note}` : note };
}

/** Applies `newKeys` to the keys of `value` that `nodes` declare under either name. The keys of a map are data. */
function renameKeys(value: unknown, nodes: readonly GraphNode[], newKeys: ReadonlyMap<string, string>): unknown {
  if (nodes.length === 0 || !(Array.isArray(value) || isJsonObject(value))) return value;
  const parts = getApplicableNodes(nodes);
  if (Array.isArray(value)) {
    return value.map((item, index) =>
      renameKeys(
        item,
        parts.flatMap((part) => part.prefixItems[index] ?? part.items ?? []),
        newKeys,
      ),
    );
  }
  const isDeclared = (key: string): boolean =>
    parts.some((part) => part.getProperty(key) !== undefined || part.required.includes(key));
  return Object.fromEntries(
    Object.entries(value).map(([key, propertyValue]) => {
      const newKey = newKeys.get(key) ?? key;
      const declaredKey = [newKey, key].find(isDeclared);
      const propertyNodes = parts.flatMap((part) => {
        const matches = part.matchProperty(declaredKey ?? key, "skip");
        return matches.length > 0 ? matches : (part.additionalProperties ?? []);
      });
      // With both names present, renaming would silently discard one of the values.
      const isRenamed = declaredKey !== undefined && !Object.hasOwn(value, newKey);
      return [isRenamed ? newKey : key, renameKeys(propertyValue, propertyNodes, newKeys)];
    }),
  );
}

interface FlatObject {
  readonly properties: ReadonlyMap<string, Schema>;
  readonly required: string[];
  /** Sentences that state what the removed unions required. */
  readonly notes: readonly string[];
}

const EMPTY_OBJECT: FlatObject = { properties: new Map(), required: [], notes: [] };

/** Merges the properties of `node` with those of its reference, `allOf` operands and union branches. */
function flattenNode(node: GraphNode, cache: Map<GraphNode, FlatObject>, toAlias: (key: string) => string): FlatObject {
  return getOrInsert(cache, node, () => {
    // A cycle of references finds this provisional value.
    cache.set(node, EMPTY_OBJECT);
    const flatten = (operand: GraphNode): FlatObject => flattenNode(operand, cache, toAlias);
    const parts: FlatObject[] = [
      {
        properties: new Map(Array.from(node.properties ?? [], ([key, { source }]) => [key, source])),
        required: [...node.required],
        notes: [],
      },
      ...[node.target ?? [], node.allOf].flat().map(flatten),
      ...node.unions.map(({ branches, isExclusive }) => mergeBranches(branches.map(flatten), isExclusive, toAlias)),
    ];
    return {
      properties: mergeProperties(parts, "allOf"),
      required: [...new Set(parts.flatMap(({ required }) => required))],
      notes: [...new Set(parts.flatMap(({ notes }) => notes))],
    };
  });
}

function mergeBranches(
  branches: readonly FlatObject[],
  isExclusive: boolean,
  toAlias: (key: string) => string,
): FlatObject {
  const required = branches[0]?.required.filter((key) => branches.every((other) => other.required.includes(key))) ?? [];
  const alternatives = new Set(branches.map((branch) => `(${branch.required.map(toAlias).join(", ")})`));
  const note = `Give ${isExclusive ? "exactly" : "at least"} one of these sets of properties: ${[...alternatives].join(", ")}.`;
  return { properties: mergeProperties(branches, "anyOf"), required, notes: alternatives.size > 1 ? [note] : [] };
}

function mergeProperties(parts: readonly FlatObject[], keyword: "allOf" | "anyOf"): Map<string, Schema> {
  const schemasByKey = new Map<string, Schema[]>();
  for (const { properties } of parts) {
    for (const [key, schema] of properties) {
      const schemas = getOrInsert(schemasByKey, key, (): Schema[] => []);
      if (!schemas.some((other) => isJsonEqual(other, schema))) schemas.push(schema);
    }
  }
  return new Map(
    Array.from(schemasByKey, ([key, schemas]) => [
      key,
      schemas.length > 1 ? { [keyword]: schemas } : (schemas[0] as Schema),
    ]),
  );
}
