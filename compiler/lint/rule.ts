import type { Span } from "../../grammar/syntax.js";
import { formatExcerpt as q } from "../../grammar/syntax-issues.js";
import type { FileSpan } from "../check/scope.js";
import { getOrInsert } from "../collections.js";
import type { DiagnosticHints } from "../diagnostics/create.js";
import type { Capability, Group, Model } from "../model.js";
import type { ParsedFile } from "../source.js";
import type { TypeUse } from "./type-uses.js";

export interface LintContext {
  readonly files: readonly ParsedFile[];
  /** May be the partial model of a program with errors. */
  readonly model: Model;
  readonly groups: readonly LintedGroup[];
  readonly capabilities: readonly LintedCapability[];
  readonly types: ReadonlyMap<string, TypeUse>;
}

/** A group, with the span of its name. */
export interface LintedGroup extends FileSpan {
  readonly group: Group;
}

export interface LintedCapability extends LintedGroup {
  readonly capability: Capability;
  /** The results of `getNormalizedWords` for the name and the summary. */
  readonly nameWords: readonly string[];
  readonly summaryWords: readonly string[];
}

/** Returns a memoized `compute`. The input schema identifies a capability for as long as the checker reuses it. */
export function memoizeByCapability<Target extends Pick<LintedCapability, "capability">, Value>(
  compute: (target: Target) => Value,
): (target: Target) => Value {
  const cache = new WeakMap<object, Value>();
  return (target: Target): Value => getOrInsert(cache, target.capability.input, () => compute(target));
}

export interface LintFinding extends DiagnosticHints {
  readonly file: ParsedFile;
  readonly span: Span;
  readonly code: LintCode;
  readonly message: string;
}

export type LintRule = (context: LintContext) => LintFinding[];

/** Creates a finding with the message for `code`, formatted with `args`. */
export function createFinding<Code extends LintCode>(
  { file, span }: FileSpan,
  code: Code,
  args: Parameters<(typeof LINT_MESSAGES)[Code]>,
  hints: DiagnosticHints = {},
): LintFinding {
  return { file, span, code, message: (LINT_MESSAGES[code] as (...values: typeof args) => string)(...args), ...hints };
}

/** Every message of the linter, by its stable code. */
const LINT_MESSAGES = {
  "summary-repeats-name": (name: string) => `The summary of ${q(name)} only repeats its name.`,
  "similar-capabilities": (id: string, other: string, what: string) =>
    `A model cannot tell ${q(id)} from ${q(other)}: ${what}.`,
  "misleading-effect": (name: string, verb: string) =>
    `${q(name)} is a \`read\`, but ${q(verb)} in its name says that it changes something.`,
  "token-budget": (id: string, tokens: number, budget: number) =>
    `The descriptor of ${q(id)} takes about ${tokens} tokens; the budget is ${budget}.`,
  "hidden-characters": (first: string, count: number) =>
    `This description contains ${count === 1 ? `the hidden character ${first}` : `${count} hidden characters, the first ${first}`}.`,
  "unused-type": (name: string) => `The type ${q(name)} is never used.`,
  "invalid-ignore": (code: string | undefined) =>
    code === undefined
      ? "This comment suppresses nothing, because it names no rule."
      : `There is no lint rule named ${q(code)}.`,
} satisfies Record<string, (...args: never[]) => string>;

export type LintCode = keyof typeof LINT_MESSAGES;

export const LINT_CODES: readonly string[] = Object.keys(LINT_MESSAGES);
