//! Reads a thing back with each tool that may show it, and learns its id on the way.

use std::time::Duration;

use super::fields::Use;
use super::ids::{Id, MOST_IDS, claims};
use super::kit::{Shape, Way};
use super::ledger::{State, Thing};
use super::sight::{Seen, Sight};
use crate::model::json::text_of;
use crate::plans::check::caller::{Caller, Stop};

/// How long a write may take to show.
pub const PATIENCE: Duration = Duration::from_secs(12);
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

/// The pauses between the readings of something that may be slow to show.
pub struct Pauses {
    pub waited: Duration,
    most: Duration,
}

impl Pauses {
    pub fn up_to(most: Duration) -> Self {
        Self {
            waited: Duration::ZERO,
            most,
        }
    }

    /// False once the time is up.
    pub async fn next(&mut self) -> bool {
        let pause = (self.waited.clamp(FIRST_PAUSE, LONGEST_PAUSE))
            .min(self.most.saturating_sub(self.waited));
        tokio::time::sleep(pause).await;
        self.waited += pause;
        !pause.is_zero()
    }
}

impl Caller<'_, '_> {
    pub async fn read_back(&mut self, thing: &Thing) -> Result<Vec<Sight>, Stop> {
        self.look(thing.number).await
    }

    pub(super) async fn look(&mut self, number: usize) -> Result<Vec<Sight>, Stop> {
        let kit = self.kit.clone();
        let Some(creator) = kit.shape(&self.record.ledger.things[number].by) else {
            return Ok(Vec::new());
        };
        let ledger = &self.record.ledger;
        let (mut readers, witnesses) = (kit.readers(creator), ledger.witnesses.get(creator.name()));
        readers.retain(|(way, it)| {
            !ledger.broken.contains(it.name())
                && (*way <= Way::Search || witnesses.is_none_or(|known| known.contains(it.name())))
        });
        let known = ledger.things[number].ids.clone();
        let mut sights = Vec::new();
        for &reader in &readers {
            sights.extend(self.look_with(reader, creator, number).await?);
        }
        // A list may have given the id that a lookup needs.
        if self.record.ledger.things[number].ids != known {
            for &reader in readers.iter().filter(|it| it.0 == Way::Lookup) {
                if !sights
                    .iter()
                    .any(|it| it.tool == reader.1.name() && it.shows())
                {
                    sights.retain(|it| it.tool != reader.1.name());
                    sights.extend(self.look_with(reader, creator, number).await?);
                }
            }
            self.save(number).ok();
        }
        sights.sort_by_key(|it| it.way);
        Ok(sights)
    }

    /// `before` are the readings from before a call to `tool`, which has changed the thing.
    pub async fn confirm_a_change(
        &mut self,
        tool: &str,
        thing: &Thing,
        before: &[Sight],
    ) -> Result<(), Stop> {
        if self.record.ledger.confirmed.get(tool) != Some(&false)
            || !self.record.ledger.things[thing.number].is_there()
        {
            return Ok(());
        }
        let has_changed = |now: &Sight| {
            let differs = |it: &Sight| {
                it.record != now.record || it.arguments != now.arguments && now.shows()
            };
            now.seen != Seen::Unclear
                && before
                    .iter()
                    .any(|it| it.tool == now.tool && it.shows() && differs(it))
        };
        if self.read_back(thing).await?.iter().any(has_changed) {
            self.record.ledger.confirm(tool);
        }
        Ok(())
    }

    async fn look_with(
        &mut self,
        reader: (Way, &Shape<'_>),
        creator: &Shape<'_>,
        number: usize,
    ) -> Result<Option<Sight>, Stop> {
        let (way, shape) = reader;
        let thing = self.record.ledger.things[number].clone();
        let field = shape
            .fields
            .iter()
            .find(|it| it.used_as == Use::Id && self.kit.points_at(shape, it, creator));
        let field = field.filter(|it| {
            matches!(way, Way::Lookup | Way::Akin) && self.kit.handles(shape, it, &thing).is_empty()
        });
        let tries = match field {
            Some(_) => Vec::from_iter(thing.ids.iter().map(Some)),
            None => vec![None],
        };
        let mut first = None;
        for claim in tries {
            let Some(arguments) = self.guard().address(shape, &thing, claim) else {
                continue;
            };
            let call =
                self.pass_the_guard("A call that reads a write back", shape, &arguments, None);
            let Ok(exchange) = Box::pin(call).await? else {
                continue;
            };
            let sight = Sight::new(reader, arguments, exchange, &thing, creator);
            let has_its_name =
                matches!(sight.seen, Seen::Shown | Seen::Marked) && !sight.marks.is_empty();
            let proven = claim
                .zip(field)
                .filter(|_| has_its_name && way == Way::Lookup);
            let proven = proven.map(|(id, field)| Id {
                key: field.last_word().trim_end_matches('s').into(),
                is_proven: true,
                is_labelled: true,
                ..id.clone()
            });
            self.learn_from(&sight, proven, creator, number);
            if has_its_name {
                return Ok(Some(sight));
            }
            first.get_or_insert(sight);
        }
        Ok(first)
    }

    fn learn_from(&mut self, sight: &Sight, proven: Option<Id>, creator: &Shape, number: usize) {
        let has_a_lookup = self
            .kit
            .readers(creator)
            .iter()
            .any(|it| it.0 == Way::Lookup);
        let ledger = &mut self.record.ledger;
        let thing = &mut ledger.things[number];
        let is_without_it = sight.seen == Seen::Unclear
            && sight.exchange.result().is_some()
            && sight.marks.is_empty()
            && sight.data.is_string()
            && thing.is_named()
            && !thing.was_changed
            && !thing.shown_by.contains(&sight.tool);
        if (sight.seen == Seen::Another || is_without_it) && sight.way == Way::Lookup {
            thing.ids.iter_mut().for_each(|it| it.is_proven = false);
        }
        if !sight.shows() || sight.marks.is_empty() {
            return;
        }
        // The record of a parent has the parent's id.
        let is_its_own = sight.way <= Way::Search || thing.parent.is_none();
        let found = claims(&sight.data, &thing.marks, &creator.nouns, false)
            .into_iter()
            .filter(|_| is_its_own);
        let is_a_parents =
            |id: &Id| (thing.scope.values()).any(|it| text_of(it) == text_of(&id.value));
        let found = found.filter(|it| !is_a_parents(it)).map(|it| {
            let is_the_same = |known: &Id| text_of(&known.value) == text_of(&it.value);
            let agrees = sight.way == Way::List
                && !has_a_lookup
                && text_of(&sight.record).contains(&text_of(&it.value))
                && thing
                    .ids
                    .iter()
                    .any(|known| known.is_labelled && is_the_same(known));
            let is_sure = it.is_proven && (sight.way <= Way::Search || !sight.data.is_string());
            Id {
                is_proven: is_sure || agrees,
                is_labelled: it.is_labelled || agrees,
                ..it
            }
        });
        for id in Vec::from_iter(proven.into_iter().chain(found)) {
            let is_the_same = |it: &&mut Id| {
                text_of(&it.value) == text_of(&id.value) && (it.key == id.key || !it.is_proven)
            };
            let (has_room, is_settled) = (thing.ids.len() < 2 * MOST_IDS, thing.id().is_some());
            match thing.ids.iter_mut().find(is_the_same) {
                Some(known) if id.is_proven => *known = id,
                None if has_room && (id.is_proven || !is_settled) => thing.ids.push(id),
                _ => {}
            }
        }
        if matches!(thing.state, State::Sent | State::Doubtful) {
            thing.state = State::Made;
        }
        thing.shown_by.insert(sight.tool.clone());
        (ledger.witnesses.entry(thing.by.clone()).or_default()).insert(sight.tool.clone());
        ledger.confirm(creator.name());
    }
}
