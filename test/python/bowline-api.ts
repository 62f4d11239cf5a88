import { cpSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../scripts/project.js";
import type { TestDirectory } from "../support/cli.js";

/** What the billing example lacks. */
export const EXTRAS = `/// Other kinds of result
group extras {
  /// Return the input
  write echo(text: string, ratio: number, content: binary): { text: string, ratio: number, content: binary }

  /// Return nothing
  write touch(): void

  /// Return only receipts
  write sign(): { inner: { receipt: Receipt } }

  /// Count as events
  read count(): Stream<int>
}
`;
const EXTRAS_HANDLERS = `export const extras = {
  echo: (input) => input,
  touch() {},
  sign: () => ({ inner: {} }),
  count: () => [1, 2],
};`;

/** Writes the billing example and `EXTRAS` into api/. */
export function writeBillingApi(directory: TestDirectory) {
  cpSync(join(ROOT, "examples/billing"), directory.path("api"), { recursive: true });
  directory.write({ "api/extras.bsig": EXTRAS, "api/handlers/extras.js": EXTRAS_HANDLERS });
}
