import { join } from "node:path";
import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientInformationMixed,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type OAuthTokens,
} from "@modelcontextprotocol/client";
import { computeDigest } from "../../runtime/protocol/digest.js";
import { folderStorage, loopbackRedirect } from "../../runtime/sign-in/node/index.js";
import { LOOPBACK_NAMES } from "../../server/http/loopback.js";
import { getErrorCode, InputError } from "../errors.js";
import { hasBrowser, openBrowser } from "../open-browser.js";
import { getStateDirectory } from "../paths.js";
import { printMessage, printNote } from "../terminal.js";

/** The requests of a refresh are made under the storage's lock, which expires after two minutes. */
const ISSUER_TIMEOUT_MS = 20_000;

export interface McpSignInFlags {
  /** Without it, the client registers itself. */
  readonly clientId?: string;
  readonly redirectPort?: number | undefined;
  /** False for `--no-open`. */
  readonly open?: boolean;
}

/** What is stored for one server and client id. The SDK records the issuer in `client` and `tokens`. */
interface Grant {
  client?: OAuthClientInformationMixed | undefined;
  /** The redirect URI that `client` was registered with. */
  redirectUri?: string | undefined;
  tokens?: OAuthTokens | undefined;
}

type Challenge = ReturnType<typeof extractWWWAuthenticateParams>;

/** The server rejected a request for its token, and no other could be obtained. */
export class SignInError extends Error {}

/** Whether a credential may be sent to `url`. */
export function isSecureOrLoopbackUrl({ protocol, hostname }: URL): boolean {
  return protocol === "https:" || (protocol === "http:" && LOOPBACK_NAMES.includes(hostname));
}

/** Signs the user in to one MCP server when it asks for a token, and shares the tokens with other processes. */
export class McpSignIn {
  /** The refresh or sign-in that is in progress. Concurrent requests share it, so only one browser tab opens. */
  pendingRenewal: Promise<void> | undefined;
  private readonly storage = folderStorage(join(getStateDirectory(), "grants"));
  private readonly key: string;
  private rejectBrowserWait: ((error: Error) => void) | undefined;

  constructor(
    private readonly url: URL,
    private readonly flags: McpSignInFlags,
  ) {
    // The key is part of a file name, and the URL's path or query may hold a secret.
    this.key = `bsig mcp ${url.origin} ${computeDigest(JSON.stringify([url.href, flags.clientId]))}`;
  }

  /** Sends a request with the stored token. It handles one challenge for a token, and one for more scopes. */
  readonly fetch: FetchLike = async (url, init) => {
    const handledStatuses = new Set<number>();
    for (;;) {
      const token = (await this.readGrant()).tokens?.access_token;
      const headers = new Headers(init?.headers);
      if (token !== undefined) headers.set("authorization", `Bearer ${token}`);
      const response = await fetch(url, { ...init, headers });
      const { status } = response;
      const challenge = extractWWWAuthenticateParams(response);
      const needsScope = status === 403 && challenge.error === "insufficient_scope";
      if (!(status === 401 || needsScope) || handledStatuses.has(status)) return response;
      handledStatuses.add(status);
      await response.body?.cancel();
      this.pendingRenewal ??= this.renewToken(token, challenge, needsScope).finally(() => {
        this.pendingRenewal = undefined;
      });
      await this.pendingRenewal.catch((error: Error) => {
        throw new SignInError(error.message);
      });
    }
  };

  /** Stops waiting for the user's browser, which would keep the process alive. */
  cancel(): void {
    this.rejectBrowserWait?.(new Error("the sign-in was cancelled"));
  }

  private async renewToken(
    rejectedToken: string | undefined,
    challenge: Challenge,
    needsScope: boolean,
  ): Promise<void> {
    if (!isSecureOrLoopbackUrl(this.url))
      throw new InputError("it asks for a token, which is sent only over https, or to this machine");
    let grant!: Grant;
    let isRenewed = false;
    // An issuer revokes the grant if two processes use one refresh token.
    await this.storage.exclusive?.(this.key, async () => {
      grant = await this.readGrant();
      isRenewed = grant.tokens !== undefined && grant.tokens.access_token !== rejectedToken;
      if (isRenewed || needsScope) return;
      if (grant.tokens?.refresh_token !== undefined)
        isRenewed = (await this.runFlow(new GrantProvider(grant, this.flags), challenge)) === "AUTHORIZED";
      // If the registration has expired, the issuer only shows an error page. The next attempt then registers again.
      await this.writeGrant(isRenewed || grant.tokens?.refresh_token !== undefined ? grant : {});
    });
    if (isRenewed) return;
    const scope = needsScope ? computeScopeUnion(grant.tokens?.scope, challenge.scope) : challenge.scope;
    const { redirectPort } = this.flags;
    // Many issuers compare the port of a redirect URI, although RFC 8252 forbids that.
    const port = redirectPort ?? (grant.redirectUri === undefined ? 0 : Number(new URL(grant.redirectUri).port));
    const signIn = (port: number): Promise<void> =>
      this.signInWithBrowser(grant, { ...challenge, ...(scope && { scope }) }, port);
    await signIn(port).catch((error: unknown) => {
      if (redirectPort !== undefined || getErrorCode(error) !== "EADDRINUSE") throw error;
      return signIn(0);
    });
    await this.storage.exclusive?.(this.key, () => this.writeGrant(grant));
  }

  /** Runs the authorization code flow, and puts its result in `grant`. */
  private async signInWithBrowser(grant: Grant, challenge: Challenge, port: number): Promise<void> {
    const provider = new GrantProvider(grant, this.flags);
    // The redirect fails as soon as `open` rejects, and does not wait for it to resolve.
    const open = (url: string): Promise<void> =>
      new Promise((_resolve, reject) => {
        this.rejectBrowserWait = reject;
        this.showSignInUrl(new URL(url)).catch(reject);
      });
    const redirect = loopbackRedirect({ port, open });
    const callback = await redirect.authorize(async (redirectUri) => {
      if (redirectUri !== grant.redirectUri) grant.client = undefined;
      grant.redirectUri = redirectUri;
      await this.runFlow(provider, challenge, { forceReauthorization: true });
      const [url, state, verifier] = [provider.authorizationUrl, provider.state(), provider.codeVerifier()];
      return { session: this.key, url, redirectUri, state, verifier, scopes: [] };
    });
    const { code, iss, error } = Object.fromEntries(new URL(callback.url).searchParams);
    if (code === undefined) throw new InputError(`the sign-in failed: ${error}`);
    await this.runFlow(provider, challenge, { authorizationCode: code, ...(iss !== undefined && { iss }) });
  }

  private runFlow(
    provider: GrantProvider,
    { resourceMetadataUrl, scope }: Challenge,
    options: Partial<Parameters<typeof auth>[1]> = {},
  ): ReturnType<typeof auth> {
    return auth(provider, {
      serverUrl: this.url,
      ...(resourceMetadataUrl && { resourceMetadataUrl }),
      ...(scope && { scope }),
      fetchFn: (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(ISSUER_TIMEOUT_MS) }),
      ...options,
    });
  }

  private async showSignInUrl(url: URL): Promise<void> {
    // The server chooses this URL, and the desktop would open any scheme.
    if (!isSecureOrLoopbackUrl(url)) throw new InputError("the issuer's authorization endpoint is not an https URL");
    printMessage(`To sign in to ${this.url.host}, open this address:\n  ${url}`);
    if (this.flags.open !== false && hasBrowser())
      await openBrowser(url.href, () => printNote("no browser could be started."));
  }

  private async readGrant(): Promise<Grant> {
    const text = await this.storage.getItem(this.key);
    try {
      return Object(JSON.parse(text ?? "{}"));
    } catch {
      return {};
    }
  }

  private async writeGrant(grant: Grant): Promise<void> {
    await this.storage.setItem(this.key, JSON.stringify(grant));
  }
}

/** Lets the SDK's `auth` read and update a grant in memory, for one refresh or sign-in. */
class GrantProvider implements OAuthClientProvider {
  authorizationUrl = "";
  private readonly stateParameter = crypto.randomUUID();
  private verifier = "";
  private discovery: OAuthDiscoveryState | undefined;

  constructor(
    private readonly grant: Grant,
    private readonly flags: McpSignInFlags,
  ) {}

  get redirectUrl(): string {
    return this.grant.redirectUri as string;
  }

  get clientMetadata(): OAuthClientProvider["clientMetadata"] {
    return {
      client_name: "bsig",
      redirect_uris: [this.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      token_endpoint_auth_method: "none",
    };
  }

  state(): string {
    return this.stateParameter;
  }

  clientInformation(): Grant["client"] {
    const { clientId } = this.flags;
    return this.grant.client ?? (clientId === undefined ? undefined : { client_id: clientId });
  }

  saveClientInformation(client: OAuthClientInformationMixed): void {
    this.grant.client = client;
  }

  tokens(): Grant["tokens"] {
    return this.grant.tokens;
  }

  saveTokens(tokens: OAuthTokens): void {
    this.grant.tokens = tokens;
  }

  codeVerifier(): string {
    return this.verifier;
  }

  saveCodeVerifier(verifier: string): void {
    this.verifier = verifier;
  }

  discoveryState(): OAuthDiscoveryState | undefined {
    return this.discovery;
  }

  saveDiscoveryState(discovery: OAuthDiscoveryState): void {
    this.discovery = discovery;
  }

  redirectToAuthorization(url: URL): void {
    this.authorizationUrl = url.href;
  }

  invalidateCredentials(part: string): void {
    if (part === "client" || part === "tokens") this.grant[part] = undefined;
  }
}
