import { join } from "node:path";
import type { Credentials } from "../../runtime/remote/index.js";
import { SESSION_SCOPES } from "../../runtime/sign-in/authorization.js";
import { machineSignIn, userSignIn } from "../../runtime/sign-in/index.js";
import { folderStorage, loopbackRedirect } from "../../runtime/sign-in/node/index.js";
import type { ClientKey } from "../../runtime/sign-in/options.js";
import { InputError, UsageError } from "../errors.js";
import { readText } from "../input/read-text.js";
import { hasBrowser, openBrowser } from "../open-browser.js";
import { getStateDirectory } from "../paths.js";
import { toPrintable } from "../printable.js";
import { printMessage, printNote } from "../terminal.js";
import { fetchDefaultScopes } from "./default-scopes.js";
import type { SignInFlags } from "./flags.js";

const DEFAULT_CLIENT_ID = "bsig-cli";

/** Signs in as a machine if `clientKey` is set, and otherwise as the user, in a browser. */
export function createCredentials({
  clientId,
  clientKey,
  audience,
  scope,
  exchange,
  open = true,
  onSignIn,
}: SignInFlags): Credentials {
  if (clientKey !== undefined) {
    if (clientId === undefined) throw new UsageError("--client-key needs --client-id");
    return machineSignIn({ clientId, audience, privateKey: readClientKey(clientKey) });
  }
  async function showSignInUrl(url: string): Promise<void> {
    // A call can need another sign-in for a further scope. Naming the scopes shows that it is not a retry.
    const scopes = new URL(url).searchParams.get("scope")?.split(" ") ?? [];
    const requestedScopes = scopes.filter((scope) => scope !== "" && !SESSION_SCOPES.includes(scope));
    const purpose = requestedScopes.length === 0 ? "" : ` and grant ${toPrintable(requestedScopes.join(", "))}`;
    printMessage(`To sign in${purpose}, open this address:\n  ${url}`);
    onSignIn?.(url);
    if (open && hasBrowser()) await openBrowser(url, () => printNote("no browser could be started."));
  }
  return userSignIn({
    clientId: clientId ?? DEFAULT_CLIENT_ID,
    audience,
    scopes: scope === undefined ? fetchDefaultScopes : (scope.match(/\S+/g) ?? []),
    // Commander sets true by default, which would make the exchange mandatory.
    exchange: exchange === false ? false : undefined,
    redirect: loopbackRedirect({ open: showSignInUrl }),
    storage: folderStorage(join(getStateDirectory(), "grants")),
  });
}

/** Reads a private JWK. The error message never includes the file's content. */
export function readClientKey(path: string): ClientKey {
  const text = readText(path);
  try {
    const key = JSON.parse(text.trim());
    if (typeof key.kty === "string" && typeof key.d === "string") return key;
  } catch {}
  throw new InputError(`${path} is not a private key as a JWK`);
}
