//! Firewalls and rate limits: whom they stop, and the page that they show.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::answer::Answer;
use super::incoming::Incoming;
use crate::config::edge::{Block, BlockPage, BlockedClients};
use crate::placeholders::Placeholders;
use crate::wire::record::Meaning;

const RETRY_AFTER: Duration = Duration::from_secs(1);

/// The product names, in lower case, that common libraries send by default.
const LIBRARY_USER_AGENTS: [&str; 21] = [
    "aiohttp",
    "axios",
    "bun",
    "curl",
    "deno",
    "go-http-client",
    "java",
    "java-http-client",
    "libwww-perl",
    "node",
    "node-fetch",
    "okhttp",
    "python",
    "python-httpx",
    "python-httpx2",
    "python-requests",
    "python-urllib",
    "python-urllib3",
    "ruby",
    "undici",
    "wget",
];

#[derive(Default)]
pub(super) struct Memory {
    passed: usize,
    set_in: Option<Instant>,
    first_user_agent: Option<String>,
    /// The User-Agent whose `server/discover` was the last thing blocked.
    blocked_discovery: Option<String>,
}

pub(super) fn judge(
    block: &Block,
    request: &Incoming,
    memory: &mut Memory,
    names: &Placeholders,
) -> Option<Answer> {
    if memory.passed < block.after {
        memory.passed += 1;
        return None;
    }
    if block.lifts && memory.set_in.get_or_insert_with(Instant::now).elapsed() >= RETRY_AFTER {
        return None;
    }
    let agent = request.header("user-agent").unwrap_or_default();
    let cookie = format!("clearance={}", names.get("nonce"));
    let is_first = memory.first_user_agent.is_none();
    let first_agent = memory
        .first_user_agent
        .get_or_insert_with(|| agent.to_owned());
    let is_stopped = match block.who {
        BlockedClients::Everyone => true,
        BlockedClients::FirstUserAgent => first_agent == agent,
        BlockedClients::LibraryUserAgents => {
            let product = agent.split(['/', ' ']).next().unwrap_or_default();
            LIBRARY_USER_AGENTS.contains(&product.to_lowercase().as_str())
        }
        BlockedClients::NoUserAgent => agent.is_empty(),
        BlockedClients::FirstRequest => is_first,
        BlockedClients::NoCookie => !request
            .header("cookie")
            .is_some_and(|sent| sent.contains(&cookie)),
    };
    // The `initialize` after a refused `server/discover` is the same handshake, with the same fate.
    let is_same_handshake = memory.blocked_discovery.take().as_deref() == Some(agent)
        && request.rpc_method() == Some("initialize");
    if !is_stopped && !is_same_handshake {
        return None;
    }
    if request.rpc_method() == Some("server/discover") {
        memory.blocked_discovery = Some(agent.to_owned());
    }
    let mut answer = page(block.page, names.get("nonce")).means(Meaning::Block);
    if block.who == BlockedClients::NoCookie {
        answer = answer.header("set-cookie", &format!("{cookie}; Path=/; Secure; HttpOnly"));
    }
    Some(answer)
}

fn page(page: BlockPage, id: &str) -> Answer {
    match page {
        BlockPage::Challenge => {
            let markup = format!(
                "<noscript>Enable JavaScript and cookies to continue</noscript>\
                 <script src=\"/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1?ray={id}\"></script>"
            );
            with_cdn_headers(Answer::page(403, "Just a moment...", &markup), id)
                .header("cf-mitigated", "challenge")
        }
        BlockPage::BrowserSignature => with_cdn_headers(Answer::text(403, "error code: 1010"), id),
        BlockPage::Checkpoint => Answer::page(
            429,
            "Vercel Security Checkpoint",
            &format!("<p>We're verifying your browser</p><p>{id}</p>"),
        )
        .header("server", "Vercel")
        .header("x-vercel-mitigated", "challenge"),
        BlockPage::Captcha => Answer::page(
            405,
            "Human Verification",
            &format!("<div id=\"captcha-container\" data-key=\"{id}\"></div>"),
        )
        .header("server", "awselb/2.0")
        .header("x-amzn-waf-action", "captcha"),
        BlockPage::AccessDenied => {
            let markup = format!(
                "<h1>Access Denied</h1>You don't have permission to access this resource on this server.\
                 <p>Reference #18.{id}</p>"
            );
            Answer::page(403, "Access Denied", &markup).header("server", "AkamaiGHost")
        }
        BlockPage::RateLimit => Answer::json(
            429,
            &json!({ "error": "Too many requests", "request_id": id }),
        )
        .header("retry-after", &RETRY_AFTER.as_secs().to_string())
        .limits_the_rate(),
    }
}

pub(super) fn with_cdn_headers(answer: Answer, id: &str) -> Answer {
    answer
        .header("server", "cloudflare")
        .header("cf-ray", &format!("{id}-OSL"))
}
