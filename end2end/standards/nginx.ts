import { join } from "node:path";
import { documentedSite, runNginx } from "../support/nginx.ts";
import type { Program } from "../support/program.ts";
import type { Sandbox } from "../support/sandbox.ts";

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
  return runNginx(sandbox, documentedSite);
}
