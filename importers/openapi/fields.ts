import type * as OpenApi from "openapi3-ts/oas32";
import type { Json } from "../../compiler/schema/json.js";

/** The named keys of `Type`, without those of its index signatures. */
type NamedKeys<Type> = keyof {
  [Key in keyof Type as Record<never, never> extends Record<Key, true> ? never : Key]: true;
};

/**
 * An OpenAPI object as it appears in an input document: the field names are those of the specification, but every
 * value is arbitrary JSON until the importer has validated it.
 */
type Unvalidated<Type, Extra extends string = never> = { readonly [Key in NamedKeys<Type> | Extra]?: Json };

export type DocumentFields = Unvalidated<OpenApi.OpenAPIObject, "x-bowline">;
export type InfoFields = Unvalidated<OpenApi.InfoObject>;
export type TagFields = Unvalidated<OpenApi.TagObject>;
export type ComponentsFields = Unvalidated<OpenApi.ComponentsObject>;
export type PathItemFields = Unvalidated<OpenApi.PathItemObject>;
export type OperationFields = Unvalidated<OpenApi.OperationObject, "x-bowline">;
export type ParameterFields = Unvalidated<OpenApi.ParameterObject>;
export type RequestBodyFields = Unvalidated<OpenApi.RequestBodyObject>;
export type ResponseFields = Unvalidated<OpenApi.ResponseObject>;
export type MediaTypeFields = Unvalidated<OpenApi.MediaTypeObject>;
export type EncodingFields = Unvalidated<OpenApi.EncodingPropertyObject>;
