import { getStreamFormat, isJsonSequenceMediaType } from "../runtime/protocol/streams.js";

export const FORM_MEDIA_TYPE = "application/x-www-form-urlencoded";

/** Whether `mediaType` is a sequence of items: server-sent events, JSON lines or a JSON text sequence. */
export function isSequentialMediaType(mediaType: string): boolean {
  return getStreamFormat(mediaType) !== undefined || isJsonSequenceMediaType(mediaType);
}
