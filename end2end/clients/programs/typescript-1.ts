import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { answerEachLine, callback, clientInfo, transportOptions, url } from "./common.ts";

const client = new Client(clientInfo);
let transport = new StreamableHTTPClientTransport(url, transportOptions);
try {
  await client.connect(transport);
} catch (error) {
  if (!(error instanceof UnauthorizedError)) throw error;
  await transport.finishAuth((await callback).get("code") ?? "");
  transport = new StreamableHTTPClientTransport(url, transportOptions);
  await client.connect(transport);
}
await answerEachLine(client, transport.protocolVersion);
