import type { CredentialScheme } from "../../runtime/client/rest-table.js";
import { escapeCommentText, formatDocComment } from "../text/comments.js";
import { formatDataLiteral, formatTypeKey, INDENT } from "../text/literals.js";
import { formatInterface } from "../text/module.js";
import { getCallProtocol } from "../types/view-table.js";
import type { ClientModuleContext } from "./operation.js";

/** The code with which the generated `create...Client` functions obtain their transport. */
export interface TransportSetup {
  readonly parameter: string;
  /** An expression for the transport. */
  readonly transport: string;
  /** Ends the sentence "A client for every group, ...". */
  readonly summary: string;
  /** An expression for the connection of functions.ts, which links less of the runtime than a REST transport. */
  readonly connection: string;
  /** The declarations that those expressions refer to. */
  readonly constants: readonly string[];
  /** The names of the types that `declareOptions` declares. */
  readonly optionTypes: readonly string[];
  declareOptions(): string[];
}

export function generateTransportSetup(context: ClientModuleContext): TransportSetup {
  context.imported.add("Transport");
  if (context.pins?.server !== undefined) return generateRemoteSetup(context, context.pins.server);
  const wires = new Set(context.model.groups.flatMap(({ capabilities }) => capabilities.map(getCallProtocol)));
  if (wires.has("rest")) return generateRestSetup(context);
  const hasTools = wires.has("mcp");
  if (hasTools) context.imported.add("ToolCaller");
  const transport = hasTools ? "runtime.overMcp(target)" : "transport";
  return {
    parameter: hasTools ? "target: ToolCaller | Transport" : "transport: Transport",
    transport,
    connection: transport,
    summary: hasTools ? "which calls through an MCP client or any transport" : "over any transport",
    constants: [],
    optionTypes: [],
    declareOptions: () => [],
  };
}

function generateRemoteSetup({ imported }: ClientModuleContext, server: object): TransportSetup {
  const transport = "runtime.overRemote(server, options)";
  return {
    parameter: "options: ClientOptions | Transport",
    transport,
    connection: transport,
    summary: "over HTTP or any transport",
    constants: [`const server = ${formatDataLiteral(server, "", 15)};`],
    optionTypes: ["ClientOptions"],
    declareOptions() {
      imported.add("RemoteOptions");
      const comment = formatDocComment(
        INDENT,
        "Another server with the same descriptors, which is pinned when it is first met.",
      );
      const url = `${comment}${INDENT}readonly url?: string | undefined;\n`;
      return [formatInterface('ClientOptions extends Omit<RemoteOptions, "url">', [url])];
    },
  };
}

function generateRestSetup(context: ClientModuleContext): TransportSetup {
  const { api, imported } = context;
  imported.add("RestApi");
  const hasBaseUrl = /^(https?:\/\/|\{)/i.test(api.baseUrl ?? "");
  return {
    parameter: `options: ClientOptions | Transport${hasBaseUrl ? " = {}" : ""}`,
    transport: "runtime.overRest(api, options)",
    connection: "runtime.createRestConnection(api, options)",
    summary: "over HTTP or any transport",
    constants: [`const api: RestApi = ${formatDataLiteral(api, "", 21)};`],
    optionTypes: ["Auth", "ClientOptions"],
    declareOptions: () => declareRestOptions(context, hasBaseUrl),
  };
}

function declareRestOptions({ model, api, imported }: ClientModuleContext, hasBaseUrl: boolean): string[] {
  imported.add("RestOptions");
  const credentials = Object.entries(api.schemes ?? {}).map(([name, scheme]) => {
    const isBasic = "authorization" in scheme && scheme.authorization === "Basic";
    imported.add("Provided").add(isBasic ? "BasicCredentials" : "Provided");
    const { description } = model.server?.rest.schemes[name] ?? {};
    const comment = formatDocComment(
      INDENT,
      escapeCommentText(
        typeof description === "string" && description ? description : describeCredentialScheme(scheme),
      ),
    );
    return `${comment}${INDENT}${formatTypeKey(name)}?: Provided<${isBasic ? "BasicCredentials" : "string"}>;\n`;
  });
  const baseUrlComment = /^\/./.test(api.baseUrl ?? "")
    ? `An absolute URL. It replaces the API's relative URL \`${api.baseUrl}\`, so include that path.`
    : "The API names no absolute URL of its own.";
  const baseUrl = `${formatDocComment(INDENT, escapeCommentText(baseUrlComment))}${INDENT}readonly baseUrl: string;\n`;
  return [
    `/** The credentials, by the name of their scheme. */\n${formatInterface("Auth", credentials.length > 0 ? credentials : [`${INDENT}[scheme: string]: never;\n`])}`,
    hasBaseUrl
      ? "export type ClientOptions = RestOptions<Auth>;"
      : formatInterface("ClientOptions extends RestOptions<Auth>", [baseUrl]),
  ];
}

function describeCredentialScheme(scheme: CredentialScheme): string {
  if ("authorization" in scheme) return `Sent as \`Authorization: ${scheme.authorization} ...\`.`;
  return `Sent in the ${scheme.in} as \`${scheme.name}\`.`;
}
