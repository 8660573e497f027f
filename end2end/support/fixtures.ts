import { test as base } from "@playwright/test";
import { type Options, Portcullis, admin } from "./portcullis.ts";

interface Fixtures {
  /** Starts a server with no user, and stops it after the test. */
  start: (options?: Options) => Promise<Portcullis>;
  /** A server with default settings and the user `admin`. */
  server: Portcullis;
}

export const test = base.extend<Fixtures>({
  start: async ({}, use) => {
    const started: Portcullis[] = [];
    await use(async (options) => {
      const server = await Portcullis.start(options);
      started.push(server);
      return server;
    });
    await Promise.all(started.map((server) => server.stop()));
  },
  server: async ({ start }, use) => {
    const server = await start();
    server.addUser(admin, "--admin");
    await use(server);
  },
});

export { expect } from "@playwright/test";
