/** The server's clock cannot be set from outside, so these move its records into the past. */
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Portcullis } from "../../support/portcullis.ts";

function update(server: Portcullis, statement: string, minutes: number): void {
  const database = new DatabaseSync(join(server.folder, "data/portcullis.db"), { timeout: 5000 });
  database.prepare(statement).run(BigInt(minutes * 60_000));
  database.close();
}

export function ageLinks(server: Portcullis, minutes: number): void {
  update(server, "UPDATE invitations SET expires_at = expires_at - ?", minutes);
}

export function ageProofs(server: Portcullis, minutes: number): void {
  update(server, "UPDATE sessions SET data = json_replace(data, '$.proved_at', (data ->> 'proved_at') - ?)", minutes);
}
