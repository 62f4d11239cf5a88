import { getDefaultBodyMediaType, getDefaultMediaType, isFormMediaType } from "../../compiler/check/rest/defaults.js";
import { NamePool } from "../../compiler/naming.js";
import {
  getOwnProperty,
  isJsonObject,
  type Json,
  type JsonObject,
  setOwnProperty,
} from "../../compiler/schema/json.js";
import type { Schema, SchemaObject } from "../../compiler/schema/schema.js";
import { type ImportedContent, readContent, toMediaSetting } from "./content.js";
import type { EncodingFields, RequestBodyFields } from "./fields.js";
import type { ImportContext, ImportedOperation } from "./operation.js";
import { getRemainingFields, mergeAtPath } from "./source.js";

const BODY_FIELDS: ReadonlySet<string> = new Set<keyof RequestBodyFields>(["required", "content"]);
const PLAIN_OBJECT_KEYWORDS: ReadonlySet<string> = new Set(["type", "properties", "required", "additionalProperties"]);

/**
 * Adds the request body to the operation's parameters: one per property if possible, otherwise one for the whole body.
 */
export function readBody(operation: ImportedOperation, context: ImportContext): void {
  const { fields, parameters, settings, passthroughFields, restFields } = operation;
  const body =
    fields.requestBody === undefined
      ? undefined
      : context.source.dereference<RequestBodyFields>(fields.requestBody, `${operation.pointer}/requestBody`);
  const content = body && readContent(body.value.content, `${body.pointer}/content`, context);
  if (body === undefined || content === undefined) {
    if (body !== undefined) passthroughFields.requestBody = body.value;
    settings.set("body", { value: false, defaultValue: false });
    return;
  }
  mergeAtPath(passthroughFields, ["requestBody"], getRemainingFields(body.value, BODY_FIELDS));
  mergeAtPath(passthroughFields, ["requestBody", "content"], content.passthroughFields);
  Object.assign(restFields, content.exampleFields);
  if (content.hasItemSchema) restFields.itemSchema = true;

  const schema = context.types.upgrade(content.schema, content.pointer);
  const isRequired = body.value.required === true;
  const names = new NamePool(parameters.map(({ name }) => name));
  const bodyProperties = getFlattenableProperties(schema, isRequired, names);
  if (bodyProperties === undefined) {
    const name = names.allocate(names.has("body") ? "requestBody" : "body");
    parameters.push({ name, wireName: name, location: "whole body", schema, isRequired });
    if (Object.keys(content.encoding).length > 0) setEncoding(operation, content.encoding);
  } else addBodyParameters(operation, bodyProperties, (schema as SchemaObject).required ?? [], content);
  const defaultValue =
    bodyProperties === undefined ? getDefaultMediaType(schema) : getDefaultBodyMediaType(Object.values(bodyProperties));
  settings.set("consumes", { value: toMediaSetting(content.mediaTypes), defaultValue: toMediaSetting([defaultValue]) });
}

/**
 * Returns the properties of a body that can become parameters without loss: it is a closed object, it is required
 * exactly if a property is, and no name is in use.
 */
function getFlattenableProperties(
  schema: Schema,
  isRequired: boolean,
  parameterNames: NamePool,
): Record<string, Schema> | undefined {
  if (typeof schema === "boolean" || schema.type !== "object" || schema.additionalProperties !== false)
    return undefined;
  const { properties = {}, required = [] } = schema;
  if (
    getRemainingFields(schema as JsonObject, PLAIN_OBJECT_KEYWORDS) ||
    !isJsonObject(properties) ||
    !Array.isArray(required)
  )
    return undefined;
  const isFlattenable =
    required.length > 0 === isRequired &&
    required.every((name) => Object.hasOwn(properties, name)) &&
    Object.entries(properties).every(
      ([name, property]) => !parameterNames.has(name) && (isJsonObject(property) || typeof property === "boolean"),
    );
  return isFlattenable ? (properties as Record<string, Schema>) : undefined;
}

function addBodyParameters(
  operation: ImportedOperation,
  bodyProperties: Record<string, Schema>,
  required: readonly string[],
  content: ImportedContent,
): void {
  const isForm = content.mediaTypes.some(isFormMediaType);
  const encoding = { ...content.encoding };
  for (const [name, schema] of Object.entries(bodyProperties)) {
    const { style, explode, ...otherFields } = (getOwnProperty(encoding, name) ?? {}) as EncodingFields;
    const isDeepObject = style === "deepObject" && explode === true && Object.keys(otherFields).length === 0;
    if (isDeepObject) delete encoding[name];
    const serialization = isForm ? { style: isDeepObject ? "deepObject" : "form", explode: true } : {};
    operation.parameters.push({
      name,
      wireName: name,
      location: "body",
      schema,
      isRequired: required.includes(name),
      ...serialization,
    });
  }
  if (Object.keys(bodyProperties).length === 0) operation.settings.set("body", { value: [], defaultValue: false });
  if (Object.keys(encoding).length > 0) setEncoding(operation, encoding);
}

function setEncoding({ restFields }: ImportedOperation, encoding: JsonObject): void {
  const table: JsonObject = {};
  for (const [name, entry] of Object.entries(encoding))
    setOwnProperty<Json>(table, name, isJsonObject(entry) ? entry : {});
  restFields.encoding = table;
}
