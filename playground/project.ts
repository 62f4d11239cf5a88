/** One source of a draft. Drafts and share links store these properties, so their names must not change. */
export interface ProjectFile {
  /** Relative, with forward slashes and without `.` or `..` segments. */
  readonly path: string;
  readonly text: string;
  /** True if it is not part of the program, so other files must import its types. */
  readonly isLibrary?: boolean | undefined;
  /** The files that an import source names, where paths cannot tell: for packages and symbolic links. */
  readonly imports?: Readonly<Record<string, readonly string[]>> | undefined;
}

/** What `bsig playground <path>` sends to the page: a program, or the text of a document to import. */
export type InitialDocument = { readonly name: string } & (
  | { readonly files: readonly ProjectFile[] }
  | { readonly text: string }
);

export const DEFAULT_PATH = "main.bsig";
const MAX_PATH_LENGTH = 1000;

export function createSingleFileProject(text: string): ProjectFile[] {
  return [{ path: DEFAULT_PATH, text }];
}

export function isBSigFileName(name: string): boolean {
  return /\.bsig$/i.test(name);
}

/** Returns why `path` cannot name a file beside `otherPaths`, or undefined if it can. */
export function checkFilePath(path: string, otherPaths: readonly string[]): string | undefined {
  if (path.length > MAX_PATH_LENGTH || !isBSigFileName(path) || /(?:^|\/)(?:\.\.?)?\/|[\\\p{Cc}]/u.test(path))
    return "Expected a relative path without `.` or `..` segments, such as orders.bsig or common/money.bsig.";
  // A download must also unpack on a case-insensitive file system.
  const existing = otherPaths.find((other) => other.toLowerCase() === path.toLowerCase());
  return existing && `There is already a file named ${existing}.`;
}

/** Returns the total length of the texts of `files`. */
export function countCharacters(files: readonly ProjectFile[]): number {
  return files.reduce((count, { text }) => count + text.length, 0);
}

export function getFileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
