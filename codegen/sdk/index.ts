import type { OutputFile } from "../../compiler/emit/index.js";
import type { Model } from "../../compiler/model.js";
import { nameFunctions } from "../client/function-names.js";
import { generateFunctionsModule } from "../client/functions-module.js";
import { generateClientModule } from "../client/module.js";
import { createModuleContext } from "../client/operation.js";
import type { Pins } from "../client/pins.js";
import { ValueHandlingWriter } from "../client/value-handling.js";
import { type NamedGroup, nameGroups } from "../group-names.js";
import { formatBracketedList } from "../text/literals.js";
import { formatGeneratedModule } from "../text/module.js";
import { TypeTable } from "../types/type-table.js";
import { type CallProtocol, getCallProtocol } from "../types/view-table.js";
import { generateConnectModule, MCP_CLIENT_PACKAGE, type McpServerTarget } from "./mcp-connect.js";
import { normalizeForClient } from "./normalize-for-client.js";
import { type PackageOptions, wrapInPackage } from "./package.js";
import { generatePublishedModule, REMOTE_EXPORTS } from "./remote.js";
import { copyRuntime, type RuntimeCopy, type RuntimeSources } from "./runtime-copy.js";
import { generateWebhooksModule } from "./webhooks.js";

const RUNTIME = "./runtime/index.js";

export interface SdkOptions {
  /** Validates results at run time, and adds parsers for webhooks. */
  readonly validate?: boolean | undefined;
  readonly dates?: boolean | undefined;
  /** The pins of the whole API, even if the model is a subset. */
  readonly pins?: Pins | undefined;
  /** Includes the pinned documents. */
  readonly documents?: boolean | undefined;
  /** Adds a `connect` function for this MCP server. */
  readonly mcp?: McpServerTarget | undefined;
  readonly package?: PackageOptions | undefined;
  /** Further modules, which lie beside client.ts. */
  readonly extraFiles?: readonly OutputFile[] | undefined;
  /** The normalized model and its types, if they have already been computed. */
  readonly types?: { readonly model: Model; readonly table: TypeTable } | undefined;
}

/** Generates a standalone client, with a copy of the runtime files that it needs. */
export function generateSdk(sourceModel: Model, options: SdkOptions, sources: RuntimeSources): RuntimeCopy {
  const model = options.types?.model ?? normalizeForClient(sourceModel);
  const { validate = false, dates = false, pins, mcp } = options;
  const table = options.types?.table ?? new TypeTable(model, { sdk: true, dates });
  const groups = nameGroups(model);
  const values = new ValueHandlingWriter(model, validate);
  const wires = new Set(model.groups.flatMap(({ capabilities }) => capabilities.map(getCallProtocol)));
  const isRemote = pins?.server !== undefined;
  const hasDocuments = isRemote && options.documents === true;
  const hasWebhooks = model.webhooks.length > 0;

  const context = createModuleContext(model, table, values, pins);
  const functionNames = nameFunctions(groups);
  const generatedFiles: OutputFile[] = [
    {
      path: "functions.ts",
      text: generateFunctionsModule(groups, { ...context, imported: new Set() }, RUNTIME, functionNames),
    },
    { path: "client.ts", text: generateClientModule(groups, context, RUNTIME, functionNames) },
  ];
  if (hasDocuments) generatedFiles.push({ path: "published.ts", text: generatePublishedModule(sourceModel, pins) });
  if (mcp !== undefined) generatedFiles.push({ path: "connect.ts", text: generateConnectModule(mcp) });
  if (hasWebhooks) {
    generatedFiles.push({
      path: "webhooks.ts",
      text: generateWebhooksModule(model.webhooks, table, validate ? values : undefined, RUNTIME),
    });
  }
  const webhookExports = hasWebhooks ? ["type Webhooks", ...(validate ? ["parseWebhook"] : [])] : [];
  generatedFiles.push({ path: "types.ts", text: table.generateModule() }, ...values.generateFiles(RUNTIME));
  generatedFiles.push({
    path: "index.ts",
    text: generateIndexModule(groups, wires, webhookExports, isRemote, hasDocuments, mcp !== undefined),
  });

  const isPartNeeded = {
    core: true,
    rest: wires.has("rest"),
    restFeatures: wires.has("rest"),
    mcp: wires.has("mcp"),
    remote: isRemote,
    signIn: isRemote,
    pagination: isPaginated(groups),
    checks: validate,
    webhooks: validate && hasWebhooks,
  };
  const parts = (Object.keys(isPartNeeded) as (keyof typeof isPartNeeded)[]).filter((part) => isPartNeeded[part]);
  const { files: runtime, dependencies: libraries } = copyRuntime(parts, sources);
  const dependencies = { ...libraries, ...(mcp && { [MCP_CLIENT_PACKAGE]: mcp.clientRange }) };
  const files = [...generatedFiles, ...(options.extraFiles ?? []), ...runtime];
  if (options.package === undefined) return { files, dependencies };
  return {
    files: wrapInPackage(files, model, options.package, dependencies, sources.versions.typescript as string),
    dependencies,
  };
}

function isPaginated(groups: readonly NamedGroup[]): boolean {
  return groups.some(({ group }) => group.capabilities.some(({ pagination }) => pagination !== undefined));
}

/** Generates index.ts. Its named exports shadow API types of the same name, which remain available under `types`. */
function generateIndexModule(
  groups: readonly NamedGroup[],
  wires: ReadonlySet<CallProtocol>,
  webhookExports: readonly string[],
  isRemote: boolean,
  hasDocuments: boolean,
  hasConnect: boolean,
): string {
  const fromClient = [
    "type Client",
    "createClient",
    ...groups.flatMap(({ stem }) => [`type ${stem}Client`, `create${stem}Client`]),
  ];
  const fromRuntime = ["BowlineError", "BSIG_VERSION", "type CallOptions", "type Transport"];
  if (wires.has("rest")) {
    fromClient.unshift("type Auth", "type ClientOptions");
    fromRuntime.push(
      "refreshOnUnauthorized",
      "RestError",
      "type NamedEventStream",
      "type Interceptor",
      "type RestRequest",
      "type RestCallOptions",
      "type RestResponse",
    );
  }
  if (wires.has("rest") || groups.some(({ group }) => group.capabilities.some(({ isStream }) => isStream))) {
    fromRuntime.push("type EventStream", "type ItemStream", "type ServerSentEvent");
  }
  if (isRemote) {
    fromClient.unshift("type ClientOptions");
    fromRuntime.push(...REMOTE_EXPORTS);
  }
  if (isPaginated(groups)) fromRuntime.push("type PageParam", "type ResultPage");
  if (wires.has("mcp")) fromRuntime.push("mcpTransport", "type ToolCaller", "type ToolResult");
  const formatExport = (names: readonly string[], from: string): string =>
    `export ${formatBracketedList("{", names, "}", "", from.length + 16)} from "${from}";`;
  const lines = [
    formatExport(fromClient, "./client.js"),
    formatExport(fromRuntime, RUNTIME),
    'export * from "./types.js";',
    'export * as types from "./types.js";',
  ];
  if (hasDocuments) lines.push(formatExport(["generatedFrom"], "./published.js"));
  if (hasConnect) lines.push(formatExport(["connect", "type Connection", "type ConnectOptions"], "./connect.js"));
  if (webhookExports.length > 0) lines.push(formatExport(webhookExports, "./webhooks.js"));
  return formatGeneratedModule([], [lines.join("\n")]);
}
