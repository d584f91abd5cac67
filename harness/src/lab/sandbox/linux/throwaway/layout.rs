//! Decides how each of the host's folders appears in a throwaway sandbox.
//!
//! A read-only mount still lets a program connect to a socket, or write to a FIFO or a device. An
//! overlay does not: it has inodes of its own, behind which nothing listens. So every folder is seen
//! through an overlay, with a writable layer only where the program gets a copy.
//!
//! The kernel refuses an overlay of a folder that has a mount below it. Such a folder is rebuilt,
//! and each of its entries is placed by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The sandbox has its own of these.
const OF_THE_KERNEL: [&str; 3] = ["/dev", "/proc", "/sys"];
pub(super) const SHARED_MEMORY: &str = "/dev/shm";
/// They hold no files, or looking into them makes the host mount something.
const LEFT_OUT: [&str; 5] = ["autofs", "devpts", "devtmpfs", "proc", "sysfs"];
const MOST_ENTRIES: usize = 20_000;
/// A file in a rebuilt folder is writable only if it is copied beforehand.
const LARGEST_COPY: u64 = 16 << 20;
const ALL_COPIES: u64 = 128 << 20;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Entry {
    /// A folder that holds other entries, or leads to them.
    Folder,
    /// The same, from which on everything is writable.
    WritableFolder,
    Overlay {
        is_writable: bool,
    },
    Link(PathBuf),
    CopiedFile,
    ReadOnlyFile,
}

pub(super) struct Layout {
    /// In this order, a folder comes before all that is in it.
    pub entries: BTreeMap<PathBuf, Entry>,
    /// For each mount point, the type of its file system.
    mounts: BTreeMap<PathBuf, String>,
    copies: BTreeSet<PathBuf>,
    needed: BTreeSet<PathBuf>,
    copied_bytes: u64,
}

impl Layout {
    /// The program gets a copy of each folder in `copies`, and cannot do without what is `needed`.
    /// All paths are canonical.
    pub(super) fn of_this_machine(copies: &[PathBuf], needed: &[PathBuf]) -> Result<Self> {
        let table = fs::read("/proc/self/mountinfo").context("cannot read the list of mounts")?;
        Self::new(Path::new("/"), mounts_in(&table), copies, needed)
    }

    fn new(
        root: &Path,
        mounts: BTreeMap<PathBuf, String>,
        copies: &[PathBuf],
        needed: &[PathBuf],
    ) -> Result<Self> {
        let usable = |it: &&PathBuf| !is_of_the_kernel(it) || it.starts_with(SHARED_MEMORY);
        let mut layout = Self {
            entries: BTreeMap::new(),
            mounts,
            copies: copies.iter().filter(usable).cloned().collect(),
            needed: (copies.iter().chain(needed).filter(usable).cloned()).collect(),
            copied_bytes: 0,
        };
        layout.place_folder(root, false)?;
        layout.place_copies_in(Path::new(SHARED_MEMORY))?;
        // An ordinary user cannot copy up another's folder, so the way to each of these is made now.
        let ways = layout.needed.iter().flat_map(|it| it.ancestors());
        for folder in ways.filter(|it| it.starts_with(root) && it.is_dir()) {
            (layout.entries.entry(folder.to_owned())).or_insert(Entry::Folder);
        }
        Ok(layout)
    }

    /// Anything else may stay hidden if it cannot be shown, which confines the program no less.
    pub(super) fn is_needed(&self, path: &Path) -> bool {
        self.needed.iter().any(|it| it.starts_with(path))
    }

    fn place_folder(&mut self, path: &Path, is_in_a_copy: bool) -> Result<()> {
        ensure!(
            self.entries.len() < MOST_ENTRIES,
            "the folders that have mounts below them hold over {MOST_ENTRIES} entries"
        );
        let is_writable = is_in_a_copy || self.copies.contains(path);
        let kind = self.mounts.get(path).map_or("", String::as_str);
        if LEFT_OUT.contains(&kind) && !self.is_needed(path) {
            self.entries.insert(path.to_owned(), Entry::Folder);
            return Ok(());
        }
        if self.mounts_below(path).next().is_none() {
            (self.entries).insert(path.to_owned(), Entry::Overlay { is_writable });
            return match is_writable {
                true => Ok(()),
                false => self.place_copies_in(path),
            };
        }
        let entry = match is_writable && !is_in_a_copy {
            true => Entry::WritableFolder,
            false => Entry::Folder,
        };
        self.entries.insert(path.to_owned(), entry);
        for child in self.children(path) {
            self.place(child, is_writable)?;
        }
        Ok(())
    }

    fn place_copies_in(&mut self, folder: &Path) -> Result<()> {
        let mut outermost: Vec<PathBuf> = Vec::new();
        for copy in self.copies.iter().filter(|it| it.starts_with(folder)) {
            if !outermost.iter().any(|it| copy.starts_with(it)) {
                outermost.push(copy.clone());
            }
        }
        (outermost.iter()).try_for_each(|copy| self.place_folder(copy, false))
    }

    /// A socket, a FIFO and a device are left out.
    fn place(&mut self, path: PathBuf, is_writable: bool) -> Result<()> {
        let Ok(about) = fs::symlink_metadata(&path) else {
            return Ok(());
        };
        let fits = about.len() <= LARGEST_COPY.min(ALL_COPIES - self.copied_bytes);
        let entry = if about.is_dir() {
            return self.place_folder(&path, is_writable);
        } else if let Ok(target) = fs::read_link(&path) {
            Entry::Link(target)
        } else if !about.is_file() {
            return Ok(());
        } else if is_writable && fits && fs::File::open(&path).is_ok() {
            self.copied_bytes += about.len();
            Entry::CopiedFile
        } else {
            Entry::ReadOnlyFile
        };
        self.entries.insert(path, entry);
        Ok(())
    }

    /// A folder that may not be listed may still be passed through.
    fn children(&self, folder: &Path) -> BTreeSet<PathBuf> {
        let listed = fs::read_dir(folder).into_iter().flatten().flatten();
        let known = self.mounts_below(folder).chain(&self.needed);
        let passed = known.filter_map(|it| it.strip_prefix(folder).ok()?.iter().next());
        let all = (listed.map(|it| it.path())).chain(passed.map(|name| folder.join(name)));
        all.filter(|it| !OF_THE_KERNEL.iter().any(|own| it == Path::new(own)))
            .collect()
    }

    fn mounts_below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let from_here = self.mounts.range(folder.to_owned()..).map(|it| it.0);
        (from_here.skip_while(move |it| *it == folder)).take_while(move |it| it.starts_with(folder))
    }
}

fn is_of_the_kernel(path: &Path) -> bool {
    OF_THE_KERNEL.iter().any(|it| path.starts_with(it))
}

/// Reads the format of proc_pid_mountinfo(5). Of several mounts on one point, the last shows.
fn mounts_in(table: &[u8]) -> BTreeMap<PathBuf, String> {
    let mount = |line: &[u8]| {
        let mut fields = line.split(|&byte| byte == b' ');
        let point = unescaped(fields.nth(4)?);
        let kind = fields.skip_while(|it| *it != b"-").nth(1)?;
        Some((point, String::from_utf8_lossy(kind).into_owned()))
    };
    let lines = table.split(|&byte| byte == b'\n');
    lines.filter_map(mount).collect()
}

/// A backslash stands only before three octal digits.
fn unescaped(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|&byte| byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|it| it.split_first_chunk::<3>()) {
        bytes.push(digits.iter().fold(0, |sum, it| sum << 3 | it & 7));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn a_mount_point_is_read_with_its_spaces_and_its_last_type() {
        let table = b"1 2 0:3 / /a\\040b\\134c rw shared:1 - autofs x rw\n\
                      4 1 0:5 / /a\\040b\\134c rw - nfs4 y rw\n";
        let expected = [(PathBuf::from("/a b\\c"), "nfs4".to_owned())];
        assert_eq!(mounts_in(table), expected.into());
    }

    #[test]
    fn only_the_folders_above_a_mount_are_rebuilt() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        for folder in ["home/disk", "home/work", "srv/a/app"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        fs::write(root.join("home/notes"), "").unwrap();
        fs::write(root.join("motd"), "").unwrap();
        let _socket = UnixListener::bind(root.join("home/socket")).unwrap();
        let mounts = [(root.join("home/disk"), "ext4".to_owned())].into();
        let copies = ["home", "home/work", "srv/a/app"].map(|it| root.join(it));

        let layout = Layout::new(&root, mounts, &copies, &[]).unwrap();
        let overlay = |is_writable| Entry::Overlay { is_writable };
        let expected = [
            ("", Entry::Folder),
            ("home", Entry::WritableFolder),
            ("home/disk", overlay(true)),
            ("home/notes", Entry::CopiedFile),
            ("home/work", overlay(true)),
            ("motd", Entry::ReadOnlyFile),
            ("srv", overlay(false)),
            ("srv/a", Entry::Folder),
            ("srv/a/app", overlay(true)),
        ];
        let expected = expected.map(|(path, entry)| (root.join(path), entry));
        assert_eq!(layout.entries, expected.into());
    }
}
