import { calculateJwkThumbprint, createLocalJWKSet, EmbeddedJWK, type JWK as JoseKey, jwtVerify } from "jose";
import type { JWK, Provider } from "oidc-provider";
import { ACCESS_TOKEN_TYPE, TOKEN_EXCHANGE_GRANT } from "../../../runtime/sign-in/user.js";
import type { OidcLibrary } from "./oidc-library.js";
import { type Actor, type ProtectedApi, RESERVED_CLAIMS, signDelegatedToken, validateSubjectName } from "./tokens.js";

const JWT_TOKEN_TYPE = "urn:ietf:params:oauth:token-type:jwt";
const PARAMETERS = [
  "subject_token",
  "subject_token_type",
  "actor_token",
  "actor_token_type",
  "requested_token_type",
  "resource",
  "audience",
  "scope",
] as const;

type ExchangeParameters = Partial<Record<(typeof PARAMETERS)[number], string>>;

interface AccessTokenClaims {
  readonly sub: string;
  readonly client_id: string;
  readonly exp: number;
  readonly scope?: string;
  readonly act?: Actor;
  readonly cnf?: { readonly jkt?: string };
}

/**
 * Registers the RFC 8693 grant, which exchanges a user's access token for one with an `act` claim. The new token has
 * the same DPoP key and custom claims, no additional scope and no later expiry.
 */
export function registerTokenExchange(
  provider: Provider,
  library: OidcLibrary,
  publicKeys: JWK[],
  api: () => ProtectedApi,
): void {
  const { errors, grants } = library;
  const keySet = createLocalJWKSet({ keys: publicKeys as JoseKey[] });

  function throwInvalidRequest(reason: string): never {
    throw new errors.InvalidRequest(reason);
  }

  async function verifyAccessToken(
    parameterName: string,
    token: string,
    clientId: string,
    jkt: string,
  ): Promise<AccessTokenClaims> {
    const expected = { issuer: provider.issuer, audience: api().resource, typ: "at+jwt" };
    const { payload } = await jwtVerify<AccessTokenClaims>(token, keySet, expected).catch(() =>
      throwInvalidRequest(`${parameterName} has expired, or is not an access token of this issuer`),
    );
    if (payload.client_id !== clientId) throwInvalidRequest(`${parameterName} was issued to another client`);
    if (payload.cnf?.jkt !== jkt) throwInvalidRequest(`${parameterName} is bound to another key`);
    return payload;
  }

  /**
   * Returns the `sub` of `actor_token`. A public client has no access token for its agent, so a JWT signed with its
   * DPoP key is accepted too.
   */
  async function resolveAgentName(
    params: ExchangeParameters,
    clientId: string,
    jkt: string,
  ): Promise<string | undefined> {
    const { actor_token: token, actor_token_type: type } = params;
    if (token === undefined) return undefined;
    if (type === ACCESS_TOKEN_TYPE) return (await verifyAccessToken("actor_token", token, clientId, jkt)).sub;
    if (type !== JWT_TOKEN_TYPE)
      throwInvalidRequest(`actor_token_type must be ${ACCESS_TOKEN_TYPE} or ${JWT_TOKEN_TYPE}`);
    const invalidActorMessage = "actor_token must be a current JWT that is signed with the DPoP key, and has it as jwk";
    const { payload, protectedHeader } = await jwtVerify(token, EmbeddedJWK).catch(() =>
      throwInvalidRequest(invalidActorMessage),
    );
    if ((await calculateJwkThumbprint(protectedHeader.jwk as JoseKey)) !== jkt)
      throwInvalidRequest(invalidActorMessage);
    const nameError = validateSubjectName(typeof payload.sub === "string" ? payload.sub : "");
    return nameError === undefined ? payload.sub : throwInvalidRequest(`the sub of actor_token ${nameError}`);
  }

  provider.registerGrantType(
    TOKEN_EXCHANGE_GRANT,
    async (context) => {
      const params = context.oidc.params as ExchangeParameters;
      const clientId = context.oidc.client?.clientId as string;
      const proof = (await grants.validateDpop(provider, context)) ?? throwInvalidRequest("a DPoP proof is required");
      await grants.checkDpopReplay(provider, context, proof, clientId);
      if (params.subject_token_type !== ACCESS_TOKEN_TYPE)
        throwInvalidRequest(`subject_token_type must be ${ACCESS_TOKEN_TYPE}`);
      if (![undefined, ACCESS_TOKEN_TYPE, JWT_TOKEN_TYPE].includes(params.requested_token_type))
        throwInvalidRequest("only access tokens are issued");
      if ([params.resource, params.audience].some((target) => target !== undefined && target !== api().resource)) {
        throw new errors.InvalidTarget(`the only resource is ${api().resource}`);
      }

      const jkt = proof.thumbprint;
      const subject = await verifyAccessToken("subject_token", params.subject_token ?? "", clientId, jkt);
      const granted = subject.scope?.split(" ") ?? [];
      const scopes = params.scope?.split(" ") ?? granted;
      const ungrantedScope = scopes.find((requested) => !granted.includes(requested));
      if (ungrantedScope !== undefined)
        throw new errors.InvalidScope("subject_token lacks a requested scope", ungrantedScope);

      const scope = scopes.join(" ");
      const { token, seconds } = await signDelegatedToken(provider, api(), clientId, {
        user: subject.sub,
        scope,
        jkt,
        agent: await resolveAgentName(params, clientId, jkt),
        priorActor: subject.act,
        claims: Object.fromEntries(Object.entries(subject).filter(([name]) => !RESERVED_CLAIMS.includes(name))),
        exp: subject.exp,
      });
      context.body = {
        access_token: token,
        issued_token_type: ACCESS_TOKEN_TYPE,
        token_type: "DPoP",
        expires_in: seconds,
        scope,
      };
    },
    [...PARAMETERS],
  );
}
