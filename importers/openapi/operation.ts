import type { ParameterLocation } from "../../compiler/rest-model.js";
import type { Json, JsonObject } from "../../compiler/schema/json.js";
import type { Schema } from "../../compiler/schema/schema.js";
import type { PreviousImport } from "../imported.js";
import type { DocumentFields, OperationFields } from "./fields.js";
import type { NamedTypes } from "./named-types.js";
import type { SourceDocument } from "./source.js";

/** The state that the readers of one document share. */
export interface ImportContext {
  readonly source: SourceDocument<DocumentFields>;
  readonly types: NamedTypes;
  readonly notes: string[];
  /** False when importing for an SDK, which needs no passthrough fields, examples or response descriptions. */
  readonly isLossless: boolean;
  readonly previous: PreviousImport | undefined;
}

/** An operation of the document, split into the parts of a BSig signature and its options. */
export interface ImportedOperation {
  /** As it is sent. */
  readonly method: string;
  path: string;
  readonly pointer: string;
  /** The Operation Object of the document. */
  readonly fields: OperationFields;
  readonly isWebhook: boolean;
  /** `group`, `name` and `longName` are set by `nameOperations`. */
  group: string;
  name: string;
  /** The name before its group prefix is removed. Type names and summaries are derived from it. */
  longName: string;
  readonly parameters: ImportedParameter[];
  /** The input's `additionalProperties`. It is `false` unless `isCall`. */
  additionalProperties: Schema | undefined;
  /** Response schemas by status. An undefined schema is `void`. */
  readonly successes: Map<string, Schema | undefined>;
  readonly errors: Map<string, Schema | undefined>;
  /** The `rest` settings that the operation could inherit from its group or the server. */
  readonly settings: InheritableSettings;
  /** The `rest` settings that cannot be inherited. */
  readonly restFields: JsonObject;
  readonly passthroughFields: JsonObject;
  /** Whether it is a Bowline call at `POST /call/<id>` instead of a REST operation. */
  isCall: boolean;
}

/** By space-separated path, such as `responses 404 description`: a setting's value, and its value if omitted. */
export type InheritableSettings = Map<string, { readonly value: Json; readonly defaultValue: Json }>;

export interface ImportedParameter {
  readonly name: string;
  readonly wireName: string;
  readonly location: ParameterLocation | "whole body";
  readonly schema: Schema;
  readonly isRequired: boolean;
  /** The serialization style, or the media type of a parameter with `content`. */
  readonly style?: string | undefined;
  readonly explode?: boolean | undefined;
  readonly allowReserved?: boolean;
  /** The Encoding Objects of a `querystring` parameter. */
  readonly encoding?: JsonObject | undefined;
}

export function formatRoute({ method, path }: ImportedOperation): string {
  return `${method} ${path}`;
}
