import { generateRandomState } from "oauth4webapi";
import type { Interaction, InteractionResults, Provider } from "oidc-provider";
import {
  type AuthorizationRequestState,
  findFreshAuthTime,
  REAUTHENTICATION_PARAMETERS,
  RelyingParty,
} from "../../../approvals/relying-party.js";
import type { MountedServer } from "../../../bindings/bowline/options.js";
import { isLoopbackUrl } from "../../../http/loopback.js";
import type { IncomingRequest, OutgoingResponse } from "../../../http/messages.js";
import { PageCookie } from "../../../pages/cookies.js";
import { type HtmlContent, html } from "../../../pages/html.js";
import { INTERACTION_TTL_SECONDS } from "../configuration.js";
import { DENIAL, getRequestedScopes, saveGrant } from "../consent.js";
import { renderConsentPage, renderSignInEndedPage, renderSignInErrorPage, SIGN_IN_PAGE_HEADERS } from "../pages.js";
import { APPROVALS_CLIENT_ID, CALLBACK_PATH, SIGN_IN_PATH } from "../routes.js";
import { type ProtectedApi, validateSubjectName } from "../tokens.js";
import { applyAllowRule, createLoginUser } from "./allow-rule.js";
import { saveConsent } from "./consents.js";
import type { BuiltInIssuerOptions, LoginUser } from "./options.js";
import type { IssuerRecords } from "./records.js";

const KIND = "SignIn";
/** A client chooses its name, and a long one could push the scopes and the redirect's host out of view. */
const MAX_CLIENT_NAME_LENGTH = 80;

/** One visit to the upstream provider, for oidc-provider's interaction `uid`. It is stored as JSON. */
interface SignIn extends AuthorizationRequestState {
  readonly uid: string;
  /** Whether the provider must confirm that the user authenticated again, even with a session there. */
  readonly isReauthentication: boolean;
  /** Set by the callback. */
  readonly user?: LoginUser;
  /** The upstream `auth_time`, in epoch seconds. */
  readonly authTime?: number | undefined;
}

/** A sign-in that the requesting browser began and has not finished. */
interface OpenSignIn {
  readonly id: string;
  readonly signIn: SignIn;
  readonly interaction: Interaction;
}

/**
 * Takes an authorization request through the upstream sign-in, the allow rule and the consent page. A sign-in's id
 * includes a cookie of the browser that sent the request, so nobody can have another person complete theirs.
 */
export class SignInFlow {
  private readonly origin: string;
  private readonly upstream: RelyingParty;
  private readonly browserCookie: PageCookie;

  constructor(
    private readonly server: MountedServer,
    private readonly options: BuiltInIssuerOptions,
    private readonly api: ProtectedApi,
    private readonly records: IssuerRecords,
  ) {
    this.origin = server.settings.origin;
    this.upstream = new RelyingParty(options.issuer, options, server.options.fetch ?? fetch);
    this.browserCookie = new PageCookie(this.origin, "browser");
  }

  /** Redirects to the upstream provider. `incoming` must be from the browser that created the interaction `uid`. */
  async start(provider: Provider, incoming: IncomingRequest, uid: string, isSwitch = false): Promise<OutgoingResponse> {
    const params = (await provider.Interaction.find(uid))?.params;
    if (params === undefined) return createPageResponse(400, renderSignInEndedPage());
    const isReauthentication =
      params.client_id === APPROVALS_CLIENT_ID ||
      params.max_age !== undefined ||
      String(params.prompt).split(" ").includes("login");
    const parameters = {
      scope: this.options.scope ?? "openid email",
      ...((isReauthentication || isSwitch) && REAUTHENTICATION_PARAMETERS),
    };
    const authorization = await this.upstream
      .startAuthorization(this.origin + CALLBACK_PATH, parameters)
      .catch((error) => this.reportUpstreamError(error));
    if (!authorization) return createErrorResponse(503, "The identity provider does not respond. Try again later.");

    const { url, request } = authorization;
    const secret = this.browserCookie.read(incoming) || generateRandomState();
    await this.saveSignIn(`${secret} ${request.state}`, { ...request, uid, isReauthentication });
    const cookie = this.browserCookie.createHeader(secret, INTERACTION_TTL_SECONDS);
    return { ...createRedirectResponse(url), cookies: Object.values(cookie) };
  }

  /** Handles the upstream provider's redirect. Its tokens are used here once, and never stored. */
  async handleCallback(provider: Provider, incoming: IncomingRequest): Promise<OutgoingResponse> {
    const query = new URLSearchParams(incoming.query);
    const open = await this.findSignIn(provider, incoming, query.get("state") ?? "");
    if (open === undefined) return createPageResponse(400, renderSignInEndedPage());
    const { id, signIn } = open;
    const redirect = createRedirectResponse(SIGN_IN_PATH + signIn.state);
    // The browser repeats a callback after Back, and its code is already redeemed.
    if (signIn.user !== undefined) return redirect;
    if (query.get("error") === "access_denied") return this.finish(open, DENIAL);

    const retryLink = html`<a href="${SIGN_IN_PATH + signIn.state}?switch">Sign in again</a>`;
    const result = await this.upstream
      .redeemCode(this.origin + CALLBACK_PATH, query, signIn)
      .catch((error) => this.reportUpstreamError(error));
    if (!result)
      return createErrorResponse(
        403,
        html`The sign-in could not be completed. If this happens again, tell the operator of this server, whose log has the cause. ${retryLink}`,
      );
    const { tokens, claims } = result;
    if (signIn.isReauthentication && claims.auth_time === undefined) {
      this.reportUpstreamError(
        new Error("the ID token has no auth_time, which the approval page and prompt=login need"),
      );
      return createErrorResponse(
        403,
        "This step needs a new sign-in, but your identity provider does not report when you signed in (auth_time). Trying again will not help: tell the operator of this server.",
      );
    }
    if (signIn.isReauthentication && findFreshAuthTime(claims, signIn) === undefined) {
      this.reportUpstreamError(new Error("the ID token has no fresh auth_time"));
      return createErrorResponse(
        403,
        html`Your identity provider did not confirm that you signed in just now. ${retryLink}`,
      );
    }
    // OpenID Connect lets a provider return the e-mail claims from its UserInfo endpoint only.
    const userInfo =
      (claims.email_verified ?? claims.xms_edov) === undefined &&
      (await this.upstream.fetchUserInfo(tokens, claims.sub).catch((error) => this.reportUpstreamError(error)));
    const user = createLoginUser({ ...claims, ...userInfo });
    await this.saveSignIn(id, { ...signIn, user, authTime: claims.auth_time });
    return redirect;
  }

  /** Applies the allow rule, and then serves the consent page or handles its submission `form`. */
  async handleConsent(provider: Provider, incoming: IncomingRequest, form: URLSearchParams): Promise<OutgoingResponse> {
    const open = await this.findSignIn(provider, incoming, incoming.path.slice(SIGN_IN_PATH.length));
    if (open !== undefined && incoming.query === "switch") return this.start(provider, incoming, open.signIn.uid, true);
    const user = open?.signIn.user;
    if (open === undefined || user === undefined) return createPageResponse(400, renderSignInEndedPage());
    const { params } = open.interaction;
    const clientId = String(params.client_id);
    const isValidSubject = validateSubjectName(user.subject, clientId) === undefined;
    const access = isValidSubject ? await applyAllowRule(this.options, user) : undefined;
    const requestedScopes = getRequestedScopes(params, this.api);
    const scopes = new Map([...requestedScopes].filter(([scope]) => access?.scopes?.includes(scope) ?? true));
    if (access === undefined || (requestedScopes.size > 0 && scopes.size === 0)) {
      const reason = access === undefined ? "may not use" : "may not grant the requested scopes of";
      const email = user.email ?? "no verified e-mail address";
      return createErrorResponse(
        403,
        html`The account <code>${user.subject}</code> (<bdi>${email}</bdi>) ${reason} ${this.api.name}. Ask its operator for access, or <a href="?switch">switch user</a>.`,
      );
    }

    const clientName = (await provider.Client.find(clientId))?.clientName?.slice(0, MAX_CLIENT_NAME_LENGTH);
    const client = { clientId, clientName, destination: describeDestination(String(params.redirect_uri)) };
    // The server's own pages get no scope and no usable access token, so there is nothing to consent to.
    const needsConsent = clientId !== APPROVALS_CLIENT_ID;
    if (needsConsent && incoming.method !== "POST") {
      const view = { ...client, api: this.api.name, scopes, user: user.email ?? user.subject };
      return createPageResponse(200, renderConsentPage(view));
    }
    const selectedEffects = form.getAll("effect");
    const grantedScopes = [...scopes].filter(([, effect]) => selectedEffects.includes(effect)).map(([scope]) => scope);
    if (needsConsent) {
      if (incoming.header("origin") !== this.origin)
        return createErrorResponse(403, "This form was sent by another site.");
      const isEmptySelection = scopes.size > 0 && grantedScopes.length === 0;
      if (form.get("answer") !== "allow" || isEmptySelection) return this.finish(open, DENIAL);
    }
    const rejectedScopes = [...requestedScopes.keys()].filter((scope) => !grantedScopes.includes(scope));
    const grantId = await saveGrant(provider, params, user.subject, grantedScopes, rejectedScopes);
    await saveConsent(this.records, { ...client, grantId, user, scopes: grantedScopes });
    const login = { accountId: user.subject, remember: false, ts: open.signIn.authTime };
    return this.finish(open, { login, consent: { grantId } });
  }

  /** Returns the browser to oidc-provider, which redirects it to the client with a code or an error. */
  private async finish({ id, interaction }: OpenSignIn, result: InteractionResults): Promise<OutgoingResponse> {
    interaction.result = result;
    await Promise.all([interaction.persist(), this.records.delete(KIND, id)]);
    return createRedirectResponse(interaction.returnTo);
  }

  private async findSignIn(
    provider: Provider,
    incoming: IncomingRequest,
    state: string,
  ): Promise<OpenSignIn | undefined> {
    const id = `${this.browserCookie.read(incoming) ?? ""} ${state}`;
    const signIn = await this.records.find<SignIn>(KIND, id);
    const interaction = signIn && (await provider.Interaction.find(signIn.uid));
    return signIn && interaction && { id, signIn, interaction };
  }

  private saveSignIn(id: string, signIn: SignIn): Promise<void> {
    return this.records.save(KIND, id, signIn, { ttlSeconds: INTERACTION_TTL_SECONDS });
  }

  private reportUpstreamError(error: unknown): undefined {
    this.server.service.reportError(this.upstream.createError("A sign-in", error), "issuer");
    return undefined;
  }
}

/** Names the receiver of a redirect URI. `URL` gives an international host in Punycode, so look-alikes stand out. */
function describeDestination(redirectUri: string): string {
  const { protocol, host, hostname } = new URL(redirectUri);
  if (isLoopbackUrl(redirectUri)) return `a program on this device (${hostname})`;
  return protocol === "https:" ? host : `the app that opens ${protocol}${host && `//${host}`}`;
}

export function createErrorResponse(status: number, reason: HtmlContent): OutgoingResponse {
  return createPageResponse(status, renderSignInErrorPage(reason));
}

function createPageResponse(status: number, body: string): OutgoingResponse {
  return { status, headers: { ...SIGN_IN_PAGE_HEADERS }, body };
}

/** Unlike `createRedirect`, it has no `Cross-Origin-Opener-Policy`, which would cut a host off from its pop-up window. */
function createRedirectResponse(location: string): OutgoingResponse {
  return { status: 303, headers: { location, "cache-control": "no-store" } };
}
