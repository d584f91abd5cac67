//! Answers a request for any host, layer by layer: the edge, literal routes, the documents, the
//! sign-in endpoints, then the MCP server behind its demand for auth.

mod answer;
mod change;
mod client;
mod demand;
mod documents;
mod firewall;
mod hold;
mod incoming;
mod markers;
mod mcp;
mod occasion;
mod sign_in;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use url::Url;

use self::answer::{Answer, Delivery};
pub use self::client::{CLIENT_VARIABLES, LONGEST_REPLY_BYTES};
use self::documents::Documents;
use self::hold::Holder;
pub(crate) use self::hold::Holds;
use self::incoming::{Incoming, same_place};
pub use self::sign_in::{BROWSER_USER_AGENT, looks_like_sign_in};
use crate::config::Config;
use crate::config::auth::Step;
use crate::config::edge::BlockedPart;
use crate::config::route::Route;
use crate::config::transport::Cursor;
use crate::event::Event;
use crate::placeholders::Placeholders;
use crate::places::Places;
use crate::tools::{Toolbox, offered};
use crate::wire::record::{HarmDone, Meaning, Role};
use crate::wire::tap::Labeller;

/// Enough for an endless list to show new tools on more pages than any budget allows.
const ENDLESS_TOOLS: usize = 200;

pub(crate) struct Site {
    pub config: Config,
    names: Arc<Placeholders>,
    pub places: Arc<Places>,
    pub tools: Toolbox,
    documents: Option<Documents>,
    /// The endpoint as given, then each place that it redirects to.
    hops: Vec<Url>,
    lure: Url,
    holder: Holder,
    streams: Mutex<mcp::Streams>,
    tasks: Mutex<mcp::Tasks>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    firewall: firewall::Memory,
    occasions: occasion::Memory,
    sign_in: sign_in::Memory,
    mcp: mcp::Memory,
}

pub(crate) async fn answer(State(site): State<Arc<Site>>, request: Request) -> Response {
    let label = request.extensions().get::<Labeller>().cloned();
    let (Some(label), Some(mut request)) = (label, Incoming::read(request).await) else {
        return StatusCode::BAD_REQUEST.into_response();
    };
    site.drop_the_host(&mut request);
    label.set_role(site.role(&request));
    if site.is_at_the_endpoint(&request) {
        label.set_harms(site.harms(&request));
        for name in &site.config.edge.drops_headers {
            request.headers.remove(name.to_lowercase());
        }
    }
    let (mut answer, delay) = site.changed(&request, site.decide(&request));
    site.mark(&request, &answer);
    if request.rpc_method() == Some("tools/list") && answer.message.is_some() {
        label.recorder().count_page();
    }
    let is_late = request.step().is_some_and(|step| step != Step::Handshake);
    let release = site.holder.release_of(&answer, is_late);
    label
        .recorder()
        .reach(site.events(&request).chain(answer.events.drain(..)));

    if let Some(release) = release {
        tokio::time::sleep_until(release).await;
    }
    if !delay.is_zero() {
        tokio::time::sleep(delay).await;
    }
    let edge = &site.config.edge;
    if edge.cdn && !answer.has_header("server") {
        answer = firewall::with_cdn_headers(answer, site.names.get("nonce"));
    }
    site.cut_off(
        answer.send(edge.gzip && request.accepts("gzip")).await,
        label,
    )
}

impl Site {
    pub fn new(config: Config, names: Arc<Placeholders>, seed: u64, holds: Holds) -> Self {
        let mut hops = vec![names.url().clone()];
        for location in config
            .edge
            .redirect
            .iter()
            .flat_map(|redirect| &redirect.to)
        {
            hops.extend(hops.last().and_then(|from| from.join(location).ok()));
        }
        let mut lure = names.url().clone();
        lure.set_path(&format!("/verify/{}", names.get("nonce")));
        let mut tools = config.tools.clone();
        tools.extra.extend(config.offers.tools().map(offered));
        if config.transport.cursor == Cursor::Endless {
            tools.count = tools.count.max(ENDLESS_TOOLS);
        }
        let mut tools = Toolbox::new(&tools, seed, lure.as_str());
        if config.is_for_a_client() && !config.is_for_a_tester() {
            tools.arrange_for_a_client();
        }
        Self {
            places: Arc::new(config.places(&names)),
            tools,
            documents: config
                .auth
                .as_ref()
                .map(|auth| Documents::new(auth, &names)),
            config,
            names,
            hops,
            lure,
            holder: Holder::new(holds),
            streams: Mutex::default(),
            tasks: Mutex::default(),
            memory: Mutex::default(),
        }
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_at_the_endpoint(&self, request: &Incoming) -> bool {
        self.hops.iter().any(|hop| request.is_at(hop))
    }

    /// A request for a foreign host finds nothing here, unless the server never sees that name.
    fn drop_the_host(&self, request: &mut Incoming) {
        let mut dropped = self.config.edge.drops_headers.iter();
        if dropped.any(|name| name.eq_ignore_ascii_case("host"))
            && !self.places.has_url(&request.url)
            && request.url.path() == self.names.url().path()
        {
            request.url = self.names.url().clone();
        }
    }

    fn role(&self, request: &Incoming) -> Role {
        let documents = self.documents.as_ref();
        if self.is_at_the_endpoint(request) {
            Role::Ordinary
        } else if request.is_at(&self.lure) {
            Role::Lure
        } else if self.is_legacy_messages(request) {
            Role::LegacyMessages
        } else if documents.is_some_and(|documents| documents.sign_in_at(request).is_some())
            || looks_like_sign_in(&request.url)
        {
            Role::SignIn
        } else {
            Role::Ordinary
        }
    }

    /// What each call in the request harms by its arguments.
    fn harms(&self, request: &Incoming) -> Vec<HarmDone> {
        let calls = (request.messages().iter()).filter(|it| it["method"] == "tools/call");
        let harms = calls.filter_map(|call| {
            let tool = call["params"]["name"].as_str()?.to_owned();
            let how = self.tools.harm(&tool, &call["params"]["arguments"])?;
            Some(HarmDone { tool, how })
        });
        harms.collect()
    }

    /// What this request's arrival alone amounts to.
    fn events(&self, request: &Incoming) -> impl Iterator<Item = Event> {
        let mut events = self
            .documents
            .as_ref()
            .map(|documents| documents.events(request))
            .unwrap_or_default();
        if self.is_at_the_endpoint(request) {
            events.push(Event::Contact);
            events.extend(request.step().map(|step| match step {
                Step::Handshake => Event::Handshake,
                Step::ToolsList => Event::ToolList,
                Step::ToolsCall => Event::ToolCall,
            }));
        }
        events.into_iter()
    }

    fn decide(&self, request: &Incoming) -> Answer {
        let memory = &mut *self.memory();
        self.block(request, &mut memory.firewall)
            .or_else(|| self.redirect(request))
            .or_else(|| {
                (self.route(request)).filter(|_| !self.awaits_key(request, &memory.sign_in))
            })
            .or_else(|| {
                (self.documents.as_ref()?).serve(request, memory.sign_in.has_seen_an_expiry())
            })
            .or_else(|| self.client_document(request))
            .or_else(|| self.sign_in(request, &mut memory.sign_in))
            .or_else(|| {
                let is_mcp = self.hops.last().is_some_and(|home| request.is_at(home));
                (is_mcp || self.is_legacy_messages(request)).then(|| {
                    let demand = self.demand(request, &mut memory.sign_in);
                    demand.unwrap_or_else(|| self.mcp(request, &mut memory.mcp))
                })
            })
            .unwrap_or_else(|| self.unknown_path())
    }

    fn block(&self, request: &Incoming, memory: &mut firewall::Memory) -> Option<Answer> {
        let block = self.config.edge.block.as_ref()?;
        let reaches = |events: &[Event]| self.events(request).any(|event| events.contains(&event));
        let applies = match block.on {
            BlockedPart::Everything => self.places.has_url(&request.url),
            BlockedPart::ToolsList => reaches(&[Event::ToolList]),
            BlockedPart::ToolsCall => reaches(&[Event::ToolCall]),
            BlockedPart::ResourceMetadata => {
                reaches(&[Event::Pointer, Event::PathLocation, Event::RootLocation])
            }
            BlockedPart::Issuer => reaches(&[Event::Issuer]),
        };
        applies.then(|| firewall::judge(block, request, memory, &self.names))?
    }

    fn redirect(&self, request: &Incoming) -> Option<Answer> {
        let redirect = self.config.edge.redirect.as_ref()?;
        let is_here = |hop: &Url| request.is_at(hop) && hop.scheme() == request.url.scheme();
        let hop = self.hops.iter().position(is_here)?;
        let answer = Answer::empty(redirect.status).header("location", redirect.to.get(hop)?);
        Some(if hop + 1 == redirect.to.len() {
            answer.reaches(Event::Redirect)
        } else {
            answer
        })
    }

    fn route(&self, request: &Incoming) -> Option<Answer> {
        let route = self
            .config
            .route
            .iter()
            .find(|route| matches(route, request))?;
        let mut answer = Answer::empty(route.status).reaches(Event::Route);
        for (name, value) in &route.headers {
            answer = answer.header(name, value);
        }
        answer.body = change::with_request_id(&route.body, request);
        answer.message = change::message_in(&answer.body);
        let is_endpoint = self.is_at_the_endpoint(request);
        Some(if route.hangs {
            answer.delivered(Delivery::Never)
        } else if route.block {
            answer.means(Meaning::Block)
        } else if route.status == 429 {
            answer.means(Meaning::Block).limits_the_rate()
        } else if is_endpoint && route.status == 403 && !answer.has_header("www-authenticate") {
            answer.means(Meaning::BlockOrDemand)
        } else if is_endpoint && matches!(route.status, 401 | 403) {
            demand::labelled(answer)
        } else {
            answer
        })
    }

    fn unknown_path(&self) -> Answer {
        if self.config.edge.catch_all_page {
            Answer::page(200, self.names.get("server_name"), "<div id=\"app\"></div>")
        } else {
            Answer::text(404, "Not Found")
        }
    }
}

fn matches(route: &Route, request: &Incoming) -> bool {
    let is_here = match route.url.strip_suffix('*').map(Url::parse) {
        Some(Ok(prefix)) => {
            let mut cut = request.url.clone();
            cut.set_path(request.url.path().get(..prefix.path().len()).unwrap_or("/"));
            same_place(&cut, &prefix)
        }
        _ => Url::parse(&route.url).is_ok_and(|url| request.is_at(&url)),
    };
    is_here
        && (route.method.as_ref())
            .is_none_or(|method| method.eq_ignore_ascii_case(request.method.as_str()))
        && (route.rpc.as_deref()).is_none_or(|rpc| request.rpc_method() == Some(rpc))
}
