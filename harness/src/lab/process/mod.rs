//! Runs a program that cannot be trusted to exit, to keep quiet or to clean up after itself.

mod capture;
mod host;
mod resolve;
#[cfg(target_os = "linux")]
mod strays;
#[cfg(all(test, unix))]
mod tests;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;
use std::{fmt, future, io};

use futures_util::future::BoxFuture;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::room::{cannot, remedy};
use crate::evidence::Ending;
use capture::Capture;
pub(crate) use capture::Pipes;
pub(super) use resolve::may_execute;
pub(crate) use resolve::{DEFAULT_PATH, resolve_in, resolve_program};
#[cfg(target_os = "linux")]
pub(crate) use strays::stat_field;

/// What to run.
#[derive(Debug, Clone)]
pub(crate) struct Launch {
    /// As returned by [`resolve_program`].
    pub program: PathBuf,
    /// The arguments after the program's own name.
    pub args: Vec<OsString>,
    /// The whole environment: nothing is inherited.
    pub env: Vec<(OsString, OsString)>,
    pub streams: Streams,
    /// The working folder, if it is not the harness's own.
    pub folder: Option<PathBuf>,
}

/// Where a program's standard streams lead.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Streams {
    /// No input; output and errors are collected.
    Captured,
    /// The harness's own streams, and with them its terminal.
    Inherited,
    /// As `Captured`, with these bytes as input. Not offered in the sandbox.
    Piped(Vec<u8>),
    /// Three pipes, for the caller to use.
    Talking,
}

/// What a program left behind.
#[derive(Debug)]
pub(crate) struct Finished {
    pub ending: Ending,
    /// The start of standard output, up to the limit.
    pub stdout: Vec<u8>,
    pub stdout_overflowed: bool,
    /// The last 64 KiB of standard error.
    pub stderr_tail: Vec<u8>,
}

/// Why a program did not start.
#[derive(Debug)]
pub(crate) enum StartError {
    /// The program is at fault: its interpreter, format or permissions.
    Exec(io::Error),
    /// The harness or the machine is at fault.
    Setup(anyhow::Error),
}

impl StartError {
    /// Starting a program also fails when the machine runs short, which is not the program's fault.
    pub(crate) fn from_spawn(error: io::Error) -> Self {
        match remedy(&error) {
            Some(_) => Self::Setup(cannot("start a process", error)),
            None => Self::Exec(error),
        }
    }
}

impl fmt::Display for StartError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exec(error) => {
                write!(f, "cannot execute the program: {error}")?;
                // The program was found when it was resolved, so the system's words mislead.
                if error.kind() == io::ErrorKind::NotFound {
                    f.write_str("; does the interpreter on its #! line exist?")?;
                }
                #[cfg(unix)]
                if error.raw_os_error() == Some(libc::ENOEXEC) {
                    f.write_str("; a script needs a #! line")?;
                }
                Ok(())
            }
            Self::Setup(error) => write!(f, "{error:#}"),
        }
    }
}

impl std::error::Error for StartError {}

/// A program and all that it started. Dropping it must kill them and see that they are reaped.
pub(crate) trait Tree: Send + Sync {
    /// Waits for the program itself, not for its descendants.
    fn wait(&mut self) -> BoxFuture<'_, io::Result<Ending>>;

    /// Gives it the chance to tidy up before it is killed.
    fn ask_to_end(&self) {}

    /// After the program's end, whether any of its descendants is known to run.
    fn has_strays(&self) -> bool {
        false
    }
}

/// A running program. Dropping it kills the program and its descendants.
pub(crate) struct Process {
    tree: Box<dyn Tree>,
    pipes: Pipes,
    started: Instant,
    stop: CancellationToken,
}

impl Process {
    pub(crate) fn new(tree: impl Tree + 'static, pipes: Pipes) -> Self {
        Self {
            tree: Box::new(tree),
            pipes,
            started: Instant::now(),
            stop: CancellationToken::new(),
        }
    }

    /// Lets `stop` bring the deadline forward.
    pub(crate) fn stopped_by(self, stop: CancellationToken) -> Self {
        Self { stop, ..self }
    }

    /// Starts a program outside the sandbox. Must be called within a tokio runtime.
    pub(crate) fn on_host(launch: &Launch) -> Result<Self, StartError> {
        let (tree, pipes) = host::spawn(launch).map_err(StartError::from_spawn)?;
        Ok(Self::new(tree, pipes))
    }

    pub(crate) fn into_parts(self) -> (Box<dyn Tree>, Pipes) {
        (self.tree, self.pipes)
    }

    /// Waits until the program ends, or until `deadline` after its start, and kills what is left.
    pub(crate) async fn finish(
        self,
        deadline: Option<Duration>,
        stdout_limit: usize,
    ) -> io::Result<Finished> {
        let Self {
            mut tree,
            pipes,
            started,
            stop,
        } = self;
        let mut capture = Capture::new(pipes, stdout_limit);
        let expired = async {
            match deadline.and_then(|deadline| started.checked_add(deadline)) {
                Some(instant) => sleep_until(instant).await,
                None => future::pending().await,
            }
        };
        let ending = tokio::select! {
            // In this order, so that a flood of output cannot starve the other two.
            biased;
            ending = tree.wait() => ending?,
            _ = stop.run_until_cancelled(expired) => Ending::TimedOut,
            Err(error) = capture.pump() => return Err(error),
        };
        drop(tree);
        capture.drain().await?;
        Ok(capture.into_finished(ending))
    }
}
