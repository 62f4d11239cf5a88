import { type CryptoKey, createLocalJWKSet, errors, type JSONWebKeySet, type JWSHeaderParameters } from "jose";
import { getIssuerMetadataUrl, isSecureUrl } from "../../runtime/protocol/http.js";
import { createProblem } from "../../runtime/protocol/problems.js";
import { canParseUrl } from "../../runtime/protocol/url.js";
import { isObject, type JsonObject } from "../../runtime/validation/json.js";
import { ProblemError } from "../dispatch/problem-error.js";
import { readLimitedStream } from "../streams.js";

const TIMEOUT_MS = 5000;
const MAX_BYTES = 256 * 1024;
const MIN_FETCH_INTERVAL_MS = 5000;
const REFRESH_AFTER_MS = 5 * 60_000;
/** How long cached keys remain in use while the issuer is unreachable. */
const MAX_AGE_MS = 60 * 60_000;

/** A cache of the issuer's public keys. Whatever tokens callers send, it fetches them at most once in five seconds. */
export class IssuerKeys {
  private keySet: ReturnType<typeof createLocalJWKSet> | undefined;
  private fetchedAt = -Infinity;
  private attemptedAt = -Infinity;
  private lastAttempt: Promise<boolean> = Promise.resolve(false);

  constructor(
    private readonly issuer: string,
    private readonly fetchFunction: typeof fetch,
    private readonly reportError: (error: unknown) => void,
  ) {}

  /** Returns the key for a JWS header, and refetches the set if that is stale or lacks the key. */
  readonly getKey = async (header: JWSHeaderParameters): Promise<CryptoKey> => {
    if (Date.now() - this.fetchedAt > REFRESH_AFTER_MS) await this.refresh();
    if (this.keySet === undefined || Date.now() - this.fetchedAt > MAX_AGE_MS) throw createIssuerUnavailableError();
    try {
      return await this.keySet(header);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      if (!(await this.refresh())) throw createIssuerUnavailableError();
      return this.keySet(header);
    }
  };

  /** Reloads the keys, unless that was tried recently. Resolves with whether the last attempt succeeded. */
  private refresh(): Promise<boolean> {
    if (Math.abs(Date.now() - this.attemptedAt) < MIN_FETCH_INTERVAL_MS) return this.lastAttempt;
    this.attemptedAt = Date.now();
    this.lastAttempt = this.load().then(
      () => true,
      (cause: Error) => {
        this.reportError(
          new Error(`The keys of the issuer ${this.issuer} cannot be fetched: ${cause.message}`, { cause }),
        );
        return false;
      },
    );
    return this.lastAttempt;
  }

  /** Fetches the issuer's metadata and keys now. Rejects with the reason if that fails. */
  async load(): Promise<void> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const { issuer, jwks_uri: url } = await this.fetchJson(getIssuerMetadataUrl(this.issuer), signal).catch(() =>
      this.fetchJson(`${this.issuer.replace(/\/+$/, "")}/.well-known/openid-configuration`, signal),
    );
    if (issuer !== this.issuer) throw new Error(`its metadata names the issuer ${JSON.stringify(issuer)}`);
    const isSecure = typeof url === "string" && canParseUrl(url) && isSecureUrl(new URL(url));
    if (!isSecure || (this.issuer.startsWith("https:") && !url.startsWith("https:"))) {
      throw new Error("its metadata has no HTTPS jwks_uri");
    }
    this.keySet = createLocalJWKSet((await this.fetchJson(url, signal)) as unknown as JSONWebKeySet);
    this.fetchedAt = Date.now();
  }

  private async fetchJson(url: string, signal: AbortSignal): Promise<JsonObject> {
    const { fetchFunction } = this;
    const { status, body } = await fetchFunction(url, {
      signal,
      redirect: "manual",
      headers: { accept: "application/json" },
    });
    const bytes = status === 200 ? await readLimitedStream(body, MAX_BYTES) : undefined;
    if (bytes === undefined) {
      await body?.cancel();
      throw new Error(status === 200 ? `${url} is over ${MAX_BYTES} bytes` : `${url} responded with status ${status}`);
    }
    const value: unknown = JSON.parse(new TextDecoder().decode(bytes));
    if (!isObject(value)) throw new Error(`${url} is not a JSON object`);
    return value;
  }
}

function createIssuerUnavailableError(): ProblemError {
  return new ProblemError(createProblem("unavailable", { hint: "The token cannot be verified now. Retry later." }));
}
