import { getDifference } from "../../compiler/collections.js";
import type { Finding } from "../change.js";
import { formatShortList, formatTransition } from "../format.js";

/**
 * Removing a media type is breaking, unless a request's range covers it. So is a new first media type of a response,
 * which is the default.
 */
export function compareMediaTypes(
  oldMediaTypes: readonly string[],
  newMediaTypes: readonly string[],
  isSentByNewVersion: boolean,
): Finding[] {
  const [before, after] = [oldMediaTypes.map(normalizeMediaType), newMediaTypes.map(normalizeMediaType)];
  const [removed, added] = [getDifference(before, after), getDifference(after, before)];
  if (removed.length + added.length === 0) return [];
  const message = formatTransition(
    "media type",
    formatShortList(removed) || undefined,
    formatShortList(added) || undefined,
  );
  const breaking = isSentByNewVersion
    ? removed.length > 0 || (before.length > 0 && !before.includes(after[0] as string))
    : removed.some((type) => !after.includes("*/*") && !after.includes(type.replace(/\/.*/, "/*")));
  return [{ kind: "media-type-changed", breaking, message, before, after }];
}

/** Removes what does not affect the body: letter case, spaces, and a charset that is UTF-8 or that JSON ignores. */
function normalizeMediaType(mediaType: string): string {
  const [essence = "", ...parameters] = mediaType
    .toLowerCase()
    .replaceAll('"', "")
    .split(/\s*;\s*/);
  const ignoredParameter = /[/+]json$/.test(essence) ? /^charset=/ : /^charset=utf-?8$/;
  return [essence, ...parameters.filter((parameter) => !ignoredParameter.test(parameter)).sort()].join("; ");
}
