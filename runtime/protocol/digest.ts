import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";

export { toCanonicalJson } from "./canonical.js";

/** Node's synchronous SHA-256. Browsers and edge runtimes have only the asynchronous one of WebCrypto. */
interface NodeCrypto {
  hash?(algorithm: "sha256", data: string | Uint8Array): string;
}

interface NodeGlobals {
  readonly process?: { getBuiltinModule?(name: "crypto"): NodeCrypto | undefined };
}

/** Node takes as long to load its crypto module as JavaScript takes to hash this much, so a small job does without. */
const MAX_JAVASCRIPT_LENGTH = 200_000;

let hashedLength = 0;
let nodeCrypto: NodeCrypto | undefined;

/** Returns `sha256-` followed by the lower-case hex SHA-256 of `data`, or of its UTF-8 bytes if it is a string. */
export function computeDigest(data: string | Uint8Array): string {
  hashedLength += data.length;
  if (hashedLength > MAX_JAVASCRIPT_LENGTH)
    nodeCrypto ??= (globalThis as NodeGlobals).process?.getBuiltinModule?.("crypto");
  if (nodeCrypto?.hash) return `sha256-${nodeCrypto.hash("sha256", data)}`;
  return `sha256-${bytesToHex(sha256(typeof data === "string" ? new TextEncoder().encode(data) : data))}`;
}
