import type { ChildProcessByStdio } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import spawn from "cross-spawn";
import { killAfterGracePeriod } from "../../runtime/stdio/node/child.js";

/** A launcher such as npx does not forward signals, so the server gets its own process group. Windows has no groups. */
const HAS_PROCESS_GROUPS = process.platform !== "win32";

/** A running MCP server that reads and writes JSON-RPC lines. */
export interface ServerStreams {
  readonly stdin: Writable;
  readonly stdout: Readable;
  /** Resolves to the exit code. */
  readonly exited: Promise<number>;
  stop(graceMs: number): Promise<void>;
}

/** The child process of an MCP server, with its descendants. */
export class ServerProcess {
  readonly child: ChildProcessByStdio<Writable, Readable, null>;
  /** Resolves once the child has exited and its stdout is closed. */
  private readonly closed: Promise<unknown>;

  constructor([program = "", ...args]: readonly string[]) {
    this.child = spawn(program, args, {
      stdio: ["pipe", "pipe", "inherit"],
      windowsHide: true,
      detached: HAS_PROCESS_GROUPS,
    });
    // The reader of stdout detects that the child has exited.
    this.child.stdin.on("error", () => {});
    this.closed = new Promise((resolve) => this.child.once("close", resolve));
  }

  /** Closes stdin and waits for the exit. After `graceMs`, sends SIGTERM, and then SIGKILL. */
  stop(graceMs: number): Promise<void> {
    this.child.stdin.end();
    return killAfterGracePeriod(this.closed, graceMs, (signal) => this.kill(signal));
  }

  private kill(signal: NodeJS.Signals): void {
    const { child } = this;
    try {
      if (HAS_PROCESS_GROUPS && child.pid !== undefined) process.kill(-child.pid, signal);
      else child.kill(signal);
    } catch {
      // The group no longer exists, but a process that left it still has stdout open.
    }
    if (signal === "SIGKILL") child.stdout.destroy();
  }
}
