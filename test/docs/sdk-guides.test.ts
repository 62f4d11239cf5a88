import { expect, test } from "vitest";
import { parse } from "yaml";
import { createEmptyProject, createOpenApi, expectTypes, generateSdk, loadSdk } from "../codegen/sdk/support.js";
import { respondWithJson, startMockServer } from "../runtime/rest/support.js";
import { readCodeBlocks, readPage } from "./pages.js";

const TYPES_GUIDE = "docs/guides/sdk-types.md";
const STREAMS_GUIDE = "docs/guides/sdk-streams.md";
const readBlock = (page, language) => readCodeBlocks(page).find(({ info }) => info === language).text;

test("the examples of the guides to SDK types and streams", async () => {
  const directory = createEmptyProject();
  const { components } = createOpenApi({}, parse(readBlock(TYPES_GUIDE, "yaml")));
  generateSdk(directory, { ...parse(readBlock(STREAMS_GUIDE, "yaml")), components });
  const rows = [...readPage(TYPES_GUIDE).matchAll(/^\| `(type|const) (\w+)` \| `([^`]+)`/gm)];
  expect(rows).toHaveLength(5);
  const assertions = rows.map(([, kind, name, text]) => {
    const definition = text.replaceAll("\\|", "|");
    return kind === "type"
      ? `type ${name} = ${definition};\nexport const is${name}: [${name}, sdk.${name}] extends [sdk.${name}, ${name}] ? true : false = true;`
      : `export const values: typeof sdk.${name} = ${definition};`;
  });
  const example = readBlock(STREAMS_GUIDE, "ts");
  expectTypes(directory, `type Dog = sdk.Dog;\n${assertions.join("\n")}\n${example}\nexport { text };`);

  directory.write({
    "example.ts": `import { createClient } from "./sdk/index.js";
export async function runExample(baseUrl, console) {
const client = createClient({ baseUrl });
${example}
return text;
}`,
  });
  const { url } = await startMockServer(respondWithJson({ text: "Hi" }), (response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).end('data: {"delta":"H"}\n\n'),
  );
  const lines = [];
  const { runExample } = await loadSdk(directory, "example.ts");
  expect(await runExample(url, { log: (line) => lines.push(line) })).toBe("Hi");
  expect(lines).toEqual(["H"]);
});
