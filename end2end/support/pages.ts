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
