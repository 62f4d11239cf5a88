import type { ParameterLocation } from "openapi3-ts/oas32";
import { toSchemaObject } from "../../compiler/check/lower/type.js";
import { COLON_SEGMENT } from "../../compiler/check/rest/defaults.js";
import { parsePathTemplate, removeQueryPlaceholders } from "../../compiler/check/rest/path-template.js";
import { STYLES_BY_LOCATION } from "../../compiler/check/rest/settings-schema.js";
import { NamePool } from "../../compiler/naming.js";
import { isJsonObject, type Json, type JsonObject } from "../../compiler/schema/json.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { capitalize } from "../../compiler/text.js";
import { formatExcerpt } from "../../grammar/syntax-issues.js";
import { DocumentError } from "../imported.js";
import type { MediaTypeFields, ParameterFields, PathItemFields } from "./fields.js";
import { formatRoute, type ImportContext, type ImportedOperation, type ImportedParameter } from "./operation.js";
import { appendPointer, expectArray, expectObject, getRemainingFields, type Located } from "./source.js";

const LOCATIONS = ["path", "query", "querystring", "header", "cookie"] as const satisfies ParameterLocation[];
const BASE_FIELDS: (keyof ParameterFields)[] = [
  "name",
  "in",
  "description",
  "required",
  "deprecated",
  "example",
  "schema",
  "content",
];
const FIELDS_WITH_STYLE: ReadonlySet<string> = new Set<keyof ParameterFields>([
  ...BASE_FIELDS,
  "explode",
  "allowReserved",
  "style",
]);
const FIELDS_WITHOUT_STYLE: ReadonlySet<string> = new Set<keyof ParameterFields>([
  ...BASE_FIELDS,
  "explode",
  "allowReserved",
]);
const MEDIA_FIELDS: ReadonlySet<string> = new Set(["schema"]);
const MEDIA_FIELDS_WITH_ENCODING: ReadonlySet<string> = new Set([...MEDIA_FIELDS, "encoding"]);

/** Reads the parameters of an operation and its path item. A duplicate name gets its location as a suffix. */
export function readParameters(
  operation: ImportedOperation,
  pathItem: Located<PathItemFields>,
  context: ImportContext,
): void {
  const byKey = new Map<string, Located<ParameterFields>>();
  for (const { value, pointer } of [pathItem, { value: operation.fields, pointer: operation.pointer }]) {
    expectArray(value.parameters, `${pointer}/parameters`).forEach((input, index) => {
      const parameter = context.source.dereference<ParameterFields>(input, `${pointer}/parameters/${index}`);
      const { name, in: location } = parameter.value;
      if (typeof name !== "string") throw new DocumentError("A parameter needs a `name`.", parameter.pointer);
      if (!LOCATIONS.includes(location as "path")) {
        throw new DocumentError(
          "A parameter's `in` must be path, query, querystring, header or cookie.",
          parameter.pointer,
        );
      }
      byKey.set(`${location} ${name}`, parameter);
    });
  }
  const originalPath = operation.path;
  operation.path = originalPath.replace(COLON_SEGMENT, (segment, name) =>
    byKey.has(`path ${name}`) && !originalPath.includes(`{${name}}`) ? `/{${name}}` : segment,
  );
  if (operation.path !== originalPath)
    context.notes.push(`${originalPath} has its path parameters after colons, so it was made ${operation.path}.`);
  const path = removeQueryPlaceholders(operation.path, (name) => byKey.has(`query ${name}`));
  const template = parsePathTemplate(operation.isWebhook ? "" : path, (name) => byKey.has(`path ${name}`));
  const findUndeclared = (location: string, names: readonly string[]): { name: string; in: string }[] =>
    [...new Set(names)].filter((name) => !byKey.has(`${location} ${name}`)).map((name) => ({ name, in: location }));
  const undeclared = [...findUndeclared("path", template.names), ...findUndeclared("query", template.queryNames)];
  if (undeclared.length > 0) {
    const names = undeclared.map(({ name }) => formatExcerpt(name)).join(", ");
    context.notes.push(
      `${formatRoute(operation)} does not declare ${names}, so ${undeclared.length > 1 ? "each" : "it"} was made a string.`,
    );
  }
  for (const fields of undeclared) {
    const value = { ...fields, schema: { type: "string" } };
    byKey.set(`${fields.in} ${fields.name}`, { value, pointer: operation.pointer });
  }
  assertSoleQuerystring([...byKey.values()]);
  // Path parameters come first, because they are always required.
  const sorted = [...byKey.values()].sort((a, b) => Number(b.value.in === "path") - Number(a.value.in === "path"));
  const names = new NamePool();
  const passthroughFields: Json[] = [];
  for (const input of sorted) {
    const wireName = input.value.name as string;
    const name = names.allocate(names.has(wireName) ? wireName + capitalize(input.value.in as string) : wireName);
    operation.parameters.push(readParameter(name, input, passthroughFields, context));
  }
  if (passthroughFields.length > 0) operation.passthroughFields.parameters = passthroughFields;
}

function assertSoleQuerystring(parameters: readonly Located<ParameterFields>[]): void {
  const querystring = parameters.find(({ value }) => value.in === "querystring");
  const other = querystring && parameters.find((each) => each !== querystring && /^query/.test(`${each.value.in}`));
  if (other !== undefined)
    throw new DocumentError(
      "An operation with a `querystring` parameter can have no other in its query.",
      other.pointer,
    );
}

function readParameter(
  name: string,
  { value, pointer }: Located<ParameterFields>,
  passthroughFields: Json[],
  context: ImportContext,
): ImportedParameter {
  const location = value.in as (typeof LOCATIONS)[number];
  const wireName = value.name as string;
  const [mediaType, media] = Object.entries(expectObject(value.content, `${pointer}/content`))[0] ?? [];
  const schemaOwner =
    mediaType === undefined
      ? value
      : context.source.dereference<MediaTypeFields>(media, appendPointer(pointer, "content", mediaType)).value;
  const { encoding: declaredEncoding } = schemaOwner as MediaTypeFields;
  const hasEncoding =
    location === "querystring" && isJsonObject(declaredEncoding) && Object.values(declaredEncoding).every(isJsonObject);
  const styles: readonly Json[] = STYLES_BY_LOCATION[location];
  const style = (styles.includes(value.style ?? null) ? value.style : styles[0]) as string;
  const explode = typeof value.explode === "boolean" ? value.explode : style === "form" || style === "cookie";
  if (context.isLossless) {
    const remaining: JsonObject = {
      ...getRemainingFields(value, style === value.style ? FIELDS_WITH_STYLE : FIELDS_WITHOUT_STYLE),
    };
    const remainingMedia =
      mediaType === undefined
        ? undefined
        : getRemainingFields(schemaOwner, hasEncoding ? MEDIA_FIELDS_WITH_ENCODING : MEDIA_FIELDS);
    if (remainingMedia !== undefined) remaining.content = { [mediaType as string]: remainingMedia };
    if (Object.keys(remaining).length > 0) passthroughFields.push({ name: wireName, in: location, ...remaining });
  }
  return {
    name,
    wireName,
    location,
    schema: mergeAnnotations(context.types.upgrade(schemaOwner.schema, `${pointer}/schema`), value),
    isRequired: value.required === true || location === "path",
    style: mediaType?.includes("/") ? mediaType : location === "querystring" ? undefined : style,
    explode: mediaType !== undefined || location === "querystring" ? undefined : explode,
    allowReserved: value.allowReserved === true,
    encoding: hasEncoding ? declaredEncoding : undefined,
  };
}

/** Moves a parameter's `description`, `deprecated` and `example` into its schema, where BSig declares them. */
function mergeAnnotations(input: Schema, { description, deprecated, example }: ParameterFields): Schema {
  if (description === undefined && deprecated !== true && example === undefined) return input;
  const schema = toSchemaObject(input);
  const schemaDescription = typeof schema.description === "string" ? schema.description : "";
  if (typeof description === "string" && !schemaDescription.includes(description)) {
    schema.description = description.includes(schemaDescription)
      ? description
      : `${description}\n\n${schemaDescription}`;
  }
  if (deprecated === true) schema.deprecated = true;
  if (example !== undefined && Array.isArray(schema.examples ?? [])) {
    const examples = schema.examples ?? [];
    if (!examples.includes(example)) schema.examples = [...examples, example];
  }
  return schema;
}
