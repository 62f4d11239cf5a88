import { compileParsedFiles, type ParsedFile, parseFile } from "../../compiler/compile.js";
import type { Capability } from "../../compiler/model.js";
import { applyReviewsPreservingFormat } from "../../importers/review/rewrite-file.js";
import type { Effect } from "../../runtime/protocol/terms.js";
import { InputError } from "../errors.js";
import { findSources } from "../input/find-sources.js";
import { checkSources, loadLibraries } from "../input/load-program.js";
import { readText } from "../input/read-text.js";
import { applyChanges } from "../output/apply-changes.js";
import { toPrintable } from "../printable.js";
import { formatIndentedList } from "../terminal.js";

/** The sources under review. They are read again before each save, so that concurrent edits are preserved. */
export class ReviewSources {
  private files: ParsedFile[] = [];

  constructor(private readonly path: string) {}

  /** Throws if the sources have errors. */
  loadCapabilities(): Capability[] {
    const files = loadLibraries(this.readFiles());
    // Diagnostics are printed only on errors, since an imported API can have hundreds of warnings.
    const { groups } = compileParsedFiles(files).model ?? checkSources(files);
    return groups.flatMap(({ capabilities }) => capabilities);
  }

  /** Writes `effects`, by capability id, into the sources. Throws and changes nothing if that would cause an error. */
  saveEffects(effects: ReadonlyMap<string, Effect>): void {
    const foundIds = new Set<string>();
    const oldFiles = this.readFiles();
    const newFiles = oldFiles.map((file) => {
      if (file.errors.length > 0) return file;
      const text = applyReviewsPreservingFormat(file, ({ id }) => {
        const effect = effects.get(id);
        if (effect !== undefined) foundIds.add(id);
        return effect && { effect, isReviewed: true };
      });
      return text === file.text ? file : parseFile({ path: file.path, text });
    });
    const errors = compileParsedFiles(loadLibraries(newFiles)).diagnostics.filter(
      ({ severity }) => severity === "error",
    );
    const messages = [
      ...errors.map(({ path, line, message }) => `${path}:${line}: ${message}`),
      ...(errors.length > 0
        ? []
        : [...effects.keys()].filter((id) => !foundIds.has(id)).map((id) => `${id} no longer exists`)),
    ];
    if (messages.length > 0)
      throw new InputError(`the review was not recorded:\n${formatIndentedList(messages.map(toPrintable))}`);
    const changed = newFiles.filter((file, index) => file !== oldFiles[index]);
    applyChanges(changed.map(({ path, text }) => ({ path, content: text, belongsToUser: true })));
    this.files = newFiles;
  }

  private readFiles(): ParsedFile[] {
    const cachedFiles = new Map(this.files.map((file) => [file.path, file]));
    this.files = findSources([this.path]).map((path) => {
      const [file, text] = [cachedFiles.get(path), readText(path)];
      return file?.text === text ? file : parseFile({ path, text });
    });
    return this.files;
  }
}
