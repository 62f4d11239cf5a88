import { getUnion, groupBy } from "../../compiler/collections.js";
import { isJsonEqual } from "../../compiler/schema/json.js";
import { compareValues, stringifySorted } from "../format.js";
import type { Annotation } from "../normal-form/type.js";
import { compareExtensibleEnums, EXTENSIBLE_ENUM_KEYWORD } from "./extensible-enums.js";
import type { ComparisonPair } from "./pair.js";

/** Whether two lists have the same annotations, in any order. */
export function areAnnotationsEqual(a: readonly Annotation[], b: readonly Annotation[]): boolean {
  const includes = (list: readonly Annotation[], { keyword, value }: Annotation): boolean =>
    list.some((annotation) => annotation.keyword === keyword && isJsonEqual(annotation.value, value));
  if (a.length === b.length && a.every((annotation, index) => includes(b.slice(index, index + 1), annotation)))
    return true;
  return a.every((annotation) => includes(b, annotation)) && b.every((annotation) => includes(a, annotation));
}

/** Reports the differences between two lists of annotations. `oldName` and `newName` are those of the annotated types. */
export function compareAnnotations(
  before: readonly Annotation[],
  after: readonly Annotation[],
  pair: ComparisonPair,
  oldName = "",
  newName = "",
): void {
  if (areAnnotationsEqual(before, after)) return;
  const oldByKeyword = groupBy(before, ({ keyword }) => keyword);
  const newByKeyword = groupBy(after, ({ keyword }) => keyword);
  for (const keyword of getUnion(oldByKeyword.keys(), newByKeyword.keys())) {
    const [oldList, newList] = [oldByKeyword.get(keyword) ?? [], newByKeyword.get(keyword) ?? []];
    if (keyword === "title" && repeatsTypeName(oldList, oldName) && repeatsTypeName(newList, newName)) continue;
    if (keyword === "deprecated") {
      if (oldList.length === 0) pair.report("deprecation-changed", "none", "now deprecated");
      if (newList.length === 0) pair.report("deprecation-changed", "none", "no longer deprecated");
      continue;
    }
    const [oldValue, newValue] = [oldList[0]?.value, newList[0]?.value];
    if (keyword === EXTENSIBLE_ENUM_KEYWORD && Array.isArray(oldValue) && Array.isArray(newValue)) {
      compareExtensibleEnums(oldValue, newValue, pair);
      continue;
    }
    const isBreaking = keyword === "discriminator" && oldList.length > 0 && newList.length > 0;
    const isProse = keyword === "description" || keyword === "title";
    const kind = isBreaking ? "keyword-changed" : isProse ? "description-changed" : "annotation-changed";
    for (const finding of compareValues(
      kind,
      keyword,
      subtractValues(oldList, newList),
      subtractValues(newList, oldList),
    ))
      pair.report(kind, isBreaking ? "both" : "none", finding.message, "", finding);
  }
}

/** Returns the value of `annotations` that `excluded` lacks, or an array if there are several. */
function subtractValues(annotations: readonly Annotation[], excluded: readonly Annotation[]): unknown {
  const excludedKeys = new Set(excluded.map(({ value }) => stringifySorted(value)));
  const values = [...new Set(annotations.map(({ value }) => value))].filter(
    (value) => !excludedKeys.has(stringifySorted(value)),
  );
  return values.length > 1 ? values : values[0];
}

/** A title that repeats the type's name changes with it, and renaming a type is not a change. */
function repeatsTypeName(titles: readonly Annotation[], name: string): boolean {
  const normalizeName = (text: string): string => text.replace(/[\s_.-]/g, "").toLowerCase();
  return titles.every(({ value }) => normalizeName(String(value)) === normalizeName(name));
}
