import { dirname, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { describeDocumentError } from "../../importers/document/error-location.js";
import type { ReferencedFileReader } from "../../importers/document/referenced-files.js";
import type { ImportOptions } from "../../importers/import-document.js";
import { DocumentError, type Imported } from "../../importers/imported.js";
import { canParseUrl } from "../../runtime/protocol/url.js";
import { InputError } from "../errors.js";
import { isWithin, resolveRealPath } from "../paths.js";
import { toPrintable } from "../printable.js";
import { startLongWork } from "../terminal.js";
import { downloadText, isWebUrl, redactUrl } from "./download.js";
import { readText } from "./read-text.js";

export interface ReadDocumentOptions extends Pick<ImportOptions, "transform"> {
  /** Lets a `$ref` point outside the document's directory, or to another origin. */
  readonly allowOutside?: boolean;
  /** Called with the path of each file, before it is read. */
  readonly onRead?: ((path: string) => void) | undefined;
}

const ALLOW_OUTSIDE_HINT = "Pass --allow-outside if you trust the document";

export function hasHttpScheme(source: string): boolean {
  return /^https?:\/\//i.test(source);
}

/** Reads the document at a path or a URL and converts it with `importer`, such as `importDocument`. */
export async function readDocument<Result extends Pick<Imported, "notes">>(
  source: string,
  { allowOutside = false, transform, onRead }: ReadDocumentOptions,
  importer: (text: string, options: ImportOptions) => Promise<Result>,
): Promise<Result> {
  if (hasHttpScheme(source) && !canParseUrl(source)) throw new InputError(`${source} is not a valid URL`);
  if (!hasHttpScheme(source)) onRead?.(source);
  const { url, text } = hasHttpScheme(source)
    ? await downloadText(new URL(source))
    : { text: readText(source), url: pathToFileURL(resolveRealPath(source)) };
  if (text.length >= 2 ** 20) startLongWork(`Converting a document of ${text.length >> 20} MB`);
  try {
    const result = await importer(text, { url, transform, read: createConfinedReader(url, allowOutside, onRead) });
    return { ...result, notes: result.notes.map(toPrintable) };
  } catch (error) {
    if (!(error instanceof DocumentError)) throw error;
    const name = hasHttpScheme(source) ? redactUrl(url) : source;
    throw new InputError(
      toPrintable(describeDocumentError(error, name, (address) => formatDocumentName(new URL(address)))),
    );
  }
}

function formatDocumentName(url: URL): string {
  return url.protocol === "file:" ? relative("", fileURLToPath(url)) : redactUrl(url);
}

/**
 * Creates the reader of `$ref` targets, which is limited to the directory or origin of `root` unless `allowOutside`.
 */
function createConfinedReader(
  root: URL,
  allowOutside: boolean,
  onRead: ReadDocumentOptions["onRead"],
): ReferencedFileReader {
  function assertSameOrigin(url: URL): void {
    if (!allowOutside && url.origin !== root.origin)
      throw new Error(`${url.origin} is another origin. ${ALLOW_OUTSIDE_HINT}`);
  }

  function requireInsideRoot(path: string): string {
    if (allowOutside || isWithin(dirname(fileURLToPath(root)), path)) return path;
    throw new Error(`it leads out of the document's directory. ${ALLOW_OUTSIDE_HINT}`);
  }

  return async (url, from) => {
    if (isWebUrl(url)) {
      assertSameOrigin(url);
      return downloadText(url, { beforeRedirect: assertSameOrigin });
    }
    if (url.protocol !== "file:") throw new Error("only paths and http or https URLs can be read");
    if (from.protocol !== "file:") throw new Error("a document from a URL cannot read local files");
    // The unresolved path is checked first, so that the file system is not accessed outside the directory.
    const path = requireInsideRoot(fileURLToPath(url));
    const realUrl = pathToFileURL(requireInsideRoot(resolveRealPath(path)));
    onRead?.(path);
    return { url: realUrl, text: readText(formatDocumentName(realUrl) || ".") };
  };
}
