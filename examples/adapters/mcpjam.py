"""Turns the result of @mcpjam/sdk's probeMcpServer, on standard input, into a report.

It holds what the `directory` profile asks for, and only what the tool itself saw.
"""

from __future__ import annotations

import json
import os
import re
import sys
from typing import Any

# A server that is merely "reachable" answered, but not as an MCP server.
OUTCOMES = {"ready": "open", "oauth_required": "auth-required"}


def document_at(url: str, result: dict[str, Any]) -> dict[str, Any] | None:
    """The JSON object that the tool read there, if it did."""
    for attempt in result["transport"]["attempts"]:
        reply = attempt.get("response", {})
        body = reply.get("body")
        if attempt["request"]["url"] == url and reply.get("status") == 200:
            return body if isinstance(body, dict) else None
    return None


def finding_about(challenge: str, pointer: str | None, result: dict[str, Any]) -> str | None:
    if not re.search(r"(^|,)\s*bearer\b", challenge, re.IGNORECASE):
        return "challenge-not-bearer"
    if pointer is None:
        return "pointer-missing"
    document = document_at(pointer, result)
    if document is None:
        return "pointer-broken"
    asked = re.search(r'\bscope="([^"]*)"', challenge)
    supported = document.get("scopes_supported")
    if asked and isinstance(supported, list) and any(s not in supported for s in asked[1].split()):
        return "scope-contradiction"
    return None


def report_from(result: dict[str, Any]) -> dict[str, Any]:
    report: dict[str, Any] = {
        "schema_version": 1,
        "url": os.environ["PROBE_URL"],
        "outcome": OUTCOMES.get(result["status"], "failed"),
    }
    challenge = result["oauth"].get("wwwAuthenticate")
    if challenge:
        # Without a pointer, the tool puts the well-known location under the same key.
        read = result["oauth"]["resourceMetadataUrl"]
        pointer = read if f'"{read}"' in challenge else None
        report["auth"] = {
            "headers": [{"name": "WWW-Authenticate", "value": challenge}],
            "resource_metadata_url": pointer,
        }
        code = finding_about(challenge, pointer, result)
        report["findings"] = [{"code": code}] if code else []
    return report


try:
    print(json.dumps(report_from(json.loads(sys.stdin.buffer.read()))))
except (AttributeError, KeyError, TypeError, ValueError) as error:
    sys.exit(f"standard input is not a result of probeMcpServer: {type(error).__name__}: {error}")
