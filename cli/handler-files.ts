import { existsSync, readdirSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { type HandlerOutline, outlineHandlerFile } from "../codegen/handlers/outline.js";
import {
  createHandlerFileFilter,
  type HandlerFile,
  type HandlerPlan,
  planHandlers,
  SCRIPT_EXTENSION,
} from "../codegen/handlers/plan.js";
import { buildSkeletons, type Skeleton } from "../codegen/skeleton.js";
import type { ImportExtension } from "../codegen/text/import-extension.js";
import type { Model } from "../compiler/model.js";
import { getCachePath, readCacheFile, writeCacheFile } from "./cache.js";
import { InputError, runFileOperation } from "./errors.js";
import { readText } from "./input/read-text.js";
import { computeChecksum } from "./output/output-manifest.js";
import { resolveRealPath } from "./paths.js";

const IGNORED_NAME = /^\.|^(node_modules|__tests__|__mocks__)$|\.(test|spec|d)\.\w+$/;
/** Part of a cache file's name. Increment it when `outlineHandlerFile` changes its result. */
const OUTLINE_FORMAT = 2;

/** Plans the stubs that `handlersDirectory` lacks. `outputDirectory` is where server.ts is generated. */
export async function planHandlerFiles(
  model: Model,
  handlersDirectory: string,
  outputDirectory: string,
  importExtension: ImportExtension = "js",
): Promise<HandlerPlan> {
  const skeletons = buildSkeletons(model);
  const serverName = importExtension === "none" ? "server" : `server.${importExtension}`;
  const serverPath = relative(handlersDirectory, join(outputDirectory, serverName)).replaceAll(sep, "/");
  const serverModule = serverPath.startsWith("../") || isAbsolute(serverPath) ? serverPath : `./${serverPath}`;
  const cache = new OutlineCache(handlersDirectory);
  const files = await cache.outlineFiles(readHandlerFiles(handlersDirectory), skeletons);
  const plan = await planHandlers(skeletons, files, serverModule);
  cache.save([...files, ...plan.files]);
  return plan;
}

/** Reads the scripts in and below `directory`, the shallowest first. Their `objects` are empty until outlined. */
export function readHandlerFiles(directory: string): HandlerFile[] {
  const files: HandlerFile[] = [];
  const prefixes = existsSync(directory) ? [""] : [];
  for (const prefix of prefixes) {
    const path = join(directory, prefix);
    const entries = runFileOperation("read", path, () => readdirSync(path, { withFileTypes: true }));
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (IGNORED_NAME.test(entry.name)) continue;
      if (SCRIPT_EXTENSION.test(entry.name)) files.push(readHandlerFile(directory, prefix + entry.name));
      else if (entry.isDirectory()) prefixes.push(`${prefix}${entry.name}/`);
    }
  }
  return files;
}

function readHandlerFile(directory: string, path: string): HandlerFile {
  const fullPath = join(directory, path);
  try {
    return { path, text: readText(fullPath), objects: [] };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const reason = error.message.slice(`cannot read ${fullPath}: `.length).replace(/\.$/, "");
    return { path, text: "", objects: [], error: reason };
  }
}

/**
 * The outlines of the files that were last scaffolded or parsed in one handlers directory, by the checksum of their
 * text, so that the TypeScript parser loads only after an edit. It is in the user's cache directory and not in the
 * output manifest, because projects commit that file, and an edit to a handler must not change it.
 */
export class OutlineCache {
  private readonly path: string | undefined;
  private readonly json: string;

  constructor(handlersDirectory: string) {
    const directoryKey = computeChecksum(Buffer.from(resolveRealPath(handlersDirectory)));
    this.path = getCachePath(`${OUTLINE_FORMAT}-${directoryKey}.outlines`);
    this.json = readCacheFile(this.path)?.toString() ?? "{}";
  }

  /** Returns the files that may contain handlers, each with its outline. */
  async outlineFiles(files: readonly HandlerFile[], skeletons: readonly Skeleton[]): Promise<HandlerFile[]> {
    const outlines: Record<string, HandlerOutline> = JSON.parse(this.json);
    const outlined: HandlerFile[] = [];
    for (const file of files.filter(createHandlerFileFilter(skeletons))) {
      if (file.text === "") outlined.push(file);
      else outlined.push({ ...file, ...(outlines[getCacheKey(file)] ?? (await outlineHandlerFile(file.text))) });
    }
    return outlined;
  }

  /** Replaces the cached outlines with those of `files`. */
  save(files: readonly HandlerFile[]): void {
    const entries = files.map((file) => [getCacheKey(file), { objects: file.objects, error: file.error }]);
    const json = JSON.stringify(Object.fromEntries(entries));
    if (json !== this.json) writeCacheFile(this.path, Buffer.from(json));
  }
}

function getCacheKey({ text }: HandlerFile): string {
  return computeChecksum(Buffer.from(text));
}
