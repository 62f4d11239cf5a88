import type * as OpenApi from "openapi3-ts/oas32";
import { PROBLEM_MEDIA_TYPE } from "../../../runtime/protocol/http.js";
import { getAllCapabilities, type Model } from "../../model.js";
import type { Rest } from "../../rest-model.js";
import { buildOpenApiDocument, findOperation } from "./document.js";

const PROBLEM_NAME = "bowline.Problem";

const PROBLEM_SCHEMA: OpenApi.SchemaObject = {
  type: "object",
  description: "RFC 9457 problem details.",
  properties: {
    type: { type: "string" },
    title: { type: "string" },
    status: { type: "integer" },
    detail: { type: "string" },
    task: { type: "string", description: "The path of the task, if the call awaits approval or is still running." },
    approval: {
      type: "object",
      description: "The approval that the call awaits. Show the user its `url`, or with CIBA its `code`.",
      properties: { id: { type: "string" }, url: { type: "string" }, code: { type: "string" } },
      required: ["id"],
    },
  },
  required: ["type", "title", "status"],
};

const IDEMPOTENCY_KEY: OpenApi.ParameterObject = {
  name: "Idempotency-Key",
  in: "header",
  description: "A retry with the same key gets the first outcome, and has no second effect.",
  schema: { type: "string", minLength: 1, maxLength: 255 },
};

/** Builds the OpenAPI document of a model from `toRestBindingModel`, with what the binding adds to each operation. */
export function buildRestBindingDocument(model: Model): OpenApi.OpenAPIObject {
  // The document shares objects with the model.
  const document: OpenApi.OpenAPIObject = JSON.parse(JSON.stringify(buildOpenApiDocument(model)));
  const problemContent = { [PROBLEM_MEDIA_TYPE]: { schema: { $ref: `#/components/schemas/${PROBLEM_NAME}` } } };
  for (const capability of getAllCapabilities(model)) {
    const operation = findOperation(document, capability.rest as Rest);
    if (operation === undefined) continue;
    operation.responses ??= {};
    operation.responses.default ??= { description: "An error that the operation does not declare" };
    const fallback = operation.responses.default as OpenApi.ResponseObject;
    fallback.content = { ...problemContent, ...fallback.content };
    const parameters = (operation.parameters ?? []) as OpenApi.ParameterObject[];
    const declaresKey = parameters.some(({ name }) => /^idempotency-key$/i.test(name));
    if (capability.effect !== "read" && !declaresKey) operation.parameters = [...parameters, IDEMPOTENCY_KEY];
  }
  const schemas = { ...document.components?.schemas, [PROBLEM_NAME]: PROBLEM_SCHEMA };
  return { ...document, components: { ...document.components, schemas } };
}
