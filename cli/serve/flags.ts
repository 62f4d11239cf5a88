import { type Command, InvalidArgumentError, Option } from "commander";
import { parseUrl } from "../../runtime/protocol/url.js";
import { collectValues, parseNonEmpty, parsePositiveInteger } from "../flags.js";

/** The flags that `bsig dev` and `bsig serve` share. */
export interface ServerFlags {
  readonly handlers?: string;
  readonly hooks?: string;
  readonly allowOrigin?: readonly string[];
  readonly rest?: boolean;
  readonly restBasePath?: string;
  readonly firstPartyClient?: readonly string[];
  readonly tenantClaim?: string;
  readonly mcp?: boolean;
  readonly mcpPath?: string;
  readonly mcpTools?: "eager" | "search";
  readonly requireNonce?: boolean;
  readonly rateLimit?: number;
  readonly maxBody?: number;
  readonly timeout?: number;
  readonly machineApprover?: readonly string[];
  readonly allowCallback?: readonly string[];
  readonly callbackNetwork?: readonly string[];
  readonly upstream?: string;
  readonly upstreamServer?: readonly string[];
  readonly upstreamAuth?: readonly string[];
  readonly upstreamHeader?: readonly string[];
  readonly maxAnswer?: number;
  readonly allowUser?: readonly string[];
  readonly allowMachine?: readonly string[];
}

export function createHandlersOption(): Option {
  return new Option("--handlers <directory>", "by default handlers/ in or beside the source").argParser(parseNonEmpty);
}

export function createHooksOption(): Option {
  return new Option("--hooks <file>", "a module that exports hooks, such as authorize and context").argParser(
    parseNonEmpty,
  );
}

/** Creates `--mcp-tools`. `defaultHelp` describes the command's default. */
export function createMcpToolsOption(defaultHelp: string): Option {
  const forms = "eager: a tool for each capability; search: four tools, which can also select result fields";
  return new Option("--mcp-tools <form>", `${forms}; by default ${defaultHelp}`).choices(["eager", "search"]);
}

export function addServerFlags(command: Command): Command {
  return command
    .addOption(createHandlersOption())
    .addOption(createHooksOption())
    .option("--allow-origin <origin>", "allow calls from pages of this origin; may be repeated", collectOrigins)
    .option("--tenant-claim <name>", "the claim that names the tenant; tokens without it are rejected", parseNonEmpty)
    .option("--require-nonce", "require a server nonce in each DPoP proof")
    .option("--rate-limit <number>", "requests per minute for each caller; by default 600", parsePositiveInteger)
    .option("--max-body <bytes>", "the maximum request size; by default 1048576", parsePositiveInteger)
    .option("--timeout <ms>", "the handler timeout; by default 30000", parsePositiveInteger)
    .option(
      "--machine-approver <client=sub>",
      "the user who approves this machine's calls; may be repeated",
      collectValues,
    )
    .option("--allow-callback <client=url>", "allow this client webhooks to this URL; may be repeated", collectValues)
    .option("--callback-network <range>", "private addresses that webhooks may reach; may be repeated", collectValues)
    .optionsGroup("REST:")
    .option("--rest", "serve each capability at its REST route; the default in bsig dev")
    .option("--no-rest", "serve no REST routes")
    .option("--rest-base-path <path>", "by default the path of the source's first server URL", parseNonEmpty)
    .option("--first-party-client <id>", "a client whose users skip step-up over REST; may be repeated", collectValues)
    .optionsGroup("MCP:")
    .option("--mcp", "serve MCP hosts over HTTP; the default in bsig dev")
    .option("--no-mcp", "serve no MCP endpoint")
    .option("--mcp-path <path>", "by default /mcp", parseNonEmpty)
    .addOption(createMcpToolsOption("eager for up to 30 capabilities"))
    .optionsGroup("Gateway:")
    .option("--upstream <url>", "forward REST capabilities that have no handler to this base URL", parseNonEmpty)
    .option("--allow-user <sub>", "a user who may call; may be repeated", collectValues)
    .option("--allow-machine <client id>", "a client that may call as itself; may be repeated", collectValues)
    .option(
      "--upstream-auth <scheme=source>",
      "a credential, from env:NAME or file:PATH; may be repeated",
      collectValues,
    )
    .option(
      "--upstream-header <name=source>",
      "a header, from env:NAME, file:PATH or text:VALUE; may be repeated",
      collectValues,
    )
    .option(
      "--upstream-server <declared=url>",
      "replace a server URL that operations declare; may be repeated",
      collectValues,
    )
    .option("--max-answer <bytes>", "the maximum upstream response size; by default 8388608", parsePositiveInteger);
}

function collectOrigins(value: string, previous?: readonly string[]): string[] {
  const url = parseUrl(value);
  if (url?.href === `${url?.origin}/`) return collectValues(url.origin, previous);
  throw new InvalidArgumentError("It must be an origin, such as https://app.example.com.");
}
