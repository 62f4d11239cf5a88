import { realpathSync, statSync } from "node:fs";
import { basename, dirname, relative, resolve, sep } from "node:path";
import { resolveAmongFiles } from "../../compiler/link/imports.js";
import type { InitialDocument, ProjectFile } from "../../playground/project.js";
import { runFileOperation } from "../errors.js";
import { isWithin } from "../paths.js";
import { SOURCE_FILE_PATTERN } from "./find-sources.js";
import { parseSources } from "./load-program.js";
import { readText } from "./read-text.js";

/** Reads the program at `path` with the library files that it imports, or else the text of a document to import. */
export function readInitialDocument(path: string): InitialDocument {
  const name = basename(resolve(path));
  const isProgram =
    runFileOperation("read", path, () => statSync(path)).isDirectory() || SOURCE_FILE_PATTERN.test(path);
  return isProgram ? { name, files: readProjectFiles(path) } : { name, text: readText(path) };
}

/** Paths are relative to the closest directory that contains all the files, so relative imports resolve among them. */
function readProjectFiles(path: string): ProjectFile[] {
  const sources = parseSources([path]);
  // Imports are resolved from a file's real directory.
  const realPaths = sources.map((source) => realpathSync.native(source.path));
  let root = dirname(realPaths[0] as string);
  while (root !== dirname(root) && !realPaths.every((realPath) => isWithin(root, realPath))) root = dirname(root);
  const toProjectPath = (sourcePath: string): string =>
    relative(root, realpathSync.native(sourcePath)).replaceAll(sep, "/");

  const files = sources.map((source) => ({ ...source, path: toProjectPath(source.path) }));
  return files.map((file) => {
    const imports = [...(file.imports ?? [])].flatMap(([specifier, target]) => {
      if ("error" in target) return [];
      const paths = target.paths.map(toProjectPath);
      // The page resolves the other imports itself, so that they follow the user's edits.
      const byPath = resolveAmongFiles(specifier, file.path, files);
      return "paths" in byPath && paths.every((targetPath) => byPath.paths.includes(targetPath))
        ? []
        : [[specifier, paths]];
    });
    const { path, text, isLibrary } = file;
    return { path, text, isLibrary, imports: imports.length === 0 ? undefined : Object.fromEntries(imports) };
  });
}
