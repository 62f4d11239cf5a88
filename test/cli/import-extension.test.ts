import { expect, test } from "vitest";
import { createTestDirectory } from "../support/cli.js";

const IMPORT_TEXT = 'import { a } from "./kept.js";';
const SOURCE = `/// Notes
group notes {
  /// Get a note
  ///
  /// ${IMPORT_TEXT}
  read get(text = ${JSON.stringify(`\n${IMPORT_TEXT}`)}): Stream<string> {
    rest: { route: "GET /notes" }
  }
}
`;

test.each([
  ["none", /^\.[./\w-]*\/[\w-]+$/],
  ["ts", /\.ts$/],
])("--import-extension %s changes every relative import, and no text of the source", (extension, pattern) => {
  const directory = createTestDirectory({ "api.bsig": SOURCE });
  for (const args of [
    ["build", "api.bsig", "-o", "out/generated", "--handlers", "out/handlers"],
    ["sdk", "api.bsig", "-o", "out/sdk", "--validate"],
  ]) {
    expect(directory.bsig(...args, "--import-extension", extension)).toMatchObject({ status: 0 });
  }
  const code = Object.values(directory.snapshot("out")).join("\n");
  const specifiers = Array.from(code.matchAll(/(?:from |import\()\\?"(\.[^"\\]*)/g), ([, specifier]) => specifier);
  const [kept, rewritten] = [true, false].map((isKept) =>
    specifiers.filter((path) => path.includes("kept") === isKept),
  );
  expect(new Set(kept)).toEqual(new Set(["./kept.js"]));
  expect(rewritten.length).toBeGreaterThan(10);
  expect(rewritten.filter((specifier) => !pattern.test(specifier))).toEqual([]);
});

test("init chooses the extension that Next.js needs", () => {
  const directory = createTestDirectory({ "package.json": '{ "dependencies": { "next": "16" } }' });
  expect(directory.bsig("init").status).toBe(0);
  expect(JSON.parse(directory.read("package.json")).scripts["bsig:build"]).toMatch(/ --import-extension none$/);
});
