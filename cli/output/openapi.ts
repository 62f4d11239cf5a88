import { Option } from "commander";
import type { Emitter } from "../../codegen/emitters/emitter.js";
import { emitRestOpenApi } from "../../compiler/emit/index.js";
import { OPENAPI_VERSIONS, type OpenApiVersion } from "../../compiler/emit/openapi-versions/index.js";

/** Creates `--openapi-version`, for a command that writes an OpenAPI document. */
export function createOpenApiVersionOption(): Option {
  return new Option("--openapi-version <version>", "by default 3.1, or 3.2 if the API needs it").choices(
    OPENAPI_VERSIONS,
  );
}

/** Creates the emitter of the REST binding's OpenAPI document. */
export function createRestOpenApiEmitter(version: OpenApiVersion | undefined): Emitter {
  return { name: "openapi", emit: ({ model, addNote }) => emitRestOpenApi(model, { version, onNote: addNote }) };
}
