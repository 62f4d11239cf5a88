import { generateRandomState } from "oauth4webapi";
import type { ClientMetadata, JWK, Provider } from "oidc-provider";
import type { ClientNames } from "../../../approvals/pages/client-names.js";
import { getAddressKey, LocalRateLimiter } from "../../../auth/rate-limiter.js";
import type { MountedServer } from "../../../bindings/bowline/options.js";
import { convertErrorToProblem } from "../../../dispatch/error-reporting.js";
import { createShutdownError, throwStoreUnavailable } from "../../../dispatch/problem-error.js";
import { addCorsHeaders } from "../../../http/cors.js";
import type { HttpRouter } from "../../../http/handler.js";
import type { IncomingRequest, OutgoingResponse } from "../../../http/messages.js";
import { getActiveKey, getPublicJwk, type KeySet } from "../../../keys/key-set.js";
import type { TokenPolicy } from "../configuration.js";
import { loadOidcLibrary } from "../oidc-library.js";
import { createProvider } from "../provider.js";
import { APPROVALS_CLIENT_ID, CALLBACK_PATH, GRANTS_PATH, PROVIDER_ROUTES, SIGN_IN_PATH } from "../routes.js";
import { getScopeEffects, type ProtectedApi, RESERVED_CLAIMS } from "../tokens.js";
import { applyAllowRule } from "./allow-rule.js";
import { createClientFetch } from "./client-fetch.js";
import { findConsent, listConsents } from "./consents.js";
import { GrantsPage } from "./grants-page.js";
import type { BuiltInIssuerOptions } from "./options.js";
import { callProvider } from "./provider-exchange.js";
import { IssuerRecords } from "./records.js";
import { createErrorResponse, SignInFlow } from "./sign-in-flow.js";

const DEFAULT_MAX_REGISTRATIONS = 10_000;
const MAX_BODY_BYTES = 56 * 1024;
const MAX_REGISTRATION_BYTES = 8 * 1024;
/** A retired key verifies tokens for this long, which covers their lifetime and a slow distribution of the key file. */
const RETIRED_KEY_TTL_MS = 60 * 60_000;
const KEY_USAGE = { alg: "EdDSA", use: "sig" } as const;

/** Serves the built-in issuer. It keeps no state between requests, so any instance can continue any sign-in. */
export class IssuerRouter implements HttpRouter {
  private readonly api: ProtectedApi;
  private readonly records: IssuerRecords;
  private readonly signInFlow: SignInFlow;
  private readonly grantsPage: GrantsPage;
  private readonly rateLimiter: LocalRateLimiter;
  private cache: { readonly keyIds: string; readonly provider: Promise<Provider> } | undefined;

  private constructor(
    private readonly server: MountedServer,
    private readonly options: BuiltInIssuerOptions,
  ) {
    const { contract, settings } = server;
    const { store, mcp } = server.options;
    this.api = {
      name: contract.discovery.name,
      resource: settings.audience,
      mcpResource: mcp && settings.origin + mcp.path,
      scopes: getScopeEffects(Object.values(contract.groups).flatMap((group) => Object.values(group))),
    };
    this.records = new IssuerRecords(store, settings.origin, options.maxRegistrations ?? DEFAULT_MAX_REGISTRATIONS);
    this.signInFlow = new SignInFlow(server, options, this.api, this.records);
    this.grantsPage = new GrantsPage(server, this.records);
    this.rateLimiter = new LocalRateLimiter(settings.limits.rate);
  }

  /** Rejects if a registered client is invalid. It does not use the store, which may be unavailable for now. */
  static async create(server: MountedServer, options: BuiltInIssuerOptions): Promise<IssuerRouter> {
    const router = new IssuerRouter(server, options);
    await router.createProvider(server.keyring.getKeySet(), generateRandomState());
    return router;
  }

  /** Returns each client's name from the newest consent of the user `subject`. */
  async findClientNames(subject: string): Promise<ClientNames> {
    const consents = (await listConsents(this.records, subject)).reverse();
    return new Map(consents.flatMap(({ clientId, clientName }) => (clientName ? [[clientId, clientName]] : [])));
  }

  async handleRequest(request: IncomingRequest): Promise<OutgoingResponse> {
    try {
      if (this.server.service.isClosing) throw createShutdownError();
      return await this.routeRequest(request);
    } catch (error) {
      const { status } = convertErrorToProblem(error, "issuer", this.server.options.onError);
      return createRejection(
        request,
        status,
        "temporarily_unavailable",
        "Something went wrong. Try again in a moment.",
      );
    }
  }

  private async routeRequest(request: IncomingRequest): Promise<OutgoingResponse> {
    const { path } = request;
    const keySet = this.server.keyring.getKeySet();
    if (path === PROVIDER_ROUTES.jwks) return createJsonResponse(request, 200, { keys: listPublicKeys(keySet) });
    if (path === GRANTS_PATH || path.startsWith(`${GRANTS_PATH}/`)) return this.grantsPage.handleRequest(request);
    const rateLimitResponse = this.checkRateLimit(request);
    if (rateLimitResponse !== undefined) return rateLimitResponse;
    const maxBytes = path.toLowerCase().startsWith(PROVIDER_ROUTES.registration)
      ? MAX_REGISTRATION_BYTES
      : MAX_BODY_BYTES;
    const body = request.method === "POST" ? await request.readBody(maxBytes) : new Uint8Array();
    if (body === undefined)
      return createRejection(request, 413, "invalid_request", `The body is over ${maxBytes} bytes.`);

    const provider = await this.getProvider(keySet);
    if (path === CALLBACK_PATH) return this.signInFlow.handleCallback(provider, request);
    if (path.startsWith(SIGN_IN_PATH))
      return this.signInFlow.handleConsent(provider, request, new URLSearchParams(new TextDecoder().decode(body)));
    const response = await callProvider(provider, request, body);
    const { location = "" } = response.headers;
    if (!location.startsWith(SIGN_IN_PATH)) return response;
    // This request created the interaction, so only here can the sign-in be bound to the right browser.
    const redirect = await this.signInFlow.start(provider, request, location.slice(SIGN_IN_PATH.length));
    return { ...redirect, cookies: [...(response.cookies ?? []), ...(redirect.cookies ?? [])] };
  }

  /** Limits, by address, the endpoints at which an anonymous caller writes to the store. */
  private checkRateLimit(request: IncomingRequest): OutgoingResponse | undefined {
    // oidc-provider's router ignores the case of a path, and a trailing slash.
    if (!/^\/oauth\/(authorize|register|request|sign-in)/i.test(request.path)) return undefined;
    const addressKey = getAddressKey(request, this.server.options.clientAddressHeader);
    const { remainingRequests, resetSeconds } = this.rateLimiter.countRequest(addressKey);
    if (remainingRequests >= 0) return undefined;
    const response = createRejection(
      request,
      429,
      "temporarily_unavailable",
      `Too many requests. Wait ${resetSeconds} seconds.`,
    );
    response.headers["retry-after"] = String(resetSeconds);
    return response;
  }

  /** oidc-provider's keys are fixed, so it is created again when the key set changes. */
  private getProvider(keySet: KeySet): Promise<Provider> {
    const keyIds = String([getActiveKey(keySet).id, ...listPublicKeys(keySet).map(({ kid }) => kid)]);
    if (this.cache?.keyIds === keyIds) return this.cache.provider;
    const provider = this.server.options.store
      .getOrSet("issuer cookie key", generateRandomState(), Number.MAX_SAFE_INTEGER)
      .then((cookieKey) => this.createProvider(keySet, cookieKey), throwStoreUnavailable);
    this.cache = { keyIds, provider };
    provider.catch(() => {
      this.cache = undefined;
    });
    return provider;
  }

  private async createProvider(keySet: KeySet, cookieKey: string): Promise<Provider> {
    const { errors } = await loadOidcLibrary();
    const { service, settings } = this.server;
    const { clients = [], maxRegistrations, privateAddresses = [] } = this.options;
    const { id, jwk } = getActiveKey(keySet);
    const pagesClient: ClientMetadata = {
      client_id: APPROVALS_CLIENT_ID,
      grant_types: ["authorization_code"],
      redirect_uris: [GRANTS_PATH, settings.stepUp?.path ?? []]
        .flat()
        .map((path) => `${settings.origin}${path}/callback`),
    };
    return createProvider(settings.origin, {
      api: () => this.api,
      key: { ...jwk, kid: id, ...KEY_USAGE },
      publicKeys: listPublicKeys(keySet),
      cookieKey,
      clients: [pagesClient, ...clients],
      hasRegistration: maxRegistrations !== 0,
      isProduction: true,
      findUser: (grantId) => this.findUser(grantId),
      createAdapter: (model) => this.records.createAdapter(model, () => new errors.InvalidGrant("already used")),
      fetch: createClientFetch(privateAddresses),
      onError: (error) => service.reportError(error, "issuer"),
    });
  }

  /** Applies the current allow rule to the user of a grant, so that a change takes effect at the next refresh. */
  private async findUser(grantId: string): Promise<TokenPolicy | undefined> {
    const user = (await findConsent(this.records, grantId))?.user;
    const access = user && (await applyAllowRule(this.options, user));
    const reservedClaim = Object.keys(access?.claims ?? {}).find((name) => RESERVED_CLAIMS.includes(name));
    if (reservedClaim) throw new Error(`\`allowLogin\` returned the claim ${reservedClaim}, which the issuer sets.`);
    return access && { ...access, email: user?.email };
  }
}

/** Returns the keys that verify tokens: the active one, and those that were retired recently. */
function listPublicKeys({ keys }: KeySet): JWK[] {
  return keys
    .filter(
      (key) =>
        key.status === "active" ||
        (key.status === "retired" && Date.parse(key.retiredAt) + RETIRED_KEY_TTL_MS > Date.now()),
    )
    .map((key) => ({ ...getPublicJwk(key), kid: key.id, ...KEY_USAGE }));
}

/** Creates an error page for a browser, and an OAuth error response for any other client. */
function createRejection(
  request: IncomingRequest,
  status: number,
  error: string,
  description: string,
): OutgoingResponse {
  if (request.header("accept")?.includes("text/html")) return createErrorResponse(status, description);
  return createJsonResponse(request, status, { error, error_description: description });
}

function createJsonResponse(request: IncomingRequest, status: number, body: object): OutgoingResponse {
  const headers = { "content-type": "application/json", "cache-control": "no-store" };
  return addCorsHeaders({ status, headers, body: JSON.stringify(body) }, request, "*");
}
