import type { Client, Tool as SdkTool } from "@modelcontextprotocol/client";
import { buildContract } from "../../codegen/contract.js";
import { getBodyKind } from "../../codegen/rest/media-types.js";
import type { Capability, Model } from "../../compiler/model.js";
import type { HttpContract } from "../../runtime/contract.js";
import { mcpTransport } from "../../runtime/mcp-transport/transport.js";
import { BowlineError } from "../../runtime/protocol/error.js";
import { toServerProblem } from "../../runtime/protocol/problems.js";
import type { AnyHandler } from "../../server/dispatch/capabilities.js";
import { createProblemError, ProblemError } from "../../server/dispatch/problem-error.js";
import { computeToolDigest, type McpToolJson } from "./digests.js";
import { getMcpToolName, listUpstreamTools } from "./upstream-tools.js";

/** The maximum delay of a timer. The caller's `signal` ends the call instead. */
const NO_TIMEOUT = 2 ** 31 - 1;

export interface WrappedTools {
  readonly contract: HttpContract;
  readonly handlers: object;
}

/**
 * Creates the contract and the handlers that serve a connected MCP server's `tools`, which `model` was imported from.
 */
export async function wrapTools(client: Client, tools: readonly McpToolJson[], model: Model): Promise<WrappedTools> {
  const toolsByName = new Map(tools.map((tool) => [tool.name, tool]));
  const getCurrentDigests = await watchToolDigests(client);

  function createToolHandler(group: string, capability: Capability): AnyHandler {
    const { name, effect } = capability;
    const tool = toolsByName.get(getMcpToolName(capability)) as McpToolJson;
    const digest = computeToolDigest(tool);
    const info = { effect, tool: { name: tool.name, structured: getBodyKind(capability.output, model) !== "unknown" } };
    const callOptions = { timeout: NO_TIMEOUT, toolDefinition: tool as unknown as SdkTool };
    const transport = mcpTransport({
      callTool: (request, options) => client.callTool(request, { ...options, ...callOptions }),
    });
    return async (_input, { sentInput: input, signal }) => {
      if (!(await getCurrentDigests()).has(digest)) {
        const hint = "The MCP server has changed or removed this tool, so nothing was done. Start the bridge again.";
        throw createProblemError("descriptor-outdated", { hint });
      }
      try {
        return (await transport.call({ group, name, input, signal }, info)).result;
      } catch (error) {
        if (!(error instanceof BowlineError)) throw error;
        const problem = error.code === "tool-error" ? { ...error.problem, status: 500 } : error.problem;
        throw new ProblemError(toServerProblem(problem));
      }
    };
  }

  const groups = model.groups.map(({ name, capabilities }) => [
    name,
    Object.fromEntries(capabilities.map((capability) => [capability.name, createToolHandler(name, capability)])),
  ]);
  return { contract: buildContract(model), handlers: Object.fromEntries(groups) };
}

/** Returns a getter of the server's tool digests. They are cached until the server sends `tools/list_changed`. */
async function watchToolDigests(client: Client): Promise<() => Promise<ReadonlySet<string>>> {
  let digests: Promise<ReadonlySet<string>> | undefined;
  const invalidate = (): void => {
    digests = undefined;
  };
  client.setNotificationHandler("notifications/tools/list_changed", invalidate);
  if (client.getProtocolEra() === "modern" && client.getServerCapabilities()?.tools?.listChanged) {
    await client.listen({ toolsListChanged: true });
  }
  return () => {
    digests ??= listUpstreamTools(client).then(
      ({ tools }) => new Set(tools.map(computeToolDigest)),
      () => {
        invalidate();
        throw createProblemError("unavailable", { hint: "The MCP server did not list its tools. Nothing was done." });
      },
    );
    return digests;
  };
}
