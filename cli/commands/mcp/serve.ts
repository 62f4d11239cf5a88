import { once } from "node:events";
import { existsSync } from "node:fs";
import { Writable } from "node:stream";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { type Command, InvalidArgumentError, Option } from "commander";
import { McpBridge } from "../../../agent/bridge/bridge.js";
import { EffectTracker } from "../../../agent/bridge/effect-tracker.js";
import { buildContract } from "../../../codegen/contract.js";
import { normalizeForClient } from "../../../codegen/sdk/normalize-for-client.js";
import type { Model } from "../../../compiler/model.js";
import { Catalog } from "../../../entries/agent.js";
import { InvalidDiscoveryError } from "../../../importers/bowline/index.js";
import { createServer, inProcess } from "../../../server/bindings/in-process.js";
import { reserveStdout } from "../../../server/bindings/stdio/node/serve.js";
import type { ServerOptions } from "../../../server/dispatch/options.js";
import { createPrincipal, type PrincipalInit } from "../../../server/dispatch/principal.js";
import { mapHandlers } from "../../../server/gateway/map-handlers.js";
import { withRemoteServer } from "../../call/connect.js";
import { discoverApi } from "../../call/discover-api.js";
import { addConnectFlags, type ConnectFlags } from "../../call/flags.js";
import { InputError, UsageError, withInputErrors } from "../../errors.js";
import { createAllowOutsideOption, formatExamples, parseNonEmpty } from "../../flags.js";
import { isBsigPath, loadApi } from "../../input/load-api.js";
import { hasHttpScheme } from "../../input/read-document.js";
import { VERSION } from "../../installation.js";
import { waitForStopSignal } from "../../lifetime.js";
import { openOverviewCache } from "../../mcp/overview-cache.js";
import { toPrintable } from "../../printable.js";
import { createMockFallback, printHandlerError } from "../../serve/assemble.js";
import { createHandlersOption, createHooksOption, createMcpToolsOption } from "../../serve/flags.js";
import { loadHooks } from "../../serve/hooks.js";
import { listHandlerDirectories, loadHandlers } from "../../serve/load-handlers.js";
import { logUncaughtErrors, UserModuleLoader } from "../../serve/user-modules.js";
import { printError } from "../../terminal.js";

/** Time for cancelled calls to send their cancellation to the server. */
const EXIT_DELAY_MS = 500;
/** Time for a host to connect and list the tools before a large API is compiled. A tool call ends it early. */
const HANDSHAKE_TIME_MS = 250;
/** How long the process waits for cancelled handlers to finish. */
const HANDLER_CLEANUP_TIMEOUT_MS = 30_000;

interface McpServeOptions extends ConnectFlags {
  readonly mcpTools?: "eager" | "search";
  readonly allowOutside?: boolean;
  readonly mock?: boolean;
  readonly handlers?: string;
  readonly hooks?: string;
  readonly principal?: PrincipalInit;
  /** The seconds that a call may run before the tool result tells the model to wait. */
  readonly patience: number;
}

export function defineCommand(command: Command): void {
  addConnectFlags(command)
    .argument("<source>", "a .bsig file or directory, or a Bowline server's URL", parseNonEmpty)
    .addOption(createMcpToolsOption("search"))
    .addOption(new Option("--eager", "short for --mcp-tools eager").implies({ mcpTools: "eager" }))
    .addOption(
      new Option("--mock", "mock every capability; the source may be an OpenAPI document").conflicts("handlers"),
    )
    .addOption(createAllowOutsideOption())
    .addOption(createHandlersOption())
    .addOption(createHooksOption())
    .option("--principal <subject or json>", "the caller that handlers and hooks see", parsePrincipal)
    .option("--patience <seconds>", "how long a call may run before the model is told to wait for it", parseSeconds, 45)
    .addHelpText("after", formatExamples("mcp serve https://billing.example.com", "mcp serve api --eager --mock"))
    .action(runMcpServe);
}

function parseSeconds(value: string): number {
  if (/^\d{1,5}(\.\d+)?$/.test(value) && Number(value) > 0) return Number(value);
  throw new InvalidArgumentError("It must be a number above 0 and below 100000.");
}

function parsePrincipal(value: string): PrincipalInit {
  try {
    const principal: PrincipalInit = value.trimStart().startsWith("{") ? JSON.parse(value) : { subject: value };
    createPrincipal(principal);
    return principal;
  } catch (error) {
    throw new InvalidArgumentError(
      `It must be a subject, or JSON such as {"subject":"alice","tenant":"acme"}. ${(error as Error).message}`,
    );
  }
}

async function runMcpServe(source: string, options: McpServeOptions): Promise<void> {
  const isRemote = hasHttpScheme(source) && !options.mock;
  if (isRemote && (options.handlers ?? options.hooks) !== undefined) {
    throw new UsageError("--handlers and --hooks are for a path, and a server at a URL has its own");
  }
  if (isRemote && options.principal !== undefined) {
    throw new UsageError("--principal is for a path, and a server at a URL takes the caller from the sign-in");
  }
  const write = reserveStdout();
  let resolveSignInRequired: () => void;
  const signInRequired = new Promise<void>((resolve) => {
    resolveSignInRequired = resolve;
  });
  function announceSignInUrl(url: string): void {
    bridge.notifySignInRequired(url);
    resolveSignInRequired();
  }
  const eager = options.mcpTools === "eager";
  const cache = !eager && isBsigPath(source) ? openOverviewCache(source) : undefined;
  const effectTracker = new EffectTracker();
  const bridge: McpBridge = new McpBridge({
    version: VERSION,
    createCatalog: () =>
      isRemote
        ? createRemoteCatalog(source, { ...options, onSignIn: announceSignInUrl })
        : createLocalCatalog(source, options, bridge.approve, effectTracker),
    eager,
    overview: cache?.overview,
    waitTimeoutMs: options.patience * 1000,
    onError: printError,
  });
  // A start-up error ends the command. A sign-in is not awaited, because the host would time out.
  if (cache?.overview === undefined) {
    const opening = bridge.open();
    await Promise.race([opening, signInRequired]);
    opening.catch(printError);
    cache?.save(bridge.overview);
  }
  // With a cached overview the handshake comes first, since compiling blocks the event loop.
  const startupFailure = new Promise<void>((resolve) => {
    const handleError = (error: unknown): void => {
      printError(error);
      process.exitCode = 1;
      resolve();
    };
    if (cache?.overview !== undefined) setTimeout(() => bridge.open().catch(handleError), HANDSHAKE_TIME_MS).unref();
  });

  logUncaughtErrors();
  const output = new Writable({ write: (line, _encoding, done) => write(String(line), () => done()) });
  serveStdio(bridge.createServer, { transport: new StdioServerTransport(process.stdin, output), onerror: printError });
  // The transport pauses stdin when the host has disconnected or has exceeded the message size limit.
  const disconnection = Promise.race([once(process.stdin, "end"), once(process.stdin, "pause")]);
  await Promise.race([waitForStopSignal(), disconnection, startupFailure]).catch(printError);
  process.stdin.destroy();
  bridge.close();
  await Promise.race([effectTracker.waitForEffects(), once(AbortSignal.timeout(HANDLER_CLEANUP_TIMEOUT_MS), "abort")]);
  setTimeout(() => process.exit(), EXIT_DELAY_MS).unref();
}

function createRemoteCatalog(url: string, flags: ConnectFlags): Promise<Catalog> {
  return withRemoteServer(url, flags, async (server) => {
    const catalog = new Catalog();
    await catalog.add("", server).catch((error: unknown) => {
      if (!(error instanceof InvalidDiscoveryError)) throw error;
      throw new InputError(`the server's descriptors are not valid BSig: ${toPrintable(error.message)}`);
    });
    return catalog;
  });
}

async function createLocalCatalog(
  source: string,
  options: McpServeOptions,
  elicit: ServerOptions["approve"],
  effectTracker: EffectTracker,
): Promise<Catalog> {
  if (!options.mock && !isBsigPath(source)) {
    throw new InputError(
      `${source} has no handlers. Add --mock, or import it and serve it with \`bsig dev --upstream\`.`,
    );
  }
  const { model: sourceModel } = (await discoverApi(source, options)) ?? (await loadApi(source, options));
  const model = isBsigPath(source) ? sourceModel : normalizeForClient(sourceModel);
  if (model.groups.length === 0) throw new InputError(`${source} has no group, so there is nothing to serve`);
  const contract = buildContract(model);
  const loader = new UserModuleLoader();
  const handlers = options.mock
    ? mapHandlers(contract, {}, createMockFallback(model))
    : await loadRequiredHandlers(source, model, options.handlers, loader);
  const { authorize, approve = elicit, context, middleware } = await loadHooks(options.hooks, loader);
  const catalog = new Catalog();
  const serverOptions = { authorize, approve, context, middleware, onError: printHandlerError };
  const server = withInputErrors(() =>
    createServer(contract, effectTracker.trackHandlers(contract, handlers), serverOptions),
  );
  await catalog.add("", inProcess(server, { principal: options.principal }), { model: sourceModel });
  return catalog;
}

function loadRequiredHandlers(
  source: string,
  model: Model,
  handlersFlag: string | undefined,
  loader: UserModuleLoader,
): Promise<object> {
  const directory = listHandlerDirectories(source, handlersFlag).find(existsSync);
  if (directory !== undefined) return loadHandlers(model, directory, loader);
  throw new InputError(`${source} has no handlers directory. Name one with --handlers, or add --mock.`);
}
