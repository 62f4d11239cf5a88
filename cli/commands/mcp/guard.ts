import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import type { Command } from "commander";
import { getMetaSignature } from "../../../agent/mcp/digests.js";
import { McpGuard } from "../../../agent/mcp/guard.js";
import { PinFilter } from "../../../agent/mcp/pin-filter.js";
import { isJsonObject, type JsonObject, stringifyJson } from "../../../compiler/schema/json.js";
import { MAX_FILE_SIZE } from "../../../grammar/limits.js";
import { OversizedLine, readLines } from "../../../runtime/stdio/lines.js";
import { TERMINATION_SIGNALS } from "../../../runtime/stdio/node/child.js";
import { InputError, runFileOperation } from "../../errors.js";
import { formatExamples, parseNonEmpty } from "../../flags.js";
import { hasHttpScheme } from "../../input/read-document.js";
import { readText } from "../../input/read-text.js";
import { tryParseExactJson } from "../../mcp/exact-json.js";
import { FilePinStore } from "../../mcp/file-pin-store.js";
import { addServerArgument, assertNoUrlFlags, type McpFlags, parseServerName, parseSigner } from "../../mcp/flags.js";
import { PendingRequests, rejectUnreadableRequest } from "../../mcp/pending-requests.js";
import { inheritLegacyPin, resolveServerName } from "../../mcp/server-name.js";
import { ServerProcess, type ServerStreams } from "../../mcp/server-process.js";
import { printError, printWarning } from "../../terminal.js";

interface GuardOptions extends McpFlags {
  readonly name?: string;
  readonly signer?: string;
  readonly signature?: string;
}

/** Far deeper than any host accepts, and far below the depth that overflows the stack. */
const MAX_MESSAGE_DEPTH = 1000;
/** How long in-flight requests may delay the exit after the host has closed stdin. */
const DRAIN_TIMEOUT_MS = 10_000;

export function defineCommand(command: Command): void {
  addServerArgument(command)
    .option("--name <name>", "the name of its pin; by default derived from the command", parseServerName)
    .option("--signer <thumbprint>", "withhold everything that this publisher's key has not signed", parseSigner)
    .option("--signature <file>", "the file from `bsig mcp sign`, if the server does not send it", parseNonEmpty)
    .addHelpText(
      "after",
      formatExamples(
        "mcp guard --name memory -- npx -y @modelcontextprotocol/server-memory",
        "mcp guard --name docs https://example.com/mcp",
      ),
    )
    .action(runGuard);
}

async function runGuard(command: readonly string[], options: GuardOptions): Promise<void> {
  const name = options.name ?? resolveServerName(command);
  if (options.name === undefined) inheritLegacyPin(command, name);
  const store = new FilePinStore(name);
  store.readPin();
  const reportedMessages = new Set<string>();
  const filter = new PinFilter({
    store,
    signer: options.signer,
    signature: options.signature === undefined ? undefined : readSignature(options.signature),
    report(message: string, kind: "change" | "violation"): void {
      if (reportedMessages.has(message)) return;
      reportedMessages.add(message);
      const hint = kind === "change" ? `. To see the change, run \`bsig mcp accept ${name}\` in a terminal.` : "";
      printWarning(`${name}: ${message}${hint}`);
    },
  });

  const server = await startServer(command, options);
  const writeToHost = createMessageWriter(process.stdout);
  const writeToServer = createMessageWriter(server.stdin);
  const pendingRequests = new PendingRequests((response) => guard.handleServerMessage(response));
  const sendToServer = (message: JsonObject): void => {
    pendingRequests.recordSent(message);
    writeToServer(message);
  };
  const guard = new McpGuard(filter, writeToHost, sendToServer, printError);
  const unwatch = store.watch(() => {
    guard.handlePinChange();
    reportedMessages.clear();
  });
  for (const signal of TERMINATION_SIGNALS) process.on(signal, () => void server.stop(0));

  void relayMessages(process.stdin, server.stdin, {
    name: "host",
    respond: writeToHost,
    onMessage: (message) => guard.handleHostMessage(message),
  }).then(async () => {
    await Promise.race([guard.waitUntilIdle(), once(AbortSignal.timeout(DRAIN_TIMEOUT_MS), "abort")]);
    await server.stop(DRAIN_TIMEOUT_MS);
  });
  const relayed = relayMessages(server.stdout, process.stdout, {
    name: "server",
    respond: writeToServer,
    onMessage(message: JsonObject): void {
      pendingRequests.recordReceived(message);
      guard.handleServerMessage(message);
    },
    onUnreadable: (line) => pendingRequests.recordUnreadable(line),
  });
  const exitCode = await server.exited;
  // A process that the server started may keep the pipe open.
  await server.stop(DRAIN_TIMEOUT_MS);
  await Promise.race([relayed, once(AbortSignal.timeout(DRAIN_TIMEOUT_MS), "abort")]);
  unwatch();
  for (const stream of [process.stdin, server.stdout]) stream.destroy();
  process.exitCode = exitCode;
}

async function startServer(command: readonly string[], flags: McpFlags): Promise<ServerStreams> {
  const [program = ""] = command;
  if (hasHttpScheme(program)) {
    // Only a URL needs the MCP client library.
    const [{ createHttpConnection }, { RemoteServer }] = await Promise.all([
      import("../../mcp/http-transport.js"),
      import("../../mcp/remote-server.js"),
    ]);
    return new RemoteServer(createHttpConnection(command, flags));
  }
  assertNoUrlFlags(flags);
  const server = new ServerProcess(command);
  const { child } = server;
  await once(child, "spawn").catch((error: unknown) =>
    runFileOperation("start", program, () => {
      throw error;
    }),
  );
  const exited = once(child, "exit").then(([code]) => code ?? 1);
  return { stdin: child.stdin, stdout: child.stdout, exited, stop: (graceMs) => server.stop(graceMs) };
}

function createMessageWriter(stream: Writable): (message: JsonObject) => void {
  // `relayMessages` detects a closed peer when it reads.
  stream.on("error", () => {});
  return (message) => void stream.write(`${stringifyJson(message)}\n`);
}

interface Sender {
  readonly name: "host" | "server";
  respond(response: JsonObject): void;
  onMessage(message: JsonObject): void;
  onUnreadable?(line: Uint8Array | OversizedLine): void;
}

/** Reads the JSON-RPC messages of `sender` from `input`, with backpressure from `destination`. Batches are split. */
async function relayMessages(input: Readable, destination: Writable, sender: Sender): Promise<void> {
  const decoder = new TextDecoder();
  try {
    for await (const line of readLines(input, MAX_FILE_SIZE)) {
      const values = line instanceof OversizedLine ? [undefined] : [tryParseExactJson(decoder.decode(line))].flat();
      const messages = values.filter(isJsonObject).filter(isReadableMessage);
      for (const message of messages) sender.onMessage(message);
      if (messages.length < values.length) {
        printWarning(`a line from the ${sender.name} was dropped: it is not JSON-RPC, or is too long or too deep`);
        const response = rejectUnreadableRequest(line);
        if (response !== undefined) sender.respond(response);
        sender.onUnreadable?.(line);
      }
      if (destination.writableNeedDrain) await once(destination, "drain");
    }
  } catch {
    // A broken pipe is handled like the end of the stream.
  }
}

/** A host discards a response without a result object or a well-formed error, and keeps waiting. */
function isReadableMessage(message: JsonObject): boolean {
  const { method, result, error } = message;
  const isError = isJsonObject(error) && typeof error.code === "number" && typeof error.message === "string";
  const isWellFormed = typeof method === "string" || (error == null ? isJsonObject(result) : isError);
  return isWellFormed && !exceedsDepth(message, MAX_MESSAGE_DEPTH);
}

function exceedsDepth(value: unknown, maxDepth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return maxDepth === 0 || Object.values(value).some((child) => exceedsDepth(child, maxDepth - 1));
}

function readSignature(path: string): string {
  const signature = getMetaSignature({ _meta: tryParseExactJson(readText(path)) ?? null });
  if (typeof signature === "string") return signature;
  throw new InputError(`${path} is not a signature that \`bsig mcp sign\` wrote`);
}
