/** A user who has signed in at the OpenID provider. */
export interface LoginUser {
  /** The provider's `sub`, which becomes the `sub` of access tokens and `principal.subject`. */
  readonly subject: string;
  /** The e-mail address in lower case. Undefined unless the provider states that it is verified. */
  readonly email?: string | undefined;
  /** The claims of the ID token at the sign-in. If it has no `email_verified`, also those of the UserInfo endpoint. */
  readonly claims: Readonly<Record<string, unknown>>;
}

/** What an allowed user's access tokens may contain. */
export interface UserAccess {
  /** The scopes that the user may grant. Without the property, all of the API's. `undefined` is an error. */
  readonly scopes?: readonly string[];
  /** Additional claims, such as the tenant. Handlers read them from `principal.claims`, and clients can see them. */
  readonly claims?: Readonly<Record<string, unknown>> | undefined;
}

/**
 * Decides who may sign in. It is called at each sign-in, and again whenever a code or refresh token is redeemed.
 * @param user - The user, as the provider described them at the sign-in.
 * @returns `true` or an object to allow the user, and `false` or nothing to reject them.
 * @example
 * const allowLogin: AllowLogin = ({ email }) => email?.endsWith("@example.com") && { claims: { tenant: "example" } };
 */
export type AllowLogin = (user: LoginUser) => AllowLoginResult | Promise<AllowLoginResult>;

type AllowLoginResult = UserAccess | boolean | undefined | null;

/** The RFC 7591 metadata of a client that is registered in advance. One without `redirect_uris` is a machine. */
export interface RegisteredClient {
  readonly client_id: string;
  readonly client_name?: string;
  readonly redirect_uris?: string[];
  readonly client_secret?: string;
  /** The space-separated scopes that a machine may request. Default: all of the API's. */
  readonly scope?: string;
  /** Additional claims of a machine's tokens, such as the tenant. */
  readonly claims?: Readonly<Record<string, unknown>>;
  readonly [property: string]: unknown;
}

/** Who may sign in. A user must match an entry of one of the lists, if any is set, and pass `allowLogin`, if it is set. */
export interface AllowRule {
  /** Verified e-mail addresses. */
  readonly allowedEmails?: readonly string[] | undefined;
  /** The domains of verified e-mail addresses. Subdomains do not match. */
  readonly allowedDomains?: readonly string[] | undefined;
  /** The provider's `sub` claims. */
  readonly allowedSubjects?: readonly string[] | undefined;
  readonly allowLogin?: AllowLogin | undefined;
}

/** The options of `createBuiltInIssuer`. One of the properties of `AllowRule` is required. */
export interface BuiltInIssuerOptions extends AllowRule {
  /** The issuer URL of the OpenID provider at which users sign in. */
  readonly issuer: string;
  /** The server's client id at the provider. Its redirect URI is `<origin>/oauth/callback`. */
  readonly clientId: string;
  /** The secret for `client_secret_basic`. A function is called for each request. Default: a public client. */
  readonly clientSecret?: string | (() => string) | undefined;
  /** The scopes to request from the provider. Default: `openid email`. */
  readonly scope?: string | undefined;
  /** Clients to register in advance, in addition to `bsig-cli`. */
  readonly clients?: readonly RegisteredClient[] | undefined;
  /**
   * How many dynamically registered clients are kept that no user has consented to. Beyond it, the oldest are deleted.
   * With 0, there is no dynamic registration. Default: 10,000.
   */
  readonly maxRegistrations?: number | undefined;
  /** Non-public IP addresses or CIDR ranges from which clients' metadata and keys may be fetched. Default: none. */
  readonly privateAddresses?: readonly string[] | undefined;
  /** The base path of the approval pages. Default: `/approvals`. */
  readonly approvalsPath?: string | undefined;
}
