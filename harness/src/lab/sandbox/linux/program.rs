//! Starts the program from init.
//!
//! This is `posix_spawn` by hand. The C library's own takes a lock in some versions, and another
//! thread may have held that lock at the moment of the clone.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::{io, iter, ptr};

use rustix::io::Errno;
use rustix::process::{Pid, Resource, Rlimit, chdir, setrlimit};

use super::{checked, signals};
use crate::lab::process::Launch;
use crate::lab::sandbox::open_files;

/// A [`Launch`] in the form that `execve` takes.
pub(super) struct Program {
    path: CString,
    args: CStringArray,
    env: CStringArray,
    folder: Option<CString>,
    open_file_limit: Option<Rlimit>,
}

/// Shared between init and its child, until the child executes the program or exits.
struct Attempt<'a> {
    program: &'a Program,
    error: Option<Errno>,
}

#[repr(align(16))]
struct Stack {
    _bytes: [u8; 32 * 1024],
}

impl Program {
    pub(super) fn new(launch: &Launch) -> io::Result<Self> {
        let path = launch.program.as_os_str();
        let args = iter::once(path).chain(launch.args.iter().map(AsRef::as_ref));
        // The last value of a name wins, as it does on the host.
        let env: BTreeMap<_, _> = launch.env.iter().cloned().collect();
        let env = env.into_iter().map(|(k, v)| [k, v].join(OsStr::new("=")));
        Ok(Self {
            path: CString::new(path.as_bytes())?,
            args: CStringArray::new(args)?,
            env: CStringArray::new(env)?,
            folder: (launch.folder.as_ref())
                .map(|folder| CString::new(folder.as_os_str().as_bytes()))
                .transpose()?,
            open_file_limit: open_files::limit_for_programs(),
        })
    }

    /// Runs in init. Sharing memory with the child spares a second copy of the page tables.
    pub(super) fn start(&self) -> Result<Pid, Errno> {
        let mut stack = MaybeUninit::<Stack>::uninit();
        let stack_top = stack.as_mut_ptr().wrapping_add(1).cast();
        let mut attempt = Attempt {
            program: self,
            error: None,
        };
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: CLONE_VFORK suspends init until the child is done with `stack` and `attempt`,
        // and no signal handler is left that could run on that stack.
        let cloned = unsafe { libc::clone(execute, stack_top, flags, (&raw mut attempt).cast()) };
        let pid = checked(cloned)?;
        match attempt.error {
            Some(errno) => Err(errno),
            None => Pid::from_raw(pid).ok_or(Errno::SRCH),
        }
    }
}

extern "C" fn execute(attempt: *mut c_void) -> c_int {
    // SAFETY: `Program::start` passes its `Attempt`, and is suspended while this runs.
    let attempt = unsafe { &mut *attempt.cast::<Attempt<'_>>() };
    let program = attempt.program;
    if let Some(limit) = program.open_file_limit {
        let _ = setrlimit(Resource::Nofile, limit);
    }
    if let Some(Err(errno)) = program.folder.as_deref().map(chdir) {
        attempt.error = Some(errno);
        return libc::EXIT_FAILURE;
    }
    signals::unblock_all();
    let (args, env) = (program.args.as_ptr(), program.env.as_ptr());
    // SAFETY: a C string and two null-terminated arrays of them, all owned by `program`.
    attempt.error = checked(unsafe { libc::execve(program.path.as_ptr(), args, env) }).err();
    libc::EXIT_FAILURE
}

/// A null-terminated array of pointers to C strings.
struct CStringArray {
    _strings: Vec<CString>,
    pointers: Vec<*const c_char>,
}

// SAFETY: the pointers lead only to the heap buffers of `_strings`, which never change or move.
unsafe impl Send for CStringArray {}
// SAFETY: as above; nothing is written after construction.
unsafe impl Sync for CStringArray {}

impl CStringArray {
    fn new(items: impl Iterator<Item = impl AsRef<OsStr>>) -> io::Result<Self> {
        let strings = items
            .map(|item| CString::new(item.as_ref().as_bytes()))
            .collect::<Result<Vec<_>, _>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr());
        Ok(Self {
            pointers: pointers.chain([ptr::null()]).collect(),
            _strings: strings,
        })
    }

    fn as_ptr(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }
}
