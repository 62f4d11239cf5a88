import { genericTokenEndpointRequest, refreshTokenGrantRequest } from "oauth4webapi";
import type { Credentials, TokenRequirements } from "../remote/options.js";
import type { CryptoKeyPair, JsonWebKey } from "../remote/web-crypto.js";
import { finishAuthorization, startAuthorization } from "./authorization.js";
import {
  discoverIssuer,
  generateProofKeys,
  getOAuthErrorCode,
  type IssuedToken,
  type IssuerClient,
  importProofKeys,
} from "./issuer.js";
import type { AuthorizationAttempt, AuthorizationCallback, UserSignInOptions } from "./options.js";
import { type CallToken, createTokenCache, toAudienceParameters } from "./token-cache.js";

/** The global object of a runtime that may have the Web Locks API. */
interface LockingGlobal {
  readonly navigator?: {
    readonly locks?: { request<Result>(name: string, run: () => Promise<Result>): Promise<Result> };
  };
}

export const TOKEN_EXCHANGE_GRANT = "urn:ietf:params:oauth:grant-type:token-exchange";
export const ACCESS_TOKEN_TYPE = "urn:ietf:params:oauth:token-type:access_token";
const EXCHANGE_UNAVAILABLE_CODES = ["unsupported_grant_type", "unauthorized_client", "invalid_client"];

/** A grant as it is stored. Its property names cannot change. */
interface SavedGrant {
  readonly version: 1;
  readonly key: JsonWebKey;
  readonly grant: IssuedToken;
}

/**
 * Signs in an agent that acts for a user: the authorization code flow with PKCE, then a token exchange per set of
 * scopes.
 * @param options - The client's id, the redirect method and optional storage.
 * @returns The `credentials` for `remoteTransport`. They reject with `sign-in-failed` if no token is issued.
 * @example
 * const credentials = userSignIn({ clientId, redirect: pageRedirect() });
 */
export function userSignIn(options: UserSignInOptions): Credentials {
  return createTokenCache((initialRequirements) => {
    const session = new UserSession(initialRequirements, options);
    return (requirements) => session.getToken(requirements);
  }, options.now);
}

/** The grant of one user to one client, at one issuer, for one resource. */
class UserSession {
  private readonly options: UserSignInOptions;
  private readonly issuerUrl: string;
  private readonly resource: string;
  private readonly name: string;
  private connection:
    | { readonly keys: CryptoKeyPair; readonly issuer: IssuerClient; readonly x: string | undefined }
    | undefined;
  private grant: IssuedToken | undefined;
  private isExchangeUnavailable = false;

  constructor({ issuer, resource }: TokenRequirements, options: UserSignInOptions) {
    this.options = options;
    this.issuerUrl = issuer;
    this.resource = resource;
    this.name = `bsig grant ${JSON.stringify([issuer, resource, options.clientId])}`;
  }

  async getToken(requirements: TokenRequirements): Promise<CallToken> {
    const { redirect, exchange, actor } = this.options;
    await this.load();
    const callback = redirect.takeCallback?.(this.name);
    if (callback !== undefined) await this.redeem(callback);
    const previousGrant = this.grant;
    const grant = await this.getGrant(requirements.scopes, requirements.refused);
    // An `actor` must not be dropped silently, and only an exchange can send it.
    const isExchangeOptional = exchange === undefined && actor === undefined;
    if (exchange === false || this.isExchangeUnavailable) return this.toCallToken(grant);
    return this.exchangeToken(grant, requirements).catch(async (error) => {
      if (isExchangeOptional && this.meansExchangeIsUnavailable(error)) {
        this.isExchangeUnavailable = true;
        return this.toCallToken(grant);
      }
      // RFC 8693 rejects an invalid subject token, such as a revoked one, with `invalid_request`.
      const isSubjectTokenRejected =
        grant.token === previousGrant?.token &&
        ["invalid_request", "invalid_grant"].includes(`${getOAuthErrorCode(error)}`);
      if (!isSubjectTokenRejected) throw error;
      return this.exchangeToken(await this.getGrant(requirements.scopes, grant.token), requirements);
    });
  }

  /** Metadata alone is not reliable: issuers omit grant types that they have, and list ones that a client may not use. */
  private meansExchangeIsUnavailable(error: unknown): boolean {
    const code = getOAuthErrorCode(error);
    if (code === undefined) return false;
    const isListed = this.issuer.server.grant_types_supported?.includes(TOKEN_EXCHANGE_GRANT) ?? true;
    return !isListed || EXCHANGE_UNAVAILABLE_CODES.includes(code);
  }

  private get issuer(): IssuerClient {
    return this.connection?.issuer as IssuerClient;
  }

  private toCallToken({ token, useUntil }: IssuedToken): CallToken {
    return { token, useUntil, keys: this.connection?.keys as CryptoKeyPair };
  }

  /** Returns a grant that covers `scopes`: the current one, a refreshed one, or one from a new authorization. */
  private async getGrant(scopes: readonly string[], rejectedToken: string | undefined): Promise<IssuedToken> {
    const { redirect, scopes: scopesOption = [], now = Date.now, storage } = this.options;
    const findMissingScopes = (grant: IssuedToken): string[] => scopes.filter((scope) => !grant.scopes.includes(scope));
    const getUsableGrant = (): IssuedToken | undefined => {
      const { grant } = this;
      return grant && grant.token !== rejectedToken && now() < grant.useUntil && findMissingScopes(grant).length === 0
        ? grant
        : undefined;
    };
    if (!getUsableGrant() && this.grant && findMissingScopes(this.grant).length === 0) {
      // An issuer revokes a grant whose refresh token is used twice, so tabs and processes refresh under a lock.
      const refresh = async (): Promise<void> => {
        await this.load();
        if (!getUsableGrant()) await this.refresh();
      };
      await (storage?.exclusive?.(this.name, refresh) ??
        (globalThis as LockingGlobal).navigator?.locks?.request(this.name, refresh) ??
        refresh());
    }
    const current = getUsableGrant();
    if (current !== undefined) return current;

    const { name: session, issuerUrl: issuer, resource } = this;
    const configuredScopes =
      typeof scopesOption === "function" ? await scopesOption({ issuer, resource, scopes }) : scopesOption;
    const requestedScopes = [...new Set([...configuredScopes, ...(this.grant?.scopes ?? []), ...scopes])];
    const start = (redirectUri: string): Promise<AuthorizationAttempt> =>
      startAuthorization(this.issuer, {
        session,
        redirectUri,
        resource,
        audience: this.options.audience,
        scopes: requestedScopes,
      });
    const grant = await this.redeem(await redirect.authorize(start));
    if (findMissingScopes(grant).length > 0)
      throw new Error(`the issuer did not grant ${findMissingScopes(grant).join(", ")}`);
    return grant;
  }

  private async redeem(callback: AuthorizationCallback): Promise<IssuedToken> {
    return this.save(await finishAuthorization(this.issuer, callback, this.resource));
  }

  private async refresh(): Promise<void> {
    const { refreshToken, scopes = [] } = this.grant ?? {};
    if (refreshToken === undefined) return;
    try {
      const additionalParameters = { resource: this.resource };
      const issued = await this.issuer.requestToken(scopes, (server, client, authentication, http) =>
        refreshTokenGrantRequest(server, client, authentication, refreshToken, { ...http, additionalParameters }),
      );
      await this.save({ ...issued, refreshToken: issued.refreshToken ?? refreshToken });
    } catch (error) {
      // `invalid_grant` means that the user must sign in again. Any other error may be transient.
      if (getOAuthErrorCode(error) !== "invalid_grant") throw error;
    }
  }

  private async exchangeToken({ token }: IssuedToken, requirements: TokenRequirements): Promise<CallToken> {
    const actor = await this.options.actor?.();
    const parameters = {
      subject_token: token,
      subject_token_type: ACCESS_TOKEN_TYPE,
      ...(actor && { actor_token: actor.token, actor_token_type: actor.type ?? ACCESS_TOKEN_TYPE }),
      ...toAudienceParameters(requirements, this.options.audience),
    };
    const issued = await this.issuer.requestToken(requirements.scopes, (server, client, authentication, http) =>
      genericTokenEndpointRequest(server, client, authentication, TOKEN_EXCHANGE_GRANT, parameters, http),
    );
    return this.toCallToken(issued);
  }

  /** Loads the stored grant, which another tab or process may have refreshed. */
  private async load(): Promise<void> {
    const { storage } = this.options;
    const saved = await parseSavedGrant(await storage?.getItem(this.name));
    if (this.connection === undefined || (saved !== undefined && saved.key.x !== this.connection.x)) {
      const keys = saved?.keys ?? (await generateProofKeys(storage !== undefined));
      const { x } = await crypto.subtle.exportKey("jwk", keys.publicKey);
      this.connection = { keys, x, issuer: await discoverIssuer(this.issuerUrl, keys, this.options) };
    }
    this.grant = saved?.grant ?? this.grant;
  }

  private async save(grant: IssuedToken): Promise<IssuedToken> {
    this.grant = grant;
    const { storage } = this.options;
    if (storage === undefined) return grant;
    const key = await crypto.subtle.exportKey("jwk", this.toCallToken(grant).keys.privateKey);
    await storage.setItem(this.name, JSON.stringify({ version: 1, key, grant } satisfies SavedGrant));
    return grant;
  }
}

/** Returns undefined for a missing or invalid grant, so that the user signs in again. */
async function parseSavedGrant(
  text: string | null | undefined,
): Promise<(SavedGrant & { keys: CryptoKeyPair }) | undefined> {
  try {
    const saved: SavedGrant = JSON.parse(text ?? "");
    if (saved.version !== 1 || !Array.isArray(saved.grant.scopes)) return undefined;
    return { ...saved, keys: await importProofKeys(saved.key) };
  } catch {
    return undefined;
  }
}
