import { NamePool } from "../../compiler/naming.js";
import {
  getNestedValue,
  isJsonObject,
  type Json,
  type JsonObject,
  setOwnProperty,
  stringifyJson,
} from "../../compiler/schema/json.js";
import { encodePointerSegment } from "../../compiler/schema/references.js";
import { MAX_FILE_SIZE } from "../../grammar/limits.js";
import { formatExcerpt } from "../../grammar/syntax-issues.js";
import { canParseUrl, parseUrl } from "../../runtime/protocol/url.js";
import { toJsonPointer } from "../../runtime/validation/json.js";
import { DocumentError } from "../imported.js";
import { cloneAsJson } from "../json-input.js";
import { allocateComponentName, getFileSegments } from "./component-names.js";
import {
  createNodeError,
  type DocumentNode,
  type ExternalReference,
  findReferences,
  type ReferenceScan,
  setReferenceTarget,
} from "./find-references.js";
import {
  type DocumentFile,
  isMarkdown,
  type ReferencedFileReader,
  ReferencedFiles,
  resolveFragment,
} from "./referenced-files.js";
import { DESCRIPTION_KIND, type DocumentLayout, SCHEMA_KIND } from "./structure.js";

const MAX_CONCURRENT_READS = 8;
/** The minimum size that a copy counts toward the limit, which bounds the number of small copies. */
const MIN_COPY_SIZE = 1000;
const META_SCHEMA = /^https?:\/\/json-schema\.org\//;

/** The resolved target of a reference. */
interface Target {
  readonly file: DocumentFile;
  readonly segments: readonly string[];
  readonly value: Json;
  readonly id: string;
}

/** The file and JSON Pointer that a node of the bundled document was copied from. */
export interface NodeOrigin {
  readonly address: string;
  readonly pointer: string;
}

/**
 * Copies everything that `root` references in other files into it. Returns the origin of each copy, by its new pointer.
 */
export async function bundleDocument(
  root: DocumentFile,
  layout: DocumentLayout,
  read: ReferencedFileReader,
): Promise<Map<string, NodeOrigin>> {
  const bundler = new Bundler(root, layout, read);
  await bundler.run();
  return bundler.origins;
}

class Bundler {
  readonly origins = new Map<string, NodeOrigin>();
  private readonly files: ReferencedFiles;
  private readonly scan: ReferenceScan;
  /** By target id, the path of its first copy. */
  private readonly copyPaths = new Map<string, readonly string[]>();
  private readonly pools = new Map<JsonObject, NamePool>();
  private size = 0;

  constructor(
    private readonly root: DocumentFile,
    private readonly layout: DocumentLayout,
    read: ReferencedFileReader,
  ) {
    this.files = new ReferencedFiles(root, read);
    this.scan = { root, references: [], identifiers: new Set() };
  }

  async run(): Promise<void> {
    const { root, scan } = this;
    findReferences(
      root.value,
      { kind: this.layout.root, file: root, sourcePath: [], bundledPath: [], ancestorIds: [] },
      scan,
    );
    const deferred: ExternalReference[] = [];
    while (scan.references.length > 0 || deferred.length > 0) {
      // Inlined references go first, because an inlined section entry names a target that the others can then link to.
      const inlined: ExternalReference[] = [];
      for (const reference of scan.references.splice(0)) {
        if (this.isFileReference(reference)) (this.isInlined(reference) ? inlined : deferred).push(reference);
      }
      const batch = inlined.length > 0 ? inlined : deferred.splice(0);
      for (let batchStart = 0; batchStart < batch.length; batchStart += MAX_CONCURRENT_READS) {
        const references = batch.slice(batchStart, batchStart + MAX_CONCURRENT_READS);
        const targets = await Promise.allSettled(references.map((reference) => this.resolveTarget(reference)));
        targets.forEach((target, index) => {
          if (target.status === "rejected") throw target.reason;
          if (batch === inlined) this.inlineTarget(references[index] as ExternalReference, target.value);
          else this.linkToComponent(references[index] as ExternalReference, target.value);
        });
      }
    }
  }

  private isFileReference({ uri, file }: ExternalReference): boolean {
    if (META_SCHEMA.test(uri)) return false;
    const [address = ""] = uri.split("#");
    if (file !== this.root) return true;
    const { identifiers } = this.scan;
    const base = getNestedValue(this.root.value, ["$id"]);
    const absolute = (typeof base === "string" && parseUrl(address, base)?.href) || address;
    return !identifiers.has(address) && !identifiers.has(absolute);
  }

  private isInlined({ kind, owner, key, bundledPath }: ExternalReference): boolean {
    if (key !== "$ref") return false;
    const section = kind.section && this.layout.getSectionPath(kind.section);
    return section === undefined || (isEntryOf(section, bundledPath) && Object.keys(owner).length === 1);
  }

  private async resolveTarget(reference: ExternalReference): Promise<Target> {
    const { uri, file: referrer, kind } = reference;
    const createError = (cause: string): DocumentError =>
      createNodeError(reference, `Cannot follow the reference ${formatExcerpt(uri)}: ${cause}.`, this.scan);
    const [address = ""] = uri.split("#");
    if (!canParseUrl(address, referrer.url.href)) throw createError("it is not a URL or a path");
    const url = this.toRetrievalUrl(address, referrer);
    if (isMarkdown(url) && kind !== DESCRIPTION_KIND) throw createError("only a description can be a Markdown file");
    const file =
      address === ""
        ? referrer
        : await this.files.get(url, referrer.url).catch((error: Error) => {
            throw error instanceof DocumentError ? error : createError(error.message.replace(/\.$/, ""));
          });
    const segments = resolveFragment(uri.slice(address.length), file.value);
    const value = segments && getNestedValue(file.value, segments);
    // The root is still incomplete, so references into it are validated later, by the importer.
    if (segments === undefined || (value === undefined && file !== this.root))
      throw createError("its target does not exist");
    const hasExpectedType =
      kind === DESCRIPTION_KIND
        ? typeof value === "string"
        : kind === SCHEMA_KIND
          ? isJsonObject(value) || typeof value === "boolean"
          : isJsonObject(value) || Array.isArray(value);
    if (!hasExpectedType && file !== this.root)
      throw createError(`its target is not ${kind === DESCRIPTION_KIND ? "text" : "an object"}`);
    return { file, segments, value: value ?? null, id: getTargetId(file, segments) };
  }

  /**
   * Resolves `address`. The `$self` of an OpenAPI 3.2 document is its canonical URL, so a reference to that URL is one
   * to the root, and one to a URL beside it is read from beside the root, wherever that was retrieved.
   */
  private toRetrievalUrl(address: string, referrer: DocumentFile): URL {
    const { url: rootUrl, value } = this.root;
    const self = getNestedValue(value, ["$self"]);
    if (typeof self !== "string" || !canParseUrl(self, rootUrl.href)) return new URL(address, referrer.url);
    const selfUrl = new URL(self, rootUrl);
    if (!canParseUrl(".", selfUrl.href)) return address === self ? rootUrl : new URL(address, referrer.url);
    const { href } = new URL(address, referrer === this.root ? selfUrl : referrer.url);
    const directory = new URL(".", selfUrl).href;
    if (href === selfUrl.href) return rootUrl;
    return href.startsWith(directory)
      ? new URL(`./${href.slice(directory.length)}`, rootUrl)
      : new URL(address, referrer.url);
  }

  /** Points `reference` at a named copy of `target`, which is created on first use. */
  private linkToComponent(reference: ExternalReference, target: Target): void {
    const section = this.layout.getSectionPath(reference.kind.section ?? "schemas") as readonly string[];
    let copyPath = this.findBundledPath(target, section);
    if (copyPath === undefined) {
      const entries = this.getOrCreateSection(section);
      const pool = this.pools.get(entries) ?? new NamePool(Object.keys(entries));
      this.pools.set(entries, pool);
      const name = allocateComponentName([...getFileSegments(target.file.url), ...target.segments], pool);
      copyPath = [...section, name];
      setOwnProperty(entries, name, this.copyTarget(target, { ...reference, bundledPath: copyPath, ancestorIds: [] }));
    }
    setReferenceTarget(reference, toLocalReference(copyPath));
  }

  /** Replaces `reference` with a copy of `target`, or links to an existing copy. */
  private inlineTarget(reference: ExternalReference, target: Target): void {
    const { owner, kind, bundledPath, ancestorIds } = reference;
    const section = kind.section && this.layout.getSectionPath(kind.section);
    const isCycle = ancestorIds.includes(target.id);
    const copyPath = isCycle ? this.copyPaths.get(target.id) : this.findBundledPath(target, section);
    if (copyPath !== undefined && toJsonPointer(copyPath) === toJsonPointer(bundledPath)) {
      throw createNodeError(reference, `The reference ${formatExcerpt(reference.uri)} is circular.`, this.scan);
    }
    if (copyPath !== undefined) {
      setReferenceTarget(reference, toLocalReference(copyPath));
      return;
    }
    delete owner.$ref;
    const copy = this.copyTarget(target, reference, Object.keys(owner));
    if (isJsonObject(copy)) for (const key in owner) setOwnProperty(copy, key, owner[key] as Json);
    setOwnProperty(
      getNestedValue(this.root.value, bundledPath.slice(0, -1)) as JsonObject,
      bundledPath.at(-1) as string,
      copy,
    );
  }

  /** Returns the path of a target that is in the root file or is already an entry of `section`. */
  private findBundledPath(
    { file, segments }: Target,
    section: readonly string[] | undefined,
  ): readonly string[] | undefined {
    if (file === this.root) return segments;
    for (let length = segments.length; length >= 0 && section !== undefined; length--) {
      const copyPath = this.copyPaths.get(getTargetId(file, segments.slice(0, length)))?.concat(segments.slice(length));
      if (copyPath !== undefined && isEntryOf(section, copyPath)) return copyPath;
    }
    return undefined;
  }

  private copyTarget(
    { file, segments, value, id }: Target,
    at: DocumentNode,
    overridden: readonly string[] = [],
  ): Json {
    this.size += Math.max(stringifyJson(value).length, MIN_COPY_SIZE);
    if (this.size > MAX_FILE_SIZE) {
      throw createNodeError(
        at,
        `The document and the files that it references are larger than ${MAX_FILE_SIZE >> 20} MB.`,
        this.scan,
      );
    }
    const copy = cloneAsJson(value);
    // The definitions that a schema references are copied separately, as components.
    const dropped = at.kind === SCHEMA_KIND ? [...overridden, "$schema", "$defs", "definitions"] : overridden;
    if (isJsonObject(copy)) for (const key of dropped) delete copy[key];
    if (!this.copyPaths.has(id) || at.kind.section !== undefined) this.copyPaths.set(id, at.bundledPath);
    this.origins.set(toJsonPointer(at.bundledPath), { address: file.url.href, pointer: toJsonPointer(segments) });
    findReferences(copy, { ...at, file, sourcePath: segments, ancestorIds: [...at.ancestorIds, id] }, this.scan);
    return copy;
  }

  private getOrCreateSection(segments: readonly string[]): JsonObject {
    let owner = this.root.value as JsonObject;
    for (const segment of segments) {
      const next = owner[segment] ?? {};
      if (!isJsonObject(next)) throw new DocumentError(`\`${segment}\` must be an object.`, toJsonPointer(segments));
      owner = owner[segment] = next;
    }
    return owner;
  }
}

function getTargetId(file: DocumentFile, segments: readonly string[]): string {
  return `${file.url.href}#${toJsonPointer(segments)}`;
}

function isEntryOf(section: readonly string[], bundledPath: readonly string[]): boolean {
  return bundledPath.length === section.length + 1 && section.every((segment, at) => bundledPath[at] === segment);
}

function toLocalReference(segments: readonly string[]): string {
  return ["#", ...segments.map(encodePointerSegment)].join("/");
}
