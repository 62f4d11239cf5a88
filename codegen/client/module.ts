import type { Capability } from "../../compiler/model.js";
import { formatGroupComment } from "../capability-declarations.js";
import type { NamedGroup } from "../group-names.js";
import { deduplicateIdentifiers, toValueIdentifier } from "../text/identifiers.js";
import { formatBracketedList, formatDataLiteral, formatTypeKey, INDENT, RawCode } from "../text/literals.js";
import { formatGeneratedModule, formatInterface, formatTypeImport, TYPES_IMPORT } from "../text/module.js";
import { CONVERSION_SCHEMAS_IMPORT, referencesGuides } from "./conversion-schemas.js";
import { buildOperationInfo, type ClientModuleContext, formatOperationProperty } from "./operation.js";
import { generateTransportSetup } from "./transport-setup.js";

/**
 * Generates client.ts. Each group has its own table and factory function, so that a bundler can drop the others.
 * @param functionNames - In an SDK, the functions in functions.ts, which have the tables of the operations.
 */
export function generateClientModule(
  groups: readonly NamedGroup[],
  context: ClientModuleContext,
  runtime: string,
  functionNames?: ReadonlyMap<Capability, string>,
): string {
  const { imported, values, pins, methodGuides } = context;
  const { parameter, transport, summary, constants, declareOptions } = generateTransportSetup(context);
  const tableNames = deduplicateIdentifiers(groups.map(({ stem }) => toValueIdentifier(`${stem}Table`)));
  const groupProperties = groups.map(
    ({ group, stem }) => `${formatGroupComment(group, INDENT)}${INDENT}${formatTypeKey(group.name)}: ${stem}Client;\n`,
  );
  const statements = [
    ...declareOptions(),
    ...constants,
    formatInterface("Client", groupProperties),
    `/** A client for every group, ${summary}. */
export function createClient(${parameter}): Client {
  return runtime.createClient(${transport}, ${formatBracketedList("[", tableNames, "]", INDENT, 33 + transport.length)});
}`,
  ];
  function buildTableEntry(capability: Capability): object {
    if (functionNames === undefined) return buildOperationInfo(capability, context);
    const operation = new RawCode(`functions.${functionNames.get(capability)}`);
    const guides = methodGuides.get(capability);
    return guides === undefined ? operation : { operation, guides };
  }
  groups.forEach(({ group, stem }, index) => {
    imported.add("GroupTable");
    const { name, capabilities } = group;
    const descriptor = pins?.groups.get(name)?.digest;
    const isPaginated = capabilities.some(({ pagination }) => pagination !== undefined);
    const paginate = isPaginated ? new RawCode("runtime.createPaginationMethods") : undefined;
    const operations = Object.fromEntries(
      capabilities.map((capability) => [capability.name, () => buildTableEntry(capability)]),
    );
    statements.push(
      formatGroupComment(group, "") +
        formatInterface(
          `${stem}Client`,
          capabilities.map((capability) => formatOperationProperty(capability, context)),
        ),
      `const ${tableNames[index]}: GroupTable = ${formatDataLiteral({ name, descriptor, paginate, operations }, "", Number.POSITIVE_INFINITY)};`,
      `/** A client for this group alone. */
export function create${stem}Client(${parameter}): ${stem}Client {
  return runtime.createGroupClient(${transport}, ${tableNames[index]});
}`,
    );
  });
  const imports = [
    formatTypeImport(imported, runtime),
    `import * as runtime from "${runtime}";`,
    ...values.takeImports(),
  ];
  if ([...methodGuides.values()].some(referencesGuides)) imports.push(CONVERSION_SCHEMAS_IMPORT);
  // Every capability has an input type.
  if (groups.some(({ group }) => group.capabilities.length > 0))
    imports.push(...(functionNames ? ['import * as functions from "./functions.js";'] : []), TYPES_IMPORT);
  return formatGeneratedModule(imports, statements);
}
