//! The messages between init and the harness: a tag, a number, and perhaps text or a descriptor.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketFlags, SocketType, recv, recvmsg, send, sendmsg,
    socketpair,
};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use super::Failure;

const HANDED: u8 = 0;
const FAILED: u8 = 1;
const STARTED: u8 = 2;
const NOT_EXECUTED: u8 = 3;
const ENDED: u8 = 4;

/// Longer text is cut short.
const MAX_MESSAGE: usize = 512;

/// What a descriptor from init is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Handle {
    Listener,
    Dns,
    RawTcp,
    Namespace,
    Store,
    /// Init's directory in `/proc`, sent last. Its id would not do, since the `/proc` that the
    /// harness sees may count processes in another namespace.
    Ready,
}

impl Handle {
    fn from_number(number: i32) -> Option<Self> {
        let all = [
            Self::Listener,
            Self::Dns,
            Self::RawTcp,
            Self::Namespace,
            Self::Store,
            Self::Ready,
        ];
        all.into_iter().find(|&handle| handle as i32 == number)
    }
}

/// What the harness hears from init.
#[derive(Debug)]
pub(super) enum Event {
    Handed(Handle, OwnedFd),
    Failed { step: String, errno: Errno },
    Started,
    NotExecuted(Errno),
    Ended { wait_status: i32 },
    Closed,
}

/// The harness's end, and the descriptor from which init makes its own.
pub(super) fn pair() -> io::Result<(HarnessEnd, OwnedFd)> {
    let (harness, init) = socketpair(
        AddressFamily::UNIX,
        SocketType::SEQPACKET,
        SocketFlags::CLOEXEC,
        None,
    )?;
    // SAFETY: the `AsyncFd` owns the descriptor, and nothing replaces it.
    let harness = unsafe { AsyncFd::register_with_interest(harness, Interest::READABLE) }?;
    Ok((HarnessEnd(harness), init))
}

pub(super) struct HarnessEnd(AsyncFd<OwnedFd>);

impl HarnessEnd {
    pub(super) fn send_go(&self) -> io::Result<()> {
        send(&self.0, &[0], SendFlags::NOSIGNAL | SendFlags::DONTWAIT)?;
        Ok(())
    }

    /// Whether init still runs, once its last message has been received.
    pub(super) fn is_open(&self) -> bool {
        recv(&self.0, &mut [0; 1], RecvFlags::DONTWAIT | RecvFlags::PEEK) == Err(Errno::AGAIN)
    }

    pub(super) async fn receive(&self) -> io::Result<Event> {
        self.0.async_io(Interest::READABLE, try_receive).await
    }
}

fn try_receive(socket: &OwnedFd) -> io::Result<Event> {
    let mut bytes = [0; MAX_MESSAGE];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut ancillary = RecvAncillaryBuffer::new(&mut space);
    let received = recvmsg(
        socket,
        &mut [IoSliceMut::new(&mut bytes)],
        &mut ancillary,
        RecvFlags::DONTWAIT | RecvFlags::CMSG_CLOEXEC,
    )?;
    let descriptor = ancillary.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    let Some((&[tag, number @ ..], text)) = bytes[..received.bytes].split_first_chunk::<5>() else {
        return Ok(Event::Closed);
    };
    let number = i32::from_ne_bytes(number);
    Ok(match tag {
        HANDED => Event::Handed(
            Handle::from_number(number).ok_or(io::ErrorKind::InvalidData)?,
            // The kernel drops a descriptor that the receiver has no room for.
            descriptor.ok_or(Errno::MFILE)?,
        ),
        FAILED => Event::Failed {
            step: String::from_utf8_lossy(text).into_owned(),
            errno: Errno::from_raw_os_error(number),
        },
        STARTED => Event::Started,
        NOT_EXECUTED => Event::NotExecuted(Errno::from_raw_os_error(number)),
        ENDED => Event::Ended {
            wait_status: number,
        },
        _ => return Err(io::ErrorKind::InvalidData.into()),
    })
}

/// Init's end. It blocks, and does not allocate.
pub(super) struct InitEnd<'a>(pub BorrowedFd<'a>);

impl InitEnd<'_> {
    /// False if the harness has gone, or wants no program.
    pub(super) fn await_go(&self) -> bool {
        let received = retry_on_intr(|| recv(self.0, &mut [0; 1], RecvFlags::empty()));
        matches!(received, Ok((1, _)))
    }

    pub(super) fn hand(&self, handle: Handle, descriptor: OwnedFd) -> Result<(), Errno> {
        self.send(HANDED, handle as i32, "", &[descriptor.as_fd()])
    }

    pub(super) fn failed(&self, failure: &Failure<'_>) {
        self.report(FAILED, failure.errno.raw_os_error(), failure.step);
    }

    pub(super) fn started(&self) {
        self.report(STARTED, 0, "");
    }

    pub(super) fn not_executed(&self, errno: Errno) {
        self.report(NOT_EXECUTED, errno.raw_os_error(), "");
    }

    pub(super) fn ended(&self, wait_status: i32) {
        self.report(ENDED, wait_status, "");
    }

    fn report(&self, tag: u8, number: i32, text: &str) {
        // If the harness cannot be told, there is nobody else to tell.
        let _ = self.send(tag, number, text, &[]);
    }

    fn send(&self, tag: u8, number: i32, text: &str, fds: &[BorrowedFd<'_>]) -> Result<(), Errno> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut ancillary = SendAncillaryBuffer::new(&mut space);
        if !fds.is_empty() {
            ancillary.push(SendAncillaryMessage::ScmRights(fds));
        }
        let (tag, number) = ([tag], number.to_ne_bytes());
        let parts = [&tag[..], &number, text.as_bytes()].map(IoSlice::new);
        retry_on_intr(|| sendmsg(self.0, &parts, &mut ancillary, SendFlags::NOSIGNAL)).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn messages_arrive_whole_and_in_order() {
        let (harness, socket) = pair().unwrap();
        let init = InitEnd(socket.as_fd());
        init.hand(Handle::Dns, tempfile::tempfile().unwrap().into())
            .unwrap();
        init.failed(&Failure {
            step: "mount",
            errno: Errno::PERM,
        });
        init.ended(256);
        harness.send_go().unwrap();
        assert!(init.await_go());
        drop(socket);

        let next = async || harness.receive().await.unwrap();
        assert!(matches!(next().await, Event::Handed(Handle::Dns, _)));
        assert!(matches!(
            next().await,
            Event::Failed { step, errno: Errno::PERM } if step == "mount"
        ));
        assert!(matches!(next().await, Event::Ended { wait_status: 256 }));
        assert!(matches!(next().await, Event::Closed));
    }
}
