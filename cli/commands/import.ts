import { existsSync, readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Command } from "commander";
import { compileParsedFiles } from "../../compiler/compile.js";
import { getAllCapabilities, type Model } from "../../compiler/model.js";
import { parseFile } from "../../compiler/source.js";
import { printImported } from "../../importers/document/print-imported.js";
import { importDocument } from "../../importers/import-document.js";
import type { Imported } from "../../importers/imported.js";
import {
  getPreviousImport,
  type ImportDirectory,
  readExistingImport,
  recordIncomingFiles,
} from "../../importers/reimport/files.js";
import { type ImportPlan, planImport } from "../../importers/reimport/plan.js";
import { IMPORT_RECORD_NAME } from "../../importers/reimport/record.js";
import { InputError, runFileOperation, UsageError } from "../errors.js";
import { createAllowOutsideOption, formatExamples, parseNonEmpty } from "../flags.js";
import { findSources } from "../input/find-sources.js";
import { checkImportedFiles, isBsigPath } from "../input/load-api.js";
import { parseSources } from "../input/load-program.js";
import { readDocument } from "../input/read-document.js";
import { readText } from "../input/read-text.js";
import { applyChanges } from "../output/apply-changes.js";
import { toPrintable } from "../printable.js";
import { formatCount, formatIndentedList, print, printNotes, printWarning } from "../terminal.js";

interface ImportOptions {
  readonly output: string;
  readonly allowOutside?: boolean;
  readonly force?: boolean;
}

export function defineCommand(command: Command): void {
  command
    .argument("<source>", "a JSON or YAML file, or its URL", parseNonEmpty)
    .requiredOption(
      "-o, --output <directory>",
      "the output directory; its reviews and edits are preserved",
      parseNonEmpty,
    )
    .addOption(createAllowOutsideOption())
    .option("--force", "replace your edits where the document has changed too")
    .addHelpText(
      "after",
      formatExamples("import openapi.yaml -o api", "import https://example.com/openapi.json -o api"),
    )
    .action(runImport);
}

async function runImport(source: string, { output, allowOutside, force }: ImportOptions): Promise<void> {
  if (isBsigPath(source))
    throw new UsageError(`${source} is not a document: expected an OpenAPI, JSON Schema or MCP file`);
  const directory = openImportDirectory(output);
  const existing = readExistingImport(directory);
  const previous = getPreviousImport(existing, !force);
  const imported = await readDocument(source, { allowOutside }, (text, options) =>
    importDocument(text, { ...options, previous }),
  );
  // The printed text is parsed and checked again, so that nothing is written that does not build.
  const files = printImported(imported).map(parseFile);
  const model = checkImportedFiles(files);
  const plan = planImport(directory, existing, recordIncomingFiles(files, model));
  if (plan.conflicts.length > 0 && !force) {
    const hint = "Import into another directory to compare, or pass --force to take the document's version.";
    throw new InputError(
      `nothing was written, because work would be lost:\n${formatIndentedList(plan.conflicts)}\n${hint}`,
    );
  }
  applyChanges(
    [...plan.writes, ...plan.recordWrites],
    plan.removals.map((path) => ({ path, root: output })),
  );

  printNotes(imported.notes);
  warnOfLostReviews(plan);
  print(formatSummary(output, model, imported, plan));
  if (plan.userEditedPaths.length > 0 && compileParsedFiles(parseSources([output])).model === undefined) {
    printWarning(`with your own changes, ${output} has errors. \`bsig check\` shows them.`);
  }
}

function openImportDirectory(path: string): ImportDirectory {
  const isEmpty = !existsSync(path) || runFileOperation("write", path, () => readdirSync(path)).length === 0;
  const sources = isEmpty ? [] : findSources([path], undefined, { allowEmpty: true });
  // A subdirectory with its own record is another import, whose capabilities may have the same ids.
  const isInNestedImport = (name: string): boolean =>
    dirname(name) !== "." &&
    (existsSync(join(path, dirname(name), IMPORT_RECORD_NAME)) || isInNestedImport(dirname(name)));
  return {
    path,
    sourceNames: sources
      .map((source) => relative(path, source))
      .filter((name) => !isInNestedImport(name))
      .sort(),
    getPath: (name) => join(path, name),
    exists: (name) => existsSync(join(path, name)),
    readText: (name) => readText(join(path, name)),
  };
}

function warnOfLostReviews({ reviews: { invalidatedIds, removedIds } }: ImportPlan): void {
  const warn = (ids: readonly string[], cause: string): void => {
    if (ids.length > 0)
      printWarning(
        `${formatCount(ids.length, "review")} lapsed, as ${cause}:\n${formatIndentedList(ids.map(toPrintable))}`,
      );
  };
  warn(invalidatedIds, "the operation or a type that it uses has changed");
  warn(removedIds, "the document no longer has the operation under that name");
}

function formatSummary(
  output: string,
  model: Model,
  { files: { length: fileCount }, effectsHint }: Imported,
  { writes, removals, reviews }: ImportPlan,
): string {
  const capabilities = getAllCapabilities(model);
  const contents = [
    capabilities.length > 0 && formatCount(capabilities.length, "capability", "capabilities"),
    model.webhooks.length > 0 && formatCount(model.webhooks.length, "webhook"),
    model.root !== undefined && "a schema",
    formatCount(model.types.size, "type"),
  ];
  const changes = [
    `${formatCount(writes.length, "file")} written`,
    fileCount > writes.length && `${fileCount - writes.length} unchanged`,
    removals.length > 0 && `${removals.length} removed`,
    reviews.preservedIds.length > 0 && `${formatCount(reviews.preservedIds.length, "review")} kept`,
  ];
  const unreviewedCount = capabilities.filter(({ reviewed }) => !reviewed).length;
  const pendingCount = Math.max(unreviewedCount - reviews.preservedIds.length, 0);
  const declaredCount = capabilities.length - unreviewedCount;
  const lines = [
    `Imported ${contents.filter(Boolean).join(", ")} into ${output}: ${changes.filter(Boolean).join(", ")}`,
    declaredCount > 0 &&
      `The document gives ${formatCount(declaredCount, "effect")} in \`x-bowline\`, which need no review.`,
    pendingCount > 0 && effectsHint,
    pendingCount > 0 &&
      `Run \`bsig review ${/\s/.test(output) ? `"${output}"` : output}\` to confirm ${formatCount(pendingCount, "effect")}.`,
  ];
  return lines.filter(Boolean).join("\n");
}
