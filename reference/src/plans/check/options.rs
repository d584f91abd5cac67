//! What a server's owner chooses about a check.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use coldconnect_golden::Area;
use serde_json::{Map, Value};

use super::tasks::settings::Tasks;
use crate::model::assistant::Assistant;
use crate::model::revision::Revision;
use crate::model::throwaway::Throwaway;
use crate::session::sign_in::SignIn;
use crate::transport::stdio::program::Program;

/// It has no `Debug`, as it holds secrets.
#[non_exhaustive]
pub struct Options {
    /// The endpoint, its domain, the wait for one reply and the User-Agent.
    pub visit: crate::model::options::Options,
    /// A server that is a command, in place of the endpoint.
    pub program: Option<Program>,
    /// Names and values that go to the endpoint's origin alone.
    pub headers: Vec<(String, String)>,
    pub sign_in: Option<SignIn>,
    /// Hosts that may be private or without TLS, beside the endpoint's own origin.
    pub allowed_hosts: Vec<String>,
    /// Whether the user lets the tool of this name be called, though it is not known to be safe.
    pub allows_writes: Box<dyn Fn(&str) -> bool>,
    /// Those that it names without a glob.
    pub named_writers: Vec<String>,
    /// The folder of the ledgers. Without one, a ledger is kept only in memory.
    pub ledgers: Option<PathBuf>,
    /// Removes what earlier checks have left, and checks nothing.
    pub only_cleans_up: bool,
    /// Whether the user vouches that the unmarked tool of this name only reads.
    pub assumes_read_only: Box<dyn Fn(&str) -> bool>,
    /// The sandbox that the server runs in, if nothing that it does can last.
    pub throwaway: Option<Arc<dyn Throwaway>>,
    pub makes_calls: bool,
    /// Lists the tools, and only says which would be called.
    pub is_dry_run: bool,
    /// Real arguments for the tools of these names.
    pub arguments: BTreeMap<String, Vec<Map<String, Value>>>,
    /// Connecting is always checked, as the other areas need it. Named here, it includes one call.
    pub areas: Vec<Area>,
    /// Whether the report may hold what healthy tools return.
    pub shows_results: bool,
    /// One of [`revisions`], which is then the only one tested.
    pub revision: Option<String>,
    /// The models that try a user's tasks. None is called unless the user names it.
    pub models: Vec<Arc<dyn Assistant>>,
    pub tasks: Tasks,
    pub seed: u64,
    pub max_requests: usize,
    /// Requests a second. `None` is [`USUAL_RATE`], and no limit on the user's own machine.
    pub rate: Option<u32>,
    pub on_event: Arc<dyn Fn(Event) + Send + Sync>,
}

pub const USUAL_RATE: u32 = 25;
pub const USUAL_MAX_REQUESTS: usize = 20_000;

pub fn revisions() -> [&'static str; 4] {
    let mut all = Revision::ALL.map(Revision::as_str);
    all.sort_unstable();
    all
}

/// What a user who waits should be told.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// `step` may hold a tool's name, which is the server's text.
    Progress {
        step: &'a str,
        done: usize,
        total: usize,
    },
    /// This tool, whose name is the server's text, has not answered yet.
    Waiting { tool: &'a str },
    /// A sentence that the user should see before the check goes on.
    Notice { text: &'a str },
    /// The user is to approve the sign-in at this URL.
    Approve { url: &'a str },
}

impl Options {
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            visit: crate::model::options::Options::new(url),
            program: None,
            headers: Vec::new(),
            sign_in: None,
            allowed_hosts: Vec::new(),
            allows_writes: Box::new(|_| false),
            named_writers: Vec::new(),
            ledgers: None,
            only_cleans_up: false,
            assumes_read_only: Box::new(|_| false),
            throwaway: None,
            makes_calls: true,
            is_dry_run: false,
            arguments: BTreeMap::new(),
            areas: Area::USUAL.to_vec(),
            shows_results: false,
            revision: None,
            models: Vec::new(),
            tasks: Tasks::default(),
            seed: 0,
            max_requests: USUAL_MAX_REQUESTS,
            rate: None,
            on_event: Arc::new(|_| {}),
        }
    }

    pub fn is_throwaway(&self) -> bool {
        self.throwaway.is_some()
    }

    /// To give a tool its arguments is to name it too.
    pub fn names_exactly(&self, tool: &str) -> bool {
        self.named_writers.iter().any(|it| it == tool) || self.arguments.contains_key(tool)
    }

    pub fn covers(&self, area: Area) -> bool {
        self.areas.contains(&area)
    }
}
