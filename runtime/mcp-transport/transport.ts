import {
  createClientProblem,
  createValueError,
  getCallId,
  InvalidValueError,
  translateValueErrors,
} from "../client/errors.js";
import {
  type Call,
  isTransport,
  type OperationInfo,
  type Transport,
  type TransportResponse,
} from "../client/transport.js";
import { BowlineError } from "../protocol/error.js";
import { type ClientProblem, PROBLEM_BASE } from "../protocol/messages.js";
import { createProblem } from "../protocol/problems.js";
import type { Json, JsonObject } from "../validation/json.js";
import { JsonConversionError, toJson } from "../validation/to-json.js";

/**
 * Creates a transport that calls each capability as an MCP tool.
 * @param caller - A connected MCP client.
 * @returns A transport whose `dryRun` always rejects with `dry-run-unsupported`.
 */
export function mcpTransport(caller: ToolCaller): Transport {
  return {
    call: (call, info) => callTool(caller, call, info),
    dryRun: (call) =>
      Promise.reject(new BowlineError(getCallId(call), createProblemWithoutStatus("dry-run-unsupported"))),
  };
}

/**
 * Resolves the argument of a generated `createClient`. Generated files call it by this name.
 * @param target - An MCP client or a transport.
 * @returns `target` if it is a transport, otherwise `mcpTransport(target)`.
 */
export function overMcp(target: ToolCaller | Transport): Transport {
  return "callTool" in target || !isTransport(target) ? mcpTransport(target) : target;
}

async function callTool(caller: ToolCaller, call: Call, { tool, effect }: OperationInfo): Promise<TransportResponse> {
  const id = getCallId(call);
  const { signal } = call;
  if (tool === undefined)
    throw new BowlineError(id, createProblemWithoutStatus("not-found", { hint: "The capability is not an MCP tool." }));
  const input = translateValueErrors(id, "invalid-input", () => toExactJson(call.input)) as JsonObject;
  let toolResult: ToolResult;
  try {
    signal?.throwIfAborted();
    toolResult = (await caller.callTool({ name: tool.name, arguments: input }, signal && { signal })) as ToolResult;
  } catch (cause) {
    const problem = signal?.aborted ? createClientProblem("cancelled") : classifyToolError(cause, effect !== "read");
    throw Object.assign(new BowlineError(id, problem), { cause });
  }
  if (toolResult.isError === true) {
    const texts = (toolResult.content ?? []).flatMap((block) => (block.type === "text" ? block.text : []));
    throw new BowlineError(id, { ...createToolProblem(texts.join("\n")), data: toolResult });
  }
  const result = translateValueErrors(id, "invalid-output", () => {
    if (!tool.structured) return toExactJson(toolResult);
    if (toolResult.structuredContent === undefined)
      throw new InvalidValueError("", "The tool result has no `structuredContent`.");
    return toExactJson(toolResult.structuredContent);
  });
  return { result, provenance: { server: "mcp" } };
}

/** MCP has no statuses, so none of this transport's errors has one. */
function createProblemWithoutStatus(...args: Parameters<typeof createProblem>): ClientProblem {
  const { type, title, bowline } = createProblem(...args);
  return { type, title, bowline };
}

function createToolProblem(hint: string): ClientProblem {
  return { type: `${PROBLEM_BASE}tool-error`, title: "Tool failed", bowline: { retryable: false, hint } };
}

/** Only a server error has a numeric `code`. After any other, such as a lost connection, the tool may have run. */
function classifyToolError(cause: unknown, hasEffect: boolean): ClientProblem {
  const { code, message, data } = Object(cause);
  // The guard sets `outcome` on the error that replaces an unreadable response.
  if (typeof code === "number" && data?.outcome !== "unknown") return createToolProblem(message);
  if (!hasEffect) return createClientProblem("network-error", { hint: message });
  return createProblemWithoutStatus("outcome-unknown", { hint: `The call may have taken effect: ${message}` });
}

/** Copies `value` as JSON, and rejects integers beyond 2^53, which an MCP client may have rounded. */
function toExactJson(value: unknown): Json {
  try {
    return toJson(value, { replaceLoneSurrogates: true });
  } catch (error) {
    throw error instanceof JsonConversionError ? createValueError(error.path, error.message) : error;
  }
}

/** Any object with the `callTool` method of `Client` from `@modelcontextprotocol/client`. */
export interface ToolCaller {
  callTool(
    request: { name: string; arguments: Record<string, unknown> },
    options?: { signal?: AbortSignal },
  ): Promise<unknown>;
}

/** The result of an MCP tool that declares no output schema. */
export interface ToolResult {
  content: ToolContent[];
  structuredContent?: Record<string, unknown>;
  isError?: boolean;
  [key: string]: unknown;
}

export type ToolContent =
  | { type: "text"; text: string }
  | { type: "image" | "audio"; data: string; mimeType: string }
  | { type: "resource_link"; uri: string; name: string; description?: string; mimeType?: string }
  | { type: "resource"; resource: { uri: string; mimeType?: string; text?: string; blob?: string } };
