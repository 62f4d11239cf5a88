import type * as OpenApi from "openapi3-ts/oas32";
import { BOWLINE_MEDIA_TYPE, PROBLEM_MEDIA_TYPE } from "../../../runtime/protocol/http.js";
import type { Capability, Example } from "../../model.js";
import type { Schema } from "../../schema/schema.js";
import { buildBowlineExtension, VOID_SCHEMA } from "./bowline-extension.js";
import type { SchemaComponents } from "./components.js";

export const DEFAULT_ERROR_DESCRIPTION = "A declared error";
export const BOWLINE_SECURITY_SCHEME = "bowline";

const RECEIPT: OpenApi.SchemaObject = { type: "string", contentMediaType: "application/jose" };
const IDEMPOTENCY_KEY_PARAMETER = { $ref: "#/components/parameters/bowline.IdempotencyKey" };
const DRY_RUN_PARAMETER = { $ref: "#/components/parameters/bowline.DryRun" };
const PROBLEM_RESPONSE = { $ref: "#/components/responses/bowline.Problem" };
const TASK_RESPONSE = { $ref: "#/components/responses/bowline.Task" };

/** Builds the `POST <base>/call/<id>` operations of capabilities without a REST route. */
export class CallOperationBuilder {
  private readonly provenance: OpenApi.ReferenceObject;
  private readonly problem: OpenApi.ReferenceObject;

  constructor(
    private readonly types: SchemaComponents,
    private readonly protocolTypes: SchemaComponents,
  ) {
    this.provenance = protocolTypes.createReference("Provenance");
    this.problem = protocolTypes.createReference("Problem");
  }

  buildOperation(capability: Capability, group: string): OpenApi.OperationObject {
    const { id, summary, docs, examples, dryRun, idempotent, deprecated, scopes } = capability;
    const parameters = [...(idempotent ? [] : [IDEMPOTENCY_KEY_PARAMETER]), ...(dryRun ? [DRY_RUN_PARAMETER] : [])];
    const schema = this.types.convertSchema(capability.input);
    return {
      operationId: id,
      tags: [group],
      summary,
      description: docs,
      deprecated: deprecated ? true : undefined,
      "x-deprecated-reason": capability.deprecationReason,
      parameters: parameters.length > 0 ? parameters : undefined,
      requestBody: {
        required: true,
        content: { "application/json": { schema, examples: buildExamples(examples, "input") } },
      },
      responses: this.buildResponses(capability),
      security: [{ [BOWLINE_SECURITY_SCHEME]: [...scopes] }],
      "x-bowline": buildBowlineExtension(capability, this.types),
    };
  }

  /** Builds the parameters, responses and security scheme that the operations refer to. */
  buildComponents(issuer: string | undefined): OpenApi.ComponentsObject {
    const description = `An OAuth 2.1 access token${issuer === undefined ? "" : ` from ${issuer}`}, bound to a key by DPoP`;
    return {
      parameters: {
        "bowline.IdempotencyKey": {
          name: "Idempotency-Key",
          in: "header",
          description: "A repeat with the same key gets the first outcome, without the effect. A dry run needs none.",
          schema: { type: "string" },
        },
        "bowline.DryRun": {
          name: "dryRun",
          in: "query",
          description: "Answers with what the call would do, and does nothing",
          schema: { type: "boolean" },
        },
      },
      responses: {
        "bowline.Problem": {
          description: "The call failed",
          content: { [PROBLEM_MEDIA_TYPE]: { schema: this.problem } },
        },
        "bowline.Task": {
          description: "The call goes on as a task, or waits for approval",
          content: { [BOWLINE_MEDIA_TYPE]: { schema: this.protocolTypes.createReference("Task") } },
        },
      },
      securitySchemes: { [BOWLINE_SECURITY_SCHEME]: { type: "http", scheme: "DPoP", description } },
    };
  }

  private buildResponses({
    output,
    dryRun,
    errors,
    examples,
    effect,
    async,
    stepUp,
  }: Capability): OpenApi.ResponsesObject {
    const envelope: OpenApi.SchemaObject = {
      type: "object",
      properties: {
        result: this.convertOrVoid(output),
        provenance: this.provenance,
        ...(effect !== "read" && { receipt: RECEIPT }),
      },
      required: ["result", "provenance"],
    };
    const dryRunEnvelope: OpenApi.SchemaObject | undefined = dryRun && {
      type: "object",
      properties: { wouldDo: this.convertOrVoid(dryRun.schema) },
      required: ["wouldDo"],
    };
    const content: OpenApi.MediaTypeObject = {
      schema: dryRunEnvelope ? { anyOf: [envelope, dryRunEnvelope] } : envelope,
      examples: buildExamples(examples, "output"),
    };
    const responses: Record<string, OpenApi.ResponseObject | OpenApi.ReferenceObject | undefined> = {
      200: { description: "The result", content: { [BOWLINE_MEDIA_TYPE]: content } },
      202: async !== "never" || stepUp ? TASK_RESPONSE : undefined,
    };
    for (const [status, { schema, description = DEFAULT_ERROR_DESCRIPTION }] of errors) {
      const problem = { allOf: [this.problem, { properties: { data: this.convertOrVoid(schema) } }] };
      responses[status] = { description, content: { [PROBLEM_MEDIA_TYPE]: { schema: problem } } };
    }
    responses.default ??= PROBLEM_RESPONSE;
    return responses;
  }

  private convertOrVoid(schema: Schema | undefined): OpenApi.SchemaObject {
    return schema === undefined ? VOID_SCHEMA : this.types.convertSchema(schema);
  }
}

function buildExamples(
  examples: readonly Example[],
  direction: "input" | "output",
): OpenApi.ExamplesObject | undefined {
  if (examples.length === 0) return undefined;
  const entries = examples.flatMap(({ summary, input, output }, index) => {
    const value =
      direction === "input"
        ? input
        : output === undefined
          ? undefined
          : { result: output, provenance: { server: "example" } };
    return value === undefined ? [] : [[`example${index + 1}`, { summary, value }]];
  });
  return entries.length === 0 ? undefined : Object.fromEntries(entries);
}
