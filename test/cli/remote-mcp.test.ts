import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test, vi } from "vitest";
import { warnIfNoReauthentication } from "../../cli/serve/login.js";
import { decideApprovalAs, signInAs } from "../../examples/billing/user.js";
import { BSIG_COMMAND, connectMcpHost } from "../agent/mcp/support.js";
import { runBsig } from "../runtime/remote/command-support.js";
import { findFreePort, startHttpServer, startIssuer } from "../server/bowline/support.js";
import { createTestDirectory } from "../support/cli.js";
import { createAuthProvider, getDocExample, startServer, waitUntil } from "./server-support.js";

const PAGE = "docs/guides/remote-mcp.md";
const PAYMENT = { paymentId: "pay_1" };

const createProject = () =>
  createTestDirectory({
    "api/billing.bsig": getDocExample(PAGE, "bsig"),
    "api/handlers/payments.js": getDocExample(PAGE, "js handlers"),
  });

async function startCommand(directory, args) {
  const server = await startServer(directory, args);
  onTestFinished(() => server.stop());
  return server;
}

test("a host that is given only the URL of bsig dev registers, signs in, reads, and gets an approved refund", async () => {
  const server = await startCommand(createProject(), ["dev", "api", "--port", "0", "--json"]);
  const authProvider = createAuthProvider();
  const createTransport = () =>
    new StreamableHTTPClientTransport(new URL("/mcp", JSON.parse(server.stdout).url), { authProvider });
  const options = { versionNegotiation: { mode: "auto" }, capabilities: { elicitation: { url: {} } } };
  const transport = createTransport();
  await expect(new Client({ name: "host", version: "1" }, options).connect(transport)).rejects.toThrow(
    UnauthorizedError,
  );
  await transport.finishAuth((await signInAs("ada", authProvider.authorizationUrl)).searchParams);

  const client = new Client({ name: "host", version: "1" }, options);
  onTestFinished(() => client.close());
  client.setRequestHandler("elicitation/create", async ({ params }) => {
    await decideApprovalAs("ada", params.url, "approve");
    return { action: "accept" };
  });
  await client.connect(createTransport());
  const call = async (name) => (await client.callTool({ name, arguments: PAYMENT })).structuredContent;
  expect(await call("payments_get")).toEqual({ ...PAYMENT, amount: "12.50" });
  expect(await call("payments_refund")).toEqual({ refunded: "12.50" });
  // The host refreshes a token that the server rejects.
  authProvider.saveTokens({ ...authProvider.tokens(), access_token: "expired" });
  expect(await call("payments_get")).toMatchObject(PAYMENT);
});

test("bsig mcp guard verifies the tool list of bsig serve --mcp with the signer that it prints", async () => {
  const [directory, issuer, origin] = [
    createProject(),
    await startIssuer(),
    `http://localhost:${await findFreePort()}`,
  ];
  await runBsig(directory, ["keys", "create", "keys.json"]);
  const flags = [
    "--keys",
    "keys.json",
    "--store",
    "store.db",
    "--issuer",
    issuer.url,
    "--base",
    `${origin}/bowline/v1`,
  ];
  const server = await startCommand(directory, ["serve", "api", "--mcp", "--mcp-tools", "search", ...flags]);
  const [, url, signer] = await waitUntil(() => [.../connect to (\S+)\. .* (jkt:\S+)/.exec(server.stdout)]);
  const token = await issuer.sign({ aud: url, sub: "ada", client_id: "host", scope: "payments:read" });
  const host = await connectMcpHost(directory, [
    "env",
    `TOKEN=${token}`,
    ...BSIG_COMMAND,
    "mcp",
    "guard",
    "--name",
    "billing",
    "--signer",
    signer,
    "--token-env",
    "TOKEN",
    url,
  ]);
  expect((await host.listTools()).tools.map(({ name }) => name)).toEqual([
    "search",
    "describe",
    "read",
    "call",
    "wait",
    "cancel",
  ]);
  expect(host.getInstructions()).toContain("payments");
  expect(host.log).toBe("");
});

test("bsig serve rejects an incomplete or conflicting set of --login flags", async () => {
  const directory = createProject();
  await runBsig(directory, ["keys", "create", "keys.json"]);
  const serve = "serve api --keys keys.json --store store.db --base https://api.example/bowline/v1";
  const login = "--login-issuer https://login.example --login-client bsig";
  for (const [flags, message] of [
    [login, "needs a rule for who may sign in: --login-allow-email"],
    [`${login} --login-allow-domain *.example.com`, "--login-allow-domain must be a list of domains"],
    [`${login} --issuer https://auth.example`, "cannot be used with option '--issuer <url>'"],
    [`${login} --login-allow-subject ada --login-secret hunter2`, "--login-secret takes env:<variable> or file:<path>"],
    ["--issuer https://auth.example --login-allow-domain example.com", "need --login-issuer"],
  ]) {
    const result = await runBsig(directory, `${serve} ${flags}`.split(" "));
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  }
});

test("bsig serve warns that the users of Google cannot approve calls", () => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  warnIfNoReauthentication({ loginIssuer: "https://login.example" }, true);
  warnIfNoReauthentication({ loginIssuer: "https://accounts.google.com" }, true);
  expect(write.mock.calls.map(([text]) => text)).toEqual([expect.stringContaining("need approval can never run")]);
});

test("bsig call signs in once for all scopes of bsig dev, unless --scope names them", async () => {
  const server = await startCommand(createProject(), ["dev", "api", "--port", "0", "--json"]);
  async function listSignIns(...flags) {
    const args = ["call", JSON.parse(server.stdout).url, "payments.get", JSON.stringify(PAYMENT), ...flags];
    const { status, stderr } = await runBsig(createTestDirectory(), args);
    expect(status).toBe(0);
    return stderr.match(/^To sign in.*(?=, open)/gm);
  }
  expect(await listSignIns()).toEqual(["To sign in and grant payments:delete, payments:read"]);
  expect(await listSignIns("--scope", "")).toEqual(["To sign in", "To sign in and grant payments:read"]);
});

test("bsig serve forwards the tools of an OpenAPI file, for allowed users, and no unapproved effect", async () => {
  const responses = {
    200: { description: "The text", content: { "application/json": { schema: { type: "string" } } } },
  };
  const createOperation = (operationId) => ({ operationId, tags: ["notes"], summary: "Use the note", responses });
  const paths = { "/note": { get: createOperation("get"), post: createOperation("append") } };
  const document = JSON.stringify({ openapi: "3.1.0", info: { title: "Notes", version: "1" }, paths });
  const directory = createTestDirectory({ "openapi.json": document, "handlers/notes.js": "throw new Error();" });
  const [issuer, upstream, forwarded] = [await startIssuer(), await startHttpServer(), []];
  upstream.server.on("request", ({ method, url, headers }, response) => {
    forwarded.push([method, url, headers.authorization]);
    response.writeHead(200, { "content-type": "application/json" }).end('"milk"');
  });
  await runBsig(directory, ["keys", "create", "keys.json"]);
  const origin = `http://localhost:${await findFreePort()}`;
  await startCommand(directory, [
    ...["serve", "openapi.json", "--mcp", "--upstream", upstream.origin, "--allow-user", "ada"],
    ...["--keys", "keys.json", "--store", "store.db", "--issuer", issuer.url, "--base", `${origin}/bowline/v1`],
    ...["--step-up", "page", "--step-up-client", "notes-server"],
  ]);
  const metadata = await (await fetch(`${origin}/.well-known/oauth-protected-resource/mcp`)).json();
  async function callAs(sub, name) {
    const token = await issuer.sign({
      aud: metadata.resource,
      sub,
      client_id: "host",
      scope: metadata.scopes_supported.join(" "),
    });
    const client = new Client({ name: "host", version: "1" });
    onTestFinished(() => client.close());
    await client.connect(
      new StreamableHTTPClientTransport(new URL(metadata.resource), { authProvider: { token: async () => token } }),
    );
    return (await client.callTool({ name })).content[0].text;
  }
  expect(await callAs("ada", "notes_get")).toContain('"milk"');
  expect(await callAs("eve", "notes_get")).toContain("forbidden");
  expect(await callAs("ada", "notes_append")).toContain(`${origin}/approvals/`);
  expect(forwarded).toEqual([["GET", "/note", undefined]]);
});
