import { createToken } from "./steps/dashboard.ts";
import { expect, test } from "./steps/fixtures.ts";

test("each client's tab shows set-up text with the URL", async ({ dashboard, server }) => {
  const guide = dashboard.getByRole("group", { name: "Set-up by client" });
  await expect(guide.getByText(/^claude mcp add --transport http/).first()).toBeVisible();
  for (const tab of await guide.getByRole("radio").all()) {
    await tab.check();
    await expect(guide.locator("pre:visible")).toHaveCount(1);
    await expect(guide.locator("pre:visible")).toContainText(server.mcpUrl);
  }
});

test("Copy puts a new token on the clipboard", { tag: "@javascript" }, async ({ dashboard, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const token = await createToken(dashboard, "Nightly build");
  const button = dashboard.getByRole("status").locator("button").first();
  await button.click();
  await expect(button).toHaveText("Copied");
  expect(await dashboard.evaluate(() => navigator.clipboard.readText())).toBe(token);
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  test("there is no Copy button", async ({ dashboard, server }) => {
    await expect(dashboard.getByText(server.mcpUrl).first()).toBeVisible();
    await expect(dashboard.getByRole("button", { name: "Copy" })).toHaveCount(0);
  });
});
