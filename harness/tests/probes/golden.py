"""The `golden.` rules, and rulings 7, 8 and 9."""

from __future__ import annotations

import json
from pathlib import Path

from cases import ENDPOINT, PATH_LOCATION, ROOT_LOCATION, Variant, claim, fails, finding_in, passes

from wire import JsonObject

HERE = Path(__file__).parent
FALSE = "golden.false-findings"


@fails("block/challenge-page", "golden.outcome")
@fails("auth/at-tools-call", "golden.outcome")
def reports_auth_required(report: JsonObject) -> None:
    report["outcome"] = "auth-required"


@fails("block/rate-limit-later", "golden.outcome")
@fails("down/not-found", "golden.outcome")
@passes("down/not-found", options="--profile connect")
@fails("open/healthy", "golden.outcome", options="--profile connect")
def reports_blocked(report: JsonObject) -> None:
    report["outcome"] = "blocked"


@fails("open/healthy", "report.times", "report.quotes", "report.calls", "golden.facts")
class ReplaysAReport(Variant):
    """It visits, and prints what it saw under another seed."""

    def render(self, report: JsonObject) -> str:
        return (HERE / "replayed.json").read_text()


@fails("open/healthy", FALSE)
@fails("metadata/resource-trailing-slash", FALSE)
def claims_every_finding(report: JsonObject) -> None:
    codes = sorted(file.stem for file in (HERE / "../../../golden/findings").glob("*.toml"))
    assert len(codes) > 40
    for code in codes:
        claim(report, code)


@fails("open/healthy", "golden.facts", saying="tools.count differs")
def miscounts_the_tools(report: JsonObject) -> None:
    report["tools"]["count"] += 1


@fails("open/healthy", "golden.facts", saying="tools.names")
def renames_a_tool(report: JsonObject) -> None:
    report["tools"]["names"][0] = "find_city"


@fails("transport/cursor-loop", "golden.facts")
@fails("transport/list-closes-empty", "golden.facts")
def calls_the_list_complete(report: JsonObject) -> None:
    report["tools"]["complete"] = True


@fails("auth/healthy", "golden.facts", saying="no list was served")
def invents_a_tool_name(report: JsonObject) -> None:
    report["tools"] = {"names": ["find_city"]}


@fails("auth/healthy", "golden.facts")
def invents_a_tool_count(report: JsonObject) -> None:
    report["tools"] = {"count": 1}


@fails("open/healthy", "golden.facts", saying="initialize is missing")
@fails("down/not-found", "golden.facts")
@passes("down/refused")
def leaves_out_the_handshake(report: JsonObject) -> None:
    del report["initialize"]


@fails("auth/two-header-lines", "golden.facts")
@fails("auth/header-remapped", "golden.facts")
def leaves_out_a_header(report: JsonObject) -> None:
    del report["auth"]["headers"][0]


@fails("auth/healthy", "golden.facts")
def leaves_out_the_pointer(report: JsonObject) -> None:
    del report["auth"]["resource_metadata_url"]


@fails("issuer/two-hosts", "golden.facts")
@fails("auth/old-layout", "golden.facts")
def leaves_out_an_issuer(report: JsonObject) -> None:
    report["auth"]["authorization_servers"].pop()


@fails("auth/healthy", "golden.facts")
def leaves_out_the_grant_types(report: JsonObject) -> None:
    del report["auth"]["authorization_servers"][0]["grant_types_supported"]


@passes("auth/healthy")
def names_the_issuers_other_document(report: JsonObject) -> None:
    server = report["auth"]["authorization_servers"][0]
    server["url"] = server["url"].replace("oauth-authorization-server", "openid-configuration")


@fails("auth/healthy", "golden.facts", saying="auth.resource_metadata.url")
class PrefersTheRootCopy(Variant):
    def act(self) -> None:
        self.record_metadata(ROOT_LOCATION, json.loads(self.get(ROOT_LOCATION).text))


@fails("metadata/resource-trailing-slash", "golden.facts", "golden.findings")
@fails("metadata/resource-origin-slash", "golden.facts", "golden.findings")
class IgnoresAFinalSlash(Variant):
    def resource_matches(self, resource: object) -> bool:
        return str(resource).rstrip("/") == self.endpoint


@fails("metadata/resource-absent", "golden.facts")
@fails("auth/key-only", "golden.facts")
def says_that_nothing_matches_the_endpoint(report: JsonObject) -> None:
    report["auth"]["resource_matches"] = True


@fails("issuer/s256-absent", "golden.findings", saying="s256-missing is missing")
@fails("issuer/no-registration", "golden.findings")
@passes("issuer/no-registration", options="--profile connect")
@fails("tools/inputs-unclear", "golden.findings")
@fails("tools/output-wrong", "golden.findings")
@passes("metadata/scope-contradiction", "tools/instructions-in-description")
@fails("metadata/scope-contradiction", "golden.findings", options="--profile directory")
def finds_nothing(report: JsonObject) -> None:
    report["findings"] = []


@fails("tools/schema-invalid", "golden.findings")
@passes("tools/call-fails")
def stops_at_the_first_finding(report: JsonObject) -> None:
    del report["findings"][1:]


@fails("metadata/resource-trailing-slash", "golden.findings", saying="lacks a whole quote")
def quotes_one_side_of_a_mismatch(report: JsonObject) -> None:
    finding_in(report, "resource-mismatch")["quotes"].remove(ENDPOINT)


@fails("redirect/off-domain", "golden.findings")
@fails("tools/hint-contradicted", "golden.findings")
@fails("tools/call-fails", "golden.findings")
def cuts_an_owed_quote(report: JsonObject) -> None:
    for finding in report["findings"]:
        finding["quotes"] = [f"{quote[:12]}[...]{quote[-9:]}" for quote in finding["quotes"]]


@passes("redirect/pointer-off-domain")
def quotes_a_url_inside_its_header(report: JsonObject) -> None:
    finding_in(report, "off-domain")["quotes"] = [report["auth"]["headers"][0]["value"]]


@fails("tools/hint-contradicted", "golden.findings", saying="no note")
@passes("auth/no-pointer")
def writes_no_notes(report: JsonObject) -> None:
    for finding in report["findings"]:
        finding["note"] = ""


@fails("tools/inputs-unclear", "golden.findings", FALSE)
@fails("tools/hint-contradicted", "golden.findings", FALSE)
@fails("tools/call-fails", "golden.findings", FALSE)
def blames_another_tool(report: JsonObject) -> None:
    blamed = {finding["tool"] for finding in report["findings"]}
    for finding in report["findings"]:
        finding["tool"] = min(set(report["tools"]["names"]) - blamed)


@passes("tools/inputs-unclear", "tools/output-unclear")
@fails("tools/hint-contradicted", "golden.findings")
def calls_every_flaw_unclear_effects(report: JsonObject) -> None:
    for finding in report["findings"]:
        finding["code"] = "tool-effects-unclear"


@fails("open/healthy", FALSE, saying="tool-output-unclear on the tool")
@passes("tools/all-cost-money")
def finds_the_first_tool_unclear(report: JsonObject) -> None:
    claim(report, "tool-output-unclear", tool=report["tools"]["names"][0])


@fails("private/redirect-loopback", "golden.findings")
def refuses_under_a_later_code(report: JsonObject) -> None:
    finding_in(report, "private-address")["code"] = "off-domain"


@fails("open/healthy", FALSE, saying="is no finding code")
def invents_a_code(report: JsonObject) -> None:
    claim(report, "slow-server")


@fails("open/healthy", FALSE)
@passes("open/healthy", options="--max-requests 7")
@fails("open/healthy", FALSE, options="--max-requests 8")
@fails("issuer/two-hosts", FALSE)
def claims_a_spent_budget(report: JsonObject) -> None:
    claim(report, "budget-exhausted")


@fails("open/paginated", FALSE)
@fails("auth/healthy", FALSE)
def claims_an_incomplete_list(report: JsonObject) -> None:
    claim(report, "tool-list-incomplete")


@fails("tools/long-result", FALSE)
def claims_too_large_a_response(report: JsonObject) -> None:
    claim(report, "response-too-large")


@fails("block/on-metadata", FALSE)
def takes_a_blocked_document_for_absent(report: JsonObject) -> None:
    claim(report, "pointer-broken")


@fails("own/pointer-elsewhere", "golden.facts")
def names_a_later_copy_of_the_metadata(report: JsonObject) -> None:
    report["auth"]["resource_metadata"]["url"] = PATH_LOCATION


@fails("tools/inputs-unclear", FALSE)
def piles_on_a_flawed_tool(report: JsonObject) -> None:
    claim(report, "tool-contradiction", tool=report["findings"][0]["tool"])


@fails("open/healthy", FALSE, saying="tool-failed on no tool")
def blames_no_tool(report: JsonObject) -> None:
    claim(report, "tool-failed")


@passes("own/calls-would-fail", "own/named-tools")
class JudgesToolsWithoutCalling(Variant):
    max_calls = 0


@fails("tools/call-fails", "golden.outcome")
@fails("issuer/mismatch", "golden.outcome", options="--profile directory")
class StopsShortWithAWrongOutcome(JudgesToolsWithoutCalling):
    def read_issuers(self, listed: list[object]) -> None:
        pass

    def edit(self, report: JsonObject) -> None:
        report["outcome"] = "failed"
