import type { Span } from "../../grammar/syntax.js";
import type { DiagnosticMessage } from "./catalogue.js";
import type { Diagnostic, Fix, SourceFile } from "./diagnostic.js";
import { getLineIndex } from "./line-index.js";

interface SourceLocation {
  readonly file: SourceFile;
  readonly span: Span;
}

export interface DiagnosticHints {
  readonly help?: string | undefined;
  readonly related?: SourceLocation & { readonly message: string };
  readonly fixes?: readonly Fix[];
}

/** Builds a diagnostic, converting its offsets to lines and columns. */
export function createDiagnostic(
  severity: Diagnostic["severity"],
  { file, span }: SourceLocation,
  { code, message }: DiagnosticMessage,
  { help, related, fixes = [] }: DiagnosticHints = {},
): Diagnostic {
  return {
    code,
    severity,
    message,
    ...getLineIndex(file).getLocation(span),
    ...(help !== undefined && { help }),
    ...(related && { related: { ...getLineIndex(related.file).getLocation(related.span), message: related.message } }),
    fixes,
  };
}
