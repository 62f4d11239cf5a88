import { distance } from "fastest-levenshtein";
import type { AssertionKeyword } from "./assertions.js";
import type { JsonPath } from "./json.js";
import { getConjunctNodes, type SchemaNode } from "./node.js";

const MAX_LIST_ITEMS = 50;
const MAX_NAME_LENGTH = 80;

const TYPE_NAMES: Record<string, string> = {
  string: "a string",
  integer: "an integer",
  number: "a number",
  boolean: "a boolean",
  null: "null",
  array: "an array",
  object: "an object",
};

const FORMAT_NAMES = new Map([
  ["date", "a date such as 2026-10-22"],
  ["date-time", "a date and time with an offset, such as 2026-10-22T13:24:51Z"],
  ["time", "a time with an offset, such as 13:24:51Z"],
  ["duration", "an ISO 8601 duration such as P1DT12H"],
  ["email", "an email address"],
  ["uri", "an absolute URI such as https://example.com/page"],
  ["url", "an absolute URL such as https://example.com/page"],
  ["uuid", "a UUID such as 6c1e2a7e-3b0f-4f43-9d55-1a2f0b9e7c11"],
  ["int32", "an integer from -2147483648 to 2147483647"],
]);

export function formatCount(count: unknown, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The message for each failed assertion. `type`, `const` and `enum` use `describeAllowedValues` instead. */
export const ASSERTION_MESSAGES: Record<
  Exclude<AssertionKeyword, "type" | "const" | "enum">,
  (argument: unknown) => string
> = {
  format: (format) => `must be ${FORMAT_NAMES.get(format as string) ?? `in the format ${format}`}`,
  pattern: (pattern) => `must match the pattern ${pattern}`,
  minLength: (count) => `must have at least ${formatCount(count, "character")}`,
  maxLength: (count) => `must have at most ${formatCount(count, "character")}`,
  minimum: (bound) => `must be at least ${bound}`,
  maximum: (bound) => `must be at most ${bound}`,
  exclusiveMinimum: (bound) => `must be more than ${bound}`,
  exclusiveMaximum: (bound) => `must be less than ${bound}`,
  multipleOf: (step) => `must be a multiple of ${step}`,
  "x-decimal-minimum": (bound) => `must be at least ${bound}`,
  "x-decimal-maximum": (bound) => `must be at most ${bound}`,
  minItems: (count) => `must have at least ${formatCount(count, "item")}`,
  maxItems: (count) => `must have at most ${formatCount(count, "item")}`,
  uniqueItems: () => "must not hold the same item twice",
  minProperties: (count) => `must have at least ${formatCount(count, "member")}`,
  maxProperties: (count) => `must have at most ${formatCount(count, "member")}`,
};

/** Returns the values of the node's `const` or `enum`, each as JSON. */
export function formatAllowedLiterals({ assertions }: SchemaNode): string[] | undefined {
  const values = "const" in assertions ? [assertions.const] : (assertions.enum as unknown[] | undefined);
  return values?.map((value) => JSON.stringify(value));
}

/** Describes the allowed values, such as `"draft"`, `a string` or `null`. Empty for a complex schema. */
export function describeAllowedValues(node: SchemaNode, depth: number = 0): string[] {
  const parts = getConjunctNodes(node);
  const literals = parts.map(formatAllowedLiterals).find((values) => values !== undefined);
  if (literals !== undefined) return literals;
  const { type, format } = parts.find((part) => part.assertions.type !== undefined)?.assertions ?? {};
  if (type !== undefined) {
    const formatted = FORMAT_NAMES.get(format as string);
    return [type as string | string[]].flat().map((name) => (name !== "null" && formatted) || `${TYPE_NAMES[name]}`);
  }
  const branches = depth < 2 ? (parts.flatMap((part) => part.unions)[0]?.branches ?? []) : [];
  const alternatives = branches.map((branch) => describeAllowedValues(branch, depth + 1));
  return alternatives.some((descriptions) => descriptions.length === 0) ? [] : alternatives.flat();
}

/** Formats `words` as "a, b or c", showing at most `MAX_LIST_ITEMS` of them. */
export function formatTruncatedList(words: readonly string[], conjunction: "and" | "or"): string {
  const unique = [...new Set(words)];
  const items = unique.slice(0, MAX_LIST_ITEMS);
  const last = unique.length > items.length ? `${unique.length - items.length} more` : items.pop();
  return items.length === 0 ? (last ?? "") : `${items.join(", ")} ${conjunction} ${last}`;
}

/** Returns the candidate that `word` most likely misspells, ignoring case and separators. */
export function findClosestProperty(word: string, candidates: readonly string[]): string | undefined {
  if (word.length > MAX_NAME_LENGTH) return undefined;
  const normalize = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "");
  const sortLetters = (name: string): string => [...normalize(name)].sort().join("");
  let best: string | undefined;
  let minDistance = Math.floor(normalize(word).length / 3) + 1;
  for (const candidate of candidates) {
    const edits = distance(normalize(word), normalize(candidate));
    // A transposition counts as one typo.
    const typoCount = edits === 2 && sortLetters(word) === sortLetters(candidate) ? 1 : edits;
    if (typoCount < minDistance) [best, minDistance] = [candidate, typoCount];
  }
  return best;
}

/** Formats a property name, quoted and truncated so that a caller's text cannot pass for part of the hint. */
export function formatPropertyName(name: string): string {
  if (name.length > MAX_NAME_LENGTH) return JSON.stringify(`${name.slice(0, MAX_NAME_LENGTH)}…`);
  return /^[\p{L}_$][\p{L}\p{N}_$-]*$/u.test(name) ? name : JSON.stringify(name);
}

/** Formats `path` as in `lines[0].quantity`. */
export function formatJsonPath(path: JsonPath): string {
  return path
    .map((key, index) => (typeof key === "number" ? `[${key}]` : (index ? "." : "") + formatPropertyName(key)))
    .join("");
}
