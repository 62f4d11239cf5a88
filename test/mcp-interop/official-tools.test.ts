import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createMcpBinding } from "bsig/mcp";
import { createHttpHandler, createKeySet } from "bsig/runtime";
import { expect, onTestFinished, test } from "vitest";
import { buildContract } from "../../codegen/contract.js";
import { nodeListener, sqliteStore } from "../../entries/runtime-node.js";
import { startHttpServer, startIssuer } from "../server/bowline/support.js";
import { createTestDirectory } from "../support/cli.js";
import { compileModel } from "../support/model.js";

const NODE = process.env.SECOND_NODE ?? process.execPath;

/** The tools that the conformance scenarios call, and schemas that hosts tend to reject. */
const SOURCE = `
type Tree = { "$top": int, children?: (Tree | null)[] }

/// Tools for the official checks
group test {
  /// Return text
  read simple_text(): string

  /// Fail
  read error_handling(): string

  /// Report progress
  read tool_with_progress(): string

  /// Take awkward parameters
  write update(\`filter[id]\`: id, tree: Tree, pair: [int, string], values: unknown[], note: string | null, extra?: unknown, legacy?: never, labels?: Record<string, unknown>): { tree: Tree, value: unknown, none: never[], legacy?: never, pair: [int, int] }

  /// Need approval
  destructive remove(kind: "a" | "b", file?: binary, at?: datetime): void

  /// Stream
  read tail(): Stream<{ line: string | null }>
}`;

/** The others need resources, prompts, logging, completion, sampling, form elicitation, media content or a session. */
const APPLICABLE_SCENARIOS = [
  "server-initialize",
  "ping",
  "tools-list",
  "tools-call-simple-text",
  "tools-call-error",
  "tools-call-with-progress",
  "dns-rebinding-protection",
];

const HANDLERS = {
  test: {
    simple_text: () => "Text",
    error_handling: (_input, context) => context.problem("not-found"),
    async tool_with_progress(_input, { progress }) {
      for (const percent of [0, 50, 100]) {
        progress({ percent });
        await setTimeout(50);
      }
      return "Done";
    },
  },
};

/** The conformance tool cannot authenticate, so `addsToken` puts a valid token on every request. */
async function startEndpoint({ tools, addsToken = false }) {
  const [directory, issuer, { server, origin }] = [createTestDirectory(), await startIssuer(), await startHttpServer()];
  const [model, store, url] = [compileModel(SOURCE), sqliteStore(directory.path("store.db")), `${origin}/mcp`];
  const handler = createHttpHandler(buildContract(model), HANDLERS, {
    base: `${origin}/bowline/v1`,
    issuer: issuer.url,
    keys: await createKeySet(),
    store,
    audit: () => {},
    mcp: createMcpBinding({ model, tools }),
  });
  onTestFinished(() => handler.close().then(() => store.close()));
  const authorization = `Bearer ${await issuer.sign({ aud: url, sub: "ada", client_id: "host", scope: "test:read" })}`;
  const listener = nodeListener(handler);
  server.on("request", (request, response) => {
    if (addsToken) {
      request.headers.authorization = authorization;
      request.rawHeaders.push("authorization", authorization);
    }
    listener(request, response);
  });
  function runTool(name, args) {
    const program = join(import.meta.dirname, "node_modules/.bin", name);
    const options = { cwd: directory.root, env: { HOME: directory.root } };
    return new Promise((resolve) =>
      execFile(NODE, [program, ...args], options, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      ),
    );
  }
  return { directory, url, authorization, runTool };
}

test("the applicable server scenarios of the conformance suite pass", async () => {
  const { directory, url, runTool } = await startEndpoint({ tools: "eager", addsToken: true });
  const { stdout, stderr } = await runTool("conformance", ["server", "--url", url, "--output-dir", "results"]);
  expect(stdout, stderr).toContain("SUMMARY");
  for (const scenario of APPLICABLE_SCENARIOS) {
    const name = readdirSync(directory.path("results")).find((name) => name.startsWith(`server-${scenario}-2`));
    const checks = JSON.parse(directory.read(`results/${name}/checks.json`));
    expect(checks, scenario).not.toEqual([]);
    expect(checks.filter(({ status }) => status !== "SUCCESS")).toEqual([]);
  }
});

test.each([
  ["eager", "legacy", "test_update"],
  ["eager", "modern", "test_update"],
  ["search", "modern", "search"],
])("the inspector's strict check accepts the %s tools in the %s era", async (tools, era, toolName) => {
  const { url, authorization, runTool } = await startEndpoint({ tools });
  const flags = ["--method", "tools/list", "--strict", "--protocol-era", era, "--stored-auth-only"];
  const header = `Authorization: ${authorization}`;
  const { status, stdout, stderr } = await runTool("mcp-inspector", ["--cli", url, ...flags, "--header", header]);
  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout).tools.map(({ name }) => name)).toContain(toolName);
});
