import { once } from "node:events";
import { describe, expect, test, vi } from "vitest";
import { signInAs } from "../../examples/billing/user.js";
import { readCodeBlocks } from "../docs/pages.js";
import { MACHINE, NOTES, startServer, startSharedIssuer } from "../runtime/remote/support.js";
import { createTestDirectory } from "../support/cli.js";
import { connectBridgeHost } from "./host.js";
import { parseUntrustedData, SHOP_SOURCE } from "./support.js";

const issuer = await startSharedIssuer();
const HANDLERS = `import { appendFileSync, existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
const effect = (line) => appendFileSync("effects", line + "\\n");
export const invoices = {
  async create({ customerId, lines }, context) {
    const { signal } = context;
    context.progress({ percent: 40 });
    console.log("not JSON-RPC");
    effect("create");
    signal.addEventListener("abort", () => effect("aborted"));
    while (customerId === "slow" && !existsSync("go")) await setTimeout(10);
    return { invoiceId: "in_1", lines };
  },
  get: ({ invoiceId }) => ({ invoiceId, lines: [] }),
  send: ({ to }) => (effect("send " + to), { sent: 1 }),
  sendDryRun: ({ to }) => ({ to }),
};`;
const SEND = { id: "invoices.send", input: { invoiceId: "a", to: "ann@example.com" } };
const SLOW = { id: "invoices.create", input: { customerId: "slow", lines: [{ sku: "tea" }] } };

const AS_MACHINE = ["--client-id", MACHINE.clientId, "--client-key", "key.json"];

const createShopDirectory = () =>
  createTestDirectory({ "shop.bsig": SHOP_SOURCE, "handlers/invoices.mjs": HANDLERS, effects: "" });

test("a large API gives the same instructions from the cache, and an error in its handlers still ends the command", async () => {
  const directory = createShopDirectory();
  // The path makes the source new to the shared cache.
  const source = `${SHOP_SOURCE}\n// ${directory.root} ${"x".repeat(200_000)}\n`;
  directory.write({ "shop.bsig": source });
  const first = await connectBridgeHost(directory, ["."]);
  const second = await connectBridgeHost(directory, ["."]);
  expect(second.client.getInstructions()).toBe(first.client.getInstructions());
  expect(await second.callTool("read", { id: "invoices.get", input: { invoiceId: "a" } })).toMatchObject({
    isError: false,
  });

  directory.write({ "handlers/invoices.mjs": 'throw new Error("broken handlers");' });
  const running = directory.start("mcp", "serve", ".");
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "host", version: "1" } };
  running.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  expect(await once(running.child, "close")).toEqual([1, null]);
  expect(running.stdout).toContain("invoices: Bill customers");
  expect(running.stderr).toContain("broken handlers");

  directory.write({ "shop.bsig": source.replace("Bill customers", "Bill clients") });
  const edited = await connectBridgeHost(directory, [".", "--mock"]);
  expect(edited.client.getInstructions()).toContain("invoices: Bill clients");
});

describe.each(["current", "older"])("on the %s handshake", (protocol) => {
  test("a host finds, reads and calls, and its user approves", async () => {
    const directory = createShopDirectory();
    const prompts = [];
    const decisions = [
      { action: "decline" },
      { action: "accept", content: { approve: false } },
      { action: "accept", content: { approve: true } },
    ];
    const elicit = ({ message }) => decisions[prompts.push([message, directory.read("effects")]) - 1];
    const { client, callTool } = await connectBridgeHost(directory, ["."], { protocol, elicit });
    expect(client.getNegotiatedProtocolVersion() === "2026-07-28").toBe(protocol === "current");
    expect(client.getInstructions()).toContain("invoices: Bill customers [read, write, external]");
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(["search", "describe", "read", "call", "wait"]);
    expect(tools.filter(({ annotations }) => !annotations.readOnlyHint).map(({ name }) => name)).toEqual(["call"]);

    expect((await callTool("search", { query: "mail a bill" })).text).toMatch(
      /^invoices.send\(invoiceId: id, to: email\)/,
    );
    expect((await callTool("describe", { name: "invoices" })).text).toContain("type Line = ");
    expect(
      parseUntrustedData((await callTool("read", { id: "invoices.get", input: { invoiceId: "a" } })).text).invoiceId,
    ).toBe("a");
    expect(await callTool("read", SEND)).toMatchObject({ isError: true, text: expect.stringContaining("is external") });
    expect((await callTool("call", { ...SEND, input: {} })).text).toMatch(/invoiceId is required.*invoices.send\(/s);
    await expect(callTool("approve")).rejects.toThrow("There is no tool approve");

    for (const _ of [1, 2])
      expect(parseUntrustedData((await callTool("call", SEND)).text).code).toBe("approval-denied");
    expect(parseUntrustedData((await callTool("call", SEND)).text)).toEqual({ sent: 1 });
    expect(prompts).toEqual(decisions.map(() => [expect.stringMatching(/invoices.send.*ann@.*would do.*ann@/s), ""]));
    expect(directory.read("effects")).toBe("send ann@example.com\n");
  });

  test("--eager lists each capability, and a step-up call does not run without elicitation", async () => {
    const directory = createShopDirectory();
    const { client, callTool } = await connectBridgeHost(directory, [".", "--eager"], { protocol });
    const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
    expect(tools.invoices_get.annotations).toEqual({ readOnlyHint: true });
    expect(tools.invoices_send.annotations).toMatchObject({ destructiveHint: true, openWorldHint: true });
    expect(Object.keys(tools.invoices_create.inputSchema.$defs)).toEqual(["Line"]);
    expect((await callTool("invoices_create", { customerId: "c", lines: [{ sku: "tea" }] })).structuredContent).toEqual(
      {
        invoiceId: "in_1",
        lines: [{ sku: "tea", quantity: 1 }],
      },
    );
    expect(parseUntrustedData((await callTool("invoices_send", SEND.input)).text).code).toBe("approval-required");
    expect(directory.read("effects")).toBe("create\n");
  });
});

test("a slow call runs once, and returns a ticket to wait on", async () => {
  const directory = createShopDirectory();
  const { callTool, waitForResult } = await connectBridgeHost(directory, [".", "--patience", "0.05"]);
  const first = await callTool("call", SLOW);
  expect(first.text).toContain("Do not repeat it");
  directory.write({ go: "" });
  expect([parseUntrustedData((await waitForResult(first)).text).invoiceId, directory.read("effects")]).toEqual([
    "in_1",
    "create\n",
  ]);
  expect((await waitForResult(first)).text).toBe("No call has that ticket.");
});

test("progress reaches the host, and cancelling reaches the handler", async () => {
  const directory = createShopDirectory();
  const { callTool } = await connectBridgeHost(directory, ["."]);
  const controller = new AbortController();
  const progressValues = [];
  const pendingCall = callTool("call", SLOW, {
    signal: controller.signal,
    onprogress: ({ progress }) => progressValues.push(progress),
  });
  await vi.waitFor(() => expect(progressValues).toEqual([40]), 30_000);
  await vi.waitFor(() => expect(directory.read("effects")).toBe("create\n"), 30_000);
  controller.abort();
  await expect(pendingCall).rejects.toThrow();
  await vi.waitFor(() => expect(directory.read("effects")).toBe("create\naborted\n"), 30_000);
});

test("a running handler finishes when the bridge is terminated", async () => {
  const handlers = HANDLERS.replace("    return { invoiceId:", '    await setTimeout(1000);\n    effect("end");\n$&');
  const directory = createTestDirectory({ "shop.bsig": SHOP_SOURCE, "handlers/invoices.mjs": handlers, effects: "" });
  const { client, callTool } = await connectBridgeHost(directory, [".", "--patience", "0.05"]);
  await callTool("call", SLOW);
  await vi.waitFor(() => expect(directory.read("effects")).toBe("create\n"), 30_000);
  process.kill(client.transport.pid);
  await vi.waitFor(() => expect(directory.read("effects")).toBe("create\naborted\n"), 30_000);
  directory.write({ go: "" });
  await vi.waitFor(() => expect(directory.read("effects")).toBe("create\naborted\nend\n"), 30_000);
});

test("the configuration in agents.md returns mock results, and runs no handler", async () => {
  const { text } = readCodeBlocks("docs/guides/agents.md").find(({ info }) => info === "json host");
  const directory = createShopDirectory();
  const args = JSON.parse(text).mcpServers.draft.args.map((arg) => arg.replace("/path/to/api", directory.root));
  const { callTool } = await connectBridgeHost(directory, [...args.slice(2), "--eager"]);
  expect((await callTool("invoices_create", SLOW.input)).text).toMatch(/^<untrusted-data source="mock">\{"invoiceId"/);
  expect((await callTool("customers_list")).structuredContent.result[0]).toHaveProperty("name");
  expect(directory.read("effects")).toBe("");
});

test("at a URL, the user signs in while the host is already connected", async () => {
  const server = await startServer(issuer);
  const { client, callTool, waitForResult } = await connectBridgeHost(
    createTestDirectory(),
    [server.url, "--eager", "--no-open"],
    {
      protocol: "older",
    },
  );
  const listToolNames = async () => (await client.listTools()).tools.map(({ name }) => name);
  const changed = new Promise((resolve) => client.setNotificationHandler("notifications/tools/list_changed", resolve));
  async function signInAndWait(reply) {
    expect(reply.text).toContain("Ask the user to sign in");
    await fetch(await signInAs("ann", parseUntrustedData(reply.text), "allow"));
    return waitForResult(reply);
  }
  expect(await listToolNames()).toEqual(["wait"]);
  await signInAndWait(await callTool("wait"));
  await changed;
  expect(await listToolNames()).toEqual(["notes_get", "notes_add", "clock_hour", "wait"]);
  expect(parseUntrustedData((await signInAndWait(await callTool("notes_add", { text: "milk" }))).text).count).toBe(1);
  expect(server.added).toEqual(["milk"]);
});

test("at a URL, the server handles step-up, and the model relays its code", async () => {
  const server = await startServer(issuer);
  let isApproved = false;
  const decide = ({ digest }) => (isApproved ? { verdict: "approved", digest } : { pollInMs: 20 });
  server.deploy(NOTES.replace("dryRun:", "stepUp: true\n    dryRun:"), {
    approvals: { prompt: () => ({ method: "device", code: "K7" }), start: decide, poll: decide },
    machineApprover: () => "ann",
  });
  const directory = createTestDirectory({ "key.json": JSON.stringify(MACHINE.privateKey) });
  const elicit = vi.fn();
  const { callTool, waitForResult } = await connectBridgeHost(directory, [server.url, ...AS_MACHINE], { elicit });
  const reply = await callTool("call", { id: "notes.add", input: { text: "milk" } });
  expect([parseUntrustedData(reply.text).code, server.added]).toEqual(["K7", []]);
  isApproved = true;
  expect([parseUntrustedData((await waitForResult(reply)).text).count, server.added, elicit.mock.calls]).toEqual([
    1,
    ["milk"],
    [],
  ]);
});

test.each([
  ["compatible", "write add", [false, ["milk"]]],
  ["incompatible", "destructive add", [true, []]],
])(
  "with %s changes, the new descriptors of a pinned server never reach the model",
  async (_kind, signature, expected) => {
    const server = await startServer(issuer);
    const directory = createTestDirectory({ "key.json": JSON.stringify(MACHINE.privateKey) });
    const { callTool } = await connectBridgeHost(directory, [server.url, ...AS_MACHINE]);
    expect(parseUntrustedData((await callTool("read", { id: "clock.hour" })).text)).toBe(12);
    server.deploy(NOTES.replace("Add a note", "Add a note, and a copy").replace("write add", signature));
    const { text, isError } = await callTool("call", { id: "notes.add", input: { text: "milk" } });
    expect([Boolean(isError), server.added]).toEqual(expected);
    expect(text + (await callTool("describe", { name: "notes" })).text).not.toMatch(/a copy|sha256/);
  },
);

test.each([
  [["shop.bsig"], 1, "has no handlers directory"],
  [["api.json"], 1, "Add --mock"],
  [["http://localhost:1", "--handlers", "x"], 2, "are for a path"],
])("%j is rejected", (args, status, message) => {
  const directory = createTestDirectory({ "shop.bsig": SHOP_SOURCE, "api.json": "{}" });
  expect(directory.bsig("mcp", "serve", ...args)).toEqual({
    status,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("the bridge exits when stdin closes", () => {
  expect(createShopDirectory().bsig("mcp", "serve", ".")).toEqual({ status: 0, stdout: "", stderr: "" });
});
