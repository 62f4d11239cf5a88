import { MAX_NESTING } from "../../grammar/limits.js";
import type { Span } from "../../grammar/syntax.js";
import { createMessage } from "../diagnostics/catalogue.js";
import type { SchemaObject } from "../schema/schema.js";
import { reportError } from "./report.js";
import type { Scope } from "./scope.js";

/** A program may expand to this many schemas, plus one for each character of its source. */
const BASE_SCHEMA_LIMIT = 5_000_000;

/** One spread or use of a generic type may expand to this many schemas, plus one for each character of the source. */
const BASE_EXPANSION_LIMIT = 250_000;

/** A program may use generic types this many times, plus once for each character of its source. */
const BASE_INSTANTIATION_LIMIT = 50_000;

class ExpansionLimitError extends Error {}

/** The number of schemas that a type expands to, and their nesting depth. */
export interface ExpansionCost {
  readonly size: number;
  readonly height: number;
}

/** The part of the program's budget that some declarations have used. */
export interface ExpansionUsage {
  readonly size: number;
  readonly instantiationCount: number;
}

/** Returns the placeholder for a type whose source has an error that is already reported. */
export function createErrorSchema(): SchemaObject {
  return { $bsig: { hasError: true } };
}

/**
 * Limits the size and depth of the output: spreads and generic types are expanded, so a short source can grow
 * exponentially.
 */
export class ExpansionBudget {
  private size = 0;
  private depth = 0;
  private maxDepth = 0;
  private readonly maxSize: number;
  private remainingInstantiations: number;
  /** Whether a limit on the whole program was exceeded. It is reported only once. */
  private limitState: "within" | "exceeded" | "reported" = "within";

  constructor(sourceLength: number) {
    // A tree that an importer built has no text, and no generic types either.
    this.maxSize = sourceLength === 0 ? Number.POSITIVE_INFINITY : sourceLength + BASE_SCHEMA_LIMIT;
    this.remainingInstantiations = sourceLength + BASE_INSTANTIATION_LIMIT;
  }

  /** Whether the program is over one of its limits, even if that has not been reported. */
  get isExhausted(): boolean {
    return this.limitState !== "within" || this.size > this.maxSize || this.remainingInstantiations < 0;
  }

  /** Returns the usage since the call that returned `start`. */
  getUsage(start: ExpansionUsage = { size: 0, instantiationCount: 0 }): ExpansionUsage {
    return {
      size: this.size - start.size,
      instantiationCount: -this.remainingInstantiations - start.instantiationCount,
    };
  }

  addUsage({ size, instantiationCount }: ExpansionUsage): void {
    this.size += size;
    this.remainingInstantiations -= instantiationCount;
  }

  countSchemas(size = 1): void {
    this.size += size;
  }

  /** Counts one use of a generic type. */
  countInstantiation(): void {
    if (--this.remainingInstantiations < 0)
      this.throwProgramLimit(`${BASE_INSTANTIATION_LIMIT.toLocaleString("en")} uses of generic types`);
  }

  enterLevel(): void {
    this.recordDepth(++this.depth);
  }

  leaveLevel(): void {
    this.depth--;
  }

  /** Counts another copy of a type that `measureCost` has measured. */
  addCost({ size, height }: ExpansionCost): void {
    this.size += size;
    this.recordDepth(this.depth + height);
    if (size > this.maxSize - BASE_SCHEMA_LIMIT + BASE_EXPANSION_LIMIT)
      this.throwProgramLimit(`${BASE_EXPANSION_LIMIT.toLocaleString("en")} schemas`);
    if (this.size > this.maxSize || this.limitState !== "within")
      this.throwProgramLimit(`${BASE_SCHEMA_LIMIT.toLocaleString("en")} schemas`);
  }

  /** Runs `operation` and returns its result and cost, without counting that cost against the budget. */
  measureCost<Result>(operation: () => Result): ExpansionCost & { result: Result } {
    const { size, maxDepth } = this;
    this.maxDepth = this.depth;
    const measured = { result: operation(), size: this.size - size, height: this.maxDepth - this.depth };
    this.size = size;
    this.maxDepth = maxDepth;
    return measured;
  }

  /** Runs `operation`. If it exceeds a limit, reports an error at `span` and returns undefined. */
  runWithinLimits<Result>(scope: Scope, span: Span, operation: () => Result): Result | undefined {
    const { size, depth } = this;
    try {
      return operation();
    } catch (error) {
      if (!(error instanceof ExpansionLimitError)) throw error;
      this.size = size;
      this.depth = depth;
      if (this.limitState === "reported") return undefined;
      if (this.limitState === "exceeded") this.limitState = "reported";
      return reportError(scope, span, createMessage("expansion-limit", error.message));
    }
  }

  private throwProgramLimit(limit: string): never {
    if (this.limitState === "within") this.limitState = "exceeded";
    throw new ExpansionLimitError(limit);
  }

  private recordDepth(depth: number): void {
    if (depth > MAX_NESTING) throw new ExpansionLimitError(`${MAX_NESTING} levels of nesting`);
    if (depth > this.maxDepth) this.maxDepth = depth;
  }
}
