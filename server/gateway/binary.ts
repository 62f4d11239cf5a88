import { decodeBase64 } from "../../runtime/client/base64.js";
import { createValueError } from "../../runtime/client/errors.js";
import type { RestInfo } from "../../runtime/client/rest-table.js";
import type { Schema, SchemaObject } from "../../runtime/contract.js";
import { isImplicitFileSchema } from "../../runtime/rest/serialize.js";
import { getOwnProperty, isObject, type Json, type JsonPath } from "../../runtime/validation/json.js";
import {
  isSchema,
  locateSubschema,
  type ReferenceResolver,
  type SchemaLocation,
} from "../../runtime/validation/references.js";
import { decodeFile } from "../dispatch/uploaded-files.js";

const COMBINATOR_KEYWORDS = ["allOf", "anyOf", "oneOf"];

/** Returns `input` with each base64 `binary` value of a raw or multipart body decoded to a `Blob`. */
export function decodeBinaryFields(
  input: Json,
  schema: Schema,
  { body }: RestInfo,
  references: ReferenceResolver,
): unknown {
  if ((body?.as !== "raw" && body?.as !== "multipart") || !isObject(input)) return input;

  /** Adds every schema reachable from `locations` through `$ref`, `allOf`, `anyOf` and `oneOf`. */
  function expandLocations(locations: readonly SchemaLocation[]): SchemaLocation[] {
    const bySchema = new Map<Schema, SchemaLocation>(locations.map((location) => [location.schema, location]));
    for (const location of bySchema.values()) {
      const { $ref, ...keywords } = getKeywords(location);
      const target = typeof $ref === "string" ? references.resolve($ref, location) : undefined;
      const branches = COMBINATOR_KEYWORDS.flatMap((keyword) => [keywords[keyword]].flat().filter(isSchema));
      if (target !== undefined) bySchema.set(target.schema, target);
      for (const branch of branches) bySchema.set(branch, locateSubschema(location, branch));
    }
    return [...bySchema.values()];
  }

  function getChildLocations(
    locations: readonly SchemaLocation[],
    pick: (keywords: SchemaObject) => unknown,
  ): SchemaLocation[] {
    return expandLocations(
      locations.flatMap((location) =>
        [pick(getKeywords(location))].filter(isSchema).map((subschema) => locateSubschema(location, subschema)),
      ),
    );
  }

  function isFile(location: SchemaLocation): boolean {
    const keywords = getKeywords(location);
    if (keywords.format === "binary" || keywords.contentEncoding === "binary") return true;
    return body?.as === "multipart" && isImplicitFileSchema(keywords);
  }

  function decodeValue(value: Json, locations: readonly SchemaLocation[], path: JsonPath): unknown {
    if (Array.isArray(value) && body?.as === "multipart") {
      const items = getChildLocations(locations, (keywords) => keywords.items);
      if (value.length === 0 && items.some(isFile)) return undefined;
      return value.map((item, index) => decodeValue(item, items, [...path, index]));
    }
    if (typeof value !== "string" || !locations.some(isFile)) return value;
    if (value.startsWith("data:")) return decodeFile(value, path);
    const bytes = decodeBase64(value);
    if (bytes === undefined) throw createValueError(path, "is binary, so it must be base64, with padding");
    return new Blob([bytes]);
  }

  const getPropertyLocations = (locations: readonly SchemaLocation[], name: string): SchemaLocation[] =>
    getChildLocations(
      locations,
      ({ properties, additionalProperties }) => getOwnProperty(Object(properties), name) ?? additionalProperties,
    );

  function decodeParts(value: Json, locations: readonly SchemaLocation[], path: JsonPath): unknown {
    if (!isObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([name, part]) => [
        name,
        decodeValue(part, getPropertyLocations(locations, name), [...path, name]),
      ]),
    );
  }

  const rootLocations = expandLocations([getRootLocation(schema, references)]);
  const { parameter } = body;
  if (parameter === undefined) return decodeParts(input, rootLocations, []);
  const content = getOwnProperty(input, parameter);
  if (content === undefined) return input;
  const decode = body.as === "raw" ? decodeValue : decodeParts;
  return { ...input, [parameter]: decode(content, getPropertyLocations(rootLocations, parameter), [parameter]) };
}

const rootLocationCache = new WeakMap<object, SchemaLocation>();

/** Memoized, because `references.enter` retains state for each call. */
function getRootLocation(schema: Schema, references: ReferenceResolver): SchemaLocation {
  const location = rootLocationCache.get(Object(schema)) ?? references.enter(schema);
  rootLocationCache.set(Object(schema), location);
  return location;
}

function getKeywords({ schema }: SchemaLocation): SchemaObject {
  return typeof schema === "object" ? schema : {};
}
