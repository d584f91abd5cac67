//! Says, on one screen, why a program's report cannot be read even on a healthy server.

use super::Examiner;
use crate::base::text::{clipped, counted, printable};
use crate::evidence::reading::{Output, ReportKind};
use crate::evidence::{Ending, Redactor, Visit};
use crate::lab::Adapter;

const MOST_CAUSES: usize = 3;
const MOST_LINES: usize = 5;
const STDERR_LINES: usize = 3;
const MOST_CHARACTERS: usize = 110;

const EXPECTED: &str = r#"one JSON object and nothing else, such as
  {"schema_version": 1, "outcome": "open", "findings": [], "requests": [], "client": "scripted HTTP"}"#;
const WAYS_ON: &str = "  coldconnect schema report    prints the schema
  docs/contract.md#the-report  explains each key, with a full example
  --report text                judges a report in words
  --output-map, --adapter      make the report from a tool's own output
  --report none                judges only the requests";

/// None if it can be read. `repeat` is a command that shows one scenario in full.
pub(super) fn diagnose(examiner: &Examiner, healthy: &Visit, repeat: &str) -> Option<String> {
    let Output::Unfit(causes) = Output::read(&healthy.output, examiner.terms.report) else {
        return None;
    };
    let redactor = Redactor::new(healthy);
    let mut text = format!(
        "the {}'s report cannot be read even on a healthy server, so the run stops here",
        examiner.terms.noun()
    );
    for cause in causes.iter().take(MOST_CAUSES) {
        let cause = clipped(&redactor.text(cause), 2 * MOST_CHARACTERS);
        text += &format!("\n  - {}", printable(&cause));
    }
    if causes.len() > MOST_CAUSES {
        text += &format!("\n  - and {} more", causes.len() - MOST_CAUSES);
    }

    let (who, printed) = match &healthy.unadapted {
        Some(own) if healthy.output.bytes().is_none() => ("printed", own),
        Some(_) => ("the adapter printed", &healthy.output),
        None => ("printed", &healthy.output),
    };
    let printed = redactor.text(&printed.lossy());
    let lines = Vec::from_iter(printed.trim().lines());
    text += &format!("\nIt {}", healthy.how_it_ended());
    if !lines.is_empty() {
        text += &format!(", and {who} {}:", counted(lines.len(), "line"));
        text += &quoted(&lines[..lines.len().min(MOST_LINES)]);
    }
    let stderr = redactor.text(&healthy.stderr);
    let errors = Vec::from_iter(stderr.trim().lines());
    let went_well = !lines.is_empty() && healthy.ending == Some(Ending::Exited(0));
    if !errors.is_empty() && !went_well {
        text += "\nIts standard error ends:";
        text += &quoted(&errors[errors.len().saturating_sub(STDERR_LINES)..]);
    }

    text += &match (&examiner.adapter, examiner.terms.report) {
        (Some(Adapter::Map(_)), _) => "\nExpected an entry of the map that fits this and has an outcome: docs/adapters.md#output-maps".into(),
        (_, ReportKind::Text) => "\nExpected a report in words, on standard output or in the file {report}: docs/prose.md".into(),
        _ => format!("\nExpected {EXPECTED}\nWhere to go from here:\n{WAYS_ON}"),
    };
    Some(format!("{text}\nTo see one scenario in full: {repeat}"))
}

fn quoted(lines: &[&str]) -> String {
    let line = |line: &&str| format!("\n  | {}", printable(&clipped(line, MOST_CHARACTERS)));
    lines.iter().map(line).collect()
}
