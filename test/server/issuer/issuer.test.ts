import { createRemoteJWKSet, decodeJwt, exportJWK, generateKeyPair, jwtVerify, SignJWT } from "jose";
import { PrivateKeyJwt } from "oauth4webapi";
import { afterAll, afterEach, expect, test, vi } from "vitest";
import { signInAs } from "../../../examples/billing/user.js";
import { createOAuthClient, EXCHANGE, REDIRECT, startIssuer } from "./support.js";

const consoleSpies = [vi.spyOn(console, "warn"), vi.spyOn(console, "info")];
afterEach(() => expect(consoleSpies.flatMap((spy) => spy.mock.calls)).toEqual([]));

const resource = "http://localhost:1/bowline/v1";
const scopes = new Map([
  ["notes:read", "read"],
  ["notes:write", "write"],
] as const);
const machine = await generateKeyPair("ES256");
const DOCUMENT = {
  client_id: "https://app.example/client.json",
  token_endpoint_auth_method: "none",
  grant_types: ["authorization_code", EXCHANGE],
  redirect_uris: [REDIRECT],
};
const { issuer, mint, close } = await startIssuer({
  api: () => ({ name: "Notes", resource, scopes }),
  clients: [{ client_id: "nightly", jwks: { keys: [await exportJWK(machine.publicKey)] } }],
  fetch: async (url) => Response.json(DOCUMENT, { status: url === DOCUMENT.client_id ? 200 : 404 }),
});
afterAll(close);

async function verifyAccessToken(token: string) {
  const keys = createRemoteJWKSet(new URL("/oauth/jwks", issuer));
  return (await jwtVerify(token, keys, { issuer, audience: resource, typ: "at+jwt" })).payload;
}

test("a sign-in gives a bound JWT that can be refreshed, and exchanged for one with act", async () => {
  const client = await createOAuthClient(issuer);
  const first = await client.signIn("Zoë", "notes:read notes:write unknown");
  const common = { sub: "Zoë", client_id: "bsig-cli", cnf: { jkt: client.jkt } };
  expect(await verifyAccessToken(first.access_token)).toMatchObject({ ...common, scope: "notes:read notes:write" });
  expect(decodeJwt(first.access_token).act).toBeUndefined();

  const second = await client.grant("refresh_token", { refresh_token: first.refresh_token as string });
  const { access_token } = await client.exchange(second.access_token, { scope: "notes:read", resource });
  const claims = await verifyAccessToken(access_token);
  expect(claims).toMatchObject({ ...common, scope: "notes:read", act: { sub: `agent:${client.jkt.slice(0, 8)}` } });

  const actor_token = await new SignJWT({ sub: "agent:planner" })
    .setProtectedHeader({ alg: "ES256", jwk: await exportJWK(client.keys.publicKey) })
    .sign(client.keys.privateKey);
  const actor = { actor_token, actor_token_type: "urn:ietf:params:oauth:token-type:jwt" };
  const nested = await client.exchange(access_token, actor);
  expect((await verifyAccessToken(nested.access_token)).act).toEqual({ sub: "agent:planner", act: claims.act });
});

test("openid alone gives a token without scopes", async () => {
  const { access_token } = await (await createOAuthClient(issuer)).signIn("ada", "openid");
  expect((await verifyAccessToken(access_token)).scope).toBeUndefined();
});

test("a token exchange cannot widen the scope, key, resource or lifetime", async () => {
  const client = await createOAuthClient(issuer);
  const token = await mint({
    user: "ada",
    scope: "notes:read",
    jkt: client.jkt,
    exp: Math.floor(Date.now() / 1000) + 100,
  });
  await expect(client.exchange(token, { scope: "notes:write" })).rejects.toMatchObject({ error: "invalid_scope" });
  await expect(client.exchange(token, { resource: "https://other.example" })).rejects.toMatchObject({
    error: "invalid_target",
  });
  await expect(client.exchange(`${token}x`)).rejects.toMatchObject({ error: "invalid_request" });
  await expect((await createOAuthClient(issuer)).exchange(token)).rejects.toMatchObject({
    error_description: "subject_token is bound to another key",
  });
  expect((await client.exchange(token)).expires_in).toBeLessThanOrEqual(100);
});

test("a code works once, and a refresh token only with its key", async () => {
  const client = await createOAuthClient(issuer);
  const callback = await signInAs("ada", client.createAuthorizationUrl("notes:read"));
  const refresh_token = (await client.redeem(callback)).refresh_token as string;
  const invalid = { error: "invalid_grant" };
  await expect((await createOAuthClient(issuer)).grant("refresh_token", { refresh_token })).rejects.toMatchObject(
    invalid,
  );
  await expect(client.redeem(callback)).rejects.toMatchObject(invalid);
  await expect(client.grant("refresh_token", { refresh_token })).rejects.toMatchObject(invalid);
});

test("a denial, a bad name, missing PKCE and a non-loopback redirect give no code", async () => {
  const { createAuthorizationUrl } = await createOAuthClient(issuer);
  const url = createAuthorizationUrl("notes:read");
  expect((await signInAs("ada", url, "deny")).searchParams.get("error")).toBe("access_denied");
  await expect(signInAs("bsig-cli", url)).rejects.toThrow("must differ from the client");
  const withoutPkce = url.replace(/&code_challenge[^&]*/g, "");
  expect((await signInAs("ada", withoutPkce)).searchParams.get("error")).toBe("invalid_request");
  const externalRedirectUrl = createAuthorizationUrl("notes:read", { redirect_uri: "https://app.example/callback" });
  await expect(signInAs("ada", externalRedirectUrl)).rejects.toThrow(/400.*redirect_uri/s);
});

test("a machine signs in with private_key_jwt", async () => {
  const client = await createOAuthClient(issuer, "nightly", PrivateKeyJwt(machine.privateKey));
  const { access_token } = await client.grant("client_credentials", { scope: "notes:read", resource });
  expect(await verifyAccessToken(access_token)).toMatchObject({
    sub: "nightly",
    client_id: "nightly",
    cnf: { jkt: client.jkt },
  });
  const other = await createOAuthClient(issuer, "nightly", PrivateKeyJwt((await generateKeyPair("ES256")).privateKey));
  await expect(other.grant("client_credentials", {})).rejects.toMatchObject({ status: 401 });
});

test("a client can be identified by its metadata document", async () => {
  const client = await createOAuthClient(issuer, DOCUMENT.client_id);
  const { access_token } = await client.exchange((await client.signIn("ada", "notes:read")).access_token);
  expect(await verifyAccessToken(access_token)).toMatchObject({ sub: "ada", client_id: DOCUMENT.client_id });
});
