import type { BenchWorkspace } from "../harness/workspace.js";
import { type PreparedRequest, preparePost } from "./load.js";
import { type ServerProcess, startProcess, WORK } from "./process.js";

export interface McpServer extends ServerProcess {
  prepare(count: number): PreparedRequest[];
}

/** The schemas are created once, outside the server factory, which is faster. */
const TOOL = `
import { createServer } from "node:http";
import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import * as z from "zod";
import { getCustomer, serve } from ${WORK};

const customerId = z.string().min(1);
const openBalance = z.object({ amount: z.string().regex(/^-?\\d+(\\.\\d+)?$/), currency: z.string() });
const tool = {
  description: "Get a customer with their open balance",
  inputSchema: z.object({ customerId }),
  outputSchema: z.object({ customerId, name: z.string(), billingEmail: z.email(), openBalance }),
};

function billing() {
  const server = new McpServer({ name: "billing", version: "1.0.0" });
  server.registerTool("customers_get", tool, (input) => {
    const result = getCustomer(input);
    return { content: [{ type: "text", text: JSON.stringify(result) }], structuredContent: result };
  });
  return server;
}
`;

const AS_DOCUMENTED = "serve(createServer(toNodeHandler(createMcpHandler(billing))));";
const HAND_WIRED = `
const transport = new NodeStreamableHTTPServerTransport({ sessionIdGenerator: () => "one", enableJsonResponse: true });
await billing().connect(transport);
serve(createServer((request, response) => transport.handleRequest(request, response)));
`;

const ACCEPT = { accept: "application/json, text/event-stream" };
const CLIENT = { name: "bench", version: "1.0.0" };

/** The SDK as its docs show, speaking the current, stateless revision. */
export async function startMcp(workspace: BenchWorkspace): Promise<McpServer> {
  const server = await startProcess(workspace, workspace.write("main.ts", TOOL + AS_DOCUMENTED));
  return { ...server, prepare: prepareStatelessCalls };
}

/** Prepares calls of `customers_get` in the current revision. */
export function prepareStatelessCalls(
  count: number,
  extraHeaders: Record<string, string> = {},
  extraMeta: object = {},
): PreparedRequest[] {
  const headers = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "customers_get" };
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  return prepareToolCalls(count, { ...headers, ...extraHeaders }, { _meta: { ..._meta, ...extraMeta } });
}

/** One server and one transport for every call, in a single session of the earlier revision. */
export async function startHandWiredMcp(workspace: BenchWorkspace): Promise<McpServer> {
  const server = await startProcess(workspace, workspace.write("main.ts", TOOL + HAND_WIRED));
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: CLIENT };
  await fetch(`http://127.0.0.1:${server.port}/mcp`, {
    method: "POST",
    headers: { ...ACCEPT, "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "initialize", params }),
  });
  const headers = { "mcp-protocol-version": params.protocolVersion, "mcp-session-id": "one" };
  return { ...server, prepare: (count) => prepareToolCalls(count, headers, {}) };
}

function prepareToolCalls(count: number, headers: Record<string, string>, extraParams: object): PreparedRequest[] {
  const createBody = (customerId: string): object => {
    const params = { name: "customers_get", arguments: { customerId }, ...extraParams };
    return { jsonrpc: "2.0", id: customerId, method: "tools/call", params };
  };
  return Array.from({ length: count }, () => preparePost("/mcp", { ...ACCEPT, ...headers }, createBody));
}
