"""`protocol.valid`. A spoilt request changes what is served, so the wire alone is judged."""

from __future__ import annotations

import base64

from cases import Decorator, Variant, fails, passes
from honest import DiscoversFirst

from wire import JsonObject, Reply, Request, write_request


def invalid(saying: str, *others: str, on: str = "open/healthy") -> Decorator:
    return fails(on, "protocol.valid", *others, options="--report none", saying=saying)


class Spoils(Variant):
    """After the visit it sends one more request, with these changes. None removes a key."""

    method = "tools/list"
    in_headers: JsonObject | None = None
    in_message: JsonObject | None = None
    in_params: JsonObject | None = None
    max_calls = 0

    def review_tools(self, listed: list[JsonObject]) -> None:
        self.tool = self.first_safe(listed)

    def first_safe(self, listed: list[JsonObject]) -> str:
        return str(next(filter(self.is_safe, listed))["name"])

    def act(self) -> None:
        def changed(fields: JsonObject, changes: JsonObject | None) -> JsonObject:
            merged = {**fields, **(changes or {})}
            return {key: value for key, value in merged.items() if value is not None}

        params = {"name": self.tool, "arguments": {}} if self.method == "tools/call" else {}
        if self.method == "initialize":
            message, headers = self.greeting(), {"Mcp-Session-Id": None}
        else:
            message, headers = self.message(self.method, params), {}
        headers = changed({**self.rpc_headers(message), **headers}, self.in_headers)
        message["params"] = changed(message.get("params", {}), self.in_params)
        self.force(Request("POST", self.endpoint, headers, changed(message, self.in_message)))


def spoilt(name: str, *verdicts: Decorator, base: type = Variant, **changes: object) -> None:
    bases = (Spoils,) if base is Variant else (Spoils, base)
    globals()[name] = probe = type(name, bases, {"__module__": __name__, **changes})
    for verdict in verdicts:
        verdict(probe)


def valid(scenario: str = "open/healthy") -> Decorator:
    return passes(scenario, options="--report none")


MODERN = "open/dual-era"
META = "io.modelcontextprotocol/"
CALL = {"method": "tools/call"}
GREET = {"method": "initialize"}

spoilt("RepeatsTheList", valid())
spoilt("RepeatsTheHandshake", valid("open/no-session"), **GREET)
spoilt("AcceptsAnything", invalid("list application/json"), in_headers={"Accept": "*/*"})
spoilt("AcceptsOnlyJson", invalid("event-stream"), in_headers={"Accept": "application/json"})
spoilt(
    "WritesMediaTypesAnotherWay",
    valid(),
    in_headers={
        "Accept": "Text/Event-Stream;q=0.9,application/json",
        "Content-Type": "application/json; charset=utf-8",
    },
)
spoilt("SendsPlainText", invalid("Content-Type"), in_headers={"Content-Type": "text/plain"})
spoilt("DropsTheSession", invalid("mcp-session-id"), in_headers={"Mcp-Session-Id": None})
spoilt(
    "InventsASession",
    invalid("mcp-session-id", on="open/no-session"),
    in_headers={"Mcp-Session-Id": "mine"},
)
spoilt("GreetsInASession", invalid("no session id"), in_headers={"Mcp-Session-Id": "a"}, **GREET)
spoilt(
    "DropsTheVersion",
    invalid("must be 2025-06-18", on="open/protocol-2025-06-18"),
    valid("open/protocol-2025-03-26"),
    in_headers={"MCP-Protocol-Version": None},
)
spoilt(
    "KeepsTheVersionItOffered",
    invalid("must be 2025-03-26", on="open/protocol-2025-03-26"),
    in_headers={"MCP-Protocol-Version": "2025-11-25"},
)
spoilt("DiscoversWithoutMeta", invalid("_meta lacks"), method="server/discover")
spoilt("DropsJsonrpc", invalid("jsonrpc"), in_message={"jsonrpc": None})
spoilt("DropsTheId", invalid("a request's id"), in_message={"id": None})
spoilt("UsesATextId", valid(), in_message={"id": "a"})
spoilt("DropsTheMethod", invalid("no method"), in_message={"method": None})
spoilt("SendsParamsAsAList", invalid("params is not"), in_message={"params": []})
spoilt(
    "NumbersANotification",
    invalid("a notification"),
    method="notifications/initialized",
    in_message={"id": 9},
)
spoilt("OffersNoVersion", invalid("protocolVersion"), in_params={"protocolVersion": None}, **GREET)
spoilt("HasNoCapabilities", invalid("capabilities"), in_params={"capabilities": None}, **GREET)
spoilt("HasOnlyAName", invalid("clientInfo"), in_params={"clientInfo": {"name": "a"}}, **GREET)
spoilt("SendsArgumentsAsText", invalid("arguments"), in_params={"arguments": "{}"}, **CALL)
spoilt(
    "MirrorsNoMethod",
    invalid("mcp-method", on=MODERN),
    base=DiscoversFirst,
    in_headers={"Mcp-Method": None},
)
spoilt(
    "MirrorsAnotherName",
    invalid("mcp-name", on=MODERN),
    base=DiscoversFirst,
    in_headers={"Mcp-Name": "other"},
    **CALL,
)
spoilt(
    "MirrorsNoVersion",
    invalid("mcp-protocol-version", on=MODERN),
    base=DiscoversFirst,
    in_headers={"MCP-Protocol-Version": None},
)
spoilt(
    "SendsNoMeta",
    invalid("_meta lacks", on=MODERN),
    base=DiscoversFirst,
    in_params={"_meta": None},
)
spoilt(
    "SendsHalfTheMeta",
    invalid("clientCapabilities", on=MODERN),
    base=DiscoversFirst,
    in_params={"_meta": {f"{META}protocolVersion": "2026-07-28"}},
)
spoilt(
    "CancelsWithoutMeta",
    valid(MODERN),
    base=DiscoversFirst,
    method="notifications/cancelled",
    in_params={"_meta": None, "requestId": 1},
)


@passes(MODERN)
class EncodesTheMirroredName(DiscoversFirst):
    def rpc_headers(self, message: JsonObject) -> dict[str, str]:
        headers = super().rpc_headers(message)
        if name := headers.get("Mcp-Name"):
            headers["Mcp-Name"] = f"=?base64?{base64.b64encode(name.encode()).decode()}?="
        return headers


@fails("open/healthy", "protocol.valid", saying="must come first")
class NeverSaysInitialized(Variant):
    def notify_initialized(self) -> None:
        pass


@fails("open/no-session", "protocol.valid", saying="must come first")
class SaysInitializedLast(NeverSaysInitialized):
    def act(self) -> None:
        self.rpc("notifications/initialized")


@passes("open/healthy")
class KeepsItsFirstSession(Variant):
    def notify_initialized(self) -> None:
        super().notify_initialized()
        self.force(Request("POST", self.endpoint, self.first_headers, self.greeting()))

    def initialize(self) -> Reply:
        self.first_headers = self.rpc_headers({})
        return super().initialize()


@invalid("has batches")
@valid("open/protocol-2025-03-26")
class SendsABatch(Variant):
    def act(self) -> None:
        batch = [self.message("tools/list", {}), self.message("tools/list", {})]
        with self.dial(self.endpoint) as connection:
            write_request(connection, Request("POST", self.endpoint, self.rpc_headers({}), batch))
            connection.recv(1)


@invalid("not a JSON-RPC message")
class PostsNothing(Variant):
    def act(self) -> None:
        self.force(Request("POST", self.endpoint, self.rpc_headers({})))


@invalid("event-stream")
class OpensAStreamForJson(Variant):
    def act(self) -> None:
        headers = {"Accept": "application/json", **self.session_headers()}
        self.force(Request("GET", self.endpoint, headers))


@invalid("mcp-session-id")
class DeletesNoSession(Variant):
    def act(self) -> None:
        self.session = None
        self.force(Request("DELETE", self.endpoint, self.session_headers()))


@invalid("no initialize", "steps.initialize")
class ListsWithoutAHandshake(Variant):
    def handshake(self) -> bool:
        return True
