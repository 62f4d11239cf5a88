import type { Declaration } from "../../compiler/graph/declarations.js";
import { getDiscriminatorTags } from "../../compiler/graph/discriminator.js";
import { mergeConjuncts } from "../../compiler/graph/intersection.js";
import { ANY_NODE, type GraphNode, NEVER_NODE } from "../../compiler/graph/node.js";
import { getPropertyTraits, mergePropertyTraits } from "../../compiler/graph/traits.js";
import {
  BINARY,
  BYTES_OR_TEXT,
  DATE_OR_TEXT,
  DATE_TRAITS,
  FILE,
  OMITTING_TRAITS,
  TEXT_UPLOAD,
  UPLOAD,
  WIDE_INTEGER,
} from "../../compiler/graph/views.js";
import { ANY_KIND, CONTAINER_KINDS, getJsonType, KINDS } from "../../compiler/schema/kinds.js";
import { formatInlineComment } from "../text/comments.js";
import { formatStringLiteral, formatTypeKey } from "../text/literals.js";
import { createTypeContext, getEnclosingTraits, type TypeContext } from "./context.js";
import { convertDependencies, convertObject, omitsIndexSignature } from "./convert-object.js";
import { findDescribingBranch, getDescription } from "./docs.js";
import {
  createTsIntersection,
  createTsType,
  createTsUnion,
  NEVER_TYPE,
  OBJECT_TYPE,
  printLiteralType,
  printTsOperand,
  printTsType,
  type TsType,
  UNKNOWN_TYPE,
} from "./ts-type.js";

const PRIMITIVES = (["string", "number", "boolean", "null"] as const).map((name) => createTsType(name, KINDS[name]));
const BIGINT = createTsType("bigint", KINDS.number);
const primitiveUnions: TsType[] = [];
/** The type of each declaration in its first view, once it has been converted. */
const declaredTypes = new WeakMap<Declaration, TsType>();

/** Converts a declaration in `context.view`. It must come after those that it uses outside any object or array. */
export function convertDeclaration(declaration: Declaration, context: TypeContext): TsType {
  const type = convertNode(declaration.node, context);
  if (context.view === declaration.views[0]) declaredTypes.set(declaration, type);
  return type;
}

/** Returns a type that holds every value that `node` accepts, and as few others as TypeScript can distinguish. */
export function convertNode(node: GraphNode, outer: TypeContext): TsType {
  const isObject = outer.file.impliesObjects && outer.kinds === ANY_KIND && describesOnlyObjects(node);
  const context = isObject ? { ...outer, kinds: KINDS.object } : outer;
  const { typeParameter } = node.metadata;
  if (typeParameter !== undefined) return createTsType(context.file.getTypeParameterName(typeParameter), ANY_KIND);
  const instance = convertInstance(node, context);
  if (instance !== undefined) return instance;
  if (node.allOf.length + node.unions.length + node.dependencies.length > 0) return convertComposite(node, context);
  const { target } = node;
  if (target === undefined) return convertOwnKeywords(node, context);
  const isOnlyReference = node.kinds === ANY_KIND && !node.hasStructure();
  return isOnlyReference ? convertReference(node, target, context) : convertComposite(node, context);
}

/** Returns the kinds of value that the TypeScript type of `node` may hold. */
export function getTsKinds(node: GraphNode): number {
  let kinds = widenIntegers(node.kinds) & getDeclaredType(node.target?.declaration).kinds;
  for (const operand of node.allOf) kinds &= getTsKinds(operand);
  for (const { branches } of node.unions) kinds &= branches.reduce((mask, branch) => mask | getTsKinds(branch), 0);
  return kinds;
}

/** Adds the `number` kind to `kinds` if it has `integer`, because TypeScript has one type for both. */
function widenIntegers(kinds: number): number {
  return kinds & KINDS.integer ? kinds | KINDS.number : kinds;
}

function getDeclaredType(declaration: Declaration | undefined): TsType {
  return (declaration && declaredTypes.get(declaration)) ?? UNKNOWN_TYPE;
}

/** Whether `node` has `properties` and nothing that refers to another kind of value. */
function describesOnlyObjects(node: GraphNode): boolean {
  if (node.properties === undefined || (node.values ?? node.items ?? node.prefixItems[0]) !== undefined) return false;
  const allowsObject = (branch: GraphNode): boolean =>
    branch.values === undefined && [ANY_KIND, KINDS.object].includes(getTsKinds(branch));
  return getTsKinds(node) === ANY_KIND && node.unions.every(({ branches }) => branches.every(allowsObject));
}

/** Converts a node that combines its own keywords with a reference, operands or unions. */
function convertComposite(node: GraphNode, outer: TypeContext): TsType {
  const summary = outer.file.graph.intersections.getSummary(node);
  const enclosing = summary.hasProperties ? [...outer.enclosing, summary] : outer.enclosing;
  const context: TypeContext = { ...outer, kinds: outer.kinds & getTsKinds(node), enclosing };
  // The traits of one part apply to the whole, or a date that another part calls a string would be `Date & string`.
  const mergedTraits = summary.hasAlternatives ? summary.scalarTraits & ~WIDE_INTEGER : summary.scalarTraits;
  const scalarTraits = context.kinds & CONTAINER_KINDS ? 0 : mergedTraits & context.view.activeTraits;
  if (scalarTraits !== 0) return convertScalars(context.kinds, scalarTraits, context);
  const operands = node.target === undefined ? [] : [convertReference(node, node.target, context)];
  for (const operand of node.allOf) operands.push(convertNode(operand, context));
  const unions = node.unions.map(({ branches }) =>
    createTsUnion(branches.map((branch) => convertBranch(branch, node, context))),
  );
  const withoutOwnKeywords = createTsIntersection([...operands, ...unions]);
  if (!node.hasStructure() && (withoutOwnKeywords.kinds & ~context.kinds) === 0) return withoutOwnKeywords;
  const dependencies = context.kinds & KINDS.object ? convertDependencies(node, context) : [];
  return createTsIntersection([...operands, convertOwnKeywords(node, context, dependencies), ...unions]);
}

/** Converts one branch of a union of `parent`, with its description as an inline comment. */
function convertBranch(branch: GraphNode, parent: GraphNode, context: TypeContext): TsType {
  const type = addDiscriminatorTags(convertNode(branch, context), branch, parent, context);
  const description = findDescribingBranch(parent) === branch ? "" : getDescription(branch);
  if (description === "" || type === UNKNOWN_TYPE || type.alternatives.length !== 1) return type;
  return {
    ...type,
    alternatives: [`${formatInlineComment(description)} ${printTsType(type)}`],
    needsParentheses: true,
  };
}

/** Intersects the `type` of a branch with its discriminator tags, so that TypeScript can narrow the union. */
function addDiscriminatorTags(type: TsType, branch: GraphNode, parent: GraphNode, context: TypeContext): TsType {
  const tags = type.kinds === KINDS.object ? getDiscriminatorTags(parent, branch) : undefined;
  if (tags === undefined) return type;
  const { propertyName, values } = tags;
  const merged = mergeConjuncts(branch);
  const traits = mergePropertyTraits(merged, propertyName) | getEnclosingTraits(propertyName, context);
  if (traits & context.view.activeTraits & OMITTING_TRAITS) return type;
  const key = formatTypeKey(propertyName) + (merged.keys.required.has(propertyName) && traits === 0 ? "" : "?");
  const tagType = createTsType(`{ ${key}: ${values.map(formatStringLiteral).join(" | ")} }`, KINDS.object);
  return createTsIntersection([type, tagType]);
}

/** Converts `node` without its reference, operands and unions. An object type is intersected with `dependencies`. */
function convertOwnKeywords(node: GraphNode, context: TypeContext, dependencies?: readonly TsType[]): TsType {
  const kinds = context.kinds & widenIntegers(node.kinds);
  if (node.values !== undefined) {
    const literals = node.values.map((value) =>
      createTsType(printLiteralType(value), widenIntegers(KINDS[getJsonType(value)])),
    );
    return createTsUnion(literals.filter((literal) => literal.kinds & kinds));
  }
  if (!(kinds & CONTAINER_KINDS)) return convertScalars(kinds, node.scalarTraits, context);
  if (kinds === ANY_KIND && !node.hasStructure()) return UNKNOWN_TYPE;
  const types: TsType[] = [];
  if (kinds & KINDS.object) {
    const object = convertObject(node, context);
    types.push(dependencies === undefined ? object : createTsIntersection([object, ...dependencies]));
  }
  if (kinds & KINDS.array) types.push(convertArray(node, context));
  if (kinds & ~CONTAINER_KINDS) types.push(convertScalars(kinds, node.scalarTraits, context));
  return createTsUnion(types);
}

/** Returns the union of the scalar `kinds`, with `Date`, `Blob` or `bigint` for the `traits` that the view activates. */
function convertScalars(kinds: number, traits: number, { view, file }: TypeContext): TsType {
  const activeTraits = traits & view.activeTraits;
  if (activeTraits === 0) return getPrimitiveUnion(kinds);
  const types: TsType[] = [];
  const addStringType = (name: string): number => types.push(createTsType(file.getGlobalName(name), KINDS.string));
  if (kinds & KINDS.string) {
    if (activeTraits & DATE_TRAITS) addStringType("Date");
    else if (activeTraits & FILE) addStringType("File");
    else if (activeTraits & DATE_OR_TEXT) ["string", "Date"].forEach(addStringType);
    else if (activeTraits & BYTES_OR_TEXT) ["string", "Blob", "Uint8Array"].forEach(addStringType);
    else if (activeTraits & UPLOAD) ["Blob", "Uint8Array", "ArrayBuffer"].forEach(addStringType);
    else addStringType(activeTraits & BINARY ? "Blob" : "string");
    if (activeTraits & TEXT_UPLOAD) addStringType("string");
  }
  if (kinds & KINDS.number) types.push(getPrimitiveUnion(KINDS.number));
  if (kinds & KINDS.number && activeTraits & WIDE_INTEGER) types.push(BIGINT);
  return createTsUnion([...types, getPrimitiveUnion(kinds & ~(KINDS.string | KINDS.number))]);
}

function getPrimitiveUnion(kinds: number): TsType {
  primitiveUnions[kinds] ??= createTsUnion(PRIMITIVES.filter((primitive) => primitive.kinds & kinds));
  return primitiveUnions[kinds];
}

/**
 * Converts the array keywords of `node`. Only `prefixItems` gives a tuple, so the text never grows with `minItems` or
 * `maxItems`.
 */
function convertArray(node: GraphNode, { file, view, indent }: TypeContext): TsType {
  const context = createTypeContext(file, view, indent);
  const { prefixItems, items = ANY_NODE } = node;
  const printArray = (): string => `${printTsOperand(convertNode(items, context))}[]`;
  if (prefixItems.length === 0) return createTsType(items === NEVER_NODE ? "[]" : printArray(), KINDS.array);

  const minItems = Number(node.keywords.minItems ?? 0);
  const maxItems = Number(node.keywords.maxItems ?? Number.POSITIVE_INFINITY);
  const elements = prefixItems.slice(0, maxItems).map((item, index) => {
    const type = convertNode(item, context);
    return index < minItems ? printTsType(type) : `${printTsOperand(type)}?`;
  });
  if (items !== NEVER_NODE && maxItems > prefixItems.length) elements.push(`...${printArray()}`);
  return createTsType(`[${elements.join(", ")}]`, KINDS.array);
}

/** Converts the reference from `node` to `target`: to a name if possible, and otherwise inline. */
function convertReference(node: GraphNode, target: GraphNode, context: TypeContext): TsType {
  const { file } = context;
  // The index signature of an empty base type would apply to every type that extends it.
  if (isEmptyObject(target) && omitsIndexSignature(target, context)) return OBJECT_TYPE;
  const isCyclic = file.cyclicReferences.has(node);
  if (isCyclic || hasPropertyOmittedByContext(target, context)) {
    if (file.inlinedTargets.has(target)) return UNKNOWN_TYPE;
    file.inlinedTargets.add(target);
    const type = isCyclic ? convertOwnKeywords(target, context) : convertNode(target, context);
    file.inlinedTargets.delete(target);
    return type;
  }
  const declaredType = getDeclaredType(target.declaration);
  const { kinds, width } = declaredType;
  if ((kinds & context.kinds) === 0 && context.kinds !== ANY_KIND) return NEVER_TYPE;
  const name = file.getTypeName(target.declaration as Declaration, context.view);
  // `string & { a: A }` is not `never` to TypeScript, so the kinds that cannot occur here must be excluded.
  const excludedKinds =
    context.kinds & KINDS.object && declaredType !== UNKNOWN_TYPE ? kinds & ~context.kinds & ~KINDS.null : 0;
  if (excludedKinds === 0) return createTsType(name, kinds, width);
  const excluded = convertOwnKeywords(ANY_NODE, { ...context, kinds: excludedKinds });
  return createTsType(`Exclude<${name}, ${printTsType(excluded)}>`, kinds & ~excludedKinds, width);
}

function isEmptyObject({ kinds, properties, required, reference, allOf, unions, values }: GraphNode): boolean {
  const childCount = (properties?.size ?? 0) + required.length + allOf.length + unions.length;
  return kinds === KINDS.object && childCount === 0 && (reference ?? values) === undefined;
}

/** Whether another part of an enclosing intersection makes the view omit a property that `node` alone would keep. */
function hasPropertyOmittedByContext(node: GraphNode, context: TypeContext): boolean {
  const { graph } = context.file;
  const omittingTraits = context.view.activeTraits & graph.traits & OMITTING_TRAITS;
  if (omittingTraits === 0 || context.enclosing.length === 0) return false;
  for (const [name, { traits }] of graph.intersections.getSummary(node).properties) {
    if (!(traits & omittingTraits) && getEnclosingTraits(name, context) & omittingTraits) return true;
  }
  return false;
}

/** Returns a type such as `Page<Invoice>`, or undefined if only the expansion gives the right type. */
function convertInstance(node: GraphNode, context: TypeContext): TsType | undefined {
  if (node.instance === undefined) return undefined;
  const { file, view, indent } = context;
  if (file.cyclicInstances.has(node) || hasPropertyOmittedByContext(node, context)) return undefined;
  const { generic, args } = node.instance;
  const kinds = getTsKinds(node);
  if (kinds & ~context.kinds || args.some((argument) => getPropertyTraits(argument) !== 0)) return undefined;
  const types = args.map((argument) => convertNode(argument, createTypeContext(file, view, indent)));
  // Without a `type`, the generic may be a union of its arguments.
  const argumentWidth = generic.node.kinds === ANY_KIND ? types.reduce((sum, type) => sum + type.width, 0) : 0;
  const text = `${file.getTypeName(generic, view)}<${types.map(printTsType).join(", ")}>`;
  return createTsType(text, kinds, getDeclaredType(generic).width + argumentWidth);
}
