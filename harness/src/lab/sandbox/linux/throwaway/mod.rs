//! A sandbox in which nothing lasts, and from which nothing of the host's can be reached.
//!
//! One init builds the network and the files, hands its namespaces to the harness, and exits. The
//! init of each program then joins them, and so finds what earlier programs have written. When the
//! harness lets go of the namespaces, or is killed, the kernel frees it all.

mod attempts;
mod changes;
mod layout;
pub(super) mod restraints;
pub(super) mod view;

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow};
use coldconnect_probe::check::throwaway::{ChangeKind, Target};
use rustix::fs::{Mode, OFlags, ResolveFlags, mkdirat, openat, openat2};
use rustix::io::Errno;

use self::attempts::Attempts;
use self::changes::Changes;
use self::layout::Layout;
use self::view::{Store, View};
use super::init::{Attachment, Ground, Plan};
use super::mounts::{Mounts, name_files};
use super::program::Program;
use super::supervisor::Init;
use super::{CHECK_PATIENCE, ENTER_PATIENCE, Sandbox, attach};
use crate::lab::process::{Launch, Process, StartError};

/// Few programs start without these.
const SYSTEM: [&str; 4] = ["/bin", "/etc", "/lib", "/usr"];

pub(crate) struct Throwaway {
    sandbox: Sandbox,
    /// That of the users is the first.
    namespaces: Vec<OwnedFd>,
    store: Store,
    seen: Mutex<(Changes, Attempts)>,
}

impl Throwaway {
    /// Programs get a copy of each folder in `copies`. It is an error if one of those, or anything
    /// that is `needed`, cannot be shown to them. All paths are canonical.
    pub(crate) async fn build(copies: &[PathBuf], needed: &[PathBuf]) -> Result<Self> {
        let system = SYSTEM
            .iter()
            .filter_map(|it| Path::new(it).canonicalize().ok());
        let names = name_files().into_iter().flat_map(|it| it.targets);
        let needed = Vec::from_iter(system.chain(names).chain(needed.iter().cloned()));
        let view = View::new(Layout::of_this_machine(copies, &needed)?)?;
        let sandbox = Sandbox::with(Mounts::default());
        let plan = Plan {
            sandbox: &sandbox,
            ground: Ground::New {
                tcp_ports: &[],
                view: Some(&view),
            },
            attachment: &Attachment::Shared,
            program: None,
        };
        let mut built = sandbox.build(&plan, CHECK_PATIENCE).await?;
        let store = Store(built.store.context("the sandbox has no store")?);
        view.furnish(&store)?;
        let entered = built.init.start_program(None).await;
        entered.map_err(|error| anyhow!("{error}"))?;

        let mut changes = Changes::default();
        changes.since_last(&store);
        let attempts = Attempts::watch(built.sockets.dns, built.sockets.refusals);
        Ok(Self {
            sandbox,
            namespaces: built.namespaces,
            store,
            seen: Mutex::new((changes, attempts)),
        })
    }

    /// The program's folder must be given. [`Sandbox::enter`] says on which threads to call this.
    pub(crate) async fn start(&self, launch: &Launch) -> Result<Process, StartError> {
        let program = Program::new(launch).map_err(StartError::Exec)?;
        let (attachment, pipes, foreground) = attach(&launch.streams)?;
        let plan = Plan {
            sandbox: &self.sandbox,
            ground: Ground::Kept(&self.namespaces),
            attachment: &attachment,
            program: Some(&program),
        };
        let init = Init::spawn(&plan, ENTER_PATIENCE).await;
        let mut init = init.map_err(StartError::Setup)?;
        init.await_ready().await.map_err(StartError::Setup)?;
        init.start_program(foreground).await?;
        Ok(Process::new(init, pipes))
    }

    /// Since the last time. None once there are too many files to tell.
    pub(crate) fn changes(&self) -> Option<Vec<(PathBuf, ChangeKind)>> {
        let changes = &mut self.seen.lock().unwrap_or_else(PoisonError::into_inner).0;
        let found = changes.since_last(&self.store);
        (!changes.is_partial).then_some(found)
    }

    /// Since the last time.
    pub(crate) fn attempts(&self) -> Vec<Target> {
        let seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        seen.1.since_last()
    }

    /// Shows programs a new file. Its folder is one on the way to something needed, or a new one
    /// directly in such a folder.
    pub(crate) fn plant(&self, path: &Path, text: &str) -> io::Result<()> {
        // A link that a program has made must not lead the harness to a file of the host's.
        let rules = ResolveFlags::NO_SYMLINKS | ResolveFlags::BENEATH;
        let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
        let mut folder = openat(&self.store.0, "files", flags, Mode::empty())?;
        let names = path.parent().into_iter().flat_map(|it| it.iter().skip(1));
        for name in names {
            match mkdirat(&folder, name, Mode::from(0o755)) {
                Ok(()) | Err(Errno::EXIST) => {}
                Err(errno) => return Err(errno.into()),
            }
            folder = openat2(&folder, name, flags, Mode::empty(), rules)?;
        }
        let name = path.file_name().ok_or(Errno::INVAL)?;
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = openat2(&folder, name, flags, Mode::from(0o644), rules)?;
        File::from(file).write_all(text.as_bytes())?;
        let changes = &mut self.seen.lock().unwrap_or_else(PoisonError::into_inner).0;
        changes.overlook(path, &self.store);
        Ok(())
    }
}
