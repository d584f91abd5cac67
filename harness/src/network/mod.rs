//! The two ways to make local servers look public.

mod passage;
pub(crate) mod proxy;
mod sandboxed;

pub(crate) use passage::Passage;
pub(crate) use sandboxed::SandboxedNetwork;

use std::time::Duration;

use tokio::net::{TcpListener, TcpStream};

/// How long to wait for a descriptor to come free when none is left to accept with.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(10);

/// Hands each connection to `serve`, for ever.
pub(crate) async fn accept_all(
    listeners: &[TcpListener],
    mut serve: impl FnMut(TcpStream),
) -> std::convert::Infallible {
    loop {
        let accepted = std::future::poll_fn(|context| {
            let mut polls = listeners
                .iter()
                .map(|listener| listener.poll_accept(context));
            polls
                .find(std::task::Poll::is_ready)
                .unwrap_or(std::task::Poll::Pending)
        });
        match accepted.await {
            Ok((stream, _)) => serve(stream),
            Err(_) => tokio::time::sleep(ACCEPT_BACKOFF).await,
        }
    }
}

/// Hands over the connections that a program made just before it ended. The kernel is asked
/// directly, as the runtime may not have heard of them yet.
fn accept_waiting(listeners: Vec<TcpListener>, mut serve: impl FnMut(TcpStream)) {
    for listener in listeners
        .into_iter()
        .filter_map(|listener| listener.into_std().ok())
    {
        while let Ok((stream, _)) = listener.accept() {
            stream
                .set_nonblocking(true)
                .and_then(|()| TcpStream::from_std(stream))
                .into_iter()
                .for_each(&mut serve);
        }
    }
}
