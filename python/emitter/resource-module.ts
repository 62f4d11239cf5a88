// One module for each group: the table of its operations, and a synchronous and an asynchronous class of methods.
import { type Group, KINDS, type RestInfo } from "../../entries/emitter.js";
import { BOWLINE_RUNTIME, getBowlineVariants } from "./bowline.js";
import type { TypedOperation } from "./operation-types.js";
import {
  BYTES,
  containsType,
  DATE_TYPE,
  DECIMAL_NUMBER,
  FILE_INPUT,
  FLOAT,
  getClasses,
  NONE,
  type Parameter,
  type PythonType,
  resolveMembers,
} from "./python-type.js";
import {
  assignSnakeCaseNames,
  createNameAllocator,
  formatDocstring,
  formatString,
  formatValue,
  HEADER,
} from "./syntax.js";
import { TypePrinter } from "./type-printer.js";

/** A group, with its names in Python. */
export interface Resource {
  readonly group: Group;
  readonly operations: readonly TypedOperation[];
  /** The client's property. */
  readonly propertyName: string;
  readonly moduleName: string;
  readonly className: string;
  readonly asyncClassName: string;
}

/** A method that calls an operation. */
export interface Variant {
  /** Follows the operation's name. Empty for the plain call. */
  readonly suffix: string;
  /** For any other, what it does instead. */
  readonly summary?: string;
  /** The method of `SyncResource` and `AsyncResource` that it calls, and any further argument. */
  readonly implementation: string;
  readonly mode?: string;
  /** Replaces the operation's parameters with one positional string of this name. */
  readonly soleParameter?: string;
  /** Whether it returns at once in `AsyncClient` too. */
  readonly isImmediate?: boolean;
  /** @param prefix - `_rt.` or `_rt.Async`, for a class such as `Stream`. */
  formatReturnType(prefix: string): string;
}

const RESERVED_METHOD_NAMES = new Set(["l"]);
const RESERVED_PARAMETER_NAMES = new Set(["self", "request_options", "l"]);
const CONVERTED_SCALARS = new Set([DATE_TYPE, DECIMAL_NUMBER, FILE_INPUT, FLOAT]);
const BODY_INDENT = "        ";

export function generateResourceModule(
  { group, operations, className, asyncClassName }: Resource,
  isBowline: boolean,
): string {
  const runtime = isBowline ? BOWLINE_RUNTIME : "_rt";
  const printer = new TypePrinter("_models.");
  const names = assignSnakeCaseNames(
    operations.map(({ operation }) => operation.capability.name),
    RESERVED_METHOD_NAMES,
  );
  printer.shadowedNames = new Set(names.values());
  const allocateMethodName = createNameAllocator(names.values(), "_");
  const allocateConstantName = createNameAllocator([], "_");
  let tables = "";
  let syncMethods = "";
  let asyncMethods = "";
  for (const typed of operations) {
    const name = names.get(typed.operation.capability.name) as string;
    const constantName = allocateConstantName(`_${name.toUpperCase().normalize("NFKC")}_OPERATION`);
    tables += `${constantName} = ${formatOperationTable(typed, isBowline)}\n`;
    const { docstring, ...parameters } = formatParameters(typed, printer);
    const variants = [...getVariants(typed, printer), ...(isBowline ? getBowlineVariants(typed, printer) : [])];
    for (const { suffix, summary, implementation, mode, soleParameter, isImmediate, formatReturnType } of variants) {
      const { signature, input } = soleParameter
        ? {
            signature: `${BODY_INDENT}self,\n${BODY_INDENT}${soleParameter}: ${printer.use("str")},\n${BODY_INDENT}*,\n`,
            input: soleParameter,
          }
        : parameters;
      const methodName = suffix === "" ? name : allocateMethodName(name.replace(/_$/, "") + suffix);
      const docs = summary === undefined ? docstring : formatDocstring(`Like \`${name}\`, but ${summary}`, BODY_INDENT);
      const call = `self.${implementation}(${constantName}, ${input}, request_options${mode ? `, "${mode}"` : ""})`;
      const head = `def ${methodName}(\n${signature}${BODY_INDENT}request_options: ${runtime}.RequestOptions | None = None,\n    ) ->`;
      const returnType = formatReturnType("_rt.");
      const body = docs + BODY_INDENT + (returnType === "None" ? "" : "return ");
      syncMethods += `\n    ${head} ${returnType}:\n${body}${call}\n`;
      const [modifier, operator] = isImmediate ? ["", ""] : ["async ", "await "];
      asyncMethods += `\n    ${modifier}${head} ${formatReturnType("_rt.Async")}:\n${body}${operator}${call}\n`;
    }
  }
  const docstring = group.isDescribed ? formatDocstring(`${group.summary}\n\n${group.docs ?? ""}`, "    ") : "";
  const classes = [
    `class ${className}(${printer.use(`${runtime}.SyncResource`)}):\n${docstring}${syncMethods}`,
    `class ${asyncClassName}(${runtime}.AsyncResource):\n${docstring}${asyncMethods}`,
  ];
  return `${HEADER}${printer.formatImports()}\n${tables}\n\n${classes.join("\n\n")}`;
}

function getVariants(typed: TypedOperation, printer: TypePrinter): Variant[] {
  const { operation, result, event, pageItem } = typed;
  const { rest } = operation;
  const resultType = printer.print(result, "received");
  const formatStreamType = (prefix: string, reads: RestInfo["reads"]): string => {
    const item = printer.print(event as PythonType, "received");
    const formats = typeof reads === "object" ? Object.values(reads) : [reads];
    const isWholeItem = formats.includes("jsonLines") || rest?.events !== undefined;
    return `${prefix}Stream[${isWholeItem ? item : `_rt.Event[${item}]`}]`;
  };
  const formatReturnType = (prefix: string): string => {
    if (operation.event === undefined) return resultType;
    const isOnlyStream = result === NONE && typeof rest?.reads !== "object";
    return formatStreamType(prefix, rest?.reads) + (isOnlyStream ? "" : ` | ${resultType}`);
  };
  const variants: Variant[] = [{ suffix: "", implementation: "_call", formatReturnType }];
  if (rest?.stream !== undefined) {
    variants.push({
      suffix: "_stream",
      summary: "asks for a stream.",
      implementation: "_call",
      mode: "stream",
      formatReturnType: (prefix) => formatStreamType(prefix, rest.stream?.reads),
    });
  }
  if (rest !== undefined && resolveMembers(result).includes(BYTES)) {
    variants.push({
      suffix: "_chunks",
      summary: "returns the body in chunks as they arrive.",
      implementation: "_call",
      mode: "download",
      formatReturnType: (prefix) => `${prefix}Stream[${printer.use("bytes")}]`,
    });
  }
  if (pageItem !== undefined) {
    variants.push({
      suffix: "_items",
      summary: "iterates over the items of all pages.",
      implementation: "_paginate",
      isImmediate: true,
      formatReturnType: (prefix) => `${prefix}Pager[${printer.print(pageItem, "received")}, ${resultType}]`,
    });
  }
  return variants;
}

/** Returns the parameter list, the dict of the arguments, and the docstring of an operation's method. */
function formatParameters(
  { operation, parameters }: TypedOperation,
  printer: TypePrinter,
): { signature: string; input: string; docstring: string } {
  const names = assignSnakeCaseNames(
    parameters.map(({ wireName }) => wireName),
    RESERVED_PARAMETER_NAMES,
  );
  let signature = `${BODY_INDENT}self,\n${BODY_INDENT}*,\n`;
  let entries = "";
  let bodyEntries = "";
  let argumentDocs = "";
  for (const { wireName, type, isRequired, description, body } of parameters) {
    const name = names.get(wireName) as string;
    const annotation = isRequired
      ? printer.print(type, "argument")
      : `${printer.print(type, "argument", "_rt.Unset")} = _rt.UNSET`;
    signature += `${BODY_INDENT}${name}: ${annotation},\n`;
    const entry = `${BODY_INDENT}    ${formatString(wireName)}: ${name},\n`;
    if (body === undefined) entries += entry;
    else bodyEntries += `    ${entry}`;
    if (description !== "") argumentDocs += `\n    ${name}: ${description.trim().replace(/\n(?!\n)/g, "\n        ")}`;
  }
  const body = parameters.at(-1)?.body;
  if (body !== undefined) {
    const object = `{\n${bodyEntries}${BODY_INDENT}    }`;
    const value = body.isRequired ? object : `_rt.omit_if_empty(${object})`;
    entries += `${BODY_INDENT}    ${formatString(body.wireName)}: ${value},\n`;
  }
  const { summary, docs, deprecated, deprecationReason = "", sunset } = operation.capability;
  const removal = sunset === undefined ? "" : `, and will be removed on ${sunset}`;
  const deprecation = deprecated && `Deprecated${removal}. ${deprecationReason}`.trim();
  const sections = [summary, docs, deprecation, argumentDocs && `Args:${argumentDocs}`];
  return {
    signature,
    input: entries === "" ? "{}" : `{\n${entries}${BODY_INDENT}}`,
    docstring: formatDocstring(sections.filter(Boolean).join("\n\n"), BODY_INDENT),
  };
}

/** Prints an annotation that the runtime evaluates, in a namespace of its own. */
function printType(type: PythonType): string {
  return new TypePrinter("_models.").print(type, "received");
}

/** Formats the `arguments` of an `Operation`: the types that affect how the runtime sends a value. */
function formatArgumentTypes(parameters: readonly Parameter[]): string | undefined {
  const needsConversion = (member: PythonType): boolean => member.kind === "reference" || CONVERTED_SCALARS.has(member);
  const converted = parameters.filter(({ type }) => containsType(type, needsConversion));
  if (converted.length === 0) return undefined;
  const toEntry = ({ wireName, type }: Parameter): [string, unknown] => [wireName, printType(type)];
  const entries = converted.filter(({ body }) => body === undefined).map(toEntry);
  const properties = converted.filter(({ body }) => body !== undefined);
  if (properties[0]?.body) entries.push([properties[0].body.wireName, Object.fromEntries(properties.map(toEntry))]);
  return `arguments=${formatValue(Object.fromEntries(entries))}`;
}

/** Formats the runtime's `Operation`. */
function formatOperationTable(typed: TypedOperation, isBowline: boolean): string {
  const { operation, result, event, dryRun, errors } = typed;
  const { id, capability, rest, pagination } = operation;
  const info = {
    effect: capability.effect,
    idempotent: (capability.effect !== "read" && capability.idempotent) || undefined,
    idempotencyHeader: operation.idempotencyHeader,
    async: capability.async === "never" ? undefined : capability.async,
    stepUp: capability.stepUp || undefined,
    scopes: rest === undefined ? capability.scopes : undefined,
    group: isBowline ? operation.group.name : undefined,
    dryRun: dryRun && printType(dryRun),
    upload: capability.upload && true,
    stream: operation.streamFormat,
    nullable: ((operation.result?.node.getPossibleKinds() ?? 0) & KINDS.null) !== 0 || undefined,
    fileLists: findFileLists(typed),
    rest,
    pagination,
  };
  const payloads = Object.fromEntries(errors.map(([status, payload]) => [status, printType(payload)]));
  const lines = [
    formatString(id),
    formatValue(info),
    formatArgumentTypes(typed.parameters),
    result !== NONE && `result=${formatString(printType(result))}`,
    event !== undefined && `event=${formatString(printType(event))}`,
    errors.length > 0 && `errors=${formatValue(payloads)}`,
  ];
  return `_rt.Operation(\n    ${lines.filter(Boolean).join(",\n    ")},\n)`;
}

/** Returns the wire names of the fields of a multipart body that are lists of files. */
function findFileLists({ operation, parameters }: TypedOperation): string[] | undefined {
  const body = operation.rest?.body;
  if (body?.as !== "multipart") return undefined;
  const whole = parameters.find((parameter) => parameter.wireName === body.parameter && !parameter.body);
  const fields = whole === undefined ? parameters : getClasses(whole.type).flatMap(({ fields = [] }) => fields);
  const wireNames = new Map(Object.entries(body.wireNames ?? {}));
  const names = fields
    .filter(({ type }) => type !== FILE_INPUT && containsType(type, (member) => member === FILE_INPUT))
    .map(({ wireName }) => wireNames.get(wireName) ?? wireName);
  return names.length === 0 ? undefined : names;
}
