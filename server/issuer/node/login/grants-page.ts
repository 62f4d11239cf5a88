import { createSignedOutPage } from "../../../approvals/pages/routes.js";
import { RelyingParty } from "../../../approvals/relying-party.js";
import {
  renderCsrfField,
  renderSessionFooter,
  SessionManager,
  type SessionRequest,
} from "../../../approvals/sessions.js";
import { STEP_UP_SCHEMA } from "../../../approvals/step-up.js";
import type { MountedServer } from "../../../bindings/bowline/options.js";
import type { IncomingRequest, OutgoingResponse } from "../../../http/messages.js";
import { type Html, html } from "../../../pages/html.js";
import {
  createErrorPage,
  createRedirect,
  PageError,
  renderConfirmation,
  renderPage,
  renderRelativeTime,
} from "../../../pages/page.js";
import { APPROVALS_CLIENT_ID, GRANTS_PATH } from "../routes.js";
import { TOKEN_SECONDS } from "../tokens.js";
import { type Consent, listConsents } from "./consents.js";
import type { IssuerRecords } from "./records.js";

const CONFIRMATIONS: ReadonlyMap<string, string> = new Map([
  ["revoked", `The access is revoked. A token that the app already has expires within ${TOKEN_SECONDS / 60} minutes.`],
]);

/** The page on which a user lists and revokes their grants. It shares its session with the approval pages. */
export class GrantsPage {
  private readonly sessions: SessionManager;

  constructor(
    private readonly server: MountedServer,
    private readonly records: IssuerRecords,
  ) {
    const { service, settings, options } = server;
    const relyingParty = new RelyingParty(settings.issuer, { clientId: APPROVALS_CLIENT_ID }, options.fetch ?? fetch);
    const reportError = (error: unknown): void => void service.reportError(error, "issuer");
    const tables = options.store.tables(STEP_UP_SCHEMA);
    this.sessions = new SessionManager(relyingParty, tables, settings, GRANTS_PATH, reportError);
  }

  /** Serves a request under `GRANTS_PATH`. */
  async handleRequest(incoming: IncomingRequest): Promise<OutgoingResponse> {
    const { sessions } = this;
    const { name } = this.server.contract.discovery;
    const route = incoming.path.slice(GRANTS_PATH.length + 1);
    try {
      if (route === "callback") return await sessions.handleCallback(incoming);
      if (route === "sign-out") return await sessions.signOut(incoming, `${GRANTS_PATH}/signed-out`);
      if (route === "signed-out") return renderPage(name, createSignedOutPage(GRANTS_PATH));
      const handleSession = (request: SessionRequest): Promise<OutgoingResponse> => this.handleList(incoming, request);
      return await sessions.requireSession(incoming, handleSession, { isFormRestorable: false });
    } catch (error) {
      if (error instanceof PageError) return renderPage(name, createErrorPage(error));
      throw error;
    }
  }

  private async handleList(incoming: IncomingRequest, request: SessionRequest): Promise<OutgoingResponse> {
    const consentsByClient = new Map<string, Consent[]>();
    for (const consent of await listConsents(this.records, request.user.subject)) {
      const consents = consentsByClient.get(consent.clientId) ?? [];
      consents.push(consent);
      consentsByClient.set(consent.clientId, consents);
    }
    if (request.form !== undefined) {
      const consents = consentsByClient.get(request.form.get("revoke") ?? "") ?? [];
      await Promise.all(consents.map(({ grantId }) => this.records.revokeGrant(grantId)));
      return createRedirect(`${GRANTS_PATH}?done=revoked`);
    }
    const cards = Array.from(consentsByClient.values(), (consents) => renderClientCard(consents, request));
    const approvalsPath = this.server.settings.stepUp?.path;
    return renderPage(this.server.contract.discovery.name, {
      title: "Apps with access",
      body: html`${renderConfirmation(new URLSearchParams(incoming.query), CONFIRMATIONS)}
${cards.length > 0 ? cards : html`<p class="quiet">No app has access to your account.</p>`}`,
      nav:
        approvalsPath &&
        html`<a href="${approvalsPath}">Approvals</a><a href="${approvalsPath}/rules">Rules</a><a href="${GRANTS_PATH}" aria-current="true">Apps</a>`,
      footer: renderSessionFooter(GRANTS_PATH, GRANTS_PATH, request),
    });
  }
}

/** @param consents - The user's consents to one client, newest first. */
function renderClientCard(consents: readonly Consent[], request: SessionRequest): Html {
  const { clientId, clientName = clientId, expires } = consents[0] as Consent;
  const scopes = [...new Set(consents.flatMap((consent) => consent.scopes))];
  const destinations = [...new Set(consents.map(({ destination }) => destination))];
  return html`<form class="card" method="post" action="${GRANTS_PATH}">
<h2><bdi>${clientName}</bdi></h2>
<dl>
<div><dt>Client</dt><dd><code>${clientId}</code></dd></div>
<div><dt>Access went to</dt><dd>${destinations.join(", ")}</dd></div>
<div><dt>Scopes</dt><dd>${scopes.length > 0 ? html`<code>${scopes.join(" ")}</code>` : "None"}</dd></div>
<div><dt>Expires</dt><dd>${renderRelativeTime(expires)}</dd></div>
</dl>
${renderCsrfField(request)}
<p><button name="revoke" value="${clientId}">Revoke</button></p>
</form>`;
}
