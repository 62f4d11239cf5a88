import type { Fetch, TokenRequirements } from "../remote/options.js";
import type { TextStorage } from "../remote/storage.js";
import type { CryptoKey, JsonWebKey } from "../remote/web-crypto.js";

/** A private JWK with its `kid`, or a key that cannot be exported. */
export type ClientKey = (JsonWebKey & { readonly kid?: string }) | { readonly key: CryptoKey; readonly kid?: string };

export interface SignInOptions {
  /** An id that the issuer has registered, or the HTTPS URL of a client metadata document. */
  readonly clientId: string;
  /** Authenticates the client with `private_key_jwt`. */
  readonly privateKey?: ClientKey | undefined;
  /** Sent as the `audience` parameter, for an issuer that does not read `resource`, such as Auth0. */
  readonly audience?: string | undefined;
  readonly fetch?: Fetch | undefined;
  /** Milliseconds since 1970, like `Date.now`. */
  readonly now?: (() => number) | undefined;
}

export interface MachineSignInOptions extends SignInOptions {
  readonly privateKey: ClientKey;
}

export interface UserSignInOptions extends SignInOptions {
  readonly redirect: Redirect;
  /**
   * Scopes to request at the first sign-in, so that the user is not redirected again for each. A function is called
   * before each redirect.
   */
  readonly scopes?: readonly string[] | ((requirements: TokenRequirements) => Promise<readonly string[]>) | undefined;
  /** The RFC 8693 `actor_token` that names the agent. Without it the issuer names one. */
  readonly actor?: (() => ActorToken | Promise<ActorToken>) | undefined;
  /**
   * Whether to use token exchange. Without it the user's own token is sent, which must have `act`. Default: yes, unless
   * the issuer does not offer it to this client and there is no `actor`.
   */
  readonly exchange?: boolean | undefined;
  /** Persists the tokens and their private key. By default both stay in memory, and the key is not extractable. */
  readonly storage?: TextStorage | undefined;
}

export interface ActorToken {
  readonly token: string;
  /** By default `urn:ietf:params:oauth:token-type:access_token`. */
  readonly type?: string;
}

/** The state of one authorization request. A page stores it as JSON during the redirect. */
export interface AuthorizationAttempt {
  /** Identifies the issuer, resource and client. */
  readonly session: string;
  /** The authorization URL to open. */
  readonly url: string;
  readonly redirectUri: string;
  readonly state: string;
  readonly verifier: string;
  readonly scopes: readonly string[];
}

export interface AuthorizationCallback {
  readonly attempt: AuthorizationAttempt;
  /** The callback URL that the issuer redirected to, with its query. */
  readonly url: string;
}

/** Sends the user to the issuer's authorization page, and receives the callback. */
export interface Redirect {
  /** Calls `start` with the redirect URI, opens the URL that it returns, and resolves to the callback. */
  authorize(start: (redirectUri: string) => Promise<AuthorizationAttempt>): Promise<AuthorizationCallback>;
  /** Returns the callback that loaded this page, if it belongs to `session`. Each is returned only once. */
  takeCallback?(session: string): AuthorizationCallback | undefined;
}
