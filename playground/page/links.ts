import { checkFilePath, createSingleFileProject, DEFAULT_PATH, type ProjectFile } from "../project.js";
import { showErrorNotice } from "../ui/notices.js";
import type { DraftManager } from "./draft-manager.js";
import { MAX_TITLE_LENGTH } from "./drafts.js";
import type { DocumentImporter } from "./importer.js";

/** Browsers limit URLs to 2 MB. Deflate can expand a thousandfold, so the inflated size is limited too. */
const MAX_LINK_LENGTH = 1_000_000;
const MAX_SHARED_BYTES = 8 * 2 ** 20;
const MAX_SHARED_FILES = 2000;

/**
 * Encodes the deflated source in the URL fragment, which browsers never send to a server. The parameter `code` holds
 * the text of a lone `main.bsig`, and `files` holds any other list of files as JSON.
 */
export async function createShareLink(title: string, files: readonly ProjectFile[]): Promise<string> {
  const loneFile =
    files.length === 1 ? files.find(({ path, isLibrary }) => path === DEFAULT_PATH && !isLibrary) : undefined;
  const source = new Blob([loneFile?.text ?? JSON.stringify(files)]);
  const compressed = await new Response(source.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const code = btoa(Array.from(new Uint8Array(compressed), (byte) => String.fromCharCode(byte)).join(""));
  if (code.length > MAX_LINK_LENGTH || source.size > MAX_SHARED_BYTES || files.length > MAX_SHARED_FILES) {
    throw new Error("This source is too large for a link. Download it instead.");
  }
  const urlSafe = code.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return new URL(
    `#${new URLSearchParams({ title, [loneFile === undefined ? "files" : "code"]: urlSafe })}`,
    location.href,
  ).href;
}

/** Opens a shared link, or the file that `bsig playground` was given. */
export async function openFromFragment(drafts: DraftManager, importer: DocumentImporter): Promise<void> {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const [code, key] = [fragment.get("files") ?? fragment.get("code"), fragment.get("file")];
  if (code === null && key === null) return;
  // Remove the fragment, so that a reload restores the edited draft instead of reopening the link.
  history.replaceState(undefined, "", location.pathname + location.search);
  try {
    if (code !== null) {
      const text = await inflateSharedSource(code);
      await drafts.openFiles(
        fragment.get("title")?.slice(0, MAX_TITLE_LENGTH) || "Shared",
        fragment.has("files") ? parseSharedFiles(text) : createSingleFileProject(text),
      );
    } else {
      const response = await fetch(`file/${encodeURIComponent(key as string)}`);
      if (!response.ok) throw new Error("The file could not be opened. Run `bsig playground` with it again.");
      await importer.openDocument(await response.json());
    }
  } catch (error) {
    showErrorNotice((error as Error).message);
  }
}

/** Validates the files of a link, which anyone can write. Their paths become the entry names of a download. */
function parseSharedFiles(json: string): ProjectFile[] {
  const paths = new Set<string>();
  const isPathList = (value: unknown): boolean =>
    Array.isArray(value) && value.every((item) => typeof item === "string");
  try {
    const files: ProjectFile[] = JSON.parse(json);
    if (files.length === 0 || files.length > MAX_SHARED_FILES) throw new RangeError("invalid file count");
    return files.map(({ path, text, isLibrary, imports }) => {
      const hasValidPath = typeof path === "string" && !paths.has(path) && checkFilePath(path, []) === undefined;
      if (!hasValidPath || typeof text !== "string" || !Object.values(imports ?? {}).every(isPathList))
        throw new TypeError("invalid file");
      paths.add(path);
      return { path, text, isLibrary: isLibrary === true || undefined, imports: imports ?? undefined };
    });
  } catch {
    throw new Error("This link has an invalid list of files, so it was not opened.");
  }
}

async function inflateSharedSource(code: string): Promise<string> {
  let size = 0;
  const sizeLimiter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk: Uint8Array, controller: TransformStreamDefaultController<Uint8Array>): void {
      size += chunk.length;
      if (size > MAX_SHARED_BYTES) controller.error();
      else controller.enqueue(chunk);
    },
  });
  try {
    const bytes = Uint8Array.from(atob(code.replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));
    // Each chunk is inflated fully before the size check sees it, so chunks are small.
    let offset = 0;
    const chunks = new ReadableStream({
      pull(controller: ReadableStreamDefaultController): void {
        if (offset >= bytes.length) controller.close();
        else controller.enqueue(bytes.subarray(offset, offset + 1024));
        offset += 1024;
      },
    });
    return await new Response(chunks.pipeThrough(new DecompressionStream("deflate")).pipeThrough(sizeLimiter)).text();
  } catch {
    const reason =
      size > MAX_SHARED_BYTES ? `holds more than ${MAX_SHARED_BYTES >> 20} MB` : "is damaged, or was cut short";
    throw new Error(`This link ${reason}, so it was not opened.`);
  }
}
