import { type Html, type HtmlContent, html } from "../../pages/html.js";
import { type Page, renderRelativeTime } from "../../pages/page.js";
import { OPERATOR_LABELS, type RuleCondition, type StandingRule } from "../rules.js";
import { type PageSession, renderCsrfField, type SessionRequest } from "../sessions.js";
import { type ClientNames, renderClient } from "./client-names.js";
import { LIFETIMES_DAYS, MAX_CONDITIONS, MAX_DAILY_LIMIT, type RuleDraft } from "./rule-draft.js";

const BLANK_ROW = { field: "", test: "is", value: "" };
const MIN_ROWS = 3;

export interface RuleWithUsage extends StandingRule {
  /** The number of calls that count against `dailyLimit`. */
  readonly useCount: number;
}

export function createRuleListPage(
  basePath: string,
  rules: readonly RuleWithUsage[],
  session: PageSession,
  confirmation: HtmlContent,
  clientNames: ClientNames,
): Page {
  const cards = rules.map(
    ({ id, capability, client, tenant, conditions, dailyLimit, useCount, expires }) => html`<section class="card">
<h2>${capability}</h2>
<p>${renderClient(client, clientNames)} may run it${tenant !== undefined && html` in <code>${tenant}</code>`} without asking you, when:</p>
<ul>${conditions.map(renderCondition)}</ul>
<p>${renderUsage(dailyLimit, useCount)}</p>
<p class="quiet small">Other fields may be anything. Ends ${renderRelativeTime(expires)}. Receipts name it as <code>${id}</code>.</p>
<form method="post" action="${basePath}/rules" class="actions">
${renderCsrfField(session)}<button name="revoke" value="${id}">Revoke</button>
</form>
</section>`,
  );
  const body = html`${confirmation}<p class="quiet">A rule lets one app make certain requests without asking you each time.</p>
${cards.length > 0 ? cards : html`<p class="card quiet">You have no rules, so you are asked every time.</p>`}
<div class="actions"><a class="button primary" href="${basePath}/rules/new">New rule</a></div>`;
  return { title: "Standing rules", body };
}

function renderCondition({ field, test, value }: RuleCondition): Html {
  const operand =
    test === "digest" ? "from the request that this rule was made from" : html`<b><bdi>${value}</bdi></b>`;
  return html`<li><code>${field}</code> ${OPERATOR_LABELS[test]} ${operand}</li>`;
}

function renderUsage(dailyLimit: number | undefined, useCount: number): Html {
  if (dailyLimit === undefined) return html`<b>No daily limit.</b> To set one, create the same rule again.`;
  return html`<b>Daily limit: ${dailyLimit}.</b> Used ${useCount} in the last 24 hours${useCount >= dailyLimit && ", so you are asked for now"}.`;
}

export function createRuleFormPage(
  basePath: string,
  draft: RuleDraft,
  capabilities: readonly string[],
  session: SessionRequest,
  error?: string,
): Page {
  const blanks = Array(Math.max(1, MIN_ROWS - draft.rows.length)).fill(BLANK_ROW);
  const rows = [...draft.rows, ...blanks].slice(0, MAX_CONDITIONS).map(renderConditionRow);
  const lifetimes = LIFETIMES_DAYS.map((days) => renderOption(days, days === 1 ? "1 day" : `${days} days`, draft.days));
  const body = html`<p class="quiet">It covers later requests. One that already waits still needs your answer.</p>
${session.restoredForm && html`<p role="status">Your entries are restored. Press Create rule to save them.</p>`}
${error !== undefined && html`<p role="alert">${error}</p>`}
<form method="post" action="${basePath}/rules/new" autocapitalize="none" spellcheck="false">${renderCsrfField(session)}
<input type="hidden" name="examples" value="${String(draft.examples)}">
<section class="card">
<label>Allow <select name="capability">${capabilities.map((id) => renderOption(id, id, draft.capability))}</select></label>
<label>For the app <input name="client" value="${draft.client}" required placeholder="Its client id"></label>
${draft.tenant !== undefined && html`<label>In the tenant <input name="tenant" value="${draft.tenant}" required></label>`}
<label>For <select name="days">${lifetimes}</select></label>
<label>Daily limit <input name="dailyLimit" type="number" min="1" max="${MAX_DAILY_LIMIT}" value="${draft.dailyLimit}" required></label>
<p class="quiet small">After this many calls in 24 hours, you are asked again.</p>
</section>
<section class="card"><h2>Only when all of these hold</h2>
<p class="quiet small">For example, <code>dryRun.amount</code> is under <b>500 EUR</b>. A field that is not listed may be anything.</p>
${rows}
</section>
<div class="actions"><a class="button" href="${basePath}/rules">Cancel</a><button class="primary">Create rule</button></div>
</form>`;
  return { title: "New rule", body, status: error === undefined ? 200 : 422 };
}

function renderConditionRow({ field, test, value }: RuleDraft["rows"][number], index: number): Html {
  const isDigest = test === "digest" || (/^sha256-[\da-f]{64}$/.test(value) && test === "");
  const { digest, ...comparisons } = OPERATOR_LABELS;
  const operators = Object.entries({ ...(isDigest ? { digest } : comparisons), "": "is anything" }).map(
    ([name, label]) => renderOption(name, label, test),
  );
  const valueInput = isDigest
    ? html`<input type="hidden" name="value" value="${value}">
<p class="quiet small">This value cannot be edited here. Unchanged means exactly as in the request.</p>`
    : html`<input name="value" value="${value}" dir="auto" aria-label="Value ${index + 1}" placeholder="Value">`;
  return html`<div class="condition">
<input name="field" value="${field}" aria-label="Field ${index + 1}" placeholder="Field"${isDigest && html` readonly`}>
<select name="test" aria-label="Test ${index + 1}">${operators}</select>
${valueInput}
</div>`;
}

function renderOption<Value extends string | number>(value: Value, label: string, selected: Value): Html {
  return html`<option value="${value}"${value === selected && html` selected`}>${label}</option>`;
}
