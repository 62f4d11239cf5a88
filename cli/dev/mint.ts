import { CLI_CLIENT_ID } from "../../server/issuer/node/configuration.js";
import type { Issuer } from "../../server/issuer/node/issuer.js";
import {
  type Delegation,
  type ProtectedApi,
  RESERVED_CLAIMS,
  validateSubjectName,
} from "../../server/issuer/node/tokens.js";
import type { MintedToken } from "../dev-control.js";

/** Handles the control command of `bsig token`. */
export async function mintDevToken(
  request: Record<string, unknown>,
  issuer: Issuer,
  api: ProtectedApi,
): Promise<MintedToken> {
  const { user = "", jkt, scope = "", agent, claims } = request as Partial<Delegation>;
  if (jkt !== undefined && !/^[\w-]{43}$/.test(jkt))
    throw new Error("--jkt must be a key's RFC 7638 thumbprint: 43 characters of base64url");
  const userError = validateSubjectName(user, CLI_CLIENT_ID);
  if (userError !== undefined) throw new Error(`--user ${userError}`);
  const agentError = agent === undefined ? undefined : validateSubjectName(agent);
  if (agentError !== undefined) throw new Error(`--agent ${agentError}`);
  const reservedName = Object.keys(claims ?? {}).find((name) => RESERVED_CLAIMS.includes(name));
  if (reservedName !== undefined) throw new Error(`--claim cannot set ${reservedName}, which the issuer sets`);
  const scopes = scope.match(/\S+/g) ?? [];
  return {
    token: await issuer.mint({ user, jkt, agent, claims, scope: scopes.join(" ") }),
    unknownScopes: scopes.filter((name) => !api.scopes.has(name)),
  };
}
