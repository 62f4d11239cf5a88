import { toJsonPointer } from "../../../runtime/validation/json.js";
import { getOwnProperty, type Json, type JsonObject } from "../../schema/json.js";
import { resolvePointer } from "../../schema/references.js";

/** The state of the conversion of one document. */
export class ConversionContext {
  /** The path of the object that is being converted. */
  readonly path: string[] = [];
  private readonly occurrences = new Map<string, { pointer: string; count: number }>();

  /** @param source - The document before its conversion. */
  constructor(
    readonly source: JsonObject,
    private readonly version: string,
  ) {}

  /** One note per feature, with its first location. */
  get notes(): string[] {
    return Array.from(this.occurrences, ([message, { pointer, count }]) => {
      const location = `#${pointer}${count > 1 ? ` and ${count - 1} more` : ""}`;
      return `OpenAPI ${this.version} cannot express ${message} (${location}).`;
    });
  }

  /** Records that the object at `path` has a `feature` that the version lacks, and what `outcome` it had. */
  addNote(feature: string, outcome: string): void {
    const message = `${feature}, so ${outcome}`;
    const entry = this.occurrences.get(message) ?? { pointer: toJsonPointer(this.path), count: 0 };
    this.occurrences.set(message, entry);
    entry.count++;
  }

  /** Renames the field `key`, if `object` has it, to an extension with `prefix`. */
  moveToExtension(object: JsonObject, key: string, prefix: string): void {
    const value = getOwnProperty(object, key);
    if (value === undefined) return;
    delete object[key];
    object[prefix + key] = value;
    this.addNote(`\`${key}\``, `it became \`${prefix}${key}\``);
  }

  /** Returns the value in `source` that a local reference points to. */
  findTarget(reference: Json | undefined): Json | undefined {
    return typeof reference === "string" ? resolvePointer(this.source, reference) : undefined;
  }

  /** Calls `convert` with `keys` appended to `path`. */
  descend<Result>(keys: readonly string[], convert: () => Result): Result {
    this.path.push(...keys);
    const result = convert();
    this.path.length -= keys.length;
    return result;
  }
}
