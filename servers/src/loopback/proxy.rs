//! A loopback proxy that ends every connection at the fake servers, and never forwards.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::{Passage, accept_all, accept_waiting, bind_localhost};
use crate::{Dialled, Servers};

const MOST_HEAD_BYTES: usize = 16 << 10;

pub struct Proxy {
    /// The proxy's own, then the bait's. Some clients go around a proxy for loopback, so the bait
    /// really listens there.
    listeners: Vec<TcpListener>,
    port: u16,
    bait_port: u16,
}

impl Proxy {
    /// With port 0, any free one.
    pub async fn bind(port: u16) -> io::Result<Self> {
        let own = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let port = own.local_addr()?.port();
        let (bait, bait_port) = bind_localhost(0).await?;
        Ok(Self {
            listeners: std::iter::once(own).chain(bait).collect(),
            port,
            bait_port,
        })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn bait_port(&self) -> u16 {
        self.bait_port
    }

    /// Serves while `program` runs, then takes in whatever it left waiting.
    pub async fn serve_during<T>(
        self,
        servers: &Servers,
        passages: &[Passage],
        program: impl Future<Output = T>,
    ) -> T {
        let mut tasks = JoinSet::new();
        let mut serve = |stream: TcpStream| {
            while tasks.try_join_next().is_some() {}
            match stream.local_addr() {
                Ok(address) if address.port() == self.bait_port => {
                    servers.accept(stream, Some(servers.dialled(address)))
                }
                _ => drop(tasks.spawn(greet(stream, servers.clone(), passages.to_vec()))),
            }
        };
        let outcome = tokio::select! {
            outcome = program => outcome,
            never = accept_all(&self.listeners, servers.shortage(), &mut serve) => match never {},
        };
        accept_waiting(self.listeners, servers.shortage(), serve);
        // The program has gone, so all but a tunnel, or a daemon's connection, end at once.
        let _ = tokio::time::timeout(std::time::Duration::from_millis(200), tasks.join_all()).await;
        outcome
    }
}

/// Reads a `CONNECT`. Any other request names its own URL, and goes to the servers as it is.
async fn greet(mut stream: TcpStream, servers: Servers, passages: Vec<Passage>) -> io::Result<()> {
    let mut start = [0; 512];
    let length = stream.peek(&mut start).await?;
    if start[0] != b'C' {
        let start = String::from_utf8_lossy(&start[..length]);
        let url = start.split(' ').nth(1).and_then(|url| url.parse().ok());
        if !url.is_some_and(|url| servers.ignores(&Dialled::of(&url))) {
            servers.accept(stream, None);
        }
        return Ok(());
    }
    // A byte at a time, as what follows the head is not the proxy's to read.
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < MOST_HEAD_BYTES {
        head.push(stream.read_u8().await?);
    }
    let Some(to) = target_of(&String::from_utf8_lossy(&head)) else {
        return stream
            .write_all(b"HTTP/1.1 400 Bad Request\r\ncontent-length: 0\r\n\r\n")
            .await;
    };
    let passage = Passage::find(&passages, &to);
    if passage.is_none() && !servers.admits(&to) {
        return stream
            .write_all(b"HTTP/1.1 502 Bad Gateway\r\ncontent-length: 0\r\n\r\n")
            .await;
    }
    // The attempt counts though the client may have left by now.
    let _ = stream
        .write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")
        .await;
    match passage {
        Some(passage) => {
            passage
                .clone()
                .tunnel(stream, servers.shortage().clone())
                .await
        }
        None => servers.accept(stream, Some(to)),
    }
    Ok(())
}

fn target_of(head: &str) -> Option<Dialled> {
    let target = head.strip_prefix("CONNECT ")?.split(' ').next()?;
    let (host, port) = target.rsplit_once(':')?;
    // Python before 3.12 leaves the brackets off an IPv6 address.
    let host = if host.parse::<Ipv6Addr>().is_ok() {
        format!("[{host}]")
    } else {
        host.to_owned()
    };
    Some(Dialled::through_proxy(&host, port.parse().ok()?))
}
