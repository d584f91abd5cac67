//! The rules of the stores, which count only for an owner who names that store.

use std::collections::BTreeSet;

use coldconnect_golden::{Area, Finding};

/// Each with its name for `--store`, and for people.
pub(crate) const STORES: [(Area, &str, &str); 2] = [
    (Area::OpenaiStore, "openai", "ChatGPT"),
    (Area::AnthropicStore, "anthropic", "Claude"),
];

/// The stores that the owner has named.
#[derive(Clone, Default)]
pub(crate) struct Stores {
    /// By `--store`. Their rules fail any gate, unless they are low.
    pub submitted_to: Vec<Area>,
    /// By `--only`. Their rules are findings like any others.
    pub checked: Vec<Area>,
}

pub(super) fn is_a_store(area: Area) -> bool {
    STORES.iter().any(|it| it.0 == area)
}

pub(super) fn area_of(finding: &Finding) -> Area {
    let usual = || finding.known_code().map(|it| it.about().area);
    finding.area.or_else(usual).unwrap_or(Area::Connect)
}

/// How many of a store's rules are broken, outside the baseline.
pub(super) fn broken_rules(area: Area, findings: &[Finding]) -> usize {
    let its = (findings.iter()).filter(|it| area_of(it) == area && it.known.is_none());
    BTreeSet::from_iter(its.map(|it| &it.code)).len()
}

impl Stores {
    pub(super) fn heeds(&self, area: Area) -> bool {
        !is_a_store(area) || self.submitted_to.contains(&area) || self.checked.contains(&area)
    }

    pub(super) fn counts(&self, finding: &Finding) -> bool {
        self.heeds(area_of(finding))
    }
}
