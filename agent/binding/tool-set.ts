import type { Implementation, ListToolsResult, Tool } from "@modelcontextprotocol/server";
import { selectToolForm } from "../../compiler/emit/mcp-tools.js";
import type { Model } from "../../compiler/model.js";
import { importPublishedGroups } from "../../importers/bowline/index.js";
import type { Discovery } from "../../runtime/contract.js";
import type { MountedServer } from "../../server/bindings/bowline/options.js";
import { mayBecomeTask } from "../../server/dispatch/capabilities.js";
import type { KeySet } from "../../server/keys/key-set.js";
import { createInstructions, findUnusedName } from "../bridge/messages.js";
import { type BridgeToolProvider, createEagerToolProvider, createSearchToolProvider } from "../bridge/tool-provider.js";
import { Catalog } from "../catalog/catalog.js";
import { computeJsonDigest, computeToolDigest, type McpToolJson, SIGNATURE_META_KEY } from "../mcp/digests.js";
import { SIGNED_TOOLS_TYPE, type SignedTools, signClaims } from "../mcp/signature.js";
import type { McpBindingOptions } from "./binding.js";

const KEY_SCHEMA = {
  type: "string",
  description: "Optional. Give a new value to repeat an identical call on purpose.",
};
const TICKET_SCHEMA: Tool["inputSchema"] = {
  type: "object",
  properties: { ticket: { type: "string" } },
  required: ["ticket"],
};

/** The tools and instructions of an endpoint, which are the same for every caller. */
export class ToolSet {
  readonly serverInfo: Implementation;
  readonly toolsByName = new Map<string, Tool>();
  /** By tool name, the argument that this binding has added for the idempotency key. */
  readonly keyArguments = new Map<string, string>();
  /** Listed only if a capability may become a task, as is `cancelToolName`. */
  readonly waitToolName: string;
  readonly cancelToolName: string;
  private signedList: { readonly keys: KeySet; readonly result: Promise<ListToolsResult> } | undefined;

  private constructor(
    private readonly server: MountedServer,
    readonly provider: BridgeToolProvider,
    readonly instructions: string,
    isEager: boolean,
  ) {
    const { toolsByName } = this;
    const { name, groups } = server.contract.discovery;
    this.serverInfo = { name, version: computeJsonDigest(groups.map(({ entry }) => entry)).slice(-12) };
    for (const tool of provider.tools) {
      toolsByName.set(tool.name, isEager && !tool.annotations?.readOnlyHint ? this.addKeyArgument(tool) : tool);
    }
    this.waitToolName = findUnusedName("wait", [...toolsByName.keys()]);
    this.cancelToolName = findUnusedName("cancel", [...toolsByName.keys()]);
    if (!server.service.hasTaskCapabilities()) return;
    const taskTools: Tool[] = [
      {
        name: this.waitToolName,
        description: "Wait for an unfinished call.",
        inputSchema: TICKET_SCHEMA,
        annotations: { readOnlyHint: true },
      },
      {
        name: this.cancelToolName,
        description: "Cancel an unfinished call.",
        inputSchema: TICKET_SCHEMA,
        annotations: { destructiveHint: false, idempotentHint: true },
      },
    ];
    for (const tool of taskTools) toolsByName.set(tool.name, tool);
  }

  static async create(server: MountedServer, options: McpBindingOptions): Promise<ToolSet> {
    const model = options.model ?? importModel(server.contract.discovery);
    const { tools = selectToolForm(model) } = options;
    const isEager = tools === "eager";
    const catalog = new Catalog();
    await catalog.add("", { call: rejectAnonymousCall, dryRun: rejectAnonymousCall }, { model });
    const provider = isEager ? createEagerToolProvider(catalog, model) : createSearchToolProvider(catalog);
    return new ToolSet(server, provider, createInstructions(isEager, catalog.overview()), isEager);
  }

  /** Whether a tool call is of a capability that may become a task. */
  mayStartTask(toolName: string, toolArguments: Record<string, unknown>): boolean {
    const capability = this.server.catalog.capabilities.get(
      this.provider.getCapabilityId(toolName, toolArguments) ?? "",
    );
    return capability !== undefined && mayBecomeTask(capability.contract);
  }

  /** Returns the result of `tools/list`, signed with the server's active key. */
  listTools(): Promise<ListToolsResult> {
    const keys = this.server.keyring.getKeySet();
    if (this.signedList?.keys !== keys) this.signedList = { keys, result: this.signToolList(keys) };
    return this.signedList.result;
  }

  private async signToolList(keys: KeySet): Promise<ListToolsResult> {
    const tools = [...this.toolsByName.values()];
    const claims: SignedTools = {
      tools: tools.map((tool) => computeToolDigest(tool as McpToolJson)),
      instructions: [computeJsonDigest(this.instructions)],
    };
    return { tools, _meta: { [SIGNATURE_META_KEY]: await signClaims(keys, SIGNED_TOOLS_TYPE, claims) } };
  }

  private addKeyArgument(tool: Tool): Tool {
    const { properties = {} } = tool.inputSchema;
    const name = findUnusedName("idempotencyKey", Object.keys(properties));
    this.keyArguments.set(tool.name, name);
    return { ...tool, inputSchema: { ...tool.inputSchema, properties: { ...properties, [name]: KEY_SCHEMA } } };
  }
}

function importModel({ groups }: Discovery): Model {
  return importPublishedGroups(
    groups.map(({ document, docs }) => ({ document: JSON.parse(document), docs: JSON.parse(docs) })),
  );
}

/** The catalog is shared by all callers, so each call must bring its own `send`. */
function rejectAnonymousCall(): Promise<never> {
  return Promise.reject(new Error("An MCP call has no `send` option, and so no principal."));
}
