import { getDefaultMediaType, getDefaultResponseDescription } from "../../compiler/check/rest/defaults.js";
import { getNestedValue, isJsonObject, type Json, stringifyJson } from "../../compiler/schema/json.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { getStreamFormat } from "../../runtime/protocol/streams.js";
import { type ImportedContent, readContent, shortenComponentReferences, toMediaSetting } from "./content.js";
import type { ResponseFields } from "./fields.js";
import type { ImportContext, ImportedOperation } from "./operation.js";
import { expectObject, getRemainingFields, type Located, mergeAtPath } from "./source.js";
import { getContentWithStream } from "./stream-evidence.js";

const STATUS = /^(?:[1-5](?:\d\d|XX)|default)$/;
const EVENT_DATA_PATH = ["properties", "data", "contentSchema"];
const RESPONSE_FIELDS: ReadonlySet<string> = new Set<keyof ResponseFields>(["description", "content"]);
const RESPONSE_FIELDS_WITH_HEADERS: ReadonlySet<string> = new Set([...RESPONSE_FIELDS, "headers"]);

interface LocatedResponse extends Located<ResponseFields> {
  readonly status: string;
  readonly content: ImportedContent | undefined;
}

/** Fills the operation's `successes` and `errors`, and their `rest` settings. */
export function readResponses(operation: ImportedOperation, context: ImportContext): void {
  const [successes, errors]: [LocatedResponse[], LocatedResponse[]] = [[], []];
  const isStream = getNestedValue(operation.fields, ["x-bowline", "stream"]) === true;
  const responsesPointer = `${operation.pointer}/responses`;
  for (const [key, input] of Object.entries(expectObject(operation.fields.responses, responsesPointer))) {
    const status = key.replace(/xx$/, "XX");
    if (!STATUS.test(status)) {
      mergeAtPath(operation.passthroughFields, ["responses", key], input);
      continue;
    }
    const { value, pointer } = context.source.dereference<ResponseFields>(input, `${responsesPointer}/${key}`);
    let declaredContent = value.content;
    if (isStream && status.startsWith("2")) declaredContent = toStreamItemContent(value.content);
    else if (!context.isLossless && status === "200") declaredContent = getContentWithStream(value, operation);
    const content = readContent(declaredContent, `${pointer}/content`, context);
    const response = { status, value, pointer, content };
    (/^[12]/.test(status) ? successes : errors).push(response);
    if (context.isLossless) readResponseDetails(response, operation, context);
    mergeAtPath(operation.passthroughFields, ["responses", status, "content"], content?.passthroughFields);
    if (content?.hasItemSchema)
      operation.settings.set(`responses ${status} itemSchema`, { value: true, defaultValue: false });
  }
  const hasDistinctSchemas =
    successes.length > 1 &&
    new Set(successes.map(({ content }) => content && `${stringifyJson(content.schema)}`)).size > 1;
  readResponseClass(successes, operation.successes, "produces", operation, (response) =>
    readResponseSchema(response, hasDistinctSchemas ? operation : undefined, context),
  );
  readResponseClass(errors, operation.errors, "errorsAs", operation, (response) =>
    readResponseSchema(response, undefined, context),
  );
}

function readResponseDetails(
  { status, value, content }: LocatedResponse,
  { settings, passthroughFields }: ImportedOperation,
  context: ImportContext,
): void {
  const defaultValue = getDefaultResponseDescription(status);
  const description = typeof value.description === "string" ? value.description : defaultValue;
  settings.set(`responses ${status} description`, { value: description, defaultValue });
  const headers = shortenComponentReferences(value.headers, "headers");
  const details = {
    headers: headers && context.types.upgradePassthrough(headers),
    example: content?.exampleFields.example,
    examples: content?.exampleFields.examples,
  };
  for (const [key, detail = null] of Object.entries(details))
    settings.set(`responses ${status} ${key}`, { value: detail, defaultValue: null });
  mergeAtPath(
    passthroughFields,
    ["responses", status],
    getRemainingFields(value, headers === undefined ? RESPONSE_FIELDS : RESPONSE_FIELDS_WITH_HEADERS),
  );
}

/** Restores the `schema` of one item of a `Stream<T>`, which OpenAPI 3.2 output declares in `itemSchema`. */
function toStreamItemContent(content: Json | undefined): Json | undefined {
  if (!isJsonObject(content)) return content;
  const entries = Object.entries(content).map(([type, media]) => {
    if (!isJsonObject(media) || media.itemSchema === undefined) return [type, media];
    const { itemSchema, ...otherFields } = media;
    const dataSchema = getStreamFormat(type) === "events" && getNestedValue(itemSchema, EVENT_DATA_PATH);
    return [type, { ...otherFields, schema: dataSchema || itemSchema }];
  });
  return Object.fromEntries(entries);
}

/**
 * Returns undefined for `void`. `namingOperation` is passed if the schema is printed twice, and so becomes a named
 * type.
 */
function readResponseSchema(
  { status, content, pointer }: LocatedResponse,
  namingOperation: ImportedOperation | undefined,
  { types }: ImportContext,
): Schema | undefined {
  // Many documents omit the content of a 200 response, and `void` would discard its body.
  if (content === undefined) return status === "200" && namingOperation === undefined ? true : undefined;
  const { schema } = content;
  const componentName = /^\/components\/responses\/([^/]+)$/.exec(pointer)?.[1];
  const isStructured =
    isJsonObject(schema) && (schema.properties ?? schema.allOf ?? schema.oneOf ?? schema.anyOf) !== undefined;
  const name =
    componentName === undefined
      ? namingOperation && `${namingOperation.longName} ${status}`
      : `${componentName} response`;
  return isStructured && name !== undefined ? types.hoist(schema, name) : types.upgrade(schema, content.pointer);
}

/** Reads either the successes or the errors into `schemas`, and sets `key` to their most common media type. */
function readResponseClass(
  responses: readonly LocatedResponse[],
  schemas: Map<string, Schema | undefined>,
  key: string,
  { settings }: ImportedOperation,
  readSchema: (response: LocatedResponse) => Schema | undefined,
): void {
  const media = new Map<string, Json>();
  const defaultMedia = new Set<Json>();
  for (const response of responses) {
    const schema = readSchema(response);
    schemas.set(response.status, schema);
    if (schema === undefined) continue;
    media.set(response.status, toMediaSetting(response.content?.mediaTypes ?? []));
    defaultMedia.add(toMediaSetting([getDefaultMediaType(schema)]));
  }
  const values = [...media.values()];
  const countUses = (value: Json): number => values.filter((other) => `${other}` === `${value}`).length;
  const [mostCommon] = values.toSorted((a, b) => countUses(b) - countUses(a));
  if (mostCommon === undefined) return;
  // If the responses have different default media types, no value equals the default, so the setting is always printed.
  settings.set(key, {
    value: mostCommon,
    defaultValue: defaultMedia.size === 1 ? ([...defaultMedia][0] as Json) : null,
  });
  for (const [status, value] of media) {
    settings.set(`responses ${status} media`, {
      value: `${value}` === `${mostCommon}` ? null : value,
      defaultValue: null,
    });
  }
}
