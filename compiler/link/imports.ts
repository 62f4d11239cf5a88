import type { ImportDeclaration } from "../../grammar/syntax.js";
import { memoize } from "../collections.js";
import type { ImportTarget, ParsedFile } from "../source.js";

/** Thrown by an `ImportResolver`. The message is the reason, such as `the package is not installed`. */
export class ImportResolutionError extends Error {}

/**
 * Returns the file that `specifier` names in the file `importerPath`, or all the files of a directory. The same file must
 * always have the same `path`.
 */
export type ImportResolver<File = ParsedFile> = (specifier: string, importerPath: string) => readonly File[];

export const getImportDeclarations = memoize(({ tree }: ParsedFile): readonly ImportDeclaration[] =>
  tree.statements.filter((statement) => statement.kind === "import"),
);

export function isRelativeSpecifier(specifier: string): boolean {
  return /^\.\.?(?:\/|$)/.test(specifier);
}

/** Returns `programFiles` with their `imports` set, followed by the library files that they import at any depth. */
export function loadImports(programFiles: readonly ParsedFile[], resolve: ImportResolver): ParsedFile[] {
  const filesByPath = new Map(programFiles.map((file) => [file.path, file]));
  const queue = [...programFiles];
  function loadTarget(specifier: string, importerPath: string): ImportTarget {
    try {
      const targets = resolve(specifier, importerPath);
      for (const file of targets) {
        if (!filesByPath.has(file.path)) queue.push({ ...file, isLibrary: true });
        filesByPath.set(file.path, file);
      }
      return { paths: targets.map(({ path }) => path) };
    } catch (error) {
      if (error instanceof ImportResolutionError) return { error: error.message };
      throw error;
    }
  }
  const loaded: ParsedFile[] = [];
  for (const file of queue) {
    const imports = new Map<string, ImportTarget>();
    for (const { source } of getImportDeclarations(file)) imports.set(source.text, loadTarget(source.text, file.path));
    loaded.push(imports.size === 0 ? file : { ...file, imports });
  }
  return loaded;
}

/** Resolves a relative `specifier` among `files`, for a program that has no file system. */
export function resolveAmongFiles(specifier: string, importerPath: string, files: readonly ParsedFile[]): ImportTarget {
  if (!isRelativeSpecifier(specifier)) return { error: "packages are not available here" };
  const target = normalizePath(`${importerPath}/../${specifier}`);
  const findPaths = (matches: (path: string) => boolean): string[] =>
    files.map(({ path }) => path).filter((path) => matches(normalizePath(path)));
  const filePaths = findPaths((path) => path === target || path === `${target}.bsig`);
  const paths = filePaths.length > 0 ? filePaths : findPaths((path) => path.startsWith(`${target}/`));
  return paths.length > 0 ? { paths } : { error: "there is no such .bsig file" };
}

/** Returns `path` without `.` and `..` segments, with a slash before each segment. */
export function normalizePath(path: string): string {
  const segments: string[] = [];
  for (const segment of path.split(/[\\/]/)) {
    if (segment === ".." && (segments.at(-1) ?? "..") !== "..") segments.pop();
    else if (segment !== "." && segment !== "") segments.push(segment);
  }
  return segments.map((segment) => `/${segment}`).join("");
}
