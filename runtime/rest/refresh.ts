import type { Interceptor } from "./options.js";
import { discardBody } from "./redirects.js";

/**
 * Creates an interceptor that handles a 401 by calling `refresh`, and sending the request once more with the new
 * values of `auth` and `headers`. Calls that fail at the same time share one refresh. Put it first in `interceptors`,
 * so that the others also apply to the second request.
 * @param refresh - Renews the token that `auth` or `headers` returns. If it throws, the calls reject with its error.
 * @param options - `except` has the ids of operations to leave alone. List those that `refresh` itself calls.
 * @example
 * createClient({
 *   auth: { token: () => session.accessToken },
 *   interceptors: [refreshOnUnauthorized(() => session.refresh())],
 * });
 */
export function refreshOnUnauthorized(
  refresh: () => unknown,
  { except = [] }: { readonly except?: readonly string[] } = {},
): Interceptor {
  let pendingRefresh: Promise<void> | undefined;
  let refreshCount = 0;
  async function runRefresh(): Promise<void> {
    await refresh();
    refreshCount++;
  }
  return async (request, next) => {
    const countAtStart = refreshCount;
    const response = await next(request);
    if (response.status !== 401 || except.includes(request.operation.id)) return response;
    discardBody(response);
    // If a refresh has ended since the request was sent, the new token has not been tried yet.
    if (refreshCount === countAtStart) {
      pendingRefresh ??= runRefresh().finally(() => {
        pendingRefresh = undefined;
      });
    }
    await pendingRefresh;
    return next(await request.rebuild());
  };
}
