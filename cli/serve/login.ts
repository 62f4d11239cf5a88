import { type Command, InvalidArgumentError, Option } from "commander";
import type { BuiltInIssuer } from "../../server/bindings/bowline/options.js";
import { createBuiltInIssuer } from "../../server/issuer/node/login/built-in-issuer.js";
import type { AllowLogin } from "../../server/issuer/node/login/options.js";
import { GRANTS_PATH } from "../../server/issuer/node/routes.js";
import { UsageError, withInputErrors } from "../errors.js";
import { collectValues, parseNonEmpty } from "../flags.js";
import { readClientMetadata } from "../input/read-client-metadata.js";
import { printWarning } from "../terminal.js";
import { createSecretReader, SECRET_FLAG_HINT } from "./secret.js";
import type { StepUpFlags } from "./step-up.js";

/** The flags that describe another issuer, which the built-in one replaces. */
const CONFLICTING_FLAGS = ["issuer", "provider", "stepUp", "stepUpClient", "stepUpSecret", "stepUpKey"];
const GOOGLE_ISSUER = "https://accounts.google.com";

export interface LoginFlags extends Pick<StepUpFlags, "stepUpPath"> {
  readonly loginIssuer?: string;
  readonly loginClient?: string;
  readonly loginSecret?: string;
  readonly loginScope?: string;
  readonly loginAllowEmail?: readonly string[];
  readonly loginAllowDomain?: readonly string[];
  readonly loginAllowSubject?: readonly string[];
  readonly client?: readonly string[];
  readonly maxRegistrations?: number;
}

export function addLoginFlags(command: Command): Command {
  return command
    .optionsGroup("Built-in issuer:")
    .addOption(
      new Option("--login-issuer <url>", "issue tokens here, to users who sign in at this OpenID provider")
        .argParser(parseNonEmpty)
        .conflicts(CONFLICTING_FLAGS),
    )
    .option("--login-client <id>", "the server's client id at that provider", parseNonEmpty)
    .option("--login-secret <source>", "that client's secret, from env:NAME or file:PATH")
    .option("--login-scope <scopes>", 'the scopes to request there; by default "openid email"', parseNonEmpty)
    .option("--login-allow-email <address>", "allow this verified e-mail address; may be repeated", collectValues)
    .option("--login-allow-domain <domain>", "allow its verified e-mail addresses; may be repeated", collectValues)
    .option("--login-allow-subject <sub>", "allow the user with this sub; may be repeated", collectValues)
    .option("--client <file>", "register the OAuth client in this JSON file; may be repeated", collectValues)
    .option("--max-registrations <number>", "the limit of unused dynamic clients; by default 10000", parseCount);
}

/** Throws if a flag of the built-in issuer is set without `--login-issuer`. */
export function checkLoginFlags(flags: LoginFlags): void {
  const hasLoginFlag = Object.keys(flags).some((name) => /^(login|client$|maxRegistrations$)/.test(name));
  if (hasLoginFlag && flags.loginIssuer === undefined)
    throw new UsageError("the built-in issuer's options need --login-issuer");
}

/**
 * Returns undefined without `--login-issuer`. `flags` must have passed `assertRequiredFlags`, and `allowLogin` is the
 * hook of that name.
 */
export function parseLoginFlags(flags: LoginFlags, allowLogin: AllowLogin | undefined): BuiltInIssuer | undefined {
  const { loginIssuer: issuer, loginClient: clientId, loginSecret: secretSource } = flags;
  if (issuer === undefined) {
    if (allowLogin === undefined) return undefined;
    throw new UsageError("`allowLogin` in --hooks needs --login-issuer");
  }
  const clientSecret = secretSource === undefined ? undefined : createSecretReader("--login-secret", secretSource);
  if (secretSource !== undefined && clientSecret === undefined) {
    throw new UsageError(`--login-secret takes env:<variable> or file:<path>. ${SECRET_FLAG_HINT}`);
  }
  return withInputErrors(() =>
    createBuiltInIssuer({
      issuer,
      clientId: clientId as string,
      clientSecret,
      scope: flags.loginScope,
      allowedEmails: flags.loginAllowEmail,
      allowedDomains: flags.loginAllowDomain,
      allowedSubjects: flags.loginAllowSubject,
      allowLogin,
      clients: flags.client?.map(readClientMetadata),
      maxRegistrations: flags.maxRegistrations,
      approvalsPath: flags.stepUpPath,
    }),
  );
}

/** Warns if the provider is known to ignore `prompt=login` and `max_age`, which its metadata does not reveal. */
export function warnIfNoReauthentication({ loginIssuer }: LoginFlags, needsApprovalPage: boolean): void {
  if (loginIssuer !== GOOGLE_ISSUER) return;
  const approvals = needsApprovalPage
    ? " Calls that need approval can never run: use another provider, or `approve` in --hooks."
    : "";
  printWarning(
    `Google does not authenticate a user again on request, so users cannot open ${GRANTS_PATH} or an approval page.${approvals}`,
  );
}

function parseCount(value: string): number {
  if (/^\d{1,9}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("It must be an integer >= 0.");
}
