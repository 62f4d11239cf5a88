import { isDeepStrictEqual } from "node:util";
import { transform } from "esbuild";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as zod from "zod";
import { toClientSchema } from "../../../codegen/client/validation-schemas.js";
import { buildContract } from "../../../codegen/contract.js";
import { getTypeTable } from "../../../codegen/emitters/context.js";
import { FORMAT_HELPERS, generateHelpersModule } from "../../../codegen/emitters/zod/helpers.js";
import { ZOD_EMITTER } from "../../../codegen/emitters/zod/index.js";
import { compile, fromJsonSchema } from "../../../entries/compiler.js";
import { runEmitters } from "../../../entries/emitter.js";
import { FORMATS } from "../../../runtime/protocol/formats.js";
import { removeHiddenProperties } from "../../../runtime/validation/hidden-properties.js";
import { ValidatorFactory } from "../../../runtime/validation/validator.js";
import { arbitrarySchema, arbitraryValue } from "../../support/arbitrary-schema.js";
import { createEmptyProject, installLibraries } from "../sdk/support.js";
import { getTypeErrors } from "../support.js";

const SEED = Number(process.env.SEED ?? 20270110);
const CASE_COUNT = Number(process.env.CASE_COUNT ?? 200);
const TYPE_CHECKED_COUNT = CASE_COUNT / 5;
const OPERATION = '\ngroup api {\n  /// Echo\n  write echo(value: Case): Case { rest: { route: "POST /echo" } }\n}\n';

async function evaluateModule(text, modules = {}) {
  const module = { exports: {} };
  const { code } = await transform(text, { loader: "ts", format: "cjs" });
  new Function("module", "require", code)(module, (name) => modules[name]);
  return module.exports;
}

const helpers = await evaluateModule(generateHelpersModule(), { zod });

const constants = (...values) => fc.constantFrom(...values);
const key = constants("a", "b", "x-y");
const reference = constants("A", "B", "Case").map((name) => ({ $ref: `#/$defs/${name}` }));
const someOf = (keywords) => fc.record(keywords, { requiredKeys: [], noNullPrototype: true });
const merge = (...parts) => fc.tuple(...parts).map((objects) => Object.assign({}, ...objects));
const rarely = (arbitrary) => fc.oneof({ arbitrary: fc.constant({}), weight: 4 }, arbitrary);

/** The shapes of API descriptions: inheritance, tagged unions, recursion, and read-only and write-only properties. */
const apiSchema = (() => {
  const { object, schema } = fc.letrec((tie) => {
    const scalar = constants({ type: "string" }, { type: "integer" }, { enum: ["a"] }, { enum: ["abc", ""] }, {});
    const access = rarely(constants({ readOnly: true }, { writeOnly: true }));
    const property = merge(fc.oneof({ maxDepth: 2 }, scalar, reference, tie("schema")), access);
    const properties = fc.dictionary(key, property, { maxKeys: 3, noNullPrototype: true });
    const rareKeywords = fc.oneof(
      someOf({ additionalProperties: fc.oneof(fc.boolean(), scalar) }),
      constants({ additionalProperties: false }, { minProperties: 1 }, { maxProperties: 1 }),
      constants({ propertyNames: { maxLength: 1 } }, { dependentRequired: { a: ["b"] } }),
    );
    const operands = fc.array(fc.oneof(reference, tie("object")), { minLength: 2, maxLength: 3 });
    const tagged = (tag) =>
      fc.oneof(reference, tie("object")).map((base) => ({
        allOf: [base, { type: "object", properties: { b: { const: tag } }, required: ["b"] }],
      }));
    return {
      object: merge(
        fc.record({ type: constants("object", "object", ["object", "null"]), properties }),
        someOf({ required: fc.uniqueArray(key, { maxLength: 2 }) }),
        rarely(rareKeywords),
      ),
      schema: fc.oneof(
        tie("object"),
        merge(fc.record({ allOf: operands }), rarely(constants({ unevaluatedProperties: false }))),
        merge(rarely(tie("object")), fc.oneof(fc.record({ oneOf: operands }), fc.record({ anyOf: operands }))),
        fc.record({ oneOf: fc.tuple(tagged("a"), tagged(1)) }),
        fc.record({ type: constants("array"), items: fc.oneof(scalar, reference) }),
        fc.record({ type: constants("array"), contains: scalar, maxContains: constants(1, 2) }),
      ),
    };
  });
  return fc.record({ A: object, B: schema, Case: schema });
})();

const anySchema = arbitrarySchema("modern").map((root) => {
  const { $defs, ...Case } = Object(root);
  return { ...$defs, Case };
});

/** Returns the generated files, and the validators of the server and of `--validate`. */
async function generateCase(model) {
  let context = {};
  const emit = (emitterContext) => {
    context = emitterContext;
    return [{ path: "types.ts", text: getTypeTable(context).generateModule() }];
  };
  const { outputs, notes } = await runEmitters(model, [ZOD_EMITTER, { name: "types", emit }]);
  const files = Object.fromEntries(outputs.flatMap(({ files }) => files.map(({ path, text }) => [path, text])));
  const { clientModel, operations, mocks } = context;
  const [{ input, result }] = operations;
  const factory = new ValidatorFactory({ types: buildContract(clientModel).types });
  const server = factory.createValidator(input.schema, { direction: "input" });
  const types = Object.fromEntries(
    Array.from(clientModel.types, ([name, { schema }]) => [name, toClientSchema(schema, true)]),
  );
  const client = new ValidatorFactory({ types }).createValidator(result.schema, { direction: "result" });
  return {
    files,
    notes,
    schemas: await evaluateModule(files["zod.ts"], { zod, "./zod-helpers.js": helpers }),
    samples: ["input", "result"].map((direction) => mocks.generateValue(result.schema, direction).value),
    // `--validate` does this first, whereas a Zod schema changes no value.
    removeWriteOnly: (value) => removeHiddenProperties(client.node, value),
    isValidInput: (value) => server.validate(value).issues === undefined,
    isValidResult: (value) => client.validate(value).issues === undefined,
  };
}

/** Returns copies of `value` in which one property or item, at any depth, is removed or replaced. */
function mutateValue(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, child]) => {
    const { [name]: _removed, ...others } = value;
    const replace = (item) => (Array.isArray(value) ? value.with(Number(name), item) : { ...value, [name]: item });
    return [others, ...[null, 1, "a", {}, ...mutateValue(child).slice(0, 8)].map(replace)];
  });
}

test.each([
  ["any keywords", anySchema],
  ["the shapes of APIs", apiSchema],
])("Zod and the validator agree on schemas with %s", async (_name, arbitrary) => {
  const values = fc.sample(arbitraryValue, { seed: SEED, numRuns: 60 }).map((value) => structuredClone(value));
  const directory = createEmptyProject();
  const counts = { cases: 0, accepted: 0, rejected: 0 };
  const disagreements = [];
  for (const $defs of fc.sample(arbitrary, { seed: SEED, numRuns: CASE_COUNT })) {
    const { model, diagnostics } = compile(fromJsonSchema({ $defs }) + OPERATION);
    // No validator terminates on a type that is its own operand.
    if (model === undefined || diagnostics.some(({ code }) => code === "alias-cycle")) continue;
    const { files, notes, schemas, samples, removeWriteOnly, isValidInput, isValidResult } = await generateCase(model);
    if (++counts.cases <= TYPE_CHECKED_COUNT) {
      const code = files["zod.ts"].replace("./zod-helpers.js", "../zod-helpers.js");
      const { "zod-helpers.ts": helpersText, "types.ts": types } = files;
      directory.write({
        [`${counts.cases}/zod.ts`]: code,
        [`${counts.cases}/types.ts`]: types,
        "zod-helpers.ts": helpersText,
      });
    }
    if (notes.some((note) => note.includes("does not check"))) continue;
    const checks = [...values, ...samples, ...samples.flatMap(mutateValue)].flatMap((value) => [
      ["zApiEchoInput", { value }, isValidInput({ value })],
      ["zApiEchoResult", removeWriteOnly(value), isValidResult(removeWriteOnly(value))],
    ]);
    const disagreement = checks.find(([name, value, isValid]) => {
      const { success, data } = schemas[name].safeParse(value);
      counts[isValid ? "accepted" : "rejected"]++;
      return success !== isValid || (success && !isDeepStrictEqual(data, value));
    });
    if (disagreement) disagreements.push(`${JSON.stringify(disagreement)}\n${JSON.stringify($defs)}`);
  }
  expect
    .soft(disagreements.sort((a, b) => a.length - b.length).slice(0, 6), `${disagreements.length} schemas`)
    .toEqual([]);
  expect(counts.cases).toBeGreaterThan(CASE_COUNT / 4);
  expect(Math.min(counts.accepted, counts.rejected)).toBeGreaterThan(CASE_COUNT * 4);
  installLibraries(directory);
  expect(getTypeErrors(directory, "typescript", { skipLibCheck: true })).toBe("");
});

const FORMAT_SAMPLES = `2024-02-29 2023-02-28 2024-02-29T23:59:60Z 2024-01-01t10:00:00.5+01:00 2024-01-01T00:59:60+01:00
10:00:00z 23:59:60-00:00 10:00:00+0100 P1Y2M3DT4H P1W a.b@example.com example.com 10.0.0.1 ::ffff:10.0.0.1 /a/~0b
#/a%20b 1/a 1# https://user@example.com:80/a?b=c#d http://[::1]:80/ x://[v1.a] urn:a:b ../a?b {+path}/x YWJj YQ==
123e4567-e89b-02d3-0456-426614174000 ^(a|b)+$`.split(/\s+/);

test("Zod and the validator agree on every string format", () => {
  const edit = fc.tuple(
    constants(...FORMAT_SAMPLES),
    fc.nat(40),
    fc.nat(2),
    constants("", ...' "#%(-./0169:=?@[\\]Zté'),
  );
  const texts = fc
    .sample(edit, { seed: SEED, numRuns: CASE_COUNT * 10 })
    .map(([text, index, count, inserted]) => [...text].toSpliced(index % (text.length + 1), count, inserted).join(""));
  const unenforced = ["int32", "int64", "float", "double", "password", "binary"];
  expect([...FORMAT_HELPERS.keys(), ...unenforced].sort()).toEqual([...FORMATS.keys()].sort());
  for (const [format, name] of FORMAT_HELPERS) {
    const schema = helpers[name]();
    const isValid = FORMATS.get(format);
    expect(FORMAT_SAMPLES.some(isValid), format).toBe(true);
    const disagreements = [...FORMAT_SAMPLES, ...texts].filter(
      (text) => schema.safeParse(text).success !== isValid(text),
    );
    expect.soft(disagreements, format).toEqual([]);
  }
});

test("Zod and the validator agree on a bounded decimal", async () => {
  const { schemas, isValidInput } = await generateCase(compile(`type Case = decimal(-0.5..10.25)${OPERATION}`).model);
  const inputs = ["-0.50", "-0.500000000000000000001", "010.25", "10.2500000000000000001", "1e1"].map((value) => ({
    value,
  }));
  const expected = [true, false, true, false, false];
  expect(inputs.map((input) => schemas.zApiEchoInput.safeParse(input).success)).toEqual(expected);
  expect(inputs.map((input) => isValidInput(input))).toEqual(expected);
});
