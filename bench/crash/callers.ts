import { setTimeout } from "node:timers/promises";
import type { Operation, Tasks } from "../../runtime/client/operation.js";
import { createGroupClient } from "../../runtime/client/operation.js";
import type { Manifest } from "../../runtime/protocol/discovery.js";
import type { BowlineError } from "../../runtime/protocol/error.js";
import { getPathDigest } from "../../runtime/protocol/http.js";
import { isOutcomeUncertain } from "../../runtime/protocol/problems.js";
import { remoteTransport } from "../../runtime/remote/index.js";
import type { BoundToken } from "../../runtime/remote/options.js";
import type { Decision } from "../../server/tasks/approval.js";
import { type ApprovalMessage, NEXT_RELEASE_HEADER } from "./api.js";
import { McpCallers } from "./mcp-callers.js";
import type { ServerInstance } from "./server-instance.js";
import { readStream } from "./stream.js";
import { CALL_KINDS, type CallRecord } from "./violations.js";

const OPERATIONS = {
  book: { effect: "write" },
  settle: { effect: "write" },
  pay: { effect: "external" },
  refund: { effect: "external" },
  survey: { effect: "read" },
} as const;
const RETRY_MS = 200;

type Jobs = Record<keyof typeof OPERATIONS, Operation<object, number> & Tasks<object, number>>;

/**
 * `twin` sends the call twice concurrently, and `again` repeats it after it ends. Streams reconnect every `pieceLength`
 * events.
 */
export interface CallPattern {
  readonly repeat: "twin" | "again" | undefined;
  readonly pieceLength: number;
}

/** Simulates the agents, which call through the real client, and their users, who decide on any instance. */
export class Callers {
  retries = 0;
  readonly mcp: McpCallers = new McpCallers();
  private clients: Jobs[] = [];
  private nextReleaseClients: Jobs[] = [];
  private readonly cancels = new Map<CallRecord, () => Promise<void>>();
  private decisionCount = 0;

  constructor(
    private readonly url: string,
    private readonly tokens: readonly BoundToken[],
    private readonly instances: readonly ServerInstance[],
    private readonly timeoutMs: number,
  ) {}

  /** Creates the clients, which stay pinned to the first release. */
  async connect(): Promise<void> {
    this.clients = await this.createPinnedClients(fetch);
  }

  /** Creates the clients for calls of the kind `added`, which reach only upgraded instances. */
  async connectToNextRelease(): Promise<void> {
    this.nextReleaseClients = await this.createPinnedClients((url, init) => {
      const headers = new Headers(init?.headers);
      headers.set(NEXT_RELEASE_HEADER, "true");
      return fetch(url, { ...init, headers });
    });
  }

  async makeCall(call: CallRecord, { repeat, pieceLength }: CallPattern): Promise<void> {
    const signal = AbortSignal.timeout(this.timeoutMs);
    const startTime = performance.now();
    const boundToken = this.tokens[call.user] as BoundToken;
    let streaming: Promise<void> | undefined;
    async function readEvents(task: string): Promise<void> {
      const pieces = await readStream(task, boundToken, pieceLength, signal);
      call.stream = { pieces, whole: await readStream(task, boundToken, Infinity, signal) };
    }
    const attempt = async (): Promise<void> => {
      const onTask = (task: string): void => {
        call.tasks.add(task);
        if (call.kind === "stream" || call.kind === "approved") streaming ??= readEvents(task);
      };
      const onTicket = (ticket: string, cancel: () => Promise<void>): void => {
        call.tasks.add(ticket);
        this.cancels.set(call, cancel);
      };
      call.outcomes.push(
        await (call.binding === "mcp"
          ? this.mcp.callWithRetries(call, signal, onTicket)
          : this.callWithRetries(call, signal, onTask)),
      );
      call.durationMs ??= performance.now() - startTime;
    };
    // A read has no key, and an expired approval releases the key of an MCP call, so each repeat would be a new task.
    const hasKey = call.kind !== "stream" && !(call.binding === "mcp" && call.kind === "unanswered");
    await Promise.all([attempt(), hasKey && repeat === "twin" && attempt()]);
    if (hasKey && repeat === "again") await attempt();
    await streaming;
    this.cancels.delete(call);
  }

  /** Decides an approval according to the call's kind. The same approval may be delivered more than once. */
  async respondToApproval(call: CallRecord, approval: ApprovalMessage): Promise<void> {
    const approve = { verdict: "approved", digest: approval.digest } as const;
    const deny = { verdict: "denied" } as const;
    const sendDecision = (decision: Decision, target = approval): Promise<void> => this.decide(call, target, decision);
    if (call.kind === "denied") {
      await sendDecision(deny);
      // An approval after a denial must have no effect.
      if (call.appliedVerdicts.length > 0) await sendDecision(approve);
    } else if (call.kind === "unanswered") {
      await sendDecision(approve, { ...approval, approver: { ...approval.approver, subject: "user:other" } });
    } else {
      call.isApproved = true;
      const cancel =
        call.kind === "contested" &&
        this.cancels
          .get(call)?.()
          .catch(() => {});
      await Promise.all([
        cancel,
        ...(call.kind !== "contested"
          ? [sendDecision(approve), sendDecision(approve)]
          : [sendDecision(deny), sendDecision(approve)]),
      ]);
    }
  }

  /** Creates one client per user, pinned to the served group digest as a generated client is. */
  private async createPinnedClients(send: typeof fetch): Promise<Jobs[]> {
    const { url } = this;
    const { groups } = (await (await send(new URL("/.well-known/bowline", url))).json()) as Manifest;
    const group = { name: "jobs", descriptor: getPathDigest(groups[0]?.descriptors ?? ""), operations: OPERATIONS };
    return this.tokens.map((boundToken) =>
      createGroupClient(remoteTransport({ url, fetch: send, credentials: () => boundToken }), group),
    );
  }

  private async decide(call: CallRecord, approval: ApprovalMessage, decision: Decision): Promise<void> {
    for (const deadline = Date.now() + this.timeoutMs; Date.now() < deadline; await setTimeout(RETRY_MS)) {
      const isApplied = await (this.instances[this.decisionCount++ % this.instances.length] as ServerInstance).decide(
        approval,
        decision,
      );
      if (isApplied) call.appliedVerdicts.push(decision.verdict);
      if (isApplied !== null || call.outcomes.length > 0) return;
    }
  }

  /** Continues after the client's own retries end, with the same idempotency key or from the task's URL. */
  private async callWithRetries(
    call: CallRecord,
    signal: AbortSignal,
    onTask: (url: string) => void,
  ): Promise<CallRecord["outcomes"][number]> {
    const clients = call.kind === "added" ? this.nextReleaseClients : this.clients;
    const operation = (clients[call.user] as Jobs)[CALL_KINDS[call.kind].capability];
    const [input, options] = [{ call: call.number }, { idempotencyKey: `call-${call.number}`, signal }];
    let url: string | undefined;
    for (; !signal.aborted; await setTimeout(RETRY_MS)) {
      try {
        if (call.kind === "write") return { end: "succeeded", result: await operation(input, options) };
        const handle = await (url ? operation.resume(url, { signal }) : operation.start(input, options));
        url = handle.url as string;
        onTask(url);
        this.cancels.set(call, handle.cancel);
        return { end: "succeeded", result: await handle.result() };
      } catch (error) {
        const { code = String(error) } = error as BowlineError;
        if (!signal.aborted && (!isOutcomeUncertain(code) || code === "invalid-receipt")) return { end: code };
        this.retries++;
      }
    }
    return { end: "stuck" };
  }
}
