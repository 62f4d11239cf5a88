import { expect, test } from "vitest";
import { startMcpServer } from "./support.js";

const LEGACY_HEADERS = { "mcp-protocol-version": "2025-11-25", "mcp-method": undefined, "mcp-name": undefined };
const CALL = { name: "invoices_create", arguments: {} };

test("a call gets the same response with and without the SDK's server", async () => {
  const server = await startMcpServer();
  const legacyBody = (params) => JSON.stringify({ jsonrpc: "2.0", id: "a", method: "tools/call", params });
  let keyCount = 0;
  for (const isLegacy of [false, true]) {
    for (const toolArguments of [{}, { unknown: 1 }]) {
      const responses = [];
      // Only the SDK's path accepts a media type with a parameter.
      for (const contentType of ["application/json", "application/json; charset=utf-8"]) {
        const params = { ...CALL, arguments: { ...toolArguments, idempotencyKey: `key-${keyCount++}` } };
        const headers = { "content-type": contentType, ...(isLegacy && LEGACY_HEADERS) };
        const { status, json } = await server.post("tools/call", params, {
          headers,
          body: isLegacy ? legacyBody(params) : undefined,
        });
        responses.push({ status, json });
      }
      expect(responses[0]).toEqual(responses[1]);
      expect(responses[0].json.result.isError).toBe("unknown" in toolArguments);
    }
  }
});

test("a call with an invalid envelope or header has no effect", async () => {
  const server = await startMcpServer();
  const legacyBody = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: CALL });
  for (const [params, options] of [
    [CALL, { headers: { "mcp-name": "invoices_send" } }],
    [CALL, { headers: { "mcp-method": undefined } }],
    [CALL, { headers: { "mcp-protocol-version": undefined } }],
    [CALL, { headers: { "content-type": "text/plain" } }],
    [CALL, { body: legacyBody }],
    [CALL, { body: legacyBody, headers: { ...LEGACY_HEADERS, "mcp-protocol-version": "1999-01-01" } }],
    [CALL, { body: legacyBody.replace('"2.0"', '"1.0"'), headers: LEGACY_HEADERS }],
    [{ ...CALL, arguments: [] }, {}],
    [{ ...CALL, _meta: { "io.modelcontextprotocol/protocolVersion": "2026-07-28" } }, {}],
  ]) {
    const { json } = await server.post("tools/call", params, options);
    expect(json.error, JSON.stringify([params, options])).toBeDefined();
  }
  expect(server.invoices.create).not.toHaveBeenCalled();
});

test("an unusual message is accepted or rejected the same with and without the SDK's server", async () => {
  const server = await startMcpServer();
  const metaKey = (name) => `io.modelcontextprotocol/${name}`;
  const envelope = { [metaKey("protocolVersion")]: "2026-07-28", [metaKey("clientCapabilities")]: {} };
  const variants = [
    ...[undefined, null, 1.5, 2 ** 53, true, {}, ""].map((id) => ({ message: { id } })),
    ...[{ extra: 1 }, { result: {} }, { jsonrpc: undefined }].map((message) => ({ message })),
    ...[null, 1, []].map((_meta) => ({ params: { _meta } })),
    { params: { arguments: null } },
    ...["protocolVersion", "clientInfo", "clientCapabilities", "logLevel", "related-task"].flatMap((name) =>
      [1, "2025-11-25", { elicitation: 1 }].map((value) => ({ meta: { [metaKey(name)]: value } })),
    ),
    { meta: { [metaKey("protocolVersion")]: "2099-01-01" } },
    ...["2026-07-28", "2025-03-26"].map((version) => ({ headers: { "mcp-protocol-version": version } })),
    ...[{ "mcp-method": "ping" }, { "mcp-name": "wait" }, { accept: "application/json" }].map((headers) => ({
      headers,
    })),
  ];
  let keyCount = 0;
  for (const isLegacy of [false, true]) {
    for (const variant of variants) {
      const responses = [];
      for (const contentType of ["application/json", "application/json; charset=utf-8"]) {
        const _meta = { ...(!isLegacy && envelope), ...variant.meta };
        const params = { ...CALL, arguments: { idempotencyKey: `key-${keyCount++}` }, _meta, ...variant.params };
        const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params, ...variant.message });
        const headers = { "content-type": contentType, ...(isLegacy && LEGACY_HEADERS), ...variant.headers };
        const { status, json } = await server.post("tools/call", CALL, { headers, body });
        responses.push({ status, json });
      }
      expect.soft(responses[0], JSON.stringify({ isLegacy, variant })).toEqual(responses[1]);
    }
  }
});
