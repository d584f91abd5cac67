//! Calls the tools: first as their schemas allow, and later as they forbid.

pub mod allowed;
pub mod candidates;
pub mod empty;
pub mod first;
pub mod forbidden;
pub mod harvest;
pub mod outcome;
pub mod snapshot;
pub mod watch;

use coldconnect_golden::Area;

use self::candidates::Known;
use self::watch::Watch;
use super::callable::Callable;
use super::caller::{Caller, Stop};
use super::writes::cycle;

/// What the calls to one tool teach those to the next.
pub struct Rounds {
    watch: Watch,
    known: Known,
    hangs: forbidden::Hangs,
    hangs_on_empty_text: bool,
}

impl Rounds {
    pub fn new(caller: &mut Caller, all: &[Callable]) -> Self {
        let watch = Watch::new(all.len());
        if all.iter().filter(|it| !it.writes()).count() > watch.witnesses_each + 1 {
            let reason = format!(
                "Each was held against only the {} nearest in name.",
                watch.witnesses_each
            );
            caller.record.skip(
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
            hangs_on_empty_text: false,
        }
    }

    /// False where the call is slow, and is to be come back to.
    pub async fn first_call<'a>(
        &mut self,
        caller: &mut Caller<'a, '_>,
        all: &mut [Callable<'a>],
        place: usize,
    ) -> Result<bool, Stop> {
        let before = match all[place].tries {
            Some(_) => Vec::new(),
            None => self.watch.before(caller, all, place).await?,
        };
        first::find_base(caller, &mut all[place], &mut self.known).await?;
        if all[place].tries.is_some() {
            return Ok(false);
        }
        self.watch.after(caller, all, place, before).await?;
        if caller.options.covers(Area::Security) {
            self.watch.admit(place, &all[place]);
        }
        Ok(true)
    }

    pub async fn life_cycle(
        &self,
        caller: &mut Caller<'_, '_>,
        creator: &Callable<'_>,
    ) -> Result<(), Stop> {
        Box::pin(cycle::test(caller, &creator.tool.name, &self.known)).await
    }

    pub async fn values(
        &mut self,
        caller: &mut Caller<'_, '_>,
        all: &[Callable<'_>],
        place: usize,
    ) -> Result<(), Stop> {
        let callable = &all[place];
        if callable.working_arguments().is_none() {
            return Ok(());
        }
        let before = self.watch.before(caller, all, place).await?;
        if before.is_empty()
            && callable.is_vouched_for
            && !callable.writes()
            && !self.watch.has_dismissed(place)
        {
            let (what, tool) = ("whether it really only reads", Some(&*callable.tool.name));
            let reason = "No other read-only tool answered, so nothing could show a change.";
            caller.record.skip(Area::Security, what, tool, reason);
        }
        let spent = caller.session.transport.spent();
        if caller.options.covers(Area::Contract) {
            let mark = caller.mark();
            allowed::try_values(caller, callable).await?;
            caller.drop_the_rest().await;
            caller.clean_up_to(mark).await?;
        }
        // The witnesses must have a call to show the effect of.
        if !before.is_empty() && caller.session.transport.spent() == spent {
            watch::look(caller, callable).await?;
        }
        self.watch.after(caller, all, place, before).await
    }

    pub async fn bad_input(
        &mut self,
        caller: &mut Caller<'_, '_>,
        callable: &Callable<'_>,
    ) -> Result<(), Stop> {
        let mark = caller.mark();
        // Each hang costs its whole wait.
        self.hangs_on_empty_text =
            self.hangs_on_empty_text || empty::try_empty_texts(caller, callable).await?;
        forbidden::try_bad_input(caller, callable, &mut self.hangs).await?;
        caller.clean_up_to(mark).await.map(drop)
    }
}
