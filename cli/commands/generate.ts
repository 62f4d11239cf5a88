import { type Command, Option } from "commander";
import { applyPagination } from "../../codegen/config/apply-pagination.js";
import { applyRenames } from "../../codegen/config/apply-renames.js";
import { ConfigError } from "../../codegen/config/config-error.js";
import type { Json } from "../../compiler/schema/json.js";
import { InputTracker } from "../config/input-tracker.js";
import {
  createConfigLoader,
  findConfigFile,
  loadConfig,
  locateError,
  type ResolvedApi,
  type ResolvedOutput,
} from "../config/load-config.js";
import { loadOverlays } from "../config/overlays.js";
import { formatExamples, parseNonEmpty } from "../flags.js";
import { DirectoryWatcher } from "../input/directory-watcher.js";
import { isBsigPath } from "../input/load-api.js";
import { prependTime, print, printError } from "../terminal.js";
import { restoreV8Defaults } from "../v8-flags.js";
import { buildOutput, DEFAULT_OUTPUT_KINDS, isDocsOnly, validateBuildOptions } from "./build.js";
import { loadSdkSource, type SdkSource, writeSdk } from "./sdk.js";

interface GenerateOptions {
  readonly config?: string;
  readonly watch?: boolean;
  readonly check?: boolean;
  readonly force?: boolean;
}

/** An API as its source declares it, and as its clients show it. */
interface LoadedSources {
  readonly declared: SdkSource;
  readonly client: SdkSource;
}

export function defineCommand(command: Command): void {
  command
    .option("-c, --config <file>", "the configuration file (default: bsig.config.ts)", parseNonEmpty)
    .option("-w, --watch", "generate again whenever a source, an overlay or the configuration changes")
    .addOption(new Option("--check", "change nothing, and fail if an output is stale").conflicts(["watch", "force"]))
    .option("--force", "replace output files that were edited, or not written by bsig")
    .addHelpText("after", formatExamples("generate", "generate --watch", "generate -c web/bsig.config.ts --check"))
    .action(runGenerate);
}

async function runGenerate(options: GenerateOptions): Promise<void> {
  const file = options.config ?? findConfigFile();
  if (options.watch) return watchConfig(file, options);
  for (const api of await loadConfig(file, createConfigLoader())) {
    if (!(await generateApi(api, options))) process.exitCode = 1;
  }
}

/** Generates every API after a change to the configuration, and otherwise those whose files have changed. */
async function watchConfig(file: string, options: GenerateOptions): Promise<never> {
  restoreV8Defaults();
  const watcher = new DirectoryWatcher();
  let configInputs: InputTracker | undefined;
  let configFiles: string[] = [];
  let apiInputs = new Map<ResolvedApi, InputTracker | undefined>();
  for (;;) {
    // Each tracker adds its watchers again before it compares the files, so no change is missed.
    watcher.replaceWatchers(() => undefined);
    if (configInputs?.hasChanged() !== false) {
      configInputs = new InputTracker(watcher);
      // The imports of the previous load are tracked first, so that an edit during this load counts as a change.
      for (const path of [file, ...configFiles]) configInputs.track(path);
      const loader = createConfigLoader();
      const apis = await loadConfig(file, loader).catch(printError);
      for (const path of loader.files) if (!configFiles.includes(path)) configInputs.track(path);
      configFiles = loader.files;
      loader.clearJsonCache();
      apiInputs = new Map(apis?.map((api) => [api, undefined]));
    }
    for (const [api, oldInputs] of apiInputs) {
      if (oldInputs?.hasChanged() === false) continue;
      const inputs = new InputTracker(watcher);
      apiInputs.set(api, inputs);
      await generateApi(api, options, inputs.track);
    }
    await watcher.waitForChange();
  }
}

/** Writes each output of `api`, and prints a line or an error for it. Returns whether all succeeded. */
async function generateApi(
  api: ResolvedApi,
  options: GenerateOptions,
  onRead?: (path: string) => void,
): Promise<boolean> {
  const sources = await loadSources(api, onRead).catch((error) => printError(locateError(error, api.location)));
  if (!sources) return false;
  let hasSucceeded = true;
  for (const output of api.outputs) {
    try {
      const summary = await writeOutput(api, output, sources, options);
      print(options.watch ? prependTime(summary) : summary);
    } catch (error) {
      printError(locateError(error, output.location));
      hasSucceeded = false;
    }
  }
  return hasSucceeded;
}

async function loadSources(api: ResolvedApi, onRead: ((path: string) => void) | undefined): Promise<LoadedSources> {
  const { source, overlays = [], allowOutside, tokenEnv, pagination, rename } = api;
  const applyOverlays = overlays.length === 0 ? undefined : await loadOverlays(api, onRead);
  let isPatched = false;
  const transform =
    applyOverlays &&
    ((document: Json): void => {
      applyOverlays(document);
      isPatched = true;
    });
  const declared = await loadSdkSource(source, { allowOutside, tokenEnv, transform, onRead });
  if (transform !== undefined && !isPatched)
    throw new ConfigError(["overlays"], "an overlay patches a JSON or YAML document, but `source` is BSig or a server");
  const isBowlineServer =
    declared.pins?.server !== undefined ||
    api.outputs.some((output) => (output.kind === undefined || output.kind === "sdk") && output.rest);
  let { model } = declared;
  if (pagination !== undefined) model = applyPagination(model, pagination);
  if (rename !== undefined) model = applyRenames(model, rename, isBowlineServer);
  return { declared, client: { ...declared, model } };
}

async function writeOutput(
  { source }: ResolvedApi,
  output: ResolvedOutput,
  { declared, client }: LoadedSources,
  { check, force }: GenerateOptions,
): Promise<string> {
  const importExtension = (output.kind !== "custom" && output.importExtension) || "js";
  const common = { output: output.directory, importExtension, check, force };
  if (output.kind !== "build") {
    if (output.kind !== "custom" && output.package !== undefined && output.importExtension !== undefined)
      throw new ConfigError(["importExtension"], "it cannot be combined with `package`");
    return writeSdk(source, client, { ...output, ...common, omitsSdk: output.kind === "custom" });
  }
  const options = { ...output, ...common, emit: output.emit ?? DEFAULT_OUTPUT_KINDS, emitters: output.emitters ?? [] };
  if (!isBsigPath(source) && !isDocsOnly(options))
    throw new ConfigError(["kind"], '"build" needs a BSig source. Run `bsig import` first');
  validateBuildOptions(options);
  return buildOutput(declared.model, options);
}
