// Some generators declare a stream as `application/json`, and state elsewhere that it is one.
import { isSequentialMediaType } from "../../compiler/media-types.js";
import { getNestedValue, isJsonObject, type Json, type JsonObject } from "../../compiler/schema/json.js";
import { EVENT_STREAM_MEDIA_TYPE } from "../../runtime/protocol/streams.js";
import type { ImportedOperation } from "./operation.js";

const JSON_LINES_MEDIA_TYPE = "application/x-ndjson";
/** The description that grpc-gateway gives the response of a server-streaming method. */
const GRPC_STREAM_DESCRIPTION = /\(streaming responses\)\s*$/;
const GRPC_STREAM_TITLE = /^Stream result of /;

/**
 * Returns the `content` of a success `response` with the stream that `x-fern-streaming` or grpc-gateway declares. It is
 * unchanged if there is none, or if it already has a sequential media type.
 */
export function getContentWithStream(
  { content, description }: { readonly content?: Json; readonly description?: Json },
  { fields }: ImportedOperation,
): Json | undefined {
  const declared = isJsonObject(content) ? content : {};
  const extension = getNestedValue(fields, ["x-fern-streaming"]);
  const schema = getNestedValue(declared["application/json"], ["schema"]);
  const isGrpcStream =
    schema !== undefined &&
    (GRPC_STREAM_TITLE.test(`${getNestedValue(schema, ["title"])}`) || GRPC_STREAM_DESCRIPTION.test(`${description}`));
  const options: JsonObject | undefined = isJsonObject(extension) ? extension : undefined;
  const isStream = isGrpcStream || extension === true || options !== undefined;
  if (!isStream || Object.keys(declared).some(isSequentialMediaType)) return content;
  // Without a schema, the data of a server-sent event would be read as text.
  const itemSchema = options?.["response-stream"] ?? schema ?? { type: "object" };
  const stream = {
    [options?.format === "sse" ? EVENT_STREAM_MEDIA_TYPE : JSON_LINES_MEDIA_TYPE]: { schema: itemSchema },
  };
  if (options?.["stream-condition"] === undefined) return stream;
  return { "application/json": { schema: options.response ?? schema ?? true }, ...stream };
}
