import { parseArgs } from "node:util";

export const CONNECTIONS = 32;

export const PARTS = ["list", "whoami", "spread", "echo", "refresh", "store", "pages", "rest", "operations", "stdio", "cli", "memory", "start"] as const;

const usage = `Usage: scripts/bench [OPTIONS]

  --seconds N       The length of one measurement; each page and REST list gets a third [default: 2]
  --rounds N        How many measurements each median is of [default: 3]
  --only PART...    Run only these parts
  --postgres        Use a throwaway, durable PostgreSQL in the place of SQLite
  --soak            Also watch memory under load with dropped connections
  --soak-minutes N  For how long [default: 10]

Parts: ${PARTS.join(", ")}`;

function parse() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      seconds: { type: "string", default: "2" },
      rounds: { type: "string", default: "3" },
      only: { type: "string", multiple: true, default: [] },
      postgres: { type: "boolean", default: false },
      soak: { type: "boolean", default: false },
      "soak-minutes": { type: "string", default: "10" },
      help: { type: "boolean", default: false },
    },
  });
  if (values.help) {
    console.log(usage);
    process.exit(0);
  }

  function positive(name: "seconds" | "rounds" | "soak-minutes"): number {
    const number = Number(values[name]);
    if (!Number.isFinite(number) || number <= 0) throw new Error(`--${name} must be a positive number.`);
    return number;
  }
  const only = [...values.only, ...positionals];
  const unknown = only.find((name) => !PARTS.some((part) => part === name));
  if (unknown !== undefined) throw new Error(`There is no part "${unknown}".`);
  return {
    seconds: positive("seconds"),
    rounds: Math.ceil(positive("rounds")),
    parts: PARTS.filter((part) => only.length === 0 || only.includes(part)),
    postgres: values.postgres,
    soak: values.soak,
    soakMinutes: positive("soak-minutes"),
  };
}

export const options = (() => {
  try {
    return parse();
  } catch (error) {
    console.error(`error: ${(error as Error).message}\n\n${usage}`);
    process.exit(2);
  }
})();
