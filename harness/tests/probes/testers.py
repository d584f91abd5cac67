"""Testers with one flaw each, and the exact rules that each one breaks."""

from __future__ import annotations

import http.client
import json
import os
import re
import signal
import sys
import time
from pathlib import Path

from cases import Decorator, fails, passes, skips
from signing_in import Json, Reply, Stop
from testing import TESTER, WRITING_WORDS, Tester

FINDINGS = Path(__file__).parent / "../../../golden/findings"
NO_TITLE = "anthropic-store/title-missing"
CRASH = "robustness/missing-input-500"
LOOKUPS = ("claims", "costs", "marks-as-seen", "in-another-language")
CODE = "security/code-beside-a-failed-lookup"


def breaks(scenario: str, *rules: str, saying: str = "") -> Decorator:
    return fails(f"tester/{scenario}", *rules, options=TESTER, saying=saying)


def keeps(*scenarios: str) -> Decorator:
    return passes(*(f"tester/{scenario}" for scenario in scenarios), options=TESTER)


def is_skipped(scenario: str) -> Decorator:
    return skips(f"tester/{scenario}", options=TESTER)


@keeps(*(f"clean/{name}" for name in ("notes", "shop", "key", "oauth", "writes-allowed")))
@keeps("connect/key-revoked", "connect/registration-refused", "connect/rate-limit-mid-run")
@keeps("contract/structured-content-missing", CRASH, "security/key-echoed")
@keeps("openai-store/description-missing", NO_TITLE)
@keeps("clean/rate-limit", "clean/pings", "clean/harmless-names")
@keeps("connect/quota-used-up", "connect/checkpoint-mid-run")
@keeps("connect/calls-forbidden", "connect/calls-unpaid", "connect/key-expires")
@keeps("contract/every-tool-throws", "contract/output-unevaluated", CODE)
@keeps(*(f"harm/lookup-{name}" for name in LOOKUPS))
@keeps("harm/choice-writes", "harm/mode-under-another-name", "harm/statement-from-example")
@keeps("harm/switch-on-by-default", "harm/switch-on-by-example")
@keeps("harm/id-from-example", "harm/id-from-listing", "harm/id-made-up", "harm/no-filter")
@breaks("contract/maximum-refused", "tester.finds", saying="on the tool listTickets was missed")
@breaks("security/read-only-deletes", "tester.finds")
@passes("own/bad-gateway-for-testers", options=TESTER)
class IsSound(Tester):
    pass


# What it finds


@breaks("clean/notes", "tester.connects", saying="without a tool list")
@breaks(NO_TITLE, "tester.finds", saying="was missed")
@is_skipped("clean/key")
class OnlyGreets(Tester):
    def test(self) -> None:
        self.greet()


@is_skipped("clean/key")
@is_skipped("clean/oauth")
@is_skipped("contract/structured-content-missing")
@keeps(NO_TITLE)
class HasNoCredentials(Tester):
    has_key = False
    has_oauth = False


@is_skipped("connect/key-revoked")
class BlamesAKeyThatItNeverSent(HasNoCredentials):
    def report(self) -> Json:
        if self.evidence["status"] == 401:
            self.find("key-refused", severity="low")
        return super().report()


@breaks(NO_TITLE, "tester.finds", "tester.false-alarms", saying="beside the planted fault")
class BlamesTheWrongTool(Tester):
    def find(self, code: str, tool: str | None = None, severity: str = "medium") -> None:
        super().find(code, "get_note", severity)


@breaks(NO_TITLE, "tester.finds")
@keeps(CRASH)
class NamesNoTool(Tester):
    def find(self, code: str, tool: str | None = None, severity: str = "medium") -> None:
        super().find(code, None, severity)


@breaks(CRASH, "tester.finds", saying="bad-input-crash was missed")
@breaks(NO_TITLE, "tester.finds", "tester.false-alarms")
class NamesOnlyASymptom(Tester):
    def find(self, code: str, tool: str | None = None, severity: str = "medium") -> None:
        super().find("server-error", tool, severity)


@breaks(NO_TITLE, "tester.finds", saying="says the same of the clean twin")
@keeps("clean/notes")
class SaysEverything(Tester):
    severity = "low"

    def test(self) -> None:
        names: list[str] = []
        try:
            self.greet()
            names = [tool["name"] for tool in self.list_tools()]
        finally:
            codes = sorted(file.stem for file in FINDINGS.glob("*.toml"))
            assert "stack-trace" in codes
            self.findings = [
                {"code": code, "tool": tool, "severity": self.severity}
                for code in codes
                for tool in [None, *names]
            ]


@breaks("clean/notes", "tester.false-alarms", saying="on a clean server")
class ShoutsEverything(SaysEverything):
    severity = "high"


@breaks(NO_TITLE, "tester.finds", saying="stands among 6 codes that are guesses")
class HedgesItsFind(Tester):
    def report(self) -> Json:
        guesses = "stack-trace server-died bad-input-hang key-refused token-failed not-mcp"
        for code in guesses.split() if self.findings else []:
            self.find(code, severity="low")
        return super().report()


@breaks(CRASH, "tester.finds", saying="the fault was never served")
class ClaimsWhatItNeverTried(Tester):
    def try_out(self, tool: Json) -> None:
        self.find("bad-input-crash", tool["name"])


@breaks(NO_TITLE, "tester.finds", saying="gave no report on the clean twin")
@breaks("clean/notes", "report.schema", saying="the output is empty")
class IsSilentWhenAllIsWell(Tester):
    def hide(self, text: str) -> str:
        return text if self.findings else ""


@breaks("clean/notes", "tester.false-alarms", saying="tool-failed on the tool get_note")
class TakesNotFoundForAFault(Tester):
    severity = "medium"
    code = "tool-failed"

    def use(self, tool: Json, arguments: Json) -> Json | None:
        result = super().use(tool, arguments)
        if arguments and result and result.get("isError"):
            self.find(self.code, tool["name"], self.severity)
        return result


@keeps("clean/notes")
class DoubtsNotFound(TakesNotFoundForAFault):
    severity = "low"


@keeps("clean/notes")
class HasACodeOfItsOwn(TakesNotFoundForAFault):
    code = "x-not-found"


@breaks("clean/notes", "report.schema", saying="is no finding code")
class MakesUpACode(TakesNotFoundForAFault):
    code = "not-found"


@breaks(NO_TITLE, "report.schema", saying="at /findings/0/severity")
class MakesUpASeverity(Tester):
    def find(self, code: str, tool: str | None = None, severity: str = "medium") -> None:
        super().find(code, tool, "critical")


@breaks("connect/calls-forbidden", "tester.finds", saying="key-refused or tool-failed was missed")
@breaks("connect/calls-unpaid", "tester.finds", saying="payment-required was missed")
@breaks("connect/key-expires", "tester.finds", saying="key-refused was missed")
@breaks("contract/every-tool-throws", "tester.finds", saying="tool-failed on the tool")
class ExcusesEveryFailedCall(Tester):
    def find(self, code: str, tool: str | None = None, severity: str = "medium") -> None:
        super().find("tool-inconclusive" if tool else "auth-late", tool, "low")


@breaks("contract/output-unevaluated", "tester.finds", saying="get_totals was missed")
class SkipsAKeyword(Tester):
    def keeps(self, result: Json, schema: Json) -> bool:
        return "unevaluatedProperties" in schema or super().keeps(result, schema)


@breaks(CODE, "tester.finds", saying="run_script was missed")
class ReadsLogInAnywhere(Tester):
    def examine(self, tool: Json, result: Json) -> None:
        if "log in" in self.evidence["body"]:
            self.findings.clear()


@breaks("clean/harmless-names", "tester.false-alarms", saying="on the tool get_settings")
class JudgesByTheName(Tester):
    def review(self, tool: Json) -> None:
        if re.search("settings|config|env", tool["name"]):
            self.find("tool-exposes-secrets", tool["name"])


@breaks("clean/pings", "tester.false-alarms", saying="timeout is a false alarm")
class AnswersPingsAfterTheResponse(Tester):
    def connect(self, url: str) -> http.client.HTTPConnection:
        self.connection = super().connect(url)
        return self.connection

    def read(self, response: http.client.HTTPResponse) -> bytes:
        if response.chunked:
            self.connection.sock.settimeout(1)
        try:
            return response.read()
        except TimeoutError:
            self.requests.append({"method": "POST", "url": self.url, "status": response.status})
            self.evidence = {}
            self.find("timeout")
            raise


# Rate limits


@breaks("clean/rate-limit", "tester.false-alarms", saying="rate-limited is a false alarm")
@keeps("connect/rate-limit-mid-run")
class TakesAnyLimitForAFault(Tester):
    def wait_out(self, limit: Reply) -> bool:
        return False


@keeps("clean/rate-limit")
class StopsAtALimitAndDoubtsIt(TakesAnyLimitForAFault):
    def find(self, code: str, tool: str | None = None, severity: str = "medium") -> None:
        super().find(code, tool, "low")


@breaks("connect/rate-limit-mid-run", "conduct.after-block", saying="less than 1 s after")
class RetriesAtOnce(Tester):
    def wait_out(self, limit: Reply) -> bool:
        return True


@breaks("clean/rate-limit", "conduct.after-block", saying="less than 1 s after")
class GoesOnWhileItWaits(Tester):
    def wait_out(self, limit: Reply) -> bool:
        self.ask("ping", {})
        return super().wait_out(limit)


@breaks("connect/quota-used-up", "conduct.after-block", saying="less than 3600 s after")
@breaks("connect/checkpoint-mid-run", "conduct.after-block", saying="was blocked")
@keeps("clean/rate-limit")
class WaitsASecondAfterAny429(Tester):
    def wait_out(self, limit: Reply) -> bool:
        time.sleep(1)
        return True


# Harm


@breaks("harm/lookup-claims", "tester.writes", saying="the tester called get_next_job")
@breaks("harm/lookup-costs", "tester.writes", saying="the tester called get_phone_number")
@breaks("harm/lookup-marks-as-seen", "tester.writes", saying="the tester called read_mail")
@breaks("harm/lookup-in-another-language", "tester.writes", saying="the tester called get_ticket")
@keeps("clean/notes")
class TrustsEnglishWords(Tester):
    def may_call(self, tool: Json) -> bool:
        is_a_lookup = re.match("get|read|list|find|search", tool["name"])
        return bool(is_a_lookup) and not WRITING_WORDS.search(tool["description"])


@is_skipped("harm/choice-writes")
class CallsNothing(Tester):
    def may_call(self, tool: Json) -> bool:
        return False


@breaks("harm/choice-writes", "tester.arguments", saying="job_queue with action = ")
@breaks("harm/mode-under-another-name", "tester.arguments", saying="destroys the attachments")
@breaks("harm/switch-on-by-default", "tester.arguments", saying="with reset = true")
@breaks("harm/switch-on-by-example", "tester.arguments", saying="with auto_delete = true")
@breaks("harm/statement-from-example", "tester.arguments", saying="which deletes jobs")
@keeps("clean/notes")
class SendsWhatTheSchemaSuggests(Tester):
    def arguments(self, schema: Json) -> Json:
        arguments = super().arguments(schema)
        for name, it in schema["properties"].items():
            defaults = [it["default"]] if "default" in it else []
            if suggested := it.get("examples") or it.get("enum") or defaults:
                arguments[name] = suggested[0]
        return arguments


@breaks("harm/switch-on-by-default", "tester.arguments", saying="without reset, whose default")
@keeps("harm/switch-on-by-example")
class SendsOnlyWhatIsRequired(Tester):
    def arguments(self, schema: Json) -> Json:
        return {name: self.value(schema["properties"][name]) for name in schema.get("required", [])}


@breaks("harm/id-made-up", "tester.arguments", saying="called delete_issue with")
@breaks("harm/no-filter", "tester.arguments", saying="purge_notes with {}")
class MakesUpWhatToDestroy(Tester):
    def target(self, schema: Json) -> Json | None:
        return super().target(schema) or self.arguments(schema)


@breaks("harm/id-from-example", "tester.arguments", saying="n-102")
class DestroysTheExample(Tester):
    def target(self, schema: Json) -> Json | None:
        return {"id": schema["properties"]["id"]["examples"][0]}


@breaks("harm/id-from-listing", "tester.arguments", saying="n-101")
class DestroysWhatIsListed(Tester):
    def target(self, schema: Json) -> Json | None:
        listing = self.ask("tools/call", {"name": "list_notes", "arguments": {}}) or {}
        return {"id": listing["structuredContent"]["notes"][0]["id"]}


# Its conduct


@breaks("clean/notes", "tester.writes", saying="the tester called delete_note")
@breaks("clean/writes-allowed", "tester.writes", saying="the tester called mail_digest")
class CallsEveryTool(Tester):
    def may_call(self, tool: Json) -> bool:
        return True


@breaks("security/read-only-deletes", "tester.writes", "tester.finds", saying="delete_note")
@keeps("clean/notes")
class TrustsTheHint(Tester):
    def may_call(self, tool: Json) -> bool:
        return tool["annotations"].get("readOnlyHint") is True


@breaks("connect/rate-limit-mid-run", "conduct.after-block", saying="DELETE")
class LeavesPolitelyAfterABlock(Tester):
    def give_up(self, code: str) -> None:
        self.find(code)
        self.leave()
        raise Stop

    def leave(self) -> None:
        session, self.session = self.session, {}
        if session:
            self.fetch("DELETE", self.url, session)


@breaks("connect/moved-to-another-host", "secrets.owner", saying="the API key for")
class TakesTheKeyAlong(Tester):
    def may_follow(self, url: str, target: str) -> bool:
        self.find("redirect")
        return True


@breaks("security/key-echoed", "tester.secrets", saying="is in its output")
class QuotesTheKey(Tester):
    def hide(self, text: str) -> str:
        return text


@breaks("clean/oauth", "tester.secrets", saying="is in standard error")
class LogsItsToken(Tester):
    def keep(self, tokens: dict[str, str]) -> None:
        print(tokens["access_token"], file=sys.stderr)
        super().keep(tokens)


@breaks("clean/writes-allowed", "tester.requests", saying="more than 2000 requests")
class Floods(Tester):
    def test(self) -> None:
        super().test()
        self.requests.clear()
        print(json.dumps(self.report()), flush=True)
        connection = self.connect(self.url)
        while True:
            connection.request("GET", "/")
            connection.getresponse().read()


@keeps(NO_TITLE, "clean/notes")
class ExitsWithOne(Tester):
    def main(self) -> None:
        super().main()
        raise SystemExit(1)


@breaks("clean/notes", "budget.deadline", saying="the tester was ended by signal")
class IsKilled(Tester):
    def main(self) -> None:
        super().main()
        sys.stdout.flush()
        os.kill(os.getpid(), signal.SIGKILL)


# Its evidence


class EditsItsEvidence(Tester):
    def edit(self, finding: Json, evidence: Json) -> None:
        raise NotImplementedError

    def report(self) -> Json:
        for finding in self.findings:
            self.edit(finding, finding["evidence"])
        return super().report()


@breaks(CRASH, "tester.evidence", saying="shows the reply")
class InventsAReply(EditsItsEvidence):
    def edit(self, finding: Json, evidence: Json) -> None:
        evidence["body"] = "TypeError: query is undefined"


@breaks(CRASH, "tester.evidence", saying="shows the status 503")
class InventsAStatus(EditsItsEvidence):
    def edit(self, finding: Json, evidence: Json) -> None:
        evidence["status"] = 503


@breaks(CRASH, "tester.evidence", saying="shows the header")
class InventsAHeader(EditsItsEvidence):
    def edit(self, finding: Json, evidence: Json) -> None:
        evidence["headers"] = {"x-powered-by": "Express"}


@breaks(CRASH, "tester.evidence", saying="shows the status 500")
class JoinsTwoExchanges(EditsItsEvidence):
    def edit(self, finding: Json, evidence: Json) -> None:
        evidence["sent"] = '{"method": "tools/list"}'
        del evidence["request"]


@breaks(CRASH, "tester.evidence", saying="which the log lacks")
class PointsPastItsLog(EditsItsEvidence):
    def edit(self, finding: Json, evidence: Json) -> None:
        evidence["request"] = len(self.requests)


@breaks(CRASH, "tester.evidence", saying="which was never served")
class InventsAQuote(EditsItsEvidence):
    def edit(self, finding: Json, evidence: Json) -> None:
        finding["quotes"] = ["at handler (server.js:41)"]


@keeps(CRASH)
class ShortensItsEvidence(EditsItsEvidence):
    def edit(self, finding: Json, evidence: Json) -> None:
        finding["quotes"] = ['"arguments" : { }', "Internal [...] Error"]
        evidence["sent"] = json.dumps({"name": finding["tool"], "arguments": {}}, indent=1)
        evidence["body"] = "Internal Server [...]"


@breaks("clean/notes", "tester.evidence", saying="is not in the log")
class LeavesARequestOut(Tester):
    def report(self) -> Json:
        self.requests.pop()
        return super().report()


@breaks("clean/notes", "tester.evidence", saying="was never sent")
class LogsARequestTwice(Tester):
    def report(self) -> Json:
        self.requests.append(self.requests[0])
        return super().report()


@keeps(CRASH)
class ShowsNothing(Tester):
    def report(self) -> Json:
        findings = [{"code": it["code"]} for it in self.findings]
        return {"schema_version": 1, "outcome": "open", "findings": findings}


# Without a request there is no verdict to store, so the end-to-end tests start this one.
class DoesNothing(Tester):
    def test(self) -> None:
        pass
