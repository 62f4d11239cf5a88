import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair } from "jose";
import { onTestFinished, vi } from "vitest";
import { loadOidcLibrary } from "../../../server/issuer/node/oidc-library.js";
import { startHttpServer } from "../bowline/support.js";

export const LOGIN_CLIENT = { clientId: "bsig", clientSecret: "a-secret_with.symbols~+/=:" };

const ACCOUNTS = {
  ada: { email: "Ada@example.com", email_verified: true },
  bob: { email: "bob@example.com", email_verified: true },
  eve: { email: "eve@notexample.com", email_verified: true },
  mallory: { email: "ada@example.com", email_verified: false },
};

const LOGIN_FORM = `<!doctype html><title>Login</title>
<form method="post"><label>User <input name="user"></label><button>Sign in</button></form>`;

const signingKey = generateKeyPair("RS256", { extractable: true }).then(({ privateKey }) => exportJWK(privateKey));

/**
 * Starts an OpenID provider that shares no configuration with the built-in issuer. It has the code flow only: no DPoP,
 * token exchange, CIBA, registration or JWT access tokens. Its e-mail claims are in UserInfo, not in ID tokens.
 */
export async function startLoginProvider(serverOrigin: string) {
  const { Provider } = await loadOidcLibrary();
  const { server, origin } = await startHttpServer();
  // It warns of its memory adapter and its defaults, which suit a test.
  for (const level of ["warn", "info"] as const) {
    const spy = vi.spyOn(console, level).mockImplementation(() => {});
    onTestFinished(() => spy.mockRestore());
  }
  const { clientId: client_id, clientSecret: client_secret } = LOGIN_CLIENT;
  const provider = new Provider(origin, {
    jwks: { keys: [await signingKey] },
    cookies: { keys: [crypto.randomUUID()] },
    clients: [{ client_id, client_secret, redirect_uris: [`${serverOrigin}/oauth/callback`] }],
    claims: { email: ["email", "email_verified"] },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...ACCOUNTS[sub] }) }),
    features: { devInteractions: { enabled: false }, dPoP: { enabled: false }, resourceIndicators: { enabled: false } },
  });
  const upstream = { issuer: origin, authorizationRequests: [], loginCount: 0, tokens: [] };
  provider.on("grant.success", ({ body }) => upstream.tokens.push(body.access_token, body.id_token));
  const endpoints = provider.callback();
  server.on("request", async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, origin);
    if (pathname === "/auth") upstream.authorizationRequests.push(Object.fromEntries(searchParams));
    if (!pathname.startsWith("/interaction/")) return endpoints(request, response);
    if (request.method === "GET") return response.writeHead(200, { "content-type": "text/html" }).end(LOGIN_FORM);
    const accountId = new URLSearchParams(await text(request)).get("user");
    upstream.loginCount++;
    const grant = new provider.Grant({ accountId, clientId: client_id });
    grant.addOIDCScope("openid email");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  return upstream;
}
