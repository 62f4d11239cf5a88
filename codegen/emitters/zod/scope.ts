import type { Declaration } from "../../../compiler/graph/declarations.js";
import { EMPTY, type GraphNode } from "../../../compiler/graph/node.js";
import { type View, WRITE_ONLY } from "../../../compiler/graph/views.js";
import { ANY_KIND } from "../../../compiler/schema/kinds.js";
import { formatBracketedList, INDENT } from "../../text/literals.js";

/** An expression whose value is a Zod schema. */
export interface ZodCode {
  readonly text: string;
  /** It rejects every value of another kind. */
  readonly kinds: number;
  /** Whether it is a `ZodObject` without checks, which can be spread or be an option of `z.discriminatedUnion`. */
  readonly isObject?: boolean;
}

/** The state that all schemas of zod.ts share. */
export interface ZodFile {
  /** The traits that occur anywhere in the model. */
  readonly traits: number;
  /** Returns a reference to the schema of `declaration` in `scope.view`. */
  formatReference(declaration: Declaration, scope: Scope): ZodCode;
  /** Returns the name of that schema if it is an object that has already been defined. */
  findObjectName(declaration: Declaration, scope: Scope): string | undefined;
  /** Imports an export of zod-helpers.ts, and returns `name`. */
  importHelper(name: string): string;
  /** Reports that the schema being converted does not check `keyword`. */
  reportUnchecked(keyword: string): void;
}

/** The position at which nodes are converted. */
export interface Scope {
  readonly file: ZodFile;
  readonly view: View;
  readonly indent: string;
  /** The kinds that the enclosing intersections allow. The code may accept or reject a value of another kind. */
  readonly kinds: number;
  /** The properties that another schema of the same object omits from the view, so that none requires them. */
  readonly optionalNames: readonly string[];
  /** Whether the value is a property or an item of the declaration's own value. */
  readonly isNested: boolean;
  /** The number of enclosing references whose targets are converted inline. */
  readonly inlineDepth: number;
}

/** The view of `not`, `if` and `propertyNames`, where a relaxed schema could reject more values. */
export const EXACT_VIEW: View = { activeTraits: 0, suffix: "Exact" };

/** Beyond this depth a reference stays a reference, which bounds the code of recursive intersections. */
export const MAX_INLINE_DEPTH = 4;

export const UNKNOWN_CODE: ZodCode = { text: "z.unknown()", kinds: ANY_KIND };
export const NEVER_CODE: ZodCode = { text: "z.never()", kinds: 0 };

/** Whether the view accepts properties that a newer server adds, and so also several branches of a `oneOf`. */
export function isTolerant({ activeTraits }: View): boolean {
  return (activeTraits & WRITE_ONLY) !== 0;
}

/** Returns the scope of a property or an item. */
export function enterChild({ file, view, inlineDepth }: Scope, indent: string): Scope {
  return { file, view, indent, kinds: ANY_KIND, optionalNames: EMPTY, isNested: true, inlineDepth };
}

/** Returns the scope of a schema that is only tested, such as that of `not`. */
export function enterTest(scope: Scope): Scope {
  return { ...enterChild(scope, scope.indent + INDENT), view: EXACT_VIEW };
}

/** Whether `node` applies a union, a negation, a condition or a dependency to its own value. */
export function hasLogic(node: GraphNode): boolean {
  return node.unions.length + node.dependencies.length > 0 || (node.not ?? node.condition) !== undefined;
}

/** Formats a list whose items were converted one level deeper than `scope`. */
export function formatList(open: string, items: readonly string[], close: string, { indent }: Scope): string {
  return formatBracketedList(open, items, close, indent, indent.length + 40);
}

export function appendChecks(code: ZodCode, checks: readonly string[], scope: Scope): ZodCode {
  if (checks.length === 0) return code;
  return { text: `${code.text}.check${formatList("(", checks, ")", scope)}`, kinds: code.kinds };
}
