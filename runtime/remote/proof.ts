import { CompactSign, type JWK } from "jose";
import { encode } from "jose/base64url";
import { computeSha256, encodeUtf8, generateRandomHex } from "./bytes.js";
import type { BoundToken } from "./options.js";
import type { JsonWebKey } from "./web-crypto.js";

/** The public JWK and the token hash, which are the same in every proof for a token. */
const proofInputCache = new WeakMap<BoundToken, Promise<[JsonWebKey, Uint8Array]>>();

/** Creates an RFC 9449 DPoP proof for one request. `htm` is the HTTP method. */
export async function createDpopProof(
  boundToken: BoundToken,
  htm: string,
  url: string,
  now: number,
  nonce: string | undefined,
): Promise<string> {
  const { token, keys } = boundToken;
  const proofInputs =
    proofInputCache.get(boundToken) ??
    Promise.all([crypto.subtle.exportKey("jwk", keys.publicKey), computeSha256(token)]);
  proofInputCache.set(boundToken, proofInputs);
  const [{ kty, crv, x, y }, tokenHash] = await proofInputs;
  const claims = { htm, htu: url.split("?")[0], iat: Math.floor(now / 1000), jti: generateRandomHex(16), nonce };
  return new CompactSign(encodeUtf8(JSON.stringify({ ...claims, ath: encode(tokenHash) })))
    .setProtectedHeader({ typ: "dpop+jwt", alg: kty === "EC" ? "ES256" : "EdDSA", jwk: { kty, crv, x, y } as JWK })
    .sign(keys.privateKey);
}
