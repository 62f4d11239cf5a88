import type { Span, Statement } from "../../../grammar/syntax.js";
import { appendToList } from "../../collections.js";
import type { ParsedFile } from "../../source.js";
import { TierRenderer } from "../../tiers/index.js";
import { estimateTokens } from "../estimate-tokens.js";
import {
  createFinding,
  type LintContext,
  type LintedCapability,
  type LintFinding,
  memoizeByCapability,
} from "../rule.js";
import type { TypeUse } from "../type-uses.js";

/** Twice the protocol's target, to allow for the types that a descriptor includes. */
const TOKEN_BUDGET = 300;

/** An allowance for the text that a descriptor adds to its source, such as its traits. */
const OVERHEAD_TOKENS = 60;

const HELP = "Split it, take fewer parameters, shorten their first sentences, or return a smaller type.";

/** The last estimate for a capability, and the type declarations that it included. */
const getEstimate = memoizeByCapability((): { tokens: number; declarations?: readonly Statement[] } => ({ tokens: 0 }));

/** Warns about a capability whose descriptor exceeds `TOKEN_BUDGET`. */
export function checkTokenBudget({ model, capabilities, types }: LintContext): LintFinding[] {
  const tiers = new TierRenderer(model);
  const exclusiveTypesByUser = groupExclusiveTypes(types);
  return capabilities.flatMap((target) => {
    const { capability } = target;
    const exclusiveTypes = exclusiveTypesByUser.get(capability.syntax.name) ?? [];
    const estimate = getEstimate(target);
    const declarations = exclusiveTypes.map(({ declaration }) => declaration);
    const previous = estimate.declarations;
    if (previous?.length !== declarations.length || declarations.some((node, index) => node !== previous[index])) {
      const included = new Set(declarations.map(({ name }) => name));
      estimate.declarations = declarations;
      estimate.tokens = mayExceedBudget(target, exclusiveTypes)
        ? estimateTokens(tiers.renderSignatures([capability], ({ name }) => included.has(name)))
        : 0;
    }
    const { tokens } = estimate;
    if (tokens <= TOKEN_BUDGET) return [];
    return createFinding(target, "token-budget", [capability.id, Math.ceil(tokens / 10) * 10, TOKEN_BUDGET], {
      help: HELP,
    });
  });
}

/**
 * A precheck on the source text, which is about as long as the descriptor. Printing every descriptor on each keystroke
 * would be slow.
 */
function mayExceedBudget(
  { file, capability: { syntax, summary, errors } }: LintedCapability,
  exclusiveTypes: readonly TypeUse[],
): boolean {
  const getText = ({ text }: ParsedFile, { start, end }: Span): string => text.slice(start, end);
  // Inherited and spread parameters are outside the signature's source text.
  const hasOnlyInlineParameters = syntax.parameters.items.every(
    ({ kind, start }) => kind === "property" && start > syntax.name.start && start < (syntax.output?.start ?? 0),
  );
  const source = [
    summary,
    getText(file, syntax),
    ...exclusiveTypes.map((type) => getText(type.file, type.declaration)),
  ];
  const tokens = source.reduce((sum, text) => sum + estimateTokens(text), OVERHEAD_TOKENS + 5 * errors.size);
  return !hasOnlyInlineParameters || tokens > TOKEN_BUDGET;
}

/**
 * Returns the types that only one signature reaches, by that signature's name node. A shared type counts toward no
 * signature's budget. Each type is visited at most twice.
 */
function groupExclusiveTypes(types: LintContext["types"]): Map<Span, TypeUse[]> {
  const typesByUser = new Map<Statement, TypeUse[]>();
  for (const type of types.values()) for (const user of type.users) appendToList(typesByUser, user, type);
  const onlyUsers = new Map<TypeUse, Statement | null>();
  for (const [user, direct] of typesByUser) {
    const queue = user.kind === "type" ? [] : [...direct];
    for (const type of queue) {
      const previousUser = onlyUsers.get(type);
      if (previousUser === user || previousUser === null) continue;
      onlyUsers.set(type, previousUser === undefined ? user : null);
      for (const next of typesByUser.get(type.declaration) ?? []) queue.push(next);
    }
  }
  const byUser = new Map<Span, TypeUse[]>();
  for (const [type, user] of onlyUsers) if (user?.kind === "signature") appendToList(byUser, user.name, type);
  return byUser;
}
