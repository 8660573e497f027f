import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { CONNECTIONS } from "../support/options.ts";
import { cleanEnvironment } from "../support/program.ts";
import type { Runner } from "../support/race.ts";
import { initialize, initialized } from "../support/requests.ts";
import { everything } from "./start.ts";

interface Answer {
  id?: number;
  result?: { content?: { text?: string }[] };
}

/** The stdio server with nothing in front of it, which no gateway can beat. */
export async function startDirect(): Promise<Disposable & { echo: Runner }> {
  const [command = "", ...args] = everything;
  const child = spawn(command, args, { env: cleanEnvironment(), stdio: ["pipe", "pipe", "ignore"] });
  const waiting = new Map<number | undefined, PromiseWithResolvers<Answer>>();
  let lastId = 0;

  child.on("exit", () => waiting.forEach(({ reject }) => reject(new Error("The stdio server stopped."))));
  createInterface(child.stdout).on("line", (line) => {
    const answer = JSON.parse(line) as Answer;
    waiting.get(answer.id)?.resolve(answer);
    waiting.delete(answer.id);
  });

  function write(message: object): void {
    // Messages that are ready together go in one write.
    child.stdin.cork();
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    process.nextTick(() => child.stdin.uncork());
  }

  function ask(message: object): Promise<Answer> {
    const answer = Promise.withResolvers<Answer>();
    waiting.set(++lastId, answer);
    write({ ...message, id: lastId });
    return answer.promise;
  }

  async function echo(seconds: number) {
    const [began, firstId] = [performance.now(), lastId];
    const keepAsking = async () => {
      while (performance.now() - began < seconds * 1000) {
        const message = `payload ${lastId}`;
        const answer = await ask({ method: "tools/call", params: { name: "echo", arguments: { message } } });
        assert.equal(answer.result?.content?.[0]?.text, `Echo: ${message}`);
      }
    };
    await Promise.all(Array.from({ length: CONNECTIONS }, keepAsking));
    return { answers: lastId - firstId, seconds: (performance.now() - began) / 1000 };
  }

  await ask(initialize);
  write(initialized);
  return { echo, [Symbol.dispose]: () => void child.kill("SIGKILL") };
}
