import type { BoundedNode, NumberNode, PatternNode, RangeNode, TypeNode } from "../../../grammar/syntax.js";
import { compareDecimals, DECIMAL_BOUND_KEYWORDS, isDecimal } from "../../../runtime/validation/decimal.js";
import { createMessage, type DiagnosticMessage } from "../../diagnostics/catalogue.js";
import { createReplaceFix } from "../../diagnostics/fixes.js";
import { TypeGraph } from "../../graph/type-graph.js";
import { compareNumbers, parseNumber } from "../../schema/json.js";
import { isWellFormed, omitRawKeywords } from "../../schema/keywords.js";
import { KINDS, parseKinds } from "../../schema/kinds.js";
import { findPatternSyntaxError } from "../../schema/patterns.js";
import { resolveReference } from "../../schema/references.js";
import type { Schema, SchemaObject } from "../../schema/schema.js";
import { DECIMAL_PATTERN } from "../built-ins.js";
import { createErrorSchema } from "../expansion-budget.js";
import { reportError } from "../report.js";
import { getSourceText, type Scope } from "../scope.js";
import { addConstraint } from "./keywords.js";
import { createLazyDefinitions } from "./named.js";
import { lowerType, toSchemaObject } from "./type.js";

/** The minimum and maximum keywords for each kind of range. */
export const RANGE_KEYWORDS = {
  value: ["minimum", "maximum"],
  length: ["minLength", "maxLength"],
  items: ["minItems", "maxItems"],
} as const;

/** Adds a range's bounds to `schema`. `target` is the type that `schema` refers to, whose own bounds also apply. */
export function applyRange(
  schema: SchemaObject,
  range: RangeNode,
  rangeKind: keyof typeof RANGE_KEYWORDS,
  scope: Scope,
  target: SchemaObject = schema,
): SchemaObject {
  const [minKeyword, maxKeyword] = RANGE_KEYWORDS[rangeKind];
  const [minNode, maxNode] = [requireNumber(range.min, scope), requireNumber(range.max, scope)];
  const min = minNode && parseNumber(minNode.text);
  const max = maxNode && parseNumber(maxNode.text);
  const invalidBound =
    min !== undefined && !isWellFormed(minKeyword, min)
      ? minNode
      : max !== undefined && !isWellFormed(maxKeyword, max)
        ? maxNode
        : undefined;
  if (invalidBound !== undefined) {
    reportError(scope, invalidBound, createMessage("invalid-length", invalidBound.text));
    return schema;
  }
  if (min !== undefined && max !== undefined) {
    const isReversed = compareNumbers(min, max) > 0;
    if (isReversed || (schema.type === "integer" && Math.ceil(Number(min)) > Number(max))) {
      reportError(scope, range, createMessage("empty-range", `${min}`, `${max}`), {
        fixes: isReversed ? [createReplaceFix(range, `${max}..${min}`)] : [],
      });
      return schema;
    }
  }
  const { [minKeyword]: targetMin, [maxKeyword]: targetMax } = omitRawKeywords(target);
  const emptyRangeMessage = describeEmptyRange(min, targetMax) ?? describeEmptyRange(targetMin, max);
  if (emptyRangeMessage !== undefined) {
    reportError(scope, range, emptyRangeMessage, {
      help: "The type already has a range, and a value must satisfy both.",
    });
    return schema;
  }
  if (min !== undefined) addConstraint(schema, minKeyword, min);
  if (max !== undefined) addConstraint(schema, maxKeyword, max);
  return schema;
}

/** The linker has replaced each constant with its value, so any other bound is an error. */
function requireNumber(bound: TypeNode | undefined, scope: Scope): NumberNode | undefined {
  if (bound === undefined || bound.kind === "missing") return undefined;
  if (bound.kind === "number") return bound;
  const help = "Declare it as in `const MAX = 100`.";
  return reportError(scope, bound, createMessage("cannot-bound", "takes numbers, or constants that are numbers"), {
    help,
  });
}

/** Whether every string of `schema` is a decimal, as in `decimal | null` but not in `decimal | email`. */
function isDecimalSchema(schema: SchemaObject, scope: Scope): boolean {
  const branches = schema.pattern === undefined && Array.isArray(schema.anyOf) ? schema.anyOf : [schema];
  return branches
    .map((branch) => resolveAliases(toSchemaObject(branch), scope))
    .every(({ type, pattern }) => type === "null" || pattern === DECIMAL_PATTERN);
}

/** JSON Schema cannot bound the value of a string, so the bounds are extension keywords. */
function applyDecimalRange(schema: SchemaObject, range: RangeNode, scope: Scope, target: SchemaObject): SchemaObject {
  const bounds = [range.min, range.max].map((bound) => {
    const node = requireNumber(bound, scope);
    if (node === undefined || isDecimal(node.text)) return node?.text;
    return reportError(scope, node, createMessage("cannot-bound", "on a `decimal` takes numbers without an exponent"));
  });
  const [min, max] = DECIMAL_BOUND_KEYWORDS.map((keyword, index) => bounds[index] ?? target[keyword]);
  if (isDecimal(min) && isDecimal(max) && compareDecimals(min, max) > 0)
    reportError(scope, range, createMessage("empty-range", min, max));
  else
    for (const [index, keyword] of DECIMAL_BOUND_KEYWORDS.entries())
      if (bounds[index] !== undefined) addConstraint(schema, keyword, bounds[index]);
  return schema;
}

function describeEmptyRange(min: SchemaObject["minimum"], max: SchemaObject["maximum"]): DiagnosticMessage | undefined {
  if (min === undefined || max === undefined || compareNumbers(min, max) <= 0) return undefined;
  return createMessage("empty-range", `${min}`, `${max}`);
}

/** Lowers `T(1..5)`, which bounds the value of a number or the length of a string. */
export function lowerBounded(node: BoundedNode, scope: Scope): Schema {
  const { type, range } = node;
  const schema = toSchemaObject(lowerType(type, scope));
  const { state } = scope;
  const hasSingleType = typeof schema.type === "string";
  const target = hasSingleType ? schema : resolveAliases(schema, scope);
  const kinds =
    (target.type === undefined
      ? new TypeGraph(createLazyDefinitions(state)).getNode(schema).getPossibleKinds()
      : parseKinds(target.type)) & ~KINDS.null;
  if (kinds === KINDS.string && isDecimalSchema(target, scope)) return applyDecimalRange(schema, range, scope, target);
  if (kinds === KINDS.string) return applyRange(schema, range, "length", scope, target);
  if (kinds === KINDS.number || kinds === KINDS.integer) return applyRange(schema, range, "value", scope, target);
  if (scope.isTemplate) {
    state.needsArguments = true;
  } else if (!target.$bsig?.hasError && !(Array.isArray(target.anyOf) && target.anyOf.some(isErrorSchema))) {
    const isArray = type.kind === "array" && type.range === undefined;
    const fixes = isArray
      ? [createReplaceFix(node, `Array<${getSourceText(scope, type.type)}, ${getSourceText(scope, range)}>`)]
      : [];
    reportError(
      scope,
      range,
      createMessage("cannot-bound", "bounds a number or the length of a string, and this type is neither"),
      {
        fixes,
      },
    );
  }
  return createErrorSchema();
}

function isErrorSchema(schema: Schema): boolean {
  return typeof schema === "object" && schema?.$bsig?.hasError === true;
}

/**
 * Follows `$ref` to the end of a chain of aliases. Returns an error schema for a cycle, and `{}` for an unresolved
 * reference.
 */
export function resolveAliases(schema: SchemaObject, scope: Scope): SchemaObject {
  const definitions = createLazyDefinitions(scope.state);
  const { aliasTargets } = scope.state;
  const visited = new Set<string>();
  let target = schema;
  while (typeof target.$ref === "string") {
    if (visited.has(target.$ref)) return createErrorSchema();
    visited.add(target.$ref);
    scope.state.bodyReadCount++;
    const next = aliasTargets.get(target.$ref) ?? resolveReference(target.$ref, definitions);
    if (next === undefined) return {};
    target = toSchemaObject(next);
  }
  for (const reference of visited) aliasTargets.set(reference, target);
  return target;
}

/** Lowers `T /regex/`. */
export function lowerPattern(node: PatternNode, scope: Scope): Schema {
  const schema = toSchemaObject(lowerType(node.type, scope));
  const span = node.patternSpan;
  const issue = findPatternSyntaxError(node.pattern);
  if (issue !== undefined) {
    const help = issue.includes("escape")
      ? "Patterns have the `u` flag, which allows `\\` only before characters that need it."
      : undefined;
    reportError(scope, span, createMessage("bad-pattern", issue), { help });
    return schema;
  }
  if (schema.type !== "string") scope.state.sites.patterns.push({ scope, span, schema });
  addConstraint(schema, "pattern", node.pattern);
  return schema;
}
