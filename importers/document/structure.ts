import type { JsonObject } from "../../compiler/schema/json.js";
import { KEYWORDS } from "../../compiler/schema/keywords.js";
import type { DocumentKind } from "./detect.js";

/**
 * The kind of a node in a document. Only a node with a kind can be a reference, so `$ref` in example data is ignored.
 */
export interface NodeKind {
  /** The section for named nodes of this kind. Without one, a referenced node is inlined. */
  readonly section?: ComponentSection;
  /** Returns undefined for a child that is plain data. */
  getChildKind(key: string, isList: boolean): NodeKind | undefined;
}

export type ComponentSection =
  | "schemas"
  | "parameters"
  | "responses"
  | "requestBodies"
  | "headers"
  | "examples"
  | "links"
  | "callbacks"
  | "securitySchemes";

/** The structure of a document format, and where it stores named components. */
export interface DocumentLayout {
  readonly root: NodeKind;
  /** Returns the path from the root to `section`, or undefined if the format has no such section. */
  getSectionPath(section: ComponentSection): readonly string[] | undefined;
}

export const OPERATION_KEYS: readonly string[] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

/** A description, which may be a reference to a Markdown file. */
export const DESCRIPTION_KIND: NodeKind = { getChildKind: () => undefined };

/** `getFieldKinds` is called lazily, because kinds are mutually recursive. */
function defineObjectKind(getFieldKinds: () => Record<string, NodeKind>, section?: ComponentSection): NodeKind {
  let fieldKinds: Map<string, NodeKind> | undefined;
  return {
    section,
    getChildKind(key) {
      fieldKinds ??= new Map(Object.entries({ description: DESCRIPTION_KIND, ...getFieldKinds() }));
      return fieldKinds.get(key);
    },
  };
}

/** An array or a map whose values have `kind`. */
const defineCollection = (kind: NodeKind): NodeKind => ({ getChildKind: () => kind });
const defineExtensibleMap = (kind: NodeKind): NodeKind => ({
  getChildKind: (key) => (key.startsWith("x-") ? undefined : kind),
});

export const SCHEMA_KIND: NodeKind = {
  section: "schemas",
  getChildKind(keyword, isList) {
    if (keyword === "description") return DESCRIPTION_KIND;
    const takes = KEYWORDS.get(keyword)?.takes;
    if (takes === "a type" || keyword === "additionalItems") return isList ? SCHEMAS : SCHEMA_KIND;
    const isCollection = takes === "one or more types" || takes === "an object of types";
    return isCollection || keyword === "definitions" || keyword === "dependencies" ? SCHEMAS : undefined;
  },
};
const SCHEMAS = defineCollection(SCHEMA_KIND);
const DESCRIBED_OBJECT = defineObjectKind(() => ({}));
const EXAMPLE = defineObjectKind(() => ({}), "examples");
const LINK = defineObjectKind(() => ({}), "links");
const SECURITY_SCHEME = defineObjectKind(() => ({}), "securitySchemes");

const getValueFields = (): Record<string, NodeKind> => ({
  schema: SCHEMA_KIND,
  content: defineCollection(MEDIA),
  examples: defineCollection(EXAMPLE),
});
const getEncodingFields = (): Record<string, NodeKind> => ({
  encoding: defineCollection(ENCODING),
  prefixEncoding: defineCollection(ENCODING),
  itemEncoding: ENCODING,
});
const ENCODING = defineObjectKind(() => ({ ...getEncodingFields(), headers: defineCollection(HEADER) }));
const MEDIA = defineObjectKind(() => ({ ...getValueFields(), ...getEncodingFields(), itemSchema: SCHEMA_KIND }));
const HEADER: NodeKind = defineObjectKind(getValueFields, "headers");
const PARAMETER = defineObjectKind(getValueFields, "parameters");
const BODY = defineObjectKind(() => ({ content: defineCollection(MEDIA) }), "requestBodies");
const RESPONSE = defineObjectKind(
  () => ({
    schema: SCHEMA_KIND,
    content: defineCollection(MEDIA),
    headers: defineCollection(HEADER),
    links: defineCollection(LINK),
  }),
  "responses",
);
const OPERATION: NodeKind = defineObjectKind(() => ({
  parameters: defineCollection(PARAMETER),
  requestBody: BODY,
  responses: defineExtensibleMap(RESPONSE),
  callbacks: defineCollection(CALLBACK),
  servers: defineCollection(DESCRIBED_OBJECT),
}));
const PATH_ITEM = defineObjectKind(() => ({
  ...Object.fromEntries(OPERATION_KEYS.map((method) => [method, OPERATION])),
  query: OPERATION,
  additionalOperations: defineCollection(OPERATION),
  parameters: defineCollection(PARAMETER),
  servers: defineCollection(DESCRIBED_OBJECT),
}));
const CALLBACK: NodeKind = { ...defineExtensibleMap(PATH_ITEM), section: "callbacks" };

const COMPONENTS = defineObjectKind(() => ({
  schemas: SCHEMAS,
  parameters: defineCollection(PARAMETER),
  responses: defineCollection(RESPONSE),
  requestBodies: defineCollection(BODY),
  headers: defineCollection(HEADER),
  examples: defineCollection(EXAMPLE),
  links: defineCollection(LINK),
  callbacks: defineCollection(CALLBACK),
  securitySchemes: defineCollection(SECURITY_SCHEME),
  pathItems: defineCollection(PATH_ITEM),
  mediaTypes: defineCollection(MEDIA),
}));
const API = defineObjectKind(() => ({
  info: DESCRIBED_OBJECT,
  tags: defineCollection(DESCRIBED_OBJECT),
  servers: defineCollection(DESCRIBED_OBJECT),
  paths: defineExtensibleMap(PATH_ITEM),
  webhooks: defineCollection(PATH_ITEM),
  "x-webhooks": defineCollection(PATH_ITEM),
  components: COMPONENTS,
  definitions: SCHEMAS,
  parameters: defineCollection(PARAMETER),
  responses: defineCollection(RESPONSE),
  securityDefinitions: defineCollection(SECURITY_SCHEME),
}));

const SWAGGER_SECTIONS: Partial<Record<ComponentSection, readonly string[]>> = {
  schemas: ["definitions"],
  parameters: ["parameters"],
  responses: ["responses"],
};

export function getDocumentLayout(kind: DocumentKind, document: JsonObject): DocumentLayout {
  if (kind === "openapi") return { root: API, getSectionPath: (section) => ["components", section] };
  if (kind === "swagger") return { root: API, getSectionPath: (section) => SWAGGER_SECTIONS[section] };
  const definitions = document.definitions !== undefined && document.$defs === undefined ? "definitions" : "$defs";
  return { root: SCHEMA_KIND, getSectionPath: () => [definitions] };
}
