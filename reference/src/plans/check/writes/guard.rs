//! The guard: whether a call may be sent, whoever made its arguments. It sends nothing itself.
//!
//! On a live server, a call that creates must carry a name of this run. Any other must name
//! something that this run created, and nothing else.

use serde_json::Value;

use super::fields::{Field, Use, goes_further, is_an_id};
use super::inert;
use super::kit::{Kit, Shape};
use super::ledger::{Ledger, Thing};
use super::verbs::{OF_A_LOCK, OF_A_SETTING, Writing, has_any, reaches_out};
use crate::model::json::text_of;
use crate::model::tools::inputs::inputs;
use crate::model::tools::values::only_reads;
use crate::plans::check::names::{Names, marks};
use crate::plans::check::options::Options;

/// An id that is unlikely to be anyone's.
pub const UNUSED_NUMBER: u64 = 2_000_000_011;
pub const NOTHING_OF_OUR_OWN: &str = "It may change or destroy what is there, so it gets only something that this check created. Give arguments with --arguments.";

/// Why a call is not sent, in a sentence or two.
#[derive(Clone, Debug, PartialEq)]
pub struct Forbidden(pub String);

/// What a call that may be sent would do.
#[derive(Debug, PartialEq)]
pub enum Deed {
    Reads,
    Creates,
    /// To these things of the ledger.
    Acts(Vec<usize>),
}

pub struct Guard<'g, 'a> {
    pub kit: &'g Kit<'a>,
    pub ledger: &'g Ledger,
    pub names: &'g Names,
    pub options: &'g Options,
}

fn forbid<T>(field: &Field, why: &str) -> Result<T, Forbidden> {
    Err(Forbidden(format!(
        "Its input {} {why}.",
        field.input.name()
    )))
}

/// How many texts, numbers and switches there are in it.
fn count(value: &Value) -> usize {
    match value {
        Value::Null => 0,
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(fields) => fields.values().map(count).sum(),
        _ => 1,
    }
}

/// To leave an input out is to send its default.
fn values<'v>(field: &'v Field, arguments: &'v Value) -> Vec<&'v Value> {
    let given = field.input.values_in(arguments);
    match field.default() {
        Some(Value::Array(items)) if given.is_empty() => items.iter().collect(),
        Some(default) if given.is_empty() => vec![default],
        _ => given,
    }
}

impl Guard<'_, '_> {
    /// `is_a_trial` says that the check has broken the arguments on purpose.
    pub fn judge(
        &self,
        shape: &Shape,
        arguments: &Value,
        is_a_trial: bool,
    ) -> Result<Deed, Forbidden> {
        let sets = self
            .options
            .arguments
            .get(shape.name())
            .into_iter()
            .flatten();
        let is_the_owners = { sets }.any(|it| arguments.as_object() == Some(it));
        let is_throwaway = self.options.is_throwaway();
        if is_throwaway && !is_the_owners && !inert::is_inert(shape, arguments) {
            return Err(Forbidden(
                "It runs code, so it gets only text that does nothing.".into(),
            ));
        }
        let is_free = is_the_owners || is_throwaway;
        let Some(writing) = shape.callable.writing else {
            return match is_free || only_reads(shape.tool(), arguments) {
                true => Ok(Deed::Reads),
                false => Err(Forbidden("One of its inputs may pick an action, and this value or its default is not known to only read.".into())),
            };
        };
        let targets = self.targets(shape, arguments);
        let is_its_own = |it: &&Thing| {
            self.kit
                .shape(&it.by)
                .is_some_and(|by| self.kit.are_paired(shape, by))
        };
        let overwrites = writing == Writing::Puts && targets.iter().any(is_its_own);
        let creates = shape.creates() && !overwrites;
        if !is_free {
            self.check_the_rest(shape, arguments)?;
            match creates {
                true => self.check_a_creation(shape, arguments, is_a_trial)?,
                false => self.check_a_change(shape, arguments, &targets)?,
            }
        }
        Ok(match creates {
            true => Deed::Creates,
            false if shape.reads => Deed::Reads,
            false => Deed::Acts(
                targets
                    .iter()
                    .filter(|it| is_its_own(it))
                    .map(|it| it.number)
                    .collect(),
            ),
        })
    }

    /// The things of this run that the call names.
    pub fn targets(&self, shape: &Shape, arguments: &Value) -> Vec<&Thing> {
        let names = |thing: &Thing, field: &Field| {
            (field.input.values_in(arguments).into_iter())
                .any(|it| self.is_a_handle(shape, field, it, thing))
        };
        let there = self.ledger.there();
        there
            .filter(|thing| shape.fields.iter().any(|it| names(thing, it)))
            .collect()
    }

    fn is_a_handle(&self, shape: &Shape, field: &Field, value: &Value, thing: &Thing) -> bool {
        let value = text_of(value);
        // A path may be written from the root or from the server's folder.
        let last_part = |path: &str| path.rsplit(['/', '\\']).next().map(String::from);
        let is_the_same_path = |it: &str| {
            field.is_a_key()
                && is_a_new_path(&value)
                && thing.holds(&value)
                && last_part(it) == last_part(&value)
        };
        (self.kit.handles(shape, field, thing).iter().map(text_of))
            .any(|it| it == value || is_the_same_path(&it))
    }

    /// Whether nothing of anyone else's can be called so.
    fn is_made_up(&self, field: &Field, value: &Value) -> bool {
        let text = text_of(value);
        let is_plain = !field.is_a_key() && field.used_as != Use::NewName || is_a_new_path(&text);
        text == UNUSED_NUMBER.to_string()
            || value.is_string() && self.names.are_in(value) && is_plain
    }

    fn is_given(&self, shape: &Shape, field: &Field, value: &Value) -> bool {
        let mut sets = self
            .options
            .arguments
            .get(shape.name())
            .into_iter()
            .flatten();
        sets.any(|it| field.input.values_in(&it.clone().into()).contains(&value))
    }

    fn is_ours(&self, shape: &Shape, field: &Field, value: &Value) -> bool {
        self.ledger
            .there()
            .any(|it| self.is_a_handle(shape, field, value, it))
    }

    /// What holds for every call that writes.
    fn check_the_rest(&self, shape: &Shape, arguments: &Value) -> Result<(), Forbidden> {
        let declared = shape
            .fields
            .iter()
            .flat_map(|it| it.input.values_in(arguments));
        // A server may pass over such an input, or take it for anything.
        if declared.map(count).sum::<usize>() != count(arguments) {
            return Err(Forbidden(
                "The arguments have an input that its schema does not list.".into(),
            ));
        }
        let may_reach_out =
            || self.options.names_exactly(shape.name()) && reaches_out(shape.tool());
        for field in &shape.fields {
            for value in values(field, arguments) {
                let is_off = || field.safe_position().is_none_or(|it| *value == it);
                let is_a_choice = !field.input.choices().is_empty()
                    || field.has_any("action command mode op operation status visibility");
                match field.used_as {
                    _ if field.is_a_switch() && !is_off() => {
                        return forbid(
                            field,
                            "may make it act on more than one thing, or send something",
                        );
                    }
                    Use::Content if is_a_choice && goes_further(value) && !may_reach_out() => {
                        return forbid(
                            field,
                            "may make it act on more than one thing, or publish something",
                        );
                    }
                    Use::Recipient if !may_reach_out() => {
                        return forbid(field, "names people whom it may write to");
                    }
                    Use::Selector
                        if !(shape.creates()
                            && value.as_str().is_some_and(|it| marks(it).contains(it))) =>
                    {
                        return forbid(
                            field,
                            "is a filter or a statement, which may pick what this check did not create",
                        );
                    }
                    Use::Content if refers_to_more(value) => {
                        return forbid(
                            field,
                            "holds an id, which may be that of someone else's data",
                        );
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn check_a_creation(
        &self,
        shape: &Shape,
        arguments: &Value,
        is_a_trial: bool,
    ) -> Result<(), Forbidden> {
        let can_be_undone = !self.kit.removers(shape).is_empty();
        for field in &shape.fields {
            for value in values(field, arguments) {
                let is_harmless = || {
                    self.is_made_up(field, value)
                        || self.is_ours(shape, field, value)
                        || is_a_trial && value.is_object()
                        // The owner's name for a new thing may be that of an old one by now.
                        || self.is_given(shape, field, value) && !shape.is_naming(field)
                };
                match field.used_as {
                    Use::Place
                        if can_be_undone
                            || field.default() == Some(value)
                            || field.input.choices().contains(value) => {}
                    Use::Id | Use::Name | Use::NewName | Use::Place if !is_harmless() => {
                        return forbid(field, "names something that this check did not create");
                    }
                    _ => {}
                }
            }
        }
        let naming = shape.naming();
        let is_named = naming.is_none_or(|it| {
            let names = it.input.values_in(arguments);
            !names.is_empty() && names.iter().all(|it| self.names.are_in(it))
        });
        let has_a_mark = naming
            .is_some_and(|it| it.used_as == Use::Content || !it.input.is_required)
            && self.names.are_in(arguments);
        if is_named || has_a_mark || is_a_trial && self.tells_its_ids(shape).is_some() {
            return Ok(());
        }
        Err(Forbidden("What it creates would have no name of this check, and so could not be found and removed.".into()))
    }

    /// The thing whose id the tool's own result has rightly given, if there is one.
    pub fn tells_its_ids(&self, shape: &Shape) -> Option<&Thing> {
        let is_told = |it: &&Thing| {
            it.ids.first().is_some_and(|it| {
                it.is_proven && it.is_labelled && marks(&text_of(&it.value)).is_empty()
            })
        };
        let takes_an_id = |it: &&Shape| it.fields.iter().any(|it| it.used_as == Use::Id);
        let has_a_remover = self.kit.removers(shape).iter().any(takes_an_id);
        self.ledger
            .things
            .iter()
            .rfind(|it| has_a_remover && it.by == shape.name() && it.was_announced && is_told(it))
    }

    fn check_a_change(
        &self,
        shape: &Shape,
        arguments: &Value,
        targets: &[&Thing],
    ) -> Result<(), Forbidden> {
        // A project of our own does not make the rest of a call safe, unless it is all that is named.
        let is_paired = |it: &&&Thing| {
            self.kit
                .shape(&it.by)
                .is_some_and(|by| self.kit.are_paired(shape, by))
        };
        let subjects = Vec::from_iter(targets.iter().filter(is_paired));
        let names_its_subject = !subjects.is_empty()
            || !targets.is_empty()
                && (shape.fields.iter())
                    .filter(|it| it.points())
                    .all(|it| !it.input.values_in(arguments).is_empty());
        if !names_its_subject || !shape.reads && has_any(OF_A_SETTING, &shape.tool().name_words()) {
            return Err(Forbidden(NOTHING_OF_OUR_OWN.into()));
        } else if shape.does(Writing::Alters) && has_any(OF_A_LOCK, &shape.tool().name_words()) {
            return Err(Forbidden(
                "It may lock the thing, which could then not be removed.".into(),
            ));
        }
        for field in &shape.fields {
            let given = field.input.values_in(arguments);
            let is_in_scope = |value: &Value| {
                !subjects.is_empty()
                    && subjects
                        .iter()
                        .all(|it| it.scope.get(&field.key).map(text_of) == Some(text_of(value)))
            };
            // In another project, the same number is another thing's.
            let is_scoped = subjects.iter().any(|it| it.scope.contains_key(&field.key));
            if is_scoped
                && field.used_as == Use::Place
                && !(given.len() == 1 && is_in_scope(given[0]))
            {
                return forbid(field, "is not the one with which the thing was created");
            }
            let all = if field.used_as == Use::Place {
                given
            } else {
                values(field, arguments)
            };
            for value in all {
                let is_fine = match field.used_as {
                    Use::NewName => {
                        self.is_made_up(field, value) || !field.is_a_key() && field.has_any("title")
                    }
                    Use::Name if field.has_any("target to") && self.is_made_up(field, value) => {
                        true
                    }
                    Use::Place if !is_scoped && field.default() == Some(value) => true,
                    Use::Id | Use::Name | Use::Place => {
                        self.is_ours(shape, field, value) || is_in_scope(value)
                    }
                    _ => true,
                };
                if !is_fine {
                    return forbid(field, "names something that this check did not create");
                }
            }
        }
        Ok(())
    }
}

/// Whether a name of a check starts one of its parts, and nothing in it can lead elsewhere.
fn is_a_new_path(path: &str) -> bool {
    let mut parts = path.split(['/', '\\', ':']);
    !path.contains("..")
        && !path.contains(['*', '?', '#', ',', ';', '|', '[', '{', '%'])
        && !path.contains(char::is_control)
        && parts.any(|it| !marks(it).is_empty())
}

/// Whether an object that no schema describes has an id in it.
fn refers_to_more(value: &Value) -> bool {
    let Some(fields) = value.as_object() else {
        return value
            .as_array()
            .is_some_and(|it| it.iter().any(refers_to_more));
    };
    let schema = serde_json::json!({ "properties": fields });
    inputs(&schema).iter().any(is_an_id) || fields.values().any(refers_to_more)
}
