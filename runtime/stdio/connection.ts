import { createClientProblem } from "../client/errors.js";
import { createLocalProblem } from "../protocol/local-problems.js";
import type { ClientProblem } from "../protocol/messages.js";
import { isObject } from "../validation/json.js";
import { OversizedLine, readLines } from "./lines.js";
import { parseLeadingId, type RequestId, type StdioReply, type StdioRequests } from "./messages.js";

/** The status of the reply that stands for a pipe failure. Callers see only its problem. */
const FAILURE_STATUS = 503;

/** The server's standard output and input. `ended` resolves to the reason why the output closed. */
export interface Pipes {
  readonly output: AsyncIterable<Uint8Array>;
  write(line: string): void;
  ended(): Promise<string>;
}

/** Matches replies to requests. A pipe failure is delivered as a problem reply. */
export class StdioConnection {
  readonly #pending = new Map<unknown, (reply: Omit<StdioReply, "id">) => void>();
  readonly #pipes: Pipes;
  #lastId = 0;
  #closeProblem: ClientProblem | undefined;

  constructor(pipes: Pipes, maxReplyBytes: number) {
    this.#pipes = pipes;
    void this.#readReplies(maxReplyBytes);
  }

  /** `body` is JSON text. If `signal` aborts, a `cancel` request is sent and the reply is still awaited. */
  send(op: keyof StdioRequests, body: string, signal?: AbortSignal): Promise<Omit<StdioReply, "id">> {
    if (this.#closeProblem !== undefined) return Promise.resolve({ status: FAILURE_STATUS, body: this.#closeProblem });
    const id = ++this.#lastId;
    const cancel = (): void => void this.send("cancel", JSON.stringify({ request: id }));
    return new Promise((resolve) => {
      this.#pending.set(id, (reply) => {
        this.#pending.delete(id);
        signal?.removeEventListener("abort", cancel);
        resolve(reply);
      });
      signal?.addEventListener("abort", cancel);
      this.#pipes.write(`{"op":"${op}","id":${id},"body":${body}}\n`);
    });
  }

  async #readReplies(maxBytes: number): Promise<void> {
    const decoder = new TextDecoder();
    try {
      for await (const line of readLines(this.#pipes.output, maxBytes)) {
        if (line instanceof OversizedLine) {
          const hint = `The reply is over the limit of ${maxBytes} bytes. The call may have taken effect.`;
          this.#failRequest(parseLeadingId(line.start), createLocalProblem("invalid-output", { hint }));
        } else {
          const reply = findReply(decoder.decode(line));
          if (reply !== undefined) this.#pending.get(reply.id)?.(reply);
        }
      }
    } catch {
      // A read error is handled like the end of the output.
    }
    const reason = await this.#pipes.ended();
    const { bowline, ...problem } = createClientProblem("network-error", { hint: reason });
    // The server process has exited, so a retry cannot succeed.
    this.#closeProblem = { ...problem, bowline: { ...bowline, retryable: false } };
    for (const id of [...this.#pending.keys()]) this.#failRequest(id as RequestId, this.#closeProblem);
  }

  #failRequest(id: RequestId | null, problem: ClientProblem): void {
    this.#pending.get(id)?.({ status: FAILURE_STATUS, body: problem });
  }
}

const REPLY_START = /\{"id":\d+,"status":\d+,"body":/;

/** Parses a reply, skipping any unterminated output that a handler's child process wrote before it on the same line. */
function findReply(text: string): StdioReply | undefined {
  return parseReply(text) ?? parseReply(text.slice(Math.max(text.search(REPLY_START), 0)));
}

/** Returns undefined if `text` is not a reply, such as a launcher's banner. */
function parseReply(text: string): StdioReply | undefined {
  try {
    const reply: unknown = JSON.parse(text);
    return isObject(reply) && typeof reply.status === "number" ? (reply as unknown as StdioReply) : undefined;
  } catch {
    return undefined;
  }
}
