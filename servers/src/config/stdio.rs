//! A server that is a command, and what is wrong with it as a process.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A process that speaks for the server over stdio. Where the server would drop a connection or
/// answer with a 5xx status, the process exits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stdio {
    /// A line that it writes to standard output when it starts.
    pub prints: Option<String>,
    /// A line that it writes to standard error when it starts, and for each message. That is lawful.
    pub logs: Option<String>,
    /// What it writes to standard error before it exits with an error.
    pub last_words: Option<String>,
    pub framing: Framing,
    /// How many milliseconds pass before it reads its input.
    pub start_ms: u32,
    /// It goes on running after its input is closed.
    pub outlives_input: bool,
}

/// How each message is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Framing {
    #[default]
    Lines,
    /// Lines that end in CRLF, as on Windows. Clients read them.
    CrLf,
    /// After a Content-Length header.
    ContentLength,
    /// Over several lines.
    Indented,
    /// With no line end.
    Unended,
    /// After a progress mark on the same line.
    AfterText,
}

impl Framing {
    pub fn of(self, message: &Value) -> String {
        match self {
            Self::Lines => format!("{message}\n"),
            Self::CrLf => format!("{message}\r\n"),
            Self::ContentLength => {
                let text = message.to_string();
                format!("Content-Length: {}\r\n\r\n{text}", text.len())
            }
            Self::Indented => format!("{message:#}\n"),
            Self::Unended => message.to_string(),
            Self::AfterText => format!("Working...{message}\n"),
        }
    }

    pub(crate) fn stops_clients(self) -> bool {
        !matches!(self, Self::Lines | Self::CrLf)
    }
}
