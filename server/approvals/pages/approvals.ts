import { isTerminalState } from "../../../runtime/protocol/tasks.js";
import type { Effect } from "../../../runtime/protocol/terms.js";
import { describeApprovalOutcome } from "../../pages/approval-outcome.js";
import { type Html, html } from "../../pages/html.js";
import { type Page, renderRelativeTime } from "../../pages/page.js";
import { renderProperties, renderQuotedText, renderRow } from "../../pages/values.js";
import type { ApprovalOutcome, PendingApproval } from "../../tasks/approval.js";
import { type PageSession, renderCsrfField } from "../sessions.js";
import { type ClientNames, renderClient } from "./client-names.js";

const REFRESH_SECONDS = 2;
const EFFECT_DESCRIPTIONS: Readonly<Record<Effect, string>> = {
  read: "It reads data.",
  write: "It changes data.",
  destructive: "It deletes or overwrites data, which may be lost for good.",
  external: "It acts outside this service, and there may be no way to undo it.",
};

export function createPendingListPage(
  basePath: string,
  approvals: readonly PendingApproval[],
  clientNames: ClientNames,
): Page {
  const cards = approvals.map(
    (approval) => html`<section class="card">
<h2>${approval.capability} ${renderEffectBadge(approval.effect)}</h2>
<p>${renderQuotedText(approval.sentence)}</p>
<p class="quiet small">From ${renderClient(approval.principal?.client, clientNames)}. Expires ${renderRelativeTime(approval.expires)}.<br>
<code>${approval.id}</code></p>
<div class="actions"><a class="button primary" href="${basePath}/${approval.id}">Review</a></div>
</section>`,
  );
  const emptyMessage = html`<p class="card quiet">Nothing waits for your approval. <a href="${basePath}">Check again</a></p>`;
  return { title: "Waiting for you", body: cards.length > 0 ? cards : emptyMessage };
}

export function createApprovalPage(
  basePath: string,
  approval: PendingApproval,
  summary: string,
  session: PageSession,
  clientNames: ClientNames,
): Page {
  const { id, capability, effect, principal, input, wouldDo, digest, prompt, expires } = approval;
  const [agent, ...priorActors] = principal?.agents ?? [];
  const callerRows = [
    renderRow("App", renderClient(principal?.client, clientNames)),
    principal?.tenant !== undefined && renderRow("Tenant", html`<code>${principal.tenant}</code>`),
    agent !== undefined && renderRow("Agent", html`<code>${agent}</code>`),
    priorActors.map((actor) => renderRow("Delegated by", html`<code>${actor}</code>`)),
    renderRow(
      "Acting for",
      principal?.kind === "user" ? html`You, <code>${principal.subject}</code>` : "Itself, as a machine",
    ),
  ];
  const isOnDevice = prompt.method === "ciba";
  const body = html`<p class="quiet">${summary}</p>
<p>${renderEffectBadge(effect)} ${EFFECT_DESCRIPTIONS[effect]}</p>
<section class="card"><h2>Who is asking</h2><dl>${callerRows}</dl></section>
${wouldDo !== undefined && wouldDo !== null && html`<section class="card"><h2>What it would do</h2>${renderProperties(wouldDo)}</section>`}
<section class="card"><h2>Exact input</h2>${renderProperties(input)}</section>
${isOnDevice && html`<p>To approve, use the request on your device that shows <b>${prompt.code}</b>.</p>`}
<form method="post" action="${basePath}/${id}" class="actions">
${renderCsrfField(session)}<input type="hidden" name="digest" value="${digest}">
<button name="answer" value="deny">Deny</button>
${!isOnDevice && html`<button name="answer" value="approve" class="primary">Approve</button>`}
</form>
<p class="small">An approval runs this request once. It expires ${renderRelativeTime(expires)}.
<a href="${basePath}/rules/new?from=${id}">Make a rule for requests like this</a></p>
<p class="quiet"><code>${id}</code></p>`;
  return { title: `Approve ${capability}?`, body };
}

/** The page reloads itself until the call has ended. */
export function createOutcomePage(basePath: string, outcome: ApprovalOutcome): Page {
  const { title, card } = describeApprovalOutcome(outcome);
  return {
    title,
    body: html`${card}<p>You can close this page, or <a href="${basePath}">see what else waits</a>.</p>`,
    refreshSeconds: isTerminalState(outcome.state) ? undefined : REFRESH_SECONDS,
  };
}

function renderEffectBadge(effect: Effect): Html {
  return html`<span class="badge ${effect}">${effect}</span>`;
}
