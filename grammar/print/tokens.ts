import { BUILT_IN_ALIASES, isIdentifier, isKeywordName } from "../lexical.js";
import type { Name, RangeNode } from "../syntax.js";

/** Characters that hide or reorder text, or are invalid in a file. Emoji variation selectors are not included. */
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\u115f\u1160\u3164\uffa0]/gu;
const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/;
const NON_NEGATIVE_INTEGER = /^(?:0|[1-9]\d*)$/;
const LITERAL_WORDS: ReadonlySet<string> = new Set(["true", "false", "null", "untyped"]);
/** Identifiers that denote a built-in unless they are in backticks. */
const BUILT_IN_NAMES: ReadonlySet<string> = new Set(
  `string int number boolean array object unknown never void id decimal bytes binary int32 int64 float double
  date datetime time duration email uri uuid hostname ipv4 ipv6 Receipt Array Record OneOf Partial Required Pick Omit`.split(
    /\s+/,
  ),
);

function escapeCodeUnits(character: string): string {
  return character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function printStringLiteral(value: string): string {
  return NEEDS_NO_ESCAPE.test(value) ? `"${value}"` : JSON.stringify(value).replace(INVISIBLE, escapeCodeUnits);
}

function quoteWithBackticks(name: string): string {
  const escaped = printStringLiteral(name).slice(1, -1);
  return `\`${escaped.replace(/\\.|`/g, (match) => (match === "`" ? "\\`" : match === '\\"' ? '"' : match))}\``;
}

function isPrintableIdentifier(name: string): boolean {
  return isIdentifier(name) && name.search(INVISIBLE) < 0;
}

export function printOptionName({ text }: Name): string {
  return isPrintableIdentifier(text) ? text : printStringLiteral(text);
}

export function printMemberName(name: Name): string {
  return NON_NEGATIVE_INTEGER.test(name.text) ? name.text : printOptionName(name);
}

/** Prints the name of a server, a group or a capability, in backticks unless it is an identifier. */
export function printDeclaredName(text: string, forceBackticks = false): string {
  return isPrintableIdentifier(text) && !forceBackticks ? text : quoteWithBackticks(text);
}

export function printTypeName(text: string, quoted: boolean): string {
  const shadowsBuiltIn = quoted && (BUILT_IN_NAMES.has(text) || BUILT_IN_ALIASES.has(text));
  return printDeclaredName(text, shadowsBuiltIn || LITERAL_WORDS.has(text));
}

export function printKeywordName({ text, quoted }: Name): string {
  return `@${quoted || !isKeywordName(text) ? printStringLiteral(text) : text}`;
}

export function printPatternLiteral(pattern: string): string {
  return `/${pattern.replaceAll("/", "\\/")}/`;
}

export function printRange({ min, max }: RangeNode): string {
  return `${printBound(min)}..${printBound(max)}`;
}

function printBound(bound: RangeNode["min"]): string {
  return bound?.kind === "reference" ? bound.name : (bound?.text ?? "");
}
