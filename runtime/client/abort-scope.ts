import { createClientError } from "./errors.js";
import { MAX_TIMER_MS } from "./timers.js";

/** Combines the caller's `AbortSignal` with a timeout. */
export interface AbortScope {
  /** Aborts with a `BowlineError` as its reason. */
  readonly signal: AbortSignal;
  /** Runs `work`, and rejects as soon as the scope aborts, even if `work` ignores the signal. */
  race<T>(work: () => Promise<T>): Promise<T>;
  /** Like `race`, but reports a failure of `work` as `network-error`. */
  raceNetwork<T>(work: () => Promise<T>): Promise<T>;
  sleep(milliseconds: number): Promise<void>;
  /** Cancels the timeout and, unless `isStreaming`, stops listening to the caller's signal. */
  dispose(isStreaming?: unknown): void;
}

export function createAbortScope(capability: string, callerSignal?: AbortSignal, timeoutMs?: number): AbortScope {
  const controller = new AbortController();
  const { signal } = controller;
  const cancel = (): void =>
    controller.abort(createClientError(capability, "cancelled", {}, { cause: callerSignal?.reason }));
  const expire = (): void =>
    controller.abort(createClientError(capability, "timeout", { hint: `The call took over ${timeoutMs} ms.` }));
  const timer = (timeoutMs as number) <= MAX_TIMER_MS ? setTimeout(expire, timeoutMs) : undefined;
  if (callerSignal?.aborted) cancel();
  else callerSignal?.addEventListener("abort", cancel);

  const race = <T>(work: () => Promise<T>): Promise<T> =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const onAbort = (): void => reject(signal.reason);
      signal.addEventListener("abort", onAbort);
      work()
        .finally(() => signal.removeEventListener("abort", onAbort))
        .then(resolve, reject);
    });
  return {
    signal,
    race,
    raceNetwork: (work) =>
      race(work).catch((cause) => {
        signal.throwIfAborted();
        throw createClientError(
          capability,
          "network-error",
          { hint: cause?.cause?.message || cause?.message },
          { cause },
        );
      }),
    sleep(milliseconds) {
      let sleepTimer: ReturnType<typeof setTimeout> | undefined;
      const startTimer = (): Promise<void> =>
        new Promise((resolve) => {
          sleepTimer = setTimeout(resolve, milliseconds);
        });
      return race(startTimer).finally(() => clearTimeout(sleepTimer));
    },
    dispose(isStreaming) {
      clearTimeout(timer);
      if (!isStreaming) callerSignal?.removeEventListener("abort", cancel);
    },
  };
}
