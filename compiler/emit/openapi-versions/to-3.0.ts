import { isJsonObject, type Json, type JsonObject } from "../../schema/json.js";
import type { ConversionContext } from "./context.js";
import { SchemaDowngrader } from "./schema-to-3.0.js";
import { convertDocument } from "./walk.js";

const PREFIX = "x-";

/** Converts an OpenAPI 3.1 document, which is `context.source`, to 3.0. */
export function convertToVersion30(context: ConversionContext): JsonObject {
  const downgrader = new SchemaDowngrader(context);
  const components = isJsonObject(context.source.components) ? context.source.components : {};
  const schemes = Object.entries(isJsonObject(components.securitySchemes) ? components.securitySchemes : {});
  const mutualTlsSchemes = schemes.filter(([, scheme]) => isJsonObject(scheme) && scheme.type === "mutualTLS");

  /** A requirement that is left empty would allow anonymous calls, so it is removed. */
  function removeMutualTls(owner: JsonObject): void {
    if (mutualTlsSchemes.length === 0 || !Array.isArray(owner.security)) return;
    owner[`${PREFIX}security`] = owner.security;
    owner.security = owner.security.flatMap((requirement): Json[] => {
      const entries = Object.entries(requirement ?? {});
      const remaining = entries.filter(([key]) => !mutualTlsSchemes.some(([name]) => name === key));
      return remaining.length === 0 && entries.length > 0 ? [] : [Object.fromEntries(remaining)];
    });
  }

  const document = convertDocument(
    {
      document(root) {
        context.moveToExtension(root, "jsonSchemaDialect", PREFIX);
        removeMutualTls(root);
      },
      info: (info) => context.moveToExtension(info, "summary", PREFIX),
      license: (license) => context.moveToExtension(license, "identifier", PREFIX),
      components(sections) {
        if (mutualTlsSchemes.length === 0) return;
        sections.securitySchemes = Object.fromEntries(schemes.filter((entry) => !mutualTlsSchemes.includes(entry)));
        sections[`${PREFIX}securitySchemes`] = Object.fromEntries(mutualTlsSchemes);
        context.addNote("a `mutualTLS` scheme", `it moved to \`${PREFIX}securitySchemes\` and \`${PREFIX}security\``);
      },
      pathItem(item) {
        if (typeof item.$ref === "string")
          item.$ref = item.$ref.replace(/^#\/components\/(?=pathItems\/)/, `$&${PREFIX}`);
      },
      operation(operation) {
        removeMutualTls(operation);
        operation.responses ??= { default: { description: "Any response" } };
      },
      encoding(encoding) {
        for (const key of Object.keys(encoding).filter((name) => name.startsWith("x-"))) {
          delete encoding[key];
          context.addNote(`\`${key}\` in an Encoding Object`, "it was removed");
        }
      },
      schema: (schema) => downgrader.convert(schema),
    },
    context,
  );
  // These move last, so that their contents are converted too.
  context.moveToExtension(document, "webhooks", PREFIX);
  const converted = document.components as JsonObject;
  context.descend(["components"], () => context.moveToExtension(converted, "pathItems", PREFIX));
  converted.schemas = { ...(converted.schemas as JsonObject), ...downgrader.convertHoistedSchemas() };
  return document;
}
