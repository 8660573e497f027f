import { fill, press, pressAndConfirm, row, shownOnce } from "../support/pages.ts";
import { download, navigate, upload } from "./steps/dashboard.ts";
import { expect, test } from "./steps/fixtures.ts";

test.beforeEach(({ dashboard }) => navigate(dashboard, "Files"));

test("a file is uploaded, downloaded, shared, unshared and deleted", async ({ dashboard, visitor }) => {
  const [slug, text] = ["reports/résumé 報告.txt", "Grüße, שלום, 你好"];
  await fill(dashboard, { Folder: "reports" });
  await upload(dashboard, "résumé 報告.txt", text);
  expect(await download(dashboard, slug)).toBe(text);

  await pressAndConfirm(row(dashboard, slug), "Share");
  const link = await shownOnce(dashboard);
  await expect(row(dashboard, slug)).toContainText("shared, ends in 7 days");
  await visitor.goto(link);
  await expect(visitor.locator("body")).toHaveText(text);

  await pressAndConfirm(row(dashboard, slug), "Unshare");
  await expect(row(dashboard, slug)).not.toContainText("shared,");
  expect((await visitor.goto(link))?.status()).toBe(404);

  await pressAndConfirm(row(dashboard, slug), "Delete");
  await expect(dashboard.getByText("No files yet")).toBeVisible();
});

test("a taken name is replaced only on request", async ({ dashboard }) => {
  await upload(dashboard, "plan.txt", "first");
  await expect(row(dashboard, "plan.txt")).toBeVisible();
  await upload(dashboard, "plan.txt", "second");
  await expect(dashboard.getByRole("alert")).toContainText("plan.txt");
  expect(await download(dashboard, "plan.txt")).toBe("first");

  await dashboard.getByLabel("Overwrite").check();
  await upload(dashboard, "plan.txt", "third");
  await expect(dashboard.getByRole("alert")).toHaveCount(0);
  expect(await download(dashboard, "plan.txt")).toBe("third");
});

const script = `<script>localStorage.setItem("ran", "yes")</script>`;
for (const [name, type, text] of [
  ["page.html", "text/html", `<!doctype html>${script}`],
  ["picture.svg", "image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg">${script}</svg>`],
] as const) {
  test(`stored ${type} is saved, and never run`, { tag: "@javascript" }, async ({ dashboard, server }) => {
    await upload(dashboard, name, text, type);
    const ownLink = await dashboard.getByRole("link", { name }).getAttribute("href");
    await pressAndConfirm(row(dashboard, name), "Share");
    for (const url of [`${server.url}${ownLink}`, await shownOnce(dashboard)]) {
      await expect(dashboard.goto(url)).rejects.toThrow("Download is starting");
      expect((await dashboard.request.get(url)).headers()["content-security-policy"]).toMatch(/^sandbox;/);
    }
    expect(await dashboard.evaluate(() => localStorage.getItem("ran"))).toBeNull();
  });
}

test("an admin's quota limits uploads", async ({ dashboard }) => {
  const setQuota = async (quota: string) => {
    await navigate(dashboard, "Storage");
    await dashboard.getByLabel("Quota of").fill(quota);
    await press(dashboard, "Save");
  };
  await setQuota("plenty");
  await expect(dashboard.getByRole("alert")).toBeVisible();
  await setQuota("1 KiB");
  await expect(dashboard.getByLabel("Quota of")).toHaveValue("1.0 KiB");

  await navigate(dashboard, "Files");
  await upload(dashboard, "large.txt", "x".repeat(1025));
  await expect(dashboard.getByRole("alert")).toContainText("quota");
  await upload(dashboard, "fits.txt", "x".repeat(1024));
  await expect(row(dashboard, "fits.txt")).toBeVisible();
  await expect(row(dashboard, "large.txt")).toHaveCount(0);
});
