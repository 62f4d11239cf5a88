import { parseUrl } from "../../runtime/protocol/url.js";

export const LOOPBACK_NAMES: readonly string[] = ["localhost", "127.0.0.1", "[::1]"];

/** Whether `text` is an `http:` URL on a loopback host, without a fragment (RFC 8252, section 7.3). */
export function isLoopbackUrl(text: string): boolean {
  const url = parseUrl(text);
  return url?.protocol === "http:" && url.hash === "" && LOOPBACK_NAMES.includes(url.hostname);
}
