import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { Readable } from "node:stream";
import { RequestFilteringHttpsAgent } from "request-filtering-agent";
import { readLimitedStream } from "../../../streams.js";

const MAX_RESPONSE_BYTES = 64 * 1024;

/**
 * Creates the `fetch` for URLs that clients choose: their metadata documents and keys. It uses HTTPS only, follows no
 * redirect, and checks the resolved address before it connects, so DNS rebinding cannot reach a private address.
 * @param privateAddresses - The non-public IP addresses or CIDR ranges that it may connect to.
 */
export function createClientFetch(privateAddresses: readonly string[]): typeof fetch {
  const agent = new RequestFilteringHttpsAgent({ allowIPAddressList: [...privateAddresses] });
  return async (url, init) => {
    const headers = { accept: "application/json", "user-agent": "bsig" };
    const request = get(String(url), { agent, headers, signal: init?.signal ?? undefined });
    // An error after the response has begun also rejects the read of its body.
    request.on("error", () => {});
    try {
      const [response] = (await once(request, "response")) as [IncomingMessage];
      const body = await readLimitedStream(Readable.toWeb(response) as ReadableStream<Uint8Array>, MAX_RESPONSE_BYTES);
      if (body === undefined) throw new Error(`the response is over ${MAX_RESPONSE_BYTES} bytes`);
      const cacheControl = { "cache-control": response.headers["cache-control"] ?? "" };
      return new Response(body as BodyInit, { status: response.statusCode as number, headers: cacheControl });
    } finally {
      request.destroy();
    }
  };
}
