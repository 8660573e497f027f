import assert from "node:assert/strict";
import { closeSync, cpSync, fsyncSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { seeded } from "../seed/cache.ts";
import { ACTIVITY_ROWS, DATABASE, admin, bearerToken } from "../seed/plan.ts";
import { newFolder } from "./folders.ts";
import { CONNECTIONS } from "./options.ts";
import { Program, binary } from "./program.ts";
import { type Runner, loading } from "./race.ts";
import { type Headers, bearer, form, origin, send } from "./requests.ts";
import type { Load } from "./wrk.ts";

/** Raised beyond reach, and still checked at each call. */
const CALLS_A_MINUTE = 1_000_000_000;

export const asAdmin = bearer(bearerToken(1));

/** The real binary, on a fresh copy of the seeded data. */
export class Portcullis implements Disposable {
  readonly server: Program;
  private readonly folder: string;

  private constructor(server: Program, folder: string) {
    this.server = server;
    this.folder = folder;
  }

  static async start({ activityRows = ACTIVITY_ROWS, args = [] as string[] } = {}): Promise<Portcullis> {
    const folder = newFolder();
    cpSync(seeded(activityRows), folder, { recursive: true });
    // Otherwise the first commit would pay for writing the copy out.
    const copy = openSync(join(folder, DATABASE), "r+");
    fsyncSync(copy);
    closeSync(copy);
    const server = await Program.start([binary("PORTCULLIS_BIN"), "serve", ...args], {
      PORTCULLIS_DATA_DIR: folder,
      PORTCULLIS_LISTEN: "127.0.0.1:{port}",
      PORTCULLIS_RATE_LIMIT: String(CALLS_A_MINUTE),
    });
    return new Portcullis(server, folder);
  }

  /** The one number that a query of its database gives. */
  count(query: string, ...values: (number | string)[]): number {
    using db = new DatabaseSync(join(this.folder, DATABASE), { readOnly: true, timeout: 10_000 });
    return Number(Object.values(db.prepare(query).get(...values) ?? {})[0]);
  }

  /** Fails unless each answer has its one record. Calls in flight at the end of this run or the last may add theirs. */
  recording(tool: string, work: Load | Runner): Runner {
    const runner = typeof work === "function" ? work : loading(this.server, work);
    return async (seconds) => {
      await this.server.settle();
      const last = this.count("SELECT max(id) FROM activity");
      const tally = await runner(seconds);
      const recorded = () => this.count("SELECT count(*) FROM activity WHERE id > ? AND tool = ? AND outcome = 'ok'", last, tool);
      for (let tries = 0; tries < 100 && recorded() < tally.answers; tries++) await sleep(100);
      const extra = recorded() - tally.answers;
      assert(extra >= 0 && extra <= 2 * CONNECTIONS, `${tally.answers} calls of ${tool} left ${tally.answers + extra} records.`);
      return tally;
    };
  }

  /** The admin's session cookie. */
  async signIn(): Promise<Headers> {
    const request = form("/sign-in", admin);
    const response = await send(this.server, { ...request, headers: { ...request.headers, Origin: origin(this.server) } });
    const cookies = response.headers.getSetCookie().map((cookie) => cookie.split(";")[0]);
    assert(cookies.length > 0, "Signing in set no cookie.");
    return { Cookie: cookies.join("; ") };
  }

  [Symbol.dispose](): void {
    this.server[Symbol.dispose]();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
