//! What the specification asks of servers, as `data/requirements.toml` lists it.

use std::sync::LazyLock;

use coldconnect_golden::Severity;
use serde::{Deserialize, Serialize};

/// In the file's order.
pub static REQUIREMENTS: LazyLock<Vec<Requirement>> = LazyLock::new(|| {
    let clauses: toml::Table =
        toml::from_str(include_str!("../../data/requirements.toml")).expect("the tests read it");
    let entries = |(clause, entries): (String, toml::Value)| {
        let entries: Vec<Requirement> = entries.try_into().expect("the tests read it");
        entries.into_iter().map(move |it| Requirement {
            clause: clause.clone(),
            ..it
        })
    };
    clauses.into_iter().flat_map(entries).collect()
});

/// The revisions with a handshake and sessions, or those without.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Era {
    #[default]
    Sessions,
    Stateless,
}

/// One MUST.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Requirement {
    #[serde(skip_deserializing)]
    pub clause: String,
    pub id: String,
    /// Ends a sentence that starts with "A server must".
    pub says: String,
    /// None where it holds in both.
    pub of: Option<Era>,
    pub severity: Option<Severity>,
    pub finding: Option<String>,
    pub with: Option<String>,
    pub why_not: Option<String>,
    pub unseen: Option<String>,
}

impl Requirement {
    pub fn find(id: &str) -> Option<&'static Self> {
        REQUIREMENTS.iter().find(|it| it.id == id)
    }

    /// The usual severity of a breach.
    pub fn gravity(&self) -> Severity {
        self.severity.unwrap_or(Severity::Medium)
    }

    pub fn is_of_http(&self) -> bool {
        self.clause.ends_with("HTTP")
    }

    pub fn has_its_own_test(&self) -> bool {
        let others = [&self.finding, &self.with, &self.why_not, &self.unseen];
        others.iter().all(|it| it.is_none())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_entry_names_a_test_that_exists_or_says_why_there_is_none() {
        for it in REQUIREMENTS.iter() {
            let keys = [&it.finding, &it.with, &it.why_not, &it.unseen];
            assert!(keys.into_iter().flatten().count() <= 1, "{}", it.id);
            assert!(
                std::ptr::eq(Requirement::find(&it.id).unwrap(), it),
                "{}",
                it.id
            );
            let mut others = it.with.iter().map(|it| Requirement::find(it));
            assert!(
                others.all(|it| it.is_some_and(Requirement::has_its_own_test)),
                "{}",
                it.id
            );
        }
    }
}
