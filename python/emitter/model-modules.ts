// The `models` package. It has many small modules and loads each on first use, because creating a pydantic class
// takes about a millisecond and a large API has thousands.
import {
  assignFileStems,
  type Declaration,
  findStronglyConnectedComponents,
  type OutputFile,
} from "../../entries/emitter.js";
import type { Definition, Field } from "./python-type.js";
import {
  assignSnakeCaseNames,
  createNameAllocator,
  formatDocstring,
  formatString,
  HEADER,
  toSnakeCase,
} from "./syntax.js";
import { TypePrinter } from "./type-printer.js";

/** The attributes of `Model`, which a field must not hide, and a name that linters reject as ambiguous. */
const RESERVED_FIELD_NAMES = new Set(
  `construct copy dict from_orm json l model_computed_fields model_config model_construct model_copy model_dump
  model_dump_json model_extra model_fields model_fields_set model_json_schema model_parametrized_name model_post_init
  model_rebuild model_validate model_validate_json model_validate_strings mro parse_file parse_obj parse_raw register
  schema schema_json to_dict update_forward_refs validate`.split(/\s+/),
);

/** The printed definitions of one declaration. */
interface Unit {
  readonly owner: Declaration;
  readonly printer: TypePrinter;
  readonly definitions: Definition[];
  readonly classTexts: string[];
}

export function generateModelModules(definitions: readonly Definition[]): OutputFile[] {
  const units = new Map<Declaration, Unit>();
  for (const definition of definitions) {
    const { owner, fields } = definition;
    const unit = units.get(owner) ?? { owner, printer: new TypePrinter(""), definitions: [], classTexts: [] };
    units.set(owner, unit);
    unit.definitions.push(definition);
    if (fields !== undefined) unit.classTexts.push(formatClass(definition, fields, unit.printer));
    else printAlias(definition, unit.printer);
  }
  // Types that refer to each other share a module, so that imports have no cycles.
  const components = findStronglyConnectedComponents(units.values(), ({ printer }) =>
    Array.from(printer.references, ({ owner }) => units.get(owner) as Unit),
  );
  const allocateName = createNameAllocator([], "_");
  const preferredNames = components.map(([unit]) => allocateName(toSnakeCase(unit?.owner.name ?? "")));
  const stems = assignFileStems(preferredNames);
  const moduleNames = new Map<Declaration, string>();
  const files = components.map((component, index) => {
    const name = stems.get(preferredNames[index] as string) as string;
    for (const { owner } of component) moduleNames.set(owner, name);
    return { path: `models/${name}.py`, text: formatModule(component, name, moduleNames) };
  });
  return [{ path: "models/__init__.py", text: formatIndex(definitions, moduleNames) }, ...files];
}

function formatClass(definition: Definition, fields: readonly Field[], printer: TypePrinter): string {
  const { name, description, isArgumentType } = definition;
  const names = assignSnakeCaseNames(
    fields.map(({ wireName }) => wireName),
    RESERVED_FIELD_NAMES,
  );
  printer.shadowedNames = new Set(names.values());
  const printField = isArgumentType ? printDictKey : printModelField;
  let body = "";
  for (const field of fields) {
    const fieldName = names.get(field.wireName) as string;
    body += `    ${fieldName}: ${printField(field, printer, fieldName)}\n${formatDocstring(field.description, "    ")}`;
  }
  printer.shadowedNames = new Set();
  const readOnlyNames = fields.filter(({ isReadOnly }) => isReadOnly).map(({ wireName }) => formatString(wireName));
  const hasReadOnly = readOnlyNames.length > 0 && !isArgumentType;
  const readOnly = hasReadOnly ? `    __read_only__ = (${readOnlyNames.join(", ")},)\n` : "";
  const sections = [formatDocstring(description, "    "), body, readOnly].filter(Boolean);
  const bases = isArgumentType ? `${printer.use("_typing.TypedDict")}, total=False` : printer.use("_rt.Model");
  return `class ${name}(${bases}):\n${sections.join("\n") || "    pass\n"}`;
}

function printModelField({ wireName, type, isRequired, isTag }: Field, printer: TypePrinter, name: string): string {
  const usage = isTag ? "exact" : "received";
  let annotation = isRequired ? printer.print(type, usage) : printer.print(type, usage, "None");
  if (name !== wireName)
    annotation = `${printer.use("Annotated")}[${annotation}, _rt.alias(${formatString(wireName)})]`;
  return isRequired ? annotation : `${annotation} = None`;
}

function printDictKey({ type, isRequired }: Field, printer: TypePrinter): string {
  const annotation = printer.print(type, "argument");
  return isRequired ? `_typing.Required[${annotation}]` : annotation;
}

function printAlias({ type, isArgumentType }: Definition, printer: TypePrinter): string {
  return printer.print(type, isArgumentType ? "argument" : "exact");
}

function formatModule(units: readonly Unit[], name: string, moduleNames: ReadonlyMap<Declaration, string>): string {
  const printer = new TypePrinter("");
  for (const unit of units) printer.merge(unit.printer);
  const aliases = units.flatMap(({ definitions }) => definitions.filter(({ fields }) => fields === undefined));
  const statements = [...units.flatMap(({ classTexts }) => classTexts), ...formatAliases(aliases, printer)];
  const imported = [...printer.references].filter(({ owner }) => moduleNames.get(owner) !== name);
  const imports = Array.from(
    groupNamesByModule(imported, moduleNames),
    ([module, names]) => `from .${module} import ${names.join(", ")}\n`,
  );
  return `${HEADER}${printer.formatImports()}${imports.sort().join("")}\n\n${statements.join("\n\n")}`;
}

/** Unlike an annotation, an alias is evaluated at once. So it follows those that it uses, or is quoted if recursive. */
function formatAliases(aliases: readonly Definition[], printer: TypePrinter): string[] {
  const local = new Set(aliases);
  const getTargets = (alias: Definition): Definition[] => {
    const scanner = new TypePrinter("");
    printAlias(alias, scanner);
    return [...scanner.references].filter((target) => local.has(target));
  };
  return findStronglyConnectedComponents(aliases, getTargets).flatMap((component) =>
    component.map((alias) => {
      const { name, description } = alias;
      const text = printAlias(alias, printer);
      const statement =
        component.length > 1 || getTargets(alias).includes(alias)
          ? `${name} = ${printer.use("TypeAliasType")}("${name}", ${formatString(text)})`
          : `${name}: ${printer.use("TypeAlias")} = ${text}`;
      return `${statement}\n${formatDocstring(description, "")}`;
    }),
  );
}

function groupNamesByModule(
  definitions: readonly Definition[],
  moduleNames: ReadonlyMap<Declaration, string>,
): Map<string, string[]> {
  const namesByModule = new Map<string, string[]>();
  for (const { name, owner } of definitions) {
    const module = moduleNames.get(owner) as string;
    const names = namesByModule.get(module) ?? [];
    names.push(name);
    namesByModule.set(module, names);
  }
  return namesByModule;
}

function formatIndex(definitions: readonly Definition[], moduleNames: ReadonlyMap<Declaration, string>): string {
  const docstring = '"""The types of the API. Each is loaded on first use."""\n';
  if (definitions.length === 0) return HEADER + docstring;
  let imports = "";
  let entries = "";
  for (const [module, names] of groupNamesByModule(definitions, moduleNames)) {
    imports += `    from .${module} import ${names.map((name) => `${name} as ${name}`).join(", ")}\n`;
    entries += `        "${module}": "${names.join(" ")}",\n`;
  }
  return `${HEADER}${docstring}
import typing as _typing

if _typing.TYPE_CHECKING:
${imports}else:
    from .._runtime import export_lazily as _export_lazily

    _export_lazily(globals(), {
${entries}    })
`;
}
