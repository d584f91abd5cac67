// A client on @modelcontextprotocol/sdk, which opens with `initialize`.

import type { OAuthDiscoveryState } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { OAuthClientInformationMixed, OAuthTokens } from "@modelcontextprotocol/sdk/shared/auth.js";

import { CLIENT_INFO, Provider, visit } from "./visit.ts";

await visit(async (url) => {
  const authProvider = new Provider<OAuthClientInformationMixed, OAuthTokens, OAuthDiscoveryState>();
  const client = new Client(CLIENT_INFO);
  let transport = new StreamableHTTPClientTransport(url, { authProvider });
  try {
    await client.connect(transport);
  } catch (error) {
    const { callback } = authProvider;
    if (callback === undefined) throw error;
    const code = callback.get("code");
    if (code === null) {
      throw new Error(`the authorization endpoint sent back ${String(callback.get("error"))}`, { cause: error });
    }
    await transport.finishAuth(code);
    transport = new StreamableHTTPClientTransport(url, { authProvider });
    await client.connect(transport);
  }
  return { client, protocolVersion: transport.protocolVersion };
});
