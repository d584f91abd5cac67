//! A private network for one program, in which every address is the harness's. Needs Linux, but
//! not root.
//!
//! It makes local servers look public and keeps a careless probe from reaching anything else. It
//! is no defence against a hostile one: the program keeps its user's files and Unix sockets.
//! [`Throwaway`] takes those away too.

#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod linux;
mod open_files;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use tokio::net::{TcpListener, UdpSocket};

#[cfg(target_os = "linux")]
pub(crate) use linux::{Refusals, Sandbox, Throwaway};
pub(crate) use open_files::raise_open_file_limit;
#[cfg(not(target_os = "linux"))]
pub(crate) use unsupported::{Refusals, Sandbox, Throwaway};

/// The harness's side of one sandbox's network. The kernel frees that network once these, and the
/// connections accepted from them, are dropped.
pub(crate) struct Sockets {
    /// Wildcard listeners for each port, IPv4 and, if the kernel has it, IPv6. An accepted
    /// stream's `local_addr` is the address that the program dialled.
    pub listeners: Vec<TcpListener>,
    /// Bound to 127.0.0.1:53.
    pub dns: UdpSocket,
    pub refusals: Refusals,
}
