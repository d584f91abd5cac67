//! How a tester lives with a rate limit: it waits, slows down and goes on.

use std::time::Duration;

use tokio::time::Instant;

use crate::model::http::reply::Reply;

const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MOST_WAITS_IN_A_ROW: u32 = 4;
const FIRST_INTERVAL: Duration = Duration::from_millis(50);
const LONGEST_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Backoff {
    /// Nothing leaves before this.
    pub not_before: Option<Instant>,
    interval: Duration,
    waits_in_a_row: u32,
    /// When the latest wait was planned.
    pub since: Option<Instant>,
}

impl Backoff {
    /// Plans the wait after a refusal. False where it is too long, or waiting has not helped.
    pub fn wait(&mut self, asked: Option<Duration>) -> bool {
        let wait = asked.unwrap_or(Duration::from_secs(1 << self.waits_in_a_row));
        if wait > LONGEST_WAIT || self.waits_in_a_row == MOST_WAITS_IN_A_ROW {
            return false;
        }
        (self.waits_in_a_row, self.since) = (self.waits_in_a_row + 1, Some(Instant::now()));
        self.interval = (2 * self.interval).clamp(FIRST_INTERVAL, LONGEST_INTERVAL);
        self.not_before = Some(Instant::now() + wait.max(self.interval));
        true
    }

    /// After a request that got through, the pace picks up a little.
    pub fn ease(&mut self) {
        self.waits_in_a_row = 0;
        self.interval = self.interval.mul_f32(0.95);
        let is_slow = self.interval > FIRST_INTERVAL / 10;
        self.not_before = is_slow.then(|| Instant::now() + self.interval);
    }
}

impl Reply {
    pub fn retry_after(&self) -> Option<Duration> {
        retry_after(self.header("retry-after")?.trim())
    }
}

/// RFC 9110 section 10.2.3: seconds or a date.
pub fn retry_after(text: &str) -> Option<Duration> {
    let seconds = text.parse().ok().or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new()
            .relaxed_weekday(true)
            .parse_timestamp(text);
        Some(
            date.ok()?
                .duration_since(jiff::Timestamp::now())
                .as_secs_f64()
                .max(0.0),
        )
    });
    Duration::try_from_secs_f64(seconds?).ok()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("1", true)]
    #[case("Sun, 06 Nov 1994 08:49:37 GMT", true)]
    #[case("soon", true)]
    #[case("3600", false)]
    #[case("Fri, 31 Dec 2999 23:59:59 GMT", false)]
    fn only_a_short_wait_is_made(#[case] header: &str, #[case] waits: bool) {
        let reply = Reply::sample(429, &[("retry-after", header)], "");
        assert_eq!(Backoff::default().wait(reply.retry_after()), waits);
    }

    #[test]
    fn it_gives_up_on_a_limit_that_does_not_lift() {
        let mut backoff = Backoff::default();
        assert_eq!((0..9).filter(|_| backoff.wait(None)).count(), 4);
        backoff.ease();
        assert!(backoff.wait(None));
    }
}
