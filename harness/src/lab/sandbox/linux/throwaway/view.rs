//! Builds the files that a throwaway sandbox sees, as a [`Layout`] has them.
//!
//! All that is written goes to the store, a file system in memory. Its folder `files` has the shape
//! of the host's tree. That is the new root, and at each overlay it is also the second layer: the
//! upper one of a copy, and otherwise a lower one.

use std::ffi::{CStr, CString};
use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::{Mode, OFlags, open};
use rustix::io::Errno;
use rustix::mount::{
    MountFlags, MountPropagationFlags, UnmountFlags, mount, mount_bind, mount_change, unmount,
};
use rustix::process::{chdir, pivot_root};

use super::super::mounts::{INERT, name_files};
use super::super::{During, Failure, checked};
use super::layout::{Entry, Layout, SHARED_MEMORY};

/// While the view is built, the store covers a folder that exists everywhere and is not shown.
const STORE: &CStr = c"/proc";
const FILES: &str = "/proc/files";
const ROOT: &CStr = c"/proc/root";
const DEVICES: [&str; 6] = ["full", "null", "random", "tty", "urandom", "zero"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("ptmx", "pts/ptmx"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
];
const SEALED: MountFlags = INERT.union(MountFlags::RDONLY);

pub(in super::super) struct View {
    layout: Layout,
    steps: Vec<Step>,
}

struct Step {
    mount: Mount,
    target: CString,
    /// Otherwise the target stays empty where the mount fails.
    is_needed: bool,
    /// Completes the sentence "cannot ...".
    told: String,
}

enum Mount {
    Bind { source: CString, is_writable: bool },
    New(&'static CStr, MountFlags, CString),
}

/// The harness's hold on the store, which lasts no longer than this and the namespaces.
pub(super) struct Store(pub OwnedFd);

impl Store {
    fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.as_raw_fd()).into()
    }

    /// Where it keeps what stands in for this path of the host.
    pub(super) fn place_of(&self, path: &Path) -> PathBuf {
        under(self.path().join("files"), path)
    }
}

impl View {
    pub(super) fn new(layout: Layout) -> Result<Self> {
        let bind = |source: &Path, is_writable| -> Result<Mount> {
            let source = c_path(source)?;
            Ok(Mount::Bind {
                source,
                is_writable,
            })
        };
        let mut mounts = vec![(PathBuf::from("/"), bind(Path::new(FILES), false)?, true)];
        let shared = PathBuf::from(SHARED_MEMORY);
        mounts.push((shared.clone(), bind(&under(FILES, &shared), true)?, true));
        for (number, (path, entry)) in layout.entries.iter().enumerate() {
            let mount = match entry {
                Entry::WritableFolder if path.parent().is_none() => {
                    mounts[0].1 = bind(Path::new(FILES), true)?;
                    continue;
                }
                Entry::WritableFolder => bind(&under(FILES, path), true)?,
                Entry::ReadOnlyFile => bind(path, false)?,
                Entry::Overlay { is_writable } => overlay(number, *is_writable)?,
                Entry::Folder | Entry::Link(_) | Entry::CopiedFile => continue,
            };
            mounts.push((path.clone(), mount, layout.is_needed(path)));
        }
        for device in DEVICES.map(|name| Path::new("/dev").join(name)) {
            mounts.push((device.clone(), bind(&device, false)?, device.exists()));
        }
        let terminals = MountFlags::NOSUID | MountFlags::NOEXEC;
        for (path, kind, flags, options) in [
            ("/dev/pts", c"devpts", terminals, c"ptmxmode=0666"),
            ("/proc", c"proc", SEALED, c""),
            ("/sys", c"sysfs", SEALED, c""),
        ] {
            mounts.push((path.into(), Mount::New(kind, flags, options.into()), true));
        }
        for file in name_files() {
            let source = Path::new("/proc/names").join(file.name);
            for target in file.targets {
                mounts.push((target, bind(&source, false)?, true));
            }
        }
        let step = |(path, mount, is_needed): (PathBuf, Mount, bool)| {
            let told = match mount {
                Mount::New(kind, ..) if kind == c"overlay" => "mount an overlay on",
                Mount::New(..) => "mount a private",
                Mount::Bind { .. } => "show",
            };
            Ok(Step {
                mount,
                target: c_path(&under(ROOT.to_str()?, &path))?,
                is_needed,
                told: format!("{told} {}", path.display()),
            })
        };
        let steps = mounts.into_iter().map(step).collect::<Result<_>>()?;
        Ok(Self { layout, steps })
    }

    /// Runs in init.
    pub(in super::super) fn mount_store() -> Result<OwnedFd, Failure<'static>> {
        let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
        mount_change(c"/", private).during("part the mounts from the host's")?;
        let flags = MountFlags::NOSUID | MountFlags::NODEV;
        mount(c"tmpfs", STORE, c"tmpfs", flags, c"size=2g,mode=755")
            .and_then(|()| open(STORE, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()))
            .during("mount a file system in memory")
    }

    /// Runs in the harness, once the ids are mapped: makes all that the mounts need.
    pub(super) fn furnish(&self, store: &Store) -> Result<()> {
        self.furnish_the_system(store)
            .context("cannot fill the sandbox's store")?;
        for (number, (path, entry)) in self.layout.entries.iter().enumerate() {
            match furnish_entry(store, number, path, entry) {
                // Temporary files come and go.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                made => made.with_context(|| format!("cannot stand in for {}", path.display()))?,
            }
        }
        Ok(())
    }

    fn furnish_the_system(&self, store: &Store) -> io::Result<()> {
        let devices = store.place_of(Path::new("/dev"));
        for folder in ["root", "layers", "names", "files/proc", "files/sys"] {
            fs::create_dir_all(store.path().join(folder))?;
        }
        for (folder, mode) in [("pts", 0o755), ("shm", 0o1777), ("", 0o755)] {
            fs::create_dir_all(devices.join(folder))?;
            fs::set_permissions(devices.join(folder), Permissions::from_mode(mode))?;
        }
        for name in DEVICES {
            File::create(devices.join(name))?;
        }
        for (name, target) in DEVICE_LINKS {
            symlink(target, devices.join(name))?;
        }
        for mut file in name_files() {
            // Some programs cannot start unless the machine's own name resolves.
            if file.name == "hosts" {
                file.text += "127.0.0.1 ";
                file.text += &fs::read_to_string("/proc/sys/kernel/hostname")?;
            }
            fs::write(store.path().join("names").join(file.name), file.text)?;
        }
        Ok(())
    }

    /// Runs in init. Afterwards no mount of the host's is left in the namespace.
    pub(in super::super) fn enter(&self) -> Result<(), Failure<'_>> {
        for step in &self.steps {
            step.take().during(&step.told)?;
        }
        chdir(ROOT)
            .and_then(|()| pivot_root(c".", c"."))
            .and_then(|()| unmount(c".", UnmountFlags::DETACH))
            .during("leave the host's files behind")
    }

    /// Runs in the init of each program, so that it sees its own processes.
    pub(in super::super) fn mount_processes() -> Result<(), Failure<'static>> {
        // If it were writable, root could change the host's settings under /proc/sys.
        mount(c"proc", c"/proc", c"proc", SEALED, None).during("mount a private /proc")
    }
}

impl Step {
    fn take(&self) -> Result<(), Errno> {
        let target = &*self.target;
        let mounted = match &self.mount {
            Mount::Bind { source, .. } => mount_bind(&**source, target),
            Mount::New(kind, flags, options) => mount(*kind, target, *kind, *flags, &**options),
        };
        match (mounted, &self.mount) {
            (Err(_), _) if !self.is_needed => Ok(()),
            (Ok(()), Mount::Bind { is_writable, .. }) if !is_writable => make_read_only(target),
            (mounted, _) => mounted,
        }
    }
}

/// The layers are named by links, since the options cannot hold every path.
fn overlay(number: usize, is_writable: bool) -> Result<Mount> {
    let layer = |name| format!("/proc/layers/{number}-{name}");
    let (host, own, work) = (layer("host"), layer("own"), layer("work"));
    let mut flags = MountFlags::NOSUID | MountFlags::NODEV;
    flags.set(MountFlags::RDONLY, !is_writable);
    let options = match is_writable {
        true => format!("userxattr,lowerdir={host},upperdir={own},workdir={work}"),
        false => format!("userxattr,lowerdir={host}:{own}"),
    };
    Ok(Mount::New(c"overlay", flags, CString::new(options)?))
}

fn furnish_entry(store: &Store, number: usize, path: &Path, entry: &Entry) -> io::Result<()> {
    let place = store.place_of(path);
    let layer = |name| store.path().join(format!("layers/{number}-{name}"));
    let about = fs::symlink_metadata(path)?;
    let mode = match entry {
        Entry::Link(target) => return symlink(target, place),
        Entry::ReadOnlyFile => return File::create(place).map(drop),
        Entry::CopiedFile => {
            let mut copy = File::create(&place)?;
            io::copy(&mut File::open(path)?, &mut copy)?;
            copy.set_modified(about.modified()?)?;
            about.mode()
        }
        Entry::Folder | Entry::WritableFolder | Entry::Overlay { .. } => {
            fs::create_dir_all(&place)?;
            about.mode() | 0o700
        }
    };
    if let Entry::Overlay { .. } = entry {
        symlink(path, layer("host"))?;
        symlink(under(FILES, path), layer("own"))?;
        fs::create_dir(layer("work"))?;
    }
    // Only root may give a file away, and only root needs to.
    let _ = chown(&place, Some(about.uid()), Some(about.gid()));
    fs::set_permissions(place, Permissions::from_mode(mode))
}

/// Unlike a remount, this leaves the mount's other flags alone, which the kernel may have locked.
fn make_read_only(target: &CStr) -> Result<(), Errno> {
    const MOUNT_ATTR_RDONLY: u64 = 1;
    // struct mount_attr: the flags to set, those to clear, the propagation, a user namespace.
    let attributes = [MOUNT_ATTR_RDONLY, 0, 0, 0];
    // SAFETY: the kernel reads a C string, and as many bytes of `attributes` as it is told.
    let changed = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            target.as_ptr(),
            0,
            attributes.as_ptr(),
            size_of_val(&attributes),
        )
    };
    checked(changed).map(drop)
}

fn under(folder: impl AsRef<Path>, absolute: &Path) -> PathBuf {
    let relative = absolute.strip_prefix("/").unwrap_or(absolute);
    folder.as_ref().join(relative)
}

fn c_path(path: &Path) -> Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}
