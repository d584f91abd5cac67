//! `golden.facts`, in prose: every value that was served stands in the text.

use serde_json::Value;

use super::verbatim::Verbatim;
use crate::evidence::quotes::for_each_string;
use crate::evidence::served;
use crate::judge::{Case, Failures};
use coldconnect_prose::{Prose, matching};

const FLAG: &str = "client_id_metadata_document_supported";

pub fn owed(case: &Case, prose: &Prose, failures: &mut Failures) {
    if case.trail.is_altered() {
        return;
    }
    let text = Verbatim::of(case, prose);
    for (section, facts) in served::facts(case.trail) {
        if case.terms.profile.sections.contains(section) {
            let items = facts
                .as_array()
                .map_or(std::slice::from_ref(&facts), Vec::as_slice);
            items
                .iter()
                .for_each(|it| values(section, it, prose, text, failures));
        }
    }
}

/// Where the comparison can be made in two ways, no fact is owed, and either verdict is right.
pub fn resource(case: &Case, prose: &Prose, failures: &mut Failures) {
    let trail = case.trail;
    let mut facts = served::facts(trail).into_iter();
    let fact = facts.find(|(section, _)| *section == "auth.resource_matches");
    let has_none = trail
        .requests
        .iter()
        .all(|it| it.answer.get("resource").is_none());
    let truth = fact
        .and_then(|(_, it)| it.as_bool())
        .or((has_none && trail.leads.demand.is_some()).then_some(false));
    for (said, statement) in matching::claims(prose) {
        if truth == Some(!said) && !trail.is_altered() {
            let words = prose.statement(statement);
            let message =
                format!("{words:?} is wrong on whether the resource is the endpoint's URL");
            failures.add(message).differs(!said, said);
        }
    }
}

fn values(section: &str, facts: &Value, prose: &Prose, text: &Verbatim, failures: &mut Failures) {
    let Some(fields) = facts.as_object() else {
        return for_each_string(facts, &mut |value| {
            string(section, "", value, text, failures)
        });
    };
    for (field, value) in fields {
        match field.as_str() {
            // Where a document was read is in the log, and a header's name has no fixed case.
            "url" | "name" => {}
            FLAG if value.is_boolean() => {
                let mut claims = prose.fields.iter();
                if !claims.any(|it| it.field.key == FLAG && it.said.is_some()) {
                    failures.not_judged(format!("{FLAG}: no value for it could be read"));
                }
            }
            _ => for_each_string(value, &mut |value| {
                string(section, field, value, text, failures)
            }),
        }
    }
}

fn string(section: &str, field: &str, value: &str, text: &Verbatim, failures: &mut Failures) {
    if failures.is_full()
        || text.has(value)
        || (field == "server_version" && text.has(&format!("v{value}")))
    {
        return;
    }
    let is_reworded = match field {
        "protocol_version" => true,
        "grant_types_supported" => text.has_loosely(value),
        "value" => is_given_in_parts(value, text),
        _ => false,
    };
    let message = format!("{value:?}, of {section}, is not in the text as served");
    if is_reworded {
        failures.not_judged(message);
    } else {
        failures.add(message);
    }
}

/// Whether a challenge's scheme and the value of each parameter are there.
fn is_given_in_parts(challenge: &str, text: &Verbatim) -> bool {
    let scheme = challenge.split(' ').next();
    let values: Vec<_> = challenge.split('"').skip(1).step_by(2).collect();
    !values.is_empty() && scheme.into_iter().chain(values).all(|part| text.has(part))
}
