const PORTS_PER_WORKER = 1000;
/** The tests have a network to themselves, in which the system hands out only ports from 32768 up. */
let next = 20_000 + PORTS_PER_WORKER * Number(process.env.TEST_PARALLEL_INDEX);

/** A port that nothing else takes, even while its program is down. */
export function reservePort(): number {
  return next++;
}
