import { groupBy } from "../compiler/collections.js";
import { getAllCapabilities, type Model } from "../compiler/model.js";
import { escapeInvisibleCodePoints, formatShortList } from "./format.js";
import type { EvaluatedChange } from "./policy.js";
import { createReportBlocks, type ReportBlock, type ReportLine } from "./report-blocks.js";
import { getServerVersion } from "./versions.js";

const SECTION_TITLES = ["Breaking changes", "Changes for SDK users", "Deprecations", "Added", "Changed"] as const;

/**
 * Formats `changes` as one release of a Markdown changelog, without changes to descriptions and other annotations.
 *
 * @param changes - The result of `evaluateChanges`.
 * @param before - The model of the old version.
 * @param after - The model of the new version.
 */
export function formatChangelog(changes: readonly EvaluatedChange[], before: Model, after: Model): string {
  const routes = new Map(
    [before, after]
      .flatMap(getAllCapabilities)
      .flatMap(({ id, rest }) => (rest === undefined ? [] : [[id, `${rest.method} ${rest.path}`] as const])),
  );
  const sections = groupBy(changes, getSectionTitle);
  const paragraphs = SECTION_TITLES.flatMap((title) => {
    const blocks = createReportBlocks(sections.get(title) ?? []);
    return blocks.length === 0 ? [] : [`### ${title}`, blocks.map((block) => formatBlock(block, routes)).join("\n")];
  });
  const version = getServerVersion(after);
  const title = version === undefined || version === getServerVersion(before) ? "Unreleased" : escapeMarkdown(version);
  return [`## ${title}`, ...(paragraphs.length > 0 ? paragraphs : ["No changes to the API."])].join("\n\n");
}

function getSectionTitle({ kind, breaking, breaksSdk }: EvaluatedChange): (typeof SECTION_TITLES)[number] | undefined {
  if (breaking) return "Breaking changes";
  if (breaksSdk) return "Changes for SDK users";
  if (kind === "deprecation-changed") return "Deprecations";
  if (/^(annotation|description|summary|review|version)-changed$/.test(kind)) return undefined;
  return kind.endsWith("added") ? "Added" : "Changed";
}

function formatBlock({ typeHeading, subjects, lines }: ReportBlock, routes: ReadonlyMap<string, string>): string {
  const route = subjects.length === 1 ? routes.get(subjects[0] as string) : undefined;
  const subjectList = formatShortList(subjects.map(formatCodeSpan)) + (route ? ` (${formatCodeSpan(route)})` : "");
  const heading = typeHeading === undefined ? subjectList : `${formatCodeSpan(typeHeading)}, in ${subjectList}`;
  const details = lines.map(formatLine);
  return details.length === 1
    ? `- ${heading}: ${details[0]}`
    : [`- ${heading}:`, ...details.map((detail) => `  - ${detail}`)].join("\n");
}

function formatLine({ text, change: { reason } }: ReportLine): string {
  return escapeMarkdown(reason === undefined ? text : `${text}. ${reason}`);
}

/** Escapes inline markup, HTML, mentions and automatic links. */
function escapeMarkdown(text: string): string {
  return escapeInvisibleCodePoints(text).replace(/[\\`*_[\]<>&~$#@]|:(?=\/\/)|(?<=www)\./g, "\\$&");
}

function formatCodeSpan(text: string): string {
  const longestRun = Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const [fence, padding] = ["`".repeat(longestRun + 1), longestRun > 0 ? " " : ""];
  return `${fence}${padding}${escapeInvisibleCodePoints(text)}${padding}${fence}`;
}
