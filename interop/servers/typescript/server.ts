// An MCP server on the official TypeScript SDK, set up rightly or wrongly, to rehearse against.
//
// Usage: server.ts SETUP PUBLIC_URL ISSUER. It listens on a free loopback port, and prints it.

import { once } from "node:events";
import type { AddressInfo } from "node:net";

import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { metadataHandler } from "@modelcontextprotocol/sdk/server/auth/handlers/metadata.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { getOAuthProtectedResourceMetadataUrl } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import type { Express, Request, Response } from "express";

async function answer(request: Request, response: Response): Promise<void> {
  const server = new McpServer({ name: "shop", version: "1.0.0" });
  server.registerTool(
    "opening_hours",
    {
      description: "Returns the shop's opening hours for each day of the week, as one line of text.",
      annotations: { readOnlyHint: true },
    },
    () => ({ content: [{ type: "text", text: "Monday to Friday, 9 to 5" }] }),
  );
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  response.on("close", () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
}

function protect(app: Express, ownUrl: URL, issuer: string): void {
  const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(ownUrl);
  const metadata = (resource: string) =>
    metadataHandler({ resource, authorization_servers: [issuer], scopes_supported: ["shop:read"] });
  app.use(new URL(resourceMetadataUrl).pathname, metadata(ownUrl.href));
  app.use("/.well-known/oauth-protected-resource", metadata(ownUrl.origin));
  // A rehearsal never signs in.
  const verifier = { verifyAccessToken: () => Promise.reject(new InvalidTokenError("Unknown token")) };
  app.use(ownUrl.pathname, requireBearerAuth({ verifier, resourceMetadataUrl }));
}

const [setup, publicUrl = "", issuer = ""] = process.argv.slice(2);
const endpoint = new URL(publicUrl);
const app = createMcpExpressApp({ allowedHosts: [endpoint.hostname] });
const listener = app.listen(0, "127.0.0.1");
await once(listener, "listening");
const port = String((listener.address() as AddressInfo).port);

if (setup === "protected") {
  protect(app, endpoint, issuer);
} else if (setup === "leaks-localhost") {
  protect(app, new URL(endpoint.pathname, `http://localhost:${port}`), issuer);
} else if (setup === "drops-to-http") {
  // Without Express's "trust proxy" setting, the protocol is that of the last hop.
  app.post(endpoint.pathname, (request, response) => {
    response.redirect(307, `${request.protocol}://${request.host}/v2${request.path}`);
  });
}
app.post([endpoint.pathname, `/v2${endpoint.pathname}`], answer);
console.log(port);
