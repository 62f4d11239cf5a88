import { describe, expect, test } from "vitest";
import { getGroupDocuments } from "../../compiler/emit/discovery/group.js";
import { applyEdits, compile, diff, format, toJsonSchema } from "../../entries/compiler.js";
import { importPublishedGroups } from "../../importers/bowline/index.js";
import { emitAll } from "./check/support.js";

/** Compiles `api.bsig` as the program, with the other files as libraries. */
function compileWithLibraries(files: Record<string, string>) {
  return compile(
    { path: "api.bsig", text: files["api.bsig"] },
    {
      lint: true,
      resolveImport(specifier) {
        const path = `${specifier.replace(/^\.\/|^@acme\//, "")}.bsig`;
        return path in files ? [{ path, text: files[path] }] : undefined;
      },
    },
  );
}

function getDefinitions(files) {
  const { model, diagnostics } = compileWithLibraries(files);
  expect(diagnostics.filter(({ code }) => code !== "unused-type")).toEqual([]);
  expect(emitAll(model).length).toBeGreaterThan(0);
  return Object.fromEntries([...model.types].map(([name, { schema }]) => [name, schema]));
}

const ref = (name) => ({ $ref: `#/$defs/${name}` });
const createGroup = (name, body, signature = "read find(filter: Filter): int") =>
  `/// About ${name}\ngroup ${name} {\n${body}\n/// Search the ${name} by a condition\n${signature}\n}\n`;
const getPublished = (model) =>
  getGroupDocuments(model).map(({ descriptors, docs }) => ({ document: descriptors.value, docs: docs.value }));

describe("a library", () => {
  test("contributes only the types that the program reaches", () => {
    expect(
      getDefinitions({
        "api.bsig": 'import { Money, Unused, Page as Paged } from "@acme/common"\ntype Totals = Paged<Money>',
        "common.bsig":
          "type Money = Cents\ntype Cents = int\ntype Page<T> = T[]\ntype Unused = Missing\nserver other {}",
      }),
    ).toMatchObject({ Totals: { items: ref("Money") }, Money: ref("Cents"), Cents: { type: "integer" } });
  });

  test("keeps its own meaning of a name that the program declares too", () => {
    const definitions = getDefinitions({
      "api.bsig": 'import { Line } from "@acme/common"\ntype Money = int\ntype Order = { ...Line, fee: Money }',
      "common.bsig": 'type Money = string @title\ntype Line = { price: Money, tax: unknown @$ref("#/$defs/Money") }',
    });
    expect(definitions.Order.properties).toMatchObject({
      price: ref("CommonMoney"),
      tax: ref("CommonMoney"),
      fee: ref("Money"),
    });
    expect(definitions.CommonMoney).toMatchObject({ type: "string", title: "Money" });
  });

  test("is emitted under its alias if the name collides, and may export what it imports", () => {
    expect(
      getDefinitions({
        "api.bsig": 'import { Money as Price } from "@acme/common"\ntype Money = [Price]',
        "common.bsig": 'import { Money } from "./money"',
        "money.bsig": "type Money = string",
      }),
    ).toMatchObject({ Money: { prefixItems: [ref("Price")] }, Price: { type: "string" } });
  });

  test("neither hides a built-in from the program nor has one hidden by it", () => {
    const { A, B } = getDefinitions({
      "api.bsig": 'import { B } from "@acme/common"\ntype email = boolean\ntype A = [id, email, B]',
      "common.bsig": "type id = int\ntype B = [id, email]",
    });
    expect(A.prefixItems.slice(0, 2)).toMatchObject([{ type: "string" }, ref("ApiEmail")]);
    expect(B.prefixItems).toMatchObject([ref("CommonId"), { format: "email" }]);
  });

  test("is not captured by a type parameter of the same name", () => {
    const { A } = getDefinitions({
      "api.bsig": 'import { T as Thing } from "@acme/common"\ntype Pair<T> = [T, Thing]\ntype A = Pair<int>',
      "common.bsig": "type T = string",
    });
    expect(A.prefixItems).toMatchObject([{ type: "integer" }, ref("Thing")]);
  });
});

describe("two groups with a type of the same name", () => {
  const invoices = createGroup(
    "invoices",
    "type Filter = { and?: Filter[], due: date }\ntype Query = { where: Filter }",
    "read find(query: Query): int",
  );
  const customers = createGroup(
    "customers",
    "type Filter = { city: string }\ntype Query = { where: Filter }",
    "read find(query: Query): int",
  );

  test("each use their own", () => {
    expect(toJsonSchema(invoices + customers).$defs).toMatchObject({
      InvoicesFilter: { properties: { and: { items: ref("InvoicesFilter") } } },
      InvoicesQuery: { properties: { where: ref("InvoicesFilter") } },
      CustomersQuery: { properties: { where: ref("CustomersFilter") } },
    });
  });

  test("keep their descriptors, and diff reports the rename in SDKs", () => {
    const [before, after] = [compile(invoices).model, compile(invoices + customers).model];
    expect(getGroupDocuments(after)[0].descriptors.path).toBe(getGroupDocuments(before)[0].descriptors.path);
    const changes = diff(before, after, { typeNames: true });
    expect(changes.filter(({ breaking }) => breaking)).toEqual([]);
    expect(changes.filter(({ breaksSdk }) => breaksSdk).map(({ after }) => after)).toEqual([
      "InvoicesQuery",
      "InvoicesFilter",
    ]);
  });

  test("can be imported from a Bowline server", () => {
    const { model } = compile(`type Shared = int\n${invoices}${customers.replace("city: string", "city: Shared")}`);
    const imported = importPublishedGroups(getPublished(model));
    expect(diff(model, imported, { typeNames: true })).toEqual([]);
    expect(getPublished(imported)).toEqual(getPublished(model));
  });

  test("are told apart in a descriptor that reaches both", () => {
    const { model } = compile(
      invoices.replace("type Query", "type Own").replace("query: Query", "a: Filter, b: Query") + customers,
    );
    expect(getPublished(model)[0].document.capabilities[0].sig).toBe("find(a: InvoicesFilter, b: Query): int");
    expect(diff(model, importPublishedGroups(getPublished(model)))).toEqual([]);
  });
});

describe("a group", () => {
  const first = { path: "a.bsig", text: "group g {\ntype Filter = int\n/// Lists\nread list(): Filter\n}" };

  test("may be continued in another file, whose options apply to all of it", () => {
    const second = {
      path: "b.bsig",
      text: '/// Described\ngroup g {\nparams: { tenant: id }\nscopes: { read: ["all:read"] }\n/// Adds\nwrite add(): Filter\n}\ntype Filter = string',
    };
    const [group, ...others] = compile([first, second]).model.groups;
    expect([group.summary, others]).toEqual(["Described", []]);
    expect(group.capabilities).toMatchObject([
      { id: "g.list", scopes: ["all:read"], input: { required: ["tenant"] }, output: ref("GFilter") },
      { id: "g.add", scopes: ["g:write"], input: { required: ["tenant"] }, output: ref("GFilter") },
    ]);
  });

  test.each([
    ['group g { version: "2.0.0" }', 'group g { version: "3.0.0" }', "The option `version` is already declared."],
    ["/// One\ngroup g {}", "/// Two\ngroup g {}", "The description of the group `g` is already declared."],
    [first.text, "group g {\n/// Lists\nread list(): int\n}", "The capability `g.list` is already declared."],
    [first.text, "group g { type Filter = string }\ntype Filter = null", "The type `Filter` is already declared."],
  ])("may not repeat in another file what %j has", (a, b, message) => {
    const { diagnostics } = compile([
      { path: "a.bsig", text: a },
      { path: "b.bsig", text: b },
    ]);
    expect(diagnostics).toMatchObject([{ path: "b.bsig", message, related: { path: "a.bsig" } }]);
  });

  test("may not give a write the scopes of a read", () => {
    const text =
      'group g {\nscopes: { read: ["g"], write: ["g"] }\n/// Lists\nread list(): int\n/// Adds\nwrite add(): int\n}';
    expect(compile(text).diagnostics.map(({ code }) => code)).toEqual(["weak-scopes"]);
  });
});

test.each([
  [
    'import { A } from «"@acme/missing"»\ntype B = A',
    "unresolved-import: Cannot import `@acme/missing`: `resolveImport` did not find it.",
  ],
  ['import { «Mony» } from "@acme/common"\ntype B = Mony', "unknown-import: `@acme/common` has no type named `Mony`."],
  ['import { «Money» } from "@acme/common"\ntype Money = int', "import-clash: `Money` already names another type."],
  ['import { Money, Cents as «Money» } from "@acme/common"', "import-clash: `Money` already names another type."],
  ['import { «Filter» } from "@acme/common"', "ambiguous-type: `Filter` is declared in more than one group: `a`, `b`."],
  ['import { Back } from «"./back"»\ntype A = Back', "import-cycle: `api.bsig`, `back.bsig` import each other."],
  ['import { Money } from "@acme/common"\ntype A = [Money, «Cents»]', "unknown-type: There is no type named `Cents`."],
  [
    "group a { type F = int }\ngroup b { type F = int }\ntype A = «F»",
    "ambiguous-type: `F` is declared in more than one group: `a`, `b`.",
  ],
  ["group a { type F = int }\ngroup b { type F = int }\ntype A = «AF»", "unknown-type: There is no type named `AF`."],
  ['group a { «import { Money } from "@acme/common"» }', "misplaced: This import belongs at the top level."],
  ['«import» common from "@acme/common"', expect.stringContaining("An import is written `import { Name }")],
  ["import { Money }«»\ntype A = Money", "syntax: Expected `from`, but found the end of the line."],
])("%j has one diagnostic", (marked, expected) => {
  const text = marked.replace(/[«»]/g, "");
  const { diagnostics } = compileWithLibraries({
    "api.bsig": text,
    "common.bsig": "type Money = Cents\ntype Cents = int\ngroup a { type Filter = int }\ngroup b { type Filter = int }",
    "back.bsig": 'import { A } from "./api"\ntype Back = { a?: A }',
  });
  expect(
    diagnostics.map(({ code, message, start, end }) => [
      `${text.slice(0, start)}«${text.slice(start, end)}»${text.slice(end)}`,
      `${code}: ${message}`,
    ]),
  ).toEqual([[marked, expected]]);
});

test("a library cannot use the program's types", () => {
  const { diagnostics } = compileWithLibraries({
    "api.bsig": 'import { A } from "@acme/common"\ntype Secret = A',
    "common.bsig": "type A = Secret[]",
  });
  expect(diagnostics).toMatchObject([{ path: "common.bsig", code: "unknown-type", column: 10 }]);
});

test("a missing import has a fix", () => {
  const files = {
    "api.bsig": 'import { A } from "@acme/common"\ntype C = [A, B]',
    "common.bsig": "type A = int\ntype B = int",
  };
  const [{ fixes }] = compileWithLibraries(files).diagnostics;
  expect(applyEdits(files["api.bsig"], fixes[0].edits)).toContain('import { A, B } from "@acme/common"');
});

test("the formatter normalizes an import and keeps its comments", () => {
  expect(format("import type {A,`b-c` as D}from'./x';\nimport {\n  // why\n  E }\n from 'y'")).toBe(
    'import { A, `b-c` as D } from "./x"\nimport {\n  // why\n  E,\n} from "y"\n',
  );
});

test("`import`, `from` and `as` are still names", () => {
  const text =
    "type import = { from: as }\ntype as = int\ngroup import {\n/// Imports\nread import(import: import): as\n}\nimport(): int";
  expect(compile(text).diagnostics).toEqual([]);
});

describe("TypeScript's other forms of import", () => {
  const compileImport = (text) => compileWithLibraries({ "api.bsig": text, "common.bsig": "type Money = int" });

  test("a `type` before a name has no effect", () => {
    expect(compileImport('import { type Money as M } from "./common"\nschema M').diagnostics).toEqual([]);
  });

  test.each([
    ['import * as common from "./common"', "*", "An import lists its names"],
    ['export * from "./common"', "*", "An import lists its names"],
    ['export type { Money } from "./common"', "export", "so write `import`"],
  ])("%s has one error", (text, marked, message) => {
    const { diagnostics } = compileImport(`${text}\nschema int`);
    expect(diagnostics.map((item) => [text.slice(item.start, item.end), item.message])).toEqual([
      [marked, expect.stringContaining(message)],
    ]);
  });
});

describe("a type name in a string", () => {
  const createPets = (discriminator) =>
    createGroup(
      "pets",
      `type Cat = { kind: string, lives: int }, type Dog = { kind: "dog" }
      type Filter = OneOf<Cat, Dog> @discriminator(${discriminator})`,
    );

  test.each(["Cat", "#/components/schemas/Cat"])("%j in a mapping follows the type to its qualified name", (target) => {
    const pets = createPets(`{ propertyName: "kind", mapping: { cat: "${target}" } }`);
    const { model } = compile(`${pets}type Cat = string`);
    expect(model.types.get("Filter").schema.discriminator.mapping.cat).toMatch(/\/PetsCat$/);
    expect(JSON.stringify(getPublished(model))).not.toContain("PetsCat");
  });

  test("that is an implicit tag cannot be qualified", () => {
    expect(compile(createPets('"kind"')).diagnostics).toEqual([]);
    expect(compile(`${createPets('"kind"')}type Cat = string`).diagnostics).toMatchObject([{ code: "ambiguous-tag" }]);
  });

  test("in a library does not reach the program's types", () => {
    const { diagnostics } = compileWithLibraries({
      "api.bsig": 'import { A } from "./common"\ntype B = int\nschema [A, B]',
      "common.bsig": 'type A = @$ref("#/$defs/B")',
    });
    expect(diagnostics).toMatchObject([{ code: "unknown-type", path: "common.bsig" }]);
  });
});
