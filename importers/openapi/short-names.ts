// Generators derive an `operationId` from a controller or a route, so it often starts with what is also the group.
import { splitWords, toCamelCase } from "../../compiler/naming.js";

/** Words that may precede the group, as in `api_v1_users_list`. */
const VERSION_WORD = /^(api|rest|v\d+)$/;
/** Words that follow the group in a class name, as in `UserController`. */
const CLASS_SUFFIX = /^(controller|service|resource|handler|endpoint|api|viewset)$/;
/** Springfox's suffix, as in `findAllUsingGET_1`. */
const METHOD_SUFFIX = /(?<=.)Using(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)(_\d+)?$/;
const VERBS = new Set(
  `add cancel create delete destroy download edit fetch find get index list patch post put read remove replace retrieve
  search send set show store update upload upsert validate`.split(/\s+/),
);
/** A group with one of these methods would be mistaken for a promise, or would hide a method of `Object`. */
const RESERVED_NAME = /^(then|constructor|toString|toJSON|valueOf|hasOwnProperty)$/;
const MAX_SEGMENTS = 16;
/** The length of the longest ending that `toStem` removes, as in `addresses`. */
const MAX_PLURAL_LENGTH = 4;

/**
 * Returns, for each `operationId` of `group`, a name without the group or a generator's suffix: `droplets_list` gives
 * `list`, and `UserController_findAll` gives `findAll`. The name is undefined if there is nothing to remove.
 */
export function findShortNames(group: string, operationIds: readonly string[]): (string | undefined)[] {
  const stem = getGroupStem(group);
  const ids = operationIds.map((id) => id.replace(METHOD_SUFFIX, ""));
  const matches = ids.map((id) => matchGroupPrefix(id, stem));
  const isConvention = matches.length > 1 && matches.every((match) => match?.prefix === matches[0]?.prefix);
  return matches.map((match, index) => {
    // The prefix must stay where it is the verb (`uploads.uploadFile`) or part of a noun (`pulls.pullRequestGet`).
    const isNoun =
      match !== undefined && (isConvention || match.isQualifier || VERBS.has(`${match.words[0]}`.toLowerCase()));
    const id = isNoun ? match.words.join(" ") : (ids[index] as string);
    const name = id === operationIds[index] ? undefined : toCamelCase(id, "_");
    return name === undefined || name.startsWith("_") || RESERVED_NAME.test(name) ? undefined : name;
  });
}

/** Whether `text` is the name of `group`, in any case, in the singular or the plural. */
export function isGroupName(text: string, group: string): boolean {
  return toStem(splitLowerCase(text).join("")) === getGroupStem(group);
}

function getGroupStem(group: string): string {
  const words = splitLowerCase(group);
  if (words.length > 1 && CLASS_SUFFIX.test(words.at(-1) as string)) words.pop();
  return toStem(words.join(""));
}

interface GroupPrefixMatch {
  /** The group as the id spells it, in lower case. */
  readonly prefix: string;
  /** Whether the prefix is a plural, a class name or a namespace, and so cannot be a verb. */
  readonly isQualifier: boolean;
  /** The words after the prefix. */
  readonly words: readonly string[];
}

/** Matches the group at the start of `id`, or of one of its namespaces, as in `drive.files.list`. */
function matchGroupPrefix(id: string, stem: string): GroupPrefixMatch | undefined {
  const segments = id.split(/[./:\\@#]/, MAX_SEGMENTS).map(splitWords);
  if (segments.length === MAX_SEGMENTS) return undefined;
  for (const [index, words] of segments.entries()) {
    const lowerCaseWords = words.map((word) => word.toLowerCase());
    const followingWords = segments.slice(index + 1).flat();
    let prefix = "";
    for (const [wordIndex, word] of lowerCaseWords.entries()) {
      if (prefix === "" && VERSION_WORD.test(word) && !stem.startsWith(word)) continue;
      prefix += word;
      if (prefix.length > stem.length + MAX_PLURAL_LENGTH) break;
      if (toStem(prefix) !== stem) continue;
      // In `kubernetes_service_list`, the second word is a resource, and not part of a class name.
      const suffix = words[wordIndex + 1] ?? "";
      const hasClassSuffix = CLASS_SUFFIX.test(suffix.toLowerCase()) && /^(\p{Lu}|controller)/u.test(suffix);
      const remainingWords = words.slice(wordIndex + (hasClassSuffix ? 2 : 1));
      const isQualifier = hasClassSuffix || remainingWords.length === 0 || /[^s]s$/.test(prefix);
      const nameWords = [...remainingWords, ...followingWords];
      return nameWords.length === 0 ? undefined : { prefix, isQualifier, words: nameWords };
    }
  }
  return undefined;
}

function splitLowerCase(name: string): string[] {
  return splitWords(name).map((word) => word.toLowerCase());
}

/** Removes the ending in which the singular and the plural of an English noun differ. */
function toStem(noun: string): string {
  return noun.replace(/(?<=..)(ies|s{0,2}es|s{1,2}|s{0,2}e|y)$/, "");
}
