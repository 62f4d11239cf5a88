import type { TypeNode } from "./syntax.js";

export const IDENTIFIER = /[\p{ID_Start}$_][\p{ID_Continue}$]*/uy;
export const KEYWORD_NAME = /[A-Za-z_$][\w$]*(?:[.:-][\w$]+)*/y;

const ASCII_IDENTIFIER = /^[A-Za-z_$][\w$]*$/;

/** Alternative names of built-in types, each with the canonical name that the printer writes. */
export const BUILT_IN_ALIASES: ReadonlyMap<string, string> = new Map([
  ["integer", "int"],
  ["bool", "boolean"],
  ["any", "unknown"],
]);

/** Returns the end offset of a match of the sticky `pattern` at `start`, or `start` if it does not match. */
export function findMatchEnd(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : start;
}

export function isIdentifier(text: string): boolean {
  return ASCII_IDENTIFIER.test(text) || (text !== "" && findMatchEnd(IDENTIFIER, text, 0) === text.length);
}

/** Whether `@text` needs no quotes. */
export function isKeywordName(text: string): boolean {
  return text !== "" && findMatchEnd(KEYWORD_NAME, text, 0) === text.length;
}

/** Returns the description in consecutive doc comments, without the comment markers and their indentation. */
export function parseDocComments(commentTexts: readonly string[]): string {
  return commentTexts
    .map((text) => (text.startsWith("///") ? parseLineDoc(text) : parseBlockDoc(text)))
    .join("\n")
    .trim();
}

function parseLineDoc(text: string): string {
  return trimTrailingWhitespace(text.slice(text[3] === " " ? 4 : 3));
}

function parseBlockDoc(text: string): string {
  if (!text.includes("\n")) return text.slice(3, -2).trim();
  const [firstLine = "", ...otherLines] = text.slice(3, -2).split("\n").map(trimTrailingWhitespace);
  const nonEmptyLines = otherLines.filter((line) => line !== "");
  const hasStarPrefix = nonEmptyLines.every((line) => line.trimStart().startsWith("*"));
  const indent = nonEmptyLines.reduce(
    (minimum, line) => Math.min(minimum, line.length - line.trimStart().length),
    Infinity,
  );
  const unindentedLines = otherLines.map((line) =>
    hasStarPrefix ? line.trimStart().replace(/^\* ?/, "") : line.slice(indent),
  );
  return [firstLine, ...unindentedLines].join("\n").trim();
}

/** Removes trailing spaces and tabs only, unlike `trimEnd`. */
export function trimTrailingWhitespace(line: string): string {
  let end = line.length;
  while (line[end - 1] === " " || line[end - 1] === "\t") end--;
  return line.slice(0, end);
}

/**
 * Whether `word`, in square brackets after `type`, starts the key of a lookup. `List[str]` and `date[x]` are mistakes
 * instead, so such a key needs parentheses.
 */
export function isLookupWord(type: TypeNode, word: string): boolean {
  if (type.kind !== "reference" || word === "number" || word === "keyof") return true;
  return !/^(?:list|List|Optional)$/.test(type.name) && !(/^[a-z]/.test(type.name) && /^[a-z]/.test(word));
}
