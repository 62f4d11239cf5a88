import { formatInlineLiteral, formatStringLiteral } from "../text/literals.js";
import { formatGeneratedModule } from "../text/module.js";

export const MCP_CLIENT_PACKAGE = "@modelcontextprotocol/client";

/** How to connect to an MCP server. An undefined `url` or `args` becomes a required option of `connect`. */
export type McpServerTarget = { readonly clientRange: string } & (
  | { readonly command: string; readonly args: readonly string[] | undefined }
  | { readonly command?: undefined; readonly url: string | undefined }
);

/** Generates connect.ts, the only module of an SDK that imports the MCP client. */
export function generateConnectModule(server: McpServerTarget): string {
  const { imports, options, hasDefaults, transport } =
    server.command === undefined ? generateHttpConnect(server.url) : generateStdioConnect(server.command, server.args);
  return formatGeneratedModule(
    [...imports, 'import { type Client, createClient } from "./client.js";'],
    [
      `export interface ConnectOptions {\n${options.map((line) => `  ${line}\n`).join("")}}`,
      `export interface Connection {
  readonly client: Client;
  /** For the server's resources and prompts. */
  readonly mcp: McpClient;
  close(): Promise<void>;
}`,
      `/** Connects to the MCP server that this SDK was generated from. */
export async function connect(options: ConnectOptions${hasDefaults ? " = {}" : ""}): Promise<Connection> {
${transport}
  const mcp = new McpClient({ name: "bsig-sdk", version: "1.0.0" }, { versionNegotiation: { mode: "auto" } });
  await mcp.connect(transport);
  return { client: createClient(mcp), mcp, close: () => mcp.close() };
}`,
    ],
  );
}

interface ConnectCode {
  readonly imports: readonly string[];
  readonly options: readonly string[];
  readonly hasDefaults: boolean;
  readonly transport: string;
}

function generateHttpConnect(url: string | undefined): ConnectCode {
  return {
    imports: [
      `import { Client as McpClient, StreamableHTTPClientTransport } from "${MCP_CLIENT_PACKAGE}";`,
      `import type { AuthProvider, OAuthClientProvider } from "${MCP_CLIENT_PACKAGE}";`,
    ],
    options: [
      `readonly url${url === undefined ? "" : "?"}: string;`,
      "readonly headers?: Record<string, string>;",
      "/** `{ token }` with a function that returns a bearer token, or an OAuth provider of the MCP client. */",
      "readonly authProvider?: AuthProvider | OAuthClientProvider;",
    ],
    hasDefaults: url !== undefined,
    transport: `  const { url${url === undefined ? "" : ` = ${formatStringLiteral(url)}`}, headers = {}, ...auth } = options;
  const transport = new StreamableHTTPClientTransport(new URL(url), { ...auth, requestInit: { headers } });`,
  };
}

function generateStdioConnect(command: string, args: readonly string[] | undefined): ConnectCode {
  return {
    imports: [
      `import { Client as McpClient } from "${MCP_CLIENT_PACKAGE}";`,
      `import { StdioClientTransport } from "${MCP_CLIENT_PACKAGE}/stdio";`,
    ],
    options: [
      "readonly command?: string;",
      `readonly args${args === undefined ? "" : "?"}: string[];`,
      "/** Added to the environment of this process. */",
      "readonly env?: Record<string, string>;",
      "readonly cwd?: string;",
    ],
    hasDefaults: args !== undefined,
    transport: `  const { process } = globalThis as unknown as { process: { env: Record<string, string> } };
  const transport = new StdioClientTransport({
    ...options,
    command: options.command ?? ${formatStringLiteral(command)},
    args: options.args${args === undefined ? "" : ` ?? ${formatInlineLiteral(args)}`},
    env: { ...process.env, ...options.env },
  });`,
  };
}
