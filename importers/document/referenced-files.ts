import { isJsonObject, type Json } from "../../compiler/schema/json.js";
import { parsePointer } from "../../compiler/schema/references.js";
import { MAX_FILE_SIZE } from "../../grammar/limits.js";
import { DocumentError } from "../imported.js";
import { getErrorLocation, LocatedDocumentError } from "./error-location.js";
import { parseDocument } from "./parse-document.js";

/**
 * Reads a file that a document references. It alone enforces which URLs may be read.
 *
 * @param url - The file to read.
 * @param referrer - The file that contains the reference.
 * @returns The text, and the final URL after redirects or symbolic links.
 * @throws An error whose message says why the file cannot be read.
 */
export type ReferencedFileReader = (url: URL, referrer: URL) => Promise<{ readonly url: URL; readonly text: string }>;

export interface DocumentFile {
  readonly url: URL;
  readonly value: Json;
}

/** A server could generate an endless chain of referenced files. */
const MAX_FILES = 20_000;
const MARKDOWN = /\.(?:md|markdown)$/i;

/** Reads and parses each file that a document references, once. */
export class ReferencedFiles {
  private readonly requested = new Map<string, Promise<DocumentFile>>();
  private readonly parsed = new Map<string, Promise<DocumentFile>>();
  private size = 0;

  constructor(
    private readonly root: DocumentFile,
    private readonly read: ReferencedFileReader,
  ) {
    this.parsed.set(root.url.href, Promise.resolve(root));
  }

  get(url: URL, referrer: URL): Promise<DocumentFile> {
    if (url.href === this.root.url.href && url.protocol === referrer.protocol) return Promise.resolve(this.root);
    // The referrer's protocol is part of the key, because a remote file must not get a result cached for a local one.
    const key = `${referrer.protocol} ${url.href}`;
    const file = this.requested.get(key) ?? this.load(url, referrer);
    this.requested.set(key, file);
    return file;
  }

  private async load(requestedUrl: URL, referrer: URL): Promise<DocumentFile> {
    if (this.requested.size >= MAX_FILES) throw new Error(`the document refers to more than ${MAX_FILES} files`);
    const { url, text } = await this.read(requestedUrl, referrer);
    this.size += text.length;
    if (this.size > MAX_FILE_SIZE) throw new Error(`the files are larger than ${MAX_FILE_SIZE >> 20} MB in all`);
    const file = this.parsed.get(url.href) ?? parseReferencedFile(url, text);
    this.parsed.set(url.href, file);
    return file;
  }
}

async function parseReferencedFile(url: URL, text: string): Promise<DocumentFile> {
  if (isMarkdown(url)) return { url, value: text.replace(/^\uFEFF/, "") };
  try {
    return { url, value: await parseDocument(text) };
  } catch (error) {
    if (!(error instanceof DocumentError)) throw error;
    throw new LocatedDocumentError(error.message, error.pointer, { ...getErrorLocation(error), address: url.href });
  }
}

export function isMarkdown(url: URL): boolean {
  return MARKDOWN.test(url.pathname);
}

/** Returns the path to the target of a fragment such as `#/a/b` or `#anchor`. */
export function resolveFragment(fragment: string, root: Json): string[] | undefined {
  if (fragment === "") return [];
  return parsePointer(fragment) ?? findAnchorPath(fragment, root);
}

function findAnchorPath(fragment: string, value: Json): string[] | undefined {
  if (!isJsonObject(value) && !Array.isArray(value)) return undefined;
  if (isJsonObject(value) && (value.$anchor === fragment.slice(1) || value.$id === fragment)) return [];
  for (const [key, child] of Object.entries(value)) {
    const segments = findAnchorPath(fragment, child);
    if (segments !== undefined) return [key, ...segments];
  }
  return undefined;
}
