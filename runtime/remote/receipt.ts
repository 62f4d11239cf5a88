import { toCanonicalJson } from "../protocol/canonical.js";
import { BowlineError } from "../protocol/error.js";
import type { Envelope } from "../protocol/messages.js";
import { omitReceipt, RECEIPT_TYPE, type ReceiptClaims } from "../protocol/receipt-claims.js";
import { computeDigestAsync } from "./bytes.js";
import type { Identity } from "./options.js";
import { createTrustError } from "./response.js";
import { decodeJwsSegment, type SignatureVerifier } from "./signatures.js";

/** Verifies that the receipt covers this call and result, and returns its `kid`. Throws `invalid-receipt` otherwise. */
export async function verifyReceipt(
  envelope: Envelope,
  { iss, capability, req }: Pick<ReceiptClaims, "iss" | "capability"> & { readonly req: string | undefined },
  signatures: SignatureVerifier,
): Promise<string> {
  const { receipt, result } = envelope;
  try {
    if (typeof receipt !== "string") throw new Error("there is none");
    const claims = decodeJwsSegment<ReceiptClaims>(receipt, 1);
    const kid = await signatures.verify(iss, receipt, RECEIPT_TYPE, claims.iat);
    const res = await computeDigestAsync(toCanonicalJson(omitReceipt(result, receipt)));
    for (const [name, value] of Object.entries({ iss, capability, req, res })) {
      if (value && claims[name as keyof ReceiptClaims] !== value)
        throw new Error(`its \`${name}\` is not that of this call`);
    }
    return kid;
  } catch (error) {
    throw createReceiptError(capability, error, envelope);
  }
}

/**
 * Verifies the signature of a receipt from a server that follows only the protocol draft, which names neither the
 * claims nor the receipt's type. Does nothing if the response has no JWS as its `receipt`.
 */
export async function verifyDraftReceipt(
  envelope: Envelope,
  capability: string,
  { publisher, key }: Identity,
  signatures: SignatureVerifier,
): Promise<void> {
  const receipt = envelope.receipt ?? Object(envelope.result).receipt;
  if (typeof receipt !== "string" || !/^ey[\w-]+\.[\w-]+\.[\w-]*$/.test(receipt)) return;
  try {
    const { typ = RECEIPT_TYPE } = decodeJwsSegment<{ typ?: string }>(receipt, 0);
    await signatures.verify(publisher, receipt, typ, decodeJwsSegment<ReceiptClaims>(receipt, 1).iat, key);
  } catch (error) {
    throw createReceiptError(capability, error, envelope);
  }
}

function createReceiptError(capability: string, cause: unknown, envelope: Envelope): Error {
  // A transient failure to fetch the publisher's keys says nothing about the receipt.
  if (cause instanceof BowlineError && cause.problem.bowline.retryable) return cause;
  const hint = `The call may have taken effect, but its receipt is invalid: ${(cause as Error).message}.`;
  return createTrustError(capability, "invalid-receipt", hint, envelope);
}
