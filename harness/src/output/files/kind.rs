//! Tells an earlier output, which may be replaced, from any other file of the user's.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use serde::de::IgnoredAny;

use crate::base::files::{cannot_read, open_text};

/// Each kind of text shows itself within this much.
const START_BYTES: u64 = 4 << 10;

/// What an option writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    RunJson,
    SurveyJson,
    CheckJson,
    SummaryJson,
    SummaryCsv,
    Junit,
    Markdown,
    Prompt,
    Sarif,
    Page,
    /// Reports and records, one on each line.
    Crawl,
    /// A scenario or its golden file. People edit these, so only a report is known not to be one.
    Scenario,
}

impl Kind {
    /// Whether the file at `path` is blank, or is of this kind.
    pub(crate) fn may_replace(self, path: &Path) -> Result<bool> {
        let mut start = Vec::new();
        (open_text(path)?.take(START_BYTES).read_to_end(&mut start))
            .with_context(|| cannot_read(path))?;
        let is_whole = (start.len() as u64) < START_BYTES;
        let start = String::from_utf8_lossy(&start);
        let start = start.trim_start();
        let first_line = start.lines().next().unwrap_or_default();
        Ok(match self {
            _ if start.is_empty() => is_whole,
            Self::RunJson => has_keys(path, &["suite_version", "scenarios"], "population")?,
            Self::SurveyJson => has_keys(path, &["population", "figures"], "tables")?,
            Self::CheckJson => has_keys(path, &["outcome", "got_in"], "tables")?,
            Self::SummaryJson => has_keys(path, &["endpoints", "tables"], "outcome")?,
            Self::SummaryCsv => first_line.starts_with("table,figure,label,"),
            Self::Junit => start.starts_with('<') && start.contains("name=\"coldconnect"),
            Self::Markdown => first_line.starts_with("## ") && first_line.contains("coldconnect"),
            Self::Prompt => first_line == "# Mend this MCP server",
            Self::Sarif => {
                has_keys(path, &["version", "runs"], "outcome")?
                    && start.contains("\"coldconnect\"")
            }
            Self::Page => start.starts_with('<') && start.contains(" · coldconnect</title>"),
            Self::Crawl => {
                starts_as_a_crawl(start.as_bytes())
                    || (start.starts_with('{') && first_line.contains("\"outcome\""))
            }
            Self::Scenario => {
                !(start.starts_with(['{', '['])
                    && start.contains("\"client\"")
                    && start.contains("\"outcome\""))
            }
        })
    }
}

/// Whether the file is one JSON object, with all of `wanted` and without `unwanted`.
fn has_keys(path: &Path, wanted: &[&str], unwanted: &str) -> Result<bool> {
    let keys = serde_json::from_reader::<_, HashMap<String, IgnoredAny>>(open_text(path)?);
    Ok(keys.is_ok_and(|keys| {
        wanted.iter().all(|key| keys.contains_key(*key)) && !keys.contains_key(unwanted)
    }))
}

/// Whether this is the start of a line that a crawl wrote. After a power cut, a file may end in
/// zeros.
pub(crate) fn starts_as_a_crawl(line: &[u8]) -> bool {
    const STARTS: [&[u8]; 2] = [br#"{"schema_version":"#, br#"{"unvisited":"#];
    let line = line.split(|byte| *byte == 0).next().unwrap_or(line);
    (STARTS.iter()).any(|start| line.starts_with(start) || start.starts_with(line))
}
