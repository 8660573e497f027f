import { execFileSync } from "node:child_process";
import { chownSync, globSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { Child } from "../../support/child.ts";
import { reservePort } from "./ports.ts";

const nobody = 65534;
/** PostgreSQL refuses to run as root. */
const owner = process.getuid?.() === 0 ? { uid: nobody, gid: nobody } : undefined;
const PATH = [...globSync("/usr/lib/postgresql/*/bin").sort().reverse(), process.env.PATH].join(delimiter);

export const databasePassword = "made-up-database-password";

/** A throwaway PostgreSQL on loopback. */
export class Postgres {
  private readonly folder = mkdtempSync(join(tmpdir(), "portcullis-postgres-"));
  private readonly options = { ...owner, cwd: this.folder, env: { PATH, HOME: this.folder } };
  private readonly port = reservePort();
  private daemon?: Child;

  static async create(): Promise<Postgres> {
    const postgres = new Postgres();
    if (owner) chownSync(postgres.folder, owner.uid, owner.gid);
    postgres.run("initdb", "--pgdata=data", "--username=portcullis", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync");
    await postgres.start();
    return postgres;
  }

  get url(): string {
    return `postgres://portcullis:${databasePassword}@127.0.0.1:${this.port}/postgres`;
  }

  async start(): Promise<void> {
    this.daemon = new Child("postgres", ["-D", "data", "-h", "127.0.0.1", "-p", String(this.port), "-k", "", "-c", "fsync=off"], this.options);
    await this.daemon.printed(/ready to accept connections/);
  }

  /** Stops with no checkpoint and no wait for clients. */
  async crash(): Promise<void> {
    await this.daemon?.stop("SIGQUIT");
  }

  query(sql: string): string {
    return this.run("psql", "--no-align", "--tuples-only", "--command", sql, this.url).trim();
  }

  dump(): string {
    // Each dump guards itself with a new random key.
    return this.run("pg_dump", this.url).replace(/^\\(un)?restrict .*/gm, "");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.crash();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private run(program: string, ...args: string[]): string {
    return execFileSync(program, args, { ...this.options, encoding: "utf8", stdio: "pipe" });
  }
}
