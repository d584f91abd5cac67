//! Whether a tool that is marked read-only changes what another tool shows.
//!
//! The tools that are nearest in name are read before and after its calls. Results also change by
//! themselves, so a change counts only if the reading is steady without the call.

use std::collections::{HashMap, HashSet};

use coldconnect_golden::{Check, Code, Severity};

use super::harvest::{nouns, singular};
use super::sight::Sight;
use crate::check::caller::{Caller, Stop};
use crate::check::plan::Subject;
use crate::check::text::failure;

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
    fresh: HashMap<usize, Sight>,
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

    pub fn admit(&mut self, place: usize, subject: &Subject) {
        if subject.writes() || !subject.is_quick() {
            return;
        }
        let lists = nouns(subject.tool).into_iter();
        for noun in lists {
            let tools = self.by_noun.entry(noun).or_default();
            tools.extend((tools.len() < MOST_TOOLS_OF_A_NOUN).then_some(place));
        }
        (self.earliest).extend((self.earliest.len() < MOST_TOOLS_OF_A_NOUN).then_some(place));
    }

    /// Those that the tool's name or description speaks of, and then any others.
    fn witnesses(&self, place: usize, subject: &Subject) -> Vec<(usize, bool)> {
        let described = failure::words_of(subject.tool.prose())
            .into_iter()
            .map(|it| singular(&it));
        let about = nouns(subject.tool).into_iter().chain(described);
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
        all: &[Subject<'_>],
        place: usize,
    ) -> Result<Vec<Reading>, Stop> {
        let mut fresh = std::mem::take(&mut self.fresh);
        let mut readings = Vec::new();
        let is_judged = self.dismissed.contains(&place);
        if is_judged || all[place].writes() {
            return Ok(readings);
        }
        for (witness, is_related) in self.witnesses(place, &all[place]) {
            let sight = match fresh.remove(&witness) {
                Some(sight) => Some(sight),
                None => look(caller, &all[witness]).await?,
            };
            readings.extend(sight.map(|sight| Reading {
                witness,
                is_related,
                sight,
            }));
        }
        Ok(readings)
    }

    pub async fn after(
        &mut self,
        caller: &mut Caller<'_, '_>,
        all: &[Subject<'_>],
        place: usize,
        before: Vec<Reading>,
    ) -> Result<(), Stop> {
        let others = Vec::from_iter(before.iter().map(|it| it.witness));
        let mut has_looked_closer = false;
        for reading in before {
            let Some(now) = look(caller, &all[reading.witness]).await? else {
                continue;
            };
            if self.differ(reading.witness, &reading.sight, &now) {
                has_looked_closer = true;
                self.look_closer(caller, all, place, (&reading, &now), &others)
                    .await?;
            }
            caller.notes.ran(Check::HiddenWrites, Some(all[place].tool));
            self.fresh.insert(reading.witness, now);
        }
        if has_looked_closer {
            self.fresh.clear();
        }
        Ok(())
    }

    fn differ(&self, witness: usize, earlier: &Sight, later: &Sight) -> bool {
        let restless = self.restless.get(&witness);
        (earlier.changes(later)).any(|part| restless.is_none_or(|it| !it.contains(&part)))
    }

    async fn look_closer(
        &mut self,
        caller: &mut Caller<'_, '_>,
        all: &[Subject<'_>],
        place: usize,
        (reading, changed): (&Reading, &Sight),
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
        if !self.differ(witness, &reading.sight, changed) {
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
        let (severity, request, how_sure) = match changes[..] {
            [Some(_), None, Some(request)] => (
                Severity::High,
                request,
                "It did so three times out of three, and nothing changed without it.",
            ),
            [None, None, None] if reading.is_related && is_steady => (
                Severity::Medium,
                changed.request,
                "Later calls changed nothing more, as when something is marked as read. Another user of the server could also be the cause.",
            ),
            _ => return Ok(()),
        };
        self.dismissed.insert(place);
        let note = format!(
            "{} read-only, yet a call to it changed the result of {}. {how_sure}",
            if all[place].tool.is_marked_read_only() {
                "It is marked"
            } else {
                "It was assumed to be"
            },
            shown_by.tool.name
        );
        let tool = all[place].tool;
        (caller.journal().find_in_tool(
            Code::ReadOnlyWrites,
            &tool.name,
            note,
            &[tool.description()],
        ))
        .at(request)
        .severity(severity);
        Ok(())
    }
}

pub struct Reading {
    witness: usize,
    is_related: bool,
    sight: Sight,
}

/// Repeats a tool's working call.
pub async fn look(
    caller: &mut Caller<'_, '_>,
    subject: &Subject<'_>,
) -> Result<Option<Sight>, Stop> {
    let Some(arguments) = subject.working_arguments() else {
        return Ok(None);
    };
    let exchange = caller.call(subject, arguments).await?;
    Ok(exchange.result().is_some().then(|| Sight::of(&exchange)))
}
