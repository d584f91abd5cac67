//! What a server that is a process did, apart from its answers.

use std::time::Duration;

/// The scheme of the URL that stands for such a server in the log.
pub const STDIO: &str = "stdio";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exit {
    /// Ends a sentence that starts with "The process".
    pub how: String,
    /// The end of its standard error.
    pub last_words: String,
    /// The place in the log of the last request that it was sent.
    pub after: Option<usize>,
}

/// Why a client that reads one message from each line cannot read a response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misframing {
    /// Each message follows a header, as in the Language Server Protocol.
    ContentLength,
    SeveralLines,
    /// Other text stands before it on its line.
    AfterText,
    /// The next message follows on the same line, or no line end comes at all.
    Unended,
    /// It came only when the process was ending.
    Unflushed,
}

pub enum ProcessEvent {
    /// It answered the request that it was started for.
    Started(Duration),
    /// A line of its standard output that is no message.
    Noise(String),
    Misframed(Misframing, String),
    AnsweredANotification,
    /// It had no work to do, and still ran this long after its input was closed.
    Lingered(Duration),
    /// It exited, and something that it had started did not.
    LeftStrays,
}
