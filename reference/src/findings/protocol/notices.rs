//! What a stream carries beside its response: progress, logs, requests and a subscription's news.

use serde_json::Value;

use super::wire::of_meta;
use super::word;
use crate::findings::list::Findings;
use crate::findings::text::holds_a_secret;
use crate::model::json::text_of;
use crate::model::rpc::{LISTEN, LOG_LEVEL_KEY, SUBSCRIPTION_KEY};
use crate::model::secrets::MARK;
use crate::model::transcript::Transcript;

const ACKNOWLEDGED: &str = "notifications/subscriptions/acknowledged";
const CANCELLED: &str = "notifications/cancelled";
const LOG: &str = "notifications/message";
const PROGRESS: &str = "notifications/progress";
/// The notifications that only a subscriber gets, each with the key that asks for it.
const NEWS: [(&str, &str); 4] = [
    ("notifications/tools/list_changed", "toolsListChanged"),
    ("notifications/prompts/list_changed", "promptsListChanged"),
    (
        "notifications/resources/list_changed",
        "resourcesListChanged",
    ),
    ("notifications/resources/updated", "resourceSubscriptions"),
];

pub(super) fn review(it: &Transcript, findings: &mut Findings) {
    let on = format!("The stream of {}", it.method());
    let mut reached = f64::NEG_INFINITY;
    for (place, notice) in it.notices.iter().enumerate() {
        let carries = || format!("{on} carries {}.", word(&notice["method"]));
        let (params, Some(method)) = (&notice["params"], notice["method"].as_str()) else {
            let is_foreign = notice
                .get("id")
                .is_some_and(|id| it.sent.get("id") != Some(id));
            findings.hold("one-stream", is_foreign, || {
                format!("{on} carries the response to another request.")
            });
            continue;
        };
        of_meta(&params["_meta"], it.method(), findings);
        if !method.starts_with("notifications/") {
            findings.hold(no_request(findings), true, carries);
            // The check declares nothing in a handshake.
            let needs_a_capability = ["elicitation/", "roots/", "sampling/"]
                .iter()
                .any(|it| method.starts_with(it));
            findings.hold("negotiated-only", needs_a_capability, || {
                format!(
                    "{on} asks for {}, which the handshake did not declare.",
                    word(&notice["method"])
                )
            });
            continue;
        }
        findings.hold("notification-no-id", notice.get("id").is_some(), || {
            format!("{on} carries {} with an id.", word(&notice["method"]))
        });
        let news = NEWS.iter().find(|(name, _)| *name == method);
        if it.method() == LISTEN {
            of_a_subscription(it, place, news.map(|it| it.1), findings);
        } else {
            findings.hold(
                "stream-related",
                news.is_some() || method == ACKNOWLEDGED,
                carries,
            );
        }
        match method {
            LOG => of_a_log(it, params, findings),
            PROGRESS if !it.is_a_get => {
                let (token, own) = (&params["progressToken"], &it.meta()["progressToken"]);
                let is_late = findings.wire.spent_tokens.contains(&token.to_string())
                    || token == own && place >= it.early;
                findings.hold("progress-stops", is_late, || {
                    format!("{on} reports progress on a request that has had its response.")
                });
                let is_foreign = !is_late && (token != own || token.is_null());
                findings.hold("progress-token", is_foreign, || {
                    format!(
                        "{on} reports progress under the token {}, which the request did not give.",
                        word(token)
                    )
                });
                if let Some(now) = params["progress"]
                    .as_f64()
                    .filter(|_| token == own && !is_late)
                {
                    findings.hold("progress-increases", now <= reached, || {
                        format!("{on} reports the progress {now} after {reached}.")
                    });
                    reached = now;
                }
            }
            CANCELLED => {
                let ends_it = it.method() == LISTEN && params["requestId"] == it.sent["id"];
                findings.hold("cancelled-only-listen", !ends_it, carries);
            }
            _ => {}
        }
    }
    if it.is_a_stream {
        findings.hold(no_request(findings), false, String::new);
    }
    if it.method() == LISTEN && it.has_ended && !it.notices.is_empty() {
        let says_so = |it: &Value| it["method"] == CANCELLED || it.get("method").is_none();
        findings.hold("listen-teardown", !it.notices.iter().any(says_so), || {
            "The server closed a subscription's stream without a word.".into()
        });
    }
    if let Some(token) = it.meta().get("progressToken").filter(|it| it.is_string()) {
        findings.wire.spent_tokens.insert(token.to_string());
    }
}

fn no_request(findings: &Findings) -> &'static str {
    match findings.is_of_a_command {
        true => "stdio-no-request",
        false => "stream-no-request",
    }
}

fn of_a_log(it: &Transcript, params: &Value, findings: &mut Findings) {
    let carries =
        |what: &str| format!("The stream of {} carries a log message{what}.", it.method());
    if it.capabilities.is_object() {
        let is_broken = it.capabilities.get("logging").is_none();
        findings.hold("logging-declared", is_broken, || {
            carries(", and the capabilities lack logging")
        });
    }
    match it.method() {
        LISTEN => findings.hold("log-own-stream", true, || carries("")),
        _ => findings.hold(
            "log-unasked",
            it.meta().get(LOG_LEVEL_KEY).is_none(),
            || carries(", and the request asked for none"),
        ),
    }
    let text = text_of(&params["data"]);
    // The mark stands where the transport has cut out the user's own credential.
    let is_broken = holds_a_secret(&text) || it.echoes_a_credential && text.contains(MARK);
    findings.hold("log-secrets", is_broken, || {
        carries(" that holds a credential")
    });
}

/// `filter` is the key that asks for this notification, if any does.
fn of_a_subscription(it: &Transcript, place: usize, filter: Option<&str>, findings: &mut Findings) {
    let notice = &it.notices[place];
    let method = word(&notice["method"]);
    findings.hold("log-own-stream", false, String::new);
    if place == 0 {
        findings.hold(
            "listen-acknowledged",
            notice["method"] != ACKNOWLEDGED,
            || format!("A subscription opens with {method}."),
        );
    }
    if notice["method"] != CANCELLED {
        let is_broken = notice["params"]["_meta"][SUBSCRIPTION_KEY] != it.sent["id"];
        findings.hold("listen-id", is_broken, || {
            format!("In a subscription, {method} lacks the id of the request that opened it.")
        });
    }
    let is_unasked =
        filter.is_some_and(|key| it.sent["params"]["notifications"].get(key).is_none());
    findings.hold("listen-only-asked", is_unasked, || {
        format!("A subscription carries {method}, which it did not ask for.")
    });
}
