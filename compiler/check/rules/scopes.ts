import { formatExcerpt } from "../../../grammar/syntax-issues.js";
import type { Effect } from "../../../runtime/protocol/terms.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import type { CheckedCapability } from "../api/capability.js";
import { reportError } from "../report.js";
import type { ProgramRuleContext } from "./rule.js";

const EFFECT_STRENGTH: Readonly<Record<Effect, number>> = { read: 0, write: 1, destructive: 2, external: 2 };
/** By convention, a scope with one of these suffixes grants at most the effect whose strength is the suffix's index. */
const SCOPE_SUFFIXES = [":read", ":write"];

/** Reports a capability that can be called with only the scopes of a capability with a weaker effect. */
export function checkScopes({ api }: ProgramRuleContext): void {
  // Default scopes never overlap in this way.
  if (api.capabilities.every(({ hasCustomScopes }) => !hasCustomScopes)) return;
  const capabilities = api.capabilities.filter(({ hasEffect }) => hasEffect);
  const weakestByScopes = new Map<string, CheckedCapability>();
  for (const checked of capabilities) {
    const key = checked.capability.scopes.toSorted().join(" ");
    if (getEffectStrength(checked) < getEffectStrength(weakestByScopes.get(key))) weakestByScopes.set(key, checked);
  }
  const capabilitiesByScope = new Map<string, CheckedCapability[]>();
  for (const checked of weakestByScopes.values()) {
    for (const scope of checked.capability.scopes)
      capabilitiesByScope.get(scope)?.push(checked) ?? capabilitiesByScope.set(scope, [checked]);
  }
  for (const checked of capabilities)
    if (getEffectStrength(checked) > 0) checkCapabilityScopes(checked, capabilitiesByScope);
}

function getEffectStrength(checked: CheckedCapability | undefined): number {
  return checked === undefined ? Number.POSITIVE_INFINITY : EFFECT_STRENGTH[checked.capability.effect];
}

/**
 * Reports `weak-scopes` if a capability with a weaker effect has every scope of `strong`, or if each scope of `strong`
 * has the suffix of a weaker effect.
 */
function checkCapabilityScopes(
  strong: CheckedCapability,
  capabilitiesByScope: ReadonlyMap<string, readonly CheckedCapability[]>,
): void {
  const { id, effect, scopes } = strong.capability;
  const [candidates = []] = scopes
    .map((scope) => capabilitiesByScope.get(scope) ?? [])
    .sort((a, b) => a.length - b.length);
  const weak = candidates.find(
    (other) =>
      getEffectStrength(other) < getEffectStrength(strong) &&
      scopes.every((scope) => other.capability.scopes.includes(scope)),
  );
  const weakSuffixes = SCOPE_SUFFIXES.slice(0, getEffectStrength(strong));
  if (weak === undefined && !scopes.every((scope) => weakSuffixes.some((suffix) => scope.endsWith(suffix)))) return;

  const reason = weak
    ? `the scopes of the \`${weak.capability.effect}\` ${formatExcerpt(weak.capability.id)} suffice for it`
    : scopes.length === 0
      ? "needs no scope"
      : "its scopes are those of a weaker one";
  // The error is reported at an explicit `scopes` option, never at a default scope.
  const { options, capability } = weak !== undefined && strong.options.getNode("scopes") === undefined ? weak : strong;
  const help = "Omit `scopes` to get the default scope for the effect.";
  reportError(
    options.scope,
    options.getNode("scopes") ?? capability.syntax.name,
    createMessage("weak-scopes", id, effect, reason),
    {
      help,
    },
  );
}
