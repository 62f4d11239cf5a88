import { memoize } from "../collections.js";
import { markReadOnlyParameters } from "../graph/access.js";
import { resolveInheritance } from "../graph/inheritance.js";
import type { AccessKeyword } from "../graph/node.js";
import { TypeGraph } from "../graph/type-graph.js";
import type { Capability, Model } from "../model.js";
import { isJsonEqual, isJsonObject, type Json, type JsonObject } from "../schema/json.js";
import type { Schema } from "../schema/schema.js";
import { type Mock, MockValueGenerator } from "./generator.js";

export type { Mock };

export interface MockOptions {
  /** The properties to omit: `readOnly` for an input, `writeOnly` for a result. */
  readonly omitted?: AccessKeyword;
  /** Values to use for properties of the same name, if they are valid there. */
  readonly echo?: JsonObject;
}

type Definitions = Pick<Model, "types" | "root">;

const getResolvedTypes = memoize((types: Model["types"]) => resolveInheritance(types));

const graphsByTypes = new WeakMap<Model["types"], { readonly root: Model["root"]; readonly graph: TypeGraph }>();

/** All mocks of a model share one graph, so that each schema is read once. */
function getGraph(types: Model["types"], root: Model["root"]): TypeGraph {
  const cached = graphsByTypes.get(types);
  if (cached !== undefined && cached.root === root) return cached.graph;
  const graph = new TypeGraph({ types, root });
  graphsByTypes.set(types, { root, graph });
  return graph;
}

/** Generates a plausible value of `schema`, deterministically. It may share objects with the schema's examples. */
export function mockValue(schema: Schema, definitions: Definitions, { omitted, echo = {} }: MockOptions = {}): Mock {
  const generateValue = (types: Model["types"]): Mock => {
    const graph = getGraph(types, definitions.root);
    const context = { name: "", variant: 0, depth: 0, references: [], isMinimal: false, echo };
    return new MockValueGenerator(omitted).generateValue([graph.getNode(schema)], context);
  };
  // A parent type stands for its subtypes, unless none of them has a valid value.
  const types = getResolvedTypes(definitions.types);
  const mock = generateValue(types);
  return mock.isValid || types === definitions.types ? mock : generateValue(definitions.types);
}

/** Returns the input of the capability's first example, or else generates one. */
export function mockInput(capability: Capability, definitions: Definitions): Mock {
  const [example] = capability.examples;
  if (example !== undefined) return { value: example.input, isValid: true };
  const input = markReadOnlyParameters(capability, getGraph(definitions.types, definitions.root));
  return mockValue(input, definitions, { omitted: "readOnly" });
}

/** Returns the output of the example that has this `input`, or else generates a result that echoes the input. */
export function mockResult({ examples, output }: Capability, definitions: Definitions, input: Json): Mock {
  // The server has filled in the defaults, so `input` may have more properties than the example.
  const isInInput = ([name, value]: [string, Json]): boolean => isJsonEqual(value, Object(input)[name]);
  const match = examples.find(
    (example) => example.output !== undefined && Object.entries(example.input).every(isInInput),
  );
  return match ? { value: match.output as Json, isValid: true } : mockResponse(output, definitions, input);
}

/** Generates the `wouldDo` of a dry run. */
export function mockDryRun({ dryRun }: Capability, definitions: Definitions, input: Json): Mock {
  return mockResponse(dryRun?.schema, definitions, input);
}

function mockResponse(schema: Schema | undefined, definitions: Definitions, input: Json): Mock {
  if (schema === undefined) return { value: null, isValid: true };
  const parameters = isJsonObject(input) ? input : {};
  const echo = isJsonObject(parameters.body) ? { ...parameters.body, ...parameters } : parameters;
  return mockValue(schema, definitions, { omitted: "writeOnly", echo });
}
