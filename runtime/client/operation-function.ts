import { type ErrorData, findStatusKey, type NoErrors } from "../protocol/declared-errors.js";
import { BowlineError } from "../protocol/error.js";
import { getCallId, type ResponseHead } from "./errors.js";
import type { Call, CallOptions, OperationInfo, Transport, TransportResponse } from "./transport.js";

/** The arguments of an operation. `input` is optional if it has no required property. */
export type Arguments<Input, Options = CallOptions> =
  Record<never, never> extends Input ? [input?: Input, options?: Options] : [input: Input, options?: Options];

/** The first argument of each function in an SDK's functions.ts. Any `Transport` is one. */
export type Connection = Transport;

/** Identifies a capability in each of its calls. */
export type CallTarget = Pick<Call, "group" | "name" | "descriptor">;

/** Sends `call` over `transport`. */
export type CallSender = (transport: Transport, call: Call, info: OperationInfo) => Promise<TransportResponse>;

/** What every operation function has, whatever its types. */
export interface OperationDefinition {
  /** The capability id, such as `repos.get`. */
  readonly id: string;
  readonly target: CallTarget;
  readonly info: OperationInfo;
  /** Makes the call, and returns the transport's whole response with the decoded result. */
  send(connection: Connection, input?: unknown, options?: CallOptions): Promise<TransportResponse>;
}

/**
 * A capability as a standalone function. `Errors` maps statuses to payloads, and `Variants` has the methods that
 * `bindOperation` adds for it, such as `dryRun`.
 */
export interface OperationFunction<Input, Result, Errors = NoErrors, Variants = unknown, Options = CallOptions>
  extends OperationDefinition {
  (connection: Connection, ...args: Arguments<Input, Options>): Promise<Result>;
  /** Only carries the type arguments. It has no value at run time. */
  readonly "~types"?: { input: Input; result: Result; errors: Errors; variants: Variants; options: Options };
}

/**
 * Creates the function of one capability. Generated files call it by this name.
 * @param sendCall - `sendConverted`, if the capability has values to convert or validate.
 */
export function defineOperation<Operation>(
  target: CallTarget,
  info: OperationInfo,
  sendCall: CallSender = (transport, call) => transport.call(call, info),
): Operation {
  const send: OperationDefinition["send"] = (connection, input = {}, options = {}) =>
    sendCall(connection, { ...options, ...target, input }, info);
  const invoke = (...args: Parameters<typeof send>): Promise<unknown> =>
    send(...args).then(({ result }) => (info.void ? undefined : result));
  return Object.assign(invoke, { id: getCallId(target), target, info, send }) as Operation;
}

/** Returns the key, such as `404` or `4XX`, under which the capability `id` declares `error`. */
export function getDeclaredErrorKey(error: unknown, id: string, info: OperationInfo): string | undefined {
  const isDeclared = error instanceof BowlineError && error.code === "declared-error" && error.capability === id;
  return isDeclared ? findStatusKey(error.status as number, info.errors ?? []) : undefined;
}

/**
 * Returns whether `error` is the error that `operation` declares for `status`, and narrows its `data`.
 * @param operation - The function that was called.
 * @param error - What the call rejected with.
 * @param status - A status such as 404, or a declared key such as `"4XX"` or `"default"`.
 * @example
 * if (isError(reposGet, error, 404)) console.log(error.data.message);
 */
export function isError<Errors, Options, Status extends number | (keyof Errors & string)>(
  operation: Pick<OperationDefinition, "id" | "info"> & { readonly "~types"?: { errors: Errors; options: Options } },
  error: unknown,
  status: Status,
): error is BowlineError<ErrorData<Errors, Status>> &
  ("headers" extends keyof Options ? ResponseHead : { readonly status: number }) {
  const key = getDeclaredErrorKey(error, operation.id, operation.info);
  return key !== undefined && (status === (error as BowlineError).status || status === key);
}

/**
 * Calls `operation`, and returns the response's status and headers with the result. On a transport other than REST
 * they are 200 and none.
 * @param connection - From `createConnection`.
 * @param operation - The function to call.
 * @param args - Its input and options.
 * @example
 * const { result, headers } = await withResponse(connection, reposGet, { owner: "octocat", repo: "hello-world" });
 */
export async function withResponse<Input, Result, Options>(
  connection: Connection,
  operation: OperationDefinition & { readonly "~types"?: { input: Input; result: Result; options: Options } },
  ...args: NoInfer<Arguments<Input, Options>>
): Promise<ResponseHead & { readonly result: Result }> {
  const [input, options] = args as unknown as [unknown, CallOptions];
  const { result, http } = await operation.send(connection, input, options);
  const { status = 200, headers = new Headers() } = http ?? {};
  return { result: (operation.info.void ? undefined : result) as Result, status, headers };
}
