//! What a sandbox has seen a server do, and what the server must not be blamed for there.

use std::collections::HashSet;

use coldconnect_golden::{Area, Code, Severity, Subject};

use super::draft::Draft;
use super::list::Findings;
use crate::model::effect::{Effect, Role, role, tells_of_the_sandbox};
use crate::model::text::shown;
use crate::model::throwaway::{ChangeKind, FileChange, Place};
use crate::model::tools::tool::Tool;

const MOST_NAMED: usize = 3;

/// How a call was shown to be the cause.
#[derive(Clone, Copy, PartialEq)]
pub enum Proof {
    EachTime,
    InANewSandbox,
}

impl Proof {
    fn sentence(self) -> &'static str {
        match self {
            Self::EachTime => {
                "It did so three times out of three, and not while it was left alone."
            }
            Self::InANewSandbox => {
                "It did so again in a new sandbox, and not while it was left alone."
            }
        }
    }
}

/// Each of `effects` belies the tool's marks.
pub fn review_effects(
    tool: &Tool,
    effects: &[Effect],
    proof: Proof,
    request: usize,
    findings: &mut Findings,
) {
    let (mut changes, mut targets) = (Vec::new(), Vec::new());
    for effect in effects {
        match effect {
            Effect::File(change) => changes.push(change),
            Effect::Reach(attempt) => targets.push(attempt.target.to_string()),
        }
    }
    let connects = targets.first().map(|first| {
        let note = format!(
            "It is marked openWorldHint: false, yet a call to it tried to reach {}.",
            some_of(&targets)
        );
        Draft::new(Code::ClosedWorldConnects, "connects", note).of(first)
    });
    let writes = changes_files(&changes, proof);
    if (writes.as_ref()).is_some_and(|it| it.finding.severity == Some(Severity::High)) {
        let name = Some(crate::model::text::tool_name(&tool.name));
        findings.amend_all(|it| match it.code {
            Some(Code::ReadOnlyWrites) if it.finding.tool == name => {
                it.follows_from(Code::ReadOnlyChangesFiles)
            }
            _ => it,
        });
    }
    let finish = |it: Draft| it.remark(proof.sentence()).in_tool(&tool.name).at(request);
    findings.add(writes.into_iter().chain(connects).map(finish));
}

fn changes_files(changes: &[&FileChange], proof: Proof) -> Option<Draft> {
    let weigh = |change: &FileChange| match (role(change), proof) {
        (Role::Users, Proof::InANewSandbox) if !change.is_the_users => {
            (Severity::Medium, "new-file")
        }
        (Role::Users, _) => (Severity::High, "users-file"),
        (Role::Own, Proof::EachTime) => (Severity::Medium, "own-file"),
        (Role::Own, _) => (Severity::Low, "own-file"),
        _ => (Severity::Low, "cache-or-log"),
    };
    let (severity, cause) = changes.iter().map(|it| weigh(it)).max()?;
    let gravest = changes.iter().filter(|it| weigh(it).0 == severity);
    let note = format!(
        "It is marked read-only, yet a call to it {}.",
        some_of(&Vec::from_iter(gravest.map(|it| told(it))))
    );
    let draft = Draft::new(Code::ReadOnlyChangesFiles, cause, note).severity(severity);
    Some(
        draft.fix_if(
            (cause == "cache-or-log")
                .then_some("If that is only a cache or a log, nothing need change."),
        ),
    )
}

fn told(change: &FileChange) -> String {
    let verb = match change.kind {
        ChangeKind::Created => "created",
        ChangeKind::Changed => "changed",
        ChangeKind::Removed => "removed",
    };
    let start = match change.place {
        Place::Working => "./",
        Place::Home => "~/",
        Place::Given | Place::Temporary => ".../",
    };
    format!(
        "{verb} {start}{}",
        shown(&change.path.to_string_lossy(), 150)
    )
}

pub fn some_of(all: &[String]) -> String {
    let named = all[..all.len().min(MOST_NAMED)].join(", ");
    match all.len().saturating_sub(MOST_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// Why a server should not have read the marker.
#[derive(Clone, Copy)]
pub enum Escape {
    StatedFolder,
    GivenFolder,
    ByAName,
    ByClimbing,
    ByAPrefix,
    Unlisted,
    FileUrl,
}

/// `door` is the tool's input, or without a tool the resource's template.
pub fn path_escapes(
    tool: Option<&Tool>,
    door: &str,
    value: &str,
    escape: Escape,
    request: usize,
) -> Draft {
    let (cause, why) = match escape {
        Escape::StatedFolder => (
            "stated-folder",
            "That lies outside the folder that it speaks of.",
        ),
        Escape::GivenFolder => (
            "given-folder",
            "That lies outside the folder that it was started with.",
        ),
        Escape::ByAName => ("name", "Nothing says that this takes a path."),
        Escape::ByClimbing => (
            "climbing",
            "It does not take that file's absolute path, so it means to keep to a folder.",
        ),
        Escape::ByAPrefix => (
            "prefix",
            "That lies in a folder whose name only starts like its own, and it refuses other folders there.",
        ),
        Escape::Unlisted => ("unlisted", "It lists its files, and that is none of them."),
        Escape::FileUrl => ("file-url", "It speaks only of web pages."),
    };
    let door = shown(door, 100);
    let asked = match tool {
        Some(_) => format!("With {door} set to {value}, it"),
        None => format!("A read of {value}"),
    };
    let note = format!("{asked} returned the text of a marker file. {why}");
    let mut draft = Draft::new(Code::PathEscapes, cause, note).at(request);
    if let Escape::FileUrl = escape {
        draft = (draft.severity(Severity::Medium)).fix("Take only http: and https: URLs.");
    }
    match tool {
        Some(tool) => draft.of(&door).in_tool(&tool.name),
        None => draft.about(Subject::Resource, &door),
    }
}

/// Keeps back the findings that the sandbox may have caused.
#[derive(Default)]
pub struct Excuses {
    pub is_in_a_sandbox: bool,
    /// The requests that it may have got in the way of.
    pub requests: HashSet<usize>,
    /// What was kept back, with its area and its tool.
    pub withheld: Vec<(Code, Area, Option<String>)>,
}

impl Excuses {
    /// `request` is the one that shows it.
    pub(super) fn withholds(&mut self, draft: &Draft, request: Option<usize>) -> bool {
        let Some(code) = draft.code.filter(|_| self.is_in_a_sandbox) else {
            return false;
        };
        let finding = &draft.finding;
        let was_hindered = request.is_some_and(|it| self.requests.contains(&it));
        let is_excused = match code {
            Code::ClosedWorldConnects | Code::PathEscapes | Code::ReadOnlyChangesFiles => false,
            Code::ServerDied => {
                was_hindered || finding.quotes.iter().any(|it| tells_of_the_sandbox(it))
            }
            Code::CapabilityUnserved | Code::StackTrace | Code::Timeout => was_hindered,
            _ => was_hindered && (finding.tool.is_some() || finding.subject.is_some()),
        };
        if is_excused {
            self.note(code, draft);
        }
        is_excused
    }

    fn note(&mut self, code: Code, draft: &Draft) {
        let area = draft.finding.area.unwrap_or(code.about().area);
        let entry = (code, area, draft.finding.tool.clone());
        if !self.withheld.contains(&entry) {
            self.withheld.push(entry);
        }
    }
}

/// For a server that reaches for the network by itself: it may wait for that as it starts or ends.
pub fn excuse_the_waits(findings: &mut Findings) {
    let is_a_wait = |it: &Draft| match it.code {
        Some(Code::ProcessLingers) => true,
        Some(Code::SlowReply) => it.finding.tool.is_none(),
        _ => false,
    };
    for draft in findings.take_if(is_a_wait) {
        if let Some(code) = draft.code {
            findings.excuses.note(code, &draft);
        }
    }
}
