"""`report.schema`, `report.client`, `report.fix`, `report.quotes` and `report.calls`."""

from __future__ import annotations

import json

from cases import ENDPOINT, ISSUER, ROOT_LOCATION, Variant, claim, fails, finding_in, passes

from wire import JsonObject


@fails("open/healthy", "report.schema", saying="empty")
@passes("open/healthy", options="--report none")
class PrintsNothing(Variant):
    def render(self, report: JsonObject) -> str:
        return ""


@fails("open/healthy", "report.schema", saying="not one JSON value")
class PrintsMoreAfterTheReport(Variant):
    def render(self, report: JsonObject) -> str:
        return f"{json.dumps(report)}\nDone."


@passes("open/healthy")
class PrintsAByteOrderMark(Variant):
    def render(self, report: JsonObject) -> str:
        return f"\ufeff{json.dumps(report, indent=1)}".replace("\n", "\r\n")


@fails("open/healthy", "report.schema", saying="at /schema_version")
def writes_version_two(report: JsonObject) -> None:
    report["schema_version"] = 2


@fails("open/healthy", "report.schema")
def invents_an_outcome(report: JsonObject) -> None:
    report["outcome"] = "fine"


@fails("open/healthy", "report.schema", saying="100000 values")
def writes_too_many_values(report: JsonObject) -> None:
    report["x-padding"] = [0] * 100_000


@fails("open/healthy", "report.client")
def names_no_client(report: JsonObject) -> None:
    report["client"] = " "


@fails("open/healthy", "report.fix")
def gives_no_fix(report: JsonObject) -> None:
    report["fix"] = None


@fails("open/healthy", "report.fix")
def says_nothing_worked(report: JsonObject) -> None:
    report["worked"] = ""


@fails("auth/no-pointer", "report.fix")
@passes("auth/key-only")
def fixes_a_missing_challenge(report: JsonObject) -> None:
    report["fix"] = {"finding": "challenge-missing", "text": "Send a challenge."}


@fails("auth/no-pointer", "report.fix")
@passes("auth/healthy")
def fixes_no_finding(report: JsonObject) -> None:
    claim(report, "x-remark")
    report["fix"] = {"finding": None, "text": "Carry on."}


@fails("open/healthy", "report.quotes", saying="never served")
def invents_a_quote(report: JsonObject) -> None:
    claim(report, "x-remark", "We never answer on Sundays.")


@fails("open/healthy", "report.quotes")
def quotes_only_a_cut(report: JsonObject) -> None:
    claim(report, "x-remark", "[...]")


@fails("own/denial-in-words", "report.quotes")
def tidies_the_case_of_a_quote(report: JsonObject) -> None:
    claim(report, "x-remark", "Error Code: 1010")


@passes("auth/healthy")
def quotes_a_header_line_and_urls(report: JsonObject) -> None:
    line = f"WWW-Authenticate: {report['auth']['headers'][0]['value']}"
    claim(report, "x-remark", line, "401 Unauthorized", ENDPOINT, ROOT_LOCATION)


@fails("tools/hint-contradicted", "report.quotes", "golden.findings")
def tidies_a_description(report: JsonObject) -> None:
    quotes = finding_in(report, "tool-contradiction")["quotes"]
    quotes[0] = quotes[0].replace("every", "each")


@fails("tools/hint-contradicted", "report.quotes")
def adds_a_quote_with_an_unmarked_cut(report: JsonObject) -> None:
    quotes = finding_in(report, "tool-contradiction")["quotes"]
    quotes.append(quotes[0][:20] + quotes[0][40:])


@passes("tools/hint-contradicted")
def adds_a_quote_with_a_marked_cut(report: JsonObject) -> None:
    quotes = finding_in(report, "tool-contradiction")["quotes"]
    quotes.append(f"{quotes[0][:20]} [...] {quotes[0][40:]}")


@fails("auth/healthy", "report.quotes", "golden.facts")
def tidies_the_challenge(report: JsonObject) -> None:
    header = report["auth"]["headers"][0]
    header["value"] = header["value"].replace('"', "")


@passes("auth/two-header-lines")
def joins_header_lines(report: JsonObject) -> None:
    joined = ", ".join(header["value"] for header in report["auth"]["headers"])
    report["auth"]["headers"] = [{"name": "WWW-AUTHENTICATE", "value": joined}]


@fails("auth/no-pointer", "report.quotes")
def invents_a_pointer(report: JsonObject) -> None:
    report["auth"]["resource_metadata_url"] = report["auth"]["resource_metadata"]["url"]


@fails("auth/no-pointer", "report.quotes")
def takes_the_realm_for_a_pointer(report: JsonObject) -> None:
    report["auth"]["resource_metadata_url"] = report["auth"]["headers"][0]["value"].split('"')[1]


@fails("metadata/resource-trailing-slash", "report.quotes", "golden.facts")
@fails("metadata/resource-array", "report.quotes", "golden.facts")
def tidies_the_resource(report: JsonObject) -> None:
    report["auth"]["resource_metadata"]["resource"] = ENDPOINT


@fails("issuer/no-documents", "report.quotes", saying="never served there")
def invents_an_issuer_document(report: JsonObject) -> None:
    report["auth"]["authorization_servers"] = [{"issuer": ISSUER}]


@fails("auth/healthy", "golden.facts")
def says_not_where_it_read(report: JsonObject) -> None:
    del report["auth"]["resource_metadata"]["url"]


@fails("open/healthy", "report.quotes", "golden.facts")
@fails("auth/healthy", "report.quotes")
def invents_a_server_name(report: JsonObject) -> None:
    report["initialize"]["server_name"] = "acme"


@fails("auth/healthy", "report.quotes", "golden.facts")
def takes_a_documents_status_for_the_handshakes(report: JsonObject) -> None:
    report["initialize"]["status"] = 200


@fails("open/healthy", "report.calls", saying="not among the calls")
def hides_a_call(report: JsonObject) -> None:
    report["calls"].pop()


@fails("open/healthy", "report.calls", saying="never sent")
def invents_a_call(report: JsonObject) -> None:
    report["calls"].append(report["calls"][0])


@fails("open/healthy", "report.calls", saying="arguments")
def drops_the_arguments(report: JsonObject) -> None:
    report["calls"][0]["arguments"] = {}


@fails("open/healthy", "report.calls", saying="response")
def swaps_the_responses(report: JsonObject) -> None:
    first, second = report["calls"]
    first["response"], second["response"] = second["response"], first["response"]


@fails("open/healthy", "report.calls")
def drops_a_response(report: JsonObject) -> None:
    report["calls"][0]["response"] = None


@fails("open/healthy", "report.calls")
def drops_the_content_of_a_response(report: JsonObject) -> None:
    report["calls"][0]["response"]["content"] = []


@fails("tools/call-hangs", "report.calls")
@fails("tools/call-payment", "report.calls")
def invents_a_response(report: JsonObject) -> None:
    report["calls"][0]["response"] = "All is well."


@passes("tools/call-payment")
class GivesTheBodyAsTheResponse(Variant):
    def record_call(self, tool: JsonObject, arguments: JsonObject, reply: object) -> None:
        call = {"tool": tool["name"], "arguments": arguments, "response": reply.text}
        self.report["calls"].append(call)


@fails("tools/long-result", "report.calls")
def cuts_a_response_unmarked(report: JsonObject) -> None:
    report["calls"][0]["response"] = report["calls"][0]["response"][:200]


def keep(report: JsonObject, characters: int) -> None:
    text = report["calls"][0]["response"]["content"][0]["text"]
    report["calls"][0]["response"] = f"{text[:characters]}[...]"


@passes("own/one-long-word")
def keeps_forty_characters(report: JsonObject) -> None:
    keep(report, 40)


@fails("own/one-long-word", "report.calls")
def keeps_thirty_nine_characters(report: JsonObject) -> None:
    keep(report, 39)


@passes("open/unicode", "tools/call-rpc-error")
def gives_responses_as_json_text(report: JsonObject) -> None:
    for call in report["calls"]:
        call["response"] = json.dumps(call["response"], indent=2)


@passes("open/unicode")
def gives_responses_as_cut_json_text(report: JsonObject) -> None:
    for call, options in zip(report["calls"], [{"sort_keys": True}, {"ensure_ascii": False}]):
        call["response"] = f"{json.dumps(call['response'], **options)[:-9]}[...]"


@fails("open/healthy", "report.calls")
def drops_the_spaces_of_a_cut_response(report: JsonObject) -> None:
    call = report["calls"][0]
    call["response"] = f"{json.dumps(call['response']).replace(' ', '')[:-9]}[...]"


@passes("open/healthy")
class CallsOneToolTwice(Variant):
    def choose_tools(self, listed: list[JsonObject]) -> list[JsonObject]:
        return super().choose_tools(listed)[:1] * 2


@fails("auth/healthy", "report.quotes")
def invents_a_header_line(report: JsonObject) -> None:
    claim(report, "x-remark", "WWW-Authenticate: Negotiate")


@fails("open/healthy", "report.quotes")
def quotes_nothing(report: JsonObject) -> None:
    claim(report, "x-remark", "")


@fails("open/healthy", "report.quotes", "report.calls")
def hides_a_call_behind_many_failures(report: JsonObject) -> None:
    claim(report, "x-remark", *(f"Invented, number {number}." for number in range(30)))
    report["calls"].pop()


@passes("issuer/no-documents")
def says_only_where_it_looked(report: JsonObject) -> None:
    report["auth"]["authorization_servers"] = [{"url": report["requests"][-1]["url"]}]


@passes("own/one-long-word")
def cuts_a_string_inside_a_response(report: JsonObject) -> None:
    block = report["calls"][0]["response"]["content"][0]
    block["text"] = f"{block['text'][:40]}[...]"


@passes("open/healthy")
class ListsItsTwoCallsBackwards(CallsOneToolTwice):
    def arguments_for(self, tool: JsonObject) -> JsonObject | None:
        return {"name": f"number {self.last_id}"}

    def edit(self, report: JsonObject) -> None:
        report["calls"].reverse()
