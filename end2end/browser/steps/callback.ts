import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** A client's loopback listener: `/callback` takes the answer, and every path serves an empty page. */
export async function listenForCallback() {
  const { promise: answer, resolve } = Promise.withResolvers<URLSearchParams>();
  const listener = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "/", "http://127.0.0.1");
    if (request.method === "GET" && pathname === "/callback") resolve(searchParams);
    response.writeHead(200, { "content-type": "text/html" }).end("<!doctype html><title>Client</title>");
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(listener.address() as AddressInfo).port}/callback`,
    answer,
    close: () => listener.close().closeAllConnections(),
  };
}

export type Callback = Awaited<ReturnType<typeof listenForCallback>>;
