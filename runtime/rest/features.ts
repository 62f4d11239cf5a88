import type { AbortScope } from "../client/abort-scope.js";
import type { ItemStream } from "../client/item-stream.js";
import type { PathEncoding, ResponseFormat, RestApi, RestInfo } from "../client/rest-table.js";
import type { Call, OperationInfo, TransportResponse } from "../client/transport.js";
import type { DryRunAnswer } from "../protocol/messages.js";
import type { JsonPath } from "../validation/json.js";
import type { BodyEncoder } from "./body.js";
import type { RestCallOptions, RestOptions } from "./options.js";
import type { OutgoingRequest } from "./redirects.js";
import type { InputReader, PreparedRequest } from "./request.js";

/**
 * The optional parts of the REST runtime. The core imports none of them: a generated function lists those that its
 * operation needs, so that a bundler drops the others, and `createRestTransport` has them all. Without any, the core
 * sends scalar parameters and reads JSON.
 */
export interface RestFeatures {
  /** Replaces `sendRestCall`, to encode the files of the input first. */
  readonly sendCall?: (context: CallContext) => Promise<TransportResponse>;
  /** Replaces `sendWithRetries`, to add an idempotency key or follow a task. */
  readonly sendRequest?: (exchange: Exchange, prepare: () => PreparedRequest) => Promise<Response>;
  readonly sendDryRun?: (context: CallContext) => Promise<DryRunAnswer>;
  /** Replaces `resolveMainUrl`, for variables and the servers of single operations. */
  readonly resolveUrl?: (api: RestApi, options: RestOptions, rest: RestInfo) => URL;
  /** Replaces `preparePlainRequest`, and applies the next three features. */
  readonly prepareRequest?: (input: unknown, rest: RestInfo, features: RestFeatures) => PreparedRequest;
  /** Serializes and escapes a path parameter that is not a plain scalar. */
  readonly serializePathValue?: (value: unknown, path: JsonPath, wireName: string, encoding: PathEncoding) => string;
  /** Each adds parameters or a body to the request, in this order. */
  readonly encoders?: readonly InputEncoder[];
  readonly encodeBody?: BodyEncoder;
  /** Each changes the request before every attempt, in this order. The call's `headers` still override them. */
  readonly decorators?: readonly RequestDecorator[];
  /** These replace `readPlainResult` and `readPlainError`, and apply the next two features. */
  readonly readResult?: (exchange: Exchange, response: Response) => Promise<unknown>;
  readonly readError?: (exchange: Exchange, response: Response) => Promise<Error>;
  /** Replaces `Response.text`, for a body that may be binary or have a `charset`. */
  readonly readBody?: (response: Response, format: ResponseFormat) => Promise<string | Blob>;
  /** Returns the items of `response`, or undefined if `format` is not a stream. */
  readonly readStream?: (
    exchange: Exchange,
    response: Response,
    format: ResponseFormat,
  ) => ItemStream<unknown> | undefined;
}

/** Adds the part of the input that it consumes to `request`. */
export type InputEncoder = (
  request: PreparedRequest,
  input: InputReader,
  rest: RestInfo,
  features: RestFeatures,
) => void;

export type RequestDecorator = (
  request: OutgoingRequest,
  exchange: Exchange,
  prepared: PreparedRequest,
) => void | Promise<void>;

/** One call of a REST operation. */
export interface CallContext {
  readonly api: RestApi;
  readonly options: RestOptions;
  readonly call: Call & RestCallOptions;
  readonly info: OperationInfo & { readonly rest: RestInfo };
  readonly features: RestFeatures;
}

/** A call that has started. */
export interface Exchange extends CallContext {
  /** The capability id. */
  readonly id: string;
  readonly base: URL;
  readonly scope: AbortScope;
  /** When the call times out, in milliseconds since 1970. */
  readonly deadline: number;
}
