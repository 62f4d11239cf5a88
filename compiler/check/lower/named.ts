import type { RootDeclaration, TypeDeclaration } from "../../../grammar/syntax.js";
import type { NamedType } from "../../model.js";
import type { Definitions } from "../../schema/references.js";
import type { Schema } from "../../schema/schema.js";
import type { CheckerState, DeclaredType } from "../checker-state.js";
import { createErrorSchema } from "../expansion-budget.js";
import type { Scope } from "../scope.js";
import { getSourceSpan, updateLocation } from "../scope.js";
import { findBaseTypeCycle, getPendingBaseTypes } from "./base-types.js";
import { applyPrefix, lowerType } from "./type.js";

/** Lowers the type of a declaration, with its doc comment and keywords. */
export function lowerDeclaration(syntax: TypeDeclaration | RootDeclaration, scope: Scope): Schema {
  const { state } = scope;
  const { nearestName } = state;
  state.nearestName = syntax.kind === "type" ? (syntax.sourceName ?? syntax.name.text) : undefined;
  const schema = applyPrefix(lowerType(syntax.type, scope), syntax, scope);
  state.nearestName = nearestName;
  return schema;
}

/** Lowers a named type once. Returns undefined if called recursively. */
export function lowerNamed(declared: DeclaredType): NamedType | undefined {
  if (declared.lowered === undefined) {
    const { syntax, scope } = declared;
    declared.lowered = null;
    const { units, expansion } = scope.state;
    const named = units.run(
      syntax,
      [syntax],
      [],
      (): NamedType => ({
        name: syntax.name.text,
        schema:
          expansion.runWithinLimits(scope, syntax.name, () => lowerDeclaration(syntax, scope)) ?? createErrorSchema(),
        syntax,
        location: getSourceSpan(scope, syntax.name),
      }),
    );
    declared.lowered = updateLocation(named, scope, syntax.name);
  }
  return declared.lowered ?? undefined;
}

/**
 * Returns definitions that lower each named type on demand, for syntax such as `Name(1..)` whose meaning depends on it.
 */
export function createLazyDefinitions(state: CheckerState): Definitions {
  const get = (name: string): { schema: Schema } | undefined => {
    const declared = state.declared.get(name);
    state.bodyReadCount++;
    state.hasSharedEffects ||= declared?.lowered === null;
    if (declared === undefined || declared.syntax.parameters !== undefined) return state.hoisted.get(name);
    if (declared.lowered === null && findBaseTypeCycle(declared).length > 0) {
      state.shapeCycles.add(declared);
      return { schema: createErrorSchema() };
    }
    state.expansion.enterLevel();
    if (declared.lowered === undefined)
      for (const base of getPendingBaseTypes(declared, ({ lowered }) => lowered !== undefined)) lowerNamed(base);
    const named = lowerNamed(declared);
    state.expansion.leaveLevel();
    return named;
  };
  return { types: { get }, root: undefined };
}
