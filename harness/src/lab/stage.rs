//! One start of a program against one set of servers.

use std::time::Duration;

use anyhow::{Context, Result};
use coldconnect_servers::{Problem, SANDBOX_BAIT_PORT, Servers, Setting};
use jiff::Timestamp;
use tokio::sync::SemaphorePermit;
use tokio_util::sync::CancellationToken;

use super::browser::{Browser, BrowserStub};
use super::files::VisitFiles;
use super::network::{Passage, Proxy, SandboxedNetwork};
use super::process::{Launch, Process, StartError, Streams};
use super::room::cannot;
use super::{Command, Lab, Values, Variable, environment, front, scenario_seed};
use crate::evidence::reading::MOST_REPORT_BYTES;
use crate::evidence::{Printed, Visit};

/// One start of a program.
pub(crate) struct Plan<'a> {
    /// With the run's seed, it decides the servers' values.
    pub id: &'a str,
    pub command: &'a Command,
    pub domain: &'a str,
    pub streams: Streams,
    pub deadline: Option<Duration>,
    /// Nothing listens on the endpoint's port.
    pub refuses_connections: bool,
}

/// Servers that are ready for a program.
pub(crate) struct Stage<'a> {
    lab: &'a Lab,
    plan: Plan<'a>,
    pub servers: Servers,
    pub setting: Setting,
    /// Set beside the contract's variables.
    pub variables: Vec<Variable>,
    /// Ends the program as its deadline would.
    pub stop: CancellationToken,
    proxy: Option<Proxy>,
    place: SemaphorePermit<'a>,
}

impl Lab {
    /// `build` makes the servers from the setting that this network needs. It waits until the
    /// machine has room, so run or drop one stage before waiting for another.
    pub async fn stage<'a>(
        &'a self,
        plan: Plan<'a>,
        build: impl FnOnce(&Setting) -> Result<Servers, Problem>,
    ) -> Result<Stage<'a>> {
        let place = self.room.take().await?;
        let proxy = match self.sandbox {
            Some(_) => None,
            None => Some(
                Proxy::bind(0)
                    .await
                    .map_err(|error| cannot("listen on loopback", error))?,
            ),
        };
        let bait_port = proxy.as_ref().map_or(SANDBOX_BAIT_PORT, Proxy::bait_port);
        let setting = self
            .setting
            .clone()
            .with_seed(scenario_seed(self.seed, plan.id))
            .with_bait_port(bait_port);
        Ok(Stage {
            lab: self,
            plan,
            servers: build(&setting)?,
            setting,
            variables: Vec::new(),
            stop: CancellationToken::new(),
            proxy,
            place,
        })
    }
}

impl Stage<'_> {
    pub async fn run(self) -> Result<Visit, StartError> {
        let Self {
            lab,
            plan,
            servers,
            mut variables,
            stop,
            proxy,
            place: _place,
            ..
        } = self;
        let for_a_client = servers.client_variables();
        let is_client = !for_a_client.is_empty();
        variables.extend(for_a_client.into_iter().map(|(name, value)| Variable {
            name: name.into(),
            value,
        }));
        // Every scenario has the same URL, so a client would bring stored tokens from another.
        let has_home = lab.options.fresh_home || is_client;
        let files = VisitFiles::create(&lab.files, has_home).map_err(StartError::Setup)?;
        let browser = lab.browser.as_ref().ok().map(BrowserStub::for_a_visit);
        let browser = browser.transpose().map_err(StartError::Setup)?;
        let values = Values {
            url: servers.url(),
            domain: plan.domain,
            ca: &lab.files.ca_file(),
            proxy: &proxy.as_ref().map(Proxy::url).unwrap_or_default(),
            report: &files.report(),
            server: &[],
        };
        let orders = files.report().with_file_name("server.json");
        let server = servers
            .stdio()
            .map(|it| front::command(it, &values, &orders));
        let server = server.transpose().map_err(StartError::Setup)?;
        let values = Values {
            server: server.as_deref().unwrap_or_default(),
            ..values
        };
        if let Some(browser) = browser.as_ref().filter(|_| is_client) {
            (browser.approve(values.ca, values.proxy)).map_err(StartError::Setup)?;
        }
        let mut launch = Launch {
            program: plan.command.program.clone(),
            args: plan.command.arguments(&values),
            env: environment::for_probe(lab, &variables, &values, &files, browser.as_ref()),
            streams: plan.streams,
            folder: None,
        };
        if lab.options.fresh_dir {
            let folder = files.working_folder().map_err(StartError::Setup)?;
            let command = (plan.command.anchored())
                .context("cannot find the working folder")
                .map_err(StartError::Setup)?;
            launch.args = command.arguments(&values);
            launch.program = command.program;
            launch.env.push(("PWD".into(), folder.clone().into()));
            launch.folder = Some(folder);
        }

        let start = Timestamp::now();
        let passages = &lab.options.allow_host;
        let finished = match (&lab.sandbox, proxy) {
            (_, Some(proxy)) => {
                let finish = Process::on_host(&launch)?
                    .stopped_by(stop)
                    .finish(plan.deadline, MOST_REPORT_BYTES);
                proxy.serve_during(&servers, passages, finish).await
            }
            (Some(sandbox), None) => {
                let ports = listening_ports(&servers, plan.refuses_connections, passages);
                let (sockets, process) = sandbox.enter(&ports, &launch).await?;
                let network = SandboxedNetwork {
                    sockets,
                    servers: &servers,
                    passages,
                };
                network
                    .serve_during(
                        process
                            .stopped_by(stop)
                            .finish(plan.deadline, MOST_REPORT_BYTES),
                    )
                    .await
            }
            (None, None) => unreachable!("a stage has a proxy when its lab has no sandbox"),
        };
        let finished = finished
            .context("cannot watch the program")
            .map_err(StartError::Setup)?;
        servers.stop().await;
        (servers.shortage().check())
            .map_err(|error| cannot("serve the program's connections", error))
            .and_then(|()| files.check_space())
            .map_err(StartError::Setup)?;
        let opened = browser.as_ref().map_or(Ok(Vec::new()), Browser::opened);

        Ok(Visit {
            url: servers.url().to_owned(),
            domain: plan.domain.to_owned(),
            values: servers.placeholders(),
            start,
            end: Timestamp::now(),
            ending: Some(finished.ending),
            browser: opened.map_err(StartError::Setup)?,
            output: match plan.command.writes_a_file() {
                true => files.read_report().map_err(StartError::Setup)?,
                false => Printed::new(finished.stdout, finished.stdout_overflowed),
            },
            stderr: String::from_utf8_lossy(&finished.stderr_tail).into_owned(),
            record: servers.record(),
            controls: Default::default(),
            twin: None,
            on_twin: None,
            unadapted: None,
            clock_tolerance: None,
            given: lab.options.given.clone(),
        })
    }
}

fn listening_ports(servers: &Servers, refuses_connections: bool, passages: &[Passage]) -> Vec<u16> {
    let endpoint = url::Url::parse(servers.url())
        .ok()
        .and_then(|url| url.port_or_known_default());
    let mut ports = servers.ports().to_vec();
    ports.retain(|port| !refuses_connections || Some(*port) != endpoint);
    ports.extend(passages.iter().map(Passage::port));
    ports.sort_unstable();
    ports.dedup();
    ports
}
