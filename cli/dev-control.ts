import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { jwtVerify, SignJWT } from "jose";
import { isLoopbackUrl } from "../server/http/loopback.js";
import { readRequestBody } from "../server/node/body.js";
import { InputError, runFileOperation, UsageError } from "./errors.js";
import { applyChanges } from "./output/apply-changes.js";
import { getStateDirectory } from "./paths.js";
import { toPrintable } from "./printable.js";

// Control commands from the CLI to a running `bsig dev`. Each is a short-lived JWT signed with the server's secret, so
// the secret is never sent, not even to another program that has since bound the port.

export const CONTROL_PATH = "/dev/";
const ALGORITHM = "HS256";
const MAX_COMMAND_BYTES = 1024 * 1024;
const TIMEOUT_MS = 30_000;

export interface MintedToken {
  readonly token: string;
  /**
   * Scopes that no capability requires. The token has them anyway, since a test may need a token that grants nothing.
   */
  readonly unknownScopes: readonly string[];
}

export interface ControlChannel {
  /**
   * Returns the command's claims, or undefined unless it is signed with the secret and its audience is the request's
   * URL.
   */
  read(request: IncomingMessage): Promise<Record<string, unknown> | undefined>;
  close(): void;
}

/** Generates the server's secret, and stores it in an owner-only file until `close`. */
export function openControlChannel(origin: string): ControlChannel {
  const secret = randomBytes(32);
  const path = getSecretPath(origin);
  applyChanges([{ path, content: secret, mode: 0o600 }]);
  return {
    async read(request: IncomingMessage): Promise<Record<string, unknown> | undefined> {
      try {
        const command = (await readRequestBody(request, MAX_COMMAND_BYTES)) ?? "";
        return (await jwtVerify(command, secret, { algorithms: [ALGORITHM], audience: origin + request.url })).payload;
      } catch {
        return undefined;
      }
    },
    close: () => rmSync(path, { force: true }),
  };
}

/** Sends the command `name` to this user's `bsig dev` at `url`, and returns its result. */
export async function sendControlCommand<Result>(url: string, name: string, claims: object): Promise<Result> {
  if (!isLoopbackUrl(url)) throw new UsageError("--dev takes the URL of `bsig dev`, such as http://localhost:4400");
  const { origin } = new URL(`http://localhost:${new URL(url).port}`);
  const path = getSecretPath(origin);
  const notRunningError = new InputError(`no \`bsig dev\` of yours runs at ${origin}`);
  if (!existsSync(path)) throw notRunningError;

  const target = origin + CONTROL_PATH + name;
  const body = await new SignJWT({ ...claims })
    .setProtectedHeader({ alg: ALGORITHM })
    .setAudience(target)
    .setExpirationTime("1 minute")
    .sign(runFileOperation("read", path, () => readFileSync(path)));
  const init = { method: "POST", body, redirect: "error", signal: AbortSignal.timeout(TIMEOUT_MS) } as const;
  const response = await fetch(target, init).catch(() => undefined);
  const result = await response?.json().catch(() => undefined);
  if (response?.status === 422) throw new UsageError(toPrintable(String(result?.bowline?.hint)));
  if (!response?.ok || result?.command !== name) throw notRunningError;
  return result;
}

function getSecretPath(origin: string): string {
  return join(ensureDevDirectory(), `port-${new URL(origin).port || 80}.secret`);
}

/** Returns the state directory of `bsig dev`, after creating it with owner-only permissions. */
export function ensureDevDirectory(): string {
  const directory = join(getStateDirectory(), "dev");
  runFileOperation("write", directory, () => {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    chmodSync(directory, 0o700);
  });
  return directory;
}
