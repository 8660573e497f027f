import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Program } from "../support/program.ts";
import { type Sandbox, end2end } from "../support/sandbox.ts";

const names = ["portcullis.example.com", "mcp.example.com", "mcp.internal", "unknown.example.com"];

/** Makes a certificate where docs/nginx.conf expects it, from a throwaway authority that the sandbox then trusts. */
async function issueCertificate(sandbox: Sandbox): Promise<void> {
  const create = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 1";
  await sandbox.run(`
    mkdir portcullis
    ${create} -subj /CN=authority -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign
    ${create} -subj /CN=server -keyout portcullis/privkey.pem -out portcullis/fullchain.pem -CA ca.pem -CAkey ca.key \\
      -addext basicConstraints=CA:FALSE -addext subjectAltName=${names.map((name) => `DNS:${name}`).join()}`);
  for (const variable of ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE"]) {
    sandbox.env[variable] = join(sandbox.home, "ca.pem");
  }
}

/** Runs docs/nginx.conf as it is: on port 443, in front of port 3000. */
export async function startNginx(sandbox: Sandbox): Promise<Program> {
  await issueCertificate(sandbox);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const config = sandbox.write(
    "nginx.conf",
    `daemon off; master_process off; pid nginx.pid; error_log stderr warn;
     ${process.getuid?.() === 0 ? "user root root;" : ""}
     events {}
     http { access_log off; ${temporary.join(" ")} include "${join(end2end, "../docs/nginx.conf")}"; }`,
  );
  const nginx = sandbox.start(`nginx -e stderr -p "$HOME" -c "${config}"`);
  await nginx.until(() => existsSync(join(sandbox.home, "nginx.pid")) || undefined);
  return nginx;
}
