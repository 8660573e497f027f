import { execFileSync } from "node:child_process";
import { UnauthorizedError } from "@modelcontextprotocol/client";
import { fill, press, pressAndConfirm, row, section, signIn } from "../support/pages.ts";
import { admin } from "../support/portcullis.ts";
import { App } from "./steps/app.ts";
import { createToken, navigate } from "./steps/dashboard.ts";
import { expect, test } from "./steps/fixtures.ts";
import { callTool } from "./steps/requests.ts";

test("a client given only the URL connects, works, refreshes and is cut off", async ({ page, start, callback }) => {
  const server = await start();
  const app = new App(server.mcpUrl, callback);

  await test.step("set up, sign out and sign in", async () => {
    await page.goto(server.setupLink);
    await fill(page, { Email: admin.email, Password: admin.password });
    await press(page, "Create account");
    await press(page, "Sign out");
    await signIn(page);
    await expect(page.getByRole("heading", { name: "Connect your first client" })).toBeVisible();
  });

  await test.step("register and approve", () => app.connect(page));

  await test.step("upload, read back and refresh", async () => {
    const text = "Grüße, שלום, 你好 🏰";
    await app.call("store_upload_content", { slug: "notes/hello.txt", contentType: "text/plain", text });
    const read = () => app.call("store_read_content", { slug: "notes/hello.txt" });
    expect(JSON.stringify(await read())).toContain(text);
    await app.refresh();
    expect(JSON.stringify(await read())).toContain(text);
  });

  await test.step("disconnect", async () => {
    await page.goto(`${server.url}/settings/api`);
    await pressAndConfirm(row(section(page, "Connected apps"), app.name), "Disconnect");
    await expect(page.getByText("No apps are connected")).toBeVisible();
    expect((await callTool(server, app.accessToken, "whoami")).status).toBe(401);
    await expect(app.call("whoami")).rejects.toThrow(UnauthorizedError);
  });
});

test("a personal token works from curl until it is revoked", async ({ dashboard, server }) => {
  const token = await createToken(dashboard, "Nightly build");
  expect(token).toMatch(/^pc_/);
  const line = `curl -X POST $URL/mcp -H "Authorization: Bearer $TOKEN" -H "Content-Type: application/json" \\
    -H "MCP-Protocol-Version: 2025-11-25" -d '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'`;
  const env = { PATH: process.env.PATH, HOME: server.env.HOME, URL: server.url, TOKEN: token };
  const run = (command: string) => execFileSync("sh", ["-c", command], { env, encoding: "utf8", stdio: "pipe" });
  expect(run(line)).toContain('"store_upload_content"');
  expect(run(await dashboard.getByRole("status").locator("code").last().innerText())).toContain('"result"');

  await navigate(dashboard, "API & MCP");
  await expect(dashboard.getByRole("status")).toHaveCount(0);
  expect(await dashboard.content()).not.toContain(token);

  await pressAndConfirm(row(dashboard, "Nightly build"), "Revoke");
  await expect(row(dashboard, "Nightly build")).toHaveCount(0);
  expect(run(`${line} --include`)).toMatch(/^HTTP\/1.1 401/);
});

test("cancelling a confirmation changes nothing", async ({ dashboard, server }) => {
  const token = await createToken(dashboard, "Nightly build");
  await press(dashboard, "Revoke");
  await expect(dashboard.getByRole("button", { name: "Cancel" })).toBeFocused();
  await dashboard.keyboard.press("Enter");
  await expect(dashboard.getByRole("alertdialog")).toHaveCount(0);
  expect((await callTool(server, token, "whoami")).status).toBe(200);
});
