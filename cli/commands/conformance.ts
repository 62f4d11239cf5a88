import { type Command, Option } from "commander";
import type { JsonProperties } from "../../conformance/probe.js";
import type { AllowedCall, WebhookEndpoint } from "../../conformance/server-under-test.js";
import { InvalidAllowedCallError, runConformanceSuite, UnreachableServerError } from "../../conformance/suite.js";
import { isSecureUrl } from "../../runtime/protocol/http.js";
import { parseUrl } from "../../runtime/protocol/url.js";
import { parseServerOrigin } from "../call/connect.js";
import { createCredentials } from "../call/credentials.js";
import { createDevCredentials } from "../call/dev-credentials.js";
import { addSignInFlags, CLIENT_FLAGS, type SignInFlags } from "../call/flags.js";
import { readInputArgument } from "../call/read-input.js";
import { createDevApprover } from "../conformance/dev-server.js";
import { formatConformanceJson, formatConformanceText } from "../conformance/format-report.js";
import { InputError, UsageError } from "../errors.js";
import {
  collectValues,
  createAllowOutsideOption,
  createDevUserOption,
  formatExamples,
  parseNonEmpty,
  parsePort,
  parsePositiveInteger,
} from "../flags.js";
import { loadApi } from "../input/load-api.js";
import { toPrintable } from "../printable.js";
import { print, printMessage, showStatus } from "../terminal.js";

interface ConformanceOptions extends SignInFlags {
  readonly use?: readonly string[];
  readonly ask?: boolean;
  readonly callback?: string;
  readonly callbackPort?: number;
  readonly earlier?: string;
  readonly allowOutside?: boolean;
  readonly format: "text" | "json";
  readonly timeout: number;
  /** True if `--dev` has no value, and so means the URL argument. */
  readonly dev?: string | true;
  readonly user: string;
  readonly signIn: boolean;
  readonly publisher?: string;
}

export function defineCommand(command: Command): void {
  command
    .argument("[url]", "any URL on the server's origin; by default that of --dev")
    .option("--use <id[=json]>", "allow calls of this capability, with their effects; may be repeated", collectValues)
    .option("--ask", "ask you to deny one step-up and to approve another")
    .option("--callback <url>", "have the server send a webhook to this URL", parseNonEmpty)
    .option("--callback-port <number>", "the loopback port that receives it; by default that of the URL", parsePort)
    .option("--earlier <source>", "an earlier release of the API, to check version numbers against", parseNonEmpty)
    .addOption(createAllowOutsideOption())
    .option("--publisher <did>", "fetch this publisher's keys, even from another host", parseNonEmpty)
    .addOption(new Option("--format <format>", "the report format").choices(["text", "json"]).default("text"))
    .option("--timeout <ms>", "the timeout of each response and each task", parsePositiveInteger, 60_000)
    .optionsGroup("Tokens, by default from a sign-in in the browser:");
  addSignInFlags(command)
    .addOption(
      new Option("--dev [url]", "get tokens and approvals from your own `bsig dev` at that URL").conflicts(
        CLIENT_FLAGS,
      ),
    )
    .addOption(createDevUserOption("conformance").implies({ dev: true }))
    .addOption(new Option("--no-sign-in", "run only the checks that need no token").conflicts(["dev", ...CLIENT_FLAGS]))
    .optionsGroup("Options:")
    .addHelpText(
      "after",
      formatExamples(
        "conformance https://billing.example.com",
        "conformance --dev http://localhost:4400 --use invoices.create",
      ),
    )
    .action(runConformance);
}

async function runConformance(url: string | undefined, options: ConformanceOptions): Promise<void> {
  const { dev, user, signIn, publisher, allowOutside } = options;
  const [origin, devOrigin = origin] = [url, dev].filter((value) => typeof value === "string").map(parseServerOrigin);
  if (origin === undefined) throw new UsageError("give the server's URL, as the argument or as --dev <url>");
  if (devOrigin !== origin) throw new UsageError(`--dev names ${devOrigin}, but the server to check is ${origin}`);
  const report = await runConformanceSuite({
    origin,
    credentials: dev ? createDevCredentials(origin, user) : signIn ? createCredentials(options) : undefined,
    otherUserCredentials: dev ? createDevCredentials(origin, `not ${user}`) : undefined,
    allowedCalls: await Promise.all((options.use ?? []).map(parseUseFlag)),
    requestDecision: options.ask ? printDecisionRequest : dev ? createDevApprover(origin) : undefined,
    callback: parseCallbackFlags(options),
    previousRelease:
      options.earlier === undefined ? undefined : (await loadApi(options.earlier, { allowOutside })).model,
    publisher,
    timeoutMs: options.timeout,
    onCheckStart: (id, index, checkCount) => showStatus(`Check ${index + 1} of ${checkCount}: ${id}`),
  }).catch((error: unknown) => {
    if (error instanceof UnreachableServerError) throw new InputError(toPrintable(error.message));
    throw error instanceof InvalidAllowedCallError ? new UsageError(toPrintable(error.message)) : error;
  });
  print(options.format === "json" ? formatConformanceJson(report) : formatConformanceText(report));
  if (report.grade !== "pass") process.exitCode = 1;
}

async function parseUseFlag(flag: string): Promise<AllowedCall> {
  const [id, json] = flag.split(/=(.*)/s) as [string, string?];
  try {
    return { id, input: json === undefined ? undefined : ((await readInputArgument(json)) as JsonProperties) };
  } catch (error) {
    throw new UsageError(`--use ${toPrintable(id)}: ${(error as Error).message}`);
  }
}

function parseCallbackFlags({ callback, callbackPort }: ConformanceOptions): WebhookEndpoint | undefined {
  if (callback === undefined) return undefined;
  const url = parseUrl(callback);
  if (url === undefined || !isSecureUrl(url))
    throw new UsageError("--callback must begin with https:// or http://localhost");
  const port = callbackPort ?? (url.protocol === "http:" ? Number(url.port || 80) : undefined);
  if (!port) throw new UsageError("--callback-port is required: the local port to which the callback is forwarded");
  return { url: url.href, port };
}

function printDecisionRequest({ id, bindingMessage, code, url }: JsonProperties, decision: string): void {
  const details = [bindingMessage, code, url].filter((detail) => detail !== undefined);
  printMessage([`Please ${decision} ${id} now, as its user:`, ...details.map(String)].map(toPrintable).join("\n  "));
}
