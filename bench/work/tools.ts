import assert from "node:assert/strict";
import { asPeerUser, startRmcp } from "../peers/start.ts";
import { admin, bearerToken } from "../seed/plan.ts";
import { Portcullis, asAdmin } from "../support/portcullis.ts";
import type { Program } from "../support/program.ts";
import { loading, race, warmed } from "../support/race.ts";
import { atLeast, printComparisons, withinAQuarter } from "../support/report.ts";
import { type Headers, bearer, callTool, listTools, result } from "../support/requests.ts";
import type { Load } from "../support/wrk.ts";

const SPREAD_TOKENS = 10_000;

export function whoamiLoad(headers: Headers): Load {
  return { requests: [callTool(headers, "whoami")], expect: `"email":"${admin.email}"` };
}

/** One token of each user. Bearer kinds alternate, and eras alternate in pairs, so that all four mixes occur. */
export function spreadLoad(): Load {
  const requests = Array.from({ length: SPREAD_TOKENS }, (_, index) =>
    callTool(bearer(bearerToken(index + 1)), "whoami", {}, index % 4 < 2 ? "legacy" : "modern"),
  );
  return { requests, expect: '@example.com","name"' };
}

async function toolsOf(server: Program, headers: Headers): Promise<{ name: string }[]> {
  return (await result<{ tools: { name: string }[] }>(server, listTools(headers))).tools;
}

/** rmcp, with the same tool list and the same answer to `whoami`. */
export async function startRmcpLike({ server }: Portcullis): Promise<Program> {
  const tools = await toolsOf(server, asAdmin);
  const { structuredContent } = await result<{ structuredContent: unknown }>(server, callTool(asAdmin, "whoami"));
  return startRmcp({ tools, caller: structuredContent });
}

export async function list(): Promise<void> {
  using portcullis = await Portcullis.start();
  using rmcp = await startRmcpLike(portcullis);
  const tools = await toolsOf(portcullis.server, asAdmin);
  assert.deepEqual(await toolsOf(rmcp, asPeerUser), tools);
  const expect = `"name":"${tools.at(-1)?.name}"`;
  const rates = await race({
    own: loading(portcullis.server, { requests: [listTools(asAdmin)], expect }),
    rmcp: loading(rmcp, { requests: [listTools(asPeerUser)], expect }),
  });
  printComparisons("Listing tools", [[`\`tools/list\`, ${tools.length} tools`, rates.own, "rmcp", rates.rmcp, atLeast(2)]]);
}

export async function whoami(): Promise<void> {
  using portcullis = await Portcullis.start();
  using rmcp = await startRmcpLike(portcullis);
  const rates = await race({
    own: portcullis.recording("whoami", whoamiLoad(asAdmin)),
    rmcp: loading(rmcp, whoamiLoad(asPeerUser)),
  });
  printComparisons("Calling a tool", [
    ["`whoami`, recorded", rates.own, "rmcp", rates.rmcp, atLeast(2)],
    ["The same, against the floor", rates.own, "rmcp", rates.rmcp, atLeast(1)],
  ]);
}

export async function spread(): Promise<void> {
  using portcullis = await Portcullis.start();
  const last = portcullis.count("SELECT max(id) FROM activity");
  const rates = await race({
    many: warmed(portcullis.recording("whoami", spreadLoad())),
    one: portcullis.recording("whoami", whoamiLoad(asAdmin)),
  });
  const used = portcullis.count("SELECT count(DISTINCT grant_id) FROM activity WHERE id > ?", last);
  const work = `\`whoami\` over ${used.toLocaleString("en-US")} tokens, both kinds and eras`;
  printComparisons("Many tokens", [[work, rates.many, "one token", rates.one, withinAQuarter]]);
}
