import type { Page } from "@playwright/test";
import { fill, press } from "../../support/pages.ts";
import { admin } from "../../support/portcullis.ts";
import { test as base } from "./fixtures.ts";
import { IdentityProvider } from "./provider.ts";

export const providerButton = "Continue with 127.0.0.1";
export const staffEmail = "staff@allowed.example";
export const guestEmail = "guest@elsewhere.example";

/** Here `server` has single sign-on, with `allowed.example` as its allowed domain. */
export const test = base.extend<{ provider: IdentityProvider }>({
  provider: async ({}, use) => {
    const provider = await IdentityProvider.start();
    provider.people
      .set("staff", { email: staffEmail, email_verified: true, name: "Staff Member" })
      .set("guest", { email: guestEmail, email_verified: true })
      .set("admin", { email: admin.email, email_verified: true });
    await use(provider);
    provider.stop();
  },
  server: async ({ start, provider }, use) => {
    const server = await start({ env: { ...provider.env, PORTCULLIS_OIDC_ALLOWED_DOMAINS: "allowed.example" } });
    server.addUser(admin, "--admin");
    provider.serve(server.url);
    await use(server);
  },
});

/** Goes to the provider as someone whom it does not know yet, and logs in there. */
export async function continueAs(page: Page, subject: string): Promise<void> {
  await page.context().clearCookies({ domain: "127.0.0.1" });
  await press(page, providerButton);
  await logInAtProvider(page, subject);
}

export async function logInAtProvider(page: Page, subject: string): Promise<void> {
  await fill(page, { Subject: subject });
  await press(page, "Log in");
}
