// @mcpjam/sdk is a library: this is the one call, with its result printed as it is.

import { probeMcpServer } from "@mcpjam/sdk";

console.log(JSON.stringify(await probeMcpServer({ url: process.argv[2] ?? "" })));
