import { isBase64 } from "../protocol/is-base64.js";

/** Bytes are converted in chunks because `String.fromCharCode` accepts a limited number of arguments. It is a multiple of 3. */
const CHUNK_BYTES = 24_576;

/** The forms in which a program can give the bytes of a `binary` value. */
export type Binary = Blob | ArrayBuffer | ArrayBufferView;

export function isBinary(value: unknown): value is Binary {
  return value instanceof Blob || value instanceof ArrayBuffer || ArrayBuffer.isView(value);
}

export function toBlob(value: Binary): Blob {
  return value instanceof Blob ? value : new Blob([value as ArrayBuffer]);
}

export function encodeBase64(bytes: Uint8Array): string {
  let base64 = "";
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
    base64 += btoa(Reflect.apply(String.fromCharCode, undefined, bytes.subarray(start, start + CHUNK_BYTES)));
  return base64;
}

export async function readAsBase64(value: Binary): Promise<string> {
  return encodeBase64(new Uint8Array(await toBlob(value).arrayBuffer()));
}

/** Encodes `value` as a `data:` URL, with its media type and, for a `File`, its name. */
export async function encodeDataUrl(value: Binary): Promise<string> {
  const { type, name = "" } = toBlob(value) as Blob & { readonly name?: string };
  return `data:${type.replaceAll(",", "")};name=${encodeURIComponent(name)};base64,${await readAsBase64(value)}`;
}

/** Returns undefined unless `isBase64(text)`: `atob` accepts spaces and missing padding, so it decodes much plain text. */
export function decodeBase64(text: string): Uint8Array<ArrayBuffer> | undefined {
  if (!isBase64(text)) return undefined;
  const decoded = atob(text);
  const bytes = new Uint8Array(decoded.length);
  for (let index = 0; index < decoded.length; index++) bytes[index] = decoded.charCodeAt(index);
  return bytes;
}
