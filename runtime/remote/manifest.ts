import { encode } from "jose/base64url";
import { toCanonicalJson } from "../protocol/canonical.js";
import { getDidDocumentUrl } from "../protocol/did.js";
import { BowlineError } from "../protocol/error.js";
import { isSecureUrl, MANIFEST_PATH } from "../protocol/http.js";
import { createLocalProblem } from "../protocol/local-problems.js";
import { MANIFEST_TYPE, type SignedManifest, type UnsignedManifest } from "../protocol/manifest.js";
import { BOWLINE_VERSION } from "../protocol/terms.js";
import { computeDigestAsync } from "./bytes.js";
import type { RemoteHttpClient } from "./http-client.js";
import type { Identity } from "./options.js";
import { createTrustError, parseResponseObject } from "./response.js";
import type { SignatureVerifier } from "./signatures.js";

/** The protocol versions that this client supports, highest first. */
const SUPPORTED_VERSIONS = [BOWLINE_VERSION];

/** A manifest with a valid signature from its publisher. It has not yet been compared with the pin. */
export interface VerifiedManifest {
  readonly manifest: UnsignedManifest;
  readonly digest: string;
  readonly identity: Identity;
  /** The highest protocol version that both sides support. */
  readonly version: string;
  /** Whether it is the manifest of one base, on an origin whose own manifest is absent or describes another. */
  readonly isBaseManifest: boolean;
}

/**
 * Fetches the manifest of `origin`, or that of the base at `path` if it has its own, and verifies its signature. Throws
 * `untrusted-server` or `unsupported-version`.
 */
export async function fetchManifest(
  origin: string,
  path: string,
  http: RemoteHttpClient,
  signatures: SignatureVerifier,
): Promise<VerifiedManifest> {
  const fetchText = async (suffix: string): Promise<string> =>
    (await http.send({ subject: origin, url: origin + MANIFEST_PATH + suffix })).text;
  const originText = fetchText("");
  const isOriginManifest = path === "" || (await hasBase(originText, origin + path));
  const baseText = isOriginManifest ? undefined : fetchText(path);
  const isBaseManifest = baseText !== undefined && (await hasBase(baseText, origin + path));
  const text = await (isBaseManifest ? baseText : originText);
  const { signature, ...manifest } = parseResponseObject<SignedManifest>(origin, text);
  try {
    // The protocol draft's manifest has no `negotiation`, `server.key` or `auth.resource`.
    const { server, auth, groups, negotiation } = manifest;
    const versions = negotiation?.versions ?? [manifest.bowline];
    if (!signature || !server || !auth || !Array.isArray(groups)) throw new Error("it is not a signed manifest");
    const { publisher, base, key = signature.kid } = server;
    const identity = { publisher, key, base, issuer: auth.issuer, resource: auth.resource ?? base };
    assertIdentityUrls(identity, origin, http.options.identity);

    const signed = toCanonicalJson(manifest);
    const jws = signature.value.replace("..", `.${encode(signed)}.`);
    if (
      jws === signature.value ||
      key !== (await signatures.verify(publisher, jws, MANIFEST_TYPE, undefined, signature.kid))
    ) {
      throw new Error("its signature is not the one that it names");
    }
    const version = SUPPORTED_VERSIONS.find((supported) => versions.includes(supported));
    if (version !== undefined)
      return { manifest, digest: await computeDigestAsync(signed), identity, version, isBaseManifest };
    const hint = `The server supports ${versions}, and this client ${SUPPORTED_VERSIONS}.`;
    throw new BowlineError(origin, createLocalProblem("unsupported-version", { versions, hint }));
  } catch (error) {
    if (error instanceof BowlineError) throw error;
    throw createTrustError(origin, "untrusted-server", `The manifest is invalid: ${(error as Error).message}.`);
  }
}

/** Whether `text` is a manifest with that `base`. A transient failure is rethrown, so it never selects another version. */
async function hasBase(text: Promise<string>, base: string): Promise<boolean> {
  try {
    return JSON.parse(await text)?.server?.base === base;
  } catch (error) {
    if (error instanceof BowlineError && ![401, 403, 404].includes(error.status ?? 0)) throw error;
    return false;
  }
}

/** Throws if the publisher or base is neither on `origin` nor in `expected`, or the base or issuer is not HTTPS. */
export function assertIdentityUrls(
  { publisher, base, issuer }: Identity,
  origin: string,
  expected: Partial<Identity> = {},
): void {
  if (publisher !== expected.publisher && getDidDocumentUrl(publisher)?.host !== new URL(origin).host) {
    throw new Error(`its publisher ${publisher} is not this host`);
  }
  if (base !== expected.base && new URL(base).origin !== origin) throw new Error(`its base ${base} is elsewhere`);
  for (const href of [base, issuer]) {
    const url = new URL(href);
    // Plain HTTP to localhost is allowed only if the server itself is on localhost.
    const isAllowed = url.protocol === "https:" || (isSecureUrl(url) && new URL(origin).hostname === url.hostname);
    if (!isAllowed) throw new Error(`${href} is not HTTPS`);
  }
}
