import type { CallToolResult, Tool } from "@modelcontextprotocol/server";
import { type McpTool, McpToolBuilder } from "../../compiler/emit/mcp-tools.js";
import type { Capability, Model } from "../../compiler/model.js";
import { stringifyJson } from "../../compiler/schema/json.js";
import { getMcpAnnotations } from "../../runtime/protocol/mcp-annotations.js";
import type { Catalog } from "../catalog/catalog.js";
import { type CatalogCallOptions, type CatalogReply, createErrorReply } from "../catalog/results.js";
import { CATALOG_TOOLS } from "../catalog/tools.js";

/** Above this many characters output schemas are omitted: each inlines all its types, and hosts limit message size. */
const MAX_LIST_LENGTH = 4_000_000;

/** The tools that a bridge offers for a catalog. */
export interface BridgeToolProvider {
  readonly tools: readonly Tool[];
  run(
    name: string,
    toolArguments: unknown,
    options: Pick<CatalogCallOptions, "signal" | "onUpdate" | "send">,
  ): Promise<CallToolResult>;
  /** Returns the id of the capability that a tool call names, if any. */
  getCapabilityId(name: string, toolArguments: Record<string, unknown>): string | undefined;
  /** Like `run`, by capability id and with the capability's own input. */
  runCapability(id: string, input: unknown, options: CatalogCallOptions): Promise<CallToolResult>;
}

export function toTextResult({ text, isError }: CatalogReply): CallToolResult {
  return { content: [{ type: "text", text }], isError };
}

export const SEARCH_MODE_TOOLS: readonly Tool[] = CATALOG_TOOLS.map((tool) => ({
  ...tool,
  annotations: tool.name === "call" ? { destructiveHint: true, openWorldHint: true } : { readOnlyHint: true },
}));

/** Provides the four catalog tools: `search`, `describe`, `read` and `call`. */
export function createSearchToolProvider(catalog: Catalog): BridgeToolProvider {
  return {
    tools: SEARCH_MODE_TOOLS,
    getCapabilityId: (_name, { id }) => (typeof id === "string" ? id : undefined),
    run: (name, toolArguments, options) => catalog.run(name, toolArguments, options).then(toTextResult),
    runCapability: (id, input, options) => catalog.call(id, input, options).then(toTextResult),
  };
}

/** Provides one tool per capability. */
export function createEagerToolProvider(catalog: Catalog, model: Model): BridgeToolProvider {
  const builder = new McpToolBuilder(model);
  const capabilities = [...builder.capabilities.values()];
  const tools =
    listTools(capabilities, (capability) => builder.buildTool(capability), MAX_LIST_LENGTH) ??
    (listTools(capabilities, (capability) => builder.buildToolWithoutOutput(capability), Infinity) as Tool[]);
  const structuredCapabilities = new Map(
    tools.flatMap(({ name, outputSchema }) => {
      const capability = builder.capabilities.get(name) as Capability;
      return outputSchema ? [[capability.id, capability]] : [];
    }),
  );
  async function runCapability(id: string, input: unknown, options: CatalogCallOptions): Promise<CallToolResult> {
    const callResult = await catalog.call(id, input, options);
    const response = callResult.answer;
    const capability = structuredCapabilities.get(id);
    if (response === undefined || !("result" in response) || capability === undefined) return toTextResult(callResult);
    const { result } = response;
    return { ...toTextResult(callResult), structuredContent: builder.wrapsResult(capability) ? { result } : result };
  }
  return {
    tools,
    runCapability,
    getCapabilityId: (name) => builder.capabilities.get(name)?.id,
    async run(name: string, toolArguments: unknown, options: CatalogCallOptions): Promise<CallToolResult> {
      const capability = builder.capabilities.get(name);
      if (capability === undefined) return toTextResult(createErrorReply(`There is no tool ${name}.`));
      return runCapability(capability.id, builder.restoreInput(capability, toolArguments), options);
    },
  };
}

/** Builds the tool definitions. Returns undefined if their JSON exceeds `maxLength` characters. */
function listTools(
  capabilities: readonly Capability[],
  buildTool: (capability: Capability) => McpTool,
  maxLength: number,
): Tool[] | undefined {
  const tools: Tool[] = [];
  let length = 0;
  for (const capability of capabilities) {
    // An imported tool's annotations are untrusted, and its other fields describe the original server.
    const { name, title, description, inputSchema, outputSchema } = buildTool(capability);
    const text = stringifyJson({
      name,
      title,
      description,
      inputSchema,
      outputSchema,
      annotations: getMcpAnnotations(capability),
    });
    length += text.length;
    if (length > maxLength) return undefined;
    tools.push(JSON.parse(text));
  }
  return tools;
}
