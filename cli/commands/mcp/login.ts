import type { Command } from "commander";
import { UsageError } from "../../errors.js";
import { formatExamples } from "../../flags.js";
import { hasHttpScheme } from "../../input/read-document.js";
import { connectMcp, formatMcpServerName, listTools } from "../../mcp/connect.js";
import { addMcpSignInFlags, type McpFlags } from "../../mcp/flags.js";
import { formatCount, print } from "../../terminal.js";

export function defineCommand(command: Command): void {
  addMcpSignInFlags(command.argument("<url>", "the URL of the MCP server"))
    .addHelpText("after", formatExamples("mcp login https://example.com/mcp"))
    .action(runLogin);
}

async function runLogin(url: string, flags: McpFlags): Promise<void> {
  if (!hasHttpScheme(url)) throw new UsageError("the server's URL must start with https:// or http://");
  const client = await connectMcp([url], flags);
  // Some servers ask for a token only after the handshake.
  const { tools } = await listTools(client).finally(() => client.close());
  print(`Connected to ${formatMcpServerName([url])}: ${formatCount(tools.length, "tool")}`);
}
