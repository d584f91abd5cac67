//! The sandbox, made of user, network, mount and PID namespaces.
//!
//! The harness clones itself, and the clone becomes the namespaces' first process, "init":
//!
//! ```text
//! harness                            init
//!   clone ─────────────────────────▶ builds the network and the mounts
//!         ◀─ sockets, then Ready ───
//!   maps the user and group ids
//!         ─── Go ──────────────────▶ starts the program
//!         ◀─ Started ─────────────── reaps orphans
//!         ◀─ Ended ───────────────── exits, and the kernel kills all that is left
//! ```
//!
//! Init cannot execute a fresh copy of the harness, which may be a library in someone else's test
//! binary. It is therefore a copy of one thread of a process that has many, in which any lock may
//! be held for ever. **Code that runs in init must not allocate, lock or panic**: whatever it needs
//! is built before the clone.

mod channel;
mod descriptors;
mod diagnosis;
mod identity;
mod init;
mod mounts;
mod netlink;
mod program;
mod refusals;
mod signals;
mod sockets;
mod supervisor;
mod terminal;
mod throwaway;
mod title;

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use channel::{Event, Handle};
use descriptors::Stdio;
use identity::Identity;
use init::{Attachment, Ground, Plan};
use mounts::Mounts;
use netlink::Network;
use program::Program;
use rustix::io::Errno;
use supervisor::Init;
use terminal::Foreground;
use title::Title;
use tokio::net::{TcpListener, UdpSocket};

use super::Sockets;
use crate::lab::process::{Launch, Pipes, Process, StartError, Streams};
use crate::lab::room::cannot;
pub(crate) use refusals::Refusals;
pub(crate) use throwaway::Throwaway;

/// How long to wait for the kernel to free the namespaces of earlier programs.
const ENTER_PATIENCE: Duration = Duration::from_secs(30);
/// Shorter, because a limit that is reached before anything has run is unlikely to lift.
const CHECK_PATIENCE: Duration = Duration::from_secs(1);

/// What all the sandboxes of a run have in common.
pub(crate) struct Sandbox {
    identity: Identity,
    mounts: Mounts,
    network: Network,
    title: Title,
}

impl Sandbox {
    /// Writes the sandbox's system files into `dir`, which must outlive it, as must `ca_bundle`.
    pub(crate) fn prepare(dir: &Path, ca_bundle: &Path) -> Result<Self> {
        Ok(Self::with(Mounts::prepare(dir, ca_bundle)?))
    }

    fn with(mounts: Mounts) -> Self {
        Self {
            identity: Identity::of_harness(),
            mounts,
            network: Network::new(),
            title: Title::locate(),
        }
    }

    /// Builds a sandbox and runs nothing in it, to learn whether this machine allows one.
    pub(crate) async fn check(&self) -> Result<()> {
        let plan = Plan {
            sandbox: self,
            ground: Ground::New {
                tcp_ports: &[443],
                view: None,
            },
            attachment: &Attachment::Shared,
            program: None,
        };
        self.build(&plan, CHECK_PATIENCE).await.map(drop)
    }

    /// Starts a program in a new sandbox, with listeners on `tcp_ports`.
    ///
    /// The kernel kills the sandbox when the *thread* that polled this future exits. Call it on a
    /// runtime's worker or in a `block_on` that outlasts the program, never in `spawn_blocking`.
    pub(crate) async fn enter(
        &self,
        tcp_ports: &[u16],
        launch: &Launch,
    ) -> Result<(Sockets, Process), StartError> {
        let program = Program::new(launch).map_err(StartError::Exec)?;
        let (attachment, pipes, foreground) = attach(&launch.streams)?;
        let mut tcp_ports = tcp_ports.to_vec();
        tcp_ports.sort_unstable();
        tcp_ports.dedup();
        let plan = Plan {
            sandbox: self,
            ground: Ground::New {
                tcp_ports: &tcp_ports,
                view: None,
            },
            attachment: &attachment,
            program: Some(&program),
        };
        let built = self.build(&plan, ENTER_PATIENCE).await;
        let Built {
            mut init, sockets, ..
        } = built.map_err(StartError::Setup)?;
        init.start_program(foreground).await?;
        Ok((sockets, Process::new(init, pipes)))
    }

    /// Everything short of starting the program.
    async fn build(&self, plan: &Plan<'_>, patience: Duration) -> Result<Built> {
        let init = Init::spawn(plan, patience).await?;
        let mut listeners = Vec::new();
        let (mut dns, mut store, mut namespaces) = (None, None, Vec::new());
        let mut refusals = Refusals::default();
        loop {
            match init.next_event().await? {
                Event::Handed(Handle::Listener, socket) => {
                    listeners.push(TcpListener::from_std(socket.into())?);
                }
                Event::Handed(Handle::Dns, socket) => {
                    dns = Some(UdpSocket::from_std(socket.into())?);
                }
                Event::Handed(Handle::RawTcp, socket) => refusals
                    .watch(socket)
                    .context("cannot watch for refused connections")?,
                Event::Handed(Handle::Namespace, namespace) => namespaces.push(namespace),
                Event::Handed(Handle::Store, folder) => store = Some(folder),
                Event::Handed(Handle::Ready, proc_directory) => {
                    self.identity.map(&proc_directory)?;
                    break;
                }
                other => bail!("the sandbox ended before it was ready: {other:?}"),
            }
        }
        let sockets = Sockets {
            listeners,
            dns: dns.context("the sandbox has no DNS socket")?,
            refusals,
        };
        Ok(Built {
            init,
            sockets,
            namespaces,
            store,
        })
    }
}

struct Built {
    init: Init,
    sockets: Sockets,
    /// Only an init with a view hands these two over.
    namespaces: Vec<OwnedFd>,
    store: Option<OwnedFd>,
}

fn attach(streams: &Streams) -> Result<(Attachment, Pipes, Option<Foreground>), StartError> {
    match streams {
        Streams::Captured | Streams::Talking => {
            let (stdio, pipes) = Stdio::captured(*streams == Streams::Talking)
                .map_err(|error| cannot("create the program's pipes", error))
                .map_err(StartError::Setup)?;
            Ok((Attachment::Detached(stdio), pipes, None))
        }
        Streams::Inherited => {
            let foreground = Foreground::if_held();
            let attachment = match foreground {
                Some(_) => Attachment::Terminal,
                None => Attachment::Shared,
            };
            Ok((attachment, Pipes::default(), foreground))
        }
        Streams::Piped(_) => {
            let reason = anyhow::anyhow!("a program in the sandbox cannot be given input");
            Err(StartError::Setup(reason))
        }
    }
}

/// A step that failed in init, which cannot allocate a message.
struct Failure<'a> {
    /// Completes the sentence "cannot ...".
    step: &'a str,
    errno: Errno,
}

trait During<T> {
    fn during(self, step: &str) -> Result<T, Failure<'_>>;
}

impl<T> During<T> for Result<T, Errno> {
    fn during(self, step: &str) -> Result<T, Failure<'_>> {
        self.map_err(|errno| Failure { step, errno })
    }
}

/// Reads the C convention of -1 and `errno`.
fn checked<T: PartialEq + From<i8>>(returned: T) -> Result<T, Errno> {
    if returned == T::from(-1) {
        return Err(Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO));
    }
    Ok(returned)
}
