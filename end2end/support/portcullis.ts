import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const binary = process.env.PORTCULLIS_BIN ?? join(import.meta.dirname, "../../target/debug/portcullis");

export interface Account {
  email: string;
  password: string;
}

export const admin: Account = { email: "admin@example.com", password: "a long enough password" };

export interface Options {
  env?: Record<string, string>;
  /** Follow `portcullis serve`. */
  args?: string[];
}

/** The real binary on a free loopback port, with a data folder of its own. */
export class Portcullis {
  /** Everything that it has printed. */
  output = "";
  readonly folder = mkdtempSync(join(tmpdir(), "portcullis-"));
  readonly env: Record<string, string>;
  readonly process: ChildProcess;

  private constructor({ env, args = [] }: Options) {
    this.env = {
      PATH: process.env.PATH ?? "",
      HOME: join(this.folder, "home"),
      PORTCULLIS_DATA_DIR: join(this.folder, "data"),
      PORTCULLIS_LISTEN: "127.0.0.1:0",
      ...env,
    };
    this.process = spawn(binary, ["serve", ...args], { env: this.env, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [this.process.stdout, this.process.stderr]) {
      stream?.setEncoding("utf8").on("data", (text: string) => (this.output += text));
    }
  }

  /** Starts with no user. */
  static async start(options: Options = {}): Promise<Portcullis> {
    const server = new Portcullis(options);
    while (!/\/setup\?token=\w+\n/.test(server.output)) {
      if (server.process.exitCode !== null) throw new Error(`portcullis stopped:\n${server.output}`);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    return server;
  }

  get url(): string {
    return this.printed(/Dashboard +(\S+)/);
  }

  get mcpUrl(): string {
    return this.printed(/MCP URL +(\S+)/);
  }

  /** Where it listens, which differs from `url` behind a proxy. */
  get address(): string {
    return this.printed(/listening on (\S+)\.\n/);
  }

  get setupLink(): string {
    return this.printed(/(\S+\/setup\?token=\w+)/);
  }

  addUser({ email, password }: Account, ...flags: string[]): void {
    this.command(["user", "add", email, "--password-stdin", ...flags], password);
  }

  createToken(account: Account = admin, ...flags: string[]): string {
    return this.command(["token", "create", "--user", account.email, "--name", "test", ...flags]).trim();
  }

  command(args: string[], input = ""): string {
    return execFileSync(binary, args, { env: this.env, input, encoding: "utf8", stdio: "pipe" });
  }

  async stop(): Promise<void> {
    if (this.process.exitCode === null && this.process.signalCode === null) {
      this.process.kill();
      await once(this.process, "exit");
    }
    rmSync(this.folder, { recursive: true, force: true });
  }

  private printed(pattern: RegExp): string {
    const found = pattern.exec(this.output)?.[1];
    if (found === undefined) throw new Error(`portcullis did not print ${String(pattern)}:\n${this.output}`);
    return found;
  }
}
