import type { CheckResult } from "../check-program.js";
import { createDiagnostic } from "../diagnostics/create.js";
import { type Diagnostic, sortDiagnostics } from "../diagnostics/diagnostic.js";
import type { Model } from "../model.js";
import type { ParsedFile } from "../source.js";
import type { LintContext, LintedCapability, LintRule } from "./rule.js";
import { LINT_CODES, memoizeByCapability } from "./rule.js";
import { checkHiddenCharacters } from "./rules/hidden-characters.js";
import { checkMisleadingEffects } from "./rules/misleading-effect.js";
import { checkSimilarCapabilities } from "./rules/similar-capabilities.js";
import { checkRedundantSummaries } from "./rules/summary-repeats-name.js";
import { checkTokenBudget } from "./rules/token-budget.js";
import { checkUnusedTypes } from "./rules/unused-type.js";
import { Suppressions } from "./suppressions.js";
import { collectTypeUses } from "./type-uses.js";
import { getNormalizedWords } from "./words.js";

const RULES: readonly LintRule[] = [
  checkRedundantSummaries,
  checkSimilarCapabilities,
  checkMisleadingEffects,
  checkTokenBudget,
  checkHiddenCharacters,
  checkUnusedTypes,
];

const MAX_WARNINGS_PER_RULE = 5;

/** Returns the checker's diagnostics with the lint warnings that no comment suppresses, in source order. */
export function addLintWarnings({ model, diagnostics, files: linkedFiles }: CheckResult): Diagnostic[] {
  const files = linkedFiles.filter(({ isLibrary }) => !isLibrary);
  const context = createLintContext(files, model);
  const suppressions = new Map(files.map((file) => [file, new Suppressions(file)]));
  const findings = [
    ...RULES.flatMap((rule) => rule(context)),
    ...[...suppressions.values()].flatMap(({ invalidDirectives }) => invalidDirectives),
  ];
  const warnings = findings
    .filter((finding) => !suppressions.get(finding.file)?.isSuppressed(finding))
    .map((finding) => createDiagnostic("warning", finding, finding, finding));
  return sortDiagnostics([...diagnostics, ...warnings], linkedFiles);
}

/**
 * Keeps the first warnings of each lint rule, so that they do not hide errors. The last one states how many were
 * omitted.
 */
export function truncateLintWarnings(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const [totals, shownCounts] = [new Map<string, number>(), new Map<string, number>()];
  for (const { code } of diagnostics) totals.set(code, (totals.get(code) ?? 0) + 1);
  return diagnostics.flatMap((diagnostic) => {
    const { code, message } = diagnostic;
    const omittedCount = (totals.get(code) ?? 0) - MAX_WARNINGS_PER_RULE;
    if (omittedCount <= 0 || !LINT_CODES.includes(code)) return diagnostic;
    const count = (shownCounts.get(code) ?? 0) + 1;
    shownCounts.set(code, count);
    if (count !== MAX_WARNINGS_PER_RULE) return count < MAX_WARNINGS_PER_RULE ? diagnostic : [];
    return { ...diagnostic, message: `${message} Not shown: ${omittedCount} more like this.` };
  });
}

const getWords = memoizeByCapability(({ capability }) => ({
  nameWords: getNormalizedWords(capability.name),
  summaryWords: getNormalizedWords(capability.summary),
}));

function createLintContext(files: readonly ParsedFile[], model: Model): LintContext {
  const filesByPath = new Map(files.map((file) => [file.path, file]));
  const groups = model.groups.map((group) => ({
    file: filesByPath.get(group.location.path) as ParsedFile,
    span: group.location,
    group,
  }));
  const capabilities: LintedCapability[] = [];
  for (const group of model.groups) {
    for (const capability of group.capabilities) {
      const file = filesByPath.get(capability.location.path) as ParsedFile;
      const { nameWords, summaryWords } = getWords({ capability });
      capabilities.push({ file, span: capability.syntax.name, group, capability, nameWords, summaryWords });
    }
  }
  return { files, model, groups, capabilities, types: collectTypeUses(files) };
}
