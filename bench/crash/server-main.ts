import { setTimeout } from "node:timers/promises";
import { createMcpBinding } from "../../entries/mcp.js";
import type { Context, HttpHandler, HttpOptions } from "../../entries/runtime.js";
import { listen, openStore } from "../../entries/runtime-node.js";
import type { ApprovalChannel } from "../../server/tasks/approval.js";
import type { Capability, FromInstance, ToInstance } from "./api.js";

export type InstanceSettings = Pick<HttpOptions, "base" | "issuer" | "keys" | "tasks"> & {
  readonly store: string;
  /** How far ahead the process's `Date.now` is. */
  readonly clockSkewMs?: number;
};

type Input = { readonly call: number };

const sendToParent = (message: FromInstance): Promise<unknown> => new Promise((sent) => process.send?.(message, sent));

/** Runs one server process. Effects are IPC messages to the parent, so they are recorded independently of the store. */
export async function serve(createHandler: (handlers: object, options: HttpOptions) => HttpHandler): Promise<void> {
  const settings: InstanceSettings = JSON.parse(process.env.INSTANCE_SETTINGS as string);
  const { clockSkewMs } = settings;
  const getSystemTime = Date.now;
  if (clockSkewMs) Date.now = () => getSystemTime() + clockSkewMs;
  const pendingEffects = new Map<number, (entry: number) => void>();
  let lastTag = 0;

  async function recordEffect({ call }: Input): Promise<number> {
    const tag = ++lastTag;
    const recorded = new Promise<number>((resolve) => pendingEffects.set(tag, resolve));
    await sendToParent({ type: "effect", tag, call });
    // The delay ensures that a kill at any time interrupts some effects.
    await setTimeout(call % 40);
    return recorded.finally(() => pendingEffects.delete(tag));
  }
  async function survey(input: Input, { progress }: Context): Promise<number> {
    for (const percent of [20, 40, 60, 80]) {
      progress({ percent });
      await setTimeout(110);
    }
    return recordEffect(input);
  }
  const returnCallNumber = ({ call }: Input): number => call;
  const jobs = {
    book: recordEffect,
    settle: recordEffect,
    pay: recordEffect,
    refund: recordEffect,
    payDryRun: ({ call }: Input) => ({ amount: call }),
    survey,
    skip: returnCallNumber,
    wait: returnCallNumber,
  } satisfies Record<Capability | "payDryRun", unknown>;
  const approvals: ApprovalChannel = {
    prompt: () => ({ method: "parent" }),
    async start({ id, approver, digest, input }) {
      await sendToParent({ type: "question", approval: { id, approver, digest, call: (input as Input).call } });
      return {};
    },
  };

  const limits = { rate: { requests: 1e9, windowSeconds: 60 } };
  // With a short wait, some tasks end within their request and others through a ticket.
  const mcp = createMcpBinding({ waitTimeoutMs: 500 });
  const handler = createHandler({ jobs }, { ...settings, store: openStore(settings.store), approvals, limits, mcp });
  process.on("disconnect", () => process.exit());
  process.on("message", async (message: ToInstance) => {
    if (message.type === "recorded") return pendingEffects.get(message.tag)?.(message.entry);
    const { tag, approval, decision } = message;
    const isApplied = await handler.approvals.decide(approval.id, approval.approver, decision).catch(() => null);
    await sendToParent({ type: "decided", tag, isApplied });
  });
  await sendToParent({ type: "ready", port: (await listen(handler, { port: 0, host: "127.0.0.1" })).port });
}
