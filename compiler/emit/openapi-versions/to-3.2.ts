import { getStreamFormat } from "../../../runtime/protocol/streams.js";
import { isJsonObject, type Json, type JsonObject } from "../../schema/json.js";
import type { Visitor } from "./walk.js";

/** In 3.2 the `schema` of a sequential media type describes the whole sequence, so a `Stream<T>` needs `itemSchema`. */
export const TO_VERSION_32: Visitor = {
  operation(operation) {
    const { responses, "x-bowline": extension } = operation;
    if (!isJsonObject(extension) || extension.stream !== true || !isJsonObject(responses)) return;
    operation.responses = mapObjects(responses, (response, status) =>
      status.startsWith("2") && isJsonObject(response.content)
        ? { ...response, content: mapObjects(response.content, toItemSchema) }
        : response,
    );
  },
};

function toItemSchema(media: JsonObject, mediaType: string): JsonObject {
  const { schema, ...otherFields } = media;
  const format = getStreamFormat(mediaType);
  if (schema === undefined || format === undefined) return media;
  const data = { type: "string", contentMediaType: "application/json", contentSchema: schema };
  const event = { type: "object", properties: { data }, required: ["data"] };
  return { itemSchema: format === "lines" ? schema : event, ...otherFields };
}

function mapObjects(table: JsonObject, convert: (value: JsonObject, key: string) => Json): JsonObject {
  return Object.fromEntries(
    Object.entries(table).map(([key, value]) => [key, isJsonObject(value) ? convert(value, key) : value]),
  );
}
