import { getValueOption, VALUE_OPTIONS } from "../../../compiler/check/option-schemas.js";
import {
  MEDIA_TYPE_ALIASES,
  PARAMETER_LIST_KEYS,
  PARAMETER_MAP_KEYS,
  REST_KEYS,
  STYLES_BY_LOCATION,
} from "../../../compiler/check/rest/settings-schema.js";
import { PAGINATION_PARAMETER_KEYS } from "../../../compiler/pagination.js";
import { getOwnProperty, isJsonObject, type Json, stringifyJson } from "../../../compiler/schema/json.js";
import { KEYWORDS } from "../../../compiler/schema/keywords.js";
import { type Definitions, resolveReference } from "../../../compiler/schema/references.js";
import type { Schema, SchemaObject } from "../../../compiler/schema/schema.js";
import { formatBareWord } from "../../../compiler/symbols/occurrences.js";
import { printMemberName, printStringLiteral } from "../../../grammar/print/tokens.js";
import * as T from "../../../grammar/scan/tokens.js";
import type { BlockDeclaration } from "../../../grammar/syntax.js";
import { describeRestKey } from "../builtin-docs.js";
import type { Completion, CompletionKind } from "../results.js";
import { stripLeadingKeywords } from "./frames.js";
import {
  type CompletionRequest,
  getEnclosingFrames,
  type ParsedType,
  parseStandaloneType,
  parseTypeTokens,
} from "./request.js";

const STYLES = [...new Set(Object.values(STYLES_BY_LOCATION).flat())];

/** Completes the keys of an object value. */
export function completeKeys(request: CompletionRequest): Completion[] {
  const { path, keys } = request.context;
  const [option, key = ""] = path;
  let names: [name: string, docs: string | undefined][];
  if (option === "rest" && path.length === 1) {
    const isServer = request.context.parent?.listKind === "server";
    const isCapability = request.context.parent?.listKind === "options";
    names = Object.keys(REST_KEYS)
      .filter((name) => (name === "schemes" ? isServer : isCapability || (name !== "route" && name !== "operationId")))
      .map((name) => [name, describeRestKey(name)]);
  } else if (
    (option === "rest" && path.length === 2 && PARAMETER_MAP_KEYS.includes(key)) ||
    path.join() === "examples,[],input"
  ) {
    names = [...getParametersInScope(request)];
  } else {
    names = getSchemasAtPath(request, path).flatMap(({ properties }) =>
      Object.entries(isJsonObject(properties) ? properties : {}).map(([name, schema]): (typeof names)[number] => [
        name,
        getDescription(schema),
      ]),
    );
  }
  const kind = option === "rest" && path.length === 1 ? "option" : "member";
  return [...new Map(names)]
    .filter(([name]) => !keys.has(name))
    .map(([name, docs]) => createKeyCompletion(request, name, kind, docs));
}

export function createKeyCompletion(
  { context }: CompletionRequest,
  name: string,
  kind: CompletionKind,
  docs: string | undefined,
): Completion {
  const colon = context.nextToken?.tokenType === T.Colon ? "" : ": ";
  const text = printMemberName({ text: name, quoted: false, start: 0, end: 0 }) + colon;
  return { label: name, kind, text, ...(docs !== undefined && { docs }) };
}

/** Completes the enum values, literals and parameter names that are valid at `path`. */
export function completeValues(request: CompletionRequest, path: readonly string[]): Completion[] {
  const [option, key = ""] = path;
  const createWordCompletion = (name: string, kind: CompletionKind = "value"): Completion => ({
    label: name,
    kind,
    text: formatBareWord(name),
  });
  if (
    option === "rest" &&
    PARAMETER_LIST_KEYS.includes(key) &&
    (path[2] === "[]" || (key === "body" && path.length === 2))
  ) {
    const existingNames = new Set(
      request.context.listKind === "values" ? request.context.previousItems.map(([first]) => first?.image) : [],
    );
    return [...getParametersInScope(request).keys()]
      .filter((name) => !existingNames.has(name))
      .map((name) => createWordCompletion(name, "member"));
  }
  if (option === "pagination" && path.length === 2 && PAGINATION_PARAMETER_KEYS.includes(key))
    return [...getParametersInScope(request).keys()].map((name) => createWordCompletion(name, "member"));
  if (option === "rest" && key === "style" && path.length === 3)
    return STYLES.map((name) => createWordCompletion(name));
  if (option === "rest" && ["consumes", "produces", "errorsAs"].includes(key))
    return [...MEDIA_TYPE_ALIASES.keys()].map((name) => createWordCompletion(name));

  const values = getSchemasAtPath(request, path).flatMap((schema): Json[] => {
    if (Array.isArray(schema.enum)) return schema.enum;
    if (schema.const !== undefined) return [schema.const];
    const types = [schema.type].flat();
    return [...(types.includes("boolean") ? [true, false] : []), ...(types.includes("null") ? [null] : [])];
  });
  const texts = values.map((value) =>
    typeof value !== "string"
      ? stringifyJson(value)
      : option === "rest"
        ? formatBareWord(value)
        : printStringLiteral(value),
  );
  return [...new Set(texts)].map((text) => ({ label: text, kind: "value", text }));
}

/** Returns the schemas that may apply to the value at `path`. */
function getSchemasAtPath(request: CompletionRequest, path: readonly string[]): SchemaObject[] {
  const [option = "", key = "", side] = path;
  let type: ParsedType | undefined;
  let fixedSchema: Schema | undefined;
  let steps = path.slice(1);
  if (option === "rest") [fixedSchema, steps] = [getOwnProperty(REST_KEYS, key)?.[0], path.slice(2)];
  else if (option === "examples" && (side === "input" || side === "output"))
    [type, steps] = [parseSignatureType(request, side), path.slice(3)];
  else if (["=", "@default", "@example"].includes(option)) type = parseTypeBeforeValue(request);
  else if (KEYWORDS.get(option.slice(1))?.takes === "true or false") fixedSchema = { type: "boolean" };
  else if (option === "scopes" && getEnclosingFrames(request).every(({ listKind }) => listKind !== "options"))
    [fixedSchema] = getValueOption(option, "a group");
  else fixedSchema = getOwnProperty<readonly [unknown, string]>(VALUE_OPTIONS, option)?.[0] as Schema | undefined;
  const root = type === undefined ? fixedSchema : request.resolver.lowerToSchema(type.file, type.node);
  const matches = request.resolver.runInScope(request.file, { start: 0, end: 0 }, (_, definitions) =>
    steps.reduce(
      (schemas, step) =>
        expandSubschemas(
          schemas.map((schema) =>
            step === "[]"
              ? schema.items
              : (getOwnProperty(schema.properties ?? {}, step) ?? schema.additionalProperties),
          ),
          definitions,
        ),
      expandSubschemas([root], definitions),
    ),
  );
  return matches ?? [];
}

/** Returns `schemas` plus those that they reach through `$ref`, `anyOf`, `oneOf` and `allOf`. */
function expandSubschemas(schemas: readonly unknown[], definitions: Definitions): SchemaObject[] {
  const matches = new Set(schemas.filter(isJsonObject) as SchemaObject[]);
  for (const { $ref, anyOf, oneOf, allOf } of matches) {
    const referred = typeof $ref === "string" ? resolveReference($ref, definitions) : undefined;
    for (const part of [referred, anyOf, oneOf, allOf].flat())
      if (isJsonObject(part)) matches.add(part as SchemaObject);
  }
  return [...matches];
}

/** Parses the type that precedes the enclosing `= value`, `@default(...)` or `@example(...)`. */
function parseTypeBeforeValue(request: CompletionRequest): ParsedType | undefined {
  const frames = getEnclosingFrames(request);
  const index = frames.findIndex(({ path }) => path.length === 0);
  const item = index === 0 ? request.context.item : (frames[index - 1]?.parentTokens ?? []);
  const isBoundary = ({ tokenType }: T.Token): boolean => tokenType === T.Colon || tokenType === T.Equals;
  return parseTypeTokens(request, item.slice(item.findIndex(isBoundary) + 1, -1));
}

function getDescription(schema: unknown): string | undefined {
  return isJsonObject(schema) && typeof schema.description === "string" ? schema.description : undefined;
}

/** Maps the parameters that the option at the cursor may reference to their doc comments. */
function getParametersInScope(request: CompletionRequest): Map<string, string | undefined> {
  const { resolver, file, offset } = request;
  const block = file.tree.statements.findLast(
    (statement): statement is BlockDeclaration => "body" in statement && statement.start < offset,
  );
  const isInBlock =
    block !== undefined &&
    getEnclosingFrames(request).some(({ listKind }) => listKind === "group" || listKind === "server");
  const inputType = parseSignatureType(request, "input");
  const lists =
    inputType === undefined
      ? isInBlock
        ? resolver.getParameterLists(file, block, block)
        : []
      : [
          resolver.getProperties(inputType.file, inputType.node),
          isInBlock ? resolver.getParameters(file, block, block) : undefined,
        ];
  return new Map(lists.flatMap((list) => [...(list ?? [])].map(([name, { node }]) => [name, node.doc] as const)));
}

/** Parses the parameters (as an object type) or the output type of the signature whose options contain the cursor. */
function parseSignatureType(request: CompletionRequest, side: "input" | "output"): ParsedType | undefined {
  const head = stripLeadingKeywords(
    getEnclosingFrames(request).find(({ listKind }) => listKind === "options")?.parentTokens ?? [],
  );
  const index = head.findIndex(({ tokenType }) => tokenType === T.OpenRound);
  const [opening, closing] = [head[index], head[index + 1]];
  if (opening === undefined || closing === undefined) return undefined;
  return side === "output"
    ? parseTypeTokens(request, head.slice(index + 3))
    : parseStandaloneType(`{${request.file.text.slice(opening.end, closing.start)}}`);
}
