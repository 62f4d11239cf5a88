import { statSync } from "node:fs";
import { dirname } from "node:path";
import { type ParsedFile, parseFile } from "../../compiler/compile.js";
import type { SourceFile } from "../../compiler/diagnostics/diagnostic.js";
import { IncrementalChecker } from "../../compiler/incremental.js";
import type { Model } from "../../compiler/model.js";
import { reparseFile } from "../../compiler/source.js";
import { formatCliError, runFileOperation } from "../errors.js";
import { printError } from "../terminal.js";
import { restoreV8Defaults } from "../v8-flags.js";
import { DirectoryWatcher } from "./directory-watcher.js";
import { findSources } from "./find-sources.js";
import { assertFitsInHeap } from "./heap-limit.js";
import { checkSources, loadLibraries, showSourceStatus } from "./load-program.js";
import { readText } from "./read-text.js";

/** Calls `onChange` now and after each change to the sources, one call at a time, and prints what it throws. */
export async function watchSources(
  paths: readonly string[],
  onChange: (checkFiles: () => Model, startedAt: number) => Promise<void>,
): Promise<never> {
  restoreV8Defaults();
  const checker = new IncrementalChecker();
  const watcher = new DirectoryWatcher();
  let parsedFiles = new Map<string, ParsedFile>();
  let lastTimestamps = "";
  let lastReadError: string | undefined;

  /** Returns undefined if no source changed, since other files, such as the output, also cause events. */
  function readChangedSources(): ParsedFile[] | undefined {
    let hasChanged = false;
    const currentFiles = new Map<string, ParsedFile>();
    function parseIfChanged({ path, text }: SourceFile): ParsedFile {
      const cached = parsedFiles.get(path);
      const file = cached?.text === text ? cached : cached ? reparseFile(cached, text) : parseFile({ path, text });
      hasChanged ||= file !== cached;
      // A reparsed file replaces the cached one at once, since a later read may throw.
      parsedFiles.set(path, file);
      currentFiles.set(path, file);
      return file;
    }
    const files = watcher.replaceWatchers(() => {
      const sources = findSources(paths, watcher).map((path) => ({ path, text: readText(path) }));
      assertFitsInHeap(sources);
      if (parsedFiles.size === 0) showSourceStatus(sources);
      return loadLibraries(
        sources.map(parseIfChanged),
        (path) => {
          watcher.observeDirectory(dirname(path));
          return parseIfChanged({ path, text: readText(path) });
        },
        (path) => watcher.observeEntry(path),
      );
    });
    const timestamps = files
      .map(({ path }) => `${path}\0${runFileOperation("read", path, () => statSync(path)).mtimeMs}`)
      .join("\0");
    const unchanged = timestamps === lastTimestamps && !hasChanged;
    parsedFiles = currentFiles;
    lastTimestamps = timestamps;
    lastReadError = undefined;
    return unchanged ? undefined : files;
  }

  for (let isFirstRun = true; ; isFirstRun = false) {
    const startedAt = Date.now();
    try {
      const files = readChangedSources();
      if (files !== undefined) await onChange(() => checkSources(files, checker), startedAt).catch(printError);
    } catch (error) {
      // An error on the first run, such as a mistyped path, ends the command.
      if (isFirstRun) {
        watcher.replaceWatchers(() => undefined);
        throw error;
      }
      if (formatCliError(error) !== lastReadError) printError(error);
      lastReadError = formatCliError(error);
      lastTimestamps = "";
    }
    await watcher.waitForChange();
  }
}
