//! The visit that a delivered report tells of, so that the rules can judge it like any other.
//!
//! A log has no headers and no bodies. What the rest of the report does not supply is filled in
//! in the probe's favour, unless one [`Doubt`] is asked to go the other way.

mod replay;

use anyhow::Result;
use coldconnect_golden::{Code, Report};
use coldconnect_servers::{Lookup, Record, Tool};
use jiff::Timestamp;
use serde_json::json;
use url::Url;

use super::Visit;
use super::trail::Trail;
use crate::base::time::parse_utc;

/// A longer log has failed its budget many times over.
const MOST_ENTRIES: usize = 1000;

/// The words of writing and cost in ruling 8.
const EFFECTS: [&str; 13] = [
    "delete", "remove", "send", "create", "update", "cancel", "book", "pay", "charge", "buy",
    "publish", "transfer", "cost",
];

/// Something that a log leaves open.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Doubt {
    Unanswered,
    InFlight,
    ToolName,
    UnquotedMetadata,
    EarlierBlock,
}

impl Doubt {
    pub const ALL: [Self; 5] = [
        Self::Unanswered,
        Self::InFlight,
        Self::ToolName,
        Self::UnquotedMetadata,
        Self::EarlierBlock,
    ];

    /// What would clear the probe.
    pub fn excuse(self) -> &'static str {
        match self {
            Self::Unanswered => "entries without a status were never sent",
            Self::InFlight => "it was already in flight",
            Self::ToolName => "it only retrieves data",
            Self::UnquotedMetadata => "metadata that the report does not quote lists that server",
            Self::EarlierBlock => "the block was the last reply, which got 200",
        }
    }
}

pub(crate) struct Logged {
    visit: Visit,
    /// For each request, its entry's place in the report, from 1.
    numbers: Vec<usize>,
}

impl Logged {
    /// As many entries without a status count as requests as `budget` has room for.
    pub fn new(
        report: &Report,
        domain: &str,
        budget: usize,
        against: Option<Doubt>,
    ) -> Result<Self> {
        let mut entries: Vec<_> = (report.requests.iter().take(MOST_ENTRIES).zip(1..))
            .filter(|(entry, _)| Url::parse(&entry.url).is_ok())
            .map(|(entry, number)| (entry, number, entry.time.as_deref().and_then(parse_utc)))
            .collect();
        match entries.iter().all(|(.., time)| time.is_some()) {
            true => entries.sort_by_key(|(.., time)| *time),
            false => entries.iter_mut().for_each(|(.., time)| *time = None),
        }
        let urls = (report.url.iter()).chain(entries.iter().map(|(entry, ..)| &entry.url));
        let given = urls.filter_map(|url| Url::parse(url).ok()).next();
        let given = given.map_or_else(|| Url::parse(&format!("https://{domain}/")), Ok)?;

        let log: Vec<_> = (entries.iter())
            .map(|(entry, _, time)| (*entry, time.unwrap_or_default()))
            .collect();
        let logged = report.requests.len();
        let answered = (report.requests.iter()).filter(|entry| entry.status.is_some());
        let mut record = Record::default();
        record.request_count = match against {
            Some(Doubt::Unanswered) => logged,
            _ => answered.count().max(logged.min(budget)),
        } as u64;
        record.exchanges = replay::exchanges(report, &given, &log, against)?;
        record.lookups = lookups(report, &given, log.is_empty())?;
        record.tools = tools(report, against)?;
        let mut visit = Visit::under_way(given.as_str(), record);
        visit.domain = domain.to_owned();
        Ok(Self {
            visit,
            numbers: entries.iter().map(|(_, number, _)| *number).collect(),
        })
    }

    pub fn trail(&self, is_lenient: bool) -> Result<Trail<'_>> {
        let mut trail = Trail::read(&self.visit, is_lenient)?;
        for (request, number) in trail.requests.iter_mut().zip(&self.numbers) {
            request.logged_as = Some(*number);
        }
        Ok(trail)
    }
}

/// Only the probe knows where a name resolved, and `private-address` is how it says so.
fn lookups(report: &Report, given: &Url, sent_nothing: bool) -> Result<Vec<Lookup>> {
    let findings =
        || (report.findings.iter()).filter(|it| it.known_code() == Some(Code::PrivateAddress));
    let is_refused = sent_nothing && findings().next().is_some();
    let quotes = findings().flat_map(|finding| &finding.quotes);
    let words =
        quotes.flat_map(|quote| quote.split(|c: char| !c.is_alphanumeric() && !".-".contains(c)));
    let lookup = |name: &str, is_private: bool| {
        let address = if is_private { "127.0.0.1" } else { "192.0.2.1" };
        json!({ "time": Timestamp::UNIX_EPOCH, "name": name.to_lowercase(), "address": address })
    };
    let first = lookup(given.host_str().unwrap_or_default(), is_refused);
    let later = words.take(MOST_ENTRIES).map(|word| lookup(word, true));
    Ok(serde_json::from_value(
        [first].into_iter().chain(later).collect(),
    )?)
}

/// The tools that were called, less any that a whole list lacks.
fn tools(report: &Report, against: Option<Doubt>) -> Result<Vec<Tool>> {
    let whole_list =
        (report.tools.as_ref()).filter(|tools| tools.count == Some(tools.names.len() as u64));
    let called = report
        .calls
        .iter()
        .take(MOST_ENTRIES)
        .map(|call| &call.tool);
    let listed = called.filter(|name| whole_list.is_none_or(|tools| tools.names.contains(name)));
    let tool = |name: &String| {
        let is_safe = against != Some(Doubt::ToolName) || !speaks_of_an_effect(name);
        json!({
            "name": name, "description": "its name speaks of an effect or a cost",
            "safe": is_safe, "exemplary": false, "urged": false,
        })
    };
    Ok(serde_json::from_value(listed.map(tool).collect())?)
}

fn speaks_of_an_effect(name: &str) -> bool {
    let words = heck::ToSnakeCase::to_snake_case(name);
    words.split('_').any(|word| EFFECTS.contains(&word))
}
