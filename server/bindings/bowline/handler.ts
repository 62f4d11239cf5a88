import type { TerminalState } from "../../../runtime/protocol/tasks.js";
import type { RoutedContract } from "../../../runtime/rest/route-table.js";
import type { FindClientNames } from "../../approvals/pages/client-names.js";
import type { StepUp } from "../../approvals/step-up.js";
import { ServiceCatalog } from "../../catalog/catalog.js";
import { ReleaseRepository } from "../../catalog/release-repository.js";
import { createShutdownError } from "../../dispatch/problem-error.js";
import { type HttpBinding, type HttpHandler, mountBindings } from "../../http/handler.js";
import { Keyring } from "../../keys/keyring.js";
import { validateServerless } from "../../service/serverless.js";
import { createService, type Service } from "../../service/service.js";
import { createRestBinding } from "../rest/binding.js";
import { formatRestHint } from "../rest/options.js";
import type { HttpOptions } from "./options.js";
import { findPublicRoute, getTaskPath, isProtectedPath, isStepUpPath } from "./paths.js";
import { type BowlineSettings, resolveBowlineSettings } from "./settings.js";

/**
 * Creates a Bowline server.
 * @param contract - The `contract` that `bsig build` generates.
 * @param handlers - One object of `Handler`s per group. A capability without a handler responds with 501.
 * @param httpOptions - The store and the signing keys, and overrides of the source's `server` block.
 * @returns A handler to pass to `listen`, or to mount in a framework.
 * @throws If the options are incomplete or unsafe.
 * @example
 * const handler = createHttpHandler(contract, handlers, await openState());
 * await listen(handler);
 */
export function createHttpHandler(contract: RoutedContract, handlers: object, httpOptions: HttpOptions): HttpHandler {
  const builtInIssuer = httpOptions?.login?.configure(contract.discovery, httpOptions);
  const options = builtInIssuer?.options ?? httpOptions;
  validateServerless(contract, options?.waitUntil);
  const settings = resolveBowlineSettings(contract.discovery, options);
  const { origin, basePath, publisher, limits, webhooks } = settings;
  const { store, previous, authorize, onError, audit, tasks, approve, machineApprover } = options;
  const keyring = new Keyring(options.keys, publisher, options.development === true);
  const catalog = new ServiceCatalog(contract, {
    basePath,
    previous,
    // A development server would store a release for every edit.
    repository: options.development ? undefined : new ReleaseRepository(store, publisher),
    findBreakingChanges: options.findBreakingChanges,
    discoveryHint: "the manifest leads to the valid ids.",
  });
  // Step-up and the router are imported here, so that a program that only calls in process never loads them.
  const stepUp =
    settings.stepUp &&
    import("../../approvals/step-up.js").then(({ StepUp }) => new StepUp(contract, catalog, settings, options));
  const service = createService({ ...contract, server: publisher }, handlers, {
    store,
    authorize,
    context: options.context,
    middleware: options.middleware,
    onError,
    audit,
    waitUntil: options.waitUntil,
    getSigner: () => keyring.getSigner(),
    // `limits.maxBodyBytes` already bounds the input.
    maxInputBytes: Infinity,
    timeoutMs: limits.timeoutMs,
    rateLimit: { ...limits.rate, store },
    taskQueue: {
      store,
      tasks,
      approve,
      machineApprover,
      server: publisher,
      approvals: stepUp?.then(({ channel }) => channel) ?? options.approvals,
      descriptors: catalog,
      isSoleInstance: options.isSoleInstance,
      getAuditPath: (taskId) => getTaskPath(taskId, settings),
      sendCallback: async ({ id, state, callback }, signal) => {
        const notice = { task: origin + getTaskPath(id, settings), state: state as TerminalState };
        await webhooks?.send(callback as string, notice, keyring.getSigningKey(), signal);
      },
    },
  });
  const restHint = options.rest ? formatRestHint(options.rest, contract.rest?.basePath) : undefined;
  const bowline: HttpBinding = {
    ownsPath: (path) => isProtectedPath(path, settings) || findPublicRoute(path, settings) !== undefined,
    router: import("./router.js").then(
      ({ BowlineRouter }) =>
        new BowlineRouter(service, contract.discovery, catalog, keyring, settings, options, restHint),
    ),
  };
  const bindings: [HttpBinding, ...HttpBinding[]] = [bowline];
  const server = { service, contract, catalog, keyring, settings, options };
  const issuerBinding = builtInIssuer?.mount(server);
  if (stepUp) bindings.push(createStepUpBinding(service, stepUp, settings, issuerBinding?.findClientNames));
  if (issuerBinding) bindings.push(issuerBinding);
  const { mcp } = options;
  if (mcp) {
    if (typeof mcp.mount !== "function")
      throw new Error("The option `mcp` must be `createMcpBinding()` from bsig/mcp.");
    if (bindings.some((binding) => binding.ownsPath(mcp.path))) {
      const hint =
        mcp.path === basePath ? ` The base URL is not the MCP URL: use a base such as ${origin}/bowline/v1.` : "";
      throw new Error(`The MCP path ${mcp.path} overlaps the server's other routes.${hint}`);
    }
    bindings.push(mcp.mount(server));
  }
  if (options.rest) {
    // A token for the MCP resource belongs to an agent, which must not pass for a REST client.
    const restSettings = {
      ...settings,
      audiences: [settings.audience],
      rejectedAudience: origin + (mcp?.path ?? "/mcp"),
    };
    bindings.push(createRestBinding(service, contract, options.rest, restSettings, options, [...bindings]));
  }
  return { ...mountBindings(settings.base, service, bindings), hasTenants: options.tenantClaim !== undefined };
}

/** Serves the pages for approvals and standing rules. */
function createStepUpBinding(
  service: Service,
  stepUp: Promise<StepUp>,
  settings: BowlineSettings,
  findClientNames: FindClientNames | undefined,
): HttpBinding {
  return {
    ownsPath: (path) => isStepUpPath(path, settings),
    router: stepUp.then((pages) => ({
      handleRequest: async (request) =>
        service.isClosing
          ? pages.renderError(createShutdownError())
          : pages.handleRequest(request, service.approvals, findClientNames),
    })),
  };
}
