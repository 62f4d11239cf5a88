import type {
  Account,
  Adapter,
  ClientMetadata,
  Configuration,
  JWK,
  KoaContextWithOIDC,
  ResourceServer,
} from "oidc-provider";
import { TOKEN_EXCHANGE_GRANT } from "../../../runtime/sign-in/user.js";
import { isLoopbackUrl } from "../../http/loopback.js";
import type { OidcLibrary } from "./oidc-library.js";
import { renderSignInEndedPage, renderSignInErrorPage, SIGN_IN_PAGE_HEADERS } from "./pages.js";
import { APPROVALS_CLIENT_ID, PROVIDER_ROUTES, SIGN_IN_PATH } from "./routes.js";
import { type ProtectedApi, TOKEN_SECONDS, toResourceServer } from "./tokens.js";

export const CLI_CLIENT_ID = "bsig-cli";
export const INTERACTION_TTL_SECONDS = 60 * 60;
const GRANT_TTL_SECONDS = 14 * 24 * 60 * 60;
/** Each client assertion is stored until it expires, and anyone can register a client. It allows for clock skew. */
const MAX_ASSERTION_TTL_MINUTES = 65;

const CLI_CLIENT: ClientMetadata = {
  client_id: CLI_CLIENT_ID,
  client_name: "bsig",
  application_type: "native",
  token_endpoint_auth_method: "none",
  grant_types: ["authorization_code", "refresh_token", TOKEN_EXCHANGE_GRANT],
  redirect_uris: ["http://127.0.0.1/callback"],
  dpop_bound_access_tokens: true,
};

/** The limits and contents of a user's or a machine's access tokens. */
export interface TokenPolicy {
  /** The scopes that a token may have. Default: all. */
  readonly scopes?: readonly string[] | undefined;
  readonly claims?: Readonly<Record<string, unknown>> | undefined;
  /** Goes into the ID tokens of the server's own pages only. */
  readonly email?: string | undefined;
}

export interface ProviderOptions {
  /** Called on each use, so that the API can be reloaded. */
  readonly api: () => ProtectedApi;
  /** The private key that signs tokens, with its `kid` and `alg`. */
  readonly key: JWK;
  /** The keys whose access tokens can be exchanged. */
  readonly publicKeys: JWK[];
  /** The secret that signs cookies. */
  readonly cookieKey: string;
  /** Clients to register in addition to `bsig-cli`. A machine's `scope` and `claims` apply to its tokens. */
  readonly clients?: readonly ClientMetadata[] | undefined;
  /** Whether clients may register themselves (RFC 7591). Default: true. */
  readonly hasRegistration?: boolean;
  /** Whether redirect URIs must be secure, and only `clients` may use client credentials. */
  readonly isProduction?: boolean;
  /** Claims that every access token has, unless it is given another value. */
  readonly defaultClaims?: Readonly<Record<string, string>> | undefined;
  /** Called whenever a grant's code or refresh token is redeemed. Undefined rejects it. Default: no restriction. */
  readonly findUser?: (grantId: string) => Promise<TokenPolicy | undefined>;
  /** Creates the storage of one of oidc-provider's models. */
  readonly createAdapter: (model: string) => Adapter;
  /** Fetches client metadata documents and clients' keys. */
  readonly fetch?: typeof fetch | undefined;
  /** Receives the issuer's internal errors. */
  readonly onError?: ((error: unknown) => void) | undefined;
}

/** Configures oidc-provider for JWT access tokens, PKCE, DPoP, rotating refresh tokens and self-registered clients. */
export function createProviderConfiguration({ errors }: OidcLibrary, options: ProviderOptions): Configuration {
  const { api, key, clients = [], defaultClaims, findUser, fetch, hasRegistration = true, isProduction } = options;

  function findTokenPolicy(context: KoaContextWithOIDC | undefined): TokenPolicy | undefined {
    const { params, account, client } = context?.oidc ?? {};
    if (params?.grant_type !== "client_credentials") return account?.policy as TokenPolicy | undefined;
    const machine = clients.find(({ client_id }) => client_id === client?.clientId);
    return { scopes: machine?.scope?.split(" "), claims: machine?.claims as TokenPolicy["claims"] };
  }

  function getResourceServerInfo(context: KoaContextWithOIDC, resource: string): ResourceServer {
    const resources = [api().resource, api().mcpResource ?? []].flat();
    if (!resources.includes(resource)) throw new errors.InvalidTarget(`the resource must be ${resources.join(" or ")}`);
    const allowedScopes = findTokenPolicy(context)?.scopes;
    const scopes = new Map([...api().scopes].filter(([scope]) => allowedScopes?.includes(scope) ?? true));
    return toResourceServer({ ...api(), resource, scopes });
  }

  async function findAccount(
    context: KoaContextWithOIDC,
    sub: string,
    token?: { grantId?: string | undefined },
  ): Promise<Account | undefined> {
    const policy = token !== undefined && findUser !== undefined ? await findUser(String(token.grantId)) : {};
    const email = context.oidc.client?.clientId === APPROVALS_CLIENT_ID ? policy?.email : undefined;
    return policy && { accountId: sub, policy, claims: () => ({ sub, email }) };
  }

  function normalizeClientMetadata(metadata: ClientMetadata): void {
    // MCP hosts register the API's scopes, which oidc-provider would reject as not its own.
    delete metadata.scope;
    const uris = [metadata.redirect_uris ?? []].flat().map(String);
    if (isProduction && uris.some((uri) => /^\s*http:/i.test(uri) && !isLoopbackUrl(uri))) {
      throw new errors.InvalidClientMetadata("redirect_uris must use https, except on a loopback address");
    }
    // Few hosts declare `native`, which a custom scheme or a varying loopback port requires.
    if (uris.some((uri) => isLoopbackUrl(uri) || !/^https?:/i.test(uri))) metadata.application_type = "native";
  }

  return {
    adapter: options.createAdapter,
    jwks: { keys: [key] },
    // Cookies ignore ports, so the default names would collide with those of another oidc-provider on the same host.
    cookies: {
      keys: [options.cookieKey],
      names: { session: "bsig-issuer", interaction: "bsig-interaction", resume: "bsig-resume" },
    },
    ...(fetch && { fetch }),

    clients: [CLI_CLIENT, ...clients].map(applyClientDefaults),
    clientDefaults: { id_token_signed_response_alg: key.alg as "ES256", token_endpoint_auth_method: "none" },
    extraClientMetadata: {
      properties: ["scope"],
      validator: (_context, _key, _value, metadata) => normalizeClientMetadata(metadata),
    },
    sectorIdentifierUriValidate: () => false,
    clientAuthMethods: ["none", "private_key_jwt", "client_secret_basic", "client_secret_post"],
    assertJwtClientAuthClaimsAndHeader(_context, { exp }): void {
      if (Number(exp) > Date.now() / 1000 + MAX_ASSERTION_TTL_MINUTES * 60)
        throw new errors.InvalidRequest(
          `the exp of client_assertion must be within ${MAX_ASSERTION_TTL_MINUTES} minutes`,
        );
    },
    // No endpoint that a script can call uses cookies.
    clientBasedCORS: () => true,
    responseTypes: ["code"],
    pkce: { required: () => true },
    // RFC 6749, section 3.3: a request without `scope` gets the default, which is every scope of the API.
    extraParams: {
      scope(context, scope): void {
        if (scope === undefined && context.oidc.params) context.oidc.params.scope = toResourceServer(api()).scope;
      },
    },

    findAccount,
    claims: { openid: ["sub", "email"] },
    interactions: { url: (_context, { uid }) => SIGN_IN_PATH + uid },
    renderError(context, { error, error_description }, cause): void {
      context.set(SIGN_IN_PAGE_HEADERS);
      context.body =
        cause instanceof errors.SessionNotFound
          ? renderSignInEndedPage()
          : renderSignInErrorPage(error_description ?? error);
    },
    issueRefreshToken: (_context, client) => client.grantTypeAllowed("refresh_token"),
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    extraTokenClaims: (context, token) => ({ ...defaultClaims, ...findTokenPolicy(context)?.claims, ...token.extra }),

    features: {
      devInteractions: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      userinfo: { enabled: false },
      dPoP: { enabled: true },
      registration: { enabled: hasRegistration, issueRegistrationAccessToken: false },
      clientCredentials: { enabled: true },
      clientIdMetadataDocument: { enabled: true, ack: "draft-03" },
      resourceIndicators: { enabled: true, defaultResource: () => api().resource, getResourceServerInfo },
    },
    routes: PROVIDER_ROUTES,
    ttl: {
      AccessToken: TOKEN_SECONDS,
      ClientCredentials: TOKEN_SECONDS,
      IdToken: TOKEN_SECONDS,
      Interaction: INTERACTION_TTL_SECONDS,
      Session: INTERACTION_TTL_SECONDS,
      Grant: (_context, { clientId }) => getGrantTtlSeconds(clientId),
      RefreshToken: GRANT_TTL_SECONDS,
    },
  };
}

/** The server's own pages need a grant only until they redeem its code. */
export function getGrantTtlSeconds(clientId: string | undefined): number {
  return clientId === APPROVALS_CLIENT_ID ? TOKEN_SECONDS : GRANT_TTL_SECONDS;
}

/** Derives the authentication method from the client's credentials. A client without redirect URIs is a machine. */
function applyClientDefaults(client: ClientMetadata): ClientMetadata {
  const isMachine = !client.redirect_uris?.length;
  const secretMethod = client.client_secret ? "client_secret_basic" : "none";
  return {
    token_endpoint_auth_method: (client.jwks ?? client.jwks_uri) ? "private_key_jwt" : secretMethod,
    grant_types: isMachine ? ["client_credentials"] : CLI_CLIENT.grant_types,
    ...(isMachine && { redirect_uris: [], response_types: [] }),
    ...client,
  };
}
