//! What each input of a tool is for: whether it points at something, or is content.

use std::collections::HashSet;

use serde_json::Value;

use super::verbs::{
    APPENDED, OF_MANY, RECIPIENTS, Writing, has_any, is_in, stem, tells_of_reaching,
};
use crate::model::secrets::names::{is_credential, is_secret};
use crate::model::tools::inputs::{Input, leaves};
use crate::model::tools::tool::Tool;
use crate::model::vocabulary::{
    DESTROYING, NEGATING, RESTRAINING, STATEMENTS, tells_of_destruction,
};
use crate::model::words;

/// These mean the same, unlike an id and a number.
pub const PLAIN_IDS: &str = "guid id identifier uid uuid";
pub const OTHER_IDS: &str = "nr number ref sku slug";
/// A place in a list is another thing's as soon as the list changes.
const POSITIONS: &str = "idx index";
pub const PATHS: &str = "dir directory file filename filepath path";
const KEYS: &str = "key uri";
const ENDS: &str = "from other parent source src target to";
const CONTAINERS: &str = "base board bucket calendar channel collection database db deck folder \
    list namespace notebook org organization owner project repo repository schema sheet space store \
    table team tenant vault workspace";
const SELECTORS: &str = "after before condition criteria filter glob match older pattern prefix q \
    query regex selector since until where";
const OF_A_PERSON: &str = "author company display family first full given last middle nick";
const FREE_TEXTS: &str = "bio body caption comment content description detail fact heading item \
    label markdown memo memory message name note observation reason remark subject summary tag text \
    title value";
/// A server may lawfully pass over a made-up text in these.
const WITH_A_FORM: &str = "action assignee at by code color colour country cron currency date day deadline due email \
    emoji encoding end etag format hash icon kind lang language level link locale method mode operation owner phone priority \
    revision role schedule start state status time timestamp timezone type unit url user version visibility website zone";
/// A made-up whole number under any other name may be a real record's id.
const QUANTITIES: &str = "age amount cent count day depth duration height hour importance latitude \
    length level limit longitude minute ms page price priority qty quantity rating score second \
    size star stock timeout total ttl value weight width x y year";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Use {
    Id,
    /// A name, a key or a path, by which a thing is found.
    Name,
    /// What a thing is to be called from now on.
    NewName,
    /// What a thing lies in, such as a project. Elsewhere its id may be another thing's.
    Place,
    /// A filter or a statement, which may pick anything.
    Selector,
    Recipient,
    Content,
}

pub struct Field<'a> {
    pub input: Input<'a>,
    pub used_as: Use,
    /// Whether the tools find such a thing by it alone, under whichever name.
    pub is_the_key: bool,
    words: Vec<String>,
    /// What a bare `id` or `name` is of, in a tool such as `note_add_tag`.
    pub parent: Option<String>,
    /// The same for `noteId` and `note_ids`.
    pub key: String,
}

pub fn key_of(name: &[String]) -> String {
    Vec::from_iter(name.iter().map(|it| stem(it))).join(" ")
}

pub fn is_an_id(input: &Input) -> bool {
    let name = input.words();
    let is_one = |last: &String| {
        [PLAIN_IDS, OTHER_IDS, POSITIONS]
            .iter()
            .any(|it| is_in(it, last))
    };
    name.last().is_some_and(is_one) && !has_any("phone", &name)
}

/// `own` are the nouns of the tool's name, and `known` those of every tool's.
pub fn fields<'a>(
    tool: &'a Tool,
    writing: Option<Writing>,
    own: &[String],
    known: &HashSet<String>,
) -> Vec<Field<'a>> {
    let field = |input: Input<'a>| {
        let mut words = input.words();
        let key = key_of(&words);
        // `fileName` is not the name of some other thing, a file.
        if let [.., file, last] = &words[..]
            && file == "file"
            && is_in("name path", last)
        {
            let joined = format!("file{last}");
            words.splice(words.len() - 2.., [joined]);
        }
        let mut field = Field {
            key,
            input,
            words,
            used_as: Use::Content,
            is_the_key: false,
            parent: None,
        };
        field.used_as = field.use_by_its_name(writing, own, known);
        field
    };
    let mut all = Vec::from_iter(leaves(tool.input_schema()).into_iter().map(field));
    if let [.., parent, last] = own
        && writing != Some(Writing::Alters)
        && known.contains(parent)
        && (last == APPENDED || all.iter().any(|it| it.input.is_required && it.names(last)))
    {
        let is_bare = |it: &&mut Field| {
            it.points() && it.input.is_required && it.noun().is_none() && it.key != *last
        };
        (all.iter_mut().find(is_bare).into_iter()).for_each(|it| it.parent = Some(parent.clone()));
    }
    let is_its_own = |it: &Field| it.noun().is_none_or(|it| own.contains(&it));
    // Beside an id or a key, a name is what the thing is to be called.
    let is_the_handle = |it: &Field| match writing {
        Some(Writing::Adds) => it.is_a_key(),
        _ => it.is_a_key() || it.used_as == Use::Id && is_its_own(it),
    };
    let (has_a_handle, has_a_name) = (
        all.iter().any(is_the_handle),
        all.iter().any(Field::is_a_title),
    );
    for field in all
        .iter_mut()
        .filter(|_| writing.is_some_and(|it| it != Writing::Removes))
    {
        let is_the_noun =
            field.used_as == Use::Name && !field.is_a_key() && own.last() == Some(&field.key);
        if has_a_handle && field.is_a_title() && field.parent.is_none() && is_its_own(field)
            || is_the_noun && (has_a_handle || has_a_name)
        {
            field.used_as = Use::Content;
        }
    }
    all
}

impl Field<'_> {
    fn use_by_its_name(
        &self,
        writing: Option<Writing>,
        own: &[String],
        known: &HashSet<String>,
    ) -> Use {
        let (name, is_required) = (&self.words, self.input.is_required);
        let (adds, removes) = (
            writing == Some(Writing::Adds),
            writing == Some(Writing::Removes),
        );
        let noun = self.noun();
        let is_in_a_container =
            |word: &String| is_in(CONTAINERS, word) && own.last() != Some(&stem(word));
        let is_a_name = self.ends_in("name title") && !has_any(OF_A_PERSON, name);
        let is_named_to_point =
            is_an_id(&self.input) || is_a_name || self.ends_in(KEYS) || self.ends_in(PATHS);
        let has_choices = !self.input.choices().is_empty();
        let is_a_time = matches!(
            self.input.schema["format"].as_str(),
            Some("date" | "date-time")
        );
        let is_bounded = self
            .input
            .schema
            .get("maximum")
            .and_then(Value::as_f64)
            .is_some_and(|it| it < 1e6);
        if self.is_a_switch() {
            Use::Content
        } else if has_any(RECIPIENTS, name) {
            Use::Recipient
        } else if name.last().is_some_and(is_in_a_container)
            && (is_required || removes || !has_choices)
            || is_named_to_point && name.iter().rev().nth(1).is_some_and(is_in_a_container)
        {
            Use::Place
        } else if is_an_id(&self.input) {
            Use::Id
        } else if has_any("dest destination", name) || is_named_to_point && has_any("new", name) {
            Use::NewName
        } else if is_named_to_point || self.ends_in(ENDS) && !is_a_time && (is_required || !adds) {
            Use::Name
        } else if name
            .last()
            .is_some_and(|it| STATEMENTS.has(it) || is_in("cmd command", it))
            || has_any(SELECTORS, name) && (!adds || self.ends_in("query"))
        {
            Use::Selector
        } else if has_choices {
            Use::Content
        } else if (is_required || removes)
            && noun.is_none()
            && known.contains(&self.key)
            && (own.last() == Some(&self.key)
                || !self.ends_in(FREE_TEXTS)
                || !self.ends_in("body content description message reason text value"))
        {
            Use::Name
        } else if is_required
            && self.input.has_type("integer")
            && !has_any(QUANTITIES, name)
            && !is_bounded
        {
            Use::Id
        } else if removes && !self.ends_in("comment message reason") {
            Use::Place
        } else {
            Use::Content
        }
    }

    pub fn last_word(&self) -> &str {
        self.words.last().map_or("", String::as_str)
    }

    pub fn ends_in(&self, list: &str) -> bool {
        is_in(list, self.last_word())
    }

    pub fn has_any(&self, list: &str) -> bool {
        has_any(list, &self.words)
    }

    /// The stem of `note` in `note_id`.
    pub fn noun(&self) -> Option<String> {
        let word = self.words.iter().rev().nth(1);
        let word = word.filter(|it| !is_in(ENDS, it) && !is_in("current new old or", it));
        word.map(|it| stem(it)).or_else(|| self.parent.clone())
    }

    /// Whether its name fits a thing with these nouns. `issue_id` does not fit an issue's comment.
    pub fn is_of(&self, nouns: &[String]) -> bool {
        self.noun().is_none_or(|it| nouns.last() == Some(&it))
    }

    /// Whether its name says which kind of thing it points at, and that is `noun`.
    pub fn names(&self, noun: &String) -> bool {
        self.noun().as_ref().unwrap_or(&self.key) == noun
            || self.ends_in("filename filepath") && *noun == stem("file")
    }

    pub fn points(&self) -> bool {
        matches!(self.used_as, Use::Id | Use::Name)
    }

    /// A key or a path, which one thing alone can have.
    pub fn is_a_key(&self) -> bool {
        self.used_as == Use::Name && (self.is_the_key || self.ends_in(KEYS) || self.ends_in(PATHS))
    }

    pub fn is_a_title(&self) -> bool {
        self.used_as == Use::Name && self.ends_in("name title")
    }

    pub fn is_a_container(&self) -> bool {
        self.used_as == Use::Place && self.has_any(CONTAINERS)
    }

    pub fn is_an_end(&self) -> bool {
        self.ends_in(ENDS)
    }

    pub fn is_a_switch(&self) -> bool {
        self.input.has_type("boolean")
    }

    pub fn takes_text(&self) -> bool {
        let schema = self.input.scalar();
        let is_open = schema.get("type").is_none() && schema.get("properties").is_none();
        (self.input.scalar_has_type("string") || is_open) && self.input.choices().is_empty()
    }

    /// Whether any words will do, and may be expected back.
    pub fn is_free_text(&self) -> bool {
        let has_a_form = ["format", "pattern"]
            .iter()
            .any(|it| self.input.scalar().get(it).is_some());
        self.takes_text()
            && self.ends_in(FREE_TEXTS)
            && !has_a_form
            && !is_credential(&self.input.name())
    }

    /// The same, also where only nothing speaks against it, as for `company`.
    pub fn is_open_text(&self) -> bool {
        let has_a_form = ["examples", "format", "pattern"]
            .iter()
            .any(|it| self.input.scalar().get(it).is_some());
        let is_plain = self.used_as == Use::Content
            && self.input.scalar_has_type("string")
            && self.takes_text();
        self.is_free_text()
            || is_plain
                && !(has_a_form
                    || self.has_any(WITH_A_FORM)
                    || self.default().is_some()
                    || is_secret(&self.input.name()))
    }

    pub fn default(&self) -> Option<&Value> {
        self.input
            .declared
            .get("default")
            .filter(|it| !it.is_null() && *it != "")
    }

    /// The position that a switch must have in a call on one thing of our own, if it matters.
    pub fn safe_position(&self) -> Option<bool> {
        let said = words::split(self.input.description());
        let is_negated = self.words.first().is_some_and(|it| NEGATING.has(it));
        let reaches = |it: &String| {
            tells_of_reaching(it) || is_in("email mail notification public share", it)
        };
        let goes_further = self.has_any(OF_MANY)
            || self.has_any("overwrite replace")
            || self.words.iter().any(reaches)
            || DESTROYING.has_any(&self.words)
            || has_any(OF_MANY, &said) && tells_of_destruction(&said)
            || said.iter().any(|it| tells_of_reaching(it));
        goes_further.then_some(is_negated || self.has_any("draft silent suppress"))
    }

    /// The position without which a call only rehearses, if there is one.
    pub fn acting_position(&self) -> Option<bool> {
        let confirms = self.has_any("confirm confirmation confirmed");
        (confirms || RESTRAINING.has_any(&self.words) && !self.has_any("keep preserve retain"))
            .then_some(confirms)
    }
}

/// Whether a choice makes a call go beyond the one thing that it names.
pub fn goes_further(choice: &Value) -> bool {
    let said = words::split(&choice.to_string());
    has_any(OF_MANY, &said)
        || has_any("live public", &said)
        || said.iter().any(|it| tells_of_reaching(it))
}
