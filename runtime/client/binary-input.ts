import { type Binary, encodeDataUrl, isBinary, readAsBase64 } from "./base64.js";
import { convertValue, type ValueConverter } from "./conversion-schema.js";
import type { Call, OperationInfo } from "./transport.js";

/**
 * Calls `send` with each `binary` of the call's input as base64, for a transport that sends the input as JSON.
 * @param info - The generated metadata. Without it, `call.input` is sent unchanged.
 */
export function sendWithBase64<Result>(
  call: Call,
  info: OperationInfo | undefined,
  send: (call: Call) => Promise<Result>,
): Promise<Result> {
  return info?.sendsBinary ? encodeBinaryInput(call.input, info).then((input) => send({ ...call, input })) : send(call);
}

async function encodeBinaryInput(input: unknown, { guides, rest, sendsBinary }: OperationInfo): Promise<unknown> {
  const rawParameter = rest?.body?.as === "raw" ? rest.body.parameter : undefined;
  function replaceBinaries(replace: (value: Binary) => unknown): unknown {
    const visit: ValueConverter["visit"] = (value, kinds, path) => {
      if (!kinds.includes("binary")) return value;
      // A string that REST would send as the raw body stands for its UTF-8 bytes. Any other is already base64.
      if (typeof value === "string" && path.length === 1 && path[0] === rawParameter) return replace(new Blob([value]));
      return isBinary(value) ? replace(value) : value;
    };
    return convertValue(guides?.["input"] ?? {}, input, { visit });
  }
  const pending: Promise<string>[] = [];
  const encode = sendsBinary === "dataUrl" ? encodeDataUrl : readAsBase64;
  replaceBinaries((value) => pending.push(encode(value)));
  const encoded = (await Promise.all(pending)).values();
  return replaceBinaries(() => encoded.next().value);
}
