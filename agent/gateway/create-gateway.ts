import { buildContract } from "../../codegen/contract.js";
import { buildDocumentGateway } from "../../codegen/rest/gateway-routes.js";
import { checkProgram } from "../../compiler/check-program.js";
import { buildRestBindingDocument } from "../../compiler/emit/openapi/rest-binding-document.js";
import type { Model } from "../../compiler/model.js";
import { toRestBindingModel } from "../../compiler/rest-binding.js";
import { findBreakingChanges } from "../../importers/bowline/breaking-changes.js";
import { type ImportOptions, importDocument } from "../../importers/import-document.js";
import { createGatewayHandler, type GatewayOptions } from "../../server/gateway/gateway.js";
import type { HttpHandler } from "../../server/http/handler.js";
import { createMcpBinding, type McpBindingOptions } from "../binding/binding.js";

/** The options of `createGateway`: those of any HTTP server, the upstream, and who may call. */
export interface CreateGatewayOptions extends Omit<GatewayOptions, "mcp">, Pick<ImportOptions, "url" | "read"> {
  /** Also serves MCP hosts, by default at `/mcp`. Default: off. */
  readonly mcp?: boolean | Omit<McpBindingOptions, "model"> | undefined;
  /** Handlers by group and name, which are called instead of the upstream. */
  readonly handlers?: object | undefined;
}

/**
 * Creates a server that forwards the operations of an OpenAPI document to the existing API. No effect in a document is
 * reviewed, so every operation that is not a read needs the user's approval.
 * @param document - The text of an OpenAPI 3 or Swagger 2 document, in JSON or YAML.
 * @param options - The upstream and its credentials, the allowed callers, and the options of `createHttpHandler`.
 * @returns A handler for `listen`, `nodeListener` or any server that takes a `fetch` function.
 * @throws If the document is invalid or has no operation to forward, or if no option restricts who may call.
 * @example
 * const handler = await createGateway(await readFile("openapi.yaml", "utf8"), {
 *   ...(await openState()),
 *   base: "https://notes.example.com/bowline/v1",
 *   issuer: "https://auth.example.com",
 *   upstream: { baseUrl: "https://notes.internal/v1", auth: { token: process.env.NOTES_TOKEN } },
 *   allowedUsers: ["ada"],
 *   mcp: true,
 * });
 */
export async function createGateway(document: string, options: CreateGatewayOptions): Promise<HttpHandler> {
  const { model, routes } = buildDocumentGateway(await importModel(document, options));
  if (routes.operations.size === 0) throw new Error("The document has no REST operation to forward.");
  const { handlers = {}, mcp, rest } = options;
  const getOpenApi = (): object => buildRestBindingDocument(toRestBindingModel(model));
  return createGatewayHandler(buildContract(model, true), routes, handlers, {
    findBreakingChanges,
    ...options,
    mcp: mcp ? createMcpBinding({ ...Object(mcp), model }) : undefined,
    rest: rest && { getOpenApi, ...Object(rest) },
  });
}

async function importModel(document: string, { url, read }: CreateGatewayOptions): Promise<Model> {
  if (typeof document !== "string") throw new TypeError(`\`document\` must be a string, got ${typeof document}.`);
  const { files } = await importDocument(document, { ...(url && { url }), ...(read && { read }) });
  const { model, diagnostics } = checkProgram(files.map((file) => ({ ...file, text: "", errors: [], aborted: false })));
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length === 0) return model;
  const lines = errors.map(({ path, message }) => `\n  ${path}: ${message}`);
  throw new Error(`The document does not give valid BSig:${lines.join("")}`);
}
