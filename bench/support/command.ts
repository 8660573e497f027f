import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { type Environment, binary, cleanEnvironment } from "./program.ts";

let clean: Environment | undefined;

/** Runs `portcullis` to its end, and returns what it printed. It may fail only with the message `tolerated`. */
export function command(args: string[], env: Environment = {}, { input = "", tolerated = "" } = {}): string {
  const settings = { env: { ...(clean ??= cleanEnvironment()), ...env }, input, encoding: "utf8", maxBuffer: Infinity } as const;
  const { error, status, stdout, stderr } = spawnSync(binary("PORTCULLIS_BIN"), args, settings);
  if (error) throw error;
  assert(status === 0 || (tolerated && stderr.includes(tolerated)), `portcullis ${args.join(" ")} failed: ${stderr.slice(0, 2000)}`);
  return stdout;
}
