import { isJsonObject, isNumber, type Json } from "../../compiler/schema/json.js";
import { ANY_KIND, KINDS } from "../../compiler/schema/kinds.js";
import { formatStringLiteral, formatTypeKey, INDENT, LINE_WIDTH } from "../text/literals.js";

/** TypeScript distributes an intersection over its unions: slowly, and past 100,000 members not at all. */
const MAX_INTERSECTION_WIDTH = 1024;
/** TypeScript reduces `"a" | string` to `string`, which loses completion. Linters reject the usual `string & {}`. */
const OTHER_STRING = "(string & Record<never, never>)";

/** A TypeScript type as text. */
export interface TsType {
  /** The members of a union; empty for `never`. */
  readonly alternatives: readonly string[];
  /** The kinds of value that it can hold, as a bit mask of `KINDS`. */
  readonly kinds: number;
  /** The approximate number of union members once names are resolved. */
  readonly width: number;
  /** Whether a single alternative needs parentheses before a suffix, as an intersection does. */
  readonly needsParentheses: boolean;
}

export const UNKNOWN_TYPE: TsType = createTsType("unknown", ANY_KIND);
/** An object of which no property is known. Unlike an index signature, it adds nothing to an intersection. */
export const OBJECT_TYPE: TsType = createTsType("object", KINDS.object);
export const NEVER_TYPE: TsType = { alternatives: [], kinds: 0, width: 0, needsParentheses: false };

/** Creates a type whose `text` is not a union. */
export function createTsType(text: string, kinds: number, width = 1): TsType {
  return { alternatives: [text], kinds, width, needsParentheses: false };
}

export function createTsUnion(types: readonly TsType[]): TsType {
  if (types.length === 1) return types[0] as TsType;
  const alternatives = new Set<string>();
  let kinds = 0;
  let width = 0;
  let needsParentheses = false;
  for (const type of types) {
    if (type === UNKNOWN_TYPE) return UNKNOWN_TYPE;
    for (const alternative of type.alternatives) alternatives.add(alternative);
    kinds |= type.kinds;
    width += type.width;
    needsParentheses ||= type.needsParentheses;
  }
  const members = [...alternatives];
  const isOpenEnum = alternatives.has("string") && members.some((member) => member.startsWith('"'));
  return {
    alternatives: isOpenEnum ? members.map((member) => (member === "string" ? OTHER_STRING : member)) : members,
    kinds,
    width,
    needsParentheses,
  };
}

/** Omits the operands that would exceed `MAX_INTERSECTION_WIDTH`, which only makes the result less precise. */
export function createTsIntersection(types: readonly TsType[]): TsType {
  const operands: TsType[] = [];
  let kinds = ANY_KIND;
  let width = 1;
  const hasObject = types.some((type) => type !== OBJECT_TYPE && type.kinds === KINDS.object);
  for (const type of types) {
    if (type === OBJECT_TYPE && (hasObject || operands.includes(type))) continue;
    if (type === UNKNOWN_TYPE || (width > 1 && type.width > 1 && width * type.width > MAX_INTERSECTION_WIDTH)) continue;
    operands.push(type);
    kinds &= type.kinds;
    width *= type.width;
  }
  if (kinds === 0) return NEVER_TYPE;
  if (operands.length < 2) return operands[0] ?? UNKNOWN_TYPE;
  const texts = operands.map((type) => (type.alternatives.length > 1 ? `(${printTsType(type)})` : printTsType(type)));
  return { alternatives: [texts.join(" & ")], kinds, width, needsParentheses: true };
}

export function printTsType({ alternatives }: TsType): string {
  return alternatives.length === 1 ? (alternatives[0] as string) : alternatives.join(" | ") || "never";
}

/** Prints `type` for use before a suffix such as `[]`. */
export function printTsOperand(type: TsType): string {
  return type.alternatives.length > 1 || type.needsParentheses ? `(${printTsType(type)})` : printTsType(type);
}

/** Prints `type` after a `:` or `=` that ends at `column`. A long union gets a line for each member. */
export function printWrappedTsType(type: TsType, indent: string, column: number): string {
  const line = printTsType(type);
  if (type.alternatives.length < 2 || column + line.length + 2 <= LINE_WIDTH || line.includes("\n")) return ` ${line}`;
  const separator = `\n${indent}${INDENT}| `;
  return separator + type.alternatives.join(separator);
}

/** Prints the type whose only value is `value`. */
export function printLiteralType(value: Json): string {
  if (typeof value === "string") return formatStringLiteral(value);
  // No literal type holds a number that a double cannot.
  if (isNumber(value)) return typeof value === "number" ? String(value) : "number";
  if (Array.isArray(value)) return `[${value.map(printLiteralType).join(", ")}]`;
  if (!isJsonObject(value)) return String(value);
  const properties = Object.entries(value).map(([name, child]) => `${formatTypeKey(name)}: ${printLiteralType(child)}`);
  return `{ ${properties.join("; ") || "[key: string]: never"} }`;
}
