//! Whether a tool that is marked read-only changes what another tool shows.
//!
//! The tools that are nearest in name are read before and after its calls. Results also change by
//! themselves, so a change counts only if the reading is steady without the call.

use std::collections::{HashMap, HashSet};

use coldconnect_golden::Check;

use super::harvest::{nouns, singular};
use super::snapshot::Snapshot;
use crate::findings::experiments;
use crate::model::error_text;
use crate::plans::check::callable::Callable;
use crate::plans::check::caller::{Caller, Stop};

/// Readings before and after a tool, over all tools. Each tool gets at least one witness.
const READINGS: usize = 150;
const MOST_WITNESSES: usize = 6;
const MOST_TOOLS_OF_A_NOUN: usize = 16;

/// Tools are known by their place among the subjects.
pub struct Watch {
    pub witnesses_each: usize,
    by_noun: HashMap<String, Vec<usize>>,
    /// For tools whose names have nothing in common with any other.
    earliest: Vec<usize>,
    /// They have been found to write, so reading them would change what the others show.
    dismissed: HashSet<usize>,
    /// The parts of each witness's result that change by themselves.
    restless: HashMap<usize, HashSet<u64>>,
    /// What was read after the previous tool, and so before this one.
    fresh: HashMap<usize, Snapshot>,
}

impl Watch {
    pub fn new(tools: usize) -> Self {
        Self {
            witnesses_each: (READINGS / tools.max(1)).clamp(1, MOST_WITNESSES),
            by_noun: HashMap::new(),
            earliest: Vec::new(),
            dismissed: HashSet::new(),
            restless: HashMap::new(),
            fresh: HashMap::new(),
        }
    }

    pub fn has_dismissed(&self, place: usize) -> bool {
        self.dismissed.contains(&place)
    }

    pub fn admit(&mut self, place: usize, callable: &Callable) {
        if callable.writes() || !callable.is_vouched_for || !callable.is_quick() {
            return;
        }
        let lists = nouns(callable.tool).into_iter();
        for noun in lists {
            let tools = self.by_noun.entry(noun).or_default();
            tools.extend((tools.len() < MOST_TOOLS_OF_A_NOUN).then_some(place));
        }
        (self.earliest).extend((self.earliest.len() < MOST_TOOLS_OF_A_NOUN).then_some(place));
    }

    /// Those that the tool's name or description speaks of, and then any others.
    fn witnesses(&self, place: usize, callable: &Callable) -> Vec<(usize, bool)> {
        let described = error_text::words_of(callable.tool.prose())
            .into_iter()
            .map(|it| singular(&it));
        let about = nouns(callable.tool).into_iter().chain(described);
        let related = about.filter_map(|noun| self.by_noun.get(&noun)).flatten();
        let all = related
            .map(|&it| (it, true))
            .chain(self.earliest.iter().map(|&it| (it, false)));
        let mut seen = HashSet::from([place]);
        let usable = all.filter(|(it, _)| !self.dismissed.contains(it) && seen.insert(*it));
        usable.take(self.witnesses_each).collect()
    }

    pub async fn before(
        &mut self,
        caller: &mut Caller<'_, '_>,
        all: &[Callable<'_>],
        place: usize,
    ) -> Result<Vec<Reading>, Stop> {
        let mut fresh = std::mem::take(&mut self.fresh);
        let mut readings = Vec::new();
        let is_judged = self.dismissed.contains(&place);
        if is_judged || all[place].writes() || !all[place].is_vouched_for {
            return Ok(readings);
        }
        let witnesses = self.witnesses(place, &all[place]);
        expect(
            caller,
            all,
            witnesses
                .iter()
                .map(|it| it.0)
                .filter(|it| !fresh.contains_key(it)),
        )
        .await;
        for (witness, is_related) in witnesses {
            let snapshot = match fresh.remove(&witness) {
                Some(snapshot) => Some(snapshot),
                None => look(caller, &all[witness]).await?,
            };
            readings.extend(snapshot.map(|snapshot| Reading {
                witness,
                is_related,
                snapshot,
            }));
        }
        Ok(readings)
    }

    pub async fn after(
        &mut self,
        caller: &mut Caller<'_, '_>,
        all: &[Callable<'_>],
        place: usize,
        before: Vec<Reading>,
    ) -> Result<(), Stop> {
        let others = Vec::from_iter(before.iter().map(|it| it.witness));
        let mut has_looked_closer = false;
        expect(caller, all, others.iter().copied()).await;
        let mut pairs = Vec::new();
        for reading in before {
            let now = look(caller, &all[reading.witness]).await?;
            pairs.extend(now.map(|now| (reading, now)));
        }
        for (reading, now) in pairs {
            if self.differ(reading.witness, &reading.snapshot, &now) {
                has_looked_closer = true;
                self.look_closer(caller, all, place, (&reading, &now), &others)
                    .await?;
            }
            caller
                .record
                .ran(Check::HiddenWrites, Some(all[place].tool));
            self.fresh.insert(reading.witness, now);
        }
        if has_looked_closer {
            self.fresh.clear();
        }
        Ok(())
    }

    fn differ(&self, witness: usize, earlier: &Snapshot, later: &Snapshot) -> bool {
        let restless = self.restless.get(&witness);
        (earlier.changes(later)).any(|part| restless.is_none_or(|it| !it.contains(&part)))
    }

    async fn look_closer(
        &mut self,
        caller: &mut Caller<'_, '_>,
        all: &[Callable<'_>],
        place: usize,
        (reading, changed): (&Reading, &Snapshot),
        others: &[usize],
    ) -> Result<(), Stop> {
        let (witness, shown_by) = (reading.witness, &all[reading.witness]);
        let Some(mut last) = look(caller, shown_by).await? else {
            return Ok(());
        };
        // A witness that uses up its own data changes for a while, and then stops.
        let is_steady = !self.differ(witness, changed, &last);
        self.restless
            .entry(witness)
            .or_default()
            .extend(changed.changes(&last));
        if !self.differ(witness, &reading.snapshot, changed) {
            return Ok(());
        }
        // Each of these is called, and then the witness is read: the tool, the bystanders, the tool.
        let bystanders = Vec::from_iter(others.iter().copied().filter(|&it| it != witness));
        let mut changes = Vec::new();
        for called in [&[place][..], &bystanders, &[place]] {
            for &other in called {
                look(caller, &all[other]).await?;
            }
            let Some(now) = look(caller, shown_by).await? else {
                return Ok(());
            };
            changes.push(self.differ(witness, &last, &now).then_some(now.request));
            last = now;
        }
        let (request, each_time) = match changes[..] {
            [Some(_), None, Some(request)] => (request, true),
            // A slow call that is still on its way may have made the change, and so may a write of
            // our own that is slow to show.
            [None, None, None]
                if reading.is_related
                    && is_steady
                    && !caller.ahead.has_any_parked()
                    && !caller.record.ledger.has_written() =>
            {
                (changed.request, false)
            }
            _ => return Ok(()),
        };
        self.dismissed.insert(place);
        caller.findings().add([experiments::hidden_write(
            all[place].tool,
            shown_by.tool,
            request,
            each_time,
        )]);
        Ok(())
    }
}

pub struct Reading {
    witness: usize,
    is_related: bool,
    snapshot: Snapshot,
}

async fn expect(
    caller: &mut Caller<'_, '_>,
    all: &[Callable<'_>],
    places: impl Iterator<Item = usize>,
) {
    let calls = places.filter_map(|it| Some((&all[it], all[it].working_arguments()?)));
    caller.expect_calls(calls, false).await;
}

/// Repeats a tool's working call.
pub async fn look(
    caller: &mut Caller<'_, '_>,
    callable: &Callable<'_>,
) -> Result<Option<Snapshot>, Stop> {
    let Some(arguments) = callable.working_arguments() else {
        return Ok(None);
    };
    let exchange = caller.call(callable, arguments).await?;
    Ok(exchange.result().is_some().then(|| Snapshot::of(&exchange)))
}
