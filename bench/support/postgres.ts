import { execFileSync } from "node:child_process";

let databases = 0;

export function databaseUrl(database: string): string {
  const server = process.env.PORTCULLIS_TEST_POSTGRES;
  if (!server) throw new Error("There is no PostgreSQL to use. Run scripts/bench --postgres.");
  return new URL(database, server).href;
}

export function psql(database: string, ...statements: string[]): string {
  const flags = ["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"];
  const commands = statements.map((statement) => `--command=${statement}`);
  return execFileSync("psql", [...flags, ...commands, databaseUrl(database)], { encoding: "utf8" });
}

/** Returns its name. */
export function createDatabase(template = "template1"): string {
  const name = `bench_${++databases}`;
  // Without the checkpoint, the copy would be written out during a measurement.
  psql("postgres", `CREATE DATABASE ${name} TEMPLATE ${template}`, "CHECKPOINT");
  return name;
}

export function dropDatabase(name: string): void {
  psql("postgres", `DROP DATABASE ${name} WITH (FORCE)`);
}
