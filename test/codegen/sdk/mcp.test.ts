import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { Server } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { getRejection } from "../../support/rejection.js";
import { getTypeErrors } from "../support.js";
import { createEmptyProject, generateSdk, installLibraries, loadSdk, object, STRING } from "./support.js";

const NUMBER = { type: "number" };
const tools = [
  {
    name: "add-up",
    inputSchema: object({ a: NUMBER, b: { ...NUMBER, default: 1 } }, "a"),
    outputSchema: object({ sum: NUMBER }, "sum"),
  },
  { name: "echo", title: "Echo", inputSchema: object({ text: STRING }) },
];

test("an SDK of an MCP list calls through the official client", async () => {
  const controller = new AbortController();
  const seen = [];
  const server = new Server({ name: "s", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools }));
  server.setRequestHandler("tools/call", async ({ params: { name, arguments: input } }) => {
    seen.push([name, input]);
    if (name === "add-up") return { content: [], structuredContent: { sum: input.a * 2 } };
    if (input.text === "wait") await new Promise(() => controller.abort());
    return { content: [{ type: "text", text: input.text ?? "Say what?" }], isError: input.text === undefined };
  });
  const caller = new Client({ name: "c", version: "1" });
  const [clientTransport, serverTransport] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(serverTransport), caller.connect(clientTransport)]);
  onTestFinished(() => caller.close());

  const directory = createEmptyProject();
  installLibraries(directory);
  generateSdk(directory, await caller.listTools());
  directory.write({
    "main.ts": `import type { Client } from "@modelcontextprotocol/client";
import { createClient } from "./sdk/index.js";
declare const caller: Client;
export const sum: number = (await createClient(caller).tools.addUp({ a: 1 })).sum;
export const type: string | undefined = (await createClient(caller).tools.echo()).content[0]?.type;`,
  });
  expect(getTypeErrors(directory, "typescript", { skipLibCheck: true })).toBe("");

  const { addUp, echo } = (await loadSdk(directory)).createClient(caller).tools;
  expect([await addUp({ a: 2 }), seen[0]]).toEqual([{ sum: 4 }, ["add-up", { a: 2 }]]);
  expect((await echo({ text: "hi" })).content).toEqual([{ type: "text", text: "hi" }]);
  expect(await getRejection(echo())).toMatchObject({
    code: "tool-error",
    status: undefined,
    message: expect.stringContaining("Say what?"),
  });
  expect(await getRejection(echo({ text: "wait" }, { signal: controller.signal }))).toMatchObject({
    code: "cancelled",
    status: undefined,
  });
  expect((await getRejection(addUp({ a: 2 ** 52 + 1 }))).code).toBe("invalid-output");
  expect((await getRejection(addUp({ a: 2 ** 60 }))).code).toBe("invalid-input");
});
