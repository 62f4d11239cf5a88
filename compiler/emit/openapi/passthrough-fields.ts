import { getOwnProperty, isJsonObject, type Json, type JsonObject, setOwnProperty } from "../../schema/json.js";

/** A passthrough value with one of these keys replaces the generated value instead of merging with it. */
const REPLACED_KEYS: ReadonlySet<string> = new Set([
  "schema",
  "itemSchema",
  "encoding",
  "example",
  "examples",
  "x-bowline",
]);

/**
 * Merges an `openapi` option over a generated object, mutating neither. Objects are merged, and so are parameters and
 * tags of the same name; `null` removes the generated value.
 */
export function applyPassthroughFields<Target extends object>(
  generated: Target,
  passthroughFields: JsonObject | undefined,
): Target {
  if (passthroughFields === undefined) return generated;
  const merged: Record<string, unknown> = { ...(generated as object) };
  for (const [key, override] of Object.entries(passthroughFields)) {
    const generatedValue = getOwnProperty(merged, key);
    if (generatedValue === undefined) setOwnProperty(merged, key, override);
    else setOwnProperty(merged, key, override === null ? undefined : mergeValue(key, generatedValue, override));
  }
  return merged as Target;
}

function mergeValue(key: string, generatedValue: unknown, override: Json): unknown {
  if (isJsonObject(generatedValue) && isJsonObject(override) && !REPLACED_KEYS.has(key))
    return applyPassthroughFields(generatedValue, override);
  const isKeyed =
    (key === "parameters" || key === "tags") && Array.isArray(generatedValue) && generatedValue.every(isJsonObject);
  if (!isKeyed || !Array.isArray(override) || !override.every(isJsonObject)) return override;
  const getItemKey = (item: JsonObject): string => JSON.stringify([item.in, item.name, item.$ref]);
  const items = new Map<string, object>(generatedValue.map((item) => [getItemKey(item), item]));
  for (const item of override)
    items.set(getItemKey(item), applyPassthroughFields(items.get(getItemKey(item)) ?? {}, item));
  return [...items.values()];
}
