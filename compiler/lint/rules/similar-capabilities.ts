import { printType } from "../../../grammar/print/index.js";
import {
  createFinding,
  type LintContext,
  type LintedCapability,
  type LintFinding,
  memoizeByCapability,
} from "../rule.js";

const HELP = "Say in each summary when to use it and not the other, or make them one.";

/** A shorter summary, such as "List all", depends on its group's name, so it is not compared across groups. */
const MIN_WORDS_ACROSS_GROUPS = 3;

/**
 * Warns about capabilities that a model cannot distinguish. Two are similar if they share a key, so this takes linear
 * time.
 */
export function checkSimilarCapabilities({ capabilities }: LintContext): LintFinding[] {
  const firstByKey = new Map<string, LintedCapability>();
  const findings: LintFinding[] = [];
  for (const target of capabilities) {
    const { id, deprecated } = target.capability;
    // The descriptor already tells a model to avoid a deprecated capability.
    if (deprecated) continue;
    for (const [key, reason] of getSimilarityKeys(target)) {
      const first = firstByKey.get(key);
      if (first === undefined) firstByKey.set(key, target);
      // The checker already reports a duplicate id.
      else if (first.capability.id !== id) {
        const related = { file: first.file, span: first.span, message: "the other is here" };
        findings.push(
          createFinding(target, "similar-capabilities", [id, first.capability.id, reason], { related, help: HELP }),
        );
        break;
      }
    }
  }
  return findings;
}

const getSimilarityKeys = memoizeByCapability(buildSimilarityKeys);

function buildSimilarityKeys({
  group,
  capability,
  nameWords,
  summaryWords,
}: LintedCapability): [key: string, reason: string][] {
  const { name, input, syntax } = capability;
  const parameters = Object.keys(input.properties ?? {})
    .sort()
    .join();
  const output = syntax.output && printType(syntax.output);
  const keys: [string, string][] = [];
  if (summaryWords.length > 0)
    keys.push([`summary\0${group.name}\0${summaryWords.join()}`, "their summaries say the same"]);
  keys.push([
    `name\0${group.name}\0${nameWords.join() || name}\0${parameters}`,
    "their names mean the same, and they take the same parameters",
  ]);
  if (summaryWords.length >= MIN_WORDS_ACROSS_GROUPS) {
    keys.push([
      `all\0${summaryWords.join()}\0${parameters}\0${output}`,
      "they have the same summary, parameters and output",
    ]);
  }
  return keys;
}
