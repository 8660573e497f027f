/** Single sign-on as one of an account's ways in. */
import { press, pressAndConfirm, section, signIn } from "../../support/pages.ts";
import { admin } from "../../support/portcullis.ts";
import { askForMethods, expectSignedIn, heading, openMethods, signOut } from "../steps/accounts.ts";
import { expect } from "../steps/fixtures.ts";
import { continueAs, providerButton, staffEmail, test } from "../steps/sso.ts";

test("connected from the account page, it can replace the password", async ({ dashboard }) => {
  await openMethods(dashboard);
  await continueAs(dashboard, "guest");
  await expect(dashboard.getByRole("status")).toHaveText("Single sign-on is connected.");
  await pressAndConfirm(section(dashboard, "Password"), "Remove");
  await expect(section(dashboard, "Single sign-on")).toContainText("Your only way in");

  await signOut(dashboard);
  await signIn(dashboard);
  await expect(dashboard.getByRole("alert")).toContainText("wrong");
  await continueAs(dashboard, "guest");
  await expectSignedIn(dashboard, admin.email);
});

test("once it is removed, the identity is a stranger again", async ({ dashboard }) => {
  await openMethods(dashboard);
  await continueAs(dashboard, "guest");
  await pressAndConfirm(section(dashboard, "Single sign-on"), "Remove");
  await expect(dashboard.getByText("Not connected.")).toBeVisible();
  await signOut(dashboard);
  await continueAs(dashboard, "guest");
  await expect(dashboard.getByRole("alert")).toContainText("no account");
});

test("another account's identity cannot be connected", async ({ dashboard, visitor, server }) => {
  await visitor.goto(server.url);
  await continueAs(visitor, "staff");
  await expectSignedIn(visitor, staffEmail);
  await openMethods(dashboard);
  await continueAs(dashboard, "staff");
  await expect(dashboard.getByText("belongs to another account")).toBeVisible();
});

test("as proof, it takes a fresh login with the account's own identity", async ({ page, server }) => {
  await page.goto(server.url);
  await continueAs(page, "staff");
  await askForMethods(page);
  await expect(page.getByLabel("Password")).toHaveCount(0);
  await press(page, providerButton);
  await expect(page.getByLabel("Subject"), "although the provider has a session").toBeVisible();
  await page.goBack();

  await continueAs(page, "guest");
  await expect(page.getByRole("alert")).toContainText("not connected to your account");
  await continueAs(page, "staff");
  await expect(heading(page)).toHaveText("Sign-in methods");
});
