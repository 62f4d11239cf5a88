import { describe, expect, it } from "vitest";
import { applyPagination } from "../../codegen/config/apply-pagination.js";
import { applyRenames } from "../../codegen/config/apply-renames.js";
import { formatConfigKey } from "../../codegen/config/config-error.js";
import { validateConfig } from "../../codegen/config/validate.js";
import { getAllCapabilities } from "../../compiler/model.js";
import { compileModel } from "../support/model.js";

function getError(operation: () => unknown) {
  try {
    operation();
  } catch (error) {
    return `${formatConfigKey(error.key)}: ${error.message}`;
  }
}

const MODEL = compileModel(`
type Pet = { id: string }
type Owner = { id: string }
group pets {
  /// List pets
  read listPets(skip?: int, after?: string): Pet[] { rest: { route: "GET /pets", operationId: "pets_list" } }
  /// Get a pet
  read getPet(id: string): Pet { rest: { route: "GET /pets/{id}" } }
}
group owners {
  /// List owners
  read list(skip?: int): Owner[] { mcp: {} }
}
group admin {
  /// Count pets
  read count(): int
}`);

it.each([
  [{ sources: "a" }, "sources: there is no option `sources`. Did you mean `source`?"],
  [{ source: "a" }, ": the option `output` is missing"],
  [[], ": expected an object, got an empty array"],
  [
    [{ source: "a", output: ["b", { directory: "c", dates: "yes" }] }],
    '[0].output[1].dates: expected true or false, got "yes"',
  ],
  [{ source: "a", output: { directory: "b", language: "go" } }, 'output.language: expected "typescript"'],
  [{ source: "a", output: { directory: "b", emitters: [() => []] } }, "got a function"],
  [{ source: "a", output: { kind: "build", directory: "b", dates: true } }, "output.dates: there is no option"],
  [{ source: "a", output: "b", pagination: { "a.b": { page: 1 } } }, 'pagination["a.b"].page: '],
])("rejects %j", (config, expected) => {
  expect(getError(() => validateConfig(config))).toContain(expected);
});

describe("rename", () => {
  const getIds = (config) => getAllCapabilities(applyRenames(MODEL, config, false)).map(({ id }) => id);

  it("renames, moves and merges", () => {
    expect(getIds({ groups: { owners: "pets" }, operations: { pets_list: "all", "pets.getPet": "one.get" } })).toEqual([
      "pets.all",
      "pets.list",
      "one.get",
      "admin.count",
    ]);
    expect(getIds({ operations: ({ name }) => name.replace(/Pets?$/, "") }).slice(0, 2)).toEqual([
      "pets.list",
      "pets.get",
    ]);
  });

  it("keeps the name of an MCP tool", () => {
    const { groups } = applyRenames(MODEL, { operations: { "owners.list": "all" } }, false);
    expect(groups[1].capabilities[0]).toMatchObject({ name: "all", mcp: { name: "list" } });
  });

  it.each([
    [
      { operations: { pets_list: "getPet" } },
      "pets_list: pets.listPets and pets.getPet would both be named pets.getPet",
    ],
    [{ groups: { admin: "root" } }, "rename.groups.admin: a Bowline server knows admin.count by that id"],
    [{ types: { Pet: "Owner" } }, "rename.types.Pet: another type is named Owner"],
    [{ types: { Pet: "a.b" } }, 'expected an identifier, got "a.b"'],
    [{ operations: () => 1 }, "rename.operations: for pets.listPets: expected an identifier or `group.name`, got 1"],
  ])("rejects %j", (config, expected) => {
    expect(getError(() => getIds(config))).toContain(expected);
  });
});

describe("pagination", () => {
  const getStyles = (config) =>
    getAllCapabilities(applyPagination(MODEL, config)).map(({ pagination }) => pagination?.style);

  it("applies the most specific entry whose types match", () => {
    expect(getStyles({ pets_list: { after: "after" }, "*": { offset: "skip" } })).toEqual([
      "after",
      undefined,
      "offset",
      undefined,
    ]);
    expect(getStyles({ owners: false, "*": { offset: "skip" } })).toEqual(["offset", undefined, undefined, undefined]);
  });

  it.each([
    [{ "pets.getPet": { offset: "skip" } }, 'pagination["pets.getPet"]: the input has no property `skip`'],
    [{ owners: { page: "page" } }, "it matches no `read` operation. In owners.list, the input has no property `page`"],
    [{ owner: false }, "Did you mean `owners`?"],
  ])("rejects %j", (config, expected) => {
    expect(getError(() => getStyles(config))).toContain(expected);
  });
});
