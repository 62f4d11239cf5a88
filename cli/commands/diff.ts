import { type Command, InvalidArgumentError, Option } from "commander";
import { stringifyJson } from "../../compiler/schema/json.js";
import type { Change } from "../../diff/change.js";
import { formatChangelog } from "../../diff/changelog.js";
import { diff } from "../../diff/index.js";
import { type AcceptedChange, type DiffPolicy, evaluateChanges, SEVERITIES, type Severity } from "../../diff/policy.js";
import { formatChangeReport } from "../../diff/report.js";
import { parseDate } from "../../diff/sunset.js";
import { writeFileAtomically } from "../../runtime/node/atomic-file.js";
import { runFileOperation, UsageError } from "../errors.js";
import { createAllowOutsideOption, createReportFormatOption, formatExamples, parseNonEmpty } from "../flags.js";
import { formatChangeAnnotation } from "../github-annotations.js";
import { readDiffPolicy } from "../input/diff-policy.js";
import { loadApi } from "../input/load-api.js";
import { print, printNote, showPhaseStatus } from "../terminal.js";

interface DiffFlags {
  readonly format: "text" | "json" | "github" | "markdown";
  readonly failOn: Severity;
  readonly policy?: string;
  readonly accept?: string;
  readonly date?: string;
  readonly allowOutside?: boolean;
}

export function defineCommand(command: Command): void {
  command
    .argument("<old>", "BSig, an OpenAPI document, an MCP tool list or a JSON Schema: a file, a directory or a URL")
    .argument("<new>", "the new version, in any of those forms")
    .addOption(createReportFormatOption("markdown"))
    .addOption(
      new Option("--fail-on <severity>", "the lowest severity that fails; warning includes renames in SDKs")
        .choices(SEVERITIES)
        .default("error"),
    )
    .option("--policy <file>", "a JSON file of accepted changes and severities", parseNonEmpty)
    .option("--accept <reason>", "add the failing changes to the --policy file, with this reason", parseNonEmpty)
    .option("--date <YYYY-MM-DD>", "the date that sunsets are compared with (default: today)", parseDateFlag)
    .addOption(createAllowOutsideOption())
    .addHelpText(
      "after",
      formatExamples(
        "diff released/api api",
        "diff v1.yaml v2.yaml --format markdown",
        'diff v1.yaml v2.yaml --policy api-changes.json --accept "No client sends it"',
      ),
    )
    .action(runDiff);
}

function parseDateFlag(value: string): string {
  if (parseDate(value) !== value) throw new InvalidArgumentError("It must be a date, such as 2027-03-31.");
  return value;
}

async function runDiff(oldSource: string, newSource: string, flags: DiffFlags): Promise<void> {
  const { format, allowOutside, failOn, date, accept, policy: policyPath } = flags;
  if (accept !== undefined && !policyPath?.endsWith(".json"))
    throw new UsageError("--accept needs --policy <file>, with the .json file to write");
  let policy = policyPath === undefined ? {} : await readDiffPolicy(policyPath, accept !== undefined);
  const { model: oldModel } = await loadApi(oldSource, { allowOutside });
  const { model: newModel } = await loadApi(newSource, { allowOutside });
  showPhaseStatus("Comparing the versions");
  const rawChanges = diff(oldModel, newModel, { typeNames: true });
  const evaluate = (): ReturnType<typeof evaluateChanges> => evaluateChanges(rawChanges, { ...policy, failOn, date });

  const applicable = listApplicableEntries(policy, rawChanges);
  if (accept !== undefined && policyPath !== undefined) {
    const failing = new Set(evaluate().flatMap(({ fails, sentence }) => (fails ? [sentence] : [])));
    policy = { ...policy, accepted: [...applicable, ...[...failing].map((change) => ({ change, reason: accept }))] };
    runFileOperation("write", policyPath, () => writeFileAtomically(policyPath, `${stringifyJson(policy, 2)}\n`));
  } else if (applicable.length < (policy.accepted?.length ?? 0)) {
    const staleCount = (policy.accepted?.length ?? 0) - applicable.length;
    printNote(`${policyPath}: ${staleCount} of the accepted entries match no change. The next --accept removes them.`);
  }

  const changes = evaluate();
  const ok = !changes.some(({ fails }) => fails);
  if (format === "github")
    for (const change of changes) if (change.fails || change.severity !== "info") print(formatChangeAnnotation(change));
  if (format === "json") print(stringifyJson({ ok, changes }, 2));
  else if (format === "markdown") print(formatChangelog(changes, oldModel, newModel));
  else print(formatChangeReport(changes, newModel));
  if (!ok) process.exitCode = 1;
}

function listApplicableEntries({ accepted = [] }: DiffPolicy, changes: readonly Change[]): AcceptedChange[] {
  const sentences = new Set(changes.map(({ sentence }) => sentence));
  return accepted.filter(({ change }) => sentences.has(change));
}
