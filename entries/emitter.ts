export type { PinnedGroup, Pins } from "../codegen/client/pins.js";
export { createDocsEmitter } from "../codegen/emitters/docs/index.js";
export type { DocsOptions } from "../codegen/emitters/docs/options.js";
export type {
  ClientOperation,
  ClientWebhook,
  Emitter,
  EmitterContext,
  MockGenerator,
  TypeScriptNames,
} from "../codegen/emitters/emitter.js";
export { type EmitResult, EmitterError, type EmitterOutput, runEmitters } from "../codegen/emitters/run.js";
export type { CallerViews, CallProtocol } from "../codegen/types/view-table.js";
export { DECIMAL_PATTERN } from "../compiler/check/built-ins.js";
export type { OutputFile } from "../compiler/emit/index.js";
export type { Declaration, DeclarationGraph } from "../compiler/graph/declarations.js";
export { getDiscriminatorTags, getTaggedUnions } from "../compiler/graph/discriminator.js";
export { getConjuncts, Intersection, mergeConjuncts } from "../compiler/graph/intersection.js";
export { ANY_NODE, type GraphNode, type Union } from "../compiler/graph/node.js";
export { getPropertyTraits, mergePropertyTraits } from "../compiler/graph/traits.js";
export {
  BINARY,
  DATE,
  DATE_TIME,
  DEFAULTED,
  OMITTING_TRAITS,
  READ_ONLY,
  UPLOAD,
  type View,
  WIDE_INTEGER,
  WRITE_ONLY,
} from "../compiler/graph/views.js";
export type { Mock } from "../compiler/mock/index.js";
export type { Group } from "../compiler/model.js";
export { splitWords, toCamelCase, toPascalCase } from "../compiler/naming.js";
export { ExactNumber, stringifyJson } from "../compiler/schema/json.js";
export { ANY_KIND, KINDS } from "../compiler/schema/kinds.js";
export { findStronglyConnectedComponents } from "../compiler/strongly-connected.js";
export { assignFileStems, assignUniqueNames } from "../compiler/unique-names.js";
export type {
  BodyInfo,
  CredentialScheme,
  ParameterInfo,
  ResponseFormat,
  RestApi as RestApiInfo,
  RestInfo,
} from "../runtime/client/rest-table.js";
