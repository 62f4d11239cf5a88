import type { HttpContract } from "../../runtime/contract.js";
import { IssuerKeys } from "../auth/issuer-keys.js";
import type { AuthenticationOptions } from "../auth/options.js";
import type { ServiceCatalog } from "../catalog/catalog.js";
import { convertErrorToProblem, reportServerError } from "../dispatch/error-reporting.js";
import type { ServerOptions } from "../dispatch/options.js";
import type { IncomingRequest, OutgoingResponse } from "../http/messages.js";
import { createErrorPage, PageError, renderPage } from "../pages/page.js";
import type { StoreSchema } from "../store/database.js";
import type { Store } from "../store/store.js";
import type { ApprovalChannel, Approvals } from "../tasks/approval.js";
import { CibaChannel } from "./ciba.js";
import type { StepUpServerSettings, StepUpSettings } from "./options.js";
import type { FindClientNames } from "./pages/client-names.js";
import { createSignedOutPage, handlePageRequest } from "./pages/routes.js";
import { RelyingParty } from "./relying-party.js";
import { RULE_USES_SCHEMA, RuleRepository } from "./rule-repository.js";
import { SessionManager } from "./sessions.js";

export const STEP_UP_SCHEMA: StoreSchema = {
  part: "step-up",
  migrations: [
    [
      `CREATE TABLE bsig_sessions (
      id TEXT PRIMARY KEY, server TEXT NOT NULL, session TEXT NOT NULL, expires BIGINT NOT NULL
    )`,
      `CREATE TABLE bsig_rules (
      id TEXT PRIMARY KEY, server TEXT NOT NULL, approver TEXT NOT NULL, rule TEXT NOT NULL, expires BIGINT NOT NULL
    )`,
      "CREATE INDEX bsig_rules_approver ON bsig_rules (approver, server)",
    ],
  ],
  sweeps: ["DELETE FROM bsig_sessions WHERE expires < $1", "DELETE FROM bsig_rules WHERE expires < $1"],
};

interface StepUpServerOptions extends Pick<ServerOptions, "onError">, Pick<AuthenticationOptions, "tenantClaim"> {
  readonly store: Store;
  readonly fetch?: typeof fetch | undefined;
  readonly development?: boolean | undefined;
  readonly login?: { readonly grantsPath: string } | undefined;
}

/** Implements the `stepUp` option: an approval channel, standing rules, and the HTML pages for both. */
export class StepUp {
  readonly channel: ApprovalChannel;
  readonly sessions: SessionManager;
  private readonly rules: RuleRepository;
  private readonly basePath: string;

  constructor(
    private readonly contract: HttpContract,
    private readonly catalog: ServiceCatalog,
    settings: StepUpServerSettings,
    private readonly options: StepUpServerOptions,
  ) {
    const stepUpSettings = settings.stepUp as StepUpSettings;
    const reportError = (error: unknown): void => void reportServerError(error, "step-up", options.onError);
    const send = options.fetch ?? fetch;
    const relyingParty = new RelyingParty(settings.issuer, stepUpSettings, send);
    const tables = options.store.tables(STEP_UP_SCHEMA);
    this.basePath = stepUpSettings.path;
    this.rules = new RuleRepository(tables, options.store.tables(RULE_USES_SCHEMA), settings.publisher);
    this.sessions = new SessionManager(relyingParty, tables, settings, stepUpSettings.path, reportError);
    const channel: ApprovalChannel =
      stepUpSettings.method === "ciba"
        ? new CibaChannel(relyingParty, new IssuerKeys(settings.issuer, send, reportError), settings, reportError)
        : { prompt: ({ id }) => ({ method: "page", url: `${settings.origin}${stepUpSettings.path}/${id}` }) };
    this.channel = Object.assign(channel, { ruleFor: this.rules.useMatchingRule.bind(this.rules) });
  }

  /** Serves a request under the `stepUp.path`. Never rejects. */
  async handleRequest(
    incoming: IncomingRequest,
    approvals: Approvals,
    findClientNames: FindClientNames = async () => new Map(),
  ): Promise<OutgoingResponse> {
    const { contract, catalog, rules, basePath, sessions, options } = this;
    const hasTenants = options.tenantClaim !== undefined;
    const grantsPath = options.login?.grantsPath;
    const dependencies = {
      name: contract.discovery.name,
      basePath,
      grantsPath,
      findClientNames,
      contract,
      catalog,
      rules,
      approvals,
      hasTenants,
    };
    const route = incoming.path.slice(basePath.length + 1);
    try {
      if (route === "callback") return await sessions.handleCallback(incoming);
      if (route === "sign-out") return await sessions.signOut(incoming, `${basePath}/signed-out`);
      if (route === "signed-out") return renderPage(dependencies.name, createSignedOutPage(basePath));
      // A login hint reveals the approver, so it is sent only to a development issuer.
      const loginHint = options.development ? (await approvals.find(route))?.approver.subject : undefined;
      return await sessions.requireSession(incoming, (request) => handlePageRequest(dependencies, incoming, request), {
        loginHint,
        isFormRestorable: route === "rules/new",
      });
    } catch (error) {
      return this.renderError(error);
    }
  }

  /** Renders a `PageError`, or reports any other error and renders a generic page. */
  renderError(error: unknown): OutgoingResponse {
    const { name } = this.contract.discovery;
    if (error instanceof PageError) return renderPage(name, createErrorPage(error));
    const { status } = convertErrorToProblem(error, "step-up", this.options.onError);
    return renderPage(
      name,
      createErrorPage(new PageError(status, "Something went wrong", "Open the page again in a moment.")),
    );
  }
}
