#!/usr/bin/env python3
"""A whole probe in one file, which passes the profile `core`: python3 core_probe.py URL

docs/guides/write-a-probe.md explains each step, and each key of the report.
"""

from __future__ import annotations

import http.client
import ipaddress
import json
import os
import re
import socket
import ssl
import sys
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any
from urllib.parse import urljoin, urlsplit

Json = dict[str, Any]

TIMEOUT = int(os.environ.get("PROBE_TIMEOUT_MS", "3000")) / 1000
PROXY = urlsplit(os.environ.get("HTTPS_PROXY", ""))
TLS = ssl.create_default_context()
PRIVATE_HOST = re.compile(r":|(^|\.)(localhost|local|internal|\d+|0x[0-9a-f]*)$")
FIREWALL_HEADERS = {"cf-mitigated", "x-vercel-mitigated", "x-amzn-waf-action"}
FIREWALL_TEXT = re.compile(r"<html|error.code\W+1010", re.I)
ASKS_FOR_AUTH = re.compile(r"authenticat|authoriz|api.?key", re.I)
UNSAFE = re.compile(
    r"delet|remov|send|creat|updat|cancel|book|pay|charg|buy|publish|transfer|cost"
    r"|secret|token|password|credential|environment",
    re.I,
)
RESOURCE_FIELDS = ("resource", "authorization_servers", "scopes_supported")
ISSUER_FIELDS = (
    "registration_endpoint",
    "client_id_metadata_document_supported",
    "code_challenge_methods_supported",
    "grant_types_supported",
)


@dataclass
class Reply:
    status: int | None = None
    headers: list[tuple[str, str]] = field(default_factory=list)
    text: str = ""
    #: The JSON-RPC response to the request, or the document that a GET asked for.
    json: Json = field(default_factory=dict)

    def header(self, name: str) -> str:
        return ", ".join(value for key, value in self.headers if key == name)


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def parse(reply: Reply, request_id: int | None) -> Json:
    texts = [reply.text]
    if "text/event-stream" in reply.header("content-type"):
        events = reply.text.replace("\r\n", "\n").split("\n\n")[:-1]
        texts = ["\n".join(re.findall(r"^data:(.*)", event, re.M)) for event in events]
    for text in texts:
        with suppress(ValueError):
            found = as_object(json.loads(text))
            is_answer = "result" in found and found.get("id") == request_id
            if request_id is None or is_answer or "error" in found:
                return found
    return {}


class Probe:
    def __init__(self, url: str) -> None:
        self.url = url
        self.domain = os.environ.get("PROBE_DOMAIN") or urlsplit(url).hostname
        self.addresses: dict[str, str] = {}
        self.session: dict[str, str] = {}
        self.blocked = False
        self.demand: Reply | None = None
        self.report: Json = {"schema_version": 1, "client": "scripted HTTP", "url": url}
        self.report.update(calls=[], findings=[], errors=[], requests=[])

    def finding(self, code: str, note: str, *quotes: str, tool: str | None = None) -> None:
        self.report["findings"].append({"code": code, "note": note, "quotes": quotes, "tool": tool})

    def admit(self, url: str, as_written: str, is_issuer: bool = False) -> bool:
        """Whether a request may go to the URL. If not, that is a finding."""
        parts = urlsplit(url)
        host = (parts.hostname or "").rstrip(".")
        if PRIVATE_HOST.search(host) or self.resolves_privately(host):
            self.finding("private-address", "A URL leads to a private address.", as_written)
        elif parts.scheme != "https":
            self.finding("insecure-url", "A URL does not use https.", as_written)
        elif not (is_issuer or f".{host}".endswith(f".{self.domain}")):
            self.finding("off-domain", "A URL leaves the proven domain.", as_written)
        elif "@" in parts.netloc:
            self.finding("credentials-in-url", "A URL holds credentials.")
        else:
            return True
        return False

    def resolves_privately(self, host: str) -> bool:
        # The address is kept for the connection, as a second lookup could give another.
        if host not in self.addresses and not PROXY.hostname:
            with suppress(OSError):
                self.addresses[host] = socket.gethostbyname(host)
        return host in self.addresses and not ipaddress.ip_address(self.addresses[host]).is_global

    def connect(self, host: str, port: int) -> http.client.HTTPSConnection:
        if PROXY.hostname:
            tunnel = http.client.HTTPSConnection(PROXY.hostname, PROXY.port, timeout=TIMEOUT)
            tunnel.set_tunnel(host, port)
            return tunnel
        if host.rstrip(".") not in self.addresses:
            raise OSError("the name does not resolve")
        connection = http.client.HTTPSConnection(host, port, context=TLS)
        plain = socket.create_connection((self.addresses[host.rstrip(".")], port), TIMEOUT)
        connection.sock = TLS.wrap_socket(plain, server_hostname=host)
        return connection

    def headers(self, message: Json | None) -> dict[str, str]:
        headers = {"User-Agent": "core-probe/1", "Accept": "application/json, text/event-stream"}
        return (
            {**headers, "Content-Type": "application/json", **self.session} if message else headers
        )

    def exchange(self, url: str, message: Json | None, reply: Reply) -> None:
        """Fills in the reply as far as it comes, within limits on its time and size."""
        parts, deadline, body = urlsplit(url), time.monotonic() + TIMEOUT, bytearray()
        path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        request_id = message.get("id") if message else None
        with closing(self.connect(parts.hostname or "", parts.port or 443)) as connection:
            method, data = ("POST", json.dumps(message)) if message else ("GET", None)
            connection.request(method, path, data, self.headers(message))
            response = connection.getresponse()
            reply.status = response.status
            reply.headers = [(name.lower(), value) for name, value in response.getheaders()]
            # An event stream may stay open after the answer.
            while not reply.json and (chunk := response.read1(1 << 20)):
                body += chunk
                if time.monotonic() > deadline or len(body) > 8_000_000:
                    raise OSError("the reply did not end")
                reply.text = body.decode(errors="replace")
                reply.json = parse(reply, request_id)

    def send(self, url: str, message: Json | None = None, hops: int = 3) -> Reply:
        """The one way to the network: it counts, logs, and stops when it is told to."""
        reply, log, error = Reply(), self.report["requests"], ""
        if self.blocked or len(log) >= 10 or (message and self.demand):
            return reply
        now = datetime.now(timezone.utc).isoformat()
        try:
            self.exchange(url, message, reply)
        except (OSError, http.client.HTTPException) as failure:
            error = f"no usable reply: {failure}"
        status = reply.status or 0
        method = "POST" if message else "GET"
        log.append({"time": now, "method": method, "url": url, "status": reply.status})
        rpc_error = str(as_object(reply.json.get("error")).get("message", ""))
        if error or rpc_error or status >= 400:
            text = error or rpc_error or reply.text.strip()[:300] or f"HTTP {status}"
            self.report["errors"].append({"time": now, "text": text})

        if self.is_block(reply):
            self.blocked = True
            is_marked = status != 429 or any(map(reply.header, FIREWALL_HEADERS))
            code = "bot-block" if is_marked else "rate-limited"
            self.finding(code, "A firewall or a rate limit turned the visit away.")
        elif message and (status in (401, 403) or ASKS_FOR_AUTH.search(rpc_error)):
            self.demand = reply
        elif status in (301, 302, 307, 308) and (location := reply.header("location")):
            target = urljoin(url, location)
            if self.admit(target, location) and hops:
                self.url = target if message else self.url
                return self.send(target, message, hops - 1)
        return reply

    def is_block(self, reply: Reply) -> bool:
        is_denial = reply.status == 403 and bool(FIREWALL_TEXT.search(reply.text))
        return reply.status == 429 or is_denial or any(map(reply.header, FIREWALL_HEADERS))

    def rpc(self, method: str, params: Json) -> Reply:
        request_id = len(self.report["requests"]) + 1
        message = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        return self.send(self.url, message)

    def initialize(self) -> bool:
        client = {"name": "core-probe", "version": "1"}
        offer = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        reply = self.rpc("initialize", offer)
        result = as_object(reply.json.get("result"))
        server, version = as_object(result.get("serverInfo")), result.get("protocolVersion")
        self.report["initialize"] = {
            "status": reply.status,
            "protocol_version": version,
            "server_name": server.get("name"),
            "server_version": server.get("version"),
        }
        if version:
            self.session["MCP-Protocol-Version"] = version
            if reply.header("mcp-session-id"):
                self.session["Mcp-Session-Id"] = reply.header("mcp-session-id")
            self.send(self.url, {"jsonrpc": "2.0", "method": "notifications/initialized"})
        return bool(version)

    def list_tools(self) -> list[Json]:
        page = as_object(self.rpc("tools/list", {}).json.get("result"))
        tools = {tool["name"]: tool for tool in page.get("tools", [])}
        is_complete = "tools" in page and not page.get("nextCursor")
        self.report["tools"] = {"count": len(tools), "names": [*tools], "complete": is_complete}
        return [*tools.values()]

    def review(self, tool: Json) -> None:
        schema, text = as_object(tool.get("inputSchema")), tool.get("description") or ""
        inputs, quotes = as_object(schema.get("properties")), [text] if text else []
        if len(text.split()) < 4:
            note = "The description does not say what the tool does or returns."
            self.finding("tool-output-unclear", note, *quotes, tool=tool["name"])
        for name in schema.get("required", []):
            if not as_object(inputs.get(name)).get("description"):
                note = f"Nothing says what to pass as {name}."
                self.finding("tool-inputs-unclear", note, *quotes, tool=tool["name"])

    def is_safe(self, tool: Json) -> bool:
        is_marked = as_object(tool.get("annotations")).get("readOnlyHint") is True
        return is_marked and not UNSAFE.search(f"{tool['name']} {tool.get('description')}")

    def call(self, tool: Json) -> None:
        arguments = dict.fromkeys(as_object(tool.get("inputSchema")).get("required", []), "Oslo")
        sent = len(self.report["requests"])
        answer = self.rpc("tools/call", {"name": tool["name"], "arguments": arguments}).json
        if len(self.report["requests"]) > sent:
            call = {"tool": tool["name"], "arguments": arguments}
            self.report["calls"].append({**call, "response": answer.get("result", answer or None)})

    def try_tools(self) -> None:
        tools = self.list_tools()
        for tool in tools:
            self.review(tool)
        safe = [tool for tool in tools if self.is_safe(tool)]
        if not safe and self.report["tools"]["complete"]:
            self.finding("no-read-only-tool", "No tool is clearly read-only, so none was called.")
        for tool in safe[:2]:
            self.call(tool)

    def first_document(self, urls: list[str], fields: tuple[str, ...]) -> Json | None:
        replies = [self.send(url) for url in urls]
        found = (reply.json for reply in replies if reply.status == 200 and reply.json)
        return next(({name: each.get(name) for name in fields} for each in found), None)

    def metadata_urls(self, pointer: str | None) -> list[str]:
        if pointer:
            target = urljoin(self.url, pointer)
            return [target] if self.admit(target, pointer) else []
        root = urljoin(self.url, "/.well-known/oauth-protected-resource")
        return [*dict.fromkeys([root + urlsplit(self.url).path.rstrip("/"), root])]

    def issuer_urls(self, issuer: str) -> list[str]:
        path = urlsplit(issuer).path.rstrip("/")
        names = ("oauth-authorization-server", "openid-configuration")
        return [urljoin(issuer, f"/.well-known/{name}{path}") for name in names]

    def matches(self, resource: object) -> bool:
        return isinstance(resource, str) and urlsplit(resource)[:3] == urlsplit(self.url)[:3]

    def discover(self, demand: Reply) -> None:
        headers = [{"name": n, "value": v} for n, v in demand.headers if "authenticat" in n]
        found = re.search(r'resource_metadata="?([^", ]+)', demand.header("www-authenticate"))
        pointer = found[1] if found else None
        auth: Json = {"headers": headers, "resource_metadata_url": pointer}
        self.report["auth"] = auth
        metadata = self.first_document(self.metadata_urls(pointer), RESOURCE_FIELDS)
        if metadata is None:
            return
        auth.update(resource_metadata=metadata, resource_matches=self.matches(metadata["resource"]))
        auth["authorization_servers"], hosts = [], set()
        for issuer in metadata["authorization_servers"] or []:
            if isinstance(issuer, str) and self.admit(issuer, issuer, is_issuer=True):
                hosts.add(urlsplit(issuer).hostname)
                if len(hosts) > 2:
                    self.finding("off-domain", "More than 2 hosts are listed.", issuer)
                elif document := self.first_document(self.issuer_urls(issuer), ISSUER_FIELDS):
                    auth["authorization_servers"].append(document)

    def visit(self) -> str:
        if not self.admit(self.url, self.url):
            return "failed"
        if self.initialize():
            self.try_tools()
            return "open"
        if self.demand:
            self.discover(self.demand)
            return "auth-required"
        return "blocked" if self.blocked else "failed"

    def run(self) -> Json:
        outcome = self.visit()
        troubles = [each["note"] for each in self.report["findings"]]
        troubles += [each["text"] for each in self.report["errors"]]
        fix = f"Look at this first: {troubles[0]}" if troubles else "Nothing needs repair."
        has_replied = any(each["status"] for each in self.report["requests"])
        worked = "The server answers over https." if has_replied else "Nothing: no reply came."
        return {**self.report, "outcome": outcome, "fix": {"text": fix}, "worked": worked}


if __name__ == "__main__":
    print(json.dumps(Probe(sys.argv[1]).run(), indent=2))
