import { join } from "node:path";
import { judgeChange } from "../../importers/bowline/classify-change.js";
import { BowlineError } from "../../runtime/protocol/error.js";
import { isSecureUrl } from "../../runtime/protocol/http.js";
import { isOutcomeUncertain } from "../../runtime/protocol/problems.js";
import { parseUrl } from "../../runtime/protocol/url.js";
import { type RemoteOptions, type RemoteTransport, remoteTransport } from "../../runtime/remote/index.js";
import { folderStorage } from "../../runtime/sign-in/node/index.js";
import { InputError, UsageError } from "../errors.js";
import { getStateDirectory } from "../paths.js";
import { toPrintable } from "../printable.js";
import { printNote } from "../terminal.js";
import { askConsent } from "./consent.js";
import { createCredentials } from "./credentials.js";
import { createDevCredentials } from "./dev-credentials.js";
import type { ConnectFlags } from "./flags.js";

/**
 * Calls `callback` with a transport whose pins are in the state directory. Converts a `BowlineError` to an
 * `InputError`.
 */
export async function withRemoteServer<Result>(
  address: string,
  flags: ConnectFlags,
  callback: (server: RemoteTransport) => Promise<Result>,
): Promise<Result> {
  const origin = parseServerOrigin(address);
  const { accept = [], publisher } = flags;
  const server = remoteTransport({
    url: address,
    identity: publisher === undefined ? undefined : { publisher },
    // The user's own `bsig dev` changes with each edit, so it is not pinned.
    ...(flags.dev
      ? { credentials: createDevCredentials(origin, flags.user as string), consent: () => true }
      : { credentials: createCredentials(flags), ...createPinOptions(origin, accept) }),
  });
  try {
    return await callback(server);
  } catch (error) {
    throw error instanceof BowlineError ? new InputError(formatCallError(error)) : error;
  }
}

function createPinOptions(
  origin: string,
  acceptedDigests: readonly string[],
): Omit<RemoteOptions, "url" | "credentials"> {
  return {
    // One directory per server, so that the user can find and delete its pin.
    storage: folderStorage(join(getStateDirectory(), "servers", encodeURIComponent(new URL(origin).host))),
    judge: judgeChange,
    consent: (change) => askConsent(origin, change, acceptedDigests),
    onFirstUse: ({ key, issuer }, digest) =>
      printNote(
        [`pinned ${origin} on first use`, `key ${key}`, `issuer ${issuer}`, `manifest ${digest}`]
          .map(toPrintable)
          .join("\n  "),
      ),
  };
}

/** Returns the origin of `address`. Throws a `UsageError` unless it is HTTPS, or HTTP on localhost. */
export function parseServerOrigin(address: string): string {
  const url = parseUrl(address);
  if (url === undefined || !/^https?:$/.test(url.protocol)) {
    throw new UsageError(`${toPrintable(address)} is not a URL that begins with https:// or http://localhost`);
  }
  if (isSecureUrl(url)) return url.origin;
  const isLoopback = url.hostname === "127.0.0.1" || url.hostname === "[::1]";
  const hint = isLoopback ? `Use http://localhost${url.port && `:${url.port}`}` : `Use https://${url.host}`;
  throw new UsageError(`plain HTTP is for localhost only. ${hint}`);
}

/** Formats a failed call. Every field may come from the server, so all of it is escaped. */
function formatCallError(error: BowlineError & { readonly idempotencyKey?: string }): string {
  const { capability, code, status, data, problem, idempotencyKey } = error;
  const { field, hint, scope } = problem.bowline;
  const isRetryable = idempotencyKey !== undefined && isOutcomeUncertain(code);
  const details = {
    field: field || undefined,
    hint,
    scope,
    data: data === undefined || code === "invalid-receipt" ? undefined : JSON.stringify(data),
    again: isRetryable ? `add --idempotency-key ${idempotencyKey}, so that it takes effect only once` : undefined,
  };
  const hasHttpStatus = code === "declared-error" || code === "http-error";
  const lines = Object.entries(details).flatMap(([name, text]) => (text === undefined ? [] : [`${name}: ${text}`]));
  const heading = `${capability}: ${problem.title} (${code}${hasHttpStatus ? ` ${status}` : ""})`;
  return [heading, ...lines].map(toPrintable).join("\n  ");
}
