import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";

export const benchFolder = join(import.meta.dirname, "..");

/** Not the system's temporary folder, which may be in memory, where durability costs nothing. */
export const cacheFolder = join(benchFolder, "../target/bench");

let scratch: string | undefined;

/** An empty folder that lasts no longer than this run. */
export function newFolder(): string {
  if (scratch === undefined) {
    mkdirSync(cacheFolder, { recursive: true });
    const folder = (scratch = mkdtempSync(join(cacheFolder, "run-")));
    process.on("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  }
  return mkdtempSync(join(scratch, "folder-"));
}
