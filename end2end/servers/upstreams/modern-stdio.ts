/** Speaks only the 2026-07-28 revision. */
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { sdkServer } from "./sdk-server.ts";

serveStdio(() => sdkServer(), { legacy: "reject" });
