//! The parts of the report that every step adds to. All text passes through here, so that no
//! secret reaches the report and no server can make it too large to read.

mod entry;
mod measured;
mod redaction;
pub mod response;
pub mod secrets;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use coldconnect_golden::{
    Area, Code, Details, ErrorEntry, Evidence, Finding, RequestEntry, Severity,
};

pub use self::entry::Entry;
pub use self::measured::stopped_by;
pub use self::redaction::redacted;
use crate::tools::Tool;

/// This probe's own code, for a link that the contract has no code for.
const SIGN_IN_URL: &str = "x-sign-in-url";
const MAX_FINDINGS_OF_A_CODE: usize = 100;
const MAX_FINDINGS_OF_A_TESTERS_CODE: usize = 2_000;
const MAX_QUOTES: usize = 20;
/// Quotes are whole until they come to this, and cut short after that.
const MAX_WHOLE_QUOTE_BYTES: usize = 1 << 20;
const MAX_LATE_QUOTE_CHARS: usize = 80;
const MAX_SHORT_CHARS: usize = 300;
const MAX_NOTE_CHARS: usize = 1_000;

#[derive(Default)]
pub struct Journal {
    pub requests: Vec<RequestEntry>,
    pub errors: Vec<ErrorEntry>,
    /// One for each of `requests`.
    exchanges: Vec<Evidence>,
    /// The place of the request whose reply was read last.
    latest: Option<usize>,
    entries: Vec<Entry>,
    /// The code, tool and subject of each entry.
    seen: HashSet<(&'static str, Option<String>, String)>,
    counts: HashMap<&'static str, usize>,
    quoted_bytes: usize,
    /// A tester gives each finding its area, and tells of every tool where a probe stops early.
    pub is_a_testers: bool,
    /// What happens while a check tidies up is logged, and gives no finding.
    pub is_closed: bool,
    /// Takes the advice for a finding that is not kept.
    discarded: Option<Entry>,
}

/// The start of `text`, with the cut marked.
pub fn clipped(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}[...]", &text[..end]),
        None => text.to_owned(),
    }
}

/// At most how many bytes `text` takes in a report, where a control character takes six.
pub fn bytes_in_json(text: &str) -> usize {
    let cost = |byte: u8| match byte {
        ..b' ' => 6,
        b'"' | b'\\' => 2,
        _ => 1,
    };
    text.bytes().map(cost).sum()
}

/// The start of `text`, with no secret in it.
pub fn shown(text: &str, most_chars: usize) -> String {
    // A secret that straddles the cut must still be seen whole.
    let start = clipped(text, most_chars + secrets::MAX_SECRET_CHARS);
    clipped(&secrets::masked(&start), most_chars)
}

/// A tool's name as findings and notes have it.
pub fn tool_name(name: &str) -> String {
    clipped(&secrets::masked_name(name), MAX_SHORT_CHARS)
}

impl Journal {
    /// Quotes must be the server's own text, or a URL that was given or requested. The evidence is
    /// the latest request, and the severity and the fix are the code's, until the entry is told more.
    pub fn find(&mut self, code: Code, note: impl Into<String>, quotes: &[&str]) -> &mut Entry {
        self.add(Some(code), None, quotes.join("\n"), note.into(), quotes)
    }

    /// As `find`, but made once for each `subject`, whatever it quotes.
    pub fn find_about(
        &mut self,
        code: Code,
        subject: &str,
        note: impl Into<String>,
        quotes: &[&str],
    ) -> &mut Entry {
        self.add(Some(code), None, subject.to_owned(), note.into(), quotes)
    }

    /// Made once for each code and tool.
    pub fn find_in_tool(
        &mut self,
        code: Code,
        tool: &str,
        note: impl Into<String>,
        quotes: &[&str],
    ) -> &mut Entry {
        self.add(Some(code), Some(tool), String::new(), note.into(), quotes)
    }

    /// As `find_in_tool` where there is a tool, and as `find_about` where there is none.
    pub fn find_in(
        &mut self,
        code: Code,
        tool: Option<&Tool>,
        subject: &str,
        note: String,
        quotes: &[&str],
    ) -> &mut Entry {
        match tool {
            Some(tool) => self.find_in_tool(code, &tool.name, note, quotes),
            None => self.find_about(code, subject, note, quotes),
        }
    }

    /// The place in the log of the request that shows the first finding with this code.
    pub fn place_of(&mut self, code: Code) -> Option<usize> {
        self.found(code)?.request
    }

    /// The finding with this code that has just been made of the request at this place in the log.
    pub fn shown_by(&mut self, code: Code, request: usize) -> Option<&mut Entry> {
        let latest = self.entries.iter_mut().rev();
        (latest.take_while(|it| it.request >= Some(request)))
            .find(|it| it.finding.code == code.as_str())
    }

    pub fn keep_areas(&mut self, is_wanted: impl Fn(Area) -> bool) {
        self.entries.retain(|entry| is_wanted(entry.area));
    }

    /// Each with its code, and its place in the log.
    pub fn graver_than(
        &mut self,
        severity: Severity,
    ) -> impl Iterator<Item = (Code, Option<usize>, &mut Entry)> {
        let graver = (self.entries.iter_mut()).filter(move |it| it.details.severity > severity);
        graver.filter_map(|it| Some((it.finding.known_code()?, it.request, it)))
    }

    pub fn find_sign_in_url(&mut self, note: String, url: &str) -> &mut Entry {
        self.add(None, None, url.to_owned(), note, &[url])
    }

    /// The first finding with this code, for a later step to add what it has learnt.
    pub fn found(&mut self, code: Code) -> Option<&mut Entry> {
        let mut entries = self.entries.iter_mut();
        entries.find(|entry| entry.finding.code == code.as_str())
    }

    /// The code of the latest finding, if the latest request showed it.
    pub fn latest_cause(&self) -> Option<Code> {
        let entry = self.entries.last()?;
        let is_latest = entry.request == self.latest;
        entry.finding.known_code().filter(|_| is_latest)
    }

    pub fn log(&mut self, mut request: RequestEntry, mut evidence: Evidence) {
        request.url = secrets::masked(&request.url).into_owned();
        evidence.request = self.requests.len();
        self.latest = Some(evidence.request);
        self.requests.push(request);
        self.exchanges.push(evidence);
    }

    /// Makes an earlier request the latest, as more of its reply has come.
    pub fn return_to(&mut self, request: usize) {
        self.latest = Some(request);
    }

    pub fn latest(&self) -> usize {
        self.latest.unwrap_or_default()
    }

    /// Records an error of the latest request, at that request's time.
    pub fn error(&mut self, text: impl AsRef<str>) {
        self.errors.push(ErrorEntry {
            time: self
                .requests
                .get(self.latest())
                .and_then(|entry| entry.time.clone()),
            text: shown(text.as_ref(), MAX_NOTE_CHARS),
        });
    }

    #[cfg(test)]
    pub fn codes(&self) -> Vec<&str> {
        self.entries.iter().map(|it| &*it.finding.code).collect()
    }

    /// Gravest first, and among equals in the order in which a client meets them.
    pub fn take_findings(&mut self) -> Vec<(Finding, Details)> {
        let mut findings = Vec::new();
        for entry in std::mem::take(&mut self.entries) {
            let evidence = entry.request.and_then(|place| self.exchanges.get(place));
            let untold = self.counts.remove(&*entry.finding.code).unwrap_or(0);
            let untold = untold.saturating_sub(self.most_of_a_code());
            findings.push(entry.finish(evidence.cloned(), untold, self.is_a_testers));
        }
        findings.sort_by_key(|(_, it)| (Reverse(it.severity), it.follows_from.is_some()));
        findings
    }

    fn most_of_a_code(&self) -> usize {
        match self.is_a_testers {
            true => MAX_FINDINGS_OF_A_TESTERS_CODE,
            false => MAX_FINDINGS_OF_A_CODE,
        }
    }

    fn add(
        &mut self,
        code: Option<Code>,
        tool: Option<&str>,
        subject: String,
        note: String,
        quotes: &[&str],
    ) -> &mut Entry {
        let (name, details) = match code.map(Code::about) {
            Some(about) => (about.code, Details::new(about.severity, about.fix)),
            None => (
                SIGN_IN_URL,
                Details::new(
                    Severity::Medium,
                    "Name a document here, and not a sign-in page.",
                ),
            ),
        };
        let tool = tool.map(tool_name);
        let finding = Finding {
            code: name.to_owned(),
            tool: tool.clone(),
            note: None,
            quotes: Vec::new(),
        };
        let mut entry = Entry::new(finding, details, self.latest);
        // One fault is often met twice, such as a refused issuer at each of its URLs.
        let key = (name, tool, clipped(&subject, MAX_NOTE_CHARS));
        let is_new = !self.is_closed && !self.seen.contains(&key);
        let most = self.most_of_a_code();
        let count = self.counts.entry(name).or_default();
        *count += usize::from(is_new);
        if !is_new || *count > most {
            return self.discarded.insert(entry);
        }
        entry.finding.note = Some(shown(&note, MAX_NOTE_CHARS));
        let quotes = quotes.iter().filter(|quote| !quote.trim().is_empty());
        entry.finding.quotes = quotes.take(MAX_QUOTES).map(|it| self.quote(it)).collect();
        self.seen.insert(key);
        self.entries.push_mut(entry)
    }

    fn quote(&mut self, text: &str) -> String {
        let bytes = bytes_in_json(text);
        if self.quoted_bytes + bytes > MAX_WHOLE_QUOTE_BYTES {
            return shown(text, MAX_LATE_QUOTE_CHARS);
        }
        self.quoted_bytes += bytes;
        secrets::masked(text).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gravest_finding_comes_first_and_a_repeat_is_dropped() {
        let mut journal = Journal::default();
        journal.find(Code::CimdMissing, "a", &[]);
        journal.find(Code::S256Missing, "b", &[]);
        journal.find(Code::S256Missing, "c", &[]).fix("Ignored.");
        let findings = journal.take_findings();
        let notes = Vec::from_iter(findings.iter().map(|(it, _)| it.note.as_deref().unwrap()));
        assert_eq!(notes, ["b", "a"]);
        assert_eq!(findings[0].1.fix, Code::S256Missing.about().fix);
    }

    #[test]
    fn only_a_probe_shows_its_own_words_as_evidence() {
        for (is_a_testers, body) in [(false, "our summary"), (true, "its text")] {
            let mut journal = Journal {
                is_a_testers,
                exchanges: vec![Evidence::default()],
                ..Journal::default()
            };
            let entry = journal.find(Code::ToolOutputWrong, "a", &[]).at(0);
            entry.showing("its text").summing_up("our summary");
            let (_, details) = journal.take_findings().remove(0);
            assert_eq!(details.evidence.unwrap().body, body);
        }
    }

    #[test]
    fn no_server_can_make_the_findings_large() {
        let mut journal = Journal::default();
        let long = "word ".repeat(40_000);
        for number in 0..130 {
            journal.find_in_tool(
                Code::ToolOutputUnclear,
                &number.to_string(),
                &long,
                &[&long],
            );
        }
        let findings = journal.take_findings();
        assert_eq!(findings.len(), MAX_FINDINGS_OF_A_CODE);
        assert!(
            findings[0]
                .0
                .note
                .as_ref()
                .unwrap()
                .ends_with("30 more like it are not listed.")
        );
        let quoted: usize = findings.iter().map(|(it, _)| it.quotes[0].len()).sum();
        assert!(quoted < 2 * MAX_WHOLE_QUOTE_BYTES);
    }
}
