export function isTransientStatus(status: number): boolean {
  return /408|429|50[0234]/.test(`${status}`);
}

/** Returns milliseconds from `Retry-After`, or else exponential backoff with jitter. `attempt` starts at 0. */
export function getRetryDelay(attempt: number, response: Response | undefined): number {
  const initialDelayMs = 250;
  const maxDelayMs = 8000;
  const header = response?.headers.get("retry-after") || undefined;
  const seconds = Number(header);
  const retryAfterMs = Math.max(seconds >= 0 ? seconds * 1000 : Date.parse(header as string) - Date.now(), 0);
  // It is NaN if the header is missing or invalid.
  return retryAfterMs >= 0
    ? retryAfterMs
    : Math.min(initialDelayMs * 2 ** attempt, maxDelayMs) * (1 - Math.random() / 4);
}
