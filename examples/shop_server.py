"""Stands in for your development server in the guide "Check a server". It has two faults.

Usage: shop_server.py PORT|--stdio [--mended]

On a port, if SHOP_KEY is set, it wants that value in X-API-Key.
"""

from __future__ import annotations

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

ON_STDIO = "--stdio" in sys.argv
PORT = 0 if ON_STDIO else int(sys.argv[1])
IS_MENDED = "--mended" in sys.argv
KEY = os.environ.get("SHOP_KEY")

ORDERS = {"1042": 18.5}
PRODUCTS = ["green tea", "black tea", "tea cup"]
NOTES: list[str] = []

Json = dict[str, Any]


def tool(name: str, description: str, field: str, meaning: str, *, reads: bool) -> Json:
    return {
        "name": name,
        "title": name.replace("_", " ").capitalize(),
        "description": description,
        "inputSchema": {
            "type": "object",
            "properties": {field: {"type": "string", "description": meaning}},
            "required": [field],
        },
        "annotations": {"readOnlyHint": reads, "destructiveHint": False, "openWorldHint": False},
    }


TOOLS = {
    it["name"]: it
    for it in [
        tool(
            "search_products",
            "Returns the names of the products that match, one on each line.",
            "query",
            "A word in the product's name, such as tea.",
            reads=True,
        ),
        tool(
            "get_order",
            "Returns the total of one order, in euros.",
            "id",
            "The order's number, as printed on its receipt.",
            reads=True,
        ),
        tool(
            "add_note",
            "Saves a note for the shop's staff, and returns its number.",
            "text",
            "What the note says, in plain text.",
            reads=False,
        ),
    ]
}
TOOLS["get_order"]["outputSchema"] = {
    "type": "object",
    "properties": {"total": {"type": "number", "description": "In euros."}},
    "required": ["total"],
}


def text(words: str, *, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": words}], "isError": is_error}


def call(name: str, arguments: Json) -> Json:
    [field] = TOOLS[name]["inputSchema"]["required"]
    # The first fault: unless it is mended, search_products trusts its input.
    if not isinstance(arguments.get(field), str) and (IS_MENDED or name != "search_products"):
        return text(f"{field} must be a string.", is_error=True)
    value = arguments[field]
    if name == "search_products":
        return text("\n".join(it for it in PRODUCTS if value in it) or "No product matches.")
    if name == "add_note":
        NOTES.append(value)
        return text(f"Saved as note {len(NOTES)}.")
    if value not in ORDERS:
        return text("There is no order with that number.", is_error=True)
    # The second fault: the total is a string, where the schema promises a number.
    order = {"total": ORDERS[value] if IS_MENDED else f"{ORDERS[value]:.2f}"}
    return text(json.dumps(order)) | {"structuredContent": order}


def error(code: int, message: str) -> Json:
    return {"error": {"code": code, "message": message}}


def answer(method: object, params: Json) -> Json:
    if method == "initialize":
        about = {"name": "shop", "version": "1.0.0"}
        greeting = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}
        return {"result": {**greeting, "serverInfo": about}}
    if method == "ping":
        return {"result": {}}
    if method == "tools/list":
        return {"result": {"tools": list(TOOLS.values())}}
    if method == "tools/call":
        name, arguments = str(params.get("name")), params.get("arguments", {})
        if name not in TOOLS or not isinstance(arguments, dict):
            return error(-32602, "Name a listed tool, and give its arguments as an object.")
        return {"result": call(name, arguments)}
    return error(-32601, "Method not found")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.partition("?")[0] != "/mcp":
            return self.reply(404)
        if self.headers.get("Origin") not in (None, f"http://127.0.0.1:{PORT}"):
            return self.reply(403, {"error": "This origin is not allowed."})
        if KEY and self.headers.get("X-API-Key") != KEY:
            return self.reply(401, {"error": "Send your key in the X-API-Key header."})
        try:
            request = json.loads(body)
        except ValueError:
            return self.reply(400, {"jsonrpc": "2.0", "id": None} | error(-32700, "Parse error"))
        if not isinstance(request, dict) or not isinstance(request.get("params", {}), dict):
            return self.reply(
                400, {"jsonrpc": "2.0", "id": None} | error(-32600, "Invalid request")
            )
        if "id" not in request:
            return self.reply(202)
        try:
            outcome = answer(request.get("method"), request.get("params", {}))
        except (KeyError, TypeError):
            return self.reply(500, {"error": "Internal Server Error"})
        return self.reply(200, {"jsonrpc": "2.0", "id": request["id"]} | outcome)

    def do_GET(self) -> None:
        self.reply(405 if self.path == "/mcp" else 404)

    def reply(self, status: int, document: Json | None = None) -> None:
        body = json.dumps(document).encode() if document else b""
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def serve_stdio() -> None:
    """Nothing catches the first fault here, so it ends the process."""
    for line in sys.stdin:
        try:
            request = json.loads(line)
        except ValueError:
            reply = {"id": None} | error(-32700, "Parse error")
        else:
            if "id" not in request:
                continue
            reply = {"id": request["id"]} | answer(request.get("method"), request.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0"} | reply), flush=True)


def serve_http() -> None:
    with ThreadingHTTPServer(("127.0.0.1", PORT), Handler) as server:
        print(f"Listening on http://127.0.0.1:{server.server_port}/mcp", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    if ON_STDIO:
        serve_stdio()
    else:
        serve_http()
