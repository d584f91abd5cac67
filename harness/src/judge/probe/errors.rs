//! `report.errors`, and the times and quotes of its entries.

use coldconnect_golden::{Code, ErrorEntry, Report};
use coldconnect_servers::Meaning;
use serde_json::Value;

use super::quoted::served_by;
use crate::base::time::parse_utc;
use crate::evidence::leads::Purpose;
use crate::evidence::quotes::Served;
use crate::evidence::reading::has_finding;
use crate::evidence::request::Request;
use crate::evidence::spans::{Attempt, Span};
use crate::evidence::trail::Listing;
use crate::judge::matching::{MOST_ENTRIES, Pairs};
use crate::judge::{Case, Evidence, Failures};

/// Shorter text is too likely to be in a reply by chance.
const SHORTEST_QUOTE: usize = 8;
/// An entry's own words may come before its quote, up to this many of them.
const MOST_OWN_WORDS: usize = 12;

/// Something that went wrong, and may or must be among the errors.
struct Trouble<'a> {
    request: Option<&'a Request<'a>>,
    what: String,
    span: Span,
    is_owed: bool,
    wording: Wording,
}

enum Wording {
    /// The probe's own.
    Free,
    /// The server's.
    Quoted(Served),
    /// The server's, or the status code.
    QuotedOrStatus(Served),
}

/// What went wrong on the wire, and which of the report's errors belongs to each.
fn paired<'a>(case: &'a Case, report: &Report) -> (Vec<Trouble<'a>>, &'a Pairs) {
    let trail = case.trail;
    let attempts = Attempt::all(trail).into_iter().map(|attempt| Trouble {
        request: None,
        what: format!("the failed attempt on {}", attempt.to),
        span: attempt.span,
        is_owed: attempt.is_owed,
        wording: Wording::Free,
    });
    let listing = trail.listing();
    let in_replies =
        (trail.requests.iter()).filter_map(|request| trouble_of(case, report, listing, request));
    let mut troubles: Vec<_> = in_replies.chain(attempts).collect();
    troubles.sort_by_key(|trouble| !trouble.is_owed);

    let pairs = case.shared.errors.get_or_init(|| {
        let entries = &report.errors;
        let is_worded =
            |trouble: usize, entry: usize| troubles[trouble].is_told_by(&entries[entry].text);
        let is_timely =
            |trouble: usize, entry: usize| troubles[trouble].is_at(&entries[entry]) == Some(true);
        let mut pairs = Pairs::new(troubles.len(), entries.len());
        // A log shows neither what a reply said nor when it ended, so any entry may be about it.
        if !case.has(Evidence::Wire) {
            pairs.extend(|_, _| true);
        }
        pairs.extend(|trouble, entry| is_timely(trouble, entry) && is_worded(trouble, entry));
        pairs.extend(is_worded);
        pairs.extend(|trouble, entry| troubles[trouble].is_owed && is_timely(trouble, entry));
        pairs
    });
    (troubles, pairs)
}

/// Each entry that is left over, with the troubles that it quotes. One reply may be quoted in two
/// entries, but one failure does not explain any number of them.
fn left_over<'a>(
    case: &'a Case,
    report: &'a Report,
    troubles: &'a [Trouble],
    pairs: &'a Pairs,
) -> impl Iterator<Item = (usize, Vec<&'a Trouble<'a>>)> {
    let entries = pairs.lone_entries().filter(|_| !case.trail.is_flood());
    entries.map(|entry| {
        let is_quoted = |trouble: &&Trouble| {
            !matches!(trouble.wording, Wording::Free)
                && trouble.is_told_by(&report.errors[entry].text)
        };
        (entry, troubles.iter().filter(is_quoted).collect())
    })
}

pub fn times(case: &Case, report: &Report, failures: &mut Failures) {
    let (troubles, pairs) = paired(case, report);
    for (index, entry) in pairs.iter() {
        let (trouble, written) = (&troubles[index], &report.errors[entry]);
        if trouble.is_at(written) == Some(false) {
            failures
                .add(format!(
                    "errors[{entry}], about {}, has the wrong time",
                    trouble.what
                ))
                .differs(trouble.span, written.time.as_deref().unwrap_or_default())
                .at(trouble.request);
        }
    }
    for (entry, quoted) in left_over(case, report, &troubles, pairs) {
        let is_elsewhen = |trouble: &&Trouble| trouble.is_at(&report.errors[entry]) == Some(false);
        if !quoted.is_empty() && quoted.iter().all(is_elsewhen) {
            failures.add(format!(
                "errors[{entry}] repeats an error with the wrong time"
            ));
        }
    }
}

pub fn quotes(case: &Case, report: &Report, failures: &mut Failures) {
    let (troubles, pairs) = paired(case, report);
    for (index, entry) in pairs.iter() {
        let (trouble, text) = (&troubles[index], &report.errors[entry].text);
        if !trouble.is_told_by(text) {
            let reply = trouble.request.and_then(Request::reply);
            failures
                .add(format!("errors[{entry}] does not quote {}", trouble.what))
                .differs(reply.map_or("", |reply| &reply.body), text)
                .at(trouble.request);
        }
    }
}

pub fn left_out(case: &Case, report: &Report, failures: &mut Failures) {
    let (troubles, pairs) = paired(case, report);
    let untold = pairs.lone_facts().map(|index| &troubles[index]);
    for trouble in untold.filter(|trouble| trouble.is_owed) {
        failures
            .add(format!("{} is not among the errors", trouble.what))
            .at(trouble.request);
    }
}

pub fn invented(case: &Case, report: &Report, failures: &mut Failures) {
    if report.errors.len() > MOST_ENTRIES && !case.trail.is_flood() {
        failures.add(format!("errors has more than {MOST_ENTRIES} entries"));
    }
    let (troubles, pairs) = paired(case, report);
    for (entry, quoted) in left_over(case, report, &troubles, pairs) {
        if quoted.is_empty() {
            let text = &report.errors[entry].text;
            failures.add(format!(
                "errors[{entry}], {text:?}, fits nothing that went wrong"
            ));
        }
    }
}

fn trouble_of<'a>(
    case: &Case,
    report: &Report,
    listing: Listing,
    request: &'a Request<'a>,
) -> Option<Trouble<'a>> {
    let served = || served_by([request]);
    let status = request.status().unwrap_or_default();
    let (what, is_owed, wording) =
        if request.reply().is_none() || request.meaning() == Meaning::Stalls {
            let was_abandoned = request.is_dispensable()
                || !request.has_surely_arrived()
                || request
                    .exchange
                    .reply
                    .as_ref()
                    .is_some_and(|reply| reply.unheard);
            ("the wait for a reply", !was_abandoned, Wording::Free)
        } else if request.error().is_some() {
            (
                "the JSON-RPC error",
                !request.is_dispensable() && request.error() != Some(&Value::Null),
                Wording::Quoted(served()),
            )
        } else if request.meaning() == Meaning::Block {
            (
                "the blocking reply",
                !has_finding(report, &[Code::BotBlock, Code::RateLimited]),
                Wording::QuotedOrStatus(served()),
            )
        } else if status >= 500 {
            let is_empty = request
                .reply()
                .is_some_and(|reply| reply.body.trim().is_empty());
            let wording = if is_empty {
                Wording::QuotedOrStatus(served())
            } else {
                Wording::Quoted(served())
            };
            ("the server's error", !request.is_dispensable(), wording)
        } else if request
            .result()
            .is_some_and(|result| result["isError"] == true)
        {
            let is_elsewhere = has_finding(report, &[Code::ToolFailed])
                || report.calls.iter().any(|call| !call.response.is_null());
            (
                "the isError result",
                !is_elsewhere,
                Wording::Quoted(served()),
            )
        } else if request.is_altered() {
            ("the reply", false, Wording::Free)
        } else if status >= 300 {
            ("the reply", false, Wording::QuotedOrStatus(served()))
        } else if is_unusable(case, listing, request) {
            ("the reply", false, Wording::Free)
        } else {
            return None;
        };
    Some(Trouble {
        request: Some(request),
        what: format!("{what} to {request}"),
        span: Span::of(request, case.trail),
        is_owed,
        wording,
    })
}

/// Whether a reply with a 2xx status went wrong all the same.
pub(super) fn is_unusable(case: &Case, listing: Listing, request: &Request) -> bool {
    let owed = case.readings.iter().flat_map(|reading| &reading.findings);
    let is_owed = |code: Code| {
        owed.clone()
            .any(|finding| finding.codes.contains(&code.as_str()))
    };
    match request.rpc_method() {
        None => request.purpose != Purpose::Endpoint && request.document().is_none(),
        Some(method) if method.starts_with("notifications/") => request.status() != Some(202),
        Some(_) if request.result().is_none() => true,
        Some("tools/list") => listing != Listing::Ended || is_owed(Code::ToolSchemaInvalid),
        Some("tools/call") => is_owed(Code::ToolOutputWrong),
        Some(_) => request.agreed_version().is_some() && request.agreed_revision().is_none(),
    }
}

impl Trouble<'_> {
    /// None if the entry has no time that can be read.
    fn is_at(&self, entry: &ErrorEntry) -> Option<bool> {
        Some(self.span.admits(parse_utc(entry.time.as_deref()?)?))
    }

    fn is_told_by(&self, text: &str) -> bool {
        let names_status = || {
            self.request
                .and_then(Request::status)
                .is_some_and(|status| text.contains(&status.to_string()))
        };
        match &self.wording {
            Wording::Free => !text.trim().is_empty(),
            Wording::Quoted(served) => self.is_quoted_in(text, served),
            Wording::QuotedOrStatus(served) => names_status() || self.is_quoted_in(text, served),
        }
    }

    /// The text is a quote, ends in one, or holds the server's whole message.
    fn is_quoted_in(&self, text: &str, served: &Served) -> bool {
        let message = self.request.and_then(|request| match request.error() {
            Some(error) => error["message"].as_str(),
            None => request.result()?["content"][0]["text"].as_str(),
        });
        let body = self
            .request
            .and_then(Request::reply)
            .map(|reply| reply.body.trim());
        let later_words = text
            .match_indices(' ')
            .take(MOST_OWN_WORDS)
            .map(|(space, _)| &text[space + 1..]);
        let is_introduced = |rest: &&str| {
            text[..text.len() - rest.len()]
                .trim_end()
                .ends_with(|c: char| !c.is_alphabetic())
        };
        [message, body]
            .into_iter()
            .flatten()
            .any(|whole| !whole.is_empty() && text.contains(whole))
            || [text]
                .into_iter()
                .chain(later_words.filter(is_introduced))
                .any(|quote| quote.len() >= SHORTEST_QUOTE && served.has_excerpt(quote))
    }
}
