import {
  classifyInboundRequest,
  type JSONRPCRequest,
  SERVER_INFO_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import { isObject } from "../../runtime/validation/json.js";
import type { IncomingRequest, OutgoingResponse } from "../../server/http/messages.js";
import type { RequestContext } from "../../server/http/request-context.js";
import type { ServiceCaller } from "./service-caller.js";
import { ToolCall } from "./tool-call.js";
import type { ToolSet } from "./tool-set.js";

const STATELESS_REVISION = "2026-07-28";
const PLAIN_PARAMETERS = ["name", "arguments", "_meta"];

/**
 * Handles a valid `tools/call` that needs no progress, elicitation or task, without the SDK's per-request server and
 * transport, which take several times the CPU of the call. Returns undefined for every other message, so that the SDK
 * handles it and formats every protocol error.
 */
export async function tryDirectCall(
  toolSet: ToolSet,
  caller: ServiceCaller,
  context: RequestContext,
  message: unknown,
): Promise<OutgoingResponse | undefined> {
  const { id, method, params } = Object(message) as JSONRPCRequest;
  if (method !== "tools/call" || !isObject(params)) return undefined;
  const { name, arguments: toolArguments = {}, _meta } = params;
  if (typeof name !== "string" || !isObject(toolArguments) || Object(_meta).progressToken !== undefined)
    return undefined;
  if (!Object.keys(params).every((key) => PLAIN_PARAMETERS.includes(key))) return undefined;
  if (!toolSet.toolsByName.has(name) || toolSet.mayStartTask(name, toolArguments)) return undefined;
  const era = findValidEra(context.request, message, name);
  if (era === undefined) return undefined;

  const result = await new ToolCall(toolSet, caller, undefined, undefined, name).run(toolArguments);
  const envelope = era === "modern" && {
    resultType: "complete",
    _meta: { [SERVER_INFO_META_KEY]: toolSet.serverInfo },
  };
  return context.createJsonResponse({ result: { ...result, ...envelope }, jsonrpc: "2.0", id });
}

/** Returns the protocol era of a call of `toolName`, or undefined unless its envelope and headers are plainly valid. */
function findValidEra(request: IncomingRequest, body: unknown, toolName: string): "modern" | "legacy" | undefined {
  const accept = request.header("accept") ?? "";
  if (!accept.includes("application/json") || !accept.includes("text/event-stream")) return undefined;
  if (request.header("content-type") !== "application/json") return undefined;
  const version = request.header("mcp-protocol-version") ?? "";
  const route = classifyInboundRequest({ httpMethod: "POST", protocolVersionHeader: version, body });
  if (route.kind === "legacy")
    return route.reason === "no-claim" && SUPPORTED_PROTOCOL_VERSIONS.includes(version) ? "legacy" : undefined;
  const hasMatchingHeaders =
    version === STATELESS_REVISION &&
    request.header("mcp-method") === "tools/call" &&
    request.header("mcp-name") === toolName;
  return route.kind === "modern" && route.messageKind === "request" && hasMatchingHeaders ? "modern" : undefined;
}
