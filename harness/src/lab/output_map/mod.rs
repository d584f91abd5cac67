//! `--output-map`: makes a report from patterns in what a tool printed. Like an adapter, it is
//! given nothing of the wire or the golden file.

mod file;
#[cfg(test)]
mod tests;

use anyhow::Result;
use coldconnect_golden::{Finding, Outcome, Report};
use regex::Regex;
use serde_json::json;

pub(crate) use self::file::MapFile;
use crate::base::builtin::named_or_file;
use crate::evidence::{Ending, Printed, Visit};

const BUILTIN: [(&str, &str); 2] = [
    ("inspector", include_str!("../../../maps/inspector.toml")),
    (
        "mcp-posture",
        include_str!("../../../maps/mcp-posture.toml"),
    ),
];

/// The group of a pattern that captures the name of the tool which a finding is about.
const TOOL_GROUP: &str = "tool";

pub(crate) struct OutputMap {
    name: String,
    entries: Vec<Entry>,
}

struct Entry {
    line: usize,
    /// Each must be found.
    patterns: Vec<(Stream, Regex)>,
    unless: Option<Regex>,
    exit_codes: Option<Vec<i32>>,
    outcome: Option<Outcome>,
    finding: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stream {
    Stdout,
    Stderr,
    Either,
}

/// What a tool left behind, without its colours.
struct Said {
    stdout: String,
    stderr: String,
    exit_code: Option<i32>,
}

impl OutputMap {
    pub fn load(name_or_file: &str) -> Result<Self> {
        file::read(&named_or_file("output map", name_or_file, &BUILTIN)?)
    }

    /// The report, or why there is none.
    pub fn adapt(&self, visit: &Visit) -> Printed {
        if matches!(visit.output, Printed::TooLarge) {
            return Printed::TooLarge;
        }
        let plain = |text: &str| anstream::adapter::strip_str(text).to_string();
        let said = Said {
            stdout: plain(visit.output.lossy().trim_start_matches('\u{feff}')),
            stderr: plain(&visit.stderr),
            exit_code: match visit.ending {
                Some(Ending::Exited(code)) => Some(code),
                _ => None,
            },
        };
        let mut outcome = None;
        let mut findings: Vec<Finding> = Vec::new();
        for entry in self.entries.iter().filter(|entry| entry.fits(&said)) {
            outcome = outcome.or(entry.outcome);
            let Some(code) = &entry.finding else { continue };
            let tool = entry.tool(&said);
            if !(findings.iter()).any(|it| it.code == *code && it.tool == tool) {
                findings.push(Finding {
                    tool,
                    note: Some(format!("Matched by {}:{}.", self.name, entry.line)),
                    ..Finding::new(code)
                });
            }
        }
        let Some(outcome) = outcome else {
            return Printed::Lost(format!(
                "no entry of {} gives an outcome for what the tool printed; it {}",
                self.name,
                visit.how_it_ended()
            ));
        };
        let mut report = Report::new(outcome);
        report.findings = findings;
        Printed::Text(format!("{:#}\n", json!(report)))
    }
}

impl Said {
    fn in_stream(&self, wanted: Stream) -> impl Iterator<Item = &str> {
        [
            (Stream::Stdout, &self.stdout),
            (Stream::Stderr, &self.stderr),
        ]
        .into_iter()
        .filter(move |(stream, _)| wanted == *stream || wanted == Stream::Either)
        .map(|(_, text)| text.as_str())
    }
}

impl Entry {
    fn fits(&self, said: &Said) -> bool {
        let is_found =
            |stream, pattern: &Regex| said.in_stream(stream).any(|it| pattern.is_match(it));
        let has_the_code = |codes: &Vec<_>| said.exit_code.is_some_and(|it| codes.contains(&it));
        self.exit_codes.iter().all(has_the_code)
            && (self.patterns.iter()).all(|(stream, pattern)| is_found(*stream, pattern))
            && !self.unless.iter().any(|it| is_found(Stream::Either, it))
    }

    /// Only the first match is read, as finding all of them can take quadratic time.
    fn tool(&self, said: &Said) -> Option<String> {
        let has_the_group = |it: &Regex| it.capture_names().any(|name| name == Some(TOOL_GROUP));
        let (stream, pattern) = self.patterns.iter().find(|(_, it)| has_the_group(it))?;
        let captures = said
            .in_stream(*stream)
            .find_map(|it| pattern.captures(it))?;
        Some(captures.name(TOOL_GROUP)?.as_str().to_owned())
    }
}
