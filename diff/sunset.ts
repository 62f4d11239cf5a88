import type { Capability } from "../compiler/model.js";
import { getOwnProperty, isJsonObject } from "../compiler/schema/json.js";
import type { SchemaObject } from "../compiler/schema/schema.js";
import type { NormalType } from "./normal-form/type.js";

/** The OpenAPI extension with the date from which a deprecated operation, parameter or property may be removed. */
const SUNSET_KEYWORD = "x-sunset";

/** Returns the `sunset` option of a capability, or the `x-sunset` of a deprecated OpenAPI operation. */
export function getCapabilitySunset({ sunset, deprecated, rest }: Capability): string | undefined {
  return sunset ?? (deprecated ? parseDate(rest?.passthroughFields?.[SUNSET_KEYWORD]) : undefined);
}

/** Returns the `x-sunset` of a deprecated property. */
export function getPropertySunset({ annotations }: NormalType): string | undefined {
  if (!annotations.some(({ keyword }) => keyword === "deprecated")) return undefined;
  return parseDate(annotations.find(({ keyword }) => keyword === SUNSET_KEYWORD)?.value);
}

/** Copies the `x-sunset` of each OpenAPI Parameter Object to the schema of that parameter. */
export function attachParameterSunsets(capability: Capability): Capability {
  const { input, rest } = capability;
  const fields = rest?.passthroughFields?.parameters;
  if (rest === undefined || !Array.isArray(fields)) return capability;
  const properties = { ...input.properties };
  for (const { name, wireName, location } of rest.parameters) {
    const field = fields.filter(isJsonObject).find((item) => item.name === wireName && item.in === location);
    const sunset = field?.[SUNSET_KEYWORD];
    const schema = getOwnProperty(properties, name);
    if (sunset !== undefined && typeof schema === "object")
      properties[name] = { ...schema, [SUNSET_KEYWORD]: sunset } as SchemaObject;
  }
  return { ...capability, input: { ...input, properties } };
}

/** Returns the `YYYY-MM-DD` part of a date or a timestamp, and undefined for any other value. */
export function parseDate(value: unknown): string | undefined {
  const date = typeof value === "string" ? /^\d{4}-\d\d-\d\d(?=$|[T ])/.exec(value)?.[0] : undefined;
  return date !== undefined && new Date(date).toJSON()?.startsWith(date) ? date : undefined;
}
