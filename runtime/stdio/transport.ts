import { type AbortScope, createAbortScope } from "../client/abort-scope.js";
import { sendWithBase64 } from "../client/binary-input.js";
import { getCallId, translateValueErrors } from "../client/errors.js";
import type { Call, OperationInfo, Transport } from "../client/transport.js";
import type { Jwk } from "../protocol/did.js";
import type { GroupDocs, GroupDocument, GroupEntry, PublishedGroup } from "../protocol/discovery.js";
import { BowlineError } from "../protocol/error.js";
import { createLocalProblem } from "../protocol/local-problems.js";
import type { DryRunAnswer, Envelope, Problem } from "../protocol/messages.js";
import { isTerminalState } from "../protocol/tasks.js";
import { stringifyWithBigInts } from "../rest/serialize.js";
import { isObject } from "../validation/json.js";
import type { StdioConnection } from "./connection.js";
import type { ApprovalVerdict, Question, StdioRequests, StdioTaskStatus } from "./messages.js";

/** Asks the user to approve a call. Only `true` approves. `signal` aborts when the decision is no longer needed. */
export type Approve = (question: Question & { readonly signal: AbortSignal }) => boolean | Promise<boolean>;

/** The manifest of a stdio server. `jwk` verifies its receipts. */
export interface LocalManifest {
  readonly bowline: string;
  readonly server: { readonly name: string; readonly publisher: string; readonly jwk: Jwk };
  readonly groups: readonly GroupEntry[];
}

/** Sends a generated client's calls over a `StdioConnection`, and follows their tasks. */
export class LineTransport implements Transport {
  readonly #connection: StdioConnection;
  readonly #approve: Approve | undefined;

  constructor(connection: StdioConnection, approve: Approve | undefined) {
    this.#connection = connection;
    this.#approve = approve;
  }

  call(call: Call, operation?: OperationInfo): Promise<Envelope> {
    return withAbortScope(call, async (abortScope) => {
      const initial = await abortScope.race(async () => {
        if (call.resume !== undefined)
          return this.#send<StdioTaskStatus>(getCallId(call), "task", { task: call.resume });
        const reply = await sendWithBase64(call, operation, (sent) =>
          this.#submit<Envelope | StdioTaskStatus>(sent, undefined),
        );
        // `signal` aborted while the submit request was in flight: cancel the created task.
        if ("task" in reply && abortScope.signal.aborted) await this.#cancel(call, reply.task);
        return reply;
      });
      return "task" in initial ? this.#follow(call, initial, abortScope) : initial;
    });
  }

  dryRun(call: Call, operation?: OperationInfo): Promise<DryRunAnswer> {
    return withAbortScope(call, (abortScope) =>
      abortScope.race(() => sendWithBase64(call, operation, (sent) => this.#submit<DryRunAnswer>(sent, true))),
    );
  }

  discover(): Promise<LocalManifest> {
    return this.#send("describe", "describe", {});
  }

  /** Returns the descriptors and documentation of `group`. */
  async describe(group: string): Promise<PublishedGroup> {
    const document = await this.#send<GroupDocument>(group, "describe", { group });
    return { document, docs: await this.#send<GroupDocs>(group, "describe", { group, docs: true }) };
  }

  #submit<Body>(call: Call, dryRun: true | undefined): Promise<Body> {
    const { idempotencyKey, descriptor, signal } = call;
    const capability = getCallId(call);
    const input = translateValueErrors(capability, "invalid-input", () => stringifyWithBigInts(call.input ?? {}, []));
    const fields = JSON.stringify({ capability, dryRun, idempotencyKey, descriptor });
    return this.#send(capability, "call", `${fields.slice(0, -1)},"input":${input}}`, signal);
  }

  async #follow(call: Call, initial: StdioTaskStatus, abortScope: AbortScope): Promise<Envelope> {
    const id = getCallId(call);
    if ((initial.capability ?? id) !== id) {
      throw new BowlineError(
        id,
        createLocalProblem("invalid-input", { hint: `That is a task of ${initial.capability}.` }),
      );
    }
    const approvalController = new AbortController();
    // This must be synchronous, or an `approve` that returns in the same tick would approve a cancelled call.
    abortScope.signal.addEventListener("abort", () => approvalController.abort());
    const cancel = (): Promise<void> => {
      approvalController.abort();
      return this.#cancel(call, initial.task);
    };
    let lastUpdate: string | undefined;
    function notify({ task: url, state, progress, approval, stopping }: StdioTaskStatus): void {
      const update = JSON.stringify({ url, state, progress, approval, stopping });
      if (update !== lastUpdate) call.onUpdate?.(JSON.parse(update));
      lastUpdate = update;
    }

    let task = initial;
    try {
      const subscribed = call.onTask?.(cancel);
      notify(task);
      if (task.question !== undefined) void this.#requestApproval(task.question, approvalController.signal);
      if (subscribed) await abortScope.race(() => subscribed);
      while (!isTerminalState(task.state)) {
        const pollRequest = { task: initial.task, after: task.lastEventId };
        task = await abortScope.race(() => this.#send<StdioTaskStatus>(id, "task", pollRequest, call.signal));
        notify(task);
      }
    } catch (error) {
      // Aborting an awaited call cancels its task. Aborting a `TaskHandle` only stops following it.
      if (abortScope.signal.aborted && !call.onTask) await cancel().catch(() => {});
      throw error;
    } finally {
      approvalController.abort();
    }
    const { state, problem, result, provenance, receipt } = task;
    if (state !== "succeeded") throw toBowlineError(id, problem);
    return { result, provenance, ...(receipt !== undefined && { receipt }) } as Envelope;
  }

  /** Calls `approve` and sends its verdict. The outcome arrives through the task's status. */
  async #requestApproval(question: Question, signal: AbortSignal): Promise<void> {
    const { id: approval, digest } = question;
    let verdict: ApprovalVerdict = "failed";
    try {
      if (this.#approve) verdict = (await this.#approve({ ...question, signal })) === true ? "approved" : "denied";
    } catch (error) {
      if (!signal.aborted) console.error("approve failed:", error);
    }
    if (!signal.aborted) await this.#connection.send("approve", JSON.stringify({ approval, digest, verdict }));
  }

  async #cancel(call: Call, task: string): Promise<void> {
    await this.#send(getCallId(call), "task", { task, cancel: true });
  }

  async #send<Body>(
    subject: string,
    op: keyof StdioRequests,
    request: StdioRequests[keyof StdioRequests] | string,
    signal?: AbortSignal,
  ): Promise<Body> {
    const text = typeof request === "string" ? request : JSON.stringify(request);
    const { status, body } = await this.#connection.send(op, text, signal);
    if (status >= 300 || !isObject(body)) throw toBowlineError(subject, body);
    return body as Body;
  }
}

async function withAbortScope<Result>(call: Call, work: (abortScope: AbortScope) => Promise<Result>): Promise<Result> {
  const abortScope = createAbortScope(getCallId(call), call.signal);
  try {
    return await work(abortScope);
  } finally {
    abortScope.dispose();
  }
}

function toBowlineError(subject: string, body: unknown): BowlineError {
  const isProblem = isObject(body) && typeof body.type === "string" && isObject(body.bowline);
  const fallback = createLocalProblem("invalid-output", {
    hint: "The server's reply is neither a result nor a problem.",
  });
  return new BowlineError(subject, isProblem ? (body as unknown as Problem) : fallback);
}
