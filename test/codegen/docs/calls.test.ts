import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { createJiti } from "jiti";
import { expect, onTestFinished, test, vi } from "vitest";
import { signInAs } from "../../../examples/billing/user.js";
import { createAuthProvider, startServer } from "../../cli/server-support.js";
import { runBsig } from "../../runtime/remote/command-support.js";
import { createTestDirectory } from "../../support/cli.js";
import { getSample } from "./support.js";

const TEXT = `it's "$HOME" \`id\` @a;b <é> &=\\`;
const BYTES = btoa("bytes");
const EXAMPLE = { name: TEXT, tags: ["a b", "@c"] };
const EXAMPLES = `examples: [{ input: ${JSON.stringify(EXAMPLE)} }]`;

const SOURCE = `server shop { rest: { servers: "https://api.example.com/v1" } }
group items {
  /// Query
  read query(name: string, tags: string[]): int { rest: { route: "GET /items/{name}" }, ${EXAMPLES} }
  /// JSON
  write json(name: string, tags: string[]): int { rest: { route: "PUT /json" }, ${EXAMPLES} }
  /// Form
  write form(name: string, tags: string[]): int {
    rest: { route: "POST /form", consumes: "application/x-www-form-urlencoded" }
    ${EXAMPLES}
  }
  /// Multipart
  write multipart(name: string, meta: { text: string }, file: binary): int {
    rest: { route: "POST /multipart", consumes: "multipart/form-data" }
    examples: [{ input: ${JSON.stringify({ name: `@${TEXT}`, meta: { text: TEXT }, file: BYTES })} }]
  }
  /// No route, and a generated input
  write "no-route"(count: int(5..5), cursor?: string): int
  /// Stream
  read watch(): Stream<int>
}`;
const EXPECTED_INPUTS = {
  query: EXAMPLE,
  json: EXAMPLE,
  form: EXAMPLE,
  multipart: { name: `@${TEXT}`, meta: { text: TEXT }, file: BYTES },
  "no-route": { count: 5 },
  watch: {},
};
const HANDLERS = `import { appendFileSync } from "node:fs";
const record = (input) => (appendFileSync("inputs.jsonl", JSON.stringify(input) + "\\n"), 7);
export const items = {
  query: record, json: record, form: record, multipart: record, "no-route": record,
  async *watch(input) { yield record(input); },
};`;

test.each(["eager", "search"])("the calls that bsig dev shows reach the handlers, with %s MCP tools", async (tools) => {
  const directory = createTestDirectory({
    "api/api.bsig": SOURCE,
    "api/handlers/items.js": HANDLERS,
    "file.bin": "bytes",
  });
  const server = await startServer(directory, ["dev", "api", "--port", "0", "--mcp-tools", tools]);
  onTestFinished(() => server.stop());
  await server.waitForLog(/Docs +\S+\n/);
  const [, docsUrl] = /Docs +(\S+)/.exec(server.stderr);
  const { origin } = new URL(docsUrl);
  const names = Object.keys(EXPECTED_INPUTS);
  const pages = await Promise.all(
    names.map(async (name) => (await fetch(`${docsUrl}operations/items_${name}.html`)).text()),
  );
  async function expectInputs(call: (code: string, index: number) => Promise<unknown>, label: string) {
    directory.write({ "inputs.jsonl": "" });
    for (const [index, page] of pages.entries()) await call(getSample(page, label), index);
    const inputs = directory.read("inputs.jsonl").trim().split("\n");
    expect(inputs.map((line) => JSON.parse(line))).toEqual(Object.values(EXPECTED_INPUTS));
  }

  const authProvider = createAuthProvider();
  const createTransport = () => new StreamableHTTPClientTransport(new URL("/mcp", origin), { authProvider });
  const transport = createTransport();
  await expect(new Client({ name: "host", version: "1" }).connect(transport)).rejects.toThrow(UnauthorizedError);
  await transport.finishAuth((await signInAs("ada", authProvider.authorizationUrl)).searchParams);
  const mcp = new Client({ name: "host", version: "1" });
  await mcp.connect(createTransport());
  onTestFinished(() => mcp.close());
  await expectInputs((code) => mcp.callTool(JSON.parse(code).params), "MCP");
  if (tools === "search") return;

  const token = await runBsig(directory, [
    "token",
    "--dev",
    origin,
    "--user",
    "ada",
    "--scope",
    "items:read items:write",
  ]);
  vi.stubEnv("API_TOKEN", token.stdout.trim());
  onTestFinished(() => vi.unstubAllEnvs());
  await expectInputs((code) => promisify(execFile)("sh", ["-c", code], { cwd: directory.root }), "curl");

  expect(directory.bsig("sdk", "api", "-o", "sdk", "--rest").status).toBe(0);
  const jiti = createJiti(directory.path("main.ts"), { fsCache: false });
  await expectInputs((code, index) => {
    directory.write({ [`call${index}.ts`]: code.replace('"file.bin"', JSON.stringify(directory.path("file.bin"))) });
    return jiti.import(`./call${index}.ts`);
  }, "TypeScript");

  expect((await fetch(`${docsUrl}missing.html`)).status).toBe(404);
  expect((await fetch(`${origin}/_docs`)).url).toBe(docsUrl);
});
