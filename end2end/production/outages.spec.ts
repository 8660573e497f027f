import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { requireOffline } from "../support/sandbox.ts";
import { Api, MiB, statusOf, succeed } from "./steps/api.ts";
import { expect, test } from "./steps/fixtures.ts";
import { connect } from "./steps/oauth.ts";

type Requests = Record<string, () => Promise<unknown>>;

async function prepareRequests(api: Api, page: Page): Promise<{ reads: Requests; writes: Requests }> {
  const { client, tokens } = await connect(api, page);
  const code = await client.authorize(api, page);
  const key = await api.createKey();
  await api.upload("before", "content");
  await api.as(tokens.access_token).whoami();
  return {
    reads: {
      personalToken: () => api.whoami(),
      accessToken: () => api.as(tokens.access_token).whoami(),
      download: () => api.digest("before"),
      readiness: () => succeed(fetch(`${api.url}/readyz`)),
    },
    writes: {
      upload: () => api.upload("during", "content"),
      createKey: () => api.createKey(),
      revokeKey: () => api.revokeKey(key),
      exchange: () => client.exchange(api, code),
      refresh: () => client.refresh(api, tokens),
    },
  };
}

async function expectAll(requests: Requests, status: number): Promise<void> {
  const check = async ([name, send]: [string, Requests[string]]) => expect.soft(await statusOf(send()), name).toBe(status);
  await Promise.all(Object.entries(requests).map(check));
}

test("while the database is away callers get 503, and then service resumes", async ({ cluster: { api, replicas }, postgres, page }) => {
  const { reads, writes } = await prepareRequests(api, page);
  await postgres.crash();
  await sleep(200);
  await expectAll({ ...reads, ...writes }, 503);
  expect((await fetch(`${api.url}/healthz`)).status).toBe(200);

  await postgres.start();
  for (const { url } of replicas) await expect.poll(async () => (await fetch(`${url}/readyz`)).status).toBe(200);
  await expectAll({ ...reads, ...writes }, 200);
});

test("once a restarted database is back, no request fails", async ({ cluster: { api }, postgres, page }) => {
  const { reads, writes } = await prepareRequests(api, page);
  await postgres.crash();
  await postgres.start();
  await sleep(2000);
  await expectAll({ ...reads, ...writes }, 200);
});

test("while the disk is full writes get 503, and then service resumes", async ({ embedded, page }) => {
  // The namespace that has no network also keeps this mount from the rest of the system.
  requireOffline();
  mkdirSync(embedded.dataDir);
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=16m", "tmpfs", embedded.dataDir]);
  try {
    const token = await embedded.addAdmin();
    const { reads, writes } = await prepareRequests(new Api(await embedded.serve(), token), page);
    const ballast = join(embedded.dataDir, "ballast");
    expect(() => writeFileSync(ballast, Buffer.alloc(16 * MiB))).toThrow("ENOSPC");
    await expectAll(writes, 503);
    await expectAll(reads, 200);

    rmSync(ballast);
    await expectAll({ ...reads, ...writes }, 200);
  } finally {
    execFileSync("umount", ["--lazy", embedded.dataDir]);
  }
});
