import { importJWK } from "jose";
import * as oauth from "oauth4webapi";
import { assertSecureEndpoint, getOAuthErrorCode } from "../../runtime/sign-in/issuer.js";
import type { ClientKey } from "../../runtime/sign-in/options.js";
import { readLimitedStream } from "../streams.js";
import type { StepUpOptions } from "./options.js";

const TIMEOUT_MS = 10_000;
const MAX_RESPONSE_BYTES = 256 * 1024;
const METADATA_TTL_MS = 5 * 60_000;
/** A failed discovery is cached briefly too, because unauthenticated page requests trigger it. */
const FAILURE_TTL_MS = 1000;
const CLOCK_SKEW_MS = 30_000;

/** The parameters that make an issuer authenticate the user again, and report `auth_time`. */
export const REAUTHENTICATION_PARAMETERS = { prompt: "login", max_age: "0" } as const;

/** The secrets of an authorization request, and its start time. It is stored as JSON. */
export interface AuthorizationRequestState {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
  readonly began: number;
}

/** The arguments that each oauth4webapi request takes. */
export interface IssuerConnection {
  readonly server: oauth.AuthorizationServer;
  readonly client: oauth.Client;
  readonly authentication: oauth.ClientAuth;
  readonly http: oauth.TokenEndpointRequestOptions & oauth.UserInfoRequestOptions;
}

/** This server as an OpenID Connect client of its issuer. */
export class RelyingParty {
  private cachedDiscovery: Promise<[oauth.AuthorizationServer, oauth.DPoPHandle]> | undefined;
  private cacheExpiry = 0;

  constructor(
    private readonly issuer: string,
    private readonly options: Pick<StepUpOptions, "clientId" | "clientSecret" | "privateKey">,
    private readonly send: typeof fetch,
  ) {}

  /** Returns the request arguments, with the issuer's metadata from the cache or from discovery. */
  async connect(signal?: AbortSignal): Promise<IssuerConnection> {
    if (this.cachedDiscovery === undefined || Date.now() > this.cacheExpiry) {
      this.cacheExpiry = Date.now() + METADATA_TTL_MS;
      this.cachedDiscovery = this.discover();
      this.cachedDiscovery.catch(() => {
        this.cacheExpiry = Date.now() + FAILURE_TTL_MS;
      });
    }
    const [server, DPoP] = await this.cachedDiscovery;
    const client = { client_id: this.options.clientId };
    return {
      server,
      client,
      authentication: await this.getClientAuthentication(),
      http: { ...this.createHttpOptions(signal), DPoP },
    };
  }

  /** Starts the authorization code flow with PKCE. Returns the URL to redirect to, and the state for `redeemCode`. */
  async startAuthorization(
    redirectUri: string,
    additionalParameters: Readonly<Record<string, string>>,
  ): Promise<{ url: string; request: AuthorizationRequestState }> {
    const [state, nonce] = [oauth.generateRandomState(), oauth.generateRandomNonce()];
    const verifier = oauth.generateRandomCodeVerifier();
    const { server, client } = await this.connect();
    const url = new URL(String(server.authorization_endpoint));
    assertSecureEndpoint(url.href, this.issuer);
    const parameters = {
      response_type: "code",
      client_id: client.client_id,
      redirect_uri: redirectUri,
      state,
      nonce,
      code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
      ...additionalParameters,
    };
    for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
    return { url: url.href, request: { state, nonce, verifier, began: Date.now() } };
  }

  /** Validates the callback's `query`, and redeems its code. Returns the tokens and the ID token's claims. */
  async redeemCode(
    redirectUri: string,
    query: URLSearchParams,
    { state, nonce, verifier }: AuthorizationRequestState,
  ): Promise<{ tokens: oauth.TokenEndpointResponse; claims: oauth.IDToken }> {
    const { server, client, authentication: auth, http } = await this.connect();
    const code = oauth.validateAuthResponse(server, client, query, state);
    const tokens = await retryOnNonceError(async () => {
      const response = oauth.authorizationCodeGrantRequest(server, client, auth, code, redirectUri, verifier, http);
      return oauth.processAuthorizationCodeResponse(server, client, await response, { expectedNonce: nonce });
    });
    return { tokens, claims: oauth.getValidatedIdTokenClaims(tokens) as oauth.IDToken };
  }

  /** Returns the UserInfo claims of `subject`, or undefined if the issuer has no such endpoint. */
  async fetchUserInfo(
    tokens: oauth.TokenEndpointResponse,
    subject: string,
  ): Promise<oauth.UserInfoResponse | undefined> {
    const { server, client, http } = await this.connect();
    if (server.userinfo_endpoint === undefined) return undefined;
    const { DPoP: _handle, ...bearerOptions } = http;
    const options = tokens.token_type === "dpop" ? http : bearerOptions;
    return retryOnNonceError(async () => {
      const response = await oauth.userInfoRequest(server, client, tokens.access_token, options);
      return oauth.processUserInfoResponse(server, client, subject, response);
    });
  }

  /** Creates an error that is safe to log. oauth4webapi's errors contain whole responses, including tokens. */
  createError(operation: string, error: unknown): Error {
    // oauth4webapi does not read the body of a response that has a `WWW-Authenticate` challenge.
    const challenge = error instanceof oauth.WWWAuthenticateChallengeError ? error.cause[0] : undefined;
    const { message, error_description: description = challenge?.parameters.error_description } = Object(error);
    const challengeCode = challenge?.parameters.error ?? (challenge?.scheme === "basic" ? "invalid_client" : undefined);
    const code = getOAuthErrorCode(error) ?? challengeCode;
    const reason = [code ?? message, description].filter(Boolean).join(": ");
    const hint =
      code === "invalid_client" ? `. Check the client id "${this.options.clientId}" and its secret or key.` : "";
    return new Error(`${operation} at ${this.issuer} failed: ${reason}${hint}`);
  }

  /**
   * Fetches the metadata and generates a DPoP key, which some issuers require. The tokens are never used for requests,
   * so the key is ephemeral.
   */
  private async discover(): Promise<[oauth.AuthorizationServer, oauth.DPoPHandle]> {
    const url = new URL(this.issuer);
    const server = await oauth.processDiscoveryResponse(
      url,
      await oauth.discoveryRequest(url, this.createHttpOptions()),
    );
    return [server, oauth.DPoP({}, await oauth.generateKeyPair("ES256"))];
  }

  private async getClientAuthentication(): Promise<oauth.ClientAuth> {
    const { privateKey, clientSecret } = this.options;
    if (privateKey) return oauth.PrivateKeyJwt(await importClientKey(privateKey));
    if (!clientSecret) return oauth.None();
    const secret = typeof clientSecret === "string" ? clientSecret : clientSecret();
    // `oauth.ClientSecretBasic` also escapes `-`, `_` and `.`, which fails at an issuer that does not decode them.
    return (_server, { client_id: id }, _body, headers) =>
      headers.set("authorization", `Basic ${btoa([id, secret].map(encodeURIComponent).join(":"))}`);
  }

  private createHttpOptions(signal?: AbortSignal): oauth.DiscoveryRequestOptions & oauth.TokenEndpointRequestOptions {
    const { issuer, send } = this;
    return {
      [oauth.allowInsecureRequests]: issuer.startsWith("http:"),
      async [oauth.customFetch](target: string, init: object): Promise<Response> {
        assertSecureEndpoint(target, issuer);
        const timeout = AbortSignal.timeout(TIMEOUT_MS);
        const response = await send(target, {
          ...init,
          signal: AbortSignal.any(signal ? [signal, timeout] : [timeout]),
        });
        const bytes = await readLimitedStream(response.body, MAX_RESPONSE_BYTES);
        if (bytes !== undefined) return new Response(bytes.length > 0 ? (bytes as BodyInit) : null, response);
        await response.body?.cancel();
        throw new Error(`the response is over ${MAX_RESPONSE_BYTES} bytes`);
      },
    };
  }
}

/** Returns `auth_time` in epoch milliseconds, or undefined unless the user authenticated after the request began. */
export function findFreshAuthTime(claims: oauth.IDToken, { began }: AuthorizationRequestState): number | undefined {
  const authTime = Math.min((claims.auth_time ?? 0) * 1000, Date.now());
  return authTime >= began - CLOCK_SKEW_MS ? authTime : undefined;
}

/** Repeats the request once if the issuer rejects the DPoP proof in order to supply a nonce. */
export function retryOnNonceError<Result>(sendRequest: () => Promise<Result>): Promise<Result> {
  return sendRequest().catch((error) => (oauth.isDPoPNonceError(error) ? sendRequest() : Promise.reject(error)));
}

async function importClientKey(key: ClientKey): Promise<oauth.PrivateKey> {
  if ("key" in key) return key;
  const algorithm = key.alg ?? key.crv?.replace("P-521", "ES512").replace("P-", "ES") ?? "RS256";
  return { key: (await importJWK(key, algorithm)) as CryptoKey, ...(key.kid && { kid: key.kid }) };
}
