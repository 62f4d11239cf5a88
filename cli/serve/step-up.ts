import { isIP } from "node:net";
import type { StepUpOptions } from "../../server/approvals/options.js";
import type { HttpOptions } from "../../server/bindings/bowline/options.js";
import { webhookSender } from "../../server/tasks/node/webhook-sender.js";
import { readClientKey } from "../call/credentials.js";
import { UsageError, withInputErrors } from "../errors.js";
import type { ServerFlags } from "./flags.js";
import { createSecretReader, SECRET_FLAG_HINT } from "./secret.js";

const LOOPBACK_ADDRESSES = ["127.0.0.1", "::1"];

export interface StepUpFlags {
  readonly stepUp?: StepUpOptions["method"];
  readonly stepUpClient?: string;
  readonly stepUpSecret?: string;
  readonly stepUpKey?: string;
  readonly stepUpPath?: string;
}

/** Returns undefined if no `--step-up` flag is set. `flags` must have passed `assertRequiredFlags`. */
export function parseStepUpFlags(flags: StepUpFlags): StepUpOptions | undefined {
  const { stepUp: method, stepUpClient: clientId, stepUpSecret: secret, stepUpKey: key, stepUpPath: path } = flags;
  if (method === undefined) {
    if ((clientId ?? secret ?? key ?? path) === undefined) return undefined;
    throw new UsageError("the other --step-up options need --step-up ciba or --step-up page");
  }
  const clientSecret = secret === undefined ? undefined : createSecretReader("--step-up-secret", secret);
  if (secret !== undefined && clientSecret === undefined) {
    throw new UsageError(`--step-up-secret takes env:<variable> or file:<path>. ${SECRET_FLAG_HINT}`);
  }
  const privateKey = key === undefined ? undefined : readClientKey(key);
  return { method, clientId: clientId as string, clientSecret, privateKey, path };
}

/** Parses the flags for machine approvers and webhooks. If `isDevelopment`, webhooks may also go to loopback. */
export function parseTaskFlags(
  { machineApprover = [], allowCallback = [], callbackNetwork = [] }: ServerFlags,
  isDevelopment: boolean,
): Pick<HttpOptions, "machineApprover" | "webhooks"> {
  const approvers = new Map<string, string>();
  for (const [client, user] of parsePairs(machineApprover, /^([^=]+)=(.+)$/, "--machine-approver <client id>=<sub>")) {
    if (approvers.has(client)) throw new UsageError(`--machine-approver names ${client} twice`);
    approvers.set(client, user);
  }
  const allow: Record<string, string[]> = Object.create(null);
  for (const [client, url] of parsePairs(allowCallback, /^(.+?)=(https?:.+)$/, "--allow-callback <client id>=<url>")) {
    allow[client] = [...(allow[client] ?? []), url];
  }
  if (!callbackNetwork.every((range) => isIP(range.replace(/\/\d{1,3}$/, "")))) {
    throw new UsageError("--callback-network takes an IP address, or a range such as 10.1.0.0/16");
  }
  if (callbackNetwork.length > 0 && allowCallback.length === 0) {
    throw new UsageError("--callback-network needs --allow-callback");
  }
  const privateAddresses = [...callbackNetwork, ...(isDevelopment ? LOOPBACK_ADDRESSES : [])];
  return {
    machineApprover: ({ client }) => approvers.get(client),
    webhooks:
      allowCallback.length === 0 ? undefined : withInputErrors(() => webhookSender({ allow, privateAddresses })),
  };
}

function parsePairs(values: readonly string[], pattern: RegExp, usage: string): [string, string][] {
  return values.map((value) => {
    const [, name, pairValue] = pattern.exec(value) ?? [];
    if (name === undefined || pairValue === undefined) throw new UsageError(`write it as ${usage}`);
    return [name, pairValue];
  });
}
