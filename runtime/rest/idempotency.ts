import { sendWithRetries } from "./exchange.js";
import type { Exchange } from "./features.js";
import type { PreparedRequest } from "./request.js";

/** Returns a version 4 UUID, which some APIs require. `crypto.randomUUID` is missing on a page without HTTPS. */
export function generateIdempotencyKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(15));
  const digits = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  return digits.replace(/(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-8$4-");
}

/**
 * Sends a request whose operation declares an idempotency key, and so may be retried. The key is the input's, the
 * call's `idempotencyKey` or a new one, and is the same on each attempt.
 */
export function sendWithIdempotencyKey(exchange: Exchange, prepare: () => PreparedRequest): Promise<Response> {
  const { call, info } = exchange;
  if (info.idempotencyHeader === undefined) return sendWithRetries(exchange, prepare);
  const prepared = prepare();
  prepared.headers.unshift([info.idempotencyHeader, call.idempotencyKey ?? generateIdempotencyKey()]);
  const retriable = { ...exchange, call: { ...call, idempotencyKey: undefined }, info: { ...info, idempotent: true } };
  return sendWithRetries(retriable, () => prepared);
}
