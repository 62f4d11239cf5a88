import type { Provider, UnknownObject } from "oidc-provider";
import type { Effect } from "../../../runtime/protocol/terms.js";
import { SESSION_SCOPES } from "../../../runtime/sign-in/authorization.js";
import type { ProtectedApi } from "./tokens.js";

/** The interaction result of a user who denies a request. */
export const DENIAL = { error: "access_denied", error_description: "the user denied the request" } as const;

/** Returns the API's scopes that the authorization request with `params` names, each with its effect. */
export function getRequestedScopes(params: UnknownObject, api: ProtectedApi): Map<string, Effect> {
  const requestedScopes = parseScopeParameter(params);
  return new Map([...api.scopes].filter(([scope]) => requestedScopes.has(scope)));
}

/** Stores the user's grant of `grantedScopes` for the authorization request with `params`, and returns its id. */
export function saveGrant(
  provider: Provider,
  params: UnknownObject,
  accountId: string,
  grantedScopes: readonly string[],
  rejectedScopes: readonly string[] = [],
): Promise<string> {
  const requestedScopes = parseScopeParameter(params);
  const grant = new provider.Grant({ accountId, clientId: String(params.client_id) });
  grant.addOIDCScope(SESSION_SCOPES.filter((scope) => requestedScopes.has(scope)).join(" "));
  // oidc-provider has validated `resource`, and applied its default.
  for (const resource of [params.resource as string | string[]].flat()) {
    grant.addResourceScope(resource, grantedScopes.join(" "));
    // oidc-provider would prompt again for a scope that is neither granted nor rejected.
    if (rejectedScopes.length > 0) grant.rejectResourceScope(resource, rejectedScopes.join(" "));
  }
  return grant.save();
}

function parseScopeParameter({ scope = "" }: UnknownObject): Set<string> {
  return new Set(String(scope).split(" ").filter(Boolean));
}
