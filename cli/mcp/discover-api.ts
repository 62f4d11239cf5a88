import { MCP_CLIENT_PACKAGE, type McpServerTarget } from "../../codegen/sdk/mcp-connect.js";
import type { Model } from "../../compiler/model.js";
import manifest from "../../package.json" with { type: "json" };
import { hasHttpScheme } from "../input/read-document.js";
import { printNote } from "../terminal.js";
import { connectMcp, listTools } from "./connect.js";
import type { McpFlags } from "./flags.js";
import { createToolsModel } from "./tools-model.js";

/** The launchers, with the fixed arguments that may precede their script or package. */
const LAUNCHER =
  /^(?:(?:npx|bunx)(?: -y| --yes)?|(?:pnpm|yarn) dlx|uvx|(?:uv|pipx|deno) run|bun(?: run)?|node|tsx|python[\d.]*(?: -m)?)$/;
/** The conventional endpoint paths. Hosted servers put access keys in other paths. */
const ENDPOINT_PATH = /^(?:\/api)?(?:\/v\d)?(?:\/mcp)?\/?$/;

/**
 * Imports the tools of a running MCP server, with its connection settings for an SDK. Generated code is committed, and
 * any argument may be a secret, so the settings identify only the program and its script or package, or the endpoint.
 */
export async function discoverMcpApi(
  server: readonly string[],
  flags: McpFlags,
): Promise<{ model: Model; mcp: McpServerTarget }> {
  const client = await connectMcp(server, flags);
  const { tools } = await listTools(client).finally(() => client.close());
  const model = createToolsModel(tools);
  const [commandOrUrl = "", ...args] = server;
  const clientRange = manifest.devDependencies[MCP_CLIENT_PACKAGE];
  if (hasHttpScheme(commandOrUrl)) {
    const { pathname, search, hash } = new URL(commandOrUrl);
    const url = ENDPOINT_PATH.test(pathname + search + hash) ? commandOrUrl : undefined;
    if (url === undefined) printNote("the URL's path or query may hold a secret, so `connect` must be given `url`");
    return { model, mcp: { clientRange, url } };
  }
  const hasServerArguments = args.length > 0 && !isLauncherWithTarget(commandOrUrl, args);
  if (hasServerArguments) printNote("the arguments may hold a secret, so `connect` must be given `args`");
  return { model, mcp: { clientRange, command: commandOrUrl, args: hasServerArguments ? undefined : args } };
}

/** Whether `args` only name the script or package that `program` runs. A URL may contain credentials. */
function isLauncherWithTarget(program: string, args: readonly string[]): boolean {
  const programName = program.replace(/^.*[\\/]|\.(?:exe|cmd)$/gi, "");
  return LAUNCHER.test([programName, ...args.slice(0, -1)].join(" ")) && !/^-|:\/\//.test(args.at(-1) ?? "");
}
