import type * as OpenApi from "openapi3-ts/oas32";
import { deriveMapping } from "../../graph/discriminator.js";
import { TypeGraph } from "../../graph/type-graph.js";
import type { Model } from "../../model.js";
import { isJsonObject, type Json, type JsonObject, setOwnProperty } from "../../schema/json.js";
import { mapToStandardSchema } from "../../schema/metadata.js";
import { createTypeReference, encodePointerSegment, parsePointer, resolveReference } from "../../schema/references.js";
import type { Schema, SchemaObject } from "../../schema/schema.js";
import { assignUniqueNames } from "../../unique-names.js";

const SCHEMAS_PREFIX = "#/components/schemas/";
/** The internal name of the `schema` root. The NUL character keeps it distinct from type names. */
const ROOT_NAME = "\0Root";

/** Converts a model's named types to OpenAPI components, with unique names in the character set that OpenAPI allows. */
export class SchemaComponents {
  private readonly names: Map<string, string>;
  private graph: TypeGraph | undefined;
  private readonly references = new Map<string, string>();

  constructor(
    private readonly model: Pick<Model, "types" | "root">,
    formatName: (name: string) => string = toComponentName,
    reservedNames: Iterable<string> = [],
  ) {
    this.names = assignUniqueNames(
      [...model.types.keys(), ...(model.root === undefined ? [] : [ROOT_NAME])],
      formatName,
      undefined,
      reservedNames,
    );
  }

  /**
   * Converts a schema of the model, pointing its references at the components. The result may hold an `ExactNumber`,
   * which the library's `SchemaObject` type does not allow.
   */
  convertSchema(schema: Schema): OpenApi.SchemaObject {
    return this.convert(schema) as OpenApi.SchemaObject;
  }

  private readonly convert = (schema: Schema): Schema => {
    if (typeof schema === "boolean") return schema;
    const copy = mapToStandardSchema(schema, this.convert);
    if (typeof copy.$ref === "string") copy.$ref = this.rewriteReference(copy.$ref);
    if (isJsonObject(copy.discriminator)) copy.discriminator = this.convertDiscriminator(copy.discriminator, schema);
    return copy;
  };

  /** Points the `mapping` of the discriminator of `schema` at the components, and derives it if it is missing. */
  private convertDiscriminator(discriminator: JsonObject, schema: SchemaObject): JsonObject {
    this.graph ??= new TypeGraph(this.model);
    const derived = schema.$bsig?.hasLiteralDiscriminator ? undefined : deriveMapping(this.graph.getNode(schema));
    const mapping = derived
      ? Object.fromEntries(Array.from(derived, ([tag, name]) => [tag, createTypeReference(name)]))
      : discriminator.mapping;
    const rewriteTarget = (target: Json): Json =>
      typeof target === "string" && target.startsWith("#") ? this.rewriteReference(target) : target;
    const converted = { ...discriminator };
    if (converted.defaultMapping !== undefined) converted.defaultMapping = rewriteTarget(converted.defaultMapping);
    if (isJsonObject(mapping))
      converted.mapping = Object.fromEntries(
        Object.entries(mapping).map(([tag, target]) => [tag, rewriteTarget(target)]),
      );
    return converted;
  }

  createReference(name: string): OpenApi.ReferenceObject {
    return { $ref: this.rewriteReference(createTypeReference(name)) };
  }

  /** Builds `components.schemas`. A renamed type keeps its original name in `x-bsig-name`. */
  buildSchemas(): OpenApi.SchemasObject {
    const schemas: OpenApi.SchemasObject = {};
    for (const [name, { schema }] of this.model.types) {
      const componentName = this.names.get(name) as string;
      const converted = this.convertSchema(schema);
      const isRenamed =
        componentName.replace(/^bowline\./, "") !== name && componentName !== name && typeof converted === "object";
      setOwnProperty(schemas, componentName, isRenamed ? { ...converted, "x-bsig-name": name } : converted);
    }
    if (this.model.root !== undefined)
      schemas[this.names.get(ROOT_NAME) as string] = this.convertSchema(this.model.root);
    return schemas;
  }

  private rewriteReference(reference: string): string {
    let rewritten = this.references.get(reference);
    if (rewritten === undefined) {
      const segments = resolveReference(reference, this.model) === undefined ? undefined : parsePointer(reference);
      const isNamedType = segments?.[0] === "$defs" && this.model.types.has(segments[1] as string);
      const path = isNamedType
        ? [this.names.get(segments[1] as string), ...segments.slice(2)]
        : segments && [this.names.get(ROOT_NAME), ...segments];
      rewritten =
        path === undefined ? reference : SCHEMAS_PREFIX + (path as string[]).map(encodePointerSegment).join("/");
      this.references.set(reference, rewritten);
    }
    return rewritten;
  }
}

/** Reduces a name to the characters that OpenAPI allows in a component's name. */
export function toComponentName(name: string): string {
  return (
    name
      .replace("\0", "")
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .replace(/[^\w.-]+/g, "_") || "_"
  );
}
