import { type Driver, approveFor, recipe } from "./driver.ts";

export const inspector: Driver = {
  name: "Inspector",
  async connect(setting, token) {
    const { sandbox } = setting;
    // It would otherwise want a terminal before it opens a browser, and the desktop's keyring.
    Object.assign(sandbox.env, { MCP_AUTO_OPEN_ENABLED: "true", MCP_INSPECTOR_SECRET_STORE: "file" });
    const list = await recipe(setting, "Inspector", token);
    if (token === undefined) {
      const first = sandbox.start(list);
      await approveFor(first, setting);
      await first.finish();
    }
    return async () => ({
      tools: await sandbox.run(list),
      identity: await sandbox.run(list.replace("tools/list", "tools/call --tool-name whoami")),
    });
  },
};
