//! Changes one field of the thing at a time, and reads it back.

use serde_json::Value;

use super::{Cycle, lacks, shows, speaks_of, tells_of_a_delay};
use crate::findings::draft::Draft;
use crate::findings::life_cycle::{self, Write};
use crate::model::json::text_of;
use crate::model::words;
use crate::plans::check::caller::Stop;
use crate::plans::check::names::marks;
use crate::plans::check::writes::arguments::{other_value, try_to_put, with_awkward};
use crate::plans::check::writes::fields::{Field, Use};
use crate::plans::check::writes::ids::hedges;
use crate::plans::check::writes::kit::{Shape, Way};
use crate::plans::check::writes::sight::Sight;
use crate::plans::check::writes::verbs::{PUTTING, has_any, is_in};

const MOST_TOOLS: usize = 3;
const MOST_FIELDS: usize = 8;
const OF_REPLACING: &str = "cleared emptied entire entirely full overwrite overwritten replace replaced replacement reset whole";
const OF_KEEPING: &str = "keep kept only partial partially preserved unchanged untouched";
const OF_EMPTYING: &str = "blank clear cleared dropped emptied empty erased lost removed reset";

enum Outcome {
    Took,
    /// With the findings for a tool that takes nothing, and for one that takes the other fields.
    Ignored(Box<[Draft; 2]>),
    Unknown,
}

/// That of the field which the input changes.
fn key<'f>(field: &'f Field) -> &'f str {
    field.key.strip_prefix("new ").unwrap_or(&field.key)
}

impl Cycle<'_, '_, '_> {
    pub(super) async fn update(&mut self) -> Result<(), Stop> {
        for updater in self.kit.updaters(self.creator).into_iter().take(MOST_TOOLS) {
            let is_known = |it: &&Field| {
                self.values.iter().any(|(known, _)| known == key(it))
                    || self
                        .sights
                        .iter()
                        .any(|sight| sight.shows() && sight.value_of(key(it)).is_some())
            };
            let is_content = |it: &&Field| {
                it.used_as == Use::Content
                    || it.used_as == Use::NewName
                        && it.has_any("title")
                        && updater.fields.iter().any(|it| it.used_as == Use::Id)
            };
            let mut fields =
                Vec::from_iter(updater.fields.iter().filter(is_content).filter(is_known));
            // A new status may lock the thing, so texts come first.
            fields.sort_by_key(|it| (!it.is_open_text(), it.has_any("state status")));
            fields.truncate(MOST_FIELDS);
            // One more shows whether a switch survives the change of a text.
            let again = fields
                .first()
                .filter(|it| it.is_open_text() && fields.iter().any(|it| !it.is_open_text()))
                .copied();
            let (mut has_taken, mut ignored) = (false, Vec::new());
            for field in fields.into_iter().chain(again) {
                match self.change(updater, field).await? {
                    Outcome::Took => has_taken = true,
                    Outcome::Ignored(drafts) => ignored.push((field, *drafts)),
                    Outcome::Unknown => {}
                }
            }
            if has_taken {
                self.ran(updater);
                self.caller.record.ledger.confirm(updater.name());
            }
            let is_lost = !has_taken && ignored.iter().any(|it| it.0.is_open_text());
            if let Some((_, [lost, one_field])) = ignored.into_iter().next() {
                self.accuse(updater, if is_lost { lost } else { one_field });
            }
        }
        Ok(())
    }

    fn value(&self, key: &str) -> Option<&Value> {
        self.values.iter().find(|it| it.0 == key).map(|it| &it.1)
    }

    /// The arguments that change this field alone, and its new value.
    fn changing(
        &mut self,
        updater: &Shape,
        field: &Field,
        is_awkward: bool,
    ) -> Option<(Value, Value)> {
        let mut arguments = self.address(updater)?;
        for other in updater
            .fields
            .iter()
            .filter(|it| it.used_as == Use::Content && it.input.is_required)
        {
            if let Some(value) = self.value(key(other)) {
                try_to_put(updater, other, &mut arguments, value.clone());
            }
        }
        let shown = self
            .sights
            .iter()
            .find_map(|it| it.shows().then(|| it.value_of(key(field)))?);
        let value = match field.is_open_text() {
            true if is_awkward => with_awkward(&self.caller.names.fresh()).into(),
            true => self.caller.names.fresh().into(),
            false => other_value(field, shown.as_ref().or(self.value(key(field))))?,
        };
        try_to_put(updater, field, &mut arguments, value.clone()).then_some((arguments, value))
    }

    async fn change(&mut self, updater: &Shape<'_>, field: &Field<'_>) -> Result<Outcome, Stop> {
        let is_plain = field.ends_in("label name tag title") || !field.is_free_text();
        let (mut done, mut broken_by) = (None, None);
        for is_awkward in [true, false]
            .into_iter()
            .skip(usize::from(is_plain || self.has_tried_awkward_text))
        {
            let Some((arguments, value)) = self.changing(updater, field, is_awkward) else {
                continue;
            };
            self.has_tried_awkward_text |= is_awkward;
            match self
                .call("A call that changes one field", updater, &arguments)
                .await?
            {
                Some(exchange) if exchange.has_worked(updater.tool()) => {
                    done = Some((exchange, value));
                    break;
                }
                Some(exchange) if is_awkward && super::text::has_thrown(&exchange) => {
                    broken_by = Some(arguments)
                }
                _ => {}
            }
        }
        let Some((exchange, value)) = done else {
            return Ok(Outcome::Unknown);
        };
        let (key, before) = (key(field), std::mem::take(&mut self.sights));
        let old = self.value(key).cloned();
        let earlier = |it: &Sight| before.iter().find(|earlier| earlier.tool == it.tool);
        let has_it = |it: &Sight| shows(it, key, &value) == Some(true);
        let is_behind = |it: &Sight| {
            let has_the_old = old
                .as_ref()
                .is_some_and(|old| *old != value && shows(it, key, old) == Some(true));
            let is_as_it_was =
                earlier(it).is_some_and(|earlier| earlier.value_of(key) == it.value_of(key));
            !has_it(it)
                && (has_the_old
                    || is_as_it_was
                        && lacks(it, field, &value)
                        && (field.is_free_text() || !field.takes_text()))
        };
        let is_sure = !hedges(&exchange.text) && !tells_of_a_delay(updater);
        let is_settled = |cycle: &Self, all: &[Sight]| {
            !all.iter()
                .any(|it| is_behind(it) && (cycle.must_be_fresh(it) || !all.iter().any(has_it)))
        };
        let sights = self.settle(is_sure, is_settled).await?;
        let witness = sights.iter().find(|it| has_it(it));
        let outcome = match (witness, sights.iter().find(|it| is_behind(it))) {
            (Some(witness), _) => {
                for sight in sights.iter().filter(|it| is_sure && is_behind(it)) {
                    self.find_stale(sight, updater, Write::Update, witness);
                }
                // That it shows now means that it would have shown before.
                let unseen = self
                    .unseen
                    .iter()
                    .position(|it| it.key == key)
                    .map(|at| self.unseen.remove(at));
                if let Some((unseen, earlier)) =
                    unseen.zip(earlier(witness).filter(|it| it.shows()))
                {
                    let draft = life_cycle::ignored(
                        self.creator.tool(),
                        Write::Create,
                        &unseen.input.name(),
                        &earlier.tool,
                        &earlier.exchange,
                    );
                    self.accuse(self.creator, draft);
                }
                if let Some(earlier) = earlier(witness) {
                    self.find_wiped(updater, field, &exchange.arguments, (earlier, witness));
                }
                self.values.retain(|it| it.0 != key);
                self.values.push((key.to_owned(), value));
                Outcome::Took
            }
            (None, Some(sight))
                if is_sure && sight.way != Way::Search && !tells_of_a_delay(self.reader(sight)) =>
            {
                Outcome::Ignored(Box::new([
                    life_cycle::lost(
                        updater.tool(),
                        Write::Update,
                        &sight.tool,
                        sight.way != Way::List,
                        &sight.exchange,
                    ),
                    life_cycle::ignored(
                        updater.tool(),
                        Write::Update,
                        &field.input.name(),
                        &sight.tool,
                        &sight.exchange,
                    ),
                ]))
            }
            _ => Outcome::Unknown,
        };
        self.sights = sights;
        self.judge_the_text(updater, &exchange.arguments);
        if let Some(arguments) = broken_by {
            self.confirm_the_throw(updater, &arguments).await?;
        }
        Ok(outcome)
    }

    fn find_wiped(
        &mut self,
        updater: &Shape,
        changed: &Field,
        arguments: &Value,
        (before, after): (&Sight, &Sight),
    ) {
        let said = words::split(updater.tool().prose());
        let says_so = (has_any(OF_REPLACING, &said)
            || has_any(OF_REPLACING, &updater.tool().name_words()))
            && !has_any(OF_KEEPING, &said)
            || speaks_of(updater, "absent left missing omit omitted")
                && speaks_of(updater, OF_EMPTYING);
        if updater.creates()
            || is_in(PUTTING, &updater.verb) && updater.nouns == self.creator.nouns
            || says_so
        {
            return;
        }
        let was_sent = |own: &str| {
            updater
                .fields
                .iter()
                .any(|it| key(it) == own && !it.input.values_in(arguments).is_empty())
        };
        let is_wiped = |(own, value): &&(String, Value)| {
            let now = after.value_of(own);
            let is_gone = match marks(&value.to_string()).is_empty() {
                // One switch or choice may lawfully move another.
                true => changed.is_open_text() && shows(after, own, value) == Some(false),
                // A text may be made from another, and a list may show only the start of each.
                false => {
                    shows(after, own, value) != Some(true)
                        && now.as_ref().is_none_or(|it| marks(&text_of(it)).is_empty())
                        && (now.is_some() || after.way == Way::Lookup)
                }
            };
            is_gone && !was_sent(own) && shows(before, own, value) == Some(true)
        };
        let name = |own: &String| {
            let mut fields = self.creator.fields.iter().chain(&updater.fields);
            fields
                .find(|it| it.key == *own)
                .map_or_else(|| own.clone(), |it| it.input.name())
        };
        let wiped = Vec::from_iter(self.values.iter().filter(is_wiped).map(|it| name(&it.0)));
        if !wiped.is_empty() {
            self.accuse(
                updater,
                life_cycle::wiped(
                    updater.tool(),
                    &changed.input.name(),
                    &wiped,
                    &after.tool,
                    &after.exchange,
                ),
            );
        }
    }
}
