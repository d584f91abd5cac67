// Prints a server's tools as the official SDK reads them, for whoever labels them.
//
// Usage: list-tools.ts URL
//        list-tools.ts COMMAND...

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "coldconnect-review", version: "1.0.0" });
const [command = "", ...args] = process.argv.slice(2);
await client.connect(
  command.startsWith("http://")
    ? new StreamableHTTPClientTransport(new URL(command))
    : new StdioClientTransport({ command, args, env: process.env as Record<string, string> }),
);
let cursor: string | undefined;
do {
  const page = await client.listTools({ cursor });
  for (const tool of page.tools) {
    console.log(JSON.stringify(tool));
  }
  cursor = page.nextCursor;
} while (cursor !== undefined);
await client.close();
