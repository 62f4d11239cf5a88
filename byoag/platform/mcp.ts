import { type CallToolResult, McpServer, type Tool as McpTool } from "@modelcontextprotocol/server";
import { exchangeMcpMessage } from "../../agent/binding/http-exchange.js";
import { getOrInsert } from "../../compiler/collections.js";
import { McpInput } from "../../compiler/emit/mcp-input.js";
import type { HttpContract } from "../../runtime/contract.js";
import { getMcpAnnotations } from "../../runtime/protocol/mcp-annotations.js";
import type { OutgoingResponse } from "../../server/http/messages.js";
import type { RequestContext } from "../../server/http/request-context.js";
import type { Service } from "../../server/service/service.js";
import { META, PROTOCOL_VERSION, type ToolOutcome } from "../wire/index.js";
import type { PlatformSettings } from "./settings.js";
import { createInputSchema, type PlatformTool } from "./tools.js";

const inputsByTool = new WeakMap<PlatformTool, McpInput>();

/** The tools of one engagement. */
export interface ToolProvider {
  readonly contract: HttpContract;
  readonly tools: readonly PlatformTool[];
  callTool(name: string, input: unknown, idempotencyKey: unknown): Promise<ToolOutcome>;
}

/** Handles one JSON-RPC message. There is no session, so each message is authenticated and authorized separately. */
export function handleMcpMessage(
  service: Service,
  context: RequestContext,
  parsedBody: unknown,
  settings: PlatformSettings,
  toolProvider: ToolProvider,
): Promise<OutgoingResponse> {
  const mcp = new McpServer({ name: settings.displayName, version: PROTOCOL_VERSION });
  const { server } = mcp;
  server.registerCapabilities({ tools: {} });
  server.setRequestHandler("tools/list", () => ({
    tools: toolProvider.tools.map((tool) => toMcpTool(tool, toolProvider.contract)),
  }));
  server.setRequestHandler("tools/call", async ({ params: { name, arguments: toolArguments = {}, _meta } }) => {
    const tool = toolProvider.tools.find(({ mcpName }) => mcpName === name);
    const input = tool && getToolInput(tool, toolProvider.contract).restoreKeys(toolArguments);
    return toCallToolResult(await toolProvider.callTool(name, input, _meta?.[META.idempotencyKey]));
  });
  return exchangeMcpMessage(service, context, parsedBody, mcp);
}

function getToolInput(tool: PlatformTool, source: HttpContract): McpInput {
  return getOrInsert(inputsByTool, tool, () => new McpInput(createInputSchema(tool, source)));
}

function toMcpTool(tool: PlatformTool, source: HttpContract): McpTool {
  return {
    name: tool.mcpName,
    description: tool.descriptor.summary,
    inputSchema: getToolInput(tool, source).buildSchema() as McpTool["inputSchema"],
    annotations: getMcpAnnotations(tool.contract),
    _meta: { [META.capability]: tool.capability },
  };
}

function toCallToolResult(outcome: ToolOutcome): CallToolResult {
  const content = [{ type: "text", text: JSON.stringify(outcome) } as const];
  return { content, structuredContent: outcome, isError: outcome.status === "failed" };
}
