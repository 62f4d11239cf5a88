import { dirname, sep } from "node:path";
import type { ParsedFile } from "../../../compiler/source.js";
import { type FileOutline, getFileOutline } from "../../../compiler/symbols/outline.js";

export interface ProgramFiles {
  /** The files whose diagnostics this program reports. Each file is owned by exactly one program. */
  readonly ownFiles: readonly ParsedFile[];
  /** `ownFiles`, plus the files that provide the types that they use. */
  readonly files: readonly ParsedFile[];
}

/** Files that belong to one program, and their nearest project root. */
interface FileSet {
  readonly files: readonly ParsedFile[];
  readonly project: string | undefined;
}

interface DirectoryNode {
  readonly path: string;
  readonly files: ParsedFile[];
  readonly children: DirectoryNode[];
}

/**
 * Groups files into programs. The files of a program need no imports or project file, so the grouping uses directories and the names
 * that files declare and use. docs/guides/editors.md states the rules.
 */
export function findPrograms(files: readonly ParsedFile[], projectRoots: ReadonlySet<string>): ProgramFiles[] {
  const fileSets = buildDirectoryTrees(sortInCommandLineOrder(files)).flatMap((root) =>
    partitionDirectory(root, projectRoots, undefined),
  );
  const fileSetsByType = new Map<string, FileSet[]>();
  for (const fileSet of fileSets.length > 1 ? fileSets : []) {
    for (const name of collectNames(fileSet, "types"))
      fileSetsByType.set(name, [...(fileSetsByType.get(name) ?? []), fileSet]);
  }
  return fileSets.map((fileSet) => ({
    ownFiles: fileSet.files,
    files: sortInCommandLineOrder(addTypeProviders(fileSet, fileSetsByType).flatMap(({ files }) => files)),
  }));
}

function buildDirectoryTrees(files: readonly ParsedFile[]): DirectoryNode[] {
  const nodesByPath = new Map<string, DirectoryNode>();
  const roots: DirectoryNode[] = [];
  function getOrCreateNode(path: string): DirectoryNode {
    const existing = nodesByPath.get(path);
    if (existing !== undefined) return existing;
    const node: DirectoryNode = { path, files: [], children: [] };
    nodesByPath.set(path, node);
    (dirname(path) === path ? roots : getOrCreateNode(dirname(path)).children).push(node);
    return node;
  }
  for (const file of files) getOrCreateNode(dirname(file.path)).files.push(file);
  return roots;
}

/** Splits a directory tree into file sets, merging those whose declarations do not conflict. */
function partitionDirectory(
  { path, files, children }: DirectoryNode,
  projectRoots: ReadonlySet<string>,
  parentProject: string | undefined,
): FileSet[] {
  const project = projectRoots.has(path) ? path : parentProject;
  const mergeFileSets = (fileSets: readonly FileSet[]): FileSet => ({
    files: fileSets.flatMap((fileSet) => fileSet.files),
    project,
  });
  const singleFiles = files.map((file): FileSet => ({ files: [file], project }));
  const descendants = children.flatMap((child) => partitionDirectory(child, projectRoots, project));
  const sameProject = descendants.filter((fileSet) => fileSet.project === project);
  const otherProjects = descendants.filter((fileSet) => fileSet.project !== project);

  let fileSets: FileSet[];
  if (hasNameConflict(singleFiles, "anchors")) {
    fileSets = [
      ...singleFiles.filter(hasRootDeclaration),
      mergeFileSets(singleFiles.filter((fileSet) => !hasRootDeclaration(fileSet))),
      ...sameProject,
    ];
  } else if (collectNames(mergeFileSets(singleFiles), "anchors").includes("server")) {
    fileSets = [
      mergeFileSets([...singleFiles, ...sameProject.filter((fileSet) => !hasRootDeclaration(fileSet))]),
      ...sameProject.filter(hasRootDeclaration),
    ];
  } else fileSets = [mergeFileSets(singleFiles), ...sameProject];
  fileSets = fileSets.filter((fileSet) => fileSet.files.length > 0);
  const canMerge = fileSets.length > 1 && !hasNameConflict(fileSets, "anchors", "groups", "types");
  return [...(canMerge ? [mergeFileSets(fileSets)] : fileSets), ...otherProjects];
}

/** Returns `fileSet` plus, for each type that it uses but does not declare, the nearest file set that declares it. */
function addTypeProviders(fileSet: FileSet, fileSetsByType: ReadonlyMap<string, readonly FileSet[]>): FileSet[] {
  const included = [fileSet];
  const canProvide = (provider: FileSet): boolean =>
    (provider.project === fileSet.project ||
      collectNames(provider, "anchors").length + collectNames(provider, "groups").length === 0) &&
    !hasNameConflict([...included, provider], "anchors", "groups");
  for (const consumer of fileSetsByType.size > 0 ? included : []) {
    for (const name of new Set(consumer.files.flatMap((file) => getFileOutline(file).getExternalTypeNames()))) {
      const providers = fileSetsByType.get(name) ?? [];
      if (providers.some((provider) => included.includes(provider))) continue;
      const [nearest] = providers
        .filter(canProvide)
        .sort((a, b) => countCommonSegments(consumer, b) - countCommonSegments(consumer, a));
      if (nearest !== undefined) included.push(nearest);
    }
  }
  return included;
}

type NameKind = Exclude<keyof FileOutline, "getExternalTypeNames">;

function collectNames({ files }: FileSet, names: NameKind): string[] {
  return files.flatMap((file) => getFileOutline(file)[names]);
}

/** Whether the files contain a `server` or `schema` declaration. */
function hasRootDeclaration(fileSet: FileSet): boolean {
  return collectNames(fileSet, "anchors").length > 0;
}

/** Whether two of the file sets declare the same name of one of `kinds`. */
function hasNameConflict(fileSets: readonly FileSet[], ...kinds: NameKind[]): boolean {
  return kinds.some((kind) => {
    const names = fileSets.flatMap((fileSet) => [...new Set(collectNames(fileSet, kind))]);
    return new Set(names).size < names.length;
  });
}

/** Counts the leading path segments that the two file sets share. */
function countCommonSegments(a: FileSet, b: FileSet): number {
  const [left = [], right = []] = [a, b].map(({ files }) => files[0]?.path.split(sep));
  return left.findIndex((segment, index) => segment !== right[index]);
}

/** Uses the CLI's file order, so that both report a duplicate declaration in the same file. */
function sortInCommandLineOrder(files: readonly ParsedFile[]): ParsedFile[] {
  const keyed = files.map((file) => ({ file, key: file.path.normalize().replaceAll(sep, "\0") }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ file }) => file);
}
