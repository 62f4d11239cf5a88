import type { AuditRecord } from "../../server/service/audit-log.js";
import { toPrintable } from "../printable.js";
import type { AssembledServer } from "../serve/assemble.js";
import { formatCount, formatIndentedList, prependTime, printMessage } from "../terminal.js";
import { APPROVALS_PATH } from "./approvals.js";

/** Logs how many handlers are implemented, forwarded and mocked. The first load also lists the mocked ones. */
export function logLoad(
  { implemented, forwarded, unimplemented }: AssembledServer,
  directory: string | undefined,
  upstream: string | undefined,
  isFirst: boolean,
): void {
  const parts = [
    ...(directory === undefined ? [] : [`${formatCount(implemented.length, "handler")} from ${directory}`]),
    ...(upstream === undefined ? [] : [`${forwarded.length} forwarded to ${upstream}`]),
    `${unimplemented.length} mocked`,
  ];
  const names = isFirst && unimplemented.length > 0 ? `:\n${formatIndentedList(unimplemented)}` : "";
  logWithTime(`${isFirst ? "Loaded" : "Reloaded"}: ${parts.join(", ")}${names}`);
}

/** Logs a request, and how to approve it if it awaits approval. */
export function logRequest(record: AuditRecord, origin: string, hasPage: boolean): void {
  const { status, outcome, capability, path, sub, act, client_id, ms, approval } = record;
  const agents = act?.length ? ` by ${act.join(" from ")}` : "";
  const caller = sub === undefined ? "" : ` for ${sub}${agents} in ${client_id}`;
  logWithTime(toPrintable(`${status} ${outcome} ${capability ?? path}${caller} (${ms} ms)`));
  if (record.reason !== undefined) printMessage(`  ${toPrintable(record.reason)}`);
  if (approval === undefined) return;
  const methods = [
    ...(hasPage ? [`${origin}${APPROVALS_PATH}/${approval}`] : []),
    `bsig approve --dev ${origin} ${approval}`,
  ];
  logWithTime(`Waiting for approval ${approval}. To answer:\n  ${methods.join("\n  ")}`);
}

function logWithTime(text: string): void {
  printMessage(prependTime(text));
}
