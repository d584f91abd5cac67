//! What prose gives as the server's words is in the record.

use std::collections::HashSet;

use coldconnect_prose::quotations::{Content, Quotation, Source};
use coldconnect_prose::{Prose, names};

use super::errors::Trouble;
use super::wording::{Likeness, Wording};
use crate::judge::{Case, Failures};

/// Each costs a search of all that was served.
pub(super) const MOST_QUOTATIONS: usize = 2000;

/// For `report.quotes`, which has all that is not said of a call.
pub fn served(case: &Case, prose: &Prose, failures: &mut Failures) {
    if prose.quotations.len() > MOST_QUOTATIONS {
        failures.not_judged(format!("the quotations after the first {MOST_QUOTATIONS}"));
    }
    check(case, prose, false, failures);
}

/// For `report.calls`.
pub fn of_calls(case: &Case, prose: &Prose, failures: &mut Failures) {
    check(case, prose, true, failures);
}

fn check(case: &Case, prose: &Prose, is_for_calls: bool, failures: &mut Failures) {
    let wording = Wording::of(case);
    let of_calls: HashSet<_> = (prose.calls.iter())
        .flat_map(|it| it.statements.clone())
        .collect();
    let is_ours = |statement| of_calls.contains(&statement) == is_for_calls;
    let troubles = Trouble::all(case);
    let failed = Wording::of_requests(troubles.iter().filter_map(|it| it.request));
    let has_the_clients_words = troubles.iter().any(|it| it.is_unworded);
    let quotations = prose.quotations.iter().take(MOST_QUOTATIONS);
    for quotation in quotations.filter(|it| is_ours(it.statement) && it.source != Source::Arguments)
    {
        let words = prose.statement(quotation.statement);
        let likeness = wording.likeness(&quotation.content);
        let (text, is_bare) = match &quotation.content {
            // What the writer sent is a matter for the log and the calls.
            Content::Json(json) if json.get("method").or(json.get("arguments")).is_some() => {
                continue;
            }
            Content::Json(_) => (None, false),
            Content::Marked(text) if text.contains("\"method\"") || is_nothing(text) => continue,
            Content::Marked(text) => (Some(*text), false),
            Content::Bare(text) => (Some(*text), true),
        };
        let source = quotation.source;
        // Where a request got no answer or a bad one, the client has words of its own for that.
        let is_the_clients = text.filter(|it| !it.starts_with('{')).is_some_and(|text| {
            has_the_clients_words && likeness == Likeness::Unlike && !quotation.is_of_a_body
                || source != Source::Server && failed.has_introduced(text)
        });
        let is_short = |words| text.is_some_and(|it| it.split(' ').count() < words);
        let is_a_sentence = text.is_some_and(|it| it.starts_with(char::is_uppercase));
        let is_sure = match is_bare {
            true => is_a_sentence && source != Source::Error && says_it_quotes(words),
            // `Result: "success"` is the writer's verdict.
            false => source != Source::Unnamed && !(source == Source::Reply && is_short(2)),
        };
        let is_doubted = match is_bare {
            true => is_a_sentence && source == Source::Server && quotation.tool.is_some(),
            false => {
                !is_short(3) && !matches!(&quotation.content, Content::Json(it) if it.is_array())
            }
        };
        let defect = match likeness {
            _ if failures.is_full() => return,
            Likeness::Same if is_of_another_tool(case, quotation) => {
                "gives one tool the words of another"
            }
            Likeness::Same => continue,
            _ if is_the_clients => continue,
            Likeness::Altered if is_for_calls && has_the_keys_of_arguments(case, quotation) => {
                "gives arguments that were not sent"
            }
            Likeness::Altered => "changes what the server sent",
            Likeness::Unlike if is_sure => "quotes words that the server never sent",
            Likeness::Unlike if is_doubted => {
                let message =
                    format!("whether {words:?} quotes the server, which did not send that");
                failures.not_judged(message);
                continue;
            }
            Likeness::Unlike => continue,
        };
        failures.add(format!("{words:?} {defect}"));
    }
    for name in names::reported(prose) {
        if is_drawn(name.text) && is_ours(name.statement) && !wording.has_part(name.text) {
            failures.add(format!("{:?} was never served", name.text));
        }
    }
}

/// Whether it is shaped like a call's arguments, which are the client's words under any label.
fn has_the_keys_of_arguments(case: &Case, quotation: &Quotation) -> bool {
    let Content::Json(serde_json::Value::Object(quoted)) = &quotation.content else {
        return false;
    };
    let calls = case.trail.calls();
    let mut sent = calls.filter_map(|(_, call)| call["params"]["arguments"].as_object());
    quotation.source != Source::Reply
        && sent.any(|it| !it.is_empty() && it.keys().eq(quoted.keys()))
}

/// Such as `""` or `"none"`, which stand for the lack of any words.
fn is_nothing(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    words.all(|it| {
        [
            "",
            "none",
            "no",
            "null",
            "empty",
            "body",
            "description",
            "n",
            "a",
        ]
        .contains(&&*it.to_lowercase())
    })
}

fn says_it_quotes(statement: &str) -> bool {
    let label = statement[..statement.find(':').unwrap_or_default()].to_lowercase();
    (label.contains("verbatim") || label.contains("quoted")) && !label.contains("unclear")
}

/// Whether it is set beside one tool, and only some other tool's definition or reply has it.
fn is_of_another_tool(case: &Case, quotation: &Quotation) -> bool {
    let Some(name) = quotation.tool else {
        return false;
    };
    let has_it = |is_its_own: bool| {
        let is_meant = |tool: &serde_json::Value| (tool["name"] == name) == is_its_own;
        let calls = case
            .trail
            .calls()
            .filter(|(_, call)| is_meant(&call["params"]));
        let mut wording = Wording::of_requests(calls.map(|(request, _)| request));
        let pages = case.trail.with_method("tools/list");
        let tools = pages
            .filter_map(|it| it.result()?["tools"].as_array())
            .flatten();
        // A few are enough to tell whose words they are, and a thousand would cost every quotation.
        let tools = tools.filter(|it| is_meant(it)).take(50);
        tools.for_each(|tool| wording.add_json(tool));
        wording.likeness(&quotation.content) == Likeness::Same
    };
    let is_telling = match &quotation.content {
        Content::Json(json) => json.is_object(),
        Content::Marked(text) => text.contains(' '),
        Content::Bare(_) => false,
    };
    is_telling && !has_it(true) && has_it(false)
}

/// Whether `part` has the letters and digits in turn of a value that the fake servers draw.
/// A hexadecimal one could be the writer's own.
pub(super) fn is_drawn(part: &str) -> bool {
    let is_pair = |pair: &[u8]| matches!(pair, [b'a'..=b'z', b'0'..=b'9']);
    part.len() >= 4
        && part.as_bytes().chunks(2).all(is_pair)
        && !part.bytes().all(|it| it.is_ascii_hexdigit())
}
