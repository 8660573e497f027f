import { once } from "node:events";
import { createServer } from "node:http";
import { listenOnLoopback } from "../../support/conformance.ts";

/** Distinct ports, for programs that cannot choose their own. */
export async function freePorts(count: number): Promise<number[]> {
  const probes = Array.from({ length: count }, () => createServer());
  const ports = await Promise.all(probes.map(listenOnLoopback));
  await Promise.all(probes.map((probe) => once(probe.close(), "close")));
  return ports;
}
