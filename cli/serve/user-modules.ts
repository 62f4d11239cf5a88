import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, sep } from "node:path";
import type { Jiti, ModuleCache } from "jiti";
import * as runtime from "../../entries/runtime.js";
import * as client from "../../entries/runtime-client.js";
import { InputError } from "../errors.js";
import { readText } from "../input/read-text.js";
import { PACKAGE_ROOT } from "../installation.js";
import { colorize, printMessage } from "../terminal.js";

const nativeCache = createRequire(join(PACKAGE_ROOT, "package.json")).cache;

const MISSING_IMPORT = /^Cannot find module '(\.\.?\/.*)'\nRequire stack:\n- (.*)/;

export type ModuleExports = Readonly<Record<string, unknown>>;

/** Loads the user's modules with one module cache. A new instance evaluates them again. */
export class UserModuleLoader {
  private readonly cache: ModuleCache = {};
  private readonly entryFiles = new Set<string>();
  private readonly jsonFiles = new Set<string>();
  /** The directories in which a relative import was not found. */
  readonly missingImportDirectories = new Set<string>();

  /** @param virtualModules - By specifier, further modules that are shared with bsig instead of being resolved. */
  constructor(private readonly virtualModules: Readonly<Record<string, unknown>> = {}) {}

  /** The user's files that were loaded, including by a load that failed. */
  get files(): string[] {
    return [...new Set([...this.entryFiles, ...Object.keys(this.cache), ...this.jsonFiles])].filter(isUserFile);
  }

  /**
   * Evaluates a module. The exports are wrapped in an object, since an export named `then` would make them a thenable.
   */
  async load(path: string): Promise<{ exports: ModuleExports }> {
    const source = readText(path);
    const filename = realpathSync.native(path).replaceAll(sep, "/");
    this.entryFiles.add(filename);
    const jiti = await createJitiLoader(filename, this.virtualModules);
    const previouslyLoaded = new Set(Object.keys(nativeCache));
    try {
      const { cache } = this;
      if (cache[filename] !== undefined) return { exports: cache[filename].exports };
      return { exports: (await jiti.evalModule(source, { filename, cache, async: true })) as ModuleExports };
    } catch (error) {
      const [, missing, importer] = MISSING_IMPORT.exec(error instanceof Error ? error.message : "") ?? [];
      if (missing && importer) this.missingImportDirectories.add(dirname(join(dirname(importer), missing)));
      throw new InputError(`cannot load ${path}: ${formatUserError(error)}`);
    } finally {
      for (const file of Object.keys(nativeCache)) {
        if (!previouslyLoaded.has(file) && isUserFile(file) && file.endsWith(".json")) this.jsonFiles.add(file);
      }
    }
  }

  /** Removes the loaded JSON modules from Node's cache, so that the next loader reads them again. */
  clearJsonCache(): void {
    for (const file of this.jsonFiles) delete nativeCache[file];
  }
}

async function createJitiLoader(filename: string, virtualModules: object): Promise<Jiti> {
  const { createJiti } = await import("jiti");
  return createJiti(filename, {
    moduleCache: false,
    // jiti's cache would be in the project, or in a directory that other users can write to.
    fsCache: false,
    tsconfigPaths: true,
    // The server recognizes its errors with `instanceof`, and the project need not have bsig installed.
    virtualModules: { "bsig/runtime": runtime, "bsig/runtime/client": client, ...virtualModules },
  });
}

function isUserFile(file: string): boolean {
  return !/[\\/]node_modules[\\/]/.test(file);
}

/** Formats an error with only those stack frames that are in the user's files. */
export function formatUserError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const frames = (error.stack ?? "").split("\n").filter((line) => /^\s+at .*:\d+:\d+\)?$/.test(line));
  const userFrames = frames.filter((line) => isUserFile(line) && !/\bnode:|[\\/]dist[\\/](cli|bsig)\.cjs/.test(line));
  return [error.message.replace(/\nRequire stack:/, "\nIt is imported by:").trimEnd(), ...userFrames].join("\n");
}

/** Logs uncaught errors, so that a handler's timer or unhandled rejection does not terminate the server. */
export function logUncaughtErrors(): void {
  process.on("uncaughtException", (error) => printMessage(`${colorize("error", "error")}: ${formatUserError(error)}`));
}
