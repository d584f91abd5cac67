// A client on @modelcontextprotocol/client, which here opens with `server/discover`.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { OAuthDiscoveryState, StoredOAuthClientInformation, StoredOAuthTokens } from "@modelcontextprotocol/client";

import { CLIENT_INFO, Provider, visit } from "./visit.ts";

await visit(async (url) => {
  const authProvider = new Provider<StoredOAuthClientInformation, StoredOAuthTokens, OAuthDiscoveryState>();
  const client = new Client(CLIENT_INFO, { versionNegotiation: { mode: "auto" } });
  const transport = new StreamableHTTPClientTransport(url, { authProvider });
  try {
    await client.connect(transport);
  } catch (error) {
    if (authProvider.callback === undefined) throw error;
    await transport.finishAuth(authProvider.callback);
    await client.connect(new StreamableHTTPClientTransport(url, { authProvider }));
  }
  return { client, protocolVersion: client.getNegotiatedProtocolVersion() };
});
