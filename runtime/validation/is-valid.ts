import { compileAssertions } from "./assertions.js";
import { Checker } from "./checker.js";
import { getChild, getChildKeys, hasOwn, isContainer, isObject, type Json, type JsonObject } from "./json.js";
import { isRevalidating, memoizePerValidation } from "./memoize.js";
import {
  getChildNodes,
  getNodesAtKey,
  hasOverlappingSchemas,
  isPredicateNode,
  memoizePerNode,
  type NodeUnion,
  type SchemaNode,
  type ValuePredicate,
} from "./node.js";
import { getCandidateBranches } from "./tags.js";

/** Deeper subschemas are compiled on first use, so that a deep schema cannot overflow the stack. */
const MAX_INLINE_DEPTH = 8;
/** Branches are tried in order. A union with more branches than this uses a tag lookup instead. */
const MAX_INLINE_BRANCHES = 8;
/** A schema that expands to at most this many subschemas is cheaper to run again than to memoize. */
const MAX_SMALL_SCHEMA_SIZE = 64;

/** Returns whether `value` is valid against `node`, which is compiled on first use. */
export function isValid(node: SchemaNode, value: Json): boolean {
  if (node.test === undefined) {
    const checker = compileNode(node, 0, false);
    node.test = (tested) => checker.accepts(tested);
  }
  return node.test(value);
}

const getMemoizedValidity = memoizePerValidation(isValid);

/** `isValid`, memoized for the current validation unless `node` is small. */
export function isValidMemoized(node: SchemaNode, value: Json): boolean {
  return isSmallSchema(node) ? isValid(node, value) : getMemoizedValidity(node, value);
}

/** A recursive schema is never small. */
const isSmallSchema = memoizePerNode((start): boolean => {
  const expansion = [start];
  for (const node of expansion) {
    const tested = [node.not, node.contains?.node, node.propertyNames, ...node.conditions.map(({ test }) => test)];
    for (const child of [...getChildNodes(node), ...tested]) {
      if (child !== undefined && expansion.push(child) > MAX_SMALL_SCHEMA_SIZE) return false;
    }
  }
  return true;
});

/** Maps each key of `value` that only `unevaluatedItems` or `unevaluatedProperties` applies to, to that schema. */
export function findUnevaluated(node: SchemaNode, value: Json[] | JsonObject): Map<string | number, SchemaNode> {
  const getUnevaluatedNode = (part: SchemaNode): SchemaNode | undefined =>
    Array.isArray(value) ? part.unevaluatedItems : part.unevaluatedProperties;
  const unevaluatedNode = getUnevaluatedNode(node);
  if (unevaluatedNode === undefined) return new Map();

  const parts = new Set([node]);
  for (const part of parts) {
    if (part !== node && getUnevaluatedNode(part) !== undefined) return new Map();
    const branches = part.unions.flatMap((union) => union.branches.filter((branch) => isValidMemoized(branch, value)));
    const outcomes = part.conditions.flatMap(({ test, met, unmet }) =>
      isValidMemoized(test, value) ? [test, met] : [unmet],
    );
    for (const inner of [...part.allOf, ...branches, ...outcomes]) parts.add(inner);
  }
  const isEvaluatedBy = (part: SchemaNode, key: string | number): boolean =>
    getNodesAtKey(part, key).length > 0 ||
    (typeof key === "number" &&
      part.contains !== undefined &&
      isValidMemoized(part.contains.node, getChild(value, key)));
  const keys = getChildKeys(value).filter((key) => ![...parts].some((part) => isEvaluatedBy(part, key)));
  return new Map(keys.map((key) => [key, unevaluatedNode]));
}

export function satisfiesContains({ contains }: SchemaNode, value: Json): boolean {
  if (contains === undefined || !Array.isArray(value)) return true;
  const count = value.filter((item) => isValidMemoized(contains.node, item)).length;
  return count >= contains.min && count <= contains.max;
}

export function satisfiesUnion(union: NodeUnion, value: Json): boolean {
  const branches = getCandidateBranches(union, value);
  const isMatch = (branch: SchemaNode): boolean => isValidMemoized(branch, value);
  return union.exclusive ? branches.filter(isMatch).length === 1 : branches.some(isMatch);
}

/** Compiles `node` to data and closures, not to source text, since workerd and strict pages forbid `new Function`. */
function compileNode(node: SchemaNode, depth: number, isUnderOverlap: boolean): Checker {
  const shouldMemoize = isUnderOverlap || hasOverlappingSchemas(node);
  function compileChild(child: SchemaNode): Checker {
    if (isPredicateNode(child)) return wrapPredicate(child.test as ValuePredicate);
    if (depth < MAX_INLINE_DEPTH && (!child.shared || isSmallSchema(child)))
      return compileNode(child, depth + 1, shouldMemoize);
    return wrapPredicate((value) => (shouldMemoize || isRevalidating() ? isValidMemoized : isValid)(child, value));
  }

  const checker = compileAssertions(node.assertions);
  const { tests } = checker;
  if (node.patterns.length + node.prefixItems.length > 0) tests.push((value) => areChildrenValid(node, value));
  else compileChildKeywords(node, checker, compileChild);
  for (const part of node.allOf.map(compileChild)) tests.push((value) => part.accepts(value));
  if (node.propertyNames) {
    const names = compileChild(node.propertyNames);
    tests.push((value) => !isObject(value) || Object.keys(value).every((name) => names.accepts(name)));
  }
  if (node.contains) tests.push((value) => satisfiesContains(node, value));
  if (node.not) {
    const excluded = compileChild(node.not);
    tests.push((value) => !excluded.accepts(value));
  }
  for (const union of node.unions) {
    if (union.branches.length > MAX_INLINE_BRANCHES) tests.push((value) => satisfiesUnion(union, value));
    else tests.push(createUnionPredicate(union.branches.map(compileChild), union.exclusive));
  }
  for (const { test, met, unmet } of node.conditions)
    tests.push((value) => isValidMemoized(isValidMemoized(test, value) ? met : unmet, value));
  if (node.unevaluatedProperties || node.unevaluatedItems) tests.push((value) => areUnevaluatedValid(node, value));
  return checker;
}

function wrapPredicate(test: ValuePredicate): Checker {
  const checker = new Checker();
  checker.tests.push(test);
  return checker;
}

function createUnionPredicate(branches: readonly Checker[], exclusive: boolean): ValuePredicate {
  if (!exclusive) return (value) => branches.some((branch) => branch.accepts(value));
  return (value) =>
    branches.reduce((count, branch) => (count < 2 && branch.accepts(value) ? count + 1 : count), 0) === 1;
}

function compileChildKeywords(node: SchemaNode, checker: Checker, compileChild: (child: SchemaNode) => Checker): void {
  const { properties, additionalProperties, items } = node;
  checker.items = items && compileChild(items);
  if (properties.size + node.required.length === 0 && additionalProperties === undefined) return;
  const others = additionalProperties && compileChild(additionalProperties);
  const required = new Set(node.required);
  const rules = Array.from(new Set([...properties.keys(), ...required]), (name) => {
    const property = properties.get(name);
    return {
      name,
      isRequired: required.has(name),
      checker: property ? compileChild(property) : (others ?? new Checker()),
    };
  });
  checker.setProperties(rules, others);
}

function areChildrenValid(node: SchemaNode, value: Json): boolean {
  if (!isContainer(value)) return true;
  if (isObject(value) && !node.required.every((name) => hasOwn(value, name))) return false;
  return getChildKeys(value).every((key) =>
    getNodesAtKey(node, key).every((inner) => isValidMemoized(inner, getChild(value, key))),
  );
}

function areUnevaluatedValid(node: SchemaNode, value: Json): boolean {
  return (
    !isContainer(value) ||
    [...findUnevaluated(node, value)].every(([key, unevaluatedNode]) =>
      isValidMemoized(unevaluatedNode, getChild(value, key)),
    )
  );
}
