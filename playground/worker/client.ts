import type { Text } from "@codemirror/state";
import type { ProjectFile } from "../project.js";
import type { WorkerMethods, WorkerRequest, WorkerResponse } from "./methods.js";
import { acquireWorker } from "./pool.js";
import type { SourceUpdate } from "./program.js";

export interface SnapshotFile extends Omit<ProjectFile, "text"> {
  readonly doc: Text;
}

/** The source at one moment. */
export interface SourceSnapshot {
  readonly files: readonly SnapshotFile[];
  /** Changes when another document is opened. */
  readonly documentId: number;
}

interface QueuedRequest {
  readonly snapshot: SourceSnapshot;
  readonly method: keyof WorkerMethods;
  readonly args: readonly unknown[];
  resolve(value: unknown): void;
  reject(error: Error): void;
}

/** A worker that exceeds this timeout is terminated and replaced. */
const REQUEST_TIMEOUT_MS = 60_000;
/** The timeout for a request whose result is already stale while another request is queued. */
const STALE_REQUEST_TIMEOUT_MS = 4000;

/** An RPC client of the compiler's Web Worker. It sends one request at a time, so superseded requests never start. */
export class WorkerClient {
  private worker: Worker | undefined;
  private lastSentSnapshot: SourceSnapshot | undefined;
  private readonly queue = new Map<keyof WorkerMethods, QueuedRequest>();
  private running: { readonly request: QueuedRequest; readonly startedAt: number; isCancelled?: true } | undefined;
  private watchdog: number | undefined;

  /** Resolves to undefined if a later request for the same method supersedes this one. */
  request<Name extends keyof WorkerMethods>(
    snapshot: SourceSnapshot,
    method: Name,
    ...args: Parameters<WorkerMethods[Name]>
  ): Promise<Awaited<ReturnType<WorkerMethods[Name]>> | undefined> {
    return new Promise((resolve, reject) => {
      this.cancel(method);
      this.queue.set(method, { snapshot, method, args, resolve, reject });
      this.sendNextRequest();
    });
  }

  /** Cancels the queued requests for `methods`, and marks a running one as stale. */
  cancel(...methods: (keyof WorkerMethods)[]): void {
    for (const method of methods) {
      this.queue.get(method)?.resolve(undefined);
      this.queue.delete(method);
      if (this.running?.request.method === method) this.running.isCancelled = true;
    }
  }

  private sendNextRequest(): void {
    const [request] = this.queue.values();
    if (request === undefined || this.running !== undefined) return;
    const { snapshot, method, args } = request;
    this.queue.delete(method);
    this.running = { request, startedAt: performance.now() };
    this.watchdog = window.setInterval(() => this.checkTimeout(), 500);
    const source = this.createUpdate(snapshot);
    this.lastSentSnapshot = snapshot;
    this.worker ??= this.startWorker();
    this.worker.postMessage({ method, args, source } satisfies WorkerRequest);
  }

  /** Returns undefined if the worker has `files` already. Only the texts that changed are included. */
  private createUpdate({ files, documentId }: SourceSnapshot): SourceUpdate | undefined {
    if (this.lastSentSnapshot?.files === files) return undefined;
    const sentDocs = new Map(this.lastSentSnapshot?.files.map(({ path, doc }) => [path, doc]));
    return {
      files: files.map(({ doc, ...file }) => ({
        ...file,
        text: sentDocs.get(file.path) === doc ? undefined : doc.toString(),
      })),
      documentId,
    };
  }

  private startWorker(): Worker {
    const worker = acquireWorker();
    worker.onmessage = ({ data }: MessageEvent<WorkerResponse>): void => this.settleRequest(data);
    worker.onerror = (): void => this.restart({ error: "The compiler could not run. Reload the page to try again." });
    return worker;
  }

  private settleRequest(response: WorkerResponse): void {
    clearInterval(this.watchdog);
    const request = this.running?.request;
    this.running = undefined;
    if ("error" in response) request?.reject(new Error(response.error));
    else request?.resolve(response.value);
    this.sendNextRequest();
  }

  private checkTimeout(): void {
    if (this.running === undefined) return;
    const { request, startedAt, isCancelled } = this.running;
    const elapsed = performance.now() - startedAt;
    const isStale =
      isCancelled || [...this.queue.values()].some(({ snapshot }) => snapshot.files !== request.snapshot.files);
    // An import does not depend on the source, and a large one is expected to be slow.
    const isSuperseded = isStale && request.method !== "convert" && this.queue.size > 0;
    if (isSuperseded && elapsed > STALE_REQUEST_TIMEOUT_MS) this.restart({ value: undefined });
    else if (elapsed > REQUEST_TIMEOUT_MS) this.restart({ error: "That took more than a minute, so it was stopped." });
  }

  private restart(response: WorkerResponse): void {
    if (this.worker !== undefined) this.worker.onmessage = null;
    this.worker?.terminate();
    this.worker = undefined;
    this.lastSentSnapshot = undefined;
    this.settleRequest(response);
  }
}
