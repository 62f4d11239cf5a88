import type { Json } from "../compiler/schema/json.js";

/** Changes to a capability's effects, to its authorization, or to the text that a language model reads. */
const SENSITIVE_KINDS = [
  "identity-changed",
  "effect-changed",
  "scopes-changed",
  "step-up-changed",
  "public-changed",
  "review-changed",
  "security-changed",
  "servers-changed",
  "summary-changed",
  "description-changed",
] as const;

export const CHANGE_KINDS = [
  ...SENSITIVE_KINDS,
  "added",
  "removed",
  "renamed",
  "version-changed",
  "idempotency-changed",
  "async-changed",
  "pagination-changed",
  "dry-run-changed",
  "deprecation-changed",
  "annotation-changed",
  "error-added",
  "error-removed",
  "type-changed",
  "value-added",
  "value-removed",
  "member-added",
  "member-removed",
  "presence-changed",
  "direction-changed",
  "openness-changed",
  "default-changed",
  "bound-changed",
  "format-changed",
  "pattern-changed",
  "keyword-changed",
  "route-changed",
  "parameter-changed",
  "media-type-changed",
  "status-changed",
  "header-changed",
  "openapi-changed",
] as const;

/** The category of a change, such as `bound-changed`. */
export type ChangeKind = (typeof CHANGE_KINDS)[number];

export type ChangeSubject = "server" | "group" | "capability" | "webhook" | "signature" | "schema" | "type";

/** A webhook has a `payload` and a `response` in place of an `input` and an `output`. */
export const CHANGE_SIDES = ["input", "output", "error", "dryRun", "payload", "response"] as const;
export type ChangeSide = (typeof CHANGE_SIDES)[number];
const WEBHOOK_SIDES: Partial<Record<ChangeSide, ChangeSide>> = { input: "payload", output: "response" };

/** A change without its location. */
export interface Finding {
  readonly kind: ChangeKind;
  /** Whether a client that works with the old version can fail with the new one. */
  readonly breaking: boolean;
  /** Whether requests and responses are unaffected, but code must change when its SDK is regenerated. */
  readonly breaksSdk?: boolean | undefined;
  /** For a removal, the date that the old version announced for it. */
  readonly sunset?: string | undefined;
  /** Such as `minimum raised from 1 to 2`. */
  readonly message: string;
  /** The complete old value, which `message` may abbreviate. */
  readonly before?: Json | undefined;
  /** The complete new value. */
  readonly after?: Json | undefined;
}

export interface ChangeLocation {
  readonly side?: ChangeSide | undefined;
  /** The status of an error, or of one of several successful responses. */
  readonly status?: string | undefined;
  /** The named type that `path` is relative to, if several paths lead to that type. */
  readonly type?: string | undefined;
  /** The old name of `type`, if it differs. */
  readonly formerType?: string | undefined;
  /** Such as `lines[].quantity`. */
  readonly path?: string | undefined;
}

/** One difference between two versions of an API, as `diff` returns it. */
export interface Change extends Finding, ChangeLocation {
  /** True if a person should review it even when it is compatible, such as a changed scope or description. */
  readonly sensitive: boolean;
  /** The `names` that it breaks, on the wire or in SDKs, without a new major version. */
  readonly unannounced: readonly string[];
  readonly subject: ChangeSubject;
  /** Capability ids, or the names of other subjects. Only a change in a shared type has several. */
  readonly names: readonly string[];
  /** The location and the message as one line. */
  readonly sentence: string;
}

/** The capability, group, type or other subject that a change belongs to. */
export interface ChangeOwner {
  readonly subject: ChangeSubject;
  readonly name: string;
  /** Whether it has a new major version, which permits breaking changes. */
  readonly hasMajorBump: boolean;
}

/** Creates the change for a finding. All `owners` must have the same `subject`. */
export function createChange(
  finding: Finding,
  owners: readonly ChangeOwner[],
  rawLocation: ChangeLocation = {},
): Change {
  const { kind, breaking, breaksSdk = false, sunset, message, before, after } = finding;
  const { subject } = owners[0] as ChangeOwner;
  const { side } = rawLocation;
  const location = subject === "webhook" && side ? { ...rawLocation, side: WEBHOOK_SIDES[side] ?? side } : rawLocation;
  const names = owners.map(({ name }) => name);
  const locationText = [formatSide(location), location.path].filter(Boolean).join(" ");
  return {
    kind,
    breaking,
    breaksSdk,
    sunset,
    sensitive: (SENSITIVE_KINDS as readonly string[]).includes(kind),
    unannounced:
      breaking || breaksSdk ? owners.filter(({ hasMajorBump }) => !hasMajorBump).map(({ name }) => name) : [],
    subject,
    names,
    side: location.side,
    status: location.status,
    type: location.type,
    formerType: location.formerType,
    path: location.path || undefined,
    message,
    before,
    after,
    sentence: [formatHeading({ ...location, subject, names }), locationText, message].filter(Boolean).join(": "),
  };
}

export function formatHeading({
  subject,
  names,
  type,
  formerType,
}: ChangeLocation & Pick<Change, "subject" | "names">): string {
  if (type === undefined) return formatSubject(subject, names[0] ?? "");
  return formerType === undefined ? `type ${type}` : `type ${type} (was ${formerType})`;
}

export function formatSubject(subject: ChangeSubject, name: string): string {
  return subject === "capability" ? name : `${subject} ${name}`.trimEnd();
}

export function formatSide({ side, status }: ChangeLocation): string {
  return [side === "dryRun" ? "dry run" : side, status].filter(Boolean).join(" ");
}

/** Creates the finding that a subject was added, or else removed. `sunset` is the announced date of a removal. */
export function createExistenceFinding(isAdded: boolean, sunset?: string): Finding {
  const kind = isAdded ? "added" : "removed";
  return { kind, breaking: !isAdded, message: appendSunset(kind, sunset), sunset };
}

export function appendSunset(message: string, sunset: string | undefined): string {
  return sunset === undefined ? message : `${message}, with its sunset on ${sunset}`;
}
