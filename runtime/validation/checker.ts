import { hasOwn, type Json, type JsonObject } from "./json.js";
import type { ValuePredicate } from "./node.js";

/** The bit of each JSON Schema type. `number` includes the bit of `integer`. */
export const TYPE_BITS = { string: 1, integer: 2, number: 6, boolean: 8, null: 16, array: 32, object: 64 } as const;
const FRACTION_BIT = 4;
/** A value that is not JSON, such as a `bigint`, passes only where there is no `type`. */
const OTHER_BIT = 128;

export interface PropertyRule {
  readonly name: string;
  readonly isRequired: boolean;
  readonly checker: Checker;
}

/**
 * A compiled schema. The common keywords are fields that one method interprets, which V8 optimizes about as well as
 * generated code. Every other keyword is a predicate in `tests`.
 */
export class Checker {
  typeBits = 0xff;
  minLength = 0;
  maxLength: number | undefined = undefined;
  minimum: number | undefined = undefined;
  maximum: number | undefined = undefined;
  items: Checker | undefined = undefined;
  readonly tests: ValuePredicate[] = [];
  private rules: readonly PropertyRule[] = [];
  private ruleIndexes: ReadonlyMap<string, number> | undefined = undefined;
  private requiredCount = 0;
  private otherProperties: Checker | undefined = undefined;

  /** Sets the `rules` of an object's named properties, and the checker of all `others`. */
  setProperties(rules: readonly PropertyRule[], others: Checker | undefined): void {
    this.rules = rules;
    this.ruleIndexes = others && new Map(rules.map(({ name }, index) => [name, index]));
    this.requiredCount = rules.filter(({ isRequired }) => isRequired).length;
    this.otherProperties = others;
  }

  accepts(value: Json): boolean {
    if (!this.acceptsByFields(value)) return false;
    const { tests } = this;
    for (let index = 0; index < tests.length; index++) if (!(tests[index] as ValuePredicate)(value)) return false;
    return true;
  }

  private acceptsByFields(value: Json): boolean {
    const { typeBits } = this;
    if (typeof value === "string") {
      if ((typeBits & TYPE_BITS.string) === 0 || !hasMinLength(value, this.minLength)) return false;
      return this.maxLength === undefined || !hasMinLength(value, this.maxLength + 1);
    }
    if (typeof value === "number") {
      if ((typeBits & (Number.isInteger(value) ? TYPE_BITS.integer : FRACTION_BIT)) === 0) return false;
      return value >= (this.minimum ?? value) && value <= (this.maximum ?? value);
    }
    if (typeof value !== "object")
      return (typeBits & (typeof value === "boolean" ? TYPE_BITS.boolean : OTHER_BIT)) !== 0;
    if (value === null) return (typeBits & TYPE_BITS.null) !== 0;
    if (Array.isArray(value)) return (typeBits & TYPE_BITS.array) !== 0 && this.acceptsItems(value);
    if ((typeBits & TYPE_BITS.object) === 0) return false;
    return this.otherProperties ? this.acceptsAllProperties(value) : this.acceptsNamedProperties(value);
  }

  private acceptsItems(array: readonly Json[]): boolean {
    const { items } = this;
    if (items === undefined) return true;
    for (let index = 0; index < array.length; index++) if (!items.accepts(array[index] as Json)) return false;
    return true;
  }

  private acceptsNamedProperties(object: JsonObject): boolean {
    for (const { name, isRequired, checker } of this.rules)
      if (hasOwn(object, name) ? !checker.accepts(object[name] as Json) : isRequired) return false;
    return true;
  }

  private acceptsAllProperties(object: JsonObject): boolean {
    const { rules, ruleIndexes, otherProperties } = this;
    let missingCount = this.requiredCount;
    let nextIndex = 0;
    for (const name in object) {
      // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 removes this form of the check from a for-in loop.
      if (!Object.prototype.hasOwnProperty.call(object, name)) continue;
      // Properties usually come in their declared order, which saves the lookup.
      const index = nextIndex < rules.length && rules[nextIndex]?.name === name ? nextIndex : ruleIndexes?.get(name);
      const rule = index === undefined ? undefined : rules[index];
      if (!(rule?.checker ?? (otherProperties as Checker)).accepts(object[name] as Json)) return false;
      if (rule?.isRequired) missingCount--;
      if (index !== undefined) nextIndex = index + 1;
    }
    return missingCount === 0;
  }
}

/** Returns whether `text` has at least `min` code points. A code point is one or two UTF-16 code units. */
function hasMinLength(text: string, min: number): boolean {
  if (text.length < min || text.length >= 2 * min) return text.length >= min;
  let count = 0;
  for (let index = 0; index < text.length; index += (text.codePointAt(index) as number) > 0xffff ? 2 : 1) count++;
  return count >= min;
}
