import { hasNestedValues } from "../../compiler/check/rest/defaults.js";
import { METHOD_PATTERN, METHODS, REST_KEYS } from "../../compiler/check/rest/settings-schema.js";
import { findValueIssue } from "../../compiler/graph/validate.js";
import { isGenericOperationName } from "../../compiler/operation-ids.js";
import { isJsonObject, type Json, type JsonObject } from "../../compiler/schema/json.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { DocumentError } from "../imported.js";
import { readBody } from "./body.js";
import { readBowlineCall } from "./bowline.js";
import type { OperationFields, PathItemFields } from "./fields.js";
import type { ImportContext, ImportedOperation } from "./operation.js";
import { nameOperations } from "./operation-names.js";
import { readParameters } from "./parameters.js";
import { readResponses } from "./responses.js";
import {
  appendPointer,
  expectArray,
  expectObject,
  getRemainingFields,
  isEmptyValue,
  type Located,
  mergeAtPath,
} from "./source.js";

const PATH_ITEM_FIELDS: ReadonlySet<string> = new Set([
  ...METHODS.map((method) => method.toLowerCase()),
  "additionalOperations",
  "parameters",
  "servers",
]);
const METHOD = new RegExp(`^${METHOD_PATTERN}$`);
const OPERATION_FIELDS: ReadonlySet<string> = new Set<keyof OperationFields>([
  "summary",
  "description",
  "deprecated",
  "operationId",
  "tags",
  "security",
  "servers",
  "parameters",
  "requestBody",
  "responses",
  "x-bowline",
]);

/**
 * Reads `paths` and `webhooks`. Path item fields without a BSig equivalent go to the document's `passthroughFields`.
 */
export function readOperations(context: ImportContext, passthroughFields: JsonObject): ImportedOperation[] {
  const { source } = context;
  const pathItems = new Map<ImportedOperation, Located<PathItemFields>>();
  for (const section of ["paths", "webhooks"] as const) {
    // `mergeAtPath` copies its target, so merging each path would take quadratic time.
    const sectionFields: JsonObject = {};
    for (const [path, input] of Object.entries(expectObject(source.document[section], `/${section}`))) {
      const pathItem = path.startsWith("x-")
        ? undefined
        : source.dereference<PathItemFields>(input, appendPointer(`/${section}`, path));
      if (pathItem !== undefined && section === "paths" && !path.startsWith("/"))
        throw new DocumentError("A path must start with `/`.", pathItem.pointer);
      const methods = pathItem === undefined ? [] : listOperations(pathItem);
      mergeAtPath(
        sectionFields,
        [path],
        pathItem === undefined || methods.length === 0 ? input : getRemainingFields(pathItem.value, PATH_ITEM_FIELDS),
      );
      for (const [method, fields] of methods)
        pathItems.set(
          createOperation(method, path, fields, section === "webhooks"),
          pathItem as Located<PathItemFields>,
        );
    }
    if (Object.keys(sectionFields).length > 0) mergeAtPath(passthroughFields, [section], sectionFields);
  }
  const operations = [...pathItems.keys()];
  nameOperations(operations, context.previous);
  const idCounts = new Map<Json | undefined, number>();
  for (const { name, fields: input, isWebhook } of operations) {
    for (const id of isWebhook ? [] : new Set([name, input.operationId])) idCounts.set(id, (idCounts.get(id) ?? 0) + 1);
  }
  for (const [operation, pathItem] of pathItems) {
    operation.isCall = readBowlineCall(operation, context);
    if (operation.isCall) continue;
    const { fields: input, name, restFields } = operation;
    const isImplied = input.operationId === name && idCounts.get(name) === 1 && !operation.isWebhook;
    if (typeof input.operationId === "string" && (!isImplied || !context.isLossless || isGenericOperationName(name)))
      restFields.operationId = input.operationId;
    readRestOperation(operation, pathItem, context);
  }
  return operations;
}

/** Returns the operations of a path item, each with its method as it is sent. */
function listOperations({ value, pointer }: Located<PathItemFields>): [method: string, Located<Json>][] {
  const operations = Object.entries(value)
    .filter(([key]) => PATH_ITEM_FIELDS.has(key) && METHODS.includes(key.toUpperCase()))
    .map(([key, fields]): [string, Located<Json>] => [
      key.toUpperCase(),
      { value: fields, pointer: `${pointer}/${key}` },
    ]);
  const additionalPointer = `${pointer}/additionalOperations`;
  for (const [method, fields] of Object.entries(expectObject(value.additionalOperations, additionalPointer))) {
    const operationPointer = appendPointer(additionalPointer, method);
    if (!METHOD.test(method)) throw new DocumentError("Expected an HTTP method as the key.", operationPointer);
    if (METHODS.includes(method.toUpperCase()))
      throw new DocumentError(`This operation belongs in the field \`${method.toLowerCase()}\`.`, operationPointer);
    operations.push([method, { value: fields, pointer: operationPointer }]);
  }
  return operations;
}

function createOperation(
  method: string,
  path: string,
  { value, pointer }: Located<Json>,
  isWebhook: boolean,
): ImportedOperation {
  return {
    method,
    path,
    pointer,
    fields: expectObject(value, pointer),
    isWebhook,
    group: "",
    name: "",
    longName: "",
    parameters: [],
    additionalProperties: false,
    successes: new Map(),
    errors: new Map(),
    settings: new Map(),
    restFields: {},
    passthroughFields: {},
    isCall: false,
  };
}

/** Fills `operation` with its parameters, body, responses and REST settings. */
function readRestOperation(
  operation: ImportedOperation,
  pathItem: Located<PathItemFields>,
  context: ImportContext,
): void {
  const { fields: input, pointer, settings, restFields, isWebhook, group } = operation;
  Object.assign(operation.passthroughFields, getRemainingFields(input, OPERATION_FIELDS));
  readParameters(operation, pathItem, context);
  readBody(operation, context);
  readResponses(operation, context);

  const nested = operation.parameters.filter(
    ({ location, style, schema }) => (location === "query" || location === "body") && style && hasNestedValues(schema),
  );
  const isDeepObject = nested.every(({ style }) => style === "deepObject");
  if (nested.length > 0) settings.set("nested", { value: isDeepObject ? "deepObject" : "form", defaultValue: "form" });
  const defaultTags = isWebhook ? [] : [group];
  const tags = expectArray(input.tags, `${pointer}/tags`).map(String);
  settings.set("tags", { value: tags.length > 0 ? tags : defaultTags, defaultValue: defaultTags });

  const { document } = context.source;
  const getInheritedJson = (key: "security" | "servers"): string | undefined =>
    isWebhook ? undefined : JSON.stringify(readListSetting(key, document, ""));
  const security = readListSetting("security", input, pointer);
  const servers =
    readListSetting("servers", input, pointer) ?? readListSetting("servers", pathItem.value, pathItem.pointer);
  if (servers !== undefined && JSON.stringify(servers) !== getInheritedJson("servers")) restFields.servers = servers;
  // The server block always declares the document's `security`, so that it round-trips. A group may override it.
  const defaultValue = isWebhook ? null : (readListSetting("security", document, "") ?? null);
  settings.set("security", { value: security ?? defaultValue, defaultValue });
}

/** Validates `owner.security` or `owner.servers` and returns it in the short form of the `rest` option. */
export function readListSetting(
  key: "security" | "servers",
  owner: Pick<OperationFields, "security" | "servers">,
  pointer: string,
): Json | undefined {
  if (owner[key] === undefined || owner[key] === null) return undefined;
  const declared = expectArray(owner[key], `${pointer}/${key}`);
  const list = key === "security" ? declared.map(normalizeRequirement) : declared;
  const issue = findValueIssue(list, REST_KEYS[key]?.[0] as Schema, { types: new Map(), root: undefined });
  if (issue !== undefined)
    throw new DocumentError(`Invalid \`${key}\`: ${issue.reason}.`, appendPointer(pointer, key, ...issue.path));
  const shortened = list.map((entry) => {
    const [name, ...otherNames] = isJsonObject(entry) ? Object.keys(entry) : [];
    if (name === undefined || otherNames.length > 0) return entry;
    const value = (entry as JsonObject)[name] as Json;
    return key === "servers" ? value : (value as Json[]).length === 0 ? name : entry;
  });
  return key === "servers" && shortened.length === 1 && typeof shortened[0] === "string" ? shortened[0] : shortened;
}

/** Corrects an empty Security Requirement that is written as `[]`, and empty scopes that are written as `{}`. */
function normalizeRequirement(requirement: Json): Json {
  if (!isJsonObject(requirement)) return Array.isArray(requirement) && requirement.length === 0 ? {} : requirement;
  return Object.fromEntries(
    Object.entries(requirement).map(([name, scopes]) => [name, isEmptyValue(scopes) ? [] : scopes]),
  );
}
