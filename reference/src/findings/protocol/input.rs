//! What a server asks its client for: an elicitation, a sampling or the roots.

use std::collections::BTreeSet;

use serde_json::Value;
use url::Url;

use super::word;
use crate::findings::list::Findings;
use crate::model::secrets::MARK;
use crate::model::secrets::names::is_credential;
use crate::model::tools::schema::{list, types};
use crate::model::transcript::Transcript;

/// `request` is one of the `inputRequests` in the response.
pub(super) fn review(request: &Value, it: &Transcript, findings: &mut Findings) {
    let asks = |what: &str| format!("The result of {} asks for {what}.", it.method());
    let capability = match request["method"].as_str() {
        Some("elicitation/create") => Some("elicitation"),
        Some("sampling/createMessage") => Some("sampling"),
        Some("roots/list") => Some("roots"),
        _ => None,
    };
    findings.hold("input-kinds", capability.is_none(), || {
        asks(&word(&request["method"]))
    });
    let Some(capability) = capability else {
        return;
    };
    let declared = &it.declared()[capability];
    findings.hold("input-declared", declared.is_null(), || {
        asks(&format!("{capability}, which the request did not declare"))
    });
    match capability {
        "elicitation" => of_an_elicitation(&request["params"], declared, findings),
        "sampling" => of_a_sampling(&request["params"], declared, findings),
        _ => {}
    }
}

fn of_an_elicitation(params: &Value, declared: &Value, findings: &mut Findings) {
    let mode = params["mode"].as_str().unwrap_or("form");
    if let Some(modes) = declared.as_object() {
        let is_declared = modes.contains_key(mode) || modes.is_empty() && mode == "form";
        findings.hold("elicitation-modes", !is_declared, || {
            format!(
                "An elicitation has the mode {}, which the request did not declare.",
                word(&mode.into())
            )
        });
    }
    let url = params["url"].as_str().and_then(|it| Url::parse(it).ok());
    let is_whole = params["message"].is_string()
        && if mode == "url" {
            url.is_some()
        } else {
            params["requestedSchema"].is_object()
        };
    findings.hold("elicitation-parameters", !is_whole, || {
        "An elicitation lacks a required parameter.".into()
    });

    if let Some(url) = url {
        let tells = |(name, value): (std::borrow::Cow<str>, std::borrow::Cow<str>)| {
            let is_an_address = value
                .split_once('@')
                .is_some_and(|(_, host)| host.contains('.'));
            (is_credential(&name) || is_an_address || value.contains(MARK))
                .then(|| name.into_owned())
        };
        let part = (url.password().map(|_| "password".to_owned()))
            .or_else(|| url.query_pairs().find_map(tells));
        findings.hold_as(
            "url-no-user-data",
            part.is_some(),
            || {
                format!(
                    "An elicitation's URL holds a credential or an address, as {}.",
                    word(&part.into())
                )
            },
            |it| it.showing(""),
        );
    } else if mode == "form" {
        let mut fields = params["requestedSchema"]["properties"]
            .as_object()
            .into_iter()
            .flatten();
        let secret = fields.find(|(name, schema)| {
            types(schema).any(|it| it == "string")
                && (is_credential(name) || schema["format"] == "password")
        });
        let name = Value::from(secret.map(|it| it.0.as_str()));
        findings.hold("form-no-secrets", secret.is_some(), || {
            format!("A form asks the user for {}.", word(&name))
        });
    }
}

fn of_a_sampling(params: &Value, declared: &Value, findings: &mut Findings) {
    if declared.is_object() {
        let offers_tools = params.get("tools").or(params.get("toolChoice")).is_some();
        let is_broken = offers_tools && declared.get("tools").is_none();
        findings.hold("sampling-tools", is_broken, || {
            "A sampling offers tools, which the request did not declare.".into()
        });
    }
    let mut open = BTreeSet::new();
    for message in list(&params["messages"]).chain([&Value::Null]) {
        let content = &message["content"];
        let blocks = Vec::from_iter(list(content).chain(content.is_object().then_some(content)));
        let ids = |kind: &str, key: &str| {
            BTreeSet::from_iter(
                blocks
                    .iter()
                    .filter(|it| it["type"] == kind)
                    .map(|it| it[key].to_string()),
            )
        };
        let results = ids("tool_result", "toolUseId");
        if !open.is_empty() {
            findings.hold("sampling-uses-answered", !open.is_subset(&results), || {
                "In a sampling, a tool use is not followed by its result.".into()
            });
        }
        open = ids("tool_use", "id");
        if !results.is_empty() {
            let is_mixed = blocks.iter().any(|it| it["type"] != "tool_result");
            findings.hold("sampling-results-alone", is_mixed, || {
                "In a sampling, a message holds tool results and other content.".into()
            });
        }
        if !message.is_null() {
            let is_whole = matches!(message["role"].as_str(), Some("user" | "assistant"))
                && (content.is_object() || content.is_array());
            findings.hold("sampling-message", !is_whole, || {
                format!(
                    "In a sampling, a message has the role {}, or has no content.",
                    word(&message["role"])
                )
            });
        }
    }
}
