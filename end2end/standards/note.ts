import { expect } from "../support/fixtures.ts";
import type { Portcullis } from "../support/portcullis.ts";

/** Stores `note.txt` in the token's home project, so that lists are not empty. Returns the project's slug. */
export async function storeNote(server: Portcullis, token: string): Promise<string> {
  const api = `http://${server.address}/api/v1`;
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "text/plain" };
  const { project } = (await (await fetch(`${api}/whoami`, { headers })).json()) as { project: string };
  const upload = await fetch(`${api}/projects/${project}/content/note.txt`, { method: "PUT", headers, body: "A note" });
  expect(upload.status).toBe(201);
  return project;
}
