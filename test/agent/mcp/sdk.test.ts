import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { buildSync } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { createEmptyProject, installLibraries, loadSdk } from "../../codegen/sdk/support.js";
import { getTypeErrors } from "../../codegen/support.js";
import {
  createMcpEnvironment,
  createToolDefinition,
  getReferenceServerCommand,
  NOTES_SERVER_COMMAND,
  ORIGINAL_NOTES_CONFIG,
  runBsigWithState,
  writeNotesConfig,
} from "./support.js";

function createProject() {
  const directory = createEmptyProject();
  installLibraries(directory);
  return directory;
}

test("the manual's SDK of a command type-checks, and calls that server", () => {
  const directory = createProject();
  const built = runBsigWithState(directory, "sdk", "-o", "memory", "--", ...getReferenceServerCommand("memory"));
  expect(built).toMatchObject({ status: 0, stderr: expect.stringContaining('install "@modelcontextprotocol/client@') });
  const manual = readFileSync(new URL("../../../docs/guides/mcp.md", import.meta.url), "utf8");
  directory.write({ "main.ts": /```ts\n(import \{ connect .*?)```/s.exec(manual)[1] });
  expect(getTypeErrors(directory, "typescript", { skipLibCheck: true })).toBe("");
  const entryPoints = [directory.path("main.ts")];
  buildSync({ entryPoints, bundle: true, packages: "external", format: "esm", outfile: directory.path("main.js") });
  expect(directory.run(process.execPath, ["main.js"], { env: createMcpEnvironment(directory) }).stdout).toBe("Oslo\n");
  expect(directory.read("memory.jsonl")).toContain("Oslo");
});

test("an SDK of a URL calls that server", async () => {
  const handler = createMcpHandler(() => {
    const server = new Server({ name: "s", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [createToolDefinition("echo")] }));
    server.setRequestHandler("tools/call", ({ params }) => ({ content: [{ type: "text", ...params.arguments }] }));
    return server;
  });
  let authorization = null;
  const respond = (request) => {
    authorization = request.headers.get("authorization");
    return handler.fetch(request);
  };
  const listener = getRequestListener(respond, { overrideGlobalObjects: false });
  const http = createServer(listener).listen(0, "127.0.0.1");
  onTestFinished(() => void http.close());
  await once(http, "listening");
  const directory = createProject();
  const running = directory.start("sdk", `http://127.0.0.1:${http.address().port}/mcp`, "-o", "sdk");
  expect(await once(running.child, "close"), running.stderr).toEqual([0, null]);
  const { client, close } = await (await loadSdk(directory)).connect({ authProvider: { token: async () => "abc" } });
  expect((await client.tools.echo({ text: "hi" })).content).toEqual([{ type: "text", text: "hi" }]);
  expect(authorization).toBe("Bearer abc");
  expect(getTypeErrors(directory, "typescript", { skipLibCheck: true })).toBe("");
  await close();

  const withKey = directory.start("sdk", `http://127.0.0.1:${http.address().port}/s/hunter2/mcp`, "-o", "sdk");
  expect(await once(withKey.child, "close"), withKey.stderr).toEqual([0, null]);
  expect(directory.read("sdk/connect.ts")).toContain("readonly url: string");
  expect(JSON.stringify(directory.snapshot("sdk"))).not.toContain("hunter2");
});

test.each([[["-p", "hunter2"]], [["hunter2"]]])("the arguments %j stay out of the SDK", (args) => {
  const directory = createProject();
  writeNotesConfig(directory, ORIGINAL_NOTES_CONFIG);
  expect(runBsigWithState(directory, "sdk", "-o", "sdk", "--", ...NOTES_SERVER_COMMAND, ...args).status).toBe(0);
  expect(JSON.stringify(directory.snapshot("sdk"))).not.toContain("hunter2");
});

test("a secret among the arguments stays out of the SDK, and a command must follow --", () => {
  const directory = createProject();
  writeNotesConfig(directory, ORIGINAL_NOTES_CONFIG);
  expect(
    runBsigWithState(directory, "sdk", "-o", "sdk", "--", ...NOTES_SERVER_COMMAND, "postgres://me:hunter2@db/x").stderr,
  ).toContain("a secret");
  expect(directory.read("sdk/connect.ts")).toContain("readonly args: string[]");
  expect(JSON.stringify(directory.snapshot("sdk"))).not.toContain("hunter2");
  expect(runBsigWithState(directory, "sdk", "-o", "sdk", ...NOTES_SERVER_COMMAND).status).toBe(2);
  expect(runBsigWithState(directory, "sdk", "-o", "sdk", "--", "no-such-program").stderr).toContain(
    "there is no such program",
  );
});
