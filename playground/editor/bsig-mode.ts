import { foldService, type IndentContext, StreamLanguage, type StringStream } from "@codemirror/language";
import type { EditorState, Extension } from "@codemirror/state";
import { BUILT_INS } from "../../compiler/check/built-ins.js";

interface TokenizerState {
  /** The style of the block comment that is open. */
  blockCommentStyle: string | undefined;
  depth: number;
}

const NAME = /^(?:[\p{ID_Start}_$][\p{ID_Continue}$]*|`[^`]*`)/u;
const STRING = /^(?:"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?)/;
const PATTERN = /^\/(?:\[(?:[^\]\\]|\\.)*\]|[^/\\[]|\\.)+\//;
const BEFORE_NAME = /^\s+[\p{ID_Start}_$`]|^\?\s+\w/u;
const DECLARATION_WORDS: ReadonlySet<string> = new Set([
  "server",
  "group",
  "type",
  "webhook",
  "schema",
  "untyped",
  "import",
  "const",
  "keyof",
  "from",
  "as",
]);
const MODIFIERS: ReadonlySet<string> = new Set(["read", "write", "destructive", "external", "idempotent", "async"]);
const LITERALS: ReadonlySet<string> = new Set(["true", "false", "null"]);
const MAX_FOLDED_LINES = 3000;

/**
 * Classifies the next token lexically, as this runs on every keystroke. No word is reserved, so the following text
 * decides.
 */
function readToken(stream: StringStream, state: TokenizerState): string | null {
  if (state.blockCommentStyle === undefined && stream.match("/*")) {
    state.blockCommentStyle = stream.match(/^\*[^/]/, false) || stream.match(/^\*$/, false) ? "docComment" : "comment";
  }
  if (state.blockCommentStyle !== undefined) {
    const style = state.blockCommentStyle;
    if (stream.match(/^.*?\*\//)) state.blockCommentStyle = undefined;
    else stream.skipToEnd();
    return style;
  }
  if (stream.eatSpace()) return null;
  if (stream.match(/^\/\/\/(?!\/).*/)) return "docComment";
  if (stream.match(/^\/\/.*/)) return "comment";
  if (stream.match(STRING)) return stream.match(/^\??:/, false) ? "propertyName" : "string";
  if (stream.match(PATTERN)) return "regexp";
  if (stream.match(/^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/i)) return "number";
  if (stream.match(/^@[\w$-]*/)) return "meta";
  if (stream.match(NAME)) return classifyName(stream);
  const character = stream.next() as string;
  if ("{([".includes(character)) state.depth++;
  if ("})]".includes(character)) state.depth = Math.max(state.depth - 1, 0);
  return "punctuation";
}

function classifyName(stream: StringStream): string {
  const word = stream.current();
  const before = stream.string.slice(Math.max(stream.start - 20, 0), stream.start);
  if (stream.match(/^\??\s*:/, false)) return "propertyName";
  if (MODIFIERS.has(word) && stream.match(BEFORE_NAME, false)) return "modifier";
  if (DECLARATION_WORDS.has(word) && stream.match(/^\s+[^\s=]/, false)) return "keyword";
  if (/^\s*(?:server|group)\s+$/.test(before)) return "variableName.function";
  if (/^[\s\w?]*$/.test(before) && !/^\s*(?:schema\s+)?$/.test(before) && stream.peek() === "(") {
    return "variableName.function";
  }
  if (LITERALS.has(word)) return "atom";
  if (BUILT_INS.has(word) || word === "void") return "typeName.standard";
  if (stream.peek() === "(") return "variableName.function";
  return stream.match(/^\s*=/, false) && !/\btype\s+$|:\s*$/.test(before) ? "propertyName" : "typeName";
}

export const BSIG_LANGUAGE: StreamLanguage<TokenizerState> = StreamLanguage.define<TokenizerState>({
  name: "bsig",
  startState: () => ({ blockCommentStyle: undefined, depth: 0 }),
  token: readToken,
  indent: ({ depth }: TokenizerState, after: string, { unit }: IndentContext) =>
    (depth - Number(/^[})\]]/.test(after))) * unit,
  languageData: {
    commentTokens: { line: "//", block: { open: "/*", close: "*/" } },
    closeBrackets: { brackets: ["(", "[", "{", '"', "`"] },
    indentOnInput: /^\s*[})\]]$/,
  },
});

/** Folds from a line that ends in an opening bracket to the next line that is not indented further. */
export const INDENT_FOLDING: Extension = foldService.of(({ doc }: EditorState, from: number) => {
  const line = doc.lineAt(from);
  if (!/[{([]$/.test(line.text)) return null;
  const indent = line.text.search(/\S/);
  let lineStart = line.to + 1;
  for (const text of doc.iterLines(line.number + 1, Math.min(line.number + MAX_FOLDED_LINES, doc.lines + 1))) {
    const lineIndent = text.search(/\S/);
    if (lineIndent >= 0 && lineIndent <= indent)
      return "})]".includes(text.charAt(lineIndent)) ? { from: line.to, to: lineStart + lineIndent } : null;
    lineStart += text.length + 1;
  }
  return null;
});
