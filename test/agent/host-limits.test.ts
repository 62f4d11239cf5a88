import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createEagerToolProvider, SEARCH_MODE_TOOLS } from "../../agent/bridge/tool-provider.js";
import { buildContract } from "../../codegen/contract.js";
import { McpToolBuilder } from "../../compiler/emit/mcp-tools.js";
import { Catalog } from "../../entries/agent.js";
import { compile } from "../../entries/compiler.js";
import { createServer, inProcess } from "../../entries/runtime.js";
import { convertToBSig } from "../../playground/worker/convert.js";
import { ROOT } from "../../scripts/project.js";
import { findViolations } from "../support/host-limits.js";
import { compileModel } from "../support/model.js";

const CORPUS = join(ROOT, "../shared/corpus");

/** Lists the only capability of `source` as a tool. `sendArguments` returns the input that its handler receives. */
async function createTool(source: string) {
  const model = compileModel(source);
  const [{ name: group, capabilities }] = model.groups;
  const inputs = [];
  const handlers = { [group]: { [capabilities[0].name]: (input) => void inputs.push(input) } };
  const catalog = new Catalog();
  await catalog.add("", inProcess(createServer(buildContract(model), handlers)), { model });
  const provider = createEagerToolProvider(catalog, model);
  const [tool] = provider.tools;
  expect(findViolations(tool)).toEqual([]);
  async function sendArguments(toolArguments) {
    const { isError, content } = await provider.run(tool.name, toolArguments, {});
    return isError ? content[0].text : inputs.at(-1);
  }
  return { schema: tool.inputSchema, sendArguments };
}

const createSource = (signature: string, types = "") => `${types}\n/// Lamps\ngroup g {\n/// Does it\n${signature}\n}`;
const importTool = async (inputSchema) =>
  (await convertToBSig(JSON.stringify({ tools: [{ name: "attach", inputSchema }] }), "tools.json")).files[0].text;

test("keys get aliases at every depth, which a call maps back except in a map", async () => {
  const { schema, sendArguments } = await createTool(
    createSource(
      'read f(`filter[id]`: string, `Lit<`?: int, `Lit>`?: int, tree?: Tree = { "$top": 1 }, labels?: Record<string, int>): void',
      'type Tree = { "$top": int, children?: (Tree | null)[] }',
    ),
  );
  expect(Object.keys(schema.properties)).toEqual(["filter_id", "Lit_lt", "Lit_gt", "tree", "labels"]);
  expect([schema.required, schema.properties.tree.default]).toEqual([["filter_id"], { top: 1 }]);
  expect(schema.properties.filter_id.description).toContain('"filter[id]"');
  const labels = { top: 1, filter_id: 2 };
  expect(await sendArguments({ filter_id: "a", Lit_gt: 2, tree: { top: 1, children: [{ top: 2 }] }, labels })).toEqual({
    "filter[id]": "a",
    "Lit>": 2,
    tree: { $top: 1, children: [{ $top: 2 }] },
    labels,
  });
  expect(await sendArguments({ filter_id: "a", "filter[id]": "b" })).toContain("invalid-input");
});

test("colliding, non-Latin and long keys and names stay distinct", async () => {
  const keys = ["a_b", "a[b]", "a b", "名", "色", `${"x".repeat(70)}a`, `${"x".repeat(70)}b`];
  const { schema, sendArguments } = await createTool(
    createSource(`read ${"f".repeat(50)}(${keys.map((key) => `\`${key}\`: int`).join(", ")}): void`),
  );
  const toInput = (names) => Object.fromEntries(names.map((name, index) => [name, index]));
  expect(await sendArguments(toInput(Object.keys(schema.properties)))).toEqual(toInput(keys));
});

test("a top-level union or intersection becomes one object", async () => {
  const createBranch = (key, kind) => ({
    properties: { [key]: { type: "string" }, kind: { const: kind } },
    required: [key, "kind"],
  });
  const { schema, sendArguments } = await createTool(
    await importTool({
      type: "object",
      anyOf: [createBranch("text", 1), createBranch("$link", 2)],
      allOf: [{ properties: { tags: { type: "array" } } }],
    }).then((source) => source.replace("external", "read").replace("unknown {", "void {")),
  );
  expect(Object.keys(schema.properties).sort()).toEqual(["kind", "link", "tags", "text"]);
  expect([schema.required, schema.properties.kind]).toEqual([["kind"], { anyOf: [{ const: 1 }, { const: 2 }] }]);
  expect(schema.description).toContain("(text, kind), (link, kind)");
  expect(await sendArguments({ link: "a", kind: 2 })).toEqual({ $link: "a", kind: 2 });
});

test("tools without parameters, tuples and the search tools are within the limits", async () => {
  expect((await createTool(createSource("read f(): void"))).schema.properties).toEqual({});
  const { schema } = await createTool(createSource("read f(pair: [int, int], values: unknown[]): void"));
  expect(schema.properties.pair.maxItems).toBe(2);
  expect(SEARCH_MODE_TOOLS.flatMap(findViolations)).toEqual([]);
});

test.skipIf(!existsSync(CORPUS))("every tool of the public APIs is within the limits", async () => {
  const violations = [];
  let toolCount = 0;
  for (const directory of ["openapi", "mcp", "faults"]) {
    for (const file of readdirSync(join(CORPUS, directory)).filter((name) => !name.endsWith(".md"))) {
      const { files } = await convertToBSig(readFileSync(join(CORPUS, directory, file), "utf8"), file);
      const builder = new McpToolBuilder(compile(files).model);
      toolCount += builder.capabilities.size;
      for (const capability of builder.capabilities.values())
        violations.push(...findViolations(builder.buildToolWithoutOutput(capability)));
    }
  }
  expect(violations).toEqual([]);
  expect(toolCount).toBeGreaterThan(1000);
});

test("boolean schemas become objects, in inputs and in outputs", () => {
  const builder = new McpToolBuilder(compileModel(createSource("read f(old?: never): { old?: never, none: never[] }")));
  const { inputSchema, outputSchema } = builder.buildTool(builder.capabilities.get("g_f"));
  expect([inputSchema.properties.old, outputSchema.properties.old, outputSchema.properties.none.items]).toEqual(
    Array(3).fill({ not: {} }),
  );
});
