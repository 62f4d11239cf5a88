import { McpToolBuilder, selectToolForm } from "../../../compiler/emit/mcp-tools.js";
import type { Capability } from "../../../compiler/model.js";
import { type JsonObject, stringifyJson } from "../../../compiler/schema/json.js";
import { InvalidValueError } from "../../../runtime/client/errors.js";
import { isAsciiIdentifier } from "../../text/identifiers.js";
import { formatDataLiteral, formatStringLiteral, LINE_WIDTH, RawCode } from "../../text/literals.js";
import type { ClientOperation, EmitterContext } from "../emitter.js";
import { BASIC_VARIABLES, getDeclaredBaseUrl, isAbsoluteUrl, selectCredentials, URL_VARIABLE } from "./connection.js";
import { formatCurlCall } from "./curl.js";
import { EXAMPLE_FILE_NAME, toClientValue } from "./example-values.js";
import type { DocsOptions } from "./options.js";
import type { CodeSample } from "./text.js";

/** The columns that fit in the panel of an example. */
const SAMPLE_WIDTH = 56;

/** Formats the example calls of one API. */
export class CallFormatter {
  private readonly toolNames = new Map<string, string>();
  private readonly isEager: boolean;

  constructor(
    private readonly context: EmitterContext,
    private readonly options: DocsOptions,
  ) {
    const { model } = context;
    this.isEager = ((options.mcp || undefined)?.tools ?? selectToolForm(model)) === "eager";
    for (const [name, { id }] of new McpToolBuilder(model).capabilities) this.toolNames.set(id, name);
  }

  /** Returns the call in each language that can make it. */
  async formatCalls(operation: ClientOperation, input: JsonObject): Promise<CodeSample[]> {
    const { context, options } = this;
    const samples: CodeSample[] = [];
    try {
      if (operation.rest !== undefined)
        samples.push({ label: "curl", code: await formatCurlCall(operation, input, context.restApi, options.baseUrl) });
      samples.push({ label: "TypeScript", code: this.formatTypeScriptCall(operation, input) });
    } catch (error) {
      if (!(error instanceof InvalidValueError)) throw error;
      context.addNote(`the docs of ${operation.id} have no curl or TypeScript call: ${error.message}`);
    }
    if (options.mcp !== false) {
      const request = {
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: this.buildToolCall(operation.capability, input),
      };
      samples.push({ label: "MCP", code: stringifyJson(request, 2) });
    }
    return samples;
  }

  private buildToolCall({ id, name, effect, mcp, rest }: Capability, input: JsonObject): JsonObject {
    if (mcp !== undefined && rest === undefined) return { name: mcp.name ?? name, arguments: input };
    if (this.isEager) return { name: this.toolNames.get(id) as string, arguments: input };
    return { name: effect === "read" ? "read" : "call", arguments: { id, input } };
  }

  private formatTypeScriptCall(operation: ClientOperation, input: JsonObject): string {
    const { group, capability, protocol, event, result } = operation;
    let hasFile = false;
    const value = toClientValue(input, [operation.input.node], (scalar, original) => {
      if (typeof scalar === "bigint") return new RawCode(`${scalar}n`);
      if (protocol === "mcp") return original;
      hasFile = true;
      return new RawCode(`await openAsBlob("${EXAMPLE_FILE_NAME}")`);
    });
    const method = `await client${formatAccessor(group.name)}${formatAccessor(capability.name)}`;
    const isStream = capability.isStream || event !== undefined;
    const prefix = isStream ? "const stream = " : result === undefined ? "" : "const result = ";
    const { names, setup } = this.formatClientSetup(operation);
    return [
      ...(hasFile ? ['import { openAsBlob } from "node:fs";'] : []),
      `import { ${names} } from ${formatStringLiteral(this.options.sdkImport ?? "./sdk/index.js")};\n`,
      `${setup}\n`,
      formatCall(prefix + method, value),
      ...(isStream ? ["for await (const item of stream) console.log(item);"] : []),
    ].join("\n");
  }

  private formatClientSetup({ protocol, rest }: ClientOperation): { names: string; setup: string } {
    const { context, options } = this;
    const formatSetup = (clientOptions: object): string => formatCall("const client = createClient", clientOptions);
    const readVariable = (name: string): RawCode => new RawCode(`process.env.${name}!`);
    if (rest === undefined) {
      if (protocol === "mcp" || context.pins?.server === undefined) {
        const target = protocol === "mcp" ? "mcpClient" : "transport";
        return { names: "createClient", setup: `const client = createClient(${target});` };
      }
      const credentials = `machineSignIn({
    clientId: process.env.CLIENT_ID!,
    privateKey: JSON.parse(process.env.CLIENT_JWK!),
  })`;
      return { names: "createClient, machineSignIn", setup: formatSetup({ credentials: new RawCode(credentials) }) };
    }
    const api = context.restApi;
    const declaredUrl = getDeclaredBaseUrl(api);
    const variableUrl = new RawCode(
      `process.env.${URL_VARIABLE}!${declaredUrl && ` + ${formatStringLiteral(declaredUrl)}`}`,
    );
    const basic = {
      username: readVariable(BASIC_VARIABLES.username),
      password: readVariable(BASIC_VARIABLES.password),
    };
    const auth = selectCredentials(rest, api).map(({ name, variable }) => [
      name,
      variable ? readVariable(variable) : basic,
    ]);
    const setup = formatSetup({
      baseUrl: options.baseUrl ?? (isAbsoluteUrl(declaredUrl) ? undefined : variableUrl),
      auth: auth.length > 0 ? Object.fromEntries(auth) : undefined,
    });
    return { names: "createClient", setup };
  }
}

function formatAccessor(name: string): string {
  return isAsciiIdentifier(name) ? `.${name}` : `[${formatStringLiteral(name)}]`;
}

function formatCall(callee: string, argument: unknown): string {
  return `${callee}(${formatDataLiteral(argument, "", LINE_WIDTH - SAMPLE_WIDTH + callee.length)});`;
}
