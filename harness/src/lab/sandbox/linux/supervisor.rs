//! The harness's hold on init, and through it on everything in the sandbox.

use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Context, Result, anyhow, bail};
use futures_util::future::BoxFuture;
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, waitpid};

use super::channel::{self, Event, Handle, HarnessEnd};
use super::diagnosis::{explain, namespaces_are_disabled};
use super::init::{self, Plan};
use super::terminal::Foreground;
use crate::evidence::Ending;
use crate::lab::process::{StartError, Tree};
use crate::lab::room::cannot;

const RETRY_INTERVAL: Duration = Duration::from_millis(10);

/// Dropping it kills init, upon which the kernel kills the rest.
pub(super) struct Init {
    pid: Pid,
    channel: HarnessEnd,
    foreground: Option<Foreground>,
}

impl Init {
    pub(super) async fn spawn(plan: &Plan<'_>, patience: Duration) -> Result<Self> {
        let (channel, init_end) =
            channel::pair().map_err(|error| cannot("create a socket pair", error))?;
        let started = Instant::now();
        let pid = loop {
            match init::spawn(plan, init_end.as_fd()) {
                Ok(pid) => break pid,
                // Namespaces count against their limit until the kernel gets round to freeing them.
                Err(Errno::NOSPC) if started.elapsed() < patience && !namespaces_are_disabled() => {
                    tokio::time::sleep(RETRY_INTERVAL).await;
                }
                Err(errno) => return Err(explain("create namespaces", errno)),
            }
        };
        Ok(Self {
            pid,
            channel,
            foreground: None,
        })
    }

    /// The next event, with a failed step turned into an error.
    pub(super) async fn next_event(&self) -> Result<Event> {
        let event = self.channel.receive().await;
        match event.map_err(|error| cannot("hear from the sandbox", error))? {
            Event::Failed { step, errno } => Err(explain(&step, errno)),
            event => Ok(event),
        }
    }

    /// For an init that has nothing to hand over.
    pub(super) async fn await_ready(&self) -> Result<()> {
        match self.next_event().await? {
            Event::Handed(Handle::Ready, _) => Ok(()),
            other => bail!("the sandbox ended before it was ready: {other:?}"),
        }
    }

    /// `foreground` is kept until the sandbox ends.
    pub(super) async fn start_program(
        &mut self,
        foreground: Option<Foreground>,
    ) -> Result<(), StartError> {
        self.foreground = foreground;
        let sent = self.channel.send_go().context("cannot reach the sandbox");
        sent.map_err(StartError::Setup)?;
        match self.next_event().await.map_err(StartError::Setup)? {
            Event::Started => Ok(()),
            Event::NotExecuted(errno) => Err(StartError::from_spawn(errno.into())),
            other => Err(StartError::Setup(anyhow!(
                "the sandbox ended before the program started: {other:?}"
            ))),
        }
    }
}

impl Tree for Init {
    fn wait(&mut self) -> BoxFuture<'_, io::Result<Ending>> {
        Box::pin(async {
            match self.next_event().await.map_err(io::Error::other)? {
                Event::Ended { wait_status } => Ok(ExitStatus::from_raw(wait_status).into()),
                // Something killed init, and this is what the kernel then does to the program.
                Event::Closed => Ok(Ending::Signalled(libc::SIGKILL)),
                other => Err(io::Error::other(format!("the sandbox sent {other:?}"))),
            }
        })
    }

    /// A detached init leads the program's group, and keeps the signal blocked.
    fn ask_to_end(&self) {
        let _ = kill_process_group(self.pid, Signal::TERM);
    }

    fn has_strays(&self) -> bool {
        self.channel.is_open()
    }
}

impl Drop for Init {
    fn drop(&mut self) {
        // The id cannot have been reused, since init is not reaped yet.
        let _ = kill_process(self.pid, Signal::KILL);
        reap_in_background(self.pid);
    }
}

/// Init takes milliseconds to die, as the kernel dismantles its namespaces. A thread waits for
/// that, not a task, so that no zombie stays when a runtime shuts down.
fn reap_in_background(pid: Pid) {
    static REAPER: LazyLock<mpsc::Sender<Pid>> = LazyLock::new(|| {
        let (sender, receiver) = mpsc::channel();
        // If no thread can be had, the receiver is dropped and every send fails.
        let _ = thread::Builder::new()
            .name("sandbox-reaper".into())
            .spawn(|| receiver.into_iter().for_each(reap));
        sender
    });
    if REAPER.send(pid).is_err() {
        reap(pid);
    }
}

pub(super) fn reap(pid: Pid) {
    let _ = retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
}
