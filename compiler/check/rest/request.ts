import { FORM_MEDIA_TYPE } from "../../media-types.js";
import type { Signature } from "../../model.js";
import type { ParameterLocation, ParameterStyle, Rest, RestBody, RestParameter } from "../../rest-model.js";
import { getOwnProperty, type Json, type JsonObject, setOwnProperty } from "../../schema/json.js";
import type { Schema } from "../../schema/schema.js";
import { readAlternateSchemas } from "./alternate-schemas.js";
import {
  defaultsToQuery,
  getDefaultBodyMediaType,
  getDefaultExplode,
  getDefaultMediaType,
  hasNestedValues,
  isFormMediaType,
} from "./defaults.js";
import { parsePathTemplate } from "./path-template.js";
import { getExampleFields } from "./responses.js";
import { expandMediaTypes, type RestSettings } from "./settings.js";
import { MEDIA_TYPE_ALIASES, STYLES_BY_LOCATION } from "./settings-schema.js";

/**
 * Assigns each parameter to the path, the query, a header, a cookie or the body.
 * @param passthroughBody - The `requestBody` of the `openapi` option.
 */
export function buildRestRequest(
  { input }: Signature,
  method: string,
  path: string,
  settings: RestSettings,
  passthroughBody: Json | undefined,
): Pick<Rest, "parameters" | "body"> {
  const properties = input.properties ?? {};
  const names = Object.keys(properties);
  const bodyParameter = names.find((name) => getOwnProperty(settings.locations, name) === "whole body");
  const defaultLocation = bodyParameter !== undefined || defaultsToQuery(method) ? "query" : "body";
  const getWireName = (name: string): string => getOwnProperty(settings.names, name) ?? name;
  const template = parsePathTemplate(path, (text) => names.some((name) => getWireName(name) === text));
  const parameters: RestParameter[] = [];
  for (const name of names) {
    if (name === bodyParameter) continue;
    const wireName = getWireName(name);
    const declaredLocation = getOwnProperty(settings.locations, name);
    const location =
      declaredLocation === "whole body"
        ? "body"
        : (declaredLocation ?? (template.names.includes(wireName) ? "path" : defaultLocation));
    const parameter = buildParameter(name, wireName, location, properties[name] as Schema, settings);
    const segments = location === "path" ? template.segments.get(wireName) : undefined;
    parameters.push(segments === undefined ? parameter : { ...parameter, segments });
  }
  const bodyProperties = parameters.filter(({ location }) => location === "body");
  const hasBody = bodyParameter !== undefined || bodyProperties.length > 0 || settings.hasBody;
  const body = hasBody ? buildBody(bodyParameter, bodyProperties, properties, settings, passthroughBody) : undefined;
  return { parameters, body };
}

function buildParameter(
  name: string,
  wireName: string,
  location: ParameterLocation,
  schema: Schema,
  settings: RestSettings,
): RestParameter {
  const declaredStyle = getOwnProperty(settings.style, name);
  const mediaType =
    declaredStyle === "json"
      ? MEDIA_TYPE_ALIASES.get(declaredStyle)
      : declaredStyle?.includes("/")
        ? declaredStyle
        : undefined;
  const defaultsToDeepObject =
    settings.nested === "deepObject" && (location === "query" || location === "body") && hasNestedValues(schema);
  const defaultStyle = defaultsToDeepObject ? "deepObject" : STYLES_BY_LOCATION[location][0];
  const style =
    mediaType === undefined
      ? ((declaredStyle as ParameterStyle | undefined) ?? defaultStyle)
      : STYLES_BY_LOCATION[location][0];
  const explode = getOwnProperty(settings.explode, name) ?? getDefaultExplode(style);
  return {
    name,
    wireName,
    location,
    style,
    explode,
    allowReserved: settings.reserved?.includes(name) ?? false,
    mediaType,
    ...(location === "querystring" && {
      mediaType: mediaType ?? FORM_MEDIA_TYPE,
      encoding: settings.querystringEncoding,
    }),
  };
}

function buildBody(
  bodyParameter: string | undefined,
  bodyProperties: readonly RestParameter[],
  properties: Record<string, Schema>,
  settings: RestSettings,
  passthroughBody: Json | undefined,
): RestBody {
  const defaultMediaType =
    bodyParameter === undefined
      ? getDefaultBodyMediaType(bodyProperties.map(({ name }) => properties[name] as Schema))
      : getDefaultMediaType(properties[bodyParameter]);
  const mediaTypes = expandMediaTypes(settings.consumes ?? defaultMediaType);
  const encoding: Record<string, JsonObject> = {};
  if (mediaTypes.some(isFormMediaType)) {
    for (const { wireName, style, explode, mediaType } of bodyProperties) {
      if (mediaType !== undefined) setOwnProperty(encoding, wireName, { contentType: mediaType });
      else if (style !== "form" || !explode) setOwnProperty(encoding, wireName, { style, explode });
    }
  }
  return {
    parameter: bodyParameter,
    mediaTypes,
    encoding: { ...encoding, ...settings.encoding },
    exampleFields: getExampleFields(settings),
    hasItemSchema: settings.itemSchema || undefined,
    alternateSchemas: readAlternateSchemas(mediaTypes, passthroughBody),
  };
}
