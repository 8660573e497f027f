import type { Locator, Page } from "@playwright/test";
import { type Account, admin } from "./portcullis.ts";

/** Fills in the sign-in page that `page` shows. */
export async function signIn(page: Page, { email, password }: Account = admin): Promise<void> {
  await page.getByLabel("Email").fill(email);
  await page.getByLabel("Password").fill(password);
  await page.getByRole("button", { name: "Sign in", exact: true }).click();
}

/** Presses a button that asks for confirmation, and confirms. */
export async function pressAndConfirm(within: Page | Locator, name: string): Promise<void> {
  await within.getByRole("button", { name, exact: true }).click();
  await within.getByRole("alertdialog").getByRole("button", { name, exact: true }).click();
}

/** Presses the button with exactly this name. */
export async function press(within: Page | Locator, name: string): Promise<void> {
  await within.getByRole("button", { name, exact: true }).click();
}

/** Fills in the fields with exactly these labels. */
export async function fill(within: Page | Locator, fields: Record<string, string>): Promise<void> {
  for (const [label, value] of Object.entries(fields)) await within.getByLabel(label, { exact: true }).fill(value);
}

export function section(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

export function row(within: Page | Locator, text: string): Locator {
  return within.getByRole("row").filter({ hasText: text });
}

/** The token, secret or link that the page has just made. */
export function shownOnce(page: Page): Promise<string> {
  return page.getByRole("status").locator("code").first().innerText();
}
