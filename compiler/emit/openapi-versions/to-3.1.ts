import { getDefaultResponseDescription, getSchemeName } from "../../check/rest/defaults.js";
import { FORM_MEDIA_TYPE } from "../../media-types.js";
import { isJsonObject, type Json, type JsonObject } from "../../schema/json.js";
import type { SchemaObject } from "../../schema/schema.js";
import { mapSubschemas } from "../../schema/walk.js";
import type { ConversionContext } from "./context.js";
import type { Visitor } from "./walk.js";

/** The prefix that the extension registry of the OpenAPI Initiative uses for fields of a later version. */
const PREFIX = "x-oai-";
const MAX_REFERENCE_DEPTH = 32;

const moveFields =
  (...keys: string[]) =>
  (object: JsonObject, context: ConversionContext): void => {
    for (const key of keys) context.moveToExtension(object, key, PREFIX);
  };

/** Converts OpenAPI 3.2 to 3.1. */
export const TO_VERSION_31: Visitor = {
  document(document, context) {
    moveFields("$self")(document, context);
    resolveSchemeNames(document);
  },
  server: moveFields("name"),
  tag: moveFields("summary", "parent", "kind"),
  components: moveFields("mediaTypes"),
  pathItem(item, context) {
    const { query, additionalOperations } = item;
    if (query === undefined && additionalOperations === undefined) return;
    const operations = { ...(query !== undefined && { QUERY: query }), ...(additionalOperations as JsonObject) };
    delete item.query;
    delete item.additionalOperations;
    item[`${PREFIX}additionalOperations`] = operations;
    for (const method of Object.keys(operations))
      context.addNote(`the method ${method}`, `its operation moved to \`${PREFIX}additionalOperations\``);
  },
  operation(operation, context) {
    resolveSchemeNames(operation);
    if (!Array.isArray(operation.parameters)) return;
    const querystring = operation.parameters.find((item) => isJsonObject(item) && item.in === "querystring");
    if (querystring === undefined || getFormSchema(querystring as JsonObject, context) !== undefined) return;
    operation.parameters = operation.parameters.filter((item) => item !== querystring);
    operation[`${PREFIX}querystring`] = querystring;
    context.addNote("a `querystring` parameter that is not a form", `it moved to \`${PREFIX}querystring\``);
  },
  parameter(parameter, context) {
    if (parameter.in === "querystring") {
      const { content: _, ...otherFields } = parameter;
      context.addNote("`in: querystring`", "it became an exploded object in the query, without its `encoding`");
      return { ...otherFields, in: "query", schema: getFormSchema(parameter, context) ?? {} };
    }
    if (parameter.style === "cookie") {
      parameter.style = "form";
      context.addNote("`style: cookie`", "it became `form`, which percent-encodes the value");
    }
    if (parameter.in !== "query") moveFields("allowReserved")(parameter, context);
    return parameter;
  },
  response(response, context) {
    if (response.$ref !== undefined) return;
    const { summary } = response;
    response.description ??= summary ?? getDefaultResponseDescription(context.path.at(-1) as string);
    moveFields("summary")(response, context);
  },
  mediaType(reference, context) {
    const media = { ...resolveMediaType(reference, context) };
    if (media.itemSchema !== undefined) {
      context.addNote("`itemSchema`", "it became the items of an array in `schema`");
      const sequence = { type: "array", items: media.itemSchema };
      media.schema = media.schema === undefined ? sequence : { ...sequence, allOf: [media.schema] };
      delete media.itemSchema;
    }
    moveFields("description", "prefixEncoding", "itemEncoding")(media, context);
    return media;
  },
  encoding: moveFields("encoding", "prefixEncoding", "itemEncoding"),
  example(example, context) {
    const hasValue = example.value !== undefined || example.externalValue !== undefined;
    if (example.dataValue !== undefined && !hasValue) {
      example.value = example.dataValue;
      delete example.dataValue;
    }
    moveFields("dataValue", "serializedValue")(example, context);
  },
  securityScheme: moveFields("deprecated", "oauth2MetadataUrl"),
  flows: moveFields("deviceAuthorization"),
  schema: convertSchema,
};

function resolveSchemeNames(owner: JsonObject): void {
  if (!Array.isArray(owner.security)) return;
  owner.security = owner.security.map((requirement) =>
    Object.fromEntries(Object.entries(requirement ?? {}).map(([key, scopes]) => [getSchemeName(key), scopes])),
  );
}

function resolveMediaType(reference: Json | undefined, context: ConversionContext): JsonObject {
  let media = reference;
  for (let depth = 0; isJsonObject(media) && media.$ref !== undefined && depth < MAX_REFERENCE_DEPTH; depth++)
    media = context.findTarget(media.$ref);
  return isJsonObject(media) ? media : {};
}

/** Returns the schema of a `querystring` parameter that is a form. */
function getFormSchema({ content }: JsonObject, context: ConversionContext): Json | undefined {
  return isJsonObject(content) ? resolveMediaType(content[FORM_MEDIA_TYPE], context).schema : undefined;
}

function convertSchema(schema: Json, context: ConversionContext): Json {
  if (!isJsonObject(schema)) return schema;
  const copy = mapSubschemas(schema, (child) => convertSchema(child as Json, context) as SchemaObject) as JsonObject;
  if (isJsonObject(copy.discriminator)) {
    copy.discriminator = { ...copy.discriminator };
    moveFields("defaultMapping")(copy.discriminator, context);
  }
  if (isJsonObject(copy.xml) && copy.xml.nodeType !== undefined) {
    const { nodeType, ...otherFields } = copy.xml;
    const isWrapped = nodeType === "element" && copy.type === "array";
    if (nodeType === "attribute" || isWrapped)
      copy.xml = { ...otherFields, [isWrapped ? "wrapped" : "attribute"]: true };
    else {
      copy.xml = { ...copy.xml };
      moveFields("nodeType")(copy.xml, context);
    }
  }
  return copy;
}
