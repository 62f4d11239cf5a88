import { groupBy } from "../compiler/collections.js";
import type { Model } from "../compiler/model.js";
import { escapeInvisibleCodePoints, formatShortList } from "./format.js";
import type { EvaluatedChange } from "./policy.js";
import { createReportBlocks, type ReportBlock, type ReportLine } from "./report-blocks.js";
import { getServerVersion, isDateVersion } from "./versions.js";

const MAX_NAMES = 4;
const SECTION_TITLES = {
  breaking: "Breaking",
  sdk: "Compatible on the wire, but breaking for SDK users",
  sensitive: "Compatible, but worth a look",
  compatible: "Compatible",
} as const;
type Section = keyof typeof SECTION_TITLES;

/** Formats `changes` for the terminal. Changes to annotations, such as examples, are only counted unless they fail. */
export function formatChangeReport(changes: readonly EvaluatedChange[], after: Model): string {
  if (changes.length === 0) return "No changes";
  const sections = groupBy(changes, getSection);
  const lines: string[] = [];
  const [breaking, sdk, sensitive = 0, compatible = 0] = Object.entries(SECTION_TITLES).map(([section, title]) => {
    const blocks = createReportBlocks(sections.get(section as Section) ?? []);
    if (blocks.length === 0) return 0;
    lines.push(title);
    for (const block of blocks) for (const line of formatBlock(block)) lines.push(`  ${line}`);
    lines.push("");
    return blocks.reduce((count, block) => count + block.lines.length, 0);
  });
  const annotations = sections.get(undefined)?.length ?? 0;
  const annotationNote =
    annotations > 0 ? `, and ${annotations} in examples and other annotations (see --format json)` : "";
  const sdkNote = sdk ? `${sdk} for SDK users, ` : "";
  lines.push(`Changes: ${breaking} breaking, ${sdkNote}${sensitive + compatible} compatible${annotationNote}`);
  if (breaking) lines.push(formatVersionHint(sections.get("breaking") ?? [], after));
  return lines.map(escapeInvisibleCodePoints).join("\n");
}

function getSection({ breaking, breaksSdk, sensitive, kind, fails }: EvaluatedChange): Section | undefined {
  if (breaking) return "breaking";
  if (breaksSdk) return "sdk";
  if (sensitive) return "sensitive";
  return kind === "annotation-changed" && !fails ? undefined : "compatible";
}

function formatBlock({ typeHeading, subjects, lines }: ReportBlock): string[] {
  const details = lines.map(formatLine);
  if (typeHeading === undefined && subjects.length === 1 && details.length === 1)
    return [`${subjects[0]}: ${details[0]}`];
  const subjectList = formatShortList(subjects, ", ", MAX_NAMES);
  const heading = typeHeading === undefined ? subjectList : `${typeHeading}, in ${subjectList}`;
  return [`${heading}:`, ...details.map((detail) => `  ${detail}`)];
}

/** Adds a remark if the change passes although it is breaking, or fails although it is not. */
function formatLine({ text, change: { allowedBy, reason, breaking, fails, severity } }: ReportLine): string {
  if (allowedBy === "policy") return `${text} [accepted: ${reason}]`;
  if (allowedBy === "sunset") return `${text} [sunset passed]`;
  return allowedBy === undefined && breaking !== fails ? `${text} [${severity}]` : text;
}

function formatVersionHint(breakingChanges: readonly EvaluatedChange[], after: Model): string {
  if (breakingChanges.every(({ allowedBy }) => allowedBy === "version"))
    return "A new major version announces every breaking change.";
  const failing = breakingChanges.filter(({ fails }) => fails);
  if (failing.length === 0) return "Every breaking change is allowed.";
  if (after.server === undefined && after.groups.length === 0) return "There is no version that could announce them.";
  const version = getServerVersion(after);
  if (isDateVersion(version)) return `The version ${version} is a date, which does not announce a breaking change.`;
  const unversioned = failing.flatMap(({ subject, kind, unannounced }) =>
    subject === "capability" && kind !== "removed" ? unannounced : ["the server"],
  );
  return `A new major version is needed for ${formatShortList([...new Set(unversioned)], ", ", MAX_NAMES)}.`;
}
