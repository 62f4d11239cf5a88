import { InconclusiveError } from "../../conformance/check.js";
import type { SuiteOptions } from "../../conformance/server-under-test.js";
import { sendApprovalDecision } from "../dev/approvals.js";

/** Returns a function that decides approvals on the `bsig dev` at `origin`, as `bsig approve` does. */
export function createDevApprover(origin: string): SuiteOptions["requestDecision"] {
  return ({ id }, verdict) =>
    sendApprovalDecision(origin, String(id), verdict === "deny").catch((error: Error) => {
      throw new InconclusiveError(error.message);
    });
}
