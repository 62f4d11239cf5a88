import { getUnion } from "../../compiler/collections.js";
import type { Model } from "../../compiler/model.js";
import { getOwnProperty, isJsonEqual, isJsonObject, type Json, type JsonObject } from "../../compiler/schema/json.js";
import { toModelSchema } from "../../compiler/schema/metadata.js";
import { resolvePointer } from "../../compiler/schema/references.js";
import type { Schema } from "../../compiler/schema/schema.js";
import type { ChangeKind, ChangeLocation, ChangeOwner } from "../change.js";
import type { Comparison, Flows } from "../comparison.js";
import { compareValues } from "../format.js";

export interface PassthroughContext extends ChangeLocation {
  readonly owner: ChangeOwner;
  readonly flows: Flows;
  readonly comparison: Comparison;
  /** The kind for changes in unknown fields, which count as breaking. */
  readonly kind: ChangeKind;
  readonly path: string;
  /** The paths whose addition or removal has already been reported. */
  readonly reportedPaths?: ReadonlySet<string>;
}

const PROSE_FIELD = /^(summary|description)$/;
const ANNOTATION_FIELD =
  /^(x-.*|examples?|externalDocs|info|tags|links|deprecated|operationId|scopes|bearerFormat|\$self|oauth2MetadataUrl)$/;
const SCHEMA_FIELD = /^(schema|itemSchema)$/;
/** Callbacks can refer to each other in a cycle. */
const MAX_REFERENCE_DEPTH = 3;

/** Compares the parts of an OpenAPI document that the model stores as plain JSON. */
export function comparePassthroughFields(
  before: Json | undefined,
  after: Json | undefined,
  context: PassthroughContext,
  referenceDepth = 0,
): void {
  if (before === undefined && after === undefined) return;
  const { owner, comparison, kind } = context;
  const oldValue = referenceDepth < MAX_REFERENCE_DEPTH ? resolveComponent(before, comparison.before) : before;
  const newValue = referenceDepth < MAX_REFERENCE_DEPTH ? resolveComponent(after, comparison.after) : after;
  const [oldFields, newFields] = [toFieldMap(oldValue), toFieldMap(newValue)];
  if (oldFields === undefined || newFields === undefined) {
    comparison.addFindings(owner, compareValues(kind, "value", oldValue, newValue, true), context);
    return;
  }
  for (const key of getUnion(Object.keys(oldFields), Object.keys(newFields))) {
    const [oldField, newField] = [getOwnProperty(oldFields, key), getOwnProperty(newFields, key)];
    const path = `${context.path}.${key}`;
    // The version of OpenAPI describes the document, not the API.
    if (context.reportedPaths?.has(path) || path === "openapi.openapi") continue;
    if (SCHEMA_FIELD.test(key) && oldField !== undefined && newField !== undefined) {
      for (const side of inferSides(context)) {
        const location = { side: context.side ?? side, status: context.status, path };
        comparison.compareSchemas(
          owner,
          toModelSchema((oldField ?? true) as Schema),
          toModelSchema((newField ?? true) as Schema),
          context.flows[side],
          location,
        );
      }
    } else if (PROSE_FIELD.test(key))
      comparison.addFindings(owner, compareValues("description-changed", key, oldField, newField), context);
    else if (ANNOTATION_FIELD.test(key)) {
      // These fields can be most of a document, so the change omits their values.
      if (!isJsonEqual(omitVersion(key, oldField), omitVersion(key, newField)))
        comparison.addFindings(
          owner,
          [{ kind: "annotation-changed", breaking: false, message: `${key} changed` }],
          context,
        );
    } else if (SCHEMA_FIELD.test(key) || toFieldMap(oldField) === undefined || toFieldMap(newField) === undefined)
      comparison.addFindings(owner, compareValues(kind, key, oldField, newField, true), context);
    else
      comparePassthroughFields(
        oldField,
        newField,
        { ...context, path },
        referenceDepth + Number(oldValue !== before || newValue !== after),
      );
  }
}

/** Returns the fields of an object, or a list of parameters keyed by location and name. Otherwise returns undefined. */
function toFieldMap(value: Json | undefined): JsonObject | undefined {
  if (value === undefined || isJsonObject(value)) return value ?? {};
  if (!Array.isArray(value) || !value.every((item) => isJsonObject(item) && item.in !== undefined)) return undefined;
  return Object.fromEntries(
    (value as JsonObject[]).map(({ name, in: location, ...rest }) => [`${location} ${name}`, rest]),
  );
}

function resolveComponent(value: Json | undefined, { server }: Model): Json | undefined {
  if (!isJsonObject(value) || typeof value.$ref !== "string") return value;
  return resolvePointer(server?.rest.passthroughFields, value.$ref) ?? value;
}

function inferSides({ side, path }: PassthroughContext): readonly (keyof Flows)[] {
  if (side !== undefined || path.startsWith("openapi.responses")) return ["output"];
  if (/^openapi\.(requestBody|parameters)/.test(path)) return ["input"];
  // The API sends a callback's request.
  if (path.startsWith("openapi.callbacks")) return [path.includes(".responses.") ? "input" : "output"];
  return ["input", "output"];
}

/** `info.version` is reported separately. */
function omitVersion(key: string, value: Json | undefined): unknown {
  return key === "info" ? { ...(value as JsonObject), version: null } : value;
}
