import type { EventStream } from "../client/item-stream.js";
import type { RestMethods } from "../client/operation.js";
import type { Arguments, OperationFunction } from "../client/operation-function.js";
import type { ErrorData, NoErrors } from "../protocol/declared-errors.js";
import { BowlineError } from "../protocol/error.js";
import type { Envelope, Problem } from "../protocol/messages.js";
import type { RestCallOptions } from "./options.js";

/** A REST operation as a standalone function. */
export type RestFunction<Input, Result, Errors = NoErrors, Variants = unknown> = OperationFunction<
  Input,
  Result,
  Errors,
  Variants,
  RestCallOptions
>;

/** A REST operation as a client method. */
export interface RestOperation<Input, Result, Errors = NoErrors> extends RestMethods<Input, Result, RestCallOptions> {
  (...args: Arguments<Input, RestCallOptions>): Promise<Result>;
  /** Makes the same call, and returns the provenance and any receipt with the result. */
  withEnvelope(...args: Arguments<Input, RestCallOptions>): Promise<Envelope<Result>>;
  /** Returns whether `error` is the error that this operation declares for `status`, and narrows its `data`. */
  isError<Status extends number | (keyof Errors & string)>(
    error: unknown,
    status: Status,
  ): error is RestError<ErrorData<Errors, Status>>;
}

/** The `stream` method of an operation that can also respond with a stream. */
export interface Streams<Input, Stream = EventStream<string>> {
  stream(...args: Arguments<Input, RestCallOptions>): Promise<Stream>;
}

/** An unsuccessful or invalid REST response. `data` is its body, and `headers` its headers. */
export class RestError<Data = unknown> extends BowlineError<Data> {
  declare readonly status: number;
  declare readonly headers: Headers;

  constructor(capability: string, problem: Problem<Data>, headers: Headers) {
    super(capability, problem);
    this.headers = headers;
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof BowlineError && "headers" in value;
  }
}
