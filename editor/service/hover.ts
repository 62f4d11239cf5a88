import { TYPE_OPERATORS } from "../../compiler/check/built-ins.js";
import type { Capability, Model } from "../../compiler/model.js";
import { getOwnProperty, isJsonObject, setOwnProperty, stringifyJson } from "../../compiler/schema/json.js";
import { toStandardSchema } from "../../compiler/schema/metadata.js";
import type { Schema } from "../../compiler/schema/schema.js";
import type { ParsedFile } from "../../compiler/source.js";
import { findOccurrenceAt, type Occurrence } from "../../compiler/symbols/occurrences.js";
import { printDeclaration, printSignature, printType } from "../../grammar/print/index.js";
import { printDeclaredName } from "../../grammar/print/tokens.js";
import type { PropertyMember, SignatureNode, TypeNode } from "../../grammar/syntax.js";
import { describeBuiltInType, describeKeyword, describeOption, describeRestKey, WORD_DOCS } from "./builtin-docs.js";
import type { SymbolResolver } from "./resolver.js";
import type { Hover, HoverPart } from "./results.js";

const MAX_CODE_LENGTH = 600;
const MAX_SCHEMA_VALUES = 120;

type HoverParts = (HoverPart | undefined)[];

export function getHover(
  resolver: SymbolResolver,
  getModel: () => Model,
  file: ParsedFile,
  offset: number,
): Hover | undefined {
  const occurrence = findOccurrenceAt(file, offset);
  if (occurrence === undefined) return undefined;
  const parts = getHoverParts(resolver, getModel, file, occurrence).filter((part) => part !== undefined);
  return parts.length === 0 ? undefined : { start: occurrence.start, end: occurrence.end, parts };
}

function getHoverParts(
  resolver: SymbolResolver,
  getModel: () => Model,
  file: ParsedFile,
  occurrence: Occurrence,
): HoverParts {
  const { role, name, owner } = occurrence;
  if (role === "type") return getTypeHoverParts(resolver, getModel, file, occurrence);
  if (role === "modifier") return [createTextPart(getOwnProperty(WORD_DOCS, name))];
  if (role === "keyword") return [createTextPart(describeKeyword(name))];
  if (role === "option") return [createTextPart(describeOption(name))];
  if (role === "restKey") return [createTextPart(describeRestKey(name))];
  if (role === "server" || role === "group")
    return [createCodePart(`${role} ${printDeclaredName(name)}`), createTextPart(owner.doc)];
  if (role === "capability" && owner.kind === "signature") return getSignatureHoverParts(owner, getModel());
  if (role === "typeParameter" && owner.kind === "type")
    return [createTextPart(`A type parameter of \`${owner.name.text}\`.`)];
  const [target] = resolver.resolveOccurrence(file, occurrence);
  const member = target && findOccurrenceAt(target.file, target.name.start)?.node;
  return target !== undefined && member?.kind === "property"
    ? getPropertyHoverParts(resolver, target.file, member)
    : [];
}

function getTypeHoverParts(
  resolver: SymbolResolver,
  getModel: () => Model,
  file: ParsedFile,
  occurrence: Occurrence,
): HoverParts {
  const { name, node } = occurrence;
  const reference = node?.kind === "reference" ? node : undefined;
  if (resolver.isBuiltIn(file, occurrence)) {
    const isCompleteType = reference !== undefined && (reference.args !== undefined || !TYPE_OPERATORS.has(name));
    return [
      createTextPart(describeBuiltInType(name)),
      createSchemaPart(isCompleteType ? tryLowerType(resolver, file, reference) : undefined),
    ];
  }
  const [type] = resolver.findTypes(file, occurrence);
  if (type === undefined) return [];
  const declaration = type.syntax;
  const schema = declaration.parameters
    ? reference && tryLowerType(resolver, file, reference)
    : [...getModel().types.values()].find(
        ({ syntax, location }) => syntax?.start === declaration.start && location.path === type.file.path,
      )?.schema;
  return [createCodePart(printDeclaration(declaration)), createTextPart(declaration.doc), createSchemaPart(schema)];
}

function getPropertyHoverParts(resolver: SymbolResolver, file: ParsedFile, member: PropertyMember): HoverParts {
  const span = { start: member.start, end: member.end };
  const members = { items: [member], multiline: false, incomplete: false, ...span };
  const objectType: TypeNode = { kind: "object", untyped: false, members, ...span };
  const schema = tryLowerType(resolver, file, objectType);
  const propertySchema = typeof schema === "object" ? getOwnProperty(schema.properties, member.name.text) : undefined;
  return [
    createCodePart(printType(objectType).slice(1, -1).trim()),
    createTextPart(member.doc),
    createSchemaPart(propertySchema),
  ];
}

function getSignatureHoverParts(node: SignatureNode, { groups }: Model): HoverParts {
  const capability = groups.flatMap((group) => group.capabilities).find(({ syntax }) => syntax.name === node.name);
  const head = [...node.modifiers.map(({ text }) => text), printSignature(capability?.syntax ?? node)].join(" ");
  const description = node.doc ?? capability?.summary;
  return [
    createCodePart(head),
    createTextPart(description),
    createTextPart(capability && formatCapabilityDetails(capability)),
    createSchemaPart(capability?.input),
  ];
}

function formatCapabilityDetails({
  id,
  effect,
  idempotent,
  scopes,
  stepUp,
  version,
  rest,
  deprecated,
  reviewed,
  public: isPublic,
}: Capability): string {
  return [
    `Id: \`${id}\`, version ${version}${deprecated ? ", deprecated" : ""}`,
    `Effect: \`${effect}\`${idempotent ? ", idempotent" : ""}${reviewed ? "" : ", not reviewed"}`,
    `Scopes: ${scopes.map((scope) => `\`${scope}\``).join(", ") || "none"}`,
    `Step-up: ${stepUp ? "the user approves each call" : "not needed"}`,
    ...(isPublic ? ["Public: REST needs no credentials"] : []),
    ...(rest === undefined ? [] : [`REST: \`${rest.method} ${rest.path}\``]),
  ]
    .map((line) => `- ${line}`)
    .join("\n");
}

/** Returns the schema of `node`, or undefined if it contains an error or a type parameter. */
function tryLowerType(resolver: SymbolResolver, file: ParsedFile, node: TypeNode): Schema | undefined {
  const { diagnostics } = resolver.program;
  const previousCount = diagnostics.length;
  const schema = resolver.lowerToSchema(file, node);
  return diagnostics.slice(previousCount).some(({ severity }) => severity === "error") ? undefined : schema;
}

function createTextPart(text: string | undefined): HoverPart | undefined {
  return text ? { text } : undefined;
}

function createCodePart(text: string): HoverPart {
  return {
    language: "bsig",
    text: text.length > MAX_CODE_LENGTH ? `${text.slice(0, MAX_CODE_LENGTH).toWellFormed()} ...` : text,
  };
}

/** Truncates the schema to `MAX_SCHEMA_VALUES` values, as it can be far larger than its source. */
function createSchemaPart(schema: Schema | undefined): HoverPart | undefined {
  let remainingValues = MAX_SCHEMA_VALUES;
  function truncateValue(value: unknown): unknown {
    if (!Array.isArray(value) && !isJsonObject(value)) return value;
    const truncated: Record<string, unknown> = {};
    for (const [key, item] of Object.entries(value)) {
      const isOverLimit = remainingValues-- <= 0;
      setOwnProperty(truncated, isOverLimit ? "..." : key, isOverLimit ? "..." : truncateValue(item));
      if (isOverLimit) break;
    }
    return Array.isArray(value) ? Object.values(truncated) : truncated;
  }
  return schema === undefined
    ? undefined
    : { language: "json", text: stringifyJson(truncateValue(toStandardSchema(schema)), 2) };
}
