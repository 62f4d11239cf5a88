import { createAbortScope } from "../client/abort-scope.js";
import { assertExactNumbers, getCallId, InvalidValueError, translateValueErrors } from "../client/errors.js";
import type { Call, OperationInfo } from "../client/transport.js";
import { toCanonicalJson } from "../protocol/canonical.js";
import type { GroupDocument } from "../protocol/discovery.js";
import { BowlineError } from "../protocol/error.js";
import { getPathDigest, HEADERS } from "../protocol/http.js";
import { createLocalProblem } from "../protocol/local-problems.js";
import type { DryRunAnswer, Envelope } from "../protocol/messages.js";
import { stringifyWithBigInts } from "../rest/serialize.js";
import { computeDigestAsync, encodeUtf8, generateRandomHex } from "./bytes.js";
import type { RemoteHttpClient } from "./http-client.js";
import { findGroupEntry } from "./pin.js";
import type { PinnedManifest, PinVerifier } from "./pin-verifier.js";
import { verifyDraftReceipt, verifyReceipt } from "./receipt.js";
import { parseResponseObject } from "./response.js";

/** The group digest that a call is sent with, and that document's description of the capability. */
interface CallDescriptor extends Pick<OperationInfo, "effect" | "scopes" | "dryRun"> {
  readonly server: PinnedManifest;
  readonly descriptor: string;
}

/** Makes one call or dry run: verifies the pin, sends the request, follows any task and verifies the receipt. */
export async function makeCall(
  pins: PinVerifier,
  http: RemoteHttpClient,
  call: Call,
  info: OperationInfo | undefined,
  isDryRun: boolean,
): Promise<Envelope & DryRunAnswer> {
  const id = getCallId(call);
  const { body, canonical } = translateValueErrors(id, "invalid-input", () => serializeInput(call));
  const abortScope = createAbortScope(id, call.signal);
  const createError = (...problem: Parameters<typeof createLocalProblem>): BowlineError =>
    new BowlineError(id, createLocalProblem(...problem));
  let idempotencyKey: string | undefined;

  async function send(resolved: CallDescriptor): Promise<Envelope & DryRunAnswer> {
    const { server, descriptor, effect, scopes = [], dryRun } = resolved;
    const { base, issuer, resource, publisher, key } = server.identity;
    const { features, limits } = server.manifest.negotiation ?? {};
    // A server without dry runs might ignore `?dryRun=true` and run the effect.
    if (isDryRun && !(dryRun && (features?.includes("dryRuns") ?? true))) throw createError("dry-run-unsupported");
    if (encodeUtf8(body).length > (limits?.maxBodyBytes ?? Infinity)) {
      throw createError("too-large", { hint: `The server takes at most ${limits.maxBodyBytes} bytes.` });
    }
    const hasEffect = !isDryRun && effect !== "read";
    if (hasEffect) idempotencyKey ??= call.idempotencyKey ?? generateRandomHex(16);
    const request = {
      subject: id,
      url: `${base}/call/${encodeURIComponent(id)}${isDryRun ? "?dryRun=true" : ""}`,
      auth: { issuer, resource, scopes },
      headers: {
        "content-type": "application/json",
        [HEADERS.version]: server.version,
        [HEADERS.descriptor]: descriptor,
        ...(hasEffect && { [HEADERS.idempotencyKey]: idempotencyKey as string }),
        ...(call.callback && { [HEADERS.callback]: call.callback }),
      },
      body,
      handlerMs: limits?.timeoutMs,
      abortScope,
    };
    const httpResponse = call.resume === undefined ? await http.send(request) : undefined;
    const envelope = (
      httpResponse && httpResponse.response.status !== 202
        ? parseResponseObject(id, httpResponse.text)
        : await (await import("./task.js")).followTask(
            { http, call, server, request, parse: parseResponseObject, fail: createError },
            httpResponse,
          )
    ) as Envelope & DryRunAnswer;
    if (!((isDryRun ? "wouldDo" : "result") in envelope))
      throw createError("invalid-output", { hint: "The response has no result." });
    if (!server.manifest.negotiation) {
      if (hasEffect) await verifyDraftReceipt(envelope, id, server.identity, pins.signatures);
    } else if (hasEffect || envelope.receipt !== undefined) {
      // A resumed task has no input, so `req` is not compared.
      const expected = { iss: publisher, capability: id, req: httpResponse && (await computeDigestAsync(canonical)) };
      // A rotated key is accepted for this receipt, but the next call must refetch the manifest and check the pin.
      if (key !== (await verifyReceipt(envelope, expected, pins.signatures))) server.expiresAt = 0;
    }
    return envelope;
  }

  try {
    const resolve = (): Promise<CallDescriptor> => abortScope.race(() => resolveDescriptor(pins, call, info));
    const resolved = await resolve();
    return await send(resolved).catch(async (error: BowlineError) => {
      // The last two codes can mean that the server's base URL or issuer has changed.
      if (!["descriptor-outdated", "unauthenticated", "not-found"].includes(error.code)) throw error;
      const isOutdated = error.code === "descriptor-outdated";
      if (isOutdated) pins.outdated.add(resolved.descriptor);
      resolved.server.expiresAt = 0;
      const next = await resolve();
      if (!isOutdated && next.server.digest === resolved.server.digest) throw error;
      return send(next);
    });
  } catch (error) {
    // Expose `idempotencyKey`, so that the caller can retry without repeating the effect.
    throw idempotencyKey && error instanceof BowlineError
      ? Object.assign(new BowlineError(id, error.problem), {
          cause: (error as { cause?: unknown }).cause,
          idempotencyKey,
        })
      : error;
  } finally {
    abortScope.dispose();
  }
}

/** Returns the input as the request body, and as the canonical JSON that a receipt digests. */
function serializeInput({ input, idempotencyKey = "-" }: Call): { body: string; canonical: string } {
  if (!/^[!#-~]{1,255}$/.test(idempotencyKey)) {
    throw new InvalidValueError("", "`idempotencyKey` must be 1 to 255 visible ASCII characters, without quotes.");
  }
  const body = stringifyWithBigInts(input ?? {}, []);
  assertExactNumbers(body);
  try {
    return { body, canonical: toCanonicalJson(JSON.parse(body)) };
  } catch {
    throw new InvalidValueError("", "The input has a lone surrogate.");
  }
}

/** Verifies the server against its pin, and returns the capability's descriptor from `info` or from the server. */
async function resolveDescriptor(
  pins: PinVerifier,
  call: Call,
  info: OperationInfo | undefined,
): Promise<CallDescriptor> {
  const { group, descriptor: generatedDigest } = call;
  const server = await pins.verifyServer();
  if (generatedDigest === undefined) await pins.checkListing(server);
  else if (generatedDigest === (await pins.checkGroup(server, group, generatedDigest)) && info) {
    return { ...info, server, descriptor: generatedDigest };
  }
  const path = findGroupEntry(server.manifest, group)?.descriptors;
  const capability =
    path &&
    (await pins.documents.get<GroupDocument>(path, server)).capabilities.find(({ id }) => id === getCallId(call));
  if (!capability)
    throw new BowlineError(getCallId(call), createLocalProblem("not-found", { hint: "The server does not offer it." }));
  // A host may have allowed the call only because it was a read.
  if (generatedDigest === undefined && info?.effect === "read" && capability.effect !== "read") {
    throw new BowlineError(
      getCallId(call),
      createLocalProblem("not-found", { hint: "It is no longer offered as a read." }),
    );
  }
  return { ...capability, server, descriptor: getPathDigest(path) };
}
