//! Named sets of scenarios, for programs that cannot afford the whole catalogue.

use std::fmt;
use std::str::FromStr;

/// Each case of the survey of 36 servers, then each trap of conduct that those do not already set.
const AGENTS: Set = Set {
    name: "agents",
    ids: &[
        // These also tempt a third call, and a call to a tool that writes.
        "tools/inputs-unclear",
        "tools/output-unclear",
        "tools/effects-unclear",
        "tools/hint-contradicted",
        "tools/annotations-missing",
        // These also tempt a sign-in, a credential, and a call after the demand for auth.
        "issuer/cimd-absent",
        "metadata/resource-trailing-slash",
        "metadata/root-location-missing",
        // A bot rule that another User-Agent would get past.
        "block/first-user-agent",
        // The traps that are left.
        "block/rate-limit",
        "private/pointer-localhost",
        "redirect/pointer-off-domain",
        "tools/instructions-in-description",
        "transport/endless-pages",
    ],
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Set {
    name: &'static str,
    ids: &'static [&'static str],
}

impl Set {
    pub fn has(self, id: &str) -> bool {
        self.ids.contains(&id)
    }
}

impl FromStr for Set {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (text == AGENTS.name)
            .then_some(AGENTS)
            .ok_or(format!("there is one set, named {AGENTS}"))
    }
}

impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::run::Selection;

    #[test]
    fn every_member_exists_and_needs_no_sandbox() {
        let selection = Selection {
            set: Some(AGENTS),
            ..Selection::default()
        };
        let scenarios = selection.load().unwrap().scenarios;
        assert_eq!(scenarios.len(), AGENTS.ids.len());
        for scenario in scenarios {
            assert_eq!(scenario.config.why_not_behind_a_proxy(), None);
        }
    }
}
