import type { IndexedNode, KeyOfNode, Keyword, ReferenceNode, TypeNode } from "../../../grammar/syntax.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import { findIndexType, type ObjectShape } from "../object-shape.js";
import { reportError } from "../report.js";
import type { Scope, ScopedType } from "../scope.js";
import { AssignabilityChecker } from "./assignability.js";
import {
  createUnresolvedType,
  filterBranches,
  findItemTypes,
  type ItemTypes,
  listBranches,
  memoizeSubstitution,
  TypeBuilder,
  unwrapType,
} from "./branches.js";
import { reportSquareBrackets } from "./foreign-syntax.js";
import { getPropertyType } from "./property-type.js";
import { getBuiltInName, resolveTypeName } from "./resolve.js";
import { getObjectShape, requireShape } from "./shape.js";
import { readPropertyNames, reportUnknownProperty, SHAPE_OPERATORS } from "./shape-operators.js";

/**
 * Rewrites `T["key"]`, `keyof T`, `Exclude`, `Extract`, `NonNullable`, or a shape operator over a union, to the type
 * that it stands for. Returns undefined for any other type.
 */
export function expandOperator(type: ScopedType): ScopedType | undefined {
  const { node, scope } = type;
  if (node.kind !== "indexed" && node.kind !== "keyof" && (node.kind !== "reference" || node.args === undefined))
    return undefined;
  const { state } = scope;
  const builder = new TypeBuilder(scope, node);
  const expand = selectExpansion(node, scope, builder);
  if (expand === undefined) return undefined;
  state.expandedOperatorCount++;
  return memoizeSubstitution(type, () => {
    state.expansion.enterLevel();
    const result = expand();
    state.expansion.leaveLevel();
    return result === undefined ? createUnresolvedType(type) : builder.finish(result);
  });
}

/** An expansion returns undefined after an error, or if an operand is a type parameter. */
function selectExpansion(
  node: IndexedNode | KeyOfNode | ReferenceNode,
  scope: Scope,
  builder: TypeBuilder,
): (() => TypeNode | undefined) | undefined {
  if (node.kind === "indexed") return () => expandIndexedAccess(node, scope, builder);
  if (node.kind === "keyof") return () => expandKeyOf(node, scope, builder);
  const resolved = resolveTypeName(node, scope);
  if (resolved?.kind !== "operator") return undefined;
  const { name, args } = resolved;
  const [first, second] = args as [TypeNode, TypeNode | undefined];
  if (SHAPE_OPERATORS.has(name))
    return getObjectShape(first, scope) ? undefined : () => distributeOperator(name, first, second, scope, builder);
  if (name !== "Exclude" && name !== "Extract" && name !== "NonNullable") return undefined;
  const filter: ScopedType = {
    node: second ?? { kind: "literal", value: null, start: node.start, end: node.end },
    scope,
  };
  return () => {
    const source = { node: first, scope };
    if (listBranches(source) === undefined || listBranches(filter) === undefined) return undefined;
    const checker = new AssignabilityChecker();
    const result = filterBranches(source, (branch) => checker.isAssignable(branch, filter) === (name === "Extract"));
    if (checker.isUnresolved) return undefined;
    if (result !== undefined) return builder.embed(result);
    return reportError(scope, node, createMessage("unsatisfiable", `\`${name}\` leaves no branch`));
  };
}

/** Returns the shape of each branch of `node`, or undefined if one is unknown. */
function listShapes(node: TypeNode, scope: Scope, construct: string): ObjectShape[] | undefined {
  const shapes = listBranches({ node, scope })?.map((branch) => getObjectShape(branch.node, branch.scope));
  if (shapes?.includes(undefined)) return reportError(scope, node, createMessage("not-an-object", construct));
  return shapes?.some((shape) => shape?.incomplete) ? undefined : (shapes as ObjectShape[] | undefined);
}

/** `Omit` declares the properties that it removes from an open object as `never`. */
function hasProperty({ members }: ObjectShape, name: string): boolean {
  const property = members.get(name);
  return (
    property !== undefined && (property.node.type && getBuiltInName(property.node.type, property.scope)) !== "never"
  );
}

function expandKeyOf(node: KeyOfNode, scope: Scope, builder: TypeBuilder): TypeNode | undefined {
  const shapes = listShapes(node.type, scope, "`keyof`");
  if (shapes === undefined) return undefined;
  const [first, ...others] = shapes.filter(({ additionalProperties }) => typeof additionalProperties !== "function");
  if (first === undefined) return builder.createReference("string");
  const names = [...first.members.keys()].filter((name) =>
    [first, ...others].every((shape) => hasProperty(shape, name)),
  );
  return builder.createUnion(names.map((name) => builder.createLiteral(name)));
}

function expandIndexedAccess(node: IndexedNode, scope: Scope, builder: TypeBuilder): TypeNode | undefined {
  const types = reportSquareBrackets(node, scope) ? undefined : listIndexedTypes(node, scope);
  if (types === undefined) return undefined;
  const getKey = (item: ScopedType): unknown =>
    item.node.kind === "reference" && !item.node.args && !item.scope.bindings
      ? `${item.node.quoted}:${item.node.name}`
      : item;
  const distinct = new Map(types.map((item) => [getKey(item), item]));
  // A part of a write-only value is write-only too.
  const container = { node: node.type, scope };
  const keywords: Keyword[] = [];
  for (const part of [container, ...(listBranches(container) ?? [])]) unwrapType(part, keywords);
  return builder.annotate(
    builder.createUnion([...distinct.values()].map((item) => builder.embed(item))),
    keywords.filter(({ name }) => name.text === "writeOnly").slice(0, 1),
  );
}

/** Returns the type that each key selects in each branch. */
function listIndexedTypes({ type, key }: IndexedNode, scope: Scope): ScopedType[] | undefined {
  const keyName = getBuiltInName(unwrapType({ node: key, scope }).node, scope);
  if (keyName === "number") {
    const arrays = listBranches({ node: type, scope })?.map(findItemTypes);
    if (!arrays?.includes(undefined))
      return (arrays as ItemTypes[] | undefined)?.flatMap(({ prefix, rest }) => (rest ? [...prefix, rest] : prefix));
    const expected = "a property name in quotes, since the type is not an array";
    return reportError(scope, key, createMessage("invalid-key", expected));
  }
  const shapes = listShapes(type, scope, "A property lookup");
  const indexTypes = keyName === "string" ? shapes?.map(findIndexType) : [undefined];
  if (!indexTypes?.includes(undefined)) return indexTypes as ScopedType[] | undefined;
  const names = readPropertyNames(key, scope);
  if (shapes === undefined || names === undefined) return undefined;
  const types: ScopedType[] = [];
  for (const shape of shapes) {
    for (const name of names) {
      const property = shape.members.get(name);
      const propertyType = property === undefined ? findIndexType(shape) : getPropertyType(property);
      if (propertyType === undefined) return reportUnknownProperty(name, key, shape.members.keys(), scope);
      types.push(propertyType);
    }
  }
  return types;
}

/** Applies `Partial`, `Required`, `Pick` or `Omit` to each object in a union. A key must be in at least one of them. */
function distributeOperator(
  name: string,
  source: TypeNode,
  keys: TypeNode | undefined,
  scope: Scope,
  builder: TypeBuilder,
): TypeNode | undefined {
  const branches = listBranches({ node: source, scope });
  const names = keys === undefined ? [] : readPropertyNames(keys, scope);
  if (branches === undefined || names === undefined) return undefined;
  const shapes = branches.map((branch) => getObjectShape(branch.node, branch.scope));
  const isNull = ({ node }: ScopedType): boolean => node.kind === "literal" && node.value === null;
  if (
    shapes.every((shape) => !shape) ||
    branches.some((branch, index) => !shapes[index] && !isNull(unwrapType(branch)))
  ) {
    requireShape(source, scope, `\`${name}\``);
    return undefined;
  }
  const declaredNames = new Set(shapes.flatMap((shape) => [...(shape?.members.keys() ?? [])]));
  const unknownName = names.find((key) => !declaredNames.has(key));
  if (keys !== undefined && unknownName !== undefined)
    return shapes.some((shape) => shape?.incomplete)
      ? undefined
      : reportUnknownProperty(unknownName, keys, declaredNames, scope);
  return builder.createUnion(
    branches.map((branch, index): TypeNode => {
      const [operand, shape] = [builder.embed(branch), shapes[index]];
      if (shape === undefined) return operand;
      if (keys === undefined) return builder.createReference(name, [operand]);
      const ownKeys = names.filter((key) => shape.members.has(key)).map((key) => builder.createLiteral(key));
      if (ownKeys.length > 0) return builder.createReference(name, [operand, builder.createUnion(ownKeys)]);
      const span = { start: source.start, end: source.end };
      const members = { items: [], multiline: false, incomplete: false, ...span };
      return name === "Omit" ? operand : { kind: "object", untyped: false, members, ...span };
    }),
  );
}
