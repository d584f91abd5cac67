//! The ledger on disk: a line of JSON for each change to a thing, of which the last counts.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use ring::digest::{SHA256, digest};
use serde_json::json;

use super::ids::is_unmistakable;
use super::ledger::{Ledger, Thing};
use crate::model::secrets::{Redactor, distinct_url, mask_texts};
use crate::plans::check::options::Options;

const ENDING: &str = ".jsonl";
const MOST_BYTES: u64 = 64 << 20;

pub struct LedgerFile {
    path: PathBuf,
    /// None until the first write. It is locked, so that no clean-up takes a running check's things.
    file: Option<File>,
    /// Those in the owner's arguments.
    secrets: Redactor,
}

/// How the names of this server's ledgers start.
fn tag(options: &Options) -> String {
    let server = match &options.program {
        // The same words start another server in another folder.
        Some(program) => format!(
            "{:?} {}",
            std::env::current_dir().unwrap_or_default(),
            program.shown
        ),
        None => distinct_url(&options.visit.url),
    };
    let digest = digest(&SHA256, server.as_bytes());
    digest.as_ref()[..8]
        .iter()
        .map(|it| format!("{it:02x}"))
        .collect()
}

/// The ledgers that checks of this server have left, with those of running checks left out.
pub fn left_ledgers(options: &Options) -> Vec<PathBuf> {
    let (tag, entries) = (
        tag(options),
        options.ledgers.iter().flat_map(fs::read_dir).flatten(),
    );
    let is_one = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_in_use = || {
            File::open(path).is_ok_and(|it| matches!(it.try_lock(), Err(TryLockError::WouldBlock)))
        };
        name.starts_with(&tag) && name.ends_with(ENDING) && !is_in_use()
    };
    let mut paths = Vec::from_iter(entries.flatten().map(|it| it.path()).filter(is_one));
    paths.sort();
    paths
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.read(true).append(true).create(true).open(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::Error::other("another check is using it")),
        // Some file systems have no locks.
        _ => Ok(file),
    }
}

impl LedgerFile {
    /// None where nothing lasts, or where the user of the library keeps no ledgers.
    pub fn new(options: &Options, run: &str, secrets: Redactor) -> Option<Self> {
        let folder = options
            .ledgers
            .as_ref()
            .filter(|_| !options.is_throwaway())?;
        let path = folder.join(format!("{}-{run}{ENDING}", tag(options)));
        Some(Self {
            path,
            file: None,
            secrets,
        })
    }

    /// The error is a sentence.
    pub fn write(&mut self, thing: &Thing, credentials: &Redactor) -> Result<(), String> {
        let mut line = json!(thing);
        credentials.json(&mut line);
        self.secrets.json(&mut line);
        mask_texts(&mut line);
        let mut append = || {
            let file = match &mut self.file {
                Some(file) => file,
                none => {
                    fs::create_dir_all(self.path.parent().unwrap_or(Path::new(".")))?;
                    none.insert(open(&self.path)?)
                }
            };
            // The line break comes first, so that a line which a crash has cut spoils no other.
            file.write_all(format!("\n{line}").as_bytes())?;
            file.sync_data()
        };
        append().map_err(|error| {
            format!(
                "The ledger {} cannot be written: {error}. Name another folder with --ledger.",
                self.path.display()
            )
        })
    }

    pub fn remove(self) {
        drop(self.file);
        // If it stays, the next clean-up finds that all is gone.
        _ = fs::remove_file(self.path);
    }
}

/// The error is a sentence.
pub fn inherit(path: &Path) -> Result<Ledger, String> {
    let unfit = |why: &dyn std::fmt::Display| {
        format!("The ledger {} cannot be read: {why}.", path.display())
    };
    let (file, mut bytes) = (open(path).map_err(|it| unfit(&it))?, Vec::new());
    (&file)
        .take(MOST_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|it| unfit(&it))?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(unfit(&"it has more than 64 MiB"));
    }
    let mut things = Vec::<Thing>::new();
    for (at, line) in bytes.split(|it| *it == b'\n').enumerate() {
        let mut thing: Thing = match serde_json::from_slice(line) {
            Ok(thing) => thing,
            // The call that a cut line was about never left.
            Err(error) if error.is_eof() => continue,
            Err(error) => return Err(unfit(&format!("line {}: {error}", at + 1))),
        };
        // The server may have been reset since, and have given the same number to someone else.
        thing
            .ids
            .iter_mut()
            .for_each(|it| it.is_proven &= is_unmistakable(&it.value));
        thing.is_inherited = true;
        match thing.number {
            number if number == things.len() && thing.parent < Some(number) => things.push(thing),
            number if number < things.len() && thing.parent < Some(number) => {
                things[number] = thing
            }
            _ => return Err(unfit(&format!("line {} is out of order", at + 1))),
        }
    }
    let file = Some(LedgerFile {
        path: path.to_owned(),
        file: Some(file),
        secrets: Redactor::default(),
    });
    Ok(Ledger {
        things,
        file,
        ..Ledger::default()
    })
}
