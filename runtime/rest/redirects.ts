import { createClientError } from "../client/errors.js";
import type { SecretMover } from "../client/transport.js";
import { parseHttpUrl } from "./base-url.js";
import type { Exchange } from "./features.js";
import { getHeaderEntries } from "./headers.js";
import type { RestRequest } from "./options.js";
import { isReadMethod } from "./request.js";

/** The only headers that are forwarded to another origin. Any other may contain a secret. */
const CROSS_ORIGIN_HEADER = /^(accept|accept-language|content-type|range|user-agent)$/;

export type OutgoingRequest = RestRequest & SecretMover;

/** Follows redirects manually, because `fetch` would forward API keys to any origin. */
export async function fetchWithRedirects(
  { url, method, headers, body, moveSecrets }: OutgoingRequest,
  { id, options, call, scope }: Exchange,
): Promise<Response> {
  const maxRedirects = 20;
  const { fetch: send = fetch, fetchOptions, redirects } = options;
  const fetchOnce = (redirect: "manual" | "follow"): Promise<Response> =>
    scope.raceNetwork(async () =>
      send(url, { ...fetchOptions, ...call.fetchOptions, method, headers, body, signal: scope.signal, redirect }),
    );
  const createRedirectError = (target = "an unknown URL"): Error =>
    createClientError(id, "bad-redirect", { hint: `It leads to ${target}.` });
  const allowsOtherOrigins = redirects !== "same-origin";
  for (let count = 0; count <= maxRedirects; count++) {
    const response = await fetchOnce("manual");
    const { status } = response;
    const location = response.headers.get("location");
    const isOpaque = response.type === "opaqueredirect";
    if (!isOpaque && (!location || !/30[12378]/.test(`${status}`))) return response;

    const privateNames = getHeaderEntries(headers)
      .map(([name]) => name)
      .filter((name) => !CROSS_ORIGIN_HEADER.test(name));
    if (isOpaque) {
      // A browser hides the target, and strips only `Authorization` across origins.
      const hasSecrets = moveSecrets || privateNames.some((name) => name !== "authorization");
      if (allowsOtherOrigins && !hasSecrets && isReadMethod(method)) return fetchOnce("follow");
      throw createRedirectError();
    }
    discardBody(response);
    const target = parseHttpUrl(location as string, url);
    const isSameOrigin = target?.origin === new URL(url).origin;
    if (!target || !(isSameOrigin || allowsOtherOrigins)) throw createRedirectError(target?.origin);
    moveSecrets?.(target, isSameOrigin);
    url = target.href;
    headers = new Headers(headers);
    if (!isSameOrigin) {
      for (const name of privateNames) headers.delete(name);
      moveSecrets = undefined;
    }
    if (status === 303 ? method !== "HEAD" : status < 303 && method === "POST") {
      method = "GET";
      body = null;
      headers.delete("content-type");
    }
  }
  throw createRedirectError("a loop");
}

/** Cancels the response body, which releases the connection. */
export function discardBody(response: Response): void {
  response.body?.cancel().catch(() => {});
}
