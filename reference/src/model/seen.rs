//! What a transport or a session has seen on its way. Neither says what it means.

use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::documents::{Document, Metadata};
use super::http::demand::Demand;
use super::http::failure::Failure;
use super::http::firewall::Block;
use super::http::form::Quirk;
use super::http::reply::Reply;
use super::http::scope::{Link, Refusal};
use super::process::ProcessEvent;
use super::request_error::RequestError;
use super::revision::Revision;
use super::shapes::Deviation;
use super::transcript::Transcript;

pub enum Seen {
    Transport(Incident),
    Session(SessionEvent),
    Discovery(DiscoveryEvent),
    SignIn(SignInEvent),
    Process(ProcessEvent),
    Wire(Box<Transcript>),
}

/// What is kept of a reply.
#[derive(Clone, Debug)]
pub struct Excerpt {
    pub request: usize,
    pub status: u16,
    pub text: String,
}

impl From<&Reply> for Excerpt {
    fn from(reply: &Reply) -> Self {
        Self {
            request: reply.request,
            status: reply.status,
            text: reply.excerpt().to_owned(),
        }
    }
}

pub enum Incident {
    /// The URL, as it was written, was not requested.
    Refused {
        url: String,
        refusal: Refusal,
        is_a_document: bool,
    },
    LeftUnread {
        url: String,
        shortage: &'static str,
    },
    /// A whole reply came.
    Replied {
        rpc: Option<&'static str>,
        took: Duration,
    },
    Blocked {
        block: Block,
        url: Url,
        reply: Excerpt,
        is_after_a_call: bool,
    },
    Redirected {
        from: Url,
        status: u16,
        location: String,
        hop: Hop,
    },
}

/// What became of a redirect.
pub enum Hop {
    Loop,
    ToALogin {
        is_endpoint: bool,
    },
    /// It leaves the origin, and the request holds a secret.
    NotForSecrets,
    /// It only adds or drops a final slash, and loses TLS on the way.
    ByAProxysBackEnd,
    Followed {
        is_same_origin: bool,
    },
}

/// Which reply something is about.
#[derive(Clone, Copy)]
pub enum ReplyTo {
    Method(&'static str),
    Document,
    Demand,
}

pub enum SessionEvent {
    Quirks {
        quirks: Vec<Quirk>,
        to: ReplyTo,
        has_json: bool,
    },
    /// A browser would not hand this header to a script.
    Unexposed(&'static str),
    ExtraMember {
        method: &'static str,
        name: String,
    },
    Deviations {
        method: &'static str,
        deviations: Vec<Deviation>,
    },
    SessionUnknown {
        method: &'static str,
        reply: Excerpt,
        had_an_id: bool,
    },
    NotResumed {
        method: &'static str,
        status: u16,
    },
    InitializeRefused(Excerpt),
    /// The owner chose one revision, and the server another.
    RevisionDeclined {
        wanted: Revision,
        chosen: Revision,
    },
    /// None where the server names no revision at all.
    RevisionUnusable(Option<String>),
    HandshakeFailed {
        error: RequestError,
        is_legacy: bool,
        has_a_path: bool,
    },
    Acknowledged(Arc<Reply>),
    NotificationFailed(RequestError),
    ListFailed {
        error: RequestError,
        is_first_page: bool,
    },
    TooManyTools(usize),
    CursorRepeated(String),
    PagesLeft(String),
    ToolsUndeclared,
    /// A visitor whose handshake needed no credential was asked for one.
    LateDemand {
        method: &'static str,
        reply: Excerpt,
    },
}

pub enum DiscoveryEvent {
    Challenged(Box<Demand>),
    DocumentFailed {
        failure: Failure,
        url: Url,
    },
    /// The pointer has the shape of an issuer's document, and lies off the domain.
    PointerAtAnIssuer(String),
    Resource(Box<ResourceLookup>),
    /// The well-known documents answered after a challenge with this status.
    WellKnownAnswered {
        status: u16,
        is_old_layout: bool,
    },
    IssuerAbsent {
        listed: String,
        request: Option<usize>,
    },
    Issuer(IssuerLookup),
    TooManyIssuers {
        most: usize,
        unread: String,
    },
    NoMetadata {
        reply: Excerpt,
        /// The refusal is a web page, or bears the mark of a host's front door.
        is_a_platforms: bool,
    },
    /// A well-known path of a server that lets anyone list its tools answered 401.
    WellKnownGuarded {
        path: String,
        reply: Excerpt,
    },
}

/// What the pointer and both standard locations gave.
pub struct ResourceLookup {
    pub endpoint: Link,
    pub demand: Demand,
    pub pointer: Option<(Link, Document)>,
    pub path: (Link, Document),
    pub root: (Link, Document),
}

impl ResourceLookup {
    /// The document that a client goes by, and whether only the root location has it.
    pub fn first(&self) -> (Document, bool) {
        let at_pointer = self.pointer.as_ref().map(|(_, it)| it.clone());
        let specific = at_pointer
            .unwrap_or(Document::Absent(None))
            .or(self.path.1.clone());
        let is_root_copy = !matches!(specific, Document::Found(_));
        (specific.or(self.root.1.clone()), is_root_copy)
    }
}

pub struct IssuerLookup {
    pub metadata: Arc<Metadata>,
    /// As the resource metadata lists it. None for the document on the server's own host.
    pub listed: Option<String>,
    pub origin: String,
    /// The fields whose URLs are on a host that the owner has named.
    pub trusted: Vec<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SignInStep {
    Discovery,
    Registration,
    Authorization,
    Token,
    Refresh,
}

/// How an issuer let a step of the sign-in down.
pub enum Letdown {
    Redirects,
    UnknownResource,
    UnknownScope,
    /// Registration is only for those who have a token for it.
    WantsAToken,
    NotRouted,
    NoReply(Failure),
    NotBearer,
    UselessToken,
    Refuses,
}

pub enum SignInEvent {
    /// `told` is the whole sentence that the user gets, and `why` is its end.
    Broke {
        step: SignInStep,
        how: Letdown,
        told: String,
        why: String,
        quote: String,
    },
    /// A credential was refused, and so was the same request without it.
    Refused {
        method: &'static str,
        credential: Credential,
        with: Arc<Reply>,
        without: Arc<Reply>,
    },
    /// The token request that was refused works with the client's secret in the other place.
    OtherWayWorks { in_the_form: bool },
    /// The issuer was put to this test.
    Tried { trial: IssuerTrial, has_held: bool },
}

#[derive(Clone, Copy)]
pub enum IssuerTrial {
    /// It sent `iss`, which its document must announce.
    Iss,
    /// It refreshed a public client's token.
    Rotation,
    /// The server asked for more scopes.
    StepUp,
    OtherPort,
    OtherPath,
    OtherHost,
    WrongVerifier,
    UsedCode,
}

pub enum Credential {
    /// With the names of the headers that held it.
    Key(String),
    Token {
        token: String,
        resource: String,
        issuer: String,
    },
}

macro_rules! seen_from {
    ($($variant:ident($kind:ty)),*) => {$(
        impl From<$kind> for Seen {
            fn from(it: $kind) -> Self {
                Self::$variant(it)
            }
        }
    )*};
}
seen_from!(
    Transport(Incident),
    Session(SessionEvent),
    Discovery(DiscoveryEvent),
    SignIn(SignInEvent),
    Process(ProcessEvent),
    Wire(Box<Transcript>)
);
