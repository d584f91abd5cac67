//! Shows hyper a client's departure a few polls late.
//!
//! hyper drops requests that it has read but not yet handed over once it sees the connection
//! end. A client could then send one and leave, and it would be missing from the record.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

const POLLS_OF_GRACE: u8 = 16;

pub(super) struct LateClose<S> {
    stream: S,
    grace: u8,
}

impl<S> LateClose<S> {
    pub fn new(stream: S) -> Self {
        Self {
            stream,
            grace: POLLS_OF_GRACE,
        }
    }

    fn spend_grace(&mut self) -> bool {
        let had_some = self.grace > 0;
        self.grace = self.grace.saturating_sub(1);
        had_some
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for LateClose<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let polled = Pin::new(&mut self.stream).poll_read(context, buffer);
        if polled.is_ready() && buffer.filled().len() == before && self.spend_grace() {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        polled
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for LateClose<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        match Pin::new(&mut self.stream).poll_write(context, bytes) {
            Poll::Ready(Err(_)) if self.spend_grace() => Poll::Ready(Ok(bytes.len())),
            polled => polled,
        }
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        match Pin::new(&mut self.stream).poll_flush(context) {
            Poll::Ready(Err(_)) if self.spend_grace() => Poll::Ready(Ok(())),
            polled => polled,
        }
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
