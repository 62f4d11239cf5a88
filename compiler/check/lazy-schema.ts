import type { Span } from "../../grammar/syntax.js";
import { createTypeReference } from "../schema/references.js";
import type { Schema } from "../schema/schema.js";
import { createErrorSchema, type ExpansionCost } from "./expansion-budget.js";
import type { Scope } from "./scope.js";

const MAX_NAME_LENGTH = 100;

/**
 * A type that is lowered once, on first use, and then copied. If it contains itself, as `Tree<int>` does, it is hoisted
 * to a named type and each use becomes a reference.
 */
export class LazySchema {
  private lowered: (ExpansionCost & { result: Schema }) | undefined;
  private isLowering = false;
  private hoistedName: string | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly span: Span,
    private readonly getBaseName: () => string,
    private readonly lower: () => Schema,
  ) {
    scope.state.bodyReadCount++;
  }

  /** Returns a shallow copy of the schema, or a reference if the type is hoisted. */
  getCopy(): Schema {
    const { state, isTemplate } = this.scope;
    state.bodyReadCount++;
    if (this.isLowering && isTemplate) {
      state.needsArguments = true;
      return createErrorSchema();
    }
    const lowered = this.isLowering ? undefined : this.evaluate();
    if (lowered === undefined || this.hoistedName !== undefined) {
      this.hoistedName ??= this.reserveName();
      return { $ref: createTypeReference(this.hoistedName) };
    }
    state.expansion.addCost(lowered);
    return typeof lowered.result === "boolean" ? lowered.result : { ...lowered.result };
  }

  /** Lowers the type if that has not happened yet, which reports its errors even if it is never used. */
  evaluate(): ExpansionCost & { result: Schema } {
    if (this.lowered !== undefined) return this.lowered;
    const { state } = this.scope;
    state.sites.hasShared = true;
    this.isLowering = true;
    try {
      this.lowered = state.expansion.measureCost(this.lower);
    } finally {
      this.isLowering = false;
    }
    const hoisted = this.hoistedName === undefined ? undefined : state.hoisted.get(this.hoistedName);
    if (hoisted !== undefined) {
      state.expansion.addCost(this.lowered);
      hoisted.schema = this.lowered.result;
    }
    return this.lowered;
  }

  private reserveName(): string {
    const { state } = this.scope;
    const base = [...this.getBaseName()].slice(0, MAX_NAME_LENGTH).join("");
    let name = base;
    let suffix = state.nameCounts.get(base) ?? 1;
    while (state.declared.has(name) || state.hoisted.has(name)) name = `${base}${++suffix}`;
    state.nameCounts.set(base, suffix);
    state.hoisted.set(name, { scope: this.scope, span: this.span, schema: createErrorSchema() });
    return name;
  }
}
