import { mergeConjuncts } from "../../compiler/graph/intersection.js";
import { ANY_NODE, DETACHED_SCOPE, type GraphNode, NEVER_NODE } from "../../compiler/graph/node.js";
import { getPropertyTraits, mergePropertyTraits } from "../../compiler/graph/traits.js";
import { DEFAULTED, OMITTING_TRAITS } from "../../compiler/graph/views.js";
import { ANY_KIND, CONTAINER_KINDS, KINDS } from "../../compiler/schema/kinds.js";
import { escapeCommentText, formatDocComment } from "../text/comments.js";
import { formatTypeKey, INDENT, OBJECT_PROTOTYPE_KEYS } from "../text/literals.js";
import { createTypeContext, getEnclosingTraits, type TypeContext } from "./context.js";
import { convertNode } from "./convert.js";
import { getDescription, getDocTags } from "./docs.js";
import {
  createTsType,
  createTsUnion,
  OBJECT_TYPE,
  printTsType,
  printWrappedTsType,
  type TsType,
  UNKNOWN_TYPE,
} from "./ts-type.js";

const NULL_TYPE = createTsType("null", KINDS.null);
const UNDEFINED_TYPE = createTsType("undefined", 0);
/** The longest property type that an index signature repeats. */
const MAX_REPEATED_LENGTH = 200;
/** The longest property that may share a line with its braces. */
const MAX_INLINE_LENGTH = 80;

/** Accumulates the text of an object type. */
class ObjectTypeBuilder {
  private text = "";
  private propertyCount = 0;
  /** The only property so far, if it fits on one line. */
  private inlineProperty: string | undefined;
  readonly propertyTypes: TsType[] = [];

  constructor(private readonly indent: string) {}

  addProperty(key: string, type: TsType, comment: string): void {
    const property = key + printWrappedTsType(type, this.indent, this.indent.length + key.length);
    const isInline =
      this.propertyCount++ === 0 && comment === "" && property.length <= MAX_INLINE_LENGTH && !property.includes("\n");
    this.inlineProperty = isInline ? property : undefined;
    this.text += `${comment}${this.indent}${property};\n`;
    this.propertyTypes.push(type);
  }

  build(outerIndent: string): string {
    return this.inlineProperty === undefined ? `{\n${this.text}${outerIndent}}` : `{ ${this.inlineProperty} }`;
  }
}

/** Converts the object keywords of `node`. */
export function convertObject(node: GraphNode, context: TypeContext): TsType {
  const inner = createTypeContext(context.file, context.view, context.indent + INDENT);
  const { activeTraits } = context.view;
  const builder = new ObjectTypeBuilder(inner.indent);
  const addProperty = (name: string, isRequired: boolean, traits: number, child: GraphNode, comment: string): void => {
    if (traits & activeTraits & OMITTING_TRAITS) return;
    const isOptional = (traits & activeTraits) !== 0 || !(isRequired || traits & DEFAULTED);
    let type = convertNode(child, inner);
    if (isOptional && OBJECT_PROTOTYPE_KEYS.has(name)) {
      // If a property such as `toString` is absent, TypeScript finds the inherited one.
      type = createTsUnion([type, createTsType(`${printNonNullType(context)}["${name}"]`, 0)]);
    } else if (type === UNKNOWN_TYPE && !isOptional && context.enclosing.length > 0) {
      // In an intersection, `unknown` would accept `undefined` from an optional property.
      type = createTsUnion([createTsType(printNonNullType(context), ANY_KIND), NULL_TYPE]);
    }
    builder.addProperty(formatTypeKey(name) + (isOptional ? "?:" : ":"), type, comment);
    if (isOptional) builder.propertyTypes.push(UNDEFINED_TYPE);
  };

  const required = new Set(node.required);
  node.properties?.forEach((child, name) => {
    const comment = formatDocComment(inner.indent, escapeCommentText(getDescription(child)), getDocTags(child));
    addProperty(
      name,
      required.delete(name),
      getPropertyTraits(child) | getEnclosingTraits(name, context),
      child,
      comment,
    );
  });
  // If this node only requires what another part declares, that part decides whether the object is open.
  let isOnlyRequiring = required.size > 0 && node.properties === undefined;
  for (const name of required) {
    const [declared] = context.enclosing.flatMap(({ properties }) => properties.get(name)?.node ?? []);
    isOnlyRequiring &&= declared !== undefined;
    const traits = getEnclosingTraits(name, context) | (context.file.graph.traits && getCommonBranchTraits(node, name));
    const isScalar = declared !== undefined && !(declared.kinds & CONTAINER_KINDS);
    addProperty(name, true, traits, isScalar ? declared : ANY_NODE, "");
  }

  if (!omitsIndexSignature(node, context)) {
    const undeclared = convertUndeclaredProperties(node, inner);
    if (undeclared.kinds === 0 ? builder.propertyTypes.length === 0 : !(isOnlyRequiring && undeclared === UNKNOWN_TYPE))
      builder.addProperty("[key: string]:", createIndexType(undeclared, builder.propertyTypes), "");
  }
  return builder.propertyTypes.length === 0 ? OBJECT_TYPE : createTsType(builder.build(context.indent), KINDS.object);
}

/** Prints `{}`, which linters reject in that form. */
function printNonNullType({ file }: TypeContext): string {
  return `${file.getGlobalName("NonNullable")}<unknown>`;
}

/**
 * Whether `node` is an object of an API description that has no keyword for undeclared properties, and that declares
 * properties or is one part of an object that does. An object without any is free-form, and keeps its index signature.
 */
export function omitsIndexSignature(node: GraphNode, { file, enclosing }: TypeContext): boolean {
  if (!file.impliesObjects || node.patternProperties.length > 0) return false;
  const undeclared = node.additionalProperties?.source ?? node.keywords.unevaluatedProperties;
  if (undeclared !== undefined && undeclared !== false) return false;
  if (enclosing.length > 0 || node.unions.length > 0) return true;
  return undeclared === undefined && (node.properties?.size ?? 0) > 0;
}

/** Returns for each dependency the union of an object without its trigger and an object that satisfies it. */
export function convertDependencies({ dependencies }: GraphNode, outer: TypeContext): TsType[] {
  return dependencies.map(({ trigger, node }) => {
    const context = { ...outer, kinds: KINDS.object };
    // Whether a property with traits is present depends on the view.
    if (getEnclosingTraits(trigger, context) !== 0) return UNKNOWN_TYPE;
    const withoutTrigger = DETACHED_SCOPE.getNode({ properties: { [trigger]: false }, additionalProperties: false });
    return createTsUnion([convertObject(withoutTrigger, context), convertNode(node, context)]);
  });
}

/** Returns the traits that the property `name` has in every branch of the first union of `node`. */
function getCommonBranchTraits({ unions: [union] }: GraphNode, name: string): number {
  const intersect = (traits: number, branch: GraphNode): number =>
    traits && traits & mergePropertyTraits(mergeConjuncts(branch), name);
  return union?.branches.reduce(intersect, -1) ?? 0;
}

function convertUndeclaredProperties(node: GraphNode, context: TypeContext): TsType {
  const isPatternsOnly = context.file.impliesObjects && node.patternProperties.length > 0;
  const additional = convertNode(node.additionalProperties ?? (isPatternsOnly ? NEVER_NODE : ANY_NODE), context);
  if (additional === UNKNOWN_TYPE) return additional;
  return createTsUnion([...node.patternProperties.map(([, child]) => convertNode(child, context)), additional]);
}

/** TypeScript requires the declared properties to match the index signature too. */
function createIndexType(undeclared: TsType, propertyTypes: readonly TsType[]): TsType {
  const isTooLong = (type: TsType): boolean => printTsType(type).length > MAX_REPEATED_LENGTH;
  if (undeclared === UNKNOWN_TYPE || propertyTypes.some(isTooLong)) return UNKNOWN_TYPE;
  return createTsUnion([undeclared, ...propertyTypes]);
}
