// Incremental checking. A unit is a type, a signature, or the options that a server or a group passes on. Its result is
// reused while its syntax nodes and its dependencies are the same. A unit that had a diagnostic is never reused, so
// every diagnostic comes from the current run.
import type { Statement, TypeDeclaration } from "../../grammar/syntax.js";
import { appendToList } from "../collections.js";
import type { Definitions } from "../schema/references.js";
import type { Schema } from "../schema/schema.js";
import type { CheckedCapability } from "./api/capability.js";
import { isBuiltInName } from "./built-ins.js";
import { type CheckerState, createRuleSites, type RuleSites, type UnitRunner } from "./checker-state.js";
import type { ExpansionUsage } from "./expansion-budget.js";

interface Unit {
  readonly nodes: readonly Statement[];
  readonly context: readonly unknown[];
  readonly result: unknown;
  readonly sites: RuleSites;
  readonly usage: ExpansionUsage;
  readonly expandedOperatorCount: number;
  /**
   * Whether it read the body of another type, as a spread does. It then depends on every type that it reaches, and
   * otherwise only on the heads of those that it names.
   */
  readonly readsBodies: boolean;
  readonly hasDiagnostics: boolean;
  /** The schemas that its rules read, by type name. Undefined until the rules have passed. */
  ruleInputs: Map<string, Schema | undefined> | undefined;
}

/** The key of `Definitions.root` among the rule inputs. A name cannot contain a lone surrogate. */
const ROOT_KEY = "\ud800";

/** The results of the units of one program, from one run of the checker to the next. */
export class UnitCache implements UnitRunner {
  private previousUnits = new Map<object, Unit>();
  private units = new Map<object, Unit>();
  private newUnits = new Set<Unit>();
  private declarations = new Map<string, TypeDeclaration>();
  private changedNames = new Set<string>();
  private changedHeads = new Set<string>();
  private affectedNames: Set<string> | undefined;

  /** @param getNames - Returns the type names that a statement refers to. */
  constructor(
    private readonly state: CheckerState,
    private readonly getNames: (statement: Statement) => readonly string[],
  ) {}

  /** Finds the changed types. Call it once the declarations are collected. */
  beginRun(): void {
    const previous = this.declarations;
    const current = new Map<string, TypeDeclaration>();
    for (const [name, { syntax }] of this.state.declared) current.set(name, syntax);
    const changedNames = [...previous.keys(), ...current.keys()].filter(
      (name) => previous.get(name) !== current.get(name),
    );
    this.changedNames = new Set(changedNames);
    this.changedHeads = new Set(
      changedNames.filter((name) => formatHead(previous.get(name)) !== formatHead(current.get(name))),
    );
    // Declaring `int` also changes the meaning of `integer`.
    this.previousUnits = [...this.changedHeads].some(isBuiltInName) ? new Map() : this.units;
    [this.declarations, this.units, this.newUnits, this.affectedNames] = [current, new Map(), new Set(), undefined];
  }

  run<Result>(key: object, nodes: readonly Statement[], context: readonly unknown[], compute: () => Result): Result {
    const { state } = this;
    const cached = this.previousUnits.get(key);
    if (
      cached !== undefined &&
      hasSameItems(cached.nodes, nodes) &&
      hasSameItems(cached.context, context) &&
      this.isValid(cached)
    ) {
      state.expansion.addUsage(cached.usage);
      state.expandedOperatorCount += cached.expandedOperatorCount;
      state.bodyReadCount += Number(cached.readsBodies);
      this.units.set(key, cached);
      return cached.result as Result;
    }
    const { sites: outerSites, bodyReadCount, reportCount, expandedOperatorCount } = state;
    const [sites, initialUsage] = [createRuleSites(), state.expansion.getUsage()];
    state.sites = sites;
    try {
      const result = compute();
      const unit: Unit = {
        ...{ nodes, context, result, sites, ruleInputs: undefined },
        usage: state.expansion.getUsage(initialUsage),
        expandedOperatorCount: state.expandedOperatorCount - expandedOperatorCount,
        readsBodies: state.bodyReadCount > bodyReadCount,
        hasDiagnostics: state.reportCount > reportCount,
      };
      state.hasSharedEffects ||= unit.readsBodies && unit.hasDiagnostics;
      this.units.set(key, unit);
      this.newUnits.add(unit);
      return result;
    } finally {
      state.sites = outerSites;
    }
  }

  /** Calls `check` for each unit, unless its rules have passed before with the same types. */
  runRules(
    definitions: Definitions,
    check: (sites: RuleSites, definitions: Definitions, signature?: CheckedCapability) => void,
  ): void {
    const { state } = this;
    const getSchema = (name: string): Schema | undefined =>
      name === ROOT_KEY ? definitions.root : definitions.types.get(name)?.schema;
    for (const unit of this.units.values()) {
      if (unit.ruleInputs !== undefined && hasSameValues(unit.ruleInputs, getSchema)) continue;
      const inputs = new Map<string, Schema | undefined>();
      const { reportCount } = state;
      check(
        unit.sites,
        recordReads(definitions, (name) => inputs.set(name, getSchema(name))),
        unit.nodes[0]?.kind === "signature" ? (unit.result as CheckedCapability) : undefined,
      );
      unit.ruleInputs = state.reportCount === reportCount ? inputs : undefined;
      state.hasSharedEffects ||= unit.ruleInputs === undefined && unit.sites.hasShared;
    }
  }

  /**
   * An expansion that several units share reports a diagnostic, or names a generated type, only for the first of them.
   * After such a run, no unit that could have shared one is kept.
   */
  endRun(): void {
    const { hasSharedEffects, hoisted, shapeCycles } = this.state;
    if (!hasSharedEffects && hoisted.size + shapeCycles.size === 0) return;
    for (const [key, unit] of this.units) {
      // Inherited `params` are lowered by the first signature that uses them.
      if (unit.readsBodies && (this.newUnits.has(unit) || unit.nodes[0]?.kind === "option")) this.units.delete(key);
    }
  }

  clear(): void {
    this.units = new Map();
  }

  private isValid({ nodes, readsBodies, hasDiagnostics }: Unit): boolean {
    const names = readsBodies ? this.getAffectedNames() : this.changedHeads;
    return (
      !hasDiagnostics &&
      (names.size === 0 || !nodes.some((node) => this.getNames(node).some((name) => names.has(name))))
    );
  }

  /** Returns the changed types, and all types that reach one of them. */
  private getAffectedNames(): Set<string> {
    if (this.affectedNames !== undefined) return this.affectedNames;
    const usersByName = new Map<string, string[]>();
    if (this.changedNames.size > 0) {
      this.declarations.forEach((syntax, user) => {
        for (const name of this.getNames(syntax)) appendToList(usersByName, name, user);
      });
    }
    this.affectedNames = new Set(this.changedNames);
    for (const name of this.affectedNames) for (const user of usersByName.get(name) ?? []) this.affectedNames.add(user);
    return this.affectedNames;
  }
}

/** Returns all that a plain reference to a type depends on. */
function formatHead(declaration: TypeDeclaration | undefined): string | undefined {
  return (
    declaration && [declaration.name.quoted, declaration.parameters?.length, declaration.type.kind === "missing"].join()
  );
}

function hasSameItems(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

function hasSameValues<Value>(values: ReadonlyMap<string, Value>, getValue: (key: string) => Value): boolean {
  for (const [key, value] of values) if (getValue(key) !== value) return false;
  return true;
}

function recordReads(definitions: Definitions, onRead: (name: string) => void): Definitions {
  return {
    types: {
      get(name: string): { readonly schema: Schema } | undefined {
        onRead(name);
        return definitions.types.get(name);
      },
    },
    get root(): Schema | undefined {
      onRead(ROOT_KEY);
      return definitions.root;
    },
  };
}
