// The types of Web Crypto are global only with the `dom` library, which a Node project does not have.

/** A key of `crypto.subtle`. */
export type CryptoKey = Parameters<typeof crypto.subtle.sign>[1];

/** The result of generating an asymmetric key with `crypto.subtle`. */
export interface CryptoKeyPair {
  privateKey: CryptoKey;
  publicKey: CryptoKey;
}

type JwkTextParameter =
  "kty" | "alg" | "use" | "crv" | "x" | "y" | "d" | "n" | "e" | "p" | "q" | "dp" | "dq" | "qi" | "k";

/** A JSON Web Key (RFC 7517). */
export type JsonWebKey = Partial<Record<JwkTextParameter, string>> & { key_ops?: string[]; ext?: boolean };
