import { expect, test } from "vitest";
import { parseNumber } from "../../compiler/schema/json.js";
import { applyOverlay } from "../../importers/document/overlay.js";

const LARGE = parseNumber("9223372036854775807");

test.each([
  [
    { a: { b: [1], c: 1 } },
    { target: "$", update: { a: { b: [2], c: null, d: {} } } },
    { a: { b: [1, 2], c: null, d: {} } },
  ],
  [{ a: [1] }, { target: "$.a", update: { b: 1 } }, { a: [1, { b: 1 }] }],
  [{ a: [1] }, { target: "$['a','a']", update: [2, 3] }, { a: [1, 2, 3] }],
  [{ "it's\\\n": 1 }, { target: "$.*", update: 2 }, { "it's\\\n": 2 }],
  [{ a: [1, 2, 1, 1, 3] }, { target: "$.a[?@ == 1]", remove: true }, { a: [2, 3] }],
  [{ a: { x: { x: 1 } } }, { target: "$..x", remove: true }, { a: {} }],
  [
    { a: { max: LARGE }, b: {} },
    { target: "$.b", copy: "$.a" },
    { a: { max: LARGE }, b: { max: LARGE } },
  ],
])("action %#", (document, action, expected) => {
  expect(applyOverlay(document, { overlay: "1.1.0", actions: [action] })).toEqual([]);
  expect(document).toStrictEqual(expected);
});

test("targets share no value, and an action that matches nothing is returned", () => {
  const document = { a: {}, b: {} };
  const actions = [
    { target: "$.*", update: JSON.parse('{ "list": [], "__proto__": { "x": 1 } }') },
    { target: "$.c", remove: true },
    { target: "$.a.list", update: 1 },
  ];
  expect(applyOverlay(document, { actions })).toEqual([{ pointer: "/actions/1", target: "$.c" }]);
  expect(JSON.stringify(document)).toBe('{"a":{"list":[1],"__proto__":{"x":1}},"b":{"list":[],"__proto__":{"x":1}}}');
});

test.each([
  [{ target: "$.paths./a", remove: true }, "is not valid JSONPath (RFC 9535): unexpected input at character 9"],
  [{ target: "$.a", update: [1] }, "Cannot merge an array into a primitive value at /a"],
  [{ target: "$.a", updates: 1 }, "no field `updates`"],
  [{ target: "$.a" }, "Expected one of"],
  [{ target: "$.a", copy: "$.*" }, "selects 2"],
  [{ target: "$", remove: true }, "cannot be removed"],
])("rejects %j", (action, message) => {
  expect(() => applyOverlay({ a: 1, b: 2 }, { actions: [action] })).toThrow(message);
});
