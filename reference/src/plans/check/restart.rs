//! What a check does when a server that is a command exits: it says why, and starts it again.

use std::sync::Arc;

use super::caller::{Caller, Stop};
use crate::findings::experiments::Suspect;
use crate::findings::process;
use crate::model::exchange::{Answer, Exchange};
use crate::model::http::request::Request;
use crate::model::process::Exit;
use crate::model::tools::tool::Tool;

const MOST_RESTARTS: usize = 50;

#[derive(Default)]
pub struct Restarts {
    count: usize,
    /// The tools, and the kinds of other request, that have ended the process twice.
    known: Vec<String>,
}

impl Caller<'_, '_> {
    /// Finds out which request the process has ended on, as an error may be thrown just after a
    /// reply. `earlier` is the suspect before this one, and `again` builds the same request anew.
    pub(super) async fn trace_the_exit(
        &mut self,
        mut exchange: Exchange,
        earlier: Suspect,
        tool: Option<&Tool>,
        again: impl Fn(&mut Self) -> Request,
    ) -> Result<Exchange, Stop> {
        let Some(exit) = self.session.exit().filter(|_| exchange.result().is_none()) else {
            return Ok(exchange);
        };
        let suspect = self.suspect.clone();
        let name = suspect.tool.clone().unwrap_or(suspect.what.clone());
        let is_harmless = tool.is_none_or(Tool::is_marked_read_only);
        exchange.answer = Answer::Explained;
        if !is_harmless || self.restarts.known.contains(&name) {
            return self
                .restart(&suspect, &exit, false)
                .await
                .map(|()| exchange);
        }
        if let Err(stop) = self.start_again().await {
            self.findings()
                .add([process::crashed(&suspect, &exit, false)]);
            return Err(stop);
        }
        let request = again(self);
        let second = self.once(request).await?;
        match self.session.exit() {
            Some(exit) => {
                self.restarts.known.push(name);
                self.restart(&suspect, &exit, true).await.map(|()| exchange)
            }
            None => {
                self.findings()
                    .add([process::crashed(&earlier, &exit, false)]);
                Ok(second)
            }
        }
    }

    /// Says whether the process had ended, which then has its finding.
    pub(super) async fn revive(&mut self) -> Result<bool, Stop> {
        let Some(exit) = self.session.exit() else {
            return Ok(false);
        };
        // Not every step names its requests as suspects, so a later one may be the cause.
        let is_recent = |at: usize| exit.after.is_some_and(|it| it <= at + 1);
        let suspect = match self.suspect.request.is_some_and(is_recent) {
            true => self.suspect.clone(),
            false => Suspect::default(),
        };
        self.restart(&suspect, &exit, false).await.map(|()| true)
    }

    async fn restart(
        &mut self,
        suspect: &Suspect,
        exit: &Arc<Exit>,
        is_confirmed: bool,
    ) -> Result<(), Stop> {
        let draft = process::crashed(suspect, exit, is_confirmed);
        self.findings().add([draft]);
        self.start_again().await
    }

    async fn start_again(&mut self) -> Result<(), Stop> {
        self.restarts.count += 1;
        if self.restarts.count > MOST_RESTARTS {
            return Err(Stop(format!(
                "The server was started again {MOST_RESTARTS} times, and kept crashing."
            )));
        }
        match self.reopen().await {
            true => Ok(()),
            false => Err(Stop(
                "After its crash, the server did not start again.".into(),
            )),
        }
    }
}
