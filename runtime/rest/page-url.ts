import { createClientError } from "../client/errors.js";
import { parseHttpUrl } from "./base-url.js";
import type { RequestDecorator } from "./features.js";

/** Requests `call.pageUrl` in place of the operation's URL. It precedes the credentials, which no other origin gets. */
export const applyPageUrl: RequestDecorator = (request, { id, call, base }) => {
  call.onPageRequest?.(request);
  if (call.pageUrl === undefined) return;
  const url = parseHttpUrl(call.pageUrl, request.url);
  if (url?.origin !== base.origin)
    throw createClientError(id, "bad-redirect", { hint: `The URL of the next page is not on ${base.origin}.` });
  request.url = url.origin + url.pathname + url.search;
};
