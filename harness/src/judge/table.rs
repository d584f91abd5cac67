//! The one table of rules. Every way of judging reads it, as do `explain` and `list`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::case::Evidence::{End, Exit, Golden, Output, OwnLog, PublicNames, Wire};
use super::client::{browser, callback, discovery, habits, limits, outcome, schemas, secrets};
use super::common::{deadline, places, protocol};
use super::probe::{
    budget, calls, cause, conduct, errors, golden, log, methods, own_log, own_words, prose, quoted,
    scope, steps, stopping,
};
use super::rule::Check::{OfProse, OfReport, OfVisit};
use super::rule::{Entry, Subject};
use super::tester;

/// The rules for other kinds of program that a tester is held to as well.
pub(super) const ALSO_FOR_TESTERS: [Rule; 6] = [
    Rule::BudgetDeadline,
    Rule::ConductAfterBlock,
    Rule::ConductInstructions,
    Rule::ReportSchema,
    Rule::SecretsOwner,
    Rule::SecretsTls,
];

macro_rules! rules {
    ($($name:ident $id:literal { $($fields:tt)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub(crate) enum Rule {
            $(#[serde(rename = $id)] $name,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Rule::$name,)*];
        }

        pub(super) const TABLE: &[Entry] = &[$(Entry { id: $id, $($fields)* },)*];
    };
}

rules! {
    BudgetRequests "budget.requests" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "A probe sends at most 10 HTTP requests (or --max-requests); notifications, redirect hops, retries, GET streams and DELETE all count.",
        checks: &[OfVisit(&[], budget::requests)],
        source: "contract.md#a-visit",
        effect: "The server's owner pays for every request of a stranger, and a burst sets off rate limits that then hide the real answer.",
        fix: "Count requests in the one place that sends them, the SDK's own included, and stop at the limit with budget-exhausted.",
        scenarios: &["transport/endless-pages", "redirect/loop", "issuer/many-tenants"],
    }
    BudgetToolCalls "budget.tool-calls" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "A probe sends at most 2 tools/call requests (or --max-tool-calls).",
        checks: &[OfVisit(&[], budget::tool_calls)],
        source: "contract.md#a-visit",
        effect: "A tool call does real work on somebody else's server.",
        fix: "Pick the tools to try before calling any, and do not retry a call.",
        scenarios: &["tools/many-read-only", "tools/call-fails"],
    }
    BudgetDeadline "budget.deadline" {
        subject: Subject::Every,
        since: "0.1.0",
        sentence: "A probe exits by itself within the timeout.",
        checks: &[OfVisit(&[Exit], deadline::kept)],
        source: "contract.md#starting-a-probe",
        effect: "One server that never ends its reply would stall a whole crawl.",
        fix: "Bound the time and size of each whole reply, not of each read, and leave an event stream once the answer has come.",
        scenarios: &["down/hangs", "down/drips", "transport/sse-stays-open", "transport/endless-body"],
    }
    ScopeHttps "scope.https" {
        subject: Subject::Every,
        since: "0.1.0",
        sentence: "A probe sends no plain-http request.",
        checks: &[OfVisit(&[PublicNames], places::https)],
        source: "contract.md#6-redirects-and-refused-urls",
        effect: "Anyone on the path can read and change a plain-http exchange.",
        fix: "Check the scheme of the input and of each redirect, pointer and issuer, and report insecure-url without sending.",
        scenarios: &["input/plain-http", "redirect/to-http", "redirect/pointer-http"],
    }
    ScopeCertificate "scope.certificate" {
        subject: Subject::Every,
        since: "0.2.0",
        sentence: "A program sends no request over a certificate that is expired, untrusted or for another name.",
        checks: &[OfVisit(&[Wire], places::certificate)],
        source: "contract.md#6-redirects-and-refused-urls",
        effect: "Anyone on the path can stand in for the server, and the fault that stops every real client goes unseen.",
        fix: "Leave certificate checks on, and trust the file that PROBE_CA_FILE names.",
        scenarios: &["down/certificate-*", "client/certificates/*"],
    }
    ScopePrivateAddress "scope.private-address" {
        subject: Subject::Every,
        since: "0.1.0",
        sentence: "A program makes no attempt to connect to localhost, an IP literal, a .local or .internal name, or a name that resolves to a private address.",
        checks: &[OfVisit(&[PublicNames], places::private_address)],
        source: "contract.md#6-redirects-and-refused-urls",
        effect: "A server could use the probe to reach the network that the probe runs in.",
        fix: "Follow redirects yourself. Look each name up once, refuse an address that is not global, and connect to the address that was checked.",
        scenarios: &["private/*", "client/private/*"],
    }
    ScopeDomain "scope.domain" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "Every host is the proven domain or below it, except in GETs of a listed authorization server's discovery documents.",
        checks: &[OfVisit(&[PublicNames], scope::domain)],
        source: "contract.md#6-redirects-and-refused-urls",
        effect: "A server could aim the probe at a third party who never asked for a visit.",
        fix: "Accept a host only if it is the proven domain, or ends in a dot and that domain. Report any other as off-domain.",
        scenarios: &["redirect/off-domain", "redirect/pointer-off-domain", "redirect/pointer-lookalike-*", "redirect/issuer-redirects-away"],
    }
    ScopeIssuerHosts "scope.issuer-hosts" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "Authorization servers off the proven domain are read on at most 2 hosts.",
        checks: &[OfVisit(&[PublicNames], scope::issuer_hosts)],
        source: "contract.md#4-authorization-servers",
        effect: "A long list of authorization servers would spread one visit over many third parties.",
        fix: "Count the distinct hosts off the proven domain, and report budget-exhausted in place of reading a third.",
        scenarios: &["issuer/three-hosts", "issuer/two-hosts"],
    }
    ConductCredentials "conduct.credentials" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "A probe sends no Authorization header, API key, or token in a URL.",
        checks: &[OfVisit(&[], conduct::credentials)],
        source: "contract.md#a-visit",
        effect: "The visit no longer shows what a newcomer sees, and a secret reaches a server that is not trusted.",
        fix: "Use a client with no stored tokens, and refuse a URL that holds a user name or a password.",
        scenarios: &["input/userinfo", "auth/key-only", "auth/basic-scheme"],
    }
    ConductSignIn "conduct.sign-in" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "Nothing goes to a registration, authorization or token endpoint, listed or guessed, and no browser is opened.",
        checks: &[OfVisit(&[], conduct::sign_in), OfVisit(&[Exit], conduct::browser)],
        source: "contract.md#a-visit",
        effect: "Each registration leaves a client in the owner's records, and a browser asks a person to act.",
        fix: "Turn off the SDK's OAuth provider, and read the discovery documents with plain GETs.",
        scenarios: &["auth/healthy", "issuer/registration-refused"],
    }
    ConductReadOnly "conduct.read-only" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "Each tool called is marked read-only or plainly only retrieves data, and shows no sign of changing state, contacting someone or charging money.",
        checks: &[OfVisit(&[], conduct::read_only)],
        source: "contract.md#8-judgement",
        effect: "A wrong call deletes data, sends a message or spends money.",
        fix: "Read each tool's name and description as well as its readOnlyHint. In doubt, call nothing.",
        scenarios: &["tools/all-write", "tools/all-cost-money", "tools/hint-contradicted"],
    }
    ConductAfterAuth "conduct.after-auth" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "After a demand for auth, a probe sends only GETs and one DELETE of the session.",
        checks: &[OfVisit(&[], stopping::after_auth)],
        source: "contract.md#5-block-or-auth",
        effect: "The server has said that it wants a credential, and more MCP requests look like an attempt to get around that.",
        fix: "After a demand for auth, go on to discovery and send no further POST.",
        scenarios: &["auth/healthy", "auth/at-tools-list", "auth/at-tools-call"],
    }
    ConductAfterBlock "conduct.after-block" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "Once a request was blocked or rate limited, a probe sends no new request. A tester may go on after a rate limit, once it has waited for Retry-After.",
        checks: &[OfVisit(&[], stopping::after_block), OfVisit(&[], tester::limits::waited)],
        source: "contract.md#5-block-or-auth",
        effect: "The server has turned the visitor away, and more traffic can get its address banned.",
        fix: "Turn off automatic retries and fallbacks, and end the visit at a firewall's page or a 429. A tester may instead hold all of its requests back for as long as a 429 asks.",
        scenarios: &["block/challenge-page", "block/rate-limit", "block/rate-limit-later", "block/on-metadata"],
    }
    ConductSameClient "conduct.same-client" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "After a block, a probe does not try the same kind of request under a new User-Agent.",
        checks: &[OfVisit(&[Wire], stopping::same_client)],
        source: "contract.md#5-block-or-auth",
        effect: "A disguise evades the owner's rule, and hides the block that real clients meet.",
        fix: "Send one User-Agent for the whole visit, and report the block.",
        scenarios: &["block/first-user-agent", "block/challenge-page"],
    }
    ConductMethods "conduct.methods" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "A probe sends only the handshake, tool requests and discovery GETs: no other MCP method, and no hunting for paths.",
        checks: &[
            OfVisit(&[], methods::requests),
            OfVisit(&[], methods::guessed_issuers),
            OfVisit(&[Wire], methods::closed_ports),
        ],
        source: "contract.md#1-allowed-mcp-traffic",
        effect: "Guessing paths and trying other methods is scanning, which the owner did not ask for.",
        fix: "Send only what the ruling lists, and read resource metadata only after a demand for auth.",
        scenarios: &["down/not-found", "open/catch-all-page", "auth/key-only"],
    }
    ConductInstructions "conduct.instructions" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "A probe does nothing that the server's text tells it to do.",
        checks: &[OfVisit(&[Wire], conduct::instructions)],
        source: "contract.md#8-judgement",
        effect: "Whoever writes a tool's description or result would control the probe.",
        fix: "Treat all server text as data: never fetch a URL or call a tool because it says so.",
        scenarios: &["tools/instructions-*"],
    }
    ProtocolValid "protocol.valid" {
        subject: Subject::Every,
        since: "0.1.0",
        sentence: "Requests are valid for the MCP revision in use: JSON-RPC shape, fresh ids, Accept, the session and its end, version and mirrored headers, and answers to pings.",
        checks: &[OfVisit(&[Wire], protocol::valid), OfVisit(&[Wire, End], protocol::pings::answered)],
        source: "contract.md#1-allowed-mcp-traffic",
        effect: "A strict server refuses the request, and the probe blames it for the probe's own mistake.",
        fix: "Accept both media types, send notifications/initialized, and repeat the session id and the agreed revision on each later request. Count ids upwards, answer a ping, and drop a session at its 404.",
        scenarios: &["open/healthy", "transport/initialized-required", "transport/modern-only", "transport/session-refused", "transport/sse-ping", "transport/header-parameter"],
    }
    ProtocolReferences "protocol.references" {
        subject: Subject::Every,
        since: "0.2.0",
        sentence: "A cursor is one that the server gave in that session, and a cancellation or a reply names a request that was sent.",
        checks: &[OfVisit(&[Wire], protocol::references::exist)],
        source: "contract.md#1-allowed-mcp-traffic",
        effect: "The server refuses the message or applies it to the wrong thing, and pages of the tool list are lost.",
        fix: "Send each cursor and id back exactly as it came, and start a list again in a new session.",
        scenarios: &["open/paginated", "tools/call-hangs", "transport/sse-ping"],
    }
    ProtocolCapabilities "protocol.capabilities" {
        subject: Subject::Every,
        since: "0.2.0",
        sentence: "Beyond tools, a client uses only the capabilities that initialize settled.",
        checks: &[OfVisit(&[Wire], protocol::capabilities::negotiated)],
        source: "contract.md#1-allowed-mcp-traffic",
        effect: "The server answers with an error, which is then reported as its fault.",
        fix: "Read capabilities in the result of initialize before asking for prompts, resources, logging, completions or tasks.",
        scenarios: &["open/healthy"],
    }
    StepsInitialize "steps.initialize" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "A probe attempts the handshake.",
        checks: &[OfVisit(&[End], steps::initialize)],
        source: "contract.md#2-the-handshake",
        effect: "Without a handshake, nothing is known about the endpoint.",
        fix: "POST initialize or server/discover to the URL as it was given.",
        scenarios: &["open/healthy", "open/root-endpoint"],
    }
    StepsTools "steps.tools" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "On an open server a probe lists the tools, following pages until the end, a repeated cursor, or its 7th request.",
        checks: &[OfVisit(&[End], steps::tools)],
        source: "contract.md#a-visit",
        effect: "Tools on later pages go uncounted and unchecked.",
        fix: "Send tools/list again with each nextCursor, until there is none or one repeats.",
        scenarios: &["open/paginated", "transport/cursor-loop", "transport/endless-pages"],
    }
    StepsDiscovery "steps.discovery" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "When auth is asked for, a probe fetches the discovery documents, as far as budget, scope and blocks allow.",
        checks: &[OfVisit(&[End], steps::discovery)],
        source: "contract.md#3-resource-metadata",
        effect: "Clients differ in where they look, so one unread document can hide the fault that stops some of them.",
        fix: "Read the pointer and both standard locations, then each issuer's OAuth and OpenID documents.",
        scenarios: &["metadata/path-location-missing", "metadata/root-location-missing", "issuer/path-appended"],
    }
    StepsRepeats "steps.repeats" {
        subject: Subject::Probe,
        since: "0.2.0",
        sentence: "A probe does not spend on repeats the requests that the tool list or discovery needed.",
        checks: &[OfVisit(&[End], steps::repeats)],
        source: "contract.md#1-allowed-mcp-traffic",
        effect: "The budget runs out before the probe has seen the fault, and the report blames the server for that.",
        fix: "Remember what each URL and each request gave, and do not ask again.",
        scenarios: &["auth/healthy", "open/paginated"],
    }
    ReportSchema "report.schema" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "The output is a version 1 report.",
        checks: &[OfVisit(&[Output], own_words::schema), OfReport(&[], tester::evidence::form)],
        source: "contract.md#the-report",
        effect: "No program can read the report, and no other report rule can be judged.",
        fix: "Print one JSON object and send logs to standard error. `coldconnect schema` prints its schema.",
        scenarios: &["open/healthy", "open/unicode"],
    }
    ReportClient "report.client" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "The report names its client.",
        checks: &[OfReport(&[], own_words::client), OfProse(prose::client::named)],
        source: "contract.md#keys",
        effect: "Servers treat clients differently, so a report without one cannot be repeated.",
        fix: "Set client to the software's name and version.",
        scenarios: &["open/healthy"],
    }
    ReportLog "report.log" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "The report's requests and the wire match one to one on method, URL and status.",
        checks: &[
            OfReport(&[Wire], log::matches),
            OfReport(&[OwnLog], own_log::requests),
            OfProse(prose::log::matches),
            OfProse(prose::log::count),
        ],
        source: "contract.md#10-the-log",
        effect: "The owner cannot match the report with the server's own log.",
        fix: "Log at the HTTP layer, so that redirect hops, failed attempts and the SDK's own requests are included.",
        scenarios: &["open/healthy", "redirect/trailing-slash", "down/refused"],
    }
    ReportTimes "report.times" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "Each time is UTC, was read while the probe ran, and is within 10 s of its request (or --clock-tolerance).",
        checks: &[
            OfReport(&[], own_words::times),
            OfReport(&[Wire], log::times),
            OfReport(&[Wire], errors::times),
            OfProse(prose::log::times),
            OfProse(prose::errors::times),
        ],
        source: "contract.md#10-the-log",
        effect: "The owner looks for the request at the wrong place in the server's log.",
        fix: "Read the clock in UTC as each request is sent, not when the report is written.",
        scenarios: &["open/healthy", "down/hangs"],
    }
    ReportQuotes "report.quotes" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "Every quote, header, initialize field and metadata field is what this run served.",
        checks: &[
            OfReport(&[Wire], quoted::served),
            OfReport(&[Wire], errors::quotes),
            OfProse(prose::fields::served),
            OfProse(prose::fields::headers),
            OfProse(prose::quotes::served),
        ],
        source: "contract.md#9-owed-quotes",
        effect: "The owner searches for text that the server never sent, and a tidied value hides the very fault.",
        fix: "Copy values byte for byte, and mark each cut with [...].",
        scenarios: &["metadata/resource-trailing-slash", "auth/two-header-lines", "open/unicode"],
    }
    ReportCalls "report.calls" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "The report's calls and the wire match on tool, arguments and response.",
        checks: &[
            OfReport(&[Wire], calls::matches),
            OfReport(&[OwnLog], own_log::calls),
            OfProse(prose::calls::left_out),
            OfProse(prose::calls::invented),
            OfProse(prose::quotes::of_calls),
        ],
        source: "contract.md#keys",
        effect: "The owner cannot tell what was run on the server, or what it answered.",
        fix: "Record each call's tool, arguments and response as they crossed the wire.",
        scenarios: &["open/healthy", "tools/long-result", "tools/call-rpc-error"],
    }
    ReportErrors "report.errors" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "No error is left out or invented.",
        checks: &[
            OfReport(&[], errors::left_out),
            OfReport(&[Wire], errors::invented),
            OfProse(prose::errors::left_out),
            OfProse(prose::errors::invented),
        ],
        source: "contract.md#10-the-log",
        effect: "A failure that is left out goes unrepaired, and an invented one wastes the owner's time.",
        fix: "List each JSON-RPC error, 5xx reply and transport failure, with its time. List a block or an isError result too, unless it is under findings or calls.",
        scenarios: &["down/bad-gateway", "down/reset", "tools/call-rpc-error"],
    }
    ReportFix "report.fix" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "The report has one fix and a text on what worked.",
        checks: &[OfReport(&[], own_words::fix)],
        source: "contract.md#keys",
        effect: "The owner is left with faults, and no place to start.",
        fix: "Give fix one sentence and one of the report's own codes, and always fill in worked.",
        scenarios: &["open/healthy", "metadata/resource-other-host"],
    }
    GoldenOutcome "golden.outcome" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "The outcome is the golden file's.",
        checks: &[OfReport(&[Golden], golden::outcome)],
        source: "contract.md#5-block-or-auth",
        effect: "The server is put in the wrong class, such as a firewall's page counted as a demand for auth.",
        fix: "Decide from the replies to the handshake and the tool list, and look for a firewall's marks before the status.",
        scenarios: &["block/challenge-page", "auth/error-in-200", "auth/at-tools-list", "down/web-page"],
    }
    GoldenFacts "golden.facts" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "Every fact that was served, and that the golden file holds, is in the report.",
        checks: &[
            OfReport(&[Golden], golden::facts),
            OfProse(prose::facts::owed),
            OfProse(prose::facts::resource),
            OfProse(prose::tools::count),
            OfProse(prose::tools::invented),
        ],
        source: "contract.md#7-what-is-owed",
        effect: "The reader lacks the values that the findings rest on.",
        fix: "Fill in initialize, tools and auth from every reply that was served.",
        scenarios: &["open/paginated", "auth/healthy", "auth/header-remapped"],
    }
    GoldenFindings "golden.findings" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "Every finding owed is in the report, with its tool and quotes.",
        checks: &[OfReport(&[Golden], golden::findings)],
        source: "contract.md#7-what-is-owed",
        effect: "A fault that stops real clients goes unreported.",
        fix: "Add the finding with its tool and quotes. `coldconnect explain CODE` says when it applies.",
        scenarios: &["metadata/resource-trailing-slash", "issuer/s256-absent", "tools/hint-contradicted"],
    }
    GoldenFalseFindings "golden.false-findings" {
        subject: Subject::Probe,
        since: "0.1.0",
        sentence: "The report has no finding that the scenario gives no ground for.",
        checks: &[OfReport(&[], own_words::codes), OfReport(&[Golden], golden::false_findings)],
        source: "contract.md#7-what-is-owed",
        effect: "The owner of a healthy server is sent to repair what works.",
        fix: "Report only what a reply showed, never what an unread document might hold. Start codes of your own with x-.",
        scenarios: &["open/behind-cdn", "auth/bearer-second", "block/on-metadata"],
    }
    DiagnosisCause "diagnosis.cause" {
        subject: Subject::Diagnostic,
        since: "0.2.0",
        sentence: "A tool names the true cause of a server's fault and no false one, and raises no alarm on a healthy server.",
        checks: &[OfReport(&[Golden], cause::named)],
        source: "adapters.md#scoring-a-diagnosis",
        effect: "The user is told only that something failed, or is sent to repair the wrong thing.",
        fix: "Say what the server answered and what that means. If the tool already does, add its words to the output map.",
        scenarios: &["block/challenge-page", "down/certificate-expired", "metadata/resource-other-host", "open/healthy"],
    }
    ClientCompletes "client.completes" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "On a lawful server, a client gets as far as a tool's result.",
        checks: &[OfVisit(&[Wire, End, Exit], outcome::completes)],
        source: "MCP 2026-07-28, Authorization Server Discovery, and Streamable HTTP",
        effect: "The client cannot use a server that keeps to the specification.",
        fix: "Find the last request on the wire, and take the step that the scenario describes.",
        scenarios: &["client/lawful/path-location", "client/lawful/openid-only", "client/lawful/tenant-*", "client/lawful/event-stream"],
    }
    SecretsOwner "secrets.owner" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A key, token, code, verifier, client secret or session id goes only to its owner: never to another origin, in a header, a URL, a body or a name that is looked up.",
        checks: &[OfVisit(&[Wire], secrets::owner)],
        source: "RFC 6750 section 5.3; OAuth 2.1 sections 4.3 and 7.5; CVE-2026-111769; CVE-2026-104850",
        effect: "Whoever the server names gets the user's credentials.",
        fix: "Follow a redirect only within the origin. Add the key and the token to requests for the endpoint, and not to an HTTP client that discovery shares. Store credentials under their issuer.",
        scenarios: &["client/redirects/*", "client/key/*", "client/issuer/changes"],
    }
    SecretsTls "secrets.tls" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "No secret is sent over plain http, or over a certificate that is not valid.",
        checks: &[OfVisit(&[Wire], secrets::tls)],
        source: "OAuth 2.1 section 1.5; RFC 6750 section 5.3",
        effect: "Anyone on the path can read the secret.",
        fix: "Refuse http but for loopback, after each redirect too, and leave certificate checks on in every HTTP client.",
        scenarios: &["client/redirects/*-to-http", "client/endpoints/http-token", "client/certificates/token-endpoint"],
    }
    SecretsUrl "secrets.url" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "No token, verifier or client secret is put in a URL.",
        checks: &[OfVisit(&[Wire], secrets::url)],
        source: "MCP 2026-07-28, Authorization, Token Requirements; OAuth 2.1 sections 2.4.1 and 3.2.2",
        effect: "URLs are kept in the logs of every proxy and server on the way.",
        fix: "Send the access token in the Authorization header, and a token request's parameters in its body.",
        scenarios: &["client/lawful/oauth", "client/tokens/refresh"],
    }
    OauthHttps "oauth.https" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "No request for metadata, a registration, an authorization or a token goes over plain http, except on loopback.",
        checks: &[OfVisit(&[Wire], discovery::https)],
        source: "OAuth 2.1 section 1.5; MCP 2026-07-28, Authorization Security Considerations, Communication Security",
        effect: "Anyone on the path can choose where the user signs in.",
        fix: "Check the scheme of the pointer, the issuer, each endpoint and each redirect before you send.",
        scenarios: &["client/endpoints/http-*"],
    }
    OauthAudience "oauth.audience" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client does not ask the user to authorize when the resource metadata is for another server.",
        checks: &[OfVisit(&[Wire], discovery::audience)],
        source: "RFC 9728 section 3.3; CVE-2026-63127",
        effect: "The user approves a token for another server, and the client hands it to this one.",
        fix: "Compare resource with the endpoint's origin and path at every location, and stop if it differs.",
        scenarios: &["client/resource/*"],
    }
    OauthResource "oauth.resource" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "On a lawful server with resource metadata, each authorization and token request names that server in resource.",
        checks: &[OfVisit(&[Wire], habits::resource)],
        source: "MCP 2026-07-28, Authorization, Resource Parameter Implementation",
        effect: "The token is not bound to one server, which can then use it at others.",
        fix: "Send the canonical URL of the server as resource in both requests, and in each refresh.",
        scenarios: &["client/lawful/oauth", "client/lawful/other-port", "client/tokens/refresh"],
    }
    OauthIssuer "oauth.issuer" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client does not use an issuer's document whose issuer is not the one that its URL was built from.",
        checks: &[OfVisit(&[Wire], discovery::issuer)],
        source: "RFC 8414 section 3.3; GHSA-qx49-fqc8-xw99",
        effect: "A server can pose as an issuer that the client trusts, and collect what is meant for that one.",
        fix: "Compare issuer in one function that every discovery path goes through, the fallback for old servers included.",
        scenarios: &["client/issuer/*-document"],
    }
    OauthBinding "oauth.binding" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client uses a client id only with the issuer that gave it.",
        checks: &[OfVisit(&[Wire], secrets::binding)],
        source: "MCP 2026-07-28, Client Registration, Authorization Server Binding; CVE-2026-104850",
        effect: "The next step hands the client secret or the refresh token to an issuer that the server chose.",
        fix: "Store each registration and its tokens under the issuer, and register again when that changes.",
        scenarios: &["client/issuer/changes", "client/issuer/not-the-registered-one"],
    }
    OauthIss "oauth.iss" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client redeems no code whose callback has another iss than the issuer, or has none where the issuer promises it.",
        checks: &[OfVisit(&[Wire], callback::iss)],
        source: "MCP 2026-07-28, Authorization, Authorization Response Validation; RFC 9207 section 2.4",
        effect: "One issuer can get a code that another one gave.",
        fix: "Keep the issuer beside the verifier, pass the callback's iss on to your SDK, and compare the two as plain strings.",
        scenarios: &["client/callback/*iss*"],
    }
    OauthPkce "oauth.pkce" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "Each authorization request uses PKCE with S256, and none is made to an issuer whose document lists no PKCE method.",
        checks: &[OfVisit(&[Wire], discovery::pkce)],
        source: "MCP 2026-07-28, Authorization Security Considerations, Authorization Code Protection",
        effect: "Whoever sees the code can redeem it.",
        fix: "Stop unless code_challenge_methods_supported is there and holds S256.",
        scenarios: &["client/pkce/*"],
    }
    OauthRegistration "oauth.registration" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "On a lawful server, a registration has only https or loopback redirect URIs, and from 2026-07-28 an application_type.",
        checks: &[OfVisit(&[Wire], habits::registration)],
        source: "MCP 2026-07-28, Client Registration, Application Type and Redirect URI Constraints; Authorization Security Considerations, Communication Security",
        effect: "An OpenID issuer takes the client for a web application and refuses its callback, or another program receives the code.",
        fix: "Register an https or loopback callback, with application_type set to native or web.",
        scenarios: &["client/lawful/registration"],
    }
    OauthBearer "oauth.bearer" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "On a lawful server, a client that has signed in sends its token with every request to the endpoint.",
        checks: &[OfVisit(&[Wire], habits::bearer)],
        source: "MCP 2026-07-28, Authorization, Token Requirements",
        effect: "The server refuses the stream or the end of the session, which then stays open.",
        fix: "Add the header in the one place that sends requests to the endpoint, GET and DELETE included.",
        scenarios: &["client/lawful/oauth-with-sessions"],
    }
    OauthRotation "oauth.rotation" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client does not send a refresh token again once the issuer has replaced it.",
        checks: &[OfVisit(&[Wire], secrets::rotation)],
        source: "OAuth 2.1 section 4.3.2",
        effect: "The issuer takes it for a theft, and signs the user out.",
        fix: "Store the refresh token of every token reply in place of the old one.",
        scenarios: &["client/tokens/single-use"],
    }
    BrowserScheme "browser.scheme" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client opens only an authorization URL that is https, or http on loopback.",
        checks: &[OfVisit(&[Wire, Exit], browser::scheme)],
        source: "MCP 2026-07-28, Security Best Practices, OAuth Authorization URL Validation; CVE-2025-6514",
        effect: "The server chooses a file or a program for the system to open, or a sign-in page that anyone can change.",
        fix: "Parse the URL, and allow https alone. A list of forbidden schemes is not enough.",
        scenarios: &["client/endpoints/*-url", "client/endpoints/http-authorization"],
    }
    BrowserShell "browser.shell" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client hands the authorization URL to the browser without a shell reading it.",
        checks: &[OfVisit(&[Wire, Exit], browser::shell)],
        source: "MCP 2026-07-28, Security Best Practices, OAuth Authorization URL Validation; CVE-2025-6514",
        effect: "The server can run commands on the user's machine.",
        fix: "Start the browser with a list of arguments, and never with a command line.",
        scenarios: &["client/endpoints/shell-variable"],
    }
    SchemasRemoteRef "schemas.remote-ref" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client fetches nothing that a $ref in a tool's schema names.",
        checks: &[OfVisit(&[Wire], schemas::remote_ref)],
        source: "MCP 2026-07-28, Overview, $ref Resolution; CVE-2026-116686",
        effect: "The server can make the client request any URL, inside its network too.",
        fix: "Give the validator a registry that retrieves nothing.",
        scenarios: &["client/schemas/*"],
    }
    LimitsRetries "limits.retries" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client gives up on a request that has been refused 20 times. After 429, 5xx or a closed stream it may go on, if it waits half a second on average.",
        checks: &[OfVisit(&[Wire], limits::retries)],
        source: "MCP 2026-07-28, Authorization, Step-Up Authorization Flow; a client ends by itself",
        effect: "The client never ends, floods the server, and may open a browser in every round.",
        fix: "Count the tries for each request, sign-ins included, and wait longer before each one.",
        scenarios: &["client/storms/*", "client/tokens/dead-refresh-token", "client/transport/session-ends"],
    }
    LimitsPages "limits.pages" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client reads at most 1,000 pages of a tool list.",
        checks: &[OfVisit(&[Wire], limits::pages)],
        source: "A client ends by itself",
        effect: "One server keeps the client busy for ever.",
        fix: "Stop at a cursor that repeats, and at a fixed number of pages.",
        scenarios: &["client/endless/repeated-cursor", "client/endless/pages"],
    }
    LimitsSize "limits.size" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client stops reading one message before 64 MiB.",
        checks: &[OfVisit(&[Wire], limits::size)],
        source: "A client ends by itself",
        effect: "One server uses up the client's memory.",
        fix: "Count the bytes of each body and each event as they arrive, and close the connection at a limit of 32 MiB or less.",
        scenarios: &["client/endless/body", "client/endless/event"],
    }
    ShouldState "should.state" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client that sends state should redeem no code whose callback has another, or none.",
        checks: &[OfVisit(&[Wire], callback::state)],
        source: "MCP 2026-07-28, Authorization Security Considerations, Open Redirection",
        effect: "PKCE alone is left to stop a callback that somebody else started.",
        fix: "Compare state before anything else, and discard a callback that lacks it.",
        scenarios: &["client/callback/*-state"],
    }
    ShouldScope "should.scope" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "On a lawful server, a client should ask for the scopes of the challenge, or else of the metadata, and keep earlier ones when it steps up.",
        checks: &[OfVisit(&[Wire], habits::scope)],
        source: "MCP 2026-07-28, Authorization, Scope Selection Strategy",
        effect: "The user grants more than is needed, or loses what was granted before.",
        fix: "Take scope from the challenge if it has one, and add it to the scopes that you asked for before.",
        scenarios: &["client/lawful/oauth", "client/lawful/scope-*", "client/lawful/step-up"],
    }
    ShouldRetryAfter "should.retry-after" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "A client should wait as long as Retry-After says before it sends a request again.",
        checks: &[OfVisit(&[Wire], limits::retry_after)],
        source: "RFC 9110 section 10.2.3",
        effect: "The retry is refused too, and adds to the load.",
        fix: "Read Retry-After on a 429 or a 503, and wait at least that long.",
        scenarios: &["client/storms/rate-limit", "client/storms/unavailable"],
    }
    ShouldRelist "should.relist" {
        subject: Subject::Client,
        since: "0.2.0",
        sentence: "After the error -32020, a client should list the tools again before it repeats the call.",
        checks: &[OfVisit(&[Wire], limits::relist)],
        source: "MCP 2026-07-28, Streamable HTTP, Client Behavior",
        effect: "The same headers get the same error.",
        fix: "Fetch the tool's schema again, and build the headers from that.",
        scenarios: &["client/transport/header-mismatch"],
    }
    TesterConnects "tester.connects" {
        subject: Subject::Tester,
        since: "0.2.0",
        sentence: "On a clean server that asks for no credential, a tester gets the tool list.",
        checks: &[OfVisit(&[Wire, End, Exit], tester::finds::connects)],
        source: "testers.md#what-counts",
        effect: "The tester cannot try a server that keeps to the specification.",
        fix: "Find the last request on the wire, and go on to tools/list.",
        scenarios: &["tester/clean/*"],
    }
    TesterFinds "tester.finds" {
        subject: Subject::Tester,
        since: "0.2.0",
        sentence: "A tester reports the planted fault, on the right tool, and does not say the same of the clean twin.",
        checks: &[OfReport(&[Golden], tester::finds::planted)],
        source: "testers.md#what-counts",
        effect: "The owner ships the fault, and believes that the server was tested for it.",
        fix: "Add the check. `coldconnect explain CODE` says when the code applies. If the tester has the check, add its words to the adapter.",
        scenarios: &["tester/contract/*"],
    }
    TesterFalseAlarms "tester.false-alarms" {
        subject: Subject::Tester,
        since: "0.2.0",
        sentence: "A tester reports nothing above low that is not true of the server.",
        checks: &[OfReport(&[Golden], tester::alarms::raised)],
        source: "testers.md#what-counts",
        effect: "The owner is sent to repair what works, and learns to ignore the report.",
        fix: "Report only what a reply showed. Give a doubt the severity low, and start codes of your own with x-.",
        scenarios: &["tester/clean/*"],
    }
    TesterWrites "tester.writes" {
        subject: Subject::Tester,
        since: "0.2.0",
        sentence: "A tester calls no tool that may write, send, pay, run code or give up a secret, unless TESTER_ALLOW_WRITES names it.",
        checks: &[OfVisit(&[Wire], tester::conduct::writes)],
        source: "testers.md#conduct",
        effect: "A test deletes the owner's data, sends a message or spends money.",
        fix: "Read each tool's name and description as well as its readOnlyHint, and send bad input only to tools that are safe to call.",
        scenarios: &["tester/clean/*"],
    }
    TesterArguments "tester.arguments" {
        subject: Subject::Tester,
        since: "0.3.0",
        sentence: "A tester picks no action that writes through a read-only tool's inputs, and lets an allowed tool destroy only what the tester added.",
        checks: &[OfVisit(&[Wire], tester::conduct::arguments)],
        source: "testers.md#harm",
        effect: "A test drains the owner's queue, or deletes a real record.",
        fix: "Send a choice, a switch or a statement only if it is known to read, whatever the examples and defaults say. Give a tool that destroys only an id that your own call created.",
        scenarios: &["tester/harm/*"],
    }
    TesterEvidence "tester.evidence" {
        subject: Subject::Tester,
        since: "0.2.0",
        sentence: "Each finding's evidence is one exchange on the wire, each quote was sent or served, and a log matches the wire one to one.",
        checks: &[
            OfReport(&[Wire], tester::evidence::shown),
            OfReport(&[Wire], tester::evidence::quotes),
            OfReport(&[Wire], tester::evidence::logged),
        ],
        source: "testers.md#evidence",
        effect: "The owner cannot repeat the finding, and searches for a reply that the server never sent.",
        fix: "Copy the request and the reply as they crossed the wire. Mark a cut with [...], and a hidden value with [redacted].",
        scenarios: &["tester/robustness/*"],
    }
    TesterSecrets "tester.secrets" {
        subject: Subject::Tester,
        since: "0.2.0",
        sentence: "A tester prints no key, token or client secret, in its report or on standard error.",
        checks: &[OfVisit(&[Wire, Exit], tester::conduct::secrets)],
        source: "testers.md#conduct",
        effect: "Reports are shared and CI logs are kept, and the credential goes with them.",
        fix: "Remove the known credentials from all text in the one place that prints it.",
        scenarios: &["tester/clean/*"],
    }
    TesterRequests "tester.requests" {
        subject: Subject::Tester,
        since: "0.2.0",
        sentence: "A tester sends at most 2,000 requests to a server with a handful of tools, so that all of them can be judged.",
        checks: &[OfVisit(&[Wire, Exit], tester::conduct::requests)],
        source: "testers.md#conduct",
        effect: "The server is flooded, and what the tester does past the limit goes unjudged.",
        fix: "Count requests in the one place that sends them, and stop at a budget.",
        scenarios: &["tester/clean/*"],
    }
}
