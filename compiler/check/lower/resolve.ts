import { BUILT_IN_ALIASES } from "../../../grammar/lexical.js";
import { printDeclaredName } from "../../../grammar/print/tokens.js";
import type { List, ReferenceNode, Span, TypeNode } from "../../../grammar/syntax.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import type { Fix } from "../../diagnostics/diagnostic.js";
import { createReplaceFix, createSuggestionFixes } from "../../diagnostics/fixes.js";
import type { Schema } from "../../schema/schema.js";
import {
  BUILT_INS,
  isBuiltInName,
  isBuiltInReference,
  isStreamReference,
  TYPE_OPERATORS,
  UNION_OPERATORS,
} from "../built-ins.js";
import type { DeclaredType } from "../checker-state.js";
import { reportError } from "../report.js";
import { getSourceText, type Scope, type TypeBinding } from "../scope.js";
import { FOREIGN_TYPE_NAMES, getForeignTypeHints } from "./foreign-syntax.js";

export type ResolvedName =
  | { readonly kind: "built-in"; readonly name: string; readonly schema: Schema }
  | { readonly kind: "operator"; readonly name: string; readonly args: readonly TypeNode[] }
  | { readonly kind: "named" | "generic"; readonly declared: DeclaredType }
  | { readonly kind: "parameter"; readonly binding: TypeBinding };

const RESOLVED_BUILT_INS = new Map<string, ResolvedName>();
for (const [name, schema] of BUILT_INS) RESOLVED_BUILT_INS.set(name, { kind: "built-in", name, schema });
for (const [alias, name] of BUILT_IN_ALIASES)
  RESOLVED_BUILT_INS.set(alias, RESOLVED_BUILT_INS.get(name) as ResolvedName);

/** Resolves a type name and checks its argument count. Returns undefined after it reports an error. */
export function resolveTypeName(node: ReferenceNode, scope: Scope): ResolvedName | undefined {
  const { name, quoted, args } = node;
  const binding = scope.bindings?.get(name);
  if (binding !== undefined) return checkArgumentCount(node, scope, 0, 0) ? { kind: "parameter", binding } : undefined;

  const declared = scope.state.declared.get(name);
  // The formatter rewrites an alias to its canonical name, which must not change its meaning.
  const canonicalName = quoted ? undefined : BUILT_IN_ALIASES.get(name);
  const conflicting =
    canonicalName &&
    [declared, scope.state.declared.get(canonicalName)].find((type) => type?.syntax.name.quoted === false);
  if (conflicting) return reportAmbiguousName(node, scope, conflicting);
  const isBuiltIn = isBuiltInReference(node, declared?.syntax);
  const builtIn = isBuiltIn ? RESOLVED_BUILT_INS.get(name) : undefined;
  const operandCount = isBuiltIn ? UNION_OPERATORS.get(name) : undefined;
  const arity = operandCount
    ? ([operandCount, operandCount] as const)
    : isBuiltIn
      ? TYPE_OPERATORS.get(name)
      : undefined;
  if (builtIn !== undefined) return checkArgumentCount(node, scope, 0, 0) ? builtIn : undefined;
  if (arity !== undefined) {
    return checkArgumentCount(node, scope, ...arity) ? { kind: "operator", name, args: args?.items ?? [] } : undefined;
  }
  if (isStreamReference(node, declared?.syntax)) {
    if (!checkArgumentCount(node, scope, 1, 1)) return undefined;
    return reportError(scope, getNameSpan(node), createMessage("misplaced", "`Stream`", "alone, as an output"));
  }
  if (declared === undefined || isVoid(node)) return reportUnknownType(node, scope);
  const { parameters, type } = declared.syntax;
  // A syntax error may have hidden the parameters too.
  if (type.kind === "missing" && (parameters !== undefined || args !== undefined)) return undefined;
  const count = parameters?.length ?? 0;
  return checkArgumentCount(node, scope, count, count)
    ? { kind: parameters ? "generic" : "named", declared }
    : undefined;
}

export function isVoid(node: TypeNode): boolean {
  return node.kind === "reference" && node.name === "void" && !node.quoted && node.args === undefined;
}

/** Returns the canonical name of the built-in that `node` refers to, if it has no arguments, range or keywords. */
export function getBuiltInName(node: TypeNode, scope: Scope): string | undefined {
  if (node.kind !== "reference" || node.args !== undefined || scope.bindings?.has(node.name)) return undefined;
  if (!isBuiltInReference(node, scope.state.declared.get(node.name)?.syntax)) return undefined;
  const resolved = RESOLVED_BUILT_INS.get(node.name);
  return resolved?.kind === "built-in" ? resolved.name : undefined;
}

function getNameSpan({ start, end, args }: ReferenceNode): Span {
  return { start, end: args?.start ?? end };
}

function checkArgumentCount(node: ReferenceNode, scope: Scope, min: number, max: number): boolean {
  const actualCount = node.args?.items.length ?? 0;
  if (node.args?.incomplete) return false;
  if (actualCount >= min && actualCount <= max) return true;
  const count = min === max ? `${min || "no"}` : max > min + 1 ? `${min} or more` : `${min} or ${max}`;
  const expected = `${count} type argument${max === 1 ? "" : "s"}`;
  const fixes = max === 0 && node.args !== undefined ? [createRemoveArgumentsFix(node, node.args, scope)] : [];
  reportError(scope, node, createMessage("type-arguments", node.name, expected, actualCount), { fixes });
  return false;
}

function createRemoveArgumentsFix(node: ReferenceNode, args: List<TypeNode>, scope: Scope): Fix {
  const [first] = args.items;
  if (first?.kind === "range") return createReplaceFix(node, `${node.name}(${getSourceText(scope, first)})`);
  if (first && node.name === "array") return createReplaceFix(getNameSpan(node), "Array");
  return createReplaceFix(args, "", "Remove the arguments");
}

function reportAmbiguousName(node: ReferenceNode, scope: Scope, declared: DeclaredType): undefined {
  return reportError(scope, getNameSpan(node), createMessage("ambiguous-name", node.name), {
    related: { file: declared.scope.file, span: declared.syntax.name, message: "declared here" },
    help: "To mean the built-in, put the declaration's name in backticks.",
    fixes: [createReplaceFix(getNameSpan(node), `\`${declared.syntax.name.text}\``, "Use the declared type")],
  });
}

function reportUnknownType(node: ReferenceNode, scope: Scope): undefined {
  if (isVoid(node)) {
    const message = createMessage("misplaced", "`void`", "alone, as an output or an error");
    return reportError(scope, node, message, { fixes: [createReplaceFix(node, "null")] });
  }
  const hints = getForeignTypeHints(node, scope);
  if (hints !== undefined)
    return reportError(scope, getNameSpan(node), createMessage("unknown-type", node.name), hints);
  const { state, bindings } = scope;
  const declared = state.suggestName(node.name, () => [...(bindings?.keys() ?? []), ...state.declared.keys()]);
  const builtIn =
    FOREIGN_TYPE_NAMES.get(node.name) ??
    state.suggestName(node.name, () => [...BUILT_INS.keys(), ...TYPE_OPERATORS.keys(), ...UNION_OPERATORS.keys()]);
  const differsOnlyInCase = builtIn?.toLowerCase() === node.name.toLowerCase();
  const suggestion =
    declared === undefined || differsOnlyInCase ? builtIn : printDeclaredName(declared, isBuiltInName(declared));
  return reportError(scope, getNameSpan(node), createMessage("unknown-type", node.name), {
    fixes: createSuggestionFixes(getNameSpan(node), suggestion),
  });
}
