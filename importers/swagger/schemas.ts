import { NamePool } from "../../compiler/naming.js";
import {
  getNestedValue,
  isJsonObject,
  type Json,
  type JsonObject,
  setOwnProperty,
} from "../../compiler/schema/json.js";
import { encodePointerSegment, parsePointer } from "../../compiler/schema/references.js";
import type { SchemaObject } from "../../compiler/schema/schema.js";
import { mapSubschemas } from "../../compiler/schema/walk.js";
import { allocateComponentName } from "../document/component-names.js";
import { getChildObject, mapProperties } from "./source.js";

const DEFINITIONS = "#/definitions/";
const COMPONENTS = "#/components/schemas/";

/** Converts Swagger's schemas to the dialect of OpenAPI 3.0. */
export class SwaggerSchemas {
  private readonly definitions: JsonObject;
  private readonly pool: NamePool;
  /** By reference, the schemas inside parameters and responses. They become components, since their pointers change. */
  private readonly hoisted = new Map<string, { name: string; schema: Json }>();

  constructor(private readonly root: JsonObject) {
    this.definitions = getChildObject({ value: root, pointer: "" }, "definitions").value;
    this.pool = new NamePool(Object.keys(this.definitions));
  }

  readonly convert = (schema: Json): Json => {
    if (!isJsonObject(schema)) return schema;
    const copy = mapSubschemas(schema, this.convert as (schema: SchemaObject) => SchemaObject) as JsonObject;
    if (Array.isArray(copy.items)) copy.items = copy.items.map(this.convert);
    if (copy.additionalItems !== undefined) copy.additionalItems = this.convert(copy.additionalItems);
    if (typeof copy.$ref === "string") copy.$ref = this.rewriteReference(copy.$ref);
    if (copy.type === "file") Object.assign(copy, { type: "string", format: "binary" });
    if (typeof copy.discriminator === "string") copy.discriminator = { propertyName: copy.discriminator };
    else if (isJsonObject(copy.discriminator) && isJsonObject(copy.discriminator.mapping)) {
      const mapping = mapProperties(copy.discriminator.mapping, (target) =>
        typeof target === "string" ? this.rewriteReference(target) : target,
      );
      copy.discriminator = { ...copy.discriminator, mapping };
    }
    if (typeof copy["x-nullable"] === "boolean") {
      if (copy["x-nullable"]) copy.nullable = true;
      delete copy["x-nullable"];
    }
    return copy;
  };

  /** Returns `components.schemas`. Call it last, because converting any other schema can add a component. */
  buildComponents(): JsonObject {
    const schemas = mapProperties(this.definitions, this.convert);
    for (const { name, schema } of this.hoisted.values()) setOwnProperty(schemas, name, this.convert(schema));
    return schemas;
  }

  private rewriteReference(reference: string): string {
    if (reference.startsWith(DEFINITIONS)) return COMPONENTS + reference.slice(DEFINITIONS.length);
    const segments = parsePointer(reference);
    const schema = segments && getNestedValue(this.root, segments);
    if (segments === undefined || schema === undefined) return reference;
    const component = this.hoisted.get(reference) ?? { name: allocateComponentName(segments, this.pool), schema };
    this.hoisted.set(reference, component);
    return COMPONENTS + encodePointerSegment(component.name);
  }
}
