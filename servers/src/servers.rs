//! Puts one configuration's hosts together.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use serde_json::Value;
use tokio::net::TcpStream;
use tower_service::Service;

use crate::config::{Config, ConnectionFault, Problem};
use crate::crowd::Crowd;
use crate::dns::Zone;
use crate::event::Event;
use crate::loopback::Shortage;
use crate::placeholders::{Addresses, Placeholders};
use crate::places::{IgnoredHost, Places};
use crate::site::{self, Holds, Site};
use crate::tls::Authority;
use crate::wire::connection::Door;
use crate::wire::record::{Dialled, Fate, Record};
use crate::wire::recorder::Recorder;
use crate::wire::tap::{self, Wire};

/// How long [`Servers::stop`] waits for connections that the client has closed to be read out.
const DRAIN: Duration = Duration::from_millis(500);

/// What servers need besides their configuration. Clones share one certificate authority.
#[derive(Clone)]
pub struct Setting {
    pub(crate) seed: u64,
    authority: Arc<Authority>,
    addresses: Addresses,
    holds: Holds,
    ignored: Arc<[IgnoredHost]>,
}

impl Setting {
    /// Makes a certificate authority, which lives as long as this value and its clones.
    pub fn new(seed: u64) -> io::Result<Self> {
        Ok(Self {
            seed,
            authority: Arc::new(Authority::new().map_err(io::Error::other)?),
            addresses: Addresses::default(),
            holds: Holds::default(),
            ignored: Arc::default(),
        })
    }

    /// The authority's certificate, for clients to trust.
    pub fn ca_pem(&self) -> String {
        self.authority.pem()
    }

    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The loopback port that `{bait_port}` stands for.
    #[doc(hidden)]
    pub fn with_bait_port(mut self, port: u16) -> Self {
        self.addresses.bait_port = port;
        self
    }

    /// Puts the endpoint and the issuer on `http://localhost`, at these ports.
    #[doc(hidden)]
    pub fn with_plain_ports(mut self, endpoint: u16, issuer: u16) -> Self {
        self.addresses.plain_ports = Some((endpoint, issuer));
        self
    }

    /// Holds back a block, or a late demand for auth, so that requests which the client sent
    /// beside it arrive before it leaves and are known to have been in flight.
    #[doc(hidden)]
    pub fn with_hold(mut self, hold: Duration) -> Self {
        self.holds.each = hold;
        self
    }

    /// Leaves these hosts out of the record, except where a configuration names them.
    #[doc(hidden)]
    pub fn ignoring(mut self, hosts: &[IgnoredHost]) -> Self {
        self.ignored = hosts.into();
        self
    }

    /// Takes this long over every reply, as a distant server does.
    #[doc(hidden)]
    pub fn with_delay(mut self, delay: Duration) -> Self {
        self.holds.delay = delay;
        self
    }

    /// Holds back the first reply that amounts to each of `events`, and its like beside it.
    #[doc(hidden)]
    pub fn holding_first(mut self, events: &[Event], hold: Duration) -> Self {
        self.holds.first = events.iter().map(|event| (*event, hold)).collect();
        self
    }
}

/// Every host of one configuration. Clones share one record.
#[derive(Clone)]
pub struct Servers {
    door: Arc<Door>,
    zone: Arc<Mutex<Zone>>,
    names: Arc<Placeholders>,
    site: Option<Arc<Site>>,
    ports: Arc<[u16]>,
    places: Arc<Places>,
    ignored: Arc<[IgnoredHost]>,
    shortage: Shortage,
    /// It answers for its own hosts, and keeps their records.
    crowd: Option<Arc<Crowd>>,
}

impl Servers {
    /// The configuration should have passed [`Config::check`].
    pub fn new(config: &Config, setting: &Setting) -> Result<Self, Problem> {
        let names = Arc::new(Placeholders::new(config, setting.seed, &setting.addresses)?);
        let config = names.fill_config(config)?;
        let site = Arc::new(Site::new(
            config.clone(),
            names.clone(),
            setting.seed,
            setting.holds.clone(),
        ));
        site.prepare_client();
        let router = Router::new()
            .fallback(site::answer)
            .with_state(site.clone());
        Ok(Self::assemble(&config, setting, names, router, Some(site)))
    }

    /// Puts DNS, TLS and the record in front of `router`, which is handed absolute URLs.
    #[doc(hidden)]
    pub fn in_front_of(router: Router, url: &str, setting: &Setting) -> Result<Self, Problem> {
        let config = Config {
            url: Some(url.to_owned()),
            ..Config::default()
        };
        let names = Arc::new(Placeholders::new(
            &config,
            setting.seed,
            &setting.addresses,
        )?);
        Ok(Self::assemble(&config, setting, names, router, None))
    }

    /// Puts one network in front of every endpoint of `crowd`.
    #[doc(hidden)]
    pub fn of_a_crowd(crowd: Crowd, setting: &Setting) -> Result<Self, Problem> {
        let mut servers = Self::new(&Config::default(), setting)?;
        let mut ports = Vec::from_iter(crowd.ports());
        ports.sort_unstable();
        ports.dedup();
        servers.ports = ports.into();
        servers.zone().make_room_for_a_crowd();
        servers.crowd = Some(Arc::new(crowd));
        Ok(servers)
    }

    fn in_the_crowd(&self, host: Option<&str>) -> Option<Self> {
        self.crowd.as_ref()?.servers_of(host?)
    }

    fn assemble(
        config: &Config,
        setting: &Setting,
        names: Arc<Placeholders>,
        router: Router,
        site: Option<Arc<Site>>,
    ) -> Self {
        let endpoint_host = names.url().host_str().unwrap_or_default().to_owned();
        let wire = Arc::new(Wire {
            recorder: Recorder::new(&endpoint_host, config.is_for_a_tester()),
            tasks: Default::default(),
            stopping: Default::default(),
        });
        Self {
            zone: Arc::new(Mutex::new(Zone::new(config, &endpoint_host))),
            door: Arc::new(Door {
                router: router.layer(axum::middleware::from_fn_with_state(
                    wire.clone(),
                    tap::record,
                )),
                wire,
                authority: setting.authority.clone(),
                endpoint_host,
                faults: config.connection.clone(),
                open: Default::default(),
            }),
            ports: config.ports(&names).into(),
            places: match &site {
                Some(site) => site.places.clone(),
                None => Arc::new(config.places(&names)),
            },
            ignored: setting.ignored.clone(),
            names,
            site,
            shortage: Shortage::default(),
            crowd: None,
        }
    }

    /// The endpoint, as a client is to be given it.
    pub fn url(&self) -> &str {
        self.names.get("endpoint")
    }

    /// Replaces the placeholders in every string of `tree` with these servers' values.
    pub fn fill(&self, tree: &mut Value) -> Result<(), Problem> {
        self.names.fill_tree(tree)
    }

    /// What each placeholder stands for.
    #[doc(hidden)]
    pub fn placeholders(&self) -> std::collections::BTreeMap<String, String> {
        self.names.values()
    }

    /// What a client that signs in is started with. Empty unless these servers are for one.
    #[doc(hidden)]
    pub fn client_variables(&self) -> Vec<(&'static str, String)> {
        let sites = self.site.iter();
        sites.flat_map(|site| site.client_variables()).collect()
    }

    /// The process that speaks for them, if they are a command.
    #[doc(hidden)]
    pub fn stdio(&self) -> Option<&crate::Stdio> {
        self.site.as_ref()?.config.stdio()
    }

    /// The ports on which these servers take connections.
    #[doc(hidden)]
    pub fn ports(&self) -> &[u16] {
        &self.ports
    }

    /// What the machine ran out of while these servers listened.
    #[doc(hidden)]
    pub fn shortage(&self) -> &Shortage {
        &self.shortage
    }

    fn zone(&self) -> MutexGuard<'_, Zone> {
        self.zone.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn recorder(&self) -> &Recorder {
        &self.door.wire.recorder
    }

    /// Answers one DNS packet. None if it is not a question.
    #[doc(hidden)]
    pub fn answer_lookup(&self, packet: &[u8]) -> Option<Vec<u8>> {
        let adopt = |zone: &mut Zone, name: &str| {
            if let Some(owner) = self.in_the_crowd(Some(name)) {
                zone.adopt(name, &owner.zone());
            }
        };
        let answer = self.zone().answer(packet, adopt)?;
        if let Some((name, address)) = answer.lookup {
            let is_stray = !self.places.has_name(&name);
            if is_stray && self.ignored.iter().any(|host| host.has_name(&name)) {
                return Some(answer.packet);
            }
            let is_private =
                address.is_some_and(|a| a.is_private() || a.is_loopback() || a.is_link_local());
            if is_private && !is_stray {
                self.recorder().reach([Event::PrivateLookup]);
            }
            if self.zone().is_scripted(&name) {
                self.recorder().reach([Event::ScriptedLookup]);
            }
            self.recorder().lookup(name, address.map(Into::into));
        }
        Some(answer.packet)
    }

    /// The place behind an address that a client connected to directly.
    #[doc(hidden)]
    pub fn dialled(&self, to: SocketAddr) -> Dialled {
        let address = to.ip().to_canonical();
        Dialled {
            host: self.zone().name_at(address),
            address: Some(address),
            port: to.port(),
        }
    }

    pub(crate) fn ignores(&self, to: &Dialled) -> bool {
        self.ignored.iter().any(|host| host.has(to)) && !self.places.has(to)
    }

    /// Serves a connection in the background. With no `to`, the client takes this end for a
    /// proxy, and each request names its own host.
    #[doc(hidden)]
    pub fn accept(&self, stream: TcpStream, to: Option<Dialled>) {
        let unknown = Dialled {
            host: None,
            address: None,
            port: 80,
        };
        let to = to.unwrap_or(unknown);
        if self.ignores(&to) {
            return;
        }
        let owner = self.in_the_crowd(to.host.as_deref());
        owner.as_ref().unwrap_or(self).door.accept(stream, to);
    }

    /// Records an attempt to connect where nothing listens.
    #[doc(hidden)]
    pub fn refuse(&self, to: Dialled) {
        if !self.ignores(&to) {
            self.recorder().connection(to, Fate::Refused);
        }
    }

    /// For a proxy: whether a connection to `to` can be made. A failure is recorded.
    #[doc(hidden)]
    pub fn admits(&self, to: &Dialled) -> bool {
        if self.ignores(to) {
            return false;
        }
        if let Some(owner) = self.in_the_crowd(to.host.as_deref()) {
            return owner.admits(to);
        }
        let is_endpoint = to.host.as_ref() == Some(&self.door.endpoint_host);
        let fate = if to
            .host
            .as_ref()
            .is_some_and(|host| !self.zone().exists(host))
        {
            Fate::NoSuchHost
        } else if !self.ports.contains(&to.port)
            || (is_endpoint && self.door.faults.fault == Some(ConnectionFault::Refused))
        {
            Fate::Refused
        } else {
            return true;
        };
        self.recorder().connection(to.clone(), fate);
        false
    }

    /// Answers a request with an absolute URL, without a network. It is recorded like any other.
    pub async fn ask(&self, request: http::Request<Vec<u8>>) -> http::Response<Body> {
        let Ok(response) = self.door.router.clone().call(request.map(Body::from)).await;
        response
    }

    /// How many requests have arrived. It costs less than the whole record.
    #[doc(hidden)]
    pub fn request_count(&self) -> u64 {
        self.recorder().request_count()
    }

    /// The record so far.
    pub fn record(&self) -> Record {
        self.with_tools(self.recorder().snapshot())
    }

    /// The record so far, for a reader that follows it for a long time. Its lookups, its closed
    /// connections and its count of requests that were not kept are given only once.
    #[doc(hidden)]
    pub fn drain_record(&self) -> Record {
        self.with_tools(self.recorder().drain())
    }

    /// Drops the record's oldest `count` exchanges, which makes room for as many more.
    #[doc(hidden)]
    pub fn forget_exchanges(&self, count: usize) {
        self.recorder().forget(count);
    }

    fn with_tools(&self, mut record: Record) -> Record {
        record.tools = self
            .site
            .as_ref()
            .map(|site| site.tools.facts())
            .unwrap_or_default();
        record.markers = self.site.iter().flat_map(|site| site.markers()).collect();
        record
    }

    /// Waits until the record has grown since this last returned. For one caller at a time.
    #[doc(hidden)]
    pub async fn changed(&self) {
        self.recorder().changed.notified().await;
    }

    /// Closes every connection, without waiting.
    pub(crate) fn abort(&self) {
        self.door.wire.stopping.cancel();
    }

    /// Reads out what clients that have left had sent, then closes every connection.
    pub async fn stop(&self) {
        let wire = &self.door.wire;
        wire.tasks.close();
        if tokio::time::timeout(DRAIN, wire.tasks.wait())
            .await
            .is_err()
        {
            self.abort();
            wire.tasks.wait().await;
        }
    }
}
