import { isBinary } from "../client/base64.js";
import { sendWithBase64 } from "../client/binary-input.js";
import { convertValue } from "../client/conversion-schema.js";
import type { TransportResponse } from "../client/transport.js";
import { formatContentDisposition } from "./content-disposition.js";
import { sendRestCall } from "./exchange.js";
import type { CallContext, RequestDecorator } from "./features.js";

/** A file can be in a list, in a property of the parameter that is the body. */
const FILE_DEPTH = 3;

function hasFile(value: unknown, depth: number): boolean {
  if (isBinary(value)) return true;
  return (
    depth > 0 && typeof value === "object" && Object.values(value ?? {}).some((child) => hasFile(child, depth - 1))
  );
}

/** Sends a call whose input may have a `binary`, which is base64 unless the body is raw or multipart. */
export function sendWithFiles(context: CallContext): Promise<TransportResponse> {
  const { call, info } = context;
  const { body } = info.rest;
  if (body?.withFiles !== undefined && body.as !== "multipart" && hasFile(call.input, FILE_DEPTH)) {
    const rest = { ...info.rest, body: { ...body, as: "multipart" as const, type: body.withFiles } };
    return sendWithFiles({ ...context, info: { ...info, rest } });
  }
  const bodyFormat = body?.as;
  const send = (sent: typeof call): Promise<TransportResponse> => sendRestCall({ ...context, call: sent });
  if (!info.sendsBinary || bodyFormat === "raw") return send(call);
  if (bodyFormat !== "multipart") return sendWithBase64(call, info, send);
  // An empty list is sent as an empty text part, which a server would reject in place of a file.
  const converter = { omitsEmptyFileLists: true, visit: (value: unknown) => value };
  return send({ ...call, input: convertValue(info.guides?.["input"] ?? {}, call.input, converter) });
}

/** Sends the name of a `File` that is the raw body of a capability with `upload`. */
export const addFileName: RequestDecorator = ({ headers, body }, { info }) => {
  const fileName = info.sendsBinary === "dataUrl" && (body as File | null)?.name;
  if (fileName) headers.set("content-disposition", formatContentDisposition(fileName));
};
