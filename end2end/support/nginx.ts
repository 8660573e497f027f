import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Program } from "./program.ts";
import { type Sandbox, end2end } from "./sandbox.ts";

export const documentedSite = join(end2end, "../docs/nginx.conf");

/** Runs nginx with one file of the kind that goes into conf.d. */
export async function runNginx(sandbox: Sandbox, site: string): Promise<Program> {
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const config = sandbox.write(
    "nginx.conf",
    `daemon off; master_process off; pid nginx.pid; error_log stderr warn;
     ${process.getuid?.() === 0 ? "user root root;" : ""}
     events {}
     http { access_log off; ${temporary.join(" ")} include "${site}"; }`,
  );
  const nginx = sandbox.start(`nginx -e stderr -p "$HOME" -c "${config}"`);
  await nginx.until(() => existsSync(join(sandbox.home, "nginx.pid")) || undefined);
  return nginx;
}
