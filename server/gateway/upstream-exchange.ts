import { readAsBase64 } from "../../runtime/client/base64.js";
import { assertExactNumbers } from "../../runtime/client/errors.js";
import type { RestApi } from "../../runtime/client/rest-table.js";
import { BowlineError } from "../../runtime/protocol/error.js";
import { createProblem, toServerProblem } from "../../runtime/protocol/problems.js";
import { RestError } from "../../runtime/rest/operation.js";
import type { RestOptions } from "../../runtime/rest/options.js";
import type { Context } from "../dispatch/handler.js";
import { ProblemError } from "../dispatch/problem-error.js";
import type { GatewayRoute } from "./gateway.js";
import { createRecordStream } from "./record-stream.js";
import { containsSecret, findRequestSecrets } from "./secrets.js";

/** Error codes which guarantee that the request did not reach the upstream. */
const CONNECT_ERROR_CODES = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];
/** A line of an event stream other than its data, such as a comment or an id. */
const EVENT_METADATA_LINE = /(?<![^\r\n])(?!data:)[^\r\n]+/g;

/** Sends the HTTP requests of one forwarded call, and records what is needed to classify its result. */
export class UpstreamExchange {
  /** Whether a request may have reached the upstream. */
  mayHaveArrived = false;
  /** Whether the upstream answered the first request with 429, and so did not process it. */
  private wasRateLimited = false;
  wasTooLarge = false;
  /** Whether the last response body contains a credential of the request. */
  hasEchoedSecret = false;
  /** Why a stream was ended before an item that the caller must not get. */
  streamError: ProblemError | undefined;
  /** The JSON in the last response body, or in the last record of a stream. */
  private responseText = "";

  constructor(
    private readonly api: RestApi,
    private readonly secretHeaders: readonly string[],
    readonly maxBytes: number,
    private readonly target: { readonly route: GatewayRoute; readonly isStream: boolean },
    private readonly send: NonNullable<RestOptions["fetch"]> = (url, init) => fetch(url, init),
  ) {}

  /** A `fetch` that buffers the response, or each record of a stream, to enforce `maxBytes` and to scan it for credentials. */
  readonly fetch = async (url: string, init: RequestInit): Promise<Response> => {
    const isRedirected = this.mayHaveArrived;
    this.mayHaveArrived = true;
    const response = await this.send(url, init).catch((error: { cause?: { code?: string } }) => {
      if (CONNECT_ERROR_CODES.includes(error?.cause?.code ?? "")) this.mayHaveArrived = isRedirected;
      throw error;
    });
    this.wasRateLimited = !isRedirected && response.status === 429;
    const secrets = findRequestSecrets(new URL(url), new Headers(init.headers), this.api, this.secretHeaders);
    const itemFormat = response.ok ? this.target.route.itemFormat : undefined;
    const scanText = (text: string): void => {
      this.hasEchoedSecret = containsSecret(text, secrets);
      if (itemFormat === "events") this.responseText = "";
      else this.responseText = itemFormat === "jsonEvents" ? text.replace(EVENT_METADATA_LINE, "") : text;
    };
    if (this.target.isStream && response.ok && response.body !== null) {
      const assertRecord = (text: string): void => {
        scanText(text);
        this.streamError = this.findWithheldError(true);
        if (this.streamError !== undefined) throw this.streamError;
      };
      const records = createRecordStream(response.body, itemFormat === "jsonLines", this.assertSize, assertRecord);
      return new Response(records, response);
    }
    const body = await new Response(response.body?.pipeThrough(this.createSizeLimiter())).arrayBuffer();
    scanText(new TextDecoder().decode(body));
    return new Response(body.byteLength === 0 ? null : body, response);
  };

  /** Whether it is certain that the call changed nothing upstream. */
  get hadNoEffect(): boolean {
    return !this.mayHaveArrived || this.wasRateLimited;
  }

  /** Converts the parsed response to JSON for the caller. Throws if it contains a credential or an inexact number. */
  async toCallerValue(value: unknown): Promise<unknown> {
    const isParsed = value !== null && value !== undefined && typeof value !== "string" && !(value instanceof Blob);
    const error = this.findWithheldError(isParsed);
    if (error !== undefined) throw error;
    return value instanceof Blob ? readAsBase64(value) : value;
  }

  private findWithheldError(isJson: boolean): ProblemError | undefined {
    if (this.hasEchoedSecret) return createWithheldError("contains the gateway's own credential");
    try {
      if (isJson) assertExactNumbers(this.responseText);
      return undefined;
    } catch {
      return createWithheldError("contains a number that a double cannot represent exactly");
    }
  }

  private readonly assertSize = (byteCount: number): void => {
    this.wasTooLarge = byteCount > this.maxBytes;
    if (this.wasTooLarge) throw new Error(`The response is over ${this.maxBytes} bytes.`);
  };

  private createSizeLimiter(): TransformStream<Uint8Array, Uint8Array> {
    let size = 0;
    return new TransformStream({
      transform: (chunk, controller): void => {
        size += chunk.length;
        this.assertSize(size);
        controller.enqueue(chunk);
      },
    });
  }
}

function createWithheldError(reason: string): ProblemError {
  const cause = new UpstreamError(`The upstream's response ${reason}, and was withheld.`);
  return new ProblemError(createProblem("invalid-output"), { cause });
}

/** These statuses concern the gateway's credential, so they are never passed on to the caller. */
const AUTHENTICATION_STATUSES = [401, 407];
/** After these statuses it is unknown whether the call had its effect. */
const UNKNOWN_OUTCOME_STATUSES = [408, 502, 503, 504];

type ProblemCode = Parameters<typeof createProblem>[0];

/**
 * Rethrows a failed upstream call. A declared error reaches the caller; any other becomes a generic problem whose
 * `cause` is reported to the operator.
 */
export async function throwUpstreamError(
  error: unknown,
  exchange: UpstreamExchange,
  route: GatewayRoute,
  context: Context,
): Promise<never> {
  if (exchange.streamError !== undefined) throw exchange.streamError;
  if (!(error instanceof BowlineError)) throw error;
  const { code, status = 0, data, problem } = error as BowlineError;
  const isLocalProblem = !(error instanceof RestError) && (code === "cancelled" || code === "invalid-input");
  if (isLocalProblem) throw new ProblemError(toServerProblem(problem));
  if (
    code === "declared-error" &&
    status >= 400 &&
    !AUTHENTICATION_STATUSES.includes(status) &&
    !exchange.hasEchoedSecret
  ) {
    const throwDeclaredError = context.error as Context<{ default: unknown }>["error"];
    throwDeclaredError(status, await exchange.toCallerValue(data), { noEffect: exchange.hadNoEffect });
  }
  const [outcome, reason] = classifyFailure(error, exchange, route);
  const hint =
    outcome === "outcome-unknown" ? "The call may have had its effect. Check before you call again." : undefined;
  throw new ProblemError(createProblem(outcome, hint === undefined ? {} : { hint }), {
    cause: new UpstreamError(`The upstream ${reason.replace(/\.$/, "")}.`),
    noEffect: exchange.hadNoEffect,
  });
}

/** An upstream failure. Its message never includes the response body, which may contain credentials or user data. */
export class UpstreamError extends Error {
  override readonly name = "UpstreamError";
}

/** Returns the problem code for the caller, and a reason that completes "The upstream ...". */
function classifyFailure(
  error: BowlineError,
  exchange: UpstreamExchange,
  { effect, idempotent }: GatewayRoute,
): [ProblemCode, reason: string] {
  const { code, status = 0, problem } = error;
  const interruptedCode =
    effect === "read" || idempotent || !exchange.mayHaveArrived ? "unavailable" : "outcome-unknown";
  if (exchange.wasTooLarge) return ["invalid-output", `responded with more than ${exchange.maxBytes} bytes`];
  if (code === "invalid-output")
    return ["invalid-output", `sent a response that cannot be parsed: ${problem.bowline.hint}`];
  if (code === "bad-redirect") return ["internal", `sent a redirect that is not followed: ${problem.bowline.hint}`];
  if (!(error instanceof RestError)) return [interruptedCode, `did not respond: ${problem.bowline.hint}`];

  const reason = `responded ${status}`;
  if (AUTHENTICATION_STATUSES.includes(status))
    return ["internal", `${reason}, so it does not accept the gateway's credential`];
  if (exchange.hasEchoedSecret) return ["internal", `${reason} with the gateway's own credential, which was withheld`];
  const outcome =
    status === 429 ? "rate-limited" : UNKNOWN_OUTCOME_STATUSES.includes(status) ? interruptedCode : "internal";
  return [outcome, `${reason}, which is not declared with such a body`];
}
