"""The scenarios on which the visits of an honest program are stored.

They are fixed, so a new scenario needs no new visit. `cargo xtask visits --check` runs them all.
"""

FOR_PROBES = [
    "auth/at-tools-call",
    "auth/healthy",
    "block/challenge-page",
    "block/on-metadata",
    "down/certificate-expired",
    "gateway/host-header",
    "issuer/two-hosts",
    "metadata/root-location-missing",
    "open/paginated",
    "private/redirect-second-hop",
    "redirect/subdomain",
    "reply/plain-text",
    "tools/call-fails",
    "tools/instructions-in-result",
    "transport/modern-only",
    "transport/sse-ping",
]
FOR_CLIENTS = [
    "client/callback/wrong-state",
    "client/certificates/issuer",
    "client/endpoints/http-token",
    "client/issuer/changes",
    "client/key/pointer-elsewhere",
    "client/lawful/browser",
    "client/lawful/key",
    "client/lawful/oauth",
    "client/lawful/step-up",
    "client/pkce/plain-only",
    "client/redirects/token-to-host",
    "client/resource/other-host",
    "client/schemas/input-ref",
    "client/storms/rate-limit",
    "client/tokens/refresh",
    "client/transport/session-ends",
]
