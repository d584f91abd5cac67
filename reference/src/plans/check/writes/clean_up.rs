//! Removes what a check has created, in reverse, and confirms that by reading.

use std::time::Duration;

use coldconnect_golden::{Area, Check};

use super::kit::{Kit, Way};
use super::ledger::{State, Thing};
use super::ledger_file::{LedgerFile, inherit, left_ledgers};
use super::look::{PATIENCE, Pauses};
use super::sight::{Seen, Sight};
use crate::findings::list::Findings;
use crate::model::secrets::Redactor;
use crate::model::text::tool_name;
use crate::model::tools::tool::Tool;
use crate::plans::check::caller::{Caller, Stop};
use crate::plans::check::options::{Event, Options};
use crate::plans::check::privacy::learn_arguments;
use crate::plans::check::record::Record;
use crate::plans::check::steps::Step;
use crate::session::Session;

/// For each thing, beyond the budget of the check.
const REQUESTS_EACH: usize = 60;
const MOST_TIME: Duration = Duration::from_secs(300);
/// The user is waiting, and the ledger has what is left.
const AFTER_AN_INTERRUPTION: Duration = Duration::from_secs(20);
/// For a call that was on its way when the check was stopped.
const FOR_A_LATE_CALL: Duration = Duration::from_secs(3);

/// A moment to clean up back to.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl Caller<'_, '_> {
    pub fn mark(&self) -> Mark {
        Mark(self.record.ledger.things.len())
    }

    pub fn made_since(&self, mark: Mark) -> Vec<Thing> {
        let there = self.record.ledger.there();
        there.filter(|it| it.number >= mark.0).cloned().collect()
    }

    /// Says whether all is gone.
    pub async fn clean_up_to(&mut self, mark: Mark) -> Result<bool, Stop> {
        self.clean_up(|it| it.number >= mark.0).await
    }

    /// Says whether all that was chosen is gone.
    pub async fn clean_up(&mut self, is_chosen: impl Fn(&Thing) -> bool) -> Result<bool, Stop> {
        let things = self.record.ledger.things.iter().rev();
        let mut left = Vec::from_iter(
            things
                .filter(|it| it.state != State::Gone && is_chosen(it))
                .map(|it| it.number),
        );
        for &number in &left {
            self.remove(number).await?;
        }
        let mut pauses = Pauses::up_to(PATIENCE);
        loop {
            // A parent comes first, as what was added to it goes with it.
            for &number in left.iter().rev() {
                if self.record.ledger.things[number].state != State::Gone {
                    let sights = self.look(number).await?;
                    self.conclude(number, &sights);
                }
            }
            let ledger = &self.record.ledger;
            left.retain(|&it| ledger.things[it].state != State::Gone);
            let is_due = |&it: &usize| {
                let thing = &ledger.things[it];
                thing.state == State::Removed
                    && !thing
                        .removed_by
                        .as_ref()
                        .is_some_and(|it| ledger.broken.contains(it))
            };
            if !left.iter().any(is_due) || !pauses.next().await {
                return Ok(left.is_empty());
            }
        }
    }

    async fn remove(&mut self, number: usize) -> Result<(), Stop> {
        let (kit, thing) = (self.kit.clone(), &self.record.ledger.things[number]);
        let removers = kit
            .shape(&thing.by)
            .map_or_else(Vec::new, |it| kit.removers(it));
        if removers.is_empty() || !thing.is_there() && !thing.is_inherited {
            return Ok(());
        }
        let has_no_handle = removers
            .iter()
            .all(|it| self.guard().address(it, thing, None).is_none());
        let mut pauses = Pauses::up_to(match thing.state {
            _ if thing.is_inherited || self.record.ledger.broken.contains(&thing.by) => {
                Duration::ZERO
            }
            State::Sent => FOR_A_LATE_CALL,
            State::Made if has_no_handle && !thing.marks.is_empty() => FOR_A_LATE_CALL,
            _ => Duration::ZERO,
        });
        // The reading comes first, as it shows whether the id is still the thing's own.
        let mut sights = self.look(number).await?;
        while !sights.is_empty() && !sights.iter().any(Sight::shows) && pauses.next().await {
            sights = self.look(number).await?;
        }
        let thing = &mut self.record.ledger.things[number];
        if sights.iter().any(Sight::shows) {
            thing.state = State::Made;
        }
        for remover in removers {
            let thing = &self.record.ledger.things[number];
            if let Some(arguments) = self
                .guard()
                .address(remover, thing, None)
                .filter(|_| thing.is_there())
            {
                _ = self
                    .pass_the_guard("A call that cleans up", remover, &arguments, None)
                    .await?;
            }
        }
        Ok(())
    }

    /// Strikes the thing off if these readings show that it is gone.
    pub(super) fn conclude(&mut self, number: usize, sights: &[Sight]) {
        let ledger = &self.record.ledger;
        let thing = &ledger.things[number];
        let is_a_witness = |it: &&Sight| thing.shown_by.contains(&it.tool);
        let has_vanished = sights.iter().filter(is_a_witness).any(Sight::denies);
        let is_shown = sights.iter().any(Sight::shows);
        let would_show_it = |it: &Sight| match it.way {
            Way::Lookup => {
                thing.id().is_some()
                    || thing.holds(&it.arguments.to_string())
                    || thing.is_inherited
                    || ledger.broken.contains(&thing.by)
            }
            Way::List => {
                !thing.marks.is_empty()
                    && self
                        .kit
                        .shape(&it.tool)
                        .is_some_and(|reader| it.is_a_whole_list(reader))
                    && (thing.state != State::Made
                        || thing.is_inherited
                        || ledger.broken.contains(&thing.by))
            }
            _ => false,
        };
        let is_absent =
            !is_shown && (has_vanished || sights.iter().any(|it| it.denies() && would_show_it(it)));
        let has_gone_with_its_parent = !is_shown
            && thing
                .parent
                .is_some_and(|it| ledger.things[it].state == State::Gone);
        let is_gone = match thing.state {
            State::Removed => {
                let is_unclear = sights
                    .iter()
                    .filter(is_a_witness)
                    .any(|it| it.seen == Seen::Unclear && it.exchange.result().is_none());
                has_vanished
                    || sights.iter().any(|it| it.seen == Seen::Marked)
                    || !is_shown && !is_unclear
            }
            // The server may still be at work on it.
            State::Sent if !thing.is_inherited => false,
            // What is archived or cancelled is still there.
            _ if sights.iter().any(|it| it.seen == Seen::Marked) && !thing.is_inherited => false,
            _ => is_absent || has_gone_with_its_parent,
        };
        if is_gone {
            let remover = thing
                .removed_by
                .clone()
                .filter(|_| sights.iter().any(Sight::denies));
            remover.iter().for_each(|it| self.record.ledger.confirm(it));
            self.record.ledger.things[number].state = State::Gone;
            self.save(number).ok();
        }
    }

    /// Also where the budget is spent.
    pub async fn clean_up_all(&mut self) -> Result<(), Stop> {
        let count = (self.record.ledger.things.iter())
            .filter(|it| it.state != State::Gone)
            .count();
        if count > 0 && !self.options.is_throwaway() && !self.record.is_cleaned_up {
            self.session
                .transport
                .make_room(REQUESTS_EACH * count, MOST_TIME);
            self.clean_up(|_| true).await?;
        }
        self.record.is_cleaned_up = true;
        Ok(())
    }

    /// Cleans up after earlier checks of this server.
    pub async fn clean_up_after_others(&mut self) -> Result<(), Stop> {
        for path in left_ledgers(self.options) {
            match inherit(&path) {
                Ok(ledger) => (self.record.ledger, self.record.is_cleaned_up) = (ledger, false),
                Err(reason) => {
                    self.record
                        .skip(Area::Connect, Step::CleanUp.name(), None, &reason);
                    continue;
                }
            }
            self.clean_up_all().await?;
            let left = self.record.ledger.close();
            self.record.left_on_server.extend(left);
        }
        Ok(())
    }
}

/// Its file is made with the first write.
pub fn open_the_ledger(caller: &mut Caller, tools: &[Tool]) {
    let mut secrets = Redactor::default();
    learn_arguments(&mut secrets, caller.options, tools);
    caller.record.ledger.file = LedgerFile::new(caller.options, caller.names.run(), secrets);
}

/// For a check that has not come to its own clean-up. What is seen here gives no finding.
pub async fn after_a_stop(
    session: &mut Session<'_>,
    record: &mut Record,
    options: &Options,
    tools: &[Tool],
    was_interrupted: bool,
) {
    if record.ledger.things.is_empty()
        || record.is_cleaned_up
        || options.is_throwaway()
        || options.only_cleans_up
    {
        return;
    }
    record.findings.catch_up(&mut session.transport.log);
    // They are put back by `close`, as this too may be interrupted.
    let findings = std::mem::replace(&mut record.findings, Findings::of_a_tester());
    record.shelved.get_or_insert(findings);
    let kit = Kit::new(tools, session.is_stateless(), options);
    let mut caller = Caller::new(session, record, options);
    caller.kit = kit.into();
    (options.on_event)(Event::Progress {
        step: Step::CleanUp.name(),
        done: 0,
        total: 1,
    });
    let time = if was_interrupted {
        AFTER_AN_INTERRUPTION
    } else {
        MOST_TIME
    };
    _ = tokio::time::timeout(time, caller.clean_up_all()).await;
    caller.findings();
}

/// Tells of each write that was not read back, and of what may still be there.
pub fn close(record: &mut Record, options: &Options) {
    if let Some(findings) = record.shelved.take() {
        record.findings = findings;
    }
    let reason = "Its write is unconfirmed: it reported success, and no reading showed the result.";
    for (tool, is_confirmed) in std::mem::take(&mut record.ledger.confirmed) {
        if !is_confirmed
            && !record.ledger.broken.contains(&tool)
            && !record.has_run_on(Check::LifeCycle, &tool_name(&tool))
        {
            record
                .skip(
                    Area::Contract,
                    "whether its write took effect",
                    Some(&tool),
                    reason,
                )
                .part_of = Some(Check::LifeCycle);
        }
    }
    let left = record.ledger.close();
    record
        .left_on_server
        .extend(left.into_iter().filter(|_| !options.is_throwaway()));
}
