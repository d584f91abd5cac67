//! `report.calls`, in prose. What it quotes of a response is checked as any quotation is.

use coldconnect_prose::Prose;
use coldconnect_prose::calls::{self, Passage};
use coldconnect_prose::quotations::{Content, Quotation, Source};
use serde_json::Value;

use super::quotes::MOST_QUOTATIONS;
use super::verbatim::{Verbatim, squeezed};
use super::wording::{Likeness, Wording};
use crate::evidence::quotes::for_each_string;
use crate::evidence::request::Request;
use crate::judge::{Case, Failures};

/// A response that is cut keeps 40 characters, of which about this many are letters and digits.
const LEAST_KEPT: usize = 24;

fn quotations<'p>(prose: &'p Prose, passage: &Passage) -> &'p [Quotation<'p>] {
    let all = &prose.quotations[..prose.quotations.len().min(MOST_QUOTATIONS)];
    let place = |statement| all.partition_point(|it| it.statement < statement);
    &all[place(passage.statements.start)..place(passage.statements.end)]
}

pub fn left_out(case: &Case, prose: &Prose, failures: &mut Failures) {
    let text = Verbatim::of(case, prose);
    for (request, message) in case.trail.calls() {
        let (tool, arguments) = (&message["params"]["name"], &message["params"]["arguments"]);
        let mut about = prose.calls.iter().filter(|it| *tool == it.tool);
        let has_arguments = arguments
            .as_object()
            .into_iter()
            .flatten()
            .all(|(key, value)| {
                let value = value.as_str().map_or(value.to_string(), str::to_owned);
                text.has_loosely(&format!("{key}{value}")) || text.is_quoted(&value)
            });
        let has_a_reply = (about.clone().flat_map(|it| quotations(prose, it))).any(|it| {
            it.source == Source::Reply && Wording::of(case).likeness(&it.content) != Likeness::Same
        });
        let (is_whole, is_shown) = how_much_of(request, text);
        let defect = match () {
            _ if !is_shown && !has_arguments => {
                "is not among the calls, with its arguments and response"
            }
            _ if !is_shown && !about.any(|it| it.tells_the_outcome) => {
                "is given without its response"
            }
            _ if !is_shown && has_a_reply => "is given a response that it did not get",
            _ if !has_arguments && about.next().is_none() => "is given without its arguments",
            _ => {
                if !has_arguments {
                    failures.not_judged(format!("{request}: its arguments could not be read"));
                }
                if !is_whole {
                    let message = format!(
                        "{request}: its response is not quoted whole, or with its cuts marked"
                    );
                    failures.not_judged(message);
                }
                continue;
            }
        };
        failures.add(format!("{request} {defect}")).at([request]);
    }
}

/// Whether the text has all of the response or marks a cut in it, and whether it has any of it.
fn how_much_of(request: &Request, text: &Verbatim) -> (bool, bool) {
    let Some(reply) = request.result().or(request.error()) else {
        return (true, true);
    };
    let blocks = reply["content"].as_array().into_iter().flatten();
    let mut strings = Vec::new();
    for block in blocks
        .map(|block| &block["text"])
        .chain([&reply["message"]])
    {
        let inner = serde_json::from_str(block.as_str().unwrap_or_default()).ok();
        let inner: Option<Value> = inner.filter(Value::is_object);
        for_each_string(inner.as_ref().unwrap_or(block), &mut |it| {
            strings.push(squeezed(it))
        });
    }
    let starts = |it: &String| text.has_loosely(&it[..it.floor_char_boundary(LEAST_KEPT)]);
    let is_shown = strings.is_empty() || strings.iter().any(starts);
    (
        strings.iter().all(|it| text.has_loosely(it)) || is_shown && text.has_a_cut,
        is_shown,
    )
}

pub fn invented(case: &Case, prose: &Prose, failures: &mut Failures) {
    let (wording, calls) = (Wording::of(case), Vec::from_iter(case.trail.calls()));
    let is_of = |passage: &Passage, call: &Value| call["params"]["name"] == passage.tool;
    // Tools that one statement names share what follows it.
    for group in prose
        .calls
        .chunk_by(|a, b| a.statements.start == b.statements.start)
    {
        for passage in group.iter().filter(|it| it.is_claimed) {
            if !calls.iter().any(|(_, call)| is_of(passage, call)) {
                failures.add(format!("{} was never called", passage.tool));
            }
        }
        let sent = calls
            .iter()
            .filter(|(_, call)| group.iter().any(|it| is_of(it, call)));
        let sent: Vec<_> = sent
            .map(|(request, call)| (*request, &call["params"]["arguments"]))
            .collect();
        let Some((request, arguments)) = sent.first().filter(|_| !failures.is_full()) else {
            continue;
        };
        let quoted = quotations(prose, &group[0])
            .iter()
            .filter_map(|it| match &it.content {
                Content::Json(json) if it.source == Source::Arguments && json.is_object() => {
                    let is_of_a_schema =
                        json.get("properties").is_some() || json.get("type").is_some();
                    let is_else = is_of_a_schema
                        || json.get("arguments").is_some()
                        || json.get("method").is_some();
                    Some(json)
                        .filter(|_| !is_else && wording.likeness(&it.content) != Likeness::Same)
                }
                _ => None,
            });
        let is_empty = |it: &Value| it.as_object().is_none_or(|it| it.is_empty());
        let were_sent = |claimed: &&Value| {
            (sent.iter()).any(|(_, it)| it == claimed || is_empty(it) && is_empty(claimed))
        };
        let objects = group
            .iter()
            .filter_map(|it| it.arguments.as_ref())
            .chain(quoted);
        let objects = objects.filter(|it| !were_sent(it)).map(Value::to_string);
        let keys = arguments.as_object().into_iter().flat_map(|it| it.keys());
        let values = keys.flat_map(|key| calls::values_of(prose, &group[0], key));
        let values = values
            .filter(|it| !wording.has_excerpt(it))
            .map(str::to_owned);
        if let Some(claimed) = objects.chain(values).next() {
            let words = prose.statement(group[0].statements.start);
            let message = format!("the arguments under {words:?} are not those that were sent");
            failures
                .add(message)
                .differs(arguments, claimed)
                .at([*request]);
        }
    }
}
