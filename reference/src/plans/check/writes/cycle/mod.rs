//! The life cycle of one thing: create, read, update, read, delete and read.
//!
//! A tool is accused only of what a reading shows. Where a lawful server could look the same, the
//! write stays unconfirmed.

mod create;
mod delete;
mod text;
mod update;

use std::time::Duration;

use coldconnect_golden::{Area, Check};
use serde_json::Value;

use super::fields::Field;
use super::kit::{Kit, Shape, Way};
use super::look::{PATIENCE, Pauses};
use super::sight::Sight;
use super::verbs::has_any;
use crate::findings::draft::Draft;
use crate::findings::life_cycle;
use crate::model::exchange::Exchange;
use crate::model::json::text_of;
use crate::model::words;
use crate::plans::check::caller::{Caller, Stop};
use crate::plans::check::calls::candidates::Known;
use crate::plans::check::calls::outcome::review_result;
use crate::plans::check::names::marks;

/// Where no finding can come of the wait, or a longer one has been in vain.
const SHORT_WAIT: Duration = Duration::from_millis(1_500);
const OF_A_DELAY: &str = "async asynchronous asynchronously background cache cached delay delayed \
    eventual eventually indexed indexing lag moment nightly periodically queue queued refreshed shortly snapshot";

struct Cycle<'c, 'a, 'g> {
    caller: &'c mut Caller<'a, 'g>,
    kit: &'c Kit<'a>,
    creator: &'c Shape<'a>,
    /// The thing's place in the ledger.
    number: usize,
    /// What the thing should hold, by the key of each input.
    values: Vec<(String, Value)>,
    /// The latest readings.
    sights: Vec<Sight>,
    /// The inputs of the creation that no reading has shown.
    unseen: Vec<&'c Field<'a>>,
    has_tried_awkward_text: bool,
    longest_lag: Duration,
    has_waited_in_vain: bool,
    drafts: Vec<Draft>,
}

pub async fn test(caller: &mut Caller<'_, '_>, creator: &str, known: &Known) -> Result<(), Stop> {
    let kit = caller.kit.clone();
    let Some(creator) = kit
        .shape(creator)
        .filter(|_| known.recipes.contains_key(creator))
    else {
        return Ok(());
    };
    let (mark, start) = (caller.mark(), caller.session.greeted_at);
    let mut cycle = Cycle {
        caller,
        kit: &kit,
        creator,
        number: 0,
        values: Vec::new(),
        sights: Vec::new(),
        unseen: Vec::new(),
        has_tried_awkward_text: false,
        longest_lag: Duration::ZERO,
        has_waited_in_vain: false,
        drafts: Vec::new(),
    };
    if cycle.create(known).await? {
        cycle.search().await?;
        cycle.update().await?;
        cycle.delete().await?;
    }
    for field in &cycle.unseen {
        let what = format!("whether it stores {}", field.input.name());
        let reason = "That is unconfirmed, as no tool shows this field.";
        (cycle.caller.record).skip_part(
            Check::LifeCycle,
            Area::Contract,
            &what,
            creator.tool(),
            reason,
        );
    }
    // A server may keep its data for one session, or in the memory of one process.
    let drafts = cycle.drafts;
    if caller.session.greeted_at == start {
        caller.findings().add(drafts);
    }
    caller.clean_up_to(mark).await.map(drop)
}

/// Whether the reading shows the value. None if it does not show that field at all.
fn shows(sight: &Sight, key: &str, value: &Value) -> Option<bool> {
    let shown = sight.shows().then(|| sight.value_of(key))?;
    let own = marks(&value.to_string());
    if !own.is_empty() {
        return own
            .is_subset(&sight.marks)
            .then_some(true)
            .or(shown.map(|_| false));
    }
    let shown = shown?;
    let is_a_word = |it: &Value| {
        it.as_str().is_some_and(|it| {
            it.chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        })
    };
    match (&shown, value) {
        _ if text_of(&shown).eq_ignore_ascii_case(&text_of(value)) => Some(true),
        (Value::Number(shown), Value::Number(value)) => Some(shown.as_f64() == value.as_f64()),
        (Value::Null, _) | (Value::Bool(_), Value::Bool(_)) => Some(false),
        (Value::String(_), Value::String(_)) if is_a_word(&shown) => Some(false),
        _ => None,
    }
}

/// Whether it shows that the field has been left as it was, and not as another form of the value.
fn lacks(sight: &Sight, field: &Field, value: &Value) -> bool {
    let (shown, choices) = (
        sight.value_of(&field.key).unwrap_or_default(),
        field.input.choices(),
    );
    let is_a_choice = choices
        .iter()
        .any(|it| text_of(it).eq_ignore_ascii_case(&text_of(&shown)));
    shows(sight, &field.key, value) == Some(false)
        && (choices.is_empty() || is_a_choice || shown.is_null() || shown == "")
}

fn speaks_of(shape: &Shape, list: &str) -> bool {
    let inputs = shape.fields.iter().map(|it| it.input.description());
    let mut texts = [shape.name(), shape.tool().prose()]
        .into_iter()
        .chain(inputs);
    texts.any(|it| has_any(list, &words::split(it)))
}

fn tells_of_a_delay(shape: &Shape) -> bool {
    let said = words::split(shape.tool().prose());
    has_any(OF_A_DELAY, &said)
        || [
            "may take",
            "can take",
            "not immediately",
            "few second",
            "few minute",
        ]
        .iter()
        .any(|it| words::has_phrase(&said, it))
}

impl<'c, 'a> Cycle<'c, 'a, '_> {
    /// None if the guard forbids it.
    async fn call(
        &mut self,
        what: &str,
        shape: &Shape<'_>,
        arguments: &Value,
    ) -> Result<Option<Exchange>, Stop> {
        let mut arguments = arguments.clone();
        self.caller.names.renew(&mut arguments);
        let exchange = self
            .caller
            .pass_the_guard(what, shape, &arguments, None)
            .await?
            .ok();
        if let Some(exchange) = exchange.as_ref().filter(|it| it.has_worked(shape.tool())) {
            review_result(self.caller, &shape.callable, exchange);
        }
        Ok(exchange)
    }

    fn address(&self, shape: &Shape) -> Option<Value> {
        let thing = &self.caller.record.ledger.things[self.number];
        self.caller.guard().address(shape, thing, None)
    }

    fn reader(&self, sight: &Sight) -> &'c Shape<'a> {
        self.kit.shape(&sight.tool).unwrap_or(self.creator)
    }

    /// Reads the thing until the readings are as they should be, or the time is up.
    async fn settle(
        &mut self,
        may_accuse: bool,
        is_settled: impl Fn(&Self, &[Sight]) -> bool,
    ) -> Result<Vec<Sight>, Stop> {
        let mut pauses = Pauses::up_to(match may_accuse && !self.has_waited_in_vain {
            true => PATIENCE,
            false => SHORT_WAIT.max(2 * self.longest_lag).min(PATIENCE),
        });
        loop {
            let sights = self.caller.look(self.number).await?;
            if sights.is_empty() || is_settled(self, &sights) {
                self.longest_lag = self.longest_lag.max(pauses.waited);
                return Ok(sights);
            } else if !pauses.next().await {
                self.has_waited_in_vain |= may_accuse;
                return Ok(sights);
            }
        }
    }

    fn ran(&mut self, shape: &Shape) {
        self.caller.record.ran(Check::LifeCycle, Some(shape.tool()));
    }

    fn accuse(&mut self, shape: &Shape, draft: Draft) {
        self.ran(shape);
        self.drafts.push(draft);
    }

    /// An index may be as slow as it likes, and so may a tool that says so.
    fn must_be_fresh(&self, sight: &Sight) -> bool {
        sight.way <= Way::List && !tells_of_a_delay(self.reader(sight))
    }

    /// `witness` shows the write that `sight` does not.
    fn find_stale(
        &mut self,
        sight: &Sight,
        writer: &Shape,
        write: life_cycle::Write,
        witness: &Sight,
    ) {
        if self.must_be_fresh(sight) && !tells_of_a_delay(writer) {
            let reader = self.reader(sight);
            let draft = life_cycle::stale(
                reader.tool(),
                writer.tool(),
                write,
                &witness.tool,
                &sight.exchange,
            );
            self.accuse(reader, draft);
            self.caller.record.ledger.broken.insert(sight.tool.clone());
        }
    }
}
