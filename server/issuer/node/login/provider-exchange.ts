import { IncomingMessage, ServerResponse } from "node:http";
import { Socket } from "node:net";
import type { Provider } from "oidc-provider";
import type { IncomingRequest, OutgoingResponse } from "../../../http/messages.js";

const FORWARDED_HEADERS = [
  "accept",
  "access-control-request-headers",
  "access-control-request-method",
  "authorization",
  "content-type",
  "cookie",
  "dpop",
  "origin",
];

/**
 * Passes a request to oidc-provider, which needs Node's message classes, so that the issuer mounts wherever a handler
 * does. The host and the scheme are the issuer's, whatever the client or a proxy sent.
 */
export function callProvider(
  provider: Provider,
  incoming: IncomingRequest,
  body: Uint8Array,
): Promise<OutgoingResponse> {
  const { host, protocol } = new URL(provider.issuer);
  const request = new IncomingMessage(Object.assign(new Socket(), { encrypted: protocol === "https:" }));
  request.method = incoming.method;
  request.url = incoming.path + (incoming.query && `?${incoming.query}`);
  request.headers = { host, "content-length": String(body.length) };
  for (const name of FORWARDED_HEADERS) {
    const value = incoming.header(name);
    if (value !== undefined) request.headers[name] = value;
  }
  request.push(body);
  request.push(null);

  const response = new ServerResponse(request);
  return new Promise((resolve, reject) => {
    response.end = (responseBody?: unknown): typeof response => {
      const { "set-cookie": cookies, ...headers } = response.getHeaders();
      resolve({
        status: response.statusCode,
        headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])),
        cookies: [cookies ?? []].flat(),
        body: responseBody as string | undefined,
      });
      return response;
    };
    provider.callback()(request, response).catch(reject);
  });
}
