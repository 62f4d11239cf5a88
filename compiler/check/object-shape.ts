import type { PropertyMember } from "../../grammar/syntax.js";
import type { Schema } from "../schema/schema.js";
import type { LazySchema } from "./lazy-schema.js";
import type { Scope, ScopedType } from "./scope.js";

/**
 * An object type whose properties are not lowered yet, so that spreads and `Pick` can select among them, even from
 * inside the type itself.
 */
export interface ObjectShape {
  readonly members: Map<string, ShapeProperty>;
  /** Which undeclared properties are allowed: none, any, or those that match the returned schema. */
  additionalProperties: "closed" | "open" | (() => Schema);
  /** The syntax of that schema. It applies only while `additionalProperties` is a function. */
  indexType?: ScopedType;
  propertyNames?: () => Schema;
  /** The schema gets no `type` keyword, as in `untyped { ... }`. */
  readonly untyped: boolean;
  /** Some properties are unknown because of an error in the source. */
  incomplete: boolean;
}

export interface ShapeProperty {
  readonly node: PropertyMember;
  readonly scope: Scope;
  readonly isRequired: boolean;
  /** `Partial` and `Required` remove a property's `= default`. */
  readonly dropsDefault: boolean;
  /** The memoized type, set if more than one object may contain the property. */
  shared: LazySchema | undefined;
  /** The property of the same name in another operand of `&`. */
  readonly intersectedWith: ShapeProperty | undefined;
}

/** Returns the `T` of `[string]: T` or `Record<string, T>`. */
export function findIndexType({ additionalProperties, indexType }: ObjectShape): ScopedType | undefined {
  return typeof additionalProperties === "function" ? indexType : undefined;
}
