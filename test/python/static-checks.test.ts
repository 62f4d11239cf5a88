// All SDKs share one run of mypy, which spends most of its time on the libraries that they import.
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../scripts/project.js";
import { MYPY_ARGUMENTS, RUFF_ARGUMENTS } from "../../scripts/python-tools.js";
import { readCodeBlocks } from "../docs/pages.js";
import { createTestDirectory } from "../support/cli.js";
import { writeBillingApi } from "./bowline-api.js";
import { MODELS_API } from "./models-api.js";
import { formatGuideProgram, generatePythonSdk, runPythonProgram } from "./support.js";
import { generateWireSdks } from "./wire-api.js";

/** Under `--strict`, mypy reports a `type: ignore` whose line has no error of that code. */
const USAGE = `from typing_extensions import assert_type

import sdk


async def use(client: sdk.Client, async_client: sdk.AsyncClient, pet: sdk.models.Pet) -> None:
    assert_type(await async_client.close_.import_(), list[sdk.models.Any2])
    assert_type(client.api.values(body=sdk.models.ValuesInput(big=1)).big, int | None)
    if isinstance(pet, sdk.models.Cat):
        assert_type(pet.lives, int)
    layer: sdk.models.MappingInputDict = {"owner_name": "a", "outline": [[{"shape_kind": "circle"}]]}
    client.api.draw(layers=[layer, {"owner_name": "b"}, sdk.models.MappingInput(owner_name="c")])
    client.api.draw(layers=[{"owner": "a"}])  # type: ignore[list-item]
    client.api.draw(layers=[{"owner_name": 1}])  # type: ignore[list-item]
    client.api.list(class_="a")  # type: ignore[arg-type]
    client.api.list(class_=None)  # type: ignore[arg-type]
    sdk.models.Cat(pet_kind="cat")  # type: ignore[call-arg]
    sdk.Client(retry=1)  # type: ignore[call-arg]
`;

async function expectToSucceed(cwd: string, program: string, args: string[]) {
  const { status, stdout, stderr } = await runPythonProgram(cwd, program, args);
  expect(status, stdout + stderr).toBe(0);
}

test("the runtime passes ruff, and is formatted", async () => {
  await expectToSucceed(ROOT, "ruff", [...RUFF_ARGUMENTS, "python/runtime"]);
  await expectToSucceed(ROOT, "ruff", ["format", "--no-cache", "--diff", "python"]);
});

test("the SDKs and the guides' programs pass mypy and ruff, and the types narrow and reject wrong arguments", async () => {
  const directory = createTestDirectory();
  generatePythonSdk(directory, MODELS_API, "sdk");
  writeBillingApi(directory);
  // The SDK of billing has every file of the runtime.
  for (const args of [
    ["api", "-o", "billing"],
    [join(ROOT, "examples/helpdesk"), "--rest", "-o", "helpdesk"],
  ]) {
    const { status, stderr } = directory.bsig("sdk", ...args, "--language", "python");
    expect(status, stderr).toBe(0);
  }
  generateWireSdks(directory);
  directory.write({
    "usage.py": USAGE,
    "rest_guide.py": formatGuideProgram(),
    "bowline_guide.py": readCodeBlocks("docs/guides/python-bowline.md").find(({ info }) => info === "python main.py")
      .text,
  });
  await expectToSucceed(directory.root, "ruff", [...RUFF_ARGUMENTS, "."]);
  await expectToSucceed(directory.root, "mypy", [...MYPY_ARGUMENTS, "."]);
});
