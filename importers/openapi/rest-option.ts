import {
  defaultsToQuery,
  getDefaultExplode,
  hasColonSegment,
  hasNestedValues,
} from "../../compiler/check/rest/defaults.js";
import { parsePathTemplate } from "../../compiler/check/rest/path-template.js";
import { METHODS, STYLES_BY_LOCATION } from "../../compiler/check/rest/settings-schema.js";
import { FORM_MEDIA_TYPE } from "../../compiler/media-types.js";
import type { ParameterStyle } from "../../compiler/rest-model.js";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "../../compiler/schema/json.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { formatRoute, type ImportedOperation, type ImportedParameter } from "./operation.js";
import { mergeAtPath } from "./source.js";

/** The output of an operation, and the `status` setting that maps its success responses to it. */
export interface OutputAndStatus {
  /** Undefined for `void`. */
  readonly output: Schema | undefined;
  /** The status codes, or the schema of each if they differ. Undefined for the default status. */
  readonly status: Json | Map<string, Schema | undefined> | undefined;
}

/** Combines the success responses into one output: their common schema, or the union of their schemas. */
export function getOutputAndStatus({ successes }: ImportedOperation): OutputAndStatus {
  const schemas = [...successes.values()];
  const distinct =
    schemas.length > 1 ? [...new Map(schemas.map((schema) => [stringifyJson(schema), schema])).values()] : schemas;
  if (distinct.length > 1) {
    return { output: { anyOf: distinct.map((schema): Schema => schema ?? { type: "null" }) }, status: successes };
  }
  const output = distinct.length === 0 ? true : distinct[0];
  const codes: Json[] = [...successes.keys()].map((status) => (/^\d+$/.test(status) ? Number(status) : status));
  const isDefault = codes.length === 1 && codes[0] === (output === undefined ? 204 : 200);
  return { output, status: isDefault ? undefined : codes.length === 1 ? codes[0] : codes };
}

/** Returns the `rest` settings that an operation cannot inherit: its route, and those of its own `parameters`. */
export function getOperationRestFields(
  operation: ImportedOperation,
  parameters: readonly ImportedParameter[],
): JsonObject {
  const route = formatRoute(operation);
  const isDefaultRoute = operation.isWebhook && route === `POST ${operation.name}`;
  return {
    ...(!isDefaultRoute && { route }),
    ...(!METHODS.includes(operation.method) && { customMethod: true }),
    ...operation.restFields,
    ...getParameterSettings(parameters, operation),
  };
}

/** Returns the `rest` settings for each location, wire name and style of `parameters` that is not the default. */
export function getParameterSettings(
  parameters: readonly ImportedParameter[],
  operation: ImportedOperation | undefined,
): JsonObject {
  const rest: JsonObject = {};
  const addToList = (key: string, name: string): void => {
    rest[key] ??= [];
    (rest[key] as Json[]).push(name);
  };
  const hasWholeBody = parameters.some(({ location }) => location === "whole body");
  const defaultLocation = operation && (hasWholeBody || defaultsToQuery(operation.method) ? "query" : "body");
  const path = operation === undefined || operation.isWebhook ? "" : operation.path;
  const pathNames = parsePathTemplate(path, (text) => parameters.some(({ wireName }) => wireName === text)).names;
  const nestsDeepObjects = operation?.settings.get("nested")?.value === "deepObject";
  for (const { name, wireName, location, schema, style, explode, allowReserved, encoding } of parameters) {
    if (location === "whole body") {
      if (!operation?.isWebhook || name !== "body") rest.body = name;
      continue;
    }
    if (
      location !== (pathNames.includes(wireName) ? "path" : defaultLocation) ||
      (operation?.isWebhook && name === "body") ||
      hasColonSegment(operation?.path ?? "", wireName)
    )
      addToList(location, name);
    if (wireName !== name) mergeAtPath(rest, ["names", name], wireName);
    const isDeepObject = nestsDeepObjects && (location === "query" || location === "body") && hasNestedValues(schema);
    const defaultStyle = location === "querystring" ? FORM_MEDIA_TYPE : STYLES_BY_LOCATION[location][0];
    if (style !== undefined && style !== (isDeepObject ? "deepObject" : defaultStyle)) {
      mergeAtPath(rest, ["style", name], style === "application/json" ? "json" : style);
    }
    if (explode !== undefined && explode !== getDefaultExplode(style as ParameterStyle))
      mergeAtPath(rest, ["explode", name], explode);
    if (allowReserved) addToList("reserved", name);
    if (encoding !== undefined) rest.querystringEncoding = encoding;
  }
  return rest;
}

/** Returns the JSON value of a `rest` option, from its non-inheritable `fields` and its inheritable `settings`. */
export function buildRestOption(fields: JsonObject, settings: ReadonlyMap<string, Json>): JsonObject {
  const rest: JsonObject = {};
  for (const [key, value] of settings) mergeAtPath(rest, key.split(" "), value);
  if (isJsonObject(rest.responses)) {
    for (const [status, response] of Object.entries(rest.responses as Record<string, JsonObject>)) {
      if (Object.keys(response).join() === "description") rest.responses[status] = response.description as Json;
    }
  }
  return Object.assign(rest, fields);
}
