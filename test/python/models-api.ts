import { content, createEchoPath, createOpenApi, INT, list, object, ref, STRING } from "../codegen/sdk/support.js";

export const HOSTILE_TEXT = 'a """ \\ \\N{x} \0 \r \u202e 😀\n# mypy: ignore-errors\n"""; raise SystemExit(1) #\\"';
export const AWKWARD_NAMES =
  `class None self json copy schema model_config model_dump register to_dict fooBar foo_bar FooBar
  foo-bar _links __proto__ +1 -1 2fa list str dict int 名前 ﬁ fi $ l request_options`.split(/\s+/);
const awkwardProperties = Object.fromEntries(
  AWKWARD_NAMES.map((name) => [name, { ...list(STRING), description: HOSTILE_TEXT }]),
);
const RATE = { type: "number", format: "decimal" };
const SCHEMAS = {
  Names: { ...object(awkwardProperties), description: HOSTILE_TEXT },
  Status: { ...STRING, enum: ["open", HOSTILE_TEXT], description: 'ends in a quote"' },
  Cat: object({ petKind: { const: "cat" }, lives: INT }, "petKind", "lives"),
  Dog: object({ petKind: { enum: ["dog", "wolf"] }, friend: ref("Pet") }, "petKind"),
  Pet: { oneOf: [ref("Cat"), ref("Dog")] },
  Tree: { anyOf: [STRING, list(ref("Tree"))] },
  Values: object({
    status: ref("Status"),
    pets: list(ref("Pet")),
    tree: ref("Tree"),
    nothing: ref("Nothing"),
    note: { type: ["string", "null"] },
    big: { ...INT, format: "int64" },
    price: { ...STRING, format: "decimal" },
    rate: RATE,
    createdAt: { ...STRING, format: "date-time" },
    blob: { ...STRING, format: "binary" },
  }),
  Shape: {
    oneOf: [
      object({ shapeKind: { const: "circle" }, size: object({ outerRadius: RATE }) }, "shapeKind"),
      object({ shapeKind: { const: "square" }, size: object({ outer_radius: INT, sideLength: INT }) }, "shapeKind"),
    ],
  },
  Outline: { anyOf: [ref("Shape"), list(ref("Outline"))] },
  Mapping: object({ id: { ...INT, readOnly: true }, ownerName: STRING, outline: ref("Outline") }, "ownerName"),
  Any: object({ none: ref("None") }),
  None: object({ any: ref("Any") }),
  Surrogate: { ...object({ text: { const: "\ud800" } }), description: "\ud800" },
  Nothing: { type: "null" },
  Unused: object({ id: INT }),
};
/** An API with the names, descriptions and types that are hard to express in Python. */
export const MODELS_API = createOpenApi(
  {
    ...createEchoPath("names", ref("Names")),
    ...createEchoPath("values", ref("Values")),
    ...createEchoPath("list", object({ ...awkwardProperties, rate: RATE })),
    ...createEchoPath(
      "draw",
      object({
        layers: list(ref("Mapping")),
        scale: { type: "number" },
        day: { ...STRING, format: "date" },
        labels: { anyOf: [object({ fooBar: STRING }), { type: "object", additionalProperties: STRING }] },
      }),
    ),
    "/import": {
      get: {
        operationId: "import",
        tags: ["close"],
        summary: "Import",
        description: HOSTILE_TEXT,
        responses: { 200: content(list(ref("Any"))), 404: content(ref("Cat")) },
      },
    },
  },
  SCHEMAS,
  { servers: [{ url: "https://api.example.com" }] },
);
