import assert from "node:assert/strict";
import { type ChildProcessByStdio, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import { CONNECTIONS } from "./options.ts";
import { type Environment, cleanEnvironment } from "./program.ts";
import type { Runner } from "./race.ts";
import { type Answer, type ToolResult, initialize, initialized, resultOf } from "./requests.ts";

/** An MCP server that is spoken to over stdio. */
export class Child implements Disposable {
  private readonly process: ChildProcessByStdio<Writable, Readable, null>;
  private readonly waiting = new Map<number | undefined, PromiseWithResolvers<Answer<ToolResult>>>();
  private lastId = 0;

  private constructor([command = "", ...args]: string[], env: Environment) {
    this.process = spawn(command, args, { env: { ...cleanEnvironment(), ...env }, stdio: ["pipe", "pipe", "ignore"] });
    this.process.on("exit", () => this.waiting.forEach(({ reject }) => reject(new Error(`${command} ${args.join(" ")} stopped.`))));
    createInterface(this.process.stdout).on("line", (line) => {
      const answer = JSON.parse(line) as Answer<ToolResult>;
      this.waiting.get(answer.id)?.resolve(answer);
      this.waiting.delete(answer.id);
    });
  }

  static async start(command: string[], env: Environment = {}): Promise<Child> {
    const child = new Child(command, env);
    assert((await child.ask(initialize)).result, `${command.join(" ")} refused to initialize.`);
    child.write(initialized);
    return child;
  }

  async call(name: string, args: object = {}): Promise<ToolResult> {
    return resultOf(await this.ask({ method: "tools/call", params: { name, arguments: args } }));
  }

  [Symbol.dispose](): void {
    this.process.kill("SIGKILL");
  }

  private ask(message: object): Promise<Answer<ToolResult>> {
    const answer = Promise.withResolvers<Answer<ToolResult>>();
    this.waiting.set(++this.lastId, answer);
    this.write({ ...message, id: this.lastId });
    return answer.promise;
  }

  private write(message: object): void {
    const { stdin } = this.process;
    // Messages that are ready together go in one write.
    stdin.cork();
    stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    process.nextTick(() => stdin.uncork());
  }
}

/** Keeps as many calls in flight as the other work has connections. */
export function inFlight(call: () => Promise<void>): Runner {
  return async (seconds) => {
    const began = performance.now();
    let answers = 0;
    const keepCalling = async () => {
      for (; performance.now() - began < seconds * 1000; answers++) await call();
    };
    await Promise.all(Array.from({ length: CONNECTIONS }, keepCalling));
    return { answers, seconds: (performance.now() - began) / 1000 };
  };
}
