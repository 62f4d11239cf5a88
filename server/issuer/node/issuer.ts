import { randomBytes } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import type { JWK } from "oidc-provider";
import { CLI_CLIENT_ID, type ProviderOptions } from "./configuration.js";
import { createProvider } from "./provider.js";
import { SIGN_IN_PATH } from "./routes.js";
import { handleSignIn } from "./sign-in.js";
import { IssuerStorage } from "./storage.js";
import { type Delegation, generateIssuerKey, signDelegatedToken } from "./tokens.js";

export interface IssuerOptions
  extends Pick<ProviderOptions, "api" | "clients" | "defaultClaims" | "fetch" | "onError"> {
  /** Clients that only sign users in to the protected server's own pages. The sign-in page asks no consent for them. */
  readonly firstPartyClientIds?: readonly string[] | undefined;
  /** The private ES256 key that signs tokens. Default: a newly generated key. */
  readonly key?: JWK | undefined;
  /** The path of the SQLite file for grants and refresh tokens. Default: in memory. */
  readonly database?: string | undefined;
}

/** An OAuth authorization server for development: it accepts any user name, without a password. */
export interface Issuer {
  /** The `iss` claim of its tokens, which is an origin. */
  readonly issuer: string;
  /** Serves `/oauth/` and the two metadata documents. */
  readonly listener: RequestListener;
  /** Issues a user's access token for the client `bsig-cli`, without a sign-in. */
  mint(delegation: Delegation): Promise<string>;
  close(): Promise<void>;
}

/** Creates an issuer whose `iss` is the origin `issuer`. The caller mounts its `listener` on that origin. */
export async function createIssuer(issuer: string, options: IssuerOptions): Promise<Issuer> {
  const key = options.key ?? (await generateIssuerKey());
  const { d: _private, ...publicKey } = key;
  const storage = await IssuerStorage.open(options.database ?? ":memory:", issuer);
  const provider = await createProvider(issuer, {
    ...options,
    key,
    publicKeys: [publicKey],
    cookieKey: randomBytes(32).toString("base64url"),
    clients: options.clients?.map((client) => ({ dpop_bound_access_tokens: true, ...client })),
    createAdapter: (model) => storage.createAdapter(model),
  });

  const endpoints = provider.callback();
  return {
    issuer,
    listener(request: IncomingMessage, response: ServerResponse): void {
      if (request.url?.startsWith(SIGN_IN_PATH)) void handleSignIn(provider, options, request, response);
      else void endpoints(request, response);
    },
    mint: async (delegation) => (await signDelegatedToken(provider, options.api(), CLI_CLIENT_ID, delegation)).token,
    close: async () => storage.close(),
  };
}
