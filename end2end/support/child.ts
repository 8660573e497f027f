import { type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/** A running process, and what it has printed. */
export class Child {
  stdout = "";
  stderr = "";
  /** Both together. */
  output = "";
  readonly process: ChildProcessWithoutNullStreams;
  private hasEnded = false;
  private readonly ended: Promise<unknown>;
  private readonly leadsGroup: boolean;

  constructor(program: string, args: string[], options: SpawnOptionsWithoutStdio) {
    this.process = spawn(program, args, options);
    this.leadsGroup = options.detached ?? false;
    this.ended = once(this.process, "close").finally(() => (this.hasEnded = true));
    for (const stream of ["stdout", "stderr"] as const) {
      this.process[stream].setEncoding("utf8").on("data", (text: string) => {
        this[stream] += text;
        this.output += text;
      });
    }
  }

  /** Waits until `find` returns something. Fails if the process ends first. */
  async until<T>(find: () => T | undefined): Promise<T> {
    for (;;) {
      const found = find();
      if (found !== undefined) return found;
      if (this.hasEnded) throw new Error(`Ended early:\n${this.output}`);
      await sleep(10);
    }
  }

  /** Waits for output that matches, and returns its first group. */
  async printed(pattern: RegExp): Promise<string> {
    const found = await this.until(() => pattern.exec(this.output) ?? undefined);
    return found[1] ?? found[0];
  }

  /** Waits for a successful end, and returns the output. */
  async finish(): Promise<string> {
    await this.ended;
    if (this.process.exitCode !== 0) throw new Error(`Ended with ${this.process.signalCode ?? `status ${this.process.exitCode}`}:\n${this.output}`);
    return this.output;
  }

  /** Returns the exit status. A detached process takes its whole group with it. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
    const { pid } = this.process;
    if (this.leadsGroup && !this.hasEnded && pid !== undefined) process.kill(-pid, signal);
    else this.process.kill(signal);
    await this.ended;
    return this.process.exitCode;
  }
}
