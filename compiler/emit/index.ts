import type { GroupEntry } from "../../runtime/protocol/discovery.js";
import type { Model } from "../model.js";
import { stringifyJson } from "../schema/json.js";
import { assignFileStems } from "../unique-names.js";
import { type DocumentParts, encodeDocumentParts, joinDocumentParts } from "./discovery/document-text.js";
import { getGroupDocuments } from "./discovery/group.js";
import { buildDiscoveryManifest, buildGroupEntry } from "./discovery/manifest.js";
import { buildSchemaDocument } from "./json-schema.js";
import { buildOpenApiDocument } from "./openapi/document.js";
import { buildRestBindingDocument } from "./openapi/rest-binding-document.js";
import { convertOpenApiVersion } from "./openapi-versions/index.js";
import type { OpenApiOptions } from "./to-openapi.js";

function createJsonFile(path: string, value: unknown): OutputFile {
  return { path, text: `${stringifyJson(value, 2)}\n` };
}

export function emitSchema(model: Model): OutputFile[] {
  return [createJsonFile("schema.json", buildSchemaDocument(model))];
}

/** The options of the functions that emit an OpenAPI document. */
export interface OpenApiFileOptions extends OpenApiOptions {
  /** Receives a message for each feature that `version` cannot express. */
  readonly onNote?: (note: string) => void;
}

export function emitOpenApi(model: Model, options: OpenApiFileOptions = {}): OutputFile[] {
  return [createOpenApiFile(buildOpenApiDocument(model), options)];
}

/** Emits the OpenAPI document of a model from `toRestBindingModel`. */
export function emitRestOpenApi(model: Model, options: OpenApiFileOptions = {}): OutputFile[] {
  return [createOpenApiFile(buildRestBindingDocument(model), options)];
}

function createOpenApiFile(built: { openapi: string }, { version, onNote }: OpenApiFileOptions): OutputFile {
  if (version === undefined && built.openapi.startsWith("3.1")) return createJsonFile("openapi.json", built);
  const { document, notes } = convertOpenApiVersion(built, version ?? "3.2");
  for (const note of notes) onNote?.(note);
  return createJsonFile("openapi.json", document);
}

/** Emits each group's documents, byte for byte as they are hashed, and the manifest if the server has a `publisher`. */
export function emitDescriptors(model: Model): OutputFile[] {
  const { server, groups } = model;
  const stems = assignFileStems(groups.map(({ name }) => name));
  const files: OutputFile[] = [];
  const entries: GroupEntry[] = [];
  for (const { group, descriptors, docs } of getGroupDocuments(model)) {
    const name = `${stems.get(group.name)}.json`;
    files.push(
      createDocumentFile(`bowline/groups/${name}`, descriptors.parts),
      createDocumentFile(`bowline/docs/${name}`, docs.parts),
    );
    entries.push({ ...buildGroupEntry(group), descriptors: descriptors.path });
  }
  if (server?.publisher === undefined) return files;
  return [createJsonFile("bowline/manifest.json", buildDiscoveryManifest(server, server.publisher, entries)), ...files];
}

/** The parts of the files that hold a group's document. Such files of a large API are tens of megabytes together. */
const documentParts = new WeakMap<OutputFile, DocumentParts>();

function createDocumentFile(path: string, parts: DocumentParts): OutputFile {
  const file = { path, text: joinDocumentParts(parts) };
  documentParts.set(file, parts);
  return file;
}

/** Returns `file.text` as UTF-8 if there is a faster way to do so than to encode it. */
export function findEncodedText(file: OutputFile): Uint8Array | undefined {
  const parts = documentParts.get(file);
  return parts && encodeDocumentParts(parts);
}

export interface OutputFile {
  /** Relative to the output directory, with forward slashes. */
  readonly path: string;
  readonly text: string;
}
