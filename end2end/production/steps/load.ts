import { setTimeout as sleep } from "node:timers/promises";

export function inParallel<T>(count: number, work: (index: number) => Promise<T>): Promise<T[]> {
  return Promise.all(Array.from({ length: count }, (_, index) => work(index)));
}

/** Repeats each job in a loop of its own, until it is stopped or that job fails. */
export class Load {
  private isStopping = false;
  private readonly failures: unknown[] = [];
  private readonly loops: { rounds: number; ended?: Promise<unknown> }[];

  constructor(...jobs: (() => Promise<unknown>)[]) {
    this.loops = jobs.map((job) => {
      const loop: Load["loops"][number] = { rounds: 0 };
      const repeat = async () => {
        for (; !this.isStopping; loop.rounds++) await job();
      };
      loop.ended = repeat().catch((failure) => this.failures.push(failure));
      return loop;
    });
  }

  /** Waits until every job has finished once more. */
  async progress(): Promise<void> {
    const waiting = this.loops.map((loop) => ({ loop, before: loop.rounds }));
    while (waiting.some(({ loop, before }) => loop.rounds === before)) {
      if (this.failures.length > 0) throw this.failures[0];
      await sleep(5);
    }
  }

  /** Returns the failures. */
  async stop(): Promise<unknown[]> {
    this.isStopping = true;
    for (const { ended } of this.loops) await ended;
    return this.failures;
  }
}

/** A body that sends its first half, and the rest once `pause` has resolved. */
export async function* inHalves(content: Uint8Array, pause: () => Promise<unknown>): AsyncGenerator<Uint8Array> {
  yield content.subarray(0, content.length / 2);
  await pause();
  yield content.subarray(content.length / 2);
}
