import { getDefaultScope } from "../../compiler/check/api/capability.js";
import { isSemanticVersion } from "../../compiler/check/option-reader.js";
import { VALUE_OPTIONS } from "../../compiler/check/option-schemas.js";
import { inferEffectFromMethod } from "../../compiler/check/rest/defaults.js";
import { VOID_SCHEMA } from "../../compiler/emit/openapi/bowline-extension.js";
import { DEFAULT_ERROR_DESCRIPTION } from "../../compiler/emit/openapi/call-operation.js";
import { encodePathSegment } from "../../compiler/emit/routes.js";
import { findValueIssue } from "../../compiler/graph/validate.js";
import type { Capability } from "../../compiler/model.js";
import { formatPagination, type PropertyPath, parsePagination } from "../../compiler/pagination.js";
import { getNestedValue, isJsonEqual, isJsonObject, type Json, type JsonObject } from "../../compiler/schema/json.js";
import { NO_DEFINITIONS } from "../../compiler/schema/references.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { BOWLINE_MEDIA_TYPE, PROBLEM_MEDIA_TYPE } from "../../runtime/protocol/http.js";
import { EFFECTS } from "../../runtime/protocol/terms.js";
import { formatRoute, type ImportContext, type ImportedOperation } from "./operation.js";

const COPIED_OPTIONS = [
  "scopes",
  "cost",
  "latencyMs",
  "deprecated",
  "sunset",
  "examples",
  "mcp",
  "upload",
  "pagination",
] as const;

/** The modifiers and options of a capability: those in the operation's `x-bowline`, or else inferred from its method. */
export interface CapabilityTraits extends Pick<Capability, "effect" | "idempotent" | "async"> {
  /** The JSON-valued options that differ from their defaults. */
  readonly options: JsonObject;
  /** Whether the schema of the success response describes one item of a stream. */
  readonly isStream: boolean;
  /** An undefined `schema` is `void`. */
  readonly dryRun: { readonly schema: Schema | undefined } | undefined;
}

export function isValidOption(name: keyof typeof VALUE_OPTIONS, value: Json | undefined): value is Json {
  return value !== undefined && findValueIssue(value, VALUE_OPTIONS[name][0] as Schema, NO_DEFINITIONS) === undefined;
}

/**
 * Reads an operation's effect, modifiers and options from its `x-bowline` extension. The HTTP method gives the default
 * effect and idempotency.
 */
export function readTraits(
  operation: ImportedOperation,
  serverVersion: string,
  context: ImportContext,
): CapabilityTraits {
  const { method, fields, group, name } = operation;
  const extension = isJsonObject(fields["x-bowline"]) ? fields["x-bowline"] : {};
  const declaredEffect = EFFECTS.find((effect) => effect === extension.effect);
  const effect = declaredEffect ?? inferEffectFromMethod(method);
  const idempotent =
    typeof extension.idempotent === "boolean" ? extension.idempotent : method === "PUT" || method === "DELETE";
  const async = extension.async === "always" || extension.async === "may" ? extension.async : "never";

  const options: JsonObject = {};
  const { version, stepUp } = extension;
  if (typeof version === "string" && isSemanticVersion(version) && version !== serverVersion) options.version = version;
  if (fields.deprecated === true) options.deprecated = true;
  for (const option of COPIED_OPTIONS) {
    if (isValidOption(option, extension[option])) options[option] = extension[option];
    else if (extension[option] !== undefined)
      context.notes.push(`${formatRoute(operation)} has an invalid \`x-bowline.${option}\`, which was ignored.`);
  }
  const pagination = parsePagination(options.pagination);
  if (pagination === undefined) delete options.pagination;
  else options.pagination = formatPagination(pagination, (path) => fromWirePath(path, operation));
  if (options.scopes !== undefined && isJsonEqual(options.scopes, [getDefaultScope(group, name, effect)]))
    delete options.scopes;
  const isReviewed = declaredEffect !== undefined && extension.reviewed !== false;
  const hasStepUpByDefault = effect === "destructive" || effect === "external" || (!isReviewed && effect !== "read");
  if (stepUp === "required" && !hasStepUpByDefault) options.stepUp = true;
  if (stepUp === "none" && hasStepUpByDefault) options.stepUp = false;
  if (!isReviewed) options.reviewed = false;

  const dryRun =
    extension.dryRun === true ? { schema: upgradeOrVoid(extension.wouldDo, operation, context) } : undefined;
  const isStream = extension.stream === true && [...operation.successes.values()][0] !== undefined;
  return { effect, idempotent: idempotent || effect === "read", async, options, dryRun, isStream };
}

/** Converts a path that starts with a wire name, or with a property of the whole body, to a path into the input. */
export function fromWirePath(path: PropertyPath, { parameters }: ImportedOperation): PropertyPath {
  const parameter = parameters.find(({ wireName, location }) => wireName === path[0] && location !== "whole body");
  if (parameter !== undefined) return [parameter.name, ...path.slice(1)];
  const body = parameters.find(({ location }) => location === "whole body");
  return body === undefined ? path : [body.name, ...path];
}

function upgradeOrVoid(
  schema: Json | undefined,
  { pointer }: ImportedOperation,
  { types }: ImportContext,
): Schema | undefined {
  return isJsonEqual(schema, VOID_SCHEMA) ? undefined : types.upgrade(schema, pointer);
}

/**
 * Reads an operation that `bsig build` emitted for a capability without a route. Returns false for any other operation.
 */
export function readBowlineCall(operation: ImportedOperation, context: ImportContext): boolean {
  const { fields, method, path, pointer } = operation;
  const id = getNestedValue(fields, ["x-bowline", "id"]);
  if (method !== "POST" || typeof id !== "string" || path !== `/call/${encodePathSegment(id)}`) return false;
  const responseSchema = getNestedValue(fields, ["responses", "200", "content", BOWLINE_MEDIA_TYPE, "schema"]);
  const result = getNestedValue(getNestedValue(responseSchema, ["anyOf", "0"]) ?? responseSchema, [
    "properties",
    "result",
  ]);
  const input = context.types.upgrade(
    getNestedValue(fields, ["requestBody", "content", "application/json", "schema"]),
    pointer,
  );
  if (result === undefined || typeof input === "boolean" || !isJsonObject(input.properties ?? {})) return false;

  for (const [name, schema] of Object.entries(input.properties ?? {})) {
    const isRequired = Array.isArray(input.required) && input.required.includes(name);
    operation.parameters.push({ name, wireName: name, location: "body", schema, isRequired });
  }
  operation.additionalProperties = input.additionalProperties;
  // The result of a stream is the array of its items.
  const item = getNestedValue(fields, ["x-bowline", "stream"]) === true ? getNestedValue(result, ["items"]) : undefined;
  operation.successes.set("200", upgradeOrVoid(item ?? result, operation, context));
  for (const [status, response] of Object.entries(fields.responses as JsonObject)) {
    const data = getNestedValue(response, [
      "content",
      PROBLEM_MEDIA_TYPE,
      "schema",
      "allOf",
      "1",
      "properties",
      "data",
    ]);
    if (data === undefined) continue;
    operation.errors.set(status, upgradeOrVoid(data, operation, context));
    operation.settings.set(`responses ${status} description`, {
      value: getNestedValue(response, ["description"]) ?? DEFAULT_ERROR_DESCRIPTION,
      defaultValue: DEFAULT_ERROR_DESCRIPTION,
    });
  }
  return true;
}
