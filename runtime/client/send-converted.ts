import type { BowlineError } from "../protocol/error.js";
import { getCallId, type ResponseHead, translateValueErrors } from "./errors.js";
import { getDeclaredErrorKey } from "./operation-function.js";
import type { Call, OperationInfo, Transport, TransportResponse } from "./transport.js";
import { decodeOutput, encodeInput } from "./values.js";

/** Sends `call` with its input encoded, and validates and converts its result or its declared error. */
export async function sendConverted(transport: Transport, call: Call, info: OperationInfo): Promise<TransportResponse> {
  const response = await sendEncoded(call, info, (encoded) => transport.call(encoded, info));
  if (info.stream && response.http === undefined) {
    const { toItemStream } = await import("./item-stream.js");
    const decodeItem = (item: unknown): unknown => decodePart(call, info, item, "event");
    return { ...response, result: toItemStream(response.result as unknown[], info.stream, decodeItem) };
  }
  // The transport has already decoded each event of a stream.
  if (info.void || call.reading || Symbol.asyncIterator in Object(response.result)) return response;
  const result = decodePart(call, info, response.result, "result", response.http);
  return result === response.result ? response : { ...response, result };
}

/** Like `sendConverted` for a dry run. Returns what the call would do. */
export async function sendConvertedDryRun(transport: Transport, call: Call, info: OperationInfo): Promise<unknown> {
  const { wouldDo } = await sendEncoded(call, info, (encoded) => transport.dryRun(encoded, info));
  return decodePart(call, info, wouldDo, "wouldDo");
}

async function sendEncoded<Result>(
  call: Call,
  info: OperationInfo,
  send: (call: Call) => Promise<Result>,
): Promise<Result> {
  const id = getCallId(call);
  const input = translateValueErrors(id, "invalid-input", () => encodeInput(call.input, info));
  try {
    return await send({ ...call, ...(info.stream && { isStream: true as const }), input });
  } catch (thrown) {
    const key = getDeclaredErrorKey(thrown, id, info);
    if (key === undefined) throw thrown;
    const error = thrown as BowlineError & ResponseHead;
    throw Object.assign(error, { data: decodePart(call, info, error.data, key, error.headers && error) });
  }
}

function decodePart(call: Call, info: OperationInfo, value: unknown, part: string, response?: ResponseHead): unknown {
  return translateValueErrors(getCallId(call), "invalid-output", () => decodeOutput(value, part, info), response);
}
