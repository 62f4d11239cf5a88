import { getDiscriminatorTags } from "../../../compiler/graph/discriminator.js";
import { getConjuncts, Intersection } from "../../../compiler/graph/intersection.js";
import type { GraphNode, Union } from "../../../compiler/graph/node.js";
import type { Json } from "../../../compiler/schema/json.js";
import { getJsonType, KINDS } from "../../../compiler/schema/kinds.js";
import { formatInlineLiteral, formatStringLiteral, INDENT } from "../../text/literals.js";
import { convertAll, getPossibleKinds } from "./convert.js";
import { isOmitted, mayBecomeAmbiguous } from "./omitted-properties.js";
import { filterValues } from "./scalars.js";
import { formatList, hasLogic, isTolerant, NEVER_CODE, type Scope, type ZodCode } from "./scope.js";

/** The nodes that a value must all match to be in one branch. */
type Branch = readonly GraphNode[];

/** A required property whose values select a branch. */
interface Tags {
  readonly name: string;
  readonly valuesByBranch: readonly (readonly Json[])[];
}

/** Converts one union of `parent`. */
export function convertUnion(union: Union, parent: GraphNode, scope: Scope): ZodCode {
  const allBranches = union.branches
    .filter((branch) => branch.getPossibleKinds() & scope.kinds)
    .map((branch) => addDiscriminatorTags(branch, parent));
  const isExclusive =
    union.isExclusive &&
    !isTolerant(scope.view) &&
    haveCommonKind(allBranches, scope) &&
    !mayBecomeAmbiguous(union.branches, scope);
  const isNull = ([node]: Branch): boolean => node?.kinds === KINDS.null && !node.hasStructure() && isLeaf(node);
  const nullCount = allBranches.filter(isNull).length;
  const others = allBranches.filter((branch) => !isNull(branch));
  const isNullable =
    nullCount > 0 &&
    others.length > 0 &&
    (!isExclusive || (nullCount === 1 && !others.some((branch) => getPossibleKinds(branch) & KINDS.null)));
  const code = convertBranches(isNullable ? others : allBranches, isExclusive, scope);
  return isNullable ? { text: `${code.text}.nullable()`, kinds: code.kinds | KINDS.null } : code;
}

function isLeaf({ reference, allOf, unions, not, condition }: GraphNode): boolean {
  return allOf.length + unions.length === 0 && (reference ?? not ?? condition) === undefined;
}

function convertBranches(branches: readonly Branch[], isExclusive: boolean, scope: Scope): ZodCode {
  if (branches.length < 2) return branches[0] === undefined ? NEVER_CODE : convertAll(branches[0], scope);
  const inner = { ...scope, indent: scope.indent + INDENT };
  const codes = branches.map((branch) => convertAll(branch, inner));
  const kinds = codes.reduce((mask, code) => mask | code.kinds, 0);
  const texts = codes.map(({ text }) => text);
  const tags = kinds === KINDS.object ? findTags(branches, scope) : undefined;
  if (tags === undefined)
    return { text: `z.${isExclusive ? "xor" : "union"}(${formatList("[", texts, "]", scope)})`, kinds };
  const name = formatStringLiteral(tags.name);
  if (codes.every(({ isObject }) => isObject))
    return { text: `z.discriminatedUnion(${name}, ${formatList("[", texts, "]", scope)})`, kinds };
  const options = texts.map((text, index) => `[${formatInlineLiteral(tags.valuesByBranch[index])}, ${text}]`);
  return { text: `${scope.file.importHelper("taggedUnion")}(${name}, ${formatList("[", options, "]", scope)})`, kinds };
}

function addDiscriminatorTags(branch: GraphNode, parent: GraphNode): Branch {
  const tags = getDiscriminatorTags(parent, branch);
  if (tags === undefined) return [branch];
  return [branch, branch.scope.getNode({ properties: { [tags.propertyName]: { enum: tags.values } } })];
}

function haveCommonKind(branches: readonly Branch[], scope: Scope): boolean {
  let seenKinds = 0;
  return branches.some((branch) => {
    const kinds = getPossibleKinds(branch) & scope.kinds;
    const isCommon = (seenKinds & kinds) !== 0;
    seenKinds |= kinds;
    return isCommon;
  });
}

/** Finds a property that every branch requires, and whose listed values differ between any two of them. */
function findTags(branches: readonly Branch[], scope: Scope): Tags | undefined {
  const merged = branches.map((branch) => new Intersection(getConjuncts(branch)));
  for (const name of merged[0]?.keys.required ?? []) {
    if (scope.optionalNames.includes(name) || name === "__proto__") continue;
    const seenValues = new Set<Json>();
    const valuesByBranch: Json[][] = [];
    for (const branch of merged) {
      const values = getTagValues(branch, name, scope);
      if (values.length === 0 || values.some((value) => seenValues.has(value))) break;
      for (const value of values) seenValues.add(value);
      valuesByBranch.push(values);
    }
    if (valuesByBranch.length === branches.length) return { name, valuesByBranch };
  }
  return undefined;
}

/** Returns the values that `branch` allows for `name`, or none unless it is required and lists only scalars. */
function getTagValues(branch: Intersection, name: string, scope: Scope): Json[] {
  const nodes = branch.keys.required.has(name) ? branch.getDeclaredProperty(name) : [];
  const parts = getConjuncts(nodes);
  const values = parts.some(hasLogic) ? [] : (parts.find((node) => node.values !== undefined)?.values ?? []);
  const isScalar = (value: Json): boolean => typeof value !== "object" || getJsonType(value) === "null";
  return values.every(isScalar) && !nodes.some((node) => isOmitted(node, scope)) ? filterValues(values, nodes) : [];
}
