import { getMcpAnnotations, MAX_TOOL_NAME_LENGTH } from "../../runtime/protocol/mcp-annotations.js";
import { getOrInsert } from "../collections.js";
import { hasAccessKeyword, markReadOnlyParameters } from "../graph/access.js";
import { getConjuncts } from "../graph/intersection.js";
import type { AccessKeyword } from "../graph/node.js";
import { TypeGraph } from "../graph/type-graph.js";
import { type Capability, getAllCapabilities, type Model } from "../model.js";
import { NamePool } from "../naming.js";
import { isJsonObject, setOwnProperty } from "../schema/json.js";
import { omitMalformedKeywords } from "../schema/keywords.js";
import { countKeywords, mapToStandardSchema, toModelSchema } from "../schema/metadata.js";
import { createTypeReference, getReferencedName, parsePointer, resolveReference } from "../schema/references.js";
import type { Schema, SchemaObject } from "../schema/schema.js";
import { assignUniqueNames } from "../unique-names.js";
import { expandBooleanSchemas, McpInput, shortenName } from "./mcp-input.js";

/** An entry of MCP's `tools/list`. */
export interface McpTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: SchemaObject;
  readonly outputSchema?: SchemaObject;
  readonly [field: string]: unknown;
}

const INVALID_NAME_CHARACTER = /[^A-Za-z0-9_-]/g;
const MAX_EAGER_CAPABILITIES = 30;

/** Returns the MCP binding's default: a tool for each capability (`eager`), or the catalog's four tools (`search`). */
export function selectToolForm(model: Model): "eager" | "search" {
  return getAllCapabilities(model).length <= MAX_EAGER_CAPABILITIES ? "eager" : "search";
}

/**
 * Converts a model's capabilities to MCP tools. Each is built on demand, because it repeats every type that it uses.
 */
export class McpToolBuilder {
  /** By tool name, in source order. */
  readonly capabilities: ReadonlyMap<string, Capability>;
  private readonly names = new Map<Capability, string>();
  private readonly calledInputs = new Map<Capability, McpInput>();
  private readonly graph: TypeGraph;
  private readonly inputs: SelfContainedSchemaBuilder;
  private readonly outputs: SelfContainedSchemaBuilder;

  constructor(model: Model) {
    this.graph = new TypeGraph(model);
    const capabilities = getAllCapabilities(model);
    const preferredNames = new Map(capabilities.map((capability) => [capability.id, getPreferredToolName(capability)]));
    const uniqueNames = assignUniqueNames(preferredNames.keys(), (id) => preferredNames.get(id) as string);
    for (const capability of capabilities)
      this.names.set(capability, shortenName(uniqueNames.get(capability.id) as string, MAX_TOOL_NAME_LENGTH));
    this.capabilities = new Map(Array.from(this.names, ([capability, name]) => [name, capability]));
    this.inputs = new SelfContainedSchemaBuilder(model, this.graph, "readOnly");
    this.outputs = new SelfContainedSchemaBuilder(model, this.graph, "writeOnly");
  }

  buildTool(capability: Capability): McpTool {
    const { output, mcp } = capability;
    const tool = this.buildToolWithoutOutput(capability);
    if (output === undefined || allowsAnything(output)) return tool;
    const root = this.wrapsResult(capability)
      ? { type: "object" as const, properties: { result: output }, required: ["result"] }
      : output;
    return {
      ...tool,
      outputSchema: { ...toObjectOrEmpty(mcp?.outputSchema), ...expandBooleanSchemas(this.outputs.build(root)) },
    };
  }

  /**
   * Builds a tool without `outputSchema`, which is what most hosts show their model. An imported tool keeps its
   * original fields.
   */
  buildToolWithoutOutput(capability: Capability): McpTool {
    const { summary, docs, mcp } = capability;
    const { name: _name, inputSchema: _input, outputSchema: _output, description, ...fields } = mcp ?? {};
    const annotations = getMcpAnnotations(capability);
    return {
      name: this.names.get(capability) as string,
      description: capability.description?.startsWith(summary.replace(/\.\.\.$/, ""))
        ? capability.description
        : [summary, docs].filter(Boolean).join("\n\n"),
      inputSchema: this.buildInput(capability).buildSchema(),
      ...fields,
      // An imported tool keeps the server's annotations only until its effect is reviewed.
      annotations: capability.reviewed
        ? { ...pickTitle(fields.annotations), ...annotations }
        : (fields.annotations ?? annotations),
    };
  }

  /** Converts the arguments of a tool call to the input of `capability`, by restoring the renamed property keys. */
  restoreInput(capability: Capability, toolArguments: unknown): unknown {
    return getOrInsert(this.calledInputs, capability, () => this.buildInput(capability)).restoreKeys(toolArguments);
  }

  /** Structured content must be an object, so any other result is sent as `{ result }`. */
  wrapsResult({ output }: Capability): boolean {
    if (output === undefined || allowsAnything(output)) return false;
    return !getConjuncts([this.graph.getNode(output)]).some(({ keywords }) => keywords.type === "object");
  }

  private buildInput(capability: Capability): McpInput {
    const input = markReadOnlyParameters(capability, this.graph);
    const importedKeywords = toModelSchema(toObjectOrEmpty(capability.mcp?.inputSchema)) as SchemaObject;
    return new McpInput(this.inputs.build({ ...input, ...importedKeywords }));
  }
}

function getPreferredToolName({ id, name, mcp, reviewed, rest }: Capability): string {
  const isImported = mcp !== undefined || (!reviewed && rest === undefined);
  return (
    (typeof mcp?.name === "string" ? mcp.name : isImported ? name : id).replace(INVALID_NAME_CHARACTER, "_") || "_"
  );
}

const allowsAnything = (schema: Schema): boolean =>
  typeof schema === "boolean" ? schema : countKeywords(schema) === 0;
const toObjectOrEmpty = (value: unknown): SchemaObject => (isJsonObject(value) ? (value as SchemaObject) : {});
const pickTitle = (hints: unknown): object => (isJsonObject(hints) && hints.title ? { title: hints.title } : {});

interface Definition {
  readonly name: string;
  converted?: { readonly schema: Schema; readonly uses: ReadonlySet<string> };
}

/**
 * Builds object schemas that have their referenced types in `$defs`, and omit the `readOnly` or `writeOnly` properties.
 */
class SelfContainedSchemaBuilder {
  private readonly definitions = new Map<string, Definition>();
  private readonly pool: NamePool;

  constructor(
    private readonly model: Model,
    private readonly graph: TypeGraph,
    private readonly absent: AccessKeyword,
  ) {
    this.pool = new NamePool(model.types.keys());
  }

  build(schema: Schema): SchemaObject {
    const uses = new Set<string>();
    const root = this.convert(this.inlineRootReference(schema), uses) as SchemaObject;
    const $defs: Record<string, Schema> = {};
    for (const reference of uses) {
      const definition = this.getDefinition(reference);
      if (definition.converted === undefined) {
        const directUses = new Set<string>();
        const target = resolveReference(reference, this.model) as Schema;
        definition.converted = { schema: this.convert(target, directUses), uses: directUses };
      }
      setOwnProperty($defs, definition.name, definition.converted.schema);
      for (const used of definition.converted.uses) uses.add(used);
    }
    return { type: "object", ...root, ...(uses.size > 0 && { $defs }) };
  }

  /** Hosts expect `properties` at the root, so a root that is only a reference is replaced with its target. */
  private inlineRootReference(schema: Schema): Schema {
    const isOnlyReference =
      typeof schema === "object" && typeof schema.$ref === "string" && countKeywords(schema) === 1;
    return (isOnlyReference ? resolveReference(schema.$ref as string, this.model) : undefined) ?? schema;
  }

  /**
   * `inheritedOmissions` are the properties omitted by other schemas of the same object: one may mark what another
   * requires.
   */
  private convert(original: Schema, uses: Set<string>, inheritedOmissions: readonly string[] = []): Schema {
    if (typeof original === "boolean") return original;
    const schema = omitMalformedKeywords(original);
    const absent = [
      ...inheritedOmissions,
      ...(schema.properties || schema.required || schema.allOf ? this.findOmittedProperties(schema) : []),
    ];
    const { properties, required, allOf, anyOf, oneOf, $ref } = schema;
    const isIncluded = (name: string): boolean => !absent.includes(name);
    const copy: SchemaObject = { ...schema };
    if (properties)
      copy.properties = Object.fromEntries(Object.entries(properties).filter(([name]) => isIncluded(name)));
    if (required) copy.required = required.filter(isIncluded);
    // References are rewritten relative to the tool's root, so these keywords no longer apply.
    for (const keyword of ["$id", "$schema", "$defs"]) delete copy[keyword];
    if ($ref !== undefined && resolveReference($ref, this.model) !== undefined) {
      uses.add($ref);
      copy.$ref = createTypeReference(this.getDefinition($ref).name);
    }
    const sameValueSubschemas = new Set([allOf, anyOf, oneOf].flat());
    return mapToStandardSchema(copy, (subschema) =>
      this.convert(subschema, uses, sameValueSubschemas.has(subschema) ? absent : []),
    );
  }

  private findOmittedProperties(schema: SchemaObject): string[] {
    return getConjuncts([this.graph.getNode(schema)]).flatMap(({ properties }) =>
      [...(properties ?? [])].flatMap(([name, node]) => (hasAccessKeyword(node, this.absent) ? [name] : [])),
    );
  }

  private getDefinition(reference: string): Definition {
    let definition = this.definitions.get(reference);
    if (definition === undefined) {
      const name = getReferencedName(reference);
      const isType = name !== undefined && this.model.types.has(name);
      definition = { name: isType ? name : this.pool.allocate(parsePointer(reference)?.at(-1) || "Root") };
      this.definitions.set(reference, definition);
    }
    return definition;
  }
}
