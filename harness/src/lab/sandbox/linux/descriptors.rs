//! The descriptors that init starts with: three standard streams, its channel, and no others.

use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};

use libc::c_uint;
use rustix::fs::{Mode, OFlags, RawDir, open};
use rustix::io::Errno;
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

use super::checked;
use crate::lab::process::Pipes;

const FIRST_AFTER_STDIO: RawFd = 3;

/// The program's ends of its standard streams.
pub(super) struct Stdio {
    stdin: OwnedFd,
    stdout: OwnedFd,
    stderr: OwnedFd,
}

impl Stdio {
    pub(super) fn captured(has_input: bool) -> io::Result<(Self, Pipes)> {
        let (stdin, stdin_writer) = if has_input {
            let (reader, writer) = pipe_with(PipeFlags::CLOEXEC)?;
            (reader, Some(ChildStdin::from_std(writer.into())?))
        } else {
            (File::open("/dev/null")?.into(), None)
        };
        let (stdout_reader, stdout) = pipe_with(PipeFlags::CLOEXEC)?;
        let (stderr_reader, stderr) = pipe_with(PipeFlags::CLOEXEC)?;
        let pipes = Pipes {
            stdin: stdin_writer.map(|pipe| (pipe, Vec::new())),
            stdout: Some(ChildStdout::from_std(stdout_reader.into())?),
            stderr: Some(ChildStderr::from_std(stderr_reader.into())?),
        };
        let stdio = Self {
            stdin,
            stdout,
            stderr,
        };
        Ok((stdio, pipes))
    }

    /// Runs in init.
    pub(super) fn install(&self) -> Result<(), Errno> {
        dup2_stdin(&self.stdin)?;
        dup2_stdout(&self.stdout)?;
        dup2_stderr(&self.stderr)
    }
}

/// Lets the harness see when the program closes a stream.
///
/// # Safety
///
/// Nothing may use a standard stream afterwards.
pub(super) unsafe fn close_stdio() {
    for fd in 0..FIRST_AFTER_STDIO {
        // SAFETY: `Stdio::install` has opened it, and the caller has given it up.
        unsafe { rustix::io::close(fd) };
    }
}

/// Init never executes anything, so close-on-exec does not help it: it would hold every other
/// scenario's pipes and connections open for as long as it lives.
///
/// # Safety
///
/// Nothing may use or drop any other descriptor afterwards, except the standard streams.
pub(super) unsafe fn close_all_but(kept: BorrowedFd<'_>) -> Result<(), Errno> {
    let kept = kept.as_raw_fd();
    let ranges = [(FIRST_AFTER_STDIO, kept - 1), (kept + 1, RawFd::MAX)];
    for (first, last) in ranges.into_iter().filter(|(first, last)| first <= last) {
        // SAFETY: takes no pointers, and the caller has given these descriptors up.
        let closed = unsafe { libc::syscall(libc::SYS_close_range, first, last, 0 as c_uint) };
        if checked(closed).is_err() {
            // SAFETY: the caller's promise is the same.
            return unsafe { close_one_by_one(kept) };
        }
    }
    Ok(())
}

/// For kernels before 5.9, and seccomp filters of that age.
///
/// # Safety
///
/// As for [`close_all_but`].
unsafe fn close_one_by_one(kept: RawFd) -> Result<(), Errno> {
    let directory = open(c"/proc/self/fd", OFlags::DIRECTORY, Mode::empty())?;
    let mut buffer = [MaybeUninit::uninit(); 2048];
    let mut entries = RawDir::new(&directory, &mut buffer);
    while let Some(entry) = entries.next() {
        let entry = entry?;
        let name = entry.file_name().to_str().unwrap_or_default();
        if let Ok(fd @ FIRST_AFTER_STDIO..) = name.parse()
            && fd != kept
            && fd != directory.as_raw_fd()
        {
            // SAFETY: it is open, being listed, and the caller has given it up.
            unsafe { rustix::io::close(fd) };
        }
    }
    Ok(())
}
