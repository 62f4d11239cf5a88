import { BUILT_IN_ALIASES, isLookupWord } from "../lexical.js";
import type { CompositeNode, DescribedNode, Keyword, List, TypeNode } from "../syntax.js";
import { isHugged, printComposite } from "./composites.js";
import { concat, type Doc, flattenIfShort, group, ifBroken, indent, line, softLine } from "./document.js";
import { encloseInBrackets, type ListStyle, type PrintContext, printItem, printList } from "./items.js";
import { printObject } from "./members.js";
import { printKeywordName, printPatternLiteral, printRange, printStringLiteral, printTypeName } from "./tokens.js";

/** Arguments and values up to this width are never broken. */
export const MAX_UNBROKEN_WIDTH = 40;

export const ARGUMENT_STYLE: ListStyle<TypeNode> = {
  open: "(",
  close: ")",
  commas: true,
  preservesBlankLines: false,
  getDescription: getTypeDescription,
  print: printArgument,
};
const TYPE_ARGUMENT_STYLE: ListStyle<TypeNode> = { ...ARGUMENT_STYLE, open: "<", close: ">" };
const ELEMENT_STYLE: ListStyle<TypeNode> = {
  ...ARGUMENT_STYLE,
  open: "[",
  close: "]",
  getDocsEnd: (node) =>
    (node.kind === "rest" || node.kind === "optional") && node.type.kind === "described" ? node.type.start : node.start,
};

function isComposite(node: TypeNode): node is CompositeNode {
  return node.kind === "union" || node.kind === "intersection";
}

/** Returns `node`, without its `described` wrapper if doc comments are not printed. */
export function getPrintedNode(node: TypeNode, context: PrintContext): TypeNode {
  return node.kind === "described" && !context.preservesDocs ? getPrintedNode(node.type, context) : node;
}

export function unwrapDescribed(node: TypeNode, context: PrintContext): TypeNode {
  return getPrintedNode(node.kind === "described" ? node.type : node, context);
}

export function getTypeDescription(node: TypeNode): string | undefined {
  const type = node.kind === "optional" || node.kind === "rest" ? node.type : node;
  return type.kind === "described" ? type.doc : undefined;
}

export function printTypeNode(node: TypeNode, context: PrintContext): Doc {
  switch (node.kind) {
    case "reference": {
      const canonicalName = context.replacesAliases && !node.quoted ? BUILT_IN_ALIASES.get(node.name) : undefined;
      const name = canonicalName ?? printTypeName(node.name, node.quoted);
      return node.args === undefined ? name : concat([name, printArguments(node.args, TYPE_ARGUMENT_STYLE, context)]);
    }
    case "literal":
      return typeof node.value === "string" ? printStringLiteral(node.value) : String(node.value);
    case "number":
      return node.text;
    case "range":
      return printRange(node);
    case "object":
      return printObject(node, context);
    case "tuple":
      return printList(node.elements, ELEMENT_STYLE, context);
    case "array": {
      const range = node.range === undefined ? "" : printRange(node.range);
      const items = printBeforeSuffix(node.type, context);
      // Without its doc comment and parentheses, `(string)[1..2]` would parse as the bounds of a string's length.
      const lostParentheses = node.type.kind === "described" && getPrintedNode(node.type, context).kind === "reference";
      return concat(lostParentheses && range !== "" ? ["Array<", items, `, ${range}>`] : [items, `[${range}]`]);
    }
    case "indexed": {
      const { type, key } = node;
      const [opening, closing] = isBareKey(key, getPrintedNode(type, context)) ? ["[", "]"] : ["[(", ")]"];
      return concat([printBeforeSuffix(type, context), opening, printTypeNode(key, context), closing]);
    }
    case "keyof": {
      const { kind } = getPrintedNode(node.type, context);
      const type = printOperand(node.type, context);
      const isBare =
        kind === "reference" ||
        kind === "described" ||
        kind === "union" ||
        kind === "intersection" ||
        isLookup(node.type);
      return concat(isBare ? ["keyof ", type] : ["keyof (", type, ")"]);
    }
    case "bounded":
      return concat([printBeforeSuffix(node.type, context), `(${printRange(node.range)})`]);
    case "pattern":
      return concat([printBeforeSuffix(node.type, context), ` ${printPatternLiteral(node.pattern)}`]);
    case "annotated": {
      const inner = node.type && getPrintedNode(node.type, context);
      // In `keyof (T @a) @b`, both keywords would apply to the keys.
      const print =
        inner?.kind === "keyof" && getPrintedNode(inner.type, context).kind === "annotated"
          ? printBeforeSuffix
          : printOperand;
      const parts = node.type === undefined ? [] : [print(node.type, context)];
      for (const keyword of node.keywords) parts.push(parts.length === 0 ? "" : " ", printKeyword(keyword, context));
      return concat(parts);
    }
    case "optional":
    case "rest": {
      const type = printOperand(unwrapDescribed(node.type, context), context, node.type.kind === "described");
      return concat(node.kind === "rest" ? ["...", type] : [type, "?"]);
    }
    case "union":
    case "intersection":
      return printBracketedIfBroken(node, context, false);
    case "described":
      return context.preservesDocs ? printDescribed(node, context, false) : printTypeNode(node.type, context);
    case "missing":
      return "";
  }
}

/** Prints the type after `:`, `=` or `schema`, with the preceding space. */
export function printAssignedType(sourceNode: TypeNode, context: PrintContext): Doc {
  const node = getPrintedNode(sourceNode, context);
  if (!isComposite(node) || isHugged(node, context)) return concat([" ", printTypeNode(node, context)]);
  return group([indent([line, printComposite(node, context, false)])]);
}

export function printKeyword({ name, args }: Keyword, context: PrintContext): Doc {
  return args === undefined
    ? printKeywordName(name)
    : concat([printKeywordName(name), printArguments(args, ARGUMENT_STYLE, context)]);
}

/** Prints a type, in parentheses if it is a union or an intersection. */
export function printOperand(sourceNode: TypeNode, context: PrintContext, sharesStart = false): Doc {
  const node = getPrintedNode(sourceNode, context);
  if (node.kind === "described") return printDescribed(node, context, sharesStart);
  if (!isComposite(node)) return printTypeNode(node, context);
  const operands = printComposite(node, context, sharesStart);
  return isHugged(node, context) ? concat(["(", operands, ")"]) : encloseInBrackets(ARGUMENT_STYLE, [operands], false);
}

/** Adds parentheses if the operands span several lines, where a leading operator would continue the preceding type. */
export function printBracketedIfBroken(node: CompositeNode, context: PrintContext, sharesStart: boolean): Doc {
  const operands = printComposite(node, context, sharesStart);
  if (isHugged(node, context)) return operands;
  return group([ifBroken("("), indent([softLine, operands]), softLine, ifBroken(")")]);
}

function printDescribed(node: DescribedNode, context: PrintContext, sharesStart: boolean): Doc {
  const { above, body } = printItem(node, ARGUMENT_STYLE, context, sharesStart);
  return encloseInBrackets(ARGUMENT_STYLE, [...above, body], false);
}

/** Whether `node` is a name followed only by property lookups. */
function isLookup(node: TypeNode): boolean {
  return node.kind === "indexed" ? isLookup(node.type) : node.kind === "reference";
}

/** Whether `operand[key]` parses as a lookup without parentheses around `key`, which its first token decides. */
function isBareKey(key: TypeNode, operand: TypeNode): boolean {
  if (isComposite(key)) return isBareKey(key.operands[0] as TypeNode, operand);
  if (key.kind === "indexed") return isBareKey(key.type, operand);
  if (key.kind === "literal")
    return typeof key.value === "string" && (operand.kind !== "reference" || operand.name !== "Literal");
  if (key.kind !== "reference") return key.kind === "keyof";
  return printTypeName(key.name, key.quoted) === key.name && isLookupWord(operand, key.name);
}

function printBeforeSuffix(sourceNode: TypeNode, context: PrintContext): Doc {
  const { kind } = getPrintedNode(sourceNode, context);
  const type = printOperand(sourceNode, context);
  return kind === "annotated" || kind === "pattern" || kind === "keyof" ? concat(["(", type, ")"]) : type;
}

/** Prints the type of a list item, without the description, which `printItem` adds. */
function printArgument(sourceNode: TypeNode, context: PrintContext): Doc {
  const node = unwrapDescribed(sourceNode, context);
  if (!isComposite(node)) return printOperand(node, context, true);
  if (sourceNode.kind === "described") return printBracketedIfBroken(node, context, true);
  return group([printComposite(node, context, true)]);
}

function printArguments(list: List<TypeNode>, style: ListStyle<TypeNode>, context: PrintContext): Doc {
  const { items } = list;
  const isHuggedList =
    !(context.preservesBreaks && list.multiline) &&
    (items.length === 1 || (items.length === 2 && items.some(isAtom))) &&
    items.every((item) => item.kind !== "described" && (!isComposite(item) || isHugged(item, context)));
  if (!isHuggedList) return flattenIfShort(MAX_UNBROKEN_WIDTH, printList(list, style, context));
  const parts = items.flatMap((item, index) => [index === 0 ? style.open : ", ", printTypeNode(item, context)]);
  return flattenIfShort(MAX_UNBROKEN_WIDTH, concat([...parts, style.close]));
}

/** Whether the node is a literal, a range or a reference without type arguments. */
export function isAtom(node: TypeNode): boolean {
  const { kind } = node;
  return kind === "literal" || kind === "number" || kind === "range" || (kind === "reference" && !node.args);
}
