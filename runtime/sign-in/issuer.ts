import { importJWK } from "jose";
import * as oauth from "oauth4webapi";
import { BowlineError } from "../protocol/error.js";
import { isSecureUrl } from "../protocol/http.js";
import { createTrustError, readTextResponse } from "../remote/response.js";
import type { CryptoKey, CryptoKeyPair, JsonWebKey } from "../remote/web-crypto.js";
import type { ClientKey, SignInOptions } from "./options.js";

const TIMEOUT_MS = 30_000;
const MAX_RESPONSE_BYTES = 2 ** 20;
/** Applies if the token response has no `expires_in`. */
const DEFAULT_LIFETIME_SECONDS = 300;
const MAX_EXPIRY_MARGIN_SECONDS = 30;
const ALGORITHMS: Readonly<Record<string, string>> = {
  "P-256": "ES256",
  "P-384": "ES384",
  "P-521": "ES512",
  Ed25519: "Ed25519",
};

/** A token response. It is stored as JSON, so its property names cannot change. */
export interface IssuedToken {
  readonly token: string;
  /** A little before it expires, in milliseconds since 1970. */
  readonly useUntil: number;
  readonly scopes: readonly string[];
  readonly refreshToken?: string | undefined;
}

/** Sends one request to the token endpoint. */
export type TokenRequest = (
  server: oauth.AuthorizationServer,
  client: oauth.Client,
  authentication: oauth.ClientAuth,
  options: oauth.TokenEndpointRequestOptions,
) => Promise<Response>;

/** A connection to an authorization server, for one client and one DPoP key. */
export interface IssuerClient {
  readonly server: oauth.AuthorizationServer;
  readonly client: oauth.Client;
  /** Sends `request`, retrying once for a DPoP nonce. `scopes` are assumed granted if the response lists none. */
  requestToken(scopes: readonly string[], request: TokenRequest): Promise<IssuedToken>;
}

/** Fetches the metadata of `issuer` by RFC 8414 or OpenID discovery. */
export async function discoverIssuer(
  issuer: string,
  keys: CryptoKeyPair,
  options: SignInOptions,
): Promise<IssuerClient> {
  const { clientId, privateKey, fetch: send = fetch, now = Date.now } = options;
  const url = new URL(issuer);
  const http = {
    [oauth.allowInsecureRequests]: url.protocol === "http:",
    async [oauth.customFetch](target: string, init: object): Promise<Response> {
      assertSecureEndpoint(target, issuer);
      const response = await send(target, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
      const { text } = await readTextResponse(response, MAX_RESPONSE_BYTES);
      return new Response(text || null, response);
    },
  };
  const discover = async (algorithm: "oauth2" | "oidc"): Promise<oauth.AuthorizationServer> =>
    oauth.processDiscoveryResponse(url, await oauth.discoveryRequest(url, { ...http, algorithm }));
  const server = await discover("oauth2").catch(() => discover("oidc"));

  const client = { client_id: clientId, [oauth.clockSkew]: Math.round((now() - Date.now()) / 1000) };
  const authentication = privateKey ? oauth.PrivateKeyJwt(await importClientKey(privateKey)) : oauth.None();
  const dpopOptions = { ...http, DPoP: oauth.DPoP(client, keys) };

  async function requestToken(scopes: readonly string[], request: TokenRequest): Promise<IssuedToken> {
    const startedAt = now();
    const sendRequest = async (): Promise<oauth.TokenEndpointResponse> =>
      oauth.processGenericTokenEndpointResponse(
        server,
        client,
        await request(server, client, authentication, dpopOptions),
      );
    const response = await sendRequest().catch((error) =>
      oauth.isDPoPNonceError(error) ? sendRequest() : Promise.reject(error),
    );
    if (response.token_type !== "dpop") throw new Error("it did not bind the token to this client's key with DPoP");
    const seconds = response.expires_in ?? DEFAULT_LIFETIME_SECONDS;
    return {
      token: response.access_token,
      useUntil: startedAt + 1000 * (seconds - Math.min(seconds / 2, MAX_EXPIRY_MARGIN_SECONDS)),
      scopes: response.scope?.split(" ").filter(Boolean) ?? scopes,
      refreshToken: response.refresh_token,
    };
  }
  return { server, client, requestToken };
}

/** Throws unless `endpoint` is HTTPS, or localhost HTTP for an HTTP issuer. A browser opens URLs from the metadata. */
export function assertSecureEndpoint(endpoint: string, issuer: string): void {
  const url = new URL(endpoint);
  if (!isSecureUrl(url) || (url.protocol === "http:" && !issuer.startsWith("http:"))) {
    throw new Error(`its endpoint ${url.protocol}//${url.host} is not HTTPS`);
  }
}

/** Returns the OAuth error code, such as `invalid_grant`, if `error` is an issuer's error response. */
export function getOAuthErrorCode(error: unknown): string | undefined {
  const isOAuthError = error instanceof oauth.ResponseBodyError || error instanceof oauth.AuthorizationResponseError;
  return isOAuthError ? error.error : undefined;
}

/** Converts `error` to `sign-in-failed`. Only messages are copied, since oauth4webapi's errors can contain tokens. */
export function toSignInError(issuer: string, error: unknown): BowlineError {
  if (error instanceof BowlineError) return error;
  const { message, cause, error_description: description } = Object(error);
  const reason = [getOAuthErrorCode(error) ?? message, description ?? (cause instanceof Error && cause.message)];
  return createTrustError(issuer, "sign-in-failed", reason.filter(Boolean).join(": "));
}

async function importClientKey(key: ClientKey): Promise<oauth.PrivateKey> {
  if ("key" in key) return key;
  const algorithm = key.alg ?? ALGORITHMS[key.crv ?? ""] ?? "RS256";
  return { key: (await importJWK(key, algorithm)) as CryptoKey, ...(key.kid && { kid: key.kid }) };
}

const P256 = { name: "ECDSA", namedCurve: "P-256" };

/** Generates a DPoP key pair for ES256, the one algorithm that every DPoP issuer supports. */
export function generateProofKeys(extractable: boolean): Promise<CryptoKeyPair> {
  return crypto.subtle.generateKey(P256, extractable, ["sign", "verify"]);
}

export async function importProofKeys(jwk: JsonWebKey): Promise<CryptoKeyPair> {
  const { kty, crv, x, y } = jwk;
  return {
    privateKey: await crypto.subtle.importKey("jwk", jwk, P256, true, ["sign"]),
    publicKey: await crypto.subtle.importKey("jwk", { kty, crv, x, y } as JsonWebKey, P256, true, ["verify"]),
  };
}
