//! Calls the tools: first as their schemas allow, and later as they forbid.

mod allowed;
mod candidates;
mod first;
mod forbidden;
mod harvest;
mod inputs;
mod outcome;
mod sight;
mod watch;

use coldconnect_golden::Area;

pub use self::candidates::{Known, NO_ARGUMENTS, candidates, fits, given};
pub use self::harvest::{nouns, singular};
pub use self::inputs::{Input, inputs};
use self::watch::Watch;
use super::caller::{Caller, Stop};
use super::plan::Subject;

/// What the calls to one tool teach those to the next.
pub struct Rounds<'a> {
    watch: Watch,
    known: Known<'a>,
    hangs: forbidden::Hangs,
}

impl<'a> Rounds<'a> {
    pub fn new(caller: &mut Caller, all: &[Subject]) -> Self {
        let watch = Watch::new(all.len());
        if all.iter().filter(|it| !it.writes()).count() > watch.witnesses_each + 1 {
            let reason = format!(
                "Each was held against only the {} nearest in name.",
                watch.witnesses_each
            );
            caller.notes.skip(
                Area::Security,
                "each read-only tool against every other",
                None,
                &reason,
            );
        }
        Self {
            watch,
            known: Default::default(),
            hangs: Default::default(),
        }
    }

    pub async fn first_call(
        &mut self,
        caller: &mut Caller<'a, '_>,
        all: &mut [Subject<'a>],
        place: usize,
    ) -> Result<(), Stop> {
        let before = self.watch.before(caller, all, place).await?;
        first::find_base(caller, &mut all[place], &mut self.known).await?;
        self.watch.after(caller, all, place, before).await?;
        if caller.options.covers(Area::Security) {
            self.watch.admit(place, &all[place]);
        }
        Ok(())
    }

    pub async fn values(
        &mut self,
        caller: &mut Caller<'_, '_>,
        all: &[Subject<'_>],
        place: usize,
    ) -> Result<(), Stop> {
        let subject = &all[place];
        if subject.working_arguments().is_none() {
            return Ok(());
        }
        let before = self.watch.before(caller, all, place).await?;
        if !before.is_empty() {
            watch::look(caller, subject).await?;
        } else if !subject.writes() && !self.watch.has_dismissed(place) {
            let (what, tool) = ("whether it really only reads", Some(&*subject.tool.name));
            let reason = "No other read-only tool answered, so nothing could show a change.";
            caller.notes.skip(Area::Security, what, tool, reason);
        }
        if caller.options.covers(Area::Contract) {
            allowed::try_values(caller, subject).await?;
        }
        self.watch.after(caller, all, place, before).await
    }

    pub async fn bad_input(
        &mut self,
        caller: &mut Caller<'_, '_>,
        subject: &Subject<'_>,
    ) -> Result<(), Stop> {
        forbidden::try_bad_input(caller, subject, &mut self.hangs).await
    }
}
