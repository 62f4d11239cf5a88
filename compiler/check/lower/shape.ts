import type { List, Member, Prefixed, PropertyMember, ReferenceNode, TypeNode } from "../../../grammar/syntax.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import { UNION_OPERATORS } from "../built-ins.js";
import type { DeclaredType } from "../checker-state.js";
import type { ObjectShape, ShapeProperty } from "../object-shape.js";
import { createDuplicateHints, reportError } from "../report.js";
import type { Scope } from "../scope.js";
import { getPendingBaseTypes } from "./base-types.js";
import { TypeBuilder } from "./branches.js";
import { expandOperator } from "./expanded-operators.js";
import { bindArguments, lowerGeneric } from "./generic.js";
import { shareProperties } from "./object.js";
import { getBuiltInName, resolveTypeName } from "./resolve.js";
import { getOperatorShape, intersectShapes } from "./shape-operators.js";
import { applyPrefix, lowerType } from "./type.js";

export function createEmptyShape(
  additionalProperties: ObjectShape["additionalProperties"],
  untyped = false,
): ObjectShape {
  return { members: new Map(), additionalProperties, untyped, incomplete: false };
}

export function createShapeProperty(node: PropertyMember, scope: Scope): ShapeProperty {
  const isRequired = !node.optional && node.default === undefined;
  return { node, scope, isRequired, dropsDefault: false, shared: undefined, intersectedWith: undefined };
}

/** Builds the shape of an object type or a parameter list, applying spreads and reporting duplicates. */
export function createShapeFromMembers(
  { items, incomplete }: List<Member>,
  scope: Scope,
  untyped = false,
): ObjectShape {
  const shape = createEmptyShape("closed", untyped);
  shape.incomplete = incomplete;
  const explicitProperties = items.some(({ kind }) => kind === "spread")
    ? new Map<string, ShapeProperty>()
    : shape.members;
  let additionalPropertiesMember: Prefixed | undefined;
  for (const member of items) {
    if (member.kind === "property") {
      const { name } = member;
      const first = explicitProperties.get(name.text);
      if (first !== undefined)
        reportError(
          scope,
          name,
          createMessage("duplicate", "property", name.text),
          createDuplicateHints(scope, first.node.name),
        );
      const added = first ?? createShapeProperty(member, scope);
      shape.members.set(name.text, added);
      if (explicitProperties !== shape.members) explicitProperties.set(name.text, added);
    } else if (member.kind === "spread" && member.type !== undefined) {
      applySpread(shape, member.type, explicitProperties, scope);
    } else {
      if (additionalPropertiesMember !== undefined)
        reportError(
          scope,
          member,
          createMessage("duplicate", "rule for additional properties", "..."),
          createDuplicateHints(scope, additionalPropertiesMember),
        );
      additionalPropertiesMember = member;
      if (member.kind === "index" && getBuiltInName(member.key, scope) !== "string" && member.key.kind !== "missing") {
        const help = "To restrict the names, use `Record<K, T>` or `@patternProperties`.";
        reportError(scope, member.key, createMessage("invalid-key", "`string`"), { help });
      }
      shape.additionalProperties =
        member.kind === "index" ? () => applyPrefix(lowerType(member.type, scope), member, scope) : "open";
      if (member.kind === "index")
        shape.indexType = { node: new TypeBuilder(scope, member).annotate(member.type, member.keywords), scope };
    }
    const [keyword] = member.kind === "spread" ? member.keywords : [];
    if (keyword !== undefined)
      reportError(scope, keyword, createMessage("misplaced", "A keyword", "before a named property, not before `...`"));
  }
  return shape;
}

function applySpread(
  shape: ObjectShape,
  source: TypeNode,
  explicitProperties: ReadonlyMap<string, ShapeProperty>,
  scope: Scope,
): void {
  const spread = requireShape(source, scope, "A spread");
  shape.incomplete ||= spread.incomplete;
  scope.state.expansion.addCost({ size: spread.members.size, height: 0 });
  for (const [name, member] of spread.members) {
    const overwritten = explicitProperties.get(name)?.node.name;
    const help = "To override a property of a spread, write it after the spread.";
    if (overwritten)
      reportError(scope, source, createMessage("duplicate", "property", name), {
        ...createDuplicateHints(scope, overwritten),
        help,
      });
    else shape.members.set(name, member);
  }
}

/** Returns the placeholder for a shape that is unknown because of an error or a type parameter. */
export function createIncompleteShape(): ObjectShape {
  return { ...createEmptyShape("open"), incomplete: true };
}

/**
 * Returns the shape of `node`, or reports that `construct` requires an object type. The result is shared: do not mutate
 * it.
 */
export function requireShape(node: TypeNode, scope: Scope, construct: string): ObjectShape {
  return (
    getObjectShape(node, scope) ??
    reportError(scope, node, createMessage("not-an-object", construct)) ??
    createIncompleteShape()
  );
}

/** Returns the shape of a type, or undefined if it is not an object type. */
export function getObjectShape(node: TypeNode, scope: Scope): ObjectShape | undefined {
  switch (node.kind) {
    case "object":
      return createShapeFromMembers(node.members, scope, node.untyped);
    case "annotated":
    case "described":
      return node.type && getObjectShape(node.type, scope);
    case "intersection":
      return intersectShapes(node.operands.map((operand) => getObjectShape(operand, scope)));
    case "indexed":
    case "keyof":
      return getExpandedShape(node, scope);
    case "reference":
      return getReferenceShape(node, scope);
    default:
      return node.kind === "missing" ? createIncompleteShape() : undefined;
  }
}

function getExpandedShape(node: TypeNode, scope: Scope): ObjectShape | undefined {
  const expanded = expandOperator({ node, scope });
  scope.state.expansion.enterLevel();
  const shape = expanded && getObjectShape(expanded.node, expanded.scope);
  scope.state.expansion.leaveLevel();
  return shape;
}

function getReferenceShape(node: ReferenceNode, scope: Scope): ObjectShape | undefined {
  const resolved = resolveTypeName(node, scope);
  switch (resolved?.kind) {
    case "built-in":
      return resolved.name === "object" ? createEmptyShape("open") : undefined;
    case "operator":
      return UNION_OPERATORS.has(resolved.name)
        ? getExpandedShape(node, scope)
        : getOperatorShape(resolved.name, resolved.args, scope);
    case "named":
      return getDeclaredShape(resolved.declared, resolved.declared, resolved.declared.scope);
    case "generic": {
      lowerGeneric(resolved.declared);
      const instance = bindArguments(resolved.declared, node, scope);
      return getDeclaredShape(instance.key, resolved.declared, instance.scope);
    }
    case "parameter": {
      const { argument } = resolved.binding;
      if (argument !== undefined) return getObjectShape(argument.node, argument.scope);
      scope.state.needsArguments = true;
      return createIncompleteShape();
    }
    default:
      return createIncompleteShape();
  }
}

function getDeclaredShape(key: DeclaredType | string, declared: DeclaredType, scope: Scope): ObjectShape | undefined {
  const { shapes, expansion, shapeCycles } = scope.state;
  scope.state.bodyReadCount++;
  const cached = shapes.get(key);
  if (cached === null) shapeCycles.add(declared);
  if (shapes.has(key)) return cached === null ? createIncompleteShape() : cached;
  shapes.set(key, null);
  try {
    expansion.enterLevel();
    if (key === declared) {
      for (const base of getPendingBaseTypes(declared, (type) => shapes.has(type)))
        if (!shapes.has(base)) getDeclaredShape(base, base, base.scope);
    }
    const shape = getObjectShape(declared.syntax.type, scope);
    expansion.leaveLevel();
    if (shape !== undefined) shareProperties(shape, declared.syntax.name.text);
    shapes.set(key, shape);
    return shape;
  } catch (error) {
    // An expansion limit is reported once, not again at each type that is based on this one.
    shapes.set(key, createIncompleteShape());
    throw error;
  }
}
