//! First calls that failed. Each says little alone, so they are judged together at the end.

use coldconnect_golden::{Area, Code, Severity, Shortfall};

use super::draft::Draft;
use super::list::Findings;
use super::results::failed_call;
use crate::model::exchange::{Answer, Exchange};
use crate::model::rpc::INVALID_PARAMS;
use crate::model::throwaway::{CUT_OFF, CUT_OFF_REASON};
use crate::model::tools::arguments::{Arguments, Source};
use crate::model::tools::blame::{may_be_about_arguments, misses_its_own_part};
use crate::model::tools::tool::Tool;
use crate::model::{error_text, words};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Denied,
    /// Other arguments might have worked.
    Guessed,
    /// A crash that other arguments might have avoided.
    CrashOnAGuess,
    Failed,
    /// An error of the program's own, on arguments that were not guessed.
    Threw,
    Hung,
    /// Another finding tells of it.
    Explained,
}

pub struct FailedCall {
    tool: String,
    kind: Kind,
    exchange: Exchange,
}

impl FailedCall {
    pub fn new(tool: &Tool, arguments: &Arguments, is_given: bool, exchange: &Exchange) -> Self {
        let is_guessed = !is_given && arguments.source >= Source::Description;
        let may_be_ours = || {
            let blames_params = exchange.error_code() == Some(INVALID_PARAMS);
            let lacks_the_data =
                arguments.source != Source::NoInputs && error_text::lacks_data(&exchange.text);
            let is_the_servers = lacks_the_data && misses_its_own_part(arguments, &exchange.text);
            !is_given
                && !is_the_servers
                && (lacks_the_data
                    || may_be_about_arguments(arguments, &exchange.text, blames_params))
        };
        let throws = error_text::is_an_exception(&exchange.text);
        let kind = match exchange.answer {
            Answer::Denied => Kind::Denied,
            Answer::Silence => Kind::Hung,
            Answer::Crash if is_guessed => Kind::CrashOnAGuess,
            Answer::Refusal(_) | Answer::Result(_) | Answer::Crash if throws && !is_guessed => {
                Kind::Threw
            }
            Answer::Refusal(_) | Answer::Result(_) if !throws && may_be_ours() => Kind::Guessed,
            Answer::Refusal(_) | Answer::Crash | Answer::Unreadable => Kind::Failed,
            _ => Kind::Explained,
        };
        Self {
            tool: tool.name.clone(),
            kind,
            exchange: exchange.abridged(),
        }
    }

    /// Why the tool's results were not checked.
    pub fn reason(&self) -> &'static str {
        match self.kind {
            Kind::Denied if self.exchange.status == Some(402) => "The server wants payment for it.",
            Kind::Denied => "The server wants a credential for this tool, or one that allows more.",
            Kind::Guessed | Kind::CrashOnAGuess => {
                "It failed on made-up arguments. Give real ones with --arguments."
            }
            Kind::Failed | Kind::Threw => "Its first call failed.",
            Kind::Hung => "It gave no answer.",
            Kind::Explained if self.exchange.cause == CUT_OFF => CUT_OFF_REASON,
            Kind::Explained if self.exchange.answer == Answer::Limited => {
                "It told of a rate limit, which did not lift."
            }
            Kind::Explained => "Its first call gave no usable result.",
        }
    }

    /// Its error, without what differs from tool to tool.
    fn gist(&self) -> Vec<String> {
        let mut said = error_text::words_of(&self.exchange.quote().replace(&self.tool, ""));
        said.retain(|it| !it.contains(char::is_numeric));
        said
    }

    fn draft(&self, nothing_works: bool) -> Option<(Draft, Area)> {
        let (how, quote) = (&self.exchange.how, self.exchange.quote());
        let is_a_result = self.exchange.result().is_some();
        let how = if is_a_result {
            "gave a result that tells of a failure"
        } else {
            how
        };
        let (draft, area) = match self.kind {
            Kind::Denied | Kind::Explained if !nothing_works || !is_a_result => return None,
            Kind::Guessed if is_a_result && !nothing_works => return None,
            Kind::Hung => {
                let draft = Draft::new(
                    Code::Timeout,
                    "call",
                    format!("A call with valid arguments {how}."),
                )
                .fix("Answer within the time that hosts wait, or offer the tool as a task.");
                (draft, Area::Robustness)
            }
            Kind::CrashOnAGuess if !nothing_works => {
                let note = format!("A call with made-up arguments that fit the schema {how}.");
                (
                    Draft::new(Code::BadInputCrash, "made-up", note).quoting(&[&quote]),
                    Area::Robustness,
                )
            }
            kind => {
                let may_be_ours = kind == Kind::Guessed && !nothing_works;
                let draft = failed_call(
                    &self.tool,
                    may_be_ours,
                    self.exchange.cause,
                    how,
                    ["", &quote],
                );
                match nothing_works || kind == Kind::Threw {
                    true => (draft.severity(Severity::High), Area::Contract),
                    false => (draft, Area::Contract),
                }
            }
        };
        Some((draft.in_tool(&self.tool).at(self.exchange.request), area))
    }

    /// The reply by which the server refused the call, if it did.
    pub fn refusal(&self) -> Option<&Exchange> {
        (self.kind == Kind::Denied).then_some(&self.exchange)
    }
}

/// Makes the findings, and says whether the check is void because no call got through. Every area
/// that calls tools rests on these calls, so `shown_in` names the one in which each finding stands.
pub fn conclude(
    all: &[FailedCall],
    any_worked: bool,
    shown_in: impl Fn(Area) -> Area,
    findings: &mut Findings,
) -> Option<Shortfall> {
    let any = |kinds: &[Kind]| all.iter().any(|it| kinds.contains(&it.kind));
    let none_worked = !any_worked && !all.is_empty();
    // Two tools may well lack the same made-up thing, or both want a better argument.
    let is_alike = all.len() > 1 && {
        let (gist, text) = (all[0].gist(), &all[0].exchange.text);
        let is_about_input = error_text::lacks_data(text)
            || error_text::may_tell_of_bad_input(text)
            || words::has_phrase(&gist, "test");
        let is_the_servers = any(&[Kind::Failed, Kind::Threw, Kind::CrashOnAGuess])
            || error_text::is_an_exception(text)
            || !is_about_input && all.len() > 2 && words::is_english(&gist);
        is_the_servers && all.iter().all(|it| it.gist() == gist)
    };
    let is_broken = |it: &FailedCall| matches!(it.kind, Kind::Failed | Kind::Threw | Kind::Hung);
    let is_refused = none_worked && any(&[Kind::Denied]);
    let nothing_works = none_worked && !is_refused && (is_alike || all.iter().all(is_broken));
    let drafts = all.iter().filter_map(|it| it.draft(nothing_works));
    findings.add(drafts.map(|(draft, area)| draft.area(shown_in(area))));
    let has_failed = nothing_works || none_worked && all.iter().any(|it| it.kind != Kind::Guessed);
    (is_refused.then_some(Shortfall::CallsRefused)).or(has_failed.then_some(Shortfall::CallsFailed))
}
