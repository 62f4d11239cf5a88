import { expect, test } from "vitest";
import { createTestDirectory } from "../../support/cli.js";
import { createEchoPath, createOpenApi, STRING } from "./support.js";

// test/python runs the generated code, which needs Python.

function runCommand(...args: string[]) {
  const directory = createTestDirectory({
    "api.json": JSON.stringify(createOpenApi(createEchoPath("echo", STRING))),
    "tools.json": JSON.stringify({ tools: [{ name: "ping", inputSchema: { type: "object" } }] }),
  });
  return { directory, ...directory.bsig("sdk", "--language", "python", ...args) };
}

test("a Python SDK is deterministic, and the command says what it needs", () => {
  const { directory, stderr } = runCommand("api.json", "-o", "my-api");
  expect(stderr).toContain('pip install "anyio');
  expect(stderr).toContain("not a Python identifier");
  expect(directory.bsig("sdk", "api.json", "--language", "python", "-o", "my-api", "--check").status).toBe(0);
});

test.each([
  [["api.json", "--dates"], "--dates is only for a TypeScript SDK"],
  [["api.json", "--package", "@acme/api"], "--package takes a Python package name"],
  [["tools.json"], "cannot call MCP tools"],
])("%j is rejected", (args, message) => {
  const { directory, status, stderr } = runCommand(...args, "-o", "out");
  expect(stderr).toContain(message);
  expect(status).not.toBe(0);
  expect(Object.keys(directory.snapshot())).toEqual(["api.json", "tools.json"]);
});
