//! What a transport met: URLs that it may not request, blocks, redirects and waits.

use std::time::Duration;

use coldconnect_golden::{Code, Severity};
use url::Url;

use super::draft::Draft;
use super::list::Findings;
use crate::model::http::firewall::Block;
use crate::model::http::scope::{Link, Refusal};
use crate::model::seen::{Excerpt, Hop, Incident};

const SLOW: Duration = Duration::from_secs(3);

pub(super) fn review(incident: Incident, findings: &mut Findings) {
    let draft = match incident {
        Incident::Refused {
            url,
            refusal,
            is_a_document,
        } => refused(refusal, is_a_document).of(&url).quoting(&[&url]),
        Incident::LeftUnread { url, shortage } => {
            let note = format!("Something was left unread here: {shortage}.");
            Draft::new(Code::BudgetExhausted, "unread", note)
                .of(&url)
                .quoting(&[&url])
        }
        Incident::Replied { took, .. } if took < SLOW => return,
        Incident::Replied { rpc, took } => {
            let note = format!(
                "The reply to {} came after {:.1} s: the server works, and is slow. The official SDKs wait 60 s or more.",
                rpc.unwrap_or("this request"),
                took.as_secs_f64()
            );
            Draft::new(Code::SlowReply, "late", note).amounting_to(took.as_millis() as u64)
        }
        Incident::Blocked {
            block,
            url,
            reply,
            is_after_a_call,
        } => blocked(&block, &url, &reply, is_after_a_call),
        Incident::Redirected {
            from,
            status,
            location,
            hop,
        } => {
            let Some(draft) = redirected(&from, status, &hop) else {
                let at = findings.at;
                return findings.amend(Code::InsecureUrl, |it| it.at(at).fix(
                    "Answer at this URL without a redirect. What redirects here uses the scheme and port behind the proxy, so make its Location relative, or trust X-Forwarded-Proto and X-Forwarded-Port.",
                ));
            };
            draft.of(from.as_str()).quoting(&[&location])
        }
    };
    findings.add([draft]);
}

fn refused(refusal: Refusal, is_a_document: bool) -> Draft {
    let note = format!("This URL was not requested: {refusal}.");
    let (code, cause) = match refusal {
        Refusal::PrivateHost => (Code::PrivateAddress, "named"),
        Refusal::PrivateAddress(_) => (Code::PrivateAddress, "resolved"),
        Refusal::Insecure => (Code::InsecureUrl, "not-requested"),
        Refusal::OffDomain => (Code::OffDomain, "not-requested"),
        Refusal::Credentials => (Code::CredentialsInUrl, "not-requested"),
        Refusal::SignIn => return Draft::of_a_sign_in_url(note),
    };
    let draft = Draft::new(code, cause, note);
    // Clients read a document wherever it is. Only the probe's own rule keeps it from this one.
    match refusal == Refusal::OffDomain && is_a_document {
        true => draft.severity(Severity::Low).fix(
            "If this domain is yours too, nothing needs repair, but what lies there is unchecked.",
        ),
        false => draft,
    }
}

fn blocked(block: &Block, url: &Url, reply: &Excerpt, is_after_a_call: bool) -> Draft {
    let (code, cause, who) = match block {
        Block::Firewall {
            vendor: Some(vendor),
        } => (Code::BotBlock, *vendor, format!("A firewall ({vendor})")),
        Block::Firewall { vendor: None } => (Code::BotBlock, "firewall", "A firewall".into()),
        Block::RateLimit => (Code::RateLimited, "limit", "A rate limit".into()),
    };
    let note = format!(
        "{who} answered {url} with {}. Nothing was sent after that.",
        reply.status
    );
    let draft = Draft::new(code, cause, note).quoting(&[&reply.text]);
    // Servers must limit calls, so only a limit that keeps a newcomer out is a fault.
    match code == Code::RateLimited && is_after_a_call {
        true => draft.severity(Severity::Low).fix("To let the check finish, lower --rate or exempt your address, or send a Retry-After of at most two minutes."),
        false => draft,
    }
}

/// None where it only explains another finding.
fn redirected(from: &Url, status: u16, hop: &Hop) -> Option<Draft> {
    Some(match *hop {
        Hop::Loop => {
            let note = format!("{from} redirects in a loop, or to something that is no URL.");
            (Draft::new(Code::Redirect, "loop", note).severity(Severity::High))
                .fix("Make the server and its proxy agree on one URL, and answer there.")
        }
        Hop::ToALogin { is_endpoint } => {
            let note = format!(
                "{from} redirects with {status} to a sign-in page: a login wall stands before it."
            );
            let fix = "Take the /.well-known documents out from behind the login wall.";
            (Draft::new(Code::LoginWall, "redirect", note).once_for(""))
                .fix_if((!is_endpoint).then_some(fix))
        }
        Hop::NotForSecrets => {
            let note = format!(
                "{from} redirects with {status} to another origin, where a key, a token or a session may not follow."
            );
            Draft::new(Code::Redirect, "with-a-secret", note)
                .fix("Answer at this URL, or give clients and this check the URL that it leads to.")
        }
        Hop::ByAProxysBackEnd => return None,
        Hop::Followed { is_same_origin } => {
            let reach = if is_same_origin { "same" } else { "other" };
            let change = format!("redirect {status} {reach}-origin");
            Draft::measured_as(
                Code::Redirect,
                &change,
                format!("{from} redirects with {status}."),
            )
        }
    })
}

pub fn unusual_port(endpoint: &Link) -> Option<Draft> {
    let port = endpoint.url.port()?;
    let note = format!("The endpoint is on port {port}, and some hosted clients use only 443.");
    Some(
        Draft::new(Code::PortUnusual, "port", note)
            .quoting(&[&endpoint.written])
            .at(0),
    )
}
