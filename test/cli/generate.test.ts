import { readFileSync } from "node:fs";
import { expect, it, vi } from "vitest";
import { createGroupSource, createTestDirectory } from "../support/cli.js";

const GUIDE = readFileSync("docs/guides/config.md", "utf8");
const findExample = (text: string) =>
  [...GUIDE.matchAll(/```\w+\n(.*?)```/gs)].map(([, code]) => code).find((code) => code.includes(text));

const PETS = `openapi: 3.1.0
info: { title: Pets, version: 1.0.0 }
paths:
  /pets:
    get:
      operationId: listPets
      tags: [pets]
      parameters: [{ name: after, in: query, schema: { type: string } }]
      responses:
        200:
          description: A page
          content: { application/json: { schema: { $ref: "page.yaml" } } }
    delete: { operationId: purge, tags: [pets], x-internal: true }
components:
  schemas:
    PetDto: { type: object, properties: { name: { type: string } } }
`;
const PAGE = `type: object
properties:
  next: { type: string }
  data: { type: array, items: { $ref: "openapi.yaml#/components/schemas/PetDto" } }
`;
const FILES = { "openapi.yaml": PETS, "page.yaml": PAGE, "fixes.overlay.yaml": findExample("# fixes.overlay.yaml") };

it("generates the guide's example, and checks it", async () => {
  const directory = createTestDirectory({ ...FILES, "bsig.config.ts": findExample("// bsig.config.ts") });
  expect(await directory.bsig("generate")).toMatchObject({
    stdout: expect.stringContaining("1 operation,"),
    stderr: "",
  });
  expect(directory.read("src/api/types.ts")).toMatch(/ Pet\b[ =]*\{\s+name: string/);
  expect(directory.read("src/api/client.ts")).toMatch(/\blist: /);
  directory.write({ "page.yaml": `${PAGE}required: [data]\n` });
  const { status, stderr } = await directory.bsig("generate", "--check");
  expect(stderr).toContain("bsig.config.ts, at output: the output is stale");
  expect(status).toBe(1);
});

it("writes each kind of output beside the configuration, and continues after a failed API", async () => {
  const emitter = findExample("const routes").replace(/^export default.*/m, "");
  const directory = createTestDirectory({
    ...FILES,
    "api/a.bsig": createGroupSource("a"),
    "web/bsig.config.ts": `${emitter}
export default [
  { source: "../openapi.yaml", rename: { operations: { listPet: "list" } }, output: "first" },
  { source: "../api", overlays: [{ actions: [] }], output: "second" },
  {
    source: "../openapi.yaml",
    overlays: [{ actions: [{ target: "$.paths['/owners']", remove: true }] }],
    rename: { groups: { pets: "animals" } },
    output: [
      { directory: "third", only: ["pets"] },
      { kind: "custom", directory: "routes", only: ["listPets"], emitters: [routes] },
    ],
  },
  { source: "../api", output: { kind: "build", directory: "built", emit: ["openapi"], emitters: [routes] } },
];`,
  });
  const { status, stderr } = await directory.bsig("generate", "--config", "web/bsig.config.ts");
  expect(stderr).toContain(
    "at [0].rename.operations.listPet: there is no operation `listPet`. Did you mean `listPets`?",
  );
  expect(stderr).toContain("at [1].overlays: an overlay patches a JSON or YAML document");
  expect(stderr).toContain("at [2]: overlays[0], at /actions/0: The target `$.paths['/owners']` matches nothing.");
  expect(stderr).toContain("at [2].output[0]: `only` names no group");
  expect(status).toBe(1);
  expect(directory.read("web/routes/routes.txt")).toBe("animals.listPets\n");
  expect(Object.keys(directory.snapshot("web/routes"))).toHaveLength(2);
  expect(directory.read("web/built/routes.txt")).toBe("a.get\n");
  expect(directory.read("web/built/openapi.json")).toContain("a.get");
});

it("watches the configuration, its imports, the sources and the overlays", async () => {
  const directory = createTestDirectory({
    ...FILES,
    "api/a.bsig": createGroupSource("a"),
    "names.ts": 'export const types = { PetDto: "Pet" };',
    "bsig.config.ts": `import { types } from "./names.ts";
export default [
  { source: "openapi.yaml", overlays: ["fixes.overlay.yaml"], rename: { types }, output: "pets" },
  { source: "api", output: { kind: "build", directory: "api/out", emit: ["openapi"] } },
];`,
  });
  const running = directory.start("generate", "--watch");
  const waitUntil = (assertion: () => void) => vi.waitFor(assertion, { timeout: 20_000, interval: 20 });
  async function expectAfterEdit(files, output: string, text: string) {
    directory.write(files);
    await waitUntil(() => expect(directory.read(output)).toContain(text));
  }
  await waitUntil(() => expect(running.stdout).toContain("Built api/out"));
  await expectAfterEdit({ "page.yaml": `${PAGE}  total: { type: integer }\n` }, "pets/types.ts", "total?");
  await expectAfterEdit({ "fixes.overlay.yaml": "actions: []" }, "pets/client.ts", "purge");
  expect(running.stdout.match(/Built api\/out/g)).toHaveLength(1);
  await expectAfterEdit({ "api/b.bsig": createGroupSource("b") }, "api/out/openapi.json", "b.get");
  directory.write({ "names.ts": "export const types = 1;" });
  await waitUntil(() => expect(running.stderr).toContain("at [0].rename.types: expected an object, got 1"));
  await expectAfterEdit({ "names.ts": 'export const types = { PetDto: "Animal" };' }, "pets/types.ts", "Animal");
  // The second API is generated again too. A write in progress would make the removal of the directory fail.
  await waitUntil(() => expect(running.stdout.match(/Built api\/out/g)?.length).toBeGreaterThanOrEqual(3));
});
