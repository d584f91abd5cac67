//! The layer that records each request and its reply, whatever answers behind it.

use std::net::IpAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::{HeaderMap, StatusCode, Uri, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Frame, SizeHint};
use jiff::Timestamp;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::record::{Dialled, Exchange, Fate, HarmDone, Meaning, Reply, Role};
use super::recorder::Recorder;

const MOST_REQUEST_BYTES: usize = 256 << 10;

/// What every task of one set of servers shares.
pub(crate) struct Wire {
    pub recorder: Recorder,
    pub tasks: TaskTracker,
    pub stopping: CancellationToken,
}

/// The connection that a request came on.
pub(crate) struct Peer {
    pub place: Option<usize>,
    pub to: Dialled,
    pub tls: bool,
    pub bad_certificate: bool,
    pub opened: Timestamp,
    pub ready: Timestamp,
    pub used: AtomicBool,
}

/// Lets whatever answers say what the request was, even if it never replies.
#[derive(Clone)]
pub(crate) struct Labeller {
    wire: Arc<Wire>,
    place: Option<usize>,
}

impl Labeller {
    pub fn recorder(&self) -> &Recorder {
        &self.wire.recorder
    }

    pub fn set_role(&self, role: Role) {
        self.recorder()
            .update_exchange(self.place, |exchange| exchange.role = role);
    }

    pub fn set_harms(&self, harms: Vec<HarmDone>) {
        self.recorder()
            .update_exchange(self.place, |exchange| exchange.harms = harms);
    }
}

/// What a reply holds and means. It travels as an extension of the response.
#[derive(Clone, Default)]
pub(crate) struct Content {
    pub body: String,
    pub message: Option<String>,
    pub meaning: Meaning,
    pub is_altered: bool,
    pub is_a_rate_limit: bool,
}

/// Marks a response that is not to be sent: its connection fails instead.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the server dropped the connection")]
pub(crate) struct Dropped;

impl Dropped {
    /// Where there is no connection to drop, its body fails.
    pub fn response() -> Response {
        let failure = futures_util::stream::iter([Err::<Bytes, _>(Self)]);
        let body = Body::from_stream(failure);
        (StatusCode::BAD_GATEWAY, axum::Extension(Self), body).into_response()
    }
}

pub(crate) async fn record(
    State(wire): State<Arc<Wire>>,
    request: Request,
    next: Next,
) -> Response {
    let (mut parts, body) = request.into_parts();
    let peer = parts.extensions.get::<Arc<Peer>>().cloned();
    let url = url_of(&parts, peer.as_deref());
    let first_use = peer
        .as_ref()
        .filter(|peer| !peer.used.swap(true, Ordering::Relaxed));
    if let Some(peer) = first_use {
        wire.recorder
            .update_connection(peer.place, |connection| connection.fate = Fate::Used);
    }
    let place = wire.recorder.exchange(|arrived| Exchange {
        started: first_use.map_or(arrived, |peer| peer.opened),
        connected: first_use.map_or(arrived, |peer| peer.ready),
        arrived,
        ended: None,
        address: peer.as_ref().and_then(|peer| peer.to.address),
        http_version: format!("{:?}", parts.version),
        method: parts.method.to_string(),
        url: url.clone(),
        headers: pairs(&parts.headers),
        body: String::new(),
        unfinished: !body.is_end_stream(),
        role: Role::Ordinary,
        bad_certificate: peer.as_ref().is_some_and(|peer| peer.bad_certificate),
        dropped: false,
        reply: None,
        harms: Vec::new(),
    });
    let label = Labeller {
        wire: wire.clone(),
        place,
    };
    let end = EndOnDrop(label.clone());
    let Ok(uri) = url.parse::<Uri>() else {
        let response = StatusCode::BAD_REQUEST.into_response();
        return finish(response, &label, false);
    };
    parts.uri = uri;
    parts.extensions.insert(label.clone());

    // In a task of its own, so that a request is read and labelled though its sender has left.
    let (mut sender, receiver) = oneshot::channel();
    let stopping = wire.stopping.clone();
    wire.tasks.spawn(async move {
        let answer = async {
            let note = |text| {
                (label.recorder()).update_exchange(place, |exchange| {
                    (exchange.body, exchange.unfinished) = (text, false);
                });
            };
            let body = match Limited::new(body, MOST_REQUEST_BYTES).collect().await {
                Ok(body) => body.to_bytes(),
                Err(error) if error.is::<LengthLimitError>() => {
                    note(String::new());
                    return StatusCode::PAYLOAD_TOO_LARGE.into_response();
                }
                Err(_) => return StatusCode::BAD_REQUEST.into_response(),
            };
            note(String::from_utf8_lossy(&body).into_owned());
            next.run(Request::from_parts(parts, body.into())).await
        };
        let response = tokio::select! {
            biased;
            response = answer => response,
            () = sender.closed() => return,
            () = stopping.cancelled() => return,
        };
        let response = finish(response, &label, sender.is_closed());
        // A client that has left is not an error here: the record says that it did not hear.
        let _ = sender.send(response);
    });
    match receiver.await {
        Ok(response) => response.map(|body| Body::new(Ending { body, _end: end })),
        Err(_stopped) => std::future::pending().await,
    }
}

fn finish(mut response: Response, label: &Labeller, unheard: bool) -> Response {
    if response.extensions().get::<Dropped>().is_some() {
        (label.recorder()).update_exchange(label.place, |exchange| exchange.dropped = true);
        return response;
    }
    let content: Content = response.extensions_mut().remove().unwrap_or_default();
    let reply = Reply {
        sent: label.recorder().now(),
        status: response.status().as_u16(),
        headers: pairs(response.headers()),
        body: content.body,
        message: content.message,
        meaning: content.meaning,
        unheard,
        altered: content.is_altered,
        rate_limit: content.is_a_rate_limit,
    };
    label
        .recorder()
        .update_exchange(label.place, |exchange| exchange.reply = Some(reply));
    response
}

/// The URL that the client asked for, as far as the request and its connection show it.
fn url_of(parts: &http::request::Parts, peer: Option<&Peer>) -> String {
    let scheme = match peer {
        Some(peer) if peer.tls => "https",
        // A client may hand a proxy an https URL in the clear, and leave TLS to it.
        Some(peer) if peer.to.address.is_some() || peer.to.host.is_some() => "http",
        _ => parts.uri.scheme_str().unwrap_or("http"),
    };
    let from_header = parts
        .headers
        .get(header::HOST)
        .and_then(|host| host.to_str().ok());
    let named = parts
        .uri
        .authority()
        .map(|authority| authority.as_str())
        .or(from_header);
    let authority = named.map(String::from).or_else(|| {
        let to = &peer?.to;
        let address = to.address.map(|address| match address {
            IpAddr::V4(address) => address.to_string(),
            IpAddr::V6(address) => format!("[{address}]"),
        });
        Some(format!("{}:{}", to.host.clone().or(address)?, to.port))
    });
    let path = parts.uri.path_and_query().map_or("/", |path| path.as_str());
    format!("{scheme}://{}{path}", authority.unwrap_or_default())
}

fn pairs(headers: &HeaderMap) -> Vec<(String, String)> {
    let text = |value: &http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
    headers
        .iter()
        .map(|(name, value)| (name.to_string(), text(value)))
        .collect()
}

struct EndOnDrop(Labeller);

impl Drop for EndOnDrop {
    fn drop(&mut self) {
        let now = self.0.recorder().now();
        self.0
            .recorder()
            .update_exchange(self.0.place, |exchange| exchange.ended = Some(now));
    }
}

/// A body that notes when it is done with.
struct Ending {
    body: Body,
    _end: EndOnDrop,
}

impl HttpBody for Ending {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.body).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
