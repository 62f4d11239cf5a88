import {
  getOwnProperty,
  isJsonObject,
  type Json,
  type JsonObject,
  setOwnProperty,
} from "../../compiler/schema/json.js";
import { encodePointerSegment, resolvePointer } from "../../compiler/schema/references.js";
import { formatExcerpt } from "../../grammar/syntax-issues.js";
import { toJsonPointer } from "../../runtime/validation/json.js";
import { DocumentError } from "../imported.js";

/** The `summary` of a reference has no effect if its target has no such field. */
const HAS_NO_SUMMARY = /^#\/components\/(parameters|requestBodies|securitySchemes|mediaTypes)\//;

/** An object of the document, with its JSON Pointer. */
export interface Located<Fields = JsonObject> {
  readonly value: Fields;
  readonly pointer: string;
}

/** Appends escaped `segments` to a JSON Pointer. */
export function appendPointer(pointer: string, ...segments: (string | number)[]): string {
  return pointer + toJsonPointer(segments);
}

/** Whether `value` is absent, null, `[]` or `{}`. PHP has one type for arrays and objects, and writes either. */
export function isEmptyValue(value: Json | undefined): boolean {
  if (Array.isArray(value) || isJsonObject(value)) return Object.keys(value).length === 0;
  return value === undefined || value === null;
}

/** Returns `value`, or `{}` if it is empty. Throws a `DocumentError` at `pointer` for any other type. */
export function expectObject<Fields = JsonObject>(value: Json | undefined, pointer: string): NoInfer<Fields> {
  if (isJsonObject(value)) return value as Fields;
  if (isEmptyValue(value)) return {} as Fields;
  throw new DocumentError("Expected an object.", pointer);
}

/** Returns `value`, or `[]` if it is empty. Throws a `DocumentError` at `pointer` for any other type. */
export function expectArray(value: Json | undefined, pointer: string): Json[] {
  if (Array.isArray(value)) return value;
  if (isEmptyValue(value)) return [];
  throw new DocumentError("Expected an array.", pointer);
}

/** Returns the properties of `object` that are not in `consumedKeys`, or undefined if there are none. */
export function getRemainingFields(object: JsonObject, consumedKeys: ReadonlySet<string>): JsonObject | undefined {
  let remaining: JsonObject | undefined;
  for (const key in object) {
    if (consumedKeys.has(key)) continue;
    remaining ??= {};
    setOwnProperty(remaining, key, object[key] as Json);
  }
  return remaining;
}

/** Sets `value` at `path`, creating parent objects and shallowly merging two objects. Ignores an undefined `value`. */
export function mergeAtPath(object: JsonObject, path: readonly string[], value: Json | undefined): void {
  if (value === undefined) return;
  const [segment = "", ...remainingPath] = path;
  const existing = getOwnProperty(object, segment);
  const inner = isJsonObject(existing) ? { ...existing } : {};
  if (remainingPath.length > 0) mergeAtPath(inner, remainingPath, value);
  setOwnProperty(
    object,
    segment,
    remainingPath.length > 0 ? inner : isJsonObject(value) ? { ...inner, ...value } : value,
  );
}

/** Resolves references in an OpenAPI or Swagger document that has no external references. */
export class SourceDocument<Root extends JsonObject = JsonObject> {
  /** The references that `dereference` has resolved. */
  readonly inlinedReferences = new Set<string>();
  private readonly targets = new Map<string, Json | undefined>();

  constructor(readonly document: Root) {}

  /** Returns the value that `reference` points to, or undefined. */
  findTarget(reference: string): Json | undefined {
    if (this.targets.has(reference)) return this.targets.get(reference);
    const target = resolvePointer(this.document, reference);
    this.targets.set(reference, target);
    return target;
  }

  /** Returns the object `input`, or its target if it is a `$ref`. Fields beside a `$ref` override the target's. */
  dereference<Fields = JsonObject>(input: Json | undefined, inputPointer: string): Located<Fields> {
    let value = expectObject(input, inputPointer);
    let pointer = inputPointer;
    let visited: Set<string> | undefined;
    while (typeof value.$ref === "string") {
      const { $ref, ...overrides } = value;
      if (HAS_NO_SUMMARY.test($ref)) delete overrides.summary;
      if (visited?.has($ref)) throw new DocumentError(`The reference ${formatExcerpt($ref)} is circular.`, pointer);
      const target = this.findTarget($ref);
      if (target === undefined)
        throw new DocumentError(`The reference ${formatExcerpt($ref)} cannot be resolved.`, pointer);
      if (isJsonObject(target) && target.$ref !== undefined) visited = (visited ?? new Set<string>()).add($ref);
      this.inlinedReferences.add($ref);
      pointer = $ref.slice(1);
      value =
        Object.keys(overrides).length === 0
          ? expectObject(target, pointer)
          : { ...expectObject(target, pointer), ...overrides };
    }
    return { value: value as Fields, pointer };
  }

  /** Returns the JSON Pointer of `needle`, by identity. It searches the whole document, so keep it off hot paths. */
  findPointer(needle: object, container: unknown = this.document, pointer = ""): string | undefined {
    if (container === needle) return pointer;
    if (typeof container !== "object" || container === null) return undefined;
    for (const [segment, child] of Object.entries(container)) {
      const found =
        typeof child === "object" ? this.findPointer(needle, child, appendPointer(pointer, segment)) : undefined;
      if (found !== undefined) return found;
    }
    return undefined;
  }
}

export function createComponentReference(section: string, name: string): string {
  return `#/components/${section}/${encodePointerSegment(name)}`;
}
