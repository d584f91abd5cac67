//! The life of the sandbox's first process. Nothing after the clone may allocate, lock or panic.

use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};

use libc::c_ulong;
use rustix::fs::{Mode, OFlags, open, openat};
use rustix::io::{Errno, read, retry_on_intr, write};
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::process::{
    DumpableBehavior, Pid, Signal, WaitOptions, kill_current_process_group, set_dumpable_behavior,
    set_parent_process_death_signal, setsid, wait,
};

use super::channel::{Handle, InitEnd};
use super::descriptors::{self, Stdio};
use super::program::Program;
use super::supervisor::reap;
use super::throwaway::restraints;
use super::throwaway::view::View;
use super::{During, Failure, Sandbox, checked, signals, sockets, terminal};

/// All that init needs, built before the clone.
pub(super) struct Plan<'a> {
    pub sandbox: &'a Sandbox,
    pub ground: Ground<'a>,
    pub attachment: &'a Attachment,
    pub program: Option<&'a Program>,
}

/// Where the sandbox's network and files come from.
#[derive(Clone, Copy)]
pub(super) enum Ground<'a> {
    /// A network of its own. With a view, init only builds that, for later ones to join.
    New {
        tcp_ports: &'a [u16],
        view: Option<&'a View>,
    },
    /// The namespaces in which an earlier init has built a view.
    Kept(&'a [OwnedFd]),
}

/// How the sandbox stands to the harness's streams and terminal.
pub(super) enum Attachment {
    /// Streams of its own, in a session of its own.
    Detached(Stdio),
    /// The harness's streams and process group, like any member of a pipeline.
    Shared,
    /// The harness's streams, and the terminal's foreground.
    Terminal,
}

/// Clones the calling thread into new namespaces, where it carries out `plan`.
pub(super) fn spawn(plan: &Plan<'_>, channel: BorrowedFd<'_>) -> Result<Pid, Errno> {
    const OWN: i32 = libc::CLONE_NEWNS | libc::CLONE_NEWPID;
    const NEW: i32 = OWN | libc::CLONE_NEWUSER | libc::CLONE_NEWNET;

    // The harness's handlers must not run in init, which keeps signals blocked for life.
    let _blocked = signals::block_all();
    // SAFETY: the child makes only system calls, and exits without returning.
    let cloned = unsafe {
        match plan.ground {
            Ground::New { view: None, .. } => fork(NEW),
            Ground::New { .. } => fork(NEW | libc::CLONE_NEWIPC),
            Ground::Kept(namespaces) => fork_inside(namespaces, OWN),
        }
    };
    if let Some(pid) = cloned? {
        return Ok(pid);
    }

    let _exit_if_unwinding = ExitOnDrop;
    let channel = InitEnd(channel);
    // SAFETY: this is the clone, and it exits next.
    if let Err(failure) = unsafe { run(plan, &channel) } {
        channel.failed(&failure);
    }
    exit()
}

/// Gives the child's id, and none in the child.
///
/// # Safety
///
/// The child must make only system calls, and exit.
unsafe fn fork(flags: i32) -> Result<Option<Pid>, Errno> {
    const NONE: c_ulong = 0;
    let flags = (flags | libc::SIGCHLD) as c_ulong;
    // s390x alone takes the stack before the flags.
    let (first, second) = if cfg!(target_arch = "s390x") {
        (NONE, flags)
    } else {
        (flags, NONE)
    };
    // SAFETY: without a stack or CLONE_VM this is a fork, whose memory is its own copy.
    let cloned = unsafe { libc::syscall(libc::SYS_clone, first, second, NONE, NONE, NONE) };
    Ok(Pid::from_raw(checked(cloned)? as i32))
}

/// Only a process with one thread may join a user namespace. So a go-between does that, and makes
/// the child for its own parent.
///
/// # Safety
///
/// As for [`fork`].
unsafe fn fork_inside(namespaces: &[OwnedFd], flags: i32) -> Result<Option<Pid>, Errno> {
    let (reader, writer) = pipe_with(PipeFlags::CLOEXEC)?;
    // SAFETY: the go-between makes only system calls, and exits below.
    if let Some(go_between) = unsafe { fork(0) }? {
        drop(writer);
        reap(go_between);
        let mut told = (-libc::ESRCH).to_ne_bytes();
        retry_on_intr(|| read(&reader, &mut told))?;
        return match i32::from_ne_bytes(told) {
            negated @ ..0 => Err(Errno::from_raw_os_error(-negated)),
            pid => Pid::from_raw(pid).map(Some).ok_or(Errno::SRCH),
        };
    }
    // SAFETY: takes no pointers.
    let join = |it: &OwnedFd| checked(unsafe { libc::setns(it.as_raw_fd(), 0) }).map(drop);
    let joined = namespaces.iter().try_for_each(join);
    // SAFETY: the caller's promise holds for this child.
    let told = match joined.and_then(|()| unsafe { fork(flags | libc::CLONE_PARENT) }) {
        Ok(None) => return Ok(None),
        Ok(Some(pid)) => pid.as_raw_pid(),
        Err(errno) => -errno.raw_os_error(),
    };
    let _ = write(&writer, &told.to_ne_bytes());
    exit()
}

/// # Safety
///
/// The caller must be the clone, and must exit afterwards: the harness's state is left in ruins.
unsafe fn run<'a>(plan: &Plan<'a>, channel: &InitEnd<'_>) -> Result<(), Failure<'a>> {
    // If the harness died before this line, it never sends Go and the channel closes.
    set_parent_process_death_signal(Some(Signal::KILL)).during("tie the sandbox to the harness")?;
    if let Attachment::Detached(stdio) = plan.attachment {
        stdio.install().during("redirect the standard streams")?;
        setsid().during("start a session")?;
    }
    // SAFETY: init drops nothing that it inherited, and has no more use for `stdio`.
    unsafe { descriptors::close_all_but(channel.0) }.during("close inherited descriptors")?;
    // SAFETY: this is the clone, which has one thread and never reads its arguments.
    unsafe { plan.sandbox.title.replace() };
    signals::reset_handlers();

    match plan.ground {
        Ground::New { tcp_ports, .. } => {
            plan.sandbox.network.configure()?;
            sockets::open_and_hand_over(tcp_ports, channel)?;
            plan.sandbox.mounts.apply()?;
        }
        Ground::Kept(_) => {
            View::mount_processes()?;
            restraints::apply()?;
        }
    }
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let own = open(c"/proc/self", flags, Mode::empty()).during("open /proc/self")?;
    if let Ground::New {
        view: Some(view), ..
    } = plan.ground
    {
        return build(view, own, channel);
    }
    (channel.hand(Handle::Ready, own)).during("hand over /proc/self")?;

    let (true, Some(program)) = (channel.await_go(), plan.program) else {
        return Ok(());
    };
    // Init's memory is a copy of the harness's, with the scenarios and the CA's key in it. This
    // comes after Go because it also shuts the harness out of the id maps.
    set_dumpable_behavior(DumpableBehavior::NotDumpable).during("protect the harness's memory")?;
    let holds_terminal = matches!(plan.attachment, Attachment::Terminal);
    if holds_terminal {
        terminal::take_foreground().during("take over the terminal")?;
    }
    let pid = match program.start() {
        Ok(pid) => pid,
        Err(errno) => {
            channel.not_executed(errno);
            return Ok(());
        }
    };
    let is_kept = matches!(plan.ground, Ground::Kept(_));
    if is_kept && matches!(plan.attachment, Attachment::Detached(_)) {
        // SAFETY: init writes only to its channel.
        unsafe { descriptors::close_stdio() };
    }
    channel.started();
    channel.ended(reap_until(pid, holds_terminal).during("wait for the program")?);
    // While init lives on, the harness can tell that the program has left something running.
    while is_kept && retry_on_intr(|| wait(WaitOptions::empty())).is_ok() {}
    Ok(())
}

/// `own` is init's directory in `/proc`.
fn build<'a>(view: &'a View, own: OwnedFd, channel: &InitEnd<'_>) -> Result<(), Failure<'a>> {
    for name in [c"ns/user", c"ns/mnt", c"ns/net", c"ns/ipc"] {
        openat(&own, name, OFlags::CLOEXEC, Mode::empty())
            .and_then(|namespace| channel.hand(Handle::Namespace, namespace))
            .during("hand over a namespace")?;
    }
    (channel.hand(Handle::Store, View::mount_store()?)).during("hand over the store")?;
    (channel.hand(Handle::Ready, own)).during("hand over /proc/self")?;
    if channel.await_go() {
        view.enter()?;
        channel.started();
    }
    Ok(())
}

/// Reaps whatever is orphaned until `program` ends, and returns its wait status.
fn reap_until(program: Pid, holds_terminal: bool) -> Result<i32, Errno> {
    loop {
        match retry_on_intr(|| wait(WaitOptions::UNTRACED))? {
            Some((pid, status)) if pid == program && !status.stopped() => {
                return Ok(status.as_raw());
            }
            // Undoes Ctrl-Z: the user's shell cannot see the stop, so the terminal would hang.
            Some((_, status))
                if holds_terminal && status.stopping_signal() == Some(libc::SIGTSTP) =>
            {
                kill_current_process_group(Signal::CONT)?;
            }
            _ => {}
        }
    }
}

/// Keeps a bug from unwinding into the harness's code, which would then run twice.
struct ExitOnDrop;

impl Drop for ExitOnDrop {
    fn drop(&mut self) {
        exit()
    }
}

fn exit() -> ! {
    // SAFETY: `_exit` runs no handlers and flushes none of the harness's buffers.
    unsafe { libc::_exit(0) }
}
