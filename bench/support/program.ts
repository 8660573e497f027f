import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { newFolder } from "./folders.ts";

export type Environment = Record<string, string>;

export function binary(variable: "PORTCULLIS_BIN" | "RMCP_PEER_BIN"): string {
  const path = process.env[variable];
  if (!path) throw new Error(`${variable} is not set. Run scripts/bench.`);
  return path;
}

export function cleanEnvironment(home = newFolder()): Environment {
  return { PATH: process.env.PATH ?? "", HOME: home, NODE_ENV: "production" };
}

/** A server on a loopback port, with an empty home folder and a process group of its own. */
export class Program implements Disposable {
  readonly port: number;
  private readonly log: string;
  private readonly process: ChildProcess;
  private readonly kill = () => {
    try {
      if (this.process.pid !== undefined) process.kill(-this.process.pid, "SIGKILL");
    } catch {
      // The group has ended already.
    }
  };
  /** By `performance.now()`. */
  readonly startedAt: number;

  private constructor(port: number, [command = "", ...args]: string[], env: Environment) {
    const home = newFolder();
    this.port = port;
    this.log = join(home, "output");
    const log = openSync(this.log, "w");
    this.startedAt = performance.now();
    // supergateway stops when its input ends, so that stays open.
    this.process = spawn(command, args, { env: { ...cleanEnvironment(home), ...env }, stdio: ["pipe", log, log], detached: true });
    closeSync(log);
    process.prependListener("exit", this.kill);
  }

  /** Returns once it listens. `{port}` in the command and the environment stands for a free port. */
  static async start(command: string[], env: Environment = {}): Promise<Program> {
    const port = await freePort();
    const fill = (text: string) => text.replace("{port}", String(port));
    const filled = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, fill(value)]));
    const program = new Program(port, command.map(fill), filled);
    while (!(await listens(port))) {
      program.checkAlive();
      if (performance.now() - program.startedAt > 60_000) throw new Error(`${command.join(" ")} does not listen.`);
      await sleep(1);
    }
    return program;
  }

  /** Resident memory in MB, without children: now, or the most since `forgetPeak`. */
  megabytes(field: "VmRSS" | "VmHWM" = "VmRSS"): number {
    const kibibytes = new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(this.procFile("status"), "utf8"))?.[1];
    return (Number(kibibytes) * 1024) / 1e6;
  }

  forgetPeak(): void {
    writeFileSync(this.procFile("clear_refs"), "5");
  }

  /** Waits until it has worked off its backlog, which would slow whatever is measured next. */
  async settle(): Promise<void> {
    const ticks = () => {
      const fields = readFileSync(this.procFile("stat"), "utf8").split(") ").at(-1)?.split(" ") ?? [];
      return Number(fields[11]) + Number(fields[12]);
    };
    for (let tries = 0; tries < 600; tries++) {
      const before = ticks();
      await sleep(50);
      if (ticks() === before) return;
    }
  }

  [Symbol.dispose](): void {
    this.kill();
    process.off("exit", this.kill);
  }

  private procFile(name: string): string {
    this.checkAlive();
    return `/proc/${this.process.pid}/${name}`;
  }

  private checkAlive(): void {
    if (this.process.exitCode === null && this.process.signalCode === null) return;
    throw new Error(`${this.process.spawnargs.join(" ")} stopped:\n${readFileSync(this.log, "utf8").slice(-2000)}`);
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function listens(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  try {
    await once(socket, "connect");
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
