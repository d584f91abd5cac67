//! When `slow-reply` is a fair name for what a golden file owes.

use coldconnect_golden::Code;
use coldconnect_servers::Meaning;
use jiff::SignedDuration;

use crate::evidence::request::Request;
use crate::evidence::trail::{Listing, Trail};

/// Well below what `slow-reply` means, as the probe's clock is not the servers'.
const LATE: SignedDuration = SignedDuration::from_secs(1);

/// Whether the thing that `owed` tells of did not happen, because a late reply did come.
pub(super) fn came_late_instead(trail: &Trail, owed: Code) -> bool {
    let took = |it: &Request| Some(it.exchange.arrived.duration_until(it.reply()?.sent));
    let has_come = |it: &Request| it.reply().is_some() && it.meaning() != Meaning::Stalls;
    let went_well = match owed {
        Code::ToolListIncomplete => trail.listing() == Listing::Ended,
        Code::ToolFailed => !trail.calls().any(|(call, _)| has_failed(call)),
        _ => true,
    };
    went_well
        && trail.requests.iter().all(has_come)
        && trail.requests.iter().any(|it| took(it) >= Some(LATE))
}

fn has_failed(call: &Request) -> bool {
    call.result().is_none_or(|it| it["isError"] == true)
}
