//! How much a visit may ask, and where it may go beyond the public web.

use std::time::Duration;

/// Leaves time to write the report within 40 seconds.
const USUAL_VISIT: Duration = Duration::from_secs(38);
/// What a visit has left after one reply that took all of a longer wait.
const AFTER_A_LONG_WAIT: Duration = Duration::from_secs(30);
const LONGEST_CHECK: Duration = Duration::from_secs(3_600);
/// Failed connections cost no budget, so they need a bound of their own.
const SPARE_ATTEMPTS: usize = 20;
const MOST_PAGES_OF_A_CHECK: usize = 500;

pub struct Limits {
    pub requests: usize,
    pub attempts: usize,
    /// No page of tools is asked for after this request, which leaves room for what follows.
    pub last_request_for_pages: usize,
    pub duration: Duration,
    /// For a server's owner: the hosts that are trusted beside the endpoint's own origin.
    pub trusted_hosts: Option<Vec<String>>,
}

impl Limits {
    pub fn of_a_probe(timeout: Duration) -> Self {
        Self {
            requests: 10,
            attempts: 10 + SPARE_ATTEMPTS,
            last_request_for_pages: 7,
            duration: match timeout < USUAL_VISIT {
                true => USUAL_VISIT,
                false => timeout.min(Duration::from_secs(86_400)) + AFTER_A_LONG_WAIT,
            },
            trusted_hosts: None,
        }
    }

    pub fn of_an_owner(requests: usize, trusted_hosts: &[String]) -> Self {
        Self {
            requests,
            attempts: requests.saturating_add(SPARE_ATTEMPTS),
            last_request_for_pages: requests.min(MOST_PAGES_OF_A_CHECK),
            duration: LONGEST_CHECK,
            trusted_hosts: Some(trusted_hosts.to_vec()),
        }
    }

    pub fn is_the_owners(&self) -> bool {
        self.trusted_hosts.is_some()
    }
}
