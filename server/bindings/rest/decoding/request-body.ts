import { encodeBase64 } from "../../../../runtime/client/base64.js";
import type { BodyInfo } from "../../../../runtime/client/rest-table.js";
import { getItemSeparator, isJsonItemsMediaType } from "../../../../runtime/protocol/streams.js";
import { isJsonMediaType } from "../../../../runtime/rest/serialize.js";
import { getOwnProperty, isObject, type Json } from "../../../../runtime/validation/json.js";
import { createProblemError } from "../../../dispatch/problem-error.js";
import type { IncomingRequest } from "../../../http/messages.js";
import { decodeUtf8, parseJsonText } from "../../json-body.js";
import { readRequestBytes } from "../../request-parts.js";
import type { Upload } from "../uploads/upload.js";
import { decodePercents, Fields, parseUrlEncoded } from "./fields.js";
import { decodeFields, type TypedParameter } from "./styles.js";
import { JsonKind, type WireType } from "./wire-type.js";
import { convertText, convertWireValue, type WireEntries } from "./wire-value.js";

const FORM_MEDIA_TYPE = "application/x-www-form-urlencoded";
const NON_UTF8_CHARSET = /;\s*charset=(?!"?(?:utf-?8|us-ascii)\b)/i;

/** Decodes the request body of one route. */
export class BodyDecoder {
  /** The declared media types, in lower case and without parameters. */
  private readonly mediaTypes: readonly string[];
  private readonly path: readonly string[];
  private readonly formFields: readonly TypedParameter[];

  /**
   * @param type - The type of the parameter that is the whole body, or else of the input.
   * @param propertyNames - The properties of `type` that are sent in the body.
   */
  constructor(
    private readonly info: BodyInfo,
    consumes: readonly string[] | undefined,
    private readonly type: WireType,
    propertyNames: readonly string[],
  ) {
    this.mediaTypes = (consumes ?? [info.type ?? "application/json"]).map(getEssence);
    this.path = info.parameter === undefined ? [] : [info.parameter];
    this.formFields = propertyNames.map((name) => {
      const wireName = getOwnProperty(info.wireNames, name) ?? name;
      return { ...getOwnProperty(info.encoding, wireName), name, wireName, type: type.getChild(name) };
    });
  }

  /**
   * Returns the body as JSON, or undefined if there is none. Throws a `ProblemError` if it is malformed.
   * @param toInputName - Maps the wire name of a property that is not a declared form field.
   */
  async decode(
    request: IncomingRequest,
    maxBytes: number,
    toInputName?: (wireName: string) => string,
    upload?: Upload,
  ): Promise<Json | undefined> {
    const contentType = request.header("content-type") ?? "";
    const essence = getEssence(contentType);
    const isRaw = this.info.as === "raw" && this.type.isBinary;
    const isMultipart = essence.startsWith("multipart/") && (this.type.kinds & JsonKind.object) !== 0;
    if (upload !== undefined && (isRaw || isMultipart)) {
      this.assertMediaType(request, essence || "application/octet-stream", isRaw);
      return isRaw ? upload.receiveRawBody() : this.decodeForm(await this.receiveUploadFields(upload), toInputName);
    }
    const bytes = await readRequestBytes(request, maxBytes);
    if (bytes.length === 0 && (essence === "" || (!isRaw && isJsonMediaType(essence)))) return undefined;
    this.assertMediaType(request, essence, isRaw);
    if (isRaw) return encodeBase64(bytes);
    if (isMultipart) {
      return this.decodeForm(await this.readMultipartFields(bytes, contentType), toInputName);
    }
    if (NON_UTF8_CHARSET.test(contentType)) throw this.createMediaTypeError();
    if (isJsonMediaType(essence) && !isJsonItemsMediaType(essence)) {
      const value = this.parseJson(decodeUtf8(bytes));
      if (toInputName === undefined || !isObject(value)) return value;
      return Object.fromEntries(Object.entries(value).map(([wireName, child]) => [toInputName(wireName), child]));
    }
    if (essence === FORM_MEDIA_TYPE && this.type.kinds & JsonKind.object) {
      return this.decodeForm(parseUrlEncoded(decodeUtf8(bytes)), toInputName);
    }
    return this.decodeText(decodeUtf8(bytes), essence);
  }

  /** Returns the value of a parameter that is the whole query string. */
  decodeQuerystring(query: string): Json {
    const [essence = ""] = this.mediaTypes;
    if (essence === FORM_MEDIA_TYPE && this.type.kinds & JsonKind.object)
      return this.decodeForm(parseUrlEncoded(query));
    const text = essence === FORM_MEDIA_TYPE ? query : decodePercents(query);
    return isJsonMediaType(essence) ? this.parseJson(text) : this.decodeText(text, essence);
  }

  private assertMediaType(request: IncomingRequest, essence: string, isRaw: boolean): void {
    const isDeclared = this.mediaTypes.some(
      (declared) =>
        declared === essence ||
        (declared.includes("*") && essence.startsWith(declared.slice(0, declared.indexOf("*")))) ||
        (isRaw ? declared === "application/octet-stream" : isJsonMediaType(declared) && isJsonMediaType(essence)),
    );
    const isCompressed = (request.header("content-encoding") ?? "identity") !== "identity";
    if (!isDeclared || isCompressed) throw this.createMediaTypeError();
  }

  private createMediaTypeError(): Error {
    const hint = `Send the body as ${this.mediaTypes.join(" or ")}, with text in UTF-8, and not compressed.`;
    return createProblemError("unsupported-media-type", { hint });
  }

  private parseJson(text: string): Json {
    return parseJsonText(text, (innerPath) => [...this.path, ...innerPath]) as Json;
  }

  private decodeText(text: string, essence: string): Json {
    const { type } = this;
    if (isJsonItemsMediaType(essence) && type.declares(JsonKind.array)) {
      return text
        .split(getItemSeparator(essence))
        .flatMap((line) => (line.trim() === "" ? [] : [this.parseJson(line)]));
    }
    if (type.kinds & JsonKind.string) return text;
    if (type.kinds & (JsonKind.number | JsonKind.boolean)) return convertText(text, type, this.path);
    const hint = `This server cannot convert ${essence} to the structured type of the body.`;
    throw createProblemError("unsupported-media-type", { hint });
  }

  private decodeForm(fields: Fields, toInputName: (wireName: string) => string = String): Json {
    const entries: WireEntries = decodeFields(fields, this.formFields, { isBody: true });
    for (const [wireName, wire] of fields.takeRemaining()) {
      const name = toInputName(wireName);
      if (entries.has(name)) {
        const hint = `The field ${JSON.stringify(wireName)} has both a value and nested fields.`;
        throw createProblemError("malformed-request", { hint });
      }
      entries.set(name, wire);
    }
    // A multipart body has no way to send an empty list of files.
    for (const { name, type } of this.formFields) {
      const isFileList = type.kinds === JsonKind.array && type.getChild(0).isBinary;
      if (isFileList && !entries.has(name) && this.type.requires(name)) entries.set(name, []);
    }
    return convertWireValue(entries, this.type, this.path);
  }

  /** Parses a multipart body. A part for a `binary` field becomes base64. */
  private async readMultipartFields(bytes: Uint8Array, contentType: string): Promise<Fields> {
    const headers = { "content-type": contentType.replace(/^[^;]*/, "multipart/form-data") };
    const parts: [string, string | File][] = [];
    try {
      (await new Response(bytes as BodyInit, { headers }).formData()).forEach(
        (part, name) => void parts.push([name, part]),
      );
    } catch {
      const hint = "The body is not multipart data with the boundary of its Content-Type, and a name for each part.";
      throw createProblemError("malformed-request", { hint });
    }
    const fields = new Fields(String);
    for (const [name, part] of parts) {
      const isFile = typeof part !== "string";
      // A browser sends this for a file input that has no file.
      if (isFile && part.name === "" && part.size === 0) continue;
      const content = isFile ? new Uint8Array(await part.arrayBuffer()) : part;
      if (!this.isBinaryPart(name, isFile))
        fields.add(name, typeof content === "string" ? content : decodeUtf8(content));
      else fields.add(name, encodeBase64(typeof content === "string" ? new TextEncoder().encode(content) : content));
    }
    return fields;
  }

  /** Receives a multipart body whose `binary` fields are spooled. */
  private async receiveUploadFields(upload: Upload): Promise<Fields> {
    const fields = new Fields(String);
    const parts = await upload.receiveParts(
      ({ name, fileName }) => this.getPartType(name).isBinary && this.isBinaryPart(name, fileName !== undefined),
    );
    for (const { name, fileName, content } of parts) {
      if (typeof content === "string") fields.add(name, content);
      else
        fields.add(name, this.isBinaryPart(name, fileName !== undefined) ? encodeBase64(content) : decodeUtf8(content));
    }
    return fields;
  }

  /** Whether a part is kept as bytes: its field is `binary`, or it is a file and its field has no type. */
  private isBinaryPart(partName: string, isFile: boolean): boolean {
    const type = this.getPartType(partName);
    return type.isBinary ? isFile || !type.hasTextAlternative : isFile && type.kinds === JsonKind.any;
  }

  private getPartType(partName: string): WireType {
    const field = this.formFields.find(({ wireName }) => wireName === partName || `${wireName}[]` === partName);
    const fieldType = field?.type ?? this.type.getChild(partName);
    return fieldType.declares(JsonKind.array) && !fieldType.isBinary ? fieldType.getChild(0) : fieldType;
  }
}

/** Returns a media type in lower case, without its parameters. */
function getEssence(mediaType: string): string {
  const parametersIndex = mediaType.indexOf(";");
  return (parametersIndex < 0 ? mediaType : mediaType.slice(0, parametersIndex)).trim().toLowerCase();
}
