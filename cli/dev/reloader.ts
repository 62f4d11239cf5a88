import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Model } from "../../compiler/model.js";
import { formatCliError } from "../errors.js";
import { DirectoryWatcher } from "../input/directory-watcher.js";
import { watchSources } from "../input/watch-sources.js";
import { type Hooks, loadHooks } from "../serve/hooks.js";
import { loadHandlers } from "../serve/load-handlers.js";
import { UserModuleLoader } from "../serve/user-modules.js";
import { printError, printNote } from "../terminal.js";

const MODULE_NAME = /^[^.].*\.[cm]?[jt]s$/;
const NATIVE_MODULE = /\.[cm]?js$/;

export interface LoadedProject {
  readonly model: Model;
  readonly handlers: object;
  readonly hooks: Hooks;
  /** The directory that `handlers` were loaded from. */
  readonly handlersDirectory: string | undefined;
}

/** Watches sources, handlers and hooks, and calls `apply` after each change that loads without errors. */
export class Reloader {
  private readonly watcher = new DirectoryWatcher();
  private queue = Promise.resolve();
  /** The last model that had no errors. */
  private model: Model | undefined;
  /** Reused while its files are unchanged, so that handlers retain their in-memory state. */
  private loader = new UserModuleLoader();
  private fileVersions = new Map<string, string>();
  private lastError: string | undefined;

  constructor(
    private readonly path: string,
    private readonly handlerDirectories: readonly string[],
    private readonly hooksFile: string | undefined,
    private readonly apply: (loaded: LoadedProject) => Promise<void>,
  ) {}

  /** Rejects if the first load fails, since there is no previous version to serve. */
  async start(): Promise<void> {
    await new Promise<void>((resolve, reject) => {
      watchSources([this.path], async (checkFiles) => {
        const isFirst = this.model === undefined;
        await this.enqueue(() => this.load(checkFiles())).then(resolve, isFirst ? reject : printReloadError);
      }).catch(reject);
    });
    void this.reloadOnHandlerChanges();
  }

  private async reloadOnHandlerChanges(): Promise<never> {
    for (;;) {
      await this.watcher.waitForChange();
      const before = this.lastError;
      await this.enqueue(async () => {
        const changed = this.findChangedFiles();
        // After a failed load, retry even without a change: a missing import may exist now.
        if (changed.length === 0 && before === undefined) return this.updateWatchers();
        if (changed.some((file) => NATIVE_MODULE.test(file) && this.fileVersions.has(file))) {
          printNote("Node caches a JavaScript module once it is loaded, so a change to one needs a restart");
        }
        await this.load(this.model as Model).catch((error: unknown) => {
          if (changed.length > 0 || this.lastError !== before) printReloadError(error);
        });
      }).catch(printError);
    }
  }

  private async load(model: Model): Promise<void> {
    this.model = model;
    // Watch before loading, since files may still be added to a new directory.
    this.updateWatchers();
    if (this.lastError !== undefined || this.findChangedFiles().length > 0) {
      this.loader.clearJsonCache();
      this.loader = new UserModuleLoader();
    }
    // Read before loading, so that an edit during the load counts as a change.
    const before = this.readFileVersions(this.fileVersions.keys());
    const directory = this.handlerDirectories.find(existsSync);
    try {
      const handlers = await loadHandlers(model, directory, this.loader);
      await this.apply({
        model,
        handlers,
        hooks: await loadHooks(this.hooksFile, this.loader),
        handlersDirectory: directory,
      });
      this.lastError = undefined;
    } catch (error) {
      this.lastError = formatCliError(error);
      throw error;
    } finally {
      this.fileVersions = new Map([...this.readFileVersions(this.loader.files), ...before]);
      this.updateWatchers();
    }
  }

  private updateWatchers(): void {
    const { watcher } = this;
    const files = [...this.fileVersions.keys()];
    const directories = [...this.handlerDirectories, ...this.loader.missingImportDirectories];
    watcher.replaceWatchers(() => {
      for (const path of [...directories, ...files]) watcher.observeEntry(path);
      for (const directory of new Set([...directories, ...files.map(dirname)])) {
        if (existsSync(directory)) watcher.observeDirectory(directory);
      }
    });
  }

  private findChangedFiles(): string[] {
    return [...this.readFileVersions(this.fileVersions.keys())].flatMap(([file, version]) =>
      version === this.fileVersions.get(file) ? [] : file,
    );
  }

  /** Returns the inode, size and modification time of `files` and of the modules in the handlers directory. */
  private readFileVersions(files: Iterable<string>): Map<string, string> {
    const directory = this.handlerDirectories.find(existsSync);
    const names = directory === undefined ? [] : readdirSync(directory).filter((name) => MODULE_NAME.test(name));
    const paths = [...files, ...names.map((name) => join(directory as string, name))];
    return new Map(
      paths.map((file) => {
        const stats = statSync(file, { throwIfNoEntry: false });
        return [file, `${stats?.ino} ${stats?.size} ${stats?.mtimeMs}`];
      }),
    );
  }

  /** Runs `task` after all earlier tasks have settled. */
  private enqueue(task: () => Promise<void>): Promise<void> {
    const done = this.queue.then(task);
    this.queue = done.catch(() => {});
    return done;
  }
}

function printReloadError(error: unknown): void {
  printError(error);
  printNote("the last good version is still served");
}
