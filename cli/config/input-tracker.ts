import { statSync } from "node:fs";
import type { DirectoryWatcher } from "../input/directory-watcher.js";
import { findSources } from "../input/find-sources.js";
import { resolveRealPath } from "../paths.js";

/** Records the files that a step has read, so that watch mode repeats the step only if one of them changes. */
export class InputTracker {
  private readonly versions = new Map<string, string>();

  constructor(private readonly watcher: DirectoryWatcher) {}

  /** Watches a file, or the .bsig files of a directory. Call it before reading them. */
  readonly track = (path: string): void => {
    this.versions.set(path, this.observe(path));
  };

  /** Watches the recorded paths again, and returns whether any has changed. */
  hasChanged(): boolean {
    return [...this.versions].filter(([path, version]) => this.observe(path) !== version).length > 0;
  }

  private observe(path: string): string {
    this.watcher.observeEntry(path);
    try {
      this.watcher.observeEntry(resolveRealPath(path));
      const files = statSync(path).isDirectory() ? findSources([path], this.watcher) : [path];
      return JSON.stringify(files.map((file) => [file, statSync(file).ctimeMs]));
    } catch {
      // The step itself reports why the path is unreadable.
      return "";
    }
  }
}
