import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { Diagnostic } from "../compiler/diagnostics/diagnostic.js";
import { escapeInvisibleCodePoints } from "../diff/format.js";
import type { EvaluatedChange } from "../diff/policy.js";
import { isWithin, resolveRealPath } from "./paths.js";

/** Formats a diagnostic as the GitHub Actions workflow command that annotates its location in a pull request. */
export function formatDiagnosticAnnotation(diagnostic: Diagnostic): string {
  const { severity, code, message, help, related, fixes, path, line, column, endLine, endColumn } = diagnostic;
  // GitHub accepts columns only within one line, and its `endColumn` is inclusive.
  const columns = line === endLine ? { col: column, endColumn: Math.max(endColumn - 1, column) } : {};
  const properties = Object.entries({
    file: getRepositoryPath(path),
    line,
    endLine,
    ...columns,
    title: `bsig ${code}`,
  });
  const details = [
    related && `${getRepositoryPath(related.path)}:${related.line}: ${related.message}`,
    help,
    ...fixes.map(({ title }) => `Fix: ${title}`),
  ];
  const text = [message, ...details].filter((part) => part !== undefined).join("\n");
  const encodedProperties = properties.map(
    ([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`,
  );
  return `::${severity} ${encodedProperties.join(",")}::${escapeCommandData(text)}`;
}

/** Formats a change as an annotation without a location: an error if it fails the build, and otherwise a warning. */
export function formatChangeAnnotation({ fails, breaking, sentence }: EvaluatedChange): string {
  const title = breaking ? "bsig breaking change" : "bsig change";
  return `::${fails ? "error" : "warning"} title=${title}::${escapeCommandData(escapeInvisibleCodePoints(sentence))}`;
}

function escapeCommandData(text: string): string {
  return text.replace(/[%\r\n]/g, encodeURIComponent);
}

/** Returns the path relative to the enclosing Git repository, or else to GITHUB_WORKSPACE or the working directory. */
function getRepositoryPath(sourcePath: string): string {
  const path = resolveRealPath(sourcePath);
  let root = dirname(path);
  while (!existsSync(join(root, ".git")) && dirname(root) !== root) root = dirname(root);
  if (!existsSync(join(root, ".git"))) {
    const workspace = resolveRealPath(process.env.GITHUB_WORKSPACE ?? ".");
    root = isWithin(workspace, path) ? workspace : resolveRealPath(".");
  }
  return relative(root, path).replaceAll(sep, "/");
}
