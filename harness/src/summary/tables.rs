//! The summary as tables of figures, each with the endpoints behind it. Every output shows these.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::Result;
use coldconnect_golden::Outcome;
use coldconnect_scenarios::Source;
use serde::{Deserialize, Serialize};

use super::changes;
use super::endpoint::Endpoint;
use super::files::Run;
use crate::output::crawl_line::Reason;
use crate::population::Figure;

/// The ids of the tables in `figures.toml`, in their order.
const FIXED_TABLES: [&str; 3] = ["groups", "metadata", "keys"];

#[derive(Serialize)]
pub(super) struct Summary<'a> {
    pub schema_version: u32,
    /// How many have a report.
    pub endpoints: usize,
    /// How many reports gave way to a later one on the same endpoint.
    pub replaced: usize,
    pub tables: Vec<Table<'a>>,
}

#[derive(Serialize)]
pub(super) struct Table<'a> {
    pub id: &'static str,
    pub title: &'a str,
    /// Whether the endpoints matter more than their number.
    #[serde(skip)]
    pub is_a_list: bool,
    pub figures: Vec<Count<'a>>,
}

#[derive(Serialize)]
pub(super) struct Count<'a> {
    pub id: String,
    pub label: &'a str,
    pub count: usize,
    pub endpoints: Vec<Member<'a>>,
}

#[derive(Serialize)]
pub(super) struct Member<'a> {
    /// Or the place of a line that has none.
    pub url: &'a str,
    /// Such as its findings, or the tools that changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
}

impl<'a> Count<'a> {
    pub fn new(id: &str, label: &'a str, endpoints: impl IntoIterator<Item = Member<'a>>) -> Self {
        let endpoints = Vec::from_iter(endpoints);
        Self {
            id: id.into(),
            label,
            count: endpoints.len(),
            endpoints,
        }
    }
}

impl<'a> Member<'a> {
    pub fn new(url: &'a str, details: impl IntoIterator<Item = impl ToString>) -> Self {
        let details = details.into_iter().map(|it| it.to_string()).collect();
        Self { url, details }
    }
}

pub(super) fn figures() -> Result<Vec<Figure>> {
    #[derive(Deserialize)]
    struct File {
        figure: Vec<Figure>,
    }
    let file: File = Source::new("figures.toml", include_str!("figures.toml")).toml()?;
    Ok(file.figure)
}

impl<'a> Summary<'a> {
    pub fn of(run: &'a Run, earlier: Option<&'a Run>, figures: &'a [Figure]) -> Self {
        let mut tables = fixed(run, figures);
        tables.insert(1, schemes(run));
        tables.insert(3, findings(run));
        tables.push(calls(run));
        tables.push(without_a_report(run, earlier));
        tables.extend(earlier.map(|earlier| changes::table(earlier, run)));
        Self {
            schema_version: 1,
            endpoints: run.endpoints.len(),
            replaced: run.replaced,
            tables,
        }
    }
}

fn fixed<'a>(run: &'a Run, figures: &'a [Figure]) -> Vec<Table<'a>> {
    let count = |(place, figure): &(usize, &'a Figure)| {
        let counted = (run.endpoints.values()).filter(|it| it.figures.contains(place));
        let entry = |it: &'a Endpoint| {
            Member::new(
                &it.url,
                it.findings.keys().filter(|_| figure.id == "neither"),
            )
        };
        Count::new(&figure.id, &figure.label, counted.map(entry))
    };
    let numbered = Vec::from_iter(figures.iter().enumerate());
    let tables = numbered.chunk_by(|a, b| a.1.table == b.1.table);
    let table = |(figures, id): (&[(usize, &'a Figure)], &'static str)| Table {
        id,
        title: &figures[0].1.table,
        is_a_list: id == "keys",
        figures: figures.iter().map(count).collect(),
    };
    tables.zip(FIXED_TABLES).map(table).collect()
}

/// A figure for each id, the largest first. Each item is an id, its label and an entry.
fn by_count<'a>(
    id: &'static str,
    title: &'a str,
    items: impl Iterator<Item = (String, &'a str, Member<'a>)>,
) -> Table<'a> {
    let mut found = BTreeMap::<_, (_, Vec<_>)>::new();
    for (id, label, entry) in items {
        found.entry(id).or_insert((label, Vec::new())).1.push(entry);
    }
    let count = |(id, (label, entries)): (String, _)| Count::new(&id, label, entries);
    let mut figures = Vec::from_iter(found.into_iter().map(count));
    figures.sort_by_key(|figure| Reverse(figure.count));
    Table {
        id,
        title,
        is_a_list: false,
        figures,
    }
}

fn schemes(run: &Run) -> Table<'_> {
    let challenged = (run.endpoints.values()).filter(|it| it.outcome == Outcome::AuthRequired);
    let items = challenged.map(|endpoint| {
        // No scheme has a space in its name.
        let label = endpoint.scheme.as_deref().unwrap_or("no scheme");
        (
            label.to_lowercase(),
            label,
            Member::new(&endpoint.url, None::<&str>),
        )
    });
    by_count("schemes", "The scheme of the challenge", items)
}

fn findings(run: &Run) -> Table<'_> {
    let items = run.endpoints.values().flat_map(|endpoint| {
        (endpoint.findings.iter())
            .map(|(code, severity)| (code.clone(), &**code, Member::new(&endpoint.url, severity)))
    });
    by_count("findings", "Findings, by the number of endpoints", items)
}

/// The findings that only a call can show are counted among those that had one.
fn calls(run: &Run) -> Table<'_> {
    let open = (run.endpoints.values()).filter(|it| it.outcome == Outcome::Open);
    let items = open.map(|endpoint| {
        let (id, label) = match endpoint.had_a_call {
            true => ("called", "a tool was called"),
            false => ("not-called", "no tool was called, so none is known to work"),
        };
        (id.into(), label, Member::new(&endpoint.url, None::<&str>))
    });
    by_count("calls", "Calls, where the endpoint was open", items)
}

fn without_a_report<'a>(run: &'a Run, earlier: Option<&'a Run>) -> Table<'a> {
    let mut records = Vec::from_iter(run.unvisited.values());
    // A longer number is a later line.
    records.sort_by_key(|it| it.url.is_none().then_some((it.place.len(), &it.place)));
    let records = records.into_iter().map(|record| {
        let (id, label) = match record.unvisited {
            Reason::BadLine => ("bad-line", "a bad line of the list"),
            Reason::LeftAlone => ("left-alone", "left alone after a rate limit"),
            Reason::OurSide => (
                "our-side",
                "not reached, for a failure on the probe's own side",
            ),
            Reason::Unsuited => (
                "unsuited",
                "declared to need the old SSE transport or a header",
            ),
            Reason::Crashed => ("crashed", "the probe crashed"),
        };
        let url = record.url.as_ref().unwrap_or(&record.place);
        (id.into(), label, Member::new(url, [&record.cause]))
    });
    let runs = [run].into_iter().chain(earlier);
    let unreadable = runs.flat_map(|run| &run.unreadable).map(|(place, cause)| {
        (
            "unreadable".into(),
            "not a report",
            Member::new(place, [cause]),
        )
    });
    Table {
        is_a_list: true,
        ..by_count("unreported", "Without a report", records.chain(unreadable))
    }
}
