import { getOrInsert, memoize } from "../collections.js";
import { hasAccessKeyword } from "../graph/access.js";
import { getTaggedUnions } from "../graph/discriminator.js";
import { Intersection } from "../graph/intersection.js";
import { type AccessKeyword, ANY_NODE, type GraphNode, NEVER_NODE } from "../graph/node.js";
import { validateValue } from "../graph/validate.js";
import { ExactNumber, getOwnProperty, type Json, type JsonObject } from "../schema/json.js";
import { KEYWORDS } from "../schema/keywords.js";
import { ANY_KIND, CONTAINER_KINDS, KINDS } from "../schema/kinds.js";
import type { JsonType } from "../schema/schema.js";
import { mockArray, mockObject } from "./containers.js";
import { exceedsPatternBudget, mockNumber, mockString } from "./scalars.js";

/** Optional properties and items are generated down to this depth, and for this many steps. */
const MAX_OPTIONAL_DEPTH = 4;
const MAX_OPTIONAL_STEPS = 250;
const MAX_DEPTH = 100;
const MAX_STEPS = 20_000;
/** The most combinations of union branches that are tried for one value. */
const MAX_COMBINATIONS = 64;
const TYPE_ORDER: readonly JsonType[] = ["string", "number", "integer", "boolean", "object", "array", "null"];
/** Tried last, for when `@not` or `OneOf` excludes every plausible value. */
const FALLBACK_VALUES: readonly Json[] = ["a", "", 0, -1, 0.5];

export interface Mock {
  readonly value: Json;
  /** False if no valid value was found. `value` is then the first candidate. */
  readonly isValid: boolean;
}

/** The position of the value that is being generated. */
export interface MockContext {
  /** The name of the property that holds it. */
  readonly name: string;
  /** Different variants give different values, if the type allows that. */
  readonly variant: number;
  readonly depth: number;
  /** The references that were followed to get here. */
  readonly references: readonly string[];
  /** Whether to generate only what the type requires. */
  readonly isMinimal: boolean;
  /** Values to prefer for properties of the same name. */
  readonly echo: JsonObject;
}

/** Searches for a value: generates candidates from the type's keywords, and returns the first that validates. */
export class MockValueGenerator {
  private stepCount = 0;
  /** Without this, a value would be validated again with each array and object that contains it. */
  private readonly validated = new Map<Json, readonly GraphNode[]>();

  constructor(private readonly omitted: AccessKeyword | undefined) {}

  /** Whether a property of this type is omitted from the mock. */
  isOmitted(node: GraphNode): boolean {
    return this.omitted !== undefined && hasAccessKeyword(node, this.omitted);
  }

  /** Whether another optional property or item may be generated. */
  hasOptionalBudget(): boolean {
    return this.stepCount < MAX_OPTIONAL_STEPS;
  }

  /** Generates a value that matches all `nodes`. */
  generateValue(nodes: readonly GraphNode[], context: MockContext): Mock {
    if (context.depth > MAX_DEPTH) return { value: null, isValid: false };
    const { name, variant, echo } = context;
    const scalarMocks = nodes.length === 1 ? getScalarMocks(nodes[0] as GraphNode) : undefined;
    if (!scalarMocks || Object.hasOwn(echo, name) || this.stepCount >= MAX_STEPS)
      return this.searchValue(nodes, context);
    const key = `${variant} ${name}`;
    // A cached value counts the step of its search, so that a mock does not depend on earlier ones.
    if (scalarMocks.has(key)) this.stepCount++;
    return getOrInsert(scalarMocks, key, () => this.searchValue(nodes, context));
  }

  private searchValue(nodes: readonly GraphNode[], context: MockContext): Mock {
    let firstCandidate: Json | undefined;
    for (const { value, isValid } of this.generateCandidates(nodes, context)) {
      if (isValid && nodes.every((node) => validateValue(value, node, this.omitted, this.validated) === undefined)) {
        if (typeof value === "object") this.validated.set(value, nodes);
        return { value, isValid };
      }
      firstCandidate ??= value;
      if (this.stepCount > MAX_STEPS) break;
    }
    return { value: firstCandidate ?? null, isValid: false };
  }

  private *generateCandidates(nodes: readonly GraphNode[], context: MockContext): Generator<Mock> {
    const isMinimal = context.isMinimal || context.depth >= MAX_OPTIONAL_DEPTH || !this.hasOptionalBudget();
    const echoed = getOwnProperty(context.echo, context.name);
    if (echoed !== undefined) yield { value: echoed, isValid: true };

    for (
      let index = 0, count = 1;
      index < Math.min(count, MAX_COMBINATIONS) && ++this.stepCount <= MAX_STEPS;
      index++
    ) {
      const { parts, combinationCount } = this.selectBranches(nodes, index, isMinimal);
      count = Math.max(count, combinationCount);
      // A type may contain itself once, and then with only what it requires.
      const references = parts.flatMap(({ reference }) => reference ?? []);
      const countVisits = (reference: string): number =>
        context.references.filter((outer) => outer === reference).length;
      const recursionDepth = Math.max(0, ...references.map(countVisits));
      if (parts.includes(NEVER_NODE) || recursionDepth > 1) continue;
      yield* this.generateForType(new Intersection(parts), {
        ...context,
        references: [...context.references, ...references],
        isMinimal: isMinimal || recursionDepth > 0,
      });
    }
  }

  /**
   * Returns the conjuncts of `nodes`, with one branch selected from every union and conditional.
   * @param combinationIndex - A mixed-radix number with a digit for each selection.
   */
  private selectBranches(
    nodes: readonly GraphNode[],
    combinationIndex: number,
    isMinimal: boolean,
  ): { parts: GraphNode[]; combinationCount: number } {
    const parts = new Set(nodes);
    let combinationCount = 1;
    const selectBranch = (branches: readonly GraphNode[]): void => {
      parts.add(branches[Math.floor(combinationIndex / combinationCount) % branches.length] as GraphNode);
      combinationCount *= branches.length;
    };
    for (const part of parts) {
      if (part.target !== undefined) parts.add(part.target);
      for (const operand of part.allOf) parts.add(operand);
      for (const { branches } of getTaggedUnions(part)) selectBranch(sortBranches(branches, isMinimal));
      if (part.condition !== undefined) selectBranch(getConditionalBranches(part));
    }
    return { parts: [...parts], combinationCount };
  }

  private *generateForType(type: Intersection, context: MockContext): Generator<Mock> {
    const { name, variant } = context;
    const enumValues = type.parts.some(({ values }) => values !== undefined)
      ? [...type.getKeywordValues("const"), ...rotateValues(type.getKeywordValues("enum").flat(), variant)]
      : [];
    const examples = [
      ...type.getKeywordValues("examples").flat(),
      ...type.getKeywordValues("default").filter((value) => value !== null),
    ];
    yield* toCandidates([...examples.slice(variant), ...enumValues]);
    if (enumValues.length > 0) return;

    const inner = { ...context, depth: context.depth + 1 };
    for (const jsonType of listJsonTypes(type)) {
      if (jsonType === "null") yield { value: null, isValid: true };
      else if (jsonType === "object" || jsonType === "array") {
        const mockContainer = jsonType === "object" ? mockObject : mockArray;
        const candidate = mockContainer(type, inner, this);
        yield candidate;
        if (!inner.isMinimal) yield mockContainer(type, { ...inner, isMinimal: true }, this);
        if (candidate.isValid) yield mockContainer(type, { ...inner, isMinimal: false, variant: variant + 1 }, this);
      } else {
        for (const offset of [0, 1, 2]) {
          const value = mockScalar(jsonType, type, name, variant + offset);
          yield { value, isValid: typeof value !== "string" || !exceedsPatternBudget(value, type) };
        }
      }
    }
    yield* toCandidates([...examples.slice(0, variant), ...FALLBACK_VALUES]);
  }
}

/** Returns the cache of a scalar type without operands, whose mock depends only on the variant and the name. */
const getScalarMocks = memoize(({ kinds, target, condition, allOf, unions }: GraphNode) => {
  const isPlainScalar = !(kinds & CONTAINER_KINDS || target || condition) && allOf.length + unions.length === 0;
  return isPlainScalar && new Map<string, Mock>();
});

/** Returns `if` with `then`, and `else`. The graph retains each node that it creates, so the result is cached. */
const getConditionalBranches = memoize(
  ({ scope, condition = ANY_NODE, consequent = ANY_NODE, alternate = ANY_NODE }: GraphNode) => [
    scope.getNode({ allOf: [condition.source, consequent.source] }),
    alternate,
  ],
);

/** Sorts `null` after other branches. For a minimal value, objects and arrays come last, since scalars end a recursion. */
function sortBranches(branches: readonly GraphNode[], isMinimal: boolean): readonly GraphNode[] {
  const getRank = (branch: GraphNode): number => {
    const kinds = branch.getPossibleKinds();
    return kinds === KINDS.null ? 1 : isMinimal && kinds & CONTAINER_KINDS ? 2 : 0;
  };
  return branches.toSorted((a, b) => getRank(a) - getRank(b));
}

function mockScalar(jsonType: JsonType, type: Intersection, name: string, variant: number): Json {
  if (jsonType === "boolean") return variant % 2 === 0;
  return jsonType === "string"
    ? mockString(type, name, variant)
    : mockNumber(type, name, variant, jsonType === "integer");
}

/** Returns the allowed JSON types, starting with those that a keyword constrains. */
function listJsonTypes({ parts }: Intersection): JsonType[] {
  const allowedKinds = parts.reduce((mask, { kinds }) => mask & kinds, ANY_KIND);
  const allowedTypes = TYPE_ORDER.filter((name) => (KINDS[name] & allowedKinds) === KINDS[name]);
  if (allowedTypes.length < 2) return allowedTypes;
  const implied = parts.flatMap(({ keywords }) =>
    Object.keys(keywords).flatMap((keyword) => KEYWORDS.get(keyword)?.appliesTo ?? []),
  );
  return [...new Set([...implied, ...allowedTypes])].filter((name) => allowedTypes.includes(name));
}

/** Rotates `values` left by `offset`, with `null` always last. */
function rotateValues(values: readonly Json[], offset: number): Json[] {
  const nonNull = values.filter((value) => value !== null);
  const start = offset % Math.max(nonNull.length, 1);
  return [...nonNull.slice(start), ...nonNull.slice(0, start), ...(nonNull.length < values.length ? [null] : [])];
}

function* toCandidates(values: readonly Json[]): Generator<Mock> {
  for (const value of values) if (hasOnlySafeNumbers(value)) yield { value, isValid: true };
}

/** A server rejects numbers that JavaScript would round. */
function hasOnlySafeNumbers(value: Json): boolean {
  if (typeof value === "number") return !Number.isInteger(value) || Number.isSafeInteger(value);
  if (typeof value !== "object" || value === null) return true;
  return !(value instanceof ExactNumber) && Object.values(value).every(hasOnlySafeNumbers);
}
