import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** A process that runs until it gets a signal. */
export class Daemon {
  /** Standard output and standard error together. */
  output = "";
  log = "";
  private hasEnded = false;
  private readonly ended: Promise<unknown>;
  private readonly child: ChildProcess;

  constructor(program: string, args: string[], options: SpawnOptions) {
    this.child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
    this.ended = once(this.child, "close").finally(() => (this.hasEnded = true));
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.setEncoding("utf8").on("data", (text: string) => (this.output += text));
    }
    this.child.stderr?.on("data", (text: string) => (this.log += text));
  }

  /** Waits for output that matches, and returns its first group. */
  async printed(pattern: RegExp): Promise<string> {
    for (;;) {
      const found = pattern.exec(this.output);
      if (found) return found[1] ?? found[0];
      if (this.hasEnded) throw new Error(`Ended without printing ${String(pattern)}:\n${this.output}`);
      await sleep(10);
    }
  }

  /** The most bytes that it has had resident. */
  get peakMemory(): number {
    return 1024 * Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${this.child.pid}/status`, "utf8"))?.[1]);
  }

  /** Returns the exit status. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
    this.child.kill(signal);
    await this.ended;
    return this.child.exitCode;
  }
}
