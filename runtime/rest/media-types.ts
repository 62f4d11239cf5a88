import type { ResponseFormat } from "../client/rest-table.js";
import { isJsonMediaType, isTextMediaType } from "./serialize.js";

/**
 * Reads a response as a `Blob`, or as text in its `charset`. A body that should be text is a `Blob` too if it has
 * another type and is not UTF-8, since decoding would corrupt it.
 */
export async function readBody(response: Response, format: ResponseFormat): Promise<string | Blob> {
  const type = response.headers.get("content-type") ?? "text/plain";
  const isText = isJsonMediaType(type) || isTextMediaType(type);
  if (format === "binary" || (!isText && (format === "any" || format === "textOrBinary"))) return response.blob();
  // JSON is always UTF-8, regardless of the `charset` parameter.
  const charset = format === "json" || isJsonMediaType(type) ? undefined : /;\s*charset="?([^\s";]+)/i.exec(type)?.[1];
  const bytes = await response.arrayBuffer();
  const text = createDecoder(charset).decode(bytes);
  return !isText && text.includes("\uFFFD") ? new Blob([bytes], { type }) : text;
}

/** Returns a decoder for `charset`, or for UTF-8 if it is unknown. `Response.text` would always use UTF-8. */
function createDecoder(charset: string | undefined): { decode(bytes: ArrayBuffer): string } {
  try {
    return new TextDecoder(charset);
  } catch {
    return new TextDecoder();
  }
}
