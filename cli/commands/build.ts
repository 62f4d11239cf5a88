import { join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { createDocsEmitter } from "../../codegen/emitters/docs/index.js";
import { createDocumentEmitters } from "../../codegen/emitters/documents.js";
import type { Emitter } from "../../codegen/emitters/emitter.js";
import type { IntegrationName } from "../../codegen/emitters/integration-names.js";
import type { ImportExtension } from "../../codegen/text/import-extension.js";
import type { OutputFile } from "../../compiler/emit/index.js";
import type { OpenApiVersion } from "../../compiler/emit/openapi-versions/index.js";
import type { Model } from "../../compiler/model.js";
import { toRestBindingModel } from "../../compiler/rest-binding.js";
import { assertWatchable, runOrWatch } from "../config/run-or-watch.js";
import { InputError, UsageError } from "../errors.js";
import {
  createAllowOutsideOption,
  createImportExtensionOption,
  createIntegrationsOption,
  formatExamples,
  parseNonEmpty,
  SOURCE_PATHS_HELP,
} from "../flags.js";
import { isBsigPath, loadApi } from "../input/load-api.js";
import { checkSources, parseSources } from "../input/load-program.js";
import { applyChanges, type FileWrite } from "../output/apply-changes.js";
import { emitWithNotes, printDependencies } from "../output/emit.js";
import { createOpenApiVersionOption, createRestOpenApiEmitter } from "../output/openapi.js";
import {
  type EmittedOutput,
  hasGeneratedFile,
  planOutput,
  throwIfConflicts,
  throwIfStale,
} from "../output/plan-output.js";
import { isWithin, resolveRealPath } from "../paths.js";
import {
  formatCount,
  formatIndentedList,
  prependTime,
  print,
  printNote,
  printNotes,
  printWarning,
} from "../terminal.js";

interface BuildOptions {
  readonly output: string;
  readonly emit: readonly OutputKind[];
  /** The user's emitters, from the configuration file. */
  readonly emitters?: readonly Emitter[];
  readonly handlers?: string;
  readonly importExtension: ImportExtension;
  readonly openapiVersion?: OpenApiVersion;
  readonly with?: readonly IntegrationName[];
  readonly rest?: boolean;
  readonly allowOutside?: boolean;
  readonly watch?: boolean;
  readonly check?: boolean;
  readonly force?: boolean;
}

export function defineCommand(command: Command): void {
  command
    .argument("<path...>", `${SOURCE_PATHS_HELP}; with --emit docs, also an OpenAPI document or its URL`)
    .requiredOption("-o, --output <directory>", "the output directory", parseNonEmpty)
    .addOption(
      new Option("--emit <kinds>", `any of ${OUTPUT_KINDS.join(", ")}, comma-separated`)
        .argParser(collectOutputKinds)
        .default(DEFAULT_OUTPUT_KINDS, "all but docs"),
    )
    .option("--handlers <directory>", "add handler stubs here, outside the output directory", parseNonEmpty)
    .addOption(createImportExtensionOption())
    .addOption(createOpenApiVersionOption())
    .option("--rest", "also write the OpenAPI document and the client of the REST binding, in rest/")
    .addOption(createIntegrationsOption())
    .addOption(createAllowOutsideOption())
    .option("-w, --watch", "rebuild whenever a source changes")
    .addOption(new Option("--check", "change nothing, and fail if the output is stale").conflicts(["watch", "force"]))
    .option("--force", "replace output files that were edited, or not written by bsig")
    .addHelpText(
      "after",
      formatExamples(
        "build api -o generated --handlers handlers --watch",
        "build api.bsig -o out --emit schema,openapi",
        "build openapi.yaml -o site --emit docs",
      ),
    )
    .action(runBuild);
}

/** Parses one `--emit`. The first occurrence replaces the default, and later ones add to it. */
function collectOutputKinds(list: string, previous: readonly OutputKind[]): OutputKind[] {
  const names = list.split(",").map((name) => name.trim());
  if (!names.every((name) => OUTPUT_KINDS.includes(name as OutputKind))) {
    throw new InvalidArgumentError(`Choose from ${OUTPUT_KINDS.join(", ")}.`);
  }
  return OUTPUT_KINDS.filter(
    (kind) => names.includes(kind) || (previous !== DEFAULT_OUTPUT_KINDS && previous.includes(kind)),
  );
}

async function runBuild(paths: string[], options: BuildOptions): Promise<void> {
  validateBuildOptions(options);
  const [source = ""] = paths;
  if (paths.length === 1 && isDocsOnly(options) && !isBsigPath(source)) {
    assertWatchable(source, options.watch);
    return runOrWatch(options.watch, async (onRead) => {
      const { model, notes } = await loadApi(source, { allowOutside: options.allowOutside, onRead });
      printNotes(notes);
      return buildOutput(model, options);
    });
  }
  if (!options.watch) {
    const model = checkSources(parseSources(paths));
    if (lacksManifest(model, options)) printNote(NO_MANIFEST_NOTE);
    return print(await buildOutput(model, options));
  }
  const { watchSources } = await import("../input/watch-sources.js");
  let isNoteShown = false;
  await watchSources(paths, async (checkFiles, startedAt) => {
    const model = checkFiles();
    if (lacksManifest(model, options) && !isNoteShown) printNote(NO_MANIFEST_NOTE);
    isNoteShown = lacksManifest(model, options);
    const summary = await buildOutput(model, options);
    print(prependTime(`${summary} (${Date.now() - startedAt} ms)`));
  });
}

const NO_MANIFEST_NOTE = "there is no bowline/manifest.json, because no `server` block names a `publisher`";

/** Whether the build writes only the reference site, which needs no BSig source. */
export function isDocsOnly({ emit }: Pick<BuildOptions, "emit">): boolean {
  return emit.length === 1 && emit[0] === "docs";
}

/** A default build has no note: `bsig dev` and `bsig serve` make their own manifest. */
function lacksManifest(model: Model, { emit }: BuildOptions): boolean {
  return emit !== DEFAULT_OUTPUT_KINDS && emit.includes("descriptors") && model.server?.publisher === undefined;
}

export function validateBuildOptions({ handlers, output, emit, rest, with: integrations = [] }: BuildOptions): void {
  if (integrations.length > 0 && !rest && !emit.includes("client"))
    throw new UsageError("--with needs `client` among the kinds in --emit, or --rest");
  if (handlers === undefined) return;
  if (!emit.includes("server")) throw new UsageError("--handlers needs `server` among the kinds in --emit");
  if (isWithin(resolveRealPath(output), resolveRealPath(handlers))) {
    throw new UsageError(`handlers are your own code, so --handlers must lie outside the output directory ${output}`);
  }
}

/** Client and server share types.ts, so emitting one also emits the other if the output directory already has it. */
function getKindsToEmit({ emit, output }: BuildOptions): readonly OutputKind[] {
  if (emit.includes("client") === emit.includes("server")) return emit;
  const otherKind = emit.includes("client") ? "server" : "client";
  return hasGeneratedFile(output, `${otherKind}.ts`)
    ? OUTPUT_KINDS.filter((kind) => kind === otherKind || emit.includes(kind))
    : emit;
}

/** Writes the output, or only verifies it with `--check`. Returns a summary line. */
export async function buildOutput(model: Model, options: BuildOptions): Promise<string> {
  const { output, handlers } = options;
  const emitted = await emitOutputs(model, getKindsToEmit(options), options);
  // Without --rest, a full build removes the files of an earlier one that had it.
  if (options.rest || options.emit === DEFAULT_OUTPUT_KINDS) {
    emitted.push({ kinds: ["rest"], files: options.rest ? await emitRestBinding(model, options) : [] });
  }
  if (options.emitters !== undefined) {
    const { outputs, dependencies } = await emitWithNotes(model, options.emitters);
    emitted.push({ kinds: ["custom"], files: outputs.flatMap(({ files }) => files) });
    printDependencies(output, dependencies);
  }
  const plan = planOutput(output, emitted);
  const stubs = await planHandlerWrites(model, options);
  if (options.check) {
    throwIfStale(plan, stubs.writes);
    return `${output} is up to date`;
  }
  if (!options.force) throwIfConflicts(plan);
  applyChanges([...stubs.writes, ...plan.writes, ...plan.manifestWrites], plan.removals);

  const parts = [`${formatCount(plan.writes.length, "file")} written`];
  if (plan.unchangedCount > 0) parts.push(`${plan.unchangedCount} unchanged`);
  if (plan.removals.length > 0) parts.push(`${plan.removals.length} removed`);
  if (stubs.addedCount > 0) parts.push(`${formatCount(stubs.addedCount, "handler")} added to ${handlers}`);
  const sentences = [`Built ${output}: ${parts.join(", ")}`];
  if (options.emit.includes("docs")) sentences.push(`The reference site is ${join(output, "docs", "index.html")}`);
  if (options.rest) sentences.push(`For a REST client generator, use ${join(output, "rest", "openapi.json")}`);
  return sentences.join(". ");
}

export const DEFAULT_OUTPUT_KINDS = ["schema", "openapi", "descriptors", "client", "server"] as const;
const OUTPUT_KINDS = [...DEFAULT_OUTPUT_KINDS, "docs"] as const;

type OutputKind = (typeof OUTPUT_KINDS)[number];

async function emitOutputs(
  model: Model,
  kinds: readonly OutputKind[],
  { output, importExtension, openapiVersion, rest, with: names }: BuildOptions,
): Promise<EmittedOutput[]> {
  const emitters = createDocumentEmitters(openapiVersion).filter(({ name }) => kinds.includes(name as OutputKind));
  const codeKinds = kinds.filter((kind) => kind === "client" || kind === "server");
  if (codeKinds.length > 0) {
    const { createTypeScriptEmitter } = await import("../../codegen/emitters/typescript.js");
    const [client, server] = [kinds.includes("client"), kinds.includes("server")];
    // With --rest, the integrations are those of the REST client.
    emitters.push(createTypeScriptEmitter({ client, server, importExtension, integrations: rest ? [] : names }));
  }
  if (kinds.includes("docs")) emitters.push(createDocsEmitter({ directory: "docs", rest }));
  const { outputs, dependencies } = await emitWithNotes(model, emitters);
  printDependencies(output, dependencies);
  return outputs.map(({ name, files }) => ({ kinds: name === "typescript" ? codeKinds : [name], files }));
}

async function emitRestBinding(
  sourceModel: Model,
  { output, importExtension, openapiVersion: version, with: integrations }: BuildOptions,
): Promise<OutputFile[]> {
  const { createTypeScriptEmitter } = await import("../../codegen/emitters/typescript.js");
  const emitters: Emitter[] = [
    createRestOpenApiEmitter(version),
    createTypeScriptEmitter({ client: true, server: false, importExtension, integrations }),
  ];
  const { outputs, dependencies } = await emitWithNotes(toRestBindingModel(sourceModel), emitters);
  printDependencies(output, dependencies);
  return outputs.flatMap(({ files }) => files.map(({ path, text }) => ({ path: `rest/${path}`, text })));
}

/** Plans the writes to the user's handler files, and prints the warnings about them. */
async function planHandlerWrites(
  model: Model,
  { handlers: directory, output, importExtension }: BuildOptions,
): Promise<{ writes: FileWrite[]; addedCount: number }> {
  if (directory === undefined) return { writes: [], addedCount: 0 };
  const { planHandlerFiles } = await import("../handler-files.js");
  const { files, added, removed, errors, warnings } = await planHandlerFiles(model, directory, output, importExtension);
  const prependDirectory = (message: string): string => join(directory, "/") + message;
  if (errors.length > 0) {
    throw new InputError(`cannot update the handlers:\n${formatIndentedList(errors.map(prependDirectory))}`);
  }
  for (const warning of warnings) printWarning(prependDirectory(warning));
  if (removed.length > 0) {
    printWarning(
      `these handlers in ${directory} no longer have a capability, and were not deleted:\n${formatIndentedList(removed)}`,
    );
  }
  const writes = files.map(({ path, text }) => ({ path: join(directory, path), content: text, isUserFile: true }));
  return { writes, addedCount: added.length };
}
