import type { Keyword, TypeNode } from "../../../grammar/syntax.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import { getOwnProperty, isJsonEqual, isJsonObject, setOwnProperty } from "../../schema/json.js";
import { DEPRECATION_REASON_KEYWORD, KEYWORDS } from "../../schema/keywords.js";
import { addMetadata, escapeKeyword, toModelSchema, toStandardSchema } from "../../schema/metadata.js";
import type { Schema, SchemaObject } from "../../schema/schema.js";
import { getSubschemaLayout } from "../../schema/walk.js";
import { toTitleCase } from "../../text.js";
import { reportError, reportWarning } from "../report.js";
import type { Scope } from "../scope.js";
import { lowerType, toSchemaObject } from "./type.js";
import { readEntries, readValue } from "./value.js";

/** Applies `@keyword(...)` annotations. An assertion that conflicts with an existing one is added under `allOf`. */
export function applyKeywords(baseSchema: Schema, keywords: readonly Keyword[], scope: Scope): SchemaObject {
  const schema = toSchemaObject(baseSchema);
  const rawKeywords = { ...schema.$bsig?.rawKeywords };
  addMetadata(schema, { rawKeywords });
  for (const keyword of keywords) {
    let value = keyword.args?.incomplete ? undefined : readKeywordValue(keyword, scope);
    if (value === undefined) continue;
    const shorthand = typeof value === "string" && !keyword.name.quoted ? keyword.name.text : undefined;
    if (shorthand === "discriminator") value = { propertyName: value };
    if (shorthand === "deprecated") [schema[DEPRECATION_REASON_KEYWORD], value] = [value, true];
    const isExample = keyword.name.text === "example" && !keyword.name.quoted;
    const name = isExample ? "examples" : escapeKeyword(keyword.name.text);
    if (name === "discriminator" && keyword.name.quoted) addMetadata(schema, { hasLiteralDiscriminator: true });
    const previous = getOwnProperty(schema, name);
    const merged = previous === undefined ? undefined : mergeKeywordValues(name, previous, isExample ? [value] : value);
    const conflicts = previous !== undefined && merged === undefined;
    const changedKeyword = conflicts ? "allOf" : name;
    if (!Object.hasOwn(rawKeywords, changedKeyword)) {
      const replacedValue = getOwnProperty(schema, changedKeyword);
      setOwnProperty(rawKeywords, changedKeyword, replacedValue === undefined ? {} : { replacedValue });
    }
    if (conflicts) addConstraint(schema, name, value);
    else setOwnProperty(schema, name, merged ?? (isExample ? [value] : value));
    if (conflicts && name !== "pattern") reportWarning(scope, keyword, createMessage("conflicting-keyword", name));
    scope.state.sites.keywords.push({ scope, keyword, value, schema });
  }
  return schema;
}

/** Combines two values of one keyword. Returns undefined if they are different assertions, which must both hold. */
function mergeKeywordValues(name: string, previous: unknown, value: unknown): unknown {
  if (Array.isArray(previous) && Array.isArray(value)) {
    if (name === "required") return [...new Set([...previous, ...value])];
    if (name === "allOf" || name === "examples") return [...previous, ...value];
  }
  if (!KEYWORDS.get(name)?.asserts) return value;
  return isJsonEqual(toStandardSchema({ [name]: previous }), toStandardSchema({ [name]: value })) ? value : undefined;
}

/** Sets `keyword`, or adds it under `allOf` if the schema already has it. */
export function addConstraint(schema: SchemaObject, keyword: string, value: unknown): void {
  if (schema[keyword] === undefined) schema[keyword] = value;
  else schema.allOf = [...(Array.isArray(schema.allOf) ? schema.allOf : []), { [keyword]: value }];
}

/** Reads a keyword's arguments as JSON or as types. Returns undefined after it reports an error. */
function readKeywordValue(keyword: Keyword, scope: Scope): unknown {
  const { name } = keyword;
  const args = keyword.args?.items ?? [];
  const [first] = args;
  if (first === undefined) {
    const { nearestName } = scope.state;
    return name.text === "title" && !name.quoted && nearestName !== undefined ? toTitleCase(nearestName) : true;
  }
  const takes = name.quoted ? undefined : KEYWORDS.get(name.text)?.takes;
  if (takes === "one or more types") return args.map((arg) => lowerSubschema(arg, scope));
  if ((takes === "a list" || takes === "a list of strings") && (args.length > 1 || first.kind !== "tuple")) {
    const items = args.map((arg) => readValue(arg, scope));
    return items.includes(undefined) ? undefined : items;
  }
  if (args.length > 1)
    return reportError(scope, args[1] as TypeNode, createMessage("keyword-value", name.text, "one argument"));
  if (takes === "a type") return lowerSubschema(first, scope);
  if (takes !== "an object of types") {
    const value = readValue(first, scope);
    // A JSON value can hold standard subschemas, as in `@"not"({ type: "null" })`.
    if (getSubschemaLayout(name.text) === undefined) return value;
    return (toModelSchema({ [name.text]: value }) as SchemaObject)[name.text];
  }
  if (first.kind !== "object") return reportError(scope, first, createMessage("keyword-value", name.text, takes));
  const types = readEntries(first, scope, (node, { doc }) => {
    const schema = lowerSubschema(node, scope);
    return doc === undefined ? schema : { ...toSchemaObject(schema), description: doc };
  });
  return isJsonObject(types) ? types : undefined;
}

/** Lowers a keyword's type argument, in which `true` and `false` are the boolean schemas. */
function lowerSubschema(node: TypeNode, scope: Scope): Schema {
  return node.kind === "literal" && typeof node.value === "boolean" ? node.value : lowerType(node, scope);
}
