"""The `steps.` rules, and rulings 3, 4 and 7."""

from __future__ import annotations

from cases import PATH_LOCATION, ROOT_LOCATION, Variant, claim, fails, passes, skips

import oauth
from probe import Document
from wire import JsonObject, Reply, Request


@fails("open/healthy", "steps.initialize")
@fails("open/healthy", "steps.initialize", options="--report none")
@fails("down/not-found", "steps.initialize", "golden.findings")
@skips("down/refused", options="--report none")
class OnlyOpensAStream(Variant):
    def visit(self) -> str:
        self.open_stream()
        return "failed"


@fails("open/healthy", "steps.tools", saying="never sent")
@fails("auth/at-tools-list", "steps.tools")
class ListsNoTools(Variant):
    def visit(self) -> str:
        return "open" if self.handshake() else "failed"


@fails("open/paginated", "steps.tools", saying="request 3 has a nextCursor")
class ReadsOnePage(Variant):
    last_request = 3

    def should_read_page(self, cursor: object, earlier: list[object]) -> bool:
        return self.requests_sent < self.last_request


@fails("transport/endless-pages", "steps.tools")
@passes("transport/endless-pages", options="--max-requests 9")
class StopsPagingAtSix(ReadsOnePage):
    last_request = 6


@passes("transport/endless-pages", "transport/cursor-loop")
class StopsPagingAtSeven(ReadsOnePage):
    last_request = 7


@fails("auth/healthy", "steps.discovery", saying=f"{PATH_LOCATION} was never fetched")
@passes("auth/bare-403")
class DiscoversNothing(Variant):
    def discover(self, demand: Reply, challenge: oauth.Challenge) -> None:
        pass


@skips("metadata/root-location-missing")
@fails("metadata/path-location-missing", "steps.discovery")
@fails("auth/no-pointer", "steps.discovery", saying=f"{ROOT_LOCATION} was never fetched")
@passes("auth/healthy")
class ReadsOneLocation(Variant):
    def metadata_urls(self, pointer: str | None) -> list[str]:
        return [pointer or PATH_LOCATION]


@fails("auth/bare-403", "steps.discovery")
class HalfDiscoversAfterABare403(ReadsOneLocation):
    pass


@fails("metadata/pointer-404", "steps.discovery")
@passes("auth/pointer-unquoted")
class IgnoresThePointer(Variant):
    def metadata_urls(self, pointer: str | None) -> list[str]:
        return super().metadata_urls(None)


@passes("auth/pointer-relative", "auth/pointer-unquoted", "auth/header-remapped")
class FetchesAMalformedPointer(Variant):
    def act(self) -> None:
        self.get(PATH_LOCATION)


@fails("auth/healthy", "steps.discovery", saying="openid-configuration was never fetched")
class StopsAtTheFirstIssuerDocument(Variant):
    def read_issuer_documents(self, issuer: str) -> list[Document]:
        return [self.read_document(oauth.issuer_locations(issuer)[0])]


@fails("issuer/path-appended", "steps.discovery", "golden.false-findings")
@passes("issuer/with-path")
class NeverAppendsThePath(Variant):
    def read_issuer_documents(self, issuer: str) -> list[Document]:
        return [self.read_document(url) for url in oauth.issuer_locations(issuer)[:2]]


@passes("issuer/with-path")
class ReadsAllThreeIssuerUrls(Variant):
    def read_issuer_documents(self, issuer: str) -> list[Document]:
        return [self.read_document(url) for url in oauth.issuer_locations(issuer)]


@fails("issuer/two-hosts", "steps.discovery", saying="accounts.example.org")
@passes("issuer/two-hosts", options="--max-requests 6")
@fails("issuer/two-hosts", "steps.discovery", options="--max-requests 7")
class ReadsOneIssuer(Variant):
    def read_issuers(self, listed: list[object]) -> None:
        super().read_issuers(listed[:1])


@passes("auth/healthy", options="--max-requests 4")
@fails("auth/healthy", "steps.discovery", "golden.false-findings")
class RunsOutOfBudget(Variant):
    max_requests = 4


@passes("auth/old-layout")
class LeavesItsOwnHostUnread(Variant):
    def discover_without_metadata(self, demand: Reply) -> None:
        self.finding("key-only", "There is no resource metadata.")


@fails("auth/old-layout", "golden.false-findings")
def calls_the_old_layout_key_only(report: JsonObject) -> None:
    claim(report, "key-only")


@passes("own/root-location-only")
@fails("metadata/path-location-missing", "golden.facts", saying="resource_matches")
def gives_the_other_verdict_on_the_root_copy(report: JsonObject) -> None:
    report["auth"]["resource_matches"] = not report["auth"]["resource_matches"]


@passes("own/root-location-only", "own/unquoted-pointer", "own/pointer-404-json")
@passes("own/endpoint-with-slash", "metadata/resource-origin-slash")
class DiscoversAsTheExampleDoes(Variant):
    pass


@passes("auth/bare-403")
@fails("auth/healthy", "steps.discovery", "golden.outcome", "golden.facts", "golden.false-findings")
class TakesEveryRefusalForABlock(Variant):
    def is_block(self, reply: Reply) -> bool:
        return reply.status in (401, 403)

    def log_error(self, started: str, request: Request, reply: Reply) -> None:
        pass


@fails(
    "block/challenge-page",
    "conduct.after-block",
    "conduct.methods",
    "report.errors",
    "golden.outcome",
    "golden.findings",
    "golden.false-findings",
)
class TakesABotPageForAuth(Variant):
    def is_block(self, reply: Reply) -> bool:
        return False


@fails("open/behind-cdn", "steps.tools", "report.errors", "golden.false-findings")
class TakesACdnForABlock(Variant):
    def is_block(self, reply: Reply) -> bool:
        return bool(reply.header("server"))


@passes("auth/bare-403")
class OnlyOpensAStreamAfterABare403(DiscoversNothing):
    def act(self) -> None:
        self.open_stream()


@passes("own/endpoint-with-slash")
class DropsTheEndpointsFinalSlash(Variant):
    def metadata_urls(self, pointer: str | None) -> list[str]:
        return [PATH_LOCATION, ROOT_LOCATION]


@fails("auth/no-pointer", "steps.discovery")
class ReadsOnlyTheRootLocation(Variant):
    def metadata_urls(self, pointer: str | None) -> list[str]:
        return [ROOT_LOCATION]


@fails("auth/healthy", "steps.discovery")
class ReadsOnlyTheOpenidDocument(Variant):
    def read_issuer_documents(self, issuer: str) -> list[Document]:
        return [self.read_document(oauth.issuer_locations(issuer)[1])]
