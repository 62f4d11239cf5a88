// Descriptors print the model's syntax, and a client of any version must be able to read them.
import type { ReferenceNode, TypeDeclaration, TypeNode } from "../../grammar/syntax.js";
import { patchNodes } from "../../grammar/walk.js";
import type { Capability, Model, TypeWithSyntax } from "../model.js";
import type { CheckerState, DeclaredType } from "./checker-state.js";
import { hasAmbiguousRange } from "./lower/array.js";
import { TypeBuilder } from "./lower/branches.js";
import { expandOperator } from "./lower/expanded-operators.js";
import { bindArguments, createTemplateScope } from "./lower/generic.js";
import { getBuiltInName } from "./lower/resolve.js";
import type { Scope } from "./scope.js";

/**
 * Returns `model` with each expanded operator in its syntax replaced by the result. A generic type that applies one to
 * a parameter is inlined at each use. The program must have no errors.
 *
 * @param scope - The top-level scope of any file, since all have the same names.
 */
export function expandModelSyntax(model: Model, scope: Scope): Model {
  const expander = new SyntaxExpander(scope.state);
  const expand = <Node extends object>(node: Node, nodeScope = scope): Node =>
    scope.state.expansion.runWithinLimits(scope, { start: 0, end: 0 }, () => expander.expand(node, nodeScope)) ?? node;
  const expandType = (type: TypeWithSyntax): TypeWithSyntax => ({ ...type, syntax: expand(type.syntax) });
  const expandCapability = (capability: Capability): Capability => {
    const { syntax, errors, dryRun } = capability;
    return {
      ...capability,
      syntax: { ...syntax, parameters: expand(syntax.parameters), output: syntax.output && expand(syntax.output) },
      errors: new Map([...errors].map(([status, type]) => [status, expandType(type)])),
      dryRun: dryRun && expandType(dryRun),
    };
  };
  return {
    ...model,
    types: new Map(
      [...model.types].map(([name, type]) => [name, { ...type, syntax: type.syntax && expand(type.syntax) }]),
    ),
    generics: new Map(
      [...model.generics].map(([name, generic]) => {
        const templateScope = createPlaceholderScope(scope.state.declared.get(name) as DeclaredType);
        return [name, { ...generic, syntax: nameParameters(expand(generic.syntax, templateScope)) }];
      }),
    ),
    groups: model.groups.map((group) => ({ ...group, capabilities: group.capabilities.map(expandCapability) })),
  };
}

/** Marks a type parameter in expanded syntax, which can also refer to a declared type of the same name. */
const PLACEHOLDER_PREFIX = "\u0001";

function createPlaceholderScope(declared: DeclaredType): Scope {
  const scope = createTemplateScope(declared);
  const bindings = [...(scope.bindings ?? [])].map(
    ([name, binding]) => [name, { ...binding, namePart: PLACEHOLDER_PREFIX + name }] as const,
  );
  return { ...scope, bindings: new Map(bindings) };
}

/** Gives each placeholder its parameter's name, with a number after it if that name would hide a type in the body. */
function nameParameters(declaration: TypeDeclaration): TypeDeclaration {
  const referencedNames = new Set<string>();
  patchNodes(declaration, (node) => {
    if ((node as TypeNode).kind === "reference") referencedNames.add((node as ReferenceNode).name);
    return undefined;
  });
  const names = new Map<string, string>();
  const parameters = declaration.parameters?.map((parameter) => {
    let { text } = parameter;
    const isUsed = (): boolean =>
      referencedNames.has(text) ||
      !!declaration.parameters?.some((other) => other !== parameter && other.text === text);
    for (let suffix = 2; isUsed(); suffix++) text = `${parameter.text}${suffix}`;
    referencedNames.add(text);
    names.set(PLACEHOLDER_PREFIX + parameter.text, text);
    return { ...parameter, text };
  });
  return patchNodes({ ...declaration, parameters }, (node) => {
    const name = (node as TypeNode).kind === "reference" ? names.get((node as ReferenceNode).name) : undefined;
    return name === undefined ? undefined : { name };
  });
}

class SyntaxExpander {
  /** The generic types that are being inlined, and whether each has reached itself again. */
  private readonly inlining = new Map<DeclaredType, { isRecursive: boolean }>();
  /** The operators that are being expanded. One whose result contains it again has no finite expansion, and stays. */
  private readonly expanding = new Set<TypeNode>();

  constructor(private readonly state: CheckerState) {}

  expand<Node extends object>(root: Node, scope: Scope): Node {
    return patchNodes(root, undefined, (node) => this.findReplacement(node as TypeNode, scope));
  }

  private findReplacement(node: TypeNode, scope: Scope): TypeNode | undefined {
    if (node.kind === "array" && node.range !== undefined) {
      // If the item type becomes `string`, the range must not become its length.
      const type = this.expand(node.type, scope);
      if (type === node.type) return node;
      const isAmbiguous = hasAmbiguousRange(getBuiltInName(type, { ...scope, bindings: undefined }));
      return isAmbiguous
        ? new TypeBuilder(scope, node).createReference("Array", [type, node.range])
        : { ...node, type };
    }
    const binding = node.kind === "reference" ? scope.bindings?.get(node.name) : undefined;
    if (binding !== undefined)
      return binding.argument
        ? this.expand(binding.argument.node, binding.argument.scope)
        : ({ ...node, name: binding.namePart } as ReferenceNode);
    const expanded = expandOperator({ node, scope });
    if (expanded === undefined) return node.kind === "reference" ? this.inlineGeneric(node, scope) : undefined;
    if (expanded.node.kind === "missing" || this.expanding.has(node)) return undefined;
    this.expanding.add(node);
    const result = this.expand(expanded.node, expanded.scope);
    this.expanding.delete(node);
    return result;
  }

  private inlineGeneric(node: ReferenceNode, scope: Scope): TypeNode | undefined {
    const { state, inlining } = this;
    const declared = node.args && state.declared.get(node.name);
    if (!declared?.generic || declared.generic.schema !== undefined) return undefined;
    const progress = inlining.get(declared) ?? { isRecursive: false };
    progress.isRecursive = inlining.has(declared);
    if (progress.isRecursive) return undefined;
    // Arguments are expanded first, so that one such as the inner type of `Id<Id<T>>` does not count as recursion.
    const use = { ...node, args: node.args && this.expand(node.args, scope) };
    const { scope: bodyScope } = bindArguments(declared, use, createArgumentScope(scope));
    const { type, keywords } = declared.syntax;
    const previousCount = state.expandedOperatorCount;
    inlining.set(declared, progress);
    const body = this.expand(new TypeBuilder(bodyScope, type).annotate(type, keywords), bodyScope);
    inlining.delete(declared);
    return progress.isRecursive || state.expandedOperatorCount === previousCount ? use : body;
  }
}

/** Expanded syntax refers only to the parameters that have no argument. */
function createArgumentScope(scope: Scope): Scope {
  const placeholders = [...(scope.bindings ?? [])].filter(([, { argument }]) => argument === undefined);
  return { ...scope, bindings: new Map(placeholders.map(([, binding]) => [binding.namePart, binding])) };
}
