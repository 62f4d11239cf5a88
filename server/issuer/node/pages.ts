import { EFFECTS, type Effect } from "../../../runtime/protocol/terms.js";
import { Html, type HtmlContent, html } from "../../pages/html.js";
import { computeInlineHash, renderDocument } from "../../pages/page.js";
import { PAGE_STYLE } from "../../pages/style.js";
import { GRANTS_PATH } from "./routes.js";

/** A longer list is collapsed, so that the buttons stay in view. */
const MAX_VISIBLE_SCOPES = 8;

/** Scopes, each with its strongest effect. */
type ScopeEffects = ReadonlyMap<string, Effect>;

export interface SignInView {
  readonly api: string;
  readonly clientId: string;
  readonly clientName: string | undefined;
  /** Whether the client is in `firstPartyClientIds`. */
  readonly isFirstParty: boolean;
  readonly scopes: ScopeEffects;
  /** The initial value of the user name field. */
  readonly user: string;
  readonly error?: string;
}

export interface ConsentView extends Pick<SignInView, "api" | "clientId" | "clientName" | "scopes"> {
  /** The e-mail address or subject of the user who has signed in. */
  readonly user: string;
  /** Describes the host of the redirect URI. */
  readonly destination: string;
}

const EFFECT_HEADINGS: Readonly<Record<Effect, string>> = {
  read: "Read",
  write: "Change",
  destructive: "Delete",
  external: "Act externally",
};

const STYLE = `${PAGE_STYLE}
section.card { margin: .75rem 0; padding: .75rem 1rem; }
section h2, section h2 .choice { margin: 0; font-weight: 600; }
section ul { margin: 0; padding: 0; list-style: none; }
.destructive h2, .external h2 { color: var(--danger); }
`;

/** Enter in a field presses the first submit button. This one precedes Deny, and is not shown. */
const DEFAULT_BUTTON = html`<button name="answer" value="allow" hidden></button>`;

/**
 * Ignores a second submission. It would abort the redirects of the first, which has already used up the sign-in and
 * may have delivered its code to a client that has stopped listening.
 */
const SUBMIT_ONCE_SCRIPT = `
let isSubmitted = false;
addEventListener("submit", (event) => { if (isSubmitted) event.preventDefault(); isSubmitted = true; });
addEventListener("pageshow", (event) => { if (event.persisted) location.reload(); });
`;

export const SIGN_IN_PAGE_HEADERS: Readonly<Record<string, string>> = {
  "content-type": "text/html; charset=utf-8",
  "content-security-policy": `default-src 'none'; style-src 'sha256-${computeInlineHash(STYLE)}'; script-src 'sha256-${computeInlineHash(SUBMIT_ONCE_SCRIPT)}'; base-uri 'none'; frame-ancestors 'none'`,
  "cache-control": "no-store",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

/** Renders the form that asks for a user name and for consent to the scopes, grouped by effect. */
export function renderSignInPage({ api, clientId, clientName, isFirstParty, scopes, user, error }: SignInView): string {
  const request = html`${renderClientName(clientId, clientName)} asks to ${describeRequest(scopes)}`;
  return renderIssuerPage(
    `Sign in to ${api}`,
    html`<p>${isFirstParty ? "Sign in to see your own requests and settings. This approves nothing yet." : request}</p>
${renderScopeSections(scopes, false)}
<form method="post">${DEFAULT_BUTTON}
<label>User name
<input id="user" name="user" dir="auto" value="${user}" required autofocus autocapitalize="none" spellcheck="false"></label>
${error !== undefined && html`<p role="alert">${error}</p>`}
<p class="quiet small">This is a development issuer: any name will do, and there is no password.</p>
${isFirstParty ? renderActions("Cancel", "Sign in") : renderActions("Deny", "Allow")}
</form>`,
    api,
  );
}

/** Renders the form on which a user who has signed in grants a client its scopes, each effect with a checkbox. */
export function renderConsentPage({ api, clientId, clientName, scopes, user, destination }: ConsentView): string {
  return renderIssuerPage(
    `Allow access to ${api}?`,
    html`<p>${renderClientName(clientId, clientName)} asks to ${describeRequest(scopes)}</p>
<form method="post">${DEFAULT_BUTTON}
${renderScopeSections(scopes, true)}
<p>The access goes to <b><bdi>${destination}</bdi></b>. An app chooses its own name, so allow this only if you have just connected that app yourself.</p>
${renderActions("Deny", "Allow")}
</form>
<p class="small">Signed in as <b><bdi>${user}</bdi></b>. <a href="?switch">Switch user</a></p>
<p class="small">You can revoke the access on <a href="${GRANTS_PATH}" target="_blank">your list of apps</a>.</p>`,
    api,
  );
}

/** Renders the two buttons in the order of the approval page. */
function renderActions(denyLabel: string, allowLabel: string): Html {
  return html`<div class="actions">
<button name="answer" value="deny" formnovalidate>${denyLabel}</button>
<button name="answer" value="allow" class="primary">${allowLabel}</button>
</div>`;
}

function renderClientName(clientId: string, clientName: string | undefined): Html {
  const id = html`<code>${clientId}</code>`;
  return clientName === undefined ? id : html`<b><bdi>${clientName}</bdi></b> (${id})`;
}

function describeRequest(scopes: ScopeEffects): string {
  return scopes.size === 0 ? "see what this API offers." : "act for you:";
}

/** Renders a section per effect. If `isSelectable`, its heading has a checkbox named `effect`. */
function renderScopeSections(scopes: ScopeEffects, isSelectable: boolean): HtmlContent {
  return EFFECTS.map((effect) => {
    const items = [...scopes]
      .filter((entry) => entry[1] === effect)
      .map(([scope]) => html`<li><code>${scope}</code></li>`);
    const title = EFFECT_HEADINGS[effect];
    const heading = isSelectable
      ? html`<label class="choice"><input type="checkbox" name="effect" value="${effect}" checked>${title}</label>`
      : title;
    const list = html`<ul>${items}</ul>`;
    const body =
      items.length > MAX_VISIBLE_SCOPES
        ? html`<details><summary>${items.length} scopes</summary>${list}</details>`
        : list;
    return items.length > 0 && html`<section class="card ${effect}"><h2>${heading}</h2>${body}</section>`;
  });
}

export function renderSignInErrorPage(reason: HtmlContent): string {
  return renderIssuerPage("The sign-in failed", html`<p role="alert">${reason}</p>`);
}

/** The page for a sign-in that is not in progress, most often because the user went back after answering it. */
export function renderSignInEndedPage(): string {
  return renderIssuerPage(
    "This sign-in has ended",
    html`<p>If you have answered it, that answer stands and you can close this tab.</p>
<p>Otherwise it has expired or was begun in another browser. Start it again from your app.</p>`,
  );
}

function renderIssuerPage(title: string, body: Html, serverName?: string): string {
  return renderDocument(
    serverName,
    { title, body },
    html`<style>${new Html(STYLE)}</style>
<script>${new Html(SUBMIT_ONCE_SCRIPT)}</script>`,
  );
}
