import type { RestInfo } from "../client/rest-table.js";
import type { HttpContract, Schema } from "../contract.js";

/** A contract with the route table that the option `rest` requires. */
export interface RoutedContract extends HttpContract {
  readonly rest?: RestContract | undefined;
}

/** The generated route table of the REST binding. */
export interface RestContract {
  /** The path of the first server URL, without a trailing slash. */
  readonly basePath: string;
  /** The query parameters that carry an API key. They are never part of an input. */
  readonly credentialParameters?: readonly string[];
  readonly routes: readonly RestRoute[];
}

/** One capability's route. The request mapping is the one that generated clients encode with. */
export interface RestRoute
  extends Pick<RestInfo, "route" | "path" | "query" | "querystring" | "header" | "cookie" | "body" | "others"> {
  readonly group: string;
  readonly name: string;
  /** The path of the operation's own server URL, if it differs from the API's. The route is served under both. */
  readonly basePath?: string;
  /** The media types of the request body, if `body.type` is not the only one. */
  readonly consumes?: readonly string[];
  /** The media types of a `Stream<T>`, if it has several. */
  readonly produces?: readonly string[];
  /** By status key, such as `200`, `4XX` or `default`. Defaults to a JSON body with status 200. */
  readonly successes?: readonly RestResponseInfo[];
  /** Only the declared errors whose body is not `application/json`. */
  readonly errors?: readonly RestResponseInfo[];
  readonly deprecated?: true | string;
  readonly sunset?: string;
}

/** How to encode the body of one declared response. */
export interface RestResponseInfo {
  readonly status: string;
  /** `bytes` decodes base64. `text` sends a string as it is, and other values as JSON. Defaults to `json`. */
  readonly as?: "json" | "text" | "bytes" | "events" | "jsonEvents" | "jsonLines" | "nothing";
  /** Defaults to `application/json`. */
  readonly type?: string;
  /** For a sequential media type: whether the value is an array of items, and whether each has the fields of an event. */
  readonly isList?: boolean;
  readonly isEnvelope?: boolean;
  /** Present if the successes differ in type, so that the result selects the status. */
  readonly schema?: Schema;
}
