import type { Contract } from "../../../runtime/contract.js";
import type { ServiceCatalog } from "../../catalog/catalog.js";
import type { IncomingRequest, OutgoingResponse } from "../../http/messages.js";
import { html } from "../../pages/html.js";
import {
  createErrorPage,
  createRedirect,
  type Page,
  PageError,
  renderConfirmation,
  renderPage,
} from "../../pages/page.js";
import type { Approvals, PendingApproval } from "../../tasks/approval.js";
import { getApproverKey } from "../../tasks/approval-service.js";
import { MAX_RULES, type RuleRepository } from "../rule-repository.js";
import { renderSessionFooter, type SessionRequest } from "../sessions.js";
import { createApprovalPage, createOutcomePage, createPendingListPage } from "./approvals.js";
import type { FindClientNames } from "./client-names.js";
import {
  createDraftFromApproval,
  EMPTY_DRAFT,
  parseRuleForm,
  type RuleDraft,
  validateRuleDraft,
} from "./rule-draft.js";
import { createRuleFormPage, createRuleListPage } from "./rules.js";

const RULE_CONFIRMATIONS: ReadonlyMap<string, string> = new Map([
  ["saved", "The rule is saved."],
  ["revoked", "The rule is revoked."],
]);

export interface PageDependencies {
  readonly name: string;
  /** The `stepUp.path` setting. */
  readonly basePath: string;
  /** The path of the built-in issuer's page of grants, if the server has one. */
  readonly grantsPath: string | undefined;
  readonly findClientNames: FindClientNames;
  readonly contract: Contract;
  readonly catalog: ServiceCatalog;
  readonly rules: RuleRepository;
  readonly approvals: Approvals;
  /** Whether every caller has a tenant, so that a rule must name one. */
  readonly hasTenants: boolean;
}

/** Serves an approval or rule page to a signed-in user. */
export async function handlePageRequest(
  dependencies: PageDependencies,
  incoming: IncomingRequest,
  request: SessionRequest,
): Promise<OutgoingResponse> {
  const { basePath, grantsPath } = dependencies;
  const route = incoming.path.slice(basePath.length + 1);
  const page = await routePage(dependencies, route, incoming, request).catch((error) =>
    error instanceof PageError ? createErrorPage(error) : Promise.reject(error),
  );
  if (typeof page === "string") return createRedirect(page);
  const isRules = route.startsWith("rules");
  const current = html` aria-current="true"`;
  return renderPage(dependencies.name, {
    ...page,
    nav: html`<a href="${basePath}"${!isRules && current}>Approvals</a><a href="${basePath}/rules"${isRules && current}>Rules</a>${grantsPath && html`<a href="${grantsPath}">Apps</a>`}`,
    footer: renderSessionFooter(basePath, incoming.path, request),
  });
}

export function createSignedOutPage(basePath: string): Page {
  return {
    title: "You are signed out",
    body: html`<p>You can close this page, or <a href="${basePath}">sign in again</a>.</p>`,
  };
}

/** Returns the page for `route`, or a path to redirect to. */
async function routePage(
  dependencies: PageDependencies,
  route: string,
  { query }: IncomingRequest,
  request: SessionRequest,
): Promise<Page | string> {
  const { basePath, rules, approvals, findClientNames } = dependencies;
  const { user, form } = request;
  if (route === "")
    return createPendingListPage(basePath, await approvals.pending(user), await findClientNames(user.subject));
  const parameters = new URLSearchParams(query);
  if (route === "rules/new") return handleNewRulePage(dependencies, parameters.get("from"), request);
  if (route !== "rules") return handleApprovalPage(dependencies, route, request);
  if (form !== undefined) {
    await rules.revoke(user, form.get("revoke") ?? "");
    return `${basePath}/rules?done=revoked`;
  }
  const rulesWithUsage = await Promise.all(
    (await rules.list(user)).map(async (rule) => ({ ...rule, useCount: await rules.countUses(rule) })),
  );
  const confirmation = renderConfirmation(parameters, RULE_CONFIRMATIONS);
  return createRuleListPage(basePath, rulesWithUsage, request, confirmation, await findClientNames(user.subject));
}

/** Shows a pending request or its outcome. A POST redirects to the outcome, even if an earlier one decided it. */
async function handleApprovalPage(
  dependencies: PageDependencies,
  id: string,
  request: SessionRequest,
): Promise<Page | string> {
  const { basePath, catalog, approvals, findClientNames } = dependencies;
  const { user, form } = request;
  const approval = await findUserApproval(dependencies, id, request);
  if (approval === undefined) {
    const outcome = await approvals.findOutcome(id, user);
    if (outcome === undefined)
      throw new PageError(404, "No such request waits for you", "It is for another user, or ended too long ago.");
    return form === undefined ? createOutcomePage(basePath, outcome) : `${basePath}/${id}`;
  }
  const { capability, prompt } = approval;
  if (form === undefined) {
    const summary = catalog.capabilities.get(capability)?.releases[0].descriptorsById.get(capability)?.summary;
    return createApprovalPage(basePath, approval, summary ?? "", request, await findClientNames(user.subject));
  }
  const action = form.get("answer");
  const isApproved = action === "approve" && prompt.method !== "ciba" && form.get("digest") === approval.digest;
  if (!isApproved && action !== "deny") {
    throw new PageError(
      400,
      "This answer was not accepted",
      html`<a href="${basePath}/${id}">Open the request again</a>.`,
    );
  }
  const decision = isApproved
    ? ({ verdict: "approved", digest: approval.digest } as const)
    : ({ verdict: "denied" } as const);
  await approvals.decide(id, user, decision);
  return `${basePath}/${id}`;
}

async function handleNewRulePage(
  dependencies: PageDependencies,
  approvalId: string | null,
  request: SessionRequest,
): Promise<Page | string> {
  const { basePath, catalog, contract, rules, hasTenants } = dependencies;
  const capabilityIds = [...catalog.capabilities.values()]
    .filter((capability) => capability.contract.stepUp)
    .map(({ id }) => id);
  const createFormPage = (draft: RuleDraft, error?: string): Page =>
    createRuleFormPage(
      basePath,
      hasTenants ? { ...draft, tenant: draft.tenant ?? "" } : draft,
      capabilityIds,
      request,
      error,
    );
  if (request.restoredForm !== undefined) return createFormPage(parseRuleForm(request.restoredForm));
  if (request.form === undefined) {
    if (approvalId === null) return createFormPage(EMPTY_DRAFT);
    const approval = await findUserApproval(dependencies, approvalId, request);
    // The input is deleted when a request ends, so show what became of it instead.
    return approval
      ? createFormPage(createDraftFromApproval(approval))
      : handleApprovalPage(dependencies, approvalId, request);
  }
  const draft = parseRuleForm(request.form);
  const rule = validateRuleDraft(draft, catalog.capabilities.get(draft.capability)?.contract, contract);
  if (typeof rule === "string") return createFormPage(draft, rule);
  const isSaved = await rules.save(request.user, rule);
  return isSaved
    ? `${basePath}/rules?done=saved`
    : createFormPage(draft, `You have ${MAX_RULES} rules already. Revoke one first.`);
}

/** Returns undefined unless the approval is pending and belongs to the user. */
async function findUserApproval(
  { approvals }: PageDependencies,
  id: string,
  { user }: SessionRequest,
): Promise<PendingApproval | undefined> {
  const approval = await approvals.find(id);
  return approval && getApproverKey(approval.approver) === getApproverKey(user) ? approval : undefined;
}
