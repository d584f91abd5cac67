use std::collections::BTreeSet;

use coldconnect_servers::{PROVEN_DOMAIN, Record};
use jiff::{SignedDuration, Timestamp};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::evidence::Visit;
use crate::evidence::reading::Output;
use crate::evidence::trail::Trail;
use crate::judge::matching::Pairs;
use crate::judge::rule::Rule;
use crate::judge::{Case, Evidence, Terms, judge};

/// Drawn from few values, so that requests often look alike.
#[derive(Clone, Debug)]
struct Sent {
    method: String,
    url: String,
    status: u16,
    time: Timestamp,
}

fn requests() -> impl Strategy<Value = Vec<Sent>> {
    let parts = ("(POST|PUT)", "[ab]", 404..406_u16, 0..8_i64);
    let sent = parts.prop_map(|(method, path, status, second)| Sent {
        method,
        url: format!("https://{PROVEN_DOMAIN}/{path}"),
        status,
        time: Timestamp::UNIX_EPOCH + SignedDuration::from_secs(second),
    });
    vec(sent, 1..8)
}

/// Requests, and a true log of them: in any order, each time up to 2 s off.
fn logged() -> impl Strategy<Value = (Vec<Sent>, Vec<Sent>)> {
    (requests(), vec(-2..=2_i64, 8)).prop_flat_map(|(wire, drifts)| {
        let mut log = wire.clone();
        for (entry, drift) in log.iter_mut().zip(drifts) {
            entry.time += SignedDuration::from_secs(drift);
        }
        (Just(wire), Just(log).prop_shuffle())
    })
}

fn broken_rules(wire: &[Sent], log: &[Sent]) -> Vec<Rule> {
    let exchange = |sent: &Sent| {
        json!({
            "started": sent.time, "connected": sent.time, "arrived": sent.time, "ended": sent.time,
            "http_version": "HTTP/1.1", "method": sent.method, "url": sent.url,
            "headers": [], "body": "", "role": "ordinary",
            "reply": {
                "sent": sent.time, "status": sent.status, "headers": [], "body": "",
                "meaning": "ordinary", "unheard": false,
            },
        })
    };
    let entry = |sent: &Sent| json!({ "time": sent.time, "method": sent.method, "url": sent.url, "status": sent.status });
    let mut record = Record::default();
    record.exchanges = serde_json::from_value(wire.iter().map(exchange).collect()).unwrap();
    record.request_count = wire.len() as u64;
    let requests: Value = log.iter().map(entry).collect();
    let report = json!({ "schema_version": 1, "outcome": "failed", "requests": requests });

    let mut terms = Terms::standard().unwrap();
    terms.profile.rules = [Rule::ReportLog, Rule::ReportTimes].into();
    let visit = Visit::under_way(&wire[0].url, record);
    let failures = judge(&Case::new(
        &terms,
        Evidence::of_a_run(terms.report),
        &Trail::new(&visit).unwrap(),
        &Output::Report(serde_json::from_value(report).unwrap()),
    ));
    let rules: BTreeSet<_> = failures.iter().map(|failure| failure.rule).collect();
    rules.into_iter().collect()
}

/// By trying every way to pair them.
fn most_pairs(fits: &[Vec<bool>], taken: u32) -> usize {
    let Some((first, others)) = fits.split_first() else {
        return 0;
    };
    let free = (0..first.len()).filter(|entry| first[*entry] && taken & 1 << entry == 0);
    free.map(|entry| 1 + most_pairs(others, taken | 1 << entry))
        .fold(most_pairs(others, taken), usize::max)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..super::seeded() })]

    #[test]
    fn as_many_pairs_are_found_as_there_are(fits in vec(vec(prop::bool::weighted(0.35), 5), 0..7)) {
        let mut pairs = Pairs::new(fits.len(), 5);
        pairs.extend(|fact, entry| fits[fact][entry]);
        let facts: BTreeSet<_> = pairs.iter().map(|(fact, _)| fact).collect();
        prop_assert!(pairs.iter().all(|(fact, entry)| fits[fact][entry]));
        prop_assert_eq!(facts.len(), most_pairs(&fits, 0));
        prop_assert_eq!(facts.len() + pairs.lone_facts().count(), fits.len());
        prop_assert_eq!(facts.len() + pairs.lone_entries().count(), 5);
    }

    #[test]
    fn a_true_log_passes((wire, log) in logged()) {
        prop_assert_eq!(broken_rules(&wire, &log), []);
    }

    #[test]
    fn an_entry_too_few_or_too_many_fails_the_log((wire, log) in logged()) {
        prop_assert_eq!(broken_rules(&wire, &log[1..]), [Rule::ReportLog]);
        prop_assert_eq!(broken_rules(&wire, &[&log[..], &log[..1]].concat()), [Rule::ReportLog]);
    }

    #[test]
    fn a_changed_entry_fails_the_log((wire, mut log) in logged(), field in 0..3) {
        match field {
            0 => log[0].method = "PATCH".into(),
            1 => log[0].url.push('/'),
            _ => log[0].status = 200,
        }
        prop_assert!(broken_rules(&wire, &log).contains(&Rule::ReportLog));
    }

    #[test]
    fn a_wrong_time_fails_only_the_times((wire, mut log) in logged(), is_late: bool) {
        let times = wire.iter().map(|sent| sent.time);
        let beyond = SignedDuration::from_millis(10_001);
        log[0].time = if is_late { times.max().unwrap() + beyond } else { times.min().unwrap() - beyond };
        prop_assert_eq!(broken_rules(&wire, &log), [Rule::ReportTimes]);
    }
}
