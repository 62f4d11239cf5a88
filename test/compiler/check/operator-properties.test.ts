import fc from "fast-check";
import { expect, test } from "vitest";
import { getGroupDocuments } from "../../../compiler/emit/discovery/group.js";
import { compile, diff, format } from "../../../entries/compiler.js";
import { importPublishedGroups } from "../../../importers/bowline/index.js";
import { emitAll, wrapInGroup } from "./support.js";

const DECLARATIONS = `const MAX = 3
type A = { k: "a", x: int(1..MAX), y?: B | null, list: string[] }
type B = { k: "b", x: string = "s", z: A[] }
type U = A | B
type X<T> = T["x"]
type NoK<T> = Omit<T, "k">
`;

const { type } = fc.letrec((tie) => {
  const inner = tie("type");
  const key = fc.constantFrom('"k"', '"x"', '"y"', '"k" | "x"');
  const unary = fc.constantFrom("NonNullable", "Partial", "Required", "X", "NoK", "Array");
  return {
    type: fc.oneof(
      { maxDepth: 3, depthSize: "large" },
      fc.constantFrom("A", "B", "U", "U", "Case", "null", "string", "MAX", '{ k: "a" }'),
      fc.tuple(unary, inner).map(([name, operand]) => `${name}<${operand}>`),
      fc
        .tuple(fc.constantFrom("Pick", "Omit"), inner, key)
        .map(([name, operand, keys]) => `${name}<${operand}, ${keys}>`),
      fc.tuple(fc.constantFrom("Exclude", "Extract"), inner, inner).map(([name, a, b]) => `${name}<${a}, ${b}>`),
      fc.tuple(inner, fc.oneof(key, fc.constant("number"))).map(([operand, keys]) => `(${operand})[${keys}]`),
      fc.tuple(inner, inner).map(([a, b]) => `${a} | ${b}`),
      inner.chain((operand) =>
        fc.constantFrom(`keyof (${operand})`, `{ ...(${operand}), w?: int }`, `{ x?: ${operand} }`),
      ),
    ),
  };
});

test("any combination of operators is an error, or keeps its meaning when formatted and when published", () => {
  let validCount = 0;
  fc.assert(
    fc.property(type, (text) => {
      const source = `${DECLARATIONS}type Case = ${text}\n${wrapInGroup("write echo(value: Case): Case")}`;
      const { model } = compile(source);
      if (model === undefined) return;
      validCount++;
      expect(emitAll(compile(format(source)).model)).toEqual(emitAll(model));
      const [{ descriptors, docs }] = getGroupDocuments(model);
      expect(diff(model, importPublishedGroups([{ document: descriptors.value, docs: docs.value }]))).toEqual([]);
    }),
    { seed: 1, numRuns: Number(process.env.RUNS ?? 200) },
  );
  expect(validCount).toBeGreaterThan(40);
});
