import { canParseUrl } from "./url.js";

/** Running servers sign with the old key until they reload the key set after a rotation. */
const RETIREMENT_GRACE_SECONDS = 60;

/** A JSON Web Key. */
export interface Jwk {
  readonly kty?: string;
  readonly crv?: string;
  readonly x?: string;
  readonly d?: string;
  readonly kid?: string;
}

export interface PublicJwk {
  readonly kty: "OKP";
  readonly crv: "Ed25519";
  readonly x: string;
}

/** `did.json`. Each `id` in its lists is a `kid`: the publisher, `#` and the key's id. Times are RFC 3339. */
export interface DidDocument {
  readonly "@context": readonly string[];
  readonly id: string;
  /** The active and the retired keys. */
  readonly verificationMethod: readonly {
    readonly id: string;
    readonly type: "JsonWebKey2020";
    readonly controller: string;
    readonly publicKeyJwk: PublicJwk;
  }[];
  /** The active key. */
  readonly assertionMethod?: readonly string[];
  readonly retiredKeys?: readonly { readonly id: string; readonly retiredAt: string }[];
  readonly revokedKeys?: readonly { readonly id: string; readonly revokedAt: string }[];
}

/** Returns the key `kid` if it is active or was retired after `receiptIssuedAt`, and is not revoked. */
export function findVerificationKey(
  document: DidDocument,
  kid: string,
  receiptIssuedAt?: number,
): PublicJwk | undefined {
  // Other publishers may use ids relative to the document, and omit `assertionMethod`.
  const isKid = (id: string): boolean => id === kid || document.id + id === kid;
  const hasKid = ({ id }: { readonly id: string }): boolean => isKid(id);
  if (document.revokedKeys?.some(hasKid)) return undefined;
  const retired = document.retiredKeys?.find(hasKid);
  const isUsable = retired
    ? (receiptIssuedAt ?? Infinity) <= Date.parse(retired.retiredAt) / 1000 + RETIREMENT_GRACE_SECONDS
    : (document.assertionMethod?.some(isKid) ?? true);
  return isUsable ? document.verificationMethod.find(hasKid)?.publicKeyJwk : undefined;
}

/** Returns the did:web identifier of the host of `url`. */
export function toDidWeb(url: string): string {
  return `did:web:${encodeURIComponent(new URL(url).host)}`;
}

/** Returns the URL of the DID document. Undefined if `did` is not a did:web, or if its host is an IP address. */
export function getDidDocumentUrl(did: string): URL | undefined {
  const [, host, port, path] = /^did:web:([a-z\d.-]+)(?:%3A(\d+))?((?::[\w-][\w.-]*)*)$/i.exec(did) ?? [];
  const origin = `${host === "localhost" ? "http" : "https"}://${host}${port ? `:${port}` : ""}`;
  if (host === undefined || !canParseUrl(origin)) return undefined;
  const url = new URL(`${origin}${path ? path.replaceAll(":", "/") : "/.well-known"}/did.json`);
  return /^[\d.]+$/.test(url.hostname) ? undefined : url;
}
