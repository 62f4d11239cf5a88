import { type ChildProcess, spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { assertSameApi } from "../api/compare.js";
import { type Compilation, prepareBsigCompilation, prepareTypeSpecCompilation } from "../api/compilers.js";
import { generateApi } from "../api/generate.js";
import { computeMedian } from "../harness/measure.js";
import type { BenchmarkReport } from "../harness/report.js";
import type { BenchWorkspace } from "../harness/workspace.js";

export const title = "Watch mode: from saving a file to new OpenAPI";

const EDITED_DOC = "An amount in one currency";
const TIMEOUT_MS = 120_000;

export async function run(workspace: BenchWorkspace, runs: number): Promise<BenchmarkReport> {
  const api = generateApi(1000);
  const bsig = new Watcher(workspace, prepareBsigCompilation(workspace, api), /Built /);
  const peer = new Watcher(workspace, prepareTypeSpecCompilation(workspace, api), /Compilation completed successfully/);
  try {
    await Promise.all([bsig.firstBuild, peer.firstBuild]);
    for (let round = 0; round < runs; round++) {
      for (const watcher of [bsig, peer]) await watcher.timeEdit(`${EDITED_DOC}, edit ${round}.`);
    }
  } finally {
    bsig.stop();
    peer.stop();
  }
  const [bsigMs, peerMs] = [computeMedian(bsig.times), computeMedian(peer.times)];
  return {
    rows: [
      { label: "1,000 operations: bsig", milliseconds: bsigMs },
      { label: "1,000 operations: TypeSpec", milliseconds: peerMs },
    ],
    ratios: [{ label: "TypeSpec's time to bsig's", ratio: peerMs / bsigMs, atLeast: 10 }],
    notes: [
      "The API is one file.",
      `Both outputs hold each edit, and the same ${assertSameApi(api, bsig.output, peer.output)}.`,
    ],
  };
}

class Watcher {
  readonly times: number[] = [];
  readonly output: string;
  readonly firstBuild: Promise<number>;
  private readonly child: ChildProcess;
  private readonly original: string;
  private log = "";
  private onBuilt: ((time: number) => void) | undefined;

  constructor(
    workspace: BenchWorkspace,
    private readonly compilation: Compilation,
    builtLine: RegExp,
  ) {
    this.output = workspace.createUniquePath();
    this.original = readFileSync(compilation.source, "utf8");
    const child = spawn(workspace.node, [...compilation.args(this.output), "--watch"], {
      cwd: workspace.root,
      env: workspace.getEnvironment("warm"),
      stdio: ["ignore", "pipe", "pipe"],
    });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        this.log = (this.log + text).slice(-2000);
      });
    }
    createInterface(child.stdout).on("line", (line) => builtLine.test(line) && this.onBuilt?.(performance.now()));
    this.child = child;
    this.firstBuild = this.waitForBuild();
  }

  async timeEdit(doc: string): Promise<void> {
    const text = this.original.replace(EDITED_DOC, doc);
    const start = performance.now();
    // The file never gets shorter. Emptying it first would be a change of its own, and could cause a second build.
    writeFileSync(this.compilation.source, text, { flag: "r+" });
    const end = await this.waitForBuild();
    if (!readFileSync(join(this.output, "openapi.json"), "utf8").includes(doc)) {
      throw new Error(`the build after an edit of ${this.compilation.source} does not contain the edit`);
    }
    this.times.push(end - start);
    // Lets the garbage collector finish before the other side's turn.
    await sleep(500);
  }

  stop(): void {
    this.child.kill();
  }

  private waitForBuild(): Promise<number> {
    return new Promise((resolve, reject) => {
      this.onBuilt = resolve;
      const fail = (): void => reject(new Error(`${this.compilation.source} was not built:\n${this.log}`));
      setTimeout(fail, TIMEOUT_MS).unref();
      this.child.removeAllListeners("exit").once("exit", fail);
    });
  }
}
