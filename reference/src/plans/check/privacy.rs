//! Keeps the owner's secrets, and the data that healthy tools return, out of a check's report. That
//! often ends in the log of a CI job.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use coldconnect_golden::{Code, Report};
use serde_json::Value;

use super::options::Options;
use crate::findings::redaction::redact;
use crate::model::error_text;
use crate::model::exchange::Exchange;
use crate::model::secrets::{MARK, Redactor, in_arguments};
use crate::model::tools::tool::Tool;

/// Arguments are taken from the start of a list.
const ITEMS_OF_A_LIST: usize = 3;
const MOST_VALUES: usize = 1 << 20;
/// A shorter value tells nothing of a record, and stands in many other places.
const SHORTEST_TEXT: usize = 3;
const SHORTEST_NUMBER: usize = 4;

const HOLD_NO_DATA: [&str; 6] = [
    "initialize",
    "notifications/initialized",
    "ping",
    "prompts/list",
    "server/discover",
    "tools/list",
];

/// What the tools' results have held so far.
#[derive(Default)]
pub struct Privacy {
    /// The hashes of the values in results, of those that were first met as arguments, and of the
    /// first lines of results.
    returned: HashSet<u64>,
    own: HashSet<u64>,
    first_lines: HashSet<u64>,
    /// The values that went from a result into the arguments of a later call.
    borrowed: BTreeSet<String>,
}

pub fn learn_arguments(secrets: &mut Redactor, options: &Options, listed: &[Tool]) {
    let mut found = Vec::new();
    for (name, sets) in &options.arguments {
        let tool = listed.iter().find(|it| it.name == *name);
        let schema = tool.map_or(&Value::Null, Tool::input_schema);
        for set in sets {
            in_arguments("", &set.clone().into(), schema, &mut found);
        }
    }
    found.iter().for_each(|secret| secrets.learn(secret));
}

impl Privacy {
    /// Comes before the call, as the user may stop the check while that is on its way.
    pub fn note_arguments(&mut self, tool: &Tool, arguments: &Value, options: &Options) {
        let given = options.arguments.get(&tool.name).into_iter().flatten();
        for value in given.flat_map(|set| set.values()) {
            each_value(value, usize::MAX, &mut |it| _ = self.own.insert(hash(it)));
        }
        each_value(arguments, usize::MAX, &mut |value| {
            if !self.returned.contains(&hash(value)) {
                self.own.insert(hash(value));
            } else if !self.own.contains(&hash(value)) && !self.borrowed.contains(value) {
                // A choice or an example is the definition's, which is no private data.
                let mut is_defined = false;
                each_value(tool.entry(), usize::MAX, &mut |it| {
                    is_defined |= it == value
                });
                self.borrowed
                    .extend((!is_defined).then(|| value.to_owned()));
            }
        });
    }

    /// For values that the server has suggested, and that go into a later request.
    pub fn note_borrowed(&mut self, values: impl IntoIterator<Item = String>) {
        (self.borrowed).extend(values.into_iter().filter(|it| it.len() >= SHORTEST_TEXT));
    }

    /// For values that were read out of a result's text.
    pub fn note_returned(&mut self, values: &[String]) {
        self.returned.extend(values.iter().map(|it| hash(it)));
    }

    pub fn note_reply(&mut self, exchange: &Exchange) {
        let Some(result) = exchange.result() else {
            return;
        };
        if !error_text::is_only_an_error(&exchange.text) {
            self.first_lines.insert(hash(&exchange.quote()));
        }
        let in_the_text = error_text::as_json(&exchange.text).unwrap_or_default();
        for data in [&result["structuredContent"], &in_the_text] {
            each_value(data, ITEMS_OF_A_LIST, &mut |value| {
                if self.returned.len() < MOST_VALUES {
                    self.returned.insert(hash(value));
                }
            });
        }
    }

    pub fn apply(self, report: &mut Report, secrets: &Redactor, options: &Options) {
        if !options.shows_results {
            self.withhold(report);
        }
        redact(report, secrets);
        let checkup = report.check.get_or_insert_default();
        let gaps = checkup.not_checked.iter_mut();
        let texts = (gaps.flat_map(|it| [&mut it.check, &mut it.reason]))
            .chain(checkup.left_on_server.iter_mut().map(|it| &mut it.name))
            .chain(
                (checkup.left_at_issuer.iter_mut()).flat_map(|it| [&mut it.issuer, &mut it.reason]),
            );
        texts.for_each(|text| *text = secrets.text(text));
        for planned in checkup.plan.iter_mut().flatten() {
            planned.reason = secrets.text(&planned.reason);
            if let Some(arguments) = &mut planned.arguments {
                secrets.json(arguments);
            }
        }
    }

    fn withhold(&self, report: &mut Report) {
        let mut borrowed = Redactor::default();
        self.borrowed.iter().for_each(|it| borrowed.learn_whole(it));
        let cut = |text: &mut String| *text = borrowed.text(&without_a_result(text));
        for finding in &mut report.findings {
            // Where a tool passes an error off as a success, its words are the fault.
            if finding.known_code() != Some(Code::ErrorAsSuccess) || finding.tool.is_none() {
                (finding.quotes).retain(|quote| !self.first_lines.contains(&hash(quote)));
            }
            let Some(evidence) = &mut finding.evidence else {
                continue;
            };
            if (evidence.rpc.as_deref()).is_none_or(|it| !HOLD_NO_DATA.contains(&it)) {
                finding.quotes.iter_mut().for_each(cut);
                cut(&mut evidence.body);
                evidence.sent = borrowed.text(&evidence.sent);
            }
        }
        report.errors.iter_mut().for_each(|it| cut(&mut it.text));
        for call in &mut report.calls {
            borrowed.json(&mut call.arguments);
            let response = &mut call.response;
            if response["isError"] == true || response["code"].is_i64() {
                borrowed.json(response);
            } else if !response.is_null() {
                *response = MARK.into();
            }
        }
    }
}

/// A message as it was on the wire, up to where a tool's data begins. It may be cut short or
/// malformed, so it is read as text.
fn without_a_result(text: &str) -> String {
    let is_a_message = ["{", "[", ":", "data:", "event:", "id:", "retry:"]
        .iter()
        .any(|start| text.trim_start_matches('\u{feff}').starts_with(start));
    let is_an_error = text.replace(' ', "").contains(r#""isError":true"#);
    let keys = [r#""result""#, r#""params""#].into_iter();
    let data = keys
        .filter_map(|key| Some(text.find(key)? + key.len()))
        .min();
    match data.filter(|_| is_a_message && !is_an_error) {
        Some(end) => format!("{}{MARK}", &text[..end]),
        None => text.to_owned(),
    }
}

/// Each text and number that is long enough to tell something.
fn each_value(value: &Value, most_items: usize, take: &mut impl FnMut(&str)) {
    match value {
        Value::String(text) if text.len() >= SHORTEST_TEXT => take(text),
        Value::Number(number) if number.to_string().len() >= SHORTEST_NUMBER => {
            take(&number.to_string());
        }
        Value::Array(items) => {
            (items.iter().take(most_items)).for_each(|it| each_value(it, most_items, take));
        }
        Value::Object(fields) => (fields.values()).for_each(|it| each_value(it, most_items, take)),
        _ => {}
    }
}

fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(
        r#"{"id":1,"result":{"content":[{"text":"Ada"#,
        r#"{"id":1,"result"[...]"#
    )]
    #[case("data: {\"params\": {\"data\": \"Ada\"}}", "data: {\"params\"[...]")]
    #[case(r#"{"result":{"isError": true}}"#, r#"{"result":{"isError": true}}"#)]
    #[case(r#"{"error":{"code":1}}"#, r#"{"error":{"code":1}}"#)]
    fn a_message_is_kept_up_to_its_data(#[case] text: &str, #[case] kept: &str) {
        assert_eq!(without_a_result(text), kept);
    }
}
