//! `report.calls`.

use coldconnect_golden::Report;
use serde_json::Value;

use crate::base::text::ascii_only;
use crate::evidence::quotes::is_whole_or_marked;
use crate::evidence::request::Request;
use crate::judge::matching::Pairs;
use crate::judge::{Case, Failures};

pub fn matches(case: &Case, report: &Report, failures: &mut Failures) {
    let trail = case.trail;
    let sent: Vec<_> = trail.calls().collect();
    let params = |fact: usize| &sent[fact].1["params"];
    let is_same_tool =
        |fact: usize, entry: usize| params(fact)["name"] == *report.calls[entry].tool;
    let has_arguments = |fact: usize, entry: usize| {
        let (sent, claimed) = (&params(fact)["arguments"], &report.calls[entry].arguments);
        let is_empty = |value: &Value| {
            value.is_null() || value.as_object().is_some_and(|fields| fields.is_empty())
        };
        sent == claimed || (is_empty(sent) && is_empty(claimed))
    };
    let has_response =
        |fact: usize, entry: usize| is_response(sent[fact].0, &report.calls[entry].response);

    let mut pairs = Pairs::new(sent.len(), report.calls.len());
    pairs.extend(|fact, entry| is_same_tool(fact, entry) && has_arguments(fact, entry));
    pairs.extend(is_same_tool);
    for (fact, entry) in pairs.iter() {
        let (request, call) = (sent[fact].0, &report.calls[entry]);
        if !has_arguments(fact, entry) {
            let message = format!(
                "calls[{entry}].arguments are not those sent to {}",
                call.tool
            );
            failures
                .add(message)
                .differs(&params(fact)["arguments"], &call.arguments)
                .at([request]);
        }
        // The same call made twice may have had two replies, and either entry may hold either.
        let is_twin = |other: &usize| params(*other) == params(fact);
        if !(0..sent.len())
            .filter(is_twin)
            .any(|twin| has_response(twin, entry))
        {
            let message = format!(
                "calls[{entry}].response is not the reply, whole or with [...] at every cut and 40 characters kept"
            );
            let reply = request.result().or(request.error()).unwrap_or_default();
            failures
                .add(message)
                .differs(reply, &call.response)
                .at([request]);
        }
    }
    for request in pairs.lone_facts().map(|fact| sent[fact].0) {
        failures
            .add(format!("{request} is not among the calls"))
            .at([request]);
    }
    // Each request that was too large to be read may have been one of the calls.
    let unread = trail.requests.iter().filter(|it| it.was_too_large());
    for entry in pairs.lone_entries().skip(unread.count()) {
        failures.add(format!(
            "calls[{entry}], {}, was never sent",
            report.calls[entry].tool
        ));
    }
}

fn is_response(request: &Request, claimed: &Value) -> bool {
    let body = request.reply().map(|reply| reply.body.as_str());
    if (claimed.as_str().zip(body)).is_some_and(|(text, body)| is_whole_or_marked(text, body)) {
        return true;
    }
    let Some(reply) = request.result().or(request.error()) else {
        // No JSON-RPC reply came. Whatever the HTTP reply held may stand in for one.
        return claimed.is_null() || *claimed == request.answer;
    };
    [reply, &request.answer]
        .into_iter()
        .any(|served| match claimed {
            Value::Null if request.is_altered() => true,
            Value::String(text) => is_text_of(text, served),
            _ => is_same_json(claimed, served),
        })
}

/// A null and a missing key are the same, and a long string may be cut.
fn is_same_json(claimed: &Value, served: &Value) -> bool {
    match (claimed, served) {
        (Value::String(claimed), Value::String(served)) => is_whole_or_marked(claimed, served),
        (Value::Array(claimed), Value::Array(served)) => {
            claimed.len() == served.len()
                && claimed.iter().zip(served).all(|(a, b)| is_same_json(a, b))
        }
        (Value::Object(a), Value::Object(b)) => a
            .keys()
            .chain(b.keys())
            .all(|key| is_same_json(&claimed[key], &served[key])),
        _ => claimed == served,
    }
}

fn is_text_of(text: &str, served: &Value) -> bool {
    let blocks = served["content"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|block| &block["text"]);
    let content: Vec<_> = blocks
        .chain([&served["message"]])
        .filter_map(Value::as_str)
        .collect();
    if !content.is_empty()
        && ["", "\n"]
            .iter()
            .any(|between| is_whole_or_marked(text, &content.join(between)))
    {
        return true;
    }
    if let Ok(claimed) = serde_json::from_str::<Value>(text) {
        return is_same_json(&claimed, served);
    }
    // JSON that was cut cannot be parsed, and libraries differ in how they write it.
    let mut sorted = served.clone();
    sorted.sort_all_objects();
    let text = without_spaces(text);
    let mut spellings = [served, &sorted]
        .into_iter()
        .map(|json| without_spaces(&json.to_string()));
    spellings.any(|json| {
        is_whole_or_marked(&text, &json) || is_whole_or_marked(&text, &ascii_only(&json))
    })
}

/// Every run of white space becomes one space, and none stays beside JSON's punctuation.
fn without_spaces(text: &str) -> String {
    let is_punctuation = |c: char| "{}[]:,".contains(c);
    let mut joined = String::new();
    for word in text.split_whitespace() {
        if !joined.is_empty()
            && !joined.ends_with(is_punctuation)
            && !word.starts_with(is_punctuation)
        {
            joined.push(' ');
        }
        joined.push_str(word);
    }
    joined
}
