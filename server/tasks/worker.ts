import { createProblem } from "../../runtime/protocol/problems.js";
import { RETRY_GRACE_MS } from "../store/write-retrier.js";
import type { ApprovalService } from "./approval-service.js";
import { getLeaseExpiry, Lease } from "./lease.js";
import type { EngineDependencies } from "./options.js";
import { runTask } from "./run-task.js";
import { TaskSlots } from "./slots.js";
import { BATCH_SIZE, getCapabilityPrefix, type TaskExclusions } from "./table.js";
import type { StoredCall, Task } from "./task.js";
import { createEndChange, createQueueChange, createStateChange, createStopOutcome, stopTask } from "./transitions.js";
import { WorkerRegistry } from "./worker-registry.js";

/** Limits retries, so that a call that crashes its instance cannot crash instances indefinitely. */
const MAX_EXPIRED_LEASES = 10;
const CALLBACK_DELAYS_SECONDS = [1, 5, 30, 120, 600, 1800, 3600];

/** The background loop of one instance. It claims queued and due tasks, and recovers those of dead instances. */
export class TaskWorker {
  /** False once the instance begins to close. It then only watches the tasks that it has. */
  isClaiming = true;
  private readonly jobs = new Map<Lease, Promise<void>>();
  private readonly slots: TaskSlots;
  private readonly registry: WorkerRegistry;
  /** The capabilities of stored tasks for which this instance has no handler. Another release may have one. */
  private readonly missingCapabilities = new Set<string>();
  private timer: ReturnType<typeof setTimeout> | undefined;
  private currentPoll: Promise<void> | undefined;
  private isPollRequested = false;
  private isClosed = false;
  private isStoreDown = false;
  private hasBacklog = false;
  /** This time and the next are values of `performance.now()`. */
  private recoveryStartTime: number;
  private nextQueueScanTime = 0;

  constructor(
    private readonly dependencies: EngineDependencies,
    private readonly approvalService: ApprovalService,
  ) {
    const { options, limits } = dependencies;
    const registeredIds = options.isSoleInstance ? [] : options.taskCapabilityIds;
    const descriptors = new Set(registeredIds.map((id) => options.getDescriptorDigest(id)));
    this.slots = new TaskSlots(limits.maxRunning);
    this.registry = new WorkerRegistry(options.store, options.server, [...descriptors], limits.leaseMs);
    // This instance may start just as a store outage ends, before the others have renewed their leases.
    this.recoveryStartTime = performance.now() + Math.min(RETRY_GRACE_MS, limits.leaseMs / 2);
  }

  /** Polls the store now, and then every `tickMs`. */
  wake(): void {
    this.isPollRequested = true;
    if (this.currentPoll !== undefined || this.isClosed) return;
    clearTimeout(this.timer);
    this.isPollRequested = false;
    this.currentPoll = this.pollStore().then(() => {
      this.currentPoll = undefined;
      if (this.isClosed) return;
      this.timer = setTimeout(
        () => this.wake(),
        this.isPollRequested && !this.isStoreDown ? 0 : this.dependencies.limits.tickMs,
      );
      this.timer.unref?.();
    });
  }

  /** Stores a new task through `insert`: already leased and running here if `owner` gets a slot, otherwise queued. */
  async insertTask(
    owner: string,
    insert: (holder: string | null) => Promise<Task | undefined>,
    call: StoredCall,
  ): Promise<Task | undefined> {
    const releaseSlot = this.isClosed || this.hasBacklog ? undefined : this.slots.acquire(owner);
    if (releaseSlot === undefined) return insert(null);
    let task: Task | undefined;
    try {
      task = await insert(crypto.randomUUID());
      return task;
    } finally {
      if (task === undefined) releaseSlot();
      else this.runInSlot(task, call, false, releaseSlot);
    }
  }

  /** Releases the tasks whose effect has not started, and waits for the others. */
  async close(): Promise<void> {
    const { table, reportError } = this.dependencies;
    this.isClaiming = false;
    this.isClosed = true;
    clearTimeout(this.timer);
    await this.currentPoll;
    const shutdowns = Array.from(this.jobs, async ([lease, job]) => {
      const { state } = lease.task;
      if (state !== "running") lease.abort();
      const releasing =
        state === "running"
          ? lease.update(createQueueChange(this.dependencies), { started: 0 })
          : lease.update({ set: { holder: null, due: table.getTime() } });
      const wasReleased = await releasing.catch(reportError);
      if (state === "running" && !wasReleased && (lease.stopReason !== null || !lease.signal.aborted)) await job;
      lease.end();
    });
    // If this write fails, the registration expires.
    await Promise.all([...shutdowns, this.registry.unregister().catch(() => {})]);
  }

  private async pollStore(): Promise<void> {
    const { watcher, options, limits, reportError } = this.dependencies;
    try {
      await watcher.refresh();
      if (this.isClaiming) {
        await options.saveReleases?.();
        await this.registry.renew();
        await this.processDueTasks();
        await this.startQueuedTasks();
      }
      this.isStoreDown = false;
    } catch (error) {
      if (!this.isStoreDown) reportError(error);
      this.isStoreDown = true;
      // Live instances could not renew their leases during the outage either, so delay recovery.
      this.recoveryStartTime = performance.now() + limits.leaseMs / 2;
    }
  }

  private async processDueTasks(): Promise<void> {
    const due = await this.dependencies.table.listDue({ owners: new Set(), capabilities: this.missingCapabilities });
    const ownHolders = new Set(Array.from(this.jobs.keys(), ({ task }) => task.holder));
    const processed = await Promise.all(due.map((task) => this.processDueTask(task, ownHolders.has(task.holder))));
    this.isPollRequested ||= due.length === BATCH_SIZE && processed.includes(true);
  }

  /**
   * Expires an approval, recovers an expired lease, polls a channel or sends a webhook. Returns false if it skipped the
   * task.
   */
  private async processDueTask(task: Task, isHeldHere: boolean): Promise<boolean> {
    const { table, limits } = this.dependencies;
    const isAwaiting = task.state === "awaiting_approval";
    if (isAwaiting && task.deadline <= table.getTime()) await this.approvalService.expire(task);
    else if (isHeldHere || (task.holder !== null && performance.now() < this.recoveryStartTime)) return false;
    else if (task.state === "running") await this.recoverExpiredLease(task);
    else if (!this.isClaiming || (isAwaiting && !this.checkHandler(task))) return false;
    else {
      const set = { holder: crypto.randomUUID(), due: getLeaseExpiry(task, table.getTime() + limits.leaseMs) };
      const claimed = await table.update(task.id, { stamp: task.stamp }, { set });
      if (claimed)
        this.runUnderLease(claimed, (lease) =>
          isAwaiting ? this.approvalService.runChannel(lease) : this.deliverWebhook(lease),
        );
    }
    return true;
  }

  /** Starts tasks from the head of the queue. If some cannot start here, it scans for others behind them. */
  private async startQueuedTasks(): Promise<void> {
    const { table, limits } = this.dependencies;
    const exclusions: TaskExclusions = { owners: new Set(), capabilities: new Set(this.missingCapabilities) };
    for (let isScanning = false; this.isClaiming; isScanning = true) {
      const limit = Math.min(this.slots.freeCount + 1, BATCH_SIZE);
      const queued = await table.listQueued(limit, exclusions);
      this.hasBacklog = queued.length === limit || exclusions.owners.size > 0;
      // A scan reads the whole queue, so one that finds nothing is not repeated within a tick.
      if (isScanning && queued.length === 0) this.nextQueueScanTime = performance.now() + limits.tickMs;
      const processed = await Promise.all(queued.map((task) => this.startQueuedTask(task, exclusions)));
      if (queued.length < limit || this.slots.freeCount === 0) return;
      if (!processed.includes(false)) return this.wake();
      if (performance.now() < this.nextQueueScanTime) return;
      for (const owner of this.slots.listSaturatedOwners()) exclusions.owners.add(owner);
    }
  }

  /** Returns false if the task cannot start here now, after adding the reason to `exclusions`. */
  private async startQueuedTask(task: Task, exclusions: TaskExclusions): Promise<boolean> {
    const { table, limits } = this.dependencies;
    // A queued task has `stop` if it was stopped while its last holder's write of `started` was in doubt.
    const stopReason = task.stop ?? (task.deadline <= table.getTime() ? "expired" : undefined);
    if (stopReason !== undefined) {
      await stopTask(this.dependencies, task, stopReason);
      this.wake();
      return true;
    }
    if (!this.checkHandler(task)) {
      exclusions.capabilities.add(getCapabilityPrefix(task));
      return false;
    }
    const releaseSlot = this.slots.acquire(task.owner);
    if (releaseSlot === undefined) {
      this.hasBacklog = true;
      exclusions.owners.add(task.owner);
      return false;
    }
    let claimed: Task | undefined;
    try {
      const call = await table.loadCall(task.id);
      if (call !== undefined && (await this.belongsToOtherRelease(call))) {
        exclusions.capabilities.add(getCapabilityPrefix(task));
        return false;
      }
      if (call === undefined || !this.isClaiming) return true;
      const set = { holder: crypto.randomUUID(), due: table.getTime() + limits.leaseMs };
      claimed = await table.update(task.id, { stamp: task.stamp }, createStateChange("running", set));
      if (claimed) this.runInSlot(claimed, call, true, releaseSlot);
      else if (this.hasBacklog) this.wake();
      return true;
    } finally {
      if (claimed === undefined) releaseSlot();
    }
  }

  /** Whether this instance has a handler for the task. If not, later queries leave out its capability. */
  private checkHandler(task: Task): boolean {
    const [group, name] = JSON.parse(task.request);
    if (this.dependencies.dispatcher.hasHandler(group, name)) return true;
    this.missingCapabilities.add(getCapabilityPrefix(task));
    return false;
  }

  /** Whether the call was made under an incompatible release that a live instance still runs. */
  private async belongsToOtherRelease({ group, name, descriptor }: StoredCall): Promise<boolean> {
    if (await this.dependencies.options.isDescriptorCompatible(`${group}.${name}`, descriptor)) return false;
    return this.registry.isServedElsewhere(descriptor);
  }

  /** Runs a leased task in the background. Its slot is also released on abort, because a handler may never settle. */
  private runInSlot(task: Task, call: StoredCall, wasQueued: boolean, releaseSlot: () => void): void {
    const release = (): void => {
      releaseSlot();
      if (this.hasBacklog) this.wake();
    };
    this.runUnderLease(task, (lease) => {
      lease.signal.addEventListener("abort", release);
      return runTask(this.dependencies, lease, call, wasQueued).finally(release);
    });
  }

  private runUnderLease(task: Task, job: (lease: Lease) => Promise<void>): void {
    const lease: Lease = new Lease(this.dependencies, task, () => this.jobs.delete(lease));
    const finished = job(lease)
      .catch(this.dependencies.reportError)
      .then(() => lease.end());
    this.jobs.set(lease, finished);
  }

  /** Requeues or ends a task whose lease expired. A started task is requeued only if `may_repeat` is set. */
  private async recoverExpiredLease(task: Task): Promise<void> {
    const { dependencies } = this;
    const { started, may_repeat, attempts, stop } = task;
    const fail = (...problem: Parameters<typeof createProblem>): ReturnType<typeof createEndChange> =>
      createEndChange(dependencies, task, "failed", { problem: createProblem(...problem) });
    let change = createQueueChange(dependencies, { attempts: attempts + 1 });
    if (started && (!may_repeat || attempts + 1 >= MAX_EXPIRED_LEASES)) {
      change = fail("outcome-unknown", {
        hint: "The task was interrupted and may have had its effect. It is not retried: check the effect before you call again.",
      });
    } else if (stop !== null) change = createEndChange(dependencies, task, stop, createStopOutcome(stop, true));
    else if (attempts + 1 >= MAX_EXPIRED_LEASES)
      change = fail("internal", { hint: `The task was interrupted ${MAX_EXPIRED_LEASES} times.` });
    await dependencies.table.update(task.id, { stamp: task.stamp }, change);
  }

  private async deliverWebhook(lease: Lease): Promise<void> {
    const { task, signal } = lease;
    let due: number | null = null;
    try {
      await this.dependencies.options.sendCallback?.(task, signal);
    } catch (error) {
      if (signal.aborted) return;
      const delay = CALLBACK_DELAYS_SECONDS[task.attempts];
      if (delay === undefined) this.dependencies.reportError(error);
      else due = this.dependencies.table.getTime() + delay * 1000;
    }
    await lease.updateWithRetry({ set: { holder: null, due, attempts: task.attempts + 1 } });
  }
}
