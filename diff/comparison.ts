import type { Model } from "../compiler/model.js";
import type { Schema } from "../compiler/schema/schema.js";
import { type Change, type ChangeLocation, type ChangeOwner, createChange, type Finding } from "./change.js";
import { type Flow, PairGraph } from "./compare/pair.js";
import { TypeNormalizer } from "./normal-form/normalizer.js";
import { findTypeChanges, findTypeRenames, type OperationTypePair } from "./type-changes.js";

/** The flows of an operation's input and output. */
export interface Flows {
  readonly input: Flow;
  readonly output: Flow;
}

function createFlows(fillsDefaults: boolean, sendsDeclaredOnly: boolean): Flows {
  return {
    input: {
      sender: "old",
      omitted: "readOnly",
      acceptsUnknownProperties: false,
      fillsDefaults,
      sendsDeclaredOnly,
    },
    output: {
      sender: "new",
      omitted: "writeOnly",
      acceptsUnknownProperties: true,
      fillsDefaults,
      sendsDeclaredOnly: false,
    },
  };
}

export const NATIVE_FLOWS: Flows = createFlows(true, false);
/** OpenAPI and MCP objects are open by default, and a forwarded call has no defaults filled in. */
export const IMPORTED_FLOWS: Flows = createFlows(false, true);
/** For a stand-alone JSON Schema, which any validator may apply. */
export const SCHEMA_FLOWS: Flows = createFlows(false, false);

/** Collects the changes from one model to another. */
export class Comparison {
  private readonly recordedChanges: Change[] = [];
  private readonly uses: OperationTypePair[] = [];
  private readonly graph = new PairGraph();
  private readonly normalizers: readonly [TypeNormalizer, TypeNormalizer];

  constructor(
    readonly before: Model,
    readonly after: Model,
  ) {
    this.normalizers = [new TypeNormalizer(before), new TypeNormalizer(after)];
  }

  addFindings(owner: ChangeOwner, findings: readonly Finding[], location?: ChangeLocation): void {
    for (const finding of findings) this.recordedChanges.push(createChange(finding, [owner], location));
  }

  /** Schedules the comparison of two schemas. An undefined schema is `void`. */
  compareSchemas(
    owner: ChangeOwner,
    before: Schema | undefined,
    after: Schema | undefined,
    flow: Flow,
    location: ChangeLocation,
  ): void {
    if (before !== undefined && after !== undefined) {
      const [oldNormalizer, newNormalizer] = this.normalizers;
      const oldType = oldNormalizer.normalize(oldNormalizer.graph.getNode(before));
      const newType = newNormalizer.normalize(newNormalizer.graph.getNode(after));
      this.uses.push({ ...location, owner, flow, before: oldType, after: newType });
    } else if (before !== after) {
      const message = before === undefined ? "no longer void" : "now void";
      this.addFindings(owner, [{ kind: "type-changed", breaking: true, message }], location);
    }
  }

  getChanges(): Change[] {
    return this.recordedChanges.concat(findTypeChanges(this.uses, this.graph));
  }

  /** Returns the old and the new name of each type that is still used, but whose old name is gone. */
  getTypeRenames(): [string, string][] {
    const isRemoved = (name: string): boolean => !this.after.types.has(name);
    if (![...this.before.types.keys()].some(isRemoved)) return [];
    return [...findTypeRenames(this.uses, this.graph)].filter(([oldName]) => isRemoved(oldName));
  }
}
