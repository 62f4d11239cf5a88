import { isJsonObject, type Json, stringifyJson } from "../compiler/schema/json.js";
import { isIdentifier } from "../grammar/lexical.js";
import type { ChangeKind, Finding } from "./change.js";

const MAX_VALUE_LENGTH = 100;
/** The number of unchanged characters that are shown on each side of an edit. */
const CONTEXT_LENGTH = 24;

/** Serializes `value` with sorted keys, so that equal values have equal text. */
export function stringifySorted(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(stringifySorted).join(",")}]`;
  if (!isJsonObject(value)) return stringifyJson(value);
  const names = Object.keys(value).sort();
  return `{${names.map((name) => `${JSON.stringify(name)}:${stringifySorted(value[name])}`).join(",")}}`;
}

/** Replaces control and invisible characters, which could hide text or control a terminal, with `\u{...}` escapes. */
export function escapeInvisibleCodePoints(text: string): string {
  return text.replace(
    /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** Formats `value` as JSON for a message, truncated to `MAX_VALUE_LENGTH`. */
export function formatValue(value: unknown): string {
  const text = stringifyJson(value);
  if (text.length <= MAX_VALUE_LENGTH) return escapeInvisibleCodePoints(text);
  return `${escapeInvisibleCodePoints(text.slice(0, MAX_VALUE_LENGTH))}... (${text.length - MAX_VALUE_LENGTH} more characters)`;
}

/** Returns `name` as it is written in a path: quoted unless it is an identifier. */
export function formatPathSegment(name: string): string {
  return isIdentifier(name) ? name : formatValue(name);
}

export function formatShortList(items: readonly string[], separator = ", ", maxCount = 8): string {
  const excerpt = items.slice(0, maxCount).join(separator);
  return items.length > maxCount ? `${excerpt} and ${items.length - maxCount} more` : excerpt;
}

/** Formats the message that `label` was added, removed or changed, from its old and new text. */
export function formatTransition(label: string, before: string | undefined, after: string | undefined): string {
  if (before === undefined) return `${label} ${after} added`;
  return after === undefined ? `${label} ${before} removed` : `${label} changed from ${before} to ${after}`;
}

/** Returns one finding if the two JSON values differ, and otherwise none. With `"sdk"`, it breaks only SDK code. */
export function compareValues(
  kind: ChangeKind,
  label: string,
  before: unknown,
  after: unknown,
  breaking: boolean | "sdk" = false,
): Finding[] {
  if (before === after || stringifySorted(before) === stringifySorted(after)) return [];
  const excerpt =
    typeof before === "string" && typeof after === "string" ? trimCommonAffixes(before, after) : [before, after];
  const [from, to] = excerpt.map((value) => (value === undefined ? undefined : formatValue(value)));
  const message = from === to ? `${label} changed` : formatTransition(label, from, to);
  return [
    {
      kind,
      breaking: breaking === true,
      breaksSdk: breaking === "sdk",
      message,
      before: before as Json,
      after: after as Json,
    },
  ];
}

/** Removes the common prefix and suffix of two long strings, so that truncation cannot hide the edit. */
function trimCommonAffixes(before: string, after: string): string[] {
  if (Math.max(before.length, after.length) < MAX_VALUE_LENGTH - CONTEXT_LENGTH) return [before, after];
  const minLength = Math.min(before.length, after.length);
  let start = 0;
  while (start < minLength && before[start] === after[start]) start++;
  let end = 0;
  while (end < minLength - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  const [from, suffixLength] = [Math.max(start - CONTEXT_LENGTH, 0), Math.max(end - CONTEXT_LENGTH, 0)];
  return [before, after].map(
    (text) => `${from > 0 ? "..." : ""}${text.slice(from, text.length - suffixLength)}${suffixLength > 0 ? "..." : ""}`,
  );
}
