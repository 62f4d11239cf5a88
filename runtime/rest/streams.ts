import { isRecord } from "../client/conversion-schema.js";
import {
  createClientProblem,
  createResponseError,
  createValueError,
  getCallId,
  translateValueErrors,
} from "../client/errors.js";
import type { ItemStream } from "../client/item-stream.js";
import type { ResponseFormat } from "../client/rest-table.js";
import type { TransportResponse } from "../client/transport.js";
import { decodeOutput } from "../client/values.js";
import { createProblem } from "../protocol/problems.js";
import {
  END_OF_STREAM_DATA,
  ERROR_EVENT_TYPE,
  ERROR_LINE_PREFIX,
  EVENT_STREAM_MEDIA_TYPE,
  getItemSeparator,
  getStreamFormat,
  isJsonItemsMediaType,
} from "../protocol/streams.js";
import { getOwnProperty } from "../validation/json.js";
import { createEventStream, createLineStream, isJsonText } from "./events.js";
import type { CallContext, Exchange, RequestDecorator } from "./features.js";
import { RestError } from "./operation.js";
import { parseJsonWithBigInts } from "./parse-json.js";
import { discardBody } from "./redirects.js";
import { isJsonMediaType } from "./serialize.js";
import { sendWithFiles } from "./uploads.js";

/** Servers that know no media type for JSON lines send one of these. */
const GENERIC_MEDIA_TYPE = /^(text\/plain|application\/octet-stream)/i;

/** Asks for the stream if the call is `operation.stream()`. */
export const acceptStream: RequestDecorator = ({ headers }, { call, info }) => {
  if (call.reading === "events") headers.set("accept", info.rest.stream?.accept ?? EVENT_STREAM_MEDIA_TYPE);
};

/** Like `sendWithFiles`, after making the input's stream flag agree with how the response will be read. */
export async function sendWithStreamFlag(context: CallContext): Promise<TransportResponse> {
  const { call, info } = context;
  const { flag: path, isDefault } = info.rest.stream ?? {};
  if (path === undefined || call.reading === "response") return sendWithFiles(context);
  const isStream = call.reading === "events";
  function setFlag(value: unknown, [name, ...names]: readonly string[]): unknown {
    if (name === undefined) {
      if (value === true && !isStream) throw createValueError(path ?? [], "must not be true: call `stream()`");
      return isStream || (isDefault ? false : value);
    }
    if (value === undefined ? !isStream && !isDefault : !isRecord(value)) return value;
    const object = (value ?? {}) as Record<string, unknown>;
    return { ...object, [name]: setFlag(object[name], names) };
  }
  const input = translateValueErrors(getCallId(call), "invalid-input", () => setFlag(call.input, path));
  return sendWithFiles({ ...context, call: { ...call, input } });
}

/** Returns the events or the JSON values of a streamed response, and undefined if `resultFormat` is not a stream. */
export function readStream(
  { id, call, info, scope }: Exchange,
  response: Response,
  resultFormat: ResponseFormat,
): ItemStream<unknown> | undefined {
  const { stream, events } = info.rest;
  const format = (call.reading && stream?.reads) ?? resultFormat;
  const isLines = format === "jsonLines";
  if (!isLines && format !== "events" && format !== "jsonEvents") return undefined;
  const type = response.headers.get("content-type");
  // grpc-gateway labels its lines as JSON. If the operation also offers plain JSON, that label means one value.
  const allowsJson = stream === undefined && info.stream === undefined;
  const isExpected = (actual: string): boolean =>
    isLines
      ? isJsonItemsMediaType(actual) || GENERIC_MEDIA_TYPE.test(actual) || (allowsJson && isJsonMediaType(actual))
      : getStreamFormat(actual) === "events";
  if (response.status !== 204 && type !== null && !isExpected(type)) {
    discardBody(response);
    const hint = `The response is ${type}, not ${isLines ? "JSON lines" : EVENT_STREAM_MEDIA_TYPE}.`;
    throw createResponseError(id, createClientProblem("invalid-output", { field: "", hint }), response);
  }
  // Only a `Stream<T>` of bsig reports its failure in an item.
  function decodeItem(data: string, isProblem = false): unknown {
    if (!isProblem || info.stream === undefined)
      return decodeOutput(parseJsonWithBigInts(data, info.guides?.["event"]), "event", info);
    const problem = { ...createProblem("internal"), ...(parseJsonWithBigInts(data) as object) };
    throw new RestError(id, problem, response.headers);
  }
  function decodeNamedEvent(data: string, name: string): unknown {
    const dataFormat = getOwnProperty(events, name);
    const isJson = dataFormat !== "text" && isJsonText(data);
    if (dataFormat === "json" && !isJson) throw createValueError(["data"], "is not JSON");
    const event = `{"event":${JSON.stringify(name)},"data":${isJson ? data : JSON.stringify(data)}}`;
    return (decodeItem(event) as { data: unknown }).data;
  }
  const translate = (decode: () => unknown): unknown => translateValueErrors(id, "invalid-output", decode, response);
  if (isLines) {
    return createLineStream(response.body, scope, getItemSeparator(type ?? ""), (line) => {
      const isProblem = line.startsWith(ERROR_LINE_PREFIX);
      return translate(() => decodeItem(line.slice(Number(isProblem)), isProblem));
    });
  }
  return createEventStream(response.body, scope, (data, name) => {
    if (data === END_OF_STREAM_DATA && (format !== "events" || stream?.flag)) return undefined;
    if (format === "events") return data;
    return translate(() => (events ? decodeNamedEvent(data, name) : decodeItem(data, name === ERROR_EVENT_TYPE)));
  });
}
