import type { Declaration } from "../../../compiler/graph/declarations.js";
import { BINARY, DATE_TRAITS, type View } from "../../../compiler/graph/views.js";
import type { Rest } from "../../../compiler/rest-model.js";
import { ExactNumber, type Json } from "../../../compiler/schema/json.js";
import type { Schema } from "../../../compiler/schema/schema.js";
import type { RestInfo } from "../../../runtime/client/rest-table.js";
import type { ApiInfo } from "../../rest/api.js";
import { getBodyInfo } from "../../rest/response.js";
import { getUrlPath } from "../../rest/route-table.js";
import { escapeCommentText, formatDocComment } from "../../text/comments.js";
import {
  formatBracketedList,
  formatDataLiteral,
  formatInlineLiteral,
  formatStringLiteral,
  formatTypeKey,
  INDENT,
  RawCode,
} from "../../text/literals.js";
import { formatGeneratedModule, formatTypeImport, TYPES_IMPORT } from "../../text/module.js";
import type { ClientOperation, Emitter, EmitterContext } from "../emitter.js";
import { generateHelpersModule } from "./helpers.js";
import { toLastPage } from "./mock-result.js";

const HELPERS = "./msw-helpers.js";
const PATH_PARAMETER = /\{([^{}]*)\}/g;
const DEFAULT_MEDIA_TYPES: Readonly<Record<string, string>> = {
  text: "text/plain",
  binary: "application/octet-stream",
};

type RestClientOperation = ClientOperation & { readonly rest: RestInfo };

/** Generates msw.ts, which has a factory of Mock Service Worker handlers for each REST operation. */
export const MSW_EMITTER: Emitter = {
  name: "msw",
  emit(context) {
    const operations = context.operations.filter((operation): operation is RestClientOperation => !!operation.rest);
    const omittedCount = context.operations.length - operations.length;
    if (omittedCount > 0) {
      context.addNote(
        `msw.ts has no handlers for operations without a REST route (${omittedCount} of ${context.operations.length}). With --rest, every capability has one`,
      );
    }
    context.addDependency("msw", "^2.15.0 || ^3.0.0");
    return [
      { path: "msw.ts", text: new MswModule(context).generate(operations) },
      { path: "msw-helpers.ts", text: generateHelpersModule(context.typescript.runtimeSpecifier) },
    ];
  },
};

class MswModule {
  private readonly helperTypes = new Set(["HandlerOptions"]);
  /** The function that returns each mock, by its code. Many operations return the same type. */
  private readonly mockNames = new Map<string, string>();
  private readonly mockCodeByType = new Map<Declaration, string>();
  private readonly api: ApiInfo;
  private usesTypes = false;

  constructor(private readonly context: EmitterContext) {
    this.api = context.restApi as ApiInfo;
  }

  generate(operations: readonly RestClientOperation[]): string {
    const factories = operations.map((operation) => this.formatFactory(operation));
    const names = operations
      .map((operation) => ({ name: this.getFactoryName(operation), rank: getRouteRank(operation.rest.route) }))
      .sort((a, b) => (a.rank < b.rank ? -1 : Number(a.rank > b.rank)))
      .map(({ name }) => `${name}(undefined, options)`);
    const imports = ['import type { HttpHandler } from "msw";', formatTypeImport(this.helperTypes, HELPERS)];
    if (operations.length > 0) imports.push(`import { defineHandler } from "${HELPERS}";`);
    if (this.usesTypes) imports.push(TYPES_IMPORT);
    return formatGeneratedModule(imports, [
      ...factories,
      `/** Returns a handler for every operation, which responds with its mock. */
export const createHandlers: (options?: HandlerOptions) => HttpHandler[] = (${names.length > 0 ? "options" : ""}) => ${formatBracketedList("[", names, "]", "", 90)};`,
      ...Array.from(this.mockNames, ([code, name]) => `function ${name}(): unknown {\n${INDENT}return ${code};\n}`),
    ]);
  }

  private getFactoryName(operation: ClientOperation): string {
    return `${this.context.typescript.getFunctionName(operation)}Handler`;
  }

  private formatFactory(operation: RestClientOperation): string {
    const { capability, rest, result, event, errors, views } = operation;
    const { responses } = capability.rest as Rest;
    const success = responses.find(({ isError, status }) => !isError && !/^[13]/.test(status));
    const body = success && getBodyInfo(success, this.context.clientModel);
    const reads = (typeof rest.reads === "object" ? rest.reads[success?.status ?? ""] : rest.reads) ?? "json";
    const isStream = event !== undefined && /events|lines/i.test(reads);
    const format = reads === "any" ? "json" : reads === "textOrBinary" ? "binary" : reads;
    const declaredType = body?.mediaType?.includes("*") === false ? body.mediaType : DEFAULT_MEDIA_TYPES[format];
    const mediaType = isStream ? (success?.mediaTypes[0] ?? "text/event-stream") : declaredType;
    const route = {
      route: rest.route,
      basePath: getUrlPath(rest.baseUrl ?? this.api.baseUrl ?? "", this.api) || undefined,
      segments: getMultiSegmentNames(rest),
      status: /^2(?!00)\d\d$/.test(success?.status ?? "") ? Number(success?.status) : undefined,
      format: format === "json" ? undefined : format,
      mediaType: mediaType === "application/json" ? undefined : mediaType,
      events: rest.events,
      page: format === "json" ? getPageParameter(operation) : undefined,
    };

    let resultType: string;
    let mock: string | undefined;
    if (format === "nothing") resultType = "void";
    else if (format === "binary") [resultType, mock] = [this.importType("Bytes"), '"mock"'];
    else if (isStream) {
      resultType = `Array<${this.formatWireType(event, views.result)}>`;
      mock = formatMock([this.context.mocks.generateValue(event.schema, "result").value]);
    } else {
      resultType = this.formatWireType(result, views.result);
      mock = this.formatResultMock(operation, body?.schema ?? { type: "object" });
    }
    const errorTypes = errors.map(
      ([status, payload]) =>
        `${/^\d+$/.test(status) ? status : formatTypeKey(status)}: ${payload ? this.formatWireType(payload, views.result) : "undefined"}`,
    );
    const parameters = Array.from(rest.route.matchAll(PATH_PARAMETER), ([, name]) =>
      formatStringLiteral(name as string),
    );
    const typeArguments = [
      resultType,
      errorTypes.length === 0 ? "unknown" : `{ ${errorTypes.join("; ")} }`,
      this.formatBodyType(operation),
      [...new Set(parameters)].join(" | ") || "never",
    ];
    const head = `export const ${this.getFactoryName(operation)}: ${this.importType("HandlerFactory")}`;
    if (mock !== undefined && !this.mockNames.has(mock))
      this.mockNames.set(mock, `createMock${this.mockNames.size + 1}`);
    const args = [formatInlineLiteral(route), ...(mock === undefined ? [] : [this.mockNames.get(mock)])];
    return `${formatDocComment("", escapeCommentText(`${capability.summary} (\`${rest.route}\`)`))}${head}${formatBracketedList("<", typeArguments, ">", "", head.length)} =
${INDENT}/* @__PURE__ */ defineHandler(${args.join(", ")});`;
  }

  private formatResultMock(operation: ClientOperation, schema: Schema): string {
    const { capability, result, pagination, id } = operation;
    const { mocks, clientModel, addNote } = this.context;
    const hasExample = capability.examples[0]?.output !== undefined && schema === capability.output;
    const isShared = !hasExample && pagination === undefined && schema === result?.schema;
    const cached = isShared ? this.mockCodeByType.get(result) : undefined;
    if (cached !== undefined) return cached;
    const { value, isValid } = hasExample ? mocks.generateResult(operation) : mocks.generateValue(schema, "result");
    if (!isValid) addNote(`msw.ts: the mock result of ${id} may not match its schema; pass a result to its handler`);
    const code = formatMock(pagination ? toLastPage(value, pagination, schema, clientModel) : value);
    if (isShared) this.mockCodeByType.set(result, code);
    return code;
  }

  /** Returns the type of `request.json()`, which is `unknown` unless the JSON body has the input's property names. */
  private formatBodyType({ rest, capability, input, views }: RestClientOperation): string {
    const { body } = rest;
    if (body === undefined || (body.as ?? "json") !== "json" || body.wireNames !== undefined) return "unknown";
    const inputType = this.formatWireType(input, views.input);
    if (body.parameter !== undefined) return `Required<${inputType}>[${formatStringLiteral(body.parameter)}]`;
    const others = (capability.rest as Rest).parameters.filter(({ location }) => location !== "body");
    if (others.length === 0) return inputType;
    return `Omit<${inputType}, ${others.map(({ name }) => formatStringLiteral(name)).join(" | ")}>`;
  }

  private formatWireType(declaration: Declaration | undefined, view: View): string {
    const type = this.context.typescript.formatType(declaration, view);
    this.usesTypes ||= /\btypes\./.test(type);
    const isConverted = (declaration?.traits ?? 0) & view.activeTraits & (DATE_TRAITS | BINARY);
    return isConverted ? `${this.importType("Wire")}<${type}>` : type;
  }

  private importType(name: string): string {
    this.helperTypes.add(name);
    return name;
  }
}

/** Returns a sort key that puts `/users/me` before `/users/{id}:cancel`, and that before `/users/{id}`. */
function getRouteRank(route: string): string {
  const [path = "", fixedQuery] = route.split("?");
  const ranks = path.split("/").map((segment) => (/^\{[^{}]*\}$/.test(segment) ? 2 : Number(segment.includes("{"))));
  return ranks.join("") + (fixedQuery === undefined ? "4" : "3");
}

function getMultiSegmentNames({ path = [] }: RestInfo): string[] | undefined {
  const names = path.flatMap((parameter) =>
    typeof parameter === "object" && (parameter.segments !== undefined || parameter.allowReserved)
      ? (parameter.wireName ?? parameter.name)
      : [],
  );
  return names.length === 0 ? undefined : names;
}

/** Returns where a request selects its page, for the styles in which only an empty page ends the list. */
function getPageParameter({ pagination, capability }: ClientOperation): object | undefined {
  if (pagination?.parameter === undefined || pagination.style === "cursor") return undefined;
  const { parameter, items, style, firstPage } = pagination;
  const [name, ...path] = parameter;
  const { parameters, body } = capability.rest as Rest;
  const first = style === "offset" ? 0 : firstPage;
  if (name === body?.parameter) return { in: "body", path, first, items };
  const { location, wireName } = parameters.find((candidate) => candidate.name === name) ?? {};
  return location === "query" || location === "body"
    ? { in: location, path: [wireName, ...path], first, items }
    : undefined;
}

function formatMock(value: Json): string {
  return formatDataLiteral(replaceExactNumbers(value), INDENT, 10);
}

/** A number literal would round an integer beyond 2^53. */
function replaceExactNumbers(value: Json): unknown {
  if (value instanceof ExactNumber) return /^-?\d+$/.test(String(value)) ? new RawCode(`${value}n`) : Number(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(replaceExactNumbers);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, replaceExactNumbers(item as Json)]));
}
