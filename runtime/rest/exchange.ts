import { createAbortScope } from "../client/abort-scope.js";
import { getCallId, translateValueErrors } from "../client/errors.js";
import type { TransportResponse } from "../client/transport.js";
import type { BowlineError } from "../protocol/error.js";
import { buildRequestUrl, resolveMainUrl } from "./base-url.js";
import { resolveProvided } from "./credentials.js";
import type { CallContext, Exchange, RestFeatures } from "./features.js";
import { setHeaders } from "./headers.js";
import type { Interceptor, RestRequest } from "./options.js";
import { preparePlainRequest, readPlainError, readPlainResult } from "./plain.js";
import { discardBody, fetchWithRedirects } from "./redirects.js";
import type { PreparedRequest } from "./request.js";
import { getRetryDelay, isTransientStatus } from "./retries.js";

/** Sends one call, with its retries, and reads its result. */
export async function sendRestCall(context: CallContext): Promise<TransportResponse> {
  const { api, options, call, info, features } = context;
  const {
    resolveUrl = resolveMainUrl,
    prepareRequest = preparePlainRequest,
    sendRequest = sendWithRetries,
    readResult = readPlainResult,
  }: RestFeatures = features;
  const id = getCallId(call);
  const checkInput = <Value>(action: () => Value): Value => translateValueErrors(id, "invalid-input", action);
  const base = checkInput(() => resolveUrl(api, options, info.rest));
  const prepare = (): PreparedRequest => checkInput(() => prepareRequest(call.input, info.rest, features));
  const timeoutMs = call.timeoutMs ?? options.timeoutMs ?? Infinity;
  const scope = createAbortScope(id, call.signal, timeoutMs);
  const exchange = { ...context, id, base, scope, deadline: Date.now() + timeoutMs };
  let result: unknown;
  try {
    const response = await sendRequest(exchange, prepare);
    result = call.reading === "response" ? response : await readResult(exchange, response);
    return { result, provenance: { server: base.origin }, http: response };
  } finally {
    scope.dispose(call.reading ?? Object(result)[Symbol.asyncIterator]);
  }
}

/** Sends the request through the interceptors until it succeeds or may not be retried. Throws unless it succeeds. */
export async function sendWithRetries(exchange: Exchange, prepare: () => PreparedRequest): Promise<Response> {
  const { options, call, info, scope, features } = exchange;
  const prepared = prepare();
  const { interceptors = [], maxRetryDelayMs = 60_000 } = options;
  const retries = info.effect === "read" || info.idempotent ? (call.retries ?? options.retries ?? 2) : 0;
  const send = interceptors.reduceRight<Parameters<Interceptor>[1]>(
    (next, intercept) => (request) => intercept(request, next),
    (request) => fetchWithRedirects(request, exchange),
  );
  for (let attempt = 0; ; attempt++) {
    const request = await scope.race(() => buildRequest(exchange, prepared));
    let response: Response | undefined;
    let error: BowlineError | undefined;
    try {
      response = await scope.race(async () => send(request));
      if (response.ok) return response;
    } catch (thrown) {
      error = thrown as BowlineError;
    }
    const isRetryable = response ? isTransientStatus(response.status) : error?.code === "network-error";
    const delay = getRetryDelay(attempt, response);
    if (!(isRetryable && attempt < retries && delay <= maxRetryDelayMs && delay < exchange.deadline - Date.now()))
      throw response ? await (features.readError ?? readPlainError)(exchange, response) : error;
    if (response) discardBody(response);
    await scope.sleep(delay);
  }
}

/** Builds the request for one attempt. Credentials are resolved each time, since a token may have expired. */
async function buildRequest(exchange: Exchange, prepared: PreparedRequest): Promise<RestRequest> {
  const { id, options, call, info, features } = exchange;
  const { method, body } = prepared;
  const { route, accept = "application/json" } = info.rest;
  const request = {
    operation: { id, route },
    url: buildRequestUrl(exchange.base, prepared.path, prepared.query),
    method,
    headers: new Headers(),
    body: body?.content ?? null,
    rebuild: () => buildRequest(exchange, prepared),
  };
  const addHeaders = (...layers: Parameters<typeof setHeaders>[1][]): void =>
    translateValueErrors(id, "invalid-input", () => {
      for (const layer of layers) setHeaders(request.headers, layer);
    });
  const key = call.idempotencyKey;
  addHeaders(
    { accept },
    await resolveProvided(options.headers),
    body && { "content-type": body.type },
    key ? { "idempotency-key": key } : undefined,
    prepared.headers,
  );
  for (const decorate of features.decorators ?? []) await decorate(request, exchange, prepared);
  addHeaders(call.headers, body?.headers);
  return request;
}
