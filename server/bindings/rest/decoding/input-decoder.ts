import type { ParameterInfo } from "../../../../runtime/client/rest-table.js";
import type { RestRoute } from "../../../../runtime/rest/route-table.js";
import { isObject, type JsonObject, setOwnProperty } from "../../../../runtime/validation/json.js";
import { findClosestProperty, formatPropertyName } from "../../../../runtime/validation/messages.js";
import { createProblemError, ProblemError } from "../../../dispatch/problem-error.js";
import type { IncomingRequest } from "../../../http/messages.js";
import { decodeUtf8 } from "../../json-body.js";
import { readRequestBytes } from "../../request-parts.js";
import { type Captures, matchTemplate, parseTemplate, type Template } from "../path-trie.js";
import type { Upload } from "../uploads/upload.js";
import { decodePercents, type Fields, parseCookies, parseUrlEncoded, splitPair } from "./fields.js";
import { BodyDecoder } from "./request-body.js";
import { decodeFields, decodeString, type TypedParameter } from "./styles.js";
import { JsonKind, type WireType } from "./wire-type.js";
import { convertWireValue, createInvalidInputError, type WireEntries, type WireValue } from "./wire-value.js";

const trimWhitespace = (text: string): string => text.trim();

/** Maps a request to the input of one route. It is the inverse of `prepareRequest` in runtime/rest/request.ts. */
export class InputDecoder {
  private readonly pathParameters: ReadonlyMap<string, TypedParameter>;
  private readonly queryParameters: readonly TypedParameter[];
  private readonly headerParameters: readonly TypedParameter[];
  private readonly cookieParameters: readonly TypedParameter[];
  /** The query that is part of the route itself, as in `POST /jobs?action=cancel`. */
  private readonly routeQuery: readonly (readonly [name: string, value: Template])[];
  /** The input name of each body property by its wire name, or undefined for a name that the body must not have. */
  private readonly bodyNames = new Map<string, string | undefined>();
  private readonly bodyDecoder: BodyDecoder | undefined;
  private readonly querystringDecoder: BodyDecoder | undefined;

  constructor(
    private readonly route: RestRoute,
    private readonly type: WireType,
    private readonly requiredNames: readonly string[],
    private readonly credentialParameters: readonly string[],
  ) {
    const toParameter = (info: ParameterInfo): TypedParameter => {
      const details = typeof info === "string" ? { name: info } : info;
      return { wireName: details.name, ...details, type: type.getChild(details.name) };
    };
    const template = route.route.replace(/#(?![^{]*\}).*/s, "");
    const declaredInPath = (route.path ?? []).map(toParameter);
    this.pathParameters = new Map(
      parseTemplate(template).names.map((name) => [
        name,
        declaredInPath.find(({ wireName }) => wireName === name) ?? toParameter(name),
      ]),
    );
    this.queryParameters = (route.query ?? []).map(toParameter);
    this.headerParameters = (route.header ?? []).map(toParameter);
    this.cookieParameters = (route.cookie ?? []).map(toParameter);
    const pairs = /\?(?![^{]*\})(.+)/s.exec(template)?.[1]?.split("&").map(splitPair) ?? [];
    this.routeQuery = pairs.map(([name, value]) => [name, parseTemplate(value)]);

    const { body, consumes, querystring } = route;
    if (querystring !== undefined) {
      const queryType = type.getChild(querystring.parameter);
      this.querystringDecoder = new BodyDecoder(querystring, undefined, queryType, queryType.propertyNames);
    }
    if (body?.parameter !== undefined) {
      const bodyType = type.getChild(body.parameter);
      this.bodyDecoder = new BodyDecoder(body, consumes, bodyType, bodyType.propertyNames);
    } else if (body !== undefined) {
      const otherNames = this.nonBodyParameters.map(({ name }) => name).concat(querystring?.parameter ?? []);
      const renamed = Object.entries(body.wireNames ?? {});
      for (const name of [...otherNames, ...renamed.map(([name]) => name)]) this.bodyNames.set(name, undefined);
      for (const [name, wireName] of renamed) this.bodyNames.set(wireName, name);
      const names = type.propertyNames.filter((name) => !otherNames.includes(name));
      this.bodyDecoder = new BodyDecoder(body, consumes, type, names);
    }
  }

  /** Whether the route has a query of its own, which a request must have to match it. */
  get hasRouteQuery(): boolean {
    return this.routeQuery.length > 0;
  }

  /** Decodes everything except the body. Throws a `ProblemError` if the request is malformed. */
  decodeParameters(request: IncomingRequest, captures: Captures): JsonObject {
    const input: JsonObject = {};
    const setValue = (name: string, wire: WireValue): void =>
      setOwnProperty(input, name, convertWireValue(wire, this.type.getChild(name), [name]));
    const query = request.query === "" ? undefined : parseUrlEncoded(request.query);
    const allCaptures = this.hasRouteQuery ? [...captures, ...(this.takeRouteQuery(query) ?? [])] : captures;
    for (const [wireName, text] of allCaptures) {
      // A variable of the server URL is no parameter.
      const parameter = this.pathParameters.get(wireName);
      if (parameter !== undefined) setValue(parameter.name, decodeString(text, parameter, decodePercents));
    }
    for (const parameter of this.headerParameters) {
      const text = request.header(parameter.wireName.toLowerCase());
      if (text === undefined) continue;
      const isEmptyList = text === "" && parameter.type.declares(JsonKind.array);
      setValue(parameter.name, isEmptyList ? [] : decodeString(text, parameter, trimWhitespace));
    }
    if (this.cookieParameters.length > 0) {
      for (const [name, wire] of this.decodeCookies(request.header("cookie") ?? "")) setValue(name, wire);
    }
    if (query === undefined) return input;
    if (this.route.querystring !== undefined) {
      const text = this.removeReservedPairs(request.query);
      const value = text === "" ? undefined : this.querystringDecoder?.decodeQuerystring(text);
      return value === undefined ? input : { ...input, [this.route.querystring.parameter]: value };
    }
    for (const name of this.credentialParameters) {
      if (!this.queryParameters.some(({ wireName }) => wireName === name)) query.take(name);
    }
    for (const [name, wire] of decodeFields(query, this.queryParameters)) setValue(name, wire);
    for (const name of query.names) {
      // An ignored filter would widen the call, so an unknown parameter is an error.
      if (this.route.others !== "query" || this.type.propertyNames.includes(name)) throw this.createUnknownError(name);
      setValue(name, (query.take(name) as string[]).map(query.unescapeText));
    }
    return input;
  }

  /** Adds the body to `input`. Throws a `ProblemError` if it is malformed, or if the route has none. */
  async decodeBody(
    request: IncomingRequest,
    input: JsonObject,
    maxBytes: number,
    upload?: Upload,
  ): Promise<JsonObject> {
    const { bodyDecoder, bodyNames } = this;
    if (bodyDecoder === undefined) {
      if (/^(?:\{\s*\}|null)?$/.test(decodeUtf8(await readRequestBytes(request, maxBytes)).trim())) return input;
      throw createProblemError("malformed-request", { hint: `${this.route.route} takes no request body.` });
    }
    const body = await bodyDecoder.decode(
      request,
      maxBytes,
      bodyNames.size === 0 ? undefined : this.toInputName,
      upload,
    );
    const parameter = this.route.body?.parameter;
    if (body === undefined) return input;
    if (parameter !== undefined) return { ...input, [parameter]: body };
    if (!isObject(body)) throw createProblemError("invalid-input", { field: "", hint: "The body must be an object." });
    return { ...body, ...input };
  }

  /**
   * Rates how well a request fits the route, to choose between routes with the same method and path.
   * @returns -1 if it lacks the route's own query, 0 if its parameters are invalid, and otherwise a higher number.
   */
  rateRequest(request: IncomingRequest, captures: Captures): number {
    try {
      if (this.takeRouteQuery(parseUrlEncoded(request.query)) === undefined) return -1;
      const input = this.decodeParameters(request, captures);
      const isValid = this.nonBodyParameters.every(({ name, type }) =>
        Object.hasOwn(input, name) ? type.accepts(input[name] ?? null) : !this.requiredNames.includes(name),
      );
      return isValid ? 1 + this.routeQuery.length : 0;
    } catch (error) {
      if (error instanceof ProblemError) return 0;
      throw error;
    }
  }

  /** The style `cookie` has no percent-encoding. */
  private decodeCookies(header: string): WireEntries {
    const entries = [true, false].flatMap((isEscaped) => {
      const parameters = this.cookieParameters.filter(({ style }) => (style !== "cookie") === isEscaped);
      if (parameters.length === 0) return [];
      const asForms = parameters.map((parameter) => ({ ...parameter, style: "form" as const }));
      return [...decodeFields(parseCookies(header, isEscaped ? decodePercents : String), asForms, { isShared: true })];
    });
    return new Map(entries);
  }

  /** Returns a query string without its API keys and the route's own query. */
  private removeReservedPairs(query: string): string {
    const names = [...this.credentialParameters, ...this.routeQuery.map(([name]) => name)];
    return query
      .split("&")
      .filter((pair) => !names.includes(decodePercents(splitPair(pair)[0])))
      .join("&");
  }

  private get nonBodyParameters(): TypedParameter[] {
    const { pathParameters, queryParameters, headerParameters, cookieParameters } = this;
    return [...pathParameters.values(), ...queryParameters, ...headerParameters, ...cookieParameters];
  }

  private readonly toInputName = (wireName: string): string => {
    const name = this.bodyNames.has(wireName) ? this.bodyNames.get(wireName) : wireName;
    if (name === undefined) throw createInvalidInputError([wireName], "is not a property of the request body");
    return name;
  };

  /** Removes the route's own query from `query`, and returns its placeholders. Undefined if a part is missing. */
  private takeRouteQuery(query: Fields | undefined): Captures | undefined {
    const captures: [string, string][] = [];
    for (const [name, { literals, names }] of this.routeQuery) {
      const [text, ...otherTexts] = query?.take(name) ?? [];
      const values = text === undefined ? undefined : matchTemplate(literals, text);
      if (values === undefined) return undefined;
      captures.push(...values.map((value, index): [string, string] => [names[index] as string, value]));
      // A declared parameter may have the same name.
      for (const otherText of otherTexts) query?.add(name, otherText);
    }
    return captures;
  }

  private createUnknownError(name: string): ProblemError {
    const closestName = findClosestProperty(
      name,
      this.queryParameters.map(({ wireName }) => wireName),
    );
    const suggestion = closestName ? `; did you mean ${formatPropertyName(closestName)}?` : "";
    return createInvalidInputError([name], `is not a query parameter of ${this.route.route}${suggestion}`);
  }
}
