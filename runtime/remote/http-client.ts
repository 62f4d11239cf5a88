import { type AbortScope, createAbortScope } from "../client/abort-scope.js";
import { InvalidValueError, translateValueErrors } from "../client/errors.js";
import type { BowlineError } from "../protocol/error.js";
import { HEADERS } from "../protocol/http.js";
import { getRetryDelay } from "../rest/retries.js";
import { generateRandomHex } from "./bytes.js";
import type { RemoteOptions, TokenRequirements } from "./options.js";
import { createDpopProof } from "./proof.js";
import { parseErrorResponse, readTextResponse, type TextResponse } from "./response.js";

const MAX_RESPONSE_BYTES = 2 ** 27;
const MAX_PUBLIC_BYTES = 2 ** 22;
const MAX_RETRY_DELAY_MS = 60_000;
/** The time allowed for the network, in addition to the handler's timeout. */
const NETWORK_MARGIN_MS = 10_000;

/** A request that is safe to repeat: it has no effect, or an idempotency key. */
export interface RemoteRequest {
  /** The capability id or URL that errors are reported for. */
  readonly subject: string;
  readonly url: string;
  /** The access token to send. Absent for a public document. */
  readonly auth?: TokenRequirements;
  readonly headers?: Record<string, string>;
  /** If present, the method defaults to POST. */
  readonly body?: string;
  readonly method?: "DELETE";
  /** Reads a successful response as a stream, instead of buffering it. */
  readonly read?: (response: Response) => Promise<TextResponse>;
  readonly handlerMs?: number | undefined;
  /** The caller's scope. Absent for document requests, which are shared between callers and so cannot be cancelled. */
  readonly abortScope?: AbortScope;
}

/** Sends requests to one server, with retries and a new DPoP proof for each attempt. */
export class RemoteHttpClient {
  declare readonly options: RemoteOptions;
  declare readonly now: () => number;
  #nonce: string | undefined;

  constructor(options: RemoteOptions) {
    this.options = options;
    this.now = options.now ?? Date.now;
  }

  /** Resolves to a 2xx response, and rejects with a `BowlineError` for any other. */
  async send(request: RemoteRequest): Promise<TextResponse> {
    const {
      subject,
      url,
      auth,
      body = null,
      method = body ? "POST" : "GET",
      abortScope = createAbortScope(subject),
    } = request;
    const { credentials, retries = 2, traceparent } = this.options;
    const headers: Record<string, string> & { traceparent?: string; authorization?: string } = { ...request.headers };
    if (auth) headers.traceparent = traceparent?.() ?? `00-${generateRandomHex(16)}-${generateRandomHex(8)}-01`;
    let refused: string | undefined;
    let wasChallenged = false;

    for (let attempt = 0; ; ) {
      const boundToken = auth && (await abortScope.race(async () => credentials({ ...auth, refused })));
      if (boundToken) {
        headers.authorization = `DPoP ${boundToken.token}`;
        headers[HEADERS.proof] = await createDpopProof(boundToken, method, url, this.now(), this.#nonce);
      }
      let error: BowlineError;
      let response: Response | undefined;
      try {
        const textResponse = await this.#exchange(request, { method, headers: { ...headers }, body }, abortScope);
        response = textResponse.response;
        if (auth) this.#nonce = response.headers.get(HEADERS.nonce) ?? this.#nonce;
        if (response.ok) return textResponse;
        error = parseErrorResponse(subject, textResponse);
      } catch (thrown) {
        error = thrown as BowlineError;
      }

      if (error.code === "nonce-required" && !wasChallenged) wasChallenged = true;
      else if (error.code === "unauthenticated" && boundToken && refused === undefined) refused = boundToken.token;
      else {
        const delay = getRetryDelay(attempt, response);
        // With an idempotency key, a retry would only replay a declared error.
        const isFinal = error.code === (HEADERS.idempotencyKey in headers && "declared-error");
        const isRetryable = error.problem.bowline.retryable && !isFinal && error.code !== "descriptor-outdated";
        if (!isRetryable || attempt++ >= retries || delay > MAX_RETRY_DELAY_MS) throw error;
        await abortScope.sleep(delay);
        wasChallenged = false;
      }
    }
  }

  #exchange(
    { subject, url, auth, handlerMs, read }: RemoteRequest,
    init: RequestInit,
    callScope: AbortScope,
  ): Promise<TextResponse> {
    const { fetch: send = fetch, maxResponseBytes = MAX_RESPONSE_BYTES, timeoutMs } = this.options;
    const abortScope = createAbortScope(
      subject,
      callScope.signal,
      timeoutMs ?? (handlerMs ?? NETWORK_MARGIN_MS) + NETWORK_MARGIN_MS,
    );
    const { signal } = abortScope;
    return abortScope
      .raceNetwork(async () => {
        // Node's `RequestInit` type lacks `cache`.
        const response = await send(url, { ...init, signal, redirect: "manual", cache: "no-store" } as RequestInit);
        return (response.ok && read ? read : readTextResponse)(response, auth ? maxResponseBytes : MAX_PUBLIC_BYTES);
      })
      .catch((error: Error & { cause?: unknown }) =>
        // An oversized response is `invalid-output`, not a retryable network error.
        translateValueErrors(subject, "invalid-output", () => {
          throw error.cause instanceof InvalidValueError ? error.cause : error;
        }),
      )
      .finally(() => abortScope.dispose());
  }
}
