import { type Command, InvalidArgumentError, Option } from "commander";
import { UsageError } from "../errors.js";
import { collectValues, parseNonEmpty, parsePort } from "../flags.js";
import type { McpSignInFlags } from "./sign-in.js";

/** How to authenticate to a server at a URL. */
export interface McpFlags extends McpSignInFlags {
  /** The environment variable that contains a bearer token. */
  readonly tokenEnv?: string | undefined;
}

/** Without `--`, the options of the server's command are parsed as options of bsig. */
const SEPARATOR_HINT = "The server's command goes after --. Add --help to see the usage.";

/** Adds the argument of a command that starts an MCP server. */
export function addServerCommandArgument(command: Command): Command {
  return command
    .usage("[options] -- <command...>")
    .showHelpAfterError(SEPARATOR_HINT)
    .argument("<command...>", "the command that starts the server", collectCommandArguments);
}

/** Adds the argument of a command that starts an MCP server or connects to its URL, and the flags for a URL. */
export function addServerArgument(command: Command): Command {
  command
    .usage("[options] -- <command...> | <url>")
    .showHelpAfterError(SEPARATOR_HINT)
    .argument("<server...>", "the command that starts the server, or its URL", collectCommandArguments)
    .optionsGroup("For a server at a URL:")
    .option("--token-env <variable>", "the variable with a bearer token, instead of a sign-in", parseNonEmpty);
  return addMcpSignInFlags(command).optionsGroup("Options:");
}

export function addMcpSignInFlags(command: Command): Command {
  return command
    .option("--client-id <id>", "a registered client id, or the URL of a client metadata document", parseNonEmpty)
    .addOption(createRedirectPortOption())
    .option("--no-open", "print the sign-in URL without opening a browser");
}

export function createRedirectPortOption(): Option {
  const description = "the port of the redirect URI of an MCP sign-in, http://127.0.0.1:<port>/callback";
  return new Option("--redirect-port <number>", description).argParser(parsePort);
}

/** Throws if a flag that only a server at a URL takes is set. */
export function assertNoUrlFlags({ tokenEnv, clientId, redirectPort }: McpFlags): void {
  const flags = { "--token-env": tokenEnv, "--client-id": clientId, "--redirect-port": redirectPort };
  for (const [name, value] of Object.entries(flags))
    if (value !== undefined) throw new UsageError(`${name} is for a server at a URL`);
}

/** Adds the argument and the flags that `mcp wrap` and `mcp review` share. */
export function addWrappedServerFlags(command: Command): Command {
  return addServerArgument(command)
    .option("--name <name>", "the name of its sidecar manifest; by default derived from the command", parseServerName)
    .option("--sidecar <file>", "store the manifest here, not in the state directory", parseNonEmpty)
    .option("--signer <thumbprint>", "also trust a manifest that this key has signed", parseSigner);
}

/** The program name must not be empty, but its arguments may be. */
function collectCommandArguments(value: string, previous?: readonly string[]): string[] {
  return collectValues(previous === undefined ? parseNonEmpty(value) : value, previous);
}

/** Accepts only names that are safe as file names, also on a case-insensitive file system. */
export function parseServerName(value: string): string {
  if (/^[a-z\d][a-z\d._-]{0,63}$/.test(value)) return value;
  throw new InvalidArgumentError("It must be up to 64 lower-case letters, digits, dots, dashes and underscores.");
}

export function parseSigner(value: string): string {
  if (/^jkt:[\w-]{43}$/.test(value)) return value;
  throw new InvalidArgumentError("It must be jkt: and 43 characters, as `bsig mcp sign` prints it.");
}
