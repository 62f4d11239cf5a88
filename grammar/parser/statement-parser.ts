import type { IOrAlt, ParserMethod } from "chevrotain";
import { Brackets } from "../scan/brackets.js";
import * as T from "../scan/tokens.js";
import type { ImportSpecifier, List, Name, Prefixed, Statement, TypeNode } from "../syntax.js";
import { createInsertionIssue, type SyntaxIssueLog } from "../syntax-issues.js";
import type { ItemRule, ListKind } from "./list-parser.js";
import { MemberParser } from "./member-parser.js";

/** Placeholder values that `applyPrefix` overwrites. */
const EMPTY_PREFIX: Prefixed = { doc: undefined, keywords: [], start: 0, end: 0 };

const MAX_LOOKAHEAD = 2000;

/** A scanned text, and the log that receives its syntax errors. */
export interface ParserInput {
  readonly text: string;
  readonly brackets: Brackets;
  readonly log: SyntaxIssueLog;
}

/** The complete parser, which adds the rules for declarations. No word is reserved, so lookahead selects the rule. */
export class StatementParser extends MemberParser {
  private blockDepth = 0;

  constructor(validateGrammar = false) {
    super(validateGrammar);
    this.performSelfAnalysis();
  }

  /** Entry point for a text that consists of statements. */
  parseStatements(input: ParserInput): Statement[] {
    return this.parseItems(input, this.statement, "declarations");
  }

  /** Entry point for a text that consists of types, each of which may start with a doc comment. */
  parseTypes(input: ParserInput): TypeNode[] {
    return this.parseItems(input, this.argument, "types");
  }

  private parseItems<Item>({ text, brackets, log }: ParserInput, rule: ItemRule<Item>, listKind: ListKind): Item[] {
    this.load(text, brackets.insertMissingBraces(log), log);
    this.brackets = brackets;
    this.blockDepth = 0;
    try {
      return this.topLevelList(rule, listKind).items as Item[];
    } finally {
      // The parser is a singleton, so it must not retain the text and its tokens.
      this.load("", [], log);
      this.brackets = new Brackets("", [], new Int32Array());
    }
  }

  private readonly topLevelList: ParserMethod<[ItemRule<unknown>, ListKind], List<unknown>> = this.RULE(
    "topLevelList",
    (rule, listKind) => this.parseList(undefined, rule, T.End, listKind),
  );

  private readonly statement: ParserMethod<[], Statement | undefined> = this.RULE("statement", () => {
    const prefix = this.parsePrefix();
    if (T.isWord(this.peek(), "export") && this.isFollowedByName() && !this.isImport()) {
      const span = { start: this.advance().start, end: this.peek().start };
      // The fix for `export interface` already removes `export`.
      if (
        T.isWord(this.peek(), "type") ||
        T.isWord(this.peek(), "const") ||
        !this.isTypeDeclaration() ||
        this.isBlock()
      )
        this.reportWithFix("Every declaration is exported already.", span, "");
    }
    return this.applyPrefix(prefix, this.OR(this.statementAlternatives));
  });

  private readonly statementAlternatives: IOrAlt<Statement | undefined>[] = [
    { GATE: () => this.peek(1).tokenType === T.Colon, ALT: () => this.parseOption(this.SUBRULE(this.name)) },
    { GATE: () => this.isRootDeclaration(), ALT: () => this.parseRootDeclaration(this.takeToken(T.Word)) },
    { GATE: () => this.isImport(), ALT: () => this.parseImport(this.takeToken(T.Word, 3)) },
    { GATE: () => this.isBlock(), ALT: () => this.parseBlock(this.takeToken(T.Word, 1)) },
    { GATE: () => this.isTypeDeclaration(), ALT: () => this.parseTypeDeclaration(this.takeToken(T.Word, 2)) },
    { IGNORE_AMBIGUITIES: true, ALT: () => this.parseSignature(this.SUBRULE1(this.name)) },
    { ALT: () => (this.skipExtraCloser() ? undefined : this.reportUnexpected("a declaration")) },
  ];

  private readonly name: ParserMethod<[], T.Token> = this.RULE("name", () => this.OR(this.nameAlternatives));

  private readonly nameAlternatives: IOrAlt<T.Token>[] = [T.Word, T.BacktickName, T.Text, T.JoinedWords].map(
    (type) => ({
      ALT: () => this.takeToken(type),
    }),
  );

  /** Whether a name follows the next token on its line. */
  private isFollowedByName(): boolean {
    return T.isName(this.peek(1)) && !this.peek(1).startsLine;
  }

  private isImport(): boolean {
    const hasKeyword = T.isWord(this.peek(), "import") || T.isWord(this.peek(), "export");
    const { tokenType, image } = this.peek(T.isWord(this.peek(1), "type") ? 2 : 1);
    return hasKeyword && (tokenType === T.OpenBrace || (tokenType === T.Invalid && image === "*"));
  }

  private isRootDeclaration(): boolean {
    if (!T.isWord(this.peek(), "schema")) return false;
    // `schema(a: A): B` is a signature, and `schema (A | B)[]` is not.
    let distance = 1;
    for (let depth = 0; distance === 1 ? this.peek(1).tokenType === T.OpenRound : depth > 0; distance++) {
      const { tokenType } = this.peek(distance);
      if (tokenType === T.OpenRound) depth++;
      else if (tokenType === T.CloseRound) depth--;
      else if (tokenType === T.End) break;
    }
    return distance === 1 || this.peek(distance).tokenType !== T.Colon;
  }

  /** Whether a group or server starts here, possibly with a wrong keyword such as `namespace`. */
  private isBlock(): boolean {
    const { image } = this.peek();
    const thirdTokenType = this.peek(2).tokenType;
    if (image === "group" || image === "server") {
      return this.peek(1).tokenType === T.OpenBrace || (this.isFollowedByName() && thirdTokenType !== T.OpenRound);
    }
    if (thirdTokenType !== T.OpenBrace || !this.isFollowedByName()) return false;
    return /^(?:g|ser|namespace$)/i.test(image) || (image !== "type" && this.containsSignature(3));
  }

  /** Whether the braces whose content starts `distance` tokens ahead contain a signature, which identifies a group. */
  private containsSignature(distance: number): boolean {
    for (let depth = 0, isLineStart = true; depth >= 0 && distance < MAX_LOOKAHEAD; distance++) {
      const { tokenType, startsLine } = this.peek(distance);
      if (tokenType === T.OpenRound && depth === 0 && isLineStart && !startsLine) return true;
      isLineStart = tokenType === T.Word && (isLineStart || startsLine);
      if (T.CLOSERS.has(tokenType)) depth++;
      else if (T.isCloser(this.peek(distance)) || tokenType === T.End) depth--;
    }
    return false;
  }

  /** Whether a type declaration starts here, possibly in another language's syntax such as `interface A {`. */
  private isTypeDeclaration(): boolean {
    const thirdTokenType = this.peek(2).tokenType;
    if (this.peek().image === "type") return this.peek(1).tokenType !== T.OpenRound;
    if (this.peek(1).tokenType === T.Equals) return this.blockDepth === 0 || /^\p{Lu}/u.test(this.peek().image);
    if (this.peek().image === "class") return this.isFollowedByName();
    if (thirdTokenType === T.OpenRound || !this.isFollowedByName()) return false;
    if (thirdTokenType === T.OpenAngle) return this.peek(5).tokenType !== T.OpenRound;
    const inherits = thirdTokenType === T.Word && (this.peek(2).image === "extends" || this.peek(2).image === "is");
    return (
      thirdTokenType === T.Equals ||
      thirdTokenType === T.OpenBrace ||
      (inherits && this.peek(3).tokenType !== T.OpenRound)
    );
  }

  private parseOption(token: T.Token): Statement {
    this.advance();
    return { kind: "option", ...EMPTY_PREFIX, name: this.toName(token, '"'), value: this.parseTypeOrMissing() };
  }

  private parseRootDeclaration(keywordToken: T.Token): Statement {
    return { kind: "schema", ...EMPTY_PREFIX, start: keywordToken.start, type: this.parseTypeOrMissing(1) };
  }

  private parseImport(keywordToken: T.Token): Statement | undefined {
    if (this.RECORDING_PHASE) return undefined;
    // Every import is of types, so TypeScript's `import type` means the same.
    if (T.isWord(this.peek(), "type")) this.advance();
    if (this.peek().tokenType !== T.OpenBrace) return this.reportWildcardImport();
    if (keywordToken.image === "export")
      this.reportWithFix("A file exports the types that it imports, so write `import`.", keywordToken, "import");
    const specifiers = this.parseList(this.advance(), this.importSpecifier, T.CloseBrace, "imports");
    let source: Name = { text: "", quoted: true, start: specifiers.end, end: specifiers.end };
    if (!T.isWord(this.peek(), "from")) this.reportExpected("`from`");
    else if (this.advance() && this.peek().tokenType === T.Text) source = this.toName(this.advance(), '"');
    else this.reportExpected("a package name or a path in quotes");
    return { kind: "import", ...EMPTY_PREFIX, start: keywordToken.start, specifiers, source };
  }

  /** Replaces the scanner's error at the `*` of `import * as name` or `export *`, and skips the rest of the line. */
  private reportWildcardImport(): undefined {
    const { start, end } = this.advance();
    const message =
      'An import lists its names, as in `import { Money, Page } from "package"`. A file exports what it imports.';
    this.log.replace({ start, end }, { code: "syntax", message, start, end });
    while (!this.peek().startsLine && this.peek().tokenType !== T.End) this.advance();
    return undefined;
  }

  private readonly importSpecifier: ParserMethod<[], ImportSpecifier | undefined> = this.RULE("importSpecifier", () =>
    this.OR([
      { ALT: () => this.parseImportSpecifier(this.SUBRULE(this.name)) },
      { ALT: () => this.reportUnexpected("a type's name") },
    ]),
  );

  private parseImportSpecifier(first: T.Token): ImportSpecifier | undefined {
    if (this.RECORDING_PHASE) return undefined;
    // TypeScript's `import { type Money }` means the same as without `type`.
    const hasModifier =
      T.isWord(first, "type") && T.isName(this.peek()) && !this.peek().startsLine && !T.isWord(this.peek(), "as");
    const name = this.toName(hasModifier ? this.advance() : first, "`");
    const hasAlias = T.isWord(this.peek(), "as") && !this.peek().startsLine;
    if (hasAlias) this.advance();
    const alias = hasAlias ? this.parseDeclaredName("type") : undefined;
    return { name, alias, start: name.start, end: this.getPreviousEnd() };
  }

  private parseDeclaredName(declarationKind: string): Name | undefined {
    if (T.isName(this.peek()) && !this.peek().startsLine) return this.toName(this.advance(), "`");
    this.reportExpected(`the ${declarationKind}'s name`);
    return undefined;
  }

  private parseBlock(keywordToken: T.Token): Statement | undefined {
    const kind =
      keywordToken.image === "server" || (/^s/i.test(keywordToken.image) && !this.containsSignature(2))
        ? "server"
        : "group";
    if (keywordToken.image !== kind)
      this.reportWithFix(`Expected \`${kind}\`, but found ${this.formatSpan(keywordToken)}.`, keywordToken, kind);
    const name = this.parseDeclaredName(kind) ?? {
      text: "",
      quoted: true,
      start: keywordToken.start,
      end: keywordToken.end,
    };
    const hasBrace = this.expect(T.OpenBrace, `after the ${kind}'s name`);
    if (!hasBrace && !this.peek().startsLine) return undefined;
    return { kind, ...EMPTY_PREFIX, name, body: this.parseBody(this.peek(-1), kind === "group") };
  }

  private parseBody(opening: T.Token, allowsDeclarations: boolean): List<Statement> {
    this.checkNesting(++this.blockDepth);
    const body = this.parseList(opening, this.statement, T.CloseBrace, allowsDeclarations ? "declarations" : "options");
    this.blockDepth--;
    return body;
  }

  private parseTypeDeclaration(keywordToken: T.Token): Statement | undefined {
    const isKeywordMissing = keywordToken.image !== "type" && this.peek().tokenType === T.Equals;
    const name = isKeywordMissing ? this.toName(keywordToken, "`") : this.parseDeclaredName("type");
    const before = this.peek(-3);
    const isExported = keywordToken.image !== "type" && T.isWord(before, "export") && !keywordToken.startsLine;
    if (name === undefined) return undefined;
    const parameters = this.isNextOnSameLine(T.OpenAngle)
      ? this.parseList(this.advance(), this.typeParameter, T.CloseAngle, "type parameters").items
      : undefined;
    const isConstant =
      keywordToken.image === "const" &&
      !isKeywordMissing &&
      parameters === undefined &&
      this.peek().tokenType === T.Equals;
    const isEqualsMissing = this.peek().tokenType === T.OpenBrace;
    const isEnum = isEqualsMissing && (keywordToken.image === "enum" || keywordToken.image === "union");
    if (isEnum) {
      const message = 'An enum is declared as a union: `type Name = "a" | "b"`.';
      this.report({ code: "syntax", message, start: keywordToken.start, end: keywordToken.end });
    } else if (
      isEqualsMissing ||
      (keywordToken.image !== "type" && !isConstant && this.peek().tokenType === T.Equals)
    ) {
      const head = { start: isExported ? before.start : keywordToken.start, end: this.getPreviousEnd() };
      const replacement = `type ${this.text.slice(name.start, head.end)}${isEqualsMissing ? " =" : ""}`;
      this.reportWithFix("A type is declared as `type Name = ...`.", head, replacement);
    }
    const hasType = isEqualsMissing || this.expect(T.Equals, "after the type's name");
    const type = hasType && !isEnum ? this.parseTypeOrMissing(2) : this.reportMissingType();
    // A comma would end the declaration, but `"a", "b"` is a mistyped union.
    if (type.kind === "literal" && this.isNextOnSameLine(T.Comma) && this.peek(1).tokenType === T.Text) {
      if (this.peek(2).tokenType !== T.Colon && this.peek(2).tokenType !== T.OpenRound) this.reportExpected("`|`");
    }
    return { kind: "type", ...EMPTY_PREFIX, name, parameters, type, ...(isConstant && { isConstant }) };
  }

  private readonly typeParameter: ParserMethod<[], Name | undefined> = this.RULE("typeParameter", () =>
    this.OR([
      { ALT: () => this.toName(this.SUBRULE(this.name), "`") },
      { ALT: () => this.reportUnexpected("a type parameter's name") },
    ]),
  );

  private parseSignature(first: T.Token): Statement | undefined {
    if (this.RECORDING_PHASE) return undefined;
    const modifiers: Name[] = [];
    let last = first;
    while (last.tokenType === T.Word) {
      const { image, start } = last;
      const questionMark = this.isNextOnSameLine(T.QuestionMark) && image === "async" ? this.advance().image : "";
      if (!T.isName(this.peek()) || this.peek().startsLine) break;
      modifiers.push({ text: image + questionMark, quoted: false, start, end: this.getPreviousEnd() });
      last = this.advance();
    }
    if (this.peek().tokenType !== T.OpenRound) {
      this.reportExpected(`${modifiers.length === 0 ? "`:` or `(`" : "`(`"} after ${this.formatSpan(last)}`);
      return undefined;
    }
    const name = this.toName(last, "`");
    const parameters = this.parseList(this.advance(), this.member, T.CloseRound, "members");
    if (this.isNextOnSameLine(T.CloseRound)) this.skipExtraCloser();
    const hasColon = this.peek().tokenType === T.Colon;
    const isColonMissing = !hasColon && !this.isRecovering && this.isNextOnSameLine(T.Word);
    if (hasColon) this.advance();
    if (isColonMissing) this.log.add(createInsertionIssue("Expected `:` before the output.", parameters.end, ":"));
    const output = hasColon || isColonMissing ? this.parseTypeOrMissing() : undefined;
    return { kind: "signature", ...EMPTY_PREFIX, modifiers, name, parameters, output, options: this.parseOptions() };
  }

  private parseOptions(): List<Statement> | undefined {
    const opening = this.peek();
    if (opening.tokenType !== T.OpenBrace) return undefined;
    if (opening.startsLine) {
      const span = { start: opening.start, end: opening.end };
      const fix = { title: "Join the lines", start: this.getPreviousEnd(), end: opening.start, text: " " };
      this.report({ code: "syntax", message: "The `{` of the options belongs on the output's line.", ...span, fix });
    }
    return this.parseBody(this.advance(), false);
  }
}
