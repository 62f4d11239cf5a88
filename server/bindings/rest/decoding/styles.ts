import type { Encoding } from "../../../../runtime/client/rest-table.js";
import { isJsonMediaType } from "../../../../runtime/rest/serialize.js";
import type { Json } from "../../../../runtime/validation/json.js";
import { type Fields, splitPair, type Unescape } from "./fields.js";
import { JsonKind, type WireType } from "./wire-type.js";
import { convertText, createInvalidInputError, tryParseJson, type WireEntries, type WireValue } from "./wire-value.js";

// The inverse of runtime/rest/styles.ts.

const CONTAINER = JsonKind.array | JsonKind.object;

/** A parameter or a form field. */
export interface TypedParameter extends Encoding {
  readonly name: string;
  readonly wireName: string;
  readonly type: WireType;
}

/** Decodes a path or header parameter in the style `simple`, `label` or `matrix`. */
export function decodeString(text: string, parameter: TypedParameter, unescapeText: Unescape): WireValue {
  const { name, style, explode = false, contentType, type } = parameter;
  if (contentType !== undefined) return decodeContent([unescapeText(text)], parameter);
  const prefix = style === "matrix" ? ";" : style === "label" ? "." : "";
  if (!text.startsWith(prefix)) throw createInvalidInputError([name], `must start with "${prefix}"`);
  const body = text.slice(prefix.length);
  const isObject = type.declares(JsonKind.object) && !type.declares(JsonKind.array);
  if (explode && isObject) return toEntries(splitItems(body, prefix || ",").map(splitPair), unescapeText);
  if (style === "matrix") {
    const pairs = body.split(";").map(splitPair);
    if (pairs.some(([key]) => unescapeText(key) !== parameter.wireName)) {
      throw createInvalidInputError([name], `must have the form ;${parameter.wireName}=value`);
    }
    const values = pairs.map(([, value]) => value);
    return explode ? values.map(unescapeText) : decodeDelimited(values, ",", parameter, unescapeText);
  }
  return decodeDelimited([body], (explode && prefix) || ",", parameter, unescapeText);
}

/**
 * Removes the fields of `parameters` from `fields`, and returns the values by parameter name.
 * @param isBody - In a body, an empty string stands for an empty array, and only a field with a style is spread.
 * @param isShared - Whether `fields` may have unrelated names, which an exploded object must not consume.
 */
export function decodeFields(
  fields: Fields,
  parameters: readonly TypedParameter[],
  { isBody = false, isShared = false } = {},
): WireEntries {
  const entries: WireEntries = new Map();
  // Exact names go first, since a name such as `filter[id]` may be a parameter of its own.
  for (const parameter of parameters) {
    const values = fields.take(parameter.wireName);
    if (values !== undefined) entries.set(parameter.name, decodeValues(values, parameter, fields.unescapeText, isBody));
  }
  if (fields.isEmpty) return entries;
  const absent = parameters.filter(({ name, type }) => !entries.has(name) && type.kinds & CONTAINER);
  for (const { name, wireName } of absent) {
    // An item of a list that is named `items[]` has the key `items[0]`.
    const nested =
      fields.takeNested(wireName) ?? (wireName.endsWith("[]") ? fields.takeNested(wireName.slice(0, -2)) : undefined);
    if (nested !== undefined) entries.set(name, nested);
  }
  const spread = absent.filter((parameter) => !entries.has(parameter.name) && isSpreadObject(parameter, isBody));
  for (const { name, type } of spread) {
    const properties = type.propertyNames.flatMap((key) => {
      const values = fields.take(key);
      return values === undefined ? [] : [[key, toSpreadProperty(values.map(fields.unescapeText), type, key)] as const];
    });
    if (properties.length > 0) entries.set(name, new Map(properties));
  }
  const open = isShared || fields.isEmpty ? undefined : spread.find(({ type }) => type.isOpen);
  if (open !== undefined) {
    const properties = (entries.get(open.name) as WireEntries | undefined) ?? new Map();
    for (const key of fields.names) {
      properties.set(key, toSpreadProperty((fields.take(key) ?? []).map(fields.unescapeText), open.type, key));
    }
    entries.set(open.name, properties);
  }
  return entries;
}

/** Whether each property of the parameter is sent as a field of its own. */
function isSpreadObject({ style, explode, contentType, type }: TypedParameter, isBody: boolean): boolean {
  if (contentType !== undefined || style === "deepObject" || (isBody && style === undefined)) return false;
  return (explode ?? (style ?? "form") === "form") && type.declares(JsonKind.object);
}

function toSpreadProperty(texts: string[], objectType: WireType, key: string): WireValue {
  return texts.length === 1 ? toProperty(texts[0] as string, objectType.getChild(key), key) : texts;
}

/** A property that is an array is sent as JSON, where a parameter that is an array repeats its name. */
function toProperty(text: string, type: WireType, key: string): WireValue {
  return text.startsWith("[") && type.declares(JsonKind.array) ? { value: convertText(text, type, [key]) } : [text];
}

function decodeValues(values: string[], parameter: TypedParameter, unescapeText: Unescape, isBody: boolean): WireValue {
  const { style = "form", explode = style === "form", contentType, type } = parameter;
  if (contentType !== undefined && isJsonMediaType(contentType)) {
    return decodeContent(values.map(unescapeText), parameter);
  }
  const isEmptyValue = values.length === 1 && values[0] === "" && type.declares(CONTAINER);
  if (isBody && isEmptyValue) return { value: convertText("", type, []) };
  if (contentType !== undefined && !isBody) return decodeContent(values.map(unescapeText), parameter);
  if (explode || style === "deepObject") return values.map(unescapeText);
  if (style === "form") return decodeDelimited(values, ",", parameter, unescapeText);
  // These separators are percent-encoded, like the same characters inside an item.
  return decodeDelimited(values.map(unescapeText), style === "pipeDelimited" ? "|" : " ", parameter, String);
}

/** Decodes a parameter that has a media type. In a form, each item of an array of objects is a field of its own. */
function decodeContent(texts: string[], { name, contentType, type }: TypedParameter): WireValue {
  if (!isJsonMediaType(contentType as string)) {
    return texts.length === 1 ? { value: convertText(texts[0] as string, type, [name]) } : texts;
  }
  const values = texts.map((text) => {
    const value = tryParseJson(text, [name]);
    // In a multipart body, a string is sent as it is.
    const isPlainText = value === undefined || (type.kinds === JsonKind.string && typeof value !== "string");
    if (!isPlainText) return value;
    if (type.kinds & JsonKind.string || type.getChild(0).declares(JsonKind.string)) return text;
    throw createInvalidInputError([name], "must be JSON");
  });
  const [first = null] = values;
  const isItem = type.declares(JsonKind.array) && !Array.isArray(first) && !type.accepts(first);
  return { value: values.length > 1 || isItem ? (values as Json[]) : first };
}

/** Decodes `a,b,c` as an array, or `key,value,key,value` as an object. */
function decodeDelimited(
  values: string[],
  separator: string,
  { name, type }: TypedParameter,
  unescapeText: Unescape,
): WireValue {
  if (!type.declares(CONTAINER)) return values.map(unescapeText);
  const items = values.flatMap((value) => value.split(separator)).map(unescapeText);
  if (type.declares(JsonKind.array)) {
    // `URLSearchParams` percent-encodes the separators too.
    const [item = ""] = items;
    const hasEncodedSeparators = items.length === 1 && item.includes(separator) && !type.accepts(item);
    const itemType = type.getChild(0);
    return hasEncodedSeparators && !itemType.accepts(convertText(item, itemType, [name, 0]))
      ? item.split(separator)
      : items;
  }
  if (items.length === 1) return items;
  if (items.length % 2 === 1) throw createInvalidInputError([name], "must alternate property names and values");
  const keys = items.filter((_, index) => index % 2 === 0);
  return new Map(keys.map((key, index) => [key, toProperty(items[2 * index + 1] as string, type.getChild(key), key)]));
}

function splitItems(text: string, separator: string): string[] {
  return text === "" ? [] : text.split(separator);
}

function toEntries(pairs: readonly (readonly [string, string])[], unescapeText: Unescape): WireEntries {
  return new Map(pairs.map(([key, text]) => [unescapeText(key), [unescapeText(text)]]));
}
