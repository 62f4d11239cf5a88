export { type Compiled, type CompileOptions, compile, toJsonSchema } from "../compiler/compile.js";
export {
  applyEdits,
  type Diagnostic,
  type Fix,
  type SourceFile,
  type SourceLocation,
  type TextEdit,
} from "../compiler/diagnostics/diagnostic.js";
export { BSigError } from "../compiler/diagnostics/render.js";
export type { ConvertedOpenApi, OpenApiVersion } from "../compiler/emit/openapi-versions/index.js";
export { type OpenApiOptions, toOpenApi } from "../compiler/emit/to-openapi.js";
export { format } from "../compiler/format.js";
export type {
  Capability,
  Example,
  GenericType,
  Group,
  Model,
  NamedType,
  Server,
  Signature,
  SourceSpan,
  TypeWithSyntax,
  Webhook,
} from "../compiler/model.js";
export { parseModel, stringifyModel } from "../compiler/model-json.js";
export type { Pagination } from "../compiler/pagination.js";
export type {
  ParameterLocation,
  ParameterStyle,
  Rest,
  RestApi,
  RestBody,
  RestContent,
  RestParameter,
  RestResponse,
  RestServer,
  SecurityRequirement,
} from "../compiler/rest-model.js";
export { ExactNumber, type Json, type JsonObject, stringifyJson } from "../compiler/schema/json.js";
export { toStandardSchema } from "../compiler/schema/metadata.js";
export type { JsonType, Schema, SchemaMetadata, SchemaObject } from "../compiler/schema/schema.js";
export type { Source } from "../compiler/source.js";
export { formatChangelog } from "../diff/changelog.js";
export { type Change, type ChangeKind, type DiffOptions, diff } from "../diff/index.js";
export { type DiffPolicy, type EvaluateChangesOptions, type EvaluatedChange, evaluateChanges } from "../diff/policy.js";
export { LanguageService } from "../editor/service/index.js";
export type { SignatureNode, TypeDeclaration, TypeNode } from "../grammar/syntax.js";
export { judgeChange } from "../importers/bowline/classify-change.js";
export { describeDocumentError } from "../importers/document/error-location.js";
export { parseDocument } from "../importers/document/parse-document.js";
export { printImported } from "../importers/document/print-imported.js";
export { fromJsonSchema } from "../importers/from-json-schema.js";
export { importDocument } from "../importers/import-document.js";
export { DocumentError, type Imported } from "../importers/imported.js";
export { ImportError } from "../importers/json-input.js";
export type { AsyncMode, Effect } from "../runtime/protocol/terms.js";
