"""An MCP server on the official Python SDK, set up rightly or wrongly, to rehearse against.

Usage: server.py SETUP PUBLIC_URL ISSUER. It listens on a free loopback port, and prints it.
"""

import socket
import sys
from urllib.parse import urlsplit

import uvicorn
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.routes import create_protected_resource_routes
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from pydantic import AnyHttpUrl
from starlette.applications import Starlette


class NoTokens:
    """A rehearsal never signs in."""

    async def verify_token(self, token: str) -> AccessToken | None:
        return None


def opening_hours() -> str:
    """Returns the shop's opening hours for each day of the week, as one line of text."""
    return "Monday to Friday, 9 to 5"


def application(setup: str, public_url: str, issuer: str, port: int) -> Starlette:
    public = urlsplit(public_url)
    auth = None
    if setup in ("protected", "leaks-localhost"):
        own_url = public_url if setup == "protected" else f"http://localhost:{port}{public.path}"
        auth = AuthSettings.model_validate(
            {
                "issuer_url": issuer,
                "resource_server_url": own_url,
                "required_scopes": ["shop:read"],
                "validate_token_resource": True,
            }
        )
    server = MCPServer(
        "shop",
        version="1.0.0",
        log_level="WARNING",
        auth=auth,
        token_verifier=NoTokens() if auth else None,
    )
    server.add_tool(opening_hours, annotations=ToolAnnotations(read_only_hint=True))
    app = server.streamable_http_app(
        # Starlette redirects a path that lacks its route's final slash.
        streamable_http_path=public.path + ("/" if setup == "drops-to-http" else ""),
        transport_security=TransportSecuritySettings(allowed_hosts=[public.netloc]),
    )
    if auth:
        # The SDK serves the metadata only at the path location, and some clients try the root.
        origin = AnyHttpUrl(own_url.removesuffix(public.path))
        app.routes.extend(
            create_protected_resource_routes(origin, [auth.issuer_url], auth.required_scopes)
        )
    return app


def main() -> None:
    setup, public_url, issuer = sys.argv[1:]
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    config = uvicorn.Config(
        application(setup, public_url, issuer, port),
        log_level="warning",
        # As in a container, where the proxy is not at the one address that uvicorn trusts.
        proxy_headers=setup != "drops-to-http",
    )
    config.load()
    print(port, flush=True)
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    main()
