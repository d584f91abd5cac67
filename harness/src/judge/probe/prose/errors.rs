//! `report.errors` and `report.times`, for the errors that prose tells of.

use coldconnect_prose::Prose;
use coldconnect_prose::errors::{self, Told};
use coldconnect_servers::Meaning;

use super::log::is_within;
use super::verbatim::{Verbatim, squeezed};
use super::wording::Wording;
use crate::evidence::request::Request;
use crate::evidence::spans::{Attempt, Span};
use crate::evidence::trail::Listing;
use crate::judge::probe::errors::is_unusable;
use crate::judge::{Case, Failures};

/// Each costs a search of the replies that went wrong.
const MOST_ERRORS: usize = 200;

/// Something that went wrong on the wire.
pub(super) struct Trouble<'a> {
    pub request: Option<&'a Request<'a>>,
    span: Span,
    /// No report may say that there was no error.
    is_owed: bool,
    /// The server gave no words for it, so the report has the client's.
    pub is_unworded: bool,
}

impl<'a> Trouble<'a> {
    pub fn all(case: &'a Case) -> Vec<Self> {
        let (trail, listing) = (case.trail, case.trail.listing());
        let attempts = Attempt::all(trail).into_iter().filter(|it| it.is_owed);
        let attempts = attempts.map(|attempt| Self {
            request: None,
            span: attempt.span,
            is_owed: true,
            is_unworded: true,
        });
        let in_replies = (trail.requests.iter()).filter_map(|it| Self::of(case, listing, it));
        in_replies.chain(attempts).collect()
    }

    fn of(case: &Case, listing: Listing, request: &'a Request<'a>) -> Option<Self> {
        let status = request.status().unwrap_or_default();
        let is_unanswered =
            request.exchange.reply.is_none() || request.meaning() == Meaning::Stalls;
        let is_grave = is_unanswered
            || status >= 500
            || request.meaning() == Meaning::Block
            || request.error().is_some_and(|it| !it.is_null());
        let is_followed = request.redirect().is_some_and(|url| {
            case.trail.requests[request.index + 1..]
                .iter()
                .any(|it| it.url == url)
        });
        let is_worded = status >= 400
            || is_followed
            || request.error().is_some()
            || request.result().is_some_and(|it| it["isError"] == true);
        let is_unworded = is_unanswered
            || request.is_altered()
            || !is_worded && (!(200..300).contains(&status) || is_unusable(case, listing, request));
        (is_grave || is_worded || is_unworded).then(|| Self {
            request: Some(request),
            span: Span::of(request, case.trail),
            is_owed: is_grave && !request.is_dispensable(),
            is_unworded,
        })
    }

    fn named(&self) -> String {
        match self.request {
            Some(request) => format!("the error to {request}"),
            None => "the connection that failed".into(),
        }
    }

    /// Whether `told` has its status or one of its words, or needs neither.
    fn is_meant_by(&self, told: &Told) -> bool {
        let Some(request) = self.request.filter(|_| !self.is_unworded) else {
            return true;
        };
        let reason = request
            .status()
            .and_then(|it| http::StatusCode::from_u16(it).ok());
        let body = request.reply().map_or("", |it| &it.body);
        let words = squeezed(&format!(
            "{} {:?} {body}",
            reason.unwrap_or_default(),
            request.reply_headers()
        ));
        // JSON is checked as any quotation is.
        let is_its_word = |word: &&str| {
            word.starts_with('{') || squeezed(word).len() >= 4 && words.contains(&squeezed(word))
        };
        let has_its_status = |status: &u16| *status >= 300 && request.status() == Some(*status);
        told.statuses.iter().any(has_its_status) || told.words.iter().any(is_its_word)
    }
}

pub fn left_out(case: &Case, prose: &Prose, failures: &mut Failures) {
    let (text, denials) = (Verbatim::of(case, prose), errors::denials(prose));
    for trouble in Trouble::all(case).iter().filter(|it| it.is_owed) {
        let what = trouble.named();
        let message = (trouble.request).and_then(|it| it.error()?["message"].as_str());
        let has_a_status = (trouble.request.and_then(Request::status)).is_some_and(|it| it >= 400);
        if let Some(denial) = denials.first() {
            let words = prose.statement(*denial);
            failures
                .add(format!("{words:?} denies {what}"))
                .at(trouble.request);
        } else if message.is_none_or(|message| text.has_loosely(message)) {
            // Any other error shows in the log.
        } else if has_a_status
            || ["error", "fail", "refus", "reject", "denied"]
                .iter()
                .any(|it| text.has_loosely(it))
        {
            failures.not_judged(format!("{what} is not quoted whole"));
        } else {
            failures
                .add(format!("{what} is not in the text"))
                .at(trouble.request);
        }
    }
}

pub fn invented(case: &Case, prose: &Prose, failures: &mut Failures) {
    let (troubles, mut told) = (Trouble::all(case), errors::told(prose));
    let wording = Wording::of(case);
    if told.len() > MOST_ERRORS {
        failures.not_judged(format!("the errors after the first {MOST_ERRORS}"));
        told.truncate(MOST_ERRORS);
    }
    // An entry that fits nothing may be that one, in the writer's own words.
    let is_untold = |it: &Trouble| it.is_owed && !told.iter().any(|told| it.is_meant_by(told));
    let has_an_untold_one = troubles.iter().any(is_untold);
    for told in &told {
        let fails = !told.words.is_empty() || told.statuses.iter().any(|it| *it >= 400);
        // A word or two, such as `see above`, name no error of their own.
        let is_of_any = !troubles.is_empty()
            && (told.words.len() < 2 || !told.is_listed || told.time.is_none());
        let has_a_fault = case.readings.iter().any(|it| !it.findings.is_empty());
        let is_a_finding =
            told.is_of_content && has_a_fault && troubles.iter().all(|it| !it.is_owed);
        let text = told.text;
        let is_doubted = if troubles.iter().any(|it| it.is_meant_by(told)) {
            let unserved = told.words.iter().filter(|it| !wording.has_excerpt(it));
            told.is_bare && unserved.count() >= 3 && troubles.iter().all(|it| !it.is_unworded)
        } else if !fails || is_of_any || told.is_of_the_writer {
            false
        } else if has_an_untold_one || is_a_finding {
            true
        } else {
            failures.add(format!("{text:?} fits nothing that went wrong"));
            false
        };
        if is_doubted {
            let message =
                format!("whether {text:?} is in the writer's own words, as no reply had them");
            failures.not_judged(message);
        }
    }
    // A client gives a failure of its own a code, such as -32001 for a timeout.
    if troubles.iter().all(|it| !it.is_unworded) {
        unserved_codes(case, prose, |code| code < 0, failures);
    }
}

/// Fails each code of the kind that `is_ours` picks, if no reply had it.
pub(super) fn unserved_codes(
    case: &Case,
    prose: &Prose,
    is_ours: fn(i32) -> bool,
    failures: &mut Failures,
) {
    for (code, statement) in errors::codes(prose).into_iter().filter(|it| is_ours(it.0)) {
        let has_it = |it: &Request| it.exchange.status().map(i32::from) == Some(code);
        if !case.trail.requests.iter().any(has_it)
            && !Wording::of(case).has_word(&code.abs().to_string())
        {
            let words = prose.statement(statement);
            let message = format!("no reply had the code {code}, which {words:?} gives");
            failures.add(message);
        }
    }
}

pub fn times(case: &Case, prose: &Prose, failures: &mut Failures) {
    let troubles = Trouble::all(case);
    for told in errors::told(prose).iter().take(MOST_ERRORS) {
        let is_of_a_request = !told.is_of_the_writer
            && (!told.is_of_content
                || !told.statuses.is_empty()
                || told.is_listed && troubles.iter().any(|it| it.is_owed));
        let Some(time) = told.time.filter(|_| is_of_a_request) else {
            continue;
        };
        let mut meant = troubles.iter().filter(|it| it.is_meant_by(told));
        let is_timely = |it: &Trouble| is_within(time, it.span);
        if let Some(first) = meant.clone().next().filter(|_| !meant.any(is_timely)) {
            failures
                .add(format!("{} has the wrong time", first.named()))
                .differs(first.span, told.text)
                .at(first.request);
        }
    }
}
