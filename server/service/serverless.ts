import type { Contract } from "../../runtime/contract.js";
import { mayBecomeTask } from "../dispatch/capabilities.js";

const MAX_REPORTED_CAPABILITIES = 5;
const KEEP_ALIVE_INTERVAL_MS = 1000;

/** Keeps a serverless invocation running until `promise` settles, even after its client has disconnected. */
export type WaitUntil = (promise: Promise<unknown>) => void;

/** Whether this is Cloudflare's runtime, which cancels a request's timers and I/O when that request ends. */
export function isWorkerd(): boolean {
  return globalThis.navigator?.userAgent === "Cloudflare-Workers";
}

/** Throws if the runtime needs `waitUntil` and has none, or if it is serverless and `contract` needs a task worker. */
export function validateServerless({ groups }: Contract, waitUntil: WaitUntil | undefined): void {
  if (waitUntil === undefined) {
    if (!isWorkerd()) return;
    throw new Error(
      'On workerd, pass the option `waitUntil` from "cloudflare:workers", or a disconnect would interrupt an effect.',
    );
  }
  const ids = Object.entries(groups).flatMap(([group, capabilities]) =>
    Object.entries(capabilities).flatMap(([name, capability]) => (mayBecomeTask(capability) ? `${group}.${name}` : [])),
  );
  if (ids.length === 0) return;
  const omittedCount = ids.length - MAX_REPORTED_CAPABILITIES;
  const list =
    ids.slice(0, MAX_REPORTED_CAPABILITIES).join(", ") + (omittedCount > 0 ? ` and ${omittedCount} more` : "");
  throw new Error(
    `A serverless handler (option \`waitUntil\`) runs only synchronous calls, but these capabilities are async or need step-up approval: ${list}. Serve them from a long-running process.`,
  );
}

/**
 * Passes `promise` to `waitUntil`. Requests share promises, such as that of the issuer's keys, and workerd cancels a
 * request that awaits another's I/O as hung unless it has a pending timer.
 */
export function extendInvocation(promise: Promise<unknown>, waitUntil: WaitUntil): void {
  const timer = setInterval(() => {}, KEEP_ALIVE_INTERVAL_MS);
  const stopTimer = (): void => clearInterval(timer);
  waitUntil(promise.then(stopTimer, stopTimer));
}
