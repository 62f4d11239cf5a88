import { EVENT_STREAM_MEDIA_TYPE, getStreamFormat } from "../../../runtime/protocol/streams.js";
import { type Capability, getStreamItem } from "../../model.js";
import type { RestResponse } from "../../rest-model.js";
import { isJsonObject, type Json, type JsonObject } from "../../schema/json.js";
import { encodePointerSegment } from "../../schema/references.js";
import type { Schema } from "../../schema/schema.js";
import { readAlternateSchemas } from "./alternate-schemas.js";
import { getDefaultMediaType, getDefaultResponseDescription } from "./defaults.js";
import { expandMediaTypes, type ResponseSettings, type RestSettings } from "./settings.js";

const NO_EXAMPLES: JsonObject = {};

/**
 * Builds the success responses of an operation, followed by one for each declared error.
 * @param passthroughResponses - The `responses` of the `openapi` option.
 */
export function buildRestResponses(
  signature: Pick<Capability, "output" | "isStream" | "errors">,
  settings: RestSettings,
  passthroughResponses: Json | undefined,
): RestResponse[] {
  const { errors, isStream } = signature;
  // The schema of a streamed response describes one item.
  const output = getStreamItem(signature) ?? signature.output;
  const successMedia = isStream ? getStreamMedia(settings.produces) : settings.produces;
  const buildResponse = (status: string, schema: Schema | undefined, isError: boolean): RestResponse => {
    const responseSettings: ResponseSettings = settings.responses?.[status] ?? {};
    const media = responseSettings.media ?? (isError ? settings.errorsAs : successMedia) ?? getDefaultMediaType(schema);
    const mediaTypes = schema === undefined ? [] : expandMediaTypes(media);
    return {
      status,
      isError,
      description: responseSettings.description ?? getDefaultResponseDescription(status),
      schema,
      mediaTypes,
      hasItemSchema: (responseSettings.itemSchema && !isStream) || undefined,
      alternateSchemas: isJsonObject(passthroughResponses)
        ? readAlternateSchemas(mediaTypes, passthroughResponses[status])
        : undefined,
      exampleFields: getExampleFields(responseSettings),
      headers: responseSettings.headers ? expandComponentNames(responseSettings.headers, "headers") : undefined,
    };
  };
  const successes = settings.status ?? [[output === undefined ? "204" : "200"]];
  const responses = successes.map(([status, type]) =>
    buildResponse(status, type === undefined ? output : type.schema, false),
  );
  for (const [status, { schema }] of errors) {
    if (!successes.some(([success]) => success === status)) responses.push(buildResponse(status, schema, true));
  }
  return responses;
}

/** A stream ignores a `produces` that cannot carry it, which it may inherit from its group or server. */
function getStreamMedia(produces: RestSettings["produces"]): RestSettings["produces"] {
  return produces !== undefined && expandMediaTypes(produces).some(getStreamFormat)
    ? produces
    : EVENT_STREAM_MEDIA_TYPE;
}

/** Returns OpenAPI's `examples` or `example` field, whichever the settings have. */
export function getExampleFields({ example, examples }: Pick<ResponseSettings, "example" | "examples">): JsonObject {
  if (examples) return { examples: expandComponentNames(examples, "examples") };
  return example === undefined || example === null ? NO_EXAMPLES : { example };
}

/** Replaces each string value with a reference to the component of that name. */
function expandComponentNames(components: JsonObject, kind: string): JsonObject {
  const entries = Object.entries(components).map(([key, value]) => [
    key,
    typeof value === "string" ? { $ref: `#/components/${kind}/${encodePointerSegment(value)}` } : value,
  ]);
  return Object.fromEntries(entries);
}
