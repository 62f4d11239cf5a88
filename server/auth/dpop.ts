import {
  base64url,
  type CryptoKey,
  calculateJwkThumbprint,
  compactVerify,
  decodeJwt,
  decodeProtectedHeader,
  EmbeddedJWK,
  type JWK,
  type JWTPayload,
} from "jose";
import { LRUCache } from "lru-cache";
import { HEADERS } from "../../runtime/protocol/http.js";
import { parseUrl } from "../../runtime/protocol/url.js";
import { computeSha256 } from "../../runtime/remote/bytes.js";
import { throwStoreUnavailable } from "../dispatch/problem-error.js";
import type { IncomingRequest } from "../http/messages.js";
import type { RequestContext } from "../http/request-context.js";
import type { RateLimitUsage, SingleUseId } from "../service/limits.js";
import type { Service } from "../service/service.js";
import type { Store } from "../store/store.js";
import { AuthenticationError, JWT_ALGORITHMS } from "./authentication-error.js";

const COMPACT_JWS = /^[\w-]+\.[\w-]+\.[\w-]+$/;
const MAX_PROOF_LENGTH = 8192;
const MAX_JTI_LENGTH = 256;
/** The store retains a proof's id this much longer than the proof is valid, because instances' clocks differ. */
const CLOCK_SKEW_SECONDS = 60;
const NONCE_PERIOD_MS = 60_000;

/** A DPoP proof with a valid signature and valid claims. It may still be a replay. */
export interface DpopProof extends SingleUseId {
  readonly algorithm: string;
  readonly claims: JWTPayload;
}

/** The values that a proof must match. */
export interface ProofBinding {
  /** The RFC 7638 thumbprint of the proof's key. */
  readonly thumbprint: string;
  /** The `ath` claim. Undefined for a request without an access token. */
  readonly tokenHash: string | undefined;
}

interface ProofKey {
  readonly key: CryptoKey;
  readonly algorithm: string;
  readonly thumbprint: string;
}

/**
 * Verifies RFC 9449 proofs for one origin. A binding calls `verifyProof`, `assertNonce` if it requires nonces, then
 * `consumeProof`. Each throws an `AuthenticationError` if its check fails.
 */
export class DpopVerifier {
  /** Imported keys by encoded JWS header, which is the same in all proofs of a client. */
  private readonly keyCache = new LRUCache<string, ProofKey>({ max: 5000 });
  private noncePeriod: number | undefined;
  private validNonces: readonly string[] = [];

  /** `windowSeconds` is the largest accepted difference between a proof's `iat` and the server's clock. */
  constructor(
    private readonly service: Service,
    private readonly store: Store,
    private readonly origin: string,
    private readonly windowSeconds: number = 60,
  ) {}

  /** Checks the key, claims and signature of the request's `DPoP` header. */
  async verifyProof(request: IncomingRequest, expected: ProofBinding): Promise<DpopProof> {
    const jws = request.header(HEADERS.proof);
    if (jws === undefined) throw createProofError("is missing: send it in the DPoP header");
    if (jws.length > MAX_PROOF_LENGTH || !COMPACT_JWS.test(jws))
      throw createProofError("must be one JWT in one header");
    const encodedHeader = jws.slice(0, jws.indexOf("."));
    const { key, algorithm, thumbprint } =
      this.keyCache.get(encodedHeader) ?? (await this.importKey(encodedHeader, jws));
    if (thumbprint !== expected.thumbprint) throw createProofError("has another key than the token's cnf.jkt");

    const claims = decodeClaims(jws);
    const { htm, htu, ath, iat, jti } = claims;
    const url = this.origin + request.path;
    if (htm !== request.method) throw createProofError(`must have the htm ${request.method}`);
    if (htu !== url && normalizeUrl(htu) !== normalizeUrl(url)) throw createProofError(`must have the htu ${url}`);
    if (ath !== expected.tokenHash) throw createProofError("must have the hash of this access token as its ath");
    if (typeof jti !== "string" || jti === "" || jti.length > MAX_JTI_LENGTH) {
      throw createProofError(`must have a jti of 1 to ${MAX_JTI_LENGTH} characters`);
    }
    const nowSeconds = Date.now() / 1000;
    if (typeof iat !== "number" || Math.abs(nowSeconds - iat) > this.windowSeconds) {
      throw createProofError(`must have an iat within ${this.windowSeconds} seconds of ${Math.floor(nowSeconds)}`);
    }
    const isSignatureValid = request.verifySignature?.(jws, key, algorithm) ?? verifyWithWebCrypto(jws, key);
    if (!(await isSignatureValid)) throw createProofError("has an invalid signature");
    // The id includes the key, so that clients that use a counter as `jti` do not collide.
    const id = thumbprint.slice(0, 12) + JSON.stringify(jti);
    return { id, expires: (Math.floor(iat) + this.windowSeconds + CLOCK_SKEW_SECONDS) * 1000, algorithm, claims };
  }

  /** Sets the `DPoP-Nonce` response header, and checks that the proof has the current or the previous nonce. */
  async assertNonce(context: RequestContext, proof: DpopProof): Promise<void> {
    const nonces = await this.getValidNonces();
    context.responseHeaders[HEADERS.nonce] = nonces[0] as string;
    if (!nonces.includes(proof.claims.nonce as string)) {
      throw new AuthenticationError(
        "use_dpop_nonce",
        "Retry with a proof that has the nonce of the DPoP-Nonce header.",
      );
    }
  }

  /** Rejects a replayed proof, and counts a new one against the rate limit of `owner`. */
  async consumeProof(proof: DpopProof, owner: string): Promise<RateLimitUsage> {
    const usage = await this.service.countRequest(owner, proof);
    if (usage === undefined) throw createProofError("was used before. Each request needs a new one");
    return usage;
  }

  /** Returns the nonces of this minute and the previous one. All instances get the same ones from the store. */
  private async getValidNonces(): Promise<readonly string[]> {
    const currentPeriod = Math.floor(Date.now() / NONCE_PERIOD_MS);
    if (currentPeriod === this.noncePeriod) return this.validNonces;
    const nonces = [currentPeriod, currentPeriod - 1].map((period) =>
      this.store.getOrSet(`nonce ${period}`, crypto.randomUUID(), (period + 3) * NONCE_PERIOD_MS),
    );
    this.validNonces = await Promise.all(nonces).catch(throwStoreUnavailable);
    this.noncePeriod = currentPeriod;
    return this.validNonces;
  }

  /** Imports and caches the public key in the proof's header. */
  private async importKey(encodedHeader: string, jws: string): Promise<ProofKey> {
    try {
      const header = decodeProtectedHeader(jws);
      const { typ, alg: algorithm = "", crit, jwk } = header;
      if (typ !== "dpop+jwt" || !JWT_ALGORITHMS.includes(algorithm) || crit !== undefined)
        throw new Error("bad header");
      const proofKey = {
        key: await EmbeddedJWK(header),
        algorithm,
        thumbprint: await calculateJwkThumbprint(jwk as JWK),
      };
      this.keyCache.set(encodedHeader, proofKey);
      return proofKey;
    } catch {
      throw createProofError("must have the typ dpop+jwt, an asymmetric alg and a public jwk in its header");
    }
  }
}

/** Computes the `ath` claim that the proofs for `accessToken` must have. */
export async function computeAccessTokenHash(accessToken: string): Promise<string> {
  return base64url.encode(await computeSha256(accessToken));
}

function decodeClaims(jws: string): JWTPayload {
  try {
    return decodeJwt(jws);
  } catch {
    throw createProofError("is not a JWT");
  }
}

function verifyWithWebCrypto(jws: string, key: CryptoKey): Promise<boolean> {
  return compactVerify(jws, key).then(
    () => true,
    () => false,
  );
}

/** RFC 9449 compares `htu` without query and fragment, after normalizing case and default ports. */
function normalizeUrl(url: unknown): string | undefined {
  const parsed = typeof url === "string" ? parseUrl(url) : undefined;
  return parsed && parsed.origin + parsed.pathname;
}

function createProofError(reason: string): AuthenticationError {
  return new AuthenticationError("invalid_dpop_proof", `The DPoP proof ${reason}.`);
}
