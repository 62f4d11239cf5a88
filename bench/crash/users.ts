import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { calculateJwkThumbprint, exportJWK, generateKeyPair, SignJWT } from "jose";
import type { BoundToken } from "../../runtime/remote/options.js";
import { createDpopProof } from "../../runtime/remote/proof.js";
import { SCOPE } from "./api.js";

export interface Users {
  readonly issuer: string;
  /** One for each user, bound to a key of their own. */
  readonly tokens: readonly BoundToken[];
  /** For each user, a Bearer token of an MCP host. */
  readonly hostTokens: readonly string[];
  close(): void;
}

/** Starts an issuer that publishes its key, and signs an access token for each user. */
export async function createUsers(audience: string, count: number): Promise<Users> {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const keys = [await exportJWK(publicKey)];
  // One document serves as the issuer's metadata and as its key set.
  const server = createServer((_request, response) =>
    response.end(JSON.stringify({ issuer, jwks_uri: `${issuer}/jwks`, keys })),
  );
  const issuer: string = await listenOnFreePort(server);
  const signToken = (user: number, claims: object): Promise<string> =>
    new SignJWT({ iss: issuer, aud: audience, sub: `user:${user}`, scope: SCOPE, ...claims })
      .setProtectedHeader({ alg: "ES256", typ: "at+jwt" })
      .setExpirationTime("1 hour")
      .sign(privateKey);
  async function signUserToken(_: unknown, user: number): Promise<BoundToken> {
    const pair = await generateKeyPair("ES256");
    const cnf = { jkt: await calculateJwkThumbprint(await exportJWK(pair.publicKey)) };
    return { token: await signToken(user, { act: { sub: "agent:1" }, client_id: "bench", cnf }), keys: pair };
  }
  const tokens = await Promise.all(Array.from({ length: count }, signUserToken));
  const hostTokens = await Promise.all(tokens.map((_, user) => signToken(user, { client_id: "host" })));
  return { issuer, tokens, hostTokens, close: () => void server.close().closeAllConnections() };
}

/** Creates the token, proof and protocol headers for one request made without the client. */
export async function createAuthHeaders(
  boundToken: BoundToken,
  method: string,
  url: string,
): Promise<Record<string, string>> {
  const dpop = await createDpopProof(boundToken, method, url, Date.now(), undefined);
  const traceparent = `00-${crypto.randomUUID().replaceAll("-", "")}-00f067aa0ba902b7-01`;
  return { authorization: `DPoP ${boundToken.token}`, dpop, "bowline-version": "0.1", traceparent };
}

/** Starts `server` on a free loopback port, and returns its origin. */
export async function listenOnFreePort(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://localhost:${(server.address() as AddressInfo).port}`;
}
