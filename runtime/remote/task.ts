import { type AbortScope, createAbortScope } from "../client/abort-scope.js";
import { EventStreamParser, type ParsedEvent } from "../client/event-parser.js";
import type { Call } from "../client/transport.js";
import type { BowlineError } from "../protocol/error.js";
import type { Envelope, ProblemExtensions } from "../protocol/messages.js";
import { isTerminalState, type TaskResponse, type TaskUpdate } from "../protocol/tasks.js";
import { parseUrl } from "../protocol/url.js";
import type { RemoteHttpClient, RemoteRequest } from "./http-client.js";
import type { PinnedManifest } from "./pin-verifier.js";
import type { TextResponse } from "./response.js";

/** A server writes to a stream at once and then every 15 seconds. If a proxy buffers it, the client polls. */
const FIRST_CHUNK_TIMEOUT_MS = 5000;
const IDLE_TIMEOUT_MS = 40_000;
const MIN_POLL_INTERVAL_MS = 250;
const MAX_POLL_INTERVAL_MS = 60_000;
/** How long a task is followed while its server cannot be reached. */
const MAX_OUTAGE_MS = 5 * 60_000;

/** Passed in, not imported, so that bundlers keep them in the main chunk while this module loads lazily. */
export interface TaskContext {
  readonly http: RemoteHttpClient;
  readonly call: Call;
  readonly server: PinnedManifest;
  /** The request that created the task. */
  readonly request: RemoteRequest & { readonly abortScope: AbortScope };
  parse<Value>(subject: string, text: string): Value;
  fail(code: "invalid-input" | "invalid-output", extensions: ProblemExtensions): BowlineError;
}

/** Follows the task of the 202 response `accepted`, or `call.resume`, and returns its unverified envelope. */
export async function followTask(context: TaskContext, accepted: TextResponse | undefined): Promise<Envelope> {
  const { call, server, request, parse, fail } = context;
  const initialStatus = accepted && parse<TaskResponse>(request.subject, accepted.text);
  const link = initialStatus ? (accepted.response.headers.get("location") ?? initialStatus.task) : call.resume;
  const url = resolveTaskUrl(server.identity.base, link);
  if (url === undefined) {
    throw fail(initialStatus ? "invalid-output" : "invalid-input", {
      hint: `${link} is not the URL of a task of this server.`,
    });
  }
  return new TaskFollower(context, url).follow(initialStatus);
}

/** Returns undefined unless `link` is under `${base}/tasks/`, so the access token is sent to no other URL. */
function resolveTaskUrl(base: string, link: string | undefined): string | undefined {
  const href = typeof link === "string" ? parseUrl(link, base)?.href : undefined;
  return href?.startsWith(`${base}/tasks/`) && !/[?#]/.test(href) ? href : undefined;
}

class TaskFollower {
  #lastUpdate: TaskUpdate | undefined;
  #lastEventId = 0;
  #pollIntervalMs = MIN_POLL_INTERVAL_MS;
  readonly #context: TaskContext;
  readonly #url: string;

  constructor(context: TaskContext, url: string) {
    this.#context = context;
    this.#url = url;
  }

  async follow(initialStatus: TaskResponse | undefined): Promise<Envelope> {
    const { call, server, request, fail } = this.#context;
    const { abortScope, subject } = request;
    const cancel = async (): Promise<void> => void (await this.#send({ method: "DELETE" }));
    let task = this.#acceptStatus(initialStatus ?? (await this.#poll()));
    let mayStream = server.manifest.negotiation?.features?.includes("streams") ?? true;
    try {
      const subscribed = call.onTask?.(cancel);
      this.#notify(task);
      if (subscribed) await abortScope.race(() => subscribed);
      for (let lastResponseAt = Date.now(); !isTerminalState(task.state); ) {
        const stream = mayStream && resolveTaskUrl(server.identity.base, task.stream);
        if (stream) mayStream = await this.#readEventStream(stream);
        else await abortScope.sleep(this.#pollIntervalMs);
        try {
          task = this.#acceptStatus(await this.#poll());
          lastResponseAt = Date.now();
        } catch (error) {
          if (!(error as BowlineError).problem?.bowline.retryable || Date.now() - lastResponseAt > MAX_OUTAGE_MS)
            throw error;
          await abortScope.sleep(this.#pollIntervalMs);
          continue;
        }
        this.#notify(task);
        // Delay before reconnecting to an interrupted stream, to avoid a busy loop.
        if (stream && mayStream && !isTerminalState(task.state)) await abortScope.sleep(MIN_POLL_INTERVAL_MS);
      }
    } catch (error) {
      // Aborting an awaited call cancels its task. Aborting a `TaskHandle` only stops following it.
      if (abortScope.signal.aborted && !call.onTask) await cancel().catch(() => {});
      throw error;
    }
    const { state, problem, result, provenance, receipt } = task;
    if (state === "succeeded" && result !== undefined) {
      return { result, provenance, ...(receipt !== undefined && { receipt }) } as Envelope;
    }
    const fallbackError = fail("invalid-output", {
      hint: `The task ended as ${state}, without a result or a problem.`,
    });
    const hasProblem = typeof problem?.type === "string" && problem.bowline;
    throw hasProblem ? new (fallbackError.constructor as typeof BowlineError)(subject, problem) : fallbackError;
  }

  #acceptStatus(task: TaskResponse): TaskResponse {
    const { request, fail } = this.#context;
    if (typeof task.state !== "string") throw fail("invalid-output", { hint: "The task has no state." });
    if ((task.capability ?? request.subject) !== request.subject) {
      throw fail("invalid-input", { hint: `That is a task of ${task.capability}.` });
    }
    // The status reflects all events up to `lastEventId`.
    this.#lastEventId = task.lastEventId ?? this.#lastEventId;
    return task;
  }

  #notify({ state, progress, approval, stopping }: TaskUpdate): void {
    const update = JSON.stringify({ url: this.#url, state, progress, approval, stopping });
    if (update === JSON.stringify(this.#lastUpdate)) return;
    this.#lastUpdate = JSON.parse(update);
    this.#context.call.onUpdate?.(JSON.parse(update));
  }

  async #poll(): Promise<TaskResponse> {
    const { request, parse } = this.#context;
    const { response, text } = await this.#send({ abortScope: request.abortScope });
    const retryAfterMs = Number(response.headers.get("retry-after")) * 1000 || 1000;
    this.#pollIntervalMs = Math.min(Math.max(retryAfterMs, MIN_POLL_INTERVAL_MS), MAX_POLL_INTERVAL_MS);
    return parse(request.subject, text);
  }

  /** Reads events until the stream ends. Returns false if no data arrived, so that the caller falls back to polling. */
  async #readEventStream(url: string): Promise<boolean> {
    const { abortScope: callScope, subject } = this.#context.request;
    const streamController = new AbortController();
    const abortScope = createAbortScope(subject, AbortSignal.any([callScope.signal, streamController.signal]));
    let timer = setTimeout(() => streamController.abort(), FIRST_CHUNK_TIMEOUT_MS);
    let hasReceivedData = false;
    let thrown: { error: unknown } | undefined;
    const parser = new EventStreamParser();
    const feed = (text: string): void => {
      try {
        for (const event of parser.feed(text)) this.#handleEvent(event);
      } catch (error) {
        thrown = { error };
        streamController.abort();
      }
    };
    async function read(response: Response): Promise<TextResponse> {
      if (!response.headers.get("content-type")?.startsWith("text/event-stream")) streamController.abort();
      const reader = response.body?.getReader();
      const decoder = new TextDecoder();
      // A read error ends the stream without an HTTP retry, because the next request needs a newer `Last-Event-ID`.
      const readChunk = async (): Promise<Uint8Array | undefined> =>
        (await reader?.read().catch(() => undefined))?.value;
      for (let chunk = await readChunk(); chunk && !abortScope.signal.aborted; chunk = await readChunk()) {
        hasReceivedData = true;
        clearTimeout(timer);
        timer = setTimeout(() => streamController.abort(), IDLE_TIMEOUT_MS);
        feed(decoder.decode(chunk, { stream: true }));
      }
      return { response, text: "" };
    }
    const headers = { accept: "text/event-stream", "last-event-id": String(this.#lastEventId) };
    await this.#send({ url, headers, abortScope, handlerMs: Infinity, read }).catch(() => {});
    clearTimeout(timer);
    abortScope.dispose();
    if (thrown) throw thrown.error;
    return hasReceivedData;
  }

  #handleEvent({ id, event, data }: ParsedEvent): void {
    const { request, parse } = this.#context;
    if (Number(id) <= this.#lastEventId) return;
    this.#lastEventId = Number(id) || this.#lastEventId;
    if (event === "progress")
      this.#notify({ ...this.#lastUpdate, state: "running", progress: parse(request.subject, data) });
    else if (event === "state") {
      const update = parse<TaskUpdate>(request.subject, data);
      // A terminal state is reported from the next poll, which also has the result.
      if (!isTerminalState(update.state)) this.#notify({ ...(update.stopping && this.#lastUpdate), ...update });
    }
  }

  #send(overrides: Partial<RemoteRequest>): Promise<TextResponse> {
    const { http, server, request } = this.#context;
    const { subject, auth } = request;
    const headers = { "bowline-version": server.version, ...overrides.headers };
    return http.send({ subject, ...(auth && { auth }), url: this.#url, ...overrides, headers });
  }
}
