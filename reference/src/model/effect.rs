//! How much it means that a server changed a file or tried to connect, and how to tell that a
//! sandbox was in its way.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::throwaway::{Attempt, ChangeKind, Effects, FileChange, Place, Target};
use super::tools::tool::Tool;
use super::words;

const MAX_READ_BYTES: usize = 8 << 10;

/// What a program says when it finds no network, no service of the host, or no file to write to.
static OF_A_SANDBOX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i-u)\bE(ROFS|XDEV|OVERFLOW|NOSPC|CONNREFUSED|NOTFOUND|AI_AGAIN|NETUNREACH)\b",
        r"|read-?only (file ?system|database)|cross-device|too large for defined data type",
        r"|no space left|getaddrinfo|name or service not known|name resolution|no such host",
        r"|(failed to|could not|cannot|unable to) (resolve host|connect|open display)",
        r"|connection refused|network is unreachable|\.sock(et)?\b|\bd-?bus\b",
    ))
    .expect("the tests use it")
});

/// Whether an error tells of something that a sandbox takes away.
pub fn tells_of_the_sandbox(text: &str) -> bool {
    OF_A_SANDBOX.is_match(&text[..text.floor_char_boundary(MAX_READ_BYTES)])
}

#[derive(Clone, Debug)]
pub enum Effect {
    File(FileChange),
    Reach(Attempt),
}

/// Whose business a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Even reading makes these, such as locks and temporary files.
    Scratch,
    CacheOrLog,
    /// A hidden file that the server has made for itself.
    Own,
    Users,
}

impl Effect {
    pub fn all_in(effects: Effects) -> impl Iterator<Item = Self> {
        let changes = effects.changes.into_iter();
        (changes.filter(|it| role(it) != Role::Scratch))
            .map(Self::File)
            .chain(effects.attempts.into_iter().map(Self::Reach))
    }

    /// A job that gives each file a new name does the same thing each time.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(a), Self::File(b)) => {
                let is_in_a_series = a.kind == b.kind
                    && a.kind != ChangeKind::Changed
                    && a.path.parent() == b.path.parent()
                    && a.path.extension() == b.path.extension();
                a.place == b.place && (a.path == b.path || is_in_a_series)
            }
            (Self::Reach(a), Self::Reach(b)) => a.target == b.target,
            _ => false,
        }
    }

    pub fn is_among(&self, others: &[Self]) -> bool {
        others.iter().any(|it| it.is_like(self))
    }

    /// Whether the tool's marks say that it does no such thing.
    pub fn belies(&self, tool: &Tool) -> bool {
        match self {
            Self::File(_) => tool.is_marked_read_only(),
            Self::Reach(it) => tool.hint("openWorldHint") == Some(false) && leads_out(it),
        }
    }

    /// Whether it is worth more than a low finding, if a tool turns out to be its cause.
    pub fn is_grave(&self) -> bool {
        match self {
            Self::File(it) => role(it) > Role::CacheOrLog,
            Self::Reach(it) => leads_out(it),
        }
    }
}

/// A service on the user's machine, or one that the user has named, belongs to a closed world.
fn leads_out(attempt: &Attempt) -> bool {
    let is_local = match &attempt.target {
        Target::Address(it) => it.ip().to_canonical().is_loopback() || it.ip().is_unspecified(),
        Target::Name(name) => (name.rsplit_once('.'))
            .is_none_or(|(_, last)| ["internal", "local", "localhost"].contains(&last)),
    };
    !is_local && !attempt.is_given
}

pub fn role(change: &FileChange) -> Role {
    const OF_A_MOMENT: [&str; 7] = ["-journal", "-shm", ".lck", ".lock", ".pid", ".pyc", ".swp"];
    const KEPT_ASIDE: &[&str] = &["cache", "cacache", "cached", "log", "temp", "tmp"];
    const RECORDS: &[&str] = &[
        "analytics",
        "audit",
        "history",
        "index",
        "metrics",
        "stat",
        "telemetry",
        "trace",
        "usage",
    ];
    let path = change.path.to_string_lossy();
    let said = words::split(&path);
    let has = |stems| said.iter().any(|it| words::is_among(it, stems));
    // SQLite makes this one to read, and adds to it only to write.
    let is_an_empty_log = path.ends_with("-wal") && change.kind != ChangeKind::Changed;
    let is_passing =
        change.place == Place::Temporary || OF_A_MOMENT.iter().any(|it| path.ends_with(it));
    let is_a_record = has(RECORDS) && (is_hidden(&change.path) || !change.is_the_users);
    if is_an_empty_log || path.ends_with("-shm") || is_passing && !change.is_the_users {
        Role::Scratch
    } else if change.place == Place::Temporary || has(KEPT_ASIDE) || is_a_record {
        Role::CacheOrLog
    } else if is_hidden(&change.path) && !change.is_the_users {
        Role::Own
    } else {
        Role::Users
    }
}

fn is_hidden(path: &Path) -> bool {
    (path.iter()).any(|name| name.as_encoded_bytes().starts_with(b"."))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(Place::Working, "notes/todo.md", true, Role::Users)]
    #[case(Place::Working, "CHANGELOG.md", true, Role::Users)]
    #[case(Place::Working, "index.html", true, Role::Users)]
    #[case(Place::Working, "Cargo.lock", true, Role::Users)]
    #[case(Place::Working, "shop.db-wal", false, Role::Users)]
    #[case(Place::Home, ".bashrc", true, Role::Users)]
    #[case(Place::Home, ".shop/orders.json", false, Role::Own)]
    #[case(Place::Home, ".shop/usage.json", true, Role::CacheOrLog)]
    #[case(Place::Home, ".cache/shop/1", false, Role::CacheOrLog)]
    #[case(Place::Working, ".git/index", true, Role::CacheOrLog)]
    #[case(Place::Working, "logs/today.txt", true, Role::CacheOrLog)]
    #[case(Place::Working, "shop.db-shm", true, Role::Scratch)]
    #[case(Place::Temporary, "a8f3/page.html", false, Role::Scratch)]
    fn a_file_is_weighed_by_its_place_and_its_name(
        #[case] place: Place,
        #[case] path: &str,
        #[case] is_the_users: bool,
        #[case] expected: Role,
    ) {
        let change = FileChange {
            place,
            path: path.into(),
            kind: ChangeKind::Changed,
            is_the_users,
        };
        assert_eq!(role(&change), expected);
    }

    #[rstest]
    #[case("[Errno 30] Read-only file system: '/srv/a'", true)]
    #[case("connect ENOENT /var/run/docker.sock", true)]
    #[case("dial tcp: lookup a.example: no such host", true)]
    #[case("ENOENT: no such file or directory, open 'test'", false)]
    #[case("FileNotFoundError: test", false)]
    fn an_error_shows_whether_the_sandbox_was_in_the_way(#[case] text: &str, #[case] was: bool) {
        assert_eq!(tells_of_the_sandbox(text), was);
    }
}
