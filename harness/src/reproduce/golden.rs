//! A golden file that is fair to probes which do less than the reference probe, as the rulings let them.

use std::collections::BTreeSet;

use coldconnect_golden::{Code, Outcome};
use coldconnect_servers::Event;
use serde_json::{Value, json};

use super::search::{Attempt, Claim};
use super::source::is_about_a_call;
use super::stock::is_asked_of_probes;
use crate::base::SUITE_VERSION;

/// What a visit must come to before it can find `code`.
fn grounds(code: Code) -> Vec<Event> {
    let event = |name: &&str| serde_json::from_value(json!(name)).ok();
    code.about().seen_after.iter().filter_map(event).collect()
}

fn expected(attempt: &Attempt, claim: &Claim) -> Value {
    let mut expected = json!({ "code": claim.code });
    match &claim.tool {
        _ if claim.known.is_some_and(is_about_a_call) => expected["tool"] = "{called_tool}".into(),
        Some(tool) if attempt.config.extra_tool_names().any(|name| name == tool) => {
            expected["tool"] = tool.as_str().into();
        }
        _ => {}
    }
    // Without `when`, a finding waits for the trap, which may be another fault's.
    let grounds = claim.known.map(grounds).unwrap_or_default();
    let is_owed_always = attempt.config.is_for_a_tester();
    if !is_owed_always
        && !grounds.is_empty()
        && grounds.iter().all(|event| attempt.reached.contains(event))
    {
        expected["when"] = json!(grounds);
    }
    expected
}

pub(super) fn golden(attempt: &Attempt, shown: &[Claim], added: &[Claim]) -> Value {
    let is_seen = |code: Code| attempt.seen.iter().any(|claim| claim.known == Some(code));
    let is_owed = |claim: &&Claim| {
        claim.known.is_some_and(|code| match code {
            _ if attempt.config.is_for_a_tester() => code != Code::SlowReply,
            _ if !is_asked_of_probes(code) => false,
            Code::KeyOnly if is_seen(Code::ChallengeNotBearer) => false,
            Code::AuthLate | Code::Redirect | Code::ToolListIncomplete => true,
            // A late demand owes no discovery.
            _ => !is_seen(Code::AuthLate) || code.about().names_a_tool(),
        })
    };
    let (owed, optional): (Vec<_>, Vec<_>) = shown.iter().partition(is_owed);
    let kin: BTreeSet<_> = (attempt.seen.iter().filter_map(|claim| claim.known))
        .flat_map(|code| code.about().may_pass_for)
        .filter(|&&code| !is_seen(code))
        .map(|code| code.as_str())
        .collect();
    let tolerated = (optional.into_iter().chain(added))
        .map(|claim| expected(attempt, claim))
        .chain(kin.into_iter().map(|code| json!({ "code": code })));
    let mut golden = json!({
        "schema_version": 1,
        "written_for": SUITE_VERSION,
        "outcome": attempt.probed.report.outcome,
        "findings": Value::from_iter(owed.into_iter().map(|claim| expected(attempt, claim))),
        "tolerated": Value::from_iter(tolerated),
    });

    // A probe need not follow a redirect, nor speak the stateless revision.
    let hurdles = [Code::Redirect, Code::InitializeRefused].into_iter();
    let hurdles: Vec<_> = hurdles
        .filter(|&code| is_seen(code))
        .map(Code::as_str)
        .collect();
    let passed = match attempt.probed.report.outcome {
        Outcome::Open => Event::HandshakeCompleted,
        Outcome::AuthRequired => Event::Demand,
        Outcome::Blocked => Event::Block,
        Outcome::Failed => return golden,
    };
    if let Some((first, others)) = hurdles.split_first() {
        golden["alternatives"] = json!([{
            "unless": [passed],
            "outcome": "failed",
            "findings": [{ "code": first, "or": others, "when": ["handshake"] }],
        }]);
    }
    golden
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_event_in_the_file_of_a_code_exists() {
        for &code in Code::ALL {
            assert_eq!(grounds(code).len(), code.about().seen_after.len(), "{code}");
        }
    }
}
