import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Command, Option } from "commander";
import type { Pins } from "../../codegen/client/pins.js";
import type { Emitter } from "../../codegen/emitters/emitter.js";
import type { IntegrationName } from "../../codegen/emitters/integration-names.js";
import { createSdkEmitter } from "../../codegen/emitters/sdk.js";
import type { McpServerTarget } from "../../codegen/sdk/mcp-connect.js";
import type { PackageOptions } from "../../codegen/sdk/package.js";
import { computeSourcePins } from "../../codegen/sdk/remote.js";
import { findUnknownSubsetNames, selectModelSubset } from "../../codegen/sdk/subset.js";
import type { ImportExtension } from "../../codegen/text/import-extension.js";
import { getCallProtocol } from "../../codegen/types/view-table.js";
import type { OpenApiVersion } from "../../compiler/emit/openapi-versions/index.js";
import { getAllCapabilities, type Model } from "../../compiler/model.js";
import { toRestBindingModel } from "../../compiler/rest-binding.js";
import { addConnectFlags, type ConnectFlags } from "../call/flags.js";
import { assertWatchable, runOrWatch } from "../config/run-or-watch.js";
import { InputError, UsageError } from "../errors.js";
import {
  createAllowOutsideOption,
  createImportExtensionOption,
  createIntegrationsOption,
  formatExamples,
  parseNonEmpty,
} from "../flags.js";
import { DownloadError } from "../input/download.js";
import { isBsigPath, loadApi } from "../input/load-api.js";
import { hasHttpScheme, type ReadDocumentOptions } from "../input/read-document.js";
import { PACKAGE_ROOT } from "../installation.js";
import { createRedirectPortOption, type McpFlags } from "../mcp/flags.js";
import { applyChanges } from "../output/apply-changes.js";
import { emitWithNotes, printDependencies } from "../output/emit.js";
import { createOpenApiVersionOption, createRestOpenApiEmitter } from "../output/openapi.js";
import { planOutput, throwIfConflicts, throwIfStale } from "../output/plan-output.js";
import { loadPythonEmitter, validatePythonOptions } from "../output/python.js";
import { formatCount, formatIndentedList, printNote, printNotes } from "../terminal.js";

interface SdkSourceOptions extends ConnectFlags, McpFlags, ReadDocumentOptions {
  /** The arguments, if the source is a command that starts an MCP server. */
  readonly commandArguments?: readonly string[] | undefined;
}

interface SdkOutputOptions {
  readonly output: string;
  /** The user's emitters, from the configuration file. */
  readonly emitters?: readonly Emitter[];
  /** Runs only `emitters`. */
  readonly omitsSdk?: boolean;
  readonly language?: "typescript" | "python";
  readonly only?: readonly string[];
  readonly package?: string;
  readonly importExtension: ImportExtension;
  readonly with?: readonly IntegrationName[];
  readonly validate?: boolean;
  readonly rest?: boolean;
  readonly openapiVersion?: OpenApiVersion;
  readonly dates?: boolean;
  readonly documents?: boolean;
  readonly watch?: boolean;
  readonly check?: boolean;
  readonly force?: boolean;
}

const PACKAGE_SPECIFIER = /^((?:@[a-z\d][\w.-]*\/)?[a-z\d][a-z\d._-]*)(?:@(.+))?$/;
const SEMVER = /^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)(-[\da-z.-]+)?(\+[\da-z.-]+)?$/i;

export function defineCommand(command: Command): void {
  command
    .usage("[options] <source>\n       bsig sdk [options] -- <command...>")
    .argument("<source>", "BSig, an OpenAPI document, an MCP tool list, or a Bowline or MCP server: a path or a URL")
    .argument("[arguments...]", "after --, the source is a command that starts an MCP server")
    .requiredOption("-o, --output <directory>", "the output directory", parseNonEmpty)
    .addOption(
      new Option("--language <name>", "the language of the SDK; by default typescript").choices([
        "typescript",
        "python",
      ]),
    )
    .option("--only <names>", "a comma-separated list of the groups, operations and webhooks to include", collectNames)
    .option("--package <name[@version]>", "write a package that can be published")
    .addOption(createIntegrationsOption())
    .option("--validate", "validate results and webhook payloads at run time")
    .option("--dates", "represent dates as Date objects")
    .option("--rest", "call the REST binding of a bsig server, and also write its OpenAPI document")
    .addOption(createOpenApiVersionOption())
    .option("--documents", "include a Bowline server's descriptors, to compare later versions with")
    .option("--token-env <variable>", "the variable with the bearer token of an MCP server at a URL", parseNonEmpty)
    .addOption(createRedirectPortOption())
    .addOption(createImportExtensionOption().conflicts("package"))
    .addOption(createAllowOutsideOption())
    .option("-w, --watch", "generate again whenever the source changes")
    .addOption(new Option("--check", "change nothing, and fail if the output is stale").conflicts(["watch", "force"]))
    .option("--force", "replace output files that were edited, or not written by bsig");
  addConnectFlags(command)
    .addHelpText(
      "after",
      formatExamples(
        "sdk openapi.yaml -o src/api",
        "sdk openapi.yaml -o src/api --with react-query,zod,msw",
        "sdk api -o src/api --rest --watch",
        "sdk openapi.json -o sdk --only invoices --package @acme/billing",
        "sdk openapi.yaml --language python -o billing",
        "sdk -o src/memory -- npx -y @modelcontextprotocol/server-memory",
      ),
    )
    .action(async (source: string, args: string[], options: SdkSourceOptions & SdkOutputOptions) => {
      const isCommand = process.argv.at(-args.length - 2) === "--" && process.argv.at(-args.length - 1) === source;
      if (args.length > 0 && !isCommand) command.error("error: too many arguments. Put -- before a command.");
      // A usage error is reported before a download starts.
      parsePackageSpecifier(options.package);
      if (options.language === "python") validatePythonOptions(options);
      if (options.openapiVersion && !options.rest) throw new UsageError("--openapi-version needs --rest");
      if (options.watch && isCommand) throw new UsageError("--watch needs a file or a directory, not a command");
      assertWatchable(source, options.watch);
      const commandArguments = isCommand ? args : undefined;
      await runOrWatch(options.watch, async (onRead) =>
        writeSdk(source, await loadSdkSource(source, { ...options, commandArguments, onRead }), options),
      );
    });
}

function collectNames(list: string, previous: readonly string[] = []): string[] {
  return [...previous, ...list.split(",").map((name) => parseNonEmpty(name.trim()))];
}

function parsePackageSpecifier(specifier: string | undefined): [name: string | undefined, version: string | undefined] {
  const [, name, version] = PACKAGE_SPECIFIER.exec(specifier ?? "") ?? [];
  if (specifier !== undefined && (name === undefined || !SEMVER.test(version ?? "1.0.0"))) {
    throw new UsageError("--package takes an npm package name with an optional version, such as @acme/billing@1.2.0");
  }
  return [name, version];
}

/** Writes the SDK of `loaded`, or only verifies it with `check`. Returns a summary line. */
export async function writeSdk(source: string, loaded: SdkSource, options: SdkOutputOptions): Promise<string> {
  const { output, only, validate, dates, documents, omitsSdk } = options;
  const [name, version] = parsePackageSpecifier(options.package);
  if (options.rest && (loaded.mcp !== undefined || (hasHttpScheme(source) && loaded.pins !== undefined))) {
    throw new UsageError("--rest needs the BSig source or the OpenAPI document, which has the routes");
  }
  const {
    model: fullModel,
    pins,
    mcp,
  }: SdkSource = options.rest ? { model: toRestBindingModel(loaded.model) } : loaded;
  if (documents && pins?.server === undefined) {
    throw new UsageError("--documents is for a Bowline server, or for BSig whose server has a base");
  }
  const model = only === undefined ? fullModel : selectSubset(fullModel, only);
  const operationCount = model.groups.reduce((count, { capabilities }) => count + capabilities.length, 0);
  if (operationCount + model.webhooks.length === 0) throw new InputError(`${source} has no operation and no webhook`);

  const packageOptions = name === undefined ? undefined : getPackageOptions(name, version, model);
  const { importExtension, with: integrations } = options;
  const isPython = options.language === "python";
  const emitters: Emitter[] = [];
  if (isPython) emitters.push(await loadPythonEmitter(model, options, packageOptions));
  else if (!omitsSdk) {
    const sources = JSON.parse(readFileSync(join(PACKAGE_ROOT, "dist/sdk-runtime.json"), "utf8"));
    const sdkOptions = { validate, mcp, documents, package: packageOptions, importExtension, integrations };
    emitters.push(createSdkEmitter(sdkOptions, sources));
  }
  if (options.rest) emitters.push(createRestOpenApiEmitter(options.openapiVersion));
  // The user's emitters run first, so that types.ts has each type that they refer to.
  const { outputs, dependencies } = await emitWithNotes(model, [...(options.emitters ?? []), ...emitters], {
    dates,
    getPins: () => pins,
  });
  const plan = planOutput(output, [{ kinds: ["sdk"], files: outputs.flatMap(({ files }) => files) }]);
  if (options.check) {
    throwIfStale(plan);
    return `${output} is up to date`;
  }
  if (!options.force) throwIfConflicts(plan);
  applyChanges([...plan.writes, ...plan.manifestWrites], plan.removals);

  if (packageOptions === undefined) printDependencies("the SDK", dependencies);
  if (model.webhooks.length > 0 && !validate && !omitsSdk && !isPython)
    printNote("webhook payloads have types; --validate adds their validators");
  const webhooks = model.webhooks.length === 0 ? "" : ` and ${formatCount(model.webhooks.length, "webhook")}`;
  const summary = `Built ${output}: ${formatCount(operationCount, "operation")}${webhooks}, ${formatCount(plan.writes.length, "file")} written`;
  return !omitsSdk && hasBowlineCapability(model) && pins?.server === undefined ? `${summary}. ${REST_HINT}` : summary;
}

const REST_HINT = "Capabilities without a route are called over Bowline; for REST with a Bearer token, add --rest";

function hasBowlineCapability(model: Model): boolean {
  return getAllCapabilities(model).some((capability) => getCallProtocol(capability) === "bowline");
}

export interface SdkSource {
  readonly model: Model;
  readonly pins?: Pins | undefined;
  readonly mcp?: McpServerTarget;
}

/** Loads `source` as an MCP server's command, a Bowline server, BSig or a document, or else as an MCP server's URL. */
export async function loadSdkSource(source: string, options: SdkSourceOptions): Promise<SdkSource> {
  const { commandArguments, tokenEnv } = options;
  const loadMcpServer = async (): Promise<SdkSource> =>
    (await import("../mcp/discover-api.js")).discoverMcpApi([source, ...(commandArguments ?? [])], options);
  if (commandArguments !== undefined || tokenEnv !== undefined) return loadMcpServer();
  const bowlineApi = hasHttpScheme(source)
    ? await (await import("../call/discover-api.js")).discoverApi(source, options)
    : undefined;
  if (bowlineApi !== undefined) return bowlineApi;
  try {
    const { model, notes } = await loadApi(source, { ...options, forClient: true });
    printNotes(notes);
    return { model, pins: isBsigPath(source) ? computeSourcePins(model) : undefined };
  } catch (error) {
    // An MCP endpoint rejects a plain GET with a 4xx status.
    if (!(error instanceof DownloadError && Math.trunc((error.status ?? 0) / 100) === 4)) throw error;
    if (/\.(json|ya?ml)$/i.test(new URL(source).pathname)) throw error;
    return loadMcpServer().catch((mcpError: unknown) => {
      throw mcpError instanceof InputError ? new InputError(`${error.message}\n${mcpError.message}`) : mcpError;
    });
  }
}

/** Applies `--only`. Throws a `UsageError` with suggestions if a name is unknown. */
function selectSubset(model: Model, names: readonly string[]): Model {
  const unknownNames = findUnknownSubsetNames(model, names);
  if (unknownNames.length === 0) return selectModelSubset(model, names);
  const lines = unknownNames.map(
    ([name, suggestion]) => `\`${name}\`${suggestion === undefined ? "" : ` (did you mean \`${suggestion}\`?)`}`,
  );
  const groups = unknownNames.every(([, suggestion]) => suggestion)
    ? ""
    : `\nThe groups are:\n${formatIndentedList(model.groups.map(({ name }) => name))}`;
  throw new UsageError(`--only names no group, operation or webhook: ${lines.join(", ")}${groups}`);
}

function getPackageOptions(name: string, version: string | undefined, { server }: Model): PackageOptions {
  return {
    name,
    version: version ?? (server !== undefined && SEMVER.test(server.version) ? server.version : "1.0.0"),
  };
}
