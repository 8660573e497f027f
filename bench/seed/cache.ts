import { hash } from "node:crypto";
import { cpSync, existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { command } from "../support/command.ts";
import { cacheFolder, newFolder } from "../support/folders.ts";
import { DATABASE, admin } from "./plan.ts";
import { fill } from "./rows.ts";

/** Charts end at the present, so an older seed would give them too little to do. */
const MAX_AGE_MS = 6 * 3_600_000;

let blank: { folder: string; version: string } | undefined;

/** A data folder to copy from. It is made anew when it is old, or when the schema or the seeding has changed. */
export function seeded(activityRows: number): string {
  blank ??= makeBlank();
  const folder = join(cacheFolder, `seed-${activityRows}`);
  const stamp = join(folder, blank.version);
  if (existsSync(stamp) && Date.now() - statSync(stamp).mtimeMs < MAX_AGE_MS) return folder;

  console.error(`Seeding a database with ${activityRows.toLocaleString("en-US")} activity rows`);
  const draft = newFolder();
  cpSync(blank.folder, draft, { recursive: true });
  fill(draft, activityRows);
  digest(draft);
  writeFileSync(join(draft, blank.version), "");
  rmSync(folder, { recursive: true, force: true });
  renameSync(draft, folder);
  return folder;
}

/** A server takes its calls into its totals as they come. A command does so as it ends, for a limited time. */
function digest(folder: string): void {
  const isBehind = () => {
    using db = new DatabaseSync(join(folder, DATABASE));
    return db.prepare("SELECT 1 FROM instance WHERE activity_digested < (SELECT max(id) FROM activity)").get();
  };
  while (isBehind()) command(["user", "list"], { PORTCULLIS_DATA_DIR: folder });
}

function makeBlank(): { folder: string; version: string } {
  const folder = newFolder();
  command(["user", "add", admin.email, "--admin", "--password-stdin"], { PORTCULLIS_DATA_DIR: folder }, { input: admin.password });
  using db = new DatabaseSync(join(folder, DATABASE));
  const schema = db.prepare("SELECT sql FROM sqlite_schema ORDER BY name").all();
  const seeding = ["plan.ts", "rows.ts"].map((file) => readFileSync(join(import.meta.dirname, file), "utf8"));
  return { folder, version: hash("sha256", JSON.stringify([schema, seeding])) };
}
