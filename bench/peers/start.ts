import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { benchFolder, newFolder } from "../support/folders.ts";
import { Program, binary } from "../support/program.ts";
import { type Runner, loading, warmed } from "../support/race.ts";
import { bearer, callTool } from "../support/requests.ts";

const node = process.execPath;
const env = { PORT: "{port}" };
const installed = (name: string) => join(benchFolder, "node_modules/.bin", name);

export const asPeerUser = bearer("bench");
export const emptyCall = callTool(asPeerUser, "empty_0");

/** The stdio server behind every gateway. */
export const everything = [node, installed("mcp-server-everything"), "stdio"];

export function startRmcp(answers: { tools: unknown[]; caller: unknown }): Promise<Program> {
  const file = join(newFolder(), "answers.json");
  writeFileSync(file, JSON.stringify(answers));
  return Program.start([binary("RMCP_PEER_BIN")], { ...env, ANSWERS: file });
}

export function startTypeScriptSdk(): Promise<Program> {
  return Program.start([node, join(import.meta.dirname, "typescript-sdk.ts")], env);
}

export function emptyTool(sdk: Program): Runner {
  return warmed(loading(sdk, { requests: [emptyCall], expect: "nothing done" }));
}

export function startOidcProvider(): Promise<Program> {
  return Program.start([node, join(import.meta.dirname, "oidc-provider.ts")], env);
}

export function startSupergateway(): Promise<Program> {
  const command = everything.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
  const flags = ["--outputTransport", "streamableHttp", "--stateful", "--logLevel", "none", "--port", "{port}"];
  return Program.start([node, installed("supergateway"), "--stdio", command, ...flags]);
}

export function startMcpProxy(): Promise<Program> {
  return Program.start([node, installed("mcp-proxy"), "--host", "127.0.0.1", "--port", "{port}", "--", ...everything]);
}
