//! Shuts the ways to the host that no namespace covers.

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO,
    c_int, c_ulong, sock_filter, sock_fprog,
};
use rustix::io::Errno;

use super::super::{During, Failure, checked};

const CAP_NET_ADMIN: c_ulong = 12;
const CAP_SYS_ADMIN: c_ulong = 21;

/// Places in struct seccomp_data.
const NUMBER: u32 = 0;
const FIRST_ARGUMENT: u32 = if cfg!(target_endian = "big") { 20 } else { 16 };

/// The kernel's keyrings are the user's own, and a socket of the family vsock leads out of a
/// virtual machine.
static FILTER: [sock_filter; 10] = [
    statement(BPF_LD | BPF_W | BPF_ABS, NUMBER),
    skip_if(libc::SYS_add_key as u32, 7, 0),
    skip_if(libc::SYS_request_key as u32, 6, 0),
    skip_if(libc::SYS_keyctl as u32, 5, 0),
    skip_if(libc::SYS_socket as u32, 0, 2),
    statement(BPF_LD | BPF_W | BPF_ABS, FIRST_ARGUMENT),
    skip_if(libc::AF_VSOCK as u32, 1, 0),
    statement(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    refuse(libc::EAFNOSUPPORT),
    refuse(libc::ENOSYS),
];

/// Runs in init, from which the program inherits it all.
pub(in super::super) fn apply() -> Result<(), Failure<'static>> {
    // With these, root could make a mount writable or change the network.
    for capability in [CAP_NET_ADMIN, CAP_SYS_ADMIN] {
        set(libc::PR_CAPBSET_DROP, capability, 0).during("give up a capability")?;
    }
    set(libc::PR_SET_NO_NEW_PRIVS, 1, 0).during("give up new privileges")?;
    let program = sock_fprog {
        len: FILTER.len() as u16,
        filter: FILTER.as_ptr().cast_mut(),
    };
    let address = (&raw const program).expose_provenance() as c_ulong;
    set(
        libc::PR_SET_SECCOMP,
        libc::SECCOMP_MODE_FILTER.into(),
        address,
    )
    .during("filter system calls")
}

fn set(option: c_int, first: c_ulong, second: c_ulong) -> Result<(), Errno> {
    const NONE: c_ulong = 0;
    // SAFETY: none of the options above writes to memory, and the filter outlives the call.
    checked(unsafe { libc::prctl(option, first, second, NONE, NONE) }).map(drop)
}

const fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt: 0,
        jf: 0,
        k,
    }
}

const fn skip_if(value: u32, if_equal: u8, otherwise: u8) -> sock_filter {
    sock_filter {
        jt: if_equal,
        jf: otherwise,
        ..statement(BPF_JMP | BPF_JEQ | BPF_K, value)
    }
}

const fn refuse(errno: c_int) -> sock_filter {
    statement(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | errno as u32)
}
