//! The endpoints behind one figure, for the page.

use std::collections::BTreeMap;

use serde::Serialize;

const MOST_LISTED: usize = 2_500;

#[derive(Serialize)]
pub(super) struct Member {
    pub id: String,
    /// How many it adds to a figure that counts tools.
    pub tools: Option<u64>,
    /// How the report differs from what was planted.
    pub mistake: Option<String>,
}

/// The first few in a fixed order, in whichever order the visits end.
#[derive(Default)]
pub(crate) struct Members {
    /// The mistakes first, then by the length of the id, which is the order of their numbers.
    listed: BTreeMap<(bool, usize, String), Member>,
    pub(super) more: usize,
}

impl Members {
    pub(super) fn add(&mut self, member: Member) {
        let place = (member.mistake.is_none(), member.id.len(), member.id.clone());
        self.listed.insert(place, member);
        if self.listed.len() > MOST_LISTED {
            self.listed.pop_last();
            self.more += 1;
        }
    }

    pub(super) fn listed(&self) -> Vec<&Member> {
        self.listed.values().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_list_keeps_the_mistakes_and_counts_the_rest() {
        let mut members = Members::default();
        for number in (1..=3_000).rev() {
            members.add(Member {
                id: format!("e{number}"),
                tools: None,
                mistake: (number == 2_999).then(String::new),
            });
        }
        let ids = Vec::from_iter(members.listed().into_iter().map(|it| &*it.id));
        assert_eq!(ids[..3], ["e2999", "e1", "e2"]);
        assert_eq!((ids.last(), members.more), (Some(&"e2499"), 500));
    }
}
