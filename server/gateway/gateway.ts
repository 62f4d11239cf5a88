import type { ResponseFormat, RestApi, RestInfo } from "../../runtime/client/rest-table.js";
import type { OperationInfo } from "../../runtime/client/transport.js";
import type { CapabilityContract, HttpContract } from "../../runtime/contract.js";
import type { RestOptions } from "../../runtime/rest/options.js";
import { createHttpHandler } from "../bindings/bowline/handler.js";
import type { HttpOptions } from "../bindings/bowline/options.js";
import type { AuthorizationRequest, ServerOptions } from "../dispatch/options.js";
import type { HttpHandler } from "../http/handler.js";
import { Forwarder } from "./forwarder.js";
import { mapHandlers } from "./map-handlers.js";

/** The REST operation behind each capability. */
export interface GatewayRoutes {
  readonly api: RestApi;
  /** Keyed by capability id. */
  readonly operations: ReadonlyMap<string, GatewayRoute>;
}

export interface GatewayRoute extends OperationInfo {
  readonly rest: RestInfo;
  /** Set if the upstream responds with server-sent events or JSON lines. */
  readonly itemFormat: ResponseFormat | undefined;
}

/** The API behind a gateway. `auth` and `headers` are the operator's secrets. */
export interface UpstreamOptions extends Pick<RestOptions, "auth" | "headers" | "servers" | "fetch"> {
  /** Receives every call, unless `servers` overrides it. Servers named only in the source receive none. */
  readonly baseUrl: string;
  /** Headers that are not secret, so a response may contain their values. */
  readonly nonSecretHeaders?: { readonly [name: string]: string } | undefined;
  /** The timeout for the complete response, or for the headers of a stream. Default: five sixths of `limits.timeoutMs`. */
  readonly timeoutMs?: number | undefined;
  /** The maximum size of a response, or of one item of a stream, after decompression. Default: 8 MiB. */
  readonly maxResponseBytes?: number | undefined;
}

/** An allowlist, `authorize` or `login` is required. A call must pass all that are set. */
export interface GatewayOptions extends HttpOptions {
  readonly upstream: UpstreamOptions;
  /** The `sub` claims of the users who may call. */
  readonly allowedUsers?: readonly string[] | undefined;
  /** The ids of the machine clients that may call. */
  readonly allowedMachines?: readonly string[] | undefined;
}

/** Creates a server that forwards each capability with a route and no handler. Throws if the options are unsafe. */
export function createGatewayHandler(
  contract: HttpContract,
  routes: GatewayRoutes,
  handlers: object,
  options: GatewayOptions,
): HttpHandler {
  const authorize = createAuthorizer(options);
  const forwarder = new Forwarder(routes, contract, options.upstream, options.limits?.timeoutMs);
  const allHandlers = mapHandlers(contract, handlers, ({ id, group, key, isDryRun, handler }) => {
    const route = routes.operations.get(id);
    if (handler !== undefined || isDryRun || route === undefined) return handler;
    const capability = (contract.groups[group] as Record<string, CapabilityContract>)[key] as CapabilityContract;
    // An anonymous caller must never use the operator's credential.
    if (capability.public) return undefined;
    const target = { group, name: key, route, input: capability.input, isStream: capability.stream === true };
    return (_input, context) => forwarder.forward(target, context);
  });
  return createHttpHandler(contract, allHandlers, { ...options, authorize });
}

/** Combines the allowlists with `authorize`. It also guards custom handlers, which may use the same credential. */
function createAuthorizer({
  allowedUsers = [],
  allowedMachines = [],
  authenticate,
  authorize,
  login,
}: GatewayOptions): ServerOptions["authorize"] {
  if (!Array.isArray(allowedUsers) || !Array.isArray(allowedMachines)) {
    throw new Error("`allowedUsers` and `allowedMachines` must be arrays.");
  }
  const allowed = { user: new Set(allowedUsers), machine: new Set(allowedMachines) };
  if (allowed.user.size + allowed.machine.size === 0) {
    // The built-in issuer has an allow rule of its own, which does not apply to callers that `authenticate` accepts.
    if (typeof authorize === "function" || (login !== undefined && authenticate === undefined)) return authorize;
    throw new Error(
      "A gateway calls the upstream with the operator's credential, so it needs `allowedUsers` or `authorize`.",
    );
  }
  return (request: AuthorizationRequest) => {
    const { principal } = request;
    if (principal === undefined || !allowed[principal.kind].has(principal.subject)) return false;
    return authorize === undefined ? true : authorize(request);
  };
}
