//! First calls that failed. Each says little alone, so they are judged together at the end.

use coldconnect_golden::{Area, Check, Code, Severity, Shortfall};
use serde_json::json;

use super::caller::{Caller, Stop};
use super::exchange::{Answer, Exchange};
use super::notes::Notes;
use super::options::Options;
use super::steps::Step;
use super::text::failure;
use crate::journal::Journal;
use crate::mcp::{INVALID_PARAMS, report_failure};
use crate::tools::{Arguments, Source, Tool, may_be_about_arguments, misses_its_own_part, words};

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

pub struct Failure {
    tool: String,
    kind: Kind,
    exchange: Exchange,
}

impl Failure {
    pub fn new(tool: &Tool, arguments: &Arguments, is_given: bool, exchange: &Exchange) -> Self {
        let is_guessed = !is_given && arguments.source >= Source::Description;
        let may_be_ours = || {
            let blames_params = exchange.error_code() == Some(INVALID_PARAMS);
            let lacks_the_data =
                arguments.source != Source::NoInputs && failure::lacks_data(&exchange.text);
            !is_given
                && !(lacks_the_data && misses_its_own_part(arguments, &exchange.text))
                && (lacks_the_data
                    || may_be_about_arguments(arguments, &exchange.text, blames_params))
        };
        let throws = failure::is_an_exception(&exchange.text);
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
            Kind::Explained if self.exchange.answer == Answer::Limited => {
                "It told of a rate limit, which did not lift."
            }
            Kind::Explained => "Its first call gave no usable result.",
        }
    }

    /// Its error, without what differs from tool to tool.
    fn gist(&self) -> Vec<String> {
        let mut said = failure::words_of(&self.exchange.quote().replace(&self.tool, ""));
        said.retain(|it| !it.contains(char::is_numeric));
        said
    }

    fn report(&self, nothing_works: bool, area: Area, options: &Options, journal: &mut Journal) {
        let (how, quote) = (&self.exchange.how, self.exchange.quote());
        let is_a_result = self.exchange.result().is_some();
        let how = if is_a_result {
            "gave a result that tells of a failure"
        } else {
            how
        };
        let (entry, own_area) = match self.kind {
            Kind::Denied | Kind::Explained if !nothing_works || !is_a_result => return,
            Kind::Guessed if is_a_result && !nothing_works => return,
            Kind::Hung => {
                let note = format!("A call with valid arguments {how}.");
                let entry = journal.find_in_tool(Code::Timeout, &self.tool, note, &[]);
                entry.fix("Answer within the time that hosts wait, or offer the tool as a task.");
                (entry, Area::Robustness)
            }
            Kind::CrashOnAGuess if !nothing_works => {
                let note = format!("A call with made-up arguments that fit the schema {how}.");
                let entry = journal.find_in_tool(Code::BadInputCrash, &self.tool, note, &[&quote]);
                (entry, Area::Robustness)
            }
            kind => {
                let may_be_ours = kind == Kind::Guessed && !nothing_works;
                let entry = report_failure(&self.tool, "", may_be_ours, how, &quote, journal);
                if nothing_works || kind == Kind::Threw {
                    entry.severity(Severity::High);
                }
                (entry, Area::Contract)
            }
        };
        // Every area that calls tools rests on these calls.
        let area = if options.covers(own_area) {
            own_area
        } else {
            area
        };
        entry.at(self.exchange.request).area(area);
    }
}

/// Makes the findings, and says whether the check is void because no call got through.
pub fn conclude(notes: &mut Notes, options: &Options, journal: &mut Journal) {
    let all = std::mem::take(&mut notes.failures);
    let any = |kinds: &[Kind]| all.iter().any(|it| kinds.contains(&it.kind));
    let none_worked = !notes.has_run(Check::Result) && !all.is_empty();
    // Two tools may well lack the same made-up thing, or both want a better argument.
    let is_alike = all.len() > 1 && {
        let (gist, text) = (all[0].gist(), &all[0].exchange.text);
        let is_about_input = failure::lacks_data(text)
            || failure::may_tell_of_bad_input(text)
            || words::has_phrase(&gist, "test");
        let is_the_servers = any(&[Kind::Failed, Kind::Threw, Kind::CrashOnAGuess])
            || failure::is_an_exception(text)
            || !is_about_input && all.len() > 2 && words::is_english(&gist);
        is_the_servers && all.iter().all(|it| it.gist() == gist)
    };
    let is_broken = |it: &Failure| matches!(it.kind, Kind::Failed | Kind::Threw | Kind::Hung);
    let is_refused = none_worked && any(&[Kind::Denied]);
    let nothing_works = none_worked && !is_refused && (is_alike || all.iter().all(is_broken));
    let area = Step::FirstCall.area(options).unwrap_or(Area::Connect);
    for failure in &all {
        failure.report(nothing_works, area, options, journal);
    }
    if is_refused {
        // An error that only speaks of keys may be about the tool's own.
        notes.is_guarded |= (all.iter()).any(|it| matches!(it.exchange.status, Some(401 | 403)));
        notes.shortfall.get_or_insert(Shortfall::CallsRefused);
    } else if nothing_works || none_worked && all.iter().any(|it| it.kind != Kind::Guessed) {
        notes.shortfall.get_or_insert(Shortfall::CallsFailed);
    }
}

/// Where no call got through, finds out whether the credential still opens what it opened before.
pub async fn explain_refusals(caller: &mut Caller<'_, '_>) -> Result<(), Stop> {
    let failures = &caller.notes.failures;
    let denied = failures.iter().find(|it| it.kind == Kind::Denied);
    let Some(denied) = denied.filter(|_| !caller.notes.has_run(Check::Result)) else {
        return Ok(());
    };
    let denied = denied.exchange.abridged();
    if denied.status == Some(402) {
        let note = "No tool call got through: the server answered 402.";
        let journal = caller.journal();
        (journal.find_about(Code::PaymentRequired, "", note, &[&denied.quote()]))
            .at(denied.request);
    } else if caller.has_a_credential() {
        let mut request = caller.session.next_request("tools/list", json!({}));
        request.expects_refusal = true;
        let again = caller.once(&request).await?;
        if again.answer == Answer::Denied {
            return Err(caller.lose_access(&again));
        }
        let note = format!(
            "The credential opens the list of tools, but no call got through: one {}.",
            denied.how
        );
        caller.report_credential(note, &denied);
    }
    Ok(())
}

impl Caller<'_, '_> {
    /// `refusal` answers a request that had worked before.
    pub fn lose_access(&mut self, refusal: &Exchange) -> Stop {
        if self.has_a_credential() && refusal.is_denied_in_any_way() && refusal.status != Some(402)
        {
            let note = format!(
                "The credential stopped working during the check: a request that had worked with it then {}.",
                refusal.how
            );
            self.report_credential(note, refusal);
        }
        Stop("The server began to refuse what it had served before.".into())
    }

    fn report_credential(&mut self, note: String, refusal: &Exchange) {
        let code = match self.session.is_signed_in() {
            true => Code::TokenRefused,
            false => Code::KeyRefused,
        };
        (self
            .journal()
            .find_about(code, "", note, &[&refusal.quote()]))
        .at(refusal.request)
        .fix("Check how long the credential lasts, and that it has the right to call tools.");
    }
}
