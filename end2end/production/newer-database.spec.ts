import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { sha256 } from "./steps/api.ts";
import { expect, test } from "./steps/fixtures.ts";
import type { Install } from "./steps/install.ts";

const laterMigration = "INSERT INTO seaql_migrations (version, applied_at) VALUES ('m9999_later', 0)";

async function expectRefusedUntouched(install: Install, state: () => string): Promise<void> {
  const before = state();
  await expect(install.serve()).rejects.toThrow("newer version of Portcullis");
  await expect(install.command(["user", "list"])).rejects.toThrow("newer version of Portcullis");
  expect(state()).toBe(before);
}

test("SQLite from a newer version is refused untouched", async ({ embedded }) => {
  await embedded.addAdmin();
  const file = join(embedded.dataDir, "portcullis.db");
  const database = new DatabaseSync(file);
  database.exec(laterMigration);
  database.close();
  await expectRefusedUntouched(embedded, () => sha256(readFileSync(file)));
});

test("PostgreSQL from a newer version is refused untouched", async ({ shared, postgres }) => {
  await shared.addAdmin();
  postgres.query(laterMigration);
  await expectRefusedUntouched(shared, () => postgres.dump());
});
