import type { Command } from "commander";
import { findClosestName } from "../../compiler/diagnostics/suggest.js";
import type { ApprovalNotice, TaskUpdate } from "../../runtime/protocol/tasks.js";
import type { RemoteTransport } from "../../runtime/remote/index.js";
import { withRemoteServer } from "../call/connect.js";
import { addConnectFlags, type ConnectFlags } from "../call/flags.js";
import { readInputArgument } from "../call/read-input.js";
import { InputError } from "../errors.js";
import { formatExamples, parseNonEmpty } from "../flags.js";
import { waitForStopSignal } from "../lifetime.js";
import { toPrintable } from "../printable.js";
import { formatIndentedList, print, printMessage } from "../terminal.js";

interface CallCommandOptions extends ConnectFlags {
  readonly dryRun?: boolean;
  readonly envelope?: boolean;
  readonly idempotencyKey?: string;
}

export function defineCommand(command: Command): void {
  addConnectFlags(command)
    .argument("<url>", "any URL on the server's origin")
    .argument("<id>", "the capability, such as invoices.get")
    .argument("[json]", "its parameters as an object; by default, or with -, from standard input")
    .option("--dry-run", "print what the call would do, with no effect")
    .option("--envelope", "print the provenance and the receipt with the result")
    .option("--idempotency-key <key>", "repeat an earlier call without a second effect", parseNonEmpty)
    .addHelpText(
      "after",
      formatExamples(
        "call --dev http://localhost:4400 notes.list",
        `call https://billing.example.com customers.get '{"customerId":"cus_4821"}'`,
      ),
    )
    .action(runCall);
}

async function runCall(url: string, id: string, json: string | undefined, options: CallCommandOptions): Promise<void> {
  const { dryRun, envelope, idempotencyKey } = options;
  const input = await readInputArgument(json);
  const output = await withRemoteServer(url, options, async (server) => {
    const group = await findCapabilityGroup(server, id);
    const call = { group, name: id.slice(group.length + 1), input, idempotencyKey };
    if (dryRun) return server.dryRun(call).then((response) => (envelope ? response : response.wouldDo));
    const response = await server.call({ ...call, onUpdate: createUpdatePrinter(), onTask: cancelOnInterrupt });
    return envelope ? response : response.result;
  });
  // JSON.stringify escapes only U+0000 to U+001F. The escapes that `toPrintable` adds are valid JSON too.
  print(JSON.stringify(output, undefined, 2).split("\n").map(toPrintable).join("\n"));
}

/** Returns the group of the capability `id`. The id cannot be split, because a group name may contain dots. */
async function findCapabilityGroup(server: RemoteTransport, id: string): Promise<string> {
  const names = (await server.discover()).manifest.groups.map(({ name }) => name);
  const listCapabilityIds = async (group: string): Promise<string[]> =>
    (await server.describe(group))?.document.capabilities.map((capability) => capability.id) ?? [];
  for (const name of names) if (id.startsWith(`${name}.`) && (await listCapabilityIds(name)).includes(id)) return name;

  const ids = (await Promise.all(names.map(listCapabilityIds))).flat();
  const suggestion = findClosestName(id, new Set(ids));
  const hint =
    suggestion === undefined
      ? `It has:\n${formatIndentedList(ids.map(toPrintable))}`
      : `Did you mean ${toPrintable(suggestion)}?`;
  throw new InputError(`the server has no capability ${toPrintable(id)}. ${hint}`);
}

/**
 * Cancels the task on Ctrl+C, so that an abandoned call cannot be approved later. The command still waits for the
 * task's final state.
 */
async function cancelOnInterrupt(cancel: () => Promise<void>): Promise<void> {
  void waitForStopSignal().then(() => {
    printMessage("Cancelling. Press Ctrl+C again to leave without waiting.");
    return cancel().catch(({ message }: Error) => printMessage(toPrintable(`It could not be cancelled: ${message}`)));
  });
}

/**
 * Creates a listener that prints each change of a task to standard error. The text comes from the server, so it is
 * escaped.
 */
function createUpdatePrinter(): (update: TaskUpdate) => void {
  let lastText = "";
  return (update) => {
    const text = formatUpdateLines(update).map(toPrintable).join("\n  ");
    if (text !== "" && text !== lastText) printMessage(text);
    lastText = text;
  };
}

function formatUpdateLines({ state, progress, approval }: TaskUpdate): string[] {
  if (state === "awaiting_approval" && approval !== undefined) return formatApprovalLines(approval);
  if (state === "queued") return ["Queued"];
  if (state !== "running") return [];
  const { percent, note } = progress ?? {};
  return [`Running${percent ? ` ${Math.round(percent)}%` : ""}${note ? `: ${note}` : ""}`];
}

function formatApprovalLines({ id, bindingMessage, url, code, expiresAt }: ApprovalNotice): string[] {
  return [
    `Waiting for approval ${id}${expiresAt ? ` until ${expiresAt}` : ""}`,
    String(bindingMessage),
    ...(url === undefined ? [] : [`Answer at ${url}`]),
    ...(code === undefined ? [] : [`Answer on your device, which shows ${code}`]),
  ];
}
