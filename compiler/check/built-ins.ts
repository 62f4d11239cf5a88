import { BUILT_IN_ALIASES } from "../../grammar/lexical.js";
import type { ReferenceNode, TypeDeclaration } from "../../grammar/syntax.js";
import type { Schema, SchemaObject } from "../schema/schema.js";

export const DECIMAL_PATTERN = "^-?\\d+(\\.\\d+)?$";

const createStringSchema = (format: string): SchemaObject => ({ type: "string", format });

/** The types that need no declaration. Copy a schema before changing it. */
export const BUILT_INS: ReadonlyMap<string, Readonly<Schema>> = new Map<string, Schema>([
  ["string", { type: "string" }],
  ["int", { type: "integer" }],
  ["number", { type: "number" }],
  ["boolean", { type: "boolean" }],
  ["array", { type: "array" }],
  ["object", { type: "object" }],
  ["unknown", {}],
  ["never", false],
  ["datetime", createStringSchema("date-time")],
  ...["date", "time", "duration", "email", "uri", "uuid", "hostname", "ipv4", "ipv6", "binary"].map(
    (format): [string, Schema] => [format, createStringSchema(format)],
  ),
  ["int32", { type: "integer", format: "int32" }],
  ["int64", { type: "integer", format: "int64" }],
  ["float", { type: "number", format: "float" }],
  ["double", { type: "number", format: "double" }],
  ["id", { type: "string", pattern: "^\\S{1,255}$" }],
  ["decimal", { type: "string", pattern: DECIMAL_PATTERN }],
  ["bytes", { type: "string", contentEncoding: "base64" }],
  ["Receipt", { type: "string", contentMediaType: "application/jose" }],
]);

/** The built-ins that take type arguments, with their minimum and maximum argument counts. */
export const TYPE_OPERATORS: ReadonlyMap<string, readonly [min: number, max: number]> = new Map([
  ["Array", [1, 2]],
  ["Record", [2, 2]],
  ["OneOf", [1, Number.POSITIVE_INFINITY]],
  ["Partial", [1, 1]],
  ["Required", [1, 1]],
  ["Pick", [2, 2]],
  ["Omit", [2, 2]],
]);

/** The built-in for streamed outputs. It is not reserved: a program may declare a type of this name. */
export const STREAM_TYPE_NAME = "Stream";

/** The operators that a generic type of the same name hides even if it is in backticks, with their argument counts. */
export const UNION_OPERATORS: ReadonlyMap<string, number> = new Map([
  ["Exclude", 2],
  ["Extract", 2],
  ["NonNullable", 1],
]);

export function isStreamReference(node: ReferenceNode, declaration: TypeDeclaration | undefined): boolean {
  return node.name === STREAM_TYPE_NAME && isUnreservedBuiltIn(node, declaration);
}

/** Whether `node` is `Stream` or one of `UNION_OPERATORS`, which only a generic `declaration` of the same name hides. */
function isUnreservedBuiltIn(node: ReferenceNode, declaration: TypeDeclaration | undefined): boolean {
  if (node.quoted || (node.name !== STREAM_TYPE_NAME && !UNION_OPERATORS.has(node.name))) return false;
  return declaration === undefined || (declaration.parameters === undefined && node.args !== undefined);
}

const RESERVED_WORDS: ReadonlySet<string> = new Set(["void", "null", "true", "false", "untyped"]);

/** Whether a declared type of this name needs backticks to leave the built-in visible. */
export function isBuiltInName(name: string): boolean {
  return BUILT_INS.has(name) || TYPE_OPERATORS.has(name) || BUILT_IN_ALIASES.has(name) || RESERVED_WORDS.has(name);
}

/** Whether `declaration` hides the built-in of the same name. The formatter rewrites aliases, so none can be hidden. */
export function isShadowingBuiltIn({ name, parameters }: TypeDeclaration): boolean {
  return !name.quoted && (BUILT_INS.has(name.text) || (TYPE_OPERATORS.has(name.text) && parameters !== undefined));
}

/** Whether `node` refers to a built-in, given the program's `declaration` of the same name. */
export function isBuiltInReference(node: ReferenceNode, declaration: TypeDeclaration | undefined): boolean {
  if (node.quoted || !isBuiltInName(node.name)) return isUnreservedBuiltIn(node, declaration);
  if (declaration === undefined) return true;
  return !isShadowingBuiltIn(declaration) && (node.args !== undefined || !TYPE_OPERATORS.has(node.name));
}
