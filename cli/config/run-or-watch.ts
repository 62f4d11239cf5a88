import { UsageError } from "../errors.js";
import { DirectoryWatcher } from "../input/directory-watcher.js";
import { hasHttpScheme } from "../input/read-document.js";
import { prependTime, print, printError } from "../terminal.js";
import { restoreV8Defaults } from "../v8-flags.js";
import { InputTracker } from "./input-tracker.js";

/** Throws if `isWatching` and `source` is a URL, which has no file to watch. */
export function assertWatchable(source: string, isWatching: boolean | undefined): void {
  if (isWatching && hasHttpScheme(source)) throw new UsageError("--watch needs a file or a directory, not a URL");
}

/**
 * Runs `generate` and prints the summary that it returns. If `isWatching`, runs it again after each change to a file
 * that it has passed to `onRead`, and an error does not end the command.
 */
export async function runOrWatch(
  isWatching: boolean | undefined,
  generate: (onRead?: (path: string) => void) => Promise<string>,
): Promise<void> {
  if (!isWatching) return print(await generate());
  restoreV8Defaults();
  const watcher = new DirectoryWatcher();
  let inputs: InputTracker | undefined;
  for (;;) {
    // The tracker adds its watchers again before it compares the files, so no change is missed.
    if (watcher.replaceWatchers(() => inputs?.hasChanged()) !== false) {
      inputs = new InputTracker(watcher);
      await generate(inputs.track).then((summary) => print(prependTime(summary)), printError);
    }
    await watcher.waitForChange();
  }
}
