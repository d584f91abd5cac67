//! The tools of a server, paired by their nouns and ids: which create, read, change and remove each
//! kind of thing.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::fields::{Field, PATHS, PLAIN_IDS, Use, fields};
use super::guard::Forbidden;
use super::ledger::Thing;
use super::verbs::{self, ADDING, OF_MANY, PUTTING, UPDATING, Writing, has_any, is_in};
use crate::model::tools::tool::Tool;
use crate::model::words;
use crate::plans::check::callable::{Callable, Uncalled};
use crate::plans::check::options::Options;

const MOST_READERS: usize = 8;
const ENDING: &str = "close disconnect exit logout quit restart shutdown stop";

/// A tool that may be called, with what its name and its inputs mean.
pub struct Shape<'a> {
    pub callable: Callable<'a>,
    pub verb: String,
    pub nouns: Vec<String>,
    pub fields: Vec<Field<'a>>,
    /// Also where its hints say otherwise. The guard then still checks its calls.
    pub reads: bool,
}

/// How a tool would show a thing, with the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Lookup,
    List,
    Search,
    /// Its name is not that of the thing, so it means nothing if it does not show it.
    Akin,
    Guess,
}

/// When a tool gets its first call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    Reads,
    /// In a sandbox: it points at nothing, and may give the ids that others need.
    Starts,
    /// With the number of things that it points at, as those must be there first.
    Creates(usize),
    /// It reads what another tool creates.
    ReadsBack,
    Alters,
    /// It may take away what other calls rest on. One that has no required input comes last.
    Ends(bool),
}

#[derive(Default)]
pub struct Kit<'a> {
    shapes: Vec<Shape<'a>>,
    places: HashMap<&'a str, usize>,
    creators: Vec<usize>,
    is_throwaway: bool,
    pub uncalled: Vec<(&'a Tool, Uncalled)>,
}

impl<'a> Shape<'a> {
    pub fn tool(&self) -> &'a Tool {
        self.callable.tool
    }

    pub fn name(&self) -> &'a str {
        &self.callable.tool.name
    }

    pub fn does(&self, writing: Writing) -> bool {
        self.callable.writing == Some(writing)
    }

    pub fn creates(&self) -> bool {
        self.does(Writing::Adds) || self.does(Writing::Puts)
    }

    /// The input that takes the name of what it creates.
    pub fn naming(&self) -> Option<&Field<'a>> {
        let rank = |it: &Field| {
            let is_its_own = it.is_of(&self.nouns) && !it.is_an_end();
            Some(match (it.used_as, it.input.is_required) {
                (Use::NewName, _) => 0,
                (Use::Name, true) if it.is_a_key() && is_its_own => 1,
                (Use::Id, true) if it.noun().is_none() && self.does(Writing::Puts) => 2,
                (Use::Name, true)
                    if is_its_own && (it.is_a_title() || self.nouns.contains(&it.key)) =>
                {
                    2
                }
                (Use::Name, false) if is_its_own && it.is_a_title() => 4,
                (Use::Content, true) if it.is_free_text() => 3,
                (Use::Content, false) if it.is_free_text() => 5,
                (Use::Content, true) if it.input.sample().is_some_and(|it| it == "test") => 6,
                _ => return None,
            })
        };
        let texts = self.fields.iter().filter(|it| it.takes_text());
        texts
            .filter_map(|it| Some((rank(it)?, it)))
            .min_by_key(|it| it.0)
            .map(|it| it.1)
    }

    pub fn is_naming(&self, field: &Field) -> bool {
        self.naming().is_some_and(|it| std::ptr::eq(it, field))
    }

    /// The input that takes the words of a search.
    pub fn query(&self) -> Option<&Field<'a>> {
        let searches = is_in("find query recall search", &self.verb);
        (self.fields.iter()).find(|it| {
            it.takes_text()
                && (it.ends_in("keyword q query search term")
                    || searches && it.ends_in("pattern text word"))
                && (searches || it.input.is_required)
        })
    }

    fn requires(&self, key: &str) -> bool {
        (self.fields.iter()).any(|it| it.input.is_required && it.key == key)
    }

    /// As `update_note`, `pin_note` and `set_note_colour` act on notes, and `delete_note_tag` does not.
    fn acts_on(&self, kind: &[String]) -> bool {
        let nouns = &self.nouns[..];
        let is_an_input = |noun: &String| {
            self.fields
                .iter()
                .any(|it| it.used_as == Use::Content && it.key == *noun)
        };
        let has_a_word_more = || nouns.len() == kind.len() + 1 && !kind.is_empty();
        nouns == kind
            || has_a_word_more()
                && self.verb.is_empty()
                && (nouns.starts_with(kind) || nouns.ends_with(kind))
            || has_a_word_more()
                && self.does(Writing::Alters)
                && nouns.starts_with(kind)
                && nouns.last().is_some_and(is_an_input)
    }
}

impl<'a> Kit<'a> {
    pub fn new(tools: &'a [Tool], is_stateless: bool, options: &Options) -> Self {
        let mut kit = Self {
            is_throwaway: options.is_throwaway(),
            ..Self::default()
        };
        for tool in tools {
            match Callable::of(tool, is_stateless, options) {
                Ok(callable) => kit.shapes.push(Shape {
                    verb: String::new(),
                    nouns: Vec::new(),
                    fields: Vec::new(),
                    reads: !callable.writes(),
                    callable,
                }),
                Err(why) => kit.uncalled.push((tool, why)),
            }
        }
        kit.places = (kit
            .shapes
            .iter()
            .enumerate()
            .rev()
            .map(|(at, it)| (it.name(), at)))
        .collect();
        if options.is_throwaway() || kit.shapes.iter().any(|it| it.callable.writes()) {
            kit.study(tools);
        }
        kit
    }

    fn study(&mut self, tools: &[Tool]) {
        let known = HashSet::from_iter(tools.iter().filter_map(|it| verbs::things(it).pop()));
        for shape in &mut self.shapes {
            let tool = shape.tool();
            (shape.verb, shape.nouns) = (verbs::verb(tool), verbs::things(tool));
            shape.reads |= verbs::is_named_to_read(tool);
            let writing = shape.callable.writing.filter(|_| !shape.reads);
            shape.fields = fields(tool, writing, &shape.nouns, &known);
        }
        self.find_the_keys();
        // `save_settings` overwrites the one that there is.
        let is_one_of_many = |shape: &Shape| {
            let finds_one = |it: &Shape| {
                (it.reads || it.does(Writing::Removes))
                    && it.nouns == shape.nouns
                    && (it.fields.iter().any(Field::points) || is_in("list search", &it.verb))
            };
            shape.naming().is_some_and(Field::is_a_key) || self.shapes.iter().any(finds_one)
        };
        let overwrites = |it: &Shape| {
            it.does(Writing::Adds)
                && is_in(PUTTING, &it.verb)
                && it.tool().hint("destructiveHint").is_none()
                && !is_one_of_many(it)
        };
        for at in Vec::from_iter((0..self.shapes.len()).filter(|&at| overwrites(&self.shapes[at])))
        {
            self.shapes[at].callable.writing = Some(Writing::Alters);
        }
        let putters =
            Vec::from_iter((0..self.shapes.len()).filter(|&at| self.puts(&self.shapes[at])));
        for at in putters {
            self.shapes[at].callable.writing = Some(Writing::Puts);
        }
        self.find_the_parts();
        self.creators = (0..self.shapes.len())
            .filter(|&at| self.shapes[at].creates())
            .collect();
        // What it takes to find a thing is no content, under whichever name.
        let mut addresses = HashSet::new();
        for shape in (self.shapes.iter()).filter(|it| it.does(Writing::Removes)) {
            let places = shape
                .fields
                .iter()
                .filter(|it| it.used_as == Use::Place && it.input.is_required);
            addresses.extend(places.map(|it| (shape.nouns.clone(), it.key.clone())));
        }
        for shape in self
            .shapes
            .iter_mut()
            .filter(|it| !it.does(Writing::Removes))
        {
            let naming = shape
                .naming()
                .filter(|_| shape.creates())
                .map(|it| it.key.clone());
            for field in shape
                .fields
                .iter_mut()
                .filter(|it| Some(&it.key) != naming.as_ref())
            {
                if field.used_as == Use::Content
                    && addresses.contains(&(shape.nouns.clone(), field.key.clone()))
                {
                    field.used_as = Use::Place;
                }
            }
        }
    }

    /// As an email address or a code, which the creator is given and the others find the thing by.
    fn find_the_keys(&mut self) {
        let mut keys = HashSet::new();
        for finder in self
            .shapes
            .iter()
            .filter(|it| it.reads || it.does(Writing::Removes))
        {
            let mut required = finder
                .fields
                .iter()
                .filter(|it| it.input.is_required && it.takes_text() && !it.is_a_container());
            let (Some(field), None) = (required.next(), required.next()) else {
                continue;
            };
            let is_given = |it: &Shape| {
                is_in(ADDING, &it.verb) && it.nouns == finder.nouns && it.requires(&field.key)
            };
            let is_of_its_own = field.is_of(&finder.nouns)
                && field.used_as != Use::Name
                && field.used_as != Use::Selector;
            if is_of_its_own && !field.is_free_text() && self.shapes.iter().any(is_given) {
                keys.insert((finder.nouns.clone(), field.key.clone()));
            }
        }
        for shape in &mut self.shapes {
            let Some(key) = (shape.fields.iter_mut())
                .find(|it| keys.contains(&(shape.nouns.clone(), it.key.clone())))
            else {
                continue;
            };
            (key.used_as, key.is_the_key) = (Use::Name, true);
            let has_content =
                key.input.is_required && !shape.reads && !shape.does(Writing::Removes);
            let titles = shape
                .fields
                .iter_mut()
                .filter(|it| has_content && it.is_a_title() && it.is_of(&shape.nouns));
            titles.for_each(|it| it.used_as = Use::Content);
        }
    }

    /// Beside `create_document`, the file that `add_heading` takes is a document that is there.
    fn find_the_parts(&mut self) {
        let key = |shape: &Shape| {
            shape
                .naming()
                .filter(|it| shape.creates() && it.is_a_key())
                .map(|it| it.key.clone())
        };
        let mut wholes = Vec::from_iter(
            self.shapes
                .iter()
                .filter(|it| is_in("create make new put save write", &it.verb)),
        );
        wholes.sort_by_key(|it| {
            (
                it.verb != "create",
                it.fields.iter().filter(|it| it.input.is_required).count(),
                it.nouns.len(),
            )
        });
        let wholes = Vec::from_iter(
            wholes
                .into_iter()
                .filter_map(|it| Some((key(it)?, it.nouns.clone()))),
        );
        let is_a_whole = |shape: &Shape, key: &str| {
            let is_removed = |it: &Shape| {
                let mut required = it
                    .fields
                    .iter()
                    .filter(|it| it.input.is_required && !it.is_a_container());
                it.does(Writing::Removes)
                    && it.nouns == shape.nouns
                    && it.requires(key)
                    && required.all(|it| it.key == key)
            };
            let is_of_a_path = |noun: &String| {
                PATHS
                    .split(' ')
                    .chain(["folder"])
                    .any(|it| verbs::stem(it) == *noun)
            };
            shape.nouns.last().is_none_or(is_of_a_path)
                || !has_any("in into to", &shape.tool().name_words())
                    && self
                        .shapes
                        .iter()
                        .any(|it| is_removed(it) && !has_any("from", &it.tool().name_words()))
        };
        let part = |(at, shape): (usize, &Shape)| {
            let key = key(shape).filter(|it| !is_a_whole(shape, it))?;
            let is_a_folder = |nouns: &[String]| {
                ["directory", "folder"]
                    .iter()
                    .any(|it| nouns.contains(&verbs::stem(it)))
            };
            let (_, nouns) = wholes
                .iter()
                .find(|it| it.0 == key && !is_a_folder(&it.1))?;
            (*nouns != shape.nouns).then(|| (at, key, nouns.last().cloned()))
        };
        for (at, key, parent) in Vec::from_iter(self.shapes.iter().enumerate().filter_map(part)) {
            let shape = &mut self.shapes[at];
            (shape.fields.iter_mut().filter(|it| it.key == key))
                .for_each(|it| it.parent.clone_from(&parent));
            if shape.does(Writing::Puts) {
                shape.callable.writing = Some(Writing::Alters);
            }
        }
    }

    /// With a new name such a tool can only create. That another tool takes the same name shows
    /// that it is the name of one thing among many, and not a setting.
    fn puts(&self, shape: &Shape) -> bool {
        let (is_named_to_add, tool) = (is_in(ADDING, &shape.verb), shape.tool());
        if !shape.does(Writing::Alters)
            || !(is_named_to_add || is_in(PUTTING, &shape.verb))
            || has_any(OF_MANY, &tool.name_words())
            || verbs::words_of_loss(tool)
                .iter()
                .any(|it| !is_in("overwrite", it))
        {
            return false;
        }
        let finders = || {
            self.shapes
                .iter()
                .filter(|it| it.reads || it.does(Writing::Removes))
        };
        let has_an_adder = || {
            self.shapes
                .iter()
                .any(|it| it.does(Writing::Adds) && shape.acts_on(&it.nouns))
        };
        let is_the_key = |field: &Field| {
            let is_its_own_id =
                field.used_as == Use::Id && field.noun().is_none() && shape.verb != "set";
            (field.used_as == Use::Name || is_its_own_id)
                && field.input.is_required
                && field.takes_text()
                && finders().any(|it| {
                    it.requires(&field.key) && (field.is_a_key() || it.nouns == shape.nouns)
                })
                && (field.is_a_key() || !has_an_adder())
        };
        shape.fields.iter().any(is_the_key)
            || is_named_to_add
                && shape.naming().is_some()
                && finders().any(|it| {
                    it.does(Writing::Removes)
                        && it.nouns == shape.nouns
                        && it.fields.iter().any(Field::points)
                })
    }

    pub fn shape(&self, tool: &str) -> Option<&Shape<'a>> {
        self.places.get(tool).map(|&at| &self.shapes[at])
    }

    pub fn callable(&self, tool: &str) -> Result<&Callable<'a>, Forbidden> {
        self.shape(tool).map(|it| &it.callable).ok_or_else(|| {
            let why = self.uncalled.iter().find(|it| it.0.name == tool);
            Forbidden(
                why.map_or("The server lists no such tool.", |it| it.1.reason())
                    .into(),
            )
        })
    }

    pub fn callables(&self) -> impl Iterator<Item = &Callable<'a>> {
        self.shapes.iter().map(|it| &it.callable)
    }

    pub fn turn(&self, tool: &str) -> Turn {
        let Some(shape) = self.shape(tool) else {
            return Turn::Reads;
        };
        let mut required = shape.fields.iter().filter(|it| it.input.is_required);
        let ends = shape.does(Writing::Removes)
            || verbs::speaks_of_loss(shape.tool())
            || has_any(ENDING, &shape.tool().name_words())
            || shape.fields.iter().any(|it| it.used_as == Use::NewName);
        let points = required
            .clone()
            .any(|it| it.points() || it.used_as == Use::Place);
        match shape.callable.writing {
            None if self.is_throwaway && required.clone().any(|it| it.used_as == Use::Id) => {
                Turn::ReadsBack
            }
            None if required
                .any(|field| self.creators().any(|it| self.points_at(shape, field, it))) =>
            {
                Turn::ReadsBack
            }
            None => Turn::Reads,
            Some(_) if shape.creates() => Turn::Creates(
                required
                    .filter(|it| it.used_as != Use::Content && !shape.is_naming(it))
                    .count(),
            ),
            Some(_) if ends => Turn::Ends(required.next().is_none()),
            Some(_)
                if self.is_throwaway
                    && !points
                    && shape.fields.iter().all(|it| {
                        it.used_as != Use::Id
                            && !(it.used_as == Use::Selector && it.input.is_required)
                    }) =>
            {
                Turn::Starts
            }
            Some(_) => Turn::Alters,
        }
    }

    fn creators(&self) -> impl Iterator<Item = &Shape<'a>> {
        self.creators.iter().map(|&at| &self.shapes[at])
    }

    /// Whether what `creator` creates is what `shape` acts on.
    pub fn are_paired(&self, shape: &Shape, creator: &Shape) -> bool {
        let shares_the_key = || {
            creator
                .naming()
                .is_some_and(|it| it.is_a_key() && shape.requires(&it.key))
        };
        let names_it = || {
            (creator.nouns.last())
                .is_some_and(|noun| shape.fields.iter().any(|it| it.points() && it.names(noun)))
        };
        shape.acts_on(&creator.nouns)
            || (shape.nouns.is_empty() && names_it() || !shape.reads && shares_the_key())
                && !self.creators().any(|it| shape.acts_on(&it.nouns))
    }

    /// Whether this input points at the kind of thing that `creator` creates.
    pub fn points_at(&self, shape: &Shape, field: &Field, creator: &Shape) -> bool {
        let naming = creator.naming();
        let takes_its_name = naming.is_some_and(|it| it.key == field.key);
        let is_named = creator.nouns.last().is_some_and(|it| field.names(it));
        let is_paired = || field.is_of(&creator.nouns) && self.are_paired(shape, creator);
        // `update_profile` may take the name as the new one of the only profile.
        let may_be_content = || {
            let finds_by_it =
                |it: &Shape| (it.reads || it.does(Writing::Removes)) && it.requires(&field.key);
            shape.does(Writing::Alters)
                && !shape.reads
                && field.is_a_title()
                && !field.has_any("old")
                && !shape.fields.iter().any(|it| it.used_as == Use::NewName)
                && !(self.shapes.iter()).any(|it| finds_by_it(it) && self.are_paired(it, creator))
        };
        match field.used_as {
            Use::Place => is_named || takes_its_name && shape.does(Writing::Removes) && is_paired(),
            Use::Name if field.is_a_key() && takes_its_name => true,
            Use::Name if is_named && !self.are_paired(shape, creator) => true,
            Use::Id | Use::Name => (is_named || is_paired()) && !may_be_content(),
            _ => false,
        }
    }

    /// The values of this input that stand for `thing` and for nothing else.
    pub fn handles(&self, shape: &Shape, field: &Field, thing: &Thing) -> Vec<Value> {
        let Some(creator) = self
            .shape(&thing.by)
            .filter(|it| self.points_at(shape, field, it))
        else {
            return Vec::new();
        };
        let naming = creator.naming();
        let is_the_noun = field.noun().is_none() && creator.nouns.last() == Some(&field.key);
        let takes_any_id = field.ends_in(PLAIN_IDS)
            || is_the_noun && !shape.does(Writing::Removes)
            || field.is_an_end();
        let fits = |key: &str| field.ends_in(key) || takes_any_id && is_in(PLAIN_IDS, key);
        let ids = thing.ids.iter().filter(|it| it.is_proven && fits(&it.key));
        let mut handles = Vec::from_iter(ids.map(|it| it.value.clone()));
        let is_its_id = naming.is_some_and(|it| it.used_as == Use::Id || it.is_a_key());
        if thing.is_named() && field.takes_text() && (field.used_as != Use::Id || is_its_id) {
            let at = if is_its_id && naming.is_some_and(|it| it.key == field.key) {
                0
            } else {
                handles.len()
            };
            handles.insert(at, thing.name.as_str().into());
        }
        handles
    }

    fn way(&self, reader: &Shape, creator: &Shape) -> Option<Way> {
        let required = || reader.fields.iter().filter(|it| it.input.is_required);
        let is_a_list = is_in("list ls search find", &reader.verb);
        let takes_it = |it: &Field| {
            (it.input.is_required || !is_a_list) && self.points_at(reader, it, creator)
        };
        let (is_paired, has_a_handle) = (
            self.are_paired(reader, creator),
            reader.fields.iter().any(takes_it),
        );
        let is_of_a_path = creator.naming().is_some_and(|it| it.ends_in(PATHS));
        let shares_a_noun = reader.nouns.iter().any(|it| creator.nouns.contains(it));
        let has_a_parent = creator
            .fields
            .iter()
            .any(|it| it.points() && !creator.is_naming(it));
        let is_fed =
            |it: &Field| it.used_as == Use::Name && it.is_a_title() || it.points() && has_a_parent;
        Some(match reader.query() {
            Some(_) if is_paired => Way::Search,
            // What lies in a folder is not the folder.
            None if is_paired && has_a_handle && !(is_a_list && is_of_a_path) => Way::Lookup,
            None if is_paired && !has_a_handle => Way::List,
            _ if has_a_handle && (shares_a_noun || !is_of_a_path) => Way::Akin,
            _ if has_a_handle
                || required().all(|it| {
                    is_fed(it) || reader.query().is_some_and(|query| query.key == it.key)
                }) =>
            {
                Way::Guess
            }
            _ => return None,
        })
    }

    /// Those that may show what `creator` creates, with the likeliest first.
    pub fn readers(&self, creator: &Shape) -> Vec<(Way, &Shape<'a>)> {
        let readers = self.shapes.iter().filter(|it| it.reads);
        let mut all = Vec::from_iter(readers.filter_map(|it| Some((self.way(it, creator)?, it))));
        all.sort_by_key(|(way, it)| (*way, !is_in("list open read recall search", &it.verb)));
        all.truncate(MOST_READERS);
        all
    }

    fn takers(&self, creator: &Shape, wanted: impl Fn(&Shape) -> bool) -> Vec<&Shape<'a>> {
        let takes_it = |it: &&Shape| {
            it.fields
                .iter()
                .any(|field| self.points_at(it, field, creator))
        };
        let all = self
            .shapes
            .iter()
            .filter(|it| wanted(it) && self.are_paired(it, creator));
        all.filter(takes_it).collect()
    }

    /// The plainest comes first.
    pub fn removers(&self, creator: &Shape) -> Vec<&Shape<'a>> {
        let mut all = self.takers(creator, |it| it.does(Writing::Removes));
        all.sort_by_key(|it| {
            (
                !is_in("delete remove", &it.verb),
                !it.fields
                    .iter()
                    .any(|it| it.points() && it.input.is_required),
            )
        });
        all
    }

    pub fn remover_of(&self, creator: &str) -> Option<&Callable<'a>> {
        Some(&self.removers(self.shape(creator)?).first()?.callable)
    }

    pub fn updaters(&self, creator: &Shape) -> Vec<&Shape<'a>> {
        let updates = |it: &Shape| is_in(UPDATING, &it.verb) || is_in(PUTTING, &it.verb);
        // One that only promises to create need not change what is there.
        let only_creates = |it: &Shape| {
            let said = [it.tool().name_words(), words::split(it.tool().prose())].concat();
            has_any("create new", &said)
                && !has_any("overwrite overwritten replace update upsert", &said)
        };
        self.takers(creator, |it| {
            it.does(Writing::Puts)
                && !only_creates(it)
                && (updates(it) || has_any(UPDATING, &it.tool().name_words()))
                || it.does(Writing::Alters) && updates(it)
        })
    }

    /// Those that create what `shape` can be pointed at, with the nearest in name first.
    pub fn creators_for(&self, shape: &Shape) -> Vec<&Shape<'a>> {
        let feeds = |it: &&Shape| {
            it.name() != shape.name()
                && shape
                    .fields
                    .iter()
                    .any(|field| self.points_at(shape, field, it))
        };
        let mut all = Vec::from_iter(self.creators().filter(feeds));
        all.sort_by_key(|it| {
            (
                !self.are_paired(shape, it),
                !it.nouns.iter().any(|it| shape.nouns.contains(it)),
            )
        });
        all
    }
}
