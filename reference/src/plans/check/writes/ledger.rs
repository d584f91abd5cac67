//! What this run has created, and what has become of each thing.

use std::collections::{BTreeMap, BTreeSet};

use coldconnect_golden::LeftOnServer;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ids::Id;
use super::ledger_file::LedgerFile;
use crate::model::json::text_of;
use crate::model::text::{shown, tool_name};
use crate::plans::check::names::marks;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// The call may be on its way.
    #[default]
    Sent,
    /// The call broke down.
    Doubtful,
    Made,
    /// By the server's word.
    Removed,
    Gone,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Thing {
    /// Its place in the ledger.
    pub number: usize,
    /// The tool that created it.
    pub by: String,
    /// Empty where the call had no room for one.
    pub name: String,
    pub state: State,
    /// Each name of this run that was written into it.
    pub marks: BTreeSet<String>,
    pub ids: Vec<Id>,
    /// Where it lies, by the keys of the inputs that said so.
    pub scope: BTreeMap<String, Value>,
    /// The thing of our own that it was added to.
    pub parent: Option<usize>,
    pub was_changed: bool,
    /// Whether its first id is the one that the result of its creation gave.
    #[serde(skip)]
    pub was_announced: bool,
    #[serde(skip)]
    pub arguments: Value,
    /// The tools that have shown it.
    #[serde(skip)]
    pub shown_by: BTreeSet<String>,
    #[serde(skip)]
    pub removed_by: Option<String>,
    /// Whether an earlier run created it.
    #[serde(skip)]
    pub is_inherited: bool,
}

impl Thing {
    pub fn is_there(&self) -> bool {
        !matches!(self.state, State::Removed | State::Gone)
    }

    pub fn is_named(&self) -> bool {
        !marks(&self.name).is_empty()
    }

    /// Whether a name in `text` was written into it.
    pub fn holds(&self, text: &str) -> bool {
        !self.marks.is_disjoint(&marks(text))
    }

    /// One that is known to be its own.
    pub fn id(&self) -> Option<&Value> {
        self.ids.iter().find(|it| it.is_proven).map(|it| &it.value)
    }

    /// What an owner needs to find it.
    fn described(&self) -> String {
        let name = match (&*self.name, &self.arguments) {
            ("", Value::Null) => "something without a name".to_owned(),
            ("", arguments) => arguments.to_string(),
            (name, _) => name.to_owned(),
        };
        let id = self.id().map(text_of).filter(|it| marks(it).is_empty());
        let id = id.map(|it| format!(" (id {})", shown(&it, 100)));
        let places = Vec::from_iter(self.scope.values().map(|it| shown(&text_of(it), 100)));
        let place = (!places.is_empty()).then(|| format!(", in {}", places.join(" / ")));
        String::from_iter([Some(shown(&name, 300)), id, place].into_iter().flatten())
    }
}

#[derive(Default)]
pub struct Ledger {
    pub things: Vec<Thing>,
    pub file: Option<LedgerFile>,
    /// The tools whose writes have succeeded, each with whether one has been read back.
    pub confirmed: BTreeMap<String, bool>,
    /// For each tool that creates, those that have shown one of its things.
    pub witnesses: BTreeMap<String, BTreeSet<String>>,
    /// The tools that have been found to lose their writes, or to show an old state.
    pub broken: BTreeSet<String>,
}

impl Ledger {
    pub fn there(&self) -> impl DoubleEndedIterator<Item = &Thing> {
        self.things.iter().filter(|it| it.is_there())
    }

    pub fn has_written(&self) -> bool {
        !self.things.is_empty() || !self.confirmed.is_empty()
    }

    pub fn latest_of(&self, creator: &str) -> Option<&Thing> {
        self.there()
            .rfind(|it| it.by == creator && it.state == State::Made && !it.marks.is_empty())
    }

    pub fn confirm(&mut self, tool: &str) {
        self.confirmed.insert(tool.to_owned(), true);
    }

    /// Removes the file if all is gone, and gives what may still be there.
    pub fn close(&mut self) -> Vec<LeftOnServer> {
        let things = std::mem::take(&mut self.things).into_iter();
        let left = things.filter(|it| it.state != State::Gone);
        let left =
            Vec::from_iter(left.map(|it| LeftOnServer::new(tool_name(&it.by), it.described())));
        if let Some(file) = self.file.take().filter(|_| left.is_empty()) {
            file.remove();
        }
        left
    }
}
