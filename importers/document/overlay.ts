// Applies OpenAPI Overlays 1.0 and 1.1: https://spec.openapis.org/overlay/v1.1.0.html
import { exec, type JsonValue } from "jsonpath-rfc9535";
import {
  getOwnProperty,
  isJsonObject,
  type Json,
  type JsonObject,
  setOwnProperty,
} from "../../compiler/schema/json.js";
import { toJsonPointer } from "../../runtime/validation/json.js";
import { DocumentError } from "../imported.js";

type Path = readonly (string | number)[];

/** A value that a query selected. `parent` is undefined for the root. */
interface Match {
  readonly value: Json;
  readonly parent: JsonObject | Json[] | undefined;
  readonly path: Path;
}

const ACTION_FIELD = /^(target|description|update|copy|remove|x-.*)$/;

/**
 * Modifies `document` by each action of `overlay`, in order.
 * @returns The JSON Pointer and the `target` of each action that matched nothing.
 * @throws DocumentError with a pointer into `overlay`, if it is malformed or does not fit the document.
 */
export function applyOverlay(document: Json, overlay: Json): { pointer: string; target: string }[] {
  const { overlay: version = "1.1", actions } = isJsonObject(overlay) ? overlay : ({} as JsonObject);
  if (!/^1(\.|$)/.test(`${version}`)) throw new DocumentError(`Expected version 1.x, got ${version}.`, "/overlay");
  if (!Array.isArray(actions)) throw new DocumentError("Expected an overlay with an array of `actions`.", "");
  return actions.flatMap((action, index) => {
    const pointer = `/actions/${index}`;
    if (!isJsonObject(action)) throw new DocumentError("Expected an object.", pointer);
    return applyAction(document, action, pointer) ? [] : [{ pointer, target: action.target as string }];
  });
}

/** Returns whether the action's target matched. */
function applyAction(document: Json, action: JsonObject, pointer: string): boolean {
  const unknownField = Object.keys(action).find((name) => !ACTION_FIELD.test(name));
  if (unknownField !== undefined) throw new DocumentError(`An action has no field \`${unknownField}\`.`, pointer);
  const { target, update, copy, remove } = action;
  if (remove === undefined && (update === undefined) === (copy === undefined))
    throw new DocumentError("Expected one of `update`, `copy` and `remove`.", pointer);
  const matches = findMatches(document, target, `${pointer}/target`);
  if (remove === true) removeMatches(matches, pointer);
  else if (matches.length > 0) {
    const source = copy === undefined ? update : findCopySource(document, copy, `${pointer}/copy`);
    if (source !== undefined) for (const match of matches) updateMatch(match, cloneJson(source), pointer);
  }
  return matches.length > 0;
}

/** Returns each selected value once, although a query may select it several times. */
function findMatches(document: Json, query: Json | undefined, pointer: string): Match[] {
  if (typeof query !== "string") throw new DocumentError("Expected a JSONPath query.", pointer);
  const matches = new Map<string, Match>();
  try {
    exec(document as JsonValue, query, (value, escapedPath) => {
      const path = escapedPath.map((key) => (typeof key === "string" ? unescapeKey(key) : key));
      const parent = path.slice(0, -1).reduce((owner, key) => (owner as JsonObject)[key] as Json, document);
      // The library also descends into the fields of an `ExactNumber`.
      if (!isJsonObject(parent) && !Array.isArray(parent)) return;
      matches.set(toJsonPointer(path), { value: value as Json, parent: path.length > 0 ? parent : undefined, path });
    });
  } catch (error) {
    const column = (error as { location?: { start: { column: number } } }).location?.start.column;
    const cause = column === undefined ? (error as Error).message : `unexpected input at character ${column}`;
    const hint = "Put a name with other characters than letters, digits and _ in brackets: $.paths['/pets']";
    throw new DocumentError(`\`${query}\` is not valid JSONPath (RFC 9535): ${cause}. ${hint}.`, pointer);
  }
  return [...matches.values()];
}

/** The library reports names with the escapes of a normalized path, which are JSON's except for the quotes. */
function unescapeKey(key: string): string {
  return key.replace(/\\(u....|.)/g, (sequence) => (sequence === "\\'" ? "'" : JSON.parse(`"${sequence}"`)));
}

function findCopySource(document: Json, query: Json, pointer: string): Json {
  const [match, ...otherMatches] = findMatches(document, query, pointer);
  // The source is cloned, because it may contain a target.
  if (match !== undefined && otherMatches.length === 0) return cloneJson(match.value);
  throw new DocumentError(
    `\`copy\` must select one value, but selects ${match ? otherMatches.length + 1 : 0}.`,
    pointer,
  );
}

function removeMatches(matches: readonly Match[], pointer: string): void {
  // Higher indexes go first, so that a removal does not shift the items that are still to be removed.
  const getIndex = ({ parent, path }: Match): number => (Array.isArray(parent) ? (path.at(-1) as number) : 0);
  for (const match of matches.toSorted((a, b) => getIndex(b) - getIndex(a))) {
    const { parent, path } = match;
    if (parent === undefined) throw new DocumentError("The root of the document cannot be removed.", pointer);
    if (Array.isArray(parent)) parent.splice(getIndex(match), 1);
    else delete parent[path.at(-1) as string];
  }
}

function updateMatch({ value, parent, path }: Match, update: Json, pointer: string): void {
  const merged = mergeValues(value, Array.isArray(value) && !Array.isArray(update) ? [update] : update, path, pointer);
  if (parent !== undefined) setOwnProperty(parent as JsonObject, `${path.at(-1)}`, merged);
}

/** Merges objects and concatenates arrays in place, and replaces a primitive. Returns the new value. */
function mergeValues(target: Json | undefined, update: Json, path: Path, pointer: string): Json {
  if (target === undefined) return update;
  const [targetKind, updateKind] = [describeKind(target), describeKind(update)];
  if (targetKind !== updateKind) {
    const location = toJsonPointer(path) || "the root";
    const message = `Cannot merge ${updateKind} into ${targetKind} at ${location}. Remove it in an earlier action.`;
    throw new DocumentError(message, pointer);
  }
  if (Array.isArray(target)) for (const item of update as Json[]) target.push(item);
  else if (isJsonObject(target)) {
    for (const [name, value] of Object.entries(update as JsonObject))
      setOwnProperty(target, name, mergeValues(getOwnProperty(target, name), value, [...path, name], pointer));
  } else return update;
  return target;
}

function describeKind(value: Json): string {
  return Array.isArray(value) ? "an array" : isJsonObject(value) ? "an object" : "a primitive value";
}

/** Unlike `structuredClone`, it preserves each `ExactNumber`. */
function cloneJson(value: Json): Json {
  if (Array.isArray(value)) return value.map(cloneJson);
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).filter(([, property]) => property !== undefined);
  return Object.fromEntries(entries.map(([name, property]) => [name, cloneJson(property)]));
}
