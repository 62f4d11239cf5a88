import { type AST, RegExpParser } from "@eslint-community/regexpp";
import { DfaMatcher } from "./dfa.js";
import { PatternMatcher, type StepBudget } from "./matcher.js";
import { compileNfa } from "./nfa.js";
import { compilePattern, isAnchored, type PatternProgram } from "./program.js";

export type { StepBudget };

const MAX_PATTERN_NESTING = 200;
/** Each text adds steps to the budget: this many per character, plus one pass through a pattern of typical size. */
const STEPS_PER_CHARACTER = 32;
const MAX_STEPS_PER_TEXT = 500;
/** Each step can push a backtracking entry, so this also bounds memory. */
const MAX_STEPS = 10_000_000;
const MAX_FIXED_TAIL = 32;
/** The native engine can push a backtracking entry per character, and throws when its stack is full. */
const MAX_NATIVE_TEXT_LENGTH = 1_000_000;

/** A regular expression with bounded matching time, even if the pattern and the text are both untrusted. */
export class BoundedPattern {
  private readonly expression: RegExp;
  private isLinear: boolean | undefined;
  /** Null if the pattern has a backreference, or is too large to unroll. */
  private dfa: DfaMatcher | null | undefined;
  private program: PatternProgram | undefined;

  constructor(expression: RegExp) {
    this.expression = expression;
  }

  get source(): string {
    return this.expression.source;
  }

  get flags(): string {
    return this.expression.flags;
  }

  /** Returns whether the pattern matches anywhere in `text`, or undefined if it exhausts `budget`. */
  matches(text: string, budget: StepBudget): boolean | undefined {
    const { expression } = this;
    if (this.isLinear === undefined) {
      if (isPatternTooDeep(expression.source)) return undefined;
      this.isLinear = isLinearPattern(parsePattern(expression));
    }
    if (this.isLinear && text.length <= MAX_NATIVE_TEXT_LENGTH) return expression.test(text);
    if (this.dfa === undefined) {
      const nfa = compileNfa(parsePattern(expression), expression.unicode);
      this.dfa = nfa === undefined ? null : new DfaMatcher(nfa);
    }
    return this.dfa?.run(text) ?? this.backtrack(text, budget);
  }

  private backtrack(text: string, budget: StepBudget): boolean | undefined {
    this.program ??= compilePattern(parsePattern(this.expression), this.expression.unicode);
    const addedSteps = STEPS_PER_CHARACTER * text.length + Math.min(2 * this.program.size, MAX_STEPS_PER_TEXT);
    budget.steps = Math.min(budget.steps + addedSteps, MAX_STEPS);
    return new PatternMatcher(this.program, text, budget).run();
  }
}

/** Returns whether the groups in `source` nest deeply enough to risk overflowing the parser's stack. */
export function isPatternTooDeep(source: string): boolean {
  if (source.length <= 2 * MAX_PATTERN_NESTING) return false;
  let depth = 0;
  for (const [token] of source.matchAll(/\\.|\[(?:\\.|[^\\\]])*\]?|[()]/gs)) {
    if (token === ")") depth--;
    else if (token === "(" && ++depth > MAX_PATTERN_NESTING) return true;
  }
  return false;
}

function parsePattern({ source, unicode }: RegExp): AST.Pattern {
  return new RegExpParser().parsePattern(source, 0, source.length, { unicode });
}

/** Detects patterns that match natively in linear time, like `^inv_[a-z]+$`: anchored, with one variable repeat. */
function isLinearPattern({ alternatives: [alternative, ...otherAlternatives], raw }: AST.Pattern): boolean {
  if (alternative === undefined || otherAlternatives.length > 0 || !isAnchored(alternative) || raw.length > 1000)
    return false;
  let tailLength: number | undefined;
  for (const node of alternative.elements) {
    const { element, min, max } = node.type === "Quantifier" ? node : { element: node, min: 1, max: 1 };
    if ("alternatives" in element || element.type === "Backreference") return false;
    if (tailLength !== undefined) tailLength += min === max ? max : Infinity;
    else if (min !== max) tailLength = 0;
  }
  return (tailLength ?? 0) <= MAX_FIXED_TAIL;
}
