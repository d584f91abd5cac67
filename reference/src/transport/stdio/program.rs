//! How the transport gets a server's process. Where it runs is the caller's business.

use std::io;
use std::pin::Pin;
use std::sync::Arc;

use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

pub type Pending<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// A server that is a command. It has no `Debug`, as it holds secrets.
pub struct Program {
    pub starter: Arc<dyn Starter>,
    /// The command line, with no secret in it.
    pub shown: String,
    /// What may be secret among its variables and arguments, each after its name.
    pub secrets: Vec<(String, String)>,
}

pub trait Starter: Send + Sync {
    /// It is asked again after a crash, and for each other client beside the first.
    fn start(&self) -> Pending<'_, io::Result<Started>>;
}

pub struct Started {
    pub input: ChildStdin,
    pub output: ChildStdout,
    pub errors: ChildStderr,
    pub process: Box<dyn Running>,
}

/// Dropping it kills the process and all that it has started.
pub trait Running: Send {
    /// Gives the end of a sentence that starts with "The process".
    fn wait(&mut self) -> Pending<'_, String>;

    fn ask_to_end(&self);

    /// After its exit, whether anything that it has started still runs.
    fn has_strays(&self) -> bool;
}
