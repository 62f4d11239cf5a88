import { emitDescriptors, emitOpenApi, emitSchema } from "../../compiler/emit/index.js";
import type { OpenApiVersion } from "../../compiler/emit/openapi-versions/index.js";
import type { Emitter } from "./emitter.js";

/** Creates the emitters of schema.json, openapi.json and bowline/. Each name is a kind of `--emit`. */
export function createDocumentEmitters(version: OpenApiVersion | undefined): Emitter[] {
  return [
    { name: "schema", emit: ({ model }) => emitSchema(model) },
    { name: "openapi", emit: ({ model, addNote }) => emitOpenApi(model, { version, onNote: addNote }) },
    { name: "descriptors", emit: ({ model }) => emitDescriptors(model) },
  ];
}
