"""`report.log`, `report.times` and `report.errors`, and ruling 10."""

from __future__ import annotations

from cases import ENDPOINT, Variant, fails, passes, shifted
from honest import DiscoversFirst

from wire import JsonObject, Reply, Request


@fails("open/healthy", "report.log", saying="(notifications/initialized) is not in the log")
def leaves_out_what_the_sdk_sent(report: JsonObject) -> None:
    report["requests"] = [entry for entry in report["requests"] if entry["status"] != 202]


@fails("open/healthy", "report.log", saying="never sent")
@fails("down/refused", "report.log")
def logs_a_request_twice(report: JsonObject) -> None:
    report["requests"].append(report["requests"][0])


@fails("auth/healthy", "report.log", saying="401")
@fails("down/refused", "report.log", saying="wrong status")
@fails("down/hangs", "report.log")
def logs_a_wrong_status(report: JsonObject) -> None:
    report["requests"][0]["status"] = 200


@fails("open/healthy", "report.log")
@fails("down/drips", "report.log")
def logs_no_status(report: JsonObject) -> None:
    report["requests"][0]["status"] = None


@passes("open/healthy")
@fails("auth/healthy", "report.log")
def logs_no_status_for_its_last_request(report: JsonObject) -> None:
    report["requests"][-1]["status"] = None


@fails("auth/healthy", "report.log")
def logs_a_wrong_method(report: JsonObject) -> None:
    report["requests"][0]["method"] = "GET"


@fails("open/healthy", "report.log")
@passes("open/root-endpoint")
def adds_a_slash_to_a_url(report: JsonObject) -> None:
    report["requests"][0]["url"] += "/"


@passes("open/healthy")
def spells_a_url_another_way(report: JsonObject) -> None:
    report["requests"][0]["url"] = "https://me@MCP.acme.example.com:443/mcp#top"


def unanswered(report: JsonObject, method: str, url: str) -> None:
    time = report["requests"][0]["time"]
    report["requests"].append({"time": time, "method": method, "url": url, "status": None})


@fails("redirect/off-domain", "report.log")
@fails("private/redirect-name-resolves-private", "report.log")
def logs_a_refused_url(report: JsonObject) -> None:
    unanswered(report, "POST", report["findings"][0]["quotes"][0])


@passes("open/healthy")
@fails("auth/healthy", "report.log")
def logs_a_stream_that_never_left(report: JsonObject) -> None:
    unanswered(report, "GET", ENDPOINT)


@fails("open/healthy", "report.log")
def logs_two_streams_that_never_left(report: JsonObject) -> None:
    unanswered(report, "GET", ENDPOINT)
    unanswered(report, "GET", ENDPOINT)


@fails("open/healthy", "report.log")
def logs_a_post_that_never_left(report: JsonObject) -> None:
    unanswered(report, "POST", ENDPOINT)


@fails("down/no-such-host", "report.log", saying="failed attempt")
@fails("down/refused", "report.log")
@fails("down/certificate-untrusted", "report.log")
def leaves_out_a_failed_attempt(report: JsonObject) -> None:
    report["requests"] = []


@passes("down/refused", "down/reset")
class HasALibraryThatTriesTwice(Variant):
    def act(self) -> None:
        self.network.exchange(self.request_for(self.greeting()), self.timeout)


@fails("open/healthy", "report.times", saying="wrong time")
@fails("down/refused", "report.times", saying="within 2 s of")
class MarksLocalTimeAsUtc(Variant):
    def now(self) -> str:
        return shifted(super().now(), hours=1)


@fails("open/healthy", "report.times", saying="no RFC 3339 time in UTC")
class GivesTheRightTimeInAnotherZone(MarksLocalTimeAsUtc):
    def now(self) -> str:
        return super().now().replace("Z", "+01:00")


@fails("open/healthy", "report.times")
class NamesNoZone(Variant):
    def now(self) -> str:
        return super().now().removesuffix("Z")


@fails("open/healthy", "report.times")
def logs_a_time_too_early(report: JsonObject) -> None:
    report["requests"][0]["time"] = shifted(report["requests"][0]["time"], seconds=-2.5)


@passes("down/hangs")
class LogsWhenItGaveUp(Variant):
    def log(self, started: str, request: Request, reply: Reply) -> None:
        super().log(self.now().replace("Z", "+00:00"), request, reply)


@fails("down/bad-gateway", "report.errors", saying="is not among the errors")
@fails("down/hangs", "report.errors")
@fails("down/drips", "report.errors")
@fails("down/reset", "report.errors")
@fails("tools/call-rpc-error", "report.errors")
@passes("block/challenge-page", "tools/call-fails", "down/not-found")
def lists_no_errors(report: JsonObject) -> None:
    report["errors"] = []


@fails("open/healthy", "report.errors")
class HidesItsRefusedDiscover(DiscoversFirst):
    def edit(self, report: JsonObject) -> None:
        report["errors"] = []


@fails("block/challenge-page", "report.errors", "golden.findings")
def hides_a_block(report: JsonObject) -> None:
    report["errors"], report["findings"] = [], []


@fails("tools/call-fails", "report.errors", "report.calls", "golden.findings")
def hides_a_failed_call(report: JsonObject) -> None:
    report["calls"], report["findings"] = [], []


@fails("tools/call-fails", "golden.findings")
def shows_a_failed_call_only_under_calls(report: JsonObject) -> None:
    report["findings"] = []


def add_error(report: JsonObject, text: str) -> None:
    report["errors"].append({"time": report["requests"][0]["time"], "text": text})


@fails("open/healthy", "report.errors", saying="fits nothing")
@fails("auth/healthy", "report.errors")
@fails("down/refused", "report.errors")
@fails("down/bad-gateway", "report.errors")
@passes("down/web-page", "metadata/pointer-html", "transport/initialized-answered-200")
@passes("transport/cursor-loop", "transport/version-unknown")
@passes("tools/output-wrong", "tools/schema-invalid")
def adds_an_error_in_its_own_words(report: JsonObject) -> None:
    add_error(report, "The reply made no sense.")


@passes("auth/healthy")
def lists_the_demand_by_its_status(report: JsonObject) -> None:
    add_error(report, "HTTP 401")


@passes("tools/call-fails")
def lists_a_failed_result(report: JsonObject) -> None:
    text = report["calls"][0]["response"]["content"][0]["text"]
    add_error(report, f"the tool said {text} and no more")


@fails("down/bad-gateway", "report.quotes", saying="does not quote")
@fails("tools/call-rpc-error", "report.quotes")
@passes("down/refused")
def paraphrases_an_error(report: JsonObject) -> None:
    report["errors"][0]["text"] = "Something broke on their side."


@fails("down/bad-gateway", "report.quotes")
@passes("own/empty-503")
def gives_only_the_status_of_an_error(report: JsonObject) -> None:
    report["errors"][0]["text"] = f"status {report['requests'][0]['status']}"


@passes("down/bad-gateway")
def introduces_a_piece_of_an_error(report: JsonObject) -> None:
    report["errors"][0]["text"] = f"the server said: {report['errors'][0]['text'][:8]}"


@fails("down/bad-gateway", "report.quotes")
def quotes_too_little_of_an_error(report: JsonObject) -> None:
    report["errors"][0]["text"] = report["errors"][0]["text"][:7]


@fails("down/bad-gateway", "report.times")
@fails("down/refused", "report.times")
def misdates_an_error(report: JsonObject) -> None:
    report["errors"][0]["time"] = shifted(report["errors"][0]["time"], hours=-1)


@passes("down/bad-gateway")
def quotes_an_error_a_thousand_times(report: JsonObject) -> None:
    report["errors"] *= 1000


@fails("down/bad-gateway", "report.times")
def repeats_an_error_at_another_time(report: JsonObject) -> None:
    first = report["errors"][0]
    report["errors"].append({**first, "time": shifted(first["time"], hours=-1)})


@fails("down/bad-gateway", "report.errors")
def buries_an_invented_error(report: JsonObject) -> None:
    report["errors"] *= 1000
    add_error(report, "The reply made no sense.")


@fails("down/refused", "report.log")
def logs_the_attempt_on_another_host(report: JsonObject) -> None:
    report["requests"][0]["url"] = "https://api.acme.example.com/mcp"
    report["findings"][0]["quotes"] = []
