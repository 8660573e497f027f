import { once } from "node:events";
import { connect } from "node:net";
import { expect, test } from "./steps/fixtures.ts";

test("connections that fall silent are closed: idle, within the headers and within a body", async ({ single: { api } }) => {
  const { host, hostname, port } = new URL(api.url);
  const closedAfter = async (sent: string): Promise<string> => {
    const socket = connect(Number(port), hostname === "localhost" ? "127.0.0.1" : hostname).setEncoding("utf8");
    let received = "";
    socket.on("data", (text: string) => (received += text)).write(sent);
    await once(socket, "close");
    return received;
  };
  const [idle, , body] = await Promise.all([
    closedAfter(`GET /healthz HTTP/1.1\r\nHost: ${host}\r\n\r\n`),
    closedAfter("GET /healthz HTTP/1.1\r\nHo"),
    closedAfter(`POST /oauth/register HTTP/1.1\r\nHost: ${host}\r\nConnection: close\r\nContent-Length: 9\r\n\r\n{`),
  ]);
  expect(idle).toMatch(/^HTTP\/1.1 200/);
  expect(body).toMatch(/^HTTP\/1.1 400/);
  await api.whoami();
});
