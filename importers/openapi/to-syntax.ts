import { STREAM_TYPE_NAME } from "../../compiler/check/built-ins.js";
import { REST_KEYS } from "../../compiler/check/rest/settings-schema.js";
import { isJsonObject, type Json, type JsonObject } from "../../compiler/schema/json.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { assignFileStems } from "../../compiler/unique-names.js";
import type { Member, OptionNode, SignatureNode, Statement, TypeNode } from "../../grammar/syntax.js";
import * as ast from "../builders.js";
import {
  type ConversionContext,
  convertAdditionalProperties,
  createConversionContext,
  schemasToDeclarations,
  schemaToMember,
  schemaToType,
  toDocComment,
} from "../convert/index.js";
import type { Imported } from "../imported.js";
import { createEmptyOptions, type DeclaredOptions, Inheritance, sortByStatus } from "./inheritance.js";
import type { ImportedParameter } from "./operation.js";
import type { DescribedOperation, ImportedApi } from "./read-api.js";
import {
  buildRestOption,
  getOperationRestFields,
  getOutputAndStatus,
  getParameterSettings,
  type OutputAndStatus,
} from "./rest-option.js";

const UNQUOTED_STRING = /^(?!(true|false|null|untyped)$)[A-Za-z_]\w*$/;
/** The `rest` settings whose strings are prose or data, and so are always quoted. */
const TEXT_SETTINGS: ReadonlySet<string> = new Set([
  "route",
  "example",
  "examples",
  "responses",
  "operationId",
  "tags",
  "servers",
  "description",
]);

/** Converts an API to syntax trees: a file each for every group, the types, the webhooks and the server. */
export function toSyntax(api: ImportedApi): Imported {
  const { server, operations, groups, types, passthroughFields, notes } = api;
  const context = createConversionContext({ types, root: undefined });
  const findCommonOptions = (
    outer: Inheritance,
    members: readonly DescribedOperation[],
    excludedKeys?: string[],
  ): DeclaredOptions => (api.isLossless ? outer.findCommonOptions(members, excludedKeys) : createEmptyOptions());

  const capabilities = operations.filter(({ isWebhook }) => !isWebhook);
  const serverOptions = findCommonOptions(new Inheritance(), capabilities, ["security", "tags"]);
  const serverBody = [
    ...Object.entries(server.options).map(([name, value]) => ast.createValueOption(name, value)),
    ...createBlockOptions(serverOptions, api.restFields, context),
    ...(passthroughFields ? [ast.createValueOption("openapi", passthroughFields)] : []),
  ];
  const webhooks = operations.filter(({ isWebhook }) => isWebhook);
  const sharedFiles = new Map<string, Statement[]>([
    ["types", schemasToDeclarations(types, context)],
    ["webhooks", webhooks.map((webhook) => createSignature(webhook, new Inheritance(), context))],
    // Last, since its `openapi` option can hold hundreds of lines of examples.
    ["server", [ast.createBlockNode("server", server.id, server.doc, serverBody)]],
  ]);
  const stems = assignFileStems(groups.keys(), sharedFiles.keys());
  const groupFiles = new Map<string, Statement[]>();
  const serverInheritance = new Inheritance([serverOptions]);
  for (const [name, group] of groups) {
    const groupOptions = findCommonOptions(serverInheritance, group.operations);
    const inheritance = serverInheritance.extend(groupOptions);
    const signatures = group.operations.map((operation) => createSignature(operation, inheritance, context));
    const body = [...createBlockOptions(groupOptions, {}, context), ...signatures];
    groupFiles.set(stems.get(name) as string, [ast.createBlockNode("group", name, group.doc, body)]);
  }
  const files = [...groupFiles, ...sharedFiles].filter(([, statements]) => statements.length > 0);
  return { files: files.map(([stem, statements]) => ast.createImportedFile(stem, statements)), notes };
}

/** Creates the `params`, `rest` and `errors` options of a server or a group. */
function createBlockOptions(
  declared: DeclaredOptions,
  restFields: JsonObject,
  context: ConversionContext,
): OptionNode[] {
  const members = createParameters(declared.parameters, context);
  const fields = { ...restFields, ...getParameterSettings(declared.parameters, undefined) };
  return [
    ...(members.length > 0 ? [ast.createOptionNode("params", ast.createObjectNode(members))] : []),
    ...createRestAndErrors(declared, fields, undefined, context),
  ];
}

function createSignature(
  operation: DescribedOperation,
  inheritance: Inheritance,
  context: ConversionContext,
): SignatureNode {
  const { name, doc, traits, fields, isCall, additionalProperties, openapiOption } = operation;
  const declared = inheritance.getOperationOptions(operation);
  const parameters = createParameters(declared.parameters, context);
  if (additionalProperties !== false) parameters.push(convertAdditionalProperties(additionalProperties, context));
  const { output, status } = getOutputAndStatus(operation);
  const restFields = isCall ? undefined : getOperationRestFields(operation, declared.parameters);
  const options = createRestAndErrors(declared, restFields, createStatusNode(status, context), context);
  if (traits?.dryRun) options.push(ast.createOptionNode("dryRun", createTypeOrVoid(traits.dryRun.schema, context)));
  const values = traits?.options ?? (fields.deprecated === true ? { deprecated: true } : {});
  for (const [key, value] of Object.entries(values))
    options.push(
      ast.createOptionNode(key, key === "pagination" ? createSettingNode(value, key) : ast.createValueNode(value)),
    );
  if (openapiOption !== undefined) options.push(ast.createValueOption("openapi", openapiOption));
  const outputNode = createTypeOrVoid(output, context);
  const modifiers = traits === undefined ? ["webhook"] : ast.toModifiers(traits);
  return ast.createSignatureNode({
    doc,
    modifiers,
    name,
    parameters,
    output: traits?.isStream ? ast.createBuiltInNode(STREAM_TYPE_NAME, [outputNode]) : outputNode,
    options,
  });
}

function createParameters(parameters: readonly ImportedParameter[], context: ConversionContext): Member[] {
  return parameters.map(({ name, schema, isRequired }) => schemaToMember(name, schema, isRequired, context));
}

function createTypeOrVoid(schema: Schema | undefined, context: ConversionContext): TypeNode {
  return schema === undefined ? ast.createBuiltInNode("void") : schemaToType(schema, context);
}

function createStatusNode(status: OutputAndStatus["status"], context: ConversionContext): TypeNode | undefined {
  if (!(status instanceof Map)) return status === undefined ? undefined : ast.createValueNode(status);
  return ast.createObjectNode(
    [...status].map(([code, schema]) => ast.createPropertyNode(code, createTypeOrVoid(schema, context))),
  );
}

/** Creates the `rest` and `errors` options that are not empty. There is no `rest` if `restFields` is undefined. */
function createRestAndErrors(
  declared: DeclaredOptions,
  restFields: JsonObject | undefined,
  status: TypeNode | undefined,
  context: ConversionContext,
): OptionNode[] {
  const settings = new Map(declared.settings);
  const errors = sortByStatus(declared.errors).map(([code, schema]) => {
    // The description of an error response becomes the error's doc comment instead of a setting.
    const key = `responses ${code} description`;
    const doc = schema === false || !settings.has(key) ? undefined : toDocComment(`${settings.get(key)}`);
    if (doc !== undefined) settings.delete(key);
    return ast.createPropertyNode(code, createTypeOrVoid(schema, context), doc);
  });
  const rest = restFields === undefined ? [] : createRestMembers(buildRestOption(restFields, settings), status);
  return Object.entries({ rest, errors })
    .filter(([, members]) => members.length > 0)
    .map(([name, members]) => ast.createOptionNode(name, ast.createObjectNode(members)));
}

/** Creates the members of a `rest` option, in the order of `REST_KEYS`. */
function createRestMembers(rest: JsonObject, status: TypeNode | undefined): Member[] {
  return Object.keys(REST_KEYS).flatMap((key) => {
    const value = rest[key];
    const type = key === "status" ? status : value === undefined ? undefined : createSettingNode(value, key);
    return type === undefined ? [] : [ast.createPropertyNode(key, type)];
  });
}

/** Like `createValueNode`, but prints identifiers without quotes, as the `rest` option allows. */
function createSettingNode(value: Json, key: string): TypeNode {
  if (TEXT_SETTINGS.has(key)) return ast.createValueNode(value);
  if (typeof value === "string" && UNQUOTED_STRING.test(value)) return ast.createBuiltInNode(value);
  if (Array.isArray(value)) return ast.createTupleNode(value.map((item) => createSettingNode(item, key)));
  if (!isJsonObject(value)) return ast.createValueNode(value);
  return ast.createObjectNode(
    Object.entries(value).map(([name, property]) => ast.createPropertyNode(name, createSettingNode(property, name))),
  );
}
