//! Creates the thing, and reads it back.

use std::collections::HashSet;

use serde_json::Value;

use super::{Cycle, lacks, shows, tells_of_a_delay};
use crate::findings::life_cycle::{self, Write};
use crate::model::exchange::Exchange;
use crate::plans::check::caller::Stop;
use crate::plans::check::calls::candidates::Known;
use crate::plans::check::names::marks;
use crate::plans::check::writes::arguments::{AWKWARD, Fill};
use crate::plans::check::writes::fields::{Field, Use};
use crate::plans::check::writes::ids::hedges;
use crate::plans::check::writes::kit::Way;
use crate::plans::check::writes::sight::{Seen, Sight, under};

const WHAT: &str = "A call that creates something";

impl Cycle<'_, '_, '_> {
    /// Says whether the thing is there to go on with.
    pub(super) async fn create(&mut self, known: &Known) -> Result<bool, Stop> {
        let creator = self.creator;
        // What cannot be removed is created only once.
        let first = self
            .caller
            .record
            .ledger
            .latest_of(creator.name())
            .map(|it| it.number);
        let may_add =
            self.caller.options.is_throwaway() || self.kit.remover_of(creator.name()).is_some();
        let (before, said) = match first {
            Some(number) if !may_add => {
                self.number = number;
                (Vec::new(), known.recipes[creator.name()].said.clone())
            }
            None if !may_add => return Ok(false),
            _ => {
                let before = match first {
                    Some(number) => self.caller.look(number).await?,
                    None => Vec::new(),
                };
                match self.make(known).await? {
                    Some(exchange) => (before, exchange.text),
                    None => return Ok(false),
                }
            }
        };
        let thing = self.caller.record.ledger.things[self.number].clone();
        let content = creator
            .fields
            .iter()
            .filter(|it| it.used_as == Use::Content || creator.is_naming(it));
        let sent =
            Vec::from_iter(content.filter_map(|it| {
                Some((it, (*it.input.values_in(&thing.arguments).first()?).clone()))
            }));
        self.values = Vec::from_iter(
            sent.iter()
                .map(|(field, value)| (field.key.clone(), value.clone())),
        );

        // A server may lawfully decline to create what is there already.
        let is_borrowed = |it: &Field| {
            it.used_as == Use::Name
                && thing
                    .scope
                    .get(&it.key)
                    .is_some_and(|it| marks(&it.to_string()).is_empty())
        };
        let is_sure =
            !hedges(&said) && !tells_of_a_delay(creator) && !creator.fields.iter().any(is_borrowed);
        let has_an_id = thing.ids.iter().any(|it| it.is_labelled);
        let is_due = |cycle: &Self, it: &Sight| match it.way {
            Way::Lookup => {
                it.seen == Seen::Absent && (has_an_id || thing.holds(&it.arguments.to_string()))
            }
            // A list that has changed may show the thing under some other name.
            Way::List => {
                let is_as_it_was = before
                    .iter()
                    .all(|earlier| earlier.tool != it.tool || earlier.data == it.data);
                it.seen == Seen::Absent
                    && is_as_it_was
                    && it.is_a_whole_list(cycle.reader(it))
                    && (!before.is_empty() || it.shows_names(creator))
            }
            _ => false,
        };
        let is_due = |cycle: &Self, it: &Sight| is_due(cycle, it) && cycle.must_be_fresh(it);
        let is_settled = |cycle: &Self, all: &[Sight]| {
            all.iter().any(Sight::shows) && !all.iter().any(|it| is_due(cycle, it))
        };
        let has_a_reader = self
            .kit
            .readers(creator)
            .iter()
            .any(|it| it.0 <= Way::Search);
        let mut sights = self
            .settle(false, |cycle, all| !has_a_reader || is_settled(cycle, all))
            .await?;
        if is_sure && sights.iter().any(|it| is_due(self, it)) {
            sights = self.settle(true, is_settled).await?;
        }
        let due = Vec::from_iter(sights.iter().filter(|it| is_sure && is_due(self, it)));
        let Some(witness) = sights.iter().find(|it| it.shows()) else {
            // The tools that were only guessed are not asked again.
            (self.caller.record.ledger.witnesses)
                .entry(thing.by.clone())
                .or_default();
            if let Some(sight) = due
                .first()
                .filter(|_| sights.iter().all(|it| it.seen != Seen::Marked))
            {
                let lookup = sights
                    .iter()
                    .find(|it| it.way == Way::Lookup && it.seen == Seen::Absent);
                let Sight { tool, exchange, .. } = lookup.unwrap_or(sight);
                let draft = life_cycle::lost(
                    creator.tool(),
                    Write::Create,
                    tool,
                    lookup.is_some(),
                    exchange,
                );
                self.accuse(creator, draft);
                self.caller
                    .record
                    .ledger
                    .broken
                    .insert(creator.name().to_owned());
            }
            return Ok(false);
        };
        self.ran(creator);
        for sight in &sights {
            // A lookup that misses what a list has may only want another kind of id.
            if due
                .iter()
                .any(|it| it.tool == sight.tool && it.way == Way::List)
            {
                self.find_stale(sight, creator, Write::Create, witness);
            } else if sight.shows() {
                self.ran(self.reader(sight));
            }
        }
        for (field, value) in sent {
            let is_judged = field.is_open_text() && thing.holds(&value.to_string())
                || !field.input.choices().is_empty()
                || value.is_number();
            if !is_judged
                || sights
                    .iter()
                    .any(|it| shows(it, &field.key, &value) == Some(true))
            {
                continue;
            }
            // Other records may have the field that ours lacks.
            let has_it_elsewhere = |it: &&Sight| {
                it.shows()
                    && it.way == Way::List
                    && it.value_of(&field.key).is_none()
                    && under(&it.data, &field.key).is_some_and(Value::is_string)
                    && it.data.get(field.input.name()).is_none()
            };
            let is_blank = |it: &&Sight| {
                let shown = it.value_of(&field.key).unwrap_or_default();
                // A number may be kept in another unit, and a text may be cut short.
                let is_another_form = value.is_number()
                    && shown.as_f64().is_some_and(|it| it != 0.0)
                    && field.default() != Some(&shown)
                    || shown.as_str().is_some_and(|it| {
                        it.contains("ccheck")
                            || it.contains("***")
                            || !it.is_empty() && field.takes_text() && !field.is_free_text()
                    });
                it.way <= Way::Akin && lacks(it, field, &value) && !is_another_form
            };
            let has_a_lookup = sights.iter().any(|it| it.shows() && it.way == Way::Lookup);
            let blank = sights
                .iter()
                .filter(|it| it.way == Way::Lookup || !has_a_lookup)
                .find(is_blank);
            match blank.or(sights
                .iter()
                .find(has_it_elsewhere)
                .filter(|_| field.is_open_text()))
            {
                Some(sight) => self.accuse(
                    creator,
                    life_cycle::ignored(
                        creator.tool(),
                        Write::Create,
                        &field.input.name(),
                        &sight.tool,
                        &sight.exchange,
                    ),
                ),
                None if field.is_open_text() => self.unseen.push(field),
                None => {}
            }
        }
        self.sights = sights;
        self.judge_the_text(creator, &thing.arguments);
        Ok(true)
    }

    /// Tries the richest arguments first.
    async fn make(&mut self, known: &Known) -> Result<Option<Exchange>, Stop> {
        let (creator, guard) = (self.creator, self.caller.guard());
        let made = Fill::RICHEST_FIRST.map(|it| guard.creations(creator, &known.harvest, it));
        let mut tries = Vec::from_iter(made.into_iter().flatten());
        tries.push(known.recipes[creator.name()].arguments.clone());
        let (mut seen, mut broken_by) = (HashSet::new(), Vec::new());
        tries.retain(|it| seen.insert(it.to_string()));
        for arguments in tries {
            let number = self.caller.record.ledger.things.len();
            let is_ours = self.caller.names.are_in(&arguments);
            let call = if is_ours {
                self.call(WHAT, creator, &arguments).await?
            } else {
                None
            };
            let Some(exchange) = call else {
                continue;
            };
            let is_awkward = arguments.to_string().contains(AWKWARD[0]);
            if !exchange.has_worked(creator.tool()) {
                broken_by.extend(
                    (is_awkward && super::text::has_thrown(&exchange)).then_some(arguments),
                );
                continue;
            }
            // Only the awkward words may differ between the call that threw and the one that worked.
            let plain = |it: &Value| {
                it.to_string().replace(
                    Value::from(format!(" {}", AWKWARD.join(" ")))
                        .to_string()
                        .trim_matches('"'),
                    "",
                )
            };
            if let Some(awkward) = broken_by
                .into_iter()
                .find(|it| !is_awkward && plain(it) == plain(&arguments))
            {
                self.confirm_the_throw(creator, &awkward).await?;
            }
            self.number = number;
            return Ok((number < self.caller.record.ledger.things.len()).then_some(exchange));
        }
        Ok(None)
    }
}
