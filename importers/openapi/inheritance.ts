import { groupBy } from "../../compiler/collections.js";
import { type Json, stringifyJson } from "../../compiler/schema/json.js";
import type { Schema } from "../../compiler/schema/schema.js";
import type { ImportedOperation, ImportedParameter } from "./operation.js";

/** The inheritable options that one server, group or capability declares. */
export interface DeclaredOptions {
  readonly settings: Map<string, Json>;
  /** An undefined schema is `void`, and false is `never`, which removes an inherited error. */
  readonly errors: Map<string, Schema | undefined>;
  readonly parameters: ImportedParameter[];
}

/** An option moves to the enclosing block only if that saves at least this many lines. */
const MIN_LINES_SAVED = 2;
const NO_ERROR = "false";
/** The examples of a success response, and `itemSchema`, stay with their operation, even if others have the same. */
const UNSHARED_SETTING = /^responses (2\S+ examples?|\S+ itemSchema)$/;

export function createEmptyOptions(): DeclaredOptions {
  return { settings: new Map(), errors: new Map(), parameters: [] };
}

/** Returns the entries of `errors` in ascending order of status, with `default` last. */
export function sortByStatus(errors: DeclaredOptions["errors"]): [status: string, schema: Schema | undefined][] {
  return [...errors].sort(([a], [b]) => (a < b ? -1 : 1));
}

const toComparisonKey = (value: unknown): string => stringifyJson(value) ?? "";

/** The options that operations inherit from their enclosing blocks, outermost first. */
export class Inheritance {
  constructor(private readonly blocks: readonly DeclaredOptions[] = []) {}

  extend(block: DeclaredOptions): Inheritance {
    return new Inheritance([...this.blocks, block]);
  }

  /** Returns the options to declare once for all `operations`, except for the settings in `excludedKeys`. */
  findCommonOptions(operations: readonly ImportedOperation[], excludedKeys: readonly string[] = []): DeclaredOptions {
    const declared = createEmptyOptions();
    const allSettings = operations.flatMap(({ settings, isCall }) => (isCall ? [] : [...settings]));
    for (const [key, settings] of groupBy(allSettings, ([key]) => key)) {
      if (settings.length < MIN_LINES_SAVED || excludedKeys.includes(key) || UNSHARED_SETTING.test(key)) continue;
      const candidates = settings.map(([, { value, defaultValue }]) => ({
        value,
        inherited: toComparisonKey(this.getInheritedSetting(key, defaultValue)),
      }));
      const mostCommon = findMostCommon(candidates);
      // Null means that `security` is absent, which an operation cannot declare once its block has a value.
      const needsNoSecurity = key === "security" && candidates.some(({ value }) => value === null);
      if (mostCommon !== undefined && !needsNoSecurity) declared.settings.set(key, mostCommon.value);
    }
    for (const status of new Set(operations.flatMap(({ errors }) => [...errors.keys()]))) {
      const inherited = this.getInheritedErrorKey(status);
      const mostCommon = findMostCommon(
        operations.map(({ errors }) => ({
          value: errors.has(status) ? errors.get(status) : false,
          inherited,
        })),
      );
      if (mostCommon !== undefined) declared.errors.set(status, mostCommon.value);
    }
    const [firstParameters, ...otherParameters] = operations.map(
      (operation) => new Map(this.getUninheritedParameters(operation).map((item) => [toComparisonKey(item), item])),
    );
    for (const [text, parameter] of otherParameters.length >= MIN_LINES_SAVED ? (firstParameters ?? []) : []) {
      const isShareable = parameter.location === "header" || parameter.location === "cookie";
      if (isShareable && otherParameters.every((other) => other.has(text))) declared.parameters.push(parameter);
    }
    return declared;
  }

  /** Returns the options that `operation` must declare itself, because they differ from the inherited ones. */
  getOperationOptions(operation: ImportedOperation): DeclaredOptions {
    const declared: DeclaredOptions = { ...createEmptyOptions(), parameters: this.getUninheritedParameters(operation) };
    for (const [key, { value, defaultValue }] of operation.settings) {
      const inherited = operation.isCall ? defaultValue : this.getInheritedSetting(key, defaultValue);
      if (value !== inherited && (typeof value !== "object" || toComparisonKey(value) !== toComparisonKey(inherited)))
        declared.settings.set(key, value);
    }
    for (const block of this.blocks) {
      for (const status of block.errors.keys()) {
        if (!operation.errors.has(status) && this.getInheritedErrorKey(status) !== NO_ERROR)
          declared.errors.set(status, false);
      }
    }
    for (const [status, schema] of operation.errors) {
      const isDescribedCall = operation.isCall && declared.settings.has(`responses ${status} description`);
      const isInherited =
        this.getInheritedErrorKey(status) !== NO_ERROR && toComparisonKey(schema) === this.getInheritedErrorKey(status);
      // `never` would remove the error, so an unsatisfiable schema is written as `{ not: {} }`.
      if (isDescribedCall || !isInherited) declared.errors.set(status, schema === false ? { not: {} } : schema);
    }
    return declared;
  }

  private getInheritedSetting(key: string, defaultValue: Json): Json {
    const block = this.blocks.findLast(({ settings }) => settings.has(key));
    return block === undefined ? defaultValue : (block.settings.get(key) as Json);
  }

  private getInheritedErrorKey(status: string): string {
    const block = this.blocks.findLast(({ errors }) => errors.has(status));
    return block === undefined ? NO_ERROR : toComparisonKey(block.errors.get(status));
  }

  private getUninheritedParameters({ parameters }: ImportedOperation): ImportedParameter[] {
    return parameters.filter(
      ({ name }) => !this.blocks.some((block) => block.parameters.some((shared) => shared.name === name)),
    );
  }
}

/** Returns the most common value, if declaring it saves `MIN_LINES_SAVED` compared with the inherited values. */
function findMostCommon<Value>(
  candidates: readonly { value: Value; inherited: string }[],
): { value: Value } | undefined {
  const counts = new Map<string, { value: Value; count: number }>();
  let inheritedCount = 0;
  for (const { value, inherited } of candidates) {
    const text = toComparisonKey(value);
    const entry = counts.get(text) ?? { value, count: 0 };
    counts.set(text, entry);
    entry.count++;
    if (text === inherited) inheritedCount++;
  }
  const best = [...counts.values()].reduce((leader, item) => (item.count > leader.count ? item : leader));
  return best.count - inheritedCount >= MIN_LINES_SAVED ? best : undefined;
}
