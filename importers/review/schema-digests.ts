import { getOrInsert } from "../../compiler/collections.js";
import { isJsonObject, isNumber } from "../../compiler/schema/json.js";
import { toStandardSchema } from "../../compiler/schema/metadata.js";
import { parsePointer } from "../../compiler/schema/references.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { findStronglyConnectedComponents } from "../../compiler/strongly-connected.js";
import { computeDigest } from "../../runtime/protocol/digest.js";

interface CanonicalForm {
  readonly text: string;
  /** The sorted names of the types that it references. */
  readonly names: readonly string[];
}

/** Computes digests of values together with all the named types that they reference. Each type is serialized once. */
export class SchemaDigests {
  private readonly digests = new Map<string, string>();
  private readonly formattedKeys = new Map<string, string>();

  constructor(private readonly types: ReadonlyMap<string, { readonly schema: Schema }>) {
    const forms = new Map(
      Array.from(types, ([name, { schema }]) => [name, this.canonicalize(toStandardSchema(schema))]),
    );
    const getForm = (name: string): CanonicalForm => forms.get(name) as CanonicalForm;
    for (const cycle of findStronglyConnectedComponents(types.keys(), (name) => getForm(name).names)) {
      // The types of a cycle depend on each other's digests, so they share one.
      const digest = computeDigest(JSON.stringify(cycle.sort().map((name) => [name, this.digestForm(getForm(name))])));
      for (const name of cycle) this.digests.set(name, digest);
    }
  }

  computeDigest(value: unknown): string {
    return this.digestForm(this.canonicalize(value));
  }

  private digestForm({ text, names }: CanonicalForm): string {
    return computeDigest(text + names.map((name) => this.digests.get(name)).join());
  }

  /** Serializes JSON with sorted keys. RFC 8785 is not used, because it would round exact numbers. */
  private canonicalize(root: unknown): CanonicalForm {
    const names = new Set<string>();
    const serialize = (value: unknown): string => {
      if (typeof value === "string") return JSON.stringify(value);
      if (isNumber(value)) return String(value);
      if (Array.isArray(value)) return `[${value.map(serialize).join()}]`;
      if (!isJsonObject(value)) return JSON.stringify(value);
      const name = typeof value.$ref === "string" ? this.findTypeName(value.$ref) : undefined;
      if (name !== undefined) names.add(name);
      let text = "";
      for (const key of Object.keys(value).sort()) {
        const property = value[key];
        if (property !== undefined) text += (text === "" ? "" : ",") + this.formatKey(key) + serialize(property);
      }
      return `{${text}}`;
    };
    return { text: serialize(root), names: [...names].sort() };
  }

  private findTypeName(reference: string): string | undefined {
    const [section, name = ""] = parsePointer(reference) ?? [];
    return section === "$defs" && this.types.has(name) ? name : undefined;
  }

  private formatKey(key: string): string {
    return getOrInsert(this.formattedKeys, key, () => `${JSON.stringify(key)}:`);
  }
}
