import * as oauth from "oauth4webapi";
import { computeDigest } from "../../runtime/protocol/digest.js";
import { findSubject } from "../auth/providers.js";
import { throwStoreUnavailable } from "../dispatch/problem-error.js";
import type { IncomingRequest, OutgoingResponse } from "../http/messages.js";
import { PageCookie } from "../pages/cookies.js";
import { type Html, html } from "../pages/html.js";
import { createRedirect, PageError } from "../pages/page.js";
import type { Tables } from "../store/database.js";
import type { Approver } from "../tasks/approval.js";
import { getApproverKey } from "../tasks/approval-service.js";
import type { StepUpServerSettings } from "./options.js";
import {
  type AuthorizationRequestState,
  findFreshAuthTime,
  REAUTHENTICATION_PARAMETERS,
  type RelyingParty,
} from "./relying-party.js";

/** Measured from the ID token's `auth_time`. */
const SESSION_TTL_MS = 5 * 60_000;
/** How long an ended session can still save a form, and how long that form is kept. */
const RECOVERY_TTL_MS = 24 * 60 * 60_000;
const ATTEMPT_TTL_SECONDS = 15 * 60;
/** Concurrent sign-ins, one per browser tab, limited by the maximum cookie size. */
const MAX_ATTEMPTS = 4;
const MAX_RETURN_LENGTH = 200;
const MAX_FORM_BYTES = 64 * 1024;
/** The query with which a page is opened to continue a form that was submitted after its session had ended. */
const RESTORE_QUERY = "restore";

/** The stored session of a user who recently signed in with this browser. */
export interface PageSession {
  readonly user: Approver;
  /** The ID token's `email`, for display only. */
  readonly email?: string | undefined;
  /** The CSRF token that each form must submit. */
  readonly formToken: string;
  /** The `state` of the authorization request that created the session. */
  readonly state?: string;
}

export interface SessionRequest extends PageSession {
  /** The body of a POST, which has passed the `Origin` and CSRF checks. Undefined for GET and HEAD. */
  readonly form: URLSearchParams | undefined;
  /** For a GET, the user's form that was not applied because its session had ended. */
  readonly restoredForm?: URLSearchParams | undefined;
}

interface SessionOptions {
  readonly loginHint?: string | undefined;
  /** Whether a POST from an ended session is saved, and restored after the next sign-in. */
  readonly isFormRestorable: boolean;
}

/**
 * A pending authorization request. It is stored in a cookie, so that unauthenticated requests write nothing to the
 * store. `back` is the path to return to.
 */
interface SignInAttempt extends AuthorizationRequestState {
  readonly back: string;
}

/** Signs users in to this server's pages with OpenID Connect. Access tokens are not accepted here. */
export class SessionManager {
  private readonly redirectUri: string;
  private readonly sessionCookie: PageCookie;
  private readonly attemptsCookie: PageCookie;

  constructor(
    private readonly relyingParty: RelyingParty,
    private readonly tables: Tables,
    private readonly settings: StepUpServerSettings,
    private readonly basePath: string,
    private readonly reportError: (error: unknown) => void,
  ) {
    this.redirectUri = `${settings.origin}${basePath}/callback`;
    this.sessionCookie = new PageCookie(settings.origin, "session");
    this.attemptsCookie = new PageCookie(settings.origin, "sign-in");
  }

  /**
   * Calls `handle` if the request has a session, and otherwise redirects a GET to the issuer. The query `?switch`
   * forces a new sign-in.
   * @throws PageError for a POST without a valid session, `Origin` or CSRF token, and for other methods.
   */
  async requireSession(
    incoming: IncomingRequest,
    handle: (request: SessionRequest) => Promise<OutgoingResponse>,
    { loginHint, isFormRestorable }: SessionOptions,
  ): Promise<OutgoingResponse> {
    const { method, path, query } = incoming;
    if (method === "GET" || method === "HEAD") {
      if (query === "switch") return this.startSignIn(incoming, path);
      const session = await this.findSession(incoming);
      if (session === undefined) return this.startSignIn(incoming, query ? `${path}?${query}` : path, loginHint);
      const savedForm = query === RESTORE_QUERY ? await this.readRow<string>(this.getFormId(session.user)) : undefined;
      return handle({
        ...session,
        form: undefined,
        restoredForm: savedForm ? new URLSearchParams(savedForm) : undefined,
      });
    }
    this.assertSameOriginPost(incoming);
    const session = await this.findSession(incoming);
    const user = session?.user ?? (await this.readRow<Approver>(this.getRowIds(incoming)?.recovery));
    if (user === undefined) throw this.createSessionEndedError("Nothing was changed.", path);
    const bytes = await incoming.readBody(MAX_FORM_BYTES);
    if (bytes === undefined) throw new PageError(413, "The form is too large", "Nothing was changed.");
    const form = new URLSearchParams(new TextDecoder().decode(bytes));
    if (session !== undefined && computeDigest(form.get("token") ?? "") === computeDigest(session.formToken))
      return handle({ ...session, form });
    if (!isFormRestorable)
      throw session ? createCsrfError() : this.createSessionEndedError("Nothing was changed.", path);
    // The session has expired, or a sign-in in another tab has replaced the one that rendered the form.
    form.delete("token");
    await this.writeRow(this.getFormId(user), String(form), Date.now() + RECOVERY_TTL_MS);
    throw this.createSessionEndedError(
      "Nothing was changed yet, and your entries are kept.",
      `${path}?${RESTORE_QUERY}`,
    );
  }

  /** Deletes the browser's session, if it has one, and redirects to `location`. */
  async signOut(incoming: IncomingRequest, location: string): Promise<OutgoingResponse> {
    this.assertSameOriginPost(incoming);
    const ids = this.getRowIds(incoming);
    if (ids !== undefined) {
      await this.tables
        .run([["DELETE FROM bsig_sessions WHERE id IN ($1, $2)", ids.session, ids.recovery]], true, Object.values(ids))
        .catch(throwStoreUnavailable);
    }
    return createRedirect(location, this.sessionCookie.createHeader("", 0));
  }

  /** Handles the issuer's redirect: redeems the code, checks `auth_time` and creates the session. */
  async handleCallback(incoming: IncomingRequest): Promise<OutgoingResponse> {
    const query = new URLSearchParams(incoming.query);
    const attempt = this.readAttempts(incoming).find(({ state }) => state === query.get("state"));
    const createSignInError = (reason: string): PageError =>
      new PageError(403, "You are not signed in", html`${reason} ${this.renderSignInLink(attempt?.back)}`);
    if (attempt === undefined) throw createSignInError("This sign-in has ended, or was begun in another browser.");
    if (query.get("error") === "access_denied") throw createSignInError("The sign-in was refused.");
    // The browser repeats a callback after Back or a double click, and its code is already redeemed.
    if ((await this.findSession(incoming))?.state === attempt.state)
      return createRedirect(this.resolveReturnUrl(attempt.back));

    const { claims } = await this.relyingParty.redeemCode(this.redirectUri, query, attempt).catch((error) => {
      this.reportError(this.relyingParty.createError("A sign-in", error));
      throw createSignInError("The sign-in could not be completed.");
    });
    const authTime = findFreshAuthTime(claims, attempt);
    if (authTime === undefined || authTime + SESSION_TTL_MS <= Date.now()) {
      this.reportError(this.relyingParty.createError("A sign-in", new Error("the ID token has no fresh auth_time")));
      throw createSignInError("Your identity provider did not confirm that you signed in just now.");
    }

    const secret = oauth.generateRandomState();
    const user = { issuer: this.settings.issuer, subject: String(findSubject(this.settings.provider, claims)) };
    const email = typeof claims.email === "string" ? claims.email : undefined;
    const session: PageSession = { user, email, formToken: oauth.generateRandomState(), state: attempt.state };
    const ids = getSessionRowIds(secret);
    await Promise.all([
      this.writeRow(ids.session, session, Math.floor(authTime + SESSION_TTL_MS)),
      this.writeRow(ids.recovery, user, Date.now() + RECOVERY_TTL_MS),
    ]);
    return createRedirect(
      this.resolveReturnUrl(attempt.back),
      this.sessionCookie.createHeader(secret, RECOVERY_TTL_MS / 1000),
    );
  }

  private assertSameOriginPost(incoming: IncomingRequest): void {
    if (incoming.method !== "POST") throw new PageError(405, "This is a page", "Open it in a browser.");
    if (incoming.header("origin") !== this.settings.origin) throw createCsrfError();
  }

  private createSessionEndedError(message: string, back: string): PageError {
    return new PageError(403, "Your sign-in has ended", html`${message} ${this.renderSignInLink(back)}`);
  }

  private async startSignIn(incoming: IncomingRequest, back: string, loginHint?: string): Promise<OutgoingResponse> {
    const parameters = {
      scope: this.settings.provider.signInScope ?? "openid",
      ...REAUTHENTICATION_PARAMETERS,
      ...(loginHint !== undefined && { login_hint: loginHint }),
    };
    const { url, request } = await this.relyingParty.startAuthorization(this.redirectUri, parameters).catch((error) => {
      this.reportError(this.relyingParty.createError("A sign-in", error));
      throw new PageError(
        503,
        "You cannot sign in just now",
        "The identity provider does not respond. Try again later.",
      );
    });
    const attempt = { ...request, back: back.length > MAX_RETURN_LENGTH ? "" : back };
    const attempts = JSON.stringify([attempt, ...this.readAttempts(incoming)].slice(0, MAX_ATTEMPTS));
    return createRedirect(url, this.attemptsCookie.createHeader(encodeURIComponent(attempts), ATTEMPT_TTL_SECONDS));
  }

  private findSession(incoming: IncomingRequest): Promise<PageSession | undefined> {
    return this.readRow(this.getRowIds(incoming)?.session);
  }

  private getRowIds(incoming: IncomingRequest): SessionRowIds | undefined {
    const secret = this.sessionCookie.read(incoming);
    return secret === undefined ? undefined : getSessionRowIds(secret);
  }

  /** Each user has one saved form, so that ended sessions cannot fill the store. */
  private getFormId(user: Approver): string {
    return `form ${computeDigest(this.settings.publisher + getApproverKey(user))}`;
  }

  private async readRow<Value>(id: string | undefined): Promise<Value | undefined> {
    if (id === undefined) return undefined;
    const select = "SELECT session FROM bsig_sessions WHERE id = $1 AND server = $2 AND expires > $3";
    const [row] = await this.tables
      .read([select, id, this.settings.publisher, Date.now()])
      .catch(throwStoreUnavailable);
    return row && JSON.parse(row.session as string);
  }

  private async writeRow(id: string, value: unknown, expires: number): Promise<void> {
    const upsert = `INSERT INTO bsig_sessions (id, server, session, expires) VALUES ($1, $2, $3, $4)
      ON CONFLICT (id) DO UPDATE SET session = excluded.session, expires = excluded.expires`;
    await this.tables
      .run([[upsert, id, this.settings.publisher, JSON.stringify(value), expires]], false, [id])
      .catch(throwStoreUnavailable);
  }

  private readAttempts(incoming: IncomingRequest): SignInAttempt[] {
    try {
      const attempts: SignInAttempt[] = JSON.parse(decodeURIComponent(this.attemptsCookie.read(incoming) ?? ""));
      return attempts.filter(({ began }) => began + ATTEMPT_TTL_SECONDS * 1000 > Date.now());
    } catch {
      return [];
    }
  }

  private renderSignInLink(back?: string): Html {
    return html`<a href="${this.resolveReturnUrl(back)}">Sign in again</a>`;
  }

  /** Returns a URL on this server's origin, even if `back` from the cookie was tampered with. */
  private resolveReturnUrl(back: string | undefined): string {
    return this.settings.origin + (typeof back === "string" && /^\/[!-~]*$/.test(back) ? back : this.basePath);
  }
}

/** The ids of a sign-in's rows in `bsig_sessions`. */
interface SessionRowIds {
  /** The `PageSession`, which alone authorizes requests. */
  readonly session: string;
  /** The user. This row outlasts the session, and only identifies whose form to save. */
  readonly recovery: string;
}

function getSessionRowIds(secret: string): SessionRowIds {
  const session = computeDigest(secret);
  return { session, recovery: `recovery ${session}` };
}

/** Renders the footer that names the user, with links to switch user on the page at `path` and to sign out. */
export function renderSessionFooter(basePath: string, path: string, { user, email }: PageSession): Html {
  return html`<form method="post" action="${basePath}/sign-out">
<span>Signed in as <b><bdi>${email ?? user.subject}</bdi></b>. <a href="${path}?switch">Switch user</a></span>
<button>Sign out</button></form>`;
}

/** Renders the hidden input with the session's CSRF token. */
export function renderCsrfField({ formToken }: PageSession): Html {
  return html`<input type="hidden" name="token" value="${formToken}">`;
}

function createCsrfError(): PageError {
  return new PageError(
    403,
    "This form was not accepted",
    "Nothing was changed. Open the page again, and answer there.",
  );
}
