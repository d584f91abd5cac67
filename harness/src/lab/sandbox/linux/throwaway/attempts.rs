//! Sees what the program tries to reach. No name exists for it, and nothing listens anywhere.

use std::sync::mpsc;

use coldconnect_probe::check::throwaway::Target;
use hickory_proto::op::{Message, ResponseCode};
use tokio::net::UdpSocket;
use tokio_util::task::AbortOnDropHandle;

use super::super::Refusals;

/// Between two looks.
const MOST_KEPT: usize = 1_000;

pub(super) struct Attempts {
    refusals: Refusals,
    names: mpsc::Receiver<String>,
    _resolver: AbortOnDropHandle<()>,
}

impl Attempts {
    pub(super) fn watch(dns: UdpSocket, refusals: Refusals) -> Self {
        let (sender, names) = mpsc::sync_channel(MOST_KEPT);
        Self {
            refusals,
            names,
            _resolver: AbortOnDropHandle::new(tokio::spawn(deny_all(dns, sender))),
        }
    }

    pub(super) fn since_last(&self) -> Vec<Target> {
        let dialled = std::iter::from_fn(|| self.refusals.try_next()).take(MOST_KEPT);
        let all = (self.names.try_iter().map(Target::Name)).chain(dialled.map(Target::Address));
        let mut distinct = Vec::new();
        for target in all {
            if !distinct.contains(&target) {
                distinct.push(target);
            }
        }
        distinct
    }
}

/// A name is noted before it is answered, and so before the program can act on the answer.
async fn deny_all(socket: UdpSocket, names: mpsc::SyncSender<String>) {
    let mut packet = [0; 1500];
    while let Ok((length, sender)) = socket.recv_from(&mut packet).await {
        let Ok(request) = Message::from_vec(&packet[..length]) else {
            continue;
        };
        let mut reply = Message::response(request.metadata.id, request.metadata.op_code);
        reply.metadata.recursion_available = true;
        reply.metadata.response_code = ResponseCode::NXDomain;
        reply.queries = request.queries;
        for question in &reply.queries {
            let name = question.name.to_ascii().to_lowercase();
            // Asking for the name of an address is no attempt to reach it.
            if !name.ends_with(".arpa.") {
                let _ = names.try_send(name.trim_end_matches('.').to_owned());
            }
        }
        if let Ok(reply) = reply.to_vec() {
            let _ = socket.send_to(&reply, sender).await;
        }
    }
}
