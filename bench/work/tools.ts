import assert from "node:assert/strict";
import { asPeerUser, startRmcp } from "../peers/start.ts";
import { USERS, admin, bearerToken } from "../seed/plan.ts";
import { Portcullis, asAdmin } from "../support/portcullis.ts";
import type { Program } from "../support/program.ts";
import { type Runner, loading, race } from "../support/race.ts";
import { atLeast, printComparisons, withinAQuarter } from "../support/report.ts";
import { type Headers, bearer, callTool, listTools, result } from "../support/requests.ts";
import { type Load, wrk } from "../support/wrk.ts";

export function whoamiLoad(headers: Headers): Load {
  return { requests: [callTool(headers, "whoami")], expect: `"email":"${admin.email}"` };
}

/** `whoami` with one token of each user, after an unmeasured pass through them all. */
export function overManyTokens(portcullis: Portcullis): Runner {
  // Bearer kinds alternate, and eras alternate in pairs, so that all four mixes occur.
  const requests = Array.from({ length: USERS }, (_, index) =>
    callTool(bearer(bearerToken(index + 1)), "whoami", {}, index % 4 < 2 ? "legacy" : "modern"),
  );
  let answered = 0;
  const goOn = portcullis.recording("whoami", async (seconds) => {
    // wrk never sends the first request that it builds.
    const next = (answered + USERS - 1) % USERS;
    const load = { requests: [...requests.slice(next), ...requests.slice(0, next)], expect: '@example.com","name"' };
    const tally = await wrk(portcullis.server, load, seconds);
    assert(tally.answers > 0, "No call was answered.");
    answered += tally.answers;
    return tally;
  });
  return async (seconds) => {
    while (answered < USERS) await goOn(1);
    return goOn(seconds);
  };
}

export async function toolsOf(server: Program, headers: Headers): Promise<{ name: string }[]> {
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
  const load = whoamiLoad(asPeerUser);
  const rates = await race({
    own: portcullis.recording("whoami", whoamiLoad(asAdmin)),
    rmcp: loading(rmcp, load),
    constant: loading(rmcp, { ...load, requests: load.requests.map((request) => ({ ...request, path: "/constant" })) }),
  });
  printComparisons("Calling a tool", [
    ["`whoami`, recorded", rates.own, "rmcp", rates.rmcp, atLeast(2)],
    ["The same, against the least that is acceptable", rates.own, "rmcp", rates.rmcp, atLeast(1)],
    ["The same, against a server that does nothing", rates.own, "axum, sending a constant", rates.constant],
  ]);
}

export async function spread(): Promise<void> {
  using portcullis = await Portcullis.start();
  const last = portcullis.lastRecord();
  const rates = await race({
    many: overManyTokens(portcullis),
    one: portcullis.recording("whoami", whoamiLoad(asAdmin)),
  });
  const used = portcullis.storage.count(`SELECT count(DISTINCT grant_id) FROM activity WHERE id > ${last}`);
  const work = `\`whoami\` over ${used.toLocaleString("en-US")} tokens, both kinds and eras`;
  printComparisons("Many tokens", [[work, rates.many, "one token", rates.one, withinAQuarter]]);
}
