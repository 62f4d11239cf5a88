import type { Prefixed, ReferenceNode, TypeNode } from "../../../grammar/syntax.js";
import { getOrInsert } from "../../collections.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import type { TypeWithSyntax } from "../../model.js";
import { toPascalCase } from "../../naming.js";
import type { Schema, SchemaObject } from "../../schema/schema.js";
import { createErrorSchema } from "../expansion-budget.js";
import { LazySchema } from "../lazy-schema.js";
import { reportError } from "../report.js";
import type { Scope } from "../scope.js";
import { createArraySchema, lowerArray, lowerTuple } from "./array.js";
import { lowerBounded, lowerPattern } from "./bounds.js";
import { lowerIntersection, lowerLiteral, lowerUnion } from "./composite.js";
import { expandOperator } from "./expanded-operators.js";
import { lowerInstance } from "./generic.js";
import { applyKeywords } from "./keywords.js";
import { lowerShape } from "./object.js";
import { isVoid, resolveTypeName } from "./resolve.js";
import { createShapeFromMembers } from "./shape.js";
import { getOperatorShape } from "./shape-operators.js";

/** Lowers a type's syntax to JSON Schema. The caller may mutate the top level of the result; subschemas are shared. */
export function lowerType(node: TypeNode, scope: Scope): Schema {
  const { expansion } = scope.state;
  expansion.countSchemas();
  if (node.kind === "reference") return lowerReference(node, scope);
  // The parser limits the nesting of one declaration, but not the nesting that generic expansion adds.
  const addsLevel =
    node.kind === "object" || node.kind === "array" || node.kind === "tuple" || scope.bindings !== undefined;
  if (!addsLevel) return lowerNode(node, scope);
  expansion.enterLevel();
  const schema = lowerNode(node, scope);
  expansion.leaveLevel();
  return schema;
}

function lowerNode(node: Exclude<TypeNode, { kind: "reference" }>, scope: Scope): Schema {
  switch (node.kind) {
    case "object":
      return lowerShape(createShapeFromMembers(node.members, scope, node.untyped));
    case "literal":
    case "number":
      return lowerLiteral(node);
    case "union":
      return lowerUnion(node, scope);
    case "intersection":
      return lowerIntersection(node, scope);
    case "array":
      return lowerArray(node, scope);
    case "tuple":
      return lowerTuple(node, scope);
    case "bounded":
      return lowerBounded(node, scope);
    case "pattern":
      return lowerPattern(node, scope);
    case "annotated":
      return applyKeywords(node.type === undefined ? {} : lowerType(node.type, scope), node.keywords, scope);
    case "described":
      return setDescription(lowerType(node.type, scope), node.doc);
    case "indexed":
    case "keyof":
      return lowerExpansion(node, scope);
    case "range":
      reportError(scope, node, createMessage("misplaced", "A range", "in brackets after a type, as in `int(1..100)`"));
      return createErrorSchema();
    default:
      return createErrorSchema();
  }
}

/** Converts a boolean schema to the equivalent object, so that keywords can be added to it. */
export function toSchemaObject(schema: Schema): SchemaObject {
  return schema === true ? {} : schema === false ? { not: {} } : schema;
}

function setDescription(schema: Schema, doc: string | undefined): Schema {
  if (doc === undefined) return schema;
  const described = toSchemaObject(schema);
  described.description = doc;
  return described;
}

/** Applies the doc comment and the keywords that precede a property or a declaration. */
export function applyPrefix(schema: Schema, { doc, keywords }: Prefixed, scope: Scope): Schema {
  return keywords.length === 0
    ? setDescription(schema, doc)
    : applyKeywords(setDescription(schema, doc), keywords, scope);
}

/** Lowers the type of an output, an error or a dry run, where `void` is allowed. */
export function lowerTypeOrVoid(syntax: TypeNode, scope: Scope): TypeWithSyntax {
  if (isVoid(syntax)) return { schema: undefined, syntax };
  return {
    schema: scope.state.expansion.runWithinLimits(scope, syntax, () => lowerType(syntax, scope)) ?? createErrorSchema(),
    syntax,
  };
}

function lowerReference(node: ReferenceNode, scope: Scope): Schema {
  const resolved = resolveTypeName(node, scope);
  switch (resolved?.kind) {
    case "built-in":
      return typeof resolved.schema === "boolean" ? resolved.schema : { ...resolved.schema };
    case "named":
      return { $ref: resolved.declared.reference };
    case "parameter":
      return resolved.binding.type.getCopy();
    case "generic":
      return lowerInstance(resolved.declared, node, scope);
    case "operator": {
      scope.state.expansion.enterLevel();
      const schema = lowerOperator(node, resolved.name, resolved.args, scope);
      scope.state.expansion.leaveLevel();
      return schema;
    }
    default:
      // Lower the arguments anyway, to report their own errors.
      for (const arg of node.args?.items ?? []) if (arg.kind !== "range") lowerType(arg, scope);
      return createErrorSchema();
  }
}

/** A result that contains the same operator again becomes a generated named type. */
function lowerExpansion(node: TypeNode, scope: Scope): Schema {
  if (scope.bindings !== undefined) return lowerOperatorResult(node, scope);
  const { operatorResults, nearestName = "Type" } = scope.state;
  const getName = (): string => `${toPascalCase(nearestName)}Part`;
  return getOrInsert(
    operatorResults,
    node,
    () => new LazySchema(scope, node, getName, () => lowerOperatorResult(node, scope)),
  ).getCopy();
}

function lowerOperatorResult(node: TypeNode, scope: Scope): Schema {
  const expanded = expandOperator({ node, scope });
  if (expanded === undefined) return createErrorSchema();
  scope.state.expansion.enterLevel();
  const schema = lowerType(expanded.node, expanded.scope);
  scope.state.expansion.leaveLevel();
  return schema;
}

function lowerOperator(node: ReferenceNode, name: string, args: readonly TypeNode[], scope: Scope): Schema {
  if (name === "OneOf") return { oneOf: args.map((arg) => lowerType(arg, scope)) };
  if (name !== "Array") {
    const shape = getOperatorShape(name, args, scope);
    return shape === undefined ? lowerExpansion(node, scope) : lowerShape(shape);
  }
  const [item, range] = args as [TypeNode, TypeNode?];
  if (range === undefined || range.kind === "range") return createArraySchema(lowerType(item, scope), range, scope);
  reportError(
    scope,
    range,
    createMessage("misplaced", "A range such as `1..100`", "here, as the second argument of `Array`"),
  );
  return createArraySchema(lowerType(item, scope), undefined, scope);
}
