import { Client, type ClientOptions, type Transport } from "@modelcontextprotocol/client";
import type { McpToolList } from "../../agent/mcp/tool-list.js";
import { listUpstreamTools } from "../../agent/mcp/upstream-tools.js";
import { TERMINATION_SIGNALS } from "../../runtime/stdio/node/child.js";
import { getErrorCode, InputError } from "../errors.js";
import { redactUrl } from "../input/download.js";
import { hasHttpScheme } from "../input/read-document.js";
import { VERSION } from "../installation.js";
import { toPrintable } from "../printable.js";
import { assertNoUrlFlags, type McpFlags } from "./flags.js";
import { createHttpConnection } from "./http-transport.js";
import { ProcessTransport } from "./process-transport.js";
import type { McpSignIn } from "./sign-in.js";

/** The transport to close on a termination signal. A command connects to one server at a time. */
let activeTransport: Transport | undefined;
let isTerminating = false;

/** Connects to `server`, a command line or a URL, with the newest protocol version that it supports. */
export async function connectMcp(server: readonly string[], flags: McpFlags, options?: ClientOptions): Promise<Client> {
  const { transport, signIn } = createConnection(server, flags);
  const client = new Client({ name: "bsig", version: VERSION }, { versionNegotiation: { mode: "auto" }, ...options });
  if (activeTransport === undefined) for (const signal of TERMINATION_SIGNALS) process.on(signal, closeAndReraise);
  activeTransport = transport;
  try {
    await client.connect(transport);
    return client;
  } catch (error) {
    const pendingSignIn = signIn?.pendingRenewal;
    await transport.close();
    const throwConnectError = (cause: unknown): never => {
      throw new InputError(`cannot connect to the MCP server ${formatMcpServerName(server)}: ${formatMcpError(cause)}`);
    };
    // The user may take longer to sign in than the handshake waits for its response.
    if (pendingSignIn !== undefined)
      return pendingSignIn.then(() => connectMcp(server, flags, options), throwConnectError);
    // Some older servers exit or stop responding when they receive the current handshake.
    const canRetryLegacy = transport instanceof ProcessTransport && options?.versionNegotiation?.mode !== "legacy";
    if (canRetryLegacy && !isTerminating)
      return connectMcp(server, flags, { ...options, versionNegotiation: { mode: "legacy" } });
    return throwConnectError(error);
  }
}

export async function listTools(client: Client): Promise<McpToolList> {
  return listUpstreamTools(client).catch((error: unknown) => {
    throw new InputError(`cannot list the MCP server's tools: ${formatMcpError(error)}`);
  });
}

/** Formats `server` for a message, without its arguments or query, which may contain secrets. */
export function formatMcpServerName([commandOrUrl = ""]: readonly string[]): string {
  return hasHttpScheme(commandOrUrl) ? redactUrl(new URL(commandOrUrl)) : commandOrUrl;
}

/** Stops the server before this process terminates on `signal`. Does nothing if the command has its own listener. */
function closeAndReraise(signal: NodeJS.Signals): void {
  if (process.listenerCount(signal) > 1) return;
  process.off(signal, closeAndReraise);
  isTerminating = true;
  void activeTransport?.close().then(() => process.kill(process.pid, signal));
}

function createConnection(server: readonly string[], flags: McpFlags): { transport: Transport; signIn?: McpSignIn } {
  if (hasHttpScheme(server[0] ?? "")) return createHttpConnection(server, flags);
  assertNoUrlFlags(flags);
  return { transport: new ProcessTransport(server) };
}

function formatMcpError(error: unknown): string {
  if (getErrorCode(error) === "ENOENT") return "there is no such program";
  return toPrintable(String((error as Error).message).slice(0, 300));
}
