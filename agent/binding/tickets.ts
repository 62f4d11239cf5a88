import { KEY_RETENTION_MS } from "../../server/dispatch/idempotency.js";
import type { Store } from "../../server/store/store.js";
import { computeJsonDigest } from "../mcp/digests.js";

// A ticket is a task's id, with a suffix if its call had a `select`. Calls that join one task may select differently.

const SELECTION_SUFFIX = /_s[\da-f]{8}$/;
const VALUE_NAME_PREFIX = "mcp-select:";

/** Returns the ticket of a task, and stores `select` under it until after the task's deadline `expiresAt`. */
export async function createTicket(
  store: Store,
  taskId: string,
  expiresAt: string,
  select: readonly string[] = [],
): Promise<string> {
  if (select.length === 0) return taskId;
  const ticket = `${taskId}_s${computeJsonDigest(select).slice(-8)}`;
  await store.getOrSet(VALUE_NAME_PREFIX + ticket, JSON.stringify(select), Date.parse(expiresAt) + KEY_RETENTION_MS);
  return ticket;
}

export function getTaskId(ticket: string): string {
  return ticket.replace(SELECTION_SUFFIX, "");
}

/** Returns the `select` of a ticket, or an empty list if it has none or that has expired. */
export async function loadSelection(store: Store, ticket: string): Promise<readonly string[]> {
  if (!SELECTION_SUFFIX.test(ticket)) return [];
  return JSON.parse(await store.getOrSet(VALUE_NAME_PREFIX + ticket, "[]", store.getTime()));
}
