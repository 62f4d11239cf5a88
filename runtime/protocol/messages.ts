/** The response to a successful call. */
export interface Envelope<Result = unknown> {
  /** Null for `void`. */
  readonly result: Result;
  readonly provenance: Provenance;
  /** A JWS over the request and the result. Every call but a plain `read` has one. */
  readonly receipt?: string;
}

export interface Provenance {
  readonly server: string;
  /** The origin of the data, if the handler reported one. */
  readonly source?: string;
}

/** The response to a dry run. `wouldDo` describes the effect that the call would have. */
export interface DryRunAnswer {
  readonly wouldDo: unknown;
  /** Present over HTTP. */
  readonly provenance?: Provenance;
}

/** The response to a search, with the best match first. */
export interface SearchResponse {
  readonly results: readonly { readonly id: string; readonly summary: string }[];
  readonly provenance: Provenance;
}

/** RFC 9457 problem details. */
export interface Problem<Data = unknown> {
  /** `https://bowline.dev/problems/<code>` */
  readonly type: string;
  readonly title: string;
  readonly status: number;
  readonly bowline: ProblemExtensions & { readonly retryable: boolean };
  /** The payload of a declared error. */
  readonly data?: Data;
  /** Present over HTTP. */
  readonly provenance?: Provenance;
}

/** A problem as a client reports it. It has no `status` if no server responded. */
export type ClientProblem<Data = unknown> = Omit<Problem<Data>, "status"> & { readonly status?: number | undefined };

/** The Bowline-specific properties of a problem. */
export interface ProblemExtensions {
  /** A JSON Pointer into the input. */
  readonly field?: string;
  /** A sentence that tells the caller what to do. */
  readonly hint?: string;
  /** For `insufficient-scope`: the scope to ask the user for. */
  readonly scope?: string;
  /** For `invalid-input`: the path of the capability's docs. */
  readonly docs?: string;
  /** For `descriptor-outdated`: the digest of the group's current document. */
  readonly descriptor?: string;
  /** For `unsupported-version`: the protocol versions that the server supports. */
  readonly versions?: readonly string[];
}

export const PROBLEM_BASE = "https://bowline.dev/problems/";
