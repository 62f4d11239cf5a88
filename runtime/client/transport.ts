import type { DryRunAnswer, Envelope } from "../protocol/messages.js";
import type { StreamFormat } from "../protocol/streams.js";
import type { TaskUpdate } from "../protocol/tasks.js";
import type { AsyncMode, Effect } from "../protocol/terms.js";
import type { ConversionSchema } from "./conversion-schema.js";
import type { RestInfo } from "./rest-table.js";

/** The generated metadata of one group. Generated files contain it as data, so its property names cannot change. */
export interface GroupTable {
  readonly name: string;
  /** The digest of the group's descriptor document, which the client pins. */
  readonly descriptor?: string;
  readonly operations: { readonly [name: string]: OperationInfo | FunctionEntry };
  /** `createPaginationMethods`, if an operation has `pagination`. Other clients do not link it. */
  readonly paginate?: (operation: never, transport: Transport) => object;
}

/** How to request the next page of a list. Each path is a list of property names. */
export interface PaginationInfo {
  readonly style: "cursor" | "offset" | "page" | "after" | "link";
  /** The input property that selects the page. Absent for `link`. */
  readonly parameter?: readonly string[];
  /** The array in the result. Absent if the result is that array. */
  readonly items?: readonly string[];
  /** The next cursor or URL in the result. Without it, `link` reads the `Link` header. */
  readonly next?: readonly string[];
  /** For `after`, the id within an item. */
  readonly id?: readonly string[];
  readonly hasMore?: readonly string[];
  readonly total?: readonly string[];
  /** The number of the first page, if it is not 1. */
  readonly firstPage?: number;
}

/** In an SDK, a table refers to the operation's function, with the `guides` that the function omits, if any. */
type FunctionEntry =
  | { readonly info: OperationInfo }
  | { readonly operation: { readonly info: OperationInfo }; readonly guides: NonNullable<OperationInfo["guides"]> };

/** The generated metadata of one capability, which tells a transport how to call it. */
export interface OperationInfo {
  readonly effect: Effect;
  /** Whether repeating the call is safe. A `read` always is, and need not say so. False overrides an HTTP method. */
  readonly idempotent?: boolean;
  /** The header parameter in which a REST operation takes an idempotency key. */
  readonly idempotencyHeader?: string;
  readonly dryRun?: boolean;
  /** The OAuth scopes that the access token needs. */
  readonly scopes?: readonly string[];
  readonly async?: AsyncMode;
  readonly stepUp?: "required";
  /** The keys of its declared errors, such as `["404", "4XX", "default"]`. */
  readonly errors?: readonly string[];
  /** True if it returns `void`: the call then resolves to undefined, not to the envelope's null. */
  readonly void?: boolean;
  /** True if the result of a REST operation may be null, so that a response without a body stands for it. */
  readonly nullable?: boolean;
  /** For a `Stream<T>` output, whether the caller gets each item as an event or, as with JSON lines, bare. */
  readonly stream?: StreamFormat;
  readonly rest?: RestInfo;
  readonly pagination?: PaginationInfo;
  /** The `RestFeatures` that an SDK links for this operation. */
  readonly features?: object;
  /** The MCP tool to call. `structured` is true if the tool declares an output schema. */
  readonly tool?: { readonly name: string; readonly structured?: boolean };
  /** Conversion schemas, keyed by `input`, `result`, `event`, `wouldDo` or the status key of an error. */
  readonly guides?: { readonly [part: string]: ConversionSchema };
  /** In place of output `guides`, the names of the properties whose type is an integer within 2^53. */
  readonly integers?: readonly string[];
  /** Set if the input has a `binary`: its form in JSON. Only a capability with `upload` reads a `data:` URL. */
  readonly sendsBinary?: "base64" | "dataUrl";
  /** Whether the output conversion schemas affect more than numbers, and so apply to every response. */
  readonly converts?: boolean;
  /** Validators, keyed by `result`, `event` or `wouldDo`. Each throws if the value is invalid. */
  readonly checks?: { readonly [part: string]: (value: unknown) => void };
}

/** The options of one call. */
export interface CallOptions {
  /** Aborting rejects the call as `cancelled` and signals its handler. A started effect may still complete. */
  readonly signal?: AbortSignal | undefined;
  /** A retry with the same key and input returns the first outcome. Reads and dry runs ignore it. */
  readonly idempotencyKey?: string | undefined;
  /** A URL that the server calls when the call's task ends, if it offers webhooks. */
  readonly callback?: string | undefined;
  /** Called with a Bowline call's progress, and with the approval that it is waiting for. */
  readonly onUpdate?: ((update: TaskUpdate) => void) | undefined;
}

/** The hooks through which a `TaskHandle` controls a call. */
export interface TaskHooks {
  /** The URL of an existing task to follow instead of making a new call. */
  readonly resume?: string | undefined;
  /** Called when the call becomes a remote task. The transport follows the task once the returned promise resolves. */
  readonly onTask?: ((cancel: () => Promise<void>) => Promise<void>) | undefined;
}

/** One call, as a transport receives it. */
export interface Call extends CallOptions, TaskHooks {
  readonly group: string;
  readonly name: string;
  readonly input: unknown;
  /** The `descriptor` digest from the group's table. */
  readonly descriptor?: string | undefined;
  /** True if the output is `Stream<T>`. The result may then be an `ItemStream` instead of an array. */
  readonly isStream?: true | undefined;
  /** For a REST operation: return its server-sent events, or the `Response` with its body unread. */
  readonly reading?: "events" | "response" | undefined;
  /** For a REST operation: the URL to request in place of its path and query. It must have the API's origin. */
  readonly pageUrl?: string | undefined;
  /** For a REST operation that has links to pages: called with each request, whose credentials are added afterwards. */
  readonly onPageRequest?: ((request: SecretMover) => void) | undefined;
}

export interface SecretMover {
  /** Present if the query has credentials. Removes them from `target`, and adds them again if `isSameOrigin`. */
  moveSecrets?: ((target: URL, isSameOrigin: boolean) => void) | undefined;
}

export interface TransportResponse extends Envelope {
  /** The status and headers of a REST response, and its URL after redirects. A mock of `fetch` may leave that empty. */
  readonly http?: { readonly status: number; readonly headers: Headers; readonly url?: string };
}

/** Sends calls to a server. Both methods reject with a `BowlineError`. */
export interface Transport {
  call(call: Call, operation: OperationInfo): Promise<TransportResponse>;
  dryRun(call: Call, operation: OperationInfo): Promise<DryRunAnswer>;
}

export function isTransport(value: object): value is Transport {
  return typeof (value as Partial<Transport>).call === "function";
}
