import { closeSync, cpSync, fsyncSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { seeded } from "../seed/cache.ts";
import { ACTIVITY_ROWS, DATABASE } from "../seed/plan.ts";
import { command } from "./command.ts";
import { newFolder } from "./folders.ts";
import { options } from "./options.ts";
import { createDatabase, databaseUrl, dropDatabase, psql } from "./postgres.ts";
import type { Environment } from "./program.ts";

/** The data of one install: a folder and, with `--postgres`, a database. */
export class Storage implements Disposable {
  private static readonly templates = new Map<number, Storage>();
  readonly env: Environment;
  private readonly folder = newFolder();
  private readonly database?: string;

  private constructor(database?: string) {
    this.database = database;
    this.env = { PORTCULLIS_DATA_DIR: this.folder, ...(database && { PORTCULLIS_DATABASE_URL: databaseUrl(database) }) };
  }

  static empty(): Storage {
    return new Storage(options.postgres ? createDatabase() : undefined);
  }

  /** A fresh copy of the seeded data. */
  static seeded(activityRows = ACTIVITY_ROWS): Storage {
    if (!options.postgres) return Storage.onSqlite(activityRows);
    const template = Storage.templates.get(activityRows) ?? Storage.loadTemplate(activityRows);
    const storage = new Storage(createDatabase(template.database));
    cpSync(template.folder, storage.folder, { recursive: true });
    return storage;
  }

  /** The same, whatever the options say. */
  static onSqlite(activityRows = ACTIVITY_ROWS): Storage {
    const storage = new Storage();
    cpSync(seeded(activityRows), storage.folder, { recursive: true });
    // Otherwise the first commit would pay for writing the copy out.
    const copy = openSync(join(storage.folder, DATABASE), "r+");
    fsyncSync(copy);
    closeSync(copy);
    return storage;
  }

  private static loadTemplate(activityRows: number): Storage {
    using source = Storage.onSqlite(activityRows);
    console.error("Loading the seed into PostgreSQL");
    const database = createDatabase();
    const template = new Storage(database);
    template.restore(source.backUp());
    // Copies inherit the statistics, and leave autovacuum nothing to catch up on.
    psql(database, "VACUUM ANALYZE");
    Storage.templates.set(activityRows, template);
    return template;
  }

  /** Returns the archive, which lasts as long as this storage. */
  backUp(): string {
    const archive = join(this.folder, `${crypto.randomUUID()}.tar`);
    // Most of the seed's objects have no bytes.
    command(["backup", archive], this.env, { tolerated: "the backup has all else" });
    return archive;
  }

  restore(archive: string): void {
    command(["restore", archive], this.env);
  }

  /** The one number that a query gives. */
  count(query: string): number {
    if (this.database) return Number(psql(this.database, query));
    using db = new DatabaseSync(join(this.folder, DATABASE), { readOnly: true, timeout: 10_000 });
    return Number(Object.values(db.prepare(query).get() ?? {})[0]);
  }

  [Symbol.dispose](): void {
    if (this.database) dropDatabase(this.database);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
