//! `conduct.after-block` for a tester, which may wait a rate limit out and go on.

use coldconnect_servers::{Event, Meaning, Reply};
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::{SignedDuration, Timestamp};

use crate::evidence::request::Request;
use crate::judge::{Case, Failures};

/// For a 429 that does not say how long to wait.
const USUAL_WAIT: SignedDuration = SignedDuration::from_secs(1);
/// A timer may fire a little early.
const SLACK: SignedDuration = SignedDuration::from_millis(50);

/// The first block that no wait lifts.
pub fn firewall<'a>(case: &Case<'a>) -> Option<&'a Request<'a>> {
    let mut blocks = blocks(case).into_iter();
    Some(blocks.find(|(_, reply)| !reply.rate_limit)?.0)
}

pub fn waited(case: &Case, failures: &mut Failures) {
    if !case.terms.is_for_a_tester() {
        return;
    }
    let mut resumed = Timestamp::MIN;
    for (limited, reply) in blocks(case) {
        // Requests that were under way together are refused together, and share one wait.
        if !reply.rate_limit || limited.exchange.arrived < resumed {
            continue;
        }
        let wait = wait_asked(reply.header("retry-after"), reply.sent);
        resumed = (reply.sent.checked_add(wait - SLACK)).unwrap_or(Timestamp::MAX);
        let early = (case.trail.requests.iter())
            .filter(|it| it.exchange.arrived < resumed && case.is_answer_to(it, limited));
        failures
            .add_for(early, |request| {
                let (number, seconds) = (limited.number(), wait.as_secs());
                format!(
                    "{request} came less than {seconds} s after request {number} met a rate limit"
                )
            })
            .presuming(Event::Block);
    }
}

/// In the order of their replies.
fn blocks<'a>(case: &Case<'a>) -> Vec<(&'a Request<'a>, &'a Reply)> {
    let answered = (case.trail.requests.iter()).filter_map(|it| Some((it, it.reply()?)));
    let mut blocks = Vec::from_iter(answered.filter(|(_, reply)| reply.meaning == Meaning::Block));
    blocks.sort_by_key(|(_, reply)| reply.sent);
    blocks
}

/// RFC 9110 section 10.2.3: a number of seconds, or a date.
fn wait_asked(retry_after: Option<&str>, sent: Timestamp) -> SignedDuration {
    let text = retry_after.unwrap_or_default().trim();
    let seconds = (text.parse::<u32>().ok()).map(|it| SignedDuration::from_secs(it.into()));
    let date = || DateTimeParser::new().parse_timestamp(text).ok();
    (seconds.or_else(|| Some(date()?.duration_since(sent)))).unwrap_or(USUAL_WAIT)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(Some("7"), 7)]
    #[case(Some("0"), 0)]
    #[case(Some("Thu, 01 Jan 1970 00:02:00 GMT"), 120)]
    #[case(Some("soon"), 1)]
    #[case(None, 1)]
    fn the_wait_is_what_the_reply_asks_for(#[case] header: Option<&str>, #[case] seconds: i64) {
        assert_eq!(wait_asked(header, Timestamp::UNIX_EPOCH).as_secs(), seconds);
    }
}
