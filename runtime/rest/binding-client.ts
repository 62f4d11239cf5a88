import { getCallId } from "../client/errors.js";
import { BowlineError } from "../protocol/error.js";
import { createLocalProblem } from "../protocol/local-problems.js";
import type { DryRunAnswer } from "../protocol/messages.js";
import { CAPABILITY_HEADER, DRY_RUN_PATH, RESPOND_ASYNC } from "./binding.js";
import { sendRestCall, sendWithRetries } from "./exchange.js";
import type { CallContext, Exchange } from "./features.js";
import { generateIdempotencyKey, sendWithIdempotencyKey } from "./idempotency.js";
import type { PreparedRequest } from "./request.js";
import { percentEncode } from "./styles.js";

const IDEMPOTENT_METHOD = /^(GET|HEAD|OPTIONS|TRACE|QUERY|PUT|DELETE) /;

const withIdempotence = (exchange: Exchange, idempotent: boolean): Exchange => ({
  ...exchange,
  info: { ...exchange.info, idempotent },
});

/**
 * Sends a request to the REST binding of a bsig server, and follows its task if it becomes one. For any other server,
 * the method decides whether to retry unless the table does.
 */
export async function sendToBinding(exchange: Exchange, prepare: () => PreparedRequest): Promise<Response> {
  const { id, api, call, info } = exchange;
  const isRepeatable = info.idempotent ?? IDEMPOTENT_METHOD.test(info.rest.route);
  if (!api.isBinding) return sendWithIdempotencyKey(withIdempotence(exchange, isRepeatable), prepare);
  const mayBeTask = (info.async ?? info.stepUp) !== undefined;
  // The capability says whether it is idempotent, and its method does not.
  const hasUnrepeatableEffect = info.effect !== "read" && info.idempotent !== true;
  // The binding ignores the idempotency key of a public call.
  const isUnprotected = hasUnrepeatableEffect && info.rest.security?.length === 0;
  const retried = withIdempotence(exchange, isRepeatable && !isUnprotected);
  if (mayBeTask && call.resume !== undefined) return pollTask(exchange, call.resume);

  const prepared = prepare();
  // Without a key, a retry would create a second task or have a second effect.
  const needsKey = mayBeTask || (hasUnrepeatableEffect && isRepeatable);
  const idempotencyKey = call.idempotencyKey ?? (needsKey ? generateIdempotencyKey() : undefined);
  // The fragment is not sent, so the route alone may not identify the operation.
  if (info.rest.route.includes("#")) prepared.headers.unshift([CAPABILITY_HEADER, percentEncode(id)]);
  if (mayBeTask) prepared.headers.unshift(["prefer", RESPOND_ASYNC]);
  const accepted = await sendWithRetries({ ...retried, call: { ...call, idempotencyKey } }, () => prepared);
  const isTask = accepted.status === 202 && accepted.headers.get("preference-applied") === RESPOND_ASYNC;
  if (!mayBeTask || !isTask) return accepted;
  return pollTask(exchange, accepted.headers.get("location") ?? "", accepted);
}

async function pollTask(exchange: Exchange, location: string, accepted?: Response): Promise<Response> {
  const { call, base } = exchange;
  const { followTask } = await import("./task.js");
  return followTask(call, location, base, accepted, exchange.scope, (method, path, prefer, scope) =>
    sendWithRetries(
      {
        ...withIdempotence(exchange, true),
        call: { ...call, idempotencyKey: undefined },
        base: new URL(base.origin),
        scope,
      },
      () => ({ method, path, query: [], headers: [["prefer", prefer]] }),
    ),
  );
}

/** Only the REST binding has dry runs. Any other server would take the request for the real call. */
export async function rejectDryRun({ call }: Pick<CallContext, "call">): Promise<never> {
  throw new BowlineError(getCallId(call), createLocalProblem("dry-run-unsupported"));
}

/** Sends a dry run to the REST binding. */
export async function sendDryRun(context: CallContext): Promise<DryRunAnswer> {
  const { info, features } = context;
  const route = info.rest.route.replace(" ", ` ${DRY_RUN_PATH}`);
  const rest = { ...info.rest, route, reads: "json" as const, accept: "application/json" };
  const { result } = await (features.sendCall ?? sendRestCall)({ ...context, info: { ...info, effect: "read", rest } });
  return result as DryRunAnswer;
}
