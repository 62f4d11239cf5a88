import type { Span } from "../../grammar/syntax.js";
import type { DiagnosticMessage } from "../diagnostics/catalogue.js";
import { createDiagnostic, type DiagnosticHints } from "../diagnostics/create.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { type FileSpan, getCurrentFile, type Scope } from "./scope.js";

export type Severity = Diagnostic["severity"];

/** Reports an error. Returns undefined, so that a failing function can `return reportError(...)`. */
export function reportError(scope: Scope, span: Span, message: DiagnosticMessage, hints?: DiagnosticHints): undefined {
  reportDiagnostic("error", scope, span, message, hints);
  return undefined;
}

export function reportWarning(scope: Scope, span: Span, message: DiagnosticMessage, hints?: DiagnosticHints): void {
  reportDiagnostic("warning", scope, span, message, hints);
}

/**
 * Adds a diagnostic, once for each span and code: syntax is lowered again for each spread and each use of a generic
 * type. Within a generic type, it is reported at the use.
 */
export function reportDiagnostic(
  severity: Severity,
  scope: Scope,
  span: Span,
  message: DiagnosticMessage,
  hints: DiagnosticHints = {},
): void {
  const { state, isTemplate } = scope;
  const file = getCurrentFile(state, scope.file);
  const instantiationSite = scope.instantiationSite && {
    ...scope.instantiationSite,
    file: getCurrentFile(state, scope.instantiationSite.file),
  };
  state.reportCount++;
  state.hasSharedEffects ||= instantiationSite !== undefined;
  const getKey = ({ file: { path }, span: { start, end } }: FileSpan): string =>
    `${path}:${start}:${end}:${message.code}:${severity}`;
  const ownSpan = { file, span };
  const reportedSpan = instantiationSite ?? ownSpan;
  if (state.reportedKeys.has(getKey(ownSpan)) || state.reportedKeys.has(getKey(reportedSpan))) return;
  state.reportedKeys.add(getKey(reportedSpan));
  if (isTemplate) state.reportedKeys.add(getKey(ownSpan));

  const related = { ...ownSpan, message: "with these type arguments, the cause is here" };
  const reportedHints = instantiationSite === undefined ? hints : { help: hints.help, related };
  state.diagnostics.push(createDiagnostic(severity, reportedSpan, message, reportedHints));
}

/** Returns the hints for a duplicate declaration, which point at the first one at `span`. */
export function createDuplicateHints(scope: Scope, span: Span): DiagnosticHints {
  return { related: { file: getCurrentFile(scope.state, scope.file), span, message: "first declared here" } };
}
