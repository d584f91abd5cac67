//! What `--fixed` changed, as a client sees it.

use std::collections::{BTreeSet, HashSet};

use anstyle::Style;
use anyhow::Result;
use coldconnect_golden::Code;
use coldconnect_scenarios::{Scenario, ToolChoice};
use coldconnect_servers::{Config, Meaning, Setting};
use serde_json::{Value, json};

use super::tour::{SESSION_HEADER, Stop, tour};
use crate::base::console::{DIM, GREEN, RED, note};
use crate::base::text::{clipped, printable};

/// These differ between any two replies, or follow from the body.
const UNSTEADY_HEADERS: [&str; 3] = ["date", "content-length", SESSION_HEADER];
const MOST_LINES: usize = 6;
const MOST_CHARACTERS: usize = 240;

pub(super) async fn describe(
    faulty: &Config,
    mended: &Config,
    setting: &Setting,
) -> Result<String> {
    let (readable, deliveries) = without_deliveries(faulty)?;
    let (before, after) = (
        tour(&readable, setting).await?,
        tour(mended, setting).await?,
    );
    let mut text = deliveries;
    for old in &before {
        if let Some(new) = after.iter().find(|new| new.name == old.name) {
            // Beside an error, all of a good reply's body is new, and says nothing of the repair.
            let has_body = old.exchange.status() == new.exchange.status();
            text += &difference(old.name, &facts(old, true), &facts(new, has_body));
        }
    }
    // A fault in TLS or DNS, or one that only some clients meet, shows in no reply of the tour.
    if text.is_empty() {
        let settings = |config| leaves("", &json!(config));
        text = difference(
            "the scenario's settings",
            &settings(faulty),
            &settings(mended),
        );
    }
    Ok(text)
}

/// The keys of a `[[change]]` that alter a reply's bytes or its timing, and how each reads without
/// and with the repair. A tour would show nothing of them, or take them for no reply.
const DELIVERIES: [(&str, &str, &str); 7] = [
    (
        "body",
        "the body is {}",
        "the body is the reply's JSON alone",
    ),
    (
        "body_base64",
        "the body is raw bytes",
        "the body is the reply's JSON",
    ),
    ("charset", "the text is in {}", "the text is in UTF-8"),
    (
        "encoding",
        "the body is compressed with {}, unasked",
        "the body is as the request accepts it",
    ),
    (
        "length",
        "Content-Length is wrong: {}",
        "Content-Length is the body's length",
    ),
    (
        "stays_open",
        "the reply never ends",
        "the reply ends after its body",
    ),
    (
        "delay_ms",
        "the reply starts after {} ms",
        "the reply starts at once",
    ),
];

/// The server without those keys, and how mending them reads.
fn without_deliveries(faulty: &Config) -> Result<(Config, String)> {
    let (mut tree, mut text) = (json!(faulty), String::new());
    let is_set = |value: &Value| {
        ![json!(null), json!(false), json!(0), json!({}), json!([])].contains(value)
    };
    let Some(changes) = tree["change"].as_array_mut() else {
        return Ok((faulty.clone(), text));
    };
    for change in changes.iter_mut().filter_map(Value::as_object_mut) {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for (key, wrong, right) in DELIVERIES {
            if let Some(value) = change.shift_remove(key).filter(is_set) {
                // Written out, as a byte order mark or a missing line break is not to be seen.
                let value = value
                    .as_str()
                    .map_or(value.to_string(), |it| format!("{it:?}"));
                before.push(wrong.replace("{}", &value));
                after.push(right.to_owned());
            }
        }
        let on = change.get("on").and_then(Value::as_str).unwrap_or_default();
        text += &difference(&format!("how the {on} reply is sent"), &before, &after);
    }
    let does_more = |(key, value): (&String, &Value)| key != "on" && is_set(value);
    changes.retain(|change| change.as_object().into_iter().flatten().any(does_more));
    let readable: Config = serde_json::from_value(tree)?;
    // Whom the servers are for is no key, so it was lost on the way.
    Ok(match faulty.is_for_a_tester() {
        true => (readable.for_a_tester(), text),
        false => (readable, text),
    })
}

/// The findings on a scenario's own tools that no rule can mend, as they need their author's words.
pub(super) fn left_unmended(scenario: &Scenario) -> String {
    let has_own_tools = scenario.config.extra_tool_names().next().is_some();
    let readings = scenario.golden.readings.iter().filter(|_| has_own_tools);
    let expected = readings.flat_map(|reading| reading.findings.iter().chain(&reading.tolerated));
    let left = expected.filter_map(|expected| {
        let code = Code::parse(expected.codes.first()?)?;
        let needs = code.about().left_to_its_author?;
        match &expected.tool {
            ToolChoice::Named(tool) => Some(format!(
                "Not mended: {code} on {tool}, which needs {needs}."
            )),
            _ => None,
        }
    });
    let left = BTreeSet::from_iter(left);
    left.iter().map(|line| note(&printable(line))).collect()
}

/// Nothing if the two hold the same lines.
fn difference(heading: &str, before: &[String], after: &[String]) -> String {
    let lines = only_in(before, after, '-', RED) + &only_in(after, before, '+', GREEN);
    match lines.is_empty() {
        true => lines,
        false => format!("  {heading}\n{lines}"),
    }
}

fn only_in(these: &[String], others: &[String], sign: char, style: Style) -> String {
    let others: HashSet<_> = others.iter().collect();
    let own: Vec<_> = these.iter().filter(|line| !others.contains(line)).collect();
    let mut text: String = own
        .iter()
        .take(MOST_LINES)
        .map(|line| {
            format!(
                "    {style}{sign} {}{style:#}\n",
                printable(&clipped(line, MOST_CHARACTERS))
            )
        })
        .collect();
    if own.len() > MOST_LINES {
        text += &format!(
            "    {DIM}{sign} and {} more{DIM:#}\n",
            own.len() - MOST_LINES
        );
    }
    text
}

/// An exchange as lines that can be compared one by one.
fn facts(stop: &Stop, with_body: bool) -> Vec<String> {
    let exchange = &stop.exchange;
    let mut lines = vec![format!("{} {}", exchange.method, exchange.url)];
    let Some(reply) = &exchange.reply else {
        lines.push("no reply".into());
        return lines;
    };
    lines.push(format!("HTTP {}", reply.status));
    lines.extend((reply.meaning == Meaning::Stalls).then(|| "the body never ends".into()));
    let headers = reply
        .headers
        .iter()
        .filter(|(name, _)| !UNSTEADY_HEADERS.contains(&name.as_str()));
    lines.extend(headers.map(|(name, value)| format!("{name}: {value}")));
    match stop.answer() {
        _ if !with_body => {}
        answer @ Value::Object(_) => lines.extend(leaves("", &answer)),
        _ => lines.extend((!reply.body.is_empty()).then(|| reply.body.trim().to_owned())),
    }
    lines
}

/// `path: value` for each field. An item of a list goes by its name, so that one more tool does
/// not move the others.
fn leaves(path: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            let dot = if path.is_empty() { "" } else { "." };
            fields
                .iter()
                .flat_map(|(key, field)| leaves(&format!("{path}{dot}{key}"), field))
                .collect()
        }
        Value::Array(items) if items.first().is_some_and(|item| item["name"].is_string()) => {
            items.iter().flat_map(named_fields).collect()
        }
        _ => vec![format!("{path}: {value}")],
    }
}

fn named_fields(item: &Value) -> impl Iterator<Item = String> {
    let name = item["name"].as_str().unwrap_or_default();
    let fields = item
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| *key != "name");
    fields.map(move |(key, field)| format!("{name}.{key}: {field}"))
}
