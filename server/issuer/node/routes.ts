/** The id of the server's own OAuth client, which signs users in to its pages. */
export const APPROVALS_CLIENT_ID = "bsig-approvals";

/** The endpoints that oidc-provider serves. */
export const PROVIDER_ROUTES = {
  authorization: "/oauth/authorize",
  backchannel_authentication: "/oauth/backchannel",
  end_session: "/oauth/sign-out",
  jwks: "/oauth/jwks",
  pushed_authorization_request: "/oauth/request",
  registration: "/oauth/register",
  token: "/oauth/token",
} as const;

/** The prefix of the page to which oidc-provider redirects for sign-in and consent. */
export const SIGN_IN_PATH = "/oauth/sign-in/";
/** The path of the server's redirect URI at the upstream OpenID provider. */
export const CALLBACK_PATH = "/oauth/callback";
/** The page on which users list and revoke their grants. */
export const GRANTS_PATH = "/oauth/grants";

/** Whether the issuer serves this path. */
export function isIssuerPath(path: string): boolean {
  return /^\/(oauth\/|\.well-known\/(oauth-authorization-server|openid-configuration)$)/.test(path);
}
