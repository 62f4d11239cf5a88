import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { McpToolBuilder } from "../../compiler/emit/mcp-tools.js";
import { mockDryRun, mockInput, mockResult, mockValue } from "../../compiler/mock/index.js";
import { fromJsonSchema } from "../../entries/compiler.js";
import { convertToBSig } from "../../playground/worker/convert.js";
import { createMockServer } from "../../playground/worker/mock-call.js";
import { ValidatorFactory } from "../../runtime/validation/index.js";
import { arbitrarySchema, arbitraryValue } from "../support/arbitrary-schema.js";
import { compileModel } from "../support/model.js";

const compileCapability = (signature, types = "") => {
  const model = compileModel(`${types}\ngroup g {\n/// Does it\n${signature}\n}`);
  return [model.groups[0].capabilities[0], model];
};

/** Validates with the runtime, which shares no code with the validator that mocks use. */
function createPredicate({ types, root }) {
  const schemas = Object.fromEntries(Array.from(types, ([name, { schema }]) => [name, schema]));
  const checker = new ValidatorFactory({ types: schemas, root }).createValidator(root);
  return (value) => checker.validate(value).issues === undefined;
}

describe("a mock", () => {
  it("does not depend on the earlier mocks of its model", () => {
    // More optional properties than the step budget allows, so the count of steps decides which are generated.
    const properties = Array.from({ length: 300 }, (_, index) => `name${index}?: string`);
    const model = compileModel(`schema { ${properties.join(", ")} }`);
    const { value } = mockValue(model.root, model);
    expect(Object.keys(value).length).toBeLessThan(properties.length);
    expect(mockValue(model.root, model, { echo: { name0: "echoed" } }).value.name0).toBe("echoed");
    expect(mockValue(model.root, model).value).toEqual(value);
  });

  it.each([
    ..."date datetime time duration email uri uuid hostname ipv4 ipv6 id decimal bytes int32 unknown".split(" "),
    "string(3..3)",
    "string(300..)",
    String.raw`string /^[A-Z]{2}\d{2}(-[a-f0-9]{4}){3}$/`,
    "string(20..24) /^sk_(live|test)_[a-z]+$/",
    String.raw`string /^(?=.*[A-Z])(?=.*\d)(?=.*[!@#]).{8,}$/`,
    String.raw`string /^(\w)-\1\p{Script=Greek}$/`,
    "int(1000..1003) @multipleOf(7)",
    "int(..-5)",
    "number @exclusiveMinimum(0) @exclusiveMaximum(0.001)",
    "number(0.31..0.39) @multipleOf(0.05)",
    'Array<"a" | "b" | "c", 3..> @uniqueItems',
    "Array<id, 50..> @uniqueItems",
    "[int, date, ...boolean[]]",
    "Array<int> @contains(int(100..))",
    "Record<string, int> @minProperties(3) @propertyNames(string /^x-/)",
    "{ a?: int, b?: int, c?: int } @maxProperties(1)",
    "OneOf<{ a?: int, ... }, { a: int, b: string, ... }>",
    "{ a: int, ... } & { b: email, ... }",
    "string @not(string(4..))",
    '{ kind: "a" | "b", n: int } @if({ kind: "a", ... }) @then({ n: int(50..), ... })',
    '{ "__proto__": int, constructor: string }',
    "Tree\ntype Tree = { left: Tree | null, right: Tree | null, more: Tree[] }",
    "Expr\ntype Expr = { left: Expr, right: Expr } | { not: Expr } | { value: int }",
  ])("matches %s", (type) => {
    const model = compileModel(`schema ${type}`);
    const { value, isValid } = mockValue(model.root, model);
    expect([isValid, createPredicate(model)(value)], JSON.stringify(value)).toEqual([true, true]);
  });

  it("prefers examples and defaults, and otherwise uses property names", () => {
    const call = compileCapability(
      'write f(a: int @example(7), b = "x", c: int @example("bad"), customerId: id, replyEmail: string, price: decimal): void',
    );
    const expected = {
      a: 7,
      b: "x",
      c: 1,
      customerId: "customer_1001",
      replyEmail: "contact@example.com",
      price: "120.50",
    };
    expect(mockInput(...call)).toEqual({ value: expected, isValid: true });
  });

  it("omits read-only or write-only properties, and echoes input values that are valid", () => {
    const types = "type User = { userId: id @readOnly, name: string, age: int(..150), password: string @writeOnly }";
    const call = compileCapability("write f(body: User): User { dryRun: { name: string } }", types);
    expect(Object.keys(mockInput(...call).value.body)).toEqual(["name", "age", "password"]);
    const input = { body: { name: "Zoë", age: 999, password: "secret" } };
    expect(mockResult(...call, input).value).toEqual({ userId: "user_1001", name: "Zoë", age: 1 });
    expect(mockDryRun(...call, input).value).toEqual({ name: "Zoë" });
  });

  it("returns the output of the example that has the same input", () => {
    const call = compileCapability("read f(n: int): int { examples: [{ input: { n: 6 }, output: 36 }] }");
    expect(mockInput(...call).value).toEqual({ n: 6 });
    expect([mockResult(...call, { n: 6 }).value, mockResult(...call, { n: 7 }).value]).toEqual([36, 1]);
  });

  it.each(["never", "string /^(?=a)b$/", "string(1000000000..)", "Array<Array<Array<int, 999..>, 999..>, 999..>"])(
    "admits that it found nothing for %s",
    (type) => {
      const model = compileModel(`schema ${type}`);
      expect(mockValue(model.root, model).isValid).toBe(false);
    },
  );

  it("is the same each time, and valid for nearly every random schema that has a value", () => {
    const probes = fc.sample(arbitraryValue, { seed: 1, numRuns: 60 });
    const counts = { satisfiable: 0, valid: 0, falsePositives: 0 };
    for (const schema of fc.sample(arbitrarySchema("modern"), { seed: 4, numRuns: 600 })) {
      const model = compileModel(fromJsonSchema(schema));
      if (model.root === undefined) continue;
      const validate = createPredicate(model);
      // Validation against an alias cycle has no result.
      const isValid = (value) => {
        try {
          return validate(value);
        } catch {
          return undefined;
        }
      };
      const mock = mockValue(model.root, model);
      expect(mockValue(model.root, model)).toEqual(mock);
      const isActuallyValid = isValid(mock.value);
      if (isActuallyValid === undefined) continue;
      if (isActuallyValid) counts.valid++;
      if (isActuallyValid || probes.some(isValid)) counts.satisfiable++;
      if (mock.isValid && !isActuallyValid) counts.falsePositives++;
    }
    console.log(counts);
    expect(counts.satisfiable).toBeGreaterThan(300);
    expect(counts.valid / counts.satisfiable).toBeGreaterThan(0.98);
    expect(counts.falsePositives / counts.satisfiable).toBeLessThan(0.01);
  });
});

it("serves mocks under any name", async () => {
  const model = compileModel(
    'group constructor {\n/// Does it\nread __proto__(valueOf = "} as const"): { valueOf: string }\n}',
  );
  const { result } = await createMockServer(model, {}).call({ group: "constructor", name: "__proto__", input: {} });
  expect(result).toEqual({ valueOf: "} as const" });
});

describe("an MCP tool", () => {
  const buildTools = (model) => {
    const tools = new McpToolBuilder(model);
    return Array.from(tools.capabilities.values(), (capability) => tools.buildTool(capability));
  };

  it("carries the types that it uses, in the view for each direction", () => {
    const types = `type Unused = int
      type Tag = string(1..)
      type Node = { key: id @readOnly, secret: string @writeOnly, tags: Tag[], children: Node[] }`;
    const call = compileCapability("write f(node: Node): Node", types);
    const [{ name, description, inputSchema, outputSchema, annotations }] = buildTools(call[1]);
    expect([name, description, annotations.destructiveHint]).toEqual(["g_f", "Does it", false]);
    expect(Object.keys(inputSchema.$defs)).toEqual(["Node", "Tag"]);
    expect(inputSchema.$defs.Node.required).toEqual(["secret", "tags", "children"]);
    expect(Object.keys(outputSchema.properties)).toEqual(["key", "tags", "children"]);
    const input = mockInput(...call).value;
    expect(new Ajv2020().validate(inputSchema, input)).toBe(true);
    expect(new Ajv2020().validate(outputSchema, mockResult(...call, input).value)).toBe(true);
    expect(new Ajv2020().validate(inputSchema, { node: { ...input.node, tags: [""] } })).toBe(false);
  });

  it("wraps a result that is no object", () => {
    const [capability, model] = compileCapability("read f(): int[]");
    expect(new McpToolBuilder(model).wrapsResult(capability)).toBe(true);
    expect(buildTools(model)[0].outputSchema.properties.result.type).toBe("array");
    expect(buildTools(compileCapability("read f(): void")[1])[0]).not.toHaveProperty("outputSchema");
  });

  it("has a short name of its own", () => {
    const long = "x".repeat(70);
    const signatures = [`${long}a`, `${long}b`, "`a b`", "a_b"].map((name) => `/// Does it\nread ${name}(): void`);
    const names = buildTools(compileModel(`group g {\n${signatures.join("\n")}\n}`)).map(({ name }) => name);
    expect(new Set(names).size).toBe(4);
    for (const name of names) expect(name).toMatch(/^[\w-]{1,64}$/);
  });

  it("comes back as it was imported", async () => {
    const inputSchema = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
    const tools = [{ name: "read-file", description: "Read a file", inputSchema, annotations: { readOnlyHint: true } }];
    expect(buildTools(compileModel((await convertToBSig(JSON.stringify({ tools }), "tools.json")).files))).toEqual(
      tools,
    );
  });
});

it("marks the mock as invalid if a pattern backtracks catastrophically", () => {
  const [capability, model] = compileCapability("read f(a: string(60..) /^(a+)+\\1(?=b)$/): int");
  expect(mockInput(capability, model).isValid).toBe(false);
});
