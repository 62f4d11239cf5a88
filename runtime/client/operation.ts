import type { ErrorData, NoErrors } from "../protocol/declared-errors.js";
import type { BowlineError } from "../protocol/error.js";
import { HEADERS } from "../protocol/http.js";
import type { Envelope } from "../protocol/messages.js";
import {
  type Arguments,
  type CallTarget,
  type Connection,
  defineOperation,
  isError,
  type OperationDefinition,
  type OperationFunction,
  withResponse,
} from "./operation-function.js";
import { sendConverted, sendConvertedDryRun } from "./send-converted.js";
import type { TaskHandle } from "./task-handle.js";
import type { Call, CallOptions, GroupTable, OperationInfo, Transport, TransportResponse } from "./transport.js";

/** A capability as a client method. `Errors` maps statuses to payloads: `{ 404: NotFound; "4XX": ApiError }`. */
export interface Operation<Input, Result, Errors = NoErrors, Options = CallOptions> {
  (...args: Arguments<Input, Options>): Promise<Result>;
  /** Makes the same call, and returns the provenance and the receipt with the result. */
  withEnvelope(...args: Arguments<Input, Options>): Promise<Envelope<Result>>;
  /** Returns whether `error` is the error that this capability declares for `status`, and narrows its `data`. */
  isError<Status extends number | (keyof Errors & string)>(
    error: unknown,
    status: Status,
  ): error is BowlineError<ErrorData<Errors, Status>> & { readonly status: number };
}

/** The `dryRun` method of a capability that declares a dry run. */
export interface DryRuns<Input, WouldDo> {
  /** Returns what the call would do. It has no effect and needs no approval. */
  dryRun(...args: Arguments<Input>): Promise<WouldDo>;
}

/** The methods of an `async` or step-up capability. Aborting `signal` does not cancel a remote task. */
export interface Tasks<Input, Result> {
  /** Makes the same call, and resolves to a handle as soon as the server accepts it. */
  start(...args: Arguments<Input>): Promise<TaskHandle<Result>>;
  /** Returns a handle for the existing task at `url`. */
  resume(url: string, options?: Pick<CallOptions, "signal" | "onUpdate">): Promise<TaskHandle<Result>>;
}

/** An `Operation` that also has `dryRun`. */
export interface OperationWithDryRun<Input, Result, WouldDo, Errors = NoErrors>
  extends Operation<Input, Result, Errors>,
    DryRuns<Input, WouldDo> {}

/** Creates the client method of one capability, with its variants such as `withEnvelope` and `dryRun`. */
function createOperation(
  transport: Transport,
  target: CallTarget,
  info: OperationInfo,
  paginate?: GroupTable["paginate"],
): unknown {
  const operation = defineOperation<OperationDefinition & ((...args: unknown[]) => unknown)>(
    target,
    info,
    sendConverted,
  );
  async function withEnvelope(input?: unknown, options?: CallOptions): Promise<TransportResponse> {
    const response = await operation.send(transport, input, options);
    if (response.http === undefined) return response;
    const { status, headers } = response.http;
    const receipt = headers.get(HEADERS.receipt);
    return { ...response, http: { status, headers }, ...(receipt && { receipt }) };
  }
  function createRestReader(reading: Call["reading"]): (input?: unknown, options?: CallOptions) => Promise<unknown> {
    return async (input, options) => {
      const { result, http } = await withEnvelope(input, { ...options, reading } as CallOptions);
      if (http === undefined) throw new TypeError(`${operation.id}: only the REST transport gives the ${reading}`);
      return result;
    };
  }
  const dryRun = (input: unknown = {}, options?: CallOptions): Promise<unknown> =>
    sendConvertedDryRun(transport, { ...options, ...target, input }, info);
  async function start(input?: unknown, options?: CallOptions, url?: string): Promise<unknown> {
    const { openTaskHandle } = await import("./task-handle.js");
    return openTaskHandle(withEnvelope, info, input, options, url);
  }
  const methods = {
    withEnvelope,
    isError: (error: unknown, status: number): boolean => isError(operation, error, status),
    start,
    resume: (url: string, options?: CallOptions): unknown => start({}, options, `${url}`),
  };
  const restMethods = info.rest && {
    withResponse: (input?: unknown, options?: CallOptions): unknown =>
      withResponse(transport, operation, input, options),
    raw: createRestReader("response"),
    stream: createRestReader("events"),
  };
  const invoke = (input?: unknown, options?: CallOptions): unknown => operation(transport, input, options);
  const paginationMethods = info.pagination && paginate?.(operation as never, transport);
  return Object.assign(invoke, methods, info.dryRun && { dryRun }, restMethods, paginationMethods);
}

/** The methods that only a REST operation has. `Options` is that of a REST call. */
export interface RestMethods<Input, Result, Options> {
  /** Makes the same call, and returns the status and the headers with the result. */
  withResponse(...args: Arguments<Input, Options>): Promise<RestResponse<Result>>;
  /** Makes the same call, and returns the successful `Response` with its body unread. */
  raw(...args: Arguments<Input, Options>): Promise<Response>;
}

/** The result of a REST call, with the response's status and headers. */
export interface RestResponse<Result> {
  readonly result: Result;
  readonly status: number;
  readonly headers: Headers;
}

/**
 * Returns the client method of an operation function, which has variants such as `raw`, `stream` and `dryRun`.
 * @param connection - From `createConnection`.
 * @param operation - A function from functions.ts.
 * @example
 * const response = await bindOperation(connection, reposDownloadTarball).raw({ owner, repo, ref });
 */
export function bindOperation<Input, Result, Errors, Variants, Options>(
  connection: Connection,
  operation: OperationFunction<Input, Result, Errors, Variants, Options>,
): Variants &
  Operation<Input, Result, Errors, Options> &
  ("headers" extends keyof Options ? RestMethods<Input, Result, Options> : unknown) {
  return createOperation(connection, operation.target, operation.info) as never;
}

/**
 * Creates a client with one property per group. The generated `createClient` calls this with its own tables.
 * @param transport - Sends the calls.
 * @param groups - The generated table of each group.
 * @returns The client, typed as the generated interface `Client`.
 * @example
 * const client = createClient<Client>(inProcess(server), [invoicesTable]);
 * await client.invoices.send({ invoiceId: "inv_1" });
 */
export function createClient<Client>(transport: Transport, groups: readonly GroupTable[]): Client {
  return Object.fromEntries(groups.map((group) => [group.name, createGroupClient(transport, group)])) as Client;
}

/**
 * Creates a client for one group, so that a bundler can drop the other groups.
 * @param transport - Sends the calls.
 * @param group - The group's generated table.
 * @returns An object with one method per capability.
 */
export function createGroupClient<Client>(transport: Transport, group: GroupTable): Client {
  const methods = Object.entries(group.operations).map(([name, entry]) => {
    const target = { group: group.name, name, descriptor: group.descriptor };
    return [name, createOperation(transport, target, getOperationInfo(entry), group.paginate)];
  });
  return Object.fromEntries(methods) as Client;
}

function getOperationInfo(entry: GroupTable["operations"][string]): OperationInfo {
  if ("operation" in entry) return { ...entry.operation.info, guides: entry.guides };
  return "info" in entry ? entry.info : entry;
}
