import { setTimeout } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { CALL_KINDS, type CallRecord } from "./violations.js";

const RETRY_MS = 200;
const FINAL_PROBLEM = /outcome-unknown|approval-denied|approval-expired|cancelled/;
const TICKET = /ticket "(\w+)"/;

/** Simulates MCP hosts with the official client. They send no idempotency key, and repeat a call after any failure. */
export class McpCallers {
  retries = 0;
  private clients: Client[] = [];

  /** Connects one client per token, alternating between the two protocol eras. */
  async connect(url: URL, tokens: readonly string[]): Promise<void> {
    this.clients = await Promise.all(
      tokens.map(async (token, user) => {
        const versionNegotiation = { mode: user % 2 === 0 ? "auto" : "legacy" } as const;
        const client = new Client({ name: "crash-run", version: "1" }, { versionNegotiation });
        await client.connect(new StreamableHTTPClientTransport(url, { authProvider: { token: async () => token } }));
        return client;
      }),
    );
  }

  async close(): Promise<void> {
    await Promise.all(this.clients.map((client) => client.close()));
  }

  /** Waits for a ticket if it gets one, but loses the ticket with a failed request, and then makes the call again. */
  async callWithRetries(
    call: CallRecord,
    signal: AbortSignal,
    onTicket: (ticket: string, cancel: () => Promise<void>) => void,
  ): Promise<CallRecord["outcomes"][number]> {
    const client = this.clients[call.user] as Client;
    const toolCall = { name: `jobs_${CALL_KINDS[call.kind].capability}`, arguments: { call: call.number } };
    let ticket: string | undefined;
    while (!signal.aborted) {
      const params = ticket === undefined ? toolCall : { name: "wait", arguments: { ticket } };
      const result = await client.callTool(params, { signal }).catch(() => undefined);
      const text = result?.content.map((block) => (block.type === "text" ? block.text : "")).join("\n") ?? "";
      ticket = TICKET.exec(text)?.[1];
      if (ticket !== undefined) {
        const cancelParams = { name: "cancel", arguments: { ticket } };
        onTicket(ticket, async () => void (await client.callTool(cancelParams)));
        continue;
      }
      if (result?.isError === false) return { end: "succeeded", result: Number(/>(\d+)</.exec(text)?.[1]) };
      const code = FINAL_PROBLEM.exec(text)?.[0];
      if (code !== undefined) return { end: code };
      if (result !== undefined && !text.includes("safe to repeat")) return { end: text };
      this.retries++;
      await setTimeout(RETRY_MS);
    }
    return { end: "stuck" };
  }
}
