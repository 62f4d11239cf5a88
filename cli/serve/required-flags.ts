import type { Model } from "../../compiler/model.js";
import { UsageError } from "../errors.js";
import { formatIndentedList } from "../terminal.js";
import type { ServerFlags } from "./flags.js";
import type { Hooks } from "./hooks.js";
import type { LoginFlags } from "./login.js";
import type { StepUpFlags } from "./step-up.js";
import { ACCESS_RULE_MESSAGE } from "./upstream.js";

type ServeFlags = ServerFlags &
  StepUpFlags &
  LoginFlags &
  Partial<Record<"keys" | "store" | "base" | "issuer", string>>;

/** What can take the place of a flag of `bsig serve`. */
interface ServedSource {
  readonly path: string;
  readonly isDocument: boolean;
  readonly server: Model["server"];
  readonly hooks: Hooks;
}

/** Throws one `UsageError` that lists every flag that `bsig serve` still needs. */
export function assertRequiredFlags(flags: ServeFlags, { path, isDocument, server, hooks }: ServedSource): void {
  const { upstream, loginIssuer, stepUp } = flags;
  const formatAlternative = (name: string): string =>
    isDocument ? "" : `, or \`${name}\` in the source's \`server\` block`;
  const loginRule = flags.loginAllowEmail ?? flags.loginAllowDomain ?? flags.loginAllowSubject ?? hooks.allowLogin;
  const accessRule = flags.allowUser ?? flags.allowMachine ?? hooks.authorize ?? loginIssuer;
  const messages = [
    isDocument && !upstream && `${path} needs --upstream <url>, the base URL of the API that it describes`,
    !flags.keys && "give --keys (the file that `bsig keys create keys.json` writes)",
    !flags.store && "give --store (a SQLite file, created if missing, or a postgres:// URL)",
    !(flags.base ?? server?.base) &&
      `give --base (the public URL, such as https://example.com/bowline/v1)${formatAlternative("base")}`,
    !(flags.issuer ?? server?.issuer ?? loginIssuer) &&
      `give --issuer (your issuer of access tokens) or --login-issuer (any OpenID provider)${formatAlternative("issuer")}`,
    loginIssuer && !flags.loginClient && "--login-issuer needs --login-client, the server's client id at that provider",
    loginIssuer &&
      !loginRule &&
      "--login-issuer needs a rule for who may sign in: --login-allow-email, --login-allow-domain, --login-allow-subject, or `allowLogin` in --hooks",
    stepUp && !flags.stepUpClient && "--step-up needs --step-up-client, the server's id at the issuer",
    stepUp === "ciba" &&
      (flags.stepUpSecret ?? flags.stepUpKey) === undefined &&
      "--step-up ciba needs --step-up-secret or --step-up-key",
    (isDocument || upstream !== undefined) && !accessRule && ACCESS_RULE_MESSAGE,
  ].filter((message) => typeof message === "string");
  if (messages.length === 1) throw new UsageError(messages[0]);
  if (messages.length > 1)
    throw new UsageError(`${messages.length} flags are missing:\n${formatIndentedList(messages)}`);
}
