import {
  createFinding,
  type LintContext,
  type LintedCapability,
  type LintFinding,
  memoizeByCapability,
} from "../rule.js";
import { getNormalizedWords, removePluralSuffix } from "../words.js";

const HINTS = { help: "A model chooses by the summary. Say what it does, to what, and when to use it." };

/** Warns about a summary that has no word beyond those of the name. */
export function checkRedundantSummaries({ groups, capabilities }: LintContext): LintFinding[] {
  return [
    ...groups
      .filter(
        ({ group }) =>
          group.isDescribed && repeatsName(getNormalizedWords(group.summary), getNormalizedWords(group.name)),
      )
      .map((target) => createFinding(target, "summary-repeats-name", [target.group.name], HINTS)),
    ...capabilities
      .filter(isRedundant)
      .map((target) => createFinding(target, "summary-repeats-name", [target.capability.id], HINTS)),
  ];
}

const isRedundant = memoizeByCapability(
  ({ capability, summaryWords, nameWords }: LintedCapability) =>
    capability.summary === capability.id || repeatsName(summaryWords, nameWords),
);

function repeatsName(summaryWords: readonly string[], nameWords: readonly string[]): boolean {
  const nameStems = new Set(nameWords.map(removePluralSuffix));
  return summaryWords.length > 0 && summaryWords.every((word) => nameStems.has(removePluralSuffix(word)));
}
