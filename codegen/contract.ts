import { createLazy } from "../compiler/collections.js";
import { markReadOnlyParameters } from "../compiler/graph/access.js";
import { expandDiscriminator } from "../compiler/graph/discriminator.js";
import { findFileLocations } from "../compiler/graph/file-paths.js";
import { resolveInheritance } from "../compiler/graph/inheritance.js";
import { TypeGraph } from "../compiler/graph/type-graph.js";
import type { Capability, Group, Model } from "../compiler/model.js";
import { ExactNumber, setOwnProperty } from "../compiler/schema/json.js";
import { omitMalformedKeywords } from "../compiler/schema/keywords.js";
import { mapToStandardSchema } from "../compiler/schema/metadata.js";
import { BASE64_PATTERN } from "../compiler/schema/patterns.js";
import type { Schema } from "../compiler/schema/schema.js";
import { PARAMETER_KEYWORD } from "../runtime/contract.js";
import type { RoutedContract } from "../runtime/rest/route-table.js";
import { buildDiscovery, generateDiscoveryStatements } from "./discovery.js";
import { getDryRunHandlerNames } from "./group-names.js";
import { getBodyKind } from "./rest/media-types.js";
import { buildRouteTable } from "./rest/route-table.js";
import { repairSchemas } from "./sdk/repair/index.js";
import { compactIfLarge, formatDataLiteral } from "./text/literals.js";
import { formatGeneratedModule, formatTypeImport, RUNTIME_SPECIFIER } from "./text/module.js";

/** Annotations that the server never reads. */
const IGNORED_ANNOTATIONS = [
  "title",
  "description",
  "$comment",
  "examples",
  "deprecated",
  "externalDocs",
  "xml",
  "discriminator",
];

type SchemaConverter = (schema: Schema) => Schema;
/** Converts a schema to the data or the code that stands for it in a contract. */
type SchemaWriter = (schema: Schema) => unknown;

/** Generates contract.ts, which has the runtime's `Contract`, `Discovery` and `RestContract` as data. */
export function generateContractModule(model: Model): string {
  const served = toServedModel(model, false);
  const formatLiteral = (data: object): string => formatDataLiteral(data, "", Number.POSITIVE_INFINITY);
  const toRuntimeSchema = createSchemaConverter(served, false);
  const data = buildContractData(served, (schema) => compactIfLarge(toRuntimeSchema(schema)));
  return formatGeneratedModule(
    [formatTypeImport(["Contract", "Discovery", "RestContract"], RUNTIME_SPECIFIER)],
    [
      `export const contract: Contract = ${formatLiteral(data)};`,
      ...generateDiscoveryStatements(model),
      `export const rest: RestContract = ${formatLiteral(buildRouteTable(served, toRuntimeSchema))};`,
    ],
  );
}

/**
 * Builds the value that contract.ts would export. With `isGateway`, discriminator tags and base64 are not enforced,
 * and faulty schemas are repaired as for a client, since the upstream API decides what is valid.
 */
export function buildContract(model: Model, isGateway = false): RoutedContract {
  const served = toServedModel(model, isGateway);
  const toRuntimeSchema = createSchemaConverter(served, isGateway);
  const rest = buildRouteTable(served, toRuntimeSchema);
  const data = toRuntimeData({ ...buildContractData(served, toRuntimeSchema), rest }) as RoutedContract;
  return { ...data, discovery: buildDiscovery(model) };
}

/**
 * Copies contract data as JSON would. A property whose value is a function becomes a getter, which converts the result
 * on first use, so that a server starts without converting the schemas of calls that it may never get.
 */
function toRuntimeData(value: unknown): unknown {
  if (typeof value === "function") return toRuntimeData(value());
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof ExactNumber) return Number(value);
  if (Array.isArray(value)) return value.map(toRuntimeData);
  const copy: Record<string, unknown> = {};
  for (const [name, item] of Object.entries(value)) {
    if (typeof item === "function")
      Object.defineProperty(copy, name, { get: createLazy(() => toRuntimeData(item)), enumerable: true });
    else if (item !== undefined) setOwnProperty(copy, name, toRuntimeData(item));
  }
  return copy;
}

/** Returns the model whose schemas the server validates. A parent and subtypes that list each other would never end. */
function toServedModel(model: Model, isGateway: boolean): Model {
  const resolved = { ...model, types: resolveInheritance(model.types, "cyclic") };
  return isGateway ? repairSchemas(resolved, [], false) : resolved;
}

/** Builds the contract with functions in place of its large parts, so that they are computed lazily. */
function buildContractData(model: Model, toRuntimeSchema: SchemaWriter): object {
  const { server, groups, types, root } = model;
  const schemas = Array.from(types.values(), ({ name, schema }) => [name, () => toRuntimeSchema(schema)]);
  return {
    server: server?.publisher ?? server?.id ?? "local",
    groups: Object.fromEntries(groups.map((group) => [group.name, buildGroupContract(group, model, toRuntimeSchema)])),
    types: types.size === 0 ? undefined : Object.fromEntries(schemas),
    root: root === undefined ? undefined : toRuntimeSchema(root),
  };
}

function buildGroupContract(group: Group, model: Model, toRuntimeSchema: SchemaWriter): object {
  const dryRunNames = getDryRunHandlerNames(group);
  return Object.fromEntries(
    group.capabilities.map((capability) => [
      capability.name,
      () => buildCapabilityContract(capability, dryRunNames.get(capability), model, toRuntimeSchema),
    ]),
  );
}

function buildCapabilityContract(
  capability: Capability,
  dryRunHandler: string | undefined,
  model: Model,
  toRuntimeSchema: SchemaWriter,
): object {
  const toSchemaOrNull = (schema: Schema | undefined): (() => unknown) | null =>
    schema === undefined ? null : () => toRuntimeSchema(schema);
  const { name, effect, idempotent, async, scopes, stepUp, version, input, output, dryRun, errors } = capability;
  const graph = new TypeGraph(model);
  const payloads = Array.from(errors, ([status, { schema }]) => [status, toSchemaOrNull(schema)]);
  return {
    effect,
    idempotent,
    async,
    scopes,
    stepUp,
    public: capability.public,
    version,
    input: () => toRuntimeSchema(markReadOnlyParameters(capability, graph)),
    output: toSchemaOrNull(output) ?? undefined,
    stream: capability.isStream,
    download: getBodyKind(output, model) === "binary" || undefined,
    upload: capability.upload && {
      ...capability.upload,
      files: findFileLocations(graph.getNode(input)).files.map(({ path }) => path),
    },
    dryRun: dryRun && toSchemaOrNull(dryRun.schema),
    dryRunHandler: dryRunHandler === `${name}DryRun` ? undefined : dryRunHandler,
    errors: errors.size === 0 ? undefined : Object.fromEntries(payloads),
  };
}

/** The server applies every `default` in the contract, so the converter keeps only those declared with `= value`. */
function createSchemaConverter(model: Model, isGateway: boolean): SchemaConverter {
  const graph = new TypeGraph(model);
  return function toRuntimeSchema(schema: Schema): Schema {
    if (typeof schema === "boolean") return schema;
    const copy = mapToStandardSchema(
      isGateway || schema.discriminator === undefined
        ? omitMalformedKeywords(schema)
        : expandDiscriminator(graph.getNode(schema)),
      toRuntimeSchema,
    );
    for (const keyword of IGNORED_ANNOTATIONS) if (copy[keyword] !== undefined) copy[keyword] = undefined;
    if (copy.default !== undefined && !schema.$bsig?.fillsDefault) copy.default = undefined;
    if (copy.contentEncoding === "base64" && !isGateway) copy.pattern ??= BASE64_PATTERN;
    return schema.$bsig?.isParameter ? { ...copy, [PARAMETER_KEYWORD]: true } : copy;
  };
}
