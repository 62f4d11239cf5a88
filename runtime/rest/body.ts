import { isBinary, toBlob } from "../client/base64.js";
import { isRecord } from "../client/conversion-schema.js";
import { createValueError } from "../client/errors.js";
import type { BodyInfo, Encoding } from "../client/rest-table.js";
import { generateUniqueMarker } from "../protocol/json-numbers.js";
import { isJsonItemsMediaType, joinJsonItems } from "../protocol/streams.js";
import { getOwnProperty, type JsonPath } from "../validation/json.js";
import { validateHeaderValue } from "./headers.js";
import type { HeaderValues } from "./options.js";
import { isJsonMediaType, stringifyWithBigInts, toParameterText } from "./serialize.js";
import {
  formatQuery,
  leaveUnescaped,
  type Pair,
  percentEncode,
  replaceEmptyValues,
  serializeToPairs,
} from "./styles.js";

/** A request body. `content` is never a stream, so it can be resent after a failure or a redirect. */
export interface EncodedBody {
  readonly content: string | Blob;
  readonly type: string;
  /** Headers that the caller cannot override. */
  readonly headers?: HeaderValues;
}

type FormField = readonly [name: string, value: unknown, encoding: Encoding, path: JsonPath];

/** Encodes `value`, which is at `path` in the input, as a body of the media type `type`. */
export type BodyEncoder = (value: unknown, type: string, path: JsonPath, info: BodyInfo) => EncodedBody;

export const encodeJsonBody: BodyEncoder = (value, type, path) => ({
  content: stringifyWithBigInts(value, path),
  type,
});

export const encodeFormBody: BodyEncoder = (value, type, path, info) =>
  typeof value === "string"
    ? encodeRawBody(value, type, path)
    : { content: formatQuery(getFormFields(value, type, path, info).flatMap(toFormPairs)), type };

export const encodeMultipartBody: BodyEncoder = (value, type, path, info) =>
  joinMultipartFields(getFormFields(value, type, path, info), type);

/** Selects the encoder by `info.as`. */
export const encodeAnyBody: BodyEncoder = (value, type, path, info) => {
  const encoders = { json: encodeJsonBody, form: encodeFormBody, multipart: encodeMultipartBody, raw: encodeRawBody };
  return encoders[info.as ?? "json"](value, type, path, info);
};

function getFormFields(value: unknown, type: string, path: JsonPath, { encoding }: BodyInfo): FormField[] {
  if (!isRecord(value)) throw createValueError(path, `must be an object, to be sent as ${type}`);
  return Object.entries(value).map(([name, fieldValue]) =>
    createFormField(name, fieldValue, getOwnProperty(encoding, name) ?? {}, [...path, name]),
  );
}

/** A form has no `null` and no empty list. Each is sent as an empty string, which servers read as "clear the field". */
function createFormField(name: string, value: unknown, encoding: Encoding, path: JsonPath): FormField {
  const isJson = encoding.contentType !== undefined && isJsonMediaType(encoding.contentType);
  if (isJson || (encoding.style === undefined && isRecord(value))) return [name, value, encoding, path];
  return [name, replaceEmptyValues(value, { style: encoding.style ?? "form" }, path, () => ""), encoding, path];
}

export function encodeRawBody(value: unknown, type: string, path: JsonPath): EncodedBody {
  if (isBinary(value)) return { content: toBlob(value), type: selectBodyType(toBlob(value), type) };
  const isStructured = Array.isArray(value) || isRecord(value);
  const [firstType = type] = type.split(",");
  if (firstType.includes("*"))
    return { content: toParameterText(value, path), type: isStructured ? "application/json" : "text/plain" };
  if (Array.isArray(value) && isJsonItemsMediaType(type)) {
    const texts = value.map((item, index) => stringifyWithBigInts(item, [...path, index]));
    return { content: joinJsonItems(texts, type), type };
  }
  if (isStructured) throw createValueError(path, `must be a string or bytes, to be sent as ${type}`);
  return { content: toParameterText(value, path), type: firstType };
}

/** Like `selectFileType`, but a file whose type is in none of several `declared` types is sent as the first. */
function selectBodyType(file: Blob, declared: string): string {
  const types = declared.split(/,\s*/);
  const isDeclared = types.some((type) => file.type.startsWith(type.replace(/\*.*/, "")));
  return selectFileType(file, isDeclared ? declared : types[0]);
}

/** Returns the `declared` media type if it is a single exact type, and otherwise prefers the type of `file`. */
function selectFileType(file: Blob, declared: string | undefined): string {
  const [firstType = "*"] = declared?.split(",") ?? [];
  if (firstType === declared && !firstType.includes("*")) return firstType;
  return file.type || (firstType.includes("*") ? "application/octet-stream" : firstType.trim());
}

/** Splits an array field without a `style` into one value per item, unless it is sent as one JSON value. */
function getFieldItems([, value, { contentType }]: FormField): unknown[] {
  const isSingleJsonValue = contentType !== undefined && isJsonMediaType(contentType);
  if (!Array.isArray(value)) return value === undefined ? [] : [value];
  return isSingleJsonValue && !value.some((item) => isBinary(item) || isRecord(item))
    ? [value]
    : value.filter((item) => item !== undefined);
}

function toFormPairs(field: FormField): Pair[] {
  const [name, value, encoding, path] = field;
  if (encoding.style !== undefined) return serializeToPairs(name, value, encoding, percentEncode, path);
  return getFieldItems(field).flatMap((item) =>
    serializeToPairs(name, item, { contentType: "text/plain", ...encoding }, percentEncode, path),
  );
}

/** `FormData` cannot give a field a type without making it a file, and it rewrites line ends. */
function joinMultipartFields(fields: readonly FormField[], type: string): EncodedBody {
  const boundary = `bsig-${generateUniqueMarker()}`;
  const textParts: (string | Blob)[] = [];
  // Files go last: servers that stream them need the other fields first.
  const fileParts: (string | Blob)[] = [];
  function addPart(name: string, content: string | Blob, partType?: string): void {
    const fileName =
      typeof content === "string" ? "" : `; filename="${escapeFieldName((content as File).name || name)}"`;
    const typeLine = partType === undefined ? "" : `Content-Type: ${validateHeaderValue("Content-Type", partType)}\r\n`;
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="${escapeFieldName(name)}"${fileName}\r\n${typeLine}\r\n`;
    (typeof content === "string" ? textParts : fileParts).push(head, content, "\r\n");
  }
  for (const field of fields) {
    const [name, value, encoding, path] = field;
    const items = getFieldItems(field);
    if (encoding.style !== undefined && !items.some(isBinary)) {
      for (const [key, text] of serializeToPairs(name, value, encoding, leaveUnescaped, path)) addPart(key, text);
      continue;
    }
    for (const item of items) {
      const isStructured = Array.isArray(item) || isRecord(item);
      const declared = encoding.contentType?.includes("*") ? undefined : encoding.contentType?.split(",")[0];
      if (isBinary(item)) addPart(name, toBlob(item), selectFileType(toBlob(item), encoding.contentType));
      else addPart(name, toParameterText(item, path), declared ?? (isStructured ? "application/json" : undefined));
    }
  }
  const content = new Blob([...textParts, ...fileParts, `--${boundary}--\r\n`]);
  return { content, type, headers: { "content-type": `${type}; boundary=${boundary}` } };
}

/** Escapes a field or file name for `Content-Disposition`, as browsers do. */
function escapeFieldName(name: string): string {
  return name.replace(/["\r\n]/g, (char) => encodeURIComponent(char));
}
