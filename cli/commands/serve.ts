import { closeSync, existsSync, openSync, writeSync } from "node:fs";
import { type Command, Option } from "commander";
import { getSignerId } from "../../agent/mcp/signature.js";
import { buildDocumentGateway } from "../../codegen/rest/gateway-routes.js";
import { IssuerKeys } from "../../server/auth/issuer-keys.js";
import { PROVIDERS, type ProviderName } from "../../server/auth/providers.js";
import { CALLBACK_PATH } from "../../server/issuer/node/routes.js";
import { followKeyFile } from "../../server/node/key-file.js";
import { listen } from "../../server/node/listen.js";
import { openStore } from "../../server/node/open-store.js";
import type { AuditRecord } from "../../server/service/audit-log.js";
import type { Store } from "../../server/store/store.js";
import { getErrorCode, InputError, runFileOperation, toInputError, UsageError } from "../errors.js";
import {
  collectValues,
  createAllowOutsideOption,
  formatExamples,
  parseNonEmpty,
  parsePort,
  SOURCE_PATH_HELP,
} from "../flags.js";
import { loadApi } from "../input/load-api.js";
import { checkSources, parseSources } from "../input/load-program.js";
import { hasHttpScheme } from "../input/read-document.js";
import { readPrivateKeyFile } from "../input/read-key-file.js";
import { runUntilStopped, throwListenError } from "../lifetime.js";
import { resolveRealPath } from "../paths.js";
import { toPrintable } from "../printable.js";
import { assembleServer } from "../serve/assemble.js";
import { addServerFlags, type ServerFlags } from "../serve/flags.js";
import { loadHooks } from "../serve/hooks.js";
import { listHandlerDirectories, loadHandlers } from "../serve/load-handlers.js";
import {
  addLoginFlags,
  checkLoginFlags,
  type LoginFlags,
  parseLoginFlags,
  warnIfNoReauthentication,
} from "../serve/login.js";
import { assertRequiredFlags } from "../serve/required-flags.js";
import { parseStepUpFlags, type StepUpFlags } from "../serve/step-up.js";
import { checkGatewayFlags } from "../serve/upstream.js";
import { logUncaughtErrors, UserModuleLoader } from "../serve/user-modules.js";
import { formatCount, formatIndentedList, print, printNote, printWarning } from "../terminal.js";

const DOCUMENT_FILE_PATTERN = /\.(json|ya?ml)$/i;

interface ServeOptions extends ServerFlags, StepUpFlags, LoginFlags {
  readonly keys?: string;
  readonly store?: string;
  readonly allowOutside?: boolean;
  readonly issuer?: string;
  readonly base?: string;
  readonly audience?: string;
  readonly provider?: ProviderName;
  readonly allowClient?: readonly string[];
  readonly clientAddressHeader?: string;
  readonly publisher?: string;
  readonly allowForeignPublisher?: boolean;
  readonly port?: number;
  readonly host?: string;
  readonly auditLog?: string;
}

export function defineCommand(command: Command): void {
  command
    .argument("<path>", `${SOURCE_PATH_HELP}; with --upstream, also an OpenAPI file`, parseNonEmpty)
    .option("--keys <file>", "the key file, from `bsig keys create`; required", parseNonEmpty)
    .option("--store <file or url>", "a SQLite file, created if missing, or a postgres:// URL; required", parseNonEmpty)
    .option("--issuer <url>", "the issuer of access tokens; by default from the source", parseNonEmpty)
    .option(
      "--base <url>",
      "the public base URL of calls, such as https://example.com/bowline/v1; by default from the source",
      parseNonEmpty,
    )
    .option("--audience <text>", "the aud claim of access tokens; by default the base URL", parseNonEmpty)
    .addOption(
      new Option("--provider <name>", "the format of access tokens on REST and MCP").choices(Object.keys(PROVIDERS)),
    )
    .option("--allow-client <id>", "accept only this client's tokens on REST and MCP; may be repeated", collectValues)
    .option(
      "--client-address-header <name>",
      "the header in which your proxy sends the client's address",
      parseNonEmpty,
    )
    .option("--publisher <did>", "a did:web on the host of the base URL", parseNonEmpty)
    .option("--allow-foreign-publisher", "allow a publisher on another host, which serves a copy of did.json")
    .option("--port <number>", "by default the port of a localhost base URL, or else $PORT or 8080", parsePort)
    .option("--host <address>", "by default every address, or loopback for a localhost base URL", parseNonEmpty)
    .option("--audit-log <file>", "append the audit log here, not to standard error", parseNonEmpty)
    .addOption(createAllowOutsideOption())
    .optionsGroup("Approvals:")
    .addOption(new Option("--step-up <method>", "how users are asked for approval").choices(["ciba", "page"]))
    .option("--step-up-client <id>", "the server's own client id at the issuer", parseNonEmpty)
    .option("--step-up-secret <source>", "that client's secret, from env:NAME or file:PATH")
    .option("--step-up-key <file>", "that client's private JWK, instead of a secret", parseNonEmpty)
    .option("--step-up-path <path>", "the path of the approval pages; by default /approvals", parseNonEmpty)
    .optionsGroup("Options:");
  addLoginFlags(addServerFlags(command))
    .addHelpText(
      "after",
      formatExamples(
        "serve api --keys keys.json --store store.db --issuer https://auth.example.com",
        "serve openapi.yaml --mcp --upstream https://api.internal --keys keys.json --store store.db --base https://mcp.example.com/bowline/v1 --login-issuer https://login.example.com --login-client bsig --login-secret env:LOGIN_SECRET --login-allow-domain example.com",
      ),
    )
    .action(runServe);
}

function runServe(path: string, options: ServeOptions): Promise<void> {
  return runUntilStopped(async (onStop) => {
    checkGatewayFlags(options);
    checkLoginFlags(options);
    const isDocument = DOCUMENT_FILE_PATTERN.test(path) && !hasHttpScheme(path);
    const api = isDocument
      ? buildDocumentGateway((await loadApi(path, options)).model)
      : { model: checkSources(parseSources([path])) };
    const { model } = api;
    const loader = new UserModuleLoader();
    const { loginHint, allowLogin, ...hooks } = await loadHooks(options.hooks, loader);
    assertRequiredFlags(options, { path, isDocument, server: model.server, hooks: { ...hooks, allowLogin } });
    checkAuditLog(options);
    const keyFile = options.keys as string;
    const hasLogin = options.loginIssuer !== undefined;
    const stepUp = hasLogin ? undefined : parseStepUpFlags(options);
    const store = openStoreFlag(options.store as string);
    onStop(() => store.close());
    if (readPrivateKeyFile(keyFile).keys.some(({ development }) => development)) {
      throw new InputError(`${keyFile} holds development keys. Create production keys with \`bsig keys create\`.`);
    }

    // A handlers directory beside a document belongs to something else.
    const directories = isDocument && !options.handlers ? [] : listHandlerDirectories(path, options.handlers);
    const handlers = await loadHandlers(model, directories.find(existsSync), loader);
    const login = parseLoginFlags(options, allowLogin);
    if (stepUp && hooks.approve) throw new UsageError("give --step-up, or `approve` in --hooks, but not both");
    if (options.provider && hooks.provider)
      throw new UsageError("give --provider, or `provider` in --hooks, but not both");
    const log = options.auditLog === undefined ? undefined : openAuditFile(options.auditLog);
    onStop(() => log?.close());

    // Checked before the server is created, whose task runner would report the same error again.
    await store.check().catch(throwListenError);

    logUncaughtErrors();
    const { base, issuer, audience, publisher, allowForeignPublisher, port, host } = options;
    const identity = { base, issuer, audience, publisher, allowForeignPublisher, keys: followKeyFile(keyFile) };
    const { provider, allowClient: allowedClients, clientAddressHeader } = options;
    const settings = {
      ...identity,
      provider,
      allowedClients,
      clientAddressHeader,
      ...hooks,
      stepUp: stepUp && { ...stepUp, loginHint },
      login,
      store,
      audit: log?.record,
    };
    const { handler, parts, implemented, forwarded, unimplemented } = assembleServer(api, handlers, options, settings);
    if (implemented.length + forwarded.length === 0) {
      throw new InputError(
        "no handler is implemented, and `bsig serve` has no mocks. Name their directory with --handlers, or forward with --upstream.",
      );
    }
    if (unimplemented.length > 0)
      printWarning(`these handlers are not implemented, and respond with 501:\n${formatIndentedList(unimplemented)}`);
    const stepUps = model.groups.flatMap(({ capabilities }) => capabilities.filter(({ stepUp }) => stepUp));
    if (stepUps.length > 0 && (stepUp ?? login ?? hooks.approve) === undefined) {
      const count = formatCount(stepUps.length, "capability needs", "capabilities need");
      printNote(`${count} step-up, and will be rejected: there is no --step-up, and no \`approve\` in --hooks`);
    }
    warnIfNoReauthentication(options, stepUps.length > 0 && hooks.approve === undefined);

    const server = await listen(handler, { port, host, signals: false }).catch(throwListenError);
    onStop(server.close);
    const gateway = forwarded.length === 0 ? "" : `, ${forwarded.length} forwarded to ${options.upstream}`;
    print(`Serving ${handler.base} on port ${server.port}: ${formatCount(implemented.length, "handler")}${gateway}`);
    if (parts.options.mcp !== undefined) {
      const url = new URL(parts.options.mcp.path, handler.base);
      print(`MCP hosts connect to ${url}. Its tool list has the signer ${await getSignerId(identity.keys())}`);
    }
    if (hasLogin)
      print(`Users sign in at ${options.loginIssuer}, with the redirect URI ${new URL(CALLBACK_PATH, handler.base)}`);
    await warnIfIssuerFails(
      (options.loginIssuer ?? issuer ?? model.server?.issuer) as string,
      hasLogin ? "sign-ins fail" : "calls get 503",
    );
  });
}

function openStoreFlag(location: string): Store {
  try {
    return openStore(location);
  } catch (error) {
    throw new UsageError(`--store: ${toInputError(error).message}`);
  }
}

/** Throws if `--audit-log` names the key file or the store, which an appended line would corrupt. */
function checkAuditLog(options: ServeOptions): void {
  if (options.auditLog === undefined) return;
  const log = resolveRealPath(options.auditLog);
  const conflictingFlag = (["keys", "store"] as const).find((name) => resolveRealPath(options[name] as string) === log);
  if (conflictingFlag !== undefined) throw new UsageError(`--audit-log and --${conflictingFlag} name the same file`);
}

interface AuditFile {
  record(record: AuditRecord): void;
  close(): void;
}

/** Opens the audit log. Each record is appended synchronously as a JSON line, before the response is sent. */
function openAuditFile(path: string): AuditFile {
  const descriptor = runFileOperation("write", path, () => openSync(path, "a", 0o600));
  return {
    record: (record) => void writeSync(descriptor, `${JSON.stringify(record)}\n`),
    close: () => closeSync(descriptor),
  };
}

/** Warns if the issuer's keys cannot be fetched. This is not an error, since an issuer may start after its servers. */
async function warnIfIssuerFails(issuer: string, consequence: string): Promise<void> {
  try {
    await new IssuerKeys(issuer, fetch, () => {}).load();
  } catch (error) {
    const cause = ((error as Error).cause ?? error) as Error;
    const reason = cause.message || getErrorCode(cause);
    printWarning(
      toPrintable(`the keys of the issuer ${issuer} cannot be fetched, and ${consequence} until they can: ${reason}`),
    );
  }
}
