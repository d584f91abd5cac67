//! Starts a program as an ordinary child of the harness.

use std::io;
use std::process::Stdio;

use futures_util::future::BoxFuture;
#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

#[cfg(target_os = "linux")]
use super::strays::Mark;
use super::{Ending, Launch, Pipes, Streams, Tree};

/// Keeps Ctrl-C from the program, so that the harness decides when it ends.
#[cfg(windows)]
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub(super) struct HostTree {
    /// Killed on drop, and then reaped by tokio.
    child: Child,
    #[cfg(unix)]
    pid: Pid,
    #[cfg(unix)]
    leads_group: bool,
    #[cfg(target_os = "linux")]
    mark: Mark,
}

pub(super) fn spawn(launch: &Launch) -> io::Result<(HostTree, Pipes)> {
    let mut command = Command::new(&launch.program);
    command
        .args(&launch.args)
        .env_clear()
        .envs(launch.env.iter().map(|(name, value)| (name, value)))
        .kill_on_drop(true);
    if let Some(folder) = &launch.folder {
        command.current_dir(folder);
    }

    let input = match &launch.streams {
        Streams::Piped(bytes) => Some(bytes.clone()),
        Streams::Talking => Some(Vec::new()),
        Streams::Captured | Streams::Inherited => None,
    };
    // A program that shares the terminal has to stay in its foreground process group.
    let captured = launch.streams != Streams::Inherited;
    if captured {
        command
            .stdin(input.as_ref().map_or_else(Stdio::null, |_| Stdio::piped()))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(windows)]
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    }
    #[cfg(target_os = "linux")]
    let mark = Mark::put_on(&mut command);

    let mut child = command.spawn()?;
    let pipes = Pipes {
        stdin: child.stdin.take().zip(input),
        stdout: child.stdout.take(),
        stderr: child.stderr.take(),
    };
    let tree = HostTree {
        #[cfg(unix)]
        pid: child
            .id()
            .and_then(|id| Pid::from_raw(id.cast_signed()))
            .expect("a child has an id until it is waited for"),
        #[cfg(unix)]
        leads_group: captured,
        #[cfg(target_os = "linux")]
        mark,
        child,
    };
    Ok((tree, pipes))
}

impl Tree for HostTree {
    fn wait(&mut self) -> BoxFuture<'_, io::Result<Ending>> {
        Box::pin(async { self.child.wait().await.map(Ending::from) })
    }

    #[cfg(unix)]
    fn ask_to_end(&self) {
        let _ = kill_process_group(self.pid, Signal::TERM);
    }

    #[cfg(target_os = "linux")]
    fn has_strays(&self) -> bool {
        self.mark.has_bearers(self.pid)
    }

    #[cfg(all(unix, not(target_os = "linux")))]
    fn has_strays(&self) -> bool {
        rustix::process::test_kill_process_group(self.pid).is_ok()
    }
}

/// A launcher such as `npx.cmd` runs the program as its child, which would outlive it.
#[cfg(windows)]
impl Drop for HostTree {
    fn drop(&mut self) {
        if let Some(id) = self.child.id() {
            let mut command = std::process::Command::new("taskkill");
            let _ = command.args(["/T", "/F", "/PID", &id.to_string()]).output();
        }
    }
}

#[cfg(unix)]
impl Drop for HostTree {
    fn drop(&mut self) {
        if self.leads_group {
            // Fails when the group is already empty, as it usually is.
            let _ = kill_process_group(self.pid, Signal::KILL);
        }
        #[cfg(target_os = "linux")]
        self.mark.kill_bearers(self.pid);
    }
}
