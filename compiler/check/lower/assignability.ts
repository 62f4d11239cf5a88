import type { TypeNode } from "../../../grammar/syntax.js";
import { compareDecimals, isDecimal } from "../../../runtime/validation/decimal.js";
import { getOrInsert } from "../../collections.js";
import { getConjuncts } from "../../graph/intersection.js";
import { TypeGraph } from "../../graph/type-graph.js";
import { validateValue } from "../../graph/validate.js";
import { compareNumbers, isJsonEqual, isNumber, parseNumber } from "../../schema/json.js";
import { KEYWORDS } from "../../schema/keywords.js";
import { KINDS } from "../../schema/kinds.js";
import { findIndexType, type ObjectShape } from "../object-shape.js";
import type { ScopedType } from "../scope.js";
import { findItemTypes, type ItemTypes, listBranches, unwrapType } from "./branches.js";
import { createLazyDefinitions } from "./named.js";
import { getPropertyType } from "./property-type.js";
import { getObjectShape } from "./shape.js";
import { lowerType } from "./type.js";

/** The branches of a union. Literals are apart, so that two enums are compared in linear time. */
interface TargetBranches {
  readonly literals: ReadonlySet<string>;
  readonly nonLiterals: readonly ScopedType[];
  readonly all: readonly ScopedType[];
}

/**
 * TypeScript's `source extends target`, for `Exclude` and `Extract`: further properties are allowed. Unlike there, a
 * format or a bound of a scalar `target` counts, so `email` is assignable to `string` but not the reverse.
 */
export class AssignabilityChecker {
  /** Whether a result is meaningless, because it depends on a type parameter or on a type with an error. */
  isUnresolved = false;
  private readonly targets = new Map<ScopedType, TargetBranches>();
  private readonly nodeIds = new Map<TypeNode, number>();
  /** The pairs of objects or arrays that match, or are being compared: a recursive type is assumed to match. */
  private readonly matchingPairs = new Set<string>();
  /** `matchingPairs` in order. A mismatch removes those after it, which may rest on its assumption. */
  private readonly pairLog: string[] = [];

  isAssignable(source: ScopedType, target: ScopedType): boolean {
    const { literals, nonLiterals, all } = getOrInsert(this.targets, target, () =>
      groupTargetBranches(this.listBranches(target)),
    );
    return this.listBranches(source).every((from) => {
      const value = findLiteralKey(from);
      if (value !== undefined && literals.has(value)) return true;
      return (value === undefined ? all : nonLiterals).some((to) => this.isBranchAssignable(from, to));
    });
  }

  private listBranches(type: ScopedType): ScopedType[] {
    const branches = listBranches(type);
    this.isUnresolved ||= branches === undefined;
    return branches ?? [];
  }

  private isBranchAssignable(source: ScopedType, target: ScopedType): boolean {
    const [from, to] = [unwrapType(source), unwrapType(target)];
    const [sourceShape, targetShape] = [getObjectShape(from.node, from.scope), getObjectShape(to.node, to.scope)];
    this.isUnresolved ||= !!sourceShape?.incomplete || !!targetShape?.incomplete;
    if (targetShape !== undefined)
      return !!sourceShape && this.compareOnce(from, to, () => this.isShapeAssignable(sourceShape, targetShape));
    const [sourceItems, targetItems] = [findItemTypes(from), findItemTypes(to)];
    if (targetItems !== undefined)
      return !!sourceItems && this.compareOnce(from, to, () => this.areItemsAssignable(sourceItems, targetItems));
    if (sourceShape === undefined && sourceItems === undefined) return isScalarAssignable(source, target);
    const graph = new TypeGraph(createLazyDefinitions(source.scope.state));
    const targetKinds = graph.getNode(lowerType(target.node, target.scope)).getPossibleKinds();
    return (targetKinds & KINDS[sourceItems ? "array" : "object"]) !== 0;
  }

  private compareOnce(source: ScopedType, target: ScopedType, compare: () => boolean): boolean {
    const { matchingPairs, pairLog } = this;
    const pair = `${this.getIdentity(source)}|${this.getIdentity(target)}`;
    if (matchingPairs.has(pair)) return true;
    const logIndex = pairLog.push(pair) - 1;
    matchingPairs.add(pair);
    source.scope.state.expansion.enterLevel();
    const isMatch = compare();
    source.scope.state.expansion.leaveLevel();
    if (!isMatch) for (const removed of pairLog.splice(logIndex)) matchingPairs.delete(removed);
    return isMatch;
  }

  /** The body of a generic type is another type for each list of arguments. */
  private getIdentity({ node, scope }: ScopedType): string {
    const id = getOrInsert(this.nodeIds, node, () => this.nodeIds.size);
    return [id, ...Array.from(scope.bindings?.values() ?? [], ({ identity }) => identity)].join();
  }

  private isShapeAssignable(source: ObjectShape, target: ObjectShape): boolean {
    const [targetProperties, targetIndex] = [[...target.members], findIndexType(target)];
    // As in TypeScript, a target with only optional properties needs one of them in the source.
    const isWeak = !targetIndex && target.members.size > 0 && targetProperties.every(([, item]) => !item.isRequired);
    if (isWeak && source.members.size > 0 && !targetProperties.some(([name]) => source.members.has(name))) return false;
    const hasProperties = targetProperties.every(([name, expected]) => {
      const actual = source.members.get(name);
      if (expected.isRequired && !actual?.isRequired) return false;
      return actual === undefined || this.isAssignable(getPropertyType(actual), getPropertyType(expected));
    });
    if (!hasProperties || targetIndex === undefined) return hasProperties;
    const otherTypes = [...source.members].flatMap(([name, item]) =>
      target.members.has(name) ? [] : getPropertyType(item),
    );
    return [...otherTypes, findIndexType(source)].every((type) => !type || this.isAssignable(type, targetIndex));
  }

  private areItemsAssignable(source: ItemTypes, target: ItemTypes): boolean {
    if (source.requiredCount < target.requiredCount) return false;
    // The index after both prefixes compares the rest types.
    for (let index = 0; index <= Math.max(source.prefix.length, target.prefix.length); index++) {
      const [from, to] = [source.prefix[index] ?? source.rest, target.prefix[index] ?? target.rest];
      if (from !== undefined && (to === undefined || !this.isAssignable(from, to))) return false;
    }
    return true;
  }
}

function groupTargetBranches(all: readonly ScopedType[]): TargetBranches {
  const values = all.map(findLiteralKey);
  const literals = new Set(values.filter((value) => value !== undefined));
  return { literals, nonLiterals: all.filter((_, index) => values[index] === undefined), all };
}

function findLiteralKey(type: ScopedType): string | undefined {
  const { node } = unwrapType(type);
  if (node.kind === "number") return String(parseNumber(node.text));
  return node.kind === "literal" ? JSON.stringify(node.value) : undefined;
}

function isScalarAssignable(source: ScopedType, target: ScopedType): boolean {
  const graph = new TypeGraph(createLazyDefinitions(source.scope.state));
  const targetNode = graph.getNode(lowerType(target.node, target.scope));
  const sourceNode = graph.getNode(lowerType(source.node, source.scope));
  const sourceParts = getConjuncts([sourceNode]);
  const values = sourceParts.find((part) => part.values !== undefined)?.values;
  if (values !== undefined) return values.every((value) => validateValue(value, targetNode) === undefined);
  if ((sourceNode.getPossibleKinds() & ~targetNode.getPossibleKinds()) !== 0) return false;
  return getConjuncts([targetNode]).every(({ keywords }) =>
    Object.entries(keywords).every(
      ([keyword, expected]) =>
        !isScalarConstraint(keyword) ||
        sourceParts.some((part) => isAsStrict(keyword, part.keywords[keyword], expected)),
    ),
  );
}

function isScalarConstraint(keyword: string): boolean {
  return (
    keyword === "contentEncoding" ||
    (KEYWORDS.get(keyword)?.asserts === true && !/^(?:type|\$ref|allOf)$/.test(keyword))
  );
}

/** Whether `keyword` with the value `actual` allows no more than with the value `expected`. */
function isAsStrict(keyword: string, actual: unknown, expected: unknown): boolean {
  const direction = /min/i.test(keyword) ? 1 : /max/i.test(keyword) ? -1 : 0;
  if (direction !== 0 && isNumber(actual) && isNumber(expected))
    return compareNumbers(actual, expected) * direction >= 0;
  if (direction !== 0 && isDecimal(actual) && isDecimal(expected))
    return compareDecimals(actual, expected) * direction >= 0;
  return isJsonEqual(actual, expected);
}
