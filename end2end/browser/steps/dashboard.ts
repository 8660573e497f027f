/** What a person does on the dashboard's pages. */
import { readFile } from "node:fs/promises";
import { type Page, expect } from "@playwright/test";
import { fill, press, shownOnce, signIn } from "../../support/pages.ts";
import type { Account, Portcullis } from "../../support/portcullis.ts";
import { App } from "./app.ts";
import { listenForCallback } from "./callback.ts";

export const colleague: Account = { email: "colleague@example.com", password: "another long password" };

export async function openDashboard(page: Page, server: Portcullis, account?: Account): Promise<void> {
  await page.goto(`${server.url}/sign-in`);
  await signIn(page, account);
  await expect(page.getByRole("button", { name: "Sign out" })).toBeVisible();
}

/** Follows a link of the main navigation. */
export async function navigate(page: Page, name: string): Promise<void> {
  const link = page.getByRole("navigation").getByRole("link", { name, exact: true });
  await Promise.all([page.waitForEvent("load"), link.click()]);
  await expect(link).toHaveAttribute("aria-current", "page");
}

export async function createToken(page: Page, name: string): Promise<string> {
  await navigate(page, "API & MCP");
  await fill(page, { Name: name });
  await press(page, "Create token");
  return shownOnce(page);
}

/** Posts the token form many times, as the person who is signed in to `page`. */
export async function addTokens(page: Page, server: Portcullis, count: number): Promise<void> {
  for (let number = 1; number <= count; number++) {
    const form = { name: `Runner ${number}`, scope: "read", projects: "all", tools: "all" };
    await expect(await page.request.post(`${server.url}/settings/api`, { form })).toBeOK();
  }
}

export async function createProject(page: Page, name: string, slug: string): Promise<void> {
  await navigate(page, "Projects");
  await fill(page, { Name: name, Slug: slug });
  await press(page, "Create project");
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(name);
}

/** Connects an app in `page`, which is signed in, and has it make one call. */
export async function connectApp(page: Page, server: Portcullis, name: string): Promise<void> {
  const callback = await listenForCallback();
  const app = new App(server.mcpUrl, callback, name);
  await app.connect(page).finally(callback.close);
  await app.call("whoami");
  await app.client.close();
}

/** On a project's page. */
export async function addMember(page: Page, email: string, role: string): Promise<void> {
  await fill(page, { Email: email });
  await page.getByLabel("Role", { exact: true }).selectOption(role);
  await press(page, "Add member");
}

/** On the Files page. */
export async function upload(page: Page, name: string, text: string, mimeType = "text/plain"): Promise<void> {
  await page.getByLabel("Files to upload").setInputFiles({ name, mimeType, buffer: Buffer.from(text) });
  await press(page, "Upload");
}

/** Presses a link that downloads, and gives what was saved. */
export async function download(page: Page, link: string): Promise<string> {
  const started = page.waitForEvent("download");
  await page.getByRole("link", { name: link, exact: true }).click();
  return readFile(await (await started).path(), "utf8");
}
