import { Declaration } from "../../compiler/graph/declarations.js";
import { DETACHED_SCOPE, type GraphNode } from "../../compiler/graph/node.js";
import type { Capability, Model, Signature, Webhook } from "../../compiler/model.js";
import type { Schema } from "../../compiler/schema/schema.js";
import { getBodyKind } from "../rest/media-types.js";
import { excludeStreamFlag, getClientInputSchema, getWebhookPayloadSchema } from "../rest/request.js";
import { getResponseInfo, type ResponseInfo } from "../rest/response.js";
import { toPascalIdentifier } from "../text/identifiers.js";
import type { ViewTable } from "./view-table.js";

/** The types in a signature. An undefined one is `void`. */
export interface SignatureTypes {
  readonly input: Declaration;
  /** What a handler returns. Undefined in an SDK, and for a stream, whose items are `event`. */
  readonly output: Declaration | undefined;
  /** Whether the whole output is one `binary`. */
  readonly isDownload: boolean;
  readonly response: ResponseInfo;
  /** What a caller receives, which over REST also depends on the media types. */
  readonly result: Declaration | undefined;
  readonly event: Declaration | undefined;
  /** The input and the item of `operation.stream()`, if the operation offers a stream in place of its result. */
  readonly alternateStream: { readonly input: Declaration; readonly event: Declaration } | undefined;
  readonly dryRun: Declaration | undefined;
  readonly errors: readonly (readonly [status: string, payload: Declaration | undefined])[];
}

export interface SignatureDeclarations {
  readonly types: ReadonlyMap<Signature, SignatureTypes>;
  readonly payloads: ReadonlyMap<Webhook, Declaration>;
  readonly declarations: readonly Declaration[];
  /** The declarations that are short enough to be printed inline, such as `Page<Invoice>`. */
  readonly inlined: ReadonlySet<Declaration>;
}

/** Creates a declaration for each input, result, event, error and webhook payload of `model`. */
export function declareSignatures(model: Model, views: ViewTable): SignatureDeclarations {
  const { sdk } = views.options;
  const types = new Map<Signature, SignatureTypes>();
  const declarations: Declaration[] = [];
  const inlined = new Map<Schema | string, Declaration>();

  function declareOutbound(name: string, schema: Schema | undefined, signature: Signature): Declaration | undefined {
    if (schema === undefined) return undefined;
    const node = DETACHED_SCOPE.getNode(schema);
    // One error type may occur in thousands of signatures.
    const key = getBareReference(node) ?? schema;
    const existing = inlined.get(key);
    if (existing !== undefined) return existing;
    const declaration = new Declaration(name, schema, views.getOutboundViews(signature));
    declarations.push(declaration);
    if (isShortType(node)) inlined.set(key, declaration);
    return declaration;
  }
  function declareSignature(prefix: string, signature: Signature & Partial<Capability>): void {
    const inputSchema = sdk ? getClientInputSchema(signature, model) : signature.input;
    function declareInput(name: string, schema: Schema): Declaration {
      const declaration = new Declaration(prefix + name, schema, views.getInboundViews(signature));
      declaration.rest = signature.rest;
      declarations.push(declaration);
      return declaration;
    }
    const response = getResponseInfo(signature, model);
    const stream = response.alternateStream;
    const flag = sdk ? stream?.flag : undefined;
    const input = declareInput("Input", flag ? excludeStreamFlag(inputSchema, flag) : inputSchema);
    const output =
      sdk || signature.isStream ? undefined : declareOutbound(`${prefix}Result`, signature.output, signature);
    const isOutput = !sdk && response.result === signature.output;
    types.set(signature, {
      input,
      output,
      isDownload: !sdk && getBodyKind(signature.output, model) === "binary",
      response,
      result: isOutput ? output : declareOutbound(prefix + (sdk ? "Result" : "Answer"), response.result, signature),
      event: declareOutbound(`${prefix}Event`, response.event, signature),
      alternateStream: stream && {
        input: flag ? declareInput("StreamInput", inputSchema) : input,
        event: declareOutbound(`${prefix}Event`, stream.schema, signature) as Declaration,
      },
      dryRun: declareOutbound(`${prefix}DryRun`, signature.dryRun?.schema, signature),
      errors: response.errors.map(([status, schema]) => [
        status,
        declareOutbound(`${prefix}Error${status === "default" ? "" : status}`, schema, signature),
      ]),
    });
  }

  for (const group of model.groups)
    for (const capability of group.capabilities) declareSignature(toPascalIdentifier(capability.id), capability);
  for (const signature of model.signatures) declareSignature(toPascalIdentifier(signature.name), signature);
  const payloads = new Map<Webhook, Declaration>();
  for (const webhook of sdk ? model.webhooks : []) {
    const name = `${toPascalIdentifier(webhook.name)}Payload`;
    payloads.set(webhook, declareOutbound(name, getWebhookPayloadSchema(webhook), webhook) as Declaration);
  }
  return { types, payloads, declarations, inlined: new Set(inlined.values()) };
}

/** Returns the reference if `node` is nothing but a reference to a named type. */
function getBareReference({ reference, keywordCount, metadata }: GraphNode): string | undefined {
  return keywordCount === 1 && metadata.instance === undefined && reference?.startsWith("#/$defs/")
    ? reference
    : undefined;
}

/** Whether `node` has only names, scalars, arrays and unions of two. */
function isShortType(node: GraphNode): boolean {
  const { metadata, keywords, items } = node;
  if (metadata.instance !== undefined)
    return metadata.instance.args.every((argument) => isShortType(DETACHED_SCOPE.getNode(argument)));
  const structure =
    keywords.properties ?? keywords.enum ?? node.additionalProperties ?? node.prefixItems[0] ?? node.allOf[0];
  return (
    structure === undefined &&
    (items === undefined || isShortType(items)) &&
    node.unions.every(
      ({ isExclusive, branches }) => !isExclusive && branches.length <= 2 && branches.every(isShortType),
    )
  );
}
