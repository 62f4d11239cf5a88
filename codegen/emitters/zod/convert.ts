// A generated schema never transforms a value: it returns what it was given, or reports issues. So an intersection can
// check each operand on its own, and no branch of a union drops the properties of another.
import type { Declaration } from "../../../compiler/graph/declarations.js";
import { getApplicableNodes, getConjuncts } from "../../../compiler/graph/intersection.js";
import { ANY_NODE, type GraphNode } from "../../../compiler/graph/node.js";
import { KEYWORDS } from "../../../compiler/schema/keywords.js";
import { ANY_KIND, CONTAINER_KINDS, KINDS } from "../../../compiler/schema/kinds.js";
import { formatStringLiteral, INDENT } from "../../text/literals.js";
import { convertArray, convertObject, getUnevaluatedChecks, mergeObjects } from "./containers.js";
import { getOmittedNames } from "./omitted-properties.js";
import { convertNumber, convertString, convertValues, filterValues } from "./scalars.js";
import {
  appendChecks,
  enterTest,
  formatList,
  hasLogic,
  MAX_INLINE_DEPTH,
  NEVER_CODE,
  type Scope,
  UNKNOWN_CODE,
  type ZodCode,
} from "./scope.js";
import { convertUnion } from "./unions.js";

/** The asserting keywords that `convertOwnKeywords` does not read, or reads as kinds. */
const COMPOSING_KEYWORDS: ReadonlySet<string> = new Set(
  `type $ref $recursiveRef $dynamicRef allOf anyOf oneOf not if then else dependencies dependentRequired
  dependentSchemas unevaluatedProperties unevaluatedItems discriminator`.split(/\s+/),
);

const SINGLE_KINDS: readonly number[] = Object.values(KINDS);

/** Returns a schema that accepts the values that `node` accepts in `scope.view`. */
export function convertNode(node: GraphNode, scope: Scope): ZodCode {
  const { target, keywordCount, keywords } = node;
  if (target !== undefined && keywordCount === 1) return convertReference(target, scope);
  const isComposite =
    target !== undefined ||
    node.allOf.length > 0 ||
    hasLogic(node) ||
    (keywords.unevaluatedProperties ?? keywords.unevaluatedItems ?? keywords.$dynamicRef) !== undefined;
  if (isComposite) return convertIntersection([node], scope);
  if (node.values !== undefined) return convertValues(filterValues(node.values, [node]), scope);
  if (node.kinds === ANY_KIND && !hasOwnConstraint(node)) return UNKNOWN_CODE;
  return convertOwnKeywords([node], node.kinds & scope.kinds, scope);
}

/** Returns a schema that accepts the values that all of `nodes` accept. */
export function convertAll(nodes: readonly GraphNode[], scope: Scope): ZodCode {
  return nodes.length < 2 ? convertNode(nodes[0] ?? ANY_NODE, scope) : convertIntersection(nodes, scope);
}

export function getPossibleKinds(nodes: readonly GraphNode[]): number {
  return nodes.reduce((kinds, node) => kinds & node.getPossibleKinds(), ANY_KIND);
}

function hasOwnConstraint({ keywords, contentEncoding }: GraphNode): boolean {
  for (const keyword in keywords) if (KEYWORDS.get(keyword)?.asserts && !COMPOSING_KEYWORDS.has(keyword)) return true;
  return contentEncoding === "base64";
}

/** Converts a reference to a name, unless an enclosing schema makes a property that `target` requires optional. */
function convertReference(target: GraphNode, scope: Scope): ZodCode {
  if (scope.optionalNames.length > 0 && scope.inlineDepth < MAX_INLINE_DEPTH) {
    const ownNames = getOmittedNames(target, scope);
    const isRelaxed = (name: string): boolean => scope.optionalNames.includes(name) && !ownNames.includes(name);
    if (getApplicableNodes([target]).some(({ required }) => required.some(isRelaxed)))
      return convertNode(target, { ...scope, inlineDepth: scope.inlineDepth + 1 });
  }
  return scope.file.formatReference(target.declaration as Declaration, scope);
}

function convertIntersection(nodes: readonly GraphNode[], outer: Scope): ZodCode {
  const kinds = outer.kinds & getPossibleKinds(nodes);
  if (kinds === 0) return NEVER_CODE;
  const omittedNames = kinds & KINDS.object ? nodes.flatMap((node) => getOmittedNames(node, outer)) : [];
  const scope = { ...outer, kinds, optionalNames: [...new Set([...outer.optionalNames, ...omittedNames])] };
  const inlineNodes = new Set(nodes);
  for (const { allOf } of inlineNodes) for (const operand of allOf) inlineNodes.add(operand);
  const parts = [...inlineNodes];
  const targets = [...new Set(parts.flatMap(({ target }) => target ?? []))];
  const constraining = parts.filter(hasOwnConstraint);
  const addsNothing = constraining.length === 0 && targets.length === 1 && !parts.some(hasLogic);

  const conjuncts = getConjuncts(nodes);
  const isReference = addsNothing && !((targets[0] as GraphNode).getPossibleKinds() & outer.kinds & ~kinds);
  if (!isReference && !conjuncts.some(hasLogic)) {
    const values = conjuncts.find((node) => node.values !== undefined)?.values;
    if (values !== undefined) return convertValues(filterValues(values, nodes), scope);
    if (!(kinds & CONTAINER_KINDS)) return convertOwnKeywords(conjuncts, kinds, scope);
  }
  const isObject = (kinds & ~KINDS.null) === KINDS.object && constraining.length + targets.length > 1;
  const merged = isObject ? mergeObjects(parts, targets, scope) : undefined;
  if (merged !== undefined) return kinds & KINDS.null ? { text: `${merged.text}.nullable()`, kinds } : merged;

  const unions = parts.flatMap((part) => part.unions.map((union) => [union, part] as const));
  const isSingle = constraining.length + targets.length + unions.length === 1;
  const inner = isSingle ? scope : { ...scope, indent: scope.indent + INDENT };
  const operands = [
    ...targets.map((target) => convertReference(target, inner)),
    ...constraining.map((part) => convertOwnConstraints(part, inner)),
    ...unions.map(([union, part]) => convertUnion(union, part, inner)),
  ];
  const acceptedKinds = operands.reduce((mask, operand) => mask & operand.kinds, ANY_KIND);
  if (acceptedKinds & outer.kinds & ~kinds) operands.push(convertOwnKeywords([ANY_NODE], kinds, inner));
  const checks = parts.flatMap((part) => [...getLogicChecks(part, scope), ...getUnevaluatedChecks(part, scope)]);
  return appendChecks(intersect(operands, scope), checks, scope);
}

/** Converts `node` without its reference, operands, unions and conditions. */
function convertOwnConstraints(node: GraphNode, scope: Scope): ZodCode {
  if (node.values === undefined) return convertOwnKeywords([node], scope.kinds, scope);
  const entries = Object.entries(node.keywords).filter(([keyword]) => !COMPOSING_KEYWORDS.has(keyword));
  return convertValues(filterValues(node.values, [node.scope.getNode(Object.fromEntries(entries))]), scope);
}

function intersect(operands: readonly ZodCode[], scope: Scope): ZodCode {
  if (operands.length < 2) return operands[0] ?? UNKNOWN_CODE;
  const texts = operands.map(({ text }) => text);
  return {
    text: scope.file.importHelper("allOf") + formatList("(", texts, ")", scope),
    kinds: operands.reduce((mask, { kinds }) => mask & kinds, ANY_KIND),
  };
}

/** Returns the checks for `not`, `if` and the dependencies of `node`. */
function getLogicChecks(node: GraphNode, scope: Scope): string[] {
  const { not, condition, consequent = ANY_NODE, alternate = ANY_NODE, dependencies } = node;
  const { file } = scope;
  const convertOutcome = (outcome: GraphNode): string =>
    convertNode(outcome, { ...scope, indent: scope.indent + INDENT, kinds: ANY_KIND }).text;
  const checks = dependencies.map(
    ({ trigger, node: dependent }) =>
      `${file.importHelper("ifPresent")}(${formatStringLiteral(trigger)}, ${convertOutcome(dependent)})`,
  );
  if (not !== undefined) checks.push(`${file.importHelper("not")}(${convertNode(not, enterTest(scope)).text})`);
  if (condition !== undefined) {
    const test = convertNode(condition, enterTest(scope)).text;
    checks.push(
      `${file.importHelper("ifThenElse")}(${test}, ${convertOutcome(consequent)}, ${convertOutcome(alternate)})`,
    );
  }
  return checks;
}

/** Converts the keywords of `parts` for each of `kinds`. Only scalar kinds may have more than one part. */
function convertOwnKeywords(parts: readonly GraphNode[], kinds: number, outer: Scope): ZodCode {
  const [first = ANY_NODE] = parts;
  const isNullable = (kinds & KINDS.null) !== 0;
  const isSingle = SINGLE_KINDS.includes(kinds & ~KINDS.null);
  const scope = isSingle ? outer : { ...outer, indent: outer.indent + INDENT };
  const texts: string[] = [];
  if (kinds & KINDS.object) {
    const code = convertObject(first, scope);
    if (kinds === KINDS.object) return code;
    texts.push(code.text);
  }
  if (kinds & KINDS.array) texts.push(convertArray(first, scope).text);
  if (kinds & KINDS.string) texts.push(convertString(parts, scope));
  if (kinds & KINDS.number) texts.push(convertNumber(parts, kinds, scope));
  if (kinds & KINDS.boolean) texts.push("z.boolean()");
  if (texts.length === 0) return isNullable ? { text: "z.null()", kinds } : NEVER_CODE;
  const text = isSingle ? (texts[0] as string) : `z.union(${formatList("[", texts, "]", outer)})`;
  return { text: isNullable ? `${text}.nullable()` : text, kinds };
}
