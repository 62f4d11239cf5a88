import { once } from "node:events";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createGateway } from "bsig/gateway";
import { createKeySet } from "bsig/runtime";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { nodeListener, sqliteStore } from "../../../entries/runtime-node.js";
import { createRecordStream } from "../../../server/gateway/record-stream.js";
import { createCaller, createTemporaryDirectory, startHttpServer, startIssuer } from "../bowline/support.js";
import { startGateway, USER } from "./support.js";

const SECRET = "operator-secret";
const SCOPE = "logs:read logs:write";
const LINE = { type: "object", properties: { n: { type: "integer" }, text: { type: "string" } }, required: ["n"] };
const createOperation = (operationId, schema) => ({
  operationId,
  tags: ["logs"],
  responses: {
    200: { description: "Events", content: { "text/event-stream": { schema } } },
    404: { description: "No log", content: { "application/json": { schema: { type: "string" } } } },
  },
});
const DOCUMENT = JSON.stringify({
  openapi: "3.1.0",
  info: { title: "Logs", version: "1" },
  security: [{ token: [] }],
  components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  paths: {
    "/log": { get: createOperation("tail", LINE), post: createOperation("run", LINE) },
    "/text": { get: createOperation("text", { type: "string" }) },
  },
});
const EVENTS = { "content-type": "text/event-stream" };

/** Starts `createGateway` in front of an upstream that responds with `upstream.body`, if it is set. */
async function startDocumentGateway() {
  const [issuer, upstream, { server, origin }] = [
    await startIssuer(),
    await startHttpServer(),
    await startHttpServer(),
  ];
  upstream.server.on("request", (_request, response) => {
    if (upstream.body !== undefined) response.writeHead(200, EVENTS).end(upstream.body);
  });
  const store = sqliteStore(join(createTemporaryDirectory(), "store.db"));
  const base = `${origin}/bowline/v1`;
  const handler = await createGateway(DOCUMENT, {
    base,
    issuer: issuer.url,
    keys: await createKeySet(),
    store,
    approve: () => true,
    audit: () => {},
    onError: () => {},
    upstream: { baseUrl: upstream.origin, auth: { token: SECRET }, maxResponseBytes: 200 },
    allowedUsers: [USER],
    mcp: true,
    rest: true,
  });
  onTestFinished(() => handler.close().then(() => store.close()));
  server.on("request", nodeListener(handler));
  const token = await issuer.sign({ aud: base, sub: USER, client_id: "host", scope: SCOPE });
  const headers = { authorization: `Bearer ${token}` };
  const sendRest = (path, init = {}) => fetch(origin + path, { headers, ...init });
  return { upstream, origin, headers, sendRest, ...(await createCaller({ origin, base, issuer }, { scope: SCOPE })) };
}

test("a REST caller gets each event as it arrives, and its disconnect closes the upstream's response", async () => {
  const { upstream, sendRest } = await startDocumentGateway();
  const pending = sendRest("/log");
  const [request, response] = await once(upstream.server, "request");
  expect(request.headers.authorization).toBe(`Bearer ${SECRET}`);
  response.writeHead(200, EVENTS).flushHeaders();
  const reader = (await pending).body.pipeThrough(new TextDecoderStream()).getReader();
  // Together the events exceed `maxResponseBytes`.
  for (let n = 0; n < 20; n++) {
    response.write(`: ping\r\nid: 12345678901234567891\r\ndata: {"n":${n}}\r\n\r\n`);
    let text = "";
    while (!text.includes("data")) text += (await reader.read()).value;
    expect(text).toContain(`data: {"n":${n}}`);
  }
  await Promise.all([once(response, "close"), reader.cancel()]);
});

test("Bowline and MCP get all events as one result, and so does every caller of an effect", async () => {
  const { upstream, origin, headers, sendRest, call, open, send } = await startDocumentGateway();
  upstream.body = 'id: 12345678901234567891\ndata: {"n":1}\n\nevent: line\ndata: {"n":\ndata: 2}\n\ndata: [DONE]\n\n';
  const items = [{ n: 1 }, { n: 2 }];
  expect((await call("logs.tail", {})).json.result).toEqual(items);
  expect(await (await sendRest("/log", { method: "POST" })).json()).toEqual(items);
  const client = new Client({ name: "host", version: "1" });
  onTestFinished(() => client.close());
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", origin), { requestInit: { headers } }));
  await client.listTools();
  for (const name of ["logs_tail", "logs_run"])
    expect((await client.callTool({ name })).structuredContent).toEqual({ result: items });
  upstream.body = "data: one\n\ndata: two\n\n";
  expect((await call("logs.text", {})).json.result).toEqual(["one", "two"]);
  const { paths } = await (await sendRest("/_openapi.json")).json();
  const getMediaTypes = ({ responses }) => Object.keys(responses[200].content);
  expect([paths["/log"].get, paths["/log"].post].flatMap(getMediaTypes)).toEqual([
    "text/event-stream",
    "application/json",
  ]);
  const { groups } = (await open("/.well-known/bowline")).json;
  const { capabilities } = (await send(groups[0].descriptors)).json;
  expect(capabilities.map(({ sig }) => /\): (\w+)</.exec(sig)[1]).sort()).toEqual(["Array", "Stream", "Stream"]);
});

test("an event with the credential, an inexact number, a wrong type or too many bytes is withheld", async () => {
  const { upstream, sendRest } = await startDocumentGateway();
  for (const data of [
    `{"n":2,"text":"${SECRET}"}`,
    '{"n":2,"text":"operator\\u002dsecret"}',
    '{"n":2.00000000000000000001}',
    '{"n":"2"}',
    `{"n":2,"text":"${"x".repeat(200)}"}`,
  ]) {
    upstream.body = `data: {"n":1}\n\ndata: ${data}\n\ndata: {"n":3}\n\n`;
    const text = await (await sendRest("/log")).text();
    expect(text).toMatch(/data: \{"n":1\}\s+event: error\s+data: [^\n]*invalid-output[^\n]*\s*$/);
    const effect = await sendRest("/log", { method: "POST" });
    expect((await effect.json()).type).toMatch(/invalid-output$/);
  }
});

test("a declared error sets the status, and a lost connection ends the stream with an error", async () => {
  const { upstream, sendRest } = await startDocumentGateway();
  upstream.server.once("request", (_request, response) =>
    response.writeHead(404, { "content-type": "application/json" }).end('"gone"'),
  );
  const missing = await sendRest("/log");
  expect([missing.status, await missing.json()]).toEqual([404, "gone"]);
  const pending = sendRest("/log");
  const [, response] = await once(upstream.server, "request");
  response.writeHead(200, EVENTS).write('data: {"n":1}\n\n');
  const stream = await pending;
  response.destroy();
  expect(await stream.text()).toMatch(/event: error\s+data: .*unavailable/);
});

test("a Stream<T> in BSig forwards JSON lines, and an output of one event is not forwarded", async () => {
  const source = `/// Logs
group logs {
  /// Follow
  read tail(): Stream<{ n: int }> { rest: { route: "GET /log", produces: "application/jsonl" } }
  /// Follow
  read one(): { n: int } { rest: { route: "GET /one", produces: "text/event-stream" } }
}`;
  const respond = () => ({ headers: { "content-type": "application/jsonl" }, body: '{"n":1}\n{"n":2}' });
  const { call } = await startGateway(source, { respond });
  expect((await call("logs.tail", {})).json.result).toEqual([{ n: 1 }, { n: 2 }]);
  expect((await call("logs.one", {})).code).toBe("not-implemented");
});

test("records are whole however the body is split into chunks", async () => {
  const records = ["data: é1\n\n", "data: 2\r\ndata: 3\r\n\r\n", ": 4\r\r", "data: 5"];
  const bytes = Buffer.from(records.join(""));
  const property = fc.asyncProperty(fc.array(fc.nat(bytes.length)), async (offsets) => {
    const bounds = [0, ...offsets.sort((left, right) => left - right)];
    const body = ReadableStream.from(bounds.map((start, index) => bytes.subarray(start, bounds[index + 1])));
    const seen = [];
    const stream = createRecordStream(
      body,
      false,
      () => {},
      (text) => seen.push(text.trim()),
    );
    expect(await new Response(stream).text()).toBe(records.join(""));
    expect(seen).toEqual(records.map((text) => text.trim()));
  });
  await fc.assert(property, { seed: 1 });
});

test("createGateway rejects a missing allow rule and a document without REST operations", async () => {
  const options = { upstream: { baseUrl: "http://localhost:1" } };
  await expect(createGateway(DOCUMENT, options)).rejects.toThrow("`allowedUsers` or `authorize`");
  await expect(createGateway('{"tools":[{"name":"a","inputSchema":{"type":"object"}}]}', options)).rejects.toThrow(
    "no REST operation",
  );
  await expect(createGateway({}, options)).rejects.toThrow("must be a string");
});
