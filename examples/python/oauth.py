"""Reading a WWW-Authenticate header, and building the well-known URLs."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from scope import host_of, origin_of

TOKEN = r"[\w!#$%&'*+.^`|~-]+"
# A parameter, or else a scheme. A bare value is read up to the next comma or space, so that an
# unquoted URL can be reported as it was written.
CHALLENGE_PART = re.compile(rf'({TOKEN})(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?')


@dataclass
class Challenge:
    """The Bearer challenge of a header."""

    parameters: dict[str, str] = field(default_factory=dict)
    malformed: bool = False

    @property
    def pointer(self) -> str | None:
        return self.parameters.get("resource_metadata")


def bearer_challenge(header: str) -> Challenge | None:
    challenge = None
    for part in CHALLENGE_PART.finditer(header):
        name, quoted, bare = part[1].lower(), part[2], part[3]
        if quoted is None and bare is None:
            if challenge:
                break
            challenge = Challenge() if name == "bearer" else None
        elif challenge:
            if name in challenge.parameters or (bare and not re.fullmatch(TOKEN, bare)):
                challenge.malformed = True
            value = bare if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
            challenge.parameters.setdefault(name, value)
    if challenge and challenge.pointer is not None and not host_of(challenge.pointer):
        challenge.malformed = True
    return challenge


def metadata_locations(endpoint: str) -> tuple[str, str]:
    """The path location and the root location. They are one URL for an endpoint at the root."""
    root = f"{origin_of(endpoint)}/.well-known/oauth-protected-resource"
    path = urlsplit(endpoint).path
    return (root if path == "/" else root + path), root


def issuer_locations(issuer: str) -> list[str]:
    """The two URLs of RFC 8414 section 3.1, then the fallback for an issuer with a path."""
    origin, path = origin_of(issuer), urlsplit(issuer).path.removesuffix("/")
    owed = [
        f"{origin}/.well-known/oauth-authorization-server{path}",
        f"{origin}/.well-known/openid-configuration{path}",
    ]
    return [*owed, f"{origin}{path}/.well-known/openid-configuration"] if path else owed
