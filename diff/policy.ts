import type { SchemaObject } from "../compiler/schema/schema.js";
import { CHANGE_KINDS, CHANGE_SIDES, type Change, type ChangeKind, type ChangeSide } from "./change.js";

/** In descending order. */
export const SEVERITIES = ["error", "warning", "info"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Sets the severity of the changes that have all the given properties. */
export interface SeverityRule {
  readonly kind: ChangeKind;
  readonly side?: ChangeSide;
  readonly breaking?: boolean;
  readonly severity: Severity;
}

export interface AcceptedChange {
  /** The `sentence` of the change. */
  readonly change: string;
  readonly reason: string;
}

/** The contents of the file that `bsig diff --policy` reads. */
export interface DiffPolicy {
  /** The first rule that matches a change applies. */
  readonly severities?: readonly SeverityRule[];
  readonly accepted?: readonly AcceptedChange[];
}

export interface EvaluateChangesOptions extends DiffPolicy {
  /** The lowest severity that fails; `error` by default. */
  readonly failOn?: Severity;
  /** The date that sunsets are compared with, as `YYYY-MM-DD`; today in UTC by default. */
  readonly date?: string;
}

/** A change, with the result of applying a policy to it. */
export interface EvaluatedChange extends Change {
  /** By default `error` if it is breaking, `warning` if it breaks only SDK code, and otherwise `info`. */
  readonly severity: Severity;
  /** What permits the change whatever its severity: a new major version, a past sunset or an accepted entry. */
  readonly allowedBy?: "version" | "sunset" | "policy" | undefined;
  /** The reason from the accepted entry. */
  readonly reason?: string | undefined;
  /** Whether it makes `bsig diff` exit with 1. */
  readonly fails: boolean;
}

function createListSchema(required: string[], properties: NonNullable<SchemaObject["properties"]>): SchemaObject {
  return { type: "array", items: { type: "object", required, properties, additionalProperties: false } };
}

export const DIFF_POLICY_SCHEMA: SchemaObject = {
  type: "object",
  additionalProperties: false,
  properties: {
    severities: createListSchema(["kind", "severity"], {
      kind: { enum: [...CHANGE_KINDS] },
      side: { enum: [...CHANGE_SIDES] },
      breaking: { type: "boolean" },
      severity: { enum: [...SEVERITIES] },
    }),
    accepted: createListSchema(["change", "reason"], {
      change: { type: "string" },
      reason: { type: "string", minLength: 1 },
    }),
  },
};

/**
 * Decides which changes fail a build, as `bsig diff` does.
 *
 * @param changes - The result of `diff`.
 * @param options - The policy, the lowest failing severity and the current date.
 * @example
 * const ok = !evaluateChanges(diff(oldModel, newModel), { failOn: "warning" }).some((change) => change.fails);
 */
export function evaluateChanges(changes: readonly Change[], options: EvaluateChangesOptions = {}): EvaluatedChange[] {
  const { severities = [], accepted = [], failOn = "error", date = new Date().toISOString().slice(0, 10) } = options;
  const reasons = new Map(accepted.map(({ change, reason }) => [change, reason]));
  return changes.map((change): EvaluatedChange => {
    const { kind, side, breaking, breaksSdk, sunset, unannounced, sentence } = change;
    const severity =
      severities.find(
        (rule) => rule.kind === kind && (rule.side ?? side) === side && (rule.breaking ?? breaking) === breaking,
      )?.severity ?? (breaking ? "error" : breaksSdk ? "warning" : "info");
    const reason = reasons.get(sentence);
    let allowedBy: EvaluatedChange["allowedBy"];
    if (reason !== undefined) allowedBy = "policy";
    else if (sunset !== undefined && sunset <= date) allowedBy = "sunset";
    else if ((breaking || breaksSdk) && unannounced.length === 0) allowedBy = "version";
    const fails = allowedBy === undefined && SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(failOn);
    return { ...change, severity, allowedBy, reason, fails };
  });
}
