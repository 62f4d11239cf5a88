import type { Schema, SchemaObject } from "../contract.js";
import { extractAssertions, isCount } from "./assertions.js";
import { hasOwn, isObject } from "./json.js";
import { createPredicateNode, FALSE_NODE, type NodeCondition, SchemaNode, TRUE_NODE } from "./node.js";
import { parseSchemaPattern } from "./patterns.js";
import {
  isSchema,
  locateSubschema,
  ReferenceResolver,
  type ReferenceTargets,
  type SchemaLocation,
} from "./references.js";

/** The outermost dynamic anchor of each name on the path to a schema. `$recursiveAnchor` has the empty name. */
class DynamicScope {
  readonly nodes = new Map<string, Map<Schema, SchemaNode>>();
  private readonly inner = new Map<Schema, DynamicScope>();
  readonly anchors: ReadonlyMap<string, SchemaLocation>;

  constructor(anchors: ReadonlyMap<string, SchemaLocation>) {
    this.anchors = anchors;
  }

  withAnchor(name: string, anchor: SchemaLocation): DynamicScope {
    if (this.anchors.has(name)) return this;
    const scope = this.inner.get(anchor.schema) ?? new DynamicScope(new Map(this.anchors).set(name, anchor));
    this.inner.set(anchor.schema, scope);
    return scope;
  }
}

/** Converts schemas to `SchemaNode`s. It reads only the schemas that are referenced, and each only once. */
export class SchemaNodeGraph {
  private readonly references: ReferenceResolver;
  private readonly rootScope = new DynamicScope(new Map());
  /** A work list, since a chain of references can be deeper than the call stack. */
  private readonly pending: [SchemaNode, SchemaLocation, DynamicScope][] = [];

  constructor(definitions: ReferenceTargets) {
    this.references = new ReferenceResolver(definitions);
  }

  getNode(schema: Schema): SchemaNode {
    const node = this.getOrCreateNode(this.references.enter(schema), this.rootScope);
    for (let next = this.pending.pop(); next !== undefined; next = this.pending.pop()) this.populateNode(...next);
    return node;
  }

  private getOrCreateNode(location: SchemaLocation, outer: DynamicScope, from?: SchemaLocation): SchemaNode {
    const { schema, base } = location;
    if (typeof schema === "boolean") return schema ? TRUE_NODE : FALSE_NODE;
    let scope = schema.$recursiveAnchor === true ? outer.withAnchor("", location) : outer;
    if (from === undefined ? "$id" in schema : from.base !== base) {
      for (const [name, anchor] of this.references.getDynamicAnchors(base)) scope = scope.withAnchor(name, anchor);
    }
    const nodes = scope.nodes.get(base) ?? new Map<Schema, SchemaNode>();
    const cached = nodes.get(schema);
    if (cached !== undefined) return Object.assign(cached, { shared: true });

    const node = new SchemaNode(schema);
    scope.nodes.set(base, nodes.set(schema, node));
    this.pending.push([node, location, scope]);
    return node;
  }

  private populateNode(node: SchemaNode, location: SchemaLocation, scope: DynamicScope): void {
    const schema = node.source;
    const toNode = (value: unknown): SchemaNode | undefined =>
      isSchema(value) ? this.getOrCreateNode(locateSubschema(location, value), scope, location) : undefined;
    const toNodes = (value: unknown): SchemaNode[] =>
      Array.isArray(value) ? value.map((item) => toNode(item) ?? TRUE_NODE) : [];

    node.assertions = extractAssertions(schema);
    readObjectKeywords(node, toNode);

    node.prefixItems = toNodes(schema.prefixItems);
    node.items = toNode(schema.items);
    node.unevaluatedItems = toNode(schema.unevaluatedItems);
    const contained = toNode(schema.contains);
    const { minContains: min, maxContains: max } = schema;
    node.contains = contained && { node: contained, min: isCount(min) ? min : 1, max: isCount(max) ? max : Infinity };

    node.allOf = [...this.getReferencedNodes(schema, location, scope), ...toNodes(schema.allOf)];
    node.unions = [
      { branches: toNodes(schema.anyOf), exclusive: false },
      { branches: toNodes(schema.oneOf), exclusive: true },
    ].filter(({ branches }) => branches.length > 0);
    node.conditions = readConditions(schema, toNode);
    node.not = toNode(schema.not);
  }

  private getReferencedNodes(schema: SchemaObject, from: SchemaLocation, scope: DynamicScope): SchemaNode[] {
    return (["$ref", "$dynamicRef", "$recursiveRef"] as const).flatMap((keyword) => {
      const reference = schema[keyword];
      if (typeof reference !== "string") return [];
      const target = this.resolveTarget(keyword, reference, from, scope);
      if (target !== undefined) return Object.assign(this.getOrCreateNode(target, scope, from), { shared: true });
      // An unresolved reference throws only when a value is validated against it.
      return createPredicateNode(() => {
        throw new Error(`The schema refers to ${JSON.stringify(reference)}, which is not among its definitions.`);
      });
    });
  }

  private resolveTarget(
    keyword: string,
    reference: string,
    from: SchemaLocation,
    scope: DynamicScope,
  ): SchemaLocation | undefined {
    const recursive = keyword === "$recursiveRef" && reference === "#";
    const target = recursive ? (from.enclosing ?? from) : this.references.resolve(reference, from);
    if (keyword === "$ref" || typeof target?.schema !== "object") return target;
    if (recursive) return target.schema.$recursiveAnchor === true ? (scope.anchors.get("") ?? target) : target;
    const name = reference.split("#")[1] ?? "";
    if (target.schema.$dynamicAnchor !== name) return target;
    return this.references.getDynamicAnchors().get(name) ?? scope.anchors.get(name) ?? target;
  }
}

type SubschemaReader = (schema: unknown) => SchemaNode | undefined;

function getEntries(value: unknown): [string, unknown][] {
  return isObject(value) ? Object.entries(value) : [];
}

function readObjectKeywords(node: SchemaNode, read: SubschemaReader): void {
  const schema = node.source;
  if (isObject(schema.properties)) {
    node.properties = new Map(
      getEntries(schema.properties).map(([name, property]) => [name, read(property) ?? TRUE_NODE]),
    );
  }
  node.patterns = getEntries(schema.patternProperties).flatMap(([source, property]) => {
    const pattern = parseSchemaPattern(source);
    return pattern === undefined ? [] : [[pattern, read(property) ?? TRUE_NODE] as const];
  });
  node.additionalProperties = read(schema.additionalProperties);
  node.unevaluatedProperties = read(schema.unevaluatedProperties);
  node.propertyNames = read(schema.propertyNames);
  if (Array.isArray(schema.required)) node.required = schema.required.filter((name) => typeof name === "string");
}

function readConditions(schema: SchemaObject, read: SubschemaReader): NodeCondition[] {
  const dependencies = [schema.dependencies, schema.dependentRequired, schema.dependentSchemas].flatMap(getEntries);
  const conditions = dependencies.map(
    ([trigger, dependency]): NodeCondition => ({
      test: createPredicateNode((value) => isObject(value) && hasOwn(value, trigger)),
      met: read(Array.isArray(dependency) ? { required: dependency } : dependency) ?? TRUE_NODE,
      unmet: TRUE_NODE,
      trigger,
    }),
  );
  const test = read(schema.if);
  if (test) conditions.push({ test, met: read(schema.then) ?? TRUE_NODE, unmet: read(schema.else) ?? TRUE_NODE });
  return conditions;
}
