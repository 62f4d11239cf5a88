import { parseUrl } from "../../runtime/protocol/url.js";
import { validateHeaderValue } from "../../runtime/rest/headers.js";
import type { BasicCredentials } from "../../runtime/rest/options.js";
import { getOwnProperty } from "../../runtime/validation/json.js";
import type { GatewayOptions, GatewayRoutes } from "../../server/gateway/gateway.js";
import { InputError, UsageError } from "../errors.js";
import { toPrintable } from "../printable.js";
import { printWarning } from "../terminal.js";
import type { ServerFlags } from "./flags.js";
import { createSecretReader, SECRET_FLAG_HINT } from "./secret.js";

/** Matches `<name>=text:<value>`, a header whose value is on the command line and so is not a secret. */
const LITERAL_HEADER = /^([^=]+)=text:(.*)$/s;

export const ACCESS_RULE_MESSAGE =
  "a gateway's credential reaches further than any one user should. Say who may call, with --allow-user, or with `authorize` in --hooks.";

type ForwardingOptions = Pick<GatewayOptions, "upstream" | "allowedUsers" | "allowedMachines">;
type SecretReader = () => string;

/** Throws if a gateway flag is set without `--upstream`. */
export function checkGatewayFlags(flags: ServerFlags): void {
  const { upstream, upstreamAuth, upstreamHeader, upstreamServer, maxAnswer, allowUser, allowMachine } = flags;
  const gatewayFlag = upstreamAuth ?? upstreamHeader ?? upstreamServer ?? maxAnswer ?? allowUser ?? allowMachine;
  if (upstream === undefined && gatewayFlag !== undefined)
    throw new UsageError("the gateway's options need --upstream");
}

/** Converts the gateway flags to options. No error message includes a flag's value, which may be a misplaced secret. */
export function parseGatewayFlags(
  flags: ServerFlags,
  { api, operations }: GatewayRoutes,
  hasAccessRule: boolean,
): ForwardingOptions {
  const { allowUser, allowMachine, upstreamHeader = [] } = flags;
  if (!hasAccessRule && (allowUser ?? allowMachine) === undefined) throw new UsageError(ACCESS_RULE_MESSAGE);
  if (operations.size === 0) throw new InputError("--upstream has nothing to forward: no capability has `rest`");

  const auth = parseSecretFlags("--upstream-auth", flags.upstreamAuth).map(([name, readSecret]) => {
    const scheme = getOwnProperty(api.schemes, name);
    if (scheme === undefined) throw new UsageError(formatUnknownSchemeError(Object.keys(api.schemes ?? {})));
    if ("authorization" in scheme && scheme.authorization === "Basic")
      return [name, createBasicCredentialsReader(readSecret)] as const;
    if (!("in" in scheme) || scheme.in === "header")
      validateHeaderValue("in" in scheme ? scheme.name : "Authorization", readSecret());
    return [name, readSecret] as const;
  });
  const headers = parseSecretFlags(
    "--upstream-header",
    upstreamHeader.filter((text) => !LITERAL_HEADER.test(text)),
  );
  const literalHeaders = upstreamHeader.flatMap((text) => {
    const [, name, value = ""] = LITERAL_HEADER.exec(text) ?? [];
    return name === undefined ? [] : [[name, validateHeaderValue(name, value)] as const];
  });
  for (const [name, readSecret] of headers) validateHeaderValue(name, readSecret());

  const schemeNames = Object.keys(api.schemes ?? {});
  if (schemeNames.length > 0 && auth.length + upstreamHeader.length === 0) {
    printWarning(`the upstream gets no credential. ${formatUnknownSchemeError(schemeNames)}`);
  }

  const declaredUrls = new Set(Array.from(operations.values(), ({ rest }) => rest.baseUrl));
  const servers = (flags.upstreamServer ?? []).map((text) => {
    const [, from = "", to = ""] = /^(.+)=(https?:.*)$/.exec(text) ?? [];
    if (declaredUrls.has(from)) return [from, requireUpstreamUrl("--upstream-server", to)] as const;
    const choices = [...declaredUrls].filter((url) => url !== undefined).join(", ") || "none";
    throw new UsageError(`--upstream-server takes <declared>=<url>. Operations name these: ${toPrintable(choices)}`);
  });
  return {
    allowedUsers: allowUser,
    allowedMachines: allowMachine,
    upstream: {
      baseUrl: requireUpstreamUrl("--upstream", flags.upstream as string),
      servers: Object.fromEntries(servers),
      auth: Object.fromEntries(auth),
      headers: () => Object.fromEntries(headers.map(([name, readSecret]) => [name, readSecret()])),
      nonSecretHeaders: Object.fromEntries(literalHeaders),
      maxResponseBytes: flags.maxAnswer,
    },
  };
}

function requireUpstreamUrl(flag: string, text: string): string {
  const url = parseUrl(text);
  if (url && /^https?:$/.test(url.protocol) && url.username + url.password + url.search === "") return text;
  throw new UsageError(`${flag} must be an http or https URL without a user, a password or a query`);
}

function formatUnknownSchemeError(choices: readonly string[]): string {
  if (choices.length === 0) return "the API declares no scheme for --upstream-auth. Use --upstream-header.";
  return `--upstream-auth takes one of the API's schemes: ${toPrintable(choices.join(", "))}`;
}

function parseSecretFlags(flag: string, values: readonly string[] = []): [name: string, secret: SecretReader][] {
  return values.map((value) => {
    const [, name, source = ""] = /^([^=]+)=(.+)$/.exec(value) ?? [];
    const readSecret = createSecretReader(flag, source);
    if (name === undefined || readSecret === undefined) {
      throw new UsageError(`${flag} takes <name>=env:<variable> or <name>=file:<path>. ${SECRET_FLAG_HINT}`);
    }
    return [name, readSecret];
  });
}

function createBasicCredentialsReader(readSecret: SecretReader): () => BasicCredentials {
  return () => {
    const [username = "", ...password] = readSecret().split(":");
    return { username, password: password.join(":") };
  };
}
