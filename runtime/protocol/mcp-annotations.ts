import type { Effect } from "./terms.js";

/** Maps an operation's effect class to the `annotations` of its MCP tool. */
export function getMcpAnnotations({
  effect,
  idempotent,
}: {
  effect: Effect;
  idempotent: boolean;
}): Record<string, boolean> {
  if (effect === "read") return { readOnlyHint: true };
  return { destructiveHint: effect !== "write", idempotentHint: idempotent, openWorldHint: effect === "external" };
}

/** Hosts allow 64 characters including their prefix `mcp__<server>__`. This leaves 12 for the server's name. */
export const MAX_TOOL_NAME_LENGTH = 45;
