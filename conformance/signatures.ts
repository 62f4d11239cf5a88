import { compactVerify, decodeProtectedHeader, type JWK } from "jose";
import { toCanonicalJson } from "../runtime/protocol/canonical.js";
import { getDidDocumentUrl } from "../runtime/protocol/did.js";
import { computeDigest } from "../runtime/protocol/digest.js";
import { SIGNATURE_ALGORITHMS } from "../runtime/protocol/manifest.js";
import { parseUrl } from "../runtime/protocol/url.js";
import { computeResultDigest } from "../server/keys/receipt-digests.js";
import { type CallTarget, computeBase64Sha256, decodeTokenClaims, getCallToken } from "./calls.js";
import {
  assertRule,
  assertStatus,
  formatServerValue,
  isNonEmptyString,
  memoizePerServer,
  skipIfViolated,
  skipUnless,
  ViolationError,
} from "./check.js";
import { getManifest } from "./discovery.js";
import { type JsonProperties, Probe, parseProperties, toProperties } from "./probe.js";
import type { ServerUnderTest } from "./server-under-test.js";

/** Fetches the publisher's keys by `kid`, from its did:web document or, as the draft also allows, a JWK Set URL. */
const fetchPublisherKeys = memoizePerServer(async (server) => {
  const { origin, timeoutMs, publisher: expected } = server.options;
  const { publisher } = (await skipIfViolated(getManifest(server))).server;
  const url = (/^https?:/.test(publisher) && parseUrl(publisher)) || getDidDocumentUrl(publisher);
  assertRule(url, `the publisher ${formatServerValue(publisher)} is neither a did:web nor a URL`);
  skipUnless(
    url.origin === origin || publisher === expected,
    `the keys are on another host; allow it with --publisher ${publisher}`,
  );
  const response = await new Probe(url.origin, timeoutMs).send({ path: url.href });
  assertStatus(response, 200);
  const keyList = response.json.verificationMethod ?? response.json.keys;
  assertRule(Array.isArray(keyList), `${response.request} lists no keys`);
  const keys = keyList.map(toProperties);
  return new Map(keys.map((key) => [getKeyFragment(key.id ?? key.kid), (key.publicKeyJwk ?? key) as JWK]));
});

export async function getPublisherKey(server: ServerUnderTest, kid: unknown): Promise<JWK> {
  const key = (await fetchPublisherKeys(server)).get(getKeyFragment(kid));
  assertRule(key, `the publisher has no key ${formatServerValue(kid)}`);
  return key;
}

/**
 * Verifies a JWS and returns its payload. Without a `kid` in the header, as in the draft's examples, the manifest's key
 * is used. `name` describes the JWS in messages.
 */
export async function verifyPublisherJws(server: ServerUnderTest, name: string, jws: string): Promise<string> {
  const throwViolation = (error: Error): never => {
    throw new ViolationError(`${name} does not verify: ${error.message}`);
  };
  const { kid } = await Promise.resolve(jws).then(decodeProtectedHeader).catch(throwViolation);
  const key = await getPublisherKey(server, kid ?? (await skipIfViolated(getManifest(server))).signature?.kid);
  const { payload } = await compactVerify(jws, key, { algorithms: [...SIGNATURE_ALGORITHMS] }).catch(throwViolation);
  return new TextDecoder().decode(payload);
}

function getKeyFragment(kid: unknown): string {
  return String(kid).replace(/^.*#/, "");
}

/** Verifies the signature of the receipt in a call response or finished task, and returns its claims. */
export async function verifyReceiptSignature(
  server: ServerUnderTest,
  outcome: JsonProperties,
): Promise<JsonProperties> {
  return parseProperties(await verifyPublisherJws(server, "the receipt", getReceipt(outcome)));
}

/** Asserts that the receipt matches the request, result, user and agent, and returns its claims. */
export async function assertValidReceipt(
  server: ServerUnderTest,
  target: CallTarget,
  outcome: JsonProperties,
): Promise<JsonProperties> {
  const claims = await verifyReceiptSignature(server, outcome);
  assertRule(isInputDigest(claims.req, target.input), "the receipt's `req` is not the digest of the request");
  assertRule(
    claims.res === computeResultDigest(outcome.result ?? null, getReceipt(outcome)),
    "the receipt's `res` is not the digest of the result",
  );
  assertRule(typeof claims.iat === "number", "the receipt has no `iat`");
  const token = decodeTokenClaims(await getCallToken(server));
  assertRule(claims.sub === token.sub, `the receipt's \`sub\` is ${formatServerValue(claims.sub)}`);
  assertRule(
    toProperties(claims.act).sub === toProperties(token.act).sub,
    `the receipt's \`act\` is ${formatServerValue(claims.act)}`,
  );
  return claims;
}

function getReceipt(outcome: JsonProperties): string {
  const receipt = outcome.receipt ?? toProperties(outcome.result).receipt;
  assertRule(isNonEmptyString(receipt), "the call gave no receipt");
  return receipt;
}

/** Accepts both hex and base64, because the draft uses both. */
function isInputDigest(digest: unknown, input: JsonProperties): boolean {
  const text = toCanonicalJson(input);
  const encodings = [computeDigest(text).slice("sha256-".length), computeBase64Sha256(text)];
  return isNonEmptyString(digest) && encodings.some((encoded) => digest.includes(encoded));
}
