import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import type { Provider } from "oidc-provider";
import { DENIAL, getRequestedScopes, saveGrant } from "./consent.js";
import type { IssuerOptions } from "./issuer.js";
import { renderSignInEndedPage, renderSignInErrorPage, renderSignInPage, SIGN_IN_PAGE_HEADERS } from "./pages.js";
import { validateSubjectName } from "./tokens.js";

const MAX_FORM_BYTES = 1024 * 1024;

/** Serves the sign-in form, which asks for a user name and consent, and handles its submission. */
export async function handleSignIn(
  provider: Provider,
  options: IssuerOptions,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const sendPage = (status: number, page: string): void =>
    void response.writeHead(status, SIGN_IN_PAGE_HEADERS).end(page);
  const api = options.api();
  try {
    const { params } = await provider.interactionDetails(request, response);
    const clientId = String(params.client_id);
    const scopes = getRequestedScopes(params, api);
    const view = {
      api: api.name,
      clientId,
      clientName: (await provider.Client.find(clientId))?.clientName,
      isFirstParty: options.firstPartyClientIds?.includes(clientId) ?? false,
      scopes,
      user: String(params.login_hint ?? ""),
    };
    if (request.method !== "POST") return sendPage(200, renderSignInPage(view));
    if (!(Number(request.headers["content-length"]) <= MAX_FORM_BYTES)) {
      return sendPage(413, renderSignInErrorPage("The form is too large, or has no Content-Length."));
    }

    const form = new URLSearchParams(await text(request));
    if (form.get("answer") === "deny") return await provider.interactionFinished(request, response, DENIAL);
    const user = (form.get("user") ?? "").trim();
    const nameError = validateSubjectName(user, clientId);
    if (nameError !== undefined)
      return sendPage(400, renderSignInPage({ ...view, user, error: `The name ${nameError}.` }));

    const grantId = await saveGrant(provider, params, user, [...scopes.keys()]);
    const result = { login: { accountId: user, remember: false }, consent: { grantId } };
    await provider.interactionFinished(request, response, result);
  } catch (error) {
    const { name, message } = error as Error;
    const isSessionMissing = name === "SessionNotFound";
    if (response.headersSent) response.destroy();
    else if (isSessionMissing) sendPage(400, renderSignInEndedPage());
    else sendPage(500, renderSignInErrorPage(message));
  }
}
