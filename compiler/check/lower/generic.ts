import { printType } from "../../../grammar/print/index.js";
import type { ReferenceNode, TypeNode } from "../../../grammar/syntax.js";
import { forEachChild } from "../../../grammar/walk.js";
import { getOrInsert, memoize } from "../../collections.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import type { GenericType } from "../../model.js";
import { addMetadata } from "../../schema/metadata.js";
import type { Schema } from "../../schema/schema.js";
import { capitalize, toTitleCase } from "../../text.js";
import type { CheckerState, DeclaredType } from "../checker-state.js";
import { createErrorSchema } from "../expansion-budget.js";
import { LazySchema } from "../lazy-schema.js";
import { createDuplicateHints, reportError } from "../report.js";
import type { Scope, TypeBinding } from "../scope.js";
import { getSourceSpan } from "../scope.js";
import { lowerDeclaration } from "./named.js";
import { lowerType } from "./type.js";

/** A generic type with its arguments bound. */
export interface Instantiation {
  /** Equal for uses of the same generic type with equivalent arguments. */
  readonly key: string;
  readonly scope: Scope;
  readonly args: readonly TypeBinding[];
}

/**
 * Lowers a generic type's body once, with a placeholder for each parameter. Returns undefined if called recursively.
 */
export function lowerGeneric(declared: DeclaredType): GenericType | undefined {
  if (declared.generic !== undefined) return declared.generic ?? undefined;
  declared.generic = null;
  const { syntax, scope: outerScope } = declared;
  const { state } = outerScope;
  const scope = createTemplateScope(declared);
  const outerNeedsArguments = state.needsArguments;
  state.needsArguments = false;
  const body = state.expansion.runWithinLimits(outerScope, syntax.name, () =>
    state.expansion.measureCost(() => lowerDeclaration(syntax, scope)),
  );
  const schema = state.needsArguments ? undefined : body?.result;
  state.needsArguments = outerNeedsArguments;
  declared.generic = {
    name: syntax.name.text,
    parameters: [...(scope.bindings?.keys() ?? [])],
    schema,
    syntax,
    location: getSourceSpan(outerScope, syntax.name),
  };
  return declared.generic;
}

/** Returns the scope of a generic type's body in which each parameter is a placeholder. */
export function createTemplateScope({ syntax, scope: outerScope }: DeclaredType): Scope {
  const { state } = outerScope;
  const parameters = syntax.parameters ?? [];
  const bindings = new Map<string, TypeBinding>();
  const firstDeclarations = new Map(parameters.toReversed().map((parameter) => [parameter.text, parameter]));
  for (const parameter of parameters) {
    const { text } = parameter;
    const first = firstDeclarations.get(text) ?? parameter;
    if (first !== parameter)
      reportError(
        outerScope,
        parameter,
        createMessage("duplicate", "type parameter", text),
        createDuplicateHints(outerScope, first),
      );
    const type = new LazySchema(
      outerScope,
      parameter,
      () => text,
      () => ({ $bsig: { typeParameter: text } }),
    );
    const identity = internIdentity(state, JSON.stringify([syntax.name.text, text]));
    bindings.set(text, { argument: undefined, type, identity, isTemplate: true, namePart: text });
  }
  return { ...outerScope, bindings, isTemplate: true };
}

/** Binds the arguments of a use of a generic type, and returns the scope in which to lower its body. */
export function bindArguments(declared: DeclaredType, node: ReferenceNode, scope: Scope): Instantiation {
  const args = (node.args?.items ?? []).map((argument) => bindArgument(argument, scope));
  const bindings = new Map(declared.syntax.parameters?.map(({ text }, index) => [text, args[index] as TypeBinding]));
  scope.state.expansion.countInstantiation();
  scope.state.bodyReadCount++;
  const isTemplate = args.some((binding) => binding.isTemplate);
  return {
    key: `${args.map(({ identity }) => identity).join()}:${declared.syntax.name.text}`,
    scope: {
      ...declared.scope,
      bindings,
      isTemplate,
      instantiationSite: scope.instantiationSite ?? { file: scope.file, span: node },
    },
    args,
  };
}

/** Expands a use of a generic type, such as `Page<Invoice>`. */
export function lowerInstance(declared: DeclaredType, node: ReferenceNode, scope: Scope): Schema {
  const { state } = scope;
  const { key, scope: instanceScope, args } = bindArguments(declared, node, scope);
  state.expansion.enterLevel();
  const hasGenericSchema = lowerGeneric(declared)?.schema !== undefined;
  const lowered = args.map(({ type }) => type.evaluate().result);
  let schema: Schema = createErrorSchema();
  if (instanceScope.isTemplate && !hasGenericSchema) state.needsArguments = true;
  else {
    const name = (): string => `${declared.syntax.name.text}Of${args.map(({ namePart }) => namePart).join("And")}`;
    const instance =
      state.instances.get(key) ??
      new LazySchema(declared.scope, declared.syntax.name, name, () =>
        lowerDeclaration(declared.syntax, instanceScope),
      );
    state.instances.set(key, instance);
    schema = instance.getCopy();
  }
  state.expansion.leaveLevel();
  if (hasGenericSchema && typeof schema === "object")
    addMetadata(schema, { instance: { name: declared.syntax.name.text, args: lowered } });
  return schema;
}

/**
 * Returns the binding of the type argument `node`, whose schema is lowered on first use. A type parameter of `scope`
 * keeps its binding.
 */
export function bindArgument(node: TypeNode, scope: Scope): TypeBinding {
  const isName = node.kind === "reference" && node.args === undefined;
  const forwarded = isName ? scope.bindings?.get(node.name) : undefined;
  if (forwarded !== undefined) return forwarded;

  const { state } = scope;
  const referencedBindings = scope.bindings === undefined ? [] : collectBindings(node, scope.bindings, []);
  const typeText = isName ? `${node.quoted}:${node.name}` : getTypeKey(node, state);
  const title = typeText.includes("@title") ? state.nearestName : "";
  const identity = internIdentity(
    state,
    `${referencedBindings.map((binding) => binding.identity).join()}|${title}|${typeText}`,
  );
  const namePart = getNamePart(node, scope);
  const type = new LazySchema(
    scope,
    node,
    () => namePart,
    () => lowerType(node, scope),
  );
  return {
    argument: { node, scope },
    type,
    identity,
    isTemplate: referencedBindings.some(({ isTemplate }) => isTemplate),
    namePart,
  };
}

/** The keys of type arguments, for each table of identities. */
const getTypeKeys = memoize((_identities: object) => new WeakMap<TypeNode, string>());

/**
 * Returns a text that is equal for nodes that print alike, and that contains `@title` if they do. Nested type arguments
 * are abbreviated, so that `A<A<A<T>>>` is not printed again at each level.
 */
function getTypeKey(node: TypeNode, state: CheckerState): string {
  if (node.kind !== "reference" || node.args === undefined) return printType(node, { docs: true });
  const { items } = node.args;
  return getOrInsert(getTypeKeys(state.identities), node, () => {
    const keys = items.map((item) => getTypeKey(item, state));
    const abbreviations = keys.map(
      (key) => `#${internIdentity(state, `#${key}`)}${key.includes("@title") ? "@title" : ""}`,
    );
    return `${printType({ ...node, args: undefined })}<${abbreviations.join()}>`;
  });
}

function internIdentity({ identities }: CheckerState, text: string): number {
  if (!identities.has(text)) identities.set(text, identities.size);
  return identities.get(text) as number;
}

function collectBindings(
  node: TypeNode,
  bindings: ReadonlyMap<string, TypeBinding>,
  collected: TypeBinding[],
): TypeBinding[] {
  const binding = node.kind === "reference" ? bindings.get(node.name) : undefined;
  if (binding !== undefined) collected.push(binding);
  forEachChild(node, (child) => collectBindings(child, bindings, collected));
  return collected;
}

/** Returns a type argument's part of a generated name: `IntArray` for the `int[]` of `TreeOfIntArray`. */
function getNamePart(node: TypeNode, scope: Scope): string {
  if (node.kind === "array") return `${getNamePart(node.type, scope).slice(0, 60)}Array`;
  if (node.kind !== "reference") return toTitleCase(node.kind);
  return scope.bindings?.get(node.name)?.namePart ?? capitalize(node.name);
}
