import { BUILT_INS } from "../../compiler/check/built-ins.js";
import { VALUE_OPTIONS } from "../../compiler/check/option-schemas.js";
import { REST_KEYS } from "../../compiler/check/rest/settings-schema.js";
import { getOwnProperty } from "../../compiler/schema/json.js";
import { KEYWORDS } from "../../compiler/schema/keywords.js";
import { BUILT_IN_ALIASES } from "../../grammar/lexical.js";

type DocsByName = Readonly<Record<string, string>>;

const TYPE_DOCS: DocsByName = {
  string: "Text. `string(1..200)` bounds its length, and `string /^[a-z]+$/` gives it a pattern.",
  int: "An integer. `int(1..100)` bounds it.",
  number: "Any number. `number(0..1)` bounds it.",
  boolean: "`true` or `false`.",
  array: "An array of anything.",
  object: "An object with any properties.",
  unknown: "Any value.",
  never: "No value. In `errors`, it removes an inherited status.",
  void: "No result. Valid only as a whole output or error type.",
  null: "The value `null`.",
  id: "An identifier: 1 to 255 characters, none of them blank.",
  decimal: 'An exact number written as a string, such as `"19.90"`.',
  bytes: "Bytes, as a base64 string.",
  binary: "A file or a raw body.",
  Receipt: "A signed record of the call, which the server fills in.",
  Array: "`Array<T, 1..100>` is an array of `T`, with bounds on its length if a range is given.",
  Stream: "`Stream<T>` is a sequence of `T` that is sent item by item. It is valid only as the output of a `read`.",
  Record: "`Record<string, T>` is an object whose properties are all `T`.",
  OneOf: "`OneOf<A, B>` is a value that matches exactly one of the types.",
  Partial: "`Partial<T>` is `T` with every property optional, and without defaults.",
  Required: "`Required<T>` is `T` with every property required.",
  Pick: '`Pick<T, "a" | "b">` is `T` with only these properties.',
  Exclude: "`Exclude<T, U>` is the union `T` without the branches that are assignable to `U`.",
  Extract: "`Extract<T, U>` is the branches of the union `T` that are assignable to `U`.",
  NonNullable: "`NonNullable<T>` is `T` without `null`.",
  Omit: '`Omit<T, "a" | "b">` is `T` without these properties.',
};

export const WORD_DOCS: DocsByName = {
  read: "Changes nothing, so it is safe to repeat. Its default scope is `<group>:read`.",
  write: "Changes something that can be changed back. Its default scope is `<group>:write`.",
  destructive: "Cannot be undone. By default it needs the scope `<group>:delete` and the user's approval.",
  external: "Acts outside the service, as an email does. By default it needs its own scope and the user's approval.",
  idempotent: "Repeating the call has no further effect.",
  async: "Always returns a task.",
  "async?": "May return a task.",
  webhook: "A call that the API makes to its user.",
  import: 'Makes types of a library usable in this file: `import { Money } from "@acme/common"`.',
  type: "Declares a named type: `type Name = ...`.",
  group: "Contains related capabilities. A model reads its summary first.",
  server: "Declares the API's publisher and base URL.",
  schema: "Names the root of a stand-alone JSON Schema.",
};

const OPTION_DOCS: DocsByName = {
  name: "The server's name, for people.",
  publisher: "Who signs the manifest: a DID or an HTTPS URL.",
  base: "The URL under which capabilities are served.",
  issuer: "The authorization server whose tokens are accepted.",
  version: "A semantic version. The nearest one wins, and the default is 1.0.0.",
  summary: "One line for a model, in place of the description's first paragraph.",
  scopes: "The OAuth scopes that a call needs, in place of the effect's default. A group gives them by effect.",
  stepUp: "Whether the user must approve each call. By default, for `destructive` and `external`.",
  public: "Whether REST serves this `read` or `write` without credentials. Its handler then has no principal.",
  reviewed: "`false` marks an import whose effect nobody has confirmed.",
  cost: "What a call is expected to cost.",
  latencyMs: "How long a call usually takes, in milliseconds.",
  deprecated: "`true`, or the date from which it is deprecated.",
  sunset: "The date on which it ends.",
  examples: "Sample calls, which are checked against the signature.",
  openapi: "JSON that is merged into the generated OpenAPI.",
  upload: "Gives the handler each `binary` as a file, up to a total size, as in `upload: { maxBytes: 25000000 }`.",
  pagination: 'How to request the next page, as in `pagination: { cursor: after, next: "next", items: "data" }`.',
  mcp: "The other fields of an imported MCP tool.",
  dryRun: "The result type of a dry run, as in `dryRun: { sendTo: email }`.",
  errors: "The type of each error by status, as in `errors: { 404: NotFound }`.",
  params: "Parameters that every capability here takes, as in `params: { tenant: id }`.",
  rest: 'The REST operation that it maps to, as in `rest: { route: "GET /invoices" }`.',
};

const REST_KEY_DOCS: DocsByName = {
  route: "The method and the path. A name in braces is a parameter.",
  customMethod: "Allows a method in `route` that OpenAPI has no field for, such as `PURGE`.",
  path: "The parameters that go in the path.",
  query: "The parameters that go in the query.",
  querystring: "The parameter that is the whole query string.",
  header: "The parameters that go in headers.",
  cookie: "The parameters that go in cookies.",
  body: "The parameter that is the whole body, or a list of the body's properties.",
  names: "Names on the wire, where they differ from the parameters'.",
  style: "OpenAPI's `style` of a parameter, or a media type for one that is sent as text.",
  explode: "OpenAPI's `explode` of a parameter.",
  reserved: "The parameters whose reserved characters are sent unescaped.",
  nested: "The style of arrays and objects in a query or a form.",
  consumes: "The body's media type.",
  encoding: "OpenAPI's `encoding` of a form's properties.",
  querystringEncoding: "OpenAPI's `encoding` of the properties of the `querystring` parameter.",
  itemSchema: "Declares the items of an array body as OpenAPI's `itemSchema`.",
  example: "A sample of the body.",
  examples: "Named samples of the body.",
  produces: "The media type of a success.",
  errorsAs: "The media type of an error.",
  status: "The statuses of success, each with its type if they differ.",
  responses: "The description, media type, headers and samples of each status.",
  operationId: "OpenAPI's `operationId`.",
  tags: "OpenAPI's `tags`. By default, the group's name.",
  security: "The credentials, of which a call needs one. `[]` needs none.",
  servers: "The base URL, or a list of them.",
  schemes: "OpenAPI's security schemes.",
};

const KEYWORD_DOCS: DocsByName = {
  deprecated: "Marks the type or property as deprecated.",
  readOnly: "The property appears in results only, never in inputs.",
  writeOnly: "The property appears in inputs only, never in results.",
  default: "Only annotates. To have the server fill a value in, write `= value`.",
  example: "Adds one value to `examples`.",
  title: "A short label. With no argument, the one that the name implies.",
  multipleOf: "The number must be a multiple of this value.",
  uniqueItems: "No two items may be equal.",
  not: "The value must not match this type.",
  $ref: "A reference that is kept as written.",
};

export function describeBuiltInType(nameOrAlias: string): string | undefined {
  const name = BUILT_IN_ALIASES.get(nameOrAlias) ?? nameOrAlias;
  const schema = BUILT_INS.get(name);
  const formatDescription =
    typeof schema === "object"
      ? `${schema.type === "integer" ? "An" : "A"} ${schema.type} in the format \`${schema.format}\`.`
      : undefined;
  return getOwnProperty(TYPE_DOCS, name) ?? formatDescription;
}

export function describeOption(name: string): string | undefined {
  return describeWithExample(name, OPTION_DOCS, VALUE_OPTIONS);
}

export function describeRestKey(name: string): string | undefined {
  return describeWithExample(name, REST_KEY_DOCS, REST_KEYS);
}

export function describeKeyword(name: string): string {
  const [note, info] = [getOwnProperty(KEYWORD_DOCS, name), KEYWORDS.get(name)];
  if (info === undefined) return note ?? "Not a keyword of JSON Schema. It is kept in the schema, and checks nothing.";
  const appliesToText = info.appliesTo === undefined ? "" : ` for ${info.appliesTo}s`;
  const kind = `A JSON Schema ${info.asserts ? "keyword" : "annotation"}${appliesToText}. It takes ${info.takes}.`;
  return note === undefined ? kind : `${note} ${kind}`;
}

function describeWithExample(
  name: string,
  texts: DocsByName,
  values: Readonly<Record<string, readonly [unknown, string]>>,
): string | undefined {
  const [text, example] = [getOwnProperty(texts, name), getOwnProperty(values, name)?.[1]];
  return text === undefined || example === undefined ? text : `${text} For example, \`${name}: ${example}\`.`;
}
