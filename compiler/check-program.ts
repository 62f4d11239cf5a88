import { checkApi } from "./check/api/index.js";
import { CheckerState } from "./check/checker-state.js";
import { collectDeclarations } from "./check/declarations.js";
import { expandModelSyntax } from "./check/expand-syntax.js";
import { lowerGeneric } from "./check/lower/generic.js";
import { lowerDeclaration, lowerNamed } from "./check/lower/named.js";
import { runRules } from "./check/rules/index.js";
import { getSourceSpan } from "./check/scope.js";
import type { UnitCache } from "./check/unit-cache.js";
import { type Diagnostic, sortDiagnostics } from "./diagnostics/diagnostic.js";
import { linkProgram } from "./link/index.js";
import type { GenericType, Model, NamedType } from "./model.js";
import type { ParsedFile } from "./source.js";
import { getSourceLength, getSyntaxDiagnostics } from "./source.js";

export interface CheckResult {
  /** If there are errors, the model is partial, holds `hasError` schemas and must not be emitted. */
  readonly model: Model;
  readonly diagnostics: Diagnostic[];
  /** The linked files, whose nodes the model refers to. */
  readonly files: readonly ParsedFile[];
}

/** Checks parsed files as one program, and lowers them to a model. Errors are returned as diagnostics. */
export function checkProgram(files: readonly ParsedFile[], sourceLength = getSourceLength(files)): CheckResult {
  return checkWithState(files, new CheckerState(sourceLength), undefined);
}

/** `checkProgram` with a new or reset `state`, and the results of the previous run if there is one. */
export function checkWithState(
  files: readonly ParsedFile[],
  state: CheckerState,
  cache: UnitCache | undefined,
): CheckResult {
  // If the parser abandoned a file, nothing is checked: every use of its declarations would be an unknown name.
  const isAborted = files.some(({ aborted }) => aborted);
  const linked = linkProgram(isAborted ? [] : files);
  const declarations = collectDeclarations(linked.files, state);
  cache?.beginRun();

  const types = new Map<string, NamedType>();
  const generics = new Map<string, GenericType>();
  for (const declared of declarations.types) {
    const name = declared.syntax.name.text;
    const isFirst = state.declared.get(name) === declared;
    const generic = declared.syntax.parameters && lowerGeneric(declared);
    const named = declared.syntax.parameters ? undefined : lowerNamed(declared);
    if (isFirst && generic !== undefined) generics.set(name, generic);
    if (isFirst && named !== undefined) types.set(name, named);
  }
  const [root] = declarations.roots.map(({ syntax, scope }) =>
    state.expansion.runWithinLimits(scope, syntax, () => lowerDeclaration(syntax, scope)),
  );
  const api = checkApi(declarations);
  for (const [name, { schema, scope, span }] of state.hoisted)
    types.set(name, { name, schema, syntax: undefined, location: getSourceSpan(scope, span) });

  const { server, groups, signatures, webhooks } = api;
  const model: Model = { server, types, generics, root, groups, signatures, webhooks };
  runRules(state, model, api, cache);
  cache?.endRun();

  const syntaxErrors = files.flatMap(getSyntaxDiagnostics);
  // A span at which the parser recovered from a syntax error gets no second diagnostic.
  const syntaxErrorSpans = new Set(syntaxErrors.map(({ path, start, end }) => `${start}:${end}:${path}`));
  // Only a library's author can act on its warnings.
  const libraryPaths = new Set(files.filter(({ isLibrary }) => isLibrary).map(({ path }) => path));
  const checkerDiagnostics = [...linked.diagnostics, ...state.diagnostics].filter(
    ({ path, start, end, severity }) =>
      !syntaxErrorSpans.has(`${start}:${end}:${path}`) && (severity === "error" || !libraryPaths.has(path)),
  );
  const diagnostics = sortDiagnostics([...syntaxErrors, ...checkerDiagnostics], files);
  const scope = (declarations.types[0] ?? declarations.groups[0])?.scope;
  const isExpandable = state.expandedOperatorCount > 0 && !diagnostics.some(({ severity }) => severity === "error");
  return {
    model: isExpandable && scope ? expandModelSyntax(model, scope) : model,
    diagnostics,
    files: isAborted ? files : linked.files,
  };
}
