//! The file of reports, which is also the only record of how far a crawl has come.
//!
//! Each report is appended in one write. The records of what has no report follow the last of
//! them, so going on means cutting the file after its last whole report. A file that is to be
//! overwritten stays whole until some server has answered.

use std::collections::HashMap;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use coldconnect_golden::{Outcome, Report, Severity};
use serde::Serialize;

use crate::base::files::{cannot_read, cannot_write, is_a_stream, is_standard_output};
use crate::base::text::printable_json;
use crate::output::crawl_line::{Reason, Unvisited, identity, is_about_our_side};
use crate::output::files::starts_as_a_crawl;

/// Far longer than any report.
const MOST_LINE_BYTES: u64 = 64 << 20;

/// What to do with a file that holds something.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Earlier {
    Refuse,
    Resume,
    Overwrite,
}

/// Each endpoint with a report, by its identity.
pub(super) type Reported = HashMap<Box<str>, Kept>;

pub(super) struct Kept {
    pub gravest: Option<Severity>,
    pub has_answered: bool,
}

pub(super) struct CrawlFile {
    path: PathBuf,
    sink: Sink,
    /// The lines that wait while the file still holds an earlier crawl.
    waiting: Option<String>,
}

enum Sink {
    Stream(Box<dyn Write>),
    /// With the length of its whole lines.
    File(File, u64),
}

impl CrawlFile {
    pub fn open(path: &Path, earlier: Earlier) -> Result<(Self, Reported)> {
        let name = path.display();
        let with = |sink| Self {
            path: path.to_owned(),
            sink,
            waiting: None,
        };
        let mut options = OpenOptions::new();
        options.append(true);
        let is_printed = path == Path::new("-") || is_standard_output(path);
        if is_printed || is_a_stream(path) {
            ensure!(
                earlier != Earlier::Resume,
                "--resume reads the earlier reports back, so --out must be a file, and {name} is not"
            );
            let stream: Box<dyn Write> = match is_printed {
                true => Box::new(io::stdout()),
                false => Box::new(options.open(path).with_context(|| cannot_write(path))?),
            };
            return Ok((with(Sink::Stream(stream)), Reported::new()));
        }

        let opened = options.read(true).create(true).open(path);
        let mut file = opened.with_context(|| cannot_write(path))?;
        // Some network file systems have no locks, and a crawl can do without one.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            bail!("another crawl is writing to {name}");
        }
        let (reported, mut length, is_ended) = match earlier {
            Earlier::Resume => read_back(&file, path)?,
            Earlier::Refuse if file.metadata()?.len() > 0 => bail!(
                "{name} is there already; --resume goes on with it, and --overwrite starts afresh"
            ),
            Earlier::Overwrite if file.metadata()?.len() > 0 => {
                let mut output = with(Sink::File(file, 0));
                output.waiting = Some(String::new());
                return Ok((output, Reported::new()));
            }
            _ => (Reported::new(), 0, true),
        };
        file.set_len(length).with_context(|| cannot_write(path))?;
        if !is_ended {
            file.write_all(b"\n").with_context(|| cannot_write(path))?;
            length += 1;
        }
        Ok((with(Sink::File(file, length)), reported))
    }

    pub fn can_be_resumed(&self) -> bool {
        matches!(self.sink, Sink::File(..)) && !self.is_untouched()
    }

    /// Whether it still holds the crawl that it was to overwrite.
    pub fn is_untouched(&self) -> bool {
        self.waiting.is_some()
    }

    /// The crawl has shown that it works, so an earlier one may go.
    pub fn begin(&mut self) -> Result<()> {
        let (Sink::File(file, _), Some(lines)) = (&self.sink, self.waiting.take()) else {
            return Ok(());
        };
        file.set_len(0).with_context(|| cannot_write(&self.path))?;
        self.append(&lines)
    }

    pub fn append(&mut self, line: &str) -> Result<()> {
        if let Some(waiting) = &mut self.waiting {
            waiting.push_str(line);
            return Ok(());
        }
        let written = match &mut self.sink {
            Sink::Stream(stream) => stream.write_all(line.as_bytes()),
            Sink::File(file, length) => (file.write_all(line.as_bytes()))
                .map(|()| *length += line.len() as u64)
                // If this fails too, `--resume` cuts the part of a line off.
                .inspect_err(|_| drop(file.set_len(*length))),
        };
        written.map_err(|error| self.failure(error))
    }

    pub fn finish(&mut self, records: &[Unvisited]) -> Result<()> {
        let has_failed = |it: &Unvisited| matches!(it.unvisited, Reason::OurSide | Reason::Crashed);
        if !records.iter().any(has_failed) {
            self.begin()?;
        }
        for record in records {
            self.append(&line_of(record)?)?;
        }
        let stored = match &mut self.sink {
            Sink::Stream(stream) => stream.flush(),
            Sink::File(file, _) => file.sync_data(),
        };
        stored.map_err(|error| self.failure(error))
    }

    fn failure(&self, error: io::Error) -> anyhow::Error {
        let advice = match self.can_be_resumed() {
            true => "; the reports so far are kept, and the same command with --resume goes on",
            false => "",
        };
        anyhow!("{}: {error}{advice}", cannot_write(&self.path))
    }
}

pub(super) fn line_of(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string(value).map(|line| format!("{}\n", printable_json(&line)))
}

/// The reports in `file`, where the last of them ends, and whether a line break does so.
fn read_back(file: &File, path: &Path) -> Result<(Reported, u64, bool)> {
    let (mut reported, mut kept, mut is_ended) = (Reported::new(), 0, true);
    let (mut reader, mut line, mut position) = (BufReader::new(file), Vec::new(), 0);
    for number in 1.. {
        line.clear();
        let read = (reader.by_ref().take(MOST_LINE_BYTES)).read_until(b'\n', &mut line);
        position += read.with_context(|| cannot_read(path))? as u64;
        if line.is_empty() {
            break;
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if let Ok(report) = serde_json::from_slice::<Report>(text)
            && let Some(url) = &report.url
        {
            let summary = Kept {
                gravest: report.gravest(),
                has_answered: matches!(report.outcome, Outcome::Open | Outcome::AuthRequired),
            };
            if !report.findings.iter().any(|it| is_about_our_side(&it.code)) {
                reported.insert(identity(url).into(), summary);
            }
            (kept, is_ended) = (position, line.ends_with(b"\n"));
            continue;
        }
        let is_last = !line.ends_with(b"\n") && (line.len() as u64) < MOST_LINE_BYTES;
        ensure!(
            text.trim_ascii().is_empty()
                || serde_json::from_slice::<Unvisited>(text).is_ok()
                || (is_last && starts_as_a_crawl(text)),
            "{}:{number}: not a line that a crawl wrote, so --resume leaves the file alone; \
             remove the line, or name another file",
            path.display()
        );
    }
    Ok((reported, kept, is_ended))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// As release 0.2.0 wrote it: three reports, then two records.
    const SAMPLE: &str = include_str!("../../tests/samples/crawl-v1.jsonl");

    fn resumed(content: &[u8]) -> (Result<usize>, Vec<u8>) {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, content).unwrap();
        let opened = CrawlFile::open(file.path(), Earlier::Resume);
        (opened.map(|it| it.1.len()), fs::read(&file).unwrap())
    }

    #[test]
    fn a_file_cut_anywhere_keeps_just_its_whole_reports() {
        let ends: Vec<_> = (SAMPLE.match_indices('\n').map(|(at, _)| at)).collect();
        let near_an_end = |cut: &usize| ends.iter().any(|end| end.abs_diff(*cut) < 25);
        for cut in (0..=SAMPLE.len()).filter(|cut| cut % 97 == 0 || near_an_end(cut)) {
            let whole = ends[..3].partition_point(|end| *end <= cut);
            let (count, left) = resumed(&SAMPLE.as_bytes()[..cut]);
            let expected: String = SAMPLE.split_inclusive('\n').take(whole).collect();
            assert_eq!((count.unwrap(), left), (whole, expected.into()), "{cut}");
        }
    }

    #[test]
    fn a_file_of_something_else_is_left_alone() {
        for content in ["my notes", "{\"a\": 1}\n", &format!("{{\n{SAMPLE}")] {
            let (error, left) = resumed(content.as_bytes());
            assert!(error.unwrap_err().to_string().contains(":1: not a line"));
            assert_eq!(left, content.as_bytes());
        }
    }

    #[test]
    fn a_report_on_our_own_proxy_is_made_again() {
        let report = r#"{"schema_version":1,"url":"a","outcome":"failed","findings":[{"code":"proxy-failed"}]}"#;
        assert_eq!(resumed(report.as_bytes()).0.unwrap(), 0);
    }

    #[test]
    fn two_crawls_cannot_share_a_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let _first = CrawlFile::open(file.path(), Earlier::Refuse).unwrap();
        let error = CrawlFile::open(file.path(), Earlier::Overwrite)
            .err()
            .unwrap();
        assert!(error.to_string().starts_with("another crawl"));
    }
}
