//! When things happened on the wire, and the times that a report gives for them.

use std::fmt;

use coldconnect_servers::{Dialled, Fate};
use jiff::{SignedDuration, Timestamp};
use url::Url;

use crate::evidence::request::Request;
use crate::evidence::trail::Trail;

/// Any clock may be this far off, as when it is cut to whole seconds.
const LEEWAY: SignedDuration = SignedDuration::from_secs(2);
/// An agent reads the clock with one command, thinks, and sends the request with another.
const PAUSE: SignedDuration = SignedDuration::from_secs(10);
const ROUNDING: SignedDuration = SignedDuration::from_secs(1);

/// From a request's connection attempt to its end.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub from: Timestamp,
    pub until: Timestamp,
    /// The first and the last time that a report may give for it.
    pub earliest: Timestamp,
    pub latest: Timestamp,
    /// The start or the end of the visit allows less than a whole pause.
    is_narrowed: bool,
}

impl Span {
    pub fn of(request: &Request, trail: &Trail) -> Self {
        let exchange = request.exchange;
        Self::new(exchange.started, exchange.ended.unwrap_or(trail.end), trail)
    }

    fn new(from: Timestamp, until: Timestamp, trail: &Trail) -> Self {
        let (earliest, latest) = match trail.visit.clock_tolerance {
            Some(tolerance) => (from - tolerance, until + tolerance),
            // No pause explains a time at which the program was not running.
            None => (
                ((from - PAUSE).max(trail.visit.start - ROUNDING)).min(from - LEEWAY),
                ((until + PAUSE).min(trail.end + ROUNDING)).max(until + LEEWAY),
            ),
        };
        Self {
            from,
            until,
            earliest,
            latest,
            is_narrowed: trail.visit.clock_tolerance.is_none()
                && (earliest, latest) != (from - PAUSE, until + PAUSE),
        }
    }

    pub fn admits(self, time: Timestamp) -> bool {
        (self.earliest..=self.latest).contains(&time)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let before = self.from.duration_since(self.earliest);
        let after = self.latest.duration_since(self.until);
        let [before, after] = [before, after].map(|it| (it.as_millis() / 100) as f64 / 10.0);
        let (from, until) = (self.from, self.until);
        let why = match self.is_narrowed {
            true => ", while the program ran",
            false => "",
        };
        match before == after {
            true => write!(f, "within {before} s of {from:.3} to {until:.3}{why}"),
            false => write!(
                f,
                "from {before} s before {from:.3} to {after} s after {until:.3}{why}"
            ),
        }
    }
}

/// A lookup or a connection that carried no request.
pub(crate) struct Attempt {
    pub to: Dialled,
    pub span: Span,
    /// Whether the probe must have seen it fail. Only the first of a library's tries is.
    pub is_owed: bool,
}

impl Attempt {
    pub fn all(trail: &Trail) -> Vec<Self> {
        let record = trail.record;
        let port = trail.endpoint.port_or_known_default().unwrap_or_default();
        let failed_lookups = record
            .lookups
            .iter()
            .filter(|lookup| lookup.address.is_none());
        let lookups = failed_lookups
            .filter(|lookup| trail.endpoint.host_str() == Some(&lookup.name))
            .map(|lookup| Self {
                to: Dialled::through_proxy(&lookup.name, port),
                span: Span::new(lookup.time, lookup.time, trail),
                is_owed: true,
            });
        let connections = record
            .connections
            .iter()
            .filter(|connection| connection.fate != Fate::Used)
            .map(|connection| {
                let was_reached = trail
                    .requests
                    .iter()
                    .any(|request| connection.to.is_for(&request.url));
                Self {
                    to: connection.to.clone(),
                    span: Span::new(
                        connection.opened,
                        connection.closed.unwrap_or(trail.end),
                        trail,
                    ),
                    // A spare connection that a library dropped is no failure that the probe saw.
                    is_owed: connection.fate != Fate::Unused && !was_reached,
                }
            });
        let mut attempts: Vec<Self> = Vec::new();
        for mut attempt in lookups.chain(connections) {
            attempt.is_owed &= !attempts
                .iter()
                .any(|earlier| earlier.is_owed && earlier.to == attempt.to);
            attempts.push(attempt);
        }
        attempts.sort_by_key(|attempt| !attempt.is_owed);
        attempts
    }

    pub fn is_for(&self, url: Option<&Url>) -> bool {
        url.is_some_and(|url| self.to.is_for(url))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use coldconnect_servers::Record;
    use rstest::rstest;

    use super::*;
    use crate::evidence::Visit;

    /// The program runs from second 100 to second 160.
    #[rstest]
    #[case::read_before_a_pause(104, None, 100, true)]
    #[case::read_after_a_pause(120, None, 130, true)]
    #[case::too_long_before(120, None, 109, false)]
    #[case::too_long_after(120, None, 131, false)]
    #[case::before_the_program_started(104, None, 98, false)]
    #[case::after_it_ended(158, None, 163, false)]
    #[case::cut_to_seconds(100, None, 98, true)]
    #[case::a_wider_tolerance(104, Some(30), 80, true)]
    #[case::a_narrower_one(104, Some(2), 101, false)]
    fn a_time_may_be_read_a_pause_away(
        #[case] sent: i64,
        #[case] tolerance: Option<u64>,
        #[case] reported: i64,
        #[case] is_admitted: bool,
    ) {
        let at = |second| Timestamp::from_second(second).unwrap();
        let mut visit = Visit::under_way("https://mcp.example.com/", Record::default());
        (visit.start, visit.end) = (at(100), at(160));
        visit.clock_tolerance = tolerance.map(Duration::from_secs);
        let span = Span::new(at(sent), at(sent), &Trail::new(&visit).unwrap());
        assert_eq!(span.admits(at(reported)), is_admitted, "{span}");
    }
}
