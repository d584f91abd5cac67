//! Sorts findings into causes, so that people are told once of what they will mend once.

use std::cmp::Reverse;
use std::collections::HashMap;

use coldconnect_golden::{Area, Code, Finding};

/// Each row is one fault in a tool, as several codes tell of it. A cause narrows its code.
const RESTATED: [&[(Code, Option<&str>)]; 4] = [
    &[
        (Code::ToolAnnotationsMissing, None),
        (Code::OpenaiHintsMissing, None),
        (Code::AnthropicHintMissing, Some("definition")),
    ],
    &[
        (Code::OpenaiHintsConflict, Some("verb")),
        (Code::AnthropicHintMissing, Some("verb")),
    ],
    &[
        (Code::ToolInstructions, Some("description")),
        (Code::OpenaiToolInstructions, None),
        (Code::AnthropicToolInstructions, None),
    ],
    &[
        (Code::ToolNameInvalid, Some("repeated")),
        (Code::OpenaiNameRepeated, None),
    ],
];

/// The findings that one repair mends.
pub struct Group<'a> {
    /// There is at least one, and all have the same code and severity.
    pub findings: Vec<&'a Finding>,
    /// Those that follow from them, or say the same under another code. None is graver and counts.
    pub also: Vec<&'a Finding>,
}

impl<'a> Group<'a> {
    /// Each once.
    pub fn other_codes(&self) -> Vec<&'a str> {
        let mut codes = Vec::from_iter(self.also.iter().map(|it| it.code.as_str()));
        codes.sort_unstable();
        codes.dedup();
        codes
    }
}

fn cause(finding: &Finding) -> Option<&str> {
    finding.detail.as_ref().map(|it| it.cause.as_str())
}

/// The protocol's few codes each stand for many faults, which only their causes tell apart.
pub fn telling_cause(finding: &Finding) -> Option<&str> {
    cause(finding)
        .filter(|_| (finding.known_code()).is_some_and(|it| it.about().area == Area::Protocol))
}

fn row_of(finding: &Finding) -> Option<usize> {
    let code = finding.known_code()?;
    let fits = |(its, narrowed): &(Code, Option<&str>)| {
        *its == code && narrowed.is_none_or(|it| cause(finding) == Some(it))
    };
    RESTATED.iter().position(|row| row.iter().any(fits))
}

/// Gravest first. Those that do not count come after the rest, and those in a baseline last.
pub fn group<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    counts: impl Fn(&Finding) -> bool,
) -> Vec<Group<'a>> {
    let mut sorted = Vec::from_iter(findings);
    sorted.sort_by_cached_key(|it| {
        let gravity = Reverse(it.gravity());
        (
            it.known.is_some(),
            !counts(it),
            gravity,
            it.follows_from.is_some(),
        )
    });
    let mut groups: Vec<Group> = Vec::new();
    let (mut places, mut told) = (HashMap::new(), HashMap::new());
    for finding in sorted {
        let is_known = finding.known.is_some();
        // Only under a cause that is shown as prominently, so that nothing grave is tucked away.
        let follows = finding.follows_from.as_ref().and_then(|code| {
            groups.iter().map(|it| it.findings[0]).position(|it| {
                it.code == *code
                    && it.known.is_some() == is_known
                    && (finding.area.is_none() || finding.area == it.area)
            })
        });
        let fault = row_of(finding).map(|row| (row, &finding.tool, is_known));
        if let Some(place) = follows.or_else(|| told.get(&fault?).copied()) {
            groups[place].also.push(finding);
            continue;
        }
        // What is true of the whole server must not stand under a tool's name.
        let kind = (
            &finding.code,
            finding.gravity().map(|it| it as u8),
            is_known,
            finding.tool.is_some(),
            telling_cause(finding),
        );
        // Within a kind, either the same cause or the same fix shows that one repair will do.
        let keys = [
            (kind, "cause", cause(finding)),
            (kind, "fix", finding.fix.as_deref()),
        ];
        let found = keys.iter().find_map(|key| places.get(key).copied());
        let place = found.unwrap_or(groups.len());
        if found.is_none() {
            let (findings, also) = (Vec::new(), Vec::new());
            groups.push(Group { findings, also });
        }
        for key in keys {
            places.entry(key).or_insert(place);
        }
        told.extend(fault.map(|it| (it, place)));
        groups[place].findings.push(finding);
    }
    groups
}
