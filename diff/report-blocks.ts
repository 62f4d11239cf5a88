import { getUnion, groupBy } from "../compiler/collections.js";
import { type Change, formatHeading, formatSide, formatSubject } from "./change.js";
import { formatShortList } from "./format.js";
import type { EvaluatedChange } from "./policy.js";

/** The same change in at least this many capabilities is reported once. */
const MIN_REPEATS = 4;

/** Changes that differ only in their side or in their owners. */
interface ReportEntry {
  readonly change: EvaluatedChange;
  readonly sides: readonly string[];
  readonly names: readonly string[];
}

/** The changes of one shared type, or of one list of subjects. */
export interface ReportBlock {
  /** Such as `type Pet`, for a shared type. */
  readonly typeHeading: string | undefined;
  /** Such as `invoices.create` or `webhook paid`. */
  readonly subjects: readonly string[];
  readonly lines: readonly ReportLine[];
}

export interface ReportLine {
  /** The side, the path and the message. */
  readonly text: string;
  readonly change: EvaluatedChange;
}

/** Groups `changes` for a report, and merges those that repeat. */
export function createReportBlocks(changes: readonly EvaluatedChange[]): ReportBlock[] {
  return [...groupBy(mergeChanges(changes), getBlockKey).values()].map((entries) => {
    const { change } = entries[0] as ReportEntry;
    const subjectLists = [...groupBy(entries, ({ names }) => names)].map(([names, [entry]]) =>
      names.map((name) => formatSubject((entry as ReportEntry).change.subject, name)),
    );
    return {
      typeHeading: change.type === undefined ? undefined : formatHeading(change),
      subjects: subjectLists.reduce(getUnion),
      lines: entries.map(({ change, sides }) => {
        const location = [formatShortList(sides, " and "), change.path].filter(Boolean).join(" ");
        return { text: [location, change.message].filter(Boolean).join(": "), change };
      }),
    };
  });
}

/** Merges the changes that have the same path and message into entries, which list the affected names and sides. */
function mergeChanges(changes: readonly EvaluatedChange[]): ReportEntry[] {
  const getKey = ({
    subject,
    type,
    formerType,
    path,
    message,
    before,
    after,
    reason,
    fails,
  }: EvaluatedChange): string =>
    JSON.stringify([
      subject,
      type,
      formerType,
      path,
      message,
      reason,
      fails,
      // Long strings can differ in a part that the message omits.
      typeof before === "string" && before,
      typeof after === "string" && after,
    ]);
  const createEntry = (group: readonly EvaluatedChange[]): ReportEntry => ({
    change: group[0] as EvaluatedChange,
    sides: [...new Set(group.map(formatSide))],
    names: group.length === 1 ? (group[0] as Change).names : [...new Set(group.flatMap(({ names }) => names))],
  });
  return [...groupBy(changes, getKey).values()].flatMap((group) => {
    const { type, kind } = group[0] as Change;
    if (type !== undefined) return createEntry(group);
    const byName = [...groupBy(group, ({ names }) => names[0]).values()].map(createEntry);
    // Each added or removed subject gets its own line.
    if (kind === "added" || kind === "removed") return byName;
    return [...groupBy(byName, ({ sides }) => sides.join()).values()].flatMap((entries) =>
      entries.length < MIN_REPEATS
        ? entries
        : { ...(entries[0] as ReportEntry), names: entries.flatMap(({ names }) => names) },
    );
  });
}

function getBlockKey({ change, names }: ReportEntry): string {
  return change.type === undefined ? `${change.subject} ${names.join()}` : formatHeading(change);
}
