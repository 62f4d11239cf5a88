import type { CallOptions } from "../client/transport.js";

/** A value, or a function that is called before each request to obtain it. */
export type Provided<Value> = Value | undefined | (() => Value | undefined | Promise<Value | undefined>);

/** Credentials for HTTP Basic authentication. */
export interface BasicCredentials {
  readonly username: string;
  readonly password?: string | undefined;
}

export type CredentialsByScheme = { readonly [scheme: string]: Provided<string | BasicCredentials> };

/** Undefined removes a header. */
export type HeaderValues = { readonly [name: string]: string | undefined };

/** The options of `fetch` that the client does not set itself, such as `credentials`, `cache` or Node's `dispatcher`. */
export type FetchOptions = Omit<RequestInit, "method" | "headers" | "body" | "signal" | "redirect"> & {
  readonly [name: string]: unknown;
};

/** One attempt of a call, as an interceptor sees it. */
export interface RestRequest {
  /** The operation that is called, such as `{ id: "repos.get", route: "GET /repos/{owner}/{repo}" }`. */
  readonly operation: { readonly id: string; readonly route: string };
  url: string;
  method: string;
  readonly headers: Headers;
  /** Never a stream, so it can be sent again after a failure or a redirect. */
  body: string | Blob | null;
  /** Builds the request anew, with the current values of `auth` and `headers`. */
  rebuild(): Promise<RestRequest>;
}

/**
 * Wraps each attempt of a call. It may change the request, call `next` any number of times, and return any response.
 * @example
 * const log: Interceptor = async (request, next) => {
 *   const response = await next(request);
 *   console.log(request.operation.id, response.status);
 *   return response;
 * };
 */
export type Interceptor = (
  request: RestRequest,
  next: (request: RestRequest) => Promise<Response>,
) => Promise<Response>;

/** The options that a call can override. */
interface OverridableOptions {
  /** The timeout of the whole call including retries; for a stream, until it opens. No timeout by default. */
  readonly timeoutMs?: number | undefined;
  /** The maximum number of retries of a request that is safe to repeat. Defaults to 2. */
  readonly retries?: number | undefined;
  /** Passed to `fetch`. Those of a call are merged over those of the client. */
  readonly fetchOptions?: FetchOptions | undefined;
}

/** The options of a REST client. */
export interface RestOptions<Auth = CredentialsByScheme> extends OverridableOptions {
  /** Replaces the API's base URL, and those of the operations that have their own. */
  readonly baseUrl?: string | undefined;
  /** Replaces individual base URLs. Each key is a URL exactly as the API declares it. */
  readonly servers?: { readonly [declared: string]: string } | undefined;
  /** Values for the `{variables}` in base URLs. */
  readonly variables?: { readonly [name: string]: string } | undefined;
  /** Credentials by security scheme name. Each is sent only to the operations that require it. */
  readonly auth?: Auth | undefined;
  /** Sent with every request. */
  readonly headers?: Provided<HeaderValues | Headers>;
  readonly fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /** The first is the outermost. */
  readonly interceptors?: readonly Interceptor[] | undefined;
  /** No retry is made if `Retry-After` exceeds this. Defaults to 60,000. */
  readonly maxRetryDelayMs?: number | undefined;
  /** By default a redirect to another origin is followed, without credentials or headers. */
  readonly redirects?: "follow" | "same-origin" | undefined;
}

/** The options of one REST call. They override those of the client. */
export interface RestCallOptions extends CallOptions, OverridableOptions {
  /** Overrides any other header of the same name. */
  readonly headers?: HeaderValues | Headers | undefined;
}
