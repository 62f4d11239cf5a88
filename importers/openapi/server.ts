import { isSemanticVersion } from "../../compiler/check/option-reader.js";
import { BOWLINE_SECURITY_SCHEME } from "../../compiler/emit/openapi/call-operation.js";
import { toComponentName } from "../../compiler/emit/openapi/components.js";
import { toCamelCase } from "../../compiler/naming.js";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "../../compiler/schema/json.js";
import { toDocComment } from "../convert/index.js";
import { isValidOption } from "./bowline.js";
import type { ComponentsFields, DocumentFields, InfoFields } from "./fields.js";
import type { ImportContext, ImportedOperation } from "./operation.js";
import { readListSetting } from "./read-operations.js";
import { appendPointer, createComponentReference, expectObject, getRemainingFields, mergeAtPath } from "./source.js";

const DOCUMENT_FIELDS: ReadonlySet<string> = new Set<keyof DocumentFields>([
  "openapi",
  "info",
  "servers",
  "security",
  "tags",
  "paths",
  "webhooks",
  "components",
  "x-bowline",
]);
/** The sections of `components` whose entries are inlined where they are used. */
const INLINED_SECTIONS: readonly string[] = [
  "parameters",
  "requestBodies",
  "responses",
  "pathItems",
  "mediaTypes",
] satisfies (keyof ComponentsFields)[];
const DEFAULT_VERSION = "1.0.0";

/** The contents of the `server` block, apart from `rest` and `openapi`. */
export interface ImportedServer {
  readonly id: string;
  readonly doc: string | undefined;
  readonly version: string;
  readonly options: JsonObject;
}

/** Reads `info` and `x-bowline`. The document's fields without a BSig equivalent go to `passthroughFields`. */
export function readServer({ source: { document } }: ImportContext, passthroughFields: JsonObject): ImportedServer {
  const info = expectObject<InfoFields>(document.info, "/info");
  const extension = isJsonObject(document["x-bowline"]) ? document["x-bowline"] : {};
  const id = typeof extension.server === "string" ? extension.server : toCamelCase(`${info.title ?? ""}`, "api");
  const doc = typeof info.description === "string" ? toDocComment(info.description) : undefined;
  const hasVersion = typeof info.version === "string" && isSemanticVersion(info.version);
  const version = hasVersion ? (info.version as string) : DEFAULT_VERSION;

  const options: JsonObject = {};
  const hasName = isValidOption("name", info.title);
  if (hasName && info.title !== id) options.name = info.title as Json;
  for (const name of ["publisher", "base", "issuer"] as const)
    if (isValidOption(name, extension[name])) options[name] = extension[name];
  if (version !== DEFAULT_VERSION) options.version = version;

  const consumedKeys = [
    hasName && "title",
    hasVersion && "version",
    (doc !== undefined || info.description === "") && "description",
  ];
  mergeAtPath(
    passthroughFields,
    ["info"],
    getRemainingFields(info, new Set(consumedKeys.filter((key) => key !== false))),
  );
  // Passthrough fields may be new in 3.2, so the emitted document must have that version too.
  if (/^3\.[2-9]/.test(`${document.openapi}`)) passthroughFields.openapi = document.openapi as string;
  Object.assign(passthroughFields, getRemainingFields(document, DOCUMENT_FIELDS));
  return { id, doc, version, options };
}

/** Returns `servers`, `security` and `schemes` for the server's `rest` option. */
export function readServerRestFields({ source }: ImportContext, operations: readonly ImportedOperation[]): JsonObject {
  const { document } = source;
  const hasCalls = operations.some(({ isCall }) => isCall);
  const restFields: JsonObject = {};
  // If every operation is a Bowline call, the document's server URL is the `base` option instead.
  if (!hasCalls || !operations.every(({ isCall }) => isCall))
    mergeAtPath(restFields, ["servers"], readListSetting("servers", document, ""));
  mergeAtPath(restFields, ["security"], readListSetting("security", document, ""));
  const schemesPointer = "/components/securitySchemes";
  for (const [name, scheme] of Object.entries(
    expectObject(expectObject<ComponentsFields>(document.components, "/components").securitySchemes, schemesPointer),
  )) {
    if (!hasCalls || name !== BOWLINE_SECURITY_SCHEME)
      mergeAtPath(restFields, ["schemes", name], source.dereference(scheme, appendPointer(schemesPointer, name)).value);
  }
  return restFields;
}

/** Returns the components that have no BSig equivalent, and the inlined ones that `passthrough` still references. */
export function getRemainingComponents(
  { source }: ImportContext,
  passthrough: unknown,
  isBsigDocument: boolean,
): JsonObject | undefined {
  const {
    schemas: _,
    securitySchemes: __,
    ...components
  } = expectObject<ComponentsFields>(source.document.components, "/components");
  const remaining: JsonObject = {};
  const inlined = new Map<string, [kind: string, name: string, component: Json]>();
  for (const [section, table] of Object.entries(components)) {
    if (!INLINED_SECTIONS.includes(section) || !isJsonObject(table)) mergeAtPath(remaining, [section], table);
    else {
      for (const [name, component] of Object.entries(table)) {
        const reference = createComponentReference(section, name);
        if (source.inlinedReferences.has(reference)) inlined.set(reference, [section, name, component]);
        else if (!isBsigDocument || !name.startsWith("bowline.")) mergeAtPath(remaining, [section, name], component);
      }
    }
  }
  const queue = inlined.size === 0 ? [] : [passthrough, { ...remaining }];
  for (const value of queue) {
    for (const [reference] of stringifyJson(value).matchAll(/#\/components\/\w+\/[^/"]+/g)) {
      const [section, name, component] = inlined.get(reference) ?? [];
      if (!inlined.delete(reference)) continue;
      mergeAtPath(remaining, [section as string, name as string], component);
      queue.push(component);
    }
  }
  return Object.keys(remaining).length > 0 ? remaining : undefined;
}

/**
 * Whether a type name is not a valid component name. The emitter preserves such a name only if the server has
 * `openapi`.
 */
export function hasInvalidComponentName(names: Iterable<string>): boolean {
  return [...names].some((name) => toComponentName(name) !== name);
}
