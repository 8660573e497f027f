import { type Page, expect } from "@playwright/test";
import { approve } from "../../support/approve.ts";
import { signIn } from "../../support/pages.ts";
import { type Portcullis, admin } from "../../support/portcullis.ts";
import type { Program } from "../../support/program.ts";
import type { Sandbox } from "../../support/sandbox.ts";

export interface Setting {
  server: Portcullis;
  sandbox: Sandbox;
  page: Page;
}

/** Lists the tools and calls `whoami`. Returns what the client made of each, in its own format. */
export type Use = () => Promise<{ tools: unknown; identity: unknown }>;

export interface Driver {
  name: string;
  /** Connects with the token, or by OAuth if there is none. */
  connect(setting: Setting, token?: string): Promise<Use>;
}

export async function expectToWork(use: Use): Promise<void> {
  const { tools, identity } = await use();
  expect(JSON.stringify(tools)).toContain("store_upload_content");
  expect(JSON.stringify(identity)).toContain(admin.email);
}

/** The set-up text that the dashboard shows for a client. Leaves the browser signed out. */
export async function recipe({ server, page }: Setting, client: string, token?: string): Promise<string> {
  await page.goto(`${server.url}/settings/api`);
  await signIn(page);
  const texts = page.locator(`label:text-is("${client}") + .panel pre`);
  const text = await (token === undefined ? texts.first() : texts.last()).textContent();
  await page.context().clearCookies();
  return (text ?? "").replace("YOUR_TOKEN", token ?? "");
}

/** Signs in and approves once the program has opened a browser. */
export async function approveFor(program: Program, { sandbox, page }: Setting): Promise<void> {
  await approve(page, await sandbox.openedBy(program));
}
