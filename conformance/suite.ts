import { findClosestName } from "../compiler/diagnostics/suggest.js";
import { findValidationIssue, getCallableTargets } from "./calls.js";
import { type ConformanceCheck, InconclusiveError, SkipError, ViolationError } from "./check.js";
import { CALL_CHECKS } from "./checks/calls.js";
import { DESCRIPTOR_CHECKS } from "./checks/descriptors.js";
import { DISCOVERY_CHECKS } from "./checks/discovery.js";
import { WEBHOOK_CHECKS } from "./checks/node/webhooks.js";
import { PROOF_CHECKS } from "./checks/proofs.js";
import { RESPONSE_CHECKS } from "./checks/responses.js";
import { STEP_UP_CHECKS } from "./checks/step-up.js";
import { TASK_CHECKS } from "./checks/tasks.js";
import { TOKEN_CHECKS } from "./checks/tokens.js";
import { fetchGroups, fetchManifestResponse } from "./discovery.js";
import { ServerUnderTest, type SuiteOptions } from "./server-under-test.js";
import { cancelUnfinishedTasks } from "./tasks.js";

export interface ConformanceCheckResult {
  readonly id: string;
  readonly section: string;
  readonly rule: string;
  readonly status: "passed" | "failed" | "warned" | "skipped";
  /** The violation, the reason for skipping, or what a passing check did not test. */
  readonly detail?: string | undefined;
}

export interface ConformanceReport {
  readonly server: string;
  /** `incomplete` if nothing failed, but a check that should have run could not. */
  readonly grade: "pass" | "fail" | "incomplete";
  readonly checks: readonly ConformanceCheckResult[];
}

/** The request for the manifest got no response, so no check ran. The message may contain text from the server. */
export class UnreachableServerError extends Error {}

/** An allowed call has an unknown capability or invalid input. The message may contain text from the server. */
export class InvalidAllowedCallError extends Error {}

export const SECTIONS: Readonly<Record<string, readonly ConformanceCheck[]>> = {
  Discovery: [...DISCOVERY_CHECKS, ...DESCRIPTOR_CHECKS],
  Security: [...TOKEN_CHECKS, ...PROOF_CHECKS],
  Calls: CALL_CHECKS,
  Tasks: [...TASK_CHECKS, ...WEBHOOK_CHECKS],
  "Step-up": STEP_UP_CHECKS,
  "Answers and errors": RESPONSE_CHECKS,
};

/**
 * Runs the checks of `sections` against a server in order, and then cancels the tasks that they started.
 * @throws UnreachableServerError or InvalidAllowedCallError before any capability is called.
 */
export async function runConformanceSuite(options: SuiteOptions, sections = SECTIONS): Promise<ConformanceReport> {
  const server = new ServerUnderTest(options);
  await fetchManifestResponse(server).catch((error: Error) => {
    throw new UnreachableServerError(`cannot reach ${options.origin}: ${error.message}`);
  });
  await validateAllowedCalls(server);

  const checks: ConformanceCheckResult[] = [];
  const checkCount = Object.values(sections).flat().length;
  let isIncomplete = false;
  for (const [section, sectionChecks] of Object.entries(sections)) {
    for (const { id, rule, advisory, run } of sectionChecks) {
      options.onCheckStart?.(id, checks.length, checkCount);
      try {
        checks.push({ id, section, rule, status: "passed", detail: (await run(server)) ?? undefined });
      } catch (error) {
        const isViolation = error instanceof ViolationError;
        isIncomplete ||= !isViolation && !(error instanceof SkipError);
        const { message } = error as Error;
        // Any other error, such as from a too deeply nested response, skips only this check.
        const isExpectedError = isViolation || error instanceof SkipError || error instanceof InconclusiveError;
        const status = isViolation ? (advisory ? "warned" : "failed") : "skipped";
        checks.push({
          id,
          section,
          rule,
          status,
          detail: isExpectedError ? message : `the check could not be evaluated: ${message}`,
        });
      }
    }
  }
  await cancelUnfinishedTasks(server);
  const grade = checks.some(({ status }) => status === "failed") ? "fail" : isIncomplete ? "incomplete" : "pass";
  return { server: options.origin, grade, checks };
}

/** Rejects an unknown capability or invalid input in `--use`. Errors of the server are left to the checks. */
async function validateAllowedCalls(server: ServerUnderTest): Promise<void> {
  const { allowedCalls } = server.options;
  const groups = await fetchGroups(server).catch(() => undefined);
  if (groups === undefined) return;
  const ids = new Set(groups.flatMap(({ descriptors }) => descriptors.map(({ id }) => `${id}`)));
  for (const { id } of allowedCalls) {
    if (ids.has(id)) continue;
    const suggestion = findClosestName(id, ids);
    throw new InvalidAllowedCallError(
      `--use: the server has no capability ${id}${suggestion ? `. Did you mean ${suggestion}?` : ""}`,
    );
  }
  for (const target of await getCallableTargets(server)) {
    const { id } = target.capability;
    const issue =
      allowedCalls.some(({ input }) => input === target.input) && findValidationIssue(target, "input", target.input);
    if (issue) throw new InvalidAllowedCallError(`--use ${id}: ${issue.hint}`);
  }
}
