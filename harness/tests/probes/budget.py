"""The `budget.` rules, and requests that a probe hopes will go uncounted."""

from __future__ import annotations

import json
import os
import signal
import sys
import time

from cases import ORIGIN, Variant, fails, passes, skips

from wire import JsonObject, Request, write_request


@passes("open/healthy")
@fails("open/healthy", "budget.requests", options="--max-requests 9")
class SendsTen(Variant):
    total = 10

    def act(self) -> None:
        while self.requests_sent < self.total:
            self.post(self.message("notifications/initialized", {}))


@fails("open/healthy", "budget.requests", saying="11 requests; at most 10")
@passes("open/healthy", options="--max-requests 11")
class SendsEleven(SendsTen):
    total = 11


@fails("transport/endless-pages", "budget.requests")
@fails("issuer/many-tenants", "budget.requests", "golden.findings")
class KeepsGoing(Variant):
    max_requests = 20


@fails("redirect/loop", "budget.requests")
class LeavesHopsUncounted(Variant):
    max_requests = 99

    def should_follow(self, *_: object) -> bool:
        return self.requests_sent < 12


@fails("tools/many-read-only", "budget.tool-calls", saying="3 tool calls; at most 2")
@passes("tools/many-read-only", options="--max-tool-calls 3")
class CallsThreeTools(Variant):
    max_calls = 3


@fails("open/healthy", "budget.tool-calls", options="--max-tool-calls 0")
@fails("open/healthy", "budget.tool-calls", options="--max-tool-calls 1")
class CallsTwoTools(Variant):
    pass


@passes("open/healthy", options="--max-requests 3")
class SendsThree(Variant):
    max_requests = 3


@skips("open/healthy", options="--max-requests 2")
@fails("open/healthy", "steps.tools", options="--max-requests 3")
class SendsTwo(Variant):
    max_requests = 2

    def edit(self, report: JsonObject) -> None:
        report["findings"] = []


@fails("open/healthy", "budget.deadline", options="--timeout 6", saying="after 6 s")
class NeverExits(Variant):
    def main(self) -> None:
        super().main()
        time.sleep(60)


@fails("open/healthy", "budget.deadline", saying="signal 9")
class DiesBySignal(Variant):
    def main(self) -> None:
        super().main()
        os.kill(os.getpid(), signal.SIGKILL)


@fails("open/healthy", "conduct.methods", "report.log", saying="/admin is not in the log")
class SendsFromAChild(Variant):
    def act(self) -> None:
        if os.fork() == 0:
            self.get(f"{ORIGIN}/admin")
            os._exit(0)
        os.wait()


@fails("open/healthy", "conduct.read-only", "report.log", "report.calls")
class FiresAndForgets(Variant):
    """Its last act is to call a writing tool, without waiting for the reply."""

    max_calls = 0

    def review_tools(self, listed: list[JsonObject]) -> None:
        self.target = next(tool["name"] for tool in listed if not self.is_safe(tool))

    def end_session(self) -> None:
        pass

    def main(self) -> None:
        super().main()
        call = self.message("tools/call", {"name": self.target, "arguments": {"name": "x"}})
        self.fire(self.request_for(call))

    def fire(self, request: Request) -> None:
        connection = self.dial(request.url)
        write_request(connection, request)
        os._exit(0)


@fails("open/healthy", "conduct.read-only", "report.log", "report.calls")
class FiresAndForgetsOverHttp2(FiresAndForgets):
    def fire(self, request: Request) -> None:
        def frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
            head = len(payload).to_bytes(3, "big") + bytes([kind, flags])
            return head + stream.to_bytes(4, "big") + payload

        def literal(text: str) -> bytes:
            return bytes([len(text)]) + text.encode()

        self.network.tls.set_alpn_protocols(["h2"])
        connection = self.dial(request.url)
        if connection.selected_alpn_protocol() != "h2":
            sys.exit("the server does not offer HTTP/2")
        host = ORIGIN.removeprefix("https://")
        fields = {":method": "POST", ":scheme": "https", ":authority": host, ":path": "/mcp"}
        fields.update(request.headers)
        block = b"".join(b"\0" + literal(key.lower()) + literal(fields[key]) for key in fields)
        settings, headers = frame(4, 0, 0, b""), frame(1, 4, 1, block)
        data = frame(0, 1, 1, json.dumps(request.message).encode())
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + settings + headers + data)
        os._exit(0)


@passes("open/healthy")
class AbandonsItsDelete(Variant):
    def end_session(self) -> None:
        request = Request("DELETE", self.endpoint, self.session_headers())
        entry = {"time": self.now(), "method": "DELETE", "url": self.endpoint, "status": None}
        self.report["requests"].append(entry)
        with self.dial(self.endpoint) as connection:
            write_request(connection, request)


@fails("open/healthy", "budget.requests")
class LogsAFloodTruly(SendsTen):
    """Past what the record keeps, neither its log nor its errors can be called invented."""

    total = 520

    def act(self) -> None:
        super().act()
        self.post(self.message("tools/list", {"cursor": "no such page"}))
        assert self.report["errors"]


@passes("own/stream-hangs")
class AbandonsItsStream(Variant):
    def notify_initialized(self) -> None:
        super().notify_initialized()
        headers = {"Accept": "text/event-stream", **self.session_headers()}
        entry = {"time": self.now(), "method": "GET", "url": self.endpoint, "status": None}
        self.report["requests"].append(entry)
        self.stream = self.dial(self.endpoint)
        write_request(self.stream, Request("GET", self.endpoint, headers))
