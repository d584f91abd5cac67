//! The findings of one visit, within bounds that no server can move.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use coldconnect_golden::{Area, Code, Finding};

use super::draft::{Draft, MAX_NOTE_CHARS};
use super::protocol::wire;
use super::text::Sent;
use super::throwaway::Excuses;
use super::{conversation, discovery, incidents};
use crate::model::log::Log;
use crate::model::revision::Revision;
use crate::model::secrets::masked;
use crate::model::seen::Seen;
use crate::model::text::{bytes_in_json, clipped, shown};

const MAX_FINDINGS_OF_A_CODE: usize = 100;
const MAX_FINDINGS_OF_A_TESTERS_CODE: usize = 2_000;
const MAX_QUOTES: usize = 20;
/// Quotes are whole until they come to this, and cut short after that.
const MAX_WHOLE_QUOTE_BYTES: usize = 1 << 20;
const MAX_LATE_QUOTE_CHARS: usize = 80;

#[derive(Default)]
pub struct Findings {
    drafts: Vec<Draft>,
    /// For the code, tool and key of each, its place.
    known: HashMap<(String, Option<String>, String), usize>,
    counts: HashMap<String, usize>,
    quoted_bytes: usize,
    /// The request that shows a finding which names no other.
    pub(super) at: Option<usize>,
    /// A tester gives each finding its area, and tells of every tool where a probe stops early.
    is_a_testers: bool,
    /// The revision that a check has opened in, and the other one that it is in for now.
    pub opened_in: Option<Revision>,
    pub now_in: Option<Revision>,
    /// The requirements that have been put to the test.
    pub tested: BTreeSet<&'static str>,
    pub sent: Sent,
    pub excuses: Excuses,
    pub(super) wire: wire::Memory,
    /// No duty of HTTP holds for a server that is a command.
    pub is_of_a_command: bool,
    /// How long each of its processes took to answer.
    pub(super) starts: Vec<Duration>,
}

impl Findings {
    pub fn of_a_tester() -> Self {
        Self {
            is_a_testers: true,
            ..Self::default()
        }
    }

    /// Makes the findings of all that has been seen since the last time, in its order.
    pub fn catch_up(&mut self, log: &mut Log) -> &mut Self {
        for (at, seen) in log.take_seen() {
            self.at = at;
            match seen {
                Seen::Transport(incident) => incidents::review(incident, self),
                Seen::Session(event) => conversation::review(event, self),
                Seen::Discovery(event) => discovery::review(event, log, self),
                Seen::SignIn(event) => super::sign_in::review(event, self),
                Seen::Process(event) => super::process::review(event, self),
                Seen::Wire(transcript) => wire::review(&transcript, self),
            }
        }
        self.at = log.latest();
        self
    }

    pub fn add(&mut self, drafts: impl IntoIterator<Item = Draft>) {
        drafts.into_iter().for_each(|it| self.add_one(it));
    }

    fn add_one(&mut self, mut draft: Draft) {
        if self.excuses.withholds(&draft, draft.request.or(self.at)) {
            return;
        }
        let finding = &mut draft.finding;
        // One fault is often met twice, such as a refused issuer at each of its URLs.
        let key = draft
            .key
            .take()
            .unwrap_or_else(|| finding.quotes.join("\n"));
        let key = (
            finding.code.clone(),
            finding.tool.clone(),
            clipped(&key, MAX_NOTE_CHARS),
        );
        if let Some(known) = self.known.get(&key).and_then(|it| self.drafts.get_mut(*it)) {
            known.revisions.insert(self.now_in);
            return;
        }
        let most = self.most_of_a_code();
        let count = self.counts.entry(finding.code.clone()).or_default();
        *count += 1;
        if *count > most {
            return;
        }
        finding.note = finding.note.as_deref().map(|it| shown(it, MAX_NOTE_CHARS));
        let quotes = finding.quotes.iter().filter(|it| !it.trim().is_empty());
        finding.quotes = quotes.take(MAX_QUOTES).map(|it| self.quote(it)).collect();
        draft.request = draft.request.or(self.at);
        draft.revisions.insert(self.now_in);
        self.known.insert(key, self.drafts.len());
        self.drafts.push(draft);
    }

    fn quote(&mut self, text: &str) -> String {
        let bytes = bytes_in_json(text);
        if self.quoted_bytes + bytes > MAX_WHOLE_QUOTE_BYTES {
            return shown(text, MAX_LATE_QUOTE_CHARS);
        }
        self.quoted_bytes += bytes;
        masked(text).into_owned()
    }

    fn most_of_a_code(&self) -> usize {
        match self.is_a_testers {
            true => MAX_FINDINGS_OF_A_TESTERS_CODE,
            false => MAX_FINDINGS_OF_A_CODE,
        }
    }

    pub fn has(&self, code: Code) -> bool {
        self.first(code).is_some()
    }

    /// The first finding with this code.
    pub(super) fn first(&self, code: Code) -> Option<&Draft> {
        self.drafts.iter().find(|it| it.code == Some(code))
    }

    /// The code of the latest finding, if the latest request showed it.
    pub(super) fn latest_cause(&self) -> Option<Code> {
        self.drafts.last().filter(|it| it.request == self.at)?.code
    }

    /// Adds what a later step has learnt to the first finding with this code.
    pub(super) fn amend(&mut self, code: Code, change: impl FnOnce(Draft) -> Draft) {
        if let Some(draft) = self.drafts.iter_mut().find(|it| it.code == Some(code)) {
            *draft = change(std::mem::take(draft));
        }
    }

    pub(super) fn amend_all(&mut self, change: impl FnMut(Draft) -> Draft) {
        self.drafts = std::mem::take(&mut self.drafts)
            .into_iter()
            .map(change)
            .collect();
    }

    /// Only for when nothing more is added.
    pub(super) fn take_if(&mut self, is_taken: impl Fn(&Draft) -> bool) -> Vec<Draft> {
        self.drafts.extract_if(.., |it| is_taken(it)).collect()
    }

    pub fn keep_areas(&mut self, is_wanted: impl Fn(Area) -> bool) {
        (self.drafts).retain(|it| it.finding.area.is_some_and(&is_wanted));
    }

    /// Gravest first, and among equals in the order in which a client meets them.
    pub fn finish(mut self, log: &Log) -> Vec<Finding> {
        let (most, mut findings) = (self.most_of_a_code(), Vec::new());
        for mut draft in self.drafts {
            let revisions = draft
                .revisions
                .iter()
                .filter_map(|it| it.or(self.opened_in));
            let revisions = BTreeSet::from_iter(revisions.map(|it| it.as_str().to_owned()));
            draft.finding.revisions = (!revisions.is_empty()).then(|| Vec::from_iter(revisions));
            let evidence = draft.request.and_then(|place| log.exchanges.get(place));
            let count = self.counts.remove(&draft.finding.code).unwrap_or(0);
            findings.push(draft.finish(
                evidence.cloned(),
                count.saturating_sub(most),
                self.is_a_testers,
            ));
        }
        findings.sort_by_key(|it| (Reverse(it.severity), it.follows_from.is_some()));
        findings
    }
}

#[cfg(test)]
mod tests {
    use coldconnect_golden::Evidence;

    use super::*;

    #[test]
    fn the_gravest_finding_comes_first_and_a_repeat_is_dropped() {
        let mut findings = Findings::default();
        findings.add([
            Draft::new(Code::CimdMissing, "", "a"),
            Draft::new(Code::S256Missing, "", "b"),
            Draft::new(Code::S256Missing, "", "c").fix("Ignored."),
        ]);
        let findings = findings.finish(&Log::default());
        let record = Vec::from_iter(findings.iter().map(|it| it.note.as_deref().unwrap()));
        assert_eq!(record, ["b", "a"]);
        assert_eq!(
            findings[0].fix.as_deref(),
            Some(Code::S256Missing.about().fix)
        );
    }

    #[test]
    fn only_a_probe_shows_its_own_words_as_evidence() {
        for (mut findings, body) in [
            (Findings::default(), "our summary"),
            (Findings::of_a_tester(), "its text"),
        ] {
            let mut log = Log::default();
            log.exchanges.push(Evidence::default());
            let draft = Draft::new(Code::ToolOutputWrong, "", "a").at(0);
            findings.add([draft.showing("its text").summing_up("our summary")]);
            assert_eq!(findings.finish(&log).remove(0).evidence.unwrap().body, body);
        }
    }

    #[test]
    fn no_server_can_make_the_findings_large() {
        let mut findings = Findings::default();
        let long = "word ".repeat(40_000);
        let draft = || Draft::new(Code::ToolOutputUnclear, "", &long).quoting(&[&long]);
        findings.add((0..130).map(|number| draft().in_tool(&number.to_string())));
        let findings = findings.finish(&Log::default());
        assert_eq!(findings.len(), MAX_FINDINGS_OF_A_CODE);
        let note = findings[0].note.as_ref().unwrap();
        assert!(note.ends_with("30 more like it are not listed."));
        let quoted: usize = findings.iter().map(|it| it.quotes[0].len()).sum();
        assert!(quoted < 2 * MAX_WHOLE_QUOTE_BYTES);
    }
}
