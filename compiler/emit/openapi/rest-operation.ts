import type * as OpenApi from "openapi3-ts/oas32";
import { isFormMediaType } from "../../check/rest/defaults.js";
import { STYLES_BY_LOCATION } from "../../check/rest/settings-schema.js";
import type { Signature } from "../../model.js";
import type { Rest, RestBody, RestParameter, RestResponse } from "../../rest-model.js";
import type { Schema, SchemaObject } from "../../schema/schema.js";
import type { SummaryAndDocs } from "../../text.js";
import type { SchemaComponents } from "./components.js";
import { applyPassthroughFields } from "./passthrough-fields.js";

/** The fields of an operation that come from neither its signature nor its route. */
export interface OperationMetadata extends SummaryAndDocs {
  readonly operationId: string | undefined;
  readonly deprecated: boolean;
  readonly deprecationReason?: string | undefined;
  readonly bowline: object | undefined;
}

/** Builds the operations of webhooks and of capabilities with a REST route. */
export class RestOperationBuilder {
  constructor(private readonly types: SchemaComponents) {}

  buildOperation({ input }: Signature, rest: Rest, metadata: OperationMetadata): OpenApi.OperationObject {
    const parameters = rest.parameters
      .filter(({ location }) => location !== "body")
      .map((parameter) => this.buildParameter(parameter, input));
    const responses = rest.responses.map((response) => [response.status, this.buildResponse(response)]);
    const operation: OpenApi.OperationObject = {
      operationId: metadata.operationId,
      tags: rest.tags.length > 0 ? [...rest.tags] : undefined,
      summary: metadata.summary,
      description: metadata.docs,
      deprecated: metadata.deprecated || undefined,
      "x-deprecated-reason": metadata.deprecationReason,
      parameters: parameters.length > 0 ? parameters : undefined,
      requestBody: rest.body && this.buildRequestBody(rest.body, rest.parameters, input),
      responses: responses.length > 0 ? Object.fromEntries(responses) : undefined,
      security: rest.overridesSecurity ? (rest.security as OpenApi.SecurityRequirementObject[]) : undefined,
      servers: rest.overridesServers ? rest.servers?.slice() : undefined,
      "x-bowline": metadata.bowline,
    };
    return applyPassthroughFields(operation, rest.passthroughFields);
  }

  private buildParameter(
    { name, wireName, location, style, explode, allowReserved, mediaType, encoding }: RestParameter,
    input: SchemaObject,
  ): OpenApi.ParameterObject {
    const converted = this.types.convertSchema(input.properties?.[name] as Schema);
    const { description, ...otherKeywords }: Exclude<OpenApi.SchemaObject, boolean> =
      typeof converted === "boolean" ? {} : converted;
    const schema = typeof converted === "boolean" ? converted : otherKeywords;
    const styleFields: OpenApi.BaseParameterObject = {
      style: style === STYLES_BY_LOCATION[location][0] ? undefined : style,
      explode: explode === (style === "form" || style === "cookie") ? undefined : explode,
      schema,
    };
    return {
      name: wireName,
      in: location as OpenApi.ParameterLocation,
      description,
      required: input.required?.includes(name) || undefined,
      deprecated: (typeof schema === "object" && schema.deprecated === true) || undefined,
      allowReserved: allowReserved || undefined,
      ...(mediaType === undefined ? styleFields : { content: { [mediaType]: { schema, encoding } } }),
    };
  }

  private buildRequestBody(
    body: RestBody,
    parameters: readonly RestParameter[],
    input: SchemaObject,
  ): OpenApi.RequestBodyObject {
    const { parameter, encoding } = body;
    const { properties = {}, required = [], additionalProperties } = input;
    const bodyProperties = parameters.filter(({ location }) => location === "body");
    const requiredNames = bodyProperties.filter(({ name }) => required.includes(name)).map(({ wireName }) => wireName);
    const schema: Schema =
      parameter === undefined
        ? {
            type: "object",
            properties: Object.fromEntries(
              bodyProperties.map(({ name, wireName }) => [wireName, properties[name] as Schema]),
            ),
            required: requiredNames.length > 0 ? requiredNames : undefined,
            additionalProperties,
          }
        : (properties[parameter] as Schema);
    const isRequired = parameter === undefined ? requiredNames.length > 0 : required.includes(parameter);
    const getEncodingField = (mediaType: string): OpenApi.MediaTypeObject =>
      isFormMediaType(mediaType) && Object.keys(encoding).length > 0 ? { encoding } : {};
    return {
      required: isRequired || undefined,
      content: this.buildContent(schema, body, getEncodingField),
    };
  }

  private buildResponse(response: RestResponse): OpenApi.ResponseObject {
    const { description, headers, schema, mediaTypes } = response;
    const hasContent = schema !== undefined && mediaTypes.length > 0;
    return {
      description,
      headers: headers as OpenApi.HeadersObject | undefined,
      content: hasContent ? this.buildContent(schema, response) : undefined,
    };
  }

  /** Only the first media type gets `exampleFields`. */
  private buildContent(
    modelSchema: Schema,
    { mediaTypes, exampleFields, hasItemSchema }: RestBody | RestResponse,
    getExtraFields?: (mediaType: string) => OpenApi.MediaTypeObject,
  ): OpenApi.ContentObject {
    const schema = this.types.convertSchema(modelSchema);
    const { items, type: _, ...arrayKeywords } = typeof schema === "object" ? schema : {};
    const schemaFields =
      hasItemSchema && items !== undefined
        ? {
            itemSchema: items,
            ...(Object.keys(arrayKeywords).length > 0 && { schema: { type: "array" as const, ...arrayKeywords } }),
          }
        : { schema };
    return Object.fromEntries(
      mediaTypes.map((type, index) => [
        type,
        { ...schemaFields, ...getExtraFields?.(type), ...(index === 0 && exampleFields) },
      ]),
    );
  }
}
