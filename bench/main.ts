import { cpus, loadavg, networkInterfaces, totalmem } from "node:os";
import { ACTIVITY_ROWS, GRANTS, USERS } from "./seed/plan.ts";
import { CONNECTIONS, options } from "./support/options.ts";
import { cli } from "./work/cli.ts";
import { pages, rest } from "./work/dashboard.ts";
import { echo } from "./work/echo.ts";
import { memory, soak } from "./work/memory.ts";
import { operations } from "./work/operations/index.ts";
import { refresh } from "./work/refresh.ts";
import { start } from "./work/start.ts";
import { stdio } from "./work/stdio.ts";
import { store } from "./work/store.ts";
import { list, spread, whoami } from "./work/tools.ts";

const work = { list, whoami, spread, echo, refresh, store, pages, rest, operations, stdio, cli, memory, start };

if (Object.values(networkInterfaces()).some((addresses) => addresses?.some((address) => !address.internal))) {
  throw new Error("Some peers listen on every interface. Run scripts/bench, which leaves only loopback.");
}
// An exit, unlike a signal's default action, stops the programs and removes their folders.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

console.log(
  `Medians of ${options.rounds} × ${options.seconds} s, with ${options.postgres ? "PostgreSQL" : "SQLite"}, on ${cpus().length} × ${cpus()[0]?.model} with`,
  `${Math.round(totalmem() / 2 ** 30)} GiB, shared with the load generator. Load average before: ${loadavg()[0]}.`,
);
console.log(`Rates are at ${CONNECTIONS} connections, with ${USERS} users, ${GRANTS} tokens and ${ACTIVITY_ROWS} activity rows.`);
for (const part of options.parts) {
  console.error(`Measuring ${part}`);
  await work[part]();
}
if (options.soak) await soak();
