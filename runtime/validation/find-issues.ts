import { getApplicableNodes } from "./applicable.js";
import { compileAssertions } from "./assertions.js";
import { createMismatchIssue, type DetailedIssue, selectBestBranchIssues } from "./best-branch.js";
import type { Checker } from "./checker.js";
import { findUnevaluated, isValidMemoized, satisfiesContains, satisfiesUnion } from "./is-valid.js";
import { getChild, getChildKeys, hasOwn, isContainer, isObject, type Json, type JsonObject } from "./json.js";
import { memoizePerValidation } from "./memoize.js";
import {
  ASSERTION_MESSAGES,
  describeAllowedValues,
  findClosestProperty,
  formatAllowedLiterals,
  formatCount,
  formatPropertyName,
  formatTruncatedList,
} from "./messages.js";
import { getNodesAtKey, HIDDEN_NODE, isFalseNode, memoizePerNode, type NodeUnion, type SchemaNode } from "./node.js";

/** One more than a hint shows. The limit keeps a value with a million issues as cheap as its validation. */
const MAX_ISSUES = 11;

const getAssertionCheckers = memoizePerNode((node): [string, Checker][] =>
  Object.entries(node.assertions).map(([keyword, argument]) => [keyword, compileAssertions({ [keyword]: argument })]),
);

/** Returns the validation issues of `value`, with messages that tell its sender how to fix it. Empty if it is valid. */
export const findIssues: (node: SchemaNode, value: Json) => readonly DetailedIssue[] = memoizePerValidation(
  (node, value) => {
    if (isValidMemoized(node, value)) return [];
    if (isFalseNode(node)) return [createMismatchIssue([], { kind: "type", alternatives: [] })];

    const failedKeywords = getAssertionCheckers(node).flatMap(([keyword, checker]) =>
      checker.accepts(value) ? [] : [keyword],
    );
    if (failedKeywords.some((keyword) => !hasOwn(ASSERTION_MESSAGES, keyword))) {
      return [
        createMismatchIssue([], {
          kind: formatAllowedLiterals(node) ? "literal" : "type",
          alternatives: describeAllowedValues(node),
        }),
      ];
    }
    const issues = [
      ...failedKeywords.map((keyword) =>
        createRootIssue(ASSERTION_MESSAGES[keyword as keyof typeof ASSERTION_MESSAGES](node.assertions[keyword])),
      ),
      ...(isContainer(value) ? findChildIssues(node, value) : []),
      ...node.allOf.flatMap((part) => findIssues(part, value)),
      ...node.unions.flatMap((union) => findUnionIssues(union, value)),
      ...findConditionIssues(node, value),
      ...(satisfiesContains(node, value) ? [] : [createContainsIssue(node)]),
      ...(node.not && isValidMemoized(node.not, value) ? [createNotIssue(node.not)] : []),
    ];
    // Top-level issues are never truncated, because they select the closest branch of a union.
    return issues.filter(({ path }, index) => index < MAX_ISSUES || path.length <= 1);
  },
);

function createRootIssue(message: string): DetailedIssue {
  return { path: [], message };
}

/** Returns the issues of the properties or items of `value`, including missing required properties. */
function findChildIssues(node: SchemaNode, value: Json[] | JsonObject): DetailedIssue[] {
  const unevaluatedNodes = findUnevaluated(node, value);
  const missing = new Set(isObject(value) ? node.required.filter((name) => !hasOwn(value, name)) : []);
  const issues: DetailedIssue[] = [];
  for (const key of getChildKeys(value)) {
    if (issues.length >= MAX_ISSUES && !node.properties.has(key as string)) continue;
    const schemas = unevaluatedNodes.has(key) ? [unevaluatedNodes.get(key) as SchemaNode] : getNodesAtKey(node, key);
    const addIssue = (message: string): number => issues.push({ path: [key], message });

    if (schemas.includes(HIDDEN_NODE)) issues.push({ path: [key], message: "is hidden", hidden: true });
    else if (typeof key === "string" && schemas.some(isFalseNode))
      addIssue(describeUnknownProperty(node, value, key, missing));
    else {
      for (const issue of schemas.flatMap((schema) => findIssues(schema, getChild(value, key)).slice(0, MAX_ISSUES))) {
        issues.push({ ...issue, path: [key, ...issue.path] });
      }
    }
    if (typeof key === "string" && node.propertyNames) {
      for (const { message } of findIssues(node.propertyNames, key)) addIssue(`has a name that ${message}`);
    }
  }
  for (const name of missing) {
    const [property] = getNodesAtKey(node, name);
    issues.push(
      createMismatchIssue([name], { kind: "missing", alternatives: property ? describeAllowedValues(property) : [] }),
    );
  }
  return issues;
}

/** Returns the message for an undeclared property. If it misspells a required one, removes that from `missing`. */
function describeUnknownProperty(node: SchemaNode, value: Json, name: string, missing: Set<string>): string {
  if (node.properties.has(name)) return "is not allowed; leave it out";
  const declared = (node.additionalProperties ? [node] : getApplicableNodes([node], value))
    .flatMap((part) => [...part.properties])
    .flatMap(([declaredName, property]) => (property === HIDDEN_NODE || isFalseNode(property) ? [] : [declaredName]));
  const unused = declared.filter((declaredName) => !hasOwn(value as JsonObject, declaredName));
  const suggestion = findClosestProperty(name, unused);
  if (suggestion !== undefined) {
    missing.delete(suggestion);
    return `is unknown; did you mean ${formatPropertyName(suggestion)}?`;
  }
  const allowed = [
    ...declared.map(formatPropertyName),
    ...node.patterns.map(([pattern]) => `names that match ${pattern.source}`),
  ];
  return allowed.length === 0
    ? "is unknown; leave it out"
    : `is unknown; use only ${formatTruncatedList(allowed, "and")}`;
}

function findUnionIssues(union: NodeUnion, value: Json): readonly DetailedIssue[] {
  if (satisfiesUnion(union, value)) return [];
  const results = union.branches.map((branch) => ({ branch, findings: findIssues(branch, value) }));
  const matching = results.filter(({ findings: issues }) => issues.length === 0);
  if (matching.length === 0) return selectBestBranchIssues(results);
  const required = matching.map(({ branch }) => branch.required);
  const exclusiveNames = required.flat().filter((name) => !required.every((names) => names.includes(name)));
  if (exclusiveNames.length > 1)
    return [
      createRootIssue(`must have only one of ${formatTruncatedList(exclusiveNames.map(formatPropertyName), "and")}`),
    ];
  return [createRootIssue(`must match exactly one of its alternatives, but matches ${matching.length}`)];
}

function findConditionIssues({ conditions }: SchemaNode, value: Json): DetailedIssue[] {
  return conditions.flatMap(({ test, met, unmet, trigger }) =>
    findIssues(isValidMemoized(test, value) ? met : unmet, value).map((issue) =>
      trigger === undefined
        ? issue
        : { path: issue.path, message: `${issue.message} when ${formatPropertyName(trigger)} is given` },
    ),
  );
}

function createContainsIssue({ contains }: SchemaNode): DetailedIssue {
  const { node, min, max } = contains as NonNullable<typeof contains>;
  const count = max === Infinity ? `at least ${formatCount(min, "item")}` : `${min} to ${formatCount(max, "item")}`;
  const literals = formatAllowedLiterals(node);
  return createRootIssue(
    `must have ${count} ${literals ? `equal to ${formatTruncatedList(literals, "or")}` : 'of its "contains" type'}`,
  );
}

function createNotIssue(excluded: SchemaNode): DetailedIssue {
  const literals = formatAllowedLiterals(excluded);
  if (literals !== undefined) return createRootIssue(`must not be ${formatTruncatedList(literals, "or")}`);
  const names = formatTruncatedList(excluded.required.map(formatPropertyName), "and");
  if (names && excluded.properties.size === 0) {
    return createRootIssue(`must not have ${names}${excluded.required.length > 1 ? " together" : ""}`);
  }
  return createRootIssue(`must not match ${JSON.stringify(excluded.source).slice(0, 200)}`);
}
