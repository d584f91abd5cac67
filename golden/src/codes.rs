//! What a finding code is, and how to look one up. Each has a file in `findings/`.

use std::fmt;

use Severity::{High, Low, Medium};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Check;

include!(concat!(env!("OUT_DIR"), "/codes.rs"));

/// How much a finding hurts a newcomer.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Low => "low",
            Medium => "medium",
            High => "high",
        })
    }
}

/// One of the questions that a tester asks of a server.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Area {
    Connect,
    Contract,
    Robustness,
    Security,
    Protocol,
    OpenaiStore,
    AnthropicStore,
    HappyPath,
}

impl Area {
    pub const ALL: &[Self] = &[
        Self::Connect,
        Self::Contract,
        Self::Robustness,
        Self::Security,
        Self::Protocol,
        Self::OpenaiStore,
        Self::AnthropicStore,
        Self::HappyPath,
    ];

    /// All but `happy-path`, of which a check says nothing unless it is given a model or tasks.
    pub const USUAL: &[Self] = Self::ALL.split_last().unwrap().1;

    /// The area as a report spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Connect => "connect",
            Self::Contract => "contract",
            Self::Robustness => "robustness",
            Self::Security => "security",
            Self::Protocol => "protocol",
            Self::OpenaiStore => "openai-store",
            Self::AnthropicStore => "anthropic-store",
            Self::HappyPath => "happy-path",
        }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A finding code and what it stands for.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FindingCode {
    pub code: &'static str,
    pub group: &'static str,
    pub area: Area,
    /// Whether only a tester can find it: it takes a sign-in, bad input or many calls.
    pub by_tester: bool,
    /// The usual severity. `meaning` says where it is lower.
    pub severity: Severity,
    pub meaning: &'static str,
    /// What it does to real clients.
    pub effect: &'static str,
    pub fix: &'static str,
    /// The clause or survey that it rests on.
    pub basis: &'static str,
    /// The release that added it.
    pub since: &'static str,
    /// The older codes under which its cause had to be reported.
    #[serde(skip)]
    pub(crate) refines: &'static [Code],
    /// A finding is known to be absent only where all of these checks were made.
    #[serde(skip)]
    pub shown_by: &'static [Check],
    /// The events of a visit before which no probe can find it.
    #[serde(skip)]
    pub seen_after: &'static [&'static str],
    /// What else an honest probe may report where this is true.
    #[serde(skip)]
    pub may_pass_for: &'static [Code],
    /// Whether the code and a report's facts leave open what the server did.
    #[serde(skip)]
    pub has_many_causes: bool,
    /// What a tool with this finding needs, if no rule can mend it.
    #[serde(skip)]
    pub left_to_its_author: Option<&'static str>,
    pub(crate) names_a_tool: bool,
}

impl FindingCode {
    /// Every code, group by group.
    pub fn all() -> &'static [FindingCode] {
        TABLE
    }

    pub fn find(code: &str) -> Option<&'static FindingCode> {
        Code::parse(code).map(Code::about)
    }

    /// Whether it shows only to a check that may write, has a sandbox or has tasks.
    #[doc(hidden)]
    pub fn needs_more_than_defaults(&self) -> bool {
        use Check::{Effects, LifeCycle, Paths, Task};
        (self.shown_by.iter()).any(|it| matches!(it, Effects | LifeCycle | Paths | Task))
    }

    /// Whether a finding with this code is about one tool, and so names it.
    pub fn names_a_tool(&self) -> bool {
        self.names_a_tool
    }
}

impl Code {
    pub fn parse(text: &str) -> Option<Code> {
        Self::ALL.iter().copied().find(|code| code.as_str() == text)
    }

    /// The code as a report spells it.
    pub fn as_str(self) -> &'static str {
        self.about().code
    }

    /// Whether a report from before this code told of its cause as `older`.
    pub fn refines(self, older: Code) -> bool {
        self.about().refines.contains(&older)
    }

    pub fn about(self) -> &'static FindingCode {
        &TABLE[self as usize]
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_variant_is_named_after_its_own_code() {
        for &code in Code::ALL {
            let variant = format!("{code:?}").to_lowercase();
            assert_eq!(variant, code.as_str().replace('-', ""));
            assert_eq!(Code::parse(code.as_str()), Some(code));
        }
        assert_eq!(Code::parse("x-own"), None);
    }
}
