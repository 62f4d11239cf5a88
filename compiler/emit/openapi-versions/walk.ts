import { METHODS } from "../../check/rest/settings-schema.js";
import { isJsonObject, type Json, type JsonObject } from "../../schema/json.js";
import type { ConversionContext } from "./context.js";

type ObjectKind =
  | "document"
  | "info"
  | "license"
  | "server"
  | "tag"
  | "components"
  | "callback"
  | "pathItem"
  | "operation"
  | "parameter"
  | "requestBody"
  | "response"
  | "mediaType"
  | "encoding"
  | "example"
  | "link"
  | "securityScheme"
  | "flows"
  | "schema";

/** Each function mutates a shallow copy of one kind of object before its children are visited, or replaces it. */
export type Visitor = {
  readonly [Kind in Exclude<ObjectKind, "schema">]?: (object: JsonObject, context: ConversionContext) => unknown;
} & {
  /** Converts a Schema Object, which may be a boolean, with all its subschemas. */
  readonly schema?: (schema: Json, context: ConversionContext) => Json;
};

/** A kind in brackets stands for a list or a map of such objects. */
type Fields = Readonly<Record<string, ObjectKind | readonly [ObjectKind]>>;

const VALUE_FIELDS: Fields = { schema: "schema", content: ["mediaType"], examples: ["example"] };
const ENCODING_FIELDS: Fields = { encoding: ["encoding"], prefixEncoding: ["encoding"], itemEncoding: "encoding" };
const FIELDS_BY_KIND: { readonly [Kind in ObjectKind]?: Fields } = {
  document: {
    info: "info",
    servers: ["server"],
    tags: ["tag"],
    paths: "callback",
    webhooks: ["pathItem"],
    components: "components",
  },
  info: { license: "license" },
  components: {
    schemas: ["schema"],
    responses: ["response"],
    parameters: ["parameter"],
    examples: ["example"],
    requestBodies: ["requestBody"],
    headers: ["parameter"],
    securitySchemes: ["securityScheme"],
    links: ["link"],
    callbacks: ["callback"],
    pathItems: ["pathItem"],
    mediaTypes: ["mediaType"],
  },
  pathItem: {
    ...Object.fromEntries(METHODS.map((method) => [method.toLowerCase(), "operation" as const])),
    additionalOperations: ["operation"],
    parameters: ["parameter"],
    servers: ["server"],
  },
  operation: {
    parameters: ["parameter"],
    requestBody: "requestBody",
    responses: ["response"],
    callbacks: ["callback"],
    servers: ["server"],
  },
  parameter: VALUE_FIELDS,
  requestBody: VALUE_FIELDS,
  response: { content: ["mediaType"], headers: ["parameter"], links: ["link"] },
  mediaType: { ...VALUE_FIELDS, ...ENCODING_FIELDS, itemSchema: "schema" },
  encoding: { ...ENCODING_FIELDS, headers: ["parameter"] },
  link: { server: "server" },
  securityScheme: { flows: "flows" },
};

/** Returns a copy of `context.source` that `visitor` has converted. It shares the values that are plain data. */
export function convertDocument(visitor: Visitor, context: ConversionContext): JsonObject {
  function visit(value: Json, kind: ObjectKind): Json {
    if (kind === "schema") return visitor.schema?.(value, context) ?? value;
    if (!isJsonObject(value)) return value;
    const copy = { ...value };
    const object = (visitor[kind]?.(copy, context) as JsonObject | undefined) ?? copy;
    // The Paths Object has the structure of a Callback Object.
    if (kind === "callback") return visitCollection(object, "pathItem", true);
    for (const [key, field] of Object.entries(FIELDS_BY_KIND[kind] ?? {})) {
      const child = object[key];
      if (child === undefined) continue;
      object[key] = context.descend([key], () =>
        typeof field === "string" ? visit(child, field) : visitCollection(child, field[0], kind === "operation"),
      );
    }
    return object;
  }
  function visitCollection(collection: Json, kind: ObjectKind, hasExtensions: boolean): Json {
    const visitEntry = (value: Json, key: string | number): Json =>
      hasExtensions && `${key}`.startsWith("x-") ? value : context.descend([`${key}`], () => visit(value, kind));
    if (Array.isArray(collection)) return collection.map(visitEntry);
    if (!isJsonObject(collection)) return collection;
    return Object.fromEntries(Object.entries(collection).map(([key, value]) => [key, visitEntry(value, key)]));
  }
  return visit(context.source, "document") as JsonObject;
}
