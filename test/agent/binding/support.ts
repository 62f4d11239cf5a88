import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createMcpBinding } from "bsig/mcp";
import { onTestFinished } from "vitest";
import { startStepUpServer } from "../../server/approvals/support.js";
import { readResponse } from "../../server/bowline/support.js";
import { CONTRACT, SCOPE } from "../../server/tasks/support.js";

export const ERAS = ["modern", "legacy"];
export const URL_ELICITATION = { elicitation: { url: {} } };

/** Starts two instances on one store, with the approval page. */
export async function startMcpServer(mcpOptions = {}, options = {}) {
  const mcp = createMcpBinding(mcpOptions);
  const server = await startStepUpServer("page", { served: CONTRACT, mcp, ...options });
  server.invoices.send.mockImplementation(({ invoiceId }) => ({ invoiceId }));
  const origins = [server.origin, (await server.startInstance()).origin];
  const url = server.origin + mcp.path;
  const createToken = (claims = {}) =>
    server.issuer.sign({ aud: url, sub: "user:rico", client_id: "chat", scope: SCOPE, ...claims });
  let requestCount = 0;
  /** Sends each request to the next instance. */
  const fetchRoundRobin = (target, init) => fetch(origins[requestCount++ % 2] + new URL(target).pathname, init);

  async function connect({ era = "modern", claims, onElicit, ...clientOptions } = {}) {
    const capabilities = onElicit && URL_ELICITATION;
    const versionNegotiation = { mode: era === "modern" ? "auto" : "legacy" };
    const client = new Client({ name: "host", version: "1" }, { versionNegotiation, capabilities, ...clientOptions });
    if (onElicit) client.setRequestHandler("elicitation/create", ({ params }) => onElicit(params));
    const requestInit = { headers: { authorization: `Bearer ${await createToken(claims)}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit, fetch: fetchRoundRobin }));
    onTestFinished(() => client.close());
    const call = (name, toolArguments = {}, requestOptions = {}) =>
      client.callTool({ name, arguments: toolArguments }, requestOptions);
    return { client, call };
  }

  /** Sends a request of the current era without the client library. `headers` may remove one with undefined. */
  async function post(method, params = {}, { headers, claims, body } = {}) {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientInfo": { name: "host", version: "1" },
      "io.modelcontextprotocol/clientCapabilities": URL_ELICITATION,
    };
    const allHeaders = Object.entries({
      authorization: `Bearer ${await createToken(claims)}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": method,
      "mcp-name": params.name,
      ...headers,
    }).filter(([, value]) => value !== undefined);
    body ??= JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { _meta, ...params } });
    return readResponse(await fetchRoundRobin(url, { method: "POST", headers: allHeaders, body }));
  }
  return { ...server, url, createToken, connect, post };
}

export const getText = ({ content }) => content.map(({ text }) => text).join("\n");
export const getTicket = (result) => /ticket "(\w+)"/.exec(getText(result))[1];
export const getApprovalUrl = (result) => /"url":"(.*?)"/.exec(getText(result))[1];

/** Submits the form of the approval page at `url`, as the signed-in `user` sees it. */
export async function decideOnPage(user, url, decision = "approve") {
  const { pathname } = new URL(url);
  const [, digest] = /name="digest" value="(.*?)"/.exec((await user.get(pathname)).text);
  return user.post(pathname, { answer: decision, digest });
}
