import type { Capability } from "../../compiler/model.js";
import type { OperationInfo } from "../../runtime/client/transport.js";
import type { NamedGroup } from "../group-names.js";
import { formatBracketedList, formatDataLiteral, formatInlineLiteral, INDENT, RawCode } from "../text/literals.js";
import { formatGeneratedModule, formatTypeImport, TYPES_IMPORT } from "../text/module.js";
import { CONVERSION_SCHEMAS_IMPORT, referencesGuides } from "./conversion-schemas.js";
import { findPlainIntegers, formatRestFeatures } from "./features.js";
import { buildOperationInfo, type ClientModuleContext, getOperationType } from "./operation.js";
import { formatPaginatedType, formatPaginationFunctions, getPaginationFunctionNames } from "./pagination.js";
import { generateTransportSetup } from "./transport-setup.js";

/**
 * Generates functions.ts. Each operation is a constant with its own table and runtime features, so that a bundler
 * keeps only those that a program imports.
 */
export function generateFunctionsModule(
  groups: readonly NamedGroup[],
  context: ClientModuleContext,
  runtime: string,
  names: ReadonlyMap<Capability, string>,
): string {
  const { imported, pins, values } = context;
  const { parameter, connection, optionTypes, constants } = generateTransportSetup(context);
  const featureConstants = new Map<string, string>();
  let usesGuides = false;

  function formatFunction(group: string, capability: Capability): string {
    const { comment, typeArguments, variants, runtimeTypes } = getOperationType(capability, context);
    const generic = capability.rest === undefined ? "OperationFunction" : "RestFunction";
    for (const name of [generic, ...runtimeTypes]) imported.add(name);
    const allArguments = [...typeArguments];
    if (variants.length > 0) allArguments.push(...(typeArguments.length < 3 ? ["unknown"] : []), variants.join(" & "));

    const info = buildOperationInfo(capability, context) as OperationInfo;
    let { guides } = info;
    const integers = guides && findPlainIntegers(capability, info, context);
    if (guides !== undefined && integers !== undefined) {
      context.methodGuides.set(capability, guides);
      guides = guides["input"] && { input: guides["input"] };
    }
    usesGuides ||= guides !== undefined && referencesGuides(guides);
    const data = { ...info, guides, integers: integers?.length ? integers : undefined, features: undefined as unknown };
    const features = info.rest && formatRestFeatures(capability, data as OperationInfo, context);
    if (features) {
      if (!featureConstants.has(features)) featureConstants.set(features, `$features${featureConstants.size}`);
      data.features = new RawCode(featureConstants.get(features) as string);
    }
    const needsConversion = info.guides?.["input"] ?? info.converts ?? info.checks ?? info.stream;
    const target = { group, name: capability.name, descriptor: pins?.groups.get(group)?.digest };
    const head = `export const ${names.get(capability)}: ${generic}`;
    const type = formatBracketedList("<", allArguments, ">", "", head.length + 43);
    return `${comment.replace(/^ {2}/gm, "")}${head}${type} = /* @__PURE__ */ runtime.defineOperation(
${INDENT}${formatInlineLiteral(target)},
${INDENT}${formatDataLiteral(data, INDENT)},${needsConversion ? `\n${INDENT}runtime.sendConverted,` : ""}
);`;
  }
  const paginationNames = getPaginationFunctionNames(names);
  function formatPagination(capability: Capability): string[] {
    const functionNames = paginationNames.get(capability);
    if (functionNames === undefined) return [];
    const type = formatPaginatedType(capability, getOperationType(capability, context).typeArguments, imported);
    return formatPaginationFunctions(names.get(capability) as string, functionNames, type, imported);
  }
  const functions = groups.flatMap(({ group }) =>
    group.capabilities.flatMap((capability) => [
      formatFunction(group.name, capability),
      ...formatPagination(capability),
    ]),
  );

  const exported = ["bindOperation", "BowlineError", "isError", "withResponse", "type Connection"];
  if (imported.has("RestFunction")) exported.push("refreshOnUnauthorized", "RestError", "type Interceptor");
  if (paginationNames.size > 0) exported.push("type PageParam", "type ResultPage");
  if (featureConstants.size > 0) imported.add("RestFeatures");
  const imports = [formatTypeImport(imported.add("Connection"), runtime)];
  if (functions.length > 0 || connection.includes("runtime.")) imports.push(`import * as runtime from "${runtime}";`);
  if (optionTypes.length > 0) imports.push(formatTypeImport(["ClientOptions"], "./client.js"));
  imports.push(...values.takeImports().filter((line) => usesGuides || line !== CONVERSION_SCHEMAS_IMPORT));
  imports.push(...(functions.length > 0 ? [TYPES_IMPORT] : []));
  return formatGeneratedModule(imports, [
    ...(optionTypes.length > 0 ? [`export type { ${optionTypes.join(", ")} } from "./client.js";`] : []),
    `export ${formatBracketedList("{", exported, "}", "", runtime.length + 16)} from "${runtime}";`,
    ...constants,
    `/** Creates the first argument of each function in this file. It takes what \`createClient\` takes. */
export function createConnection(${parameter}): Connection {
  return ${connection};
}`,
    ...Array.from(featureConstants, ([features, name]) => `const ${name}: RestFeatures = { ${features} };`),
    ...functions,
  ]);
}
