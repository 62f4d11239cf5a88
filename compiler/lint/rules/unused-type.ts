import type { Span, TypeDeclaration } from "../../../grammar/syntax.js";
import { createReplaceFix } from "../../diagnostics/fixes.js";
import { getLineIndex } from "../../diagnostics/line-index.js";
import type { ParsedFile } from "../../source.js";
import { createFinding, type LintContext, type LintFinding } from "../rule.js";
import { getStartIncludingDocs } from "../suppressions.js";

/** Warns about a type that no other declaration refers to. */
export function checkUnusedTypes({ files, model, capabilities, types }: LintContext): LintFinding[] {
  // A program of types alone is a library, and a syntax error may hide a use.
  const hasUsers =
    capabilities.length + model.signatures.length + model.webhooks.length > 0 || model.root !== undefined;
  if (!hasUsers || files.some(({ errors }) => errors.length > 0)) return [];
  return [...types.values()].flatMap(({ file, declaration, users }) => {
    // The linker has replaced the uses of a constant with its value.
    if (users.length > 0 || declaration.isConstant) return [];
    const fixes = [createReplaceFix(getRemovalSpan(file, declaration), "", "Remove the type")];
    return createFinding(
      { file, span: declaration.name },
      "unused-type",
      [declaration.sourceName ?? declaration.name.text],
      { fixes },
    );
  });
}

/** Returns the span of a declaration with its doc comments, extended to whole lines if nothing else is on them. */
function getRemovalSpan(file: ParsedFile, node: TypeDeclaration): Span {
  const lines = getLineIndex(file);
  const { start, end, line, endLine } = lines.getLocation({ start: getStartIncludingDocs(file, node), end: node.end });
  const lineSpan = { start: lines.getLineStart(line), end: lines.getLineStart(endLine + 1) };
  return /^[\s,;]*$/.test(file.text.slice(lineSpan.start, start) + file.text.slice(end, lineSpan.end))
    ? lineSpan
    : { start, end };
}
