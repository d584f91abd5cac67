//! Where programs meet the fake servers: one run's certificate authority, files and network.

mod adapter;
mod browser;
mod command;
mod environment;
mod files;
mod front;
mod java;
pub(crate) mod network;
mod output_map;
pub(crate) mod process;
mod room;
mod sandbox;
mod stage;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use coldconnect_servers::{Config, IgnoredHost, Setting};

pub(crate) use self::adapter::Adapter;
use self::browser::BrowserStub;
pub(crate) use self::command::{Command, Values};
pub(crate) use self::environment::{Variable, for_a_tester, inherited};
use self::files::RunFiles;
pub(crate) use self::output_map::{MapFile, OutputMap};
use self::room::Room;
pub(crate) use self::room::{runtime, runtime_from, that_fit};
pub(crate) use self::stage::Plan;
use crate::evidence::Given;
use crate::lab::network::Passage;
use crate::lab::sandbox::Sandbox;
pub(crate) use crate::lab::sandbox::Throwaway;

/// The longest that a block is held back for requests in flight beside it.
pub(crate) const LONGEST_HOLD: Duration = Duration::from_millis(300);

/// A program's surroundings.
#[derive(Clone, Debug, Default)]
pub(crate) struct LabOptions {
    /// Random, if there is none.
    pub seed: Option<u64>,
    pub network: NetworkChoice,
    pub env: Vec<Variable>,
    pub fresh_home: bool,
    pub fresh_dir: bool,
    pub allow_host: Vec<Passage>,
    pub ignore_host: Vec<IgnoredHost>,
    /// The secrets among the variables and the commands, which no output may hold.
    pub given: Arc<Given>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum NetworkChoice {
    #[default]
    Auto,
    Sandbox,
    Proxy,
}

/// The exit code, if this process was started to be a browser, its user or a fake server.
pub(crate) fn stand_in_if_asked() -> Option<std::process::ExitCode> {
    front::serve_if_asked().or_else(browser::stand_in_if_asked)
}

/// The seed that was asked for, or a random one short enough to read out.
pub(crate) fn seed_or_random(seed: Option<u64>) -> u64 {
    use std::hash::{BuildHasher, RandomState};
    seed.unwrap_or_else(|| RandomState::new().hash_one(()) % 1_000_000_000)
}

/// One scenario's seed, so that no two scenarios of a run serve the same values (FNV-1a).
pub(crate) fn scenario_seed(seed: u64, id: &str) -> u64 {
    let bytes = seed.to_le_bytes().into_iter().chain(id.bytes());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

pub(crate) struct Lab {
    pub options: LabOptions,
    pub seed: u64,
    /// Why `auto` chose the proxy, if it did.
    pub fallback: Option<String>,
    setting: Setting,
    sandbox: Option<Sandbox>,
    files: RunFiles,
    /// Or why there can be none.
    browser: Result<BrowserStub, String>,
    room: Room,
}

impl Lab {
    pub async fn open(options: LabOptions) -> Result<Self> {
        sandbox::raise_open_file_limit();
        // First, or a shortage would be taken for a machine that allows no sandbox.
        let room = Room::measure(options.allow_host.len())?;
        let seed = seed_or_random(options.seed);
        let hold = LONGEST_HOLD.min(environment::reply_timeout(&options.env) / 4);
        let setting = Setting::new(seed)
            .context("cannot make a certificate authority")?
            .with_hold(hold)
            .ignoring(&options.ignore_host);
        let files = RunFiles::create(&setting.ca_pem(), !options.allow_host.is_empty())?;
        let browser = BrowserStub::install(&options.env).map_err(|why| format!("{why:#}"));
        let try_sandbox = async || {
            let sandbox = Sandbox::prepare(files.directory(), &files.ca_file())?;
            sandbox.check().await.map(|()| sandbox)
        };
        let (sandbox, fallback) = match options.network {
            NetworkChoice::Proxy => (None, None),
            NetworkChoice::Sandbox => (
                Some(
                    try_sandbox()
                        .await
                        .context("there can be no sandbox here")?,
                ),
                None,
            ),
            NetworkChoice::Auto => match try_sandbox().await {
                Ok(sandbox) => (Some(sandbox), None),
                Err(error) => (None, Some(format!("{error:#}"))),
            },
        };
        Ok(Self {
            options,
            seed,
            fallback,
            setting,
            sandbox,
            files,
            browser,
            room,
        })
    }

    /// How long a program is asked to wait for any one reply.
    pub fn reply_timeout(&self) -> Duration {
        environment::reply_timeout(&self.options.env)
    }

    pub fn is_sandboxed(&self) -> bool {
        self.sandbox.is_some()
    }

    /// Why a program that opens a browser would go unseen, if it would.
    pub fn why_no_browser_is_seen(&self) -> Option<&str> {
        self.browser.as_ref().err().map(String::as_str)
    }

    /// Which browsers the stub cannot stand in for, if the system has a way around it.
    pub fn browsers_unseen(&self) -> Option<&'static str> {
        cfg!(windows).then_some(
            "On Windows, a browser is seen only if it is started through BROWSER. The system's own opens for real.",
        )
    }

    /// Whether the stub hands on to a browser that the user named.
    pub fn opens_a_browser(&self) -> bool {
        browser::own_browser(&self.options.env).is_some()
    }

    /// What the user should know, if there is something that this lab cannot see.
    pub fn caveat(&self) -> Option<String> {
        let cause = self.fallback.as_ref().map_or(String::new(), |why| {
            format!("There can be no sandbox here: {why}. ")
        });
        let network = self.sandbox.is_none().then(|| {
            format!("{cause}A request that ignores the proxy goes to the real network, unseen.")
        });
        let browser = (self.why_no_browser_is_seen())
            .map(|why| format!("Opening a browser goes unseen: {why}."));
        network
            .into_iter()
            .chain(browser)
            .chain(self.browsers_unseen().map(String::from))
            .reduce(|first, second| format!("{first} {second}"))
    }

    pub fn network_name(&self) -> &'static str {
        if self.is_sandboxed() {
            "sandbox"
        } else {
            "proxy"
        }
    }

    /// Why this network cannot show `config`, if it cannot.
    pub fn why_not(&self, config: &Config) -> Option<String> {
        let need = self
            .sandbox
            .is_none()
            .then(|| config.why_not_behind_a_proxy())??;
        Some(format!(
            "only the sandbox can show it: {need}; use --network sandbox, on Linux with user namespaces"
        ))
    }
}
