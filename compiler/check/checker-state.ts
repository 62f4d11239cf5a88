import type { CompositeNode, Keyword, Span, Statement, TypeDeclaration, TypeNode } from "../../grammar/syntax.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { findClosestName } from "../diagnostics/suggest.js";
import type { GenericType, NamedType } from "../model.js";
import type { Json } from "../schema/json.js";
import type { Schema, SchemaObject } from "../schema/schema.js";
import { getSourceLength, type ParsedFile } from "../source.js";
import { ExpansionBudget } from "./expansion-budget.js";
import type { LazySchema } from "./lazy-schema.js";
import type { ObjectShape } from "./object-shape.js";
import type { Scope, ScopedType } from "./scope.js";

export interface DeclaredType {
  readonly syntax: TypeDeclaration;
  readonly scope: Scope;
  /** `#/$defs/<name>` */
  readonly reference: string;
  /** The memoized result of lowering: undefined before, and null while it is in progress. */
  lowered: NamedType | null | undefined;
  generic: GenericType | null | undefined;
}

/** The syntax that lowering records for the rules, which run after every type is lowered. */
export interface RuleSites {
  readonly defaults: { scope: Scope; node: TypeNode; value: Json; schema: Schema; isInput?: boolean }[];
  readonly keywords: { scope: Scope; keyword: Keyword; value: unknown; schema: SchemaObject }[];
  readonly patterns: { scope: Scope; span: Span; schema: SchemaObject }[];
  readonly intersections: { scope: Scope; node: CompositeNode; operands: Schema[] }[];
  /** Whether some are from an expansion that other declarations may share. */
  hasShared: boolean;
}

export function createRuleSites(): RuleSites {
  return { defaults: [], keywords: [], patterns: [], intersections: [], hasShared: false };
}

/** Computes the result of a declaration, or reuses that of an earlier run. */
export interface UnitRunner {
  /**
   * @param key - Identifies the unit across runs.
   * @param nodes - The statements that `compute` reads.
   * @param context - The other values that it reads.
   */
  run<Result>(key: object, nodes: readonly Statement[], context: readonly unknown[], compute: () => Result): Result;
}

const UNCACHED_RUNNER: UnitRunner = { run: (_key, _nodes, _context, compute) => compute() };

/** Each suggestion scans every declared name, so only this many diagnostics get one. */
const MAX_SUGGESTIONS = 200;

/** The state of one run of the checker. */
export class CheckerState {
  readonly declared = new Map<string, DeclaredType>();
  /** Generated named types, such as `TreeOfInt`, for expansions that contain themselves. */
  readonly hoisted = new Map<string, { scope: Scope; span: Span; schema: Schema }>();
  /** The memoized expansions of generic types, by `Instantiation.key`. */
  readonly instances = new Map<string, LazySchema>();
  /** The memoized results of expanded operators outside generic types. */
  readonly operatorResults = new Map<TypeNode, LazySchema>();
  /** The memoized results of `findAliasedType` and `expandOperator`, by scope and node. */
  readonly substitutions = new WeakMap<Scope, Map<TypeNode, ScopedType>>();
  /** Memoized shapes, by declaration or `Instantiation.key`. Null marks one that is being computed. */
  readonly shapes = new Map<DeclaredType | string, ObjectShape | null | undefined>();
  /** The types that are their own base type, through an alias, a spread or a type operator. */
  readonly shapeCycles = new Set<DeclaredType>();
  /** The memoized results of `resolveAliases`, by reference. */
  readonly aliasTargets = new Map<string, SchemaObject>();
  /** The last numeric suffix of each generated type name. */
  readonly nameCounts = new Map<string, number>();
  /** The interned `TypeBinding.identity` of each type argument. */
  readonly identities = new Map<string, number>();
  sites: RuleSites = createRuleSites();
  readonly units: UnitRunner = UNCACHED_RUNNER;
  /** The current version of each file by path, for the scopes that an earlier run has created. */
  readonly currentFiles: ReadonlyMap<string, ParsedFile> = new Map();
  /** How often a diagnostic was reported, repeats included. */
  reportCount = 0;
  /** How often lowering has depended on more of another type than its name. */
  bodyReadCount = 0;
  /** Whether a result of this run may depend on the order of the declarations. */
  hasSharedEffects = false;
  readonly diagnostics: Diagnostic[] = [];
  readonly reportedKeys = new Set<string>();
  readonly expansion: ExpansionBudget;
  /** The name of the enclosing property or type, which `@title` without an argument uses. */
  nearestName: string | undefined;
  /** The body of the generic type being checked cannot be lowered without its arguments, as in `Partial<T>`. */
  needsArguments = false;
  /** How often `expandOperator` has rewritten a type. */
  expandedOperatorCount = 0;
  private suggestionCount = 0;

  constructor(sourceLength: number) {
    this.expansion = new ExpansionBudget(sourceLength);
  }

  /** Prepares another run. The identities stay, since reused type arguments have them. */
  reset(files: readonly ParsedFile[], units: UnitRunner): void {
    const currentFiles = new Map(files.map((file) => [file.path, file]));
    Object.assign(this, new CheckerState(getSourceLength(files)), { identities: this.identities, units, currentFiles });
  }

  /** Returns the candidate that `name` is probably a misspelling of, for the first `MAX_SUGGESTIONS` calls. */
  suggestName(name: string, candidates: () => Iterable<string>): string | undefined {
    return ++this.suggestionCount > MAX_SUGGESTIONS ? undefined : findClosestName(name, candidates());
  }
}
