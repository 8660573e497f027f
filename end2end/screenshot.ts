/** Writes the README's pictures from a real server: `node screenshot.ts`. */
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { connectApp, createProject, createToken, openDashboard } from "./browser/steps/dashboard.ts";
import { consentUrl, useTool } from "./browser/steps/requests.ts";
import { chromiumOptions } from "./support/chromium.ts";
import { section } from "./support/pages.ts";
import { Portcullis, admin } from "./support/portcullis.ts";

const picture = (name: string) => join(import.meta.dirname, "../docs/images", name);

const browser = await chromium.launch(chromiumOptions);
const server = await Portcullis.start();
try {
  server.addUser(admin, "--admin");
  const page = await browser.newPage({ viewport: { width: 1280, height: 1100 }, deviceScaleFactor: 1.25 });
  await openDashboard(page, server);
  await createProject(page, "Research", "research");
  await useTool(server, await createToken(page, "Nightly build"), "whoami");
  for (const name of ["Codex", "Claude Code"]) await connectApp(page, server, name);

  await page.goto(`${server.url}/settings/api`);
  await page.getByRole("button", { name: "Copy" }).first().waitFor();
  const lastShown = section(page, "Personal tokens").getByRole("table");
  const bottom = await lastShown.evaluate((table) => table.getBoundingClientRect().bottom);
  await page.setViewportSize({ width: 1280, height: Math.floor(bottom) + 16 });
  await page.screenshot({ path: picture("settings.png") });

  await page.setViewportSize({ width: 640, height: 400 });
  await page.goto(await consentUrl(server, "Claude", "https://claude.ai/api/mcp/auth_callback"));
  await page.screenshot({ path: picture("consent.png"), fullPage: true });
} finally {
  await browser.close();
  await server.stop();
}
