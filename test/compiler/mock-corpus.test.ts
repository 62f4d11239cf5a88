import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { mockInput } from "../../compiler/mock/index.js";
import { compile } from "../../entries/compiler.js";
import { convertToBSig } from "../../playground/worker/convert.js";
import { createMockServer } from "../../playground/worker/mock-call.js";
import { ROOT } from "../../scripts/project.js";

const CORPUS = join(ROOT, "../shared/corpus");

it.skipIf(!existsSync(CORPUS))("mocks inputs and results that the dispatcher takes, for public APIs", async () => {
  const misses = [];
  let calls = 0;
  for (const directory of ["openapi", "mcp", "faults"]) {
    for (const file of readdirSync(join(CORPUS, directory)).filter((name) => !name.endsWith(".md"))) {
      const { files, error: conversionError } = await convertToBSig(
        readFileSync(join(CORPUS, directory, file), "utf8"),
        file,
      );
      expect(conversionError).toBeUndefined();
      const { model } = compile(files);
      let cause = "";
      const server = createMockServer(model, { approve: () => true, onError: (error) => (cause = error.message) });
      for (const { name: group, capabilities } of model.groups) {
        for (const capability of capabilities) {
          calls++;
          await server
            .call({ group, name: capability.name, input: mockInput(capability, model).value })
            .catch((error) => misses.push(`${file} ${error.message} ${error.status === 500 ? cause : ""}`));
        }
      }
    }
  }
  console.log(`${calls - misses.length} of ${calls} mocked calls succeed\n${misses.join("\n")}`);
  expect(calls).toBeGreaterThan(1000);
  expect(misses.length / calls).toBeLessThan(0.01);
});
