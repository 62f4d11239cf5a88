import { formatExcerpt } from "../../grammar/syntax-issues.js";
import { memoize } from "../collections.js";
import { isJsonEqual, isJsonObject, isNumber, type Json, type JsonObject, stringifyJson } from "../schema/json.js";
import { getJsonType, KINDS } from "../schema/kinds.js";
import type { Definitions } from "../schema/references.js";
import type { Schema } from "../schema/schema.js";
import { findCountViolation, findNumberViolation, findStringViolation } from "../schema/validate-scalars.js";
import { hasAccessKeyword } from "./access.js";
import { getTaggedUnions } from "./discriminator.js";
import { type AccessKeyword, ANY_NODE, type GraphNode, NEVER_NODE, type Union } from "./node.js";
import { TypeGraph } from "./type-graph.js";

/** The reason why a value does not match a type. */
export interface ValueIssue {
  /** The property names and array indexes that lead to the invalid part. */
  readonly path: readonly (string | number)[];
  readonly reason: string;
  /** The valid values, if the type lists them. */
  readonly allowed?: readonly Json[];
}

/** Most issues only exclude a union branch, so the reason, which may quote a large value, is formatted on demand. */
interface Issue extends Omit<ValueIssue, "reason"> {
  readonly formatReason: () => string;
}

type Result = Issue | undefined;

/** Arrays and objects, each with nodes that it is known to match. */
export type ValidatedValues = ReadonlyMap<Json, readonly GraphNode[]>;

/** Keywords that are not validated here, or on which validators disagree. */
const UNCERTAIN_KEYWORD = /^(unevaluated|\$dynamicRef|\$recursiveRef|dependencies|format|pattern)/;
const MAX_DEPTH = 600;
const MAX_STEPS = 200_000;
const MAX_SHOWN_VALUES = 8;

/**
 * Validates a value from the source, such as a default or an example. Loading a full validator would take longer than
 * the whole compilation, so this reports only what is certainly invalid and accepts the rest.
 * @param omitted - Properties with this keyword must be absent, and are not required.
 * @param validated - The parts of `value` that need no second validation.
 * @returns The first issue, or undefined if none is found.
 */
export function validateValue(
  value: Json,
  node: GraphNode,
  omitted?: AccessKeyword,
  validated?: ValidatedValues,
): ValueIssue | undefined {
  const issue = new Validator(omitted, validated).validate(value, node);
  if (issue === undefined) return undefined;
  const { formatReason, ...fields } = issue;
  return { ...fields, reason: formatReason() };
}

/** `validateValue` for a caller that has no type graph. */
export function findValueIssue(value: Json, schema: Schema, definitions: Definitions): ValueIssue | undefined {
  return validateValue(value, new TypeGraph(definitions).getNode(schema));
}

const hasUncertainKeyword = memoize(({ keywords }: GraphNode) =>
  Object.keys(keywords).some((keyword) => UNCERTAIN_KEYWORD.test(keyword)),
);
const toValueSet = memoize((values: readonly Json[]) => new Set(values));

const createIssue = (reason: string): Issue => ({ path: [], formatReason: () => reason });
const formatValue = (value: Json): string => formatExcerpt(stringifyJson(value));
const createMismatch = (value: Json, formatExpected: () => string): Issue => ({
  path: [],
  formatReason: () => `expected ${formatExpected()}, but found ${formatValue(value)}`,
});
const toIssue = (violation: string | undefined): Result =>
  violation === undefined ? undefined : createIssue(`expected ${violation}`);
const prependPath = (segment: string | number, issue: Result): Result =>
  issue && { ...issue, path: [segment, ...issue.path] };

function findFirstIssue<Item>(items: Iterable<Item>, validate: (item: Item) => Result): Result {
  for (const item of items) {
    const issue = validate(item);
    if (issue !== undefined) return issue;
  }
  return undefined;
}

class Validator {
  /** How often a value was accepted by a node that could not be fully validated. */
  private uncertainCount = 0;
  /** The number of calls of `testMatch` in progress, which alone read `uncertainCount`. */
  private testDepth = 0;
  private depth = 0;
  private stepCount = 0;

  constructor(
    private readonly omitted: AccessKeyword | undefined,
    private readonly validated: ValidatedValues | undefined,
  ) {}

  validate(value: Json, node: GraphNode): Result {
    if (node === ANY_NODE) return undefined;
    if (node === NEVER_NODE) return createIssue("no value is allowed here");
    // `testMatch` also needs to know whether the match is certain.
    if (typeof value === "object" && this.testDepth === 0 && this.validated?.get(value)?.includes(node))
      return undefined;
    const { hasError, typeParameter } = node.metadata;
    if (hasError || typeParameter !== undefined || this.depth > MAX_DEPTH || ++this.stepCount > MAX_STEPS) {
      this.uncertainCount++;
      return undefined;
    }
    if (this.testDepth > 0 && hasUncertainKeyword(node)) this.uncertainCount++;
    this.depth++;
    const issue =
      validateEnumAndType(value, node) ?? this.validateContent(value, node) ?? this.validateOperands(value, node);
    this.depth--;
    return issue;
  }

  /** Returns whether `value` matches `node`, or undefined if that is uncertain. */
  private testMatch(value: Json, node: GraphNode): boolean | undefined {
    const { uncertainCount } = this;
    this.testDepth++;
    const issue = this.validate(value, node);
    this.testDepth--;
    return issue !== undefined ? false : uncertainCount === this.uncertainCount || undefined;
  }

  private validateContent(value: Json, node: GraphNode): Result {
    if (typeof value === "string") return toIssue(findStringViolation(value, node.keywords));
    if (isNumber(value)) return toIssue(findNumberViolation(value, node.keywords));
    if (Array.isArray(value)) return this.validateArray(value, node);
    return isJsonObject(value) ? this.validateObject(value, node) : undefined;
  }

  private validateArray(items: Json[], node: GraphNode): Result {
    const { keywords, contains } = node;
    if (keywords.uniqueItems === true && new Set(items.map((item) => stringifyJson(item))).size < items.length) {
      return createIssue("expected unique items");
    }
    if (contains !== undefined) {
      const matches = items.map((item) => this.testMatch(item, contains));
      const count = matches.filter(Boolean).length;
      const violation = findCountViolation(count, keywords.minContains ?? 1, keywords.maxContains, "matching item");
      if (violation !== undefined && !matches.includes(undefined)) return toIssue(violation);
    }
    return (
      toIssue(findCountViolation(items.length, keywords.minItems, keywords.maxItems, "item")) ??
      findFirstIssue(items.entries(), ([index, item]) => prependPath(index, this.validate(item, node.getItem(index))))
    );
  }

  private validateObject(object: JsonObject, node: GraphNode): Result {
    const names = Object.keys(object);
    const { minProperties, maxProperties } = node.keywords;
    const dependencies = node.dependencies.filter(
      ({ keyword, trigger }) => keyword !== "dependencies" && Object.hasOwn(object, trigger),
    );
    const dependentNames = dependencies.flatMap(({ isNameList, node }) => (isNameList ? node.required : []));
    const missingName = [...node.required, ...dependentNames].find(
      (name) => !Object.hasOwn(object, name) && !this.mayBeAbsent(node.getProperty(name)),
    );
    return (
      findFirstIssue(names, (name) => prependPath(name, this.validateProperty(name, object[name] as Json, node))) ??
      (missingName === undefined ? undefined : createIssue(`the property ${formatExcerpt(missingName)} is missing`)) ??
      toIssue(findCountViolation(names.length, minProperties, maxProperties, "property", "properties")) ??
      findFirstIssue(dependencies, ({ isNameList, node }) => (isNameList ? undefined : this.validate(object, node)))
    );
  }

  private validateProperty(name: string, value: Json, parent: GraphNode): Result {
    if (this.mustBeAbsent(parent.getProperty(name)))
      return createIssue(`the property ${formatExcerpt(name)} is ${this.omitted}`);
    const nodes = parent.matchProperty(name, "accept");
    if (nodes.length === 0) {
      if (parent.additionalProperties === NEVER_NODE) return createIssue(`there is no property ${formatExcerpt(name)}`);
      nodes.push(parent.additionalProperties ?? ANY_NODE);
    }
    return (
      this.validate(name, parent.propertyNames ?? ANY_NODE) ??
      findFirstIssue(nodes, (node) => this.validate(value, node))
    );
  }

  /** Whether a required property of this type may be missing, because the runtime omits it. */
  private mayBeAbsent(node: GraphNode | undefined): boolean {
    if (this.mustBeAbsent(node)) return true;
    if (this.omitted === undefined || node === undefined || !hasAccessKeyword(node, this.omitted)) return false;
    // The property may also be present, so its absence must not decide a `OneOf`, `@not` or `@if`.
    this.uncertainCount++;
    return true;
  }

  /**
   * Whether a property of this type has the omitted keyword, directly or through `$ref`. This is narrower than
   * `hasAccessKeyword`: an example may include a property that inherits the keyword in another way.
   */
  private mustBeAbsent(node: GraphNode | undefined, depth = 0): boolean {
    if (this.omitted === undefined || node === undefined || depth > MAX_DEPTH) return false;
    return node[this.omitted] || this.mustBeAbsent(node.target, depth + 1);
  }

  private validateOperands(value: Json, node: GraphNode): Result {
    if (
      node.allOf.length + node.unions.length === 0 &&
      (node.reference ?? node.target ?? node.condition ?? node.not) === undefined
    )
      return undefined;
    const operands = [...node.allOf];
    if (node.target !== undefined) operands.push(node.target);
    else if (node.reference !== undefined) this.uncertainCount++;
    const isConditionMet = node.condition && this.testMatch(value, node.condition);
    if (isConditionMet !== undefined) operands.push((isConditionMet ? node.consequent : node.alternate) ?? ANY_NODE);
    if (node.not !== undefined && this.testMatch(value, node.not)) return createIssue("it matches the type in `@not`");
    return (
      findFirstIssue(operands, (operand) => this.validate(value, operand)) ??
      findFirstIssue(node.unions.entries(), ([index, union]) => {
        const issue = this.validateUnion(value, union);
        // The tags of a discriminator select one of several matching branches.
        const tagged = issue && (getTaggedUnions(node)[index] as Union);
        return tagged && tagged !== union && this.validateUnion(value, tagged) === undefined ? undefined : issue;
      })
    );
  }

  /** If no branch matches, returns the issue with the longest path, whose branch was probably intended. */
  private validateUnion(value: Json, { isExclusive, branches }: Union): Result {
    if (isExclusive) {
      const matches = branches.map((branch) => this.testMatch(value, branch));
      if (matches.filter(Boolean).length > 1) return createIssue("it matches more than one branch of `OneOf`");
      if (matches.some((isMatch) => isMatch !== false)) return undefined;
    }
    let deepest: Issue = { path: [], formatReason: () => `${formatValue(value)} matches no branch of the union` };
    for (const branch of branches) {
      const issue = this.validate(value, branch);
      if (issue === undefined) return undefined;
      if (issue.path.length > deepest.path.length) deepest = issue;
    }
    return deepest;
  }
}

function validateEnumAndType(value: Json, { values, kinds, keywords }: GraphNode): Result {
  const excludesValue = (list: readonly Json[] | undefined): boolean =>
    list !== undefined && !toValueSet(list).has(value) && !list.some((item) => isJsonEqual(item, value));
  // A node with both `const` and `enum` has only the former in `values`.
  const allowed = values && [values, keywords.enum].find(excludesValue);
  if (allowed !== undefined) return { ...createMismatch(value, () => formatAllowedValues(allowed)), allowed };
  const kind = KINDS[getJsonType(value)];
  if ((kinds & kind) === kind) return undefined;
  return createMismatch(value, () => [keywords.type].flat().join(" or "));
}

function formatAllowedValues(values: readonly Json[]): string {
  const shown = values.slice(0, MAX_SHOWN_VALUES).map(formatValue).join(", ");
  return values.length === 1 ? shown : `one of ${shown}${values.length > MAX_SHOWN_VALUES ? ", ..." : ""}`;
}
