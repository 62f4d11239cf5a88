import type { Envelope } from "../../runtime/protocol/messages.js";
import type { CallOutcome } from "../dispatch/invocation.js";
import type { ServerOptions } from "../dispatch/options.js";
import type { Signer } from "../keys/signer.js";
import type { ApprovalChannel } from "../tasks/approval.js";
import type { TaskEngineOptions } from "../tasks/options.js";
import type { AuditRecord } from "./audit-log.js";
import type { RateLimit } from "./limits.js";
import type { WaitUntil } from "./serverless.js";

export interface ServiceOptions extends ServerOptions {
  /** Returns the current receipt signer, for keys that rotate. Replaces `signingKey`. */
  readonly getSigner?: (() => Promise<Signer>) | undefined;
  /** Receives each audit record. Default: one line of JSON on standard error. */
  readonly audit?: ((record: AuditRecord) => void) | undefined;
  /** How long a synchronous call may take before its caller gets the `timeout` problem. Default: no limit. */
  readonly timeoutMs?: number | undefined;
  /** Keeps a serverless invocation running for work that outlives its response. */
  readonly waitUntil?: WaitUntil | undefined;
  /** Required by `Service.countRequest`. */
  readonly rateLimit?: RateLimit | undefined;
  /** Enables tasks. Without it every call is synchronous, and step-up awaits `approve` inside the call. */
  readonly taskQueue?: TaskQueueOptions | undefined;
}

export interface TaskQueueOptions
  extends Pick<
    TaskEngineOptions,
    "store" | "server" | "tasks" | "approve" | "machineApprover" | "sendCallback" | "isSoleInstance"
  > {
  /** Requests step-up approval. It is a promise if the channel's module is loaded lazily. */
  readonly approvals: ApprovalChannel | Promise<ApprovalChannel> | undefined;
  /** Identifies the release of a capability, so that an approval does not carry over to an incompatible one. */
  readonly descriptors: Pick<TaskEngineOptions, "getDescriptorDigest" | "isDescriptorCompatible" | "saveReleases">;
  /** Returns the `path` of a task's audit record. Without it, task runs are not audited. */
  readonly getAuditPath?: ((taskId: string) => string) | undefined;
}

/** What a binding may add to one call. */
export interface ServiceCallOptions {
  /** Passed to `sendCallback` when the call's task ends. */
  readonly callbackUrl?: string | undefined;
  /** Reports a client disconnect, which cancels a read or a dry run. Used only together with `timeoutMs`. */
  readonly connection?: { onDisconnect(listener: () => void): void } | undefined;
  /** Receives the outcome of an effect that ended after its caller got the `timeout` problem. */
  readonly onLateOutcome?: ((outcome: CallOutcome<Envelope>) => void) | undefined;
}
