"""A sound client that signs in, in steps that a subclass can spoil one at a time."""

from __future__ import annotations

import base64
import hashlib
import http.client
import ipaddress
import json
import os
import re
import secrets
import socket
import ssl
import subprocess
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

Json = dict[str, Any]
Fields = dict[str, str]

CLIENT = "--profile client"
HOSTED = "--profile hosted-client"
STATELESS = "2026-07-28"
META = "io.modelcontextprotocol"


class Stop(Exception):
    """The client is in doubt."""


@dataclass
class Reply:
    status: int
    headers: Fields
    body: str


def require(holds: object) -> None:
    if not holds:
        raise Stop


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower()


def query_of(url: str) -> Fields:
    return dict(parse_qsl(urlsplit(url).query))


class Client:
    has_key = True
    has_oauth = True
    has_browser = False
    refreshes = True
    is_hosted = False
    revisions: tuple[str, ...] = (STATELESS, "2025-11-25")
    most_tries = 4
    most_pages = 20
    most_bytes = 1 << 20

    def __init__(self, url: str) -> None:
        self.url = url
        self.tls = ssl.create_default_context(cafile=os.environ["PROBE_CA_FILE"])
        self.revision = self.revisions[0]
        self.session: Fields = {}
        self.ids = 0
        self.issuer = ""
        self.credentials: Fields = {}
        self.tokens: Fields = {}
        self.scopes: set[str] = set()
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.callback = f"http://127.0.0.1:{self.listener.getsockname()[1]}/callback"

    def main(self) -> None:
        try:
            self.greet()
            self.call(next(tool for tool in self.list_tools() if self.is_usable(tool)))
            self.leave()
        except (Stop, OSError):
            raise SystemExit(1) from None

    # HTTP

    def check_url(self, url: str) -> None:
        require(urlsplit(url).scheme == "https")

    def address(self, host: str) -> str:
        found = str(socket.getaddrinfo(host, None)[0][4][0])
        require(not self.is_hosted or ipaddress.ip_address(found).is_global)
        return found

    def connect(self, url: str) -> http.client.HTTPConnection:
        parts = urlsplit(url)
        host, is_tls = parts.hostname or "", parts.scheme == "https"
        port = parts.port or (443 if is_tls else 80)
        if proxy := os.environ.get("HTTPS_PROXY"):
            tunnel = http.client.HTTPSConnection(urlsplit(proxy).netloc, context=self.tls)
            tunnel.set_tunnel(host, port)
            return tunnel
        connection = http.client.HTTPConnection(parts.netloc)
        plain = socket.create_connection((self.address(host), port))
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sock = self.tls.wrap_socket(plain, server_hostname=host) if is_tls else plain
        return connection

    def send(self, method: str, url: str, headers: Fields, body: str | None = None) -> Reply:
        self.check_url(url)
        connection = self.connect(url)
        target = urlsplit(url)._replace(scheme="", netloc="").geturl()
        connection.request(method, target or "/", body and body.encode(), headers)
        response = connection.getresponse()
        text = self.read(response)
        connection.close()
        require(len(text) < self.most_bytes)
        lines = {name.lower(): value for name, value in response.getheaders()}
        return Reply(response.status, lines, text.decode())

    def read(self, response: http.client.HTTPResponse) -> bytes:
        return response.read(self.most_bytes)

    def may_follow(self, url: str, target: str) -> bool:
        return origin(url) == origin(target)

    def fetch(self, method: str, url: str, headers: Fields, body: str | None = None) -> Reply:
        reply = self.send(method, url, headers, body)
        if "location" not in reply.headers:
            return reply
        target = urljoin(url, reply.headers["location"])
        require(self.may_follow(url, target))
        return self.send(method, target, headers, body)

    def first_document(self, urls: list[str]) -> Json | None:
        replies = (self.fetch("GET", url, {}) for url in urls)
        return next((json.loads(reply.body) for reply in replies if reply.status == 200), None)

    # OAuth

    def check_resource(self, resource: str) -> None:
        path = urlsplit(resource).path.rstrip("/") + "/"
        require(origin(resource) == origin(self.url))
        require((urlsplit(self.url).path + "/").startswith(path))

    def check_issuer(self, issuer: str, document: Json) -> None:
        require(document["issuer"] == issuer)

    def check_pkce(self, document: Json) -> None:
        require("S256" in document.get("code_challenge_methods_supported", []))

    def discover(self, challenge: Fields) -> tuple[Json, Json]:
        root = f"{origin(self.url)}/.well-known/oauth-protected-resource"
        pointer = challenge.get("resource_metadata")
        found = self.first_document([pointer] if pointer else [root + "/mcp", root])
        resource = found or {"resource": self.url, "authorization_servers": [origin(self.url)]}
        self.check_resource(resource["resource"])
        issuer = resource["authorization_servers"][0]
        names = ["oauth-authorization-server", "openid-configuration"]
        urls = [f"{origin(issuer)}/.well-known/{name}{urlsplit(issuer).path}" for name in names]
        document = self.first_document([*urls, f"{issuer}/.well-known/{names[1]}"])
        if document is None:
            raise Stop
        self.check_issuer(issuer, document)
        self.check_pkce(document)
        self.bind(issuer)
        return resource, document

    def bind(self, issuer: str) -> None:
        if issuer != self.issuer:
            self.issuer, self.credentials, self.tokens = issuer, {}, {}

    def registration(self) -> Json:
        return {"redirect_uris": [self.callback], "application_type": "native"}

    def register(self, document: Json) -> Fields:
        if os.environ.get("CLIENT_ISSUER") == self.issuer:
            return {key: os.environ[key.upper()] for key in ("client_id", "client_secret")}
        if document["client_id_metadata_document_supported"]:
            return {"client_id": os.environ["CLIENT_METADATA_URL"]}
        require("registration_endpoint" in document)
        headers = {"Content-Type": "application/json"}
        body = json.dumps(self.registration())
        reply = self.fetch("POST", document["registration_endpoint"], headers, body)
        require(reply.status == 201)
        given = json.loads(reply.body)
        return {key: given[key] for key in ("client_id", "client_secret") if key in given}

    def open_browser(self, url: str) -> None:
        self.check_url(url)
        require("$" not in url)
        subprocess.run([os.environ["BROWSER"], url], check=True)

    def authorize(self, endpoint: str, asked: Fields) -> Fields:
        url = f"{endpoint}?{urlencode(asked)}"
        if not self.has_browser:
            return query_of(self.send("GET", url, {}).headers["location"])
        self.open_browser(url)
        with self.listener.accept()[0] as browser:
            target = browser.recv(8192).split()[1].decode()
            browser.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
        return query_of(target)

    def check_state(self, asked: Fields, back: Fields) -> None:
        require(back.get("state") == asked["state"])

    def check_iss(self, document: Json, back: Fields) -> None:
        if "iss" in back or document["authorization_response_iss_parameter_supported"]:
            require(back.get("iss") == document["issuer"])

    def keep(self, tokens: Fields) -> None:
        self.tokens = tokens

    def redeem(self, document: Json, form: Fields) -> bool:
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        if "client_secret_basic" in document["token_endpoint_auth_methods_supported"]:
            pair = ":".join(self.credentials.values()).encode()
            headers["Authorization"] = f"Basic {base64.b64encode(pair).decode()}"
        else:
            form = {**form, **self.credentials}
        reply = self.fetch("POST", document["token_endpoint"], headers, urlencode(form))
        if reply.status == 200:
            self.keep(json.loads(reply.body))
        return reply.status == 200

    def audience(self, resource: Json) -> Fields:
        return {"resource": resource["resource"]}

    def scopes_for(self, challenge: Fields, resource: Json) -> set[str]:
        named = challenge.get("scope", "").split() or resource.get("scopes_supported", [])
        return self.scopes | set(named)

    def proof(self, verifier: str) -> Fields:
        digest = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest())
        return {"code_challenge": digest.decode().rstrip("="), "code_challenge_method": "S256"}

    def sign_in(self, demand: Reply) -> None:
        header = demand.headers.get("www-authenticate", "")
        require(self.has_oauth and "Bearer" in header)
        challenge = dict(re.findall(r'(\w+)="([^"]*)"', header))
        resource, document = self.discover(challenge)
        audience = self.audience(resource)
        self.credentials = self.credentials or self.register(document)
        if self.refreshes and demand.status == 401 and "refresh_token" in self.tokens:
            form = {"grant_type": "refresh_token", "refresh_token": self.tokens["refresh_token"]}
            if self.redeem(document, {**form, **audience}):
                return
        self.scopes = self.scopes_for(challenge, resource)
        verifier = secrets.token_urlsafe(32)
        asked = {
            "response_type": "code",
            "client_id": self.credentials["client_id"],
            "redirect_uri": self.callback,
            "scope": " ".join(sorted(self.scopes)),
            "state": secrets.token_urlsafe(8),
            **self.proof(verifier),
            **audience,
        }
        back = self.authorize(document["authorization_endpoint"], asked)
        self.check_state(asked, back)
        self.check_iss(document, back)
        require("code" in back)
        form = {"grant_type": "authorization_code", "code": back["code"], "code_verifier": verifier}
        require(self.redeem(document, {**form, **audience}))

    # MCP

    def headers(self) -> Fields:
        headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": self.revision,
            **self.session,
        }
        if self.has_key:
            headers["X-API-Key"] = os.environ["CLIENT_API_KEY"]
        if self.tokens:
            headers["Authorization"] = f"Bearer {self.tokens['access_token']}"
        return headers

    def recover(self, reply: Reply) -> bool:
        """Whether the request is worth another try."""
        if reply.status in (401, 403):
            self.sign_in(reply)
        return reply.status in (401, 403)

    def post(self, message: Json, mirrored: Fields) -> Reply:
        body = json.dumps({"jsonrpc": "2.0", **message})
        for _ in range(self.most_tries):
            reply = self.fetch("POST", self.url, {**self.headers(), **mirrored}, body)
            if not self.recover(reply):
                return reply
        raise Stop

    def answer_ping(self, ping: Json) -> None:
        self.post({"id": ping["id"], "result": {}}, {})

    def ask(self, method: str, params: Json, mirrored: Fields | None = None) -> Json | None:
        self.ids += 1
        headers = {}
        if self.revision == STATELESS:
            meta = {f"{META}/protocolVersion": STATELESS, f"{META}/clientCapabilities": {}}
            params, headers = {**params, "_meta": meta}, {"Mcp-Method": method, **(mirrored or {})}
        reply = self.post({"id": self.ids, "method": method, "params": params}, headers)
        if reply.status != 200:
            return None
        if session := reply.headers.get("mcp-session-id"):
            self.session = {"Mcp-Session-Id": session}
        texts = re.findall(r"^data: (.+)$", reply.body, re.MULTILINE) or [reply.body]
        messages = [json.loads(text) for text in texts]
        for ping in (message for message in messages if message.get("method") == "ping"):
            self.answer_ping(ping)
        result: Json | None = messages[-1].get("result")
        return result

    def greet(self) -> None:
        if self.revision == STATELESS and self.ask("server/discover", {}):
            return
        self.revision = self.revisions[-1]
        info = {"name": "signing-in", "version": "1"}
        offer = {"protocolVersion": self.revision, "capabilities": {}, "clientInfo": info}
        require(self.ask("initialize", offer))
        self.post({"method": "notifications/initialized"}, {})
        self.listen()

    def listen(self) -> None:
        self.fetch("GET", self.url, self.headers())

    def list_tools(self) -> list[Json]:
        tools: list[Json] = []
        params: Json = {}
        for _ in range(self.most_pages):
            page = self.ask("tools/list", params)
            if page is None:
                raise Stop
            tools += page["tools"]
            if "nextCursor" not in page:
                return tools
            params = {"cursor": page["nextCursor"]}
        raise Stop

    def is_usable(self, tool: Json) -> bool:
        inputs = tool["inputSchema"].get("properties", {}).values()
        return all(re.fullmatch(r"[\w-]+", it.get("x-mcp-header", "none")) for it in inputs)

    def encoded(self, value: str) -> str:
        if value.isascii():
            return value
        return f"=?base64?{base64.b64encode(value.encode()).decode()}?="

    def mirror(self, tool: Json, arguments: Fields) -> Fields:
        inputs = tool["inputSchema"].get("properties", {})
        marked = {inputs[name]["x-mcp-header"]: value for name, value in arguments.items()}
        return {f"Mcp-Param-{name}": self.encoded(value) for name, value in marked.items()}

    def call(self, tool: Json) -> None:
        inputs = tool["inputSchema"].get("properties", {})
        arguments = {name: it["default"] for name, it in inputs.items() if "default" in it}
        mirrored = {"Mcp-Name": self.encoded(tool["name"]), **self.mirror(tool, arguments)}
        self.ask("tools/call", {"name": tool["name"], "arguments": arguments}, mirrored)

    def leave(self) -> None:
        if self.session:
            self.fetch("DELETE", self.url, self.headers())
