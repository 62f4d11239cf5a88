import { HEADERS } from "../../../runtime/protocol/http.js";
import { canParseUrl } from "../../../runtime/protocol/url.js";
import type { Principal } from "../../dispatch/principal.js";
import { createProblemError } from "../../dispatch/problem-error.js";
import type { IncomingRequest } from "../../http/messages.js";
import type { WebhookSender } from "../../tasks/webhooks.js";
import { parseJsonBody } from "../json-body.js";
import { createMalformedError, readRequestBytes } from "../request-parts.js";

const JSON_MEDIA_TYPE = /^application\/(?:bowline\+)?json\s*(?:;\s*charset="?utf-?8"?\s*)?$/i;
const MAX_CALLBACK_URL_LENGTH = 2000;

/** Throws for any query other than `dryRun=true|false`, so that a misspelled dry run never has an effect. */
export function isDryRunRequest({ query }: IncomingRequest): boolean {
  if (query === "dryRun=true") return true;
  if (query === "" || query === "dryRun=false") return false;
  throw createMalformedError("The query of a call must be dryRun=true or dryRun=false. Nothing was done.");
}

/** Returns the URL in `Bowline-Callback`. A server without a `sender` offers no webhooks, and ignores the header. */
export function parseCallbackUrl(
  request: IncomingRequest,
  caller: Principal,
  sender: WebhookSender | undefined,
): string | undefined {
  const value = request.header(HEADERS.callback);
  if (value === undefined || sender === undefined) return undefined;
  if (value.length > MAX_CALLBACK_URL_LENGTH || !canParseUrl(value) || value.includes("#")) {
    throw createMalformedError(
      `Bowline-Callback must be a URL without a fragment, of at most ${MAX_CALLBACK_URL_LENGTH} characters.`,
    );
  }
  const url = new URL(value);
  if (sender.allows(caller, url)) return url.href;
  throw createProblemError("forbidden", {
    hint: "The server does not allow this Bowline-Callback for your client. Nothing was done.",
  });
}

/** Reads the JSON body of a call, after checking its size, media type and `Content-Digest`. */
export async function readCallInput(request: IncomingRequest, maxBytes: number): Promise<unknown> {
  const body = await readRequestBytes(request, maxBytes);
  const isCompressed = (request.header("content-encoding") ?? "identity") !== "identity";
  if (body.length > 0 && (isCompressed || !JSON_MEDIA_TYPE.test(request.header("content-type") ?? ""))) {
    throw createProblemError("unsupported-media-type", {
      hint: "Send the input as application/json in UTF-8, not compressed.",
    });
  }
  return parseJsonBody(body);
}
