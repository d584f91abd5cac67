//! Reads files of reports: one a line, or laid out over many, one after another or in a list.

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};

use super::endpoint::Endpoint;
use crate::base::files::{cannot_read, name_of, open_text};
use crate::base::text::clipped;
use crate::evidence::reading::parse_report;
use crate::output::crawl_line::{Reason, Unvisited, identity, is_about_our_side};
use crate::population::Figure;

/// Of one report.
const MOST_BYTES: usize = 64 << 20;

/// The reports of one run, which may lie in many files.
#[derive(Default)]
pub(super) struct Run {
    /// By identity.
    pub endpoints: BTreeMap<String, Endpoint>,
    /// A crawl's records, by identity or else by place. None of them has a report.
    pub unvisited: BTreeMap<String, Unvisited>,
    /// Each place that holds no report, with the cause.
    pub unreadable: Vec<(String, String)>,
    /// How many reports gave way to a later one on the same endpoint.
    pub replaced: usize,
}

impl Run {
    pub fn read(paths: &[PathBuf], figures: &[Figure], keeps_tools: bool) -> Result<Self> {
        let mut run = Self::default();
        for path in paths {
            let name = name_of(path);
            let (mut last_line, mut item) = (0, 0);
            each_value(open_text(path)?, |line, text| {
                item = if line == last_line { item + 1 } else { 1 };
                last_line = line;
                let place = match item {
                    1 => format!("{name}:{line}"),
                    _ => format!("{name}:{line}, item {item}"),
                };
                run.add(&place, text, figures, keeps_tools);
            })
            .with_context(|| cannot_read(path))?;
        }
        (run.unvisited).retain(|identity, _| !run.endpoints.contains_key(identity));
        if run.endpoints.len() + run.unvisited.len() == 0
            && let Some((place, cause)) = run.unreadable.first()
        {
            bail!("{place}: not a version 1 report: {cause}");
        }
        let names = || Vec::from_iter(paths.iter().map(|path| name_of(path))).join(", ");
        ensure!(
            run.endpoints.len() + run.unvisited.len() > 0,
            "there is no report in {}",
            names()
        );
        Ok(run)
    }

    fn add(&mut self, place: &str, text: &str, figures: &[Figure], keeps_tools: bool) {
        match parse_report(text) {
            Ok(report) => {
                let endpoint = Endpoint::of(&report, place, figures, keeps_tools);
                if let Some(code) = endpoint.findings.keys().find(|it| is_about_our_side(it)) {
                    let record = Unvisited {
                        unvisited: Reason::OurSide,
                        place: place.into(),
                        url: Some(endpoint.url.clone()),
                        cause: code.clone(),
                    };
                    self.unvisited.insert(identity(&endpoint.url), record);
                    return;
                }
                let earlier = self.endpoints.insert(identity(&endpoint.url), endpoint);
                self.replaced += usize::from(earlier.is_some());
            }
            Err(causes) => match serde_json::from_str::<Unvisited>(text) {
                Ok(record) => {
                    let key = (record.url.as_deref())
                        .map_or_else(|| format!("{} {}", record.place, record.cause), identity);
                    self.unvisited.insert(key, record);
                }
                Err(_) => {
                    let cause = causes.first().map_or("", String::as_str);
                    let cause = coldconnect_probe::masked(cause).replacen("the output is ", "", 1);
                    self.unreadable.push((place.into(), clipped(&cause, 300)));
                }
            },
        }
    }
}

/// Hands over each value with its line. One that is cut short takes no other with it, because no
/// string spans lines, and only a new value has a brace at the start of a line.
fn each_value(reader: impl BufRead, mut take: impl FnMut(usize, &str)) -> Result<()> {
    let (mut value, mut first_line) = (Vec::new(), 1);
    let (mut line, mut previous) = (1, b'\n');
    let (mut depth, mut is_in_string, mut is_escaped) = (0_usize, false, false);
    let mut hand_over = |line, value: &mut Vec<u8>| {
        let text = String::from_utf8_lossy(value);
        // A list's own punctuation is no value, and files that were joined each bring their mark.
        if text.contains(|c: char| !c.is_whitespace() && !"[],\u{feff}".contains(c)) {
            take(line, &text);
        }
        value.clear();
    };
    for byte in reader.bytes() {
        let byte = byte?;
        if byte == b'{' && (depth == 0 || previous == b'\n') {
            hand_over(first_line, &mut value);
            depth = 0;
        }
        if value.is_empty() {
            first_line = line;
        }
        value.push(byte);
        match byte {
            b'\n' => (line, is_in_string, is_escaped) = (line + 1, false, false),
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = is_in_string,
            b'"' if depth > 0 => is_in_string = !is_in_string,
            _ if is_in_string => {}
            b'{' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 && matches!(byte, b'}' | b'\n') {
            hand_over(first_line, &mut value);
        }
        ensure!(
            value.len() <= MOST_BYTES,
            "line {first_line} starts a value that is larger than the limit of 64 MiB"
        );
        previous = byte;
    }
    hand_over(first_line, &mut value);
    Ok(())
}
