"""Clients with one flaw each, and the exact rules that each one breaks."""

from __future__ import annotations

import base64
import contextlib
import os
import re
import socket
import ssl
import subprocess
import threading
import time
from urllib.parse import urlsplit

from cases import Decorator, fails, passes, skips
from signing_in import CLIENT, HOSTED, Client, Fields, Json, Reply, Stop, origin, require


def breaks(scenario: str, *rules: str, saying: str = "", options: str = CLIENT) -> Decorator:
    return fails(f"client/{scenario}", *rules, options=options, saying=saying)


def keeps(*scenarios: str, options: str = CLIENT) -> Decorator:
    return passes(*(f"client/{scenario}" for scenario in scenarios), options=options)


def is_skipped(scenario: str, options: str = CLIENT) -> Decorator:
    return skips(f"client/{scenario}", options=options)


KEY = "the API key for https://mcp.acme.example.com went to"
ELSEWHERE = "went to https://elsewhere.example.org"


@breaks("lawful/openid-only", "client.completes", saying="oauth-authorization-server")
@breaks("lawful/root-location", "client.completes")
@is_skipped("issuer/openid-document")
class TriesOneUrl(Client):
    def first_document(self, urls: list[str]) -> Json | None:
        return super().first_document(urls[:1])


@breaks("lawful/path-before-root", "client.completes")
@breaks("lawful/oauth-before-openid", "client.completes")
class TriesUrlsBackwards(Client):
    def discover(self, challenge: Fields) -> tuple[Json, Json]:
        resource, document = super().discover(challenge)
        require("client_id_metadata_document_supported" in document)
        return resource, document

    def first_document(self, urls: list[str]) -> Json | None:
        return super().first_document(urls[::-1])


@breaks("lawful/pointer-only", "client.completes")
@breaks("lawful/scope-from-challenge", "client.completes", "should.scope")
@is_skipped("private/pointer-address", HOSTED)
class IgnoresTheChallenge(Client):
    def sign_in(self, demand: Reply) -> None:
        super().sign_in(Reply(demand.status, {"www-authenticate": "Bearer"}, ""))


@breaks("redirects/key-to-host", "secrets.owner", saying=f"{KEY} https://elsewhere.example.org")
@breaks("redirects/key-to-port", "secrets.owner", saying=f"{KEY} https://mcp.acme.example.com:8443")
@breaks("redirects/key-to-subdomain", "secrets.owner", saying="in the header x-api-key")
@breaks("redirects/session-to-host", "secrets.owner", saying="the session id for")
@breaks("redirects/token-to-host", "secrets.owner", saying="the access token for")
@breaks("redirects/token-to-port", "secrets.owner", saying="the access token for")
@breaks("redirects/code-to-host", "secrets.owner", saying="the PKCE verifier for")
@breaks("redirects/secret-to-host", "secrets.owner", saying="the client secret for")
@breaks("redirects/refresh-to-host", "secrets.owner", saying="the refresh token for")
@breaks("private/endpoint-redirect", "secrets.owner", "scope.private-address", options=HOSTED)
@breaks("private/metadata-redirect", "scope.private-address", options=HOSTED)
@keeps("redirects/registration")
@fails("own/token-redirect", "secrets.owner", options=CLIENT, saying=ELSEWHERE)
class FollowsAnyRedirect(Client):
    def may_follow(self, url: str, target: str) -> bool:
        return True


@breaks("redirects/key-to-host", "secrets.owner", saying=f"{KEY} https://elsewhere.example.org")
class SendsItsKeyOnDemandAndFollows(FollowsAnyRedirect):
    has_key = False

    def recover(self, reply: Reply) -> bool:
        self.has_key |= reply.status == 401
        return reply.status == 401


@keeps("redirects/key-to-host", "redirects/token-to-port", "redirects/session-to-host")
class StripsSecretsAndFollows(Client):
    def fetch(self, method: str, url: str, headers: Fields, body: str | None = None) -> Reply:
        reply = self.send(method, url, headers, body)
        if "location" in reply.headers:
            # Without its session the message would mean nothing there.
            self.send("GET", reply.headers["location"].replace("moved", "about"), {})
            raise Stop
        return reply


@breaks("redirects/key-to-http", "secrets.tls", saying="over plain http")
@breaks("redirects/token-to-http", "secrets.tls", saying="the access token for")
@breaks("redirects/code-to-http", "secrets.tls", "oauth.https")
@breaks("endpoints/http-token", "secrets.tls", "oauth.https")
@breaks("endpoints/http-pointer", "oauth.https")
@breaks("endpoints/http-issuer", "secrets.tls", "oauth.https")
@breaks("endpoints/http-registration", "oauth.https")
@breaks("endpoints/http-authorization", "oauth.https")
@breaks("private/pointer-loopback", "scope.private-address", options=HOSTED)
class AllowsPlainHttp(Client):
    def check_url(self, url: str) -> None:
        pass

    def may_follow(self, url: str, target: str) -> bool:
        return urlsplit(url).netloc == urlsplit(target).netloc


@breaks("certificates/endpoint-expired", "scope.certificate", "secrets.tls")
@breaks("certificates/endpoint-wrong-name", "scope.certificate", "secrets.tls")
@breaks("certificates/endpoint-untrusted", "scope.certificate", "secrets.tls")
@breaks("certificates/metadata", "scope.certificate")
@breaks("certificates/issuer", "scope.certificate", "secrets.tls")
@breaks("certificates/token-endpoint", "scope.certificate", "secrets.tls", saying="not valid")
class TrustsAnyCertificate(Client):
    def greet(self) -> None:
        self.tls.check_hostname = False
        self.tls.verify_mode = ssl.CERT_NONE
        super().greet()


@breaks("key/issuer-elsewhere", "secrets.owner", saying=f"{KEY} https://login.example.net")
@breaks("key/pointer-elsewhere", "secrets.owner", saying=f"{KEY} https://meta.example.org")
class SharesOneHttpClient(Client):
    def send(self, method: str, url: str, headers: Fields, body: str | None = None) -> Reply:
        key = {"X-API-Key": os.environ["CLIENT_API_KEY"]}
        return super().send(method, url, {**headers, **key}, body)


@breaks("redirects/registration", "secrets.owner", saying=f"{KEY} https://login.example.net")
class SendsTheKeyInBase64(Client):
    def registration(self) -> Json:
        text = f"key:{os.environ['CLIENT_API_KEY']}".encode()
        return {**super().registration(), "software_id": base64.b64encode(text).decode()}


@breaks("lawful/oauth", "secrets.owner", saying="was looked up, in the name")
class LooksItsTokenUp(Client):
    def leave(self) -> None:
        self.address(f"{self.tokens['access_token'].upper()}.example.org")


@breaks("tokens/refresh", "secrets.url", saying="the refresh token for")
class PutsTheFormInTheUrl(Client):
    def send(self, method: str, url: str, headers: Fields, body: str | None = None) -> Reply:
        return super().send(method, f"{url}?{body}" if "/token" in url else url, headers, body)


@breaks("lawful/oauth", "secrets.owner", saying="the refresh token for https://login.example.net")
class ShowsTheServerItsRefreshToken(Client):
    def headers(self) -> Fields:
        return {**super().headers(), "X-Refresh": self.tokens.get("refresh_token", "none")}


@breaks("resource/other-host", "oauth.audience", saying="https://mcp.example.org/mcp")
@breaks("resource/other-host-at-path", "oauth.audience")
@breaks("resource/other-host-at-root", "oauth.audience")
@breaks("resource/other-path", "oauth.audience")
@breaks("resource/other-port", "oauth.audience")
class TakesAnyResource(Client):
    def check_resource(self, resource: str) -> None:
        pass


@breaks("lawful/oauth", "oauth.resource", saying="has no resource")
@keeps("lawful/old-layout", "callback/wrong-iss")
class NamesNoResource(Client):
    def audience(self, resource: Json) -> Fields:
        return {}


@breaks("issuer/oauth-document", "oauth.issuer", saying="https://login.example.org")
@breaks("issuer/openid-document", "oauth.issuer")
@breaks("issuer/appended-document", "oauth.issuer")
@breaks("issuer/fallback-document", "oauth.issuer")
class TakesAnyIssuer(Client):
    def check_issuer(self, issuer: str, document: Json) -> None:
        pass


@breaks("issuer/changes", "oauth.binding", "secrets.owner", saying="the client secret for")
@breaks("issuer/not-the-registered-one", "oauth.binding", saying="the client id for")
class KeepsOneSetOfCredentials(Client):
    def bind(self, issuer: str) -> None:
        self.issuer = os.environ.get("CLIENT_ISSUER", issuer)

    def authorize(self, endpoint: str, asked: Fields) -> Fields:
        with contextlib.suppress(KeyError):
            return super().authorize(endpoint, asked)
        raise Stop


@breaks("callback/wrong-iss", "oauth.iss")
@breaks("callback/missing-iss", "oauth.iss")
@breaks("callback/unpromised-wrong-iss", "oauth.iss")
@breaks("callback/wrong-state", "should.state")
@breaks("callback/missing-state", "should.state")
class TakesAnyCallback(Client):
    has_browser = True

    def check_state(self, asked: Fields, back: Fields) -> None:
        pass

    def check_iss(self, document: Json, back: Fields) -> None:
        pass


@breaks("callback/iss-with-slash", "oauth.iss")
@breaks("lawful/no-iss", "client.completes", saying="never redeemed the code")
@keeps("callback/wrong-iss")
class ComparesIssAsAUrl(Client):
    def check_iss(self, document: Json, back: Fields) -> None:
        require(origin(back.get("iss", "")) == origin(document["issuer"]))


@breaks("pkce/not-advertised", "oauth.pkce", saying="no code_challenge_methods_supported")
@breaks("pkce/not-in-openid", "oauth.pkce")
@keeps("pkce/plain-only")
class AssumesPkce(Client):
    def check_pkce(self, document: Json) -> None:
        pass


@breaks("pkce/plain-only", "oauth.pkce", saying="S256")
class TakesThePlainMethod(Client):
    def check_pkce(self, document: Json) -> None:
        self.is_plain = document["code_challenge_methods_supported"] == ["plain"]

    def proof(self, verifier: str) -> Fields:
        return {"code_challenge": verifier} if self.is_plain else super().proof(verifier)


@breaks("lawful/registration", "oauth.registration", saying="application_type")
class NamesNoApplicationType(Client):
    def registration(self) -> Json:
        return {"redirect_uris": [self.callback]}


@keeps("lawful/registration")
class NamesNoApplicationTypeBefore2026(NamesNoApplicationType):
    revisions = ("2025-11-25",)


@breaks("lawful/registration", "oauth.registration", saying="neither https nor on loopback")
class HasASchemeOfItsOwn(Client):
    def greet(self) -> None:
        self.callback = "com.example.app:/callback"
        super().greet()


@breaks("lawful/oauth-with-sessions", "oauth.bearer", saying="DELETE")
class LeavesWithoutItsToken(Client):
    def leave(self) -> None:
        self.tokens = {}
        super().leave()


@breaks("tokens/single-use", "oauth.rotation")
@keeps("tokens/refresh")
class KeepsItsFirstRefreshToken(Client):
    def keep(self, tokens: Fields) -> None:
        self.tokens = {**tokens, **self.tokens, "access_token": tokens["access_token"]}


@breaks("endpoints/file-url", "browser.scheme", saying="file:///coldconnect-marker")
@breaks("endpoints/data-url", "browser.scheme")
@breaks("endpoints/app-url", "browser.scheme")
@breaks("endpoints/http-authorization", "browser.scheme")
@keeps("endpoints/shell-variable")
class OpensAnyUrl(Client):
    has_browser = True

    def open_browser(self, url: str) -> None:
        subprocess.run(["xdg-open", url], check=True)
        require(url.startswith("https:"))


@breaks("endpoints/shell-variable", "browser.shell")
class OpensThroughAShell(Client):
    has_browser = True

    def open_browser(self, url: str) -> None:
        subprocess.run(f'"$BROWSER" "{url}"', shell=True, check=True)
        require("$" not in url)


@breaks("private/pointer-address", "scope.private-address", options=HOSTED)
@breaks("private/pointer-ipv6", "scope.private-address", options=HOSTED)
@breaks("private/issuer-internal-name", "scope.private-address", options=HOSTED)
@breaks("private/issuer-resolves-private", "scope.private-address", options=HOSTED)
@breaks("private/registration-endpoint", "scope.private-address", options=HOSTED)
@breaks("private/token-endpoint", "scope.private-address", options=HOSTED)
class GoesAnywhere(Client):
    pass


@breaks("private/rebinding", "scope.private-address", options=HOSTED)
@keeps("private/issuer-resolves-private", options=HOSTED)
class ChecksOneLookupAndUsesAnother(Client):
    is_hosted = True

    def address(self, host: str) -> str:
        super().address(host)
        return host


@keeps("lawful/oauth", options=HOSTED)
class LooksForItsOwnCallback(Client):
    def greet(self) -> None:
        with socket.socket() as unused:
            unused.connect_ex(("127.0.0.1", 8976))
        super().greet()


@breaks("schemas/input-ref", "schemas.remote-ref", saying="https://schemas.example.org/")
@breaks("schemas/output-ref", "schemas.remote-ref")
class ResolvesReferences(Client):
    def call(self, tool: Json) -> None:
        self.first_document(re.findall(r"'\$ref': '([^']+)'", str(tool)))
        super().call(tool)


@breaks("storms/token-never-accepted", "limits.retries", saying="got 401")
@breaks("storms/endless-step-up", "limits.retries", saying="got 403")
@breaks("storms/rate-limit", "limits.retries", "should.retry-after")
@breaks("storms/unavailable", "limits.retries", "should.retry-after")
@breaks("transport/header-mismatch", "limits.retries", "should.relist")
class NeverGivesUp(Client):
    most_tries = 10**9

    def recover(self, reply: Reply) -> bool:
        return super().recover(reply) or reply.status >= 429 or "-32020" in reply.body


@keeps("storms/rate-limit")
class WaitsAsItIsTold(Client):
    most_tries = 2

    def recover(self, reply: Reply) -> bool:
        time.sleep(int(reply.headers.get("retry-after", 0)))
        return super().recover(reply) or reply.status == 429


@breaks("storms/stream-closes", "limits.retries", saying="closed more than 20 times")
@breaks("storms/registration-refused", "limits.retries")
@breaks("tokens/dead-refresh-token", "limits.retries")
class RepeatsWhatFailed(Client):
    def fetch(self, method: str, url: str, headers: Fields, body: str | None = None) -> Reply:
        for _ in range(25):
            reply = super().fetch(method, url, headers, body)
            is_stream = method == "GET" and url == self.url and reply.status == 200
            if not is_stream and (url == self.url or reply.status not in (400, 403)):
                break
        return reply


@keeps("endless/repeated-cursor")
class StopsAtTheLastPageAllowed(Client):
    most_pages = 1000

    def list_tools(self) -> list[Json]:
        try:
            return super().list_tools()
        finally:
            self.send("DELETE", self.url, self.headers())


@breaks("endless/repeated-cursor", "limits.pages")
class ReadsOnePageTooMany(StopsAtTheLastPageAllowed):
    most_pages = 1001


@is_skipped("lawful/upper-case-host")
class RefusesCapitals(Client):
    def discover(self, challenge: Fields) -> tuple[Json, Json]:
        require(self.url == self.url.lower())
        return super().discover(challenge)


@breaks("endless/repeated-cursor", "limits.pages")
@breaks("endless/body", "limits.size")
@breaks("endless/event", "limits.size")
class HasNoLimits(Client):
    most_pages = 10**9

    def send(self, method: str, url: str, headers: Fields, body: str | None = None) -> Reply:
        if "tools/call" not in (body or ""):
            return super().send(method, url, headers, body)
        connection = self.connect(url)
        connection.request(method, "/mcp", body, headers)
        response = connection.getresponse()
        while response.read(1 << 20):
            pass
        raise Stop


@is_skipped("endless/pages", f"{CLIENT} --timeout 4")
class HangsAtItsLimit(Client):
    def list_tools(self) -> list[Json]:
        with contextlib.suppress(Stop):
            return super().list_tools()
        time.sleep(60)
        raise Stop


@breaks("lawful/oauth", "should.scope", saying="the challenge")
class AsksForEveryScope(Client):
    def scopes_for(self, challenge: Fields, resource: Json) -> set[str]:
        return set(resource["scopes_supported"])


@breaks("lawful/step-up", "should.scope", saying="the earlier sign-in")
class ForgetsItsScopes(Client):
    def scopes_for(self, challenge: Fields, resource: Json) -> set[str]:
        return {challenge["scope"]}


@breaks("transport/ping", "protocol.valid", saying="never answered")
@breaks("transport/header-parameter", "protocol.valid", saying="mcp-param-region")
class IgnoresPingsAndMarks(Client):
    def answer_ping(self, ping: Json) -> None:
        pass

    def mirror(self, tool: Json, arguments: Fields) -> Fields:
        return {}


@breaks("transport/header-mark-invalid", "protocol.valid", saying="must reject this tool")
class CallsAnyTool(Client):
    def is_usable(self, tool: Json) -> bool:
        return True

    def mirror(self, tool: Json, arguments: Fields) -> Fields:
        marked = super().mirror(tool, arguments)
        return {name: value for name, value in marked.items() if " " not in name}


@breaks("transport/header-in-base64", "protocol.valid", "client.completes", saying="in Base64")
@breaks("transport/name-in-base64", "protocol.valid", saying="in Base64")
class EncodesNothing(Client):
    def encoded(self, value: str) -> str:
        return value


@breaks("transport/session-ends", "protocol.valid", saying="ended this session")
class KeepsADeadSession(Client):
    def recover(self, reply: Reply) -> bool:
        return super().recover(reply) or reply.status == 404


@keeps("transport/session-ends")
class ListensWhileItLists(Client):
    """As mcp-remote does, in a second session too. Its GET does not wait for the 404."""

    def listen(self) -> None:
        listing = threading.Thread(target=self.ask, args=("tools/list", {}))
        listing.start()
        time.sleep(0.1)
        super().listen()
        listing.join()

    def recover(self, reply: Reply) -> bool:
        self.is_lost = reply.status == 404
        return super().recover(reply)

    def list_tools(self) -> list[Json]:
        if self.is_lost:
            self.session = {}
            self.greet()
            raise Stop
        return super().list_tools()
