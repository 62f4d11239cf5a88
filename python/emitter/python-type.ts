// The types of the generated code, before they have names and modules.
import type { Declaration } from "../../entries/emitter.js";

export type LiteralValue = string | number | boolean;

export type PythonType =
  | { readonly kind: "scalar"; readonly name: string }
  | { readonly kind: "literal"; readonly values: readonly LiteralValue[] }
  | { readonly kind: "list" | "dict"; readonly item: PythonType }
  | { readonly kind: "reference"; readonly definition: Definition }
  | UnionType;

export interface UnionType {
  readonly kind: "union";
  /** None is itself a union, and at most one is a literal. */
  readonly members: readonly PythonType[];
  /** Set by `findDiscriminators` if one property selects among the classes of the union. */
  discriminator?: { readonly wireName: string; readonly classes: ReadonlyMap<string, Definition> };
}

/** A model class or a type alias. */
export interface Definition {
  /** The preferred name, until `TypeConverter.finish` makes it unique. */
  name: string;
  /** Whether the API names it. */
  isNamed: boolean;
  /** The declaration in whose module it is. */
  readonly owner: Declaration;
  description: string;
  /** Defined for a class. */
  fields: Field[] | undefined;
  /** What an alias stands for. */
  type: PythonType;
  /** What an argument takes: a `TypedDict` besides a class, or in place of an alias, one that has those too. */
  argumentType?: Definition;
  /** Set if it is the `argumentType` of another definition. */
  readonly isArgumentType?: boolean;
  /** Set on the class of a result if requests have a class of their own. */
  hasInputClass?: boolean;
}

/** A property of an object. */
export interface Field {
  readonly wireName: string;
  readonly type: PythonType;
  readonly isRequired: boolean;
  readonly isReadOnly: boolean;
  readonly description: string;
  /** Set if its literal values tell the classes of a union apart, so that it accepts no others. */
  isTag: boolean;
}

/** A keyword argument of a method. */
export interface Parameter extends Field {
  /** Set if it is a property of the request body, which is the input property `wireName`. */
  readonly body?: { readonly wireName: string; readonly isRequired: boolean };
}

function createScalar(name: string): PythonType {
  return { kind: "scalar", name };
}

export const ANY: PythonType = createScalar("Any");
export const NONE: PythonType = createScalar("None");
export const STRING: PythonType = createScalar("str");
export const INTEGER: PythonType = createScalar("int");
export const FLOAT: PythonType = createScalar("float");
export const BOOLEAN: PythonType = createScalar("bool");
export const DATE_TYPE: PythonType = createScalar("_dt.date");
export const DATE_TIME_TYPE: PythonType = createScalar("_rt.DateTime");
export const DECIMAL_STRING: PythonType = createScalar("_rt.DecimalString");
export const DECIMAL_NUMBER: PythonType = createScalar("_rt.DecimalNumber");
export const BYTES: PythonType = createScalar("_rt.Binary");
export const FILE_INPUT: PythonType = createScalar("_rt.FileInput");

export function getMembers(type: PythonType): readonly PythonType[] {
  return type.kind === "union" ? type.members : [type];
}

/** Returns the members of `type`, with each alias replaced by its own members. */
export function resolveMembers(type: PythonType): PythonType[] {
  const visited = new Set<Definition>();
  const resolved: PythonType[] = [];
  const queue = [...getMembers(type)];
  for (const member of queue) {
    if (member.kind === "reference" && visited.size === visited.add(member.definition).size) continue;
    if (member.kind !== "reference" || member.definition.fields !== undefined) resolved.push(member);
    else for (const nested of getMembers(member.definition.type)) queue.push(nested);
  }
  return resolved;
}

export function getClasses(type: PythonType): Definition[] {
  return resolveMembers(type).flatMap((member) => (member.kind === "reference" ? member.definition : []));
}

/**
 * Whether `predicate` is true of a member of `type`, or of the items of its lists and dicts at any depth. Aliases are
 * resolved, and classes are not searched.
 */
export function containsType(
  type: PythonType,
  predicate: (member: PythonType) => boolean,
  visited?: Set<PythonType>,
): boolean {
  if (type.kind === "scalar" || type.kind === "literal") return predicate(type);
  if (visited?.has(type)) return false;
  const nextVisited = (visited ?? new Set()).add(type);
  return resolveMembers(type).some(
    (member) => predicate(member) || ("item" in member && containsType(member.item, predicate, nextVisited)),
  );
}

/** Sets the `argumentType` of each definition that `types` reach and that is or contains a class, and returns those. */
export function createArgumentTypes(types: Iterable<PythonType>, allocateName: (name: string) => string): Definition[] {
  const argumentTypes: Definition[] = [];
  const queue = [...types];
  for (const type of queue) {
    if (type.kind === "union") for (const member of type.members) queue.push(member);
    else if ("item" in type) queue.push(type.item);
    if (type.kind !== "reference") continue;
    const { definition } = type;
    const { name, fields } = definition;
    if (definition.argumentType !== undefined || definition.hasInputClass) continue;
    if (fields === undefined && !containsType(type, ({ kind }) => kind === "reference")) continue;
    const argumentName = allocateName(name + (fields === undefined ? "OrDict" : "Dict"));
    definition.argumentType = { ...definition, name: argumentName, isArgumentType: true };
    argumentTypes.push(definition.argumentType);
    for (const child of fields ?? [definition]) queue.push(child.type);
  }
  return argumentTypes;
}

/** Sets the `discriminator` of each union, and marks the fields that must keep their literal types. */
export function findDiscriminators(unions: readonly UnionType[]): void {
  for (const union of unions) {
    const classes = getClasses(union);
    if (classes.length < 2) continue;
    for (const { wireName } of classes[0]?.fields ?? []) {
      const classesByTag = mapTags(classes, wireName);
      if (classesByTag === undefined) continue;
      union.discriminator = { wireName, classes: classesByTag };
      break;
    }
    for (const field of classes.flatMap(({ fields = [] }) => fields))
      field.isTag ||= field.wireName === union.discriminator?.wireName || getTags(field)?.length === 1;
  }
}

/** Returns undefined unless each of `classes` has the property `wireName`, with string values of its own. */
function mapTags(classes: readonly Definition[], wireName: string): Map<string, Definition> | undefined {
  const classesByTag = new Map<string, Definition>();
  for (const definition of classes) {
    const field = definition.fields?.find((candidate) => candidate.wireName === wireName);
    const tags = field && getTags(field);
    if (tags === undefined) return undefined;
    for (const tag of tags) {
      if (typeof tag !== "string" || (classesByTag.get(tag) ?? definition) !== definition) return undefined;
      classesByTag.set(tag, definition);
    }
  }
  return classesByTag;
}

function getTags({ type }: Field): LiteralValue[] | undefined {
  if (type.kind === "scalar") return undefined;
  const members = resolveMembers(type).filter((member) => member !== NONE);
  return members.length > 0 && members.every((member) => member.kind === "literal")
    ? members.flatMap(({ values }) => values)
    : undefined;
}
