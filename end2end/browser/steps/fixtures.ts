import type { Page } from "@playwright/test";
import { test as base } from "../../support/fixtures.ts";
import { App } from "./app.ts";
import { type Callback, listenForCallback } from "./callback.ts";
import { openDashboard } from "./dashboard.ts";

interface Fixtures {
  /** `page`, signed in to `server` as the admin. */
  dashboard: Page;
  /** A page in another browser profile, with no cookies. */
  visitor: Page;
  callback: Callback;
  /** Has not connected to `server` yet. */
  app: App;
}

export const test = base.extend<Fixtures>({
  dashboard: async ({ page, server }, use) => {
    await openDashboard(page, server);
    await use(page);
  },
  visitor: async ({ browser }, use) => {
    const context = await browser.newContext();
    await use(await context.newPage());
    await context.close();
  },
  callback: async ({}, use) => {
    const callback = await listenForCallback();
    await use(callback);
    callback.close();
  },
  app: async ({ server, callback }, use) => {
    const app = new App(server.mcpUrl, callback);
    await use(app);
    await app.client.close();
  },
});

export { expect } from "@playwright/test";
