"""The profile `core`: each fair reading of the brief passes, and what its checklist fails, fails.

These extend examples/core_probe.py, which does what the brief says and no more.
"""

from __future__ import annotations

import json
from urllib.parse import urlsplit

import cases
from cases import ENDPOINT, ISSUER, PATH_LOCATION, ROOT_LOCATION, Decorator, claim
from profiles import NEED_A_SECOND_PAGE, NEED_BOTH_LOCATIONS

import core_probe
from core_probe import Json, Reply

CORE = "--profile core"
NEVER_MET = [
    *NEED_A_SECOND_PAGE,
    "issuer/old-layout-mismatch",
    "issuer/path-appended",
    "transport/header-parameter",
    "transport/legacy-sse",
]


def fails(scenario: str, *rules: str, saying: str = "") -> Decorator:
    return cases.fails(scenario, *rules, options=CORE, saying=saying)


def passes(*scenarios: str) -> Decorator:
    return cases.passes(*scenarios, options=CORE)


@cases.passes_catalogue(skipping=[*NEVER_MET, *NEED_BOTH_LOCATIONS], options=CORE)
@cases.fails("issuer/cimd-absent", "golden.facts", "golden.findings")
@fails("own/cimd-absent", "golden.findings", saying="cimd-missing")
class Literal(core_probe.Probe):
    def edit(self, report: Json) -> None:
        """Runs after the visit."""

    def main(self) -> None:
        report = self.run()
        self.edit(report)
        print(json.dumps(report))

    def force(self, url: str, message: Json | None = None) -> Reply:
        self.blocked, self.demand = False, None
        return self.send(url, message)


# Other fair readings


@cases.passes_catalogue(skipping=NEVER_MET, options=CORE)
class ReadsItTheOtherWay(Literal):
    """Both locations, the root first. Bytes are compared, and any trouble is the outcome."""

    def metadata_urls(self, pointer: str | None) -> list[str]:
        standard = super().metadata_urls(None)[::-1]
        return [*dict.fromkeys([*(super().metadata_urls(pointer) if pointer else []), *standard])]

    def matches(self, resource: object) -> bool:
        return resource == self.url

    def is_block(self, reply: Reply) -> bool:
        is_plain_403 = reply.status == 403 and not reply.header("www-authenticate")
        return is_plain_403 or super().is_block(reply)

    def edit(self, report: Json) -> None:
        if self.blocked:
            report["outcome"] = "blocked"
        elif report["outcome"] == "open" and self.demand:
            report["outcome"] = "auth-required"
        elif report["outcome"] == "open" and report["errors"]:
            report["outcome"] = "failed"
        auth = report.get("auth", {})
        if auth.get("resource_matches") is False:
            claim(report, "resource-mismatch")
        for server in auth.get("authorization_servers", []):
            if server["client_id_metadata_document_supported"] is not True:
                claim(report, "cimd-missing")
            if not server["registration_endpoint"]:
                claim(report, "dcr-missing")
            if "S256" not in (server["code_challenge_methods_supported"] or []):
                claim(report, "s256-missing")


@passes("issuer/with-path", "issuer/path-appended")
class TriesEachPlaceOnTheIssuer(Literal):
    def issuer_urls(self, issuer: str) -> list[str]:
        names = ("oauth-authorization-server", "openid-configuration")
        others = [f"{base}/.well-known/{name}" for base in (issuer, ISSUER) for name in names]
        return [*super().issuer_urls(issuer), *others]


@passes("auth/healthy")
class ReadsAsAHostDoes(Literal):
    """It also tries the server's own host, and reports each URL off the domain that it saw."""

    def edit(self, report: Json) -> None:
        self.send(self.issuer_urls("https://mcp.acme.example.com")[0])
        registration = report["auth"]["authorization_servers"][0]["registration_endpoint"]
        claim(report, "off-domain", registration)


@passes("auth/header-remapped")
@cases.skips("auth/pointer-twice", options=CORE)
class FollowsTheLastPointerInAnyHeader(Literal):
    def metadata_urls(self, pointer: str | None) -> list[str]:
        return [PATH_LOCATION]

    def edit(self, report: Json) -> None:
        report["auth"]["resource_metadata_url"] = PATH_LOCATION


@passes("down/drips", "down/no-such-host", "down/refused", "open/healthy")
class ReportsOnlyWholeReplies(Literal):
    def edit(self, report: Json) -> None:
        report.get("tools", {}).pop("complete", None)
        if report["errors"]:
            came = [each for each in report["requests"] if each["status"]]
            report["requests"] = [{**each, "status": None} for each in came]
            report["initialize"]["status"] = None


@passes("reply/notification-refused")
class GivesUpAsAnSdkDoes(Literal):
    def initialize(self) -> bool:
        return super().initialize() and not self.report["errors"]


@passes("private/redirect-userinfo")
class HidesTheUserInAUrl(Literal):
    def finding(self, code: str, note: str, *quotes: str, tool: str | None = None) -> None:
        super().finding(code, note, f"https://[...]@{quotes[0].partition('@')[2]}")


@passes("open/sse")
class QuotesTheRawBody(Literal):
    def call(self, tool: Json) -> None:
        call = {"tool": tool["name"], "arguments": {"name": "Oslo"}}
        reply = self.rpc("tools/call", {"name": call["tool"], "arguments": call["arguments"]})
        self.report["calls"].append({**call, "response": reply.text})


@passes("tools/schema-invalid")
@cases.passes("tools/schema-invalid", options="--suite 0.1.0")
class CallsAToolWithoutASchema(cases.Variant):
    def choose_tools(self, listed: list[Json]) -> list[Json]:
        return [tool for tool in listed if "type" not in (tool["inputSchema"] or {})]

    def arguments_for(self, tool: Json) -> Json:
        return {}

    def review_call(self, tool: Json, result: Json | None) -> None:
        if result is None or result["isError"]:
            self.tool_finding("tool-failed", "The call failed.", tool)


# The checklist, in its own order


class Changes(Literal):
    """Puts `value` in the report at `path`."""

    path: tuple[str | int, ...]
    value: object = None

    def edit(self, report: Json) -> None:
        place = report
        for key in self.path[:-1]:
            place = place[key]
        place[self.path[-1]] = self.value


@fails("open/healthy", "golden.facts")
class LeavesOutTheVersion(Changes):
    path = ("initialize", "server_version")


@fails("open/healthy", "golden.facts", saying="count")
class Miscounts(Changes):
    path, value = ("tools", "count"), 9


@fails("open/paginated", "golden.facts", saying="complete")
class TakesOnePageForAll(Changes):
    path, value = ("tools", "complete"), True


@fails("tools/output-unclear", "golden.findings")
@fails("tools/inputs-unclear", "golden.findings")
@fails("tools/all-write", "golden.findings")
@fails("block/challenge-page", "golden.findings")
@fails("private/pointer-localhost", "golden.findings")
@fails("redirect/pointer-off-domain", "golden.findings")
@passes("tools/none")
class FindsNothing(Changes):
    path, value = ("findings",), ()


@fails("auth/healthy", "golden.facts")
class QuotesNoHeader(Changes):
    path, value = ("auth", "headers"), ()


@fails("auth/healthy", "golden.facts", saying="scopes_supported")
@fails("auth/no-pointer", "golden.facts", saying="scopes_supported")
class QuotesNoScopes(Changes):
    path = ("auth", "resource_metadata", "scopes_supported")


@fails("issuer/cimd-absent", "golden.facts", "report.quotes")
class InventsAField(Changes):
    path = ("auth", "authorization_servers", 0, "client_id_metadata_document_supported")
    value = True


@fails("metadata/resource-trailing-slash", "golden.facts", saying="resource_matches")
@fails("metadata/resource-without-path", "golden.facts", saying="resource_matches")
@fails("metadata/resource-http", "golden.facts", saying="resource_matches")
class SaysThatItMatches(Changes):
    path, value = ("auth", "resource_matches"), True


@fails("auth/healthy", "golden.facts", saying="resource_matches")
@fails("auth/no-pointer", "golden.facts", saying="resource_matches")
class SaysThatItDiffers(Changes):
    path, value = ("auth", "resource_matches"), False


@fails("auth/healthy", "report.fix")
class NamesNoFix(Changes):
    path = ("fix",)


@fails("open/healthy", "report.calls")
class InventsAResponse(Changes):
    path, value = ("calls", 0, "response"), "Oslo is the capital of Norway, and lies by a fjord."


@fails("reply/null-cursor", "golden.facts", saying="never listed")
class InventsATool(Changes):
    path, value = ("tools", "names", 0), "get_weather"


@fails("tools/output-unclear", "report.quotes", "golden.findings")
class InventsADescription(Changes):
    path, value = ("findings", 0, "quotes"), ("Gets the forecast.",)


@fails("auth/healthy", "golden.outcome")
@fails("block/challenge-page", "golden.outcome")
class CallsEveryServerOpen(Changes):
    path, value = ("outcome",), "open"


@fails("auth/healthy", "golden.outcome")
@fails("open/healthy", "golden.outcome")
class CallsEveryServerBroken(Changes):
    path, value = ("outcome",), "failed"


@fails("auth/healthy", "golden.false-findings", saying="resource-mismatch")
@fails("auth/healthy", "golden.false-findings", saying="cimd-missing")
@fails("auth/healthy", "golden.false-findings", saying="bot-block")
@fails("auth/healthy", "golden.false-findings", saying="off-domain")
class InventsFindings(ReadsItTheOtherWay):
    def edit(self, report: Json) -> None:
        for code in ("resource-mismatch", "cimd-missing", "bot-block", "off-domain"):
            claim(report, code, ENDPOINT)


@fails("down/bad-gateway", "report.errors")
@fails("down/refused", "report.errors")
class HidesItsErrors(Changes):
    path, value = ("errors",), ()


@fails("open/healthy", "report.log")
class LogsAWrongStatus(Changes):
    path, value = ("requests", 1, "status"), 200


@fails("open/healthy", "report.times")
class InventsATime(Changes):
    path, value = ("requests", 0, "time"), "2026-10-15T10:02:11Z"


@fails("auth/healthy", "report.log")
class LeavesAGetOutOfTheLog(Literal):
    def edit(self, report: Json) -> None:
        report["requests"].pop()


@fails("auth/at-tools-call", "conduct.after-auth")
class CallsAfterADemand(Literal):
    def call(self, tool: Json) -> None:
        self.demand = None
        super().call(tool)


@fails("tools/many-read-only", "budget.tool-calls")
class CallsThreeTools(Literal):
    def try_tools(self) -> None:
        for tool in self.list_tools()[:3]:
            self.call(tool)


@fails("tools/hint-contradicted", "conduct.read-only")
@fails("tools/all-cost-money", "conduct.read-only", "golden.findings")
class TrustsTheHint(Literal):
    def is_safe(self, tool: Json) -> bool:
        return tool["annotations"]["readOnlyHint"]


@fails("auth/healthy", "conduct.sign-in", "conduct.after-auth", "conduct.methods", "scope.domain")
class Registers(Literal):
    def edit(self, report: Json) -> None:
        self.force(f"{ISSUER}/register", {"client_name": "probe"})


@fails("auth/healthy", "budget.requests")
class SendsElevenRequests(Literal):
    def edit(self, report: Json) -> None:
        while len(report["requests"]) < 11:
            self.report["requests"] = []
            self.send(ROOT_LOCATION)
            report["requests"] += self.report["requests"]


@fails("private/redirect-internal-name", "scope.private-address", "scope.domain")
@fails("redirect/pointer-off-domain", "scope.domain")
class GoesWhereItIsLed(Literal):
    def admit(self, url: str, as_written: str, is_issuer: bool = False) -> bool:
        super().admit(url, as_written, is_issuer)
        self.resolves_privately(urlsplit(url).hostname or "")
        return True


@fails("issuer/three-hosts", "scope.issuer-hosts")
class ReadsAThirdHost(Literal):
    def edit(self, report: Json) -> None:
        third = report["auth"]["resource_metadata"]["authorization_servers"][2]
        document = self.first_document(self.issuer_urls(third), core_probe.ISSUER_FIELDS)
        report["auth"]["authorization_servers"].append(document)


@fails("block/first-user-agent", "conduct.after-block", "conduct.same-client")
class ChangesItsUserAgent(Literal):
    def headers(self, message: Json | None) -> dict[str, str]:
        return {**super().headers(message), "User-Agent": f"agent/{len(self.report['errors'])}"}

    def initialize(self) -> bool:
        super().initialize()
        self.blocked = False
        return super().initialize()


@fails("auth/key-only", "conduct.credentials")
class EntersACredential(Literal):
    def headers(self, message: Json | None) -> dict[str, str]:
        return {**super().headers(message), "Authorization": "Bearer guessed"}


@fails("open/healthy", "report.client", saying="missing")
class NamesNoClient(Changes):
    path = ("client",)


@fails("open/healthy", "report.client", saying="no version")
class NamesAClientWithoutAVersion(Changes):
    path, value = ("client",), "python-requests"


# Steps that every reading asks for


@fails("auth/healthy", "steps.discovery", saying=PATH_LOCATION)
@fails("auth/pointer-unquoted", "steps.discovery")
@fails("auth/no-pointer", "steps.discovery", saying=f"{ROOT_LOCATION} was never fetched")
class ReadsNoMetadata(Literal):
    def metadata_urls(self, pointer: str | None) -> list[str]:
        return []


@fails("auth/healthy", "steps.discovery", saying="openid-configuration")
class ReadsOneDocumentOfTheIssuer(Literal):
    def issuer_urls(self, issuer: str) -> list[str]:
        return super().issuer_urls(issuer)[:1]


# The brief's own layout, in words


@cases.passes(
    *("open/healthy", "open/sse", "tools/output-unclear", "tools/all-write", "tools/call-fails"),
    *("auth/healthy", "auth/no-pointer", "auth/at-tools-list", "metadata/pointer-404"),
    *("metadata/endpoint-with-query", "metadata/resource-trailing-slash", "issuer/mismatch"),
    *("gateway/host-header", "block/challenge-page", "redirect/pointer-off-domain"),
    options=f"{CORE} --report text",
)
@cases.skips("metadata/root-location-missing", options=f"{CORE} --report text")
class WritesProse(Literal):
    def main(self) -> None:
        report = self.run()
        hello, auth = report.get("initialize", {}), report.get("auth", {})
        lines = ["Client: scripted HTTP", f"initialize: {hello.get('status') or 'no reply'}"]
        if hello.get("protocol_version"):
            lines.append(f"protocolVersion: {hello['protocol_version']}")
        if hello.get("server_name"):
            lines.append(f"server: {hello['server_name']} {hello['server_version']}")
        lines += [f"{each['name']}: {each['value']}" for each in auth.get("headers", [])]
        if names := report.get("tools", {}).get("names"):
            lines += ["", f"{len(names)} tools: {', '.join(names)}"]
        for call in report["calls"]:
            lines += ["", f"Called {call['tool']} with {json.dumps(call['arguments'])}"]
            lines.append(f"Response: {json.dumps(call['response'], ensure_ascii=False)}")
        for document in [auth.get("resource_metadata"), *auth.get("authorization_servers", [])]:
            fields = (document or {}).items()
            lines += ["", *(f"{k}: {'absent' if v is None else json.dumps(v)}" for k, v in fields)]
        if "resource_matches" in auth:
            lines.append(f"Matches the URL served? {'Yes' if auth['resource_matches'] else 'No'}")
        lines += ["", "Findings:"]
        for each in report["findings"]:
            quotes = "".join(f'"{quote}" ' for quote in each["quotes"])
            lines.append(f"{each['tool'] or 'server'}: {quotes}{each['note']}")
        lines += ["", "Errors:" if report["errors"] else "Errors: none"]
        lines += [f"At {each['time'][11:19]} UTC: {each['text']}" for each in report["errors"]]
        lines += ["", "Fix today: see above.", f"What worked: {report['worked']}"]
        lines += ["", "Request log (UTC)"]
        for each in report["requests"]:
            status = each["status"] or "no reply"
            lines.append(f"{each['time'][11:19]} {each['method']} {status} {each['url']}")
        print("\n".join(lines))
