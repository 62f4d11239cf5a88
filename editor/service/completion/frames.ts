import { KEYWORDS } from "../../../compiler/schema/keywords.js";
import * as T from "../../../grammar/scan/tokens.js";

/** The kind of items between a pair of brackets. `other` has no completions. */
export type CompletionListKind =
  | ("file" | "group" | "server" | "options")
  /** Members, or parameters. */
  | "members"
  | "types"
  | "imports"
  /** `name: Type`, as in `errors`. */
  | "typed entries"
  | ("entries" | "values")
  | "other";

/** A bracketed list that encloses the cursor. Built from tokens, since incomplete source has no usable AST. */
export interface ListFrame {
  readonly listKind: CompletionListKind;
  readonly opening: T.Token | undefined;
  readonly parent: ListFrame | undefined;
  /** The tokens of the parent's current item that precede this list. */
  readonly parentTokens: readonly T.Token[];
  /** Inside a value: the option name and the keys that lead here. `[]` denotes an array element. */
  readonly path: readonly string[];
  /** The tokens of the current item. A nested list contributes only its brackets. */
  item: T.Token[];
  readonly previousItems: (readonly T.Token[])[];
  /** The keys of this list's items, before and after the cursor. */
  readonly keys: Set<string>;
}

/** The innermost list at the cursor, with its item up to there. */
export interface CursorFrame extends ListFrame {
  /** The token after the word at the cursor. */
  readonly nextToken: T.Token | undefined;
}

const MAX_DEPTH = 400;
const CONTINUATION_TOKENS = new Set([T.Bar, T.Ampersand]);
const OPERAND_PREFIX_TOKENS = new Set([T.Colon, T.Equals, T.Bar, T.Ampersand, T.ThreeDots]);

/**
 * Finds the list that encloses `cursor`, a placeholder for the word being typed. `before` and `after` exclude that
 * word.
 */
export function findCursorFrame(before: readonly T.Token[], cursor: T.Token, after: readonly T.Token[]): CursorFrame {
  const reader = new FrameReader();
  before.forEach((token, index) => {
    reader.read(token, before[index + 1], before[index + 2]);
  });
  reader.endItemAtLineBreak(cursor, undefined);
  const { frame } = reader;
  const context = { ...frame, item: [...frame.item], previousItems: [...frame.previousItems], nextToken: after[0] };
  frame.item.push({ ...cursor, tokenType: T.Invalid });
  for (let index = 0; index < after.length && reader.isOpen(frame); index++)
    reader.read(after[index] as T.Token, after[index + 1], after[index + 2]);
  return context;
}

/** Whether the next token must begin a type or a value. */
export function expectsOperand({ item, listKind }: ListFrame): boolean {
  const last = item.at(-1);
  if (last === undefined) return listKind === "types" || listKind === "values";
  return (
    OPERAND_PREFIX_TOKENS.has(last.tokenType) || (listKind === "file" && item.length === 1 && T.isWord(last, "schema"))
  );
}

/** Returns `item` without its leading `@keyword(...)` tokens. */
export function stripLeadingKeywords(item: readonly T.Token[]): readonly T.Token[] {
  let index = 0;
  while (item[index]?.tokenType === T.AtName || item[index]?.tokenType === T.AtText)
    index += item[index + 1]?.tokenType === T.OpenRound ? 3 : 1;
  return item.slice(index);
}

/** Returns the key of the current item, if it has the form `key: ...`. */
function getItemKey({ item }: ListFrame): string | undefined {
  return item[1]?.tokenType === T.Colon ? item[0]?.image : undefined;
}

/** Returns the path of the value at the cursor, or undefined if a type is expected there. */
export function getValuePath(frame: ListFrame): readonly string[] | undefined {
  const { listKind, path, item } = frame;
  const key = getItemKey(frame);
  if (listKind === "values") return path;
  if (listKind === "entries") return [...path, key ?? ""];
  if (listKind === "members") return item.some(({ tokenType }) => tokenType === T.Equals) ? ["="] : undefined;
  if (key === undefined || listKind === "types" || listKind === "typed entries") return undefined;
  return key === "dryRun" || key === "params" ? undefined : [key];
}

/** Maintains the stack of open lists while tokens are read. */
class FrameReader {
  frame: ListFrame = createFrame("file", undefined, undefined, []);
  private readonly stack: ListFrame[] = [this.frame];

  isOpen(frame: ListFrame): boolean {
    return this.stack.includes(frame);
  }

  read(token: T.Token, second: T.Token | undefined, third: T.Token | undefined): void {
    const { tokenType } = token;
    this.popUnclosedFrames(token, second, third);
    this.endItemAtLineBreak(token, second);
    const { frame } = this;
    const key = tokenType === T.Colon && frame.item.length === 1 ? frame.item[0] : undefined;
    if (key !== undefined && T.isName(key)) frame.keys.add(key.image);
    if (tokenType === T.Comma || tokenType === T.Semicolon) this.endItem();
    else if (T.isCloser(token)) {
      const openingIndex = this.stack.findLastIndex(
        ({ opening }) => opening && T.CLOSERS.get(opening.tokenType) === tokenType,
      );
      // Only `}` also closes the unclosed lists inside it.
      if (openingIndex < 0 || (openingIndex < this.stack.length - 1 && tokenType !== T.CloseBrace)) return;
      this.popTo(openingIndex - 1);
      this.frame.item.push(token);
    } else if (T.CLOSERS.has(tokenType) && this.stack.length < MAX_DEPTH) {
      this.frame = createChildFrame(frame, token);
      this.stack.push(this.frame);
      frame.item.push(token);
    } else frame.item.push(token);
  }

  /** A line end ends the item, unless that is unfinished or the next line continues it. */
  endItemAtLineBreak(token: T.Token, second: T.Token | undefined): void {
    const { item } = this.frame;
    if (!token.startsLine || item.length === 0 || CONTINUATION_TOKENS.has(token.tokenType)) return;
    const beginsItem = second?.startsLine === false && [T.Colon, T.QuestionMark, T.Word].includes(second.tokenType);
    const isUnfinished = expectsOperand(this.frame) && item.at(-1)?.tokenType !== T.ThreeDots && !beginsItem;
    if (!isUnfinished) this.endItem();
  }

  /**
   * Recovers from unclosed brackets when a line starts with a declaration such as `group x {`, `type X =` or `read x(`.
   */
  private popUnclosedFrames(first: T.Token, second: T.Token | undefined, third: T.Token | undefined): void {
    if (
      !first.startsLine ||
      first.tokenType !== T.Word ||
      second === undefined ||
      second.startsLine ||
      !T.isName(second)
    )
      return;
    const isBlock = (first.image === "group" || first.image === "server") && third?.tokenType === T.OpenBrace;
    this.popTo(isBlock ? 0 : this.stack.findLastIndex(({ listKind }) => listKind === "file" || listKind === "group"));
  }

  private popTo(index: number): void {
    this.stack.length = index + 1;
    this.frame = this.stack[index] as ListFrame;
  }

  private endItem(): void {
    if (this.frame.item.length > 0) this.frame.previousItems.push(this.frame.item);
    this.frame.item = [];
  }
}

function createFrame(
  listKind: CompletionListKind,
  opening: T.Token | undefined,
  parent: ListFrame | undefined,
  path: readonly string[],
): ListFrame {
  const parentItem = parent?.item ?? [];
  const { length } = parentItem;
  return {
    listKind,
    opening,
    parent,
    path,
    item: [],
    previousItems: [],
    keys: new Set(),
    // A copy for each list would take quadratic time in a long union.
    get parentTokens(): T.Token[] {
      return parentItem.slice(0, length);
    },
  };
}

/** Creates the frame for the bracket `opening`, and infers its list kind from the preceding tokens. */
function createChildFrame(parent: ListFrame, opening: T.Token): ListFrame {
  const openList = (listKind: CompletionListKind, path: readonly string[] = []): ListFrame =>
    createFrame(listKind, opening, parent, path);
  const { tokenType } = opening;
  const last = parent.item.at(-1);
  if (parent.listKind === "other") return openList("other");
  if (last?.tokenType === T.AtName || last?.tokenType === T.AtText) {
    const argumentKind = last.tokenType === T.AtName ? KEYWORDS.get(last.image)?.takes : undefined;
    const containsTypes = argumentKind === "a type" || argumentKind === "one or more types";
    if (tokenType === T.OpenRound) return containsTypes ? openList("types") : openList("values", [`@${last.image}`]);
  }
  const path = getValuePath(parent);
  if (path !== undefined) {
    if (tokenType !== T.OpenBrace)
      return tokenType === T.OpenSquare ? openList("values", [...path, "[]"]) : openList("other");
    const keyword = path.length === 1 && path[0]?.startsWith("@") ? KEYWORDS.get(path[0].slice(1)) : undefined;
    const containsTypes = ["errors", "rest.status"].includes(path.join(".")) || keyword?.takes === "an object of types";
    return openList(containsTypes ? "typed entries" : "entries", path);
  }
  if (expectsOperand(parent) || (last !== undefined && T.isWord(last, "untyped")))
    return openList(tokenType === T.OpenBrace ? "members" : "types");
  if (parent.listKind === "file" || parent.listKind === "group") {
    const item = stripLeadingKeywords(parent.item);
    const isDeclarationHead = item.every((token) => T.isName(token) || token.tokenType === T.QuestionMark);
    const [word = ""] = item.map(({ image }) => image);
    if (isDeclarationHead && tokenType === T.OpenRound) return openList("members");
    if (isDeclarationHead && tokenType === T.OpenAngle) return openList("other");
    if (isDeclarationHead && word === "import" && tokenType === T.OpenBrace) return openList("imports");
    if (tokenType === T.OpenBrace)
      return openList(!isDeclarationHead ? "options" : word === "group" || word === "server" ? word : "members");
  }
  if (parent.listKind === "members" && last === undefined) return openList("types");
  return openList(tokenType === T.OpenAngle ? "types" : "other");
}
