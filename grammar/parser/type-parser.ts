import type { IOrAlt, ParserMethod } from "chevrotain";
import { isLookupWord } from "../lexical.js";
import * as T from "../scan/tokens.js";
import type { Keyword, List, Member, NumberNode, RangeNode, TypeNode } from "../syntax.js";
import type { SyntaxIssueLog } from "../syntax-issues.js";
import { attachDoc, buildComposite, type Operand } from "./composite.js";
import { ListParser } from "./list-parser.js";

const LITERALS: ReadonlyMap<string, boolean | null> = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);
/** A range, a pattern and keywords all apply to one schema, so this many suffixes do not count as nesting. */
const FLAT_SUFFIXES = 3;

/** The rules for types, which also parse values. */
export abstract class TypeParser extends ListParser {
  protected abstract readonly member: ParserMethod<[], Member | undefined>;
  private depth = 0;
  /** The maximum depth reached within the current operand. A suffix that nests the operand increments it. */
  private maxDepth = 0;

  protected override load(text: string, tokens: T.Token[], log: SyntaxIssueLog): void {
    super.load(text, tokens, log);
    this.depth = 0;
  }

  /** `isDescribable` is true where no declaration or member takes a leading doc comment, so the type does. */
  protected readonly type: ParserMethod<[isDescribable?: boolean], TypeNode> = this.RULE(
    "type",
    (isDescribable = false) => {
      const leading = this.OPTION(() => this.OR(this.leadingOperators));
      const first = this.parseOperand(leading, 0);
      let operands: Operand[] | undefined;
      this.MANY(() => {
        operands ??= [first];
        operands.push(this.parseOperand(this.OR1(this.infixOperators), 1));
      });
      if (this.RECORDING_PHASE) return first.type;
      return operands === undefined ? attachDoc(first.doc, first.type) : buildComposite(operands, isDescribable);
    },
  );

  private readonly leadingOperators: IOrAlt<T.Token>[] = [
    { ALT: () => this.takeToken(T.Bar) },
    { ALT: () => this.takeToken(T.Ampersand) },
  ];
  private readonly infixOperators: IOrAlt<T.Token>[] = [
    { ALT: () => this.takeToken(T.Bar, 1) },
    { ALT: () => this.takeToken(T.Ampersand, 1) },
  ];

  private parseOperand(operator: T.Token | undefined, occurrence: number): Operand {
    const token = this.peek();
    const operatorDoc = operator === undefined ? undefined : this.takeDoc(operator);
    const operandDoc = this.takeDoc(token);
    const type = this.subrule(occurrence, this.operand);
    return {
      operator: operator?.image as Operand["operator"],
      startsLine: operator?.startsLine === true,
      doc:
        operatorDoc !== undefined && operandDoc !== undefined
          ? `${operatorDoc}\n${operandDoc}`
          : (operatorDoc ?? operandDoc),
      type,
      start: token.start,
      end: this.getPreviousEnd(),
    };
  }

  private readonly operand: ParserMethod<[], TypeNode> = this.RULE("operand", () => {
    const outerMaxDepth = this.maxDepth;
    this.maxDepth = this.depth++;
    this.checkNesting(this.maxDepth);
    const first = this.peek();
    let type = this.OR(this.primaryAlternatives);
    let suffixCount = 0;
    this.MANY({
      GATE: this.continuesLine,
      DEF: () => {
        const operand = type;
        type = this.SUBRULE(this.suffix, { ARGS: [operand, first] });
        if (type === operand || this.RECORDING_PHASE) return;
        if (type.kind === "array" || type.kind === "indexed" || ++suffixCount > FLAT_SUFFIXES)
          this.checkNesting(++this.maxDepth);
      },
    });
    this.depth--;
    if (outerMaxDepth > this.maxDepth) this.maxDepth = outerMaxDepth;
    return type;
  });

  protected readonly continuesLine = (): boolean => !this.peek().startsLine;

  private readonly primaryAlternatives: IOrAlt<TypeNode>[] = [
    { ALT: () => this.parseWord(this.takeToken(T.Word)) },
    { ALT: () => this.toStringLiteral(this.takeToken(T.Text)) },
    { ALT: () => this.parseObject(this.takeToken(T.OpenBrace)) },
    { ALT: () => this.parseNumberOrRange(this.takeToken(T.Numeral)) },
    { ALT: () => this.parseTuple(this.takeToken(T.OpenSquare)) },
    { ALT: () => this.parseParenthesized(this.takeToken(T.OpenRound)) },
    { ALT: () => this.parseReference(this.takeToken(T.BacktickName)) },
    { ALT: () => this.parseReference(this.takeToken(T.JoinedWords)) },
    { ALT: () => this.parseRange(undefined, this.takeToken(T.TwoDots)) },
    { ALT: () => this.toKeywordOnlyType(this.SUBRULE(this.keyword)) },
    { ALT: () => this.reportMissingType() },
  ];

  private parseWord(token: T.Token): TypeNode {
    const { image, start, end } = token;
    const value = LITERALS.get(image);
    if (value !== undefined) return { kind: "literal", value, start, end };
    if (image === "keyof" && this.isKeyOfOperand()) return this.parseKeyOf(token);
    if (this.isNextOnSameLine(T.TwoDots)) return this.parseRange(this.toBound(token), this.advance());
    if (image !== "untyped" || !this.isNextOnSameLine(T.OpenBrace)) return this.parseReference(token);
    const members = this.parseList(this.advance(), this.member, T.CloseBrace, "members");
    return { kind: "object", untyped: true, members, start, end: members.end };
  }

  /** `keyof` is not reserved, so `keyof(1..)` is a bounded type of that name. */
  private isKeyOfOperand(): boolean {
    const { tokenType, startsLine } = this.peek();
    if (tokenType !== T.OpenRound) return !startsLine && (tokenType === T.Word || tokenType === T.BacktickName);
    return !startsLine && this.peek(1).tokenType !== T.TwoDots && this.peek(2).tokenType !== T.TwoDots;
  }

  private parseKeyOf({ start }: T.Token): TypeNode {
    const operandStart = this.peek().start;
    const type = this.SUBRULE(this.operand);
    const end = this.getPreviousEnd();
    // Keywords after the operand apply to the keys.
    if (type.kind !== "annotated" || type.type === undefined || type.start !== operandStart)
      return { kind: "keyof", type, start, end };
    return { ...type, start, type: { kind: "keyof", type: type.type, start, end: type.type.end } };
  }

  /** Whether a lookup's key starts `distance` tokens ahead, and not a range or Python's type arguments. */
  private isLookupKey(distance: number, operand: TypeNode): boolean {
    const { tokenType, image, startsLine } = this.peek(distance);
    if (tokenType === T.OpenRound) return true;
    if (tokenType === T.Text) return operand.kind !== "reference" || operand.name !== "Literal";
    const following = this.peek(distance + 1).tokenType;
    if (tokenType !== T.Word || following === T.TwoDots || following === T.Comma) return false;
    return !startsLine && isLookupWord(operand, image);
  }

  private parseLookup(type: TypeNode, start: number): TypeNode {
    const key = this.SUBRULE(this.type);
    this.consumeCloser(T.CloseSquare, "after the key");
    return { kind: "indexed", type, key, start, end: this.getPreviousEnd() };
  }

  private parseReference(token: T.Token): TypeNode {
    const quoted = token.tokenType !== T.Word;
    const name = quoted ? this.toName(token, "`").text : token.image;
    const args =
      this.isNextOnSameLine(T.OpenAngle) && !this.isComparison()
        ? this.parseList(this.advance(), this.argument, T.CloseAngle, "types")
        : undefined;
    return { kind: "reference", name, quoted, args, start: token.start, end: this.getPreviousEnd() };
  }

  /** Whether the next `<` is a comparison, as in `int <= 5`, and not the start of type arguments. */
  private isComparison(): boolean {
    const { tokenType } = this.peek(1);
    return (tokenType === T.Equals || tokenType === T.Numeral) && this.brackets.isMissing(T.CloseAngle);
  }

  private toStringLiteral({ image: value, start, end }: T.Token): TypeNode {
    return { kind: "literal", value, start, end };
  }

  private parseObject(opening: T.Token): TypeNode {
    const members = this.parseList(opening, this.member, T.CloseBrace, "members");
    return { kind: "object", untyped: false, members, start: members.start, end: members.end };
  }

  private parseTuple(opening: T.Token): TypeNode {
    const elements = this.parseList(opening, this.tupleElement, T.CloseSquare, "types");
    return { kind: "tuple", elements, start: elements.start, end: elements.end };
  }

  private parseParenthesized(opening: T.Token): TypeNode {
    const type = this.SUBRULE(this.type, { ARGS: [true] });
    if (!this.RECORDING_PHASE) this.consumeCloser(T.CloseRound, "after the type");
    if (!this.isNextOnSameLine(T.OpenSquare) || this.peek(1).tokenType === T.CloseSquare || type.kind !== "reference")
      return type;
    if (this.isLookupKey(1, type)) return type;
    // `(string)[1..10]` is an array, whereas `string[1..10]` bounds the length of a string.
    const range = this.parseBracketedRange(this.advance());
    const span = { start: opening.start, end: this.getPreviousEnd() };
    const args: List<TypeNode> = { items: [type, range], multiline: false, incomplete: false, ...span };
    return { kind: "reference", name: "Array", quoted: false, args, ...span };
  }

  private toKeywordOnlyType(keyword: Keyword): TypeNode {
    return { kind: "annotated", type: undefined, keywords: [keyword], start: keyword.start, end: keyword.end };
  }

  /** Reports that no type starts at the next token, and returns a placeholder node. */
  protected reportMissingType(): TypeNode {
    const token = this.peek();
    if (token.tokenType === T.Pattern && this.peek(-2).tokenType === T.AtName) {
      this.reportWithFix("A keyword takes its pattern as a string.", token, JSON.stringify(token.image));
      return this.toStringLiteral(this.advance());
    }
    this.reportExpected("a type");
    if (this.peek().tokenType === T.Invalid) this.advance();
    return { kind: "missing", start: this.getPreviousEnd(), end: this.getPreviousEnd() };
  }

  /** Parses the type after `:` or `=`. Reports it as missing if the next line starts another member or declaration. */
  protected parseTypeOrMissing(occurrence = 0): TypeNode {
    const first = this.peek();
    const second = this.peek(1);
    const isNextItem =
      first.startsLine &&
      !second.startsLine &&
      T.isName(first) &&
      (second.tokenType === T.Colon || second.tokenType === T.QuestionMark || second.tokenType === T.Word);
    return isNextItem ? this.reportMissingType() : (this.parseSingleTokenType() ?? this.subrule(occurrence, this.type));
  }

  /** A shortcut of the rule `type` for most of a large file: a name, a string or a number that nothing continues. */
  private parseSingleTokenType(): TypeNode | undefined {
    const { tokenType, docs } = this.peek();
    if (docs !== undefined || (tokenType !== T.Word && tokenType !== T.Text && tokenType !== T.Numeral))
      return undefined;
    const next = this.peek(1);
    const isLast = next.startsLine
      ? next.tokenType !== T.Bar && next.tokenType !== T.Ampersand
      : next.tokenType === T.Comma || T.isCloser(next);
    if (!isLast) return undefined;
    this.checkNesting(this.depth);
    this.maxDepth = Math.max(this.maxDepth, this.depth);
    const token = this.advance();
    if (tokenType === T.Word) return this.parseWord(token);
    return tokenType === T.Text ? this.toStringLiteral(token) : this.toNumberNode(token);
  }

  private toNumberNode({ image: text, start, end }: T.Token): NumberNode {
    return { kind: "number", text, start, end };
  }

  private parseNumberOrRange(token: T.Token): TypeNode {
    return this.isNextOnSameLine(T.TwoDots)
      ? this.parseRange(this.toNumberNode(token), this.advance())
      : this.toNumberNode(token);
  }

  /** Converts a number, or the name of a constant. */
  private toBound(token: T.Token): NonNullable<RangeNode["min"]> {
    const { tokenType, image: name, start, end } = token;
    return tokenType === T.Word
      ? { kind: "reference", name, quoted: false, args: undefined, start, end }
      : this.toNumberNode(token);
  }

  private parseRange(min: RangeNode["min"], dots: T.Token): RangeNode {
    const max =
      this.isNextOnSameLine(T.Numeral) || this.isNextOnSameLine(T.Word) ? this.toBound(this.advance()) : undefined;
    if (min === undefined && max === undefined) this.reportExpected("a number");
    return { kind: "range", min, max, start: (min ?? dots).start, end: this.getPreviousEnd() };
  }

  /** Parses the range after `opening`, and its closing bracket. */
  private parseBracketedRange(opening: T.Token): RangeNode {
    const closer = opening.tokenType === T.OpenRound ? T.CloseRound : T.CloseSquare;
    const isConstant = this.peek().tokenType === T.Word && this.peek(1).tokenType === T.TwoDots;
    const min = isConstant || this.peek().tokenType === T.Numeral ? this.toBound(this.advance()) : undefined;
    const dots = this.peek();
    let range: RangeNode = { kind: "range", min, max: min, start: (min ?? dots).start, end: (min ?? dots).end };
    if (dots.tokenType === T.TwoDots) range = this.parseRange(min, this.advance());
    else if (dots.tokenType === T.ThreeDots || (min !== undefined && dots.tokenType === T.Comma)) {
      this.reportWithFix("A range is written with two dots, as in `1..100`.", dots, "..");
      range = this.parseRange(min, this.advance());
    } else if (min?.kind === "number" && dots.tokenType === closer) {
      this.reportWithFix("Expected a range, but found one number.", min, `${min.text}..${min.text}`);
    } else
      this.reportExpected(
        closer === T.CloseSquare && min === undefined ? "`]` or a range" : "a range such as `1..100`",
      );
    if (!this.RECORDING_PHASE) this.consumeCloser(closer, "after the range");
    return range;
  }

  /** Parses one suffix and applies it to `type`. `first` is the first token of `type`. */
  private readonly suffix: ParserMethod<[TypeNode, T.Token], TypeNode> = this.RULE("suffix", (type, first) => {
    const start = this.RECORDING_PHASE ? 0 : first.start;
    return this.OR<TypeNode>([
      {
        ALT: () => {
          const opening = this.takeToken(T.OpenSquare);
          if (!this.RECORDING_PHASE && this.isLookupKey(0, type)) return this.parseLookup(type, start);
          const isEmpty = this.OPTION(() => this.takeToken(T.CloseSquare)) !== undefined;
          const isUnclosed = !isEmpty && this.isAtSeparator() && this.brackets.isMissing(T.CloseSquare);
          if (isUnclosed) this.consumeCloser(T.CloseSquare, "after `[`");
          const range = isEmpty || isUnclosed ? undefined : this.parseBracketedRange(opening);
          return { kind: "array", type, range, start, end: this.getPreviousEnd() };
        },
      },
      {
        ALT: () => ({
          kind: "bounded",
          type,
          range: this.parseBracketedRange(this.takeToken(T.OpenRound)),
          start,
          end: this.getPreviousEnd(),
        }),
      },
      {
        ALT: () => {
          const { image: pattern, start: patternStart, end } = this.takeToken(T.Pattern);
          return { kind: "pattern", type, pattern, patternSpan: { start: patternStart, end }, start, end };
        },
      },
      {
        ALT: () => {
          const keyword = this.SUBRULE(this.keyword);
          if (type?.kind !== "annotated")
            return { kind: "annotated", type, keywords: [keyword], start, end: keyword.end };
          type.keywords.push(keyword);
          type.start = start;
          type.end = keyword.end;
          return type;
        },
      },
    ]);
  });

  protected readonly keyword: ParserMethod<[], Keyword> = this.RULE("keyword", () => {
    const { image: text, start, end, tokenType } = this.OR(this.keywordNames);
    const args = this.isNextOnSameLine(T.OpenRound)
      ? this.parseList(this.advance(), this.argument, T.CloseRound, "types")
      : undefined;
    return { name: { text, quoted: tokenType === T.AtText, start, end }, args, start, end: this.getPreviousEnd() };
  });

  private readonly keywordNames: IOrAlt<T.Token>[] = [
    { ALT: () => this.takeToken(T.AtName) },
    { ALT: () => this.takeToken(T.AtText) },
  ];

  protected readonly argument: ParserMethod<[], TypeNode> = this.RULE(
    "argument",
    () => this.parseSingleTokenType() ?? this.SUBRULE(this.type, { ARGS: [true] }),
  );

  private readonly tupleElement: ParserMethod<[], TypeNode> = this.RULE("tupleElement", (): TypeNode => {
    const dots = this.OPTION(() => this.takeToken(T.ThreeDots));
    const doc = dots === undefined ? undefined : this.takeDoc(dots);
    const { start } = dots ?? this.peek();
    const type = attachDoc(doc, this.SUBRULE(this.type, { ARGS: [true] }));
    if (dots !== undefined) return { kind: "rest", type, start, end: this.getPreviousEnd() };
    return this.isNextOnSameLine(T.QuestionMark) ? { kind: "optional", type, start, end: this.advance().end } : type;
  });
}
