import type { Difference, PublishedGroup } from "../protocol/discovery.js";
import type { TextStorage } from "./storage.js";
import type { CryptoKeyPair } from "./web-crypto.js";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** The identity of a server, and the issuer of its access tokens. */
export interface Identity {
  readonly publisher: string;
  /** The `kid` that signs its manifest. */
  readonly key: string;
  readonly base: string;
  readonly issuer: string;
  /** The audience of its tokens. */
  readonly resource: string;
}

/** Describes the access token that a request needs. */
export interface TokenRequirements {
  readonly issuer: string;
  readonly resource: string;
  readonly scopes: readonly string[];
  /** A token that the server has just rejected, and that must not be returned again. */
  readonly refused?: string | undefined;
}

/** A DPoP-bound access token. */
export interface BoundToken {
  readonly token: string;
  /** The P-256 or Ed25519 keys that it is bound to. */
  readonly keys: CryptoKeyPair;
}

/** Returns an access token. It is called before each request, so it should cache. */
export type Credentials = (auth: TokenRequirements) => BoundToken | Promise<BoundToken>;

/** Compares two versions of a group. `before` is undefined if the group was added, and `after` if it was removed. */
export type GroupComparator = (
  before: PublishedGroup | undefined,
  after: PublishedGroup | undefined,
) => readonly Difference[];

/** A change to a pinned server that needs consent. Its sentences quote the server's untrusted text. */
export interface PinChange {
  /** The digest of exactly what would be accepted. */
  readonly digest: string;
  readonly differences: readonly Difference[];
}

/** The options of `remoteTransport`. */
export interface RemoteOptions {
  /** Any URL on the server's origin. Where several versions share the origin, the base of one selects it. */
  readonly url: string;
  readonly credentials: Credentials;
  /** The expected identity of the server. Omitted properties are pinned on first use. */
  readonly identity?: Partial<Identity> | undefined;
  /** Persists pins and documents. By default they are kept in memory. */
  readonly storage?: TextStorage | undefined;
  /** Compares versions of a group. Without it, a change is reported only as a different digest. */
  readonly judge?: GroupComparator | undefined;
  /** The documents that the client was generated from, which `judge` compares with the server's. */
  readonly generatedFrom?: readonly { readonly document: string; readonly docs: string }[] | undefined;
  /** Accepts a change without calling `consent` if `judge` reports nothing breaking or sensitive. */
  readonly acceptCompatible?: boolean | undefined;
  /** Asks the user to accept a change. Without it, a change fails the call as `consent-required`. */
  readonly consent?: ((change: PinChange) => boolean | Promise<boolean>) | undefined;
  /** Called when a server is pinned for the first time, with the digest of its manifest. */
  readonly onFirstUse?: ((identity: Identity, digest: string) => void) | undefined;
  /** Returns the current span's `traceparent`. By default each call starts a new trace. */
  readonly traceparent?: (() => string | undefined) | undefined;
  /** The maximum number of retries after a transient failure. Defaults to 2. */
  readonly retries?: number | undefined;
  /** The timeout of each attempt. Defaults to the server's handler timeout plus ten seconds. */
  readonly timeoutMs?: number | undefined;
  /** 128 MiB by default. */
  readonly maxResponseBytes?: number | undefined;
  readonly fetch?: Fetch | undefined;
  /** Milliseconds since 1970, like `Date.now`. */
  readonly now?: (() => number) | undefined;
}
