import { buildContract } from "../../codegen/contract.js";
import { getDryRunHandlerNames } from "../../codegen/group-names.js";
import { mockDryRun, mockResult } from "../../compiler/mock/index.js";
import type { Group, Model } from "../../compiler/model.js";
import type { Json } from "../../compiler/schema/json.js";
import {
  type ApprovalRequest,
  type BowlineError,
  createServer,
  type Server,
  type ServerOptions,
} from "../../entries/runtime.js";
import type { Problem } from "../../runtime/protocol/messages.js";

export interface MockCall {
  readonly id: string;
  /** JSON, as the user typed it. */
  readonly input: string;
  readonly isDryRun: boolean;
}

export type MockCallOutcome =
  | { readonly kind: "result" | "dryRun"; readonly body: unknown }
  | { readonly kind: "approval"; readonly body: Omit<ApprovalRequest, "signal"> }
  /** `cause` is what a server would only log. */
  | { readonly kind: "problem"; readonly body: Problem; readonly code: string; readonly cause: string | undefined }
  | { readonly kind: "unsent"; readonly reason: string };

let cached: { group: Group; server: Server } | undefined;
/** Receives the current call's next outcome: an approval request, a result or a problem. */
let resolveOutcome: (outcome: MockCallOutcome) => void;
let resolveApproval: ((isApproved: boolean) => void) | undefined;
let lastErrorMessage: string | undefined;

export async function runMockCall(model: Model, { id, input: text, isDryRun }: MockCall): Promise<MockCallOutcome> {
  if (resolveApproval !== undefined) await resolveMockApproval(false);
  const group = model.groups.find(({ capabilities }) => capabilities.some((capability) => capability.id === id));
  if (group === undefined) return { kind: "unsent", reason: `The source no longer has ${id}.` };
  let input: unknown;
  try {
    input = JSON.parse(text);
  } catch (error) {
    return { kind: "unsent", reason: `The input is not JSON: ${(error as Error).message}` };
  }
  // Building one group's contract is much faster than building a large API's.
  if (cached?.group !== group)
    cached = { group, server: createMockServer({ ...model, groups: [group] }, { approve, onError }) };
  const { server } = cached;
  const call = { group: group.name, name: id.slice(group.name.length + 1), input };
  lastErrorMessage = undefined;
  return waitForOutcome(() => {
    (isDryRun ? server.dryRun(call) : server.call(call)).then(
      (body) => resolveOutcome({ kind: isDryRun ? "dryRun" : "result", body }),
      ({ problem, code }: BowlineError) =>
        resolveOutcome({ kind: "problem", body: problem as Problem, code, cause: lastErrorMessage }),
    );
  });
}

/** Approves or denies the pending call, and returns its next outcome. */
export async function resolveMockApproval(isApproved: boolean): Promise<MockCallOutcome> {
  const resolve = resolveApproval;
  resolveApproval = undefined;
  if (resolve === undefined) return { kind: "unsent", reason: "That call is no longer waiting. Run it again." };
  return waitForOutcome(() => resolve(isApproved));
}

function waitForOutcome(start: () => void): Promise<MockCallOutcome> {
  return new Promise((resolve) => {
    resolveOutcome = resolve;
    start();
  });
}

function approve({ signal: _signal, ...body }: ApprovalRequest): Promise<boolean> {
  return new Promise((resolve) => {
    resolveApproval = resolve;
    resolveOutcome({ kind: "approval", body });
  });
}

function onError(error: unknown): void {
  lastErrorMessage = error instanceof Error ? error.message : String(error);
}

/** Creates the real dispatcher, with handlers that return mock values generated from the types. */
export function createMockServer(model: Model, options: ServerOptions): Server {
  const handlers = Object.fromEntries(model.groups.map((group) => [group.name, createMockHandlers(group, model)]));
  return createServer(buildContract(model), handlers, options);
}

function createMockHandlers(group: Group, model: Model): object {
  return Object.fromEntries([
    ...group.capabilities.map((capability) => [
      capability.name,
      (input: Json): Json => mockResult(capability, model, input).value,
    ]),
    ...Array.from(getDryRunHandlerNames(group), ([capability, name]) => [
      name,
      (input: Json): Json => mockDryRun(capability, model, input).value,
    ]),
  ]);
}
