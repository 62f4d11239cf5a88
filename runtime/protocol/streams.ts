export const EVENT_STREAM_MEDIA_TYPE = "text/event-stream";

/** How the items of a `Stream<T>` are framed over REST: as server-sent events, or as JSON lines. */
export type StreamFormat = "events" | "lines";

/** The type of the server-sent event that ends a failed stream. Its data is the problem. */
export const ERROR_EVENT_TYPE = "error";

/**
 * Starts the line that ends a failed stream of JSON lines, and is followed by the problem. It is the record separator
 * of RFC 7464, which no JSON text starts with, so that no client can mistake the problem for an item.
 */
export const ERROR_LINE_PREFIX = "\x1e";

/** The data of the event with which many APIs end a stream of JSON events. */
export const END_OF_STREAM_DATA = "[DONE]";

/** JSON lines have no registered media type. The last alternative is that of a Kubernetes watch. */
const JSON_LINES_MEDIA_TYPE =
  /^[^;]*[/+](x-)?([nl]djson|jsonl|json-?lines|json-stream|stream\+json)\s*(;|$)|^application\/json;\s*stream=/i;

/** Returns the format that `mediaType` denotes, or undefined if it cannot carry a stream. */
export function getStreamFormat(mediaType: string): StreamFormat | undefined {
  if (/^text\/event-stream\s*(;|$)/i.test(mediaType)) return "events";
  return JSON_LINES_MEDIA_TYPE.test(mediaType) ? "lines" : undefined;
}

/** Whether `mediaType` is a JSON text sequence (RFC 7464), such as `application/geo+json-seq`. */
export function isJsonSequenceMediaType(mediaType: string): boolean {
  return /^[^;]*[/+]json-seq\s*(;|$)/i.test(mediaType);
}

/** Whether `mediaType` is a sequence of JSON values: JSON lines, or a JSON text sequence. */
export function isJsonItemsMediaType(mediaType: string): boolean {
  return JSON_LINES_MEDIA_TYPE.test(mediaType) || isJsonSequenceMediaType(mediaType);
}

/** Returns the character that separates the JSON values of `mediaType`. */
export function getItemSeparator(mediaType: string): string {
  return isJsonSequenceMediaType(mediaType) ? "\x1e" : "\n";
}

/** Frames JSON texts as a body of `mediaType`, for which `isJsonItemsMediaType` is true. */
export function joinJsonItems(texts: readonly string[], mediaType: string): string {
  const prefix = getItemSeparator(mediaType).trim();
  return texts.map((text) => `${prefix}${text}\n`).join("");
}
