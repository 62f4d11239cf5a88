import { calculateJwkThumbprint, exportJWK, generateKeyPair } from "jose";
import type { JWK, Provider, ResourceServer } from "oidc-provider";
import { EFFECTS, type Effect } from "../../../runtime/protocol/terms.js";

const TOKEN_ALGORITHM = "ES256";
export const TOKEN_SECONDS = 15 * 60;
const MAX_NAME_LENGTH = 200;

/** The claims that the issuer sets itself. */
export const RESERVED_CLAIMS: readonly string[] = "iss sub aud exp iat jti scope client_id cnf act".split(" ");

/** The resource server that the issuer's tokens are for. */
export interface ProtectedApi {
  readonly name: string;
  /** The `resource` of requests, and the `aud` of tokens. */
  readonly resource: string;
  /** A second resource with the same scopes: the MCP endpoint, if there is one. */
  readonly mcpResource?: string | undefined;
  /** Each scope, with the strongest effect among the capabilities that require it. */
  readonly scopes: ReadonlyMap<string, Effect>;
}

/** RFC 8693's `act`. */
export interface Actor {
  readonly sub: string;
  readonly act?: Actor | undefined;
}

/** The claims of a user's token, with which an agent may act for them. */
export interface Delegation {
  readonly user: string;
  /** Space-separated scopes. */
  readonly scope: string;
  /** The thumbprint of the key that the token is bound to. Without it, the token is a Bearer token. */
  readonly jkt?: string | undefined;
  /** The agent's `sub`. Default: derived from `jkt`. With neither, the token has no `act`. */
  readonly agent?: string | undefined;
  /** The chain of actors that delegated to the agent, which becomes the nested `act`. */
  readonly priorActor?: Actor | undefined;
  /** Additional claims. */
  readonly claims?: Readonly<Record<string, unknown>> | undefined;
  /** The `exp` claim. Default: `TOKEN_SECONDS` from now. */
  readonly exp?: number | undefined;
}

export async function generateIssuerKey(): Promise<JWK> {
  const jwk = await exportJWK((await generateKeyPair(TOKEN_ALGORITHM, { extractable: true })).privateKey);
  return { ...jwk, kid: `dev-${(await calculateJwkThumbprint(jwk)).slice(0, 16)}`, alg: TOKEN_ALGORITHM, use: "sig" };
}

/** Maps each scope to the strongest effect among the capabilities that require it. */
export function getScopeEffects(
  capabilities: readonly { readonly effect: Effect; readonly scopes: readonly string[] }[],
): Map<string, Effect> {
  const weakestFirst = [...capabilities].sort((a, b) => EFFECTS.indexOf(a.effect) - EFFECTS.indexOf(b.effect));
  return new Map(weakestFirst.flatMap(({ scopes, effect }) => scopes.map((scope) => [scope, effect])));
}

export function toResourceServer({ resource, scopes }: ProtectedApi): ResourceServer {
  return { audience: resource, scope: [...scopes.keys()].join(" "), accessTokenFormat: "jwt" };
}

/** Returns why `name` cannot be a user's or agent's `sub`, such as "must not be empty", or undefined if it is valid. */
export function validateSubjectName(name: string, clientId?: string): string | undefined {
  if (name.trim() === "") return "must not be empty";
  if (name.length > MAX_NAME_LENGTH) return `must have at most ${MAX_NAME_LENGTH} characters`;
  if (/\p{Cc}/u.test(name)) return "must not have control characters";
  return name === clientId ? "must differ from the client's id, or the token would be a machine's" : undefined;
}

/** Issues a user's access token, and returns it with its lifetime in seconds. */
export async function signDelegatedToken(
  provider: Provider,
  api: ProtectedApi,
  clientId: string,
  delegation: Delegation,
): Promise<{ token: string; seconds: number }> {
  const now = Math.floor(Date.now() / 1000);
  const { user, scope, jkt, priorActor, claims, exp = now + TOKEN_SECONDS } = delegation;
  const agent = delegation.agent ?? (jkt && `agent:${jkt.slice(0, 8)}`);
  const accessToken = new provider.AccessToken({
    client: await provider.Client.find(clientId),
    accountId: user,
    scope,
    jkt,
    iat: now,
    exp,
    resourceServer: new provider.ResourceServer(api.resource, toResourceServer(api)),
    extra: { ...claims, ...(agent && { act: { sub: agent, act: priorActor } }) },
  } as never);
  return { token: await accessToken.save(), seconds: Math.max(0, exp - now) };
}
