import type { Model } from "../compiler/model.js";
import { assertIdentityUrls } from "../runtime/remote/manifest.js";
import type { BoundToken, Credentials } from "../runtime/remote/options.js";
import { InconclusiveError, skipIfViolated } from "./check.js";
import { getManifest } from "./discovery.js";
import { createAuthorizer, type JsonProperties, Probe, type ProbeRequest, type ProbeResponse } from "./probe.js";

/** A capability that the suite is allowed to call even if it has effects (`--use`). */
export interface AllowedCall {
  readonly id: string;
  /** Default: generated from the input type. */
  readonly input?: JsonProperties | undefined;
}

export interface WebhookEndpoint {
  /** The URL that the server posts to. */
  readonly url: string;
  /** The loopback port at which those requests arrive. */
  readonly port: number;
}

export interface SuiteOptions {
  readonly origin: string;
  /** Without credentials, only the checks that need no token run. */
  readonly credentials?: Credentials | undefined;
  /** The credentials of a second user, for the checks of task ownership. */
  readonly otherUserCredentials?: Credentials | undefined;
  /** The capabilities that may have effects. */
  readonly allowedCalls: readonly AllowedCall[];
  /** Asks the user to approve or deny an approval. It may resolve before the user has decided. */
  readonly requestDecision?: ((approval: JsonProperties, decision: "approve" | "deny") => unknown) | undefined;
  /** Where to receive webhooks. Without it, the webhook checks are skipped. */
  readonly callback?: WebhookEndpoint | undefined;
  /** The model of an earlier release, for the `major-version` check. */
  readonly previousRelease?: Model | undefined;
  /** The expected publisher. Its keys may then be fetched from a host other than `origin`. */
  readonly publisher?: string | undefined;
  /** The timeout for each response and for each task. */
  readonly timeoutMs: number;
  /** Called before each check. `index` counts from 0 across all sections. */
  readonly onCheckStart?: ((id: string, index: number, checkCount: number) => void) | undefined;
}

/** The server under test, with the responses that it has sent so far. */
export class ServerUnderTest {
  readonly probe: Probe;
  /** The responses to correctly authenticated requests, except discovery documents. `RESPONSE_CHECKS` examines them. */
  readonly responses: ProbeResponse[] = [];
  private signInError: InconclusiveError | undefined;

  constructor(readonly options: SuiteOptions) {
    this.probe = new Probe(options.origin, options.timeoutMs);
  }

  async getToken(scopes: readonly string[], credentials = this.options.credentials): Promise<BoundToken> {
    const { server: identity, auth } = await skipIfViolated(getManifest(this));
    if (credentials === undefined) throw new InconclusiveError("it needs a token, and --no-sign-in was given");
    // After a failed sign-in, do not prompt the user again for each check.
    if (this.signInError) throw this.signInError;
    try {
      const { issuer, resource = identity.base } = auth;
      assertIdentityUrls({ ...identity, issuer, resource }, this.options.origin, { publisher: identity.publisher });
      return await credentials({ issuer, resource, scopes });
    } catch (error) {
      this.signInError = new InconclusiveError(`no token: ${(error as Error).message}`);
      throw this.signInError;
    }
  }

  async send(request: ProbeRequest, token: BoundToken): Promise<ProbeResponse> {
    const response = await this.probe.send({ ...request, authorize: createAuthorizer(token) });
    if (response.status === 401)
      throw new InconclusiveError(`${response.request} rejected the token that its issuer gave`);
    this.responses.push(response);
    return response;
  }
}
