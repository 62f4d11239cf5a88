// OpenAPI documents mark an enum that may gain values with a vendor extension.
import { getDifference } from "../../compiler/collections.js";
import { isJsonObject } from "../../compiler/schema/json.js";
import { formatShortList, formatValue } from "../format.js";
import type { Annotation } from "../normal-form/type.js";
import { type ComparisonPair, getCompatibleEffect } from "./pair.js";

export const EXTENSIBLE_ENUM_KEYWORD = "x-extensible-enum";

/** Whether clients were told to expect values that the type's `enum` does not list. */
export function isExtensibleEnum(annotations: readonly Annotation[]): boolean {
  return annotations.some(
    ({ keyword, value }) =>
      (keyword === EXTENSIBLE_ENUM_KEYWORD && value !== false) ||
      (keyword === "x-ms-enum" && isJsonObject(value) && value.modelAsString === true) ||
      (keyword === "x-speakeasy-unknown-values" && value === "allow"),
  );
}

/** Compares two `x-extensible-enum` lists. Only the removal of a value that old clients may send is breaking. */
export function compareExtensibleEnums(
  before: readonly unknown[],
  after: readonly unknown[],
  pair: ComparisonPair,
): void {
  const [oldValues, newValues] = [before.map(formatItem), after.map(formatItem)];
  const [removed, added] = [getDifference(oldValues, newValues), getDifference(newValues, oldValues)];
  if (removed.length > 0)
    pair.report("value-removed", "narrows", `can no longer be ${formatShortList(removed, " | ")}`);
  if (added.length > 0)
    pair.report("value-added", getCompatibleEffect(pair.flow), `may now be ${formatShortList(added, " | ")}`);
}

/** An item is the value itself, or `{ value, description }`. */
function formatItem(item: unknown): string {
  return formatValue(isJsonObject(item) && item.value !== undefined ? item.value : item);
}
