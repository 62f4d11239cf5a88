import { printStringLiteral } from "../../../grammar/print/tokens.js";
import * as T from "../../../grammar/scan/tokens.js";
import type { Span } from "../../../grammar/syntax.js";
import { memoize } from "../../collections.js";
import { applyEdits, type TextEdit } from "../../diagnostics/diagnostic.js";
import type { ParsedFile } from "../../source.js";
import { scanFile } from "../../symbols/tokens.js";
import { createFinding, type LintContext, type LintFinding } from "../rule.js";

const HIDDEN_CHARACTER = /[\p{Default_Ignorable_Code_Point}\p{Zl}\p{Zp}\ufff9-\ufffb]|(?![\t\n\r])\p{Cc}/gu;

/**
 * Matches legitimate uses of such characters: in emoji, the three subdivision flags, and scripts with joining letters.
 */
const LEGITIMATE_USE = new RegExp(
  [
    String.raw`(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]|(?<=[#*\d])\ufe0f(?=\u20e3)`,
    String.raw`(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})`,
    String.raw`(?<=\u{1f3f4})\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f}`,
    String.raw`(?<=[\u0600-\u0dff\u1000-\u109f\u1780-\u17ff])[\u200c\u200d]`,
    String.raw`(?<=[\u0590-\u08ff]\p{P}?)[\u200e\u200f\u061c]`,
  ].join("|"),
  "gu",
);

/** A fast precheck: most files are ASCII without escape sequences. */
const POSSIBLY_HIDDEN = /[^\t\n\r -~]|\\[uxbfv0]/;
const DESCRIPTION_KEYS: ReadonlySet<string> = new Set(["summary", "description", "title", "name"]);
const HELP = "A model reads what a reviewer cannot see, so such text can carry instructions.";

/** Warns about invisible characters in descriptions, which can hide instructions to a model from a reviewer. */
export function checkHiddenCharacters({ files }: LintContext): LintFinding[] {
  return files.flatMap(checkFile);
}

const checkFile = memoize((file: ParsedFile): LintFinding[] => {
  // A search for Unicode properties is slow, so it gets only the characters outside ASCII.
  const { text } = file;
  const mayHaveHidden =
    (text.includes("\\") && /\\[uxbfv0]/.test(text)) ||
    (text.match(/[^\t\n\r -~]/g)?.join("") ?? "").search(HIDDEN_CHARACTER) >= 0;
  return mayHaveHidden ? [...checkDocCommentText(file), ...checkDescriptionStrings(file)] : [];
});

function checkDocCommentText(file: ParsedFile): LintFinding[] {
  return file.tree.comments.flatMap(({ role, start, end }) => {
    const matches = role === "doc" ? findHiddenCharacters(file.text.slice(start, end)) : [];
    const edits = matches.map((match) => ({ start: start + match.start, end: start + match.end, text: "" }));
    return edits[0] === undefined ? [] : createHiddenCharacterFinding(file, edits[0], matches, edits);
  });
}

/** Checks the strings of `summary: "..."`, `@description("...")` and the like, including their escape sequences. */
function checkDescriptionStrings(file: ParsedFile): LintFinding[] {
  const { tokens } = scanFile(file);
  return tokens.flatMap(({ tokenType, image, start, end }, index) => {
    const matches =
      tokenType === T.Text && DESCRIPTION_KEYS.has(tokens[index - 2]?.image ?? "") ? findHiddenCharacters(image) : [];
    if (matches.length === 0) return [];
    const text = printStringLiteral(
      applyEdits(
        image,
        matches.map((match) => ({ ...match, text: "" })),
      ),
    );
    return createHiddenCharacterFinding(file, { start, end }, matches, [{ start, end, text }]);
  });
}

function findHiddenCharacters(text: string): TextEdit[] {
  if (!POSSIBLY_HIDDEN.test(text)) return [];
  const masked = text.replace(LEGITIMATE_USE, (sequence) => " ".repeat(sequence.length));
  return Array.from(masked.matchAll(HIDDEN_CHARACTER), ({ 0: character, index }) => ({
    start: index,
    end: index + character.length,
    text: character,
  }));
}

function createHiddenCharacterFinding(
  file: ParsedFile,
  span: Span,
  matches: readonly TextEdit[],
  edits: readonly TextEdit[],
): LintFinding {
  const first = `U+${(matches[0]?.text.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
  const fixes = [{ title: matches.length === 1 ? "Remove it" : "Remove them", edits }];
  return createFinding({ file, span }, "hidden-characters", [first, matches.length], { help: HELP, fixes });
}
