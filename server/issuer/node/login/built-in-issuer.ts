import type { Discovery } from "../../../../runtime/contract.js";
import type { BuiltInIssuer, HttpOptions, IssuerBinding, MountedServer } from "../../../bindings/bowline/options.js";
import { validateUrl } from "../../../bindings/bowline/settings.js";
import { fromWebRequest, toWebResponse } from "../../../http/web.js";
import { APPROVALS_CLIENT_ID, GRANTS_PATH, isIssuerPath } from "../routes.js";
import { validateAllowRule } from "./allow-rule.js";
import type { BuiltInIssuerOptions, RegisteredClient } from "./options.js";
import type { IssuerRouter } from "./router.js";

const DISCOVERY_PATH = "/.well-known/openid-configuration";

/**
 * Creates the value of the server's `login` option: an OAuth authorization server on the server's own origin, whose
 * users sign in at any OpenID Connect provider. It issues the tokens for Bowline, REST and MCP, and signs users in to
 * the approval page. Its state is in the server's store, and it signs with the server's keys.
 * @param options - The provider, the server's client there, and who may sign in.
 * @returns The issuer, to pass to `createHttpHandler`.
 * @throws If the options are invalid, or have no rule for who may sign in.
 * @example
 * const login = createBuiltInIssuer({ issuer, clientId, clientSecret, allowedDomains: ["example.com"] });
 * await listen(createHttpHandler(contract, handlers, { ...(await openState()), login }));
 */
export function createBuiltInIssuer(options: BuiltInIssuerOptions): BuiltInIssuer {
  const { issuer, clientId, scope = "openid", clients = [], maxRegistrations = 0 } = options;
  if (!issuer || !clientId) throw new Error("The built-in issuer needs the provider's `issuer` and a `clientId`.");
  validateUrl("login issuer", issuer);
  if (issuer.endsWith(DISCOVERY_PATH))
    throw new Error(`The login issuer must be the issuer URL, without ${DISCOVERY_PATH}, got ${issuer}.`);
  validateAllowRule(options);
  if (!scope.split(" ").includes("openid")) throw new Error(`The login scope must include openid, got "${scope}".`);
  if (!Number.isSafeInteger(maxRegistrations) || maxRegistrations < 0) {
    throw new Error(`\`maxRegistrations\` must be an integer >= 0, got ${maxRegistrations}.`);
  }
  for (const client of clients) assertMachineIsConfidential(client);
  return { grantsPath: GRANTS_PATH, configure: (source, httpOptions) => configureServer(options, source, httpOptions) };
}

function configureServer(
  options: BuiltInIssuerOptions,
  source: Discovery,
  httpOptions: HttpOptions,
): ReturnType<BuiltInIssuer["configure"]> {
  const conflictingOption = (["issuer", "provider", "stepUp"] as const).find((name) => httpOptions[name] !== undefined);
  if (conflictingOption) throw new Error(`\`login\` and \`${conflictingOption}\` are mutually exclusive.`);
  const { origin } = new URL(validateUrl("base", httpOptions.base ?? source.base));
  const { fetch: send = fetch, approve, approvals } = httpOptions;
  let router: Promise<IssuerRouter>;

  /** Serves the server's requests to its own issuer in process: it may be unable to reach its public origin. */
  async function fetchWithIssuer(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
    const url = new URL(input instanceof Request ? input.url : input);
    if (url.origin !== origin || !isIssuerPath(url.pathname)) return send(input, init);
    const request = fromWebRequest(new Request(input, init));
    return toWebResponse(await (await router).handleRequest(request), request.method);
  }

  function mount(server: MountedServer): IssuerBinding {
    const { basePath, stepUp, originPaths } = server.settings;
    if (!originPaths.includes("well-known")) throw new Error("`login` needs well-known in `originPaths`.");
    const overlappingPath = [basePath, stepUp?.path].find((path) => isIssuerPath(`${path}/`));
    if (overlappingPath) throw new Error(`The path ${overlappingPath} overlaps the built-in issuer's /oauth/.`);
    router = import("./router.js").then(({ IssuerRouter }) => IssuerRouter.create(server, options));
    // `ready` reports the error.
    router.catch(() => {});
    return {
      ownsPath: isIssuerPath,
      router,
      findClientNames: async (subject) => (await router).findClientNames(subject),
    };
  }

  const page = { method: "page", clientId: APPROVALS_CLIENT_ID, path: options.approvalsPath } as const;
  const stepUp = (approve ?? approvals) ? undefined : page;
  return { options: { ...httpOptions, issuer: origin, stepUp, fetch: fetchWithIssuer }, mount };
}

/** Throws if anyone who knows the client's id could get a token with it, without a user. */
function assertMachineIsConfidential(client: RegisteredClient): void {
  const isMachine = !client.redirect_uris?.length || [client.grant_types].flat().includes("client_credentials");
  const hasCredentials = client.client_secret || client.jwks || client.jwks_uri;
  if (isMachine && (!hasCredentials || client.token_endpoint_auth_method === "none")) {
    throw new Error(`The machine client ${client.client_id} must authenticate, with jwks, jwks_uri or client_secret.`);
  }
}
