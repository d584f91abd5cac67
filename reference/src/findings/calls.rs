//! What a tool did with the values that its schema allows, and with those that it forbids.

use coldconnect_golden::{Code, Severity};

use super::draft::Draft;
use super::list::Findings;
use super::results::of_a_call;
use crate::model::exchange::{Answer, Exchange};
use crate::model::json::text_of;
use crate::model::tools::inputs::{Ground, Input};
use crate::model::tools::tool::Tool;
use crate::model::{error_text, words};

/// How a description says that an optional input is needed after all.
const OF_A_NEED: [&str; 7] = [
    "at least one",
    "either",
    "exactly one",
    "must",
    "needed",
    "one of",
    "required",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Wrong {
    Missing,
    Mistyped,
    Unknown,
}

impl Wrong {
    pub fn cause(self) -> &'static str {
        match self {
            Self::Missing => "missing-input",
            Self::Mistyped => "mistyped-input",
            Self::Unknown => "unknown-id",
        }
    }
}

/// `without` failed twice, and the same call with the input worked in between.
pub fn optional_input_needed(tool: &Tool, input: &Input, without: &Exchange) -> Draft {
    let name = input.name();
    let note = format!(
        "The schema does not require {name}. A call with it works, and a call without it {}.",
        without.how
    );
    let says_a_need = |text: &str| {
        let said = error_text::words_of(text);
        OF_A_NEED.iter().any(|it| words::has_phrase(&said, it))
    };
    let own_name = input.words().join(" ");
    let names_it = |sentence: &&str| words::has_phrase(&error_text::words_of(sentence), &own_name);
    let is_documented = words::sentences(tool.prose())
        .filter(names_it)
        .any(says_a_need)
        || says_a_need(input.description()) && input.choices().is_empty();
    let draft = of_a_call(Code::OptionalInputNeeded, "needed", note, tool, without).of(&name);
    match is_documented {
        // No host takes a choice between inputs at a schema's root, so words are the way to say it.
        true => draft.severity(Severity::Low).fix("The description says so, which may be enough. If the input is always needed, list it under required."),
        false => draft,
    }
}

/// `what` starts a sentence about the call, which failed twice, and works without this value.
pub fn allowed_value_refused(
    tool: &Tool,
    input: &Input,
    what: &str,
    ground: Ground,
    exchange: &Exchange,
) -> Draft {
    let (cause, why) = match ground {
        Ground::Choice => ("choice", "a listed choice".to_owned()),
        Ground::Default => ("default", "its default".to_owned()),
        Ground::Example => ("example", "its example".to_owned()),
        Ground::Bound(keyword) => (keyword, format!("within its {keyword}")),
    };
    let how = match exchange.answer {
        Answer::Result(_) => "gave a result that tells of a failure",
        _ => &exchange.how,
    };
    let note = format!("{what}, which is {why}, {how}. The same call without that change works.");
    let draft = of_a_call(Code::AllowedValueRefused, cause, note, tool, exchange).of(&input.name());
    match error_text::lacks_data(&exchange.text) {
        true => (draft.severity(Severity::Low))
            .fix("If the value is allowed and merely matches nothing, return an empty result."),
        false => draft,
    }
}

/// No model sends a text or a list of the greatest allowed size by chance.
pub fn excuse_the_size(exchange: &Exchange, findings: &mut Findings) {
    findings.amend_all(|it| match (it.code, it.request) {
        (Some(Code::ResultTooLarge), Some(request)) if request == exchange.request => {
            it.severity(Severity::Low)
        }
        _ => it,
    });
}

/// `always_complains` says that even the tool's working result reads like a failure.
pub fn bad_input(
    tool: &Tool,
    (wrong, input): (Wrong, &Input),
    what: &str,
    exchange: &Exchange,
    always_complains: bool,
) -> Option<Draft> {
    if exchange.result().is_none() {
        return breakdown(exchange, wrong.cause(), what, Some(tool)).map(|it| it.of(&input.name()));
    }
    let tells_of_it = error_text::is_only_an_error(&exchange.text)
        || error_text::may_tell_of_bad_input(&exchange.text);
    let tells_of_it = tells_of_it || error_text::admits_a_failure(&exchange.text);
    let misses_it = || {
        let made_up = input
            .value_in(&exchange.arguments)
            .unwrap_or(&serde_json::Value::Null);
        let made_up = text_of(made_up);
        error_text::misses(&exchange.text, &made_up) || error_text::admits_a_failure(&exchange.text)
    };
    let (code, told) = match wrong {
        // A search that finds nothing has answered.
        Wrong::Unknown if !exchange.is_a_hidden_failure(tool) && !misses_it() => return None,
        Wrong::Unknown => (
            Code::ErrorAsSuccess,
            "got an error that is not marked isError",
        ),
        _ if tells_of_it && !always_complains => (
            Code::ErrorAsSuccess,
            "got a result that tells of the failure, and is not marked isError",
        ),
        Wrong::Missing => (
            Code::RequiredInputIgnored,
            "succeeded, although the schema requires it",
        ),
        Wrong::Mistyped => (
            Code::MistypedInputAccepted,
            "succeeded, although the schema forbids that",
        ),
    };
    let draft = of_a_call(
        code,
        wrong.cause(),
        format!("{what} {told}."),
        tool,
        exchange,
    )
    .of(&input.name());
    Some(
        match code == Code::RequiredInputIgnored && input.declared.get("default").is_some() {
            true => (draft.severity(Severity::Low))
                .fix("The input has a default, so take it out of required."),
            false => draft,
        },
    )
}

/// For a request that no server can fulfil.
pub fn bad_request(
    cause: &str,
    what: &str,
    exchange: &Exchange,
    is_malformed: bool,
) -> Option<Draft> {
    // What cannot be parsed has no id to answer, so only the status can refuse it.
    let is_accepted = is_malformed
        && matches!(exchange.answer, Answer::Silence | Answer::Unreadable)
        && matches!(exchange.status, Some(202 | 204));
    if exchange.result().is_none() && !is_accepted {
        return breakdown(exchange, cause, what, None);
    }
    let draft = Draft::new(
        Code::ErrorAsSuccess,
        cause,
        format!("{what} was answered as a success."),
    );
    // A host offers only the tools that are listed, so users seldom meet this.
    Some(
        (draft.severity(Severity::Low))
            .fix("Answer a request that names no tool or method of yours, or that is malformed, with a JSON-RPC error.")
            .once_for(what)
            .quoting(&[&exchange.quote()])
            .at(exchange.request),
    )
}

/// Bad input that got a crash, or no answer that a client can read.
pub(super) fn breakdown(
    exchange: &Exchange,
    cause: &str,
    what: &str,
    tool: Option<&Tool>,
) -> Option<Draft> {
    let (code, then) = match exchange.answer {
        Answer::Crash => (Code::BadInputCrash, "The server went on working"),
        Answer::Silence => (Code::BadInputHang, "The server went on working"),
        Answer::Unreadable => (Code::ErrorAsSuccess, "Its status was that of a success"),
        _ => return None,
    };
    let draft = Draft::new(code, cause, format!("{what} {}. {then}.", exchange.how));
    Some(
        draft
            .in_tool_or_for(tool, what)
            .quoting(&[&exchange.quote()])
            .at(exchange.request),
    )
}
