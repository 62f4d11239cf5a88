import type { ParsedFile } from "../../../compiler/source.js";
import { scanFile } from "../../../compiler/symbols/tokens.js";
import * as T from "../../../grammar/scan/tokens.js";
import type { SymbolResolver } from "../resolver.js";
import type { Completion, Completions } from "../results.js";
import { expectsOperand, findCursorFrame, getValuePath, stripLeadingKeywords } from "./frames.js";
import { completeImportSpecifiers } from "./imports.js";
import { completeKeywords } from "./keywords.js";
import type { CompletionRequest } from "./request.js";
import { completeStatementStart } from "./statements.js";
import { completeSelectedProperties, completeTypeNames } from "./types.js";
import { completeKeys, completeValues } from "./values.js";

const WORD_TOKENS = new Set([T.Word, T.JoinedWords, T.BacktickName, T.AtName, T.Text]);

/** Returns the completions at `offset` and the span that they replace, or undefined if there are none. */
export function getCompletions(resolver: SymbolResolver, file: ParsedFile, offset: number): Completions | undefined {
  const { text } = file;
  const { tokens, comments } = scanFile(file);
  const isInComment = comments.some(
    (comment) => comment.start < offset && offset <= comment.end - (comment.text[1] === "*" ? 1 : 0),
  );
  const isPastScannedText = tokens.at(-1)?.tokenType !== T.End && offset > (tokens.at(-1)?.end ?? 0);
  if (isInComment || isPastScannedText) return undefined;

  const previousIndex = tokens.findLastIndex(({ start }) => start < offset);
  const previousToken = tokens[previousIndex];
  const isWordToken =
    previousToken !== undefined &&
    (WORD_TOKENS.has(previousToken.tokenType) ||
      (previousToken.tokenType === T.Invalid && /["'`@]/.test(text.charAt(previousToken.start))));
  const tokenAtCursor = previousToken !== undefined && offset <= previousToken.end ? previousToken : undefined;
  if (
    tokenAtCursor !== undefined &&
    !isWordToken &&
    (offset < tokenAtCursor.end || [T.Numeral, T.Pattern, T.AtText, T.Invalid].includes(tokenAtCursor.tokenType))
  )
    return undefined;
  const word = isWordToken ? tokenAtCursor : undefined;
  if (word?.tokenType === T.Text && offset === word.end) return undefined;

  const startsLine = word?.startsLine ?? /[\r\n]/.test(text.slice(previousToken?.end ?? 0, offset));
  // An unterminated string extends to the end of the line, so replace it only up to the cursor.
  const span = {
    start: word?.start ?? offset,
    end: word === undefined || word.tokenType === T.Invalid ? offset : word.end,
  };
  const cursor: T.Token = { tokenType: T.Word, tokenTypeIdx: 0, image: "", docs: undefined, startsLine, ...span };
  const context = findCursorFrame(
    tokens.slice(0, word ? previousIndex : previousIndex + 1),
    cursor,
    tokens.slice(previousIndex + 1),
  );
  const request: CompletionRequest = { resolver, file, context, offset };
  const firstCharacter = word === undefined ? "" : text.charAt(word.start);
  const isString = firstCharacter === '"' || firstCharacter === "'";
  const items =
    firstCharacter === "@"
      ? completeKeywords(request)
      : getCompletionItems(request).filter((item) => !isString || item.text.startsWith('"'));
  return items.length === 0 ? undefined : { ...span, items };
}

function getCompletionItems(request: CompletionRequest): Completion[] {
  const { context } = request;
  const { listKind } = context;
  if (listKind === "other") return [];
  if (listKind === "imports") return completeImportSpecifiers(request);
  if (expectsOperand(context)) {
    const path = getValuePath(context);
    return path === undefined
      ? (completeSelectedProperties(request) ?? completeTypeNames(request))
      : completeValues(request, path);
  }
  if (listKind === "entries") return context.item.length === 0 ? completeKeys(request) : [];
  const isStatement = listKind === "file" || listKind === "group" || listKind === "server" || listKind === "options";
  return isStatement ? completeStatementStart(request, stripLeadingKeywords(context.item)) : [];
}
