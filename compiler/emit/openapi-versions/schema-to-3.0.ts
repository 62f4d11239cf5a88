import { isImplicitFileSchema } from "../../../runtime/rest/serialize.js";
import { NamePool } from "../../naming.js";
import { isJsonObject, type Json, type JsonObject } from "../../schema/json.js";
import { isSchema } from "../../schema/keywords.js";
import { parsePointer } from "../../schema/references.js";
import { toComponentName } from "../openapi/components.js";
import type { ConversionContext } from "./context.js";

/** The keywords of the Schema Object of OpenAPI 3.0. */
const KEYWORDS: ReadonlySet<string> = new Set(
  `$ref title description default example deprecated readOnly writeOnly externalDocs xml discriminator type format
  nullable enum multipleOf minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength pattern items minItems
  maxItems uniqueItems properties additionalProperties required minProperties maxProperties allOf anyOf oneOf not`.split(
    /\s+/,
  ),
);
const COMBINATORS = ["allOf", "anyOf", "oneOf"] as const;
/** `nullable` has an effect only beside `type`, so this is how 3.0 allows nothing but null. */
const NULL_SCHEMA: JsonObject = { type: "object", nullable: true, enum: [null] };

/** Converts JSON Schema 2020-12 to the Schema Object of OpenAPI 3.0. What it cannot express allows more, with a note. */
export class SchemaDowngrader {
  /** By reference, the component name of each target that is not a component, since its pointer may change. */
  private readonly hoistedNames = new Map<string, string>();
  private readonly names: NamePool;

  constructor(private readonly context: ConversionContext) {
    this.names = new NamePool(Object.keys(context.findTarget("#/components/schemas") ?? {}));
  }

  convert(input: Json): Json {
    if (typeof input === "boolean") return input ? {} : { not: {} };
    if (!isJsonObject(input)) return input;
    const schema = { ...input };
    this.convertReference(schema);
    this.convertArray(schema);
    this.convertValues(schema);
    convertBounds(schema);
    convertContent(schema);
    convertType(schema);
    // Without `patternProperties`, `additionalProperties` would apply to the properties that match a pattern.
    if (schema.patternProperties !== undefined) delete schema.additionalProperties;
    if (Array.isArray(schema.required) && schema.required.length === 0) delete schema.required;
    for (const keyword of Object.keys(schema))
      if (!KEYWORDS.has(keyword) && !keyword.startsWith("x-")) this.context.moveToExtension(schema, keyword, "x-");
    this.convertSubschemas(schema);
    return foldNullBranch(schema);
  }

  /** Returns the components that `convert` has added. */
  convertHoistedSchemas(): JsonObject {
    const entries: [string, Json][] = [];
    for (const [reference, name] of this.hoistedNames) {
      const target = this.context.findTarget(reference) as Json;
      entries.push([name, this.context.descend(["components", "schemas", name], () => this.convert(target))]);
    }
    return Object.fromEntries(entries);
  }

  /** 3.0 ignores the keywords beside `$ref`, and has no anchors. */
  private convertReference(schema: JsonObject): void {
    const reference = schema.$ref;
    if (typeof reference !== "string") return;
    if (Object.keys(schema).length > 1) {
      delete schema.$ref;
      addConjunct(schema, { $ref: reference });
    } else if (!isSchema(this.context.findTarget(reference))) this.context.moveToExtension(schema, "$ref", "x-");
    else if (!/^#\/components\/schemas\/[^/]+$/.test(reference)) {
      const name =
        this.hoistedNames.get(reference) ??
        this.names.allocate(toComponentName((parsePointer(reference) as string[]).slice(2).join(".")));
      this.hoistedNames.set(reference, name);
      schema.$ref = `#/components/schemas/${name}`;
    }
  }

  private convertArray(schema: JsonObject): void {
    const { prefixItems, items = true, maxItems } = schema;
    if (!Array.isArray(prefixItems)) return;
    if (items === false && maxItems === undefined) schema.maxItems = prefixItems.length;
    const isClosed = items === false || (typeof maxItems === "number" && maxItems <= prefixItems.length);
    schema.items = { anyOf: isClosed ? prefixItems : [...prefixItems, items] };
    delete schema.prefixItems;
    this.context.addNote("`prefixItems`", "each item may have any of the tuple's types");
  }

  private convertValues(schema: JsonObject): void {
    const { const: constant, examples } = schema;
    if (constant !== undefined) {
      delete schema.const;
      if (schema.enum === undefined) schema.enum = [constant];
      else addConjunct(schema, { enum: [constant] });
    }
    if (Array.isArray(schema.enum) && schema.enum.length === 0) {
      delete schema.enum;
      addConjunct(schema, false);
    }
    if (!Array.isArray(examples) || examples.length === 0) return;
    schema.example = examples[0] as Json;
    if (examples.length === 1) delete schema.examples;
  }

  private convertSubschemas(schema: JsonObject): void {
    const convertAt = (value: Json, ...keys: string[]): Json => this.context.descend(keys, () => this.convert(value));
    for (const keyword of ["items", "not", "additionalProperties"]) {
      const value = schema[keyword];
      const isAllowedBoolean = keyword === "additionalProperties" && typeof value === "boolean";
      if (value !== undefined && !isAllowedBoolean) schema[keyword] = convertAt(value, keyword);
    }
    for (const keyword of COMBINATORS) {
      const branches = schema[keyword];
      if (Array.isArray(branches))
        schema[keyword] = branches.map((item, index) => convertAt(item, keyword, `${index}`));
    }
    if (!isJsonObject(schema.properties)) return;
    schema.properties = Object.fromEntries(
      Object.entries(schema.properties).map(([name, value]) => [name, convertAt(value, "properties", name)]),
    );
  }
}

function addConjunct(schema: JsonObject, conjunct: Json): void {
  schema.allOf = [conjunct, ...(Array.isArray(schema.allOf) ? schema.allOf : [])];
}

function convertBounds(schema: JsonObject): void {
  for (const [exclusive, inclusive] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    const [bound, inclusiveBound] = [schema[exclusive], schema[inclusive]];
    if (bound === undefined || typeof bound === "boolean") continue;
    if (inclusiveBound !== undefined) addConjunct(schema, { [inclusive]: inclusiveBound });
    Object.assign(schema, { [inclusive]: bound, [exclusive]: true });
  }
}

/** 3.0 declares base64 and files with `format`. */
function convertContent(schema: JsonObject): void {
  const format = schema.contentEncoding === "base64" ? "byte" : schema.contentEncoding === "binary" && "binary";
  if (format && (schema.format ?? format) === format) {
    delete schema.contentEncoding;
    schema.format = format;
  } else if (isImplicitFileSchema(schema)) schema.format = "binary";
}

/** 3.0 has one `type`, with `nullable` in place of `"null"`, and requires `items` in an array. */
function convertType(schema: JsonObject): void {
  if (schema.type === undefined) return;
  const allTypes = [schema.type].flat();
  const types = allTypes.filter((type) => type !== "null");
  delete schema.type;
  if (types.length === 0) {
    if (schema.enum === undefined) Object.assign(schema, NULL_SCHEMA);
    else addConjunct(schema, { type: "null" });
  } else if (types.length === 1) {
    schema.type = types[0] as Json;
    if (allTypes.length > 1) schema.nullable = true;
    if (schema.type === "array") schema.items ??= {};
  } else {
    const anyOf = types.map((type, index) => ({
      type: index === 0 && types.length < allTypes.length ? [type, "null"] : type,
    }));
    if (schema.anyOf === undefined) schema.anyOf = anyOf;
    else addConjunct(schema, { anyOf });
  }
}

/** Turns `anyOf: [{ type: T }, null]` into `{ type: T, nullable: true }`, which generators for 3.0 expect. */
function foldNullBranch(schema: JsonObject): JsonObject {
  const { anyOf, ...otherKeywords } = schema;
  if (!Array.isArray(anyOf) || anyOf.length !== 2) return schema;
  const branch = anyOf.find((item) => JSON.stringify(item) !== JSON.stringify(NULL_SCHEMA));
  const hasNull = anyOf.some((item) => JSON.stringify(item) === JSON.stringify(NULL_SCHEMA));
  if (!hasNull || !isJsonObject(branch) || branch.type === undefined) return schema;
  const canFold =
    [...COMBINATORS, "not"].every((keyword) => branch[keyword] === undefined) &&
    Object.keys(otherKeywords).every(
      (keyword) => branch[keyword] === undefined && !/^(type|enum|(additionalP|p)roperties)$/.test(keyword),
    );
  if (!canFold) return schema;
  const values = Array.isArray(branch.enum) && !branch.enum.includes(null) && { enum: [...branch.enum, null] };
  return { ...branch, ...values, nullable: true, ...otherKeywords };
}
