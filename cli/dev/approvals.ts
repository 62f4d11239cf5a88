import type { Approvals, Decision } from "../../server/tasks/approval.js";
import { sendControlCommand } from "../dev-control.js";
import { InputError } from "../errors.js";
import { toPrintable } from "../printable.js";

export const APPROVALS_PATH = "/approvals";

export interface DecidedApproval {
  readonly user: string;
  readonly sentence: string;
}

/** Approves or denies the approval `id`, as its user, in the `bsig dev` at `url`. */
export async function sendApprovalDecision(url: string, id: string, deny: boolean): Promise<DecidedApproval> {
  const { decided } = await sendControlCommand<{ decided?: DecidedApproval }>(url, "approve", { id, deny });
  if (decided !== undefined) return decided;
  const hint = id.startsWith("apr_")
    ? "It is unknown, answered, cancelled or expired."
    : "Give the approval's id, which begins with apr_.";
  throw new InputError(`no approval ${toPrintable(id)} is waiting. ${hint}`);
}

/** Handles the control command of `sendApprovalDecision`. The result is empty if no such approval is pending. */
export async function applyApprovalDecision(
  { id, deny }: Record<string, unknown>,
  approvals: Approvals,
): Promise<{ decided?: DecidedApproval }> {
  const approval = await approvals.find(String(id));
  if (approval === undefined) return {};
  const { approver, digest, sentence } = approval;
  const decision: Decision = deny ? { verdict: "denied" } : { verdict: "approved", digest };
  const isDecided = await approvals.decide(approval.id, approver, decision);
  return isDecided ? { decided: { user: approver.subject, sentence } } : {};
}
