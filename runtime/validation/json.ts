export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [name: string]: Json;
}

/** The property names and array indexes that lead from a value to a nested value. */
export type JsonPath = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isContainer(value: Json): value is Json[] | JsonObject {
  return typeof value === "object" && value !== null;
}

/** `Object.hasOwn`, which a project with the ES2021 library lacks. */
export function hasOwn(object: object, name: PropertyKey): boolean {
  // biome-ignore lint/suspicious/noPrototypeBuiltins: see above
  return Object.prototype.hasOwnProperty.call(object, name);
}

/** Reads an own property, so that `constructor` or `toString` is never found on the prototype. */
export function getOwnProperty<T>(object: Readonly<Record<string, T>> | undefined, name: string): T | undefined {
  return object !== undefined && hasOwn(object, name) ? object[name] : undefined;
}

/** Sets an own property, even one named `__proto__`. */
export function setOwnProperty<T>(object: Record<string, T>, name: string, value: T): void {
  if (name !== "__proto__") object[name] = value;
  else Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
}

/**
 * Maps each item or property with `transform`; an undefined result removes a property. `container` is not mutated, and
 * is returned itself if nothing changes.
 */
export function mapChildren(
  container: Json[] | JsonObject,
  transform: (child: Json, key: string | number) => Json | undefined,
): Json[] | JsonObject {
  if (Array.isArray(container)) {
    let items = container;
    for (let index = 0; index < container.length; index++) {
      const item = transform(container[index] as Json, index);
      if (item === container[index] || item === undefined) continue;
      if (items === container) items = container.slice();
      items[index] = item;
    }
    return items;
  }
  const names = Object.keys(container);
  let copy: JsonObject | undefined;
  for (let index = 0; index < names.length; index++) {
    const name = names[index] as string;
    const property = transform(container[name] as Json, name);
    if (copy === undefined) {
      if (property === container[name]) continue;
      copy = {};
      for (const previousName of names.slice(0, index))
        setOwnProperty(copy, previousName, container[previousName] as Json);
    }
    if (property !== undefined) setOwnProperty(copy, name, property);
  }
  return copy ?? container;
}

export function getChildKeys(container: Json[] | JsonObject): (string | number)[] {
  return Array.isArray(container) ? [...container.keys()] : Object.keys(container);
}

export function getChild(container: Json[] | JsonObject, key: string | number): Json {
  return (container as JsonObject)[key] as Json;
}

/** Returns the path of the first string or property name in `value` that equals `text`. */
export function findStringPath(value: Json, text: string): JsonPath | undefined {
  if (!isContainer(value)) return value === text ? [] : undefined;
  for (const key of getChildKeys(value)) {
    const subpath = key === text ? [] : findStringPath(getChild(value, key), text);
    if (subpath !== undefined) return [key, ...subpath];
  }
  return undefined;
}

/** Formats `path` as an RFC 6901 JSON Pointer, such as `/lines/0/quantity`. */
export function toJsonPointer(path: JsonPath): string {
  return path.map((key) => `/${escapePointerSegment(String(key))}`).join("");
}

/** Escapes `~` and `/` in one segment of a JSON Pointer. */
export function escapePointerSegment(segment: string): string {
  return segment.replaceAll("~", "~0").replaceAll("/", "~1");
}

/** Decodes the `~0` and `~1` escapes in one segment of a JSON Pointer. */
export function unescapePointerSegment(segment: string): string {
  return segment.replaceAll("~1", "/").replaceAll("~0", "~");
}
