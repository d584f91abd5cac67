//! A summary for a terminal, a program, a spreadsheet and a browser.

use anyhow::Result;
use coldconnect_golden::FindingCode;
use serde_json::json;

use super::tables::{Count, Member, Summary, Table};
use crate::base::console::{BOLD, DIM, note};
use crate::base::text::{clipped, counted, printable};
use crate::output::number::number;
use crate::output::page;

const MOST_PRINTED: usize = 10;
const MOST_ON_THE_PAGE: usize = 5_000;
const MOST_DETAIL_CHARS: usize = 400;
/// A spreadsheet's cell holds 32,767.
const MOST_CELL_CHARS: usize = 16_000;

fn grouped(count: usize) -> String {
    number(Some(count as f64))
}

fn heading(summary: &Summary) -> String {
    let plural = if summary.endpoints == 1 { "" } else { "s" };
    format!("Reports on {} endpoint{plural}", grouped(summary.endpoints))
}

fn replaced(summary: &Summary) -> Option<String> {
    (summary.replaced > 0).then(|| {
        let reports = counted(summary.replaced, "report");
        format!("{reports} gave way to a later one on the same endpoint.")
    })
}

fn details(entry: &Member) -> String {
    clipped(&entry.details.join(", "), MOST_DETAIL_CHARS)
}

fn filled<'a>(summary: &'a Summary) -> impl Iterator<Item = &'a Table<'a>> {
    (summary.tables.iter()).filter(|table| !table.figures.is_empty())
}

pub(super) fn text(summary: &Summary, lists_all: bool) -> String {
    let mut text = format!("{BOLD}{}{BOLD:#}\n", heading(summary));
    text.extend(replaced(summary).as_deref().map(note));
    for table in filled(summary) {
        text += &format!("\n{BOLD}{}{BOLD:#}\n", table.title);
        for figure in &table.figures {
            text += &format!(
                "{:>9}  {}\n",
                grouped(figure.count),
                printable(figure.label)
            );
            let most = match table.is_a_list {
                _ if lists_all => usize::MAX,
                true => MOST_PRINTED,
                false => continue,
            };
            for entry in figure.endpoints.iter().take(most) {
                text += &format!("{:13}{}", "", printable(entry.url));
                if !entry.details.is_empty() {
                    text += &format!("  {DIM}{}{DIM:#}", printable(&details(entry)));
                }
                text.push('\n');
            }
            if figure.count > most {
                let more = grouped(figure.count - most);
                text += &format!("{:13}{DIM}and {more} more{DIM:#}\n", "");
            }
        }
    }
    if !lists_all {
        text += &format!("\n{DIM}--endpoints lists the endpoints behind each figure.{DIM:#}\n");
    }
    text
}

pub(super) fn json(summary: &Summary) -> Result<String> {
    Ok(serde_json::to_string_pretty(summary)? + "\n")
}

/// A spreadsheet runs a cell that starts with one of these signs, quoted or not, and in some
/// countries it starts a new cell after each semicolon.
fn inert(text: &str) -> String {
    let guarded = |part: &str| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        match start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
            true => format!("'{part}"),
            false => part.to_owned(),
        }
    };
    let text = clipped(&printable(text), MOST_CELL_CHARS);
    text.split_inclusive(';').map(guarded).collect()
}

pub(super) fn csv(summary: &Summary) -> Result<String> {
    let mut rows = csv::Writer::from_writer(Vec::new());
    rows.write_record(["table", "figure", "label", "count", "url", "details"])?;
    let nobody = Member::new("", None::<&str>);
    for table in &summary.tables {
        for figure in &table.figures {
            let count = figure.count.to_string();
            for entry in (figure.endpoints.iter()).chain((figure.count == 0).then_some(&nobody)) {
                let details = entry.details.join(", ");
                let cells = [
                    table.id,
                    &figure.id,
                    figure.label,
                    &count,
                    entry.url,
                    &details,
                ];
                rows.write_record(cells.map(inert))?;
            }
        }
    }
    Ok(String::from_utf8(rows.into_inner()?)?)
}

pub(super) fn page(summary: &Summary) -> Result<String> {
    let table = |table: &Table| {
        let longest = table.figures.iter().fold(1, |most, it| most.max(it.count));
        let row = |figure: &Count| {
            let entries = (figure.endpoints.iter().take(MOST_ON_THE_PAGE))
                .map(|entry| json!({ "url": entry.url, "details": details(entry) }));
            let code = FindingCode::find(&figure.id).filter(|_| table.id == "findings");
            json!({
                "meaning": code.map(|it| it.meaning),
                "fix": code.map(|it| it.fix),
                "id": format!("{}/{}", table.id, figure.id),
                "label": figure.label,
                "count": grouped(figure.count),
                "share": figure.count as f64 / longest as f64,
                "entries": Vec::from_iter(entries),
                "more": figure.count.saturating_sub(MOST_ON_THE_PAGE),
                "is_open": table.is_a_list && figure.count <= MOST_PRINTED,
            })
        };
        let rows = Vec::from_iter(table.figures.iter().map(row));
        json!({ "title": table.title, "scale": grouped(longest), "rows": rows })
    };
    let values = json!({
        "heading": heading(summary),
        "replaced": replaced(summary),
        "tables": Vec::from_iter(filled(summary).map(table)),
    });
    let template = include_str!("../../templates/summary.html");
    page::render("summary.html", template, values)
}
