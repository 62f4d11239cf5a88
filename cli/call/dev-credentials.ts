import { calculateJwkThumbprint } from "jose";
import type { Credentials } from "../../runtime/remote/options.js";
import { generateProofKeys } from "../../runtime/sign-in/issuer.js";
import { createTokenCache } from "../../runtime/sign-in/token-cache.js";
import { type MintedToken, sendControlCommand } from "../dev-control.js";
import { UsageError } from "../errors.js";

/** How long a token is cached. It is well below the lifetime of the development issuer's tokens. */
const REUSE_MS = 5 * 60_000;

/** Returns credentials for `user`, minted by the `bsig dev` at `origin`. */
export function createDevCredentials(origin: string, user: string): Credentials {
  if (new URL(origin).hostname !== "localhost") throw new UsageError("--dev is for a `bsig dev` on localhost");
  return createTokenCache(() => {
    const created = generateProofKeys(false);
    return async ({ scopes }) => {
      const keys = await created;
      const jkt = await calculateJwkThumbprint(keys.publicKey);
      const { token } = await sendControlCommand<MintedToken>(origin, "token", { jkt, user, scope: scopes.join(" ") });
      return { token, keys, useUntil: Date.now() + REUSE_MS };
    };
  });
}
