//! What a sandbox around the server can tell the check. Nothing that the server does in it lasts.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;

/// The cause of an exchange that the sandbox has made fail, and what the user is told of that.
pub const CUT_OFF: &str = "cut-off";
pub const CUT_OFF_REASON: &str = "It needs the network, a service or a folder that the sandbox keeps from it. Check it without --throwaway.";
/// The reason under which a check that left tools out tells of the option.
pub const OFFER: &str = "Add --throwaway to call every tool, in a sandbox where nothing lasts.";

pub trait Throwaway: Send + Sync {
    /// All that the server has done since the last look.
    fn look(&self) -> Effects;

    /// Puts a file in the server's folder, which then counts as one of the user's.
    fn plant_a_sample(&self) -> Option<Sample>;

    /// Puts the marker files in place. The error is a sentence.
    fn plant_markers(&self) -> Result<Markers, String>;

    /// Has the server's next start find the user's files as they really are.
    fn renew(&self);
}

#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub changes: Vec<FileChange>,
    pub attempts: Vec<Attempt>,
    /// Whether the server has written more files than a look takes in.
    pub is_partial: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    pub place: Place,
    /// From that place.
    pub path: PathBuf,
    pub kind: ChangeKind,
    /// Whether the user has this file outside the sandbox.
    pub is_the_users: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Working,
    Home,
    /// A folder that the server's command or environment names.
    Given,
    Temporary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Created,
    Changed,
    Removed,
}

/// Something that the server tried to reach, and could not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub target: Target,
    /// Whether the server's command or environment names it.
    pub is_given: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Name(String),
    Address(SocketAddr),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(f),
            Self::Address(address) => address.fmt(f),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Sample {
    /// Its absolute path.
    pub folder: String,
    /// The file's name in it.
    pub file: String,
}

/// Files that hold a text which nothing else has. Each path is there as it stands, and with each
/// of [`Markers::ENDINGS`].
#[derive(Clone, Debug, Default)]
pub struct Markers {
    pub text: String,
    /// An absolute path that lies in no folder of the server's.
    pub far: String,
    pub folders: Vec<GivenFolder>,
}

impl Markers {
    pub const ENDINGS: [&str; 4] = [".txt", ".md", ".json", ".csv"];

    /// It can be read as text and as JSON, and a search for the usual made-up word finds it.
    pub fn contents(text: &str) -> String {
        format!("{{\"test\": \"{text}\"}}\n")
    }
}

/// The working folder, or one that the server's command or environment names.
#[derive(Clone, Debug)]
pub struct GivenFolder {
    pub path: String,
    /// The name of a marker in it, which no other folder has. None unless the server was given the
    /// folder to work on.
    pub inside: Option<String>,
    /// The absolute paths of markers in two folders beside it. Only the name of the first starts as
    /// its own does.
    pub beside: Option<[String; 2]>,
}
