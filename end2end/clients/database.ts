// An access token lasts an hour and the binary has no clock to set, so these tests reach into its database.
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import type { Portcullis } from "../support/portcullis.ts";

const longerThanCacheLease = 300;

function open(server: Portcullis): DatabaseSync {
  return new DatabaseSync(join(server.folder, "data/portcullis.db"), { timeout: 5000 });
}

export async function expireAccessTokens(server: Portcullis): Promise<void> {
  using database = open(server);
  database.exec("UPDATE bearers SET expires_at = 0; UPDATE instance SET access_epoch = access_epoch + 1");
  await sleep(longerThanCacheLease);
}

/** Rises whenever a refresh token is replaced. */
export function refreshGeneration(server: Portcullis): number {
  using database = open(server);
  return Number(database.prepare("SELECT sum(generation) AS total FROM refresh_chains").get()?.total);
}
