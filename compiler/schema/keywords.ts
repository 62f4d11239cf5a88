import { DECIMAL_BOUND_KEYWORDS, isDecimal } from "../../runtime/validation/decimal.js";
import { isJsonObject, isNumber, type JsonObject, setOwnProperty } from "./json.js";
import type { JsonType, SchemaObject } from "./schema.js";

/** Holds the text of `@deprecated("reason")`, since `deprecated` must be a boolean. */
export const DEPRECATION_REASON_KEYWORD = "x-deprecated-reason";

const JSON_TYPES: readonly unknown[] = ["string", "integer", "number", "boolean", "null", "array", "object"];

const isString = (value: unknown): boolean => typeof value === "string";
export const isSchema = (value: unknown): value is JsonObject | boolean =>
  typeof value === "boolean" || isJsonObject(value);
const isStringArray = (value: unknown): boolean => Array.isArray(value) && value.every(isString);

function hasOnlyValues(value: unknown, test: (child: unknown) => boolean): boolean {
  if (!isJsonObject(value)) return false;
  for (const name in value) if (!test(value[name])) return false;
  return true;
}

/** The tests for keyword values, keyed by the description that diagnostics show. */
const VALUE_TESTS = {
  "a type": isSchema,
  "one or more types": (value) => Array.isArray(value) && value.length > 0 && value.every(isSchema),
  "an object of types": (value) => hasOnlyValues(value, isSchema),
  "a string": isString,
  "a list of strings": isStringArray,
  "an object of string lists": (value) => hasOnlyValues(value, isStringArray),
  "an object": isJsonObject,
  "a list": Array.isArray,
  "a decimal number in a string": isDecimal,
  "a number": isNumber,
  "a number above 0": (value) => isNumber(value) && Number(value) > 0,
  "a whole number, 0 or more": (value) => isNumber(value) && Number.isInteger(Number(value)) && Number(value) >= 0,
  "true or false": (value) => typeof value === "boolean",
  "a JSON type name or a list of them": (value) =>
    Array.isArray(value) ? value.length > 0 && value.every((v) => JSON_TYPES.includes(v)) : JSON_TYPES.includes(value),
  "any value": () => true,
} satisfies Record<string, (value: unknown) => boolean>;

export interface KeywordInfo {
  readonly takes: keyof typeof VALUE_TESTS;
  /** The kind of value that it constrains; `number` covers integers. Absent if it suits any. */
  readonly appliesTo: JsonType | undefined;
  /** False for annotations, which never affect validation. */
  readonly asserts: boolean;
}

type KeywordTable = Partial<Record<KeywordInfo["takes"], string>>;

function createEntries(table: KeywordTable, asserts: boolean, appliesTo?: JsonType): [string, KeywordInfo][] {
  return Object.entries(table).flatMap(([takes, names]) =>
    names.split(" ").map((name): [string, KeywordInfo] => [name, { takes, appliesTo, asserts } as KeywordInfo]),
  );
}

const FOR_ANY: KeywordTable = {
  "a type": "not if then else",
  "one or more types": "allOf anyOf oneOf",
  "a string": "$ref $dynamicRef $recursiveRef format",
  "a JSON type name or a list of them": "type",
  "a list": "enum",
  "any value": "const",
};
const FOR_STRINGS: KeywordTable = {
  "a whole number, 0 or more": "minLength maxLength",
  "a string": "pattern",
  "a decimal number in a string": DECIMAL_BOUND_KEYWORDS.join(" "),
};
const FOR_NUMBERS: KeywordTable = {
  "a number": "minimum maximum exclusiveMinimum exclusiveMaximum",
  "a number above 0": "multipleOf",
};
const FOR_ARRAYS: KeywordTable = {
  "a type": "items contains unevaluatedItems",
  "one or more types": "prefixItems",
  "a whole number, 0 or more": "minItems maxItems minContains maxContains",
  "true or false": "uniqueItems",
};
const FOR_OBJECTS: KeywordTable = {
  "a type": "additionalProperties propertyNames unevaluatedProperties",
  "an object of types": "properties patternProperties dependentSchemas",
  "a list of strings": "required",
  "an object of string lists": "dependentRequired",
  "an object": "dependencies",
  "a whole number, 0 or more": "minProperties maxProperties",
};
const ANNOTATIONS: KeywordTable = {
  "a string": "title description $comment $schema $id $anchor $dynamicAnchor",
  "true or false": "deprecated readOnly writeOnly $recursiveAnchor",
  "any value": "default",
  "a list": "examples",
  "an object of types": "$defs",
  "an object": "$vocabulary discriminator xml externalDocs",
};
const STRING_ANNOTATIONS: KeywordTable = {
  "a string": "contentEncoding contentMediaType",
  "a type": "contentSchema",
};

/** The keywords of JSON Schema 2020-12 and OpenAPI, and the older ones that keep their meaning. */
export const KEYWORDS: ReadonlyMap<string, KeywordInfo> = new Map([
  ...createEntries(FOR_ANY, true),
  ...createEntries(FOR_STRINGS, true, "string"),
  ...createEntries(FOR_NUMBERS, true, "number"),
  ...createEntries(FOR_ARRAYS, true, "array"),
  ...createEntries(FOR_OBJECTS, true, "object"),
  ...createEntries(ANNOTATIONS, false),
  ...createEntries(STRING_ANNOTATIONS, false, "string"),
]);

const TESTS_BY_KEYWORD = new Map(Array.from(KEYWORDS, ([keyword, { takes }]) => [keyword, VALUE_TESTS[takes]]));

/** Whether `value` is valid for `keyword`. An unknown keyword accepts any value. */
export function isWellFormed(keyword: string, value: unknown): boolean {
  return TESTS_BY_KEYWORD.get(keyword)?.(value) ?? true;
}

/** Returns `schema` without keywords whose values are invalid, such as `@minLength("a")`. Not recursive. */
export function omitMalformedKeywords(schema: SchemaObject): SchemaObject {
  let result = schema;
  for (const keyword in schema) {
    if (isWellFormed(keyword, schema[keyword])) continue;
    if (result === schema) result = { ...schema };
    delete result[keyword];
  }
  return result;
}

/** Returns `schema` as it was before any `@keyword` was applied. Not recursive. */
export function omitRawKeywords(schema: SchemaObject): SchemaObject {
  const rawKeywords = schema.$bsig?.rawKeywords;
  if (rawKeywords === undefined) return schema;
  const copy = { ...schema };
  for (const [keyword, { replacedValue }] of Object.entries(rawKeywords)) {
    if (replacedValue === undefined) delete copy[keyword];
    else setOwnProperty(copy, keyword, replacedValue);
  }
  return copy;
}
