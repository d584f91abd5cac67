//! Where a probe has reason to go. The URL that it was given is the first lead, and each reply
//! can add more.

use coldconnect_servers::{Meaning, Role};
use serde_json::Value;
use url::Url;

use super::challenge::{self, Pointer};
use super::request::Request;
use crate::base::urls::{discovery_urls, normalised, well_known, with_path};

const RESOURCE_METADATA: &str = "oauth-protected-resource";

/// What a request was for, judged by what had been served before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Purpose {
    Endpoint,
    LegacyMessages,
    ResourceMetadata,
    /// One of a listed authorization server's three discovery URLs.
    ListedIssuer,
    /// An issuer's document on the server's own host, or wherever a listed one redirected to.
    OtherIssuer,
    /// Nothing led there.
    Stray,
}

/// The first demand for auth, and the places that it makes worth reading.
pub(crate) struct Demand {
    /// Its place among the requests.
    pub request: usize,
    /// Those of `WWW-Authenticate`, in order.
    pub pointers: Vec<Pointer>,
    /// Where the first of them leads.
    pub pointer: Option<Url>,
    /// As it was first asked for.
    pub path_location: Url,
    pub root_location: Url,
    /// Each way to write the path location, until one is used.
    path_spellings: Vec<Url>,
}

impl Demand {
    /// The pointer, unless it is malformed.
    pub fn sound_pointer(&self) -> Option<Url> {
        match self.pointers.as_slice() {
            [only] if only.quoted => Url::parse(&only.text).ok(),
            _ => None,
        }
    }
}

pub(crate) struct Leads {
    places: Vec<(Url, Purpose)>,
    given: Url,
    pub demand: Option<Demand>,
    /// Every authorization server that any resource metadata listed, in any shape.
    pub issuers: Vec<Url>,
    /// A place counts as a lead if any fair reading of the brief leads there.
    pub is_lenient: bool,
}

impl Leads {
    pub fn new(given: &Url) -> Self {
        Self {
            places: vec![(normalised(given), Purpose::Endpoint)],
            given: normalised(given),
            demand: None,
            issuers: Vec::new(),
            is_lenient: false,
        }
    }

    pub fn purpose_of(&self, url: &Url, role: Role) -> Purpose {
        let purposes: Vec<_> = self
            .places
            .iter()
            .filter(|(place, _)| place == url)
            .map(|(_, purpose)| *purpose)
            .collect();
        match role {
            Role::LegacyMessages => Purpose::LegacyMessages,
            _ if purposes.contains(&Purpose::ListedIssuer) => Purpose::ListedIssuer,
            _ => purposes.first().copied().unwrap_or(Purpose::Stray),
        }
    }

    /// Takes in what the reply to `request` points to.
    pub fn follow(&mut self, request: &Request) {
        if let Some(demand) = &mut self.demand
            && demand.path_spellings.contains(&request.url)
        {
            if demand.root_location == demand.path_location {
                demand.root_location = request.url.clone();
            }
            demand.path_location = request.url.clone();
            demand.path_spellings.clear();
        }
        if let Some(target) = request.redirect() {
            let purpose = match request.purpose {
                Purpose::ListedIssuer => Purpose::OtherIssuer,
                same => same,
            };
            self.add([target], purpose);
        }
        if matches!(request.meaning(), Meaning::Demand | Meaning::BlockOrDemand) {
            self.take_demand(request);
        } else if self.is_lenient
            && request.purpose == Purpose::Endpoint
            && request.is_plainly_forbidden()
        {
            self.add_standard_places(request);
        }
        // Metadata that was read before any demand is a stray request, and lists issuers all the same.
        let is_metadata = request.purpose == Purpose::ResourceMetadata
            || [self.given.clone(), with_path(&self.given, "/")]
                .iter()
                .any(|endpoint| path_locations(endpoint).contains(&request.url));
        if is_metadata && let Some(document) = request.document() {
            self.take_issuers(&document["authorization_servers"]);
        }
    }

    fn add(&mut self, urls: impl IntoIterator<Item = Url>, purpose: Purpose) {
        for place in urls.into_iter().map(|url| (normalised(&url), purpose)) {
            if !self.places.contains(&place) {
                self.places.push(place);
            }
        }
    }

    /// Where discovery looks on the host that refused `request`.
    fn add_standard_places(&mut self, request: &Request) {
        let origin = with_path(&request.url, "/");
        for endpoint in [self.given.clone(), request.url.clone(), origin] {
            self.add(path_locations(&endpoint), Purpose::ResourceMetadata);
            self.add(discovery_urls(&endpoint), Purpose::OtherIssuer);
        }
    }

    fn take_demand(&mut self, request: &Request) {
        let pointers = |is_challenge: fn(&str) -> bool| -> Vec<_> {
            let lines = request
                .reply_headers()
                .iter()
                .filter(|(name, _)| is_challenge(name));
            lines
                .flat_map(|(_, value)| challenge::pointers(value))
                .collect()
        };
        let target = |pointer: &Pointer| {
            request
                .url
                .join(&pointer.text)
                .ok()
                .map(|url| normalised(&url))
        };
        // A pointer in a header that a gateway renamed may be followed too.
        self.add(
            pointers(|name| name.contains("authenticate"))
                .iter()
                .filter_map(target),
            Purpose::ResourceMetadata,
        );

        self.add_standard_places(request);

        let pointers = pointers(|name| name == "www-authenticate");
        self.demand.get_or_insert(Demand {
            request: request.index,
            pointer: pointers.first().and_then(target),
            pointers,
            path_location: well_known(&request.url, RESOURCE_METADATA),
            path_spellings: path_locations(&request.url),
            root_location: well_known(&with_path(&request.url, "/"), RESOURCE_METADATA),
        });
    }

    fn take_issuers(&mut self, listed: &Value) {
        match listed {
            Value::String(text) => {
                if let Some(issuer) = Url::parse(text)
                    .ok()
                    .filter(|issuer| !self.issuers.contains(issuer))
                {
                    self.add(discovery_urls(&issuer), Purpose::ListedIssuer);
                    if self.is_lenient {
                        self.add(other_discovery_urls(&issuer), Purpose::ListedIssuer);
                    }
                    self.issuers.push(issuer);
                }
            }
            Value::Array(items) => items.iter().for_each(|item| self.take_issuers(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.take_issuers(field)),
            _ => {}
        }
    }
}

/// RFC 9728 section 3.1 keeps an endpoint's query in its path location, and some clients drop it.
/// They differ on a final slash too.
fn path_locations(endpoint: &Url) -> Vec<Url> {
    let with_final_slash = format!("/.well-known/{RESOURCE_METADATA}{}", endpoint.path());
    let bare = [
        well_known(endpoint, RESOURCE_METADATA),
        with_path(endpoint, &with_final_slash),
    ];
    let with_query = bare.clone().map(|mut url| {
        url.set_query(endpoint.query());
        url
    });
    [bare, with_query].concat()
}

/// The brief's exception names two paths "on an authorization server", which is its host to some
/// readers and its whole URL to others.
fn other_discovery_urls(issuer: &Url) -> [Url; 3] {
    let [oauth, openid, _] = discovery_urls(&with_path(issuer, "/"));
    let appended = format!("{}{}", issuer.path().trim_end_matches('/'), oauth.path());
    [oauth, openid, with_path(issuer, &appended)]
}
