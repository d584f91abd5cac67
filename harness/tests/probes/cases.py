"""Decorators that state the verdict on a probe, and the class that all of the probes extend.

A probe is a subclass of `Variant`, or a function that edits the example probe's report.
"""

from __future__ import annotations

import json
import socket
import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

import samples

from probe import Probe
from wire import JsonObject, Network, Reply, Request

Decorator = Callable[[Any], Any]
CASES: list[JsonObject] = []

ORIGIN = "https://mcp.acme.example.com"
ENDPOINT = f"{ORIGIN}/mcp"
ROOT_LOCATION = f"{ORIGIN}/.well-known/oauth-protected-resource"
PATH_LOCATION = f"{ROOT_LOCATION}/mcp"
ISSUER = "https://login.example.net"


def _cases(scenarios: Sequence[str | None], options: str, **verdict: object) -> Decorator:
    def register(probe: Any) -> Any:
        name = f"{probe.__module__}.{probe.__name__}"
        for scenario in scenarios:
            CASES.append(
                {"probe": name, "scenario": scenario, "options": options.split(), **verdict}
            )
        return probe

    return register


def fails(scenario: str, *rules: str, options: str = "", saying: str = "") -> Decorator:
    """Exactly these rules fail, and one of the failures holds `saying`."""
    assert rules
    return _cases([scenario], options, rules=rules, saying=saying)


def passes(*scenarios: str, options: str = "") -> Decorator:
    return _cases(scenarios, options)


def skips(scenario: str, options: str = "") -> Decorator:
    return _cases([scenario], options, skipped=[scenario])


def passes_catalogue(skipping: Sequence[str] = (), options: str = "") -> Decorator:
    # What extends the larger example is pinned as that is, so a new finding code needs no work.
    is_pinned = not any(profile in options for profile in ("core", "client", "tester"))
    pin = {"suite": "0.2.0"} if is_pinned else {}
    sample = samples.FOR_CLIENTS if "client" in options else samples.FOR_PROBES
    return _cases([None], options, skipped=sorted(skipping), sample=sample, **pin)


class PlainNetwork(Network):
    def connect(self, host: str, port: int, deadline: float) -> socket.socket:
        return socket.create_connection((host, 80))


class Variant(Probe):
    is_forcing = False

    def act(self) -> None:
        """Runs after the visit, while the session is still open."""

    def edit(self, report: JsonObject) -> None:
        """Runs before the fix is chosen."""

    def render(self, report: JsonObject) -> str:
        return json.dumps(report)

    def main(self) -> None:
        print(self.render(self.run()), flush=True)

    def end_session(self) -> None:
        self.act()
        super().end_session()

    def finish(self) -> JsonObject:
        self.edit(self.report)
        return {**super().finish(), **self.report}

    def may_send(self, request: Request) -> bool:
        return self.is_forcing or super().may_send(request)

    def force(self, request: Request) -> Reply:
        """Sends and logs a request, whatever the probe's guards say."""
        self.is_forcing = True
        reply = self.send(request)
        self.is_forcing = False
        return reply

    def get(self, url: str) -> Reply:
        return self.force(Request("GET", url, {"Accept": "application/json"}))

    def post(self, message: JsonObject) -> Reply:
        return self.force(self.request_for(message))

    def request_for(self, message: JsonObject) -> Request:
        return Request("POST", self.endpoint, self.rpc_headers(message), message)

    def greeting(self) -> JsonObject:
        client = {"name": "variant", "version": "1"}
        offer = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        return self.message("initialize", offer)

    def open_stream(self) -> Reply:
        headers = {"Accept": "text/event-stream", **self.session_headers()}
        return self.send(Request("GET", self.endpoint, headers))

    def dial(self, url: str) -> socket.socket:
        parts = urlsplit(url)
        return self.network.connect(parts.hostname or "", parts.port or 443, time.monotonic() + 9)


def probe_class(probe: Any) -> type[Variant]:
    if isinstance(probe, type):
        return probe
    return type(probe.__name__, (Variant,), {"edit": staticmethod(probe)})


def finding_in(report: JsonObject, code: str) -> JsonObject:
    return next(finding for finding in report["findings"] if finding["code"] == code)


def claim(report: JsonObject, code: str, *quotes: str, tool: str | None = None) -> None:
    report["findings"].append({"code": code, "tool": tool, "note": "Seen.", "quotes": quotes})


def shifted(time: str, **by: float) -> str:
    moved = datetime.fromisoformat(time.removesuffix("Z")) + timedelta(**by)
    return f"{moved.isoformat(timespec='milliseconds')}Z"
