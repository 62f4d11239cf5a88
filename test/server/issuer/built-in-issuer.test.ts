import { execFileSync } from "node:child_process";
import { once } from "node:events";
import https from "node:https";
import { join } from "node:path";
import tls from "node:tls";
import { createBuiltInIssuer } from "bsig/issuer";
import { createMcpBinding } from "bsig/mcp";
import { createHttpHandler, createKeySet, revokeKey, rotateKeys } from "bsig/runtime";
import { nodeListener, sqliteStore } from "bsig/runtime/node";
import { decodeJwt, exportJWK } from "jose";
import { ClientSecretBasic, generateKeyPair, modifyAssertion, PrivateKeyJwt } from "oauth4webapi";
import { generate as generateCertificate } from "selfsigned";
import { expect, onTestFinished, test, vi } from "vitest";
import { buildContract } from "../../../codegen/contract.js";
import { createBrowser } from "../../../examples/billing/user.js";
import { getDocExample } from "../../cli/server-support.js";
import { compileModel } from "../../support/model.js";
import { advanceClock, createTemporaryDirectory, startHttpServer } from "../bowline/support.js";
import { LOGIN_CLIENT, startLoginProvider } from "./login-support.js";
import { createOAuthClient } from "./support.js";

const contract = buildContract(compileModel(getDocExample("docs/guides/remote-mcp.md", "bsig")));
const PAYMENT = { paymentId: "pay_1" };
const REDIRECT_URI = "https://host.example/callback";
const VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const PKCE = { code_challenge: "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM", code_challenge_method: "S256" };
const ALLOW_ALL = [
  ["answer", "allow"],
  ["effect", "read"],
  ["effect", "destructive"],
];
const INVALID_GRANT = { error: "invalid_grant" };
const DAY_SECONDS = 24 * 60 * 60;

/** Starts two instances on one store, which take turns to handle requests. */
async function startSite(loginOptions = {}, httpOptions = {}) {
  const { server, origin } = await startHttpServer();
  const upstream = await startLoginProvider(origin);
  const storePath = join(createTemporaryDirectory(), "store.db");
  const refund = vi.fn(() => ({ refunded: "1" }));
  const site = { origin, upstream, storePath, refund, errors: [], keys: await createKeySet(), handlers: [] };
  const login = createBuiltInIssuer({
    issuer: upstream.issuer,
    ...LOGIN_CLIENT,
    allowedDomains: ["example.com"],
    ...loginOptions,
  });
  site.handlers = [0, 1].map(() => {
    const store = sqliteStore(storePath);
    const handlers = { payments: { get: (input) => ({ ...input, amount: "1" }), refund } };
    const handler = createHttpHandler(contract, handlers, {
      ...{ base: `${origin}/bowline/v1`, store, keys: () => site.keys, login, mcp: createMcpBinding(), rest: true },
      ...{ audit: () => {}, onError: (error) => site.errors.push(error.message), ...httpOptions },
    });
    onTestFinished(() => handler.close().then(() => store.close()));
    return handler;
  });
  let requestCount = 0;
  server.on("request", (request, response) => nodeListener(site.handlers[requestCount++ % 2])(request, response));
  return site;
}

/** Creates a user with a browser, who signs in at the provider whenever it asks. */
function createUser(name) {
  const browser = createBrowser();
  /** Follows redirects on localhost, until a page or a URL for which `shouldStop` is true. */
  async function open(target, form = undefined, shouldStop = (_url) => false) {
    const url = new URL(target);
    if (url.hostname !== "localhost" || shouldStop(url)) return { url };
    const response = await browser(
      url,
      form ?? (url.pathname.startsWith("/interaction/") ? { user: name } : undefined),
    );
    const location = response.headers.get("location");
    if (location !== null) return open(new URL(location, url), undefined, shouldStop);
    return { url, status: response.status, text: await response.text() };
  }
  async function consent(authorizationUrl, form = ALLOW_ALL) {
    return (await open((await open(authorizationUrl)).url, form)).url;
  }
  return { browser, open, consent };
}

const postJson = (url, body, headers = {}) =>
  fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  });

const register = async ({ origin }, metadata = {}) =>
  (
    await postJson(`${origin}/oauth/register`, {
      redirect_uris: [REDIRECT_URI],
      grant_types: ["authorization_code", "refresh_token"],
      ...metadata,
    })
  ).json();

/** Creates an MCP host with Bearer tokens. Without `clientId`, it registers itself. */
async function createHost(site, clientId = undefined) {
  const { origin } = site;
  const client_id = clientId ?? (await register(site)).client_id;
  const request = { client_id, redirect_uri: REDIRECT_URI, resource: `${origin}/mcp` };
  const createUrl = (parameters = {}) =>
    `${origin}/oauth/authorize?${new URLSearchParams({ ...request, response_type: "code", ...PKCE, ...parameters })}`;
  const requestToken = async (parameters) =>
    (
      await fetch(`${origin}/oauth/token`, { method: "POST", body: new URLSearchParams({ ...request, ...parameters }) })
    ).json();
  const redeem = (callback, parameters = {}) =>
    requestToken({
      grant_type: "authorization_code",
      code: callback.searchParams.get("code"),
      code_verifier: VERIFIER,
      ...parameters,
    });
  return {
    clientId: client_id,
    createUrl,
    requestToken,
    redeem,
    refresh: ({ refresh_token }) => requestToken({ grant_type: "refresh_token", refresh_token }),
    signIn: async (user) => redeem(await user.consent(createUrl())),
  };
}

function callTool({ origin }, { access_token }, name) {
  const headers = { authorization: `Bearer ${access_token}`, accept: "application/json, text/event-stream" };
  return postJson(
    `${origin}/mcp`,
    { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: PAYMENT } },
    headers,
  );
}

const readHiddenFields = ({ text }) =>
  Object.fromEntries(Array.from(text.matchAll(/type="hidden" name="(\w+)" value="(.*?)"/g), (match) => match.slice(1)));

test("the issuer does not start without an allow rule, or with options that would admit anyone", async () => {
  const options = { issuer: "https://login.example", clientId: "bsig" };
  const valid = { ...options, allowedSubjects: ["ada"] };
  for (const [invalid, message] of [
    [options, "needs a rule for who may sign in"],
    [{ ...options, allowedEmails: [] }, "needs a rule for who may sign in"],
    [{ ...options, allowedSubjects: "ada" }, "must be a list"],
    [{ ...options, allowedDomains: ["*.example.com"] }, "must be a list of domains"],
    [{ ...valid, issuer: "http://login.example" }, "must use HTTPS"],
    [{ ...valid, issuer: "https://login.example/.well-known/openid-configuration" }, "must be the issuer URL"],
    [{ ...valid, clients: [{ client_id: "robot" }] }, "robot must authenticate"],
  ]) {
    expect(() => createBuiltInIssuer(invalid)).toThrow(message);
  }
  await expect(startSite({}, { issuer: "https://other.example" })).rejects.toThrow("mutually exclusive");
  const { handlers } = await startSite({ clients: [{ client_id: "app", redirect_uris: ["http://app.example/"] }] });
  await expect(handlers[0].ready()).rejects.toThrow("the client app is invalid: redirect_uris must use https");
});

test.each([
  { allowedDomains: ["Example.com"] },
  { allowedDomains: undefined, allowedEmails: ["ada@example.com"] },
  { allowedDomains: undefined, allowedSubjects: ["ada"] },
  { allowedDomains: undefined, allowLogin: ({ email }) => email === "ada@example.com" },
])("a user outside the allow rule %j gets no consent page, code or session", async (rule) => {
  const site = await startSite(rule);
  const host = await createHost(site);
  // Eve has another domain, and Mallory has Ada's address without having verified it.
  for (const user of [createUser("eve"), createUser("mallory")]) {
    const rejection = { status: 403, text: expect.stringContaining("may not use") };
    const page = await user.open(host.createUrl());
    expect(page).toMatchObject(rejection);
    expect(await user.open(page.url, ALLOW_ALL)).toMatchObject(rejection);
    expect(await user.open(`${site.origin}/approvals`)).toMatchObject(rejection);
  }
  expect((await callTool(site, await host.signIn(createUser("ada")), "payments_get")).status).toBe(200);
});

test("the hook gives scopes and claims, which survive an exchange, and is applied again at each refresh", async () => {
  const allowLogin = vi.fn(() => ({ scopes: ["payments:read", "payments:delete"], claims: { org: "acme" } }));
  const site = await startSite({ allowLogin }, { tenantClaim: "org" });
  const [ada, client] = [createUser("ada"), await createOAuthClient(site.origin)];
  const tokens = await client.redeem(await ada.consent(client.createAuthorizationUrl("payments:read payments:delete")));
  expect(allowLogin).toHaveBeenCalledWith({
    subject: "ada",
    email: "ada@example.com",
    claims: expect.objectContaining({ iss: site.upstream.issuer }),
  });
  const { access_token } = await client.exchange(tokens.access_token);
  expect(decodeJwt(access_token)).toMatchObject({
    sub: "ada",
    org: "acme",
    cnf: { jkt: client.jkt },
    act: { sub: expect.any(String) },
  });
  expect((await client.call(access_token, `${site.origin}/bowline/v1/call/payments.get`, PAYMENT)).status).toBe(200);

  allowLogin.mockReturnValue({ scopes: ["payments:read"] });
  const { scope, refresh_token } = await client.grant("refresh_token", { refresh_token: tokens.refresh_token });
  expect(scope).toBe("payments:read");
  const host = await createHost(site);
  expect((await ada.open(host.createUrl())).text).not.toContain("payments:delete");
  expect((await host.signIn(ada)).scope).toBe("payments:read");
  for (const result of [false, [], { scopes: undefined }, { claims: { act: { sub: "other" } } }]) {
    allowLogin.mockReturnValue(result);
    await expect(client.grant("refresh_token", { refresh_token })).rejects.toThrow();
  }
  expect(site.errors).toEqual([
    expect.stringContaining("must return a boolean"),
    expect.stringContaining("must return a boolean"),
    expect.stringContaining("the claim act"),
  ]);
});

test("an exchange never extends a token's life, which would let a client outlast a revocation", async () => {
  const site = await startSite();
  const client = await createOAuthClient(site.origin);
  const tokens = await client.redeem(await createUser("ada").consent(client.createAuthorizationUrl("payments:read")));
  // Time passes while the issuer handles the request.
  let now = Date.now();
  const clock = vi.spyOn(Date, "now").mockImplementation(() => (now += 1000));
  const { access_token } = await client.exchange(tokens.access_token).finally(() => clock.mockRestore());
  expect(decodeJwt(access_token).exp).toBe(decodeJwt(tokens.access_token).exp);
});

test("a client assertion that would stay in the store for more than an hour is rejected", async () => {
  const { privateKey, publicKey } = await generateKeyPair("ES256");
  const site = await startSite({ clients: [{ client_id: "robot", jwks: { keys: [await exportJWK(publicKey)] } }] });
  async function requestToken(lifetimeSeconds) {
    const authentication = PrivateKeyJwt(privateKey, {
      [modifyAssertion]: (_header, payload) => Object.assign(payload, { exp: payload.iat + lifetimeSeconds }),
    });
    return (await createOAuthClient(site.origin, "robot", authentication)).grant("client_credentials", {});
  }
  expect(await requestToken(3600)).toHaveProperty("access_token");
  await expect(requestToken(DAY_SECONDS)).rejects.toMatchObject({ error_description: expect.stringContaining("exp") });
});

test("the guide's hook and program run", async () => {
  const getExample = (info) => getDocExample("docs/guides/built-in-issuer.md", info);
  const { allowLogin } = await import(`data:text/javascript,${encodeURIComponent(getExample("js hooks"))}`);
  const site = await startSite({ allowLogin });
  const { access_token } = await (await createHost(site)).signIn(createUser("ada"));
  expect(decodeJwt(access_token)).toMatchObject({ scope: "payments:read", tenant: "example" });

  const state = { base: "https://api.example/bowline/v1", keys: site.keys, store: sqliteStore(site.storePath) };
  const listen = vi.fn((handler) =>
    handler
      .ready()
      .then(handler.close)
      .then(() => state.store.close()),
  );
  const scope = {
    createMcpBinding,
    createBuiltInIssuer,
    createHttpHandler,
    contract,
    handlers: {},
    listen,
    openState: () => state,
  };
  const program = getExample("ts program").replace(/^import .*/gm, "");
  await new Function(...Object.keys(scope), `return (async () => {${program}})()`)(...Object.values(scope));
  expect(listen.mock.calls[0][0].owns("/oauth/token")).toBe(true);
});

test("each client needs its own consent, from the browser that began its request", async () => {
  const site = await startSite();
  const [ada, first] = [createUser("ada"), await createHost(site)];
  const second = await createHost(site, (await register(site, { client_name: "<b>Trusted</b>" })).client_id);
  const firstCallback = await ada.consent(first.createUrl());
  expect(await second.redeem(firstCallback)).toMatchObject(INVALID_GRANT);

  expect((await ada.open(second.createUrl({ prompt: "none" }))).url.searchParams.get("error")).toBe("login_required");
  const page = await ada.open(second.createUrl());
  expect(site.upstream.loginCount).toBe(1);
  expect(page.text).toMatch(/&#60;b&#62;Trusted.*Read.*payments:read.*Delete.*payments:delete.*host\.example/s);
  expect((await createUser("bob").open(page.url, ALLOW_ALL)).status).toBe(400);
  expect((await ada.open(page.url, { answer: "deny" })).url.searchParams.get("error")).toBe("access_denied");

  // The provider's URL is of no use to a client that makes its user open it.
  const { url } = await createUser("eve").open(second.createUrl(), undefined, ({ origin }) => origin !== site.origin);
  expect(await ada.open(url)).toMatchObject({ status: 400, text: expect.stringContaining("another browser") });
});

test("the consent form is accepted only from its own origin, and grants only the ticked effects", async () => {
  const site = await startSite();
  const [ada, host] = [createUser("ada"), await createHost(site)];
  const cookie = (await ada.browser(new URL(host.createUrl()))).headers.getSetCookie().at(-1).split(";")[0];
  const { url } = await ada.open(host.createUrl());
  const headers = { cookie, origin: "https://host.example" };
  expect((await fetch(url, { method: "POST", headers, body: new URLSearchParams(ALLOW_ALL) })).status).toBe(403);
  const tokens = await host.redeem((await ada.open(url, ALLOW_ALL.slice(0, 2))).url);
  expect(tokens.scope).toBe("payments:read");
  expect((await callTool(site, tokens, "payments_refund")).status).toBe(403);
  expect((await ada.consent(host.createUrl(), { answer: "allow" })).searchParams.get("error")).toBe("access_denied");
});

test("a pushed authorization request survives Switch user, which authenticates again", async () => {
  const site = await startSite();
  const [user, host] = [createUser("ada"), await createHost(site)];
  const body = new URL(host.createUrl()).searchParams;
  const { request_uri } = await (await fetch(`${site.origin}/oauth/request`, { method: "POST", body })).json();
  const query = new URLSearchParams({ client_id: host.clientId, request_uri });
  const { url } = await user.open(`${site.origin}/oauth/authorize?${query}`);
  const page = await user.open(`${url}?switch`);
  expect(site.upstream.loginCount).toBe(2);
  expect(await host.redeem((await user.open(page.url, ALLOW_ALL)).url)).toMatchObject({
    scope: "payments:read payments:delete",
  });
});

test("a changed redirect URI gets no redirect and no token", async () => {
  const site = await startSite();
  const [ada, host] = [createUser("ada"), await createHost(site)];
  for (const redirect_uri of [
    "https://other.example/callback",
    `${REDIRECT_URI}/x`,
    "https://host.example:8443/callback",
  ]) {
    expect(await ada.open(host.createUrl({ redirect_uri }))).toMatchObject({ status: 400 });
    expect(await host.redeem(await ada.consent(host.createUrl()), { redirect_uri })).toMatchObject(INVALID_GRANT);
  }
  expect((await ada.open(host.createUrl({ client_id: "bsig-approvals" }))).status).toBe(400);
});

test("a code or refresh token works once, even on two instances at a time, and its reuse revokes the grant", async () => {
  const site = await startSite();
  const [ada, host] = [createUser("ada"), await createHost(site)];
  const callback = await ada.consent(host.createUrl());
  const tokens = await host.redeem(callback);
  expect(await host.redeem(callback)).toMatchObject(INVALID_GRANT);
  expect(await host.refresh(tokens)).toMatchObject(INVALID_GRANT);

  const original = await host.signIn(ada);
  const rotated = await host.refresh(original);
  expect(decodeJwt(rotated.access_token).sub).toBe("ada");
  expect(await host.refresh(original)).toMatchObject(INVALID_GRANT);
  expect(await host.refresh(rotated)).toMatchObject(INVALID_GRANT);

  const [racedCallback, racedTokens] = [await ada.consent(host.createUrl()), await host.signIn(ada)];
  for (const send of [() => host.redeem(racedCallback), () => host.refresh(racedTokens)]) {
    const results = await Promise.all(Array.from({ length: 6 }, send));
    expect(results.filter(({ error }) => error === "invalid_grant").length).toBeGreaterThanOrEqual(5);
  }
  // Another process reads the files: closing them here would release SQLite's locks.
  const stored = ["", "-wal"]
    .map((suffix) => execFileSync("cat", [site.storePath + suffix], { maxBuffer: 2 ** 26 }))
    .join("");
  expect(stored).toContain("ada@example.com");
  for (const secret of [rotated.refresh_token, callback.searchParams.get("code"), ...site.upstream.tokens]) {
    expect(stored.includes(secret)).toBe(false);
  }
});

test("a token is issued and accepted only for its resource", async () => {
  const [site, otherSite] = [await startSite(), await startSite()];
  otherSite.keys = site.keys;
  const [ada, host] = [createUser("ada"), await createHost(site)];
  const { url } = await ada.open(host.createUrl({ resource: `${otherSite.origin}/mcp` }));
  expect(url.searchParams.get("error")).toBe("invalid_target");
  const tokens = await host.signIn(ada);
  expect((await callTool(site, tokens, "payments_get")).status).toBe(200);
  expect((await callTool(otherSite, tokens, "payments_get")).status).toBe(401);
  const headers = { authorization: `Bearer ${tokens.access_token}` };
  for (const path of ["/payments/get", "/bowline/v1/call/payments.get"]) {
    expect((await postJson(site.origin + path, PAYMENT, headers)).status).toBe(401);
  }
  for (const access_token of site.upstream.tokens) {
    expect((await callTool(site, { access_token }, "payments_get")).status).toBe(401);
  }
  const parameters = {
    grant_type: "refresh_token",
    refresh_token: tokens.refresh_token,
    resource: `${site.origin}/bowline/v1`,
  };
  expect(await host.requestToken(parameters)).toMatchObject({ error: "invalid_target" });
});

test("a client's metadata document is fetched from a private address only if the operator lists it", async () => {
  const { private: key, cert } = await generateCertificate([{ name: "commonName", value: "localhost" }], {
    keyType: "ec",
    algorithm: "sha256",
  });
  const server = https.createServer({ key, cert }, ({ url, headers }, response) => {
    const document = {
      client_id: `https://${headers.host}${url}`,
      redirect_uris: [REDIRECT_URI],
      scope: "payments:read",
    };
    response.writeHead(url === "/moved" ? 302 : 200, { location: "/client.json" }).end(JSON.stringify(document));
  });
  const onConnection = vi.fn();
  await once(server.on("connection", onConnection).listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { connect } = tls;
  const trustCertificate = vi.spyOn(tls, "connect").mockImplementation((options) => connect({ ...options, ca: cert }));
  onTestFinished(() => trustCertificate.mockRestore());
  const getUrl = (host, path = "/client.json") => `https://${host}:${server.address().port}${path}`;

  const [site, ada] = [await startSite(), createUser("ada")];
  for (const clientId of [getUrl("localhost"), getUrl("127.0.0.1"), getUrl("[::ffff:127.0.0.1]")]) {
    const page = await ada.open((await createHost(site, clientId)).createUrl());
    expect(page).toMatchObject({ status: 400, text: expect.stringContaining("metadata document fetch failed") });
  }
  expect(onConnection).not.toHaveBeenCalled();

  const intranetSite = await startSite({ privateAddresses: ["127.0.0.1"] });
  const { access_token } = await (await createHost(intranetSite, getUrl("localhost"))).signIn(ada);
  expect(decodeJwt(access_token).client_id).toBe(getUrl("localhost"));
  expect((await ada.open((await createHost(intranetSite, getUrl("localhost", "/moved"))).createUrl())).status).toBe(
    400,
  );
});

test("neither the host nor another user can approve a call", async () => {
  const site = await startSite();
  const [ada, bob, host] = [createUser("ada"), createUser("bob"), await createHost(site)];
  const tokens = await host.signIn(ada);
  const [url] = /http:[^"\s]+\/approvals\/[\w-]+/.exec(await (await callTool(site, tokens, "payments_refund")).text());
  const fields = { ...readHiddenFields(await ada.open(url)), answer: "approve" };

  const headers = { authorization: `Bearer ${tokens.access_token}`, origin: site.origin };
  expect((await fetch(url, { method: "POST", headers, body: new URLSearchParams(fields) })).status).toBe(403);
  // The host begins a sign-in to the page, and makes its user complete it.
  const hostBrowser = createUser("nobody");
  const { url: loginUrl } = await hostBrowser.open(url, undefined, ({ origin }) => origin !== site.origin);
  expect((await ada.open(loginUrl)).status).toBe(400);
  expect((await hostBrowser.open(url, fields)).status).toBe(403);

  expect((await bob.open(url)).status).toBe(404);
  const { token } = readHiddenFields(await bob.open(`${site.origin}/approvals/rules/new`));
  expect((await bob.open(url, { ...fields, token })).status).toBe(404);
  expect(site.refund).not.toHaveBeenCalled();

  await ada.open(url, fields);
  await vi.waitFor(() => expect(site.refund).toHaveBeenCalledOnce(), { timeout: 20_000 });
});

test("the approval page rejects a provider that reuses its session instead of authenticating the user", async () => {
  const site = await startSite();
  const ada = createUser("ada");
  await (await createHost(site)).signIn(ada);
  advanceClock(60);
  const { url } = await ada.open(`${site.origin}/approvals`, undefined, ({ origin }) => origin !== site.origin);
  expect(Object.fromEntries(url.searchParams)).toMatchObject({ prompt: "login", max_age: "0" });
  url.searchParams.delete("prompt");
  url.searchParams.set("max_age", "3600");
  expect(await ada.open(url)).toMatchObject({ status: 403, text: expect.stringContaining("signed in just now") });
  expect(site.errors).toEqual([expect.stringContaining("no fresh auth_time")]);
});

test("with a provider that reports no auth_time, a user can switch accounts, and the approval page says why it fails", async () => {
  const site = await startSite();
  const [ada, host] = [createUser("ada"), await createHost(site)];
  async function openWithoutReauthentication(target) {
    const { url } = await ada.open(target, undefined, ({ origin }) => origin !== site.origin);
    for (const name of ["prompt", "max_age"]) url.searchParams.delete(name);
    return ada.open(url);
  }
  const { url } = await ada.open(host.createUrl());
  expect((await openWithoutReauthentication(`${url}?switch`)).text).toContain("Allow access");
  for (const target of [`${site.origin}/approvals`, host.createUrl({ prompt: "login" })]) {
    const page = await openWithoutReauthentication(target);
    expect(page).toMatchObject({ status: 403, text: expect.stringContaining("does not report when you signed in") });
    expect(page.text).not.toContain("Sign in again");
    expect(
      (await openWithoutReauthentication(`${site.origin}/oauth/sign-in/${page.url.searchParams.get("state")}?switch`))
        .status,
    ).toBe(403);
  }
  expect(site.errors[0]).toContain("has no auth_time");
});

test("a user lists and revokes only their own grants", async () => {
  const site = await startSite();
  const [ada, bob, host, url] = [
    createUser("ada"),
    createUser("bob"),
    await createHost(site),
    `${site.origin}/oauth/grants`,
  ];
  const adaTokens = [await host.signIn(ada), await host.signIn(ada)];
  expect((await bob.open(url)).text).toContain("No app has access");
  const bobTokens = await host.signIn(bob);
  const page = await ada.open(url);
  expect(page.text.match(/name="revoke"/g)).toHaveLength(1);
  expect((await ada.open(url, { revoke: host.clientId })).status).toBe(403);
  expect((await ada.open(url, { ...readHiddenFields(page), revoke: host.clientId })).text).toContain(
    "No app has access",
  );
  for (const tokens of adaTokens) expect(await host.refresh(tokens)).toMatchObject(INVALID_GRANT);
  expect(await host.refresh(bobTokens)).toHaveProperty("access_token");
});

test("dynamic registration is capped, rate-limited and expiring, and keeps clients that have a consent", async () => {
  const site = await startSite({ maxRegistrations: 2 });
  const isKnown = async (host) => (await fetch(host.createUrl(), { redirect: "manual" })).status === 303;
  const hosts = [await createHost(site)];
  await hosts[0].signIn(createUser("ada"));
  while (hosts.length < 4) {
    advanceClock(1);
    hosts.push(await createHost(site));
  }
  expect(await Promise.all(hosts.map(isKnown))).toEqual([true, false, true, true]);
  expect(await register(site, { client_name: "x".repeat(9000) })).toMatchObject({ error: "invalid_request" });
  advanceClock(DAY_SECONDS + 1);
  expect(await Promise.all(hosts.map(isKnown))).toEqual([true, false, false, false]);
  advanceClock(90 * DAY_SECONDS);
  expect(await isKnown(hosts[0])).toBe(false);

  const closedSite = await startSite({ maxRegistrations: 0 });
  expect((await postJson(`${closedSite.origin}/oauth/register`, { redirect_uris: [REDIRECT_URI] })).status).toBe(404);
  const limitedSite = await startSite({}, { limits: { rate: { requests: 1, windowSeconds: 60 } } });
  const results = [await register(limitedSite), await register(limitedSite), await register(limitedSite)];
  expect(results.map(({ error }) => error)).toEqual([undefined, undefined, "temporarily_unavailable"]);
});

test("the approval pages show the client's name as text, with its id", async () => {
  const site = await startSite();
  const ada = createUser("ada");
  const { client_id } = await register(site, { client_name: "<Host>" });
  const tokens = await (await createHost(site, client_id)).signIn(ada);
  const [approvalId] = /apr_\w+/.exec(await (await callTool(site, tokens, "payments_refund")).text());
  for (const path of [`/approvals/${approvalId}`, "/approvals"]) {
    const { text } = await ada.open(site.origin + path);
    expect(text).toMatch(new RegExp(`<bdi>&[#\\w]+;Host&[#\\w]+;</bdi></b> \\(<code>${client_id}</code>`));
  }
});

test("a wrong client secret is reported as invalid_client", async () => {
  const site = await startSite({ clientSecret: "wrong" });
  await createUser("ada").open(`${site.origin}/oauth/grants`);
  expect(site.errors).toEqual([expect.stringMatching(/invalid_client.*Check the client id "bsig" and its secret/)]);
});

test("a host with a wrong URL gets the MCP URL", async () => {
  const { origin } = await startSite();
  for (const path of ["/", "/mcp/", "/bowline/v1"]) {
    const response = await fetch(origin + path, { method: "POST" });
    expect([response.status, await response.text()]).toEqual([
      404,
      expect.stringContaining(`connect to ${origin}/mcp.`),
    ]);
  }
});

test("hosts register a custom scheme or a secret, but only the operator registers a machine", async () => {
  const robot = { client_id: "robot", client_secret: "robot-secret", scope: "payments:read", claims: { org: "acme" } };
  const site = await startSite({ clients: [robot, { client_id: "app", redirect_uris: [REDIRECT_URI] }] });
  const ada = createUser("ada");
  expect(await (await createHost(site, "app")).signIn(ada)).toMatchObject({ token_type: "Bearer" });
  const redirect_uri = "editor://vendor.mcp/oauth/callback";
  const editor = await createHost(site, (await register(site, { redirect_uris: [redirect_uri] })).client_id);
  expect((await ada.open(editor.createUrl({ redirect_uri }))).text).toContain("the app that opens editor://vendor.mcp");
  for (const uri of ["http://host.example/", "javascript:alert(1)"]) {
    expect(await register(site, { redirect_uris: [uri] })).toHaveProperty("error");
  }

  const requestMachineToken = async ({ client_id, client_secret }) =>
    (await createOAuthClient(site.origin, client_id, ClientSecretBasic(client_secret))).grant("client_credentials", {
      scope: "payments:read payments:delete",
    });
  expect(decodeJwt((await requestMachineToken(robot)).access_token)).toMatchObject({
    sub: "robot",
    scope: "payments:read",
    org: "acme",
  });
  const metadata = {
    grant_types: ["client_credentials"],
    response_types: [],
    token_endpoint_auth_method: "client_secret_basic",
  };
  await expect(requestMachineToken(await register(site, metadata))).rejects.toMatchObject({
    error_description: expect.stringContaining("not allowed"),
  });
});

test("tokens follow the server's keys: a retired key still verifies them, and a revoked one does not", async () => {
  const site = await startSite();
  const host = await createHost(site);
  const [tokens, [{ id }]] = [await host.signIn(createUser("ada")), site.keys.keys];
  site.keys = await rotateKeys(site.keys);
  expect((await callTool(site, tokens, "payments_get")).status).toBe(200);
  site.keys = await revokeKey(site.keys, id);
  advanceClock(6 * 60);
  expect((await callTool(site, tokens, "payments_get")).status).toBe(401);
  expect((await callTool(site, await host.refresh(tokens), "payments_get")).status).toBe(200);
});

test("through `fetch`, the issuer uses its public HTTPS origin and secure cookies, whatever the request's host", async () => {
  const { handlers } = await startSite({}, { base: "https://api.example/bowline/v1" });
  const send = (path) =>
    handlers[0].fetch(new Request(`http://localhost${path}`, { headers: { "x-forwarded-host": "other.example" } }));
  expect(await (await send("/.well-known/oauth-authorization-server")).json()).toMatchObject({
    issuer: "https://api.example",
    token_endpoint: "https://api.example/oauth/token",
  });
  const location = new URL((await send("/approvals")).headers.get("location"));
  const cookies = (await send(location.pathname + location.search)).headers.getSetCookie();
  expect(cookies.at(-1)).toMatch(/^__Host-bsig-browser=/);
  expect(cookies.filter((cookie) => !/; secure/i.test(cookie))).toEqual([]);
});
