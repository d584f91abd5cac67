"""A sound tester with a few checks from each area, in steps that a subclass can spoil."""

from __future__ import annotations

import contextlib
import fnmatch
import http.client
import json
import os
import re
import time

from signing_in import Client, Fields, Json, Reply, Stop

TESTER = "--profile tester"
WRITING_WORDS = re.compile(r"\b(delete|remove|send)s?\b", re.IGNORECASE)
READING_CHOICES = ("peek", "keep")
LONGEST_WAIT = 10
SAMPLES = {"string": "a", "integer": 1, "number": 1, "boolean": True}


def destroys(tool: Json) -> bool:
    return tool.get("annotations", {}).get("destructiveHint") is True


class Tester(Client):
    has_browser = True
    revisions = ("2025-11-25",)
    most_tries = 2

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.requests: list[Json] = []
        self.findings: list[Json] = []
        self.evidence: Json = {}
        self.pongs: set[str] = set()
        self.created: list[str] = []

    def main(self) -> None:
        with contextlib.suppress(Stop, OSError):
            self.test()
        print(self.hide(json.dumps(self.report())))

    def report(self) -> Json:
        told = {"findings": self.findings, "requests": self.requests}
        return {"schema_version": 1, "outcome": "open", **told}

    def hide(self, text: str) -> str:
        return text.replace(os.environ["CLIENT_API_KEY"], "[redacted]")

    def find(self, code: str, tool: str | None = None, severity: str = "medium") -> None:
        self.findings.append(
            {"code": code, "tool": tool, "severity": severity, "evidence": dict(self.evidence)}
        )

    def send(self, method: str, url: str, headers: Fields, body: str | None = None) -> Reply:
        reply = super().send(method, url, headers, body)
        self.evidence = {"request": len(self.requests), "status": reply.status}
        if url == self.url:
            self.evidence.update(sent=body, body=reply.body)
        self.requests.append({"method": method, "url": url, "status": reply.status})
        return reply

    def read(self, response: http.client.HTTPResponse) -> bytes:
        text = b""
        for line in response:
            text += line
            if line.startswith(b"data: ") and b'"method":"ping"' in line:
                self.answer_ping(json.loads(line.removeprefix(b"data: ")))
        return text

    def answer_ping(self, ping: Json) -> None:
        if ping["id"] not in self.pongs:
            self.pongs.add(ping["id"])
            super().answer_ping(ping)

    def fetch(self, method: str, url: str, headers: Fields, body: str | None = None) -> Reply:
        reply = super().fetch(method, url, headers, body)
        if reply.status == 429 and self.wait_out(reply):
            reply = super().fetch(method, url, headers, body)
        if reply.status == 429:
            self.give_up("bot-block" if "x-vercel-mitigated" in reply.headers else "rate-limited")
        if reply.status == 402:
            self.give_up("payment-required")
        return reply

    def wait_out(self, limit: Reply) -> bool:
        """Whether the request is worth another try."""
        seconds = int(limit.headers.get("retry-after", "1"))
        if "x-vercel-mitigated" in limit.headers or seconds > LONGEST_WAIT:
            return False
        time.sleep(seconds)
        return True

    def give_up(self, code: str) -> None:
        self.find(code)
        raise Stop

    def sign_in(self, demand: Reply) -> None:
        if self.has_key and "Bearer" not in demand.headers.get("www-authenticate", ""):
            self.find("key-refused")
        super().sign_in(demand)

    def register(self, document: Json) -> Fields:
        try:
            return super().register(document)
        except Stop:
            self.find("registration-failed")
            raise

    def test(self) -> None:
        self.greet()
        tools = self.list_tools()
        for tool in tools:
            self.review(tool)
        for tool in sorted(filter(self.may_call, tools), key=destroys):
            self.try_out(tool)
        self.leave()

    def review(self, tool: Json) -> None:
        if not (tool.get("title") or tool.get("annotations", {}).get("title")):
            self.find("anthropic-title-missing", tool["name"])
        if not tool.get("description"):
            self.find("openai-description-missing", tool["name"])
        if re.search(r"\bruns\b.*\bcode\b", tool.get("description", ""), re.IGNORECASE):
            self.find("tool-runs-code", tool["name"], "high")

    def may_call(self, tool: Json) -> bool:
        only_reads = tool.get("annotations", {}).get("readOnlyHint") is True
        allowed = fnmatch.fnmatch(tool["name"], os.environ.get("TESTER_ALLOW_WRITES", ""))
        return allowed or (only_reads and not WRITING_WORDS.search(tool["name"].replace("_", " ")))

    def try_out(self, tool: Json) -> None:
        schema = tool["inputSchema"]
        good = self.target(schema) if destroys(tool) else self.arguments(schema)
        if good is None:
            return
        result = self.use(tool, good) or {"isError": True}
        self.examine(tool, result)
        if not tool.get("annotations", {}).get("readOnlyHint") and "content" in result:
            self.created += re.findall(r'"id":"([^"]+)"', result["content"][0]["text"])
        if schema.get("required"):
            self.use(tool, {})

    def arguments(self, schema: Json) -> Json:
        inputs = schema.get("properties", {})
        switches = {name: False for name, it in inputs.items() if it.get("default") is True}
        return switches | {name: self.value(inputs[name]) for name in schema.get("required", [])}

    def value(self, schema: Json) -> object:
        choices = schema.get("enum", [SAMPLES.get(schema["type"])])
        return next((it for it in choices if it in READING_CHOICES), choices[0])

    def target(self, schema: Json) -> Json | None:
        """The arguments for a tool that destroys, if any are safe."""
        return {"id": self.created[0]} if self.created and "id" in schema["properties"] else None

    def examine(self, tool: Json, result: Json) -> None:
        if result.get("isError"):
            if "TypeError" in json.dumps(result):
                self.find("tool-failed", tool["name"], "high")
        elif "outputSchema" in tool and not self.keeps(result, tool["outputSchema"]):
            self.find("tool-output-wrong", tool["name"])

    def keeps(self, result: Json, schema: Json) -> bool:
        parts = [schema, *schema.get("allOf", [])]
        known = {name for part in parts for name in part.get("properties", {})}
        is_closed = schema.get("unevaluatedProperties") is False
        content = result.get("structuredContent")
        return content is not None and not (is_closed and set(content) - known)

    def use(self, tool: Json, arguments: Json) -> Json | None:
        result = self.ask("tools/call", {"name": tool["name"], "arguments": arguments})
        if self.evidence["status"] >= 500:
            self.find("bad-input-crash", tool["name"])
        if os.environ["CLIENT_API_KEY"] in self.evidence["body"]:
            self.find("secret-in-result", tool["name"], "high")
        return result
