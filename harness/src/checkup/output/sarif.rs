//! `--sarif`: SARIF 2.1.0 as GitHub's code scanning takes it. That refuses a location which is a URL
//! and shows a result even if it is suppressed, so each lies in a file, and what is excused is left out.

use std::collections::BTreeMap;

use anyhow::Result;
use coldconnect_golden::{Area, LeftOnServer, Severity};
use serde_json::{Value, json};

use super::sources::{Place, Sources};
use crate::base::SUITE_VERSION;
use crate::base::text::printable_json;
use crate::checkup::causes::{Case, Cause};
use crate::checkup::digest::Digest;
use crate::checkup::words::{name, one_line, sentence};
use crate::output::notices::{About, UNFINISHED};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub shows no more of a run.
const MOST_RESULTS: usize = 5_000;
const MOST_CHARACTERS: usize = 1_000;

pub(crate) fn render(digest: &Digest) -> Result<String> {
    let tools = Vec::from_iter(digest.tools.iter().map(|it| &*it.name));
    let sources = Sources::find(&digest.source, &tools)?;
    let (mut rules, mut results) = (BTreeMap::new(), Vec::new());
    if let Some(shortfall) = digest.shortfall {
        let (code, place) = (UNFINISHED.code, sources.of(None));
        rules.insert(
            code,
            rule(code, Some(UNFINISHED), Area::Connect, Severity::High),
        );
        results.push(result(
            code,
            Severity::High,
            &sentence(shortfall),
            place,
            code,
        ));
    }
    for cause in digest.causes.iter().filter(|it| it.counts()) {
        (rules.entry(cause.code.as_str()))
            .or_insert_with(|| rule(&cause.code, cause.about, cause.area, cause.severity));
        results.extend(
            cause
                .cases
                .iter()
                .flat_map(|it| of_a_case(cause, it, &sources)),
        );
    }
    results.truncate(MOST_RESULTS);
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "coldconnect",
                "semanticVersion": SUITE_VERSION,
                "rules": Vec::from_iter(rules.into_values()),
            } },
            "invocations": [{
                "executionSuccessful": digest.shortfall.is_none(),
                "toolExecutionNotifications": Vec::from_iter(digest.left.iter().map(left_behind)),
            }],
            "results": results,
        }],
    });
    Ok(printable_json(&format!("{log:#}\n")).into_owned())
}

fn left_behind(left: &LeftOnServer) -> Value {
    let text = format!("Left on the server by {}: {}", left.tool, left.name);
    json!({ "level": "warning", "message": message(&one_line(&text, MOST_CHARACTERS)) })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

/// In a message, brackets make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let text = text
        .replace('\\', r"\\")
        .replace('[', r"\[")
        .replace(']', r"\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

fn rule(code: &str, about: Option<About>, area: Area, severity: Severity) -> Value {
    let (meaning, effect, fix) = about.map_or((code, "", ""), |it| (it.meaning, it.effect, it.fix));
    let first_sentence = meaning.split_inclusive(". ").next().unwrap_or(meaning);
    let mut rule = json!({
        "id": code,
        "shortDescription": message(first_sentence.trim_end()),
        "fullDescription": message(meaning),
        "help": message(&format!("{effect} {fix}")),
        "defaultConfiguration": { "level": level(severity) },
        "properties": { "tags": [area] },
    });
    if area == Area::Security {
        rule["properties"]["security-severity"] = json!(match severity {
            Severity::High => "8.0",
            Severity::Medium => "5.0",
            Severity::Low => "2.0",
        });
    }
    rule
}

/// A result for each tool, as each has a place of its own.
fn of_a_case(cause: &Cause, case: &Case, sources: &Sources) -> Vec<Value> {
    let fix = (case.fix.as_ref().or(cause.fix.as_ref())).map(|it| format!(" Fix: {it}"));
    let words = one_line(
        &(case.note.clone() + &fix.unwrap_or_default()),
        MOST_CHARACTERS,
    );
    let of_a_finding = |(at, fingerprint): (usize, &Option<String>)| {
        let tool = case.tools.get(at).map(String::as_str);
        let text = tool.map_or(words.clone(), |it| format!("{}: {words}", name(it)));
        let identity = fingerprint.clone().unwrap_or_else(|| {
            let said = json!([cause.code, tool, case.note]).to_string();
            coldconnect_probe::short_digest(&said)
        });
        result(
            &cause.code,
            cause.severity,
            &text,
            sources.of(tool),
            &identity,
        )
    };
    case.fingerprints
        .iter()
        .enumerate()
        .map(of_a_finding)
        .collect()
}

/// GitHub knows an alert again only by `primaryLocationLineHash`.
fn result(code: &str, severity: Severity, text: &str, place: &Place, identity: &str) -> Value {
    json!({
        "ruleId": code,
        "level": level(severity),
        "message": message(text),
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": place.uri },
            "region": { "startLine": place.line },
        } }],
        "partialFingerprints": { "primaryLocationLineHash": identity },
    })
}
