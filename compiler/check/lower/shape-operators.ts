import type { PropertyMember, TypeNode } from "../../../grammar/syntax.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import { createSuggestionFixes } from "../../diagnostics/fixes.js";
import { TypeGraph } from "../../graph/type-graph.js";
import { KINDS } from "../../schema/kinds.js";
import type { ObjectShape, ShapeProperty } from "../object-shape.js";
import { reportError } from "../report.js";
import type { Scope } from "../scope.js";
import { resolveAliases } from "./bounds.js";
import { createLazyDefinitions } from "./named.js";
import { shareProperties } from "./object.js";
import { getBuiltInName } from "./resolve.js";
import { createEmptyShape, createIncompleteShape, createShapeProperty, getObjectShape } from "./shape.js";
import { lowerType, toSchemaObject } from "./type.js";

export const SHAPE_OPERATORS: ReadonlySet<string> = new Set(["Partial", "Required", "Pick", "Omit"]);

/**
 * Returns the shape of `Record`, or of one of `SHAPE_OPERATORS` over an object type, and otherwise undefined. The
 * argument count is already checked.
 */
export function getOperatorShape(name: string, args: readonly TypeNode[], scope: Scope): ObjectShape | undefined {
  const [first, second] = args as [TypeNode, TypeNode];
  if (name === "Record") return createRecordShape(first, second, scope);
  const source = SHAPE_OPERATORS.has(name) ? getObjectShape(first, scope) : undefined;
  if (source === undefined) return undefined;
  if (name === "Pick" || name === "Omit") return selectProperties(source, second, name === "Pick", scope);
  const members = new Map<string, ShapeProperty>();
  for (const [key, property] of source.members)
    members.set(key, { ...property, isRequired: name === "Required", dropsDefault: true });
  return { ...source, members };
}

/**
 * Evaluates `Pick<source, keys>` if `isPick`, and otherwise `Omit<source, keys>`. Reports each key that `source` lacks.
 */
function selectProperties(source: ObjectShape, keys: TypeNode, isPick: boolean, scope: Scope): ObjectShape {
  const names = readPropertyNames(keys, scope);
  if (names === undefined) return createIncompleteShape();
  const selected = new Set(names);
  for (const name of names)
    if (!source.members.has(name) && !source.incomplete)
      reportUnknownProperty(name, keys, source.members.keys(), scope);
  if (isPick)
    return {
      ...source,
      members: pickProperties(source, selected),
      additionalProperties: "closed",
      propertyNames: undefined,
    };
  scope.state.expansion.addCost({ size: source.members.size, height: 0 });
  const members = new Map([...source.members].filter(([name]) => !selected.has(name)));
  // An open object would accept the omitted properties, so they are declared as `never`.
  const never: TypeNode = {
    kind: "reference",
    name: "never",
    quoted: false,
    args: undefined,
    start: keys.start,
    end: keys.end,
  };
  if (source.additionalProperties !== "closed")
    for (const name of names) members.set(name, synthesizeProperty(name, never, true, scope));
  return { ...source, members };
}

/** Returns the names in a key type such as `"a" | "b"`. Returns undefined if they are unknown, or after an error. */
export function readPropertyNames(keys: TypeNode, scope: Scope): string[] | undefined {
  const names = getLiteralKeys(keys, scope);
  if (names === undefined)
    reportError(scope, keys, createMessage("invalid-key", "a property name in quotes, or a union of them"));
  return Array.isArray(names) ? names : undefined;
}

export function reportUnknownProperty(
  name: string,
  keys: TypeNode,
  declaredNames: Iterable<string>,
  scope: Scope,
): undefined {
  const keyNode = (keys.kind === "union" ? keys.operands : [keys]).find(
    (key) => key.kind === "literal" && key.value === name,
  );
  const suggestion = keyNode && scope.state.suggestName(name, () => declaredNames);
  return reportError(scope, keyNode ?? keys, createMessage("unknown-member", name), {
    fixes: createSuggestionFixes(keyNode ?? keys, suggestion && JSON.stringify(suggestion)),
  });
}

const propertyIndexCache = new WeakMap<ObjectShape, ReadonlyMap<string, number>>();

/** Returns the named properties in the order of `source`, without scanning all of it for each `Pick`. */
function pickProperties(source: ObjectShape, names: ReadonlySet<string>): ObjectShape["members"] {
  const order =
    propertyIndexCache.get(source) ?? new Map([...source.members.keys()].map((name, index) => [name, index]));
  propertyIndexCache.set(source, order);
  const declaredNames = [...names].filter((name) => order.has(name));
  declaredNames.sort((a, b) => (order.get(a) as number) - (order.get(b) as number));
  return new Map(declaredNames.map((name) => [name, source.members.get(name) as ShapeProperty]));
}

function createRecordShape(keys: TypeNode, values: TypeNode, scope: Scope): ObjectShape {
  const shape = createEmptyShape(() => lowerType(values, scope));
  shape.indexType = { node: values, scope };
  if (getBuiltInName(keys, scope) === "string") return shape;
  const names = getLiteralKeys(keys, scope);
  if (names === "unresolved") return { ...shape, incomplete: true };
  if (names === undefined) {
    const kinds = new TypeGraph(createLazyDefinitions(scope.state)).getNode(lowerType(keys, scope)).getPossibleKinds();
    if ((kinds & KINDS.string) === 0)
      reportError(scope, keys, createMessage("invalid-key", "a string type, because JSON property names are strings"));
    return { ...shape, propertyNames: () => lowerType(keys, scope) };
  }
  shape.additionalProperties = "closed";
  for (const name of names) shape.members.set(name, synthesizeProperty(name, values, false, scope));
  shareProperties(shape, "Record");
  return shape;
}

/**
 * Returns the strings of a literal type or union, `"unresolved"` for a type parameter or an error, and otherwise
 * undefined.
 */
function getLiteralKeys(keys: TypeNode, scope: Scope): string[] | "unresolved" | undefined {
  const schema = resolveAliases(toSchemaObject(lowerType(keys, scope)), scope);
  if (schema.$bsig?.typeParameter !== undefined) scope.state.needsArguments = true;
  if (schema.$bsig?.typeParameter !== undefined || schema.$bsig?.hasError) return "unresolved";
  const branches = Array.isArray(schema.anyOf)
    ? schema.anyOf.map((branch) => resolveAliases(toSchemaObject(branch), scope))
    : [schema];
  const values = branches.flatMap((branch) => (Array.isArray(branch.enum) ? branch.enum : [branch.const]));
  return values.every((value) => typeof value === "string") ? values : undefined;
}

function synthesizeProperty(text: string, type: TypeNode, optional: boolean, scope: Scope): ShapeProperty {
  const span = { start: type.start, end: type.end };
  const name = { text, quoted: true, ...span };
  const node: PropertyMember = {
    kind: "property",
    doc: undefined,
    keywords: [],
    name,
    optional,
    type,
    default: undefined,
    ...span,
  };
  return createShapeProperty(node, scope);
}

/** Merges the shapes of `A & B`. Returns undefined if an operand is not an object type. */
export function intersectShapes(operands: readonly (ObjectShape | undefined)[]): ObjectShape | undefined {
  const shape = createEmptyShape("open");
  for (const operand of operands) {
    if (operand === undefined) return undefined;
    shape.incomplete ||= operand.incomplete;
    if (shape.additionalProperties !== "closed" && operand.additionalProperties !== "open") {
      shape.additionalProperties = operand.additionalProperties;
      shape.indexType = operand.indexType;
    }
    for (const [name, property] of operand.members) {
      const previous = shape.members.get(name);
      const isNew = previous === undefined || previous.node === property.node;
      const isRequired = property.isRequired || previous?.isRequired === true;
      shape.members.set(name, { ...(isNew ? property : intersectProperties(property, previous)), isRequired });
    }
  }
  return shape;
}

function intersectProperties(property: ShapeProperty, other: ShapeProperty): ShapeProperty {
  return {
    ...property,
    intersectedWith:
      property.intersectedWith === undefined ? other : intersectProperties(property.intersectedWith, other),
  };
}
