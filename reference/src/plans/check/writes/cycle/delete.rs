//! Deletes the thing, and reads it back.

use super::{Cycle, speaks_of, tells_of_a_delay};
use crate::findings::life_cycle::{self, Write};
use crate::model::error_text::words_of;
use crate::plans::check::caller::Stop;
use crate::plans::check::writes::ids::hedges;
use crate::plans::check::writes::kit::Way;
use crate::plans::check::writes::sight::{Seen, Sight};
use crate::plans::check::writes::verbs::{has_any, is_in};

const OF_A_SOFT_DELETE: &str = "archive archived bin grace mark marked recoverable restore restored retention schedule scheduled soft trash";

/// Unlike "cannot be restored".
fn affirms(text: &str, list: &str) -> bool {
    let said = words_of(text);
    (0..said.len()).any(|at| {
        is_in(list, &said[at])
            && !has_any(
                "cannot never no not t without",
                &said[at.saturating_sub(3)..at],
            )
    })
}

impl Cycle<'_, '_, '_> {
    pub(super) async fn delete(&mut self) -> Result<(), Stop> {
        let removers = self.kit.removers(self.creator).into_iter();
        let Some((remover, arguments)) = { removers }.find_map(|it| Some((it, self.address(it)?)))
        else {
            return Ok(());
        };
        let before = self.caller.look(self.number).await?;
        let call = self
            .call(
                "A call that deletes what the check created",
                remover,
                &arguments,
            )
            .await?;
        let Some(exchange) = call.filter(|it| it.has_worked(remover.tool())) else {
            return Ok(());
        };
        let earlier = |it: &Sight| {
            before
                .iter()
                .find(|earlier| earlier.tool == it.tool && earlier.shows())
        };
        // Whatever has changed in the record may be the mark of a soft delete.
        let is_unchanged = |it: &Sight| {
            it.shows() && earlier(it).is_some_and(|earlier| earlier.record == it.record)
        };
        let has_lost_it = |it: &&Sight| earlier(it).is_some() && it.denies();
        let is_soft = affirms(remover.tool().prose(), OF_A_SOFT_DELETE)
            || affirms(&exchange.text, OF_A_SOFT_DELETE)
            || (remover.fields.iter()).any(|it| it.has_any("hard permanent permanently soft"));
        let is_sure = !hedges(&exchange.text) && !tells_of_a_delay(remover) && !is_soft;
        // After a soft delete a lookup may still find what no list has.
        let is_for_good = speaks_of(
            remover,
            "forever good irreversible irreversibly permanent permanently",
        );
        let is_behind = |cycle: &Self, it: &Sight| {
            is_unchanged(it) && cycle.must_be_fresh(it) && (it.way == Way::List || is_for_good)
        };
        let is_settled = |cycle: &Self, all: &[Sight]| match all.iter().any(|it| has_lost_it(&it)) {
            true => !all.iter().any(|it| is_behind(cycle, it)),
            false => !all.iter().any(is_unchanged),
        };
        let sights = self.settle(is_sure, is_settled).await?;
        let mut witnesses = sights.iter().filter(|it| earlier(it).is_some());
        if let Some(witness) = sights.iter().find(has_lost_it) {
            self.ran(remover);
            for sight in sights
                .iter()
                .filter(|_| is_sure && witness.seen != Seen::Marked)
            {
                if is_behind(self, sight) {
                    self.find_stale(sight, remover, Write::Delete, witness);
                }
            }
        } else if let Some(first) = witnesses
            .clone()
            .find(|it| it.way != Way::Search && !tells_of_a_delay(self.reader(it)))
            && is_sure
            && witnesses.all(is_unchanged)
        {
            let is_certain = first.way != Way::List;
            self.accuse(
                remover,
                life_cycle::not_deleted(remover.tool(), &first.tool, is_certain, &first.exchange),
            );
            self.caller
                .record
                .ledger
                .broken
                .insert(remover.name().to_owned());
        }
        self.caller.conclude(self.number, &sights);
        Ok(())
    }
}
