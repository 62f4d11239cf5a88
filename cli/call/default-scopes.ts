import { RESOURCE_METADATA_PATH } from "../../runtime/protocol/http.js";
import type { TokenRequirements } from "../../runtime/remote/options.js";
import { readTextResponse } from "../../runtime/remote/response.js";

const TIMEOUT_MS = 10_000;
const MAX_RESPONSE_BYTES = 2 ** 20;
/** The scopes go into a URL, which common proxies limit to 8 KiB. */
const MAX_SCOPE_LENGTH = 6000;

/**
 * Returns the API's scopes from its RFC 9728 metadata if the server is its own issuer, so that one consent covers every
 * call. Another issuer may reject the whole request for one scope that the client may not have.
 * @returns No scopes if they are unknown or too many. Each call then requests those that it needs.
 */
export async function fetchDefaultScopes({ issuer, resource }: TokenRequirements): Promise<string[]> {
  if (!resource.startsWith(`${issuer}/`)) return [];
  try {
    const url = issuer + RESOURCE_METADATA_PATH + resource.slice(issuer.length);
    const response = await fetch(url, { redirect: "error", signal: AbortSignal.timeout(TIMEOUT_MS) });
    const scope: string = JSON.parse((await readTextResponse(response, MAX_RESPONSE_BYTES)).text).scopes_supported.join(
      " ",
    );
    return encodeURIComponent(scope).length > MAX_SCOPE_LENGTH ? [] : (scope.match(/\S+/g) ?? []);
  } catch {
    return [];
  }
}
