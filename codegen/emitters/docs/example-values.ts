import { getApplicableNodes, getConjuncts, Intersection } from "../../../compiler/graph/intersection.js";
import type { GraphNode } from "../../../compiler/graph/node.js";
import { BINARY } from "../../../compiler/graph/views.js";
import { ExactNumber, isJsonObject, type Json, type JsonObject } from "../../../compiler/schema/json.js";
import type { ClientOperation, MockGenerator } from "../emitter.js";

/** The file that an example call uploads. */
export const EXAMPLE_FILE_NAME = "file.bin";
/** How many optional properties a generated input keeps if it would otherwise be empty. */
const MAX_OPTIONAL_PROPERTIES = 2;
/** Any other string may be the id of something that does not exist. */
const FREE_TEXT_NAME = /^(name|title|description|email|subject|text)$/;
const PRESENCE_KEYWORDS = ["minProperties", "if", "not"];

export interface ExampleValues {
  readonly summary?: string | undefined;
  readonly input: JsonObject;
  /** Undefined for `void`, or if no valid result could be generated. */
  readonly output: Json | undefined;
  /** False if no input could be generated that satisfies all constraints. */
  readonly isValid: boolean;
}

/** Returns the declared examples of `operation`, or else a generated one. */
export function getExamples(operation: ClientOperation, mocks: MockGenerator): ExampleValues[] {
  const { examples, output: outputSchema } = operation.capability;
  function generateOutput(input: Json): Json | undefined {
    const mock = outputSchema === undefined ? undefined : mocks.generateResult(operation, input);
    return mock?.isValid ? mock.value : undefined;
  }
  if (examples.length > 0) {
    return examples.map(({ summary, input, output = generateOutput(input) }) => ({
      summary,
      input,
      output,
      isValid: true,
    }));
  }
  const { value, isValid } = mocks.generateInput(operation);
  const { effect, rest } = operation.capability;
  const isPayload = (name: string): boolean =>
    effect !== "read" && (rest?.parameters.find((parameter) => parameter.name === name)?.location ?? "body") === "body";
  const input = omitOptionalProperties(value, [operation.input.node], isPayload, rest?.body?.parameter);
  return [{ input: isJsonObject(input) ? input : {}, output: generateOutput(input), isValid }];
}

/**
 * A real server would reject most generated values of optional parameters, such as a cursor.
 * @param isPayload - If no property for which it is true is required, the first such booleans and free texts are kept.
 * @param bodyName - The parameter that is the whole request body, which is kept and reduced in the same way.
 */
function omitOptionalProperties(
  value: Json,
  nodes: readonly GraphNode[],
  isPayload: (name: string) => boolean,
  bodyName?: string,
): Json {
  const type = new Intersection(getConjuncts(nodes));
  if (Array.isArray(value))
    return value.map((item, index) => omitOptionalProperties(item, type.getItem(index), () => true));
  const hasPresenceRules = type.parts.some(
    ({ unions, dependencies, keywords }) =>
      unions.length + dependencies.length > 0 || PRESENCE_KEYWORDS.some((keyword) => keyword in keywords),
  );
  if (!isJsonObject(value) || hasPresenceRules) return value;
  const isRequired = (name: string): boolean => type.keys.required.has(name) || name === bodyName;
  const payloadNames = Object.keys(value).filter(isPayload);
  const optionalNames = payloadNames.some(isRequired)
    ? []
    : payloadNames
        .filter(
          (name) => typeof value[name] === "boolean" || (typeof value[name] === "string" && FREE_TEXT_NAME.test(name)),
        )
        .slice(0, MAX_OPTIONAL_PROPERTIES);
  return Object.fromEntries(
    Object.entries(value)
      .filter(([name]) => isRequired(name) || optionalNames.includes(name))
      .map(([name, child]) => [name, omitOptionalProperties(child, type.getProperty(name, "skip"), () => true)]),
  );
}

/**
 * Converts an input from its JSON form to what a client takes.
 * @param convertScalar - Gets each number that is not a double, and each `binary` as a `File`.
 */
export function toClientValue(
  value: Json,
  nodes: readonly GraphNode[],
  convertScalar: (scalar: File | bigint, original: Json) => unknown,
): unknown {
  if (value instanceof ExactNumber)
    return /^-?\d+$/.test(String(value)) ? convertScalar(BigInt(String(value)), value) : Number(value);
  const type = new Intersection(getApplicableNodes(nodes));
  if (Array.isArray(value)) return value.map((item, index) => toClientValue(item, type.getItem(index), convertScalar));
  if (isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, child]) => [
        name,
        toClientValue(child, type.getProperty(name, "skip"), convertScalar),
      ]),
    );
  }
  const isFile = typeof value === "string" && type.parts.some(({ scalarTraits }) => scalarTraits & BINARY);
  return isFile ? convertScalar(new File([], EXAMPLE_FILE_NAME), value) : value;
}
