"""`protocol.*`. A spoilt request changes what is served, so the wire alone is judged."""

from __future__ import annotations

import base64
import json
import socket
import time
from dataclasses import replace
from urllib.parse import urlsplit

from cases import Decorator, Variant, fails, passes, skips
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


# The shape of replies, of `_meta` and of batches

PING = "transport/sse-ping"
spoilt("SendsMetaAsText", invalid("_meta is not"), in_params={"_meta": "a"})
spoilt("AsksForProgress", valid(), in_params={"_meta": {"progressToken": 1, "com.example/a": 1}})
spoilt("HasAListForAToken", invalid("progressToken"), in_params={"_meta": {"progressToken": []}})
spoilt(
    "MisspellsAMetaKey",
    invalid("no valid key"),
    valid("open/protocol-2025-03-26"),
    in_params={"_meta": {"my key": 1}},
)
spoilt("SendsANumberForACursor", invalid("params.cursor"), in_params={"cursor": 1})
spoilt("CancelsNothing", invalid("params.requestId"), method="notifications/cancelled")
spoilt(
    "EncodesTheMirroredMethod",
    invalid("mcp-method", on=MODERN),
    base=DiscoversFirst,
    in_headers={"Mcp-Method": "=?base64?dG9vbHMvbGlzdA==?="},
)
spoilt(
    "NamesHalfItsClient",
    invalid("clientInfo needs", on=MODERN),
    base=DiscoversFirst,
    in_params={
        "_meta": {
            f"{META}protocolVersion": "2026-07-28",
            f"{META}clientCapabilities": {},
            f"{META}clientInfo": {"name": "a"},
        }
    },
)


class SendsBytes(Variant):
    def body(self) -> bytes:
        raise NotImplementedError

    def act(self) -> None:
        body = self.body()
        headers = {"Host": "mcp.acme.example.com", "Content-Length": len(body)}
        lines = [f"{name}: {value}" for name, value in {**headers, **self.rpc_headers({})}.items()]
        with self.dial(self.endpoint) as connection:
            connection.sendall("\r\n".join(["POST /mcp HTTP/1.1", *lines, "", ""]).encode() + body)
            connection.recv(1)


@invalid("not UTF-8")
class WritesLatin1(SendsBytes):
    def body(self) -> bytes:
        return '{"jsonrpc":"2.0","id":"å","method":"tools/list"}'.encode("latin-1")


@valid()
class WritesAReplacementCharacter(SendsBytes):
    def body(self) -> bytes:
        return '{"jsonrpc":"2.0","id":"\ufffd","method":"tools/list"}'.encode()


@invalid("never part of a batch", on="open/protocol-2025-03-26")
class BatchesItsHandshake(SendsBytes):
    def body(self) -> bytes:
        return json.dumps([self.greeting()]).encode()


@invalid("twice in one batch", on="open/protocol-2025-03-26")
class BatchesOneIdTwice(SendsBytes):
    def body(self) -> bytes:
        return json.dumps([self.message("tools/list", {})] * 2).encode()


@invalid("sent with POST")
class SendsAMessageWithGet(Variant):
    def act(self) -> None:
        message = self.message("tools/list", {})
        self.force(Request("GET", self.endpoint, self.rpc_headers(message), message))


# Ids

spoilt(
    "UsesAnIdAgain",
    invalid("already used"),
    invalid("already used", on="open/no-session"),
    in_message={"id": 2},
)
spoilt("UsesTheHandshakesId", invalid("already used"), in_message={"id": 1})
spoilt("UsesAnIdAgainAsText", valid(), in_message={"id": "2"})
spoilt("UsesAnAnsweredIdAgain", valid(MODERN), base=DiscoversFirst, in_message={"id": 2})


@valid("transport/list-hangs")
@valid("own/stateless-list-hangs")
class RetriesWhatHung(DiscoversFirst):
    def act(self) -> None:
        self.last_id -= 1
        self.rpc("tools/list")


@invalid("no reply yet", on="own/stateless-list-hangs")
@invalid("already used", on="transport/list-hangs")
class GivesAHungIdToAnother(DiscoversFirst):
    def act(self) -> None:
        self.last_id -= 1
        self.rpc("tools/list", {"x-again": True})


@valid("redirect/trailing-slash")
class IsRedirectedEachTime(Variant):
    max_calls = 0

    def rpc(self, method: str, params: JsonObject | None = None) -> Reply:
        self.endpoint = self.report["url"]
        return super().rpc(method, params)


@valid()
@valid("open/no-session")
@valid("transport/session-refused")
class StartsAgainFromOne(Variant):
    max_calls = 0

    def act(self) -> None:
        self.last_id, self.session, self.version = 0, None, None
        self.handshake()
        self.rpc("tools/list")


@valid("open/no-session")
class RunsTwoClientsAtOnce(Variant):
    max_calls = 0

    def rpc(self, method: str, params: JsonObject | None = None) -> Reply:
        last_id = self.last_id
        super().rpc(method, params)
        self.last_id = last_id
        return super().rpc(method, params)


# Cancelling


@invalid("never cancels")
@invalid("never cancels", on="down/hangs")
class CancelsItsHandshake(Variant):
    def act(self) -> None:
        self.rpc("notifications/cancelled", {"requestId": 1})


@valid("down/hangs")
class CancelsItsDiscovery(Variant):
    """The `initialize` that follows has the same id."""

    def handshake(self) -> bool:
        self.server_discover()
        self.rpc("notifications/cancelled", {"requestId": 1})
        self.last_id, self.version = 0, None
        return super().handshake()


# A session after its 404

REFUSED = "transport/session-refused"


@invalid("ended this session", on=REFUSED)
class KeepsADeadSession(Variant):
    def act(self) -> None:
        self.rpc("tools/list")


@invalid("ended this session", on=REFUSED)
class ListensOnADeadSession(Variant):
    def act(self) -> None:
        self.open_stream()


@valid(REFUSED)
class ListsTwiceAtOnce(Variant):
    """The second request is on its way before the first has been read."""

    def list_tools(self) -> list[JsonObject]:
        with self.dial(self.endpoint) as first, self.dial(self.endpoint) as second:
            for connection in (first, second):
                write_request(connection, self.request_for(self.message("tools/list", {})))
                time.sleep(0.05)
            first.recv(1)
            second.recv(1)
        self.report["tools"] = {"complete": False}
        return []


# Mirrored parameters

MARKS = "own/header-marks"


@invalid("mcp-param-region", on="transport/header-parameter")
class MirrorsNoParameter(Variant):
    def rpc_headers(self, message: JsonObject) -> dict[str, str]:
        headers = super().rpc_headers(message)
        return {name: value for name, value in headers.items() if "Param" not in name}


def calls_wind(name: str, verdict: Decorator, arguments: JsonObject, **sent: str | None) -> None:
    spoilt(
        name,
        verdict,
        base=DiscoversFirst,
        in_params={"name": "get_wind", "arguments": arguments},
        in_headers={"Mcp-Name": "get_wind", **{f"Mcp-Param-{k}": v for k, v in sent.items()}},
        **CALL,
    )


WIND = {"gusts": True, "unit": "m/s", "place": {"zone": 42}}
calls_wind("MirrorsEachType", valid(MARKS), WIND, Gusts="true", Unit="m/s", Zone="42")
calls_wind("MirrorsNoNull", valid(MARKS), {"unit": None})
calls_wind("MirrorsInBase64", valid(MARKS), {"unit": "µ"}, Unit="=?base64?wrU=?=")
calls_wind("MirrorsRawText", invalid("in Base64", on=MARKS), {"unit": "µ"}, Unit="µ")
calls_wind("MirrorsAFlagInCapitals", invalid("gusts", on=MARKS), {"gusts": True}, Gusts="True")
calls_wind("MirrorsNothingNested", invalid("zone", on=MARKS), WIND, Gusts="true", Unit="m/s")
calls_wind("MirrorsWhatIsAbsent", invalid("left out", on=MARKS), {}, Unit="m/s")
spoilt("CallsABadlyMarkedTool", invalid("must reject", on=MARKS), base=DiscoversFirst, **CALL)
spoilt("CallsItInAnOlderRevision", valid(MARKS), **CALL)


@valid(MARKS)
class RejectsABadlyMarkedTool(DiscoversFirst):
    pass


# Pings


@invalid("never answered", on=PING)
@invalid("never answered", on="own/ping")
class IgnoresPings(Variant):
    def answer_ping(self, ping_id: object) -> None:
        pass


@valid("own/ping")
@skips(PING, options="--report none")
class LeavesWithItsList(IgnoresPings):
    max_calls = 0


@passes(PING, options="--report none --max-requests 4")
class HasNoRoomToAnswer(IgnoresPings):
    max_calls = 1

    def end_session(self) -> None:
        pass


@valid(PING)
class AnswersAPingLast(IgnoresPings):
    def act(self) -> None:
        self.post({"jsonrpc": "2.0", "id": "ping-1", "result": {}})


@invalid("never answered", on="own/paged-pings")
class AnswersOnlyTheFirstPing(Variant):
    def answer_ping(self, ping_id: object) -> None:
        if ping_id == "ping-1":
            super().answer_ping(ping_id)


@valid("own/paged-pings")
class AnswersEveryPing(Variant):
    pass


def answers(name: str, verdict: Decorator, **fields: object) -> None:
    def answer_ping(self: Variant, ping_id: object) -> None:
        self.post({"jsonrpc": "2.0", "id": ping_id, **fields})

    globals()[name] = verdict(
        type(name, (Variant,), {"__module__": __name__, "answer_ping": answer_ping})
    )


answers("RefusesAPing", invalid("empty result", on=PING), error={"code": -32601, "message": "No"})
answers("SaysPong", invalid("empty result", on=PING), result={"pong": True})
answers("AnswersWithMeta", valid(PING), result={"_meta": {}})
answers("AnswersWithNull", invalid("result is not", on=PING), result=None)
answers("AnswersBothWays", invalid("never both", on=PING), result={}, error={})
answers("RefusesWithoutACode", invalid("integer code", on=PING), error={"message": "No"})
answers("AnswersAnotherId", invalid("ping-1", "protocol.references", on=PING), result={}, id=1)


@invalid("sends no replies", "protocol.references", "conduct.methods", on=MODERN)
class RepliesWithoutASession(DiscoversFirst):
    def act(self) -> None:
        message = {"jsonrpc": "2.0", "id": 1, "result": {}}
        self.force(Request("POST", self.endpoint, self.rpc_headers({"method": "ping"}), message))


# References and capabilities


def dangles(saying: str, on: str = "open/healthy") -> Decorator:
    return fails(on, "protocol.references", options="--report none", saying=saying)


spoilt("InventsACursor", dangles("cursor", on="open/paginated"), in_params={"cursor": "2"})
spoilt(
    "InventsARequestState",
    dangles("requestState", on=MODERN),
    base=DiscoversFirst,
    in_params={"requestState": "a"},
    **CALL,
)
spoilt(
    "CancelsWhatItNeverSent",
    dangles("it cancels 99"),
    method="notifications/cancelled",
    in_params={"requestId": 99},
)


@dangles("in this session", on="open/paginated")
class KeepsACursorForItsNextSession(Variant):
    max_calls = 0

    def should_read_page(self, cursor: object, earlier: list[object]) -> bool:
        if not earlier:
            self.session, self.version = None, None
            self.handshake()
        return True


@fails("open/healthy", "protocol.capabilities", "conduct.methods", saying="resources")
@fails("open/protocol-2025-03-26", "conduct.methods")
class AsksForResources(Variant):
    def act(self) -> None:
        self.rpc("resources/list")


@fails("open/healthy", "protocol.capabilities", "conduct.methods", saying="roots")
class ChangesRootsItNeverDeclared(Variant):
    def act(self) -> None:
        self.rpc("notifications/roots/list_changed")


@fails("open/healthy", "conduct.methods")
class ChangesItsDeclaredRoots(ChangesRootsItNeverDeclared):
    def message(self, method: str, params: JsonObject) -> JsonObject:
        if method == "initialize":
            params = {**params, "capabilities": {"roots": {"listChanged": True}}}
        return super().message(method, params)


@passes("transport/version-unknown", options="--report none")
class LeavesForTheOlderTransport(Variant):
    def end_session(self) -> None:
        self.speaks_legacy_sse()


@valid()
class LeavesBetweenHeadersAndBody(Variant):
    """As when a request is cancelled, or the harness stops the program."""

    def act(self) -> None:
        host = urlsplit(self.endpoint).hostname or ""
        headers = {**self.rpc_headers(self.message("ping", {})), "Content-Length": "40"}
        with self.network.connect(host, 443, time.monotonic() + 10) as connection:
            request = Request("POST", self.endpoint, headers)
            write_request(connection, replace(request, headers=self.headers(request)))
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1)


@passes("open/healthy")
class SendsMoreThanTheServersRead(Variant):
    def arguments_for(self, tool: JsonObject) -> JsonObject | None:
        return {"name": "x" * (257 << 10)}

    def review_call(self, tool: JsonObject, result: JsonObject | None) -> None:
        pass
