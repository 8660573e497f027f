import { once } from "node:events";
import { type Socket, connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { reservePort } from "./ports.ts";

/** A way to a server on loopback that can be cut, while others go on using that server. */
export async function startRelay(target: string) {
  const sockets = new Set<Socket>();
  const relay = createServer((socket) => {
    sockets.add(socket);
    pipeline(socket, connect(Number(new URL(target).port), "127.0.0.1"), socket, () => sockets.delete(socket));
  });
  const port = reservePort();
  const mend = () => once(relay.listen(port, "127.0.0.1"), "listening");
  /** Drops every connection, and refuses new ones. */
  function cut(): void {
    relay.close();
    for (const socket of sockets) socket.destroy();
  }
  await mend();
  return { url: `http://127.0.0.1:${port}`, cut, mend, [Symbol.dispose]: cut };
}
