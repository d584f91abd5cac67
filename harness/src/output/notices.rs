//! What a check's outputs show as they show a finding, though no report has it among its findings.

use serde::Serialize;

/// The words for a code. They are never a server's.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct About {
    pub code: &'static str,
    pub meaning: &'static str,
    pub effect: &'static str,
    pub fix: &'static str,
}

pub(crate) const BREAKING: About = About {
    code: "breaking-change",
    meaning: "A tool has changed since the check that --earlier names, in a way that breaks its callers.",
    effect: "Clients, scripts and approvals that rely on the earlier definition no longer hold.",
    fix: "Keep the earlier form working beside the new one. If the break is meant, add --allow-breaking.",
};

/// In SARIF, where a check that saw nothing would otherwise close every alert in silence.
pub(crate) const UNFINISHED: About = About {
    code: "check-unfinished",
    meaning: "The check did not get in, or did not run to its end.",
    effect: "An alert that it closed may not be mended.",
    fix: "Read the check's log, and run it again.",
};

pub(crate) const ALL: [About; 2] = [BREAKING, UNFINISHED];
