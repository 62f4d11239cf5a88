import { formatExcerpt } from "../../grammar/syntax-issues.js";
import { createLazy, getOrInsert } from "../collections.js";
import { compareNumbers, stringifyJson } from "../schema/json.js";
import { ANY_KIND, KINDS } from "../schema/kinds.js";
import type { SchemaObject } from "../schema/schema.js";
import { getConjuncts } from "./intersection.js";
import { EMPTY, type GraphNode, NEVER_NODE } from "./node.js";

/** Only this many conjuncts of an operand, or branches of a union, are examined. */
const MAX_PARTS = 200;
/** Unions, values and ranges are examined only in intersections of at most this many operands. */
const MAX_OPERANDS = 10;
/** An operand index that stands for two or more operands. */
const MULTIPLE_OPERANDS = -1;

/** The keywords that bound a value, and the kinds that they apply to. */
const RANGE_KEYWORDS = [
  ["minimum", "maximum", KINDS.number],
  ["minLength", "maxLength", KINDS.string],
  ["minItems", "maxItems", KINDS.array],
] as const;

/** The reason why no value matches an intersection. */
export interface Contradiction {
  readonly reason: string;
  /** One operand requires a property that a closed operand does not declare, so a spread was probably intended. */
  readonly isClosedObject?: boolean;
  /** The contradiction is with each branch of a union, as in `Base & (A | B)`. */
  readonly isInUnion?: boolean;
}

/** The conjuncts of each operand. */
type OperandParts = readonly (readonly GraphNode[])[];

/**
 * Returns why no value matches all `operands` of `&`, or undefined if no contradiction is found.
 * @param isConservative - For importers, whose nodes have more keywords than the checker will see: the result then
 *   includes every contradiction that the checker would report.
 */
export function findContradiction(operands: readonly GraphNode[], isConservative = false): Contradiction | undefined {
  const isSmall = operands.length <= MAX_OPERANDS + Number(isConservative);
  const parts = operands.map(getParts);
  const direct = findDirectContradiction(operands, parts, isConservative, isSmall);
  if (direct !== undefined || !isSmall) return direct;
  for (const [index, operandParts] of parts.entries()) {
    for (const { branches } of operandParts.filter(({ unions }) => unions.length > 0).flatMap(({ unions }) => unions)) {
      const findInBranch = (branch: GraphNode): Contradiction | undefined =>
        findDirectContradiction(
          operands.with(index, branch),
          parts.with(index, getParts(branch)),
          isConservative,
          isSmall,
        );
      const first =
        branches.length <= MAX_PARTS && branches.every(findInBranch) && findInBranch(branches[0] as GraphNode);
      if (first) return { ...first, reason: `in each branch of the union, ${first.reason}`, isInUnion: true };
    }
  }
  return undefined;
}

function findDirectContradiction(
  operands: readonly GraphNode[],
  parts: OperandParts,
  isConservative: boolean,
  isSmall: boolean,
): Contradiction | undefined {
  const kinds = operands.map((operand) => operand.getPossibleKinds());
  if (kinds.includes(0) && !isConservative) return undefined;
  const commonKinds = kinds.reduce((common, mask) => common & mask, ANY_KIND);
  if (commonKinds === 0) return { reason: "the operands of `&` are different kinds of value" };
  const objects = parts.map((nodes) => nodes.filter(({ keywords }) => keywords.type === "object"));
  const forbiddenName = findForbiddenProperty(objects);
  if (forbiddenName !== undefined) {
    const reason = `one operand of \`&\` requires ${formatExcerpt(forbiddenName)}, and another is closed without it`;
    return { reason, isClosedObject: true };
  }
  if (isSmall && hasDisjointOperands(parts, commonKinds))
    return { reason: "the operands of `&` have no value in common" };
  const name = findConflictingProperty(objects);
  if (name === undefined) return undefined;
  return { reason: `${formatExcerpt(name)} is required, and its types have no value in common` };
}

/** Returns a property that one operand requires and that another, closed operand does not declare. */
function findForbiddenProperty(objects: OperandParts): string | undefined {
  const isClosed = (part: GraphNode): boolean => part.additionalProperties === NEVER_NODE;
  const closedOperands = objects.filter((parts) => parts.some(isClosed));
  const requiringOperand = new Map<string, number>();
  objects.forEach((parts, index) => {
    if (closedOperands.every((closed) => closed === parts)) return;
    for (const name of parts.flatMap(({ required }) => required))
      requiringOperand.set(name, (requiringOperand.get(name) ?? index) === index ? index : MULTIPLE_OPERANDS);
  });
  for (const [index, parts] of objects.entries()) {
    for (const part of parts.filter(isClosed)) {
      for (const [name, requiringIndex] of requiringOperand)
        if (requiringIndex !== index && part.getProperty(name) === undefined) return name;
    }
  }
  return undefined;
}

/** Returns a required property that two operands declare with disjoint types. */
function findConflictingProperty(objects: OperandParts): string | undefined {
  if (objects.filter((parts) => parts.length > 0).length < 2) return undefined;
  // Only a name that two operands declare can conflict, so the operand with the most parts, which in a chain of
  // intersections is all the earlier links, is only searched for the names of the others.
  const largest = objects.reduce((left, right) => (right.length > left.length ? right : left));
  const names = new Set<string>();
  for (const parts of objects) {
    if (parts !== largest) for (const { properties } of parts) properties?.forEach((_, name) => void names.add(name));
  }
  const getRequired = createLazy(() => new Set(objects.flat().flatMap((part) => part.required)));
  const firstDeclarations = new Map<string, [operandIndex: number, node: GraphNode]>();
  for (const [index, parts] of objects.entries()) {
    for (const { properties } of parts) {
      for (const name of properties?.keys() ?? EMPTY) {
        if (!names.has(name)) continue;
        const node = properties?.get(name) as GraphNode;
        const [firstIndex, firstNode] = getOrInsert(firstDeclarations, name, () => [index, node]);
        if (firstIndex === index || firstNode === node || !getRequired().has(name)) continue;
        const kinds = node.getPossibleKinds() & firstNode.getPossibleKinds();
        if (kinds === 0 || hasDisjointOperands([getParts(node), getParts(firstNode)], kinds)) return name;
      }
    }
  }
  return undefined;
}

/** Whether two operands have disjoint lists of values, or disjoint ranges for all of the `kinds`. */
function hasDisjointOperands(operands: OperandParts, kinds: number): boolean {
  const hasConflict = <Constraint>(
    read: (part: GraphNode) => Constraint | undefined,
    isConflict: (a: Constraint, b: Constraint) => boolean,
  ): boolean => {
    const lists = operands.map((parts) => parts.map(read).filter((constraint) => constraint !== undefined));
    return lists.some((left) =>
      lists.some((right) => left !== right && left.some((a) => right.some((b) => isConflict(a, b)))),
    );
  };
  if (hasConflict(getValueKeys, (a, b) => ![...a].some((key) => b.has(key)))) return true;
  return RANGE_KEYWORDS.some(
    ([minKeyword, maxKeyword, boundedKinds]) =>
      (kinds & ~boundedKinds) === 0 &&
      hasConflict<SchemaObject>(
        ({ keywords }) => ((keywords[minKeyword] ?? keywords[maxKeyword]) === undefined ? undefined : keywords),
        ({ [minKeyword]: min }, { [maxKeyword]: max }) =>
          min !== undefined && max !== undefined && compareNumbers(min, max) > 0,
      ),
  );
}

/** Returns the JSON texts of the values that `node`, or every branch of its `anyOf`, lists. */
function getValueKeys({ values, unions: [union] }: GraphNode): Set<string> | undefined {
  const branchValues = union?.isExclusive === false ? union.branches.map((branch) => branch.values) : undefined;
  const allValues = values ?? (branchValues?.every((list) => list !== undefined) ? branchValues.flat() : undefined);
  return allValues && new Set(allValues.map((value) => stringifyJson(value)));
}

/** Leaves out nodes with an error, and nodes whose `patternProperties` may declare any name. */
function getParts(operand: GraphNode): GraphNode[] {
  return getConjuncts([operand], MAX_PARTS).filter(
    ({ source, metadata }) =>
      typeof source === "object" && !metadata.hasError && source.patternProperties === undefined,
  );
}
