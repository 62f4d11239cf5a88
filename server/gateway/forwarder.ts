import { InvalidValueError } from "../../runtime/client/errors.js";
import type { ItemStream, ServerSentEvent } from "../../runtime/client/item-stream.js";
import type { RestApi } from "../../runtime/client/rest-table.js";
import type { Contract, Schema } from "../../runtime/contract.js";
import { resolveBaseUrl } from "../../runtime/rest/base-url.js";
import { resolveProvided } from "../../runtime/rest/credentials.js";
import { setHeaders } from "../../runtime/rest/headers.js";
import { prepareRequest } from "../../runtime/rest/request.js";
import { ALL_FEATURES, createRestTransport } from "../../runtime/rest/transport.js";
import type { Json } from "../../runtime/validation/json.js";
import { ReferenceResolver } from "../../runtime/validation/references.js";
import type { Context } from "../dispatch/handler.js";
import { createProblemError } from "../dispatch/problem-error.js";
import { decodeBinaryFields } from "./binary.js";
import type { GatewayRoute, GatewayRoutes, UpstreamOptions } from "./gateway.js";
import { assertNoReservedParameters } from "./reserved-parameters.js";
import { throwUpstreamError, UpstreamExchange } from "./upstream-exchange.js";
import { UpstreamPaths } from "./upstream-paths.js";

/** The upstream times out before the handler does, so that the caller gets a specific problem. */
const UPSTREAM_TIMEOUT_RATIO = 5 / 6;
const DEFAULT_HANDLER_TIMEOUT_MS = 30_000;
const DEFAULT_MAX_RESPONSE_BYTES = 8 * 1024 * 1024;

interface ForwardTarget {
  readonly group: string;
  readonly name: string;
  readonly route: GatewayRoute;
  readonly input: Schema;
  /** Whether the capability's output is `Stream<T>`. */
  readonly isStream: boolean;
}

/** Forwards calls to the upstream API with the operator's credentials. The caller's token is never available here. */
export class Forwarder {
  private readonly api: RestApi;
  private readonly references: ReferenceResolver;
  private readonly paths: UpstreamPaths;
  private readonly timeoutMs: number;
  private readonly maxResponseBytes: number;

  constructor(
    { api: { baseUrl: _declared, ...api }, operations }: GatewayRoutes,
    contract: Contract,
    private readonly upstream: UpstreamOptions,
    handlerTimeoutMs: number = DEFAULT_HANDLER_TIMEOUT_MS,
  ) {
    if (typeof upstream?.baseUrl !== "string") throw new Error("A gateway needs `upstream.baseUrl`.");
    // `baseUrl` is dropped: with it, the transport would also use the per-operation servers of the source.
    this.api = api;
    this.references = new ReferenceResolver(contract);
    this.paths = new UpstreamPaths(operations);
    this.timeoutMs = upstream.timeoutMs ?? Math.ceil(handlerTimeoutMs * UPSTREAM_TIMEOUT_RATIO);
    this.maxResponseBytes = upstream.maxResponseBytes ?? DEFAULT_MAX_RESPONSE_BYTES;
    if (!(this.timeoutMs > 0 && this.maxResponseBytes > 0)) {
      throw new Error(
        `upstream.timeoutMs and upstream.maxResponseBytes must be > 0, got ${this.timeoutMs} and ${this.maxResponseBytes}.`,
      );
    }
    // Fail at start-up, not on the first call, if a security scheme is unknown or a URL is invalid.
    createRestTransport(api, upstream);
    for (const baseUrl of [upstream.baseUrl, ...Object.values(upstream.servers ?? {})]) {
      resolveBaseUrl(api, { baseUrl });
    }
  }

  async forward(target: ForwardTarget, context: Context): Promise<unknown> {
    const { group, name, route, input: schema, isStream } = target;
    const { api, upstream, timeoutMs } = this;
    const { signal, idempotencyKey, traceparent } = context;
    const headers = new Headers();
    setHeaders(headers, await resolveProvided(upstream.headers));
    const secretHeaders: string[] = [];
    headers.forEach((_value, name) => void secretHeaders.push(name));
    setHeaders(headers, upstream.nonSecretHeaders);
    let input: unknown;
    try {
      // Send the input without defaults: otherwise a PATCH would reset the fields that the caller omitted.
      input = decodeBinaryFields(context.sentInput as Json, schema, route.rest, this.references);
      const request = prepareRequest(input, route.rest, ALL_FEATURES);
      assertNoReservedParameters(input, request, route.rest, api, headers, resolveBaseUrl(api, upstream, route.rest));
      this.paths.assertPathSelectsRoute(route, request.path);
    } catch (error) {
      if (!(error instanceof InvalidValueError)) throw error;
      throw createProblemError("invalid-input", { field: error.field, hint: error.message });
    }

    const exchange = new UpstreamExchange(api, secretHeaders, this.maxResponseBytes, target, upstream.fetch);
    const throwError = (error: unknown): Promise<never> => throwUpstreamError(error, exchange, route, context);
    // No retries, even for idempotent methods: the caller decides whether to retry.
    const options = { ...upstream, headers, timeoutMs, retries: 0, redirects: "same-origin" as const };
    // All callers share one upstream account, so a caller-chosen key could replay another caller's response.
    const key = idempotencyKey === undefined ? crypto.randomUUID() : formatDigestAsUuid(idempotencyKey);
    const callHeaders = {
      "idempotency-key": route.effect === "read" ? undefined : key,
      ...(traceparent && { traceparent }),
    };
    const call = { group, name, input, signal, headers: callHeaders };
    const { result, provenance } = await createRestTransport(api, { ...options, fetch: exchange.fetch })
      .call(call, route)
      .catch(throwError);
    context.setSource(provenance.server);
    if (route.itemFormat === undefined) return exchange.toCallerValue(result);
    const items = readItems(result as ItemStream<unknown>, route, throwError);
    if (isStream) return items;
    const allItems: unknown[] = [];
    for await (const item of items) allItems.push(item);
    return exchange.toCallerValue(allItems);
  }
}

/** Yields each JSON line, or the data of each event. Events whose types differ keep their names. */
async function* readItems(
  stream: ItemStream<unknown>,
  { itemFormat, rest }: GatewayRoute,
  throwError: (error: unknown) => Promise<never>,
): AsyncGenerator<unknown> {
  try {
    for await (const item of stream) {
      const { event, data } = Object(item) as ServerSentEvent<unknown>;
      yield itemFormat === "jsonLines" ? item : rest.events ? { event, data } : data;
    }
  } catch (error) {
    await throwError(error);
  }
}

/** Some APIs accept only a UUID as an idempotency key, and others at most 64 characters. */
function formatDigestAsUuid(digest: string): string {
  return digest.replace(/^sha256-(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-4$3-8$4-$5");
}
