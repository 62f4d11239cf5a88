declare global {
  /** Workers that have loaded the compiler, or are loading it. The bootstrap script shares them with the main bundle. */
  var idleWorkers: Set<Worker> | undefined;
}

/** Starts `count` workers, so that they load in parallel with the editor. */
export function prestartWorkers(count: number): void {
  const workers = new Set(Array.from({ length: count }, createWorker));
  for (const worker of workers) worker.onerror = (): boolean => workers.delete(worker);
  globalThis.idleWorkers = workers;
}

/** Returns an idle worker, or else a new one. */
export function acquireWorker(): Worker {
  const [worker = createWorker()] = globalThis.idleWorkers ?? [];
  globalThis.idleWorkers?.delete(worker);
  return worker;
}

function createWorker(): Worker {
  return new Worker(document.documentElement.dataset.worker as string, { type: "module" });
}
