import {
  getOwnProperty,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  mapChildren,
} from "../validation/json.js";
import { assertNestingLimit } from "./errors.js";

/** The declared type of a scalar. `text` accompanies a date or binary in a union that also accepts other strings. */
export type ScalarKind = "integer" | "number" | "date" | "date-time" | "binary" | "text";

/**
 * A schema pruned to the values that a client must convert or omit. A function is a reference to a named type.
 * Generated files contain these as data, so the property names cannot change.
 */
export type ConversionSchema = ScalarKind | ContainerSchema | (() => ConversionSchema);

/** The conversion schema of an object, an array, an intersection or a union. */
interface ContainerSchema {
  readonly members?: { readonly [name: string]: ConversionSchema };
  /** Applies to the properties that `members` does not list. */
  readonly others?: ConversionSchema;
  readonly readOnly?: readonly string[];
  readonly writeOnly?: readonly string[];
  readonly tuple?: readonly ConversionSchema[];
  readonly items?: ConversionSchema;
  readonly all?: readonly ConversionSchema[];
  /** The object branches of a union. The best-scoring branch applies to an object. */
  readonly oneOf?: readonly UnionBranch[];
}

interface UnionBranch {
  /** For each property, its allowed values, or its allowed kinds as a mask of `getKindBit` results. */
  readonly has: { readonly [name: string]: number | readonly Json[] };
  readonly needs?: readonly string[];
  readonly guide?: ConversionSchema;
}

export interface ValueConverter {
  /** Which properties to remove. */
  readonly omits?: "readOnly" | "writeOnly";
  /** Whether to remove a property that is an empty array of `binary`. */
  readonly omitsEmptyFileLists?: boolean;
  /** Returns the replacement for a value that is neither an array nor a plain object. */
  visit(value: unknown, kinds: readonly ScalarKind[], path: JsonPath): unknown;
}

/** Applies `converter` to the parts of `value` that `schema` describes. `value` is not mutated. */
export function convertValue(schema: ConversionSchema, value: unknown, converter: ValueConverter): unknown {
  const path: (string | number)[] = [];
  function convert(schemas: readonly ConversionSchema[], current: unknown): unknown {
    const [containers, kinds] = resolveSchemas(schemas, current);
    if (!Array.isArray(current) && !isRecord(current)) return converter.visit(current, kinds, path);
    assertNestingLimit(path);
    const { omits, omitsEmptyFileLists } = converter;
    if (omitsEmptyFileLists && Array.isArray(current) && current.length === 0) {
      const [, itemKinds] = resolveSchemas(
        containers.flatMap(({ items }) => items ?? []),
        undefined,
      );
      if (itemKinds.includes("binary")) return undefined;
    }
    return mapChildren(current, (child, key) => {
      if (omits && containers.some((container) => container[omits]?.includes(key as string))) return undefined;
      const childSchemas = containers.flatMap((container) => getChildSchema(container, key) ?? []);
      if (childSchemas.length === 0) return child;
      path.push(key);
      const converted = convert(childSchemas, child);
      path.pop();
      return converted as Json;
    });
  }
  return convert([schema], value);
}

/** Returns whether `value` is serialized as its own properties, unlike a `Date` or a `Blob`. */
export function isRecord(value: unknown): value is JsonObject {
  return Object.prototype.toString.call(value) === "[object Object]" && typeof Object(value).toJSON !== "function";
}

function getChildSchema(
  { members, others, tuple, items }: ContainerSchema,
  key: string | number,
): ConversionSchema | undefined {
  return typeof key === "number" ? (tuple?.[key] ?? items) : (getOwnProperty(members, key) ?? others);
}

const namedSchemas = new WeakMap<() => ConversionSchema, ConversionSchema>();

/** Expands named types, intersections and unions into the schemas that apply to `value`. */
function resolveSchemas(schemas: readonly ConversionSchema[], value: unknown): [ContainerSchema[], ScalarKind[]] {
  const containers: ContainerSchema[] = [];
  const kinds: ScalarKind[] = [];
  const visited = new Set(schemas);
  for (const schema of visited) {
    if (typeof schema === "string") kinds.push(schema);
    else if (typeof schema === "function") {
      if (!namedSchemas.has(schema)) namedSchemas.set(schema, schema());
      visited.add(namedSchemas.get(schema) as ConversionSchema);
    } else {
      containers.push(schema);
      for (const part of schema.all ?? []) visited.add(part);
      const branches = schema.oneOf && isObject(value) ? [selectBranch(schema.oneOf, value)] : schema.oneOf;
      for (const branch of branches ?? []) if (branch.guide) visited.add(branch.guide);
    }
  }
  return [containers, kinds];
}

function selectBranch(branches: readonly UnionBranch[], value: JsonObject): UnionBranch {
  const scores = branches.map((branch) => scoreBranch(branch, value));
  return branches[scores.indexOf(Math.max(...scores))] as UnionBranch;
}

/** Scores `value` against a branch: a wrong tag costs most, then a missing or mistyped property. */
function scoreBranch({ has, needs = [] }: UnionBranch, value: JsonObject): number {
  let score = -1e3 * needs.filter((name) => getOwnProperty(value, name) === undefined).length;
  for (const [name, propertyValue] of Object.entries(value)) {
    const allowed = getOwnProperty(has, name);
    if (allowed === undefined || propertyValue === undefined) continue;
    if (typeof allowed === "number") score += allowed & getKindBit(propertyValue) ? 1 : -1e3;
    else score += allowed.includes(propertyValue) ? 2 : -1e6;
  }
  return score;
}

function getKindBit(value: unknown): number {
  if (isRecord(value)) return 1;
  if (Array.isArray(value)) return 2;
  if (typeof value === "number" || typeof value === "bigint") return 8;
  if (typeof value === "boolean") return 16;
  // Dates and files are serialized as strings.
  return value === null ? 32 : 4;
}
