import type { ParserMethod, TokenType } from "chevrotain";
import type { Brackets } from "../scan/brackets.js";
import * as T from "../scan/tokens.js";
import type { List, Member, Statement, TypeNode } from "../syntax.js";
import { createInsertionIssue, type SyntaxIssueLog } from "../syntax-issues.js";
import { MISTAKES_BY_LIST_KIND, matchCommonMistake } from "./common-mistakes.js";
import { TokenReader } from "./token-reader.js";

/** A rule for one list item. It returns undefined if the next token cannot start an item. */
export type ItemRule<Item> = ParserMethod<[], Item | undefined>;

/** The kind of items in a list. `declarations` is the body of a file or a group. */
export type ListKind = keyof typeof MISTAKES_BY_LIST_KIND;

/** `matchCommonMistake` is slow, so it runs only for this many errors per file. */
const MAX_MISTAKE_LOOKUPS = 100;

/** Parses bracketed lists. All recovery from syntax errors happens at the boundaries of list items. */
export class ListParser extends TokenReader {
  /** The closing brackets of the lists that are open, outermost first. */
  private expectedClosers: TokenType[] = [];
  protected brackets!: Brackets;

  protected override load(text: string, tokens: T.Token[], log: SyntaxIssueLog): void {
    super.load(text, tokens, log);
    this.expectedClosers = [];
  }

  /**
   * Parses items with `rule` up to `closer`. `opening` is the consumed opening bracket, or undefined at the top level.
   */
  protected parseList<Item>(
    opening: T.Token | undefined,
    rule: ItemRule<Item>,
    closer: TokenType,
    listKind: ListKind,
  ): List<Item> {
    const start = opening?.start ?? 0;
    const firstToken = this.peek();
    const list: List<Item> = { items: [], multiline: firstToken.startsLine, incomplete: false, start, end: start };
    if (this.RECORDING_PHASE) return list;
    this.expectedClosers.push(closer);
    while (!this.consumeListEnd(list, opening, firstToken, closer, listKind)) {
      const itemStartIndex = this.getTokenIndex();
      const previousIssueCount = this.log.issues.length;
      this.isRecovering = false;
      const item = this.subrule(0, rule);
      if (item !== undefined) list.items.push(item);
      if (
        !this.isRecovering &&
        this.getTokenIndex() > itemStartIndex &&
        (this.isAtSeparator() || this.recoverMissingSeparator(closer, listKind))
      )
        continue;
      this.recoverFromItemError(itemStartIndex, previousIssueCount, closer, listKind);
      if (item !== undefined && listKind !== "types" && listKind !== "type parameters" && listKind !== "imports")
        discardPartialType(item as Member | Statement);
      list.incomplete ||= item === undefined || listKind !== "declarations";
    }
    this.expectedClosers.pop();
    list.end = this.getPreviousEnd();
    return list;
  }

  protected isAtSeparator(): boolean {
    const token = this.peek();
    if (token.startsLine || token.tokenType === T.Comma || token.tokenType === T.Semicolon) return true;
    return T.isCloser(token) && this.expectedClosers.includes(token.tokenType);
  }

  /** Whether the last item is complete although no separator follows, because only a comma or a bracket is wrong. */
  private recoverMissingSeparator(closer: TokenType, listKind: ListKind): boolean {
    if (this.isAfterUnclosedList(closer) || this.isMismatchedCloser(closer)) return true;
    if (this.skipTrailingExtraCloser() && this.isAtSeparator()) return true;
    const tokenAfterName = this.peek(this.peek(1).tokenType === T.QuestionMark ? 2 : 1).tokenType;
    const beginsMember =
      listKind !== "types" && closer !== T.End && T.isName(this.peek()) && tokenAfterName === T.Colon;
    if (beginsMember)
      this.log.add(createInsertionIssue("Expected `,` between two members.", this.getPreviousEnd(), ","));
    return beginsMember;
  }

  /** Whether `closer` is missing and the next token normally follows it, such as the `:` after parameters. */
  private isAfterUnclosedList(closer: TokenType): boolean {
    const { tokenType } = this.peek();
    const follows =
      closer === T.CloseRound
        ? tokenType === T.Colon
        : closer === T.CloseAngle && (tokenType === T.Equals || tokenType === T.OpenBrace);
    return follows && this.brackets.isMissing(closer);
  }

  /** Whether the next token is a closing bracket of another kind that was typed instead of `closer`. */
  private isMismatchedCloser(closer: TokenType): boolean {
    return this.brackets.isMissing(closer) && this.brackets.hasExtra(this.peek().tokenType);
  }

  /**
   * Skips separators and returns whether the list ends here. Consumes its closing bracket, or reports it as missing.
   */
  private consumeListEnd(
    list: List<unknown>,
    opening: T.Token | undefined,
    firstToken: T.Token,
    closer: TokenType,
    listKind: ListKind,
  ): boolean {
    while (this.peek().tokenType === T.Comma || this.peek().tokenType === T.Semicolon) this.advance();
    const token = this.peek();
    if (opening === undefined) return token.tokenType === closer;
    const isCloserMissing = this.brackets.isMissing(closer);
    if (isCloserMissing && this.isMismatchedCloser(closer)) {
      this.brackets.markResolved(closer);
      this.brackets.markResolved(this.advance().tokenType);
      this.reportWithFix(`Expected \`${closer.LABEL}\`, but found \`${token.image}\`.`, token, closer.LABEL as string);
      return true;
    }
    const belongsOutside =
      (isCloserMissing && this.isOutsideList(opening, firstToken, closer, listKind)) ||
      token.tokenType === T.End ||
      (token.tokenType !== closer &&
        T.isCloser(token) &&
        token.startsLine &&
        this.expectedClosers.includes(token.tokenType));
    if (belongsOutside) this.reportUnclosed(list, opening, closer);
    if (belongsOutside || token.tokenType !== closer) return belongsOutside;
    this.advance();
    this.isRecovering = false;
    if (!list.multiline || token.startsLine || !this.brackets.hasExtra(closer)) return true;
    // The bracket is an extra one if the next line is still indented like the list's items.
    if (!this.peek().startsLine || this.brackets.compareIndents(this.peek(), opening) <= 0) return true;
    this.reportExtraCloser(token);
    return this.consumeListEnd(list, opening, firstToken, closer, listKind);
  }

  /** For a file with a missing `closer`: whether the next token cannot belong to the list that `opening` starts. */
  private isOutsideList(opening: T.Token, firstToken: T.Token, closer: TokenType, listKind: ListKind): boolean {
    const token = this.peek();
    if (token.tokenType !== closer && T.isCloser(token)) return this.expectedClosers.includes(token.tokenType);
    if (!token.startsLine) return this.isAfterUnclosedList(closer);
    const isIndented = !firstToken.startsLine || this.brackets.compareIndents(firstToken, opening) > 0;
    const indent = this.brackets.compareIndents(token, opening);
    if (isIndented && (indent < 0 || (indent === 0 && token.tokenType !== closer))) return true;
    return this.isAtDeclaration(listKind === "declarations");
  }

  private reportUnclosed(list: List<unknown>, opening: T.Token, closer: TokenType): void {
    const label = closer.LABEL as string;
    const whitespace = list.multiline ? `\n${this.brackets.getIndent(opening)}` : label === "}" ? " " : "";
    const message = `This \`${opening.image}\` is never closed.`;
    const { start, end } = opening;
    // An error in the last item, such as an unterminated string, may have consumed the bracket.
    if (!this.isRecovering)
      this.log.add({
        ...createInsertionIssue(message, this.getPreviousEnd(), whitespace + label),
        code: "unclosed-bracket",
        start,
        end,
      });
    if (this.brackets.isMissing(closer)) this.brackets.markResolved(closer);
    list.incomplete = true;
  }

  private reportExtraCloser(token: T.Token): void {
    this.brackets.markResolved(token.tokenType);
    this.reportWithFix(`This \`${token.image}\` closes nothing.`, token, "");
  }

  /** Consumes and reports the next token if it is a closing bracket that matches no open list. */
  protected skipExtraCloser(): boolean {
    const token = this.peek();
    const isExtra = T.isCloser(token) && !this.expectedClosers.includes(token.tokenType);
    if (isExtra) this.reportExtraCloser(this.advance());
    return isExtra;
  }

  private skipTrailingExtraCloser(): boolean {
    const endsItem = this.peek(1).startsLine || this.peek(1).tokenType === T.Comma || T.isCloser(this.peek(1));
    return endsItem && this.skipExtraCloser();
  }

  /** Whether the cursor is at `group x {` or, unless `blocksOnly`, at `type X =` or `read x(`. */
  private isAtDeclaration(blocksOnly: boolean): boolean {
    const firstToken = this.peek();
    if (firstToken.tokenType !== T.Word || this.peek(1).startsLine) return false;
    if (this.peek(1).tokenType === T.QuestionMark)
      return !blocksOnly && firstToken.image === "async" && T.isName(this.peek(2));
    if (!T.isName(this.peek(1))) return false;
    return (
      !blocksOnly ||
      ((firstToken.image === "group" || firstToken.image === "server") && this.peek(2).tokenType === T.OpenBrace)
    );
  }

  /** Reports the item that failed to parse, with a common mistake's message if one matches, and skips its remainder. */
  private recoverFromItemError(
    itemStartIndex: number,
    previousIssueCount: number,
    closer: TokenType,
    listKind: ListKind,
  ): void {
    const isLineSeparated = listKind === "declarations" || listKind === "options";
    this.reportExpected(
      isLineSeparated ? "a new line" : closer === T.End ? "the end of the type" : `\`,\` or \`${closer.LABEL}\``,
    );
    this.skipItem(itemStartIndex, isLineSeparated);
    const issue = this.log.issues.length > previousIssueCount ? this.log.issues.at(-1) : undefined;
    if (issue === undefined || this.getTokenIndex() === itemStartIndex || previousIssueCount > MAX_MISTAKE_LOOKUPS)
      return;
    const { start } = this.tokens[itemStartIndex] as T.Token;
    const mistake = matchCommonMistake(
      MISTAKES_BY_LIST_KIND[listKind],
      this.text.slice(start, this.getPreviousEnd()),
      start,
      issue.start,
    );
    if (mistake !== undefined) this.log.replace(mistake, mistake.issue);
    // The scanner has already reported the invalid token, which is the more likely cause.
    else if (issue.fix === undefined && this.peek(-1).tokenType === T.Invalid) this.log.issues.pop();
  }

  /** Skips the remainder of the current item, including nested brackets. */
  private skipItem(itemStartIndex: number, toLineEnd: boolean): void {
    let depth = 0;
    for (let token = this.peek(); token.tokenType !== T.End; token = this.peek()) {
      if (this.getTokenIndex() > itemStartIndex) {
        const continues = token.tokenType === T.Bar || token.tokenType === T.Ampersand;
        const isComma = toLineEnd && token.tokenType === T.Comma;
        if (depth === 0 && !continues && !isComma && this.isAtSeparator()) return;
        const isAnyCloserMissing = (): boolean => [...T.CLOSERS.values()].some((kind) => this.brackets.isMissing(kind));
        if (token.startsLine && this.isAtDeclaration(false) && isAnyCloserMissing()) return;
      }
      // A `<` that is a comparison, as in `int < 5`, must not make the following lines be skipped.
      if (T.CLOSERS.has(token.tokenType) && (token.tokenType !== T.OpenAngle || !this.brackets.isMissing(T.CloseAngle)))
        depth++;
      else if (T.isCloser(token) && depth > 0) depth--;
      this.advance();
    }
  }

  /** Consumes the bracket that closes a range or parentheses. Reports and skips any tokens before it on the line. */
  protected consumeCloser(closer: TokenType, context: string): void {
    if (this.peek().tokenType === closer) {
      this.advance();
      return;
    }
    const [wasRecovering, isCloserMissing] = [this.isRecovering, this.brackets.isMissing(closer)];
    if (isCloserMissing) this.brackets.markResolved(closer);
    if (
      isCloserMissing &&
      !wasRecovering &&
      (T.isCloser(this.peek()) || !T.isName(this.peek()) || this.peek().startsLine)
    ) {
      this.log.add(
        createInsertionIssue(`Expected \`${closer.LABEL}\` ${context}.`, this.getPreviousEnd(), closer.LABEL as string),
      );
      return;
    }
    this.reportExpected(`\`${closer.LABEL}\` ${context}`);
    for (let depth = 0; !isCloserMissing && depth >= 0 && !this.peek().startsLine; ) {
      const token = this.peek();
      if (T.CLOSERS.get(token.tokenType) === closer) depth++;
      else if (token.tokenType === closer) depth--;
      this.advance();
    }
  }
}

/**
 * Replaces the type of an item that failed to parse with a `missing` node, because a partly parsed type may have a
 * different meaning. An object type is retained, since each of its members was recovered separately.
 */
function discardPartialType(item: Member | Statement): void {
  const missing: TypeNode = { kind: "missing", start: item.end, end: item.end };
  const retainObject = (type: TypeNode | undefined): TypeNode => (type?.kind === "object" ? type : missing);
  if (item.kind === "option") item.value = retainObject(item.value);
  else if (item.kind === "signature") item.output = item.options?.incomplete ? (item.output ?? missing) : missing;
  else if ("type" in item) item.type = retainObject(item.type);
  if (item.kind === "property") item.default = undefined;
}
