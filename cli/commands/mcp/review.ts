import type { Command } from "commander";
import { getSignerId } from "../../../agent/mcp/signature.js";
import { getMcpToolName } from "../../../agent/mcp/upstream-tools.js";
import { getAllCapabilities } from "../../../compiler/model.js";
import type { Effect } from "../../../runtime/protocol/terms.js";
import { collectValues, formatExamples } from "../../flags.js";
import { connectMcp, listTools } from "../../mcp/connect.js";
import { addWrappedServerFlags, type McpFlags } from "../../mcp/flags.js";
import { Sidecar, type SidecarFlags } from "../../mcp/sidecar.js";
import { createToolsModel } from "../../mcp/tools-model.js";
import { resolveReviewFlags } from "../../review/decisions.js";
import { formatCapabilityTable } from "../../review/format.js";
import { promptForReviews } from "../../review/prompt.js";
import { formatCount, print, printNote } from "../../terminal.js";

interface McpReviewOptions extends McpFlags, SidecarFlags {
  readonly set?: readonly string[];
}

export function defineCommand(command: Command): void {
  addWrappedServerFlags(command)
    .option("--set <pattern=effect>", "record this effect; may be repeated", collectValues)
    .addHelpText("after", formatExamples('mcp review --name memory --set "*.read_graph=read" -- node memory.js'))
    .action(runMcpReview);
}

async function runMcpReview(server: readonly string[], options: McpReviewOptions): Promise<void> {
  const sidecar = await Sidecar.open(server, options);
  const client = await connectMcp(server, options);
  const { tools } = await listTools(client).finally(() => client.close());
  const capabilities = getAllCapabilities(createToolsModel(tools, sidecar.getReviewedEffects(tools)));
  const unreviewed = capabilities.filter(({ reviewed }) => !reviewed);
  const toolNames = new Map(capabilities.map((capability) => [capability.id, getMcpToolName(capability)]));
  const saveEffects = (effects: ReadonlyMap<string, Effect>): Promise<void> =>
    sidecar.saveReviews(tools, new Map(Array.from(effects, ([id, effect]) => [toolNames.get(id) as string, effect])));

  let reviewed: number;
  if (options.set !== undefined) {
    const effects = resolveReviewFlags(capabilities, [], options.set);
    await saveEffects(effects);
    reviewed = effects.size;
  } else if (unreviewed.length === 0) return printNote("nothing is left to review");
  else if (process.stdin.isTTY && process.stdout.isTTY) {
    // Each save includes all earlier reviews, so only an error of the last one is reported.
    let lastSave = Promise.resolve();
    const startSave = (effects: ReadonlyMap<string, Effect>): void => {
      lastSave = saveEffects(effects);
      lastSave.catch(() => {});
    };
    reviewed = await promptForReviews({ saveEffects: startSave }, unreviewed, process.stdin, process.stdout);
    await lastSave;
  } else {
    print(formatCapabilityTable(unreviewed));
    return printNote("run this at a terminal to review them one by one, or pass --set");
  }
  print(`Reviewed ${formatCount(reviewed, "tool")}; ${tools.length - sidecar.getReviewedEffects(tools).size} left`);
  if (reviewed > 0) print(`${sidecar.path} is signed by ${await getSignerId(sidecar.keys)}`);
}
