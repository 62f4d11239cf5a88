import { getImportDeclarations, isRelativeSpecifier, normalizePath } from "../../compiler/link/imports.js";
import type { ParsedFile } from "../../compiler/source.js";
import type { RenameEdits } from "../../editor/service/results.js";
import { printStringLiteral } from "../../grammar/print/tokens.js";

/** Returns the source with which the file `importerPath` imports `targetPath`, such as `../common/money.bsig`. */
export function getRelativeSpecifier(importerPath: string, targetPath: string): string {
  const [directories, segments] = [importerPath.split("/").slice(0, -1), targetPath.split("/")];
  let commonCount = 0;
  while (commonCount < directories.length && directories[commonCount] === segments[commonCount]) commonCount++;
  return ("../".repeat(directories.length - commonCount) || "./") + segments.slice(commonCount).join("/");
}

/** Returns the edits that keep relative imports valid when the file `oldPath` moves. They apply before the move. */
export function getFileMoveEdits(files: readonly ParsedFile[], oldPath: string, newPath: string): RenameEdits {
  const removeExtension = (path: string): string => path.replace(/\.bsig$/, "");
  const movedTargets = new Map([
    [removeExtension(oldPath), removeExtension(newPath)],
    [oldPath, newPath],
  ]);
  const editedFiles = files.map((file) => ({
    path: file.path,
    edits: getImportDeclarations(file).flatMap(({ source: { text, start, end } }) => {
      const target = normalizePath(`${file.path}/../${text}`).slice(1);
      if (!isRelativeSpecifier(text) || (file.path !== oldPath && !movedTargets.has(target))) return [];
      const specifier = getRelativeSpecifier(
        file.path === oldPath ? newPath : file.path,
        movedTargets.get(target) ?? target,
      );
      return specifier === text ? [] : { start, end, text: printStringLiteral(specifier) };
    }),
  }));
  return { files: editedFiles.filter(({ edits }) => edits.length > 0) };
}
