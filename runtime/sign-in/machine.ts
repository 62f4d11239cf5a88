import { clientCredentialsGrantRequest } from "oauth4webapi";
import type { Credentials } from "../remote/options.js";
import type { CryptoKeyPair } from "../remote/web-crypto.js";
import { discoverIssuer, generateProofKeys, type IssuerClient } from "./issuer.js";
import type { MachineSignInOptions } from "./options.js";
import { createTokenCache, toAudienceParameters } from "./token-cache.js";

/**
 * Signs in a program as itself, with the client credentials grant and `private_key_jwt`.
 * @param options - The client's id and private key.
 * @returns The `credentials` for `remoteTransport`. They reject with `sign-in-failed` if no token is issued.
 * @example
 * const credentials = machineSignIn({ clientId: "reporting", privateKey });
 */
export function machineSignIn(options: MachineSignInOptions): Credentials {
  return createTokenCache(() => {
    let keys: CryptoKeyPair | undefined;
    let issuer: IssuerClient | undefined;
    return async (requirements) => {
      keys ??= await generateProofKeys(false);
      issuer ??= await discoverIssuer(requirements.issuer, keys, options);
      const issued = await issuer.requestToken(requirements.scopes, (server, client, authentication, http) =>
        clientCredentialsGrantRequest(
          server,
          client,
          authentication,
          toAudienceParameters(requirements, options.audience),
          http,
        ),
      );
      return { token: issued.token, useUntil: issued.useUntil, keys };
    };
  }, options.now);
}
