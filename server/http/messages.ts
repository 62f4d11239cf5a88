import type { JwsSigner } from "../keys/signer.js";

/** An HTTP request as a platform adapter provides it. It is much cheaper to create than a web `Request`. */
export interface IncomingRequest {
  readonly method: string;
  /** The path as the client sent it, including any prefix under which the handler is mounted. */
  readonly path: string;
  /** The query string, without the `?`. */
  readonly query: string;
  /** Returns the header with the lower-case `name`. Repeated headers are joined by commas. */
  header(name: string): string | undefined;
  /** The address of the connection's peer, if the platform provides it. */
  readonly remoteAddress?: string | undefined;
  /** Creates a web `Request` with all the headers and no body, for `authenticate` and `context`. */
  toRequest?(): Request;
  /** Reads the body. Resolves with undefined as soon as it exceeds `maxBytes`. */
  readBody(maxBytes: number): Promise<Uint8Array | undefined>;
  /** Yields the body as it arrives. Leaving it early keeps the connection open, so that an error can be sent. */
  streamBody(): AsyncIterable<Uint8Array>;
  /** Calls `listener` if the client disconnects before the response is complete. */
  onDisconnect(listener: () => void): void;
  /** Verifies a compact JWS with a `CryptoKey`, faster than WebCrypto. Returns undefined for other algorithms. */
  verifySignature?(jws: string, key: object, algorithm: string): Promise<boolean> | undefined;
  /** Signs a receipt, faster than WebCrypto. */
  readonly signJws?: JwsSigner;
}

/** An HTTP response as a platform adapter receives it. */
export interface OutgoingResponse {
  readonly status: number;
  readonly headers: Record<string, string>;
  /** `Set-Cookie` values, for a response with several: they cannot be joined in `headers`. */
  readonly cookies?: readonly string[] | undefined;
  readonly body?: string | Uint8Array | undefined;
  /** A streamed body, instead of `body`. `chunks` ends shortly after `close` is called. If it rejects, the connection is closed. */
  readonly stream?: { readonly chunks: AsyncGenerator<string | Uint8Array>; close(): void } | undefined;
}
