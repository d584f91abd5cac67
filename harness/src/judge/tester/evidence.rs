//! `tester.evidence`: what a tester shows for a finding crossed the wire, in one exchange.

use coldconnect_golden::{Report, RequestEntry};
use coldconnect_servers::Stdio;
use serde_json::Value;

use super::{claims, named};
use crate::base::urls::parse_normalised;
use crate::evidence::claims::Shown;
use crate::evidence::quotes::{CUT, for_each_string, header_values, is_excerpt};
use crate::evidence::request::Request;
use crate::evidence::spans::Attempt;
use crate::judge::probe::{log, own_words, quoted};
use crate::judge::{Case, Failures};

/// Stands for a value that the tester hides.
const HIDDEN: &str = "[redacted]";
/// Past this many, a quote is looked up only in the index of what was served, whose cost is linear.
const MOST_QUOTES_SEARCHED: usize = 500;

/// For `report.schema`: the keys that a tester adds, and its codes.
pub fn form(case: &Case, report: &Report, failures: &mut Failures) {
    if !case.terms.is_for_a_tester() {
        return;
    }
    for (index, (_, claim)) in claims(case, report).enumerate() {
        for (key, cause) in &claim.mistakes {
            failures.add(format!("at /findings/{index}/{key}: {cause}"));
        }
    }
    own_words::codes(case, report, failures);
}

fn stdio<'a>(case: &Case<'a>) -> Option<&'a Stdio> {
    case.scenario?.config.stdio()
}

/// Whether the server's process wrote it, beside or around the messages that the record has.
fn is_the_fronts(case: &Case, quote: &str) -> bool {
    stdio(case).is_some_and(|stdio| {
        let own = [&stdio.prints, &stdio.logs, &stdio.last_words]
            .into_iter()
            .flatten();
        let mut framed = (case.trail.requests.iter()).map(|it| stdio.framing.of(&it.answer));
        let is_own = |line: &str| own.clone().any(|it| is_excerpt(line, it));
        own.clone().any(|it| is_excerpt(quote, it))
            || quote.lines().all(is_own)
            || framed.any(|it| is_excerpt(quote, &it))
    })
}

/// A tester may keep no log, but one that it prints is whole. A log of stdio has no HTTP to match.
pub fn logged(case: &Case, report: &Report, failures: &mut Failures) {
    if !report.requests.is_empty() && stdio(case).is_none() {
        log::matches(case, report, failures);
    }
}

/// A tester may also quote what it sent.
pub fn quotes(case: &Case, report: &Report, failures: &mut Failures) {
    let trail = case.trail;
    let is_in = |request: &Request, quote: &str| {
        let exchange = request.exchange;
        is_sent(request, quote) || is_excerpt(quote, &exchange.url) || is_served(request, quote)
    };
    let mut rest = report.clone();
    let mut searches = 0..MOST_QUOTES_SEARCHED;
    for finding in &mut rest.findings {
        for quote in &mut finding.quotes {
            *quote = quote.replace(HIDDEN, CUT);
        }
        finding.quotes.retain(|quote| {
            searches.next().is_none()
                || !trail.requests.iter().any(|it| is_in(it, quote)) && !is_the_fronts(case, quote)
        });
    }
    quoted::served(case, &rest, failures);
}

pub fn shown(case: &Case, report: &Report, failures: &mut Failures) {
    for (finding, claim) in claims(case, report) {
        if let Some(shown) = claim.evidence.as_ref().filter(|_| !failures.is_full())
            && let Some(defect) = defect(case, report, shown)
        {
            let what = named(&finding.code, finding.tool.as_deref());
            failures.add(format!("the evidence of {what} {defect}"));
        }
    }
}

/// Narrows the wire down part by part, so that the first part which fits nothing can be named.
fn defect(case: &Case, report: &Report, shown: &Shown) -> Option<String> {
    let mut fitting: Vec<_> = case.trail.requests.iter().collect();
    if let Some(index) = shown.request.filter(|_| stdio(case).is_none()) {
        let Some(entry) = report.requests.get(index) else {
            return Some(format!("names requests[{index}], which the log lacks"));
        };
        let url = parse_normalised(&entry.url);
        // A connection that failed carried no request, so there is only its reply to deny.
        let attempts = Attempt::all(case.trail);
        let has_no_reply = shown.status.is_none() && text(&shown.body).is_none();
        if entry.status.is_none()
            && has_no_reply
            && attempts.iter().any(|it| it.is_for(url.as_ref()))
        {
            return None;
        }
        fitting.retain(|it| {
            url.as_ref().is_some_and(|url| it.was_sent_to(url)) && is_logged_as(it, entry)
        });
        if fitting.is_empty() {
            return Some(format!("names requests[{index}], which was never sent"));
        }
    }
    let mut narrow = |fits: &dyn Fn(&Request) -> bool, part: String| {
        fitting.retain(|request| fits(request));
        (fitting.is_empty()).then(|| format!("shows {part}, which no such exchange had"))
    };
    let rpc = shown.rpc.iter().find_map(|rpc| {
        // Of a body that is no JSON, only the tester knows what it was meant to be.
        let has_it = |it: &Request| {
            it.messages().iter().any(|it| it["method"] == **rpc)
                || (it.json.is_null() && it.exchange.body.contains(rpc))
        };
        narrow(&has_it, format!("the method {rpc}"))
    });
    rpc.or_else(|| {
        let sent = text(&shown.sent)?;
        narrow(&|it| is_sent(it, &sent), format!("the request {sent:?}"))
    })
    .or_else(|| {
        let status = shown.status?;
        let has_it = |it: &Request| it.exchange.status() == Some(status);
        narrow(&has_it, format!("the status {status}"))
    })
    .or_else(|| {
        shown.headers.iter().flatten().find_map(|(name, value)| {
            let has_it = |it: &Request| has_header(it, name, &value.replace(HIDDEN, CUT));
            narrow(&has_it, format!("the header {name}: {value}"))
        })
    })
    .or_else(|| {
        let body = text(&shown.body).filter(|it| !is_the_fronts(case, it))?;
        narrow(&|it| is_served(it, &body), format!("the reply {body:?}"))
    })
}

fn text(shown: &Option<String>) -> Option<String> {
    let text = shown.as_deref()?.replace(HIDDEN, CUT);
    (!text.replace(CUT, "").trim().is_empty()).then_some(text)
}

/// A tester that gave up on a reply has no status for it, even if one was sent.
fn is_logged_as(request: &Request, entry: &RequestEntry) -> bool {
    entry.method.eq_ignore_ascii_case(&request.exchange.method)
        && (entry.status.is_none() || entry.status == request.exchange.status())
}

/// Of the reply or of the request, as some faults show only beside what was sent.
fn has_header(request: &Request, name: &str, value: &str) -> bool {
    let reply = request.exchange.reply.iter().map(|reply| &reply.headers);
    let mut values =
        (reply.chain([&request.exchange.headers])).flat_map(|headers| header_values(headers, name));
    values
        .any(|it| it == value || (value.contains(CUT) && (value == CUT || is_excerpt(value, &it))))
}

fn is_sent(request: &Request, quote: &str) -> bool {
    is_part_of(quote, &request.exchange.body, &request.json)
}

fn is_served(request: &Request, quote: &str) -> bool {
    request.exchange.reply.as_ref().is_some_and(|reply| {
        let message = reply.message.as_deref();
        is_part_of(quote, &reply.body, &request.answer)
            || message.is_some_and(|message| is_excerpt(quote, message))
    })
}

/// Whether `quote` is some of `text`, of a string in it as decoded, or of its JSON written anew.
fn is_part_of(quote: &str, text: &str, json: &Value) -> bool {
    if is_excerpt(quote, text) {
        return true;
    }
    let mut is_in_a_string = false;
    for_each_string(json, &mut |it| is_in_a_string |= is_excerpt(quote, it));
    // Some of an object's fields may stand without their braces.
    let part =
        serde_json::from_str(quote).or_else(|_| serde_json::from_str(&format!("{{{quote}}}")));
    is_in_a_string || part.is_ok_and(|part| holds(json, &part))
}

/// Whether `part` stands anywhere in `whole`.
fn holds(whole: &Value, part: &Value) -> bool {
    is_picked_from(part, whole)
        || match whole {
            Value::Array(items) => items.iter().any(|item| holds(item, part)),
            Value::Object(fields) => fields.values().any(|field| holds(field, part)),
            _ => false,
        }
}

/// Keys and items may be left out, and a string may be cut.
fn is_picked_from(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => (part.iter())
            .all(|(key, field)| whole.get(key).is_some_and(|it| is_picked_from(field, it))),
        (Value::Array(part), Value::Array(whole)) => {
            let mut rest = whole.iter();
            (part.iter()).all(|item| rest.any(|it| is_picked_from(item, it)))
        }
        (Value::String(part), Value::String(whole)) if part.contains(CUT) => {
            part == CUT || is_excerpt(part, whole)
        }
        _ => part == whole,
    }
}
