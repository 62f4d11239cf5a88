import { formatGeneratedModule, formatTypeImport } from "../../text/module.js";

const TYPES = `/** \`Value\` as JSON has it: dates are ISO 8601 strings, and files base64. */
export type Wire<Value> = Value extends Date | Blob | Uint8Array | ArrayBuffer
  ? string
  : Value extends object
    ? { [Name in keyof Value]: Wire<Value[Name]> }
    : Value;

/** The body of a binary response. */
export type Bytes = Blob | Uint8Array | ArrayBuffer | string;

export interface HandlerOptions {
  /** The only base URL to match, or a path on any origin. By default it is the path of the API's base URL. */
  baseUrl?: string;
  /** Whether to respond only to the first matching request. */
  once?: boolean;
  /** Headers to add to the response. */
  headers?: Record<string, string>;
}

export interface ResolverInfo<Result, Body, Params extends string> {
  request: Omit<Request, "json"> & { json(): Promise<Body> };
  /** The decoded path parameters, by their names in the route. */
  params: Record<Params, string>;
  query: URLSearchParams;
  cookies: Record<string, string>;
  /** A new copy of the result that the handler sends by default. */
  mock: Result;
}

export type Resolver<Result, Body, Params extends string> = (
  info: ResolverInfo<Result, Body, Params>,
) => Result | Response | Promise<Result | Response>;

/** Creates the MSW handlers of one operation. */
export interface HandlerFactory<Result, Errors = Record<never, never>, Body = unknown, Params extends string = never> {
  /** Responds with the mock, with \`result\`, or with what a function returns. */
  (result?: Resolver<Result, Body, Params> | Result, options?: HandlerOptions): HttpHandler;
  /** Responds with an error. \`body\` has the type that the operation declares for \`status\`. */
  error<Status extends number>(
    status: Status,
    body?: [ErrorData<Errors, Status>] extends [never] ? unknown : ErrorData<Errors, Status>,
    options?: HandlerOptions,
  ): HttpHandler;
  /** Returns a new copy of the mock result. */
  mock(): Result;
}

interface Route {
  /** Such as \`GET /invoices/{invoiceId}\`. */
  route: string;
  basePath?: string;
  /** The path parameters that may contain slashes. */
  segments?: string[];
  /** 200 by default. */
  status?: number;
  /** \`json\` by default. */
  format?: string;
  mediaType?: string;
  /** The format of each event's data by its name, if an item is a whole \`{ event, data }\`. */
  events?: Record<string, string>;
  /** The parameter that selects a page, and the path of the items. Every page but \`first\` is empty. */
  page?: { in: "query" | "body"; path: string[]; first?: number; items: string[] };
}`;

const FUNCTIONS = String.raw`export function defineHandler<Factory>(route: Route, createMock: () => unknown = () => undefined): Factory {
  const { status = 200, format = "json", mediaType = "application/json", page } = route;
  const createResultHandler = (result?: unknown, options: HandlerOptions = {}) =>
    createHandler(route, options, async (info) => {
      let value = result;
      if (result === undefined || typeof result === "function") {
        const mock = page && (await isLaterPage(info.request, page)) ? clearItems(createMock(), page.items) : createMock();
        value = result === undefined ? mock : await result({ ...info, mock });
      }
      if (value instanceof Response) return value;
      return createResponse(encodeBody(value, format, route), status, mediaType, options);
    });
  const error = (errorStatus: number, body?: unknown, options: HandlerOptions = {}) =>
    createHandler(route, options, async () => {
      const isText = typeof body === "string";
      const encoded = encodeBody(body, isText ? "text" : "json");
      return createResponse(encoded, errorStatus, isText ? "text/plain" : "application/json", options);
    });
  return Object.assign(createResultHandler, { error, mock: createMock }) as Factory;
}

function createHandler(
  { route, basePath = "", segments = [] }: Route,
  { baseUrl = basePath, once = false }: HandlerOptions,
  respond: (info: { request: Request; params: object; query: URLSearchParams; cookies: object }) => Promise<Response>,
): HttpHandler {
  const [, method = "", path = "", fixedQuery] = /^(\S+) ([^?#]*)(?:\?([^#]*))?/.exec(route) ?? [];
  const origin = /^https?:\/\//i.test(baseUrl) ? new URL(baseUrl).origin : undefined;
  const prefix = (origin === undefined ? baseUrl : new URL(baseUrl).pathname).replace(/\/+$/, "");
  // MSW's own patterns give a meaning to characters that routes contain, such as ":" and "(".
  const parts = (prefix + path).split(/\{([^{}]*)\}/);
  const names = parts.filter((_part, index) => index % 2 === 1);
  const formatPart = (part: string, index: number) =>
    index % 2 === 0 ? escapePath(part) : segments.includes(part) ? "(.+)" : "([^/]+)";
  const pattern = new RegExp("^" + parts.map(formatPart).join("") + "$");
  const fixedParameters: [string, string][] = [];
  new URLSearchParams(fixedQuery).forEach((value, name) => void fixedParameters.push([name, value]));

  function matchRequest({ request }: { request: Request }) {
    const url = new URL(request.url);
    const match = (origin ?? url.origin) === url.origin ? pattern.exec(url.pathname) : null;
    const hasParameter = ([name, value]: [string, string]) => value.includes("{") || url.searchParams.get(name) === value;
    if (match === null || !fixedParameters.every(hasParameter)) return false;
    const entries = names.map((name, index) => [name, decodeSegment(match[index + 1] ?? "")] as const);
    return { matches: true, params: Object.fromEntries(entries) };
  }
  return new HttpHandler(
    method,
    matchRequest,
    ({ request, params, cookies }) => respond({ request, params, cookies, query: new URL(request.url).searchParams }),
    { once },
  );
}

/** Converts a literal part of a route to a pattern that matches it as a URL has it. */
function escapePath(text: string): string {
  return text.replace(/[^!-~]+/g, encodeURI).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}

function decodeSegment(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

async function isLaterPage(request: Request, { in: location, path, first }: NonNullable<Route["page"]>): Promise<boolean> {
  const getBody = () => request.clone().json().catch(() => undefined);
  const value =
    location === "query"
      ? new URL(request.url).searchParams.get(path.map((name, index) => (index === 0 ? name : "[" + name + "]")).join(""))
      : path.reduce((parent, name) => Object(parent)[name], await getBody());
  return (value ?? "") !== "" && (first === undefined || Number(value) > first);
}

function clearItems(value: unknown, [name, ...rest]: string[]): unknown {
  return name === undefined ? [] : { ...Object(value), [name]: clearItems(Object(value)[name], rest) };
}

function encodeBody(value: unknown, format: string, { mediaType = "", events }: Partial<Route> = {}): Bytes | undefined {
  if (value === undefined || format === "nothing") return undefined;
  if (format === "json") return stringifyJson(value);
  if (format === "text" || format === "binary") return value as Bytes;
  const formatEvent = (data: string) => data.replace(/^/gm, "data: ") + "\n\n";
  const formatItem = (item: unknown): string => {
    if (format === "jsonLines") return (mediaType.includes("json-seq") ? "\u001e" : "") + stringifyJson(item) + "\n";
    if (events === undefined) return formatEvent(format === "events" ? String(item) : stringifyJson(item));
    const { event = "message", data } = item as { event?: string; data: unknown };
    return "event: " + event + "\n" + formatEvent(events[event] === "text" ? String(data) : stringifyJson(data));
  };
  return (value as unknown[]).map(formatItem).join("");
}

/** Like JSON.stringify, but writes a bigint as a number. */
function stringifyJson(value: unknown): string {
  const marker = Math.random().toString(36).slice(2) + "n";
  const text = JSON.stringify(value, (_name, item: unknown) => (typeof item === "bigint" ? marker + item : item));
  return text.replace(new RegExp('"' + marker + '(-?\\d+)"', "g"), "$1");
}

function createResponse(body: Bytes | undefined, status: number, mediaType: string, options: HandlerOptions): Response {
  const hasBody = body !== undefined && ![204, 205, 304].includes(status);
  const headers = new Headers(options.headers);
  if (hasBody && !headers.has("content-type")) headers.set("content-type", mediaType);
  return new Response(hasBody ? (body as string) : null, { status, headers });
}`;

/** Generates msw-helpers.ts, which matches requests and encodes responses. */
export function generateHelpersModule(runtime: string): string {
  const imports = ['import { HttpHandler } from "msw";', formatTypeImport(["ErrorData"], runtime)];
  return formatGeneratedModule(imports, [TYPES, FUNCTIONS]);
}
