import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/** A running shell command, and everything that it starts. */
export class Program {
  stdout = "";
  /** Standard output and standard error together. */
  output = "";
  private hasEnded = false;
  private readonly ended: Promise<unknown>;
  private readonly child: ChildProcessWithoutNullStreams;

  constructor(command: string, cwd: string, env: Record<string, string>) {
    this.child = spawn("bash", ["--norc", "-ec", command], { cwd, env, detached: true });
    this.ended = once(this.child, "close").then(() => (this.hasEnded = true));
    this.child.stdout.setEncoding("utf8").on("data", (text: string) => (this.stdout += text));
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => (this.output += text));
    }
  }

  /** Waits for a successful end, and returns the output. */
  async finish(): Promise<string> {
    await this.ended;
    if (this.child.exitCode !== 0) throw new Error(`Ended with status ${this.child.exitCode}:\n${this.output}`);
    return this.output;
  }

  /** Waits until `find` returns something. Fails if the program ends first. */
  async until<T>(find: () => T | undefined): Promise<T> {
    for (;;) {
      const found = find();
      if (found !== undefined) return found;
      if (this.hasEnded) throw new Error(`Ended early:\n${this.output}`);
      await sleep(20);
    }
  }

  send(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** Sends a line of JSON, and waits for a later line of JSON that is its answer. */
  ask<T>(message: object, isAnswer: (line: T) => boolean = () => true): Promise<T> {
    const start = this.stdout.length;
    this.send(message);
    return this.until(() => {
      const lines = this.stdout.slice(start).split("\n").slice(0, -1);
      return lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line) as T).find(isAnswer);
    });
  }

  /** Makes a JSON-RPC call. */
  async call<T>(method: string, params: object = {}): Promise<T> {
    const id = crypto.randomUUID();
    const request = { jsonrpc: "2.0", id, method, params };
    const { result, error } = await this.ask<{ id?: string; result: T; error?: object }>(request, (line) => line.id === id);
    if (error) throw new Error(`${method} failed: ${JSON.stringify(error)}`);
    return result;
  }

  async stop(): Promise<void> {
    if (this.hasEnded || this.child.pid === undefined) return;
    process.kill(-this.child.pid, "SIGKILL");
    await this.ended;
  }
}
