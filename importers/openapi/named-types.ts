import { NamePool, toPascalCase } from "../../compiler/naming.js";
import { isJsonObject, type Json, type JsonObject, setOwnProperty } from "../../compiler/schema/json.js";
import { isSchema } from "../../compiler/schema/keywords.js";
import { createTypeReference, getReferencedName, parsePointer } from "../../compiler/schema/references.js";
import type { Schema, SchemaObject } from "../../compiler/schema/schema.js";
import { formatExcerpt } from "../../grammar/syntax-issues.js";
import { upgradeSchema } from "../dialect/upgrade.js";
import { DocumentError } from "../imported.js";
import type { ComponentsFields, DocumentFields } from "./fields.js";
import { appendPointer, createComponentReference, expectObject, type SourceDocument } from "./source.js";

/** Pointer segments that are useless in a type name. */
const STRUCTURAL_SEGMENT =
  /^(components|schemas?|properties|\$defs|definitions|paths|content|allOf|anyOf|oneOf|\d+|.*\/.*)$/;
/** Captures the name after the prefix that OpenAPI 3, Swagger or JSON Schema has for schemas. */
const SCHEMA_REFERENCE = /^#\/?(?:components\/schemas?|definitions|\$defs)\/(.+)$/s;
/** A message shows at most this many characters of a reference. */
const MAX_REFERENCE_LENGTH = 200;
const DATA_FIELD = /^(x-.*|examples?|default|enum|const|value|dataValue)$/;

/** The document's schemas as named types, in the 2020-12 dialect. */
export class NamedTypes {
  readonly types = new Map<string, { schema: Schema }>();
  private readonly names: NamePool;
  /** Type names by their key in `components.schemas`. */
  private readonly components = new Map<string, string>();
  private readonly references = new Map<string, string>();
  private readonly hoisted = new Map<unknown, string>();
  private readonly pending: [name: string, schema: Json][] = [];
  private readonly options = {
    rewriteReference: (reference: string, owner: SchemaObject): string => this.rewriteReference(reference, owner),
  };

  /**
   * @param isBsigDocument - Whether `bsig build` emitted the document, whose `bowline.*` schemas are then skipped.
   * @param notes - Receives a message for each invalid reference that is not an error.
   * @param isLossless - False makes a dangling reference `unknown` instead of an error.
   */
  constructor(
    private readonly source: SourceDocument<DocumentFields>,
    isBsigDocument: boolean,
    private readonly notes: string[],
    private readonly isLossless: boolean,
  ) {
    const schemas = expectObject(
      expectObject<ComponentsFields>(source.document.components, "/components").schemas,
      "/components/schemas",
    );
    const input = Object.entries(schemas).filter(([name]) => !isBsigDocument || !name.startsWith("bowline."));
    this.names = new NamePool(input.map(([name]) => name));
    for (const [component, schema] of input) {
      if (!isSchema(schema))
        throw new DocumentError("Expected a schema.", appendPointer("/components/schemas", component));
      const renamed =
        isBsigDocument && isJsonObject(schema) && typeof schema["x-bsig-name"] === "string" ? schema : undefined;
      const { "x-bsig-name": originalName, ...keywords } = renamed ?? {};
      const name = renamed ? this.names.allocate(originalName as string) : component;
      this.components.set(component, name);
      this.pending.push([name, renamed ? keywords : schema]);
    }
  }

  /** Returns `schema` in the 2020-12 dialect, with references to named types. An absent schema becomes `true`. */
  upgrade(schema: Json | undefined, pointer: string): Schema {
    if (schema === undefined || schema === null) return true;
    if (!isSchema(schema)) throw new DocumentError("Expected a schema.", pointer);
    return upgradeSchema(schema as Schema, this.options);
  }

  /** Declares a named type for an inline `schema`, once, and returns a reference to it. */
  hoist(schema: Json, preferredName: string): SchemaObject {
    let name = this.hoisted.get(schema);
    if (name === undefined) {
      name = this.names.allocate(toPascalCase(preferredName).replace(/^(?!\p{ID_Start})/u, "Type"));
      this.hoisted.set(schema, name);
      this.pending.push([name, schema]);
    }
    return { $ref: createTypeReference(name) };
  }

  /** Fills `types`. Call it last, since upgrading any schema can hoist more types. */
  upgradeNamedTypes(): void {
    for (const [name, schema] of this.pending) this.types.set(name, { schema: this.upgrade(schema, "") });
    this.pending.length = 0;
  }

  /** Copies passthrough fields, and upgrades the schemas in them to OpenAPI 3.1. */
  upgradePassthrough<Value extends Json>(value: Value): Value {
    if (Array.isArray(value)) return value.map((item) => this.upgradePassthrough(item)) as Value;
    if (!isJsonObject(value)) return value;
    const rewriteReference = (input: string, owner: SchemaObject): string => {
      const name = getReferencedName(this.rewriteReference(input, owner));
      return name === undefined ? input : createComponentReference("schemas", name);
    };
    const copy: JsonObject = {};
    for (const [key, field] of Object.entries(value)) {
      // `default` is also the name of a response.
      const isData = DATA_FIELD.test(key) && !(isJsonObject(field) && key === "default" && "content" in field);
      const upgraded =
        (key === "schema" || key === "itemSchema") && isJsonObject(field)
          ? (upgradeSchema(field, { rewriteReference }) as Json)
          : undefined;
      setOwnProperty(copy, key, upgraded ?? (isData ? field : this.upgradePassthrough(field)));
    }
    return copy as Value;
  }

  private rewriteReference(reference: string, owner: SchemaObject): string {
    let rewritten = this.references.get(reference);
    if (rewritten === undefined) {
      rewritten = this.resolveToNamedType(reference, owner);
      this.references.set(reference, rewritten);
    }
    return rewritten;
  }

  /**
   * Converts a JSON Pointer to a type reference, hoisting its target unless that is a component. An anchor is
   * unchanged.
   */
  private resolveToNamedType(reference: string, owner: SchemaObject): string {
    const segments = parsePointer(reference);
    const resolved = segments && this.resolvePointer(reference, segments, owner);
    if (resolved !== undefined) return resolved;
    const label = `The reference \`${reference.slice(0, MAX_REFERENCE_LENGTH)}\``;
    const intendedName = this.findIntendedComponent(reference);
    if (intendedName !== undefined) {
      this.notes.push(`${label} is not a valid pointer, and is read as the schema ${formatExcerpt(intendedName)}.`);
      return createTypeReference(intendedName);
    }
    if (segments === undefined) return reference;
    if (this.isLossless)
      throw new DocumentError(`${label} does not resolve to a schema.`, this.source.findPointer(owner) ?? "");
    this.notes.push(`${label} does not resolve to a schema, so its type is \`unknown\`.`);
    return this.hoist({}, segments.at(-1) ?? "Unresolved").$ref as string;
  }

  private resolvePointer(reference: string, segments: readonly string[], owner: SchemaObject): string | undefined {
    const isComponent = segments.length === 3 && segments[0] === "components" && segments[1] === "schemas";
    const name = isComponent ? this.components.get(segments[2] as string) : undefined;
    if (name !== undefined) return createTypeReference(name);
    const target =
      segments.length === 0
        ? undefined
        : (this.source.findTarget(reference) ?? this.findEmbeddedDefinition(segments, owner));
    if (!isSchema(target)) return undefined;
    const words = segments.filter((segment) => !STRUCTURAL_SEGMENT.test(segment));
    return this.hoist(target, words.slice(-3).join(" ")).$ref;
  }

  /** Returns the type that `reference` names without escaping `/`, `~` or `%`, or under the wrong prefix. */
  private findIntendedComponent(reference: string): string | undefined {
    const [, component] = SCHEMA_REFERENCE.exec(reference) ?? [];
    if (component === undefined) return undefined;
    return this.components.get(component) ?? this.components.get(parsePointer(`#/${component}`)?.join("/") ?? "");
  }

  /** Resolves `#/$defs/...` against each ancestor of `owner`, because some generators embed a complete JSON Schema. */
  private findEmbeddedDefinition(segments: readonly string[], owner: SchemaObject): Json | undefined {
    if (segments[0] !== "$defs" && segments[0] !== "definitions") return undefined;
    const path = (this.source.findPointer(owner) ?? "").split("/");
    for (; path.length > 1; path.pop()) {
      const found = this.source.findTarget(`#${appendPointer(path.join("/"), ...segments).replaceAll("%", "%25")}`);
      if (found !== undefined) return found;
    }
    return undefined;
  }
}
