import assert from "node:assert";
import { once } from "node:events";
import { type Socket, connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "./steps/fixtures.ts";
import type { Server } from "./steps/install.ts";
import { inParallel } from "./steps/load.ts";

const cap = 10_000;

async function expectCap({ url }: Server): Promise<void> {
  const { host, port } = new URL(url);
  const sockets: Socket[] = [];
  let served = 0;
  async function ask(socket: Socket): Promise<void> {
    socket.write(`GET /healthz HTTP/1.1\r\nHost: ${host}\r\n\r\n`);
    const answer = await once(socket, "data", { signal: AbortSignal.timeout(15_000) }).catch((cause: unknown) => {
      throw new Error(`No answer, with ${served} connections served.`, { cause });
    });
    // Not `expect`, which would record 10,000 steps.
    assert.match(String(answer), /^HTTP\/1.1 200/);
  }
  async function open(): Promise<Socket> {
    const socket = connect(Number(port), "127.0.0.1");
    sockets.push(socket);
    await ask(socket);
    served++;
    return socket;
  }

  try {
    const first = await open();
    // A few at a time, so that the listener's backlog never overflows.
    await inParallel(50, async () => {
      while (sockets.length < cap) await open();
    });
    const waiting = [open(), open()];
    await sleep(1000);
    await ask(first);
    expect(served).toBe(cap);

    first.destroy();
    const next = await Promise.race(waiting);
    await sleep(500);
    expect(served).toBe(cap + 1);
    next.destroy();
    await Promise.all(waiting);
  } finally {
    for (const socket of sockets) socket.destroy();
  }
}

// One at a time, since each takes a third of the local ports.
test.describe.configure({ mode: "default" });

test("past 10,000 connections a new one waits, and is served when another closes", async ({ embedded }) => {
  await expectCap(await embedded.serve());
});

test("10,000 connections are served under the usual soft limit of 1,024 open files", async ({ embedded }) => {
  embedded.limits.push("--nofile=1024:");
  await expectCap(await embedded.serve());
});
