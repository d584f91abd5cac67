//! Tells which files the program has changed, by comparing its copies from one look to the next.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use coldconnect_probe::check::throwaway::ChangeKind;

use super::view::Store;

const MOST_FILES: usize = 50_000;
/// A larger file is told by its size and its time.
const LARGEST_READ: u64 = 4 << 20;
/// The clock of a file system may stand still for this long.
const TICK: Duration = Duration::from_millis(20);

/// A hash of what a file holds, or none where there is no file.
type Content = Option<u64>;

struct Known {
    content: Content,
    /// While this stays the same, so does the content.
    stamp: Option<(u64, i64, i64)>,
}

#[derive(Default)]
pub(super) struct Changes {
    known: HashMap<PathBuf, Known>,
    /// Whether there were more files than a look takes in.
    pub is_partial: bool,
}

impl Changes {
    /// A file that was only opened for writing, or got the same bytes again, has not changed.
    pub(super) fn since_last(&mut self, store: &Store) -> Vec<(PathBuf, ChangeKind)> {
        let Some(now) = self.read(store) else {
            self.is_partial = true;
            return Vec::new();
        };
        let mut earlier = std::mem::replace(&mut self.known, now);
        let mut pairs = Vec::new();
        for (path, now) in &self.known {
            let before = (earlier.remove(path)).map_or_else(|| content_of(path), |it| it.content);
            pairs.extend((before != now.content).then(|| (path.clone(), before, now.content)));
        }
        pairs.extend((earlier.into_iter()).map(|(path, before)| (path, before.content, None)));
        pairs.sort();
        let change = |(path, before, now)| match (before, now) {
            (None, None) => None,
            (None, _) => Some((path, ChangeKind::Created)),
            (_, None) => Some((path, ChangeKind::Removed)),
            _ => Some((path, ChangeKind::Changed)),
        };
        pairs.into_iter().filter_map(change).collect()
    }

    /// For a file that the harness itself has put there.
    pub(super) fn overlook(&mut self, path: &Path, store: &Store) {
        let (content, stamp) = (content_of(&store.place_of(path)), None);
        self.known.insert(path.to_owned(), Known { content, stamp });
    }

    fn read(&self, store: &Store) -> Option<HashMap<PathBuf, Known>> {
        if self.is_partial {
            return None;
        }
        let settled = (SystemTime::now() - TICK).duration_since(SystemTime::UNIX_EPOCH);
        let settled = settled.unwrap_or_default();
        let settled = (settled.as_secs() as i64, i64::from(settled.subsec_nanos()));
        let (mut found, mut folders) = (HashMap::new(), vec![PathBuf::from("/")]);
        let mut count = 0;
        while let Some(folder) = folders.pop() {
            let place = store.place_of(&folder);
            if hides_the_hosts(&place) {
                let hidden = fs::read_dir(&folder).into_iter().flatten().flatten();
                let gone = hidden.filter(|it| !place.join(it.file_name()).exists());
                found.extend(gone.map(|it| (it.path(), Known::GONE)));
            }
            for entry in fs::read_dir(&place).into_iter().flatten().flatten() {
                count += 1;
                if count > MOST_FILES {
                    return None;
                }
                let (path, Ok(about)) = (folder.join(entry.file_name()), entry.metadata()) else {
                    continue;
                };
                if about.is_dir() {
                    // Python fills these as it imports, and they would be most of each look.
                    folders.extend((entry.file_name() != "__pycache__").then_some(path));
                } else if about.file_type().is_char_device() {
                    // That is how an overlay notes a removal.
                    found.insert(path, Known::GONE);
                } else if about.is_file() || about.is_symlink() {
                    let stamp = (about.ino(), about.ctime(), about.ctime_nsec());
                    let content = match self.known.get(&path) {
                        Some(known) if known.stamp == Some(stamp) => known.content,
                        _ => Some(digest(&entry.path(), &about)),
                    };
                    let stamp = ((stamp.1, stamp.2) < settled).then_some(stamp);
                    found.insert(path, Known { content, stamp });
                }
            }
        }
        Some(found)
    }
}

impl Known {
    const GONE: Self = Self {
        content: None,
        stamp: None,
    };
}

/// Whether the folder was made in place of one that was removed.
fn hides_the_hosts(folder: &Path) -> bool {
    let mut value = [0];
    rustix::fs::lgetxattr(folder, "user.overlay.opaque", &mut value).is_ok() && value == *b"y"
}

fn content_of(path: &Path) -> Content {
    Some(digest(path, &fs::symlink_metadata(path).ok()?))
}

fn digest(path: &Path, about: &Metadata) -> u64 {
    let read = || -> Option<Vec<u8>> {
        // The program may have put a link or a FIFO there since it was listed.
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let file = File::options().read(true).custom_flags(flags).open(path);
        let mut bytes = Vec::new();
        file.ok()?.take(LARGEST_READ).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    };
    let mut hasher = DefaultHasher::new();
    (about.mode(), about.len(), fs::read_link(path).ok()).hash(&mut hasher);
    if about.is_file() {
        match (about.len() <= LARGEST_READ).then(read).flatten() {
            Some(bytes) => bytes.hash(&mut hasher),
            None => about.modified().ok().hash(&mut hasher),
        }
    }
    hasher.finish()
}
