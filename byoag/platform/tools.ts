import type { SchemaObject } from "../../compiler/schema/schema.js";
import type { CapabilityContract, HttpContract, Schema } from "../../runtime/contract.js";
import { computeDigest, toCanonicalJson } from "../../runtime/protocol/digest.js";
import type { Descriptor, GroupDocument } from "../../runtime/protocol/discovery.js";
import { MAX_TOOL_NAME_LENGTH } from "../../runtime/protocol/mcp-annotations.js";
import type { Effect } from "../../runtime/protocol/terms.js";
import { getOwnProperty, isObject, unescapePointerSegment } from "../../runtime/validation/json.js";
import { type Capability, type Labels, type Operation, type Permission, validateMessage } from "../wire/index.js";
import type { ByoagOptions, CapabilityOverride } from "./options.js";
import { truncateText, validateSetting } from "./settings.js";

const OPERATION_BY_EFFECT: Record<Effect, Operation> = {
  read: "read",
  write: "modify",
  destructive: "delete",
  external: "execute",
};
const DEFAULT_LABELS: Labels = {
  dataClasses: ["platform-confidential"],
  dataHandling: { modelVisible: true, crossEngagementTransmission: false },
};

/** A capability with its BYOAg metadata. */
export interface PlatformTool {
  readonly mcpName: string;
  readonly id: string;
  readonly group: string;
  readonly name: string;
  readonly contract: CapabilityContract;
  readonly descriptor: Descriptor;
  readonly capability: Capability;
  readonly permission: Permission & Labels;
  /**
   * The permission's id and a digest of what it allows, so that consent does not carry over to a release that allows
   * more.
   */
  readonly terms: string;
}

/** Derives a tool from each capability. Throws if an override is invalid or two names collide. */
export function createPlatformTools(
  source: HttpContract,
  overrides: ByoagOptions["capabilities"] = {},
): PlatformTool[] {
  const documents = source.discovery.groups.map(({ document }): GroupDocument => JSON.parse(document));
  const descriptors = new Map(
    documents.flatMap(({ capabilities }) => capabilities.map((descriptor) => [descriptor.id, descriptor])),
  );
  const unknownKey = Object.keys(overrides).find((key) => !descriptors.has(key) && !Object.hasOwn(source.groups, key));
  if (unknownKey !== undefined)
    throw new Error(`\`capabilities\` names ${unknownKey}, which is no group or capability.`);

  const tools = Object.entries(source.groups).flatMap(([group, capabilities]) =>
    Object.entries(capabilities).map(([name, contract]) => {
      const id = `${group}.${name}`;
      const override = { ...getOwnProperty(overrides, group), ...getOwnProperty(overrides, id) };
      const descriptor = descriptors.get(id.toWellFormed()) as Descriptor;
      return validateSetting(id, () => createTool({ id, group, name, contract, descriptor }, override));
    }),
  );
  const capabilityIdsByName = new Map<string, string>();
  for (const { id, mcpName, capability } of tools) {
    for (const name of [mcpName, capability.id]) {
      const otherId = capabilityIdsByName.get(name) ?? id;
      if (otherId !== id)
        throw new Error(`${otherId} and ${id} are both ${name} in BYOAg. Give one an id in \`capabilities\`.`);
      capabilityIdsByName.set(name, id);
    }
  }
  return tools;
}

/** Derives the BYOAg metadata of a capability from its contract. A field that `override` sets takes precedence. */
function createTool(
  source: Pick<PlatformTool, "id" | "group" | "name" | "contract" | "descriptor">,
  override: CapabilityOverride,
): PlatformTool {
  const { group, name, descriptor } = source;
  const { effect, async, idempotent, version } = source.contract;
  if (![undefined, "each-use"].includes(override.confirmation))
    throw new Error('`confirmation` can only be "each-use".');
  const stepUp = source.contract.stepUp || override.confirmation === "each-use";
  const isCreation = effect === "write" && /^(?:add|create|insert|new)(?:-|$)/.test(toIdSegment(name));
  const {
    id = `${toIdSegment(group)}.${toIdSegment(name)}`,
    operation = isCreation ? "create" : OPERATION_BY_EFFECT[effect],
    resource = toIdSegment(group),
    effects = [
      ...(effect === "external" ? ["external-side-effect"] : []),
      ...(effect === "external" || effect === "destructive" ? ["irreversible-or-hard-to-reverse"] : []),
    ],
    dataClasses = DEFAULT_LABELS.dataClasses,
  } = override;
  if (String(id).startsWith("byoag.")) throw new Error("Names that begin with byoag. are reserved; give it an `id`.");
  const dataHandling = { ...DEFAULT_LABELS.dataHandling, ...override.dataHandling };
  const sharedFields = { id, operation, resource, effects, dataClasses, confirmation: stepUp ? "each-use" : "none" };
  const summary = truncateText(descriptor.summary || source.id, 280);
  const permission = validateMessage("Permission", {
    ...sharedFields,
    required: false,
    purpose: summary,
    dataHandling,
  });
  const capability = validateMessage("Capability", {
    ...sharedFields,
    version,
    reversible: effect === "read" || effect === "write",
    permission: id,
    summary,
    idempotencyRequired: stepUp || async !== "never" || (effect !== "read" && !idempotent),
  });
  return {
    ...source,
    mcpName: toMcpToolName(override.id ?? source.id, id),
    contract: { ...source.contract, stepUp },
    capability,
    permission: permission as Permission & Labels,
    terms: `${id}@${computeShortDigest(toCanonicalJson([source.id, effect, sharedFields, dataHandling]))}`,
  };
}

/**
 * Converts `sendReminder` to `send-reminder`. A digest is appended if the name has non-Latin letters, or no letters or
 * digits.
 */
function toIdSegment(name: string): string {
  const spaced = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/([a-z\d])([A-Z])/g, "$1 $2");
  const words = spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const hasNonLatinLetters = /(?![A-Za-z])\p{L}/u.test(spaced);
  return (words.length === 0 || hasNonLatinLetters ? [...words, computeShortDigest(name)] : words).join("-");
}

function toMcpToolName(preferredName: string, id: string): string {
  const name = (/^[\w.-]+$/.test(preferredName) ? preferredName : id).replaceAll(".", "_");
  return name.length <= MAX_TOOL_NAME_LENGTH
    ? name
    : `${name.slice(0, MAX_TOOL_NAME_LENGTH - 13)}_${computeShortDigest(name)}`;
}

function computeShortDigest(text: string): string {
  return computeDigest(text).slice(-12);
}

/** Returns a tool's input schema without `readOnly` properties, with the types that it references in `$defs`. */
export function createInputSchema({ contract, descriptor }: PlatformTool, { types }: HttpContract): SchemaObject {
  const referencedTypes = new Set<string>();
  const copyWithoutReadOnly = (schema: Schema): Record<string, object> =>
    JSON.parse(JSON.stringify(schema), (_key, value) => {
      if (!isObject(value)) return value;
      const [, name] = /^#\/\$defs\/([^/]*)/.exec(typeof value.$ref === "string" ? value.$ref : "") ?? [];
      if (name !== undefined) referencedTypes.add(unescapePointerSegment(decodeURIComponent(name)));
      const { properties, required } = value;
      if (properties === undefined || !isObject(properties)) return value;
      const isWritable = (property: string): boolean => Object(getOwnProperty(properties, property)).readOnly !== true;
      return {
        ...value,
        properties: Object.fromEntries(Object.entries(properties).filter(([property]) => isWritable(property))),
        ...(Array.isArray(required) && { required: (required as string[]).filter(isWritable) }),
      };
    });
  const root = copyWithoutReadOnly(contract.input);
  for (const [name, description] of Object.entries(descriptor.params ?? {})) {
    const parameter = getOwnProperty(root.properties as Record<string, unknown> | undefined, name);
    if (typeof parameter === "object") Object.assign(parameter as object, { description });
  }
  const definitions: [string, SchemaObject][] = [];
  for (const name of referencedTypes) {
    const type = getOwnProperty(types, name);
    if (type !== undefined) definitions.push([name, copyWithoutReadOnly(type)]);
  }
  return { ...root, type: "object", ...(definitions.length > 0 && { $defs: Object.fromEntries(definitions) }) };
}
