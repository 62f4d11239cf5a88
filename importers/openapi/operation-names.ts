import { NamePool, splitWords, toCamelCase, toPascalCase } from "../../compiler/naming.js";
import { isJsonObject, type Json } from "../../compiler/schema/json.js";
import type { PreviousImport } from "../imported.js";
import { formatRoute, type ImportedOperation } from "./operation.js";
import { findShortNames, isGroupName } from "./short-names.js";

/** Path segments that name no resource, such as `api` and `v2`. */
const VERSION_SEGMENT = /^(api|rest|v\d+(\w*|\.\d+)|\d+(\.\d+)*)$/i;
/** As in `api_books_id_get` and `api_books_get_collection`. */
const API_PLATFORM_ID = /^api_(.+)_(get|post|put|patch|delete)(_collection)?$/;
/** The limit of some tool hosts on the length of `group.name`. */
const MAX_ID_LENGTH = 64;
const MIN_NAME_LENGTH = 24;

export function getFirstTag({ fields }: ImportedOperation): string | undefined {
  const [tag] = Array.isArray(fields.tags) ? fields.tags : [];
  return typeof tag === "string" ? tag : undefined;
}

/** Sets the `group`, the `longName` and the `name` of each operation. Both names are unique in the group. */
export function nameOperations(operations: readonly ImportedOperation[], previous: PreviousImport | undefined): void {
  const groups = new Map<string | undefined, { pool: NamePool; derived: ImportedOperation[] }>();
  for (const operation of operations) {
    const declaredId = operation.isWebhook ? ([undefined, operation.path] as const) : getDeclaredId(operation);
    const [group, name] = declaredId ?? deriveId(operation);
    const members = groups.get(group) ?? { pool: new NamePool(), derived: [] };
    groups.set(group, members);
    operation.group = group ?? "";
    operation.name = operation.longName = members.pool.allocate(name);
    if (declaredId === undefined) members.derived.push(operation);
  }
  for (const [group, { pool, derived }] of groups)
    if (group !== undefined) applyShortNames(group, derived, pool, previous);
}

/**
 * Gives each operation its short name, unless another operation has the same short or long name. An operation of the
 * `previous` import keeps whichever of the two names it had.
 */
function applyShortNames(
  group: string,
  operations: readonly ImportedOperation[],
  pool: NamePool,
  previous: PreviousImport | undefined,
): void {
  const shortNames = findShortNames(
    group,
    operations.map((operation) => stripRoute(operation.fields.operationId, operation)),
  )
    .map((name, index) => findRouteName(operations[index] as ImportedOperation) ?? name)
    .map((name) => name && truncateName(name, group));
  const counts = new Map<string | undefined, number>();
  for (const name of shortNames) counts.set(name, (counts.get(name) ?? 0) + 1);
  const retainedNames = new Map<string, ImportedOperation>();
  for (const [index, operation] of operations.entries()) {
    const name = shortNames[index];
    if (name === undefined) continue;
    if (previous?.get(`${group}.${name}`)?.route === formatRoute(operation)) retainedNames.set(name, operation);
    else if (previous?.has(`${group}.${operation.longName}`) || pool.has(name) || counts.get(name) !== 1) continue;
    operation.name = name;
  }
  for (const name of retainedNames.keys()) pool.allocate(name);
  // A new operation may have the name that an older one retains.
  for (const operation of operations) {
    if ((retainedNames.get(operation.name) ?? operation) !== operation) operation.name = pool.allocate(operation.name);
  }
}

/** Returns the group and name in `x-bowline.id`, if there is one. */
function getDeclaredId(operation: ImportedOperation): [group: string, name: string] | undefined {
  const extension = operation.fields["x-bowline"];
  const id = isJsonObject(extension) ? extension.id : undefined;
  if (typeof id !== "string" || !id.includes(".")) return undefined;
  const tag = getFirstTag(operation);
  const length = tag !== undefined && id.startsWith(`${tag}.`) ? tag.length : id.indexOf(".");
  return [id.slice(0, length), id.slice(length + 1)];
}

/** Derives the group from the tag or path, and the name from `operationId` or the route. */
function deriveId(operation: ImportedOperation): [group: string, name: string] {
  const segments = getPathSegments(operation);
  const group = toCamelCase(getFirstTag(operation) ?? segments.find((segment) => !segment.includes("{")) ?? "", "api");
  const id = stripGroupOrRoute(operation, group);
  const name = splitWords(id).length > 0 ? toCamelCase(id, "call") : toRouteName(operation, segments);
  return [group, truncateName(name, group)];
}

function getPathSegments({ path }: ImportedOperation): string[] {
  const [pathname = ""] = path.split(/[?#]/, 1);
  return pathname.split("/").filter((segment) => segment !== "" && !VERSION_SEGMENT.test(segment));
}

function toRouteName({ method }: ImportedOperation, segments: readonly string[]): string {
  const pathWords = segments.map((segment) => (segment.startsWith("{") ? "By" : "") + toPascalCase(segment)).join("");
  return toCamelCase(`${method} ${pathWords}`, "call");
}

/**
 * Names an operation by its method and the path after its group: `GET /pets/{id}` in `pets` is `getById`. Returns
 * undefined if it has an `operationId`, unless API Platform has generated that from the route.
 */
function findRouteName(operation: ImportedOperation): string | undefined {
  const { fields, group, method } = operation;
  const id = typeof fields.operationId === "string" ? fields.operationId : "";
  const segments = getPathSegments(operation);
  const [, idPath, idMethod, collection] = API_PLATFORM_ID.exec(id) ?? [];
  const toLetters = (text: string): string => text.replace(/[\W_]/g, "");
  const isGenerated = idMethod === method.toLowerCase() && toLetters(idPath ?? "") === toLetters(segments.join(""));
  if (id !== "" && !isGenerated) return undefined;
  const end = segments.findIndex((segment) => segment.includes("{") || isGroupName(segment, group));
  const remainingSegments = segments[end]?.includes("{") ? segments : segments.slice(end + 1);
  return toRouteName(operation, remainingSegments.length === 0 && collection ? [collection] : remainingSegments);
}

/** Removes FastAPI's route suffix, as in `read_item_items__id__get`. Returns "" if `id` is not a string. */
function stripRoute(id: Json | undefined, { method, path }: ImportedOperation): string {
  if (typeof id !== "string") return "";
  const route = `${path.replace(/\W/g, "_")}_${method.toLowerCase()}`;
  return id.endsWith(route) && id.length > route.length ? id.slice(0, -route.length) : id;
}

/** Removes a route suffix, or else a group prefix (`repos/get`), from an `operationId`. */
function stripGroupOrRoute(operation: ImportedOperation, group: string): string {
  const id = stripRoute(operation.fields.operationId, operation);
  if (id !== operation.fields.operationId) return id;
  const [, prefix = "", unprefixed = id] = /^([^/.:]+)[/.:](.+)$/.exec(id) ?? /^([A-Z][^_]*)_(.+)$/.exec(id) ?? [];
  return toCamelCase(prefix, "_") === group ? unprefixed : id;
}

/** Removes middle words until `group.name` is short enough. The first and last words are the most distinctive. */
function truncateName(name: string, group: string): string {
  const limit = Math.max(MAX_ID_LENGTH - group.length - 1, MIN_NAME_LENGTH);
  const words = name.length > limit ? name.split(/(?=\p{Lu})/u) : [name];
  // At most `limit` words remain at each end. Removing the others one by one would take quadratic time.
  words.splice(limit, words.length - 2 * limit);
  // Two characters are reserved for a numeric suffix.
  while (words.length > 2 && words.join("").length > limit - 2) words.splice(words.length >> 1, 1);
  return words.join("");
}
