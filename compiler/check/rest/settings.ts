import type { Name, ObjectNode, TypeNode } from "../../../grammar/syntax.js";
import { createMessage } from "../../diagnostics/catalogue.js";
import { createSuggestionFixes } from "../../diagnostics/fixes.js";
import { findValueIssue } from "../../graph/validate.js";
import type { TypeWithSyntax } from "../../model.js";
import type { ParameterLocation, RestServer, SecurityRequirement } from "../../rest-model.js";
import { isJsonObject, type Json, type JsonObject } from "../../schema/json.js";
import { NO_DEFINITIONS } from "../../schema/references.js";
import { lowerTypeOrVoid } from "../lower/type.js";
import { findValueNode, readEntries, readValue } from "../lower/value.js";
import type { OptionReader } from "../option-reader.js";
import { reportError } from "../report.js";
import type { Scope } from "../scope.js";
import { MEDIA_TYPE_ALIASES, METHODS, PARAMETER_MAP_KEYS, REST_KEYS, STYLES_BY_LOCATION } from "./settings-schema.js";

type ByName<Value> = Readonly<Record<string, Value>>;

const INVALID_ROUTE_REASON = "expected an uppercase HTTP method, a space and a path";

export interface ResponseSettings {
  readonly description?: string;
  readonly media?: string | string[] | null;
  readonly itemSchema?: boolean;
  readonly headers?: JsonObject | null;
  readonly example?: Json;
  readonly examples?: JsonObject | null;
}

/** The `rest` option, with those of the group and the server merged in. */
export interface RestSettings {
  readonly route?: string;
  readonly locations?: ByName<ParameterLocation | "whole body">;
  /** The request has a body even if no parameter is located in it. */
  readonly hasBody?: boolean;
  readonly names?: ByName<string>;
  readonly style?: ByName<string>;
  readonly explode?: ByName<boolean>;
  readonly reserved?: readonly string[];
  readonly nested?: "form" | "deepObject";
  readonly consumes?: string | string[];
  readonly encoding?: ByName<JsonObject>;
  readonly querystringEncoding?: ByName<JsonObject>;
  readonly itemSchema?: boolean;
  readonly example?: Json;
  readonly examples?: JsonObject | null;
  readonly produces?: string | string[];
  readonly errorsAs?: string | string[];
  /** The success statuses, each with its type if that is not the signature's output. */
  readonly status?: readonly (readonly [status: string, type?: TypeWithSyntax])[];
  readonly responses?: ByName<ResponseSettings>;
  readonly operationId?: string;
  readonly tags?: readonly string[];
  readonly security?: readonly SecurityRequirement[];
  readonly servers?: readonly RestServer[];
  readonly schemes?: ByName<JsonObject>;
}

/** One key of a declaration's own `rest` option. */
export interface DeclaredSetting {
  readonly name: Name;
  readonly node: TypeNode;
  /** Undefined if the value is invalid, which is already reported. */
  readonly value: unknown;
}

export type DeclaredSettings = ReadonlyMap<string, DeclaredSetting>;

/** The `rest` options that apply to a declaration. */
export interface InheritedRestSettings {
  /** The options of the server, the group and the declaration, merged. */
  readonly rest: RestSettings;
  /** The server's option alone. */
  readonly serverRest: RestSettings;
  /** The declaration's option alone. */
  readonly ownRest: DeclaredSettings | undefined;
}

/** Reads and validates a declaration's `rest` option. Returns undefined if it has none. */
export function readRestSettings(options: OptionReader): DeclaredSettings | undefined {
  const { scope } = options;
  const rest = options.getNode("rest");
  if (rest === undefined || rest.kind === "missing") return undefined;
  if (rest.kind !== "object")
    return reportError(scope, rest, createMessage("invalid-option", "rest", 'expected `{ route: "GET /path" }`'));
  const declared = new Map<string, DeclaredSetting>();
  readEntries(rest, scope, (node, { name }) =>
    declared.set(name.text, { name, node, value: readSetting(name, node, scope) }),
  );
  checkMethod(declared, scope);
  const schemes = options.owner === "a server" ? undefined : declared.get("schemes");
  if (schemes !== undefined)
    reportError(scope, schemes.name, createMessage("misplaced", "`schemes`", "in the server's `rest`"));
  return declared;
}

/** Reports and discards a route with an unknown method, which is more often a typo than a custom method. */
function checkMethod(declared: Map<string, DeclaredSetting>, scope: Scope): void {
  const route = declared.get("route");
  if (typeof route?.value !== "string") return;
  const method = route.value.slice(0, route.value.indexOf(" "));
  const isCustom = !METHODS.includes(method.toUpperCase());
  if (isCustom ? declared.get("customMethod")?.value === true : METHODS.includes(method)) return;
  const help = `Use one of ${METHODS.join(", ")}${isCustom ? ", or set `customMethod: true`" : ""}.`;
  reportError(scope, route.node, createMessage("invalid-option", "rest.route", INVALID_ROUTE_REASON), { help });
  declared.set("route", { ...route, value: undefined });
}

function readSetting(name: Name, node: TypeNode, scope: Scope): unknown {
  if (!Object.hasOwn(REST_KEYS, name.text)) {
    const fixes = createSuggestionFixes(
      name,
      scope.state.suggestName(name.text, () => Object.keys(REST_KEYS)),
    );
    const help = fixes.length > 0 ? undefined : `Its keys are ${Object.keys(REST_KEYS).join(", ")}.`;
    return reportError(scope, name, createMessage("unknown-option", name.text, "`rest`"), { fixes, help });
  }
  if (name.text === "status" && node.kind === "object") return readTypedStatuses(node, scope);
  const [schema, example] = REST_KEYS[name.text] as NonNullable<(typeof REST_KEYS)[string]>;
  const value = readValueWithIdentifiers(node, scope);
  const issue = value === undefined ? undefined : findValueIssue(value, schema, NO_DEFINITIONS);
  if (issue === undefined) return value;
  const reason = name.text === "route" ? INVALID_ROUTE_REASON : issue.reason;
  const help = `For example, \`${name.text}: ${example}\`.`;
  return reportError(
    scope,
    findValueNode(node, issue.path),
    createMessage("invalid-option", `rest.${name.text}`, reason),
    { help },
  );
}

/** Reads a JSON value in which an unquoted identifier is a string. */
function readValueWithIdentifiers(node: TypeNode, scope: Scope): Json | undefined {
  if (node.kind === "reference" && node.args === undefined) return node.name;
  if (node.kind === "object") return readEntries(node, scope, (entry) => readValueWithIdentifiers(entry, scope));
  if (node.kind !== "tuple") return readValue(node, scope);
  const items = node.elements.items.map((element) => readValueWithIdentifiers(element, scope));
  return items.includes(undefined) ? undefined : (items as Json[]);
}

/** Reads `status: { 200: A, 201: B }`, whose values are types. */
function readTypedStatuses(node: ObjectNode, scope: Scope): JsonObject | undefined {
  return readEntries<unknown>(node, scope, (type, { name }) =>
    /^[123](\d\d|XX)$/.test(name.text)
      ? lowerTypeOrVoid(type, scope)
      : reportError(
          scope,
          name,
          createMessage("invalid-option", "rest.status", 'expected a status from 100 to 399, or "2XX"'),
        ),
  ) as JsonObject | undefined;
}

/** Merges a declaration's settings over its parent's, key by key. `responses` merges by status and then by field. */
export function mergeRestSettings(
  parent: RestSettings,
  declared: ReadonlyMap<string, Pick<DeclaredSetting, "value">> | undefined,
): RestSettings {
  if (declared === undefined) return parent;
  const merged: Record<string, unknown> & { -readonly [Key in keyof RestSettings]: RestSettings[Key] } = { ...parent };
  for (const [key, { value }] of declared) {
    if (value === undefined) continue;
    if (Object.hasOwn(STYLES_BY_LOCATION, key)) {
      const location = typeof value === "string" ? "whole body" : (key as ParameterLocation);
      const names = value === false ? [] : [value as string | string[]].flat();
      merged.locations = { ...merged.locations, ...Object.fromEntries(names.map((name) => [name, location])) };
      if (key === "body") merged.hasBody = Array.isArray(value);
    } else if (PARAMETER_MAP_KEYS.includes(key)) merged[key] = { ...(merged[key] as object), ...(value as object) };
    else if (key === "responses")
      merged.responses = mergeResponses(parent.responses, value as ByName<string | ResponseSettings>);
    else merged[key] = expandShorthand(key, value as Json);
  }
  return merged;
}

export function mergeResponses(
  parent: RestSettings["responses"],
  overrides: ByName<string | ResponseSettings>,
): ByName<ResponseSettings> {
  const entries = Object.entries(overrides).map(([status, setting]) => [
    status,
    { ...parent?.[status], ...(typeof setting === "string" ? { description: setting } : setting) },
  ]);
  return { ...parent, ...Object.fromEntries(entries) };
}

/** Expands the short forms of `status`, `servers` and `security`. */
function expandShorthand(key: string, value: Json): unknown {
  if (key === "status")
    return isJsonObject(value) ? Object.entries(value) : [value].flat().map((status) => [`${status}`]);
  if (key === "servers") return [value].flat().map((server) => (typeof server === "string" ? { url: server } : server));
  if (key === "security")
    return (value as Json[]).map((requirement) =>
      typeof requirement === "string" ? { [requirement]: [] } : requirement,
    );
  return value;
}

export function expandMediaTypes(setting: string | readonly string[]): string[] {
  return [setting].flat().map((media) => MEDIA_TYPE_ALIASES.get(media) ?? media);
}
