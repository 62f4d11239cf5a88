import type { Capability, Model } from "../../compiler/model.js";
import { getServedRest } from "../../compiler/rest-binding.js";
import type { Rest, RestResponse } from "../../compiler/rest-model.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { EVENT_STREAM_MEDIA_TYPE } from "../../runtime/protocol/streams.js";
import { type ApiInfo, buildApiInfo, formatRoute, getOperationBaseUrl } from "./api.js";
import { getBodyKind, isByteArray, isJsonMediaType, JSON_MEDIA_TYPE } from "./media-types.js";
import { buildRequestInfo } from "./request.js";
import { getBodyInfo } from "./response.js";
import { getStreamInfo } from "./streams.js";

type SchemaConverter = (schema: Schema) => Schema;

/** Builds the data for the runtime's `RestContract`. Each route is a function, so that it is computed lazily. */
export function buildRouteTable(model: Model, toRuntimeSchema: SchemaConverter): object {
  const api = buildApiInfo(model);
  const basePath = getUrlPath(api.baseUrl ?? "", api);
  const credentialParameters = Object.values(api.schemes ?? {}).flatMap((scheme) =>
    "in" in scheme && scheme.in === "query" ? scheme.name : [],
  );
  function buildRoute(capability: Capability, group: string): object {
    const rest = getServedRest(capability, group, model.server?.rest);
    const ownBasePath = getUrlPath(getOperationBaseUrl(rest, api) ?? basePath, api);
    const stream = capability.isStream && rest.responses[0];
    const errors = rest.responses
      .filter(({ isError }) => isError)
      .map((response) => buildResponseInfo(response, model))
      .filter(({ as, type }) => as ?? type);
    return {
      group,
      name: capability.name,
      route: formatRoute(rest),
      basePath: ownBasePath === basePath ? undefined : ownBasePath,
      ...buildRequestInfo(capability.input, rest, model),
      consumes:
        rest.body !== undefined && (rest.body.mediaTypes.length > 1 || rest.body.mediaTypes[0]?.includes("*"))
          ? rest.body.mediaTypes
          : undefined,
      produces: stream !== undefined && stream.mediaTypes.length > 1 ? stream.mediaTypes : undefined,
      successes: stream
        ? [{ status: stream.status, type: stream.mediaTypes[0] ?? EVENT_STREAM_MEDIA_TYPE }]
        : buildSuccesses(rest, model, toRuntimeSchema),
      errors: errors.length === 0 ? undefined : errors,
      deprecated: capability.deprecated,
      sunset: capability.sunset,
    };
  }
  return {
    basePath,
    credentialParameters: credentialParameters.length === 0 ? undefined : credentialParameters,
    routes: model.groups.flatMap(({ name, capabilities }) =>
      capabilities.map((capability) => () => buildRoute(capability, name)),
    ),
  };
}

/** Returns the path of a server URL, with the defaults of its variables and without a trailing slash. */
export function getUrlPath(url: string, { variables = {} }: ApiInfo): string {
  const path = url
    .replace(/\{([^{}]*)\}/g, (placeholder, name: string) =>
      Object.hasOwn(variables, name) ? (variables[name] as string) : placeholder,
    )
    .replace(/^(?:[^/]*\/\/)?[^/]*|[?#].*/gs, "");
  return path.replace(/\/+$/, "");
}

function buildSuccesses({ responses }: Rest, model: Model, toRuntimeSchema: SchemaConverter): object[] | undefined {
  const successes = responses.filter(({ isError, status }) => !isError && !status.startsWith("1"));
  const hasSeveralTypes = new Set(successes.flatMap(({ schema }) => schema ?? [])).size > 1;
  const infos = successes.map((response) => ({
    ...buildResponseInfo(response, model),
    schema: hasSeveralTypes && response.schema !== undefined ? toRuntimeSchema(response.schema) : undefined,
  }));
  const isDefault = infos.every(({ status, as, type }) => status === "200" && (as ?? type) === undefined);
  return isDefault ? undefined : infos;
}

function buildResponseInfo(
  response: RestResponse,
  model: Model,
): { status: string; as: string | undefined; type: string | undefined } {
  const { format, mediaType = "*/*" } = getBodyInfo(response, model);
  const stream = response.schema === undefined ? undefined : getStreamInfo(response.schema, mediaType, model);
  if (stream !== undefined) {
    const layout = { isList: stream.isList || undefined, isEnvelope: stream.isEnvelope || undefined };
    return { status: response.status, as: stream.format, type: mediaType, ...layout };
  }
  const isJson = format === "json" || format === "any";
  const isBytes =
    format === "binary" &&
    (getBodyKind(response.schema, model) === "binary" || isByteArray(response.schema ?? true, model));
  const isExact = !mediaType.includes("*") && (!isJson || isJsonMediaType(mediaType));
  const fallbackType = format === "binary" ? "application/octet-stream" : format === "text" ? "text/plain" : undefined;
  const type = isExact ? mediaType : fallbackType;
  return {
    status: response.status,
    as: isJson ? undefined : isBytes ? "bytes" : format === "binary" ? "text" : format,
    type: type === JSON_MEDIA_TYPE && isJson ? undefined : type,
  };
}
