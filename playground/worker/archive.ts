import { strToU8, zipSync } from "fflate";
import type { SourceFile } from "../../compiler/diagnostics/diagnostic.js";

export function createZipArchive(files: readonly SourceFile[]): Blob {
  const entries = Object.fromEntries(files.map(({ path, text }) => [path, strToU8(text)]));
  return new Blob([zipSync(entries) as Uint8Array<ArrayBuffer>]);
}
