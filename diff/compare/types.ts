import { getUnion, groupBy } from "../../compiler/collections.js";
import type { Json } from "../../compiler/schema/json.js";
import { getBound, isIntegerShape, LOWER, UPPER } from "../normal-form/bounds.js";
import { describeType, describeUnion } from "../normal-form/describe.js";
import { testType } from "../normal-form/membership.js";
import { isAnything, type Literal, type NormalType, SHAPE_KIND_COUNT, type ShapeBranch } from "../normal-form/type.js";
import { areAnnotationsEqual, compareAnnotations } from "./annotations.js";
import { pairBranches, type UnpairedBranch } from "./branches.js";
import { isExtensibleEnum } from "./extensible-enums.js";
import { type ComparisonPair, classifyEffect, getCompatibleEffect, getTypeNames, type ValueSetChange } from "./pair.js";

/** The longest range of integers that is compared with a list of literals. */
const MAX_ENUMERABLE_RANGE = 256;

/** The comparator of two types. */
export function compareTypes(before: NormalType, after: NormalType, pair: ComparisonPair): void {
  // In `T` against `T | null`, the null belongs to this use and not to `T`.
  const isNullOfUse =
    (before.name === undefined) !== (after.name === undefined) &&
    before.literals.has("null") !== after.literals.has("null");
  pair.typeNames = isNullOfUse ? undefined : getTypeNames(before, after);
  if (pair.flow.omitted === undefined) {
    for (const flag of ["readOnly", "writeOnly"] as const)
      if (!before.flags[flag] !== !after.flags[flag]) pair.report("direction-changed", "both", `${flag} changed`);
  }
  if (compareWrappedTypes(before, after, pair)) return;
  compareAnnotations(before.annotations, after.annotations, pair, before.name, after.name);
  const [wasAnything, isNowAnything] = [isAnything(before), isAnything(after)];
  if (wasAnything && isNowAnything && before.branches.length + after.branches.length === 2 * SHAPE_KIND_COUNT) return;

  const reportTypeChange = (effect: ValueSetChange): void =>
    pair.report("type-changed", effect, `type changed from ${describeType(before)} to ${describeType(after)}`);
  if (wasAnything ? excludesKind(after) : isNowAnything && excludesKind(before)) {
    reportTypeChange(wasAnything ? "narrows" : "widens");
    return;
  }

  const [removedLiterals, addedLiterals] = [findRejectedLiterals(before, after), findRejectedLiterals(after, before)];
  const { removed, added, pairedCount } = pairBranchesByKind(before, after, pair);
  let sharedCount = pairedCount;
  for (const [key, oldLiteral] of before.literals) {
    const newLiteral = after.literals.get(key);
    if (newLiteral === undefined) continue;
    if (key !== "null") sharedCount++;
    if (oldLiteral.annotations.length + newLiteral.annotations.length > 0)
      pair.addChild(pair.getPair(compareAnnotations, oldLiteral.annotations, newLiteral.annotations), `<${key}>`);
  }

  const [hasRemoved, hasAdded] = [removed.length + removedLiterals.length > 0, added.length + addedLiterals.length > 0];
  if (!hasRemoved && !hasAdded) return;
  const narrows = removedLiterals.length > 0 || removed.some(({ isSubsumed }) => !isSubsumed);
  const isExtensible = pair.flow.sender === "new" && isExtensibleEnum(before.annotations);
  const widens =
    addedLiterals.some(({ value }) => !isExtensible || value === null) || added.some(({ isSubsumed }) => !isSubsumed);
  // Adding or removing a branch that another one subsumes is compatible.
  const subsumedEffect = getCompatibleEffect(pair.flow);
  const isNullOnly =
    removed.length + added.length === 0 && [...removedLiterals, ...addedLiterals].every(({ value }) => value === null);
  if (sharedCount === 0 && !isNullOnly) {
    reportTypeChange(narrows || widens ? classifyEffect(narrows, widens) : subsumedEffect);
    return;
  }
  if (hasRemoved) {
    const message = `can no longer be ${describeUnpaired(removed, removedLiterals)}`;
    pair.report("value-removed", narrows ? "narrows" : subsumedEffect, message, "", {
      before: listValues(removedLiterals),
    });
  }
  if (hasAdded) {
    const message = `may now be ${describeUnpaired(added, addedLiterals)}`;
    pair.report("value-added", widens ? "widens" : subsumedEffect, message, "", { after: listValues(addedLiterals) });
  }
}

function describeUnpaired(branches: readonly UnpairedBranch[], literals: readonly Literal[]): string {
  const shapes = branches.map(({ branch }) => branch.shape);
  return describeUnion(shapes, literals);
}

function listValues(literals: readonly Literal[]): Json[] | undefined {
  return literals.length === 0 ? undefined : literals.map(({ value }) => value);
}

/** Whether the type has no branch for strings, for numbers, for arrays or for objects. */
function excludesKind({ branches }: NormalType): boolean {
  return new Set(branches.map(({ shape }) => shape.kind)).size < SHAPE_KIND_COUNT;
}

/**
 * If both types wrap another type in the same way, compares the wrapped types instead, so that a change in those is
 * found once for all their uses. Returns whether it did.
 */
function compareWrappedTypes(before: NormalType, after: NormalType, pair: ComparisonPair): boolean {
  const [oldWrapped, newWrapped] = [before.wrapped, after.wrapped];
  if (oldWrapped === undefined || newWrapped === undefined) return false;
  const hasSameNullability = (a: NormalType, b: NormalType): boolean =>
    a.literals.has("null") === b.literals.has("null");
  if (!hasSameNullability(before, after) || !hasSameNullability(oldWrapped.type, newWrapped.type)) return false;
  // If both levels changed, an annotation may only have moved from one to the other.
  if (
    !areAnnotationsEqual(oldWrapped.annotations, newWrapped.annotations) &&
    !areAnnotationsEqual(oldWrapped.type.annotations, newWrapped.type.annotations)
  )
    return false;
  if (!areAnnotationsEqual(before.annotations, after.annotations))
    compareAnnotations(oldWrapped.annotations, newWrapped.annotations, pair, before.name, after.name);
  pair.addChild(pair.getPair(compareTypes, oldWrapped.type, newWrapped.type));
  return true;
}

/** Returns the literals of `type` that `otherType` is not certain to accept. */
function findRejectedLiterals(type: NormalType, otherType: NormalType): Literal[] {
  const rejected: Literal[] = [];
  for (const [key, literal] of type.literals) if (!testType(otherType, literal.value, key)) rejected.push(literal);
  return rejected;
}

function pairBranchesByKind(
  before: NormalType,
  after: NormalType,
  pair: ComparisonPair,
): { removed: UnpairedBranch[]; added: UnpairedBranch[]; pairedCount: number } {
  const oldByKind = groupBy(before.branches, ({ shape }) => shape.kind);
  const newByKind = groupBy(after.branches, ({ shape }) => shape.kind);
  const removed: UnpairedBranch[] = [];
  const added: UnpairedBranch[] = [];
  let pairedCount = 0;
  for (const kind of getUnion(oldByKind.keys(), newByKind.keys())) {
    const oldBranches = oldByKind.get(kind) ?? [];
    const [oldUnpaired, newUnpaired] = pairBranches(oldBranches, newByKind.get(kind) ?? [], pair);
    pairedCount += oldBranches.length - oldUnpaired.length;
    for (const unpaired of oldUnpaired) if (!isEnumeratedBy(unpaired.branch, after)) removed.push(unpaired);
    for (const unpaired of newUnpaired) if (!isEnumeratedBy(unpaired.branch, before)) added.push(unpaired);
  }
  return { removed, added, pairedCount };
}

/** Whether the branch is a range of integers that are all literals of the type. */
function isEnumeratedBy({ shape }: ShapeBranch, { literals }: NormalType): boolean {
  if (shape.kind !== "number" || !isIntegerShape(shape)) return false;
  const [min, max] = [Number(getBound(shape, LOWER)?.value), Number(getBound(shape, UPPER)?.value)];
  if (!Number.isSafeInteger(min) || !(max - min < MAX_ENUMERABLE_RANGE)) return false;
  return Array.from({ length: max - min + 1 }, (_, offset) => String(min + offset)).every((key) => literals.has(key));
}
