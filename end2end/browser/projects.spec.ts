import { fill, press, pressAndConfirm, row, section } from "../support/pages.ts";
import { admin } from "../support/portcullis.ts";
import { addMember, colleague, createProject, openDashboard, upload } from "./steps/dashboard.ts";
import { expect, test } from "./steps/fixtures.ts";

test.beforeEach(({ dashboard }) => createProject(dashboard, "Research", "research"));

test("a member may do what their role allows, until they are removed", async ({ dashboard, visitor, server }) => {
  const files = `${server.url}/files?project=research`;
  server.addUser(colleague);
  await openDashboard(visitor, server, colleague);
  await expect(visitor.getByRole("link", { name: "Storage" })).toHaveCount(0);
  expect((await visitor.goto(files))?.status()).toBe(404);

  await addMember(dashboard, colleague.email, "viewer");
  const member = row(dashboard, colleague.email);
  await expect(member).toBeVisible();
  expect((await visitor.goto(files))?.status()).toBe(200);
  await expect(section(visitor, "Upload")).toHaveCount(0);

  await member.getByRole("combobox").selectOption("editor");
  await Promise.all([dashboard.waitForEvent("load"), press(member, "Save")]);
  await visitor.goto(files);
  await upload(visitor, "draft.txt", "A draft");
  await expect(row(visitor, "draft.txt").getByRole("button")).toHaveText(["Delete"]);

  await pressAndConfirm(member, "Remove");
  await expect(member).toHaveCount(0);
  expect((await visitor.goto(files))?.status()).toBe(404);
});

test("the last owner cannot leave", async ({ dashboard }) => {
  await pressAndConfirm(row(dashboard, admin.email), "Leave");
  await expect(dashboard.getByRole("alert")).toContainText("owner");
});

test("a project is renamed, and deleted only once it is empty", async ({ dashboard, server }) => {
  await fill(dashboard, { Name: "Field notes" });
  await press(dashboard, "Rename");
  await expect(dashboard.getByRole("heading", { level: 1 })).toHaveText("Field notes");
  const openFiles = () => dashboard.getByRole("link", { name: "Open files" }).click();
  const deleteProject = async () => {
    await dashboard.goto(`${server.url}/projects/research`);
    await pressAndConfirm(section(dashboard, "Settings"), "Delete");
  };

  await openFiles();
  await upload(dashboard, "draft.txt", "A draft");
  await expect(row(dashboard, "draft.txt")).toBeVisible();
  await deleteProject();
  await expect(dashboard.getByRole("alert")).toContainText("draft.txt");

  await openFiles();
  await pressAndConfirm(row(dashboard, "draft.txt"), "Delete");
  await expect(dashboard.getByText("No files yet")).toBeVisible();
  await deleteProject();
  await expect(dashboard).toHaveURL(`${server.url}/projects`);
  await expect(row(dashboard, "Field notes")).toHaveCount(0);
});
