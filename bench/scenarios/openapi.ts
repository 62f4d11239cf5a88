import { assertSameApi } from "../api/compare.js";
import { prepareBsigCompilation, prepareTypeSpecCompilation } from "../api/compilers.js";
import { generateApi } from "../api/generate.js";
import { measurePrograms } from "../harness/measure.js";
import type { BenchmarkReport, RatioResult, TimingRow } from "../harness/report.js";
import type { BenchWorkspace } from "../harness/workspace.js";

export const title = "Source to OpenAPI 3.1 JSON";

const SIZES = [
  { operations: 10, speedTarget: 5, memoryTarget: undefined },
  { operations: 1000, speedTarget: 15, memoryTarget: 3 },
];

export function run(workspace: BenchWorkspace, runs: number): BenchmarkReport {
  const rows: TimingRow[] = [];
  const ratios: RatioResult[] = [];
  const notes = ["bsig saves a code cache on its first run. A cold run starts without one, and saves it."];
  for (const { operations, speedTarget, memoryTarget } of SIZES) {
    const api = generateApi(operations);
    const bsig = prepareBsigCompilation(workspace, api);
    const { warm, cold, peer } = measurePrograms(
      workspace,
      { warm: bsig, cold: { ...bsig, cache: "cold" }, peer: prepareTypeSpecCompilation(workspace, api) },
      runs,
    );
    notes.push(`Both outputs hold the same ${assertSameApi(api, warm.output, peer.output)}.`);

    const size = `${operations.toLocaleString("en")} operations`;
    rows.push(
      { label: `${size}: bsig, warm cache`, ...warm },
      { label: `${size}: bsig, cold cache`, ...cold },
      { label: `${size}: TypeSpec`, ...peer },
    );
    ratios.push(
      {
        label: `${size}: TypeSpec's time to bsig's, warm`,
        ratio: peer.milliseconds / warm.milliseconds,
        atLeast: speedTarget,
      },
      { label: `${size}: TypeSpec's time to bsig's, cold`, ratio: peer.milliseconds / cold.milliseconds },
      { label: `${size}: TypeSpec's memory to bsig's`, ratio: peer.megabytes / warm.megabytes, atLeast: memoryTarget },
    );
  }
  return { rows, ratios, notes };
}
