import { HEADERS } from "../runtime/protocol/http.js";
import { PROBLEM_BASE } from "../runtime/protocol/messages.js";
import { BOWLINE_VERSION } from "../runtime/protocol/terms.js";
import { parseUrl } from "../runtime/protocol/url.js";
import { generateRandomHex } from "../runtime/remote/bytes.js";
import type { BoundToken } from "../runtime/remote/options.js";
import { createDpopProof } from "../runtime/remote/proof.js";
import { readTextResponse } from "../runtime/remote/response.js";
import { isObject } from "../runtime/validation/json.js";
import { formatServerValue, InconclusiveError, skipUnless } from "./check.js";

const MAX_RESPONSE_BYTES = 2 ** 25;
const MAX_RETRIES = 2;
const MAX_WAIT_SECONDS = 60;

export type JsonProperties = Readonly<Record<string, unknown>>;
export type ProbeHeaders = Record<string, string>;

/** Returns the credential headers of one request, which may be deliberately invalid. */
export type Authorizer = (method: string, url: string, nonce: string | undefined) => Promise<ProbeHeaders>;

export interface ProbeRequest {
  readonly method?: "GET" | "POST" | "DELETE";
  readonly path: string;
  readonly headers?: ProbeHeaders | undefined;
  readonly body?: string;
  readonly authorize?: Authorizer | undefined;
  /** For a stream, which may never close: stops reading once it returns true for the text so far. */
  readonly until?: (text: string) => boolean;
}

export interface ProbeResponse {
  /** The request's method and path, for messages. */
  readonly request: string;
  readonly status: number;
  readonly headers: Headers;
  readonly text: string;
  /** Empty unless the body is a JSON object. */
  readonly json: JsonProperties;
}

/** An HTTP client for one origin. It follows no redirects, and retries only for a DPoP nonce or `Retry-After`. */
export class Probe {
  nonce: string | undefined;

  constructor(
    readonly origin: string,
    private readonly timeoutMs: number,
  ) {}

  async send(request: ProbeRequest): Promise<ProbeResponse> {
    for (let retries = 0; ; retries++) {
      const response = await this.exchange(request);
      const { status, headers } = response;
      const requiresNonce = request.authorize && headers.get("www-authenticate")?.includes("use_dpop_nonce");
      if (requiresNonce && retries < MAX_RETRIES) continue;
      if (![429, 502, 503, 504].includes(status)) return response;
      const seconds = Number(headers.get("retry-after") ?? Number.NaN);
      if (retries < MAX_RETRIES && seconds <= MAX_WAIT_SECONDS) await sleep(seconds * 1000);
      else throw new InconclusiveError(describeResponse(response));
    }
  }

  private async exchange({
    method = "GET",
    path,
    body,
    authorize,
    until,
    ...options
  }: ProbeRequest): Promise<ProbeResponse> {
    const url = parseUrl(path, this.origin);
    skipUnless(url?.origin === this.origin, `${formatServerValue(path)} is not on ${this.origin}`);
    const request = `${method} ${url.pathname}${url.search}`;
    const headers = {
      [HEADERS.version]: BOWLINE_VERSION,
      traceparent: `00-${generateRandomHex(16)}-${generateRandomHex(8)}-01`,
      ...(await authorize?.(method, url.origin + url.pathname, this.nonce)),
      ...options.headers,
    };
    try {
      const signal = AbortSignal.timeout(this.timeoutMs);
      const response = await fetch(url, { method, headers, body: body ?? null, redirect: "manual", signal });
      this.nonce = response.headers.get(HEADERS.nonce) ?? this.nonce;
      const { text } = await readTextResponse(until ? truncateBody(response, until) : response, MAX_RESPONSE_BYTES);
      return { request, status: response.status, headers: response.headers, text, json: parseProperties(text) };
    } catch (error) {
      const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
      throw new InconclusiveError(`${request} got no response: ${cause?.message || cause?.code || message}`);
    }
  }
}

function truncateBody({ body }: Response, isEnough: (text: string) => boolean): Response {
  const decoder = new TextDecoder();
  let text = "";
  const truncator = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller): void {
      controller.enqueue(chunk);
      text += decoder.decode(chunk, { stream: true });
      if (isEnough(text)) controller.terminate();
    },
  });
  return new Response(body?.pipeThrough(truncator));
}

/** Returns an `Authorizer` that sends the token with a fresh DPoP proof. */
export function createAuthorizer(bound: BoundToken): Authorizer {
  return async (method, url, nonce) => ({
    authorization: `DPoP ${bound.token}`,
    [HEADERS.proof]: await createDpopProof(bound, method, url, Date.now(), nonce),
  });
}

/** Returns `value` if it is a JSON object, and otherwise an empty object. */
export function toProperties(value: unknown): JsonProperties {
  return isObject(value) ? value : {};
}

/** Returns the last path segment of a Bowline problem's `type`, or undefined for any other value. */
export function getProblemCode({ type }: JsonProperties): string | undefined {
  return typeof type === "string" && type.startsWith(PROBLEM_BASE) ? type.slice(PROBLEM_BASE.length) : undefined;
}

export function describeResponse({ request, status, json }: ProbeResponse): string {
  return `${request} returned ${status} ${getProblemCode(json) ?? ""}`.trimEnd();
}

export function getMediaType({ headers }: ProbeResponse): string | undefined {
  return headers.get("content-type")?.split(";")[0]?.trim().toLowerCase();
}

/** Parses a JSON object. Returns an empty object for any other text. */
export function parseProperties(text: string): JsonProperties {
  try {
    return toProperties(JSON.parse(text));
  } catch {
    return {};
  }
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
