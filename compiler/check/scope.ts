import type { Span, TypeNode } from "../../grammar/syntax.js";
import type { SourceSpan } from "../model.js";
import type { ParsedFile } from "../source.js";
import type { CheckerState } from "./checker-state.js";
import type { LazySchema } from "./lazy-schema.js";

export interface FileSpan {
  readonly file: ParsedFile;
  readonly span: Span;
}

/** The context in which syntax is lowered: its file and, in the body of a generic type, the type arguments. */
export interface Scope {
  readonly state: CheckerState;
  readonly file: ParsedFile;
  readonly bindings: ReadonlyMap<string, TypeBinding> | undefined;
  /** An argument is itself a type parameter, so a generic declaration is being checked rather than expanded. */
  readonly isTemplate: boolean;
  /** The outermost use of a generic type that is being expanded. Errors caused by its arguments are reported there. */
  readonly instantiationSite: FileSpan | undefined;
}

/** A type's syntax, with the scope that gives its names their meaning. */
export interface ScopedType {
  readonly node: TypeNode;
  readonly scope: Scope;
}

/** A type argument. */
export interface TypeBinding {
  /** Undefined for the placeholder of a type parameter. */
  readonly argument: ScopedType | undefined;
  readonly type: LazySchema;
  /** Equal for equivalent arguments. */
  readonly identity: number;
  readonly isTemplate: boolean;
  /** The argument's part of a generated name: the `Int` of `TreeOfInt`. */
  readonly namePart: string;
}

/** The source text of a node. */
export function getSourceText(scope: Scope, { start, end }: Span): string {
  return getCurrentFile(scope.state, scope.file).text.slice(start, end);
}

/** A reused declaration has the scope of an earlier run, and offsets into the current text. */
export function getCurrentFile({ currentFiles }: CheckerState, file: ParsedFile): ParsedFile {
  return currentFiles.get(file.path) ?? file;
}

/** Returns `value` with the current location of its name, which an edit above a reused declaration moves. */
export function updateLocation<Value extends { readonly location: SourceSpan }>(
  value: Value,
  scope: Scope,
  name: Span,
): Value {
  return value.location.start === name.start ? value : { ...value, location: getSourceSpan(scope, name) };
}

/** Returns the model's `location` for a span of the scope's file. */
export function getSourceSpan(scope: Scope, { start, end }: Span): SourceSpan {
  return { path: scope.file.path, start, end };
}
