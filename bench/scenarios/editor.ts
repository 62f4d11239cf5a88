import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import {
  createMessageConnection,
  type Diagnostic,
  type MessageConnection,
  type PublishDiagnosticsParams,
} from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { EXECUTABLE, ROOT } from "../../scripts/project.js";
import { prepareBsigCompilation, prepareTypeSpecCompilation } from "../api/compilers.js";
import { generateApi } from "../api/generate.js";
import { computeMedian } from "../harness/measure.js";
import type { BenchmarkReport, RatioResult, TimingRow } from "../harness/report.js";
import { BENCH_DIRECTORY, type BenchWorkspace } from "../harness/workspace.js";

export const title = "Editor: from an edit to its diagnostics";

const REAL_APIS = [
  {
    name: "GitHub",
    path: join(BENCH_DIRECTORY, "node_modules/@octokit/openapi/generated/api.github.com.json"),
    groupFile: "repos.bsig",
  },
  { name: "Stripe", path: join(ROOT, "../shared/corpus/openapi/stripe-2023-09.yaml"), groupFile: "issuing.bsig" },
];
const EDIT_COUNT = 21;
const KEYSTROKE_PAUSE_MS = 200;
/** TypeSpec's debounce grows when edits arrive in quick succession. */
const PEER_PAUSE_MS = 1000;
/** TypeSpec's server waits at least this long after an edit before it compiles. */
const PEER_DEBOUNCE_MS = 500;
const TIMEOUT_MS = 120_000;

export async function run(workspace: BenchWorkspace, runs: number): Promise<BenchmarkReport> {
  const api = generateApi(1000);
  const peerServer = join(BENCH_DIRECTORY, "node_modules/@typespec/compiler/cmd/tsp-server.js");
  const startBsig = (source: string, editedType: string): LspSession =>
    new LspSession(workspace, [EXECUTABLE, "lsp"], source, "bsig", editedType);
  const peerSource = prepareTypeSpecCompilation(workspace, api).source;
  const [peerMs] = await timeEdits(
    new LspSession(workspace, [peerServer], peerSource, "typespec", "Money"),
    runs,
    PEER_PAUSE_MS,
  );
  const cases = [
    {
      label: "1,000 operations",
      limitMs: 20,
      start: () => startBsig(prepareBsigCompilation(workspace, api).source, "Money"),
    },
    ...REAL_APIS.flatMap(({ name, path, groupFile }) => {
      const directory = workspace.createUniquePath();
      execFileSync(workspace.node, [EXECUTABLE, "import", path, "-o", directory], { stdio: "ignore" });
      return ["types.bsig", groupFile].map((file) => ({
        label: `${name}, in ${file}`,
        limitMs: 50,
        start: () => startBsig(join(directory, file), "string"),
      }));
    }),
  ];
  const rows: TimingRow[] = [{ label: "1,000 operations: TypeSpec", milliseconds: peerMs }];
  const ratios: RatioResult[] = [];
  for (const { label, limitMs, start } of cases) {
    const [medianMs, slowestMs] = await timeEdits(start(), EDIT_COUNT, KEYSTROKE_PAUSE_MS);
    rows.push({ label, milliseconds: medianMs }, { label: `${label}, slowest edit`, milliseconds: slowestMs });
    if (ratios.length === 0) {
      ratios.push(
        { label: "TypeSpec's time to bsig's", ratio: peerMs / medianMs, atLeast: 10 },
        {
          label: `The same, less the ${PEER_DEBOUNCE_MS} ms that TypeSpec waits`,
          ratio: (peerMs - PEER_DEBOUNCE_MS) / medianMs,
        },
      );
    }
    ratios.push({ label: `${label}: time to ${limitMs} ms`, ratio: medianMs / limitMs, atMost: 1 });
  }
  const notes = [
    "Each server is driven over stdio, with one open file. bsig's time includes its lint rules.",
    "Each edit misspells a type in the middle of the file, and is timed until that error, and no other, is published.",
    `bsig gets ${EDIT_COUNT} edits, ${KEYSTROKE_PAUSE_MS} ms apart, and none is left out as a warm-up.`,
  ];
  return { rows, ratios, notes };
}

/** Returns the median and the slowest time of `count` edits, each of which changes the length of the file. */
async function timeEdits(
  session: LspSession,
  count: number,
  pauseMs: number,
): Promise<[medianMs: number, slowestMs: number]> {
  try {
    await session.open();
    for (let round = 0; round < count; round++)
      await session.timeEdit(`Unheard${round}Of${"x".repeat(round % 2)}`, pauseMs);
  } finally {
    session.stop();
  }
  return [computeMedian(session.times), Math.max(...session.times)];
}

class LspSession {
  readonly times: number[] = [];
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly connection: MessageConnection;
  private readonly document: TextDocument;
  private readonly offset: number;
  private onDiagnostics: ((diagnostics: Diagnostic[]) => void) | undefined;

  constructor(
    workspace: BenchWorkspace,
    args: string[],
    private readonly source: string,
    language: string,
    private typeName: string,
  ) {
    const text = readFileSync(source, "utf8");
    this.document = TextDocument.create(pathToFileURL(source).href, language, 1, text);
    this.offset = text.indexOf(`: ${typeName}`, text.length / 2) + 2;
    this.child = spawn(workspace.node, [...args, "--stdio"], {
      cwd: workspace.root,
      env: workspace.getEnvironment("warm"),
    });
    this.child.stderr.resume();
    this.connection = createMessageConnection(this.child.stdout, this.child.stdin);
    this.connection.onRequest(() => null);
    this.connection.onNotification(
      "textDocument/publishDiagnostics",
      ({ uri, diagnostics }: PublishDiagnosticsParams) => {
        if (uri === this.document.uri) this.onDiagnostics?.(diagnostics);
      },
    );
    this.connection.listen();
  }

  async open(): Promise<void> {
    const { uri, languageId, version } = this.document;
    const rootUri = pathToFileURL(dirname(this.source)).href;
    await this.connection.sendRequest("initialize", { processId: process.pid, rootUri, capabilities: {} });
    await this.connection.sendNotification("initialized", {});
    const checked = this.waitForErrors(undefined);
    const textDocument = { uri, languageId, version, text: this.document.getText() };
    await this.connection.sendNotification("textDocument/didOpen", { textDocument });
    await checked;
  }

  async timeEdit(typeName: string, pauseMs: number): Promise<void> {
    const { document, offset } = this;
    const range = { start: document.positionAt(offset), end: document.positionAt(offset + this.typeName.length) };
    const contentChanges = [{ range, text: typeName }];
    TextDocument.update(document, contentChanges, document.version + 1);
    this.typeName = typeName;
    await sleep(pauseMs);
    const reported = this.waitForErrors(typeName);
    const start = performance.now();
    const textDocument = { uri: document.uri, version: document.version };
    await this.connection.sendNotification("textDocument/didChange", { textDocument, contentChanges });
    await reported;
    this.times.push(performance.now() - start);
  }

  stop(): void {
    this.connection.dispose();
    this.child.kill();
  }

  /** Waits for diagnostics whose errors all mention `typeName`, or for no errors if it is undefined. */
  private waitForErrors(typeName: string | undefined): Promise<void> {
    let last: Diagnostic[] = [];
    return new Promise((resolve, reject) => {
      this.onDiagnostics = (diagnostics) => {
        last = diagnostics.filter(({ severity }) => severity === 1);
        const allMentionName =
          typeName !== undefined && last.every(({ message }) => String(message).includes(typeName));
        if (last.length === 0 ? typeName === undefined : allMentionName) resolve();
      };
      const fail = (): void =>
        reject(new Error(`${this.source} got other diagnostics: ${JSON.stringify(last.slice(0, 3))}`));
      setTimeout(fail, TIMEOUT_MS).unref();
      this.child.removeAllListeners("exit").once("exit", fail);
    });
  }
}
