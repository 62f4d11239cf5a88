import { createMcpBinding } from "../../agent/binding/binding.js";
import { buildContract } from "../../codegen/contract.js";
import { buildGatewayRoutes } from "../../codegen/rest/gateway-routes.js";
import { buildRestBindingDocument } from "../../compiler/emit/openapi/rest-binding-document.js";
import { mockDryRun, mockResult } from "../../compiler/mock/index.js";
import { type Capability, getAllCapabilities, type Model } from "../../compiler/model.js";
import { toRestBindingModel } from "../../compiler/rest-binding.js";
import type { Json } from "../../compiler/schema/json.js";
import { findBreakingChanges } from "../../importers/bowline/breaking-changes.js";
import type { RoutedContract } from "../../runtime/rest/route-table.js";
import { createHttpHandler } from "../../server/bindings/bowline/handler.js";
import type { HttpOptions } from "../../server/bindings/bowline/options.js";
import type { AnyHandler } from "../../server/dispatch/capabilities.js";
import { createGatewayHandler, type GatewayRoutes } from "../../server/gateway/gateway.js";
import { type HandlerSlot, mapHandlers } from "../../server/gateway/map-handlers.js";
import { UpstreamError } from "../../server/gateway/upstream-exchange.js";
import type { HttpHandler } from "../../server/http/handler.js";
import { addMockFallback, type MockGenerator } from "../../server/mock-handlers.js";
import { UsageError, withInputErrors } from "../errors.js";
import { toPrintable } from "../printable.js";
import { colorize, printMessage, showPhaseStatus } from "../terminal.js";
import type { ServerFlags } from "./flags.js";
import { parseTaskFlags } from "./step-up.js";
import { parseGatewayFlags } from "./upstream.js";
import { formatUserError } from "./user-modules.js";

/** Matches a function whose only statement throws `notImplemented`, as scaffolded or as jiti transpiles it. */
const STUB_SOURCE = /^[^{]*(?:\([^()]*\)[^{]*)?\{\s*throw (?:\(0, \w+\.)?notImplemented\)?\([^()]*\);?\s*\}$/;

export interface ServedApi {
  readonly model: Model;
  /** The routes to the upstream, if its responses differ from those that `model` declares. */
  readonly routes?: GatewayRoutes;
}

export interface AssembledServer {
  readonly handler: HttpHandler;
  /** The arguments that `handler` was created with. */
  readonly parts: { readonly contract: RoutedContract; readonly handlers: object; readonly options: HttpOptions };
  /** Handler names, as `group.name`. An unimplemented handler is missing, or is still a scaffolded stub. */
  readonly implemented: readonly string[];
  readonly forwarded: readonly string[];
  readonly unimplemented: readonly string[];
}

/**
 * Creates the HTTP handler of `bsig dev` and `bsig serve`. `wrapHandler` may replace each handler that is not
 * forwarded.
 */
export function assembleServer(
  { model, routes: documentRoutes }: ServedApi,
  handlers: object,
  flags: ServerFlags,
  serverOptions: HttpOptions,
  wrapHandler: (slot: HandlerSlot) => AnyHandler | undefined = ({ handler }) => handler,
): AssembledServer {
  showPhaseStatus("Starting the server");
  const contract = buildContract(model, flags.upstream !== undefined);
  const routes = flags.upstream === undefined ? undefined : (documentRoutes ?? buildGatewayRoutes(model));
  const handlerNames = { implemented: [] as string[], forwarded: [] as string[], unimplemented: [] as string[] };
  const wrappedHandlers = mapHandlers(contract, handlers, (slot) => {
    const { id, group, key, isDryRun } = slot;
    const isImplemented = slot.handler !== undefined && !STUB_SOURCE.test(String(Object(handlers)[group][key]));
    const state = isImplemented
      ? "implemented"
      : !isDryRun && routes?.operations.has(id)
        ? "forwarded"
        : "unimplemented";
    handlerNames[state].push(toPrintable(`${group}.${key}`));
    return state === "forwarded"
      ? undefined
      : wrapHandler({ ...slot, handler: isImplemented ? slot.handler : undefined });
  });

  const { allowOrigin, requireNonce, rateLimit, maxBody, timeout } = flags;
  const rate = rateLimit === undefined ? undefined : { requests: rateLimit, windowSeconds: 60 };
  const limits = { maxBodyBytes: maxBody, timeoutMs: timeout, rate };
  const taskOptions = parseTaskFlags(flags, serverOptions.development === true);
  const options = {
    allowedOrigins: allowOrigin,
    requireNonce,
    tenantClaim: flags.tenantClaim,
    limits,
    mcp: parseMcpFlags(flags, model, serverOptions.development === true),
    rest: parseRestFlags(flags, model, serverOptions.development === true),
    onError: printHandlerError,
    findBreakingChanges,
    ...taskOptions,
    ...serverOptions,
  };
  return withInputErrors(() => {
    const parts = { contract, handlers: wrappedHandlers, options };
    if (routes === undefined)
      return { ...handlerNames, parts, handler: createHttpHandler(contract, wrappedHandlers, options) };
    const forwarding = parseGatewayFlags(flags, routes, (options.authorize ?? options.login) !== undefined);
    return {
      ...handlerNames,
      parts,
      handler: createGatewayHandler(contract, routes, wrappedHandlers, { ...options, ...forwarding }),
    };
  });
}

function parseRestFlags(flags: ServerFlags, model: Model, isDevelopment: boolean): HttpOptions["rest"] {
  const { rest = isDevelopment, restBasePath: basePath, firstPartyClient: firstPartyClients } = flags;
  const getOpenApi = (): object => buildRestBindingDocument(toRestBindingModel(model));
  if (rest) return { basePath, firstPartyClients, getOpenApi };
  if ((basePath ?? firstPartyClients) === undefined) return false;
  throw new UsageError("--rest-base-path and --first-party-client need --rest");
}

function parseMcpFlags(flags: ServerFlags, model: Model, isDevelopment: boolean): HttpOptions["mcp"] {
  const { mcp = isDevelopment, mcpPath: path, mcpTools: tools } = flags;
  if (mcp) return withInputErrors(() => createMcpBinding({ path, tools, model }));
  if ((path ?? tools) === undefined) return undefined;
  throw new UsageError("--mcp-path and --mcp-tools need --mcp");
}

/** The `onError` of a server that the CLI runs. `source` names what failed, such as a capability. */
export function printHandlerError(error: unknown, source: string): void {
  const text = error instanceof UpstreamError ? toPrintable(error.message) : formatUserError(error);
  printMessage(`${colorize("error", "error")}: ${toPrintable(source)} failed: ${text}`);
}

/** Connects the server's mock fallback to the compiler's mock generator, which the server may not import. */
export function createMockFallback(model: Model): (slot: HandlerSlot) => AnyHandler {
  const capabilities = new Map(getAllCapabilities(model).map((capability) => [capability.id, capability]));
  const generateMock: MockGenerator = ({ id, isDryRun }, input) =>
    (isDryRun ? mockDryRun : mockResult)(capabilities.get(id) as Capability, model, input as Json);
  return (slot) => addMockFallback(slot, generateMock);
}
