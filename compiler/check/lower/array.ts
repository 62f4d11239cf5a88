import type { ArrayNode, RangeNode, TupleNode, TypeNode } from "../../../grammar/syntax.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import { createReplaceFix } from "../../diagnostics/fixes.js";
import { countKeywords } from "../../schema/metadata.js";
import type { Schema, SchemaObject } from "../../schema/schema.js";
import { singularize } from "../../text.js";
import { createErrorSchema } from "../expansion-budget.js";
import { reportDiagnostic, reportError } from "../report.js";
import { getSourceText, type Scope } from "../scope.js";
import { applyRange, resolveAliases } from "./bounds.js";
import { getBuiltInName } from "./resolve.js";
import { lowerType } from "./type.js";

export function createArraySchema(items: Schema, range: RangeNode | undefined, scope: Scope): SchemaObject {
  const schema: SchemaObject = { type: "array", items };
  return range === undefined ? schema : applyRange(schema, range, "items", scope);
}

/**
 * Lowers `T[]` and `T[1..5]`. After `string` the range is a length; after a numeric type it is ambiguous, and an error.
 */
export function lowerArray(node: ArrayNode, scope: Scope): Schema {
  const { type, range } = node;
  const items = lowerType(type, scope);
  const name = range === undefined ? undefined : getBuiltInName(type, scope);
  if (range === undefined || !hasAmbiguousRange(name)) return createArraySchema(items, range, scope);

  const isPlural = range.min === undefined && isPluralName(scope.state.nearestName);
  if (name !== "string" || range.min !== undefined || isPlural) {
    const bounds = getSourceText(scope, range);
    const interpretations =
      name === "string" ? "a length or as a list; it is a length" : "a bounded number or as a list";
    const fixes = [`${name}(${bounds})`, `Array<${name}, ${bounds}>`].map((text) => createReplaceFix(node, text));
    reportDiagnostic(
      name === "string" ? "warning" : "error",
      scope,
      node,
      createMessage("ambiguous-range", getSourceText(scope, node), interpretations),
      {
        fixes,
      },
    );
  }
  return name === "string" ? applyRange(items as SchemaObject, range, "length", scope) : createErrorSchema();
}

/** Whether `name[1..5]` can be read both as a bound of the built-in `name` and as an array. */
export function hasAmbiguousRange(name: string | undefined): boolean {
  return name === "string" || name === "int" || name === "number" || name === "decimal";
}

/** Whether a property's name suggests a list, as `tags` does and `address` or `notes` does not. */
function isPluralName(name = ""): boolean {
  return (
    /^[a-z]/.test(name) &&
    singularize(name) !== name &&
    !/(?:is|as|news|notes|details|comments|contents|instructions|remarks|terms)$/i.test(name)
  );
}

export function lowerTuple({ elements }: TupleNode, scope: Scope): Schema {
  const prefixItems: Schema[] = [];
  let requiredCount = 0;
  let rest: Schema | undefined;
  for (const element of elements.items) {
    if (rest !== undefined) reportError(scope, element, createMessage("tuple-order", "an element", "`...`"));
    else if (element.kind === "rest") rest = lowerRestItems(element.type, scope);
    else if (element.kind === "optional") prefixItems.push(lowerType(element.type, scope));
    else if (prefixItems.push(lowerType(element, scope)) - 1 === requiredCount) requiredCount++;
    else reportError(scope, element, createMessage("tuple-order", "a required element", "an optional one"));
  }
  if (elements.incomplete) return createErrorSchema();
  return {
    type: "array",
    ...(prefixItems.length > 0 && { prefixItems }),
    ...(rest !== undefined && { items: rest }),
    ...(requiredCount > 0 && { minItems: requiredCount }),
    ...(rest === undefined && { maxItems: prefixItems.length }),
  };
}

/** Returns the item type of a tuple's `...T[]`, which must be an array without constraints. */
function lowerRestItems(node: TypeNode, scope: Scope): Schema {
  const lowered = lowerType(node, scope);
  const isReference = typeof lowered === "object" && lowered.$ref !== undefined && countKeywords(lowered) === 1;
  const list = isReference ? resolveAliases(lowered, scope) : lowered;
  if (typeof list === "object" && list.$bsig?.hasError) return list;
  if (typeof list === "object" && list.type === "array" && list.items !== undefined) {
    const { type: _, items, description, ...otherKeywords } = list;
    const isUnconstrained = countKeywords(otherKeywords) === 0;
    if (isUnconstrained)
      return isReference || description === undefined || typeof items !== "object" ? items : { ...items, description };
  }
  const fixes = node.kind === "reference" ? [createReplaceFix(node, `${getSourceText(scope, node)}[]`)] : [];
  reportError(
    scope,
    node,
    createMessage("misplaced", "An unconstrained array such as `T[]`", "after `...` in a tuple"),
    {
      fixes,
    },
  );
  return createErrorSchema();
}
