//! The way of every call that may write: the guard, the ledger, the server, and the ledger again.

use serde_json::Value;

use super::fields::Use;
use super::guard::{Deed, Forbidden, Guard};
use super::ids::{claims, data_in};
use super::kit::{Shape, Way};
use super::ledger::{State, Thing};
use super::verbs::{Writing, reaches_out};
use crate::model::error_text;
use crate::model::exchange::{Answer, Exchange};
use crate::model::json::text_of;
use crate::plans::check::caller::{Caller, Stop};
use crate::plans::check::names::marks;

impl<'a> Caller<'a, '_> {
    pub fn guard(&self) -> Guard<'_, 'a> {
        Guard {
            kit: &self.kit,
            ledger: &self.record.ledger,
            names: &self.names,
            options: self.options,
        }
    }

    /// Whether these arguments may be sent, whoever made them.
    pub fn permits(&self, tool: &str, arguments: &Value) -> Result<(), Forbidden> {
        self.kit.callable(tool)?;
        let shape = self.kit.shape(tool).into_iter();
        { shape }.try_for_each(|it| self.guard().judge(it, arguments, false).map(drop))
    }

    /// Sends arguments that the check did not make, as they stand.
    pub async fn call_guarded(
        &mut self,
        what: &str,
        tool: &str,
        arguments: &Value,
    ) -> Result<Result<Exchange, Forbidden>, Stop> {
        let kit = self.kit.clone();
        match (self.permits(tool, arguments), kit.shape(tool)) {
            (Ok(()), Some(shape)) => self.pass_the_guard(what, shape, arguments, None).await,
            (verdict, _) => Ok(Err(verdict.err().unwrap_or(Forbidden(String::new())))),
        }
    }

    /// Whether what the tool adds has been seen to be removable, so that it may add more.
    pub fn can_take_back(&self, creator: &str) -> bool {
        let (ledger, guard) = (&self.record.ledger, self.guard());
        let removes = |shape: &Shape, thing| {
            let works = |it: &&Shape| {
                !ledger.broken.contains(it.name()) && guard.address(it, thing, None).is_some()
            };
            !reaches_out(shape.tool()) && self.kit.removers(shape).iter().any(works)
        };
        self.options.is_throwaway()
            || self
                .kit
                .shape(creator)
                .zip(ledger.latest_of(creator))
                .is_some_and(|(shape, thing)| removes(shape, thing))
    }

    pub(in crate::plans::check) async fn pass_the_guard(
        &mut self,
        what: &str,
        shape: &Shape<'_>,
        arguments: &Value,
        bad_input: Option<&'static str>,
    ) -> Result<Result<Exchange, Forbidden>, Stop> {
        self.make_sure_of_room()?;
        let deed = match shape.callable.writes() {
            true => self.guard().judge(shape, arguments, bad_input.is_some()),
            false => Ok(Deed::Reads),
        };
        let first_new = self.record.ledger.things.len();
        let deed = match deed.and_then(|it| self.write_ahead(shape, arguments, &it).map(|()| it)) {
            Ok(deed) => deed,
            Err(forbidden) => {
                self.record.ledger.things.truncate(first_new);
                return Ok(Err(forbidden));
            }
        };
        let exchange = self
            .deliver(what, &shape.callable, arguments, bad_input)
            .await?;
        let has_worked = exchange.has_worked(shape.tool());
        let is_of_our_own =
            matches!(&deed, Deed::Acts(things) if !things.is_empty()) || deed == Deed::Creates;
        if has_worked && is_of_our_own && bad_input.is_none() {
            self.record
                .ledger
                .confirmed
                .entry(shape.name().to_owned())
                .or_default();
        }
        match deed {
            Deed::Creates => {
                self.note_created(shape, first_new, &exchange, bad_input.is_some())
                    .await?
            }
            Deed::Acts(things) if has_worked => things
                .into_iter()
                .for_each(|it| self.note_changed(shape, it, arguments)),
            _ => {}
        }
        Ok(Ok(exchange))
    }

    pub(super) fn save(&mut self, number: usize) -> Result<(), Forbidden> {
        let (ledger, secrets) = (
            &mut self.record.ledger,
            &self.session.transport.credentials.secrets,
        );
        let mut file = ledger.file.iter_mut();
        file.try_for_each(|it| it.write(&ledger.things[number], secrets))
            .map_err(Forbidden)
    }

    /// The check may be killed while the call is on its way.
    fn write_ahead(
        &mut self,
        shape: &Shape,
        arguments: &Value,
        deed: &Deed,
    ) -> Result<(), Forbidden> {
        match deed {
            Deed::Reads => Ok(()),
            Deed::Creates => {
                self.things_of(shape, arguments)
                    .into_iter()
                    .try_for_each(|mut thing| {
                        let number = self.record.ledger.things.len();
                        thing.number = number;
                        self.record.ledger.things.push(thing);
                        self.save(number)
                    })
            }
            Deed::Acts(things) => things.iter().try_for_each(|&number| {
                let new = self
                    .new_marks(arguments)
                    .into_iter()
                    .filter(|_| things.len() == 1);
                let new = Vec::from_iter(new.filter(|_| !shape.does(Writing::Removes)));
                let thing = &mut self.record.ledger.things[number];
                thing.was_changed |= !shape.does(Writing::Removes);
                thing.marks.extend(new);
                self.save(number)
            }),
        }
    }

    /// The names in `value` that are no other thing's.
    fn new_marks(&self, value: &Value) -> Vec<String> {
        let is_taken = |mark: &String| self.record.ledger.there().any(|it| it.marks.contains(mark));
        Vec::from_iter(
            marks(&value.to_string())
                .into_iter()
                .filter(|it| !is_taken(it)),
        )
    }

    /// One for each name, as a call may create a batch.
    fn things_of(&self, shape: &Shape, arguments: &Value) -> Vec<Thing> {
        let naming = shape.naming();
        let mut items = naming.map_or_else(Vec::new, |it| it.input.items_in(arguments));
        items.retain(|(_, name)| !marks(&name.to_string()).is_empty());
        let (guard, is_a_batch) = (self.guard(), items.len() > 1);
        let thing = |name: Option<&Value>, item: &Value| {
            let pointers = shape
                .fields
                .iter()
                .filter(|it| (it.points() || it.used_as == Use::Place) && !shape.is_naming(it));
            let scope = pointers.filter_map(|it| {
                Some((it.key.clone(), (*it.input.values_in(item).first()?).clone()))
            });
            let scope = std::collections::BTreeMap::from_iter(scope.filter(|it| !it.1.is_object()));
            let is_named = |it: &&Thing| scope.values().any(|value| *value == *it.name);
            let parent = (guard
                .targets(shape, item)
                .into_iter()
                .find(|it| name.is_none_or(|name| *name != *it.name)))
            .or_else(|| self.record.ledger.there().find(is_named));
            let name = name.map(text_of).unwrap_or_default();
            let own = self.new_marks(item).into_iter().chain(marks(&name));
            let mut thing = Thing {
                by: shape.name().to_owned(),
                marks: own.collect(),
                parent: parent.map(|it| it.number),
                arguments: item.clone(),
                ..Thing::default()
            };
            (thing.name, thing.scope) = (name, scope);
            thing
        };
        match is_a_batch {
            true => Vec::from_iter(items.iter().map(|(item, name)| thing(Some(name), item))),
            false => vec![thing(items.first().map(|it| &it.1), arguments)],
        }
    }

    async fn note_created(
        &mut self,
        shape: &Shape<'_>,
        first: usize,
        exchange: &Exchange,
        is_a_trial: bool,
    ) -> Result<(), Stop> {
        let state = match &exchange.answer {
            Answer::Result(_) if exchange.has_worked(shape.tool()) => State::Made,
            // A tool may throw after it has stored the thing.
            Answer::Result(_) | Answer::Refusal(_)
                if exchange.is_a_breakdown() || error_text::is_an_exception(&exchange.text) =>
            {
                State::Doubtful
            }
            Answer::Result(_)
            | Answer::Refusal(_)
            | Answer::Denied
            | Answer::Limited
            | Answer::Unreachable
            | Answer::Unequipped
            | Answer::SessionGone => State::Gone,
            Answer::Silence => State::Sent,
            _ => State::Doubtful,
        };
        let (data, numbers) = (data_in(exchange), first..self.record.ledger.things.len());
        let has_a_lookup = self
            .kit
            .readers(shape)
            .iter()
            .any(|(way, it)| *way == Way::Lookup && !it.callable.writes());
        let told = self
            .guard()
            .tells_its_ids(shape)
            .filter(|_| is_a_trial)
            .map(|it| it.ids[0].clone());
        for number in numbers.clone() {
            let thing = &mut self.record.ledger.things[number];
            thing.state = state;
            if state == State::Made {
                thing.ids = claims(&data, &thing.marks, &shape.nouns, numbers.len() == 1);
                thing.ids.retain(|id| {
                    thing
                        .scope
                        .values()
                        .all(|it| text_of(it) != text_of(&id.value))
                });
                // A sentence is easier to misread than a record.
                thing
                    .ids
                    .iter_mut()
                    .for_each(|it| it.is_proven &= !(data.is_string() && has_a_lookup));
                thing.was_announced = thing.ids.first().is_some_and(|it| it.is_labelled);
            }
            // Bad input may leave no name to prove an id by, so the tool's earlier word must do.
            if let (Some(told), Some(id)) = (
                &told,
                thing.ids.first_mut().filter(|_| thing.marks.is_empty()),
            ) {
                let number = |it: &Value| text_of(it).parse::<u64>().ok();
                let is_later = number(&id.value) > number(&told.value)
                    || number(&id.value).is_none() && id.value != told.value;
                (id.is_proven, id.key) = (id.is_labelled && is_later, told.key.clone());
            }
            // Even an id beside the name may lead a lookup to another record.
            let needs_a_look = state == State::Made
                && !thing.marks.is_empty()
                && (has_a_lookup || thing.id().is_none());
            self.save(number).ok();
            if needs_a_look {
                self.look(number).await?;
            }
        }
        Ok(())
    }

    fn note_changed(&mut self, shape: &Shape, number: usize, arguments: &Value) {
        let naming = self
            .kit
            .shape(&self.record.ledger.things[number].by)
            .and_then(Shape::naming)
            .map(|it| it.key.clone());
        let thing = &mut self.record.ledger.things[number];
        if shape.does(Writing::Removes) {
            (thing.state, thing.removed_by) = (State::Removed, Some(shape.name().to_owned()));
        } else {
            if shape.name() == thing.by {
                arguments.clone_into(&mut thing.arguments);
            }
            let renames = |it: &&super::fields::Field| {
                it.used_as == Use::NewName
                    || it.used_as == Use::Name && it.has_any("target to")
                    || it.used_as == Use::Content && Some(&it.key) == naming.as_ref()
            };
            let names = shape
                .fields
                .iter()
                .filter(renames)
                .flat_map(|it| it.input.values_in(arguments));
            if let [name] =
                Vec::from_iter(names.filter_map(Value::as_str).filter(|it| thing.holds(it)))[..]
            {
                // A path that was the id is one no longer.
                thing.ids.retain(|it| {
                    name == thing.name
                        || marks(&text_of(&it.value)).is_empty()
                        || !name.contains('.') && !thing.name.contains('/')
                });
                name.clone_into(&mut thing.name);
            }
        }
        // The guard holds by what is in memory, and an earlier line has all that a clean-up needs.
        self.save(number).ok();
    }
}
