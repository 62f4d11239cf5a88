import { existsSync } from "node:fs";
import type { Command } from "commander";
import { wrapTools } from "../../../agent/mcp/wrap-tools.js";
import { serveStdio } from "../../../server/bindings/stdio/node/serve.js";
import { getActiveKey } from "../../../server/keys/key-set.js";
import { InputError } from "../../errors.js";
import { formatExamples, parseByteCount } from "../../flags.js";
import { connectMcp, formatMcpServerName, listTools } from "../../mcp/connect.js";
import { addWrappedServerFlags, type McpFlags } from "../../mcp/flags.js";
import { Sidecar, type SidecarFlags } from "../../mcp/sidecar.js";
import { createToolsModel } from "../../mcp/tools-model.js";
import { toPrintable } from "../../printable.js";
import { formatCount, formatIndentedList, printNote, printWarning } from "../../terminal.js";

interface WrapOptions extends McpFlags, SidecarFlags {
  readonly maxBody?: number;
}

export function defineCommand(command: Command): void {
  addWrappedServerFlags(command)
    .option("--max-body <bytes>", "the maximum input size; by default 1048576", parseByteCount)
    .addHelpText("after", formatExamples("mcp wrap --name memory -- npx -y @modelcontextprotocol/server-memory"))
    .action(runWrap);
}

async function runWrap(server: readonly string[], options: WrapOptions): Promise<void> {
  const sidecar = await Sidecar.open(server, options);
  const client = await connectMcp(server, options);
  const disconnected = new AbortController();
  client.onclose = (): void => disconnected.abort();
  try {
    const { tools } = await listTools(client);
    const effects = sidecar.getReviewedEffects(tools);
    const { contract, handlers } = await wrapTools(client, tools, createToolsModel(tools, effects));
    if (!existsSync(sidecar.path)) await sidecar.saveReviews(tools);
    const changedTools = sidecar.findChangedTools(tools).map(toPrintable);
    if (changedTools.length > 0) {
      printWarning(
        `${formatCount(changedTools.length, "review")} lapsed, as the tool has changed:\n${formatIndentedList(changedTools)}`,
      );
    }
    if (effects.size < tools.length) {
      const count = formatCount(tools.length - effects.size, "tool needs", "tools need");
      printNote(`${count} approval for each call, until \`bsig mcp review\` has set the effect`);
    }
    const signingKey = getActiveKey(sidecar.keys).jwk;
    await serveStdio(contract, handlers, { signingKey, signal: disconnected.signal, maxInputBytes: options.maxBody });
    if (disconnected.signal.aborted) throw new InputError(`the MCP server ${formatMcpServerName(server)} has ended`);
  } finally {
    await client.close();
  }
}
