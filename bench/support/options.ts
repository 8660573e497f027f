import { parseArgs } from "node:util";

export const CONNECTIONS = 32;

export const usage = `Usage: scripts/bench [OPTIONS]

  --seconds N       The length of one measurement; each page and REST list gets a third [default: 3]
  --rounds N        How many measurements each median is of [default: 3]
  --only NAME...    Run only this work
  --postgres        Use a throwaway, durable PostgreSQL in the place of SQLite
  --soak            Also watch memory under load with dropped connections
  --soak-minutes N  For how long [default: 10]`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seconds: { type: "string", default: "3" },
    rounds: { type: "string", default: "3" },
    only: { type: "string", multiple: true, default: [] },
    postgres: { type: "boolean", default: false },
    soak: { type: "boolean", default: false },
    "soak-minutes": { type: "string", default: "10" },
    help: { type: "boolean", default: false },
  },
});

function positive(name: "seconds" | "rounds" | "soak-minutes"): number {
  const number = Number(values[name]);
  if (!Number.isFinite(number) || number <= 0) throw new Error(`--${name} must be a positive number.`);
  return number;
}

export const options = {
  seconds: positive("seconds"),
  rounds: Math.ceil(positive("rounds")),
  only: [...values.only, ...positionals],
  postgres: values.postgres,
  soak: values.soak,
  soakMinutes: positive("soak-minutes"),
  help: values.help,
};
