import { translateValueErrors } from "../client/errors.js";
import type { OperationInfo } from "../client/transport.js";
import { decodeOutput } from "../client/values.js";
import { parseJsonWithBigInts } from "./parse-json.js";

/** Parses and validates a webhook's payload. `body` is its text, its bytes or its parsed JSON. */
export function parseWebhook<Payload>(
  name: string,
  body: unknown,
  info: Pick<OperationInfo, "guides" | "converts" | "checks">,
): Payload {
  const isBytes = body instanceof ArrayBuffer || body instanceof Uint8Array;
  const text = isBytes ? new TextDecoder().decode(body) : body;
  return translateValueErrors(name, "invalid-input", () => {
    const value = typeof text === "string" ? parseJsonWithBigInts(text, info.guides?.["result"]) : text;
    return decodeOutput(value, "result", info) as Payload;
  });
}
