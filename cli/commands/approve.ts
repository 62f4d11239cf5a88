import type { Command } from "commander";
import { type DecidedApproval, sendApprovalDecision } from "../dev/approvals.js";
import { createDevUrlOption, formatExamples, parseNonEmpty } from "../flags.js";
import { toPrintable } from "../printable.js";
import { print } from "../terminal.js";

interface ApproveOptions {
  readonly dev: string;
  readonly deny?: boolean;
}

export function defineCommand(command: Command): void {
  command
    .argument("<approval id>", "from the 202 response or the server's log", parseNonEmpty)
    .addOption(createDevUrlOption())
    .option("--deny", "deny the call")
    .addHelpText("after", formatExamples("approve --dev http://localhost:4400 apr_5f0c2b7e9a41d6083c7b1e24f9a05d63"))
    .action(runApprove);
}

async function runApprove(id: string, { dev, deny = false }: ApproveOptions): Promise<void> {
  const { user, sentence }: DecidedApproval = await sendApprovalDecision(dev, id, deny);
  print(toPrintable(`${deny ? "Denied" : "Approved"} ${id} as ${user}: ${sentence}`));
}
