import { createReplaceFix } from "../../diagnostics/fixes.js";
import {
  createFinding,
  type LintContext,
  type LintedCapability,
  type LintFinding,
  memoizeByCapability,
} from "../rule.js";
import { splitLowercaseWords } from "../words.js";

const splitList = (text: string): string[] => text.split(" ");

const EFFECT_OF_VERB: ReadonlyMap<string, string> = new Map([
  ...splitList("delete remove destroy drop purge erase wipe truncate revoke terminate kill cancel clear").map(
    (verb) => [verb, "destructive"] as const,
  ),
  ...splitList(
    "create add insert update upsert set put edit modify rename move reset write save upload enable disable",
  ).map((verb) => [verb, "write"] as const),
  ...splitList("send publish pay notify").map((verb) => [verb, "external"] as const),
]);

/**
 * Next to one of these words, a verb may only name what is read, as in `deletePreview`. The summary's first word
 * decides.
 */
const READ_ONLY_WORDS: ReadonlySet<string> = new Set(
  splitList(
    "get list fetch retrieve read find search show view check validate count is can has preview estimate dry " +
      "status state history log logs info policy options reasons url link progress",
  ),
);

/** Returns the verb in the name of a `read` that implies a change, or an empty string. */
const findEffectVerb = memoizeByCapability(({ capability: { effect, name }, summaryWords }: LintedCapability) => {
  const nameWords = effect === "read" ? splitLowercaseWords(name) : [];
  // After the first word only unambiguous verbs count, because `update` and `set` are often nouns there.
  const verb = nameWords.find((word, index) =>
    index === 0 ? EFFECT_OF_VERB.has(word) : /^(?:delete|remove|destroy|purge)$/.test(word),
  );
  const isVerbUsedAsNoun =
    nameWords.some((word) => READ_ONLY_WORDS.has(word)) && !EFFECT_OF_VERB.has(summaryWords[0] ?? "");
  return verb === undefined || isVerbUsedAsNoun ? "" : verb;
});

/**
 * Warns about a `read` whose name implies a change. A `read` needs no approval, may be retried, and has the weakest
 * scope.
 */
export function checkMisleadingEffects({ capabilities }: LintContext): LintFinding[] {
  return capabilities.filter(findEffectVerb).flatMap((target) => {
    const { name, syntax } = target.capability;
    const verb = findEffectVerb(target);
    const readModifier = syntax.modifiers.find(({ text }) => text === "read");
    if (readModifier === undefined) return [];
    const help = "A `read` is called without approval, and may be repeated. If it changes nothing, rename it.";
    return createFinding(target, "misleading-effect", [name, verb], {
      help,
      fixes: [createReplaceFix(readModifier, EFFECT_OF_VERB.get(verb) as string)],
    });
  });
}
