import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";
import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test, vi } from "vitest";
import { startBalancer } from "../../bench/crash/balancer.js";
import { createAuthProvider, getDocExample, startServer, waitUntil } from "../cli/server-support.js";
import { runBsig } from "../runtime/remote/command-support.js";
import { findFreePort, startHttpServer } from "../server/bowline/support.js";
import { json, startUpstream } from "../server/gateway/support.js";
import { LOGIN_CLIENT, startLoginProvider } from "../server/issuer/login-support.js";
import { launchChromium } from "../support/browser.js";
import { createTestDirectory } from "../support/cli.js";
import { PostgresCluster } from "../support/postgres.js";

const GUIDE = "docs/guides/remote-mcp.md";

/** Runs the guide's commands: two instances behind round robin, on PostgreSQL. */
async function deploy() {
  const directory = createTestDirectory({ "openapi.yaml": getDocExample(GUIDE, "yaml openapi") });
  const cluster = await PostgresCluster.create();
  onTestFinished(cluster.remove);
  const api = await startUpstream(({ line }) => json({ status: line.startsWith("POST") ? "refunded" : "paid" }));
  const instances = [{ port: await findFreePort() }, { port: await findFreePort() }];
  const balancer = await startBalancer(instances);
  onTestFinished(balancer.close);
  const { origin } = balancer;
  const provider = await startLoginProvider(origin);
  vi.stubEnv("LOGIN_SECRET", LOGIN_CLIENT.clientSecret).stubEnv("BILLING_TOKEN", "the-credential-of-the-api");
  onTestFinished(() => vi.unstubAllEnvs());
  const [createKeys, serve] = getDocExample(GUIDE, "sh serve")
    .replace("https://billing.internal", api.origin)
    .replace("https://mcp.example.com", origin)
    .replace("https://login.example.com", provider.issuer)
    .replace("store.db", cluster.url())
    .replaceAll("\\\n", "")
    .split("\n")
    .map((line) => line.split(/ +/).slice(1));
  await runBsig(directory, createKeys);
  const servers = await Promise.all(
    instances.map(async ({ port }) => {
      const server = await startServer(directory, [...serve, "--port", String(port)]);
      onTestFinished(() => server.stop());
      return server;
    }),
  );
  return { directory, origin, provider, api, servers };
}

test("given only the URL, an MCP host, bsig call and bsig conformance sign in through a plain OpenID provider", async () => {
  const [{ directory, origin, provider, api, servers }, browser] = await Promise.all([deploy(), launchChromium()]);
  onTestFinished(() => browser.close());
  const metadata = await (await fetch(`${provider.issuer}/.well-known/openid-configuration`)).json();
  expect(JSON.stringify(metadata)).not.toMatch(/dpop|token-exchange|ciba|backchannel_auth|registration/);

  const context = await browser.newContext({ viewport: { width: 390, height: 760 } });
  let page: Page;
  const click = (name) => page.getByRole("button", { name, exact: true }).click();
  /** Opens a new tab, because an approval's page reloads itself, which would interrupt a navigation. */
  async function openTab(url) {
    page = await context.newPage();
    await page.goto(String(url));
  }
  async function signIn(url) {
    await openTab(url);
    await page.getByLabel("User").fill("ada");
    await click("Sign in");
  }
  async function readPage(heading) {
    await page.getByRole("heading", { name: heading, level: 1 }).waitFor();
    await page.evaluate(axe.source);
    expect(await page.evaluate("axe.run().then(({ violations }) => violations.map(({ id }) => id))")).toEqual([]);
    return page.innerText("body");
  }
  const listRefunds = () => api.requests.map(({ line }) => line).filter((line) => line.startsWith("POST"));

  // The host registers, and its user signs in and consents.
  const callback = await startHttpServer();
  callback.server.on("request", (_request, response) => response.end("Signed in"));
  const authProvider = createAuthProvider(`${callback.origin}/callback`);
  const createTransport = () => new StreamableHTTPClientTransport(new URL(`${origin}/mcp`), { authProvider });
  const options = { versionNegotiation: { mode: "auto" }, capabilities: { elicitation: { url: {} } } };
  const createClient = () => new Client({ name: "host", version: "1" }, options);
  const transport = createTransport();
  await expect(createClient().connect(transport)).rejects.toThrow(UnauthorizedError);
  await signIn(authProvider.authorizationUrl);
  expect(await readPage("Allow access")).toMatch(
    /Host .*Read\s+payments:read.*this device \(localhost\).*ada@example.com/s,
  );
  await click("Allow");
  await page.waitForURL(`${callback.origin}/**`);
  await transport.finishAuth(new URL(page.url()).searchParams);

  // It reads, and its refund waits for the user, who must authenticate again.
  const client = createClient();
  onTestFinished(() => client.close());
  client.setRequestHandler("elicitation/create", async ({ params }) => {
    await signIn(params.url);
    expect(await readPage("Approve payments.refund?")).toMatch(/pay_1.*Signed in as ada@example.com/s);
    expect(listRefunds()).toEqual([]);
    await click("Approve");
    return { action: "accept" };
  });
  await client.connect(createTransport());
  const call = async (name) => (await client.callTool({ name, arguments: { paymentId: "pay_1" } })).structuredContent;
  expect(await call("payments_get")).toEqual({ status: "paid" });
  expect(await call("payments_refund")).toEqual({ status: "refunded" });
  expect(listRefunds()).toEqual(["POST /v1/payments/pay_1/refund"]);
  expect(provider.authorizationRequests.map(({ prompt, max_age }) => [prompt, max_age])).toEqual([
    [undefined, undefined],
    ["login", "0"],
  ]);
  authProvider.saveTokens({ ...authProvider.tokens(), access_token: "expired" });
  expect(await call("payments_get")).toEqual({ status: "paid" });

  // The Bowline client needs a consent of its own, and only one.
  let consentCount = 0;
  let browserTasks = Promise.resolve();
  const queueBrowserTask = (task) => {
    browserTasks = browserTasks.then(task);
  };
  async function runAsUser(...args) {
    const onSignIn = (url) =>
      queueBrowserTask(async () => {
        consentCount++;
        await openTab(url);
        await click("Allow");
        await page.getByText("You are signed in").waitFor();
      });
    function onText(text) {
      const requests = text.matchAll(/(?:Answer at|Please (approve|deny)[\s\S]*?) (http\S+\/approvals\/\S+)/g);
      for (const [, decision, url] of requests) {
        queueBrowserTask(async () => {
          await openTab(url);
          await click(decision === "deny" ? "Deny" : "Approve");
          await page.getByRole("button", { name: "Deny" }).waitFor({ state: "detached" });
        });
      }
    }
    const result = await runBsig(directory, args, { onText, onSignIn });
    await browserTasks;
    expect(result.status, result.stdout + result.stderr).toBe(0);
    return JSON.parse(result.stdout);
  }
  expect(await runAsUser("call", origin, "payments.get", '{"paymentId":"pay_2"}')).toEqual({ status: "paid" });
  expect(await runAsUser("call", origin, "payments.refund", '{"paymentId":"pay_2"}')).toEqual({ status: "refunded" });

  const uses = ["get", "refund"].flatMap((name) => ["--use", `payments.${name}={"paymentId":"pay_3"}`]);
  const report = await runAsUser("conformance", origin, ...uses, "--ask", "--format", "json");
  expect(report.grade).toBe("pass");
  const passedChecks = report.checks.filter(({ status }) => status === "passed").map(({ id }) => id);
  expect(passedChecks).toEqual(
    expect.arrayContaining([
      "token-delegation",
      "token-bound",
      "scope-enforced",
      "proof-single-use",
      "approval-receipt",
    ]),
  );
  expect(listRefunds().map((line) => line.split("/")[3])).toEqual(["pay_1", "pay_2", "pay_3"]);
  expect(consentCount).toBe(1);

  // The user revokes the host's grant, and the host can no longer refresh.
  await openTab(`${origin}/approvals`);
  await page.getByRole("link", { name: "Apps" }).click();
  expect(await readPage("Apps with access")).toMatch(/bsig-cli.*Host/s);
  await page.locator("form", { hasText: "Host" }).last().getByRole("button", { name: "Revoke" }).click();
  await page.getByText("The access is revoked").waitFor();
  expect(await page.locator("h2").allInnerTexts()).toEqual(["bsig"]);
  authProvider.saveTokens({ ...authProvider.tokens(), access_token: "expired" });
  await expect(call("payments_get")).rejects.toMatchObject({ code: "invalid_grant" });

  for (const server of servers) {
    await waitUntil(() => expect(server.stderr).toContain('"path":"/mcp"'));
    expect(server.stderr).not.toMatch(/^(error|warning):/m);
  }
});
